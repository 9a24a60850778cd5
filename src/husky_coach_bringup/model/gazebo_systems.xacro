<?xml version="1.0"?>
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <gazebo reference="base_link">
    <sensor name="bumper" type="contact">
      <contact>
        <collision>base_link_collision</collision>
        <topic>${topics['contacts']}</topic>
      </contact>
    </sensor>
  </gazebo>

  <xacro:macro name="wheel_slip" params="name">
    <wheel link_name="${name}_wheel_link">
      <slip_compliance_lateral>1.0</slip_compliance_lateral>
      <slip_compliance_longitudinal>1.0</slip_compliance_longitudinal>
      <wheel_normal_force>${body['mass'] * 9.81 / 4}</wheel_normal_force>
      <wheel_radius>${wheels['radius']}</wheel_radius>
    </wheel>
  </xacro:macro>

  <gazebo>
    <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
      <topic>${topics['command']}</topic>
      <left_joint>front_left_wheel_joint</left_joint>
      <left_joint>rear_left_wheel_joint</left_joint>
      <right_joint>front_right_wheel_joint</right_joint>
      <right_joint>rear_right_wheel_joint</right_joint>
      <wheel_radius>${wheels['radius']}</wheel_radius>
      <wheel_separation>${wheels['track'] * wheels['separation_multiplier']}</wheel_separation>
      <max_linear_velocity>${robot['max_speed']}</max_linear_velocity>
      <min_linear_velocity>${-robot['max_speed']}</min_linear_velocity>
      <max_angular_velocity>${robot['max_turn_rate']}</max_angular_velocity>
      <min_angular_velocity>${-robot['max_turn_rate']}</min_angular_velocity>
      <max_linear_acceleration>${robot['max_acceleration']}</max_linear_acceleration>
      <min_linear_acceleration>${-robot['max_acceleration']}</min_linear_acceleration>
      <max_angular_acceleration>${robot['max_turn_acceleration']}</max_angular_acceleration>
      <min_angular_acceleration>${-robot['max_turn_acceleration']}</min_angular_acceleration>
      <odom_publish_frequency>1</odom_publish_frequency>
    </plugin>

    <!-- With plain friction, turns overshoot and jitter. -->
    <plugin filename="gz-sim-wheel-slip-system" name="gz::sim::systems::WheelSlip">
      <xacro:wheel_slip name="front_left"/>
      <xacro:wheel_slip name="front_right"/>
      <xacro:wheel_slip name="rear_left"/>
      <xacro:wheel_slip name="rear_right"/>
    </plugin>

    <!-- The true pose, so the odom frame is the map frame. -->
    <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
      <odom_topic>${topics['odometry']}</odom_topic>
      <tf_topic>${topics['transforms']}</tf_topic>
      <odom_frame>odom</odom_frame>
      <robot_base_frame>base_link</robot_base_frame>
      <odom_publish_frequency>${settings['sensor_rate']}</odom_publish_frequency>
    </plugin>

    <!-- It publishes on every iteration, even while paused, and only RViz needs it. -->
    <xacro:if value="${settings['gui']}">
      <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
        <topic>${topics['joint_states']}</topic>
      </plugin>
    </xacro:if>
  </gazebo>
</robot>
