"""Runs inside `ros2 launch`, whose interpreter may lack the core's libraries, so nothing here imports the core."""
