"""`coach_ppo`: a TrajectoryScorer that learns from sign corrections, and then from rewards by PPO."""
