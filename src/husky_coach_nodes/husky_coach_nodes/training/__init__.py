"""ROS implementations of the core's environment, teacher and planner, and the job that trains on them."""
