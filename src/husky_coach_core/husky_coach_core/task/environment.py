"""The task as a Gymnasium environment, over any Robot."""

import math
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RobotConfig, TaskConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.robot.drivetrain import NOMINAL, Drivetrain
from husky_coach_core.sensing.scan import clearance
from husky_coach_core.simulation.robot import Robot, SensorData
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.task.reset_options import apply_reset_options
from husky_coach_core.task.rewards import load_reward
from husky_coach_core.task.step import Observation, Outcome, Step
from husky_coach_core.world.catalogue import make_episode_source
from husky_coach_core.world.episodes import Episode, EpisodeSource
from husky_coach_core.world.scenarios import sample_crowd

Environment = gymnasium.Env[Observation, ArrayLike]
Info = dict[str, Any]
SPACE_BOUND = 1e6  # a bound for the spaces, which Gymnasium requires to be finite


def make_spaces(robot: RobotConfig) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """The observation space, and the action space of (v, w) in m/s and rad/s."""
    pair, limits = spaces.Box(-SPACE_BOUND, SPACE_BOUND, (2,), np.float32), np.array(robot.limits, np.float32)
    observations = spaces.Dict(points=spaces.Sequence(pair, stack=True), goal=pair, velocity=pair)
    return observations, spaces.Box(-limits, limits)


class NavigationEnv(Environment):
    """Reach the goal without touching anything.

    `reset` takes the options `episode` (an Episode), `start` and `goal`, which replace the random ones. `info` holds
    `pose`, `start`, `goal` and `people`; after a step, also `applied`, `outcome`, `reward_terms` and `costs`.
    """

    episode: Episode
    sensor_data: SensorData
    max_steps: int  # of the current episode

    def __init__(self, task: TaskConfig, robot: Robot, episodes: EpisodeSource) -> None:
        self.task, self.robot, self.episodes = task, robot, episodes
        self._reward = load_reward(task)
        self.observation_space, self.action_space = make_spaces(task.robot)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start an episode. Raises InputError for an unknown or invalid option."""
        super().reset(seed=seed)
        options = options or {}
        episode = options.get("episode") or self.episodes.sample(self.np_random)
        self.episode = self._complete_episode(apply_reset_options(episode, options, self.task.robot))
        timeout = self.episode.timeout
        self.max_steps = self.task.episodes.max_steps if timeout is None else round(timeout / self.task.robot.period)
        self.robot.place(self.episode, self.np_random)
        self._step_count, self.sensor_data = 0, self.robot.sense()
        return self._get_observation(), self._get_info()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        """Apply the command (v, w) for one control period."""
        robot = self.task.robot
        applied = self.robot.command(self._clip_action(action))
        before, after = self.sensor_data, self.robot.sense()
        self._step_count, self.sensor_data = self._step_count + 1, after
        outcome = self._get_outcome(after)
        point_clearance = clearance(after.points, robot.half_size)
        step = Step(robot, before, after, self.episode.goal, applied, point_clearance, outcome, self.task.people.side)
        terms = {name: float(weight * measure(step)) for name, (weight, measure) in self._reward.items()}
        costs = {"near": float(step.clearance < self.task.episodes.near_distance), "collision": float(after.contact)}
        info = self._get_info() | {"applied": applied, "outcome": outcome, "reward_terms": terms, "costs": costs}
        terminated = outcome in (Outcome.SUCCESS, Outcome.COLLISION)
        return self._get_observation(), sum(terms.values()), terminated, outcome is Outcome.TIMEOUT, info

    def _complete_episode(self, episode: Episode) -> Episode:
        """Adds the task's people and one of its drivetrains, unless the episode has its own or is in the real world."""
        if (drivetrain := episode.drivetrain) == NOMINAL and episode.world:
            drivetrain = Drivetrain.sample(self.task.simulation.drivetrain, self.np_random)
        pedestrians = episode.pedestrians or sample_crowd(self.task, episode, self.np_random)
        return replace(episode, drivetrain=drivetrain, pedestrians=pedestrians)

    def _clip_action(self, action: ArrayLike) -> Velocity:
        v, w = np.asarray(action, np.float64).tolist()
        if not math.isfinite(v + w):
            raise InputError(f"the action ({v}, {w}) is not finite")
        max_v, max_w = self.task.robot.limits
        return Velocity(min(max(v, -max_v), max_v), min(max(w, -max_w), max_w))

    def _get_outcome(self, data: SensorData) -> Outcome:
        rules = self.task.episodes
        if data.contact:
            return Outcome.COLLISION
        if math.dist(data.pose.position, self.episode.goal) <= rules.goal_tolerance:
            return Outcome.SUCCESS
        return Outcome.TIMEOUT if self._step_count >= self.max_steps else Outcome.RUNNING

    def _get_observation(self) -> Observation:
        data = self.sensor_data
        goal = np.array(data.pose.to_local(self.episode.goal), np.float32)
        return {"points": data.points, "goal": goal, "velocity": np.array(data.velocity, np.float32)}

    def _get_info(self) -> Info:
        data, episode = self.sensor_data, self.episode
        return {"pose": data.pose, "start": episode.start, "goal": episode.goal, "people": data.people}


def simulated_env(task: TaskConfig, *, all_beams: bool = False, episodes: EpisodeSource | None = None) -> NavigationEnv:
    """The task in the built-in simulator."""
    simulator = Simulator(task.robot, task.simulation, None if all_beams else task.simulation.training_beams)
    return NavigationEnv(task, simulator, episodes or make_episode_source(task))
