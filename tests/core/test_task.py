import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import HUSKY, IDEAL_SIMULATION, build_room, run_python

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import STILL, Point, Pose, Velocity
from husky_coach_core.simulation.robot import SensorData
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.rewards import PROGRESS, load_reward
from husky_coach_core.task.step import Outcome, Step
from husky_coach_core.task.thesis_reward import THESIS
from husky_coach_core.world.episodes import Episode


def terms(reward, after=(0.1, 0, 0), velocity=(0.5, 0), last_turn=0, point=(9, 9), outcome="running", clearance=9):
    """For a step from the origin, towards a goal at (4, 0)."""
    cloud = np.float32([point])
    before = SensorData(Pose(0, 0, 0), Velocity(0, last_turn), cloud, False)
    now = SensorData(Pose(*after), Velocity(*velocity), cloud, False)
    step = Step(HUSKY, before, now, Point(4, 0), STILL, clearance, Outcome(outcome))
    return {name: value for name, (weight, measure) in reward.items() if (value := weight * measure(step))}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({}, {"goal": 2 * (0.5 + 5 - 6)}),
        ({"after": (0, 0, 0), "velocity": (0, 0)}, {"goal": -12}),
        ({"after": (0.1, 0, math.pi / 3)}, {"goal": 2 * (0.25 + 5 - 6)}),
        ({"after": (-0.1, 0, math.pi)}, {"goal": 2 * (-0.5 - 6), "field_of_view": 0.75 * (-3 - 5)}),
        ({"point": (1.2, -0.9)}, {"goal": -1, "danger": -1.5}),
        ({"point": (-0.7, 0.39)}, {"goal": -1, "danger": -3}),
        ({"point": (0.7, 1.0)}, {"goal": -1}),
        ({"velocity": (0.5, 0.5)}, {"goal": -1}),
        ({"velocity": (0.5, -0.8)}, {"goal": -1, "turning": 2 * -2 * 0.8}),
        ({"velocity": (0.5, 0.3), "last_turn": -0.9}, {"goal": -1, "turning": 2 * -2 * 0.6}),
        ({"outcome": "success", "point": (0.6, 0)}, {"success": 100}),
        ({"outcome": "collision", "point": (0.6, 0)}, {"collision": -200}),
        ({"outcome": "timeout"}, {"goal": -1}),
    ],
)
def test_the_thesis_reward_matches_values_worked_by_hand(step, expected):
    assert terms(THESIS, **step) == pytest.approx(expected)


def test_the_default_reward_matches_values_worked_by_hand():
    assert terms(PROGRESS, clearance=0.1) == pytest.approx({"progress": 0.1, "time": -0.05, "nearness": -0.2})
    assert terms(PROGRESS, outcome="collision")["collision"] == -5


def test_reward_weights_can_be_set_by_name():
    assert terms(load_reward(TaskConfig(reward_weights={"time": -1})))["time"] == -1
    with pytest.raises(InputError, match="no term 'tiem'"):
        load_reward(TaskConfig(reward_weights={"tiem": -1}))


@pytest.mark.parametrize(
    ("action", "outcome", "steps", "terminated"),
    [((1, 0), "success", 27, True), ((-7, 0), "collision", 16, True), ((0, 1), "timeout", 200, False)],
)
def test_episodes_end_by_the_rules(action, outcome, steps, terminated):
    env = simulated_env(TaskConfig(simulation=IDEAL_SIMULATION))
    env.reset(seed=0, options={"episode": Episode(build_room((-4, -1, -3.05, 1)), Pose(0, 0, 0), Point(5.1, 0))})
    results = [env.step(action)[1:] for _ in range(steps)]
    assert not any(ended or cut for _, ended, cut, _ in results[:-1])
    reward, ended, cut, info = results[-1]
    assert (info["outcome"], ended, cut) == (outcome, terminated, not terminated)
    assert reward == pytest.approx(sum(info["reward_terms"].values()))
    assert info["applied"] == tuple(np.clip(action, -1, 1))
    assert info["costs"]["collision"] == (outcome == "collision")


def test_an_action_that_is_not_finite_is_refused():
    env = simulated_env(TaskConfig())
    env.reset(seed=0)
    with pytest.raises(InputError, match="not finite"):
        env.step((math.nan, 0))


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_both_environments():
    check_env(gymnasium.make("HuskyCoach-v0", world="simple").unwrapped)
    check_env(simulated_env(TaskConfig()), skip_render_check=True)


@pytest.mark.parametrize("imports", ["gymnasium, husky_coach_core", "husky_coach_core, gymnasium"])
def test_the_environment_is_registered_in_either_import_order(imports):
    assert run_python(f"import {imports}; print(gymnasium.spec('HuskyCoach-v0').name)") == "HuskyCoach\n"


def test_reset_uses_the_start_and_goal_options():
    env = gymnasium.make("HuskyCoach-v0", world="simple")
    start, goal = (env.reset(seed=1)[1][key] for key in ("start", "goal"))
    info = env.reset(seed=2, options={"start": list(start), "goal": np.array(goal)})[1]
    assert (info["pose"], info["goal"]) == (pytest.approx(start), goal)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strat": (0, 0, 0)}, "unknown reset option 'strat'"),
        ({"start": (0, 0)}, "'start' must be the finite numbers"),
        ({"goal": (math.nan, 0)}, "'goal' must be the finite numbers"),
        ({"goal": "kitchen"}, "'goal' must be the finite numbers"),
        ({"start": (99, 0, 0)}, "not on free floor at the start"),
        ({"goal": (99, 0)}, r"goal \(99, 0\) is not on free floor"),
    ],
)
def test_invalid_reset_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulated_env(TaskConfig(world="simple")).reset(seed=0, options=options)


def test_a_vector_environment_has_different_numbers_of_people():
    envs = gymnasium.make_vec("HuskyCoach-v0", 3, world="simple", people={"count": [1, 6]})
    envs.reset(seed=0)
    counts = np.isfinite(envs.step(np.zeros((3, 2)))[4]["people"][..., 0]).sum(axis=1)
    assert counts.tolist() == [len(env.unwrapped.navigation.episode.pedestrians) for env in envs.envs]
    assert len(set(counts)) > 1
