"""The one class that drives: in evaluation, in Gazebo and on a robot."""

import math
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import PlannerSettings, RobotConfig, validate_config
from husky_coach_core.config.migrations import migrate_robot
from husky_coach_core.control.arguments import (
    Source,
    is_same_goal,
    open_policy,
    parse_goal,
    parse_path,
    prepare_policy,
    read_robot_file,
)
from husky_coach_core.control.compensator import Compensator
from husky_coach_core.control.expert import TrajectoryPolicy
from husky_coach_core.control.navigator import Navigator
from husky_coach_core.control.odometry import OdometryMonitor, parse_numbers
from husky_coach_core.control.perception import Perception
from husky_coach_core.control.reporting import build_report, check_timeouts
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.control.speed_limits import SpeedLimits
from husky_coach_core.control.status import PlannerStatus, StatusReport, StopError
from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.planning.heading_cost import Target
from husky_coach_core.planning.trajectories import TrajectoryGenerator
from husky_coach_core.policy.end_to_end import EndToEndPolicy
from husky_coach_core.policy.runtime import SHIPPED, PolicyFile
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.safety.guard import Guard, compute_reach
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.sensing.scan import Points, Scan

IDLE = StatusReport(PlannerStatus.IDLE, "no goal has been given")


class LocalPlanner:
    """Turns raw scans and a goal into safe velocity commands. It is not thread-safe.

    Poses, goals and paths are in the odometry frame, and timestamps are in seconds on any one clock. Sensor data that
    is stale, missing or malformed does not raise: it gives the stop command, and a status that names the cause.
    """

    previous_command: Velocity  # the last one returned; set it if the robot was sent another

    def __init__(self, policy: TrajectoryPolicy | PolicyFile, robot: RobotConfig, settings: PlannerSettings) -> None:
        self.policy, self.robot, self.settings = prepare_policy(policy, robot), robot, settings
        self._footprint, self._odometry = Footprint.from_robot(robot), OdometryMonitor(robot)
        self._goal: Target | None = None
        self.compensator: Compensator | None = None
        self._is_adaptive = isinstance(policy, PolicyFile) and policy.description.get("infer_drivetrain") is True
        self.perception = Perception(robot)
        self.navigator = Navigator(self.policy, robot, self.perception)
        self.update_settings()
        self._load_kernels()

    @classmethod
    def load(
        cls,
        source: Source | PolicyFile = SHIPPED,
        robot: Source | Mapping[str, Any] | RobotConfig | None = None,
        **settings: Any,
    ) -> Self:
        """`source` is "expert", "shipped", a run directory, a policy file or a loaded Policy.

        `robot` is a robot file, or the mapping of its `robot` section. By default it is the policy's own robot, and
        the Husky for "expert". `settings` override those in the file's `driver` and `navigation` sections.
        """
        policy = open_policy(source)
        section: Any = migrate_robot(policy.robot) if robot is None and isinstance(policy, PolicyFile) else robot or {}
        if isinstance(robot, str | os.PathLike):
            section, file_settings = read_robot_file(robot)
            settings = file_settings | settings
        robot = validate_config(RobotConfig, section, "robot")
        return cls(policy, robot, validate_config(PlannerSettings, settings, "settings"))

    @property
    def control_rate(self) -> float:
        """How often to call `compute_velocity_command`, in hertz."""
        return self.robot.control_rate

    def update_settings(self, **changes: Any) -> None:
        """Changes fields of PlannerSettings, from the next command on. Raises InputError for an invalid value."""
        settings = validate_config(PlannerSettings, self.settings.model_dump() | changes, "settings")
        is_inferring = settings.infer_drivetrain or self._is_adaptive
        if is_inferring and isinstance(self.policy, EndToEndPolicy):
            raise InputError("infer_drivetrain needs 'expert' or a policy of coach_ppo, and not an end-to-end policy")
        self.settings = settings
        self._guard = Guard.from_settings(self.robot, self.settings)
        self._generator = TrajectoryGenerator.from_settings(self.robot, self.settings)
        self._reach = compute_reach(self._guard, self.robot.max_speed)
        self._limits = SpeedLimits.from_settings(self.robot, self.settings)
        self.compensator = (self.compensator or Compensator(self.robot)) if is_inferring else None

    def add_scan(self, lidar_index: int, scan: Scan | ArrayLike, pose: ArrayLike, timestamp: float) -> None:
        """Call it for each scan, with the robot's (x, y, yaw) at the scan's `timestamp`.

        `scan` is a Scan, or plain ranges as the driver reports them, spread evenly over that lidar's field of view.
        """
        if not 0 <= lidar_index < len(self.robot.lidars):
            raise InputError(f"lidar_index must be from 0 to {len(self.robot.lidars) - 1}, not {lidar_index}")
        try:
            pose, timestamp = self._accept_pose(pose, timestamp)
        except StopError as error:
            self.perception.reject_scan(lidar_index, f"its scan has no usable pose: {error}")
        else:
            self.perception.add_scan(lidar_index, scan, pose, timestamp, self._reach)

    def add_points(self, points: ArrayLike, pose: Pose, timestamp: float) -> None:
        """Sets more (N, 2) obstacles in `base_link`, such as a merged scan's. They clear nothing, and soon expire."""
        cloud = np.asarray(points, np.float64).reshape(-1, 2)
        self.perception.set_extra_points(Pose(*pose).to_outer(cloud[np.isfinite(cloud).all(axis=1)]), timestamp)

    def compute_velocity_command(
        self, pose: ArrayLike, velocity: ArrayLike, goal: ArrayLike, timestamp: float, path: ArrayLike | None = None
    ) -> Velocity:
        """The guarded (v, w). Call it every 1 / `control_rate` seconds, with the measured (v, w) as `velocity`.

        `goal` is (x, y) or (x, y, yaw); one that shifts a little is the same goal. `path` is a global path to follow,
        as rows of (x, y) or (x, y, yaw).
        """
        navigator, self.previous_command, previous = self.navigator, STILL, self.previous_command
        try:
            target, poses = parse_goal(goal), parse_path(path)
            now = self._take_snapshot(pose, velocity, previous, timestamp)
            if self._goal is None or not is_same_goal(self._goal, target):
                navigator.start(now.pose, now.timestamp)
            self._goal, self._input_time = target, now.timestamp
            result = navigator.compute_command(now, target, poses)
            is_stuck = navigator.progress.standing_time > self.settings.stuck_timeout
            report = build_report(result, now, navigator.is_at_goal, is_stuck)
            self.previous_command = self._compensate(result.command)
        except StopError as error:
            report = error.report
        self._report = self._check_timeouts(report, timestamp)
        return self._record_command(timestamp)

    def filter_command(self, pose: ArrayLike, velocity: ArrayLike, command: ArrayLike, timestamp: float) -> Velocity:
        """`command` within the speed limits, and slowed until the guard allows it.

        Use it to check the last command again as scans arrive, or to guard another source of commands.
        """
        self.previous_command, previous = STILL, self.previous_command
        try:
            requested = Velocity(*parse_numbers(command, (2,), "command", PlannerStatus.INVALID_GOAL))
            now = self._take_snapshot(pose, velocity, previous, timestamp, self._reach)
            if requested == STILL:
                return self._record_command(timestamp)
            if self.compensator:
                requested = self.compensator.estimator.belief.mean.compute_velocity(requested)
            result = now.filter_command(requested)
            report = build_report(result, now, is_at_goal=False, is_stuck=False)
            self.previous_command = self._compensate(result.command)
        except StopError as error:
            report = error.report
        if not self._report.has_failed:
            self._report = report._replace(remaining_distance=self._report.remaining_distance)
        return self._record_command(timestamp)

    def get_status(self) -> PlannerStatus:
        """The state after the last command, which is the reason if the robot is stopped."""
        return self._report.status

    def get_report(self) -> StatusReport:
        """The status with its details: a message, an obstacle's position and distance, and whether to give up."""
        return self._report

    def get_points(self, pose: Pose) -> Points:
        """The returns of the latest scans as (N, 2) points in `base_link`, for a robot that is now at `pose`."""
        return self.perception.get_points(Pose(*pose))

    def clear_goal(self) -> None:
        """Ends the current goal, and keeps the grid and the tracks."""
        self._goal = None
        if self.compensator:
            self.compensator.history.add_stop()
        self.previous_command, self._report, self._input_time = STILL, IDLE, math.nan

    def reset(self) -> None:
        """Clears the goal, the grid and the tracks, as after the robot was carried elsewhere."""
        self.clear_goal()
        self._odometry.clear()
        self.perception.clear()
        self.navigator.cost_to_go.costmap.clear()
        self.compensator = self.compensator and Compensator(self.robot)
        if isinstance(self.policy, EndToEndPolicy):
            self.policy.reset(new_robot=True)

    def _accept_pose(self, pose: ArrayLike, timestamp: float) -> tuple[Pose, float]:
        pose = Pose(*parse_numbers(pose, (3,), "pose", PlannerStatus.INVALID_POSE))
        if not (isinstance(timestamp, Real) and math.isfinite(timestamp)):
            raise StopError(PlannerStatus.INVALID_POSE, f"timestamp must be a finite number, not {timestamp!r:.40}")
        if self._odometry.has_jumped(pose, timestamp):  # the grid no longer matches the odometry frame
            self.reset()
        return pose, float(timestamp)

    def _take_snapshot(
        self, pose: ArrayLike, velocity: ArrayLike, previous: Velocity, timestamp: float, half_size: float = 0.0
    ) -> Snapshot:
        settings, perception = self.settings, self.perception
        pose, timestamp = self._accept_pose(pose, timestamp)
        max_age = max(settings.stale_after, 1.25 * self.robot.period)
        reported = Velocity(*parse_numbers(velocity, (2,), "velocity", PlannerStatus.INVALID_POSE))
        velocity = self._odometry.estimate_velocity(pose, reported, timestamp, max_age)
        perception.require_fresh_scans(timestamp, max_age)
        half_size = half_size or max(self._reach, 1.5 * self.navigator.cost_to_go.route_length)
        surroundings = perception.get_surroundings(pose, half_size, timestamp)
        tracks = perception.update_tracks(timestamp)
        state = pose, velocity, previous, timestamp, surroundings, tracks, transform_people(tracks, pose)
        now = Snapshot(*state, self._footprint, settings, self._limits, self._guard, self._generator)
        return self.compensator.predict_snapshot(now) if self.compensator else now

    def _compensate(self, velocity: Velocity) -> Velocity:
        return self.compensator.compute_command(velocity) if self.compensator else velocity

    def _record_command(self, timestamp: float) -> Velocity:
        if self.compensator and isinstance(timestamp, Real) and math.isfinite(timestamp):
            self.compensator.history.add(self.previous_command, float(timestamp))
        return self.previous_command

    def _check_timeouts(self, report: StatusReport, timestamp: float) -> StatusReport:
        if math.isnan(self._input_time) and isinstance(timestamp, Real):
            self._input_time = float(timestamp)
        input_age = timestamp - self._input_time if isinstance(timestamp, Real) else 0.0
        standing_time = self.navigator.progress.standing_time if self._goal else 0.0
        remaining_distance = self.navigator.remaining_distance if self._goal else math.inf
        return check_timeouts(
            report._replace(remaining_distance=remaining_distance), self.settings, input_age, standing_time
        )

    def _load_kernels(self) -> None:
        """Kernels are compiled or loaded at their first call, which must not be while the robot moves."""
        self.reset()
        pose, near = (0.0, 0.0, 0.0), self.robot.circumscribed_radius + 0.03
        for step, goal in enumerate(((6.0, 0.0), (0.7, 0.0), (0.7, 0.0))):
            for index, lidar in enumerate(self.robot.lidars):
                self.add_scan(index, np.full(64, 0.9 * lidar.range_max if step else math.inf), pose, step / 5)
            self.compute_velocity_command(pose, STILL, goal, step / 5)
        self.add_points([(near, 0.0)], Pose(*pose), 0.4)
        self.filter_command(pose, (self.robot.max_speed, 0.0), (self.robot.max_speed, 0.0), 0.4)
        self.reset()
        self._odometry = OdometryMonitor(self.robot)
