# Builds every interface file of the package that includes this.
set(used builtin_interfaces geometry_msgs nav_msgs std_msgs)
foreach(package ament_cmake rosidl_default_generators ${used})
  find_package(${package} REQUIRED)
endforeach()
file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" */*.msg */*.srv */*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${used})
ament_package()
