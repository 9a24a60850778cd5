<?xml version="1.0"?>
<package format="3">
  <name>ros_gz_interfaces</name>
  <version>0.0.0</version>
  <description>For tests only: the few interfaces of ros_gz_interfaces that the nodes use, where it is not installed.</description>
  <maintainer email="maintainers@husky-coach.invalid">Husky Coach maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
