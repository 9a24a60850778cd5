<?xml version="1.0"?>
<package format="3">
  <name>tf2_ros_py</name>
  <version>0.0.0</version>
  <description>For tests only: the part of tf2_ros that the nodes use, where it is not installed.</description>
  <maintainer email="maintainers@husky-coach.invalid">Husky Coach maintainers</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
