"""The drive to one goal: the cost-to-go, the policy, recovery from stalls, and the final approach."""

import math

import numpy as np

from husky_coach_core.config import RobotConfig
from husky_coach_core.control.expert import ExpertPolicy, TrajectoryPolicy
from husky_coach_core.control.final_approach import FinalApproach, compute_approach_speed, is_at_rest
from husky_coach_core.control.perception import Perception
from husky_coach_core.control.progress import ProgressChecker
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.control.speed_limits import scale_samples
from husky_coach_core.control.status import PlannerStatus, StopError
from husky_coach_core.control.trajectory_controller import TrajectoryController
from husky_coach_core.geometry import STILL, Floats, Point, Pose, Velocity
from husky_coach_core.planning.cost_to_go import WAITING_TIME, CostToGo
from husky_coach_core.planning.heading_cost import MotionCosts, Target
from husky_coach_core.planning.path_follower import PathFollower
from husky_coach_core.policy.end_to_end import EndToEndPolicy
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.safety.guard import SLOWDOWNS, GuardResult

SAME_GOAL_DISTANCE = 0.5  # metres by which a goal may shift between two calls
HANDOVER_DISTANCE = 0.8  # metres; an end-to-end policy's episodes end near the goal, so the expert drives the rest
STALL_TIME = 1.5  # seconds without moving
ATTEMPT_TIME = 9.0  # seconds on one spot, at a turn rate of 1 rad/s, after which another route is sought
VIRTUAL_OBSTACLE_GAP = 0.1  # metres from the footprint
CUSP_SPEED = 0.1  # m/s below which the robot has stopped at a cusp


