# A Clearpath Jackal, as the BARN benchmark uses it. The turn rate and the accelerations are this project's choice.
robot:
  name: jackal
  length: 0.508
  width: 0.432
  max_speed: 2.0
  max_turn_rate: 2.0
  max_acceleration: 4.0
  max_turn_acceleration: 6.0
  control_rate: 10.0
  lidars:
    - {name: lidar2d_0, x: 0.055, beams: 720}
