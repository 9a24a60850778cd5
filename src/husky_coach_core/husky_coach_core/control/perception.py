"""From raw scans to the grid and the tracks, with the checks that decide whether they may be driven by."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import RobotConfig
from husky_coach_core.control.status import PlannerStatus, StopError
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.sensing.beams import ISOLATED, NO_ECHO, Beams, count_contradictions
from husky_coach_core.sensing.blind_sides import extrapolate_walls
from husky_coach_core.sensing.grid import RollingOccupancyGrid, Surroundings
from husky_coach_core.sensing.scan import Points, Scan
from husky_coach_core.sensing.tracker import ObstacleTracker

MAX_BEAMS = 100_000
MIN_CONTRADICTIONS = 20  # returns of other lidars that a scan without any must pass through to be refused
ENCLOSED_FRACTION = 0.5  # of a scan's beams; so many returns do not all vanish from one scan to the next


@dataclass
class LidarState:
    beams: Beams | None = None  # of the last usable scan
    fault: str = ""  # why the last scan was not usable
    is_malformed: bool = False


class Perception:
    """Owns the occupancy grid and the tracker."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot, self._footprint = robot, Footprint.from_robot(robot)
        self.grid = RollingOccupancyGrid(self._footprint)
        self.tracker = ObstacleTracker(self.grid.obstacles)
        self.clear()

    def clear(self) -> None:
        self.grid.clear()
        self.tracker.clear()
        self._lidars = [LidarState() for _ in self._robot.lidars]
        self._has_started = False
        self.set_extra_points(np.empty((0, 2)), -math.inf)

    def add_scan(self, index: int, scan: Scan | ArrayLike, pose: Pose, timestamp: float, braking_reach: float) -> None:
        state, lidar = self._lidars[index], self._robot.lidars[index]
        if state.beams and timestamp < state.beams.timestamp:
            return
        try:
            scan = scan if isinstance(scan, Scan) else Scan.from_ranges(scan, lidar)
            _check_geometry(scan)
            beams = Beams.from_scan(scan, lidar, self._footprint.edges, pose, timestamp)
        except (TypeError, ValueError, ZeroDivisionError) as error:
            self.reject_scan(index, f"its scan is malformed: {error}")
            return
        state.fault, state.is_malformed = self._find_fault(state, beams), False
        if not state.fault:
            state.beams = beams
            self.grid.update(beams, pose, lidar.range_noise, braking_reach)

    def reject_scan(self, index: int, fault: str) -> None:
        """Stops the robot until this lidar's next usable scan."""
        self._lidars[index].fault, self._lidars[index].is_malformed = fault, True

    def set_extra_points(self, points: Floats, timestamp: float) -> None:
        """(N, 2) obstacles in the odometry frame that stay out of the grid, in place of the previous ones."""
        self._extra_points, self._extra_time = np.column_stack([points, np.full(len(points), -np.inf)]), timestamp

    def require_fresh_scans(self, timestamp: float, max_age: float) -> None:
        """Raises StopError unless every lidar has a usable scan within `max_age` seconds of `timestamp`."""
        for state, lidar in zip(self._lidars, self._robot.lidars, strict=True):
            age = timestamp - state.beams.timestamp if state.beams else math.inf
            if state.is_malformed or (state.fault and abs(age) > max_age):
                raise StopError(PlannerStatus.INVALID_SCAN, f"lidar {lidar.name}: {state.fault}")
            if abs(age) > max_age:
                cause = f"its last scan is {age:.2f} s old, and stale_after is {max_age:g} s"
                raise StopError(
                    PlannerStatus.STALE_SCAN, f"lidar {lidar.name}: {cause if state.beams else 'no scan has arrived'}"
                )
        if not self._has_started:
            self._has_started = True
            self.grid.obstacles.add_points(extrapolate_walls(self._get_scans(), self._footprint), timestamp)
        if abs(timestamp - self._extra_time) > 2 * max_age:
            self._extra_points = self._extra_points[:0]

    def get_surroundings(self, pose: Pose, half_size: float, timestamp: float) -> Surroundings:
        surroundings = self.grid.get_surroundings(pose, half_size, timestamp)
        if not len(self._extra_points):
            return surroundings
        return surroundings._replace(obstacles=np.concatenate([surroundings.obstacles, self._extra_points]))

    def update_tracks(self, timestamp: float) -> Floats:
        """Rows of x, y, vx, vy and the seconds spent standing, in the odometry frame."""
        self.tracker.update(self._get_scans(), timestamp)
        return self.tracker.get_tracks(timestamp)

    def get_points(self, pose: Pose) -> Points:
        """The returns of the latest scans, in the frame of `pose`."""
        scans = self._get_scans()
        points = np.concatenate(
            [self._extra_points[:, :2], *(scan.endpoints[scan.kinds >= ISOLATED] for scan in scans)]
        )
        return pose.to_inner(points).astype(np.float32)

    def _get_scans(self) -> list[Beams]:
        return [state.beams for state in self._lidars if state.beams]

    def _find_fault(self, state: LidarState, beams: Beams) -> str:
        """A scan without returns would clear the grid, so it must agree with what else is known."""
        if (best_kind := beams.kinds.max()) != NO_ECHO:
            return "" if best_kind > NO_ECHO else "no beam has a valid reading"
        others = [other.beams for other in self._lidars if other is not state and other.beams]
        is_contradicted = sum(count_contradictions(beams, other) for other in others) >= MIN_CONTRADICTIONS
        if is_contradicted or (state.beams and np.mean(state.beams.kinds >= ISOLATED) >= ENCLOSED_FRACTION):
            return "every beam reports no echo, although obstacles are in range"
        return ""


def _check_geometry(scan: Scan) -> None:
    if np.ndim(scan.ranges) != 1 or not 2 <= len(scan.ranges) <= MAX_BEAMS:
        raise ValueError(f"ranges must be a list of 2 to {MAX_BEAMS:,} numbers, not of shape {np.shape(scan.ranges)}")
    if not (1e-6 < abs(scan.angle_increment) <= math.tau and abs(scan.angle_min) < 100):
        raise ValueError(f"angle_min is {scan.angle_min:g} and angle_increment is {scan.angle_increment:g}")
    if not scan.range_min < scan.range_max:
        raise ValueError(f"range_min is {scan.range_min:g} and range_max is {scan.range_max:g}")
    mount = scan.mount
    if not all(abs(value) < 5 for value in (mount.x, mount.y, *mount.x_axis, *mount.y_axis)):
        raise ValueError(f"its mount is {mount}")
