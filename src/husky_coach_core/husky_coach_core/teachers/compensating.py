"""`lookahead` for a randomised drivetrain, whose parameters the teacher knows and the learner does not."""

import math

import numpy as np

from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.robot.motion import advance_state
from husky_coach_core.teachers.base import Correction, Situation
from husky_coach_core.teachers.braking import BrakingModel
from husky_coach_core.teachers.lookahead import LookaheadTeacher
from husky_coach_core.world.episodes import Episode

SUBSTEP = 0.05  # seconds
DELAY_MARGIN = 0.6  # the fraction of the delay added to the braking check, since a learner predicts less well


class CompensatingTeacher(LookaheadTeacher):
    """Predicts the state at the end of the command delay, and inverts the drivetrain's gains."""

    def begin(self, episode: Episode, seed: int) -> None:
        """Plan a route, and adapt the speed limits and the braking model to the episode's drivetrain."""
        super().begin(episode, seed)
        self._drivetrain = drivetrain = episode.drivetrain
        self._pending_commands = [STILL] * math.ceil(drivetrain.delay / self._robot.period)
        ramp_v, ramp_w, *_ = drivetrain.get_motion_model(self._robot)
        rates = {
            "max_acceleration": ramp_v * drivetrain.speed_gain,
            "max_turn_acceleration": ramp_w * drivetrain.turn_gain,
        }
        self._braking = BrakingModel(
            self._robot.model_copy(update=rates),
            self._nominal_delay + DELAY_MARGIN * drivetrain.delay,
            self._robot.period,
        )
        # It drives no faster than the robot of the config, and slower if the robot cannot turn or brake as well.
        acceleration_ratio = min(1.0, *(rate / getattr(self._robot, name) for name, rate in rates.items()))
        self._limits = (
            self._robot.max_speed * min(drivetrain.speed_gain, math.sqrt(acceleration_ratio)),
            self._robot.max_turn_rate * min(drivetrain.turn_gain, math.sqrt(acceleration_ratio)),
        )

    def correct(self, situation: Situation) -> list[Correction]:
        """Return the correction for the state in which the command takes effect."""
        corrections = super().correct(self._predict_situation(situation))
        self._pending_commands = [*self._pending_commands, situation.action][1:]
        return corrections

    def compute_target_action(self, situation: Situation) -> Velocity:
        """Return the command that makes this drivetrain follow `lookahead`'s target velocity."""
        command = self._drivetrain.compute_command(super().compute_target_action(situation))
        return Velocity(*np.clip(command, np.negative(self._robot.limits), self._robot.limits).tolist())

    def _is_safe(self, situation: Situation) -> bool:
        motion = np.array([self._drivetrain.compute_velocity(situation.action)])
        return self._find_first_safe(situation.points, situation.velocity, motion)[1]

    def _predict_situation(self, situation: Situation) -> Situation:
        """Return `situation` after the pending commands have been executed."""
        drivetrain, period = self._drivetrain, self._robot.period
        if not (substeps := math.ceil(drivetrain.delay / SUBSTEP)):
            return situation
        dt, model = drivetrain.delay / substeps, drivetrain.get_motion_model(self._robot)
        state = 0.0, 0.0, 0.0, float(situation.velocity.v), float(situation.velocity.w)
        for substep in range(substeps):
            v, w = self._pending_commands[-math.ceil((substeps - substep - 0.5) * dt / period)]
            state = advance_state(model, state, (float(v), float(w)), dt)
        (x, y, yaw), motion = state[:3], Velocity(*state[3:])
        points = Pose(x, y, yaw).to_inner(situation.points).astype(np.float32)
        x, y = situation.pose.to_outer(np.array([x, y])).tolist()
        pose = Pose(x, y, situation.pose.yaw + yaw)
        return Situation(situation.step, pose, motion, points, situation.action, situation.outcome)
