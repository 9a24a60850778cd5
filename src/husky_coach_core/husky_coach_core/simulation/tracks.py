"""What `ObstacleTracker` would report of a batch's pedestrians, without the cost of scans."""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.sensing.tracker import COAST_DURATION, REFERENCE_AGE, TRACKING_RANGE
from husky_coach_core.simulation.batch import Crowds, Robots, SimulatorBatch
from husky_coach_core.simulation.pedestrian_motion import Map
from husky_coach_core.simulation.ray_casting import cast_rays

NOISE = np.array([0.04, 0.04, 0.12, 0.12])  # standard deviations of x, y, vx and vy
VELOCITY_LAG = 0.35  # seconds
LEG_OUTLINE = 0.16 * np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(5) * math.tau / 5])


class SimulatedTracks:
    """For each robot, the first `counts` rows of `tracks` are x, y, vx and vy in the world's frame."""

    def __init__(self, simulator: SimulatorBatch, period: float) -> None:
        self._simulator, self._period, people = simulator, period, simulator.crowds.people
        self.tracks, self.counts = np.zeros_like(people), np.zeros(len(people), np.int64)
        self._filters = np.zeros_like(people)  # the lagging vx and vy, and the seconds spent visible and hidden

    def update(self, rng: np.random.Generator) -> None:
        """Call it once after each step of the simulator."""
        if self.tracks.size:
            simulator, self.tracks = self._simulator, NOISE * rng.standard_normal(self.tracks.shape)
            _update(
                self.tracks, self.counts, self._filters, simulator.robots, simulator.crowds, simulator.map, self._period
            )


@kernel
def add_leg_points(points: Floats, tracks: Floats) -> Floats:
    """`points`, and those that the legs of each track leave in the occupancy grid."""
    legs = tracks[:, :2].copy().reshape(-1, 1, 2) + LEG_OUTLINE
    return np.concatenate((points, legs.reshape(-1, 2))) if len(tracks) else points


@kernel
def _update(
    tracks: Floats,
    counts: NDArray[np.int64],
    filters: Floats,
    robots: Robots,
    crowds: Crowds,
    world: Map,
    period: float,
) -> None:
    """`tracks` holds the noise at first."""
    for robot in range(len(tracks)):
        counts[robot], origin = 0, (robots.states[robot, 0], robots.states[robot, 1], 0.0)
        if robots.times[robot] == 0:
            filters[robot] = 0
        for person in range(crowds.counts[robot]):
            (x, y, vx, vy), state = crowds.people[robot, person], filters[robot, person]
            distance = math.hypot(x - origin[0], y - origin[1])
            direction = np.array([[(x - origin[0]) / distance, (y - origin[1]) / distance]])
            if distance < TRACKING_RANGE and cast_rays(*world, origin, (0.0, 0.0), direction, distance)[0] > distance:
                state[2], state[3] = state[2] + period, 0.0
            else:
                state[3] += period
                state[2] *= state[3] < COAST_DURATION
            weight = 1 - math.exp(-period / VELOCITY_LAG)
            state[0], state[1] = state[0] + weight * (vx - state[0]), state[1] + weight * (vy - state[1])
            if state[2] > REFERENCE_AGE:
                for column, value in enumerate((x, y, state[0], state[1])):
                    tracks[robot, counts[robot], column] += value
                counts[robot] += 1
