"""The batched simulator and the vector environments."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import TaskConfig
from husky_coach_core.geometry import Velocity
from husky_coach_core.planning.trajectories import SAMPLES
from husky_coach_core.robot.motion import compute_cos_sin
from husky_coach_core.simulation.batch import SimulatorBatch
from husky_coach_core.simulation.random_robots import sample_robot
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.scan_env import ScanVectorEnv
from husky_coach_core.task.scenes import SceneSettings
from husky_coach_core.task.trajectory_env import TrajectoryVectorEnv

TASK = TaskConfig(world="mixed", people={"count": 3, "fraction": 0.5, "min_area": 20})
SCENES = SceneSettings(robots_per_world=3, world_steps=40, random_robots=0.5)


@given(st.floats(-1e3, 1e3))
def test_cos_sin_matches_the_library(angle):
    assert compute_cos_sin(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-9)


@given(st.integers(0, 2**32))
def test_random_robots_are_valid(seed):
    robot = sample_robot(np.random.default_rng(seed))
    assert 0.1 < robot.circumscribed_radius < 1.3
    assert 0.3 <= robot.max_speed <= 2


@pytest.mark.parametrize("delay", [0.0, 0.07, 0.45])
def test_a_batch_moves_as_the_single_simulator_does(delay):
    task = TaskConfig(people={"count": 4}, simulation={"speed_error": 0, "fixed_delay": delay})
    env, rng = simulated_env(task), np.random.default_rng(0)
    env.reset(seed=3)
    batch = SimulatorBatch(task.robot, task.simulation, [env.episode], 1)
    batch.place(0, env.episode, rng)
    for command in rng.uniform((0, -1), (0.4, 1), (12, 2)):
        env.step(Velocity(*command))
        batch.step(command[None])
        assert batch.robots.states[0, :2] == pytest.approx(env.sensor_data.pose[:2], abs=1e-6)
        assert batch.crowds.people[0] == pytest.approx(env.sensor_data.people, abs=1e-6)
        assert batch.robots.clearances[0, 1:].min() == pytest.approx(env.sensor_data.clearance, abs=1e-6)


def run_random_steps(env, seed, step_count):
    env.action_space.seed(seed)
    return [env.reset(seed=seed), *(env.step(env.action_space.sample()) for _ in range(step_count))]


def test_a_seed_repeats_its_steps_and_worlds_are_replaced():
    env = TrajectoryVectorEnv(TASK, 7, SCENES)
    first, second = run_random_steps(env, 1, 42), run_random_steps(env, 1, 42)
    for one, other in zip(first, second, strict=True):
        assert one[0] in env.observation_space
        assert np.array_equal(one[0]["features"], other[0]["features"])
    assert (first[40][2] | first[40][3]).all()
    assert not first[41][1].any()


def test_the_guard_keeps_random_choices_off_the_map():
    env = TrajectoryVectorEnv(TaskConfig(world="tight"), 12, SCENES)
    assert min(step[4]["clearance"].min() for step in run_random_steps(env, 0, 40)[1:]) > 0


def test_corrections_point_away_from_a_robot_that_stands():
    env = TrajectoryVectorEnv(TaskConfig(), 6, SCENES)
    env.reset(seed=0)
    _, rewards, _, _, info = env.step(np.tile(np.arange(len(SAMPLES)), (6, 1)))
    assert not info["applied"].any()
    assert info["correction"].any(axis=1).all()
    assert rewards == pytest.approx(info["reward_terms"]["time"])


def test_a_collision_ends_a_scan_episode_and_the_next_step_resets_it():
    env = ScanVectorEnv(TaskConfig(world="tight", simulation={"dust": 0.01, "dropouts": 0.1}), 1)
    observations, _ = env.reset(seed=0)
    assert observations["ranges"].shape == (1, 2 * 181)
    for _ in range(100):
        observations, rewards, terminated, _, info = env.step([[1.0, 0.0]])
        assert observations in env.observation_space
        if terminated[0]:
            break
    assert (terminated[0], info["clearance"][0], info["is_success"][0]) == (True, 0, False)
    assert rewards[0] < -20
    observations, rewards, terminated, _, _ = env.step([[1.0, 0.0]])
    assert (rewards[0], terminated[0]) == (0, False)
    assert abs(observations["velocity"]).max() < 0.1


@pytest.mark.parametrize("actions", [[[0.0, math.nan]], [0.0, 0.0]])
def test_invalid_actions_are_refused(actions):
    with pytest.raises(InputError, match="finite numbers of shape"):
        ScanVectorEnv(TaskConfig(), 1).step(actions)
