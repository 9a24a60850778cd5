# In the map frame.
geometry_msgs/Pose2D start
geometry_msgs/Point goal
Drivetrain drivetrain
