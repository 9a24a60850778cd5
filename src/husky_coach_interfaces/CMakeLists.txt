cmake_minimum_required(VERSION 3.20)
project(husky_coach_interfaces)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Train.action
  msg/Correction.msg
  msg/Drivetrain.msg
  msg/Episode.msg
  msg/Fault.msg
  msg/NamedValue.msg
  msg/Observation.msg
  msg/Velocity.msg
  srv/BeginTeaching.srv
  srv/Correct.srv
  srv/ResetEpisode.srv
  srv/StepEpisode.srv
  DEPENDENCIES geometry_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
