<?xml version="1.0"?>
<!-- A map's walls and the robot. It expects walls.obj and robot.urdf beside the file made from it. -->
<sdf version="1.9" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="settings" value="${xacro.load_yaml(xacro.arg('settings'))}"/>
  <world name="${settings['world']}">
    <physics name="physics" type="dart">
      <max_step_size>${settings['physics_step']}</max_step_size>
      <real_time_factor>${settings['real_time_factor']}</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
    <plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
    <!-- Without a GPU, ogre's lidars are four times as fast as ogre2's, and more exact. -->
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre</render_engine>
    </plugin>
    <xacro:if value="${settings['gui']}">
      <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
      <light name="sun" type="directional">
        <diffuse>0.7 0.7 0.7 1</diffuse>
        <direction>0.3 0.5 -0.8</direction>
      </light>
    </xacro:if>
    <scene>
      <ambient>0.5 0.5 0.5 1</ambient>
      <shadows>false</shadows>
      <grid>false</grid>
    </scene>

    <model name="map">
      <static>true</static>
      <link name="map">
        <collision name="ground">
          <pose>${settings['centre'][0]} ${settings['centre'][1]} 0 0 0 0</pose>
          <geometry><plane><size>${settings['size'][0]} ${settings['size'][1]}</size></plane></geometry>
        </collision>
        <xacro:if value="${settings['gui']}">
          <visual name="ground">
            <pose>${settings['centre'][0]} ${settings['centre'][1]} 0 0 0 0</pose>
            <geometry><plane><size>${settings['size'][0]} ${settings['size'][1]}</size></plane></geometry>
            <material><ambient>0.85 0.85 0.85 1</ambient><diffuse>0.85 0.85 0.85 1</diffuse></material>
          </visual>
        </xacro:if>
        <collision name="walls"><geometry><mesh><uri>walls.obj</uri></mesh></geometry></collision>
        <visual name="walls">
          <geometry><mesh><uri>walls.obj</uri></mesh></geometry>
          <material><ambient>0.3 0.4 0.55 1</ambient><diffuse>0.3 0.4 0.55 1</diffuse></material>
        </visual>
      </link>
    </model>

    <!-- People are seen, and have no bodies. episode_supervisor moves them. -->
    <xacro:property name="person" value="${settings['person']}"/>
    <xacro:macro name="people" params="names">
      <xacro:if value="${len(names) > 0}">
        <model name="${names[0]}">
          <static>true</static>
          <pose>0 0 ${person['hidden_height']} 0 0 0</pose>
          <link name="person">
            <visual name="person">
              <pose>0 0 ${person['height'] / 2} 0 0 0</pose>
              <geometry><cylinder><radius>${person['radius']}</radius><length>${person['height']}</length></cylinder></geometry>
              <material><ambient>0.55 0.27 0.68 1</ambient><diffuse>0.55 0.27 0.68 1</diffuse></material>
            </visual>
          </link>
        </model>
        <xacro:people names="${names[1:]}"/>
      </xacro:if>
    </xacro:macro>
    <xacro:people names="${list(settings['people'])}"/>

    <include>
      <uri>robot.urdf</uri>
      <name>${settings['robot']['name']}</name>
      <pose>${settings['start'][0]} ${settings['start'][1]} 0 0 0 ${settings['start'][2]}</pose>
    </include>
  </world>
</sdf>
