"""A vector environment with raw scans as observations and (v, w) as actions, for any reinforcement learning library."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.jit import kernel
from husky_coach_core.config import Lidar, PlannerSettings, TaskConfig
from husky_coach_core.geometry import Floats
from husky_coach_core.sensing.scan import Mount, beam_directions
from husky_coach_core.simulation.batch import Crowds, Robots
from husky_coach_core.simulation.lidar import DUST_RANGE
from husky_coach_core.simulation.pedestrian_motion import Map
from husky_coach_core.simulation.ray_casting import apply_occlusion, cast_rays
from husky_coach_core.task.environment import SPACE_BOUND
from husky_coach_core.task.scenes import Scene, SceneSettings
from husky_coach_core.task.vector_env import Arrays, EnvGroup, NavigationVectorEnv

SCAN_SCENES = SceneSettings(robots_per_world=32, world_steps=512)


class ScanVectorEnv(NavigationVectorEnv):
    """There is no guard. Observations hold `ranges`, the `goal` in `base_link` and the measured `velocity`.

    `ranges` has `simulation.training_beams` beams of each lidar in turn. No echo and a dropout both read `range_max`.
    """

    def __init__(self, task: TaskConfig, num_envs: int, scenes: SceneSettings = SCAN_SCENES) -> None:
        if scenes.random_robots:
            raise InputError("random_robots must be 0, because raw scans do not describe the robot")
        max_ranges = [np.full(_get_beam_count(lidar, task), lidar.range_max) for lidar in task.robot.lidars]
        pair, limits = spaces.Box(-SPACE_BOUND, SPACE_BOUND, (2,), np.float32), np.array(task.robot.limits, np.float32)
        ranges = spaces.Box(0, np.concatenate(max_ranges, dtype=np.float32))
        single_spaces = spaces.Dict(ranges=ranges, goal=pair, velocity=pair), spaces.Box(-limits, limits)
        super().__init__(_ScanGroup, single_spaces, task, num_envs, scenes)


class _ScanGroup(EnvGroup):
    def __init__(
        self, scene: Scene, task: TaskConfig, settings: PlannerSettings, size: int, rng: np.random.Generator
    ) -> None:
        super().__init__(scene, task, settings, size, rng)
        self._directions = []
        for lidar in task.robot.lidars:
            count, angle = _get_beam_count(lidar, task), lidar.field_of_view
            self._directions.append(beam_directions(Mount.from_lidar(lidar), -angle / 2, angle / (count - 1), count))

    def select_commands(self, actions: Floats, info: Arrays) -> Floats:
        limits = np.array(self.scene.robot.limits)
        return np.clip(actions, -limits, limits)

    def observe(self, observations: Arrays) -> None:
        simulator, config, rng, scans = self.simulator, self.task.simulation, self.rng, []
        for lidar, directions in zip(self.task.robot.lidars, self._directions, strict=True):
            beams = (lidar.x, lidar.y), directions, lidar.range_max
            ranges = _cast_scans(simulator.robots, simulator.crowds, simulator.map, beams)
            ranges += lidar.range_noise * rng.standard_normal(ranges.shape, np.float32)
            if config.dust:
                is_dust = rng.random(ranges.shape) < config.dust
                ranges[is_dust] = np.minimum(ranges[is_dust], rng.uniform(*DUST_RANGE, is_dust.sum()))
            if config.dropouts:
                ranges[rng.random(ranges.shape) < config.dropouts] = math.inf
            scans.append(ranges.clip(0, lidar.range_max))
        np.concatenate(scans, axis=1, out=observations["ranges"])
        x, y, yaw, *_ = (states := simulator.robots.states).T
        goal = (complex(*self.scene.episodes[0].goal) - x - 1j * y) * np.exp(-1j * yaw)
        observations["goal"][:] = np.column_stack([goal.real, goal.imag])
        observations["velocity"][:] = rng.normal(states[:, 3:], config.velocity_noise)


def _get_beam_count(lidar: Lidar, task: TaskConfig) -> int:
    return min(lidar.beams, task.simulation.training_beams)


@kernel
def _cast_scans(
    robots: Robots, crowds: Crowds, world: Map, beams: tuple[tuple[float, float], Floats, float]
) -> NDArray[np.float32]:
    mount, directions, max_range = beams
    scans = np.empty((len(robots.states), len(directions)), np.float32)
    for index in range(len(scans)):
        pose = robots.states[index, 0], robots.states[index, 1], robots.states[index, 2]
        ranges = cast_rays(*world, pose, mount, directions, max_range)
        apply_occlusion(ranges, pose, mount, directions, crowds.people[index, : crowds.counts[index]], crowds.radius)
        scans[index] = ranges
    return scans
