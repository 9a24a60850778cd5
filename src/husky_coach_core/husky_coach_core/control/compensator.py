"""Makes a robot with an unknown drivetrain look to the planner like the robot of the config."""

import math

import numpy as np

from husky_coach_core.config import RobotConfig
from husky_coach_core.control.drivetrain_estimator import CommandHistory, DrivetrainEstimator
from husky_coach_core.control.snapshot import Snapshot
from husky_coach_core.control.speed_limits import SpeedLimits
from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.robot.drivetrain import NOMINAL, Drivetrain
from husky_coach_core.robot.motion import advance_state
from husky_coach_core.safety.guard import Guard
from husky_coach_core.sensing.people import transform_people

CONFIDENCE = 2.0  # standard deviations of the belief that the guard allows for
MAX_SPEED_ERROR = 0.6
PREDICTION_STEP = 0.025  # seconds


class Compensator:
    """The planner decides from the state in which its command will take effect, and asks for real velocities."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot, self.history, self.estimator = robot, CommandHistory(), DrivetrainEstimator(robot)
        advance_state(NOMINAL.get_motion_model(robot), (0.0, 0.0, 0.0, 0.0, 0.0), (0.0, 0.0), 0.0)  # loads the kernel

    def predict_snapshot(self, now: Snapshot) -> Snapshot:
        """`now` after the commands that are under way, with a motion model and a guard that follow the belief."""
        self.estimator.update(self.history, now.velocity, now.timestamp)
        (mean, spread), robot, settings = self.estimator.belief, self._robot, now.settings
        lead, model = max(mean.delay - settings.delay / 2, 0.0), mean.get_motion_model(robot)
        count, state = math.ceil(lead / PREDICTION_STEP), (now.pose.x, now.pose.y, now.pose.yaw, *now.velocity)
        for v, w in self.history.get_commands(
            now.timestamp - mean.delay + (np.arange(count) + 0.5) * lead / max(count, 1)
        ).tolist():
            state = advance_state(model, state, (v, w), lead / count)
        pose, tracks = Pose(*state[:3]), now.tracks[:, :4]
        walked = np.column_stack([tracks[:, :2] + lead * tracks[:, 2:], tracks[:, 2:]])
        tracks = np.concatenate([walked, tracks * (1, 1, 0, 0)])  # each may also have stopped already

        speed_error = CONFIDENCE * max(spread.speed_gain / mean.speed_gain, spread.turn_gain / mean.turn_gain)
        guard_settings = {
            "delay": settings.delay + CONFIDENCE * spread.delay,
            "speed_error": max(settings.speed_error, min(speed_error, MAX_SPEED_ERROR)),
        }
        worst = self._get_ramps(-1.0)._replace(imbalance=CONFIDENCE * spread.imbalance)
        turn_rate = robot.max_turn_rate * mean.turn_gain
        limits = (robot.max_speed * mean.speed_gain,) * 2 + (turn_rate,)
        return now._replace(
            pose=pose,
            velocity=Velocity(*state[3:]),
            previous_command=mean.compute_velocity(now.previous_command),
            local_tracks=transform_people(tracks, pose),
            limits=SpeedLimits(*map(min, now.limits, limits)),
            guard=Guard.from_settings(robot, settings.model_copy(update=guard_settings), worst),
            generator=now.generator._replace(model=self._get_ramps(0.0).get_motion_model(robot)),
        )

    def compute_command(self, velocity: Velocity) -> Velocity:
        """The command that gives `velocity`, or the same curve more slowly if that is beyond the robot's limits."""
        command = self.estimator.belief.mean.compute_command(velocity)
        excess = max(abs(command.v) / self._robot.max_speed, abs(command.w) / self._robot.max_turn_rate, 1.0)
        return STILL if velocity == STILL else Velocity(command.v / excess, command.w / excess)

    def _get_ramps(self, deviations: float) -> Drivetrain:
        """A drivetrain that has only the real accelerations, shifted by so many standard `deviations`."""
        mean, spread = self.estimator.belief
        return Drivetrain(
            acceleration=(mean.acceleration + deviations * spread.acceleration) * mean.speed_gain,
            turn_acceleration=(mean.turn_acceleration + deviations * spread.turn_acceleration) * mean.turn_gain,
        )
