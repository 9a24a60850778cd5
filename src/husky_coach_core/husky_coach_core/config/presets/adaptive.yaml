# Each episode has another robot from this family, and the policy infers which from how it answers its commands.
algorithm: adaptive
simulation:
  drivetrain:
    speed_gain: [0.7, 1.3]
    turn_gain: [0.6, 1.5]
    imbalance: [-0.4, 0.4]
    delay: [0.0, 0.7]
    acceleration: [0.5, 1.0]
    turn_acceleration: [0.6, 1.0]
