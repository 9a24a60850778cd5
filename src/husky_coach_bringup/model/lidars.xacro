<?xml version="1.0"?>
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="lidars_from" params="index">
    <xacro:property name="lidar" value="${settings['lidars'][index]}"/>
    <link name="${lidar['frame']}">
      <!-- Under the plane of the beams, where it hides nothing from another lidar. -->
      <visual>
        <origin xyz="0 0 ${0.045 if lidar['upside_down'] else -0.045}"/>
        <geometry><box size="0.06 0.06 0.06"/></geometry>
        <material name="black"/>
      </visual>
    </link>
    <joint name="${lidar['frame']}_joint" type="fixed">
      <parent link="base_link"/>
      <child link="${lidar['frame']}"/>
      <origin xyz="${lidar['x']} ${lidar['y']} ${lidar['height']}"
              rpy="${pi if lidar['upside_down'] else 0} 0 ${lidar['yaw']}"/>
    </joint>
    <gazebo reference="${lidar['frame']}">
      <sensor name="${lidar['frame']}" type="gpu_lidar">
        <topic>${lidar['topic']}</topic>
        <gz_frame_id>${lidar['frame']}</gz_frame_id>
        <update_rate>${settings['sensor_rate']}</update_rate>
        <always_on>true</always_on>
        <lidar>
          <scan>
            <horizontal>
              <samples>${lidar['beams']}</samples>
              <min_angle>${-lidar['half_view']}</min_angle>
              <max_angle>${lidar['half_view']}</max_angle>
            </horizontal>
          </scan>
          <range>
            <min>${max(lidar['range_min'], 0.01)}</min>
            <max>${lidar['range_max']}</max>
          </range>
          <noise>
            <type>gaussian</type>
            <stddev>${lidar['range_noise']}</stddev>
          </noise>
        </lidar>
      </sensor>
    </gazebo>
    <xacro:if value="${index + 1 &lt; len(settings['lidars'])}">
      <xacro:lidars_from index="${index + 1}"/>
    </xacro:if>
  </xacro:macro>
  <xacro:lidars_from index="0"/>
</robot>
