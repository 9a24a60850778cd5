# One physical robot. Copy this file, make it true of yours, and pass it as robot:=FILE.
# docs/robot.md describes every key. Units are metres, radians and seconds.

robot:
  # In base_link: x is forwards and y is to the left. Add `upside_down: true` to a lidar that hangs.
  lidars:
    - {name: lidar2d_0, x: 0.0, y: 0.25, height: 0.45, yaw: 1.5707963}
    - {name: lidar2d_1, x: 0.0, y: -0.25, height: 0.45, yaw: -1.5707963}

# The lidars to start a driver and a transform for. Leave out any that the robot already publishes.
urg_node:
  lidar2d_0: {ip_address: 192.168.131.20}
  lidar2d_1: {ip_address: 192.168.131.21}

driver:
  speed_cap: 0.3
