"""Launch actions, and the generation of the files that Gazebo and Nav2 are started with."""
