# Nav2's navigator over local_planner in mode:=controller. The launch adds the path of navigate.xml.
bt_navigator:
  navigators: [navigate_to_pose]
  navigate_to_pose:
    plugin: nav2_bt_navigator::NavigateToPoseNavigator
  error_code_names: [compute_path_error_code, follow_path_error_code]
  odom_topic: platform/odom/filtered
  transform_tolerance: 0.25
  bt_loop_duration: 50  # milliseconds, like the next two
  default_server_timeout: 1000  # a Python node needs longer than Nav2's 20 to take in a long path
  wait_for_service_timeout: 120000  # local_planner compiles its kernels the first time that it runs
