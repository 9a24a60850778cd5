"""Validation of Gazebo's scans against the map, which detects a broken renderer or a wrong world."""

import numpy as np

from husky_coach_core.common.errors import LinkLostError
from husky_coach_core.config import Lidar
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.sensing.scan import Scan
from husky_coach_core.simulation.ray_casting import cast_rays
from husky_coach_core.world.grid import World

TOLERANCE = 0.1  # metres, beyond the lidar's noise
MIN_AGREEMENT = 0.8  # a beam that grazes a corner can legitimately differ by metres


def compute_range_errors(scan: Scan, pose: Pose, world: World) -> Floats:
    """The absolute difference between each range and the map's. A beam with no hit counts as `range_max`."""
    state, mount = (pose.x, pose.y, pose.yaw), (float(scan.mount.x), float(scan.mount.y))
    expected = cast_rays(world.cells_to_obstacle, world.placement, state, mount, scan.directions, scan.range_max)
    errors: Floats = np.abs(np.minimum(scan.ranges, scan.range_max) - np.minimum(expected, scan.range_max))
    return errors


def require_scan_matches_map(world: World, pose: Pose, lidar: Lidar, scan: Scan) -> None:
    """Raise LinkLostError unless at least MIN_AGREEMENT of the beams match `world`."""
    agreement = (compute_range_errors(scan, pose, world) < TOLERANCE + 4 * lidar.range_noise).sum() / max(
        len(scan.ranges), 1
    )
    if agreement < MIN_AGREEMENT:
        raise LinkLostError(
            f"only {agreement:.0%} of the beams on {get_scan_topic(lidar)} agree with map '{world.name}': "
            "Gazebo has another world or robot, or its renderer does not work here"
        )
