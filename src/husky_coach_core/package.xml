<?xml version="1.0"?>
<package format="3">
  <name>husky_coach_core</name>
  <version>0.1.0</version>
  <description>The ROS-free core of Husky Coach: simulator, teachers, learners, trainer and policy file.</description>
  <maintainer email="maintainers@husky-coach.invalid">Husky Coach maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Ubuntu's builds of the other libraries are missing or too old, so pip installs them from setup.py. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
