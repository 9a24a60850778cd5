world: simple
reward: thesis
reward_weights: {}
robot:
  name: husky
  length: 0.99
  width: 0.67
  max_speed: 1.0
  max_turn_rate: 1.0
  max_acceleration: 1.0
  max_turn_acceleration: 1.0
  control_rate: 5.0
  lidars:
  - name: lidar2d_0
    x: 0.0
    y: 0.25
    height: 0.45
    yaw: 1.5707963267948966
    upside_down: false
    beams: 1081
    field_of_view: 4.71238898038469
    range_min: 0.1
    range_max: 30.0
    range_noise: 0.01
  - name: lidar2d_1
    x: 0.0
    y: -0.25
    height: 0.45
    yaw: -1.5707963267948966
    upside_down: false
    beams: 1081
    field_of_view: 4.71238898038469
    range_min: 0.1
    range_max: 30.0
    range_noise: 0.01
  body:
    length: 0.9874
    width: 0.5709
    height: 0.2475
    mass: 46.034
  wheels:
    radius: 0.1651
    width: 0.1143
    mass: 2.637
    wheelbase: 0.512
    track: 0.555
    separation_multiplier: 1.875
episodes:
  start_margin: 0.252
  min_distance: 5.0
  max_route: 20.0
  goal_tolerance: 0.3
  max_steps: 25
  near_distance: 0.3
simulation:
  speed_error: 0.15
  max_delay: 0.1
  velocity_noise: 0.01
  training_beams: 181
  drivetrain:
    speed_gain:
    - 1.0
    - 1.0
    turn_gain:
    - 1.0
    - 1.0
    imbalance:
    - 0.0
    - 0.0
    delay:
    - 0.0
    - 0.0
    acceleration:
    - 1.0
    - 1.0
    turn_acceleration:
    - 1.0
    - 1.0
people:
  count:
  - 0
  - 0
  scene: mixed
  speed:
  - 0.5
  - 1.2
  stubborn: 0.3
  radius: 0.25
  side: right
format_version: 2
algorithm: sequential
teacher: plan
steps: 100
seed: 0
device: cpu
start_from: null
validation:
  every: 50
  also_at: []
  episodes: 1
learner:
  network:
    point_widths:
    - 8
    - 16
    width: 64
    inverted_points: true
  ddpg:
    actor_learning_rate: 0.0001
    critic_learning_rate: 0.001
    target_smoothing: 0.001
    gamma: 0.99
    buffer_size: 400000
    batch_size: 16
    noise:
      sigma: 0.3
      theta: 0.15
      hold: 2
  coach:
    learning_rate: 0.00025
    error_size:
    - 1.0
    - 0.25
    error_threshold:
    - 0.01
    - 0.02
    buffer_size: 1000
    min_buffer: 16
    batch_size: 256
    update_interval: 1
  coached_steps: 25
