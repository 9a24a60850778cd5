"""A planar lidar, with the faults of real ones."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.config import Lidar, SimulationConfig
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.sensing.scan import Mount, Scan, beam_directions
from husky_coach_core.simulation.ray_casting import apply_occlusion, cast_rays
from husky_coach_core.world.grid import World

DUST_RANGE = (0.3, 4.0)
MAX_DARK_OBJECT_SIZE = 0.6  # metres along x and y


class SimulatedLidar:
    """Produces scans as the lidar's driver would report them."""

    def __init__(self, lidar: Lidar, config: SimulationConfig, max_beams: int | None = None) -> None:
        self._lidar, self._config, self._mount = lidar, config, Mount.from_lidar(lidar)
        beam_count = min(lidar.beams, max_beams or lidar.beams)
        self._angles = -lidar.field_of_view / 2, lidar.field_of_view / (beam_count - 1)
        self._directions = beam_directions(self._mount, *self._angles, beam_count)

    def simulate_scan(
        self,
        world: World,
        pose: Pose,
        rng: np.random.Generator,
        discs: tuple[Floats, float] | None = None,
        dark_cells: NDArray[np.bool_] | None = None,
    ) -> Scan:
        """The scan from the robot's `pose`. `discs` holds the (N, 2) centres and the radius of moving obstacles."""
        lidar, config = self._lidar, self._config
        beams = (float(pose.x), float(pose.y), float(pose.yaw)), (lidar.x, lidar.y), self._directions
        map_ranges = cast_rays(world.cells_to_obstacle, world.placement, *beams, lidar.range_max)
        ranges = map_ranges.copy()
        if discs:
            apply_occlusion(ranges, *beams, *discs)
            ranges[ranges > lidar.range_max] = math.inf
        if config.dust:
            indices = np.flatnonzero(rng.random(len(ranges)) < config.dust)
            dust_ranges = rng.uniform(*DUST_RANGE, len(indices))
            ranges[indices] = np.minimum(ranges[indices], np.where(dust_ranges > lidar.range_max, np.inf, dust_ranges))
        dark_beams = slice(0) if dark_cells is None else self._find_hits(world, pose, map_ranges, ranges, dark_cells)
        ranges += rng.normal(0, lidar.range_noise, len(ranges))
        if config.no_echo_codes and lidar.no_echo_range is not None:
            ranges[np.isinf(ranges)] = lidar.no_echo_range
        ranges[dark_beams] = math.nan if config.dark_range is None else config.dark_range
        if config.dropouts:
            ranges[rng.random(len(ranges)) < config.dropouts] = math.nan
        return Scan(ranges, *self._angles, lidar.range_min, lidar.range_max, self._mount)

    def _find_hits(
        self, world: World, pose: Pose, map_ranges: Floats, ranges: Floats, cells: NDArray[np.bool_]
    ) -> NDArray[np.intp]:
        """The indices of the beams that end in one of `cells`."""
        indices = np.flatnonzero(np.isfinite(ranges) & (ranges == map_ranges))
        hits = pose.to_outer(self._directions[indices] * ranges[indices, None] + (self._lidar.x, self._lidar.y))
        return indices[cells.take(world.get_cell_indices(hits))]


def sample_dark_cells(world: World, fraction: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """The cells of a random `fraction` of the small free-standing obstacles, such as posts and chair legs."""
    labels = ndimage.label(world.blocked, np.ones((3, 3)))[0]
    sizes = np.array([max(axis.stop - axis.start for axis in box) for box in ndimage.find_objects(labels)])
    is_dark = (sizes * world.resolution <= MAX_DARK_OBJECT_SIZE) & (rng.random(len(sizes)) < fraction)
    return np.asarray(np.concatenate([[False], is_dark])[labels])
