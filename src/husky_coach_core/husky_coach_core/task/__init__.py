"""The navigation task: observation, reward and ending."""
