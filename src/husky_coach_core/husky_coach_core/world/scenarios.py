"""The pedestrians of an episode. Their waypoints run along and across the robot's route, so that they meet it."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.world.episodes import MAX_ATTEMPTS, Episode, NoSpaceError, Pedestrian
from husky_coach_core.world.planner import GridPlanner

WAYPOINT_SPACING = 0.7  # metres
WALL_CLEARANCE = 0.2  # metres between a pedestrian's path and a wall
START_CLEARANCE = 1.5  # metres between a pedestrian and the robot's circumscribed circle, at the start
SEGMENT_DISTANCES = np.arange(0, 8, 0.1)  # at which a straight segment is checked
OVERTAKEN_SPEED_FACTOR = 0.45
ROBOT_START_TIME = 2.0  # seconds that the robot takes to turn to its route


def sample_crowd(task: TaskConfig, episode: Episode, rng: np.random.Generator) -> tuple[Pedestrian, ...]:
    """The task's pedestrians for `episode`. Raises NoSpaceError if they do not fit, unless `people.min_area` is set."""
    people, world = task.people, episode.world
    if world is None or not people.count[1] or (people.fraction < 1 and rng.random() >= people.fraction):
        return ()
    if not people.min_area:
        return ScenarioSampler(task, episode, rng).sample_pedestrians()
    capacity = int(np.count_nonzero(~world.blocked) * world.resolution**2 / people.min_area)
    people = people.model_copy(update={"count": tuple(min(count, capacity) for count in people.count)})
    try:
        return ScenarioSampler(task.model_copy(update={"people": people}), episode, rng).sample_pedestrians()
    except NoSpaceError:
        return ()


class ScenarioSampler:
    """Samples pedestrians for one episode, as the task's `people` section describes them."""

    def __init__(self, task: TaskConfig, episode: Episode, rng: np.random.Generator) -> None:
        assert episode.world is not None, "pedestrians need a world"
        self._people, self._robot, self._episode, self._rng = task.people, task.robot, episode, rng
        self._world = episode.world
        path = GridPlanner(task.robot, task.episodes).plan(episode, episode.start.position)
        self._path = np.array([episode.start.position, episode.goal]) if path is None else path
        self._distances = np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(self._path, axis=0).T))])
        self._length = float(self._distances[-1])

    def sample_pedestrians(self) -> tuple[Pedestrian, ...]:
        """Raises NoSpaceError if they do not fit."""
        people, rng, pedestrians = self._people, self._rng, list[Pedestrian]()
        samplers = {
            "passing": self._sample_passing,
            "overtaking": self._sample_overtaking,
            "crossing": self._sample_crossing,
            "crowd": self._sample_crowd,
        }
        count = rng.integers(*people.count, endpoint=True)
        for _ in range(MAX_ATTEMPTS * count + 1):
            if len(pedestrians) == count:
                return tuple(pedestrians)
            scene = list(samplers)[rng.integers(len(samplers))] if people.scene == "mixed" else people.scene
            pedestrian = samplers[scene](rng.uniform(*people.speed))._replace(
                gives_way=rng.random() >= people.stubborn,
                radius=people.radius,
                has_legs=people.legs,
                yield_delay=people.yield_delay,
            )
            if self._is_valid_start(pedestrian.waypoints[0], pedestrians):
                pedestrians.append(pedestrian)
        raise NoSpaceError(f"map '{self._world.name}' has no room for {count} people in a {people.scene} scene")

    def _sample_passing(self, speed: float) -> Pedestrian:
        """Towards the robot, from beyond its goal or from part of the way there."""
        path = self._sample_offset_route(self._length)
        path = np.vstack([path, self._trace_segment(path[-1], math.atan2(*(path[-1] - path[-3:][0])[::-1]))])
        path = path[: round(self._rng.uniform(6, self._length + 8) / WAYPOINT_SPACING)]
        return Pedestrian(path[::-1], speed, ROBOT_START_TIME)

    def _sample_overtaking(self, speed: float) -> Pedestrian:
        path = self._sample_offset_route(0.8 * self._length)
        return Pedestrian(path[self._rng.integers(len(path)) :], OVERTAKEN_SPEED_FACTOR * speed)

    def _sample_crossing(self, speed: float) -> Pedestrian:
        """Timed to be on the route when the robot is."""
        distance = self._rng.uniform(0.25, 0.8) * self._length
        crossing, ahead = self._interpolate_route(np.array([distance, distance + 0.1]))
        heading = math.atan2(*(ahead - crossing)[::-1]) + self._rng.choice((-1, 1)) * self._rng.uniform(1.1, 2.0)
        arrival_time = ROBOT_START_TIME + distance / self._robot.max_speed
        before = self._trace_segment(crossing, heading + math.pi, arrival_time * speed)
        start_time = arrival_time - math.dist(before[-1], crossing) / speed
        return Pedestrian(np.vstack([before[::-1], self._trace_segment(crossing, heading)]), speed, start_time)

    def _sample_crowd(self, speed: float) -> Pedestrian:
        """From a position that is visible from the route, in any direction."""
        bearing, heading = self._rng.uniform(0, math.tau, 2)
        (origin,) = self._interpolate_route(self._rng.uniform(0, self._length, 1))
        start = self._trace_segment(origin, bearing, self._rng.uniform(0, 6))[-1]
        return Pedestrian(self._trace_segment(start, heading), speed)

    def _interpolate_route(self, distances: Floats) -> Floats:
        return np.column_stack([np.interp(distances, self._distances, axis) for axis in self._path.T])

    def _sample_offset_route(self, length: float) -> Floats:
        """The first `length` metres of the route, shifted sideways where there is clearance."""
        route = self._interpolate_route(np.arange(0, length + WAYPOINT_SPACING, WAYPOINT_SPACING))
        shifted = route + self._rng.uniform(-0.4, 0.4, 2)
        return np.where(self._has_clearance(shifted)[:, None], shifted, route)

    def _trace_segment(self, start: Floats, heading: float, max_length: float = math.inf) -> Floats:
        """Waypoints on a straight line, up to the first wall."""
        line = start + np.outer(SEGMENT_DISTANCES, (math.cos(heading), math.sin(heading)))
        is_free = np.logical_and.accumulate(self._has_clearance(line) & (max_length >= SEGMENT_DISTANCES))
        return line[: max(1, is_free.sum()) : round(WAYPOINT_SPACING / SEGMENT_DISTANCES[1])]

    def _has_clearance(self, positions: Floats) -> NDArray[np.bool_]:
        return self._world.get_clearance(positions) > self._people.radius + WALL_CLEARANCE

    def _is_valid_start(self, position: Floats, others: list[Pedestrian]) -> bool:
        radius = self._people.radius
        robot_distance = math.dist(position, self._episode.start.position) - self._robot.circumscribed_radius - radius
        return (
            all(math.dist(position, other.waypoints[0]) > 2 * radius for other in others)
            and robot_distance > START_CLEARANCE
            and bool(self._world.get_clearance(position[None])[0] > radius)
        )
