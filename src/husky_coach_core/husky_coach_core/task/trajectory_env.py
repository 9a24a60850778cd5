"""The vector environment of a TrajectoryScorer: it observes the trajectories' features, and its action is their costs.

The trajectories, the features and the guard are `LocalPlanner`'s. For speed, obstacles come from the true map, and
tracks from the true pedestrians, with the noise, lag and occlusion of the real tracker.
"""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import DrivetrainRanges, PlannerSettings, TaskConfig
from husky_coach_core.control.expert import ExpertWeights, compute_expert_costs
from husky_coach_core.control.final_approach import compute_approach_speed
from husky_coach_core.control.progress import MIN_MOVEMENT
from husky_coach_core.control.speed_limits import SpeedLimits, scale_samples
from husky_coach_core.control.trajectory_controller import rank_commands
from husky_coach_core.geometry import Floats, Pose, Velocity
from husky_coach_core.planning.features import FEATURE_COUNT, Features, compute_features
from husky_coach_core.planning.heading_cost import HeadingCostToGo
from husky_coach_core.planning.trajectories import (
    ARRIVAL_FRACTION,
    SAMPLES,
    SharedFeatures,
    TrajectoryGenerator,
    generate_trajectories,
)
from husky_coach_core.robot.motion import RobotState
from husky_coach_core.safety.guard import Guard, find_safe_command
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.simulation.batch import Robots
from husky_coach_core.simulation.tracks import SimulatedTracks, add_leg_points
from husky_coach_core.task.environment import SPACE_BOUND
from husky_coach_core.task.scenes import Scene, SceneSettings
from husky_coach_core.task.vector_env import Arrays, EnvGroup, NavigationVectorEnv

CORRECTION_THRESHOLD = 0.04  # of a speed limit; the expert calls a smaller difference about right


def make_trajectory_spaces() -> tuple[spaces.Dict, spaces.Box]:
    """The observation has each sample's `features`, and its `commands` as fractions of the speed limits."""
    observations = spaces.Dict(
        features=spaces.Box(-SPACE_BOUND, SPACE_BOUND, (len(SAMPLES), FEATURE_COUNT), np.float32),
        commands=spaces.Box(-1, 1, (len(SAMPLES), 2), np.float32),
    )
    return observations, spaces.Box(-SPACE_BOUND, SPACE_BOUND, (len(SAMPLES),), np.float32)


def compute_corrections(chosen: Floats, preferred: Floats) -> NDArray[np.int8]:
    """The signs that point from the `chosen` commands to the `preferred` ones. Both are fractions of the limits."""
    errors = preferred - chosen
    return np.asarray(np.sign(errors) * (np.abs(errors) > CORRECTION_THRESHOLD), np.int8)


def find_driven_samples(commands: Floats, costs: Floats, applied: Floats) -> NDArray[np.int64]:
    """For each row, the cheapest sample that equals `applied`; or the cheapest of all, if the guard slowed that one."""
    is_applied = (commands == applied[:, None]).all(axis=2)
    return np.asarray(np.where(is_applied | ~is_applied.any(axis=1, keepdims=True), costs, np.inf).argmin(axis=1))


class TrajectoryVectorEnv(NavigationVectorEnv):
    """The cheapest sample that the guard allows is driven, and `info["sample"]` is its index.

    `info["correction"]` has the expert's signs for v and w, about the cheapest sample of all.
    """

    def __init__(self, task: TaskConfig, num_envs: int, scenes: SceneSettings = SceneSettings()) -> None:  # noqa: B008
        # LocalPlanner offsets the drivetrain of a family's robot, and shows the policy one with other limits.
        task = task.model_copy(
            update={"simulation": task.simulation.model_copy(update={"drivetrain": DrivetrainRanges()})}
        )
        super().__init__(_TrajectoryGroup, make_trajectory_spaces(), task, num_envs, scenes)


class _Planner(NamedTuple):
    """The part of a LocalPlanner that is the same for all robots of a scene."""

    generator: TrajectoryGenerator
    limits: SpeedLimits
    cost_to_go: HeadingCostToGo
    points: Floats
    goal: tuple[float, float, float]  # with the radius of arrival


