# jackal.yaml: another differential-drive robot
robot:
  name: jackal
  length: 0.51
  width: 0.43
  max_speed: 1.5
  lidars:
    - {name: front, x: 0.2, beams: 720}
    - {name: rear, x: -0.2, yaw: 3.1416, beams: 720}
reward_weights: {nearness: -0.6}
learner: {critic_weight: 0.1}
