"""What a group of environments shares: one robot, one world and one goal, with the cost-to-go on the true map."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import PlannerSettings, RobotConfig, Section, TaskConfig
from husky_coach_core.config.base import Fraction
from husky_coach_core.control.speed_limits import SpeedLimits
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.planning.heading_cost import HeadingCostToGo, MotionCosts, compute_map_cost
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.simulation.random_robots import sample_robot
from husky_coach_core.world.catalogue import GENERATORS, make_episode_source
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.episodes import MAX_ATTEMPTS, Episode, NoSpaceError
from husky_coach_core.world.grid import World
from husky_coach_core.world.planner import GridPlanner
from husky_coach_core.world.scenarios import sample_crowd

POINT_SPACING = 0.05  # metres, as in the planner's occupancy grid
ROUTE_MARGIN = 3.0  # metres of the world that are kept around the route
MAX_ROUTE = 50.0  # metres; the cost-to-go has 16-bit values
START_COUNT = 6
START_CLEARANCE = 0.05  # metres
MIN_START_COST = 3.0  # seconds


class SceneSettings(Section):
    """How the worlds of a vector environment vary."""

    robots_per_world: int = Field(default=16, ge=1, le=1024)
    world_steps: int = Field(default=128, ge=2, le=100_000)  # steps of each environment, after which worlds are new
    random_robots: Fraction = 0.0  # of generated worlds, in which a random robot replaces the config's


@dataclass(frozen=True)
class Scene:
    """`episodes` differ in their starts, pedestrians and drivetrains."""

    robot: RobotConfig
    episodes: list[Episode]
    points: Floats  # the obstacles' outline
    cost_to_go: HeadingCostToGo


class SceneSampler:
    """A scene depends only on the random generator. It can be called from several threads."""

    def __init__(self, task: TaskConfig, settings: SceneSettings, planner_settings: PlannerSettings) -> None:
        if task.episodes.max_route > MAX_ROUTE:
            raise InputError(f"episodes.max_route must be at most {MAX_ROUTE:g} m in a vector environment")
        self._task, self._settings, self._planner_settings = task, settings, planner_settings
        self._source = make_episode_source(task)

    def sample(self, rng: np.random.Generator) -> Scene:
        """Raises NoSpaceError if the task's world has no episode for the robot."""
        task, source, settings = self._task, self._source, self._planner_settings
        if task.world in GENERATORS and rng.random() < self._settings.random_robots:
            task = task.model_copy(update={"robot": sample_robot(rng)})
            source = make_episode_source(task)
        footprint, limits = Footprint.from_robot(task.robot), SpeedLimits.from_settings(task.robot, settings)
        for _ in range(MAX_ATTEMPTS):
            episode = _crop_world(source.sample(rng), task)
            assert episode.world is not None
            points = _trace_outline(episode.world)
            cost = compute_map_cost(footprint, settings, MotionCosts(*limits), episode.start, points, episode.goal)
            if math.isfinite(cost.get_seconds(episode.start)):
                starts = _sample_starts(episode, cost, footprint, rng)
                episodes = [_complete_episode(replace(episode, start=start), task, rng) for start in starts]
                return Scene(task.robot, episodes, points, cost)
        raise NoSpaceError(f"world '{task.world}' has no route that the robot's footprint fits through")


def _crop_world(episode: Episode, task: TaskConfig) -> Episode:
    """The cost-to-go takes time in proportion to the world's area."""
    path = GridPlanner(task.robot, task.episodes).plan(episode, episode.start.position)
    if path is None or episode.world is None:
        return episode
    return replace(episode, world=episode.world.crop(path, ROUTE_MARGIN + task.robot.circumscribed_radius))


def _trace_outline(world: World) -> Floats:
    """Points on the faces between free and blocked cells: the mean of those in each square of POINT_SPACING."""
    count = math.ceil(2 * world.resolution / POINT_SPACING)
    along, faces = (np.arange(count) + 0.5) / count, []
    for blocked, order in ((world.blocked, slice(None, None, -1)), (world.blocked.T, slice(None))):
        lines, cells = np.nonzero(blocked[1:] != blocked[:-1])
        faces.append(np.column_stack([np.repeat(lines + 1.0, count), (cells[:, None] + along).ravel()])[:, order])
    points = np.concatenate(faces) * world.resolution
    squares = np.unique((points / POINT_SPACING + 0.5).astype(np.int64) @ (1, 1 << 32), return_inverse=True)[1]
    sums = np.column_stack([np.bincount(squares, axis) for axis in points.T])
    return np.asarray(sums / np.bincount(squares)[:, None] + world.origin)


def _sample_starts(
    episode: Episode, cost: HeadingCostToGo, footprint: Footprint, rng: np.random.Generator
) -> list[Pose]:
    """The episode's own start, which is the hard case of a tight world, and random poses that have a route."""
    world, starts = episode.world, [episode.start] * 2
    assert world is not None
    (left, right, bottom, top), max_cost = world.extent, 1.2 * cost.get_seconds(episode.start)
    for x, y, yaw in rng.uniform((left, bottom, -math.pi), (right, top, math.pi), (MAX_ATTEMPTS, 3)).tolist():
        if (
            len(starts) < START_COUNT
            and max(MIN_START_COST, max_cost / 3) < cost.get_seconds(Pose(x, y, yaw)) < max_cost
        ):
            arguments = world.cells_to_obstacle, world.placement, (x, y, yaw), footprint.corners, 2 * START_CLEARANCE
            if compute_map_clearance(*arguments) > START_CLEARANCE:
                starts.append(Pose(x, y, yaw))
    return starts


def _complete_episode(episode: Episode, task: TaskConfig, rng: np.random.Generator) -> Episode:
    drivetrain = Drivetrain.sample(task.simulation.drivetrain, rng)
    return replace(episode, drivetrain=drivetrain, pedestrians=sample_crowd(task, episode, rng))