class Navigator:
    """Holds what belongs to the current goal. Call `start` before the first command."""

    def __init__(self, policy: TrajectoryPolicy | EndToEndPolicy, robot: RobotConfig, perception: Perception) -> None:
        self._robot, self._perception = robot, perception
        self._end_to_end_policy = policy if isinstance(policy, EndToEndPolicy) else None
        self.controller = TrajectoryController(ExpertPolicy() if isinstance(policy, EndToEndPolicy) else policy)
        self.cost_to_go = CostToGo(Footprint.from_robot(robot), perception.grid)

    def start(self, pose: Pose, timestamp: float) -> None:
        """Begins a new goal."""
        self.cost_to_go.clear_target()
        self.progress = ProgressChecker(self._robot.circumscribed_radius, pose, timestamp)
        self._approach, self._follower = FinalApproach(), PathFollower()
        self._target: Target | None = None
        self.remaining_distance, self.is_at_goal = math.inf, False
        if self._end_to_end_policy:
            self._end_to_end_policy.reset()

    def compute_command(self, now: Snapshot, goal: Target, path: Floats | None) -> GuardResult:
        """The guarded command for this control period. Raises StopError if the robot cannot go on."""
        pose, cost = now.pose, self.cost_to_go
        target = self._update_target(now, goal, path)
        distance = math.dist(pose.position, target.position)
        is_near = target.must_stop and distance < max(HANDOVER_DISTANCE, 2 * now.settings.goal_tolerance)
        uses_trajectories = self._end_to_end_policy is None or is_near
        reverse_speed = now.get_reverse_speed()
        motion = MotionCosts(now.limits.speed, reverse_speed, now.limits.turn_rate) if uses_trajectories else None
        surroundings = now.surroundings._replace(dark=now.get_dark_obstacles(target.position))
        cost.update(pose, target, surroundings, now.tracks, now.settings, now.timestamp, motion)

        self.remaining_distance = distance if path is None else max(self._follower.remaining_length, distance)
        if self.is_at_goal:  # waiting there is no lack of progress, should the goal then shift
            self.progress = ProgressChecker(self._robot.circumscribed_radius, pose, now.timestamp)
        self.progress.update(pose, cost.remaining_cost if path is None else self.remaining_distance, now.timestamp)
        self.progress.require_progress(now.settings, now.limits.turn_rate)

        # An end-to-end policy is asked in every period, because its memory counts on that.
        proposal = self._query_end_to_end_policy(now, goal, path is not None)
        if result := self._compute_final_command(now, target, goal):
            return result
        if cost.has_no_route:
            x, y = target.position
            raise StopError(
                PlannerStatus.UNREACHABLE, f"no route that the robot fits through leads to ({x:.2f}, {y:.2f})"
            )
        speed = math.inf
        if target.must_stop:
            speed = compute_approach_speed(distance, now.generator.model.acceleration, self._robot.period)
        if proposal and not uses_trajectories:
            return now.filter_command(Velocity(min(max(proposal.v, -speed), speed), proposal.w))
        if cost.heading_cost is None:
            raise StopError(PlannerStatus.PLANNING, "the search for a route is still running")
        self._close_failed_passage(now, math.isfinite(cost.heading_cost.get_seconds(pose)))
        limits, standing_time = now.limits, self.progress.standing_time
        if not reverse_speed and standing_time < STALL_TIME:  # a short reverse would only block the turn that follows
            limits = limits._replace(reverse_speed=0.0)
        commands = scale_samples(self.controller.policy.samples, limits, speed)
        return self.controller.select_command(now, commands, cost.heading_cost, target, standing_time)

    def _update_target(self, now: Snapshot, goal: Target, path: Floats | None) -> Target:
        target, previous = goal, self._target
        if path is not None:
            self._follower.set_path(path, now.pose)
            costmap, has_stopped = self.cost_to_go.costmap, abs(now.velocity.v) < CUSP_SPEED
            target = self._follower.get_target(now.pose, goal, costmap, has_stopped, now.settings.goal_tolerance)
        if previous and previous.must_stop and math.dist(previous.position, target.position) > SAME_GOAL_DISTANCE:
            self.cost_to_go.clear_target()
            self._approach = FinalApproach()
        self._target = target
        return target

    def _compute_final_command(self, now: Snapshot, target: Target, goal: Target) -> GuardResult | None:
        """The final approach's command, unless the robot is not in position yet or must manoeuvre to turn."""
        is_stalled = self.progress.standing_time > STALL_TIME and is_at_rest(now.velocity)
        is_stalled |= self.progress.confinement_time > ATTEMPT_TIME
        command = None
        if target.must_stop:
            command = self._approach.compute_command(now, target, is_stalled)
        self.is_at_goal = command == STILL and target.position == goal.position
        if command is None:
            return None
        result = now.select_command(SLOWDOWNS[SLOWDOWNS[:, 1] > 0.2] * now.limits.scale_command(command))
        return result if command == STILL or result.command != STILL else None

    def _query_end_to_end_policy(self, now: Snapshot, goal: Target, has_path: bool) -> Velocity | None:
        if not self._end_to_end_policy:
            return None
        position = self._follower.get_point_ahead(now.settings.lookahead) if has_path else goal.position
        points, local_goal = self._perception.get_points(now.pose), now.pose.to_local(position)
        return Velocity(*self._end_to_end_policy.act(points, local_goal, now.velocity, now.previous_command))

    def _close_failed_passage(self, now: Snapshot, has_route: bool) -> None:
        """After a failed attempt, puts a virtual obstacle at the end of the footprint that leads into the passage."""
        progress, (rear, _, front, _) = self.progress, now.footprint.bounds
        timeout = ATTEMPT_TIME / min(now.limits.turn_rate, 1.0) if has_route else STALL_TIME
        if progress.standing_time > 2 * STALL_TIME:
            timeout = min(timeout, 2.5 * STALL_TIME)
        is_near = np.hypot(*now.local_tracks.T[:2]) < self.cost_to_go.route_length
        if progress.attempt_time <= timeout or (is_near & (now.tracks[:, 4] < WAITING_TIME)).any():
            return  # waiting for people is no failure
        x = rear - VIRTUAL_OBSTACLE_GAP if self.controller.is_reversing_preferred() else front + VIRTUAL_OBSTACLE_GAP
        self.cost_to_go.add_virtual_obstacle(Point(*now.pose.to_outer(np.array([x, 0.0])).tolist()))
        progress.start_attempt()
