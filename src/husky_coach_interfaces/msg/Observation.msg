# All that a policy sees, in base_link.
float32[] points  # x0, y0, x1, y1, ... in metres
geometry_msgs/Point goal
Velocity velocity