class _TrajectoryGroup(EnvGroup):
    def __init__(
        self, scene: Scene, task: TaskConfig, settings: PlannerSettings, size: int, rng: np.random.Generator
    ) -> None:
        super().__init__(scene, task, settings, size, rng)
        robot, radius = scene.robot, ARRIVAL_FRACTION * settings.goal_tolerance
        self.goal_tolerance = 2 * radius  # about where the final approach takes over
        self._guard, self._tracks = Guard.from_settings(robot, settings), SimulatedTracks(self.simulator, robot.period)
        generator, limits = (
            TrajectoryGenerator.from_settings(robot, settings),
            SpeedLimits.from_settings(robot, settings),
        )
        self._planner = _Planner(generator, limits, scene.cost_to_go, scene.points, (*scene.episodes[0].goal, radius))
        self._anchors = np.zeros((size, 4))  # the pose and the time at which each robot last counted as moving

    def observe(self, observations: Arrays) -> None:
        robots = self.simulator.robots
        self._tracks.update(self.rng)
        noise = self.rng.normal(0, self.task.simulation.velocity_noise, (len(robots.states), 2))
        self._states = np.column_stack([robots.states[:, :3], robots.states[:, 3:] + noise, robots.commands[:, 0]])
        standing_times = _update_anchors(self._anchors, robots, self._planner.generator.radius)
        tracks = self._tracks.tracks, self._tracks.counts
        self._commands, self._expert_indices = _observe(
            self._planner, ExpertWeights(), self._states, tracks, standing_times, observations["features"]
        )
        observations["commands"][:] = self._commands / self.scene.robot.limits

    def select_commands(self, actions: Floats, info: Arrays) -> Floats:
        rows, limits = np.arange(len(actions)), self.scene.robot.limits
        chosen, preferred = (self._commands[rows, i] / limits for i in (actions.argmin(axis=1), self._expert_indices))
        info["correction"], tracks = compute_corrections(chosen, preferred), (self._tracks.tracks, self._tracks.counts)
        applied = _apply_guard(self._guard, self._commands, actions, self._states, self.scene.points, tracks)
        info["sample"] = find_driven_samples(self._commands, actions, applied)
        return applied


@kernel
def _update_anchors(anchors: Floats, robots: Robots, radius: float) -> Floats:
    """The seconds for which each robot has stood, as `ProgressChecker` counts them."""
    for index in range(len(anchors)):
        (x, y, yaw, _, _), anchor, time = robots.states[index], anchors[index], robots.times[index]
        if time == 0 or math.hypot(x - anchor[0], y - anchor[1]) + radius * abs(yaw - anchor[2]) > MIN_MOVEMENT:
            anchors[index] = x, y, yaw, time
    return robots.times - anchors[:, 3]


@kernel(inline="always")
def _to_robot_state(row: Floats) -> RobotState:
    return RobotState(Pose(row[0], row[1], row[2]), Velocity(row[3], row[4]), Velocity(row[5], row[6]))


@kernel
def _observe(
    planner: _Planner,
    expert: ExpertWeights,
    states: Floats,
    all_tracks: tuple[Floats, NDArray[np.int64]],
    standing_times: Floats,
    features: Features,
) -> tuple[Floats, NDArray[np.int64]]:
    """Fills `features`. Returns each robot's sampled commands, and the index of the one that the expert prefers."""
    generator, limits, cost_to_go, points, (goal_x, goal_y, radius) = planner
    commands, expert_indices = np.empty((len(states), len(SAMPLES), 2)), np.empty(len(states), np.int64)
    for index in range(len(states)):
        robot, tracks = _to_robot_state(states[index]), all_tracks[0][index, : all_tracks[1][index]]
        (x, y, yaw), local_tracks = robot.pose, transform_people(tracks, robot.pose)
        dx, dy, cos, sin = goal_x - x, goal_y - y, math.cos(yaw), math.sin(yaw)
        speed = compute_approach_speed(math.hypot(dx, dy), generator.model.acceleration, generator.period)
        commands[index] = scale_samples(SAMPLES.copy(), limits, speed)
        obstacles, target = add_leg_points(points, tracks), (cos * dx + sin * dy, cos * dy - sin * dx, radius)
        trajectories = generate_trajectories(
            generator, commands[index], robot, obstacles, local_tracks, cost_to_go, target
        )
        shared = SharedFeatures(generator, robot, (limits.speed, limits.turn_rate), local_tracks, standing_times[index])
        features[index] = compute_features(trajectories, shared)
        expert_indices[index] = compute_expert_costs(trajectories, shared, expert).argmin()
    return commands, expert_indices


@kernel
def _apply_guard(
    guard: Guard,
    commands: Floats,
    costs: Floats,
    states: Floats,
    points: Floats,
    all_tracks: tuple[Floats, NDArray[np.int64]],
) -> Floats:
    applied, none = np.zeros((len(states), 2)), np.empty((0, 2))
    for index in range(len(states)):
        robot, tracks = _to_robot_state(states[index]), all_tracks[0][index, : all_tracks[1][index]]
        ranked, obstacles = rank_commands(commands[index], costs[index]), add_leg_points(points, tracks)
        row, _ = find_safe_command(
            guard, ranked, obstacles, none, none, none, transform_people(tracks, robot.pose), robot
        )
        if row >= 0:
            applied[index] = ranked[row]
    return applied
