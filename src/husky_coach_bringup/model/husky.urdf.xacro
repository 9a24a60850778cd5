<?xml version="1.0"?>
<!-- A skid-steer robot of primitive shapes. `settings` is a YAML file that holds the robot's config. -->
<robot name="husky" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="settings" value="${xacro.load_yaml(xacro.arg('settings'))}"/>
  <xacro:property name="robot" value="${settings['robot']}"/>
  <xacro:property name="body" value="${robot['body']}"/>
  <xacro:property name="wheels" value="${robot['wheels']}"/>
  <xacro:property name="topics" value="${settings['topics']}"/>
  <!-- base_link is on the ground, under the middle of the body. -->
  <xacro:property name="ground_clearance" value="${0.8 * wheels['radius']}"/>
  <xacro:property name="body_z" value="${ground_clearance + body['height'] / 2}"/>

  <material name="yellow"><color rgba="0.95 0.72 0.05 1"/></material>
  <material name="black"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 ${body_z}"/>
      <geometry><box size="${body['length']} ${body['width']} ${body['height']}"/></geometry>
      <material name="yellow"/>
    </visual>
    <!-- The whole footprint, wheels included, so that a contact is what the built-in simulator calls a collision. -->
    <collision>
      <origin xyz="0 0 ${body_z}"/>
      <geometry>
        <xacro:if value="${bool(robot['footprint'])}"><mesh filename="footprint.stl"/></xacro:if>
        <xacro:if value="${bool(robot['radius'])}">
          <cylinder radius="${robot['radius']}" length="${body['height']}"/>
        </xacro:if>
        <xacro:unless value="${bool(robot['footprint'] or robot['radius'])}">
          <box size="${robot['length']} ${robot['width']} ${body['height']}"/>
        </xacro:unless>
      </geometry>
    </collision>
    <inertial>
      <origin xyz="0 0 ${body_z}"/>
      <mass value="${body['mass']}"/>
      <inertia ixx="${body['mass'] * (body['width'] ** 2 + body['height'] ** 2) / 12}"
               iyy="${body['mass'] * (body['length'] ** 2 + body['height'] ** 2) / 12}"
               izz="${body['mass'] * (body['length'] ** 2 + body['width'] ** 2) / 12}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <xacro:macro name="wheel" params="name ahead left">
    <xacro:property name="transverse_inertia" value="${wheels['mass'] * (3 * wheels['radius'] ** 2 + wheels['width'] ** 2) / 12}"/>
    <link name="${name}_wheel_link">
      <visual>
        <origin rpy="${pi / 2} 0 0"/>
        <geometry><cylinder radius="${wheels['radius']}" length="${wheels['width']}"/></geometry>
        <material name="black"/>
      </visual>
      <collision>
        <origin rpy="${pi / 2} 0 0"/>
        <geometry><cylinder radius="${wheels['radius']}" length="${wheels['width']}"/></geometry>
      </collision>
      <inertial>
        <mass value="${wheels['mass']}"/>
        <inertia ixx="${transverse_inertia}" iyy="${wheels['mass'] * wheels['radius'] ** 2 / 2}" izz="${transverse_inertia}"
                 ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
    <joint name="${name}_wheel_joint" type="continuous">
      <parent link="base_link"/>
      <child link="${name}_wheel_link"/>
      <origin xyz="${ahead * wheels['wheelbase'] / 2} ${left * wheels['track'] / 2} ${wheels['radius']}"/>
      <axis xyz="0 1 0"/>
    </joint>
  </xacro:macro>
  <xacro:wheel name="front_left" ahead="1" left="1"/>
  <xacro:wheel name="front_right" ahead="1" left="-1"/>
  <xacro:wheel name="rear_left" ahead="-1" left="1"/>
  <xacro:wheel name="rear_right" ahead="-1" left="-1"/>

  <xacro:include filename="lidars.xacro"/>
  <xacro:include filename="gazebo_systems.xacro"/>
</robot>
