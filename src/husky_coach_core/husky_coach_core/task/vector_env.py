"""Many simulated robots behind Gymnasium's vector API, stepped by compiled code on all cores."""

import math
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, create_empty_array
from numpy.typing import NDArray

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.jit import kernel
from husky_coach_core.config import PlannerSettings, TaskConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.heading_cost import HeadingCostToGo, get_cost_to_go
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.simulation.batch import Crowds, Robots, SimulatorBatch
from husky_coach_core.task.norms import SIDE_SIGNS
from husky_coach_core.task.scenes import Scene, SceneSampler, SceneSettings
from husky_coach_core.task.travel_reward import WEIGHTS, get_weights, measure_step

Arrays = dict[str, NDArray[Any]]
MIN_TIMEOUT, TIMEOUT_FACTOR = 20.0, 3.0  # seconds, and times the cost-to-go at the start
TERM_COUNT = len(WEIGHTS)


class EnvGroup(ABC):
    """The environments of one scene. Subclasses define the observation and the action."""

    def __init__(
        self, scene: Scene, task: TaskConfig, settings: PlannerSettings, size: int, rng: np.random.Generator
    ) -> None:
        self.scene, self.task, self.settings, self.rng = scene, task, settings, rng
        self.simulator = SimulatorBatch(scene.robot, task.simulation, scene.episodes, size)
        self.goal_tolerance = task.episodes.goal_tolerance
        self._costs, self._timeouts, self._has_ended = np.zeros(size), np.zeros(size), np.ones(size, np.bool_)

    @abstractmethod
    def select_commands(self, actions: Floats, info: Arrays) -> Floats:
        """The (N, 2) commands for `actions`. It may add arrays to `info`."""

    @abstractmethod
    def observe(self, observations: Arrays) -> None:
        """Fills the arrays of `observations`."""

    def place_robots(self) -> None:
        """Starts a new episode in each environment whose last one has ended."""
        for index in np.flatnonzero(self._has_ended).tolist():
            episode = self.scene.episodes[self.rng.integers(len(self.scene.episodes))]
            self.simulator.place(index, episode, self.rng)
            self._costs[index] = self.scene.cost_to_go.get_seconds(episode.start)
            self._timeouts[index] = max(TIMEOUT_FACTOR * self._costs[index], MIN_TIMEOUT)
        self._has_ended[:] = False

    def step(self, actions: Floats, observations: Arrays) -> Arrays:
        """One period. An environment whose episode has ended ignores its action, and starts another."""
        info, simulator, robot, is_reset = Arrays(), self.simulator, self.scene.robot, self._has_ended.copy()
        simulator.step(commands := self.select_commands(actions, info))
        robots, constants = simulator.robots, (*robot.limits, robot.period, SIDE_SIGNS[self.task.people.side])
        goal = self.scene.episodes[0].goal
        measures, distances = _measure(robots, simulator.crowds, self.scene.cost_to_go, self._costs, goal, constants)
        measures[is_reset] = 0
        clearances = np.where(is_reset, math.inf, robots.clearances[:, 1:].min(axis=1))
        is_success = (distances <= self.goal_tolerance) & (clearances > 0) & ~is_reset
        terminated = is_success | (clearances == 0)
        truncated = (robots.times >= self._timeouts) & ~terminated & ~is_reset
        self.place_robots()
        self._has_ended = terminated | truncated
        self.observe(observations)
        return info | {
            "measures": measures,
            "terminated": terminated,
            "truncated": truncated,
            "is_success": is_success,
            "applied": commands,
            "clearance": clearances,
        }


