"""Lidar scans as points in `base_link`, and what the robot reads at each step."""
