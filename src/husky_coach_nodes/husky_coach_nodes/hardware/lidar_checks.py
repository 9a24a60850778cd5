"""Checks of the lidars' mounts, readings and coverage, from one scan of each on a stationary robot."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from husky_coach_core.config import RobotConfig
from husky_coach_core.config.robot_file import DriverSettings, get_scan_topic
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.robot.footprint import Footprint, compute_distance
from husky_coach_core.sensing.beams import CONFIRMED, INVALID, NO_ECHO, OWN_BODY, Beams
from husky_coach_core.sensing.scan import Mount, Scan
from husky_coach_nodes.hardware.planner_loader import match_lidars

MOUNT_TOLERANCE = 0.03  # metres, and approximately radians
SURFACE_TOLERANCE = 0.15  # metres between two lidars' points on the same surface
MAX_COMPARISON_RANGE = 8.0  # metres; beyond it, a slight tilt makes two lidars hit different objects
MIN_SHARED_POINTS, MIN_AGREEMENT = 30, 0.6
SECTOR_COUNT = 36
MIN_FREE_DISTANCE = 0.04  # metres beyond `margin`, which allows for range noise
SIDES = ("ahead", "to the left", "behind", "to the right")


class CheckResult(NamedTuple):
    """One line of the report."""

    passed: bool
    text: str


def check_lidars(scans: Mapping[str, Scan], robot: RobotConfig, settings: DriverSettings) -> Iterator[CheckResult]:
    """`scans` has the latest scan of each of `settings.scan_topics` that has been received."""
    footprint, lidars = (
        Footprint.from_robot(robot),
        dict(zip(settings.scan_topics, match_lidars(robot, settings), strict=True)),
    )
    configured_mounts = {get_scan_topic(lidar): Mount.from_lidar(lidar) for lidar in robot.lidars}
    beams: dict[str, Beams] = {}
    for topic, scan in scans.items():
        yield _check_mount(topic, scan.mount, configured_mounts.get(topic, scan.mount))
        if error := _get_geometry_error(scan):
            yield CheckResult(False, f"{topic} is unusable: {error}")
        else:
            beams[topic] = Beams.from_scan(scan, lidars[topic], footprint.edges, Pose(0.0, 0.0, 0.0), 0.0)
            yield _check_returns(topic, beams[topic])
    if not beams:
        return
    points = {topic: it.endpoints[it.kinds == CONFIRMED] for topic, it in beams.items()}
    for first, second in itertools.combinations(beams, 2):
        shared = _select_visible_points(scans[second], points[first])
        if len(shared) >= MIN_SHARED_POINTS and len(points[second]):
            agreement = np.mean(KDTree(points[second]).query(shared)[0] < SURFACE_TOLERANCE)
            hint = "" if agreement >= MIN_AGREEMENT else ": a mount is wrong, or the lidars are swapped"
            yield CheckResult(not hint, f"{first} and {second} agree on {agreement:.0%} of what both see{hint}")
    yield _check_coverage([scans[topic] for topic in beams], list(beams.values()))
    distances = [compute_distance(footprint.corners, x, y) for x, y in np.concatenate(list(points.values()))]
    if distances:
        is_free = min(distances) > settings.margin + MIN_FREE_DISTANCE
        hint = "" if is_free else ": if that is part of the robot, enlarge the footprint"
        yield CheckResult(is_free, f"the nearest return is {min(distances):.2f} m from the footprint{hint}")


def _check_mount(topic: str, mount: Mount, expected: Mount) -> CheckResult:
    matches = np.allclose(np.hstack(mount), np.hstack(expected), atol=MOUNT_TOLERANCE)
    difference = "" if matches else f", but the robot's file has it {_describe_mount(expected)}"
    return CheckResult(matches, f"TF has {topic} {_describe_mount(mount)}{difference}")


def _describe_mount(mount: Mount) -> str:
    (xx, xy), (yx, yy) = mount.x_axis, mount.y_axis
    inverted = ", upside down" if xx * yy < xy * yx else ""
    return f"at ({mount.x:.2f}, {mount.y:.2f}) facing {math.degrees(math.atan2(xy, xx)):.0f} degrees{inverted}"


def _get_geometry_error(scan: Scan) -> str:
    (xx, xy), (yx, yy) = scan.mount.x_axis, scan.mount.y_axis
    if not abs(xx * yy - xy * yx) > 0.5:
        return "its scan plane is not horizontal in TF"
    is_valid = len(scan.ranges) > 1 and 0 < abs(scan.angle_increment) < math.inf and math.isfinite(scan.angle_min)
    return "" if is_valid and scan.range_min < scan.range_max else "its ranges, angles or range limits are malformed"


def _check_returns(topic: str, beams: Beams) -> CheckResult:
    """A lidar without any echo looks like open ground, so the guard cannot detect this fault while driving."""
    if fraction := np.mean(beams.kinds == CONFIRMED):
        return CheckResult(True, f"{topic} has an echo on {fraction:.0%} of its beams")
    cause = "only +inf or its no-echo value" if (beams.kinds == NO_ECHO).all() else "no valid range"
    return CheckResult(False, f"{topic} returns {cause}: in a room, that means that it cannot detect obstacles")


def _select_visible_points(scan: Scan, points: Floats) -> Floats:
    offsets = points - np.array([scan.mount.x, scan.mount.y])
    distances = np.hypot(*offsets.T)
    is_in_view = (offsets @ scan.directions.T).max(axis=1, initial=0) > distances * math.cos(scan.angle_increment)
    return np.compress(is_in_view & (distances < MAX_COMPARISON_RANGE), points, axis=0)


def _check_coverage(scans: Sequence[Scan], beams: Sequence[Beams]) -> CheckResult:
    directions, kinds = np.concatenate([it.directions for it in scans]), np.concatenate([it.kinds for it in beams])
    sectors = np.round(np.arctan2(directions[:, 1], directions[:, 0]) / math.tau * SECTOR_COUNT).astype(int)
    valid, invalid = (
        np.bincount(sectors[selected] % SECTOR_COUNT, minlength=SECTOR_COUNT) > 0
        for selected in ((kinds != INVALID) & (kinds != OWN_BODY), kinds == INVALID)
    )
    if (faulty := invalid & ~valid).any():
        return CheckResult(
            False, f"no beam is valid in a sector {_describe_sides(faulty)}: the robot will not enter it"
        )
    if not valid[0]:
        return CheckResult(False, "no lidar faces ahead: the robot will not drive forwards")
    if not valid.all():
        return CheckResult(
            True, f"the lidars have a blind sector {_describe_sides(~valid)}: the planner uses its grid there"
        )
    return CheckResult(True, "the lidars see all round the robot")


def _describe_sides(sectors: NDArray[np.bool_]) -> str:
    quadrants = np.round(np.flatnonzero(sectors) * len(SIDES) / SECTOR_COUNT).astype(int) % len(SIDES)
    return ", ".join(SIDES[quadrant] for quadrant in np.unique(quadrants))
