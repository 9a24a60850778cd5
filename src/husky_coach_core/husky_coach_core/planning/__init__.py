"""Cost-to-go, path following and sampled trajectories."""
