"""Inferring a drivetrain, and driving a worn robot."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY

from husky_coach_core import LocalPlanner
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import TaskConfig
from husky_coach_core.control.drivetrain_estimator import CommandHistory, DrivetrainEstimator
from husky_coach_core.evaluation.planner_rollout import run_planner_episode
from husky_coach_core.geometry import STILL, Velocity
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.robot.motion import advance_state
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome

WORN = {"turn_gain": 0.8, "imbalance": 0.45, "delay": 0.4, "acceleration": 0.45}
GAINS, RAMPS = st.floats(0.7, 1.4), st.floats(0.5, 1)


@settings(max_examples=12)
@given(st.builds(Drivetrain, GAINS, GAINS, st.floats(-0.4, 0.4), st.floats(0, 0.7), RAMPS, RAMPS))
def test_the_estimate_is_near_the_drivetrain_despite_spikes(drivetrain):
    rng, history, estimator = np.random.default_rng(0), CommandHistory(), DrivetrainEstimator(HUSKY)
    state, model = (0.0,) * 5, drivetrain.get_motion_model(HUSKY)
    for step, command in enumerate(rng.uniform(-0.6, 0.6, (10, 2)).repeat(10, axis=0).tolist()):
        measured = rng.normal(state[3:], 0.01) + (step % 23 == 5)
        estimator.update(history, Velocity(*measured.tolist()), step / 5)
        history.add(Velocity(*command), step / 5)
        for v, w in history.get_commands(step / 5 + np.arange(0.005, 0.2, 0.01) - drivetrain.delay).tolist():
            state = advance_state(model, state, (v, w), 0.01)
    assert estimator.belief.mean[:4] == pytest.approx(drivetrain[:4], abs=0.09)
    assert estimator.belief.mean[4:] == pytest.approx(drivetrain[4:], rel=0.3)


def test_an_emergency_stop_does_not_change_the_belief():
    history, estimator = CommandHistory(), DrivetrainEstimator(HUSKY)
    prior = estimator.belief
    for step in range(20):
        estimator.update(history, STILL, step / 5)
        history.add(Velocity(1.0, 0.5), step / 5)
    assert estimator.belief == prior


def test_a_worn_robot_passes_tight_worlds_only_with_inference():
    env, planner = (
        simulated_env(TaskConfig(world="tight", simulation={"drivetrain": WORN})),
        LocalPlanner.load("expert"),
    )
    assert Outcome.COLLISION in [run_planner_episode(env, planner, seed).outcome for seed in range(3)]
    planner.update_settings(infer_drivetrain=True)
    assert [run_planner_episode(env, planner, seed).outcome for seed in range(3)] == [Outcome.SUCCESS] * 3


def test_a_stale_scan_still_gives_exactly_the_stop_command():
    planner = LocalPlanner.load("expert", infer_drivetrain=True)
    assert planner.compute_velocity_command((0, 0, 0), (0.5, 0), (4, 0), 0.0) == STILL
    assert planner.filter_command((0, 0, 0), (0.5, 0), (1, 0), 0.1) == STILL


def test_an_end_to_end_policy_refuses_inference():
    with pytest.raises(InputError, match="infer_drivetrain needs"):
        LocalPlanner.load("shipped", infer_drivetrain=True)
