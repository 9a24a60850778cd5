"""Many robots of one kind in one world. They do not see each other, and each has its own pedestrians."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.robot.motion import MotionModel
from husky_coach_core.simulation.kinematics import MAX_CLEARANCE, integrate_motion, sample_drive
from husky_coach_core.simulation.pedestrian_motion import Map, advance_pedestrians
from husky_coach_core.simulation.pedestrians import compute_min_distance, pack_pedestrians
from husky_coach_core.world.collision import compute_map_clearance, transform_corners
from husky_coach_core.world.episodes import Episode


class Robots(NamedTuple):
    """Arrays with one row for each robot."""

    states: Floats  # x, y, yaw, v and w
    models: Floats  # the fields of a MotionModel
    delays: Floats
    commands: Floats  # (robot, age in periods, 2)
    times: Floats  # since the episode's start
    clearances: Floats  # to the map now, the least to the map in the last period, and the least to a person in it


class Crowds(NamedTuple):
    """For each robot, the number of its pedestrians, and the padded arguments of `advance_pedestrians`."""

    counts: NDArray[np.int64]
    people: Floats
    targets: Floats
    waypoints: Floats
    waypoint_counts: NDArray[np.int64]
    parameters: Floats
    radius: float


class SimulatorBatch:
    """The drive and the pedestrians of `Simulator`, for `robot_count` robots. `episodes` share one world."""

    def __init__(
        self, robot: RobotConfig, config: SimulationConfig, episodes: Sequence[Episode], robot_count: int
    ) -> None:
        world, footprint = episodes[0].world, Footprint.from_robot(robot)
        assert world is not None, "the simulator needs a world"
        self._robot, self._config = robot, config
        self._footprint = footprint.corners, footprint.circumscribed_radius
        self.map: Map = world.cells_to_obstacle, world.placement
        max_delay = max(config.max_delay, config.fixed_delay or 0) + max(e.drivetrain.delay for e in episodes)
        shapes = (5,), (5,), (), (int(max_delay / robot.period) + 2, 2), (), (3,)
        self.robots = Robots(*(np.zeros((robot_count, *shape)) for shape in shapes))
        pedestrians = [pedestrian for episode in episodes for pedestrian in episode.pedestrians]
        size = robot_count, max(len(episode.pedestrians) for episode in episodes)
        self.crowds = Crowds(
            counts=np.zeros(robot_count, np.int64),
            people=np.zeros((*size, 4)),
            targets=np.zeros((*size, 4)),
            waypoints=np.zeros((*size, max((len(p.waypoints) for p in pedestrians), default=0), 2)),
            waypoint_counts=np.zeros(size, np.int64),
            parameters=np.zeros((*size, 4)),
            radius=pedestrians[0].radius if pedestrians else 0.0,
        )

    def place(self, index: int, episode: Episode, rng: np.random.Generator) -> None:
        """Puts one robot at rest at the start of `episode`, with a new speed error and delay."""
        robots, crowds, (x, y, yaw) = self.robots, self.crowds, map(float, episode.start)
        robots.states[index], robots.commands[index], robots.times[index] = (x, y, yaw, 0, 0), 0, 0
        robots.models[index], robots.delays[index] = sample_drive(self._robot, self._config, episode.drivetrain, rng)
        clearance = compute_map_clearance(*self.map, (x, y, yaw), self._footprint[0], MAX_CLEARANCE)
        robots.clearances[index] = clearance, clearance, math.inf
        crowds.counts[index] = count = len(episode.pedestrians)
        if count:
            people, waypoints, waypoint_counts, parameters = pack_pedestrians(episode.pedestrians)
            crowds.people[index, :count] = crowds.targets[index, :count] = people
            crowds.waypoints[index, :count, : waypoints.shape[1]] = waypoints
            crowds.waypoint_counts[index, :count], crowds.parameters[index, :count] = waypoint_counts, parameters

    def step(self, commands: Floats) -> None:
        """Drives each robot with its row of `commands` for one control period, or until it touches the map."""
        _step(self.robots, self.crowds, commands, self.map, self._footprint, self._robot.length / 2, self._robot.period)


@kernel
def _step(
    robots: Robots,
    crowds: Crowds,
    commands: Floats,
    world: Map,
    footprint: tuple[Floats, float],
    half_length: float,
    period: float,
) -> None:
    for index in range(len(commands)):
        x, y, yaw, v, w = robots.states[index]
        state, values, history = (x, y, yaw, v, w), robots.models[index], robots.commands[index]
        model = MotionModel(values[0], values[1], values[2], values[3], values[4])
        history[1:] = history[:-1].copy()
        history[0] = commands[index]
        age, switch_time = divmod(robots.delays[index], period)
        clearance, map_clearance, person_clearance = robots.clearances[index, 0], math.inf, math.inf
        for row, duration in ((int(age) + 1, switch_time), (int(age), period - switch_time)):
            if duration > 0 and map_clearance > 0:
                command = history[row, 0], history[row, 1]
                state, clearance, least = integrate_motion(world, footprint, model, state, command, duration, clearance)
                map_clearance = min(map_clearance, least)

        if crowds.counts[index]:
            people, pose = crowds.people[index, : crowds.counts[index]], (x, y, yaw)
            before, motion = people.copy(), (state[0] - x, state[1] - y, state[2] - yaw)
            plans = (
                crowds.targets[index],
                crowds.waypoints[index],
                crowds.waypoint_counts[index],
                crowds.parameters[index],
            )
            polygon = transform_corners(footprint[0], pose, 1.0)
            robot = np.array([x, y, v * math.cos(yaw), v * math.sin(yaw)]), polygon, half_length
            advance_pedestrians(people, plans, world, robot, crowds.radius, (robots.times[index], period))
            person_clearance = max(compute_min_distance(before, people, pose, motion, footprint[0]) - crowds.radius, 0)
        robots.states[index], robots.clearances[index] = state, (clearance, map_clearance, person_clearance)
        robots.times[index] += period
