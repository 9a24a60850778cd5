# Nav2, set to agree with the built-in planner. The map and the robot's size are added from the run's config.
planner_server:
  expected_planner_frequency: 0.0
  costmap_update_timeout: 3.0
  planner_plugins: [GridBased]
  GridBased:
    plugin: nav2_navfn_planner::NavfnPlanner
    allow_unknown: false
    tolerance: 0.0

global_costmap/global_costmap:
  update_frequency: 1.0
  publish_frequency: 0.0
  track_unknown_space: true
  footprint_padding: 0.0
  initial_transform_timeout: 86400.0  # of simulated time; the transform comes with the first step
  plugins: [static_layer, inflation_layer]
  static_layer:
    plugin: nav2_costmap_2d::StaticLayer
  inflation_layer:
    plugin: nav2_costmap_2d::InflationLayer
    cost_scaling_factor: 4.0

lifecycle_manager:
  autostart: true
  node_names: [map_server, planner_server]
  bond_timeout: 0.0  # feedback_oracle has its own timeout, and reports the cause

map_to_odom:
  frame_id: map
  child_frame_id: odom
