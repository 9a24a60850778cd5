# The expert in the LocalPlanner, with no prior map, real lidar noise and commands 40 ms late.
variants:
  expert: {controller: expert}
trials:
  doors: {suite: doors, config: {simulation: {fixed_delay: 0.04}}}
  narrow: {suite: narrow, config: {simulation: {fixed_delay: 0.04}}}
  corners: {suite: corners, config: {simulation: {fixed_delay: 0.04}}}
  unseen: {suite: unseen, config: {simulation: {fixed_delay: 0.04}}}
  detours: {suite: detours, config: {simulation: {fixed_delay: 0.04}}}
  front-lidar-doors:
    suite: doors
    config: {simulation: {fixed_delay: 0.04}, robot: {lidars: [{name: front, x: 0.35}]}}
  front-lidar-unseen:
    suite: unseen
    config: {simulation: {fixed_delay: 0.04}, robot: {lidars: [{name: front, x: 0.35}]}}
  sensor-faults:
    suite: unseen
    config: {simulation: {fixed_delay: 0.04, dust: 0.01, dropouts: 0.3, odometry_drift: 0.03}}
  six-people:  # with legs; they keep their line, and stop only just short of the robot
    suite: unseen
    config: {simulation: {fixed_delay: 0.04}, people: {count: 6, stubborn: 1}}