class NavigationVectorEnv(VectorEnv[Arrays, Floats, NDArray[Any]]):
    """Groups of environments, each in its own scene. All scenes are replaced every `world_steps` steps.

    `info` holds `is_success`, the `applied` command, the least `clearance` of the step and the `reward_terms`.
    Results depend on the seed, and not on the number of threads.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(
        self,
        group_class: type[EnvGroup],
        single_spaces: tuple[spaces.Dict, spaces.Box],
        task: TaskConfig,
        num_envs: int,
        scenes: SceneSettings,
    ) -> None:
        self.task, self.num_envs, self._scenes, self._group_class = task, num_envs, scenes, group_class
        self.single_observation_space, self.single_action_space = single_spaces
        self.observation_space, self.action_space = (batch_space(space, num_envs) for space in single_spaces)
        self._settings, self._weights = PlannerSettings(), get_weights(task)
        self._sampler, size = SceneSampler(task, scenes, self._settings), scenes.robots_per_world
        self._slices = [slice(first, min(first + size, num_envs)) for first in range(0, num_envs, size)]
        self._threads = ThreadPoolExecutor(min(joblib.cpu_count(), len(self._slices)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        """Draws new scenes."""
        super().reset(seed=seed)
        observations, self._step_count = self._allocate_observations(), 0

        def start_group(rows: slice, seed: int) -> EnvGroup:
            rng = np.random.default_rng(seed)
            group = self._group_class(self._sampler.sample(rng), self.task, self._settings, rows.stop - rows.start, rng)
            group.place_robots()
            group.observe(_get_rows(observations, rows))
            return group

        seeds = self.np_random.integers(2**63, size=len(self._slices))
        self._groups = list(self._threads.map(start_group, self._slices, seeds))
        return observations, {}

    def step(self, actions: Floats) -> tuple[Arrays, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Raises InputError unless `actions` are finite and have the shape of `action_space`."""
        actions = np.asarray(actions, np.float64)
        if actions.shape != self.action_space.shape or not np.isfinite(actions).all():
            raise InputError(f"actions must be finite numbers of shape {self.action_space.shape}")
        if self._step_count == self._scenes.world_steps:
            terminated, truncated = np.zeros((2, self.num_envs), np.bool_)
            return self.reset()[0], np.zeros(self.num_envs), terminated, truncated, {}
        observations, self._step_count = self._allocate_observations(), self._step_count + 1

        def step_group(group: EnvGroup, rows: slice) -> Arrays:
            return group.step(actions[rows], _get_rows(observations, rows))

        results = list(self._threads.map(step_group, self._groups, self._slices))
        info: dict[str, Any] = {key: np.concatenate([result[key] for result in results]) for key in results[0]}
        terms, terminated, truncated = (
            info.pop("measures") * self._weights,
            info.pop("terminated"),
            info.pop("truncated"),
        )
        info["reward_terms"] = dict(zip(WEIGHTS, terms.T, strict=True))
        if self._step_count == self._scenes.world_steps:
            truncated = ~terminated
        return observations, terms.sum(axis=1), terminated, truncated, info

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.shutdown()

    def _allocate_observations(self) -> Arrays:
        observations: Any = create_empty_array(self.single_observation_space, self.num_envs, np.empty)
        return Arrays(observations)


def _get_rows(arrays: Arrays, rows: slice) -> Arrays:
    return {key: array[rows] for key, array in arrays.items()}


@kernel
def _measure(
    robots: Robots,
    crowds: Crowds,
    cost_to_go: HeadingCostToGo,
    costs: Floats,
    goal: tuple[float, float],
    constants: tuple[float, float, float, float],
) -> tuple[Floats, Floats]:
    """The reward's measures and the distance to the goal. `costs` holds each robot's last finite cost-to-go."""
    measures, distances = np.empty((len(costs), TERM_COUNT)), np.empty(len(costs))
    for index in range(len(costs)):
        (x, y, yaw, v, w), history = robots.states[index], robots.commands[index]
        cost = get_cost_to_go(cost_to_go, x, y, yaw)
        cost = cost if math.isfinite(cost) else costs[index]
        distances[index] = math.hypot(x - goal[0], y - goal[1])
        measures[index] = measure_step(
            costs[index] - cost,
            (v, w),
            (history[0, 0] - history[1, 0], history[0, 1] - history[1, 1]),
            (robots.clearances[index, 1], robots.clearances[index, 2]),
            transform_people(crowds.people[index, : crowds.counts[index]], (x, y, yaw)),
            distances[index],
            constants,
        )
        costs[index] = cost
    return measures, distances
