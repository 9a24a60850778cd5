import gymnasium
import husky_coach_core  # registers the environment

env = gymnasium.make("HuskyCoach-v0", world="simple")
features, info = env.reset(seed=0)
features, reward, terminated, truncated, info = env.step((0.5, 0.0))
