<?xml version="1.0"?>
<package format="3">
  <name>husky_coach_bringup</name>
  <version>0.1.0</version>
  <description>Husky Coach's launch files, parameters, Gazebo model and RViz config.</description>
  <maintainer email="maintainers@husky-coach.invalid">Husky Coach maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>husky_coach_core</exec_depend>
  <exec_depend>husky_coach_nodes</exec_depend>
  <exec_depend>joy_linux</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav2_bt_navigator</exec_depend>
  <exec_depend>nav2_costmap_2d</exec_depend>
  <exec_depend>nav2_lifecycle_manager</exec_depend>
  <exec_depend>nav2_map_server</exec_depend>
  <exec_depend>nav2_navfn_planner</exec_depend>
  <exec_depend>nav2_planner</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclcpp_components</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>tf2_ros</exec_depend>
  <exec_depend>urg_node</exec_depend>
  <exec_depend>xacro</exec_depend>

  <!-- Simulation and visualization. On a robot that only drives, run rosdep with HUSKY_COACH_PROFILE=robot. -->
  <exec_depend condition="$HUSKY_COACH_PROFILE != robot">gz_sim_vendor</exec_depend>
  <exec_depend condition="$HUSKY_COACH_PROFILE != robot">gz_tools_vendor</exec_depend>
  <exec_depend condition="$HUSKY_COACH_PROFILE != robot">ros_gz_bridge</exec_depend>
  <exec_depend condition="$HUSKY_COACH_PROFILE != robot">rviz2</exec_depend>
  <exec_depend condition="$HUSKY_COACH_PROFILE != robot">xvfb</exec_depend>

  <test_depend>launch_testing</test_depend>
  <test_depend>python3-catkin-pkg-modules</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
