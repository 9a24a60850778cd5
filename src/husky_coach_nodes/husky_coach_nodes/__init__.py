"""ROS 2 implementations of the core's protocols, and the lifecycle nodes that hold them."""
