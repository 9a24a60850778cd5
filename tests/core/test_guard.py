"""The guard in closed loop, with a driver that ignores obstacles and sensors that fail as real ones do."""

import math

import numpy as np
import pytest
from closed_loop import FRONT_LIDAR, build_world, run_closed_loop
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY

from husky_coach_core import PlannerStatus
from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import STILL
from husky_coach_core.world.episodes import Pedestrian
from husky_coach_core.world.tight_generator import TightEpisodes

FORWARDS, BACKWARDS, SPIN = (1, 0), (-1, 0), (0, 1)
OPEN, WALL = build_world(side=30, resolution=0.25), build_world((3, -6, 3.2, 6))
ROBOTS = [
    HUSKY,
    RobotConfig(footprint=[(-0.7, 0.275), (0.5, 0.275), (0.5, -0.275), (-0.7, -0.275)]),
    RobotConfig(
        radius=0.25, max_speed=2, max_acceleration=2, control_rate=10, lidars=[{"name": "a", "field_of_view": 6.28}]
    ),
]


def build_post(x, y, size):
    return build_world((x, y, x + size, y + size), side=8, resolution=0.01)


@pytest.mark.parametrize("command", [FORWARDS, BACKWARDS, SPIN, (1, -1)])
def test_open_ground_changes_nothing(command):
    assert set(run_closed_loop(OPEN, (0, 0, 0), command=command, timeout=3).commands) == {command}


@pytest.mark.parametrize("margin", [0.02, 0.2])
def test_the_robot_stops_at_the_margin_and_names_the_obstacle(margin):
    trace = run_closed_loop(WALL, (0, 0, 0), command=FORWARDS, timeout=10, margin=margin)
    report = trace.planner.get_report()
    assert margin - 0.01 < trace.min_clearance < margin + 0.08
    assert report.status is PlannerStatus.OBSTACLE
    assert report.obstacle.x == pytest.approx(3, abs=0.03)
    assert report.obstacle_distance == pytest.approx(trace.min_clearance, abs=0.03)
    assert f"{report.obstacle_distance:.2f} m" in report.message


def test_a_robot_inside_the_margin_may_only_back_away():
    start = (3 - 0.495 - 0.05, 0, 0)
    assert set(run_closed_loop(WALL, start, command=FORWARDS, timeout=2, margin=0.1).commands) == {STILL}
    assert run_closed_loop(WALL, start, command=BACKWARDS, timeout=2, margin=0.1).poses[-1].x < 1.5


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from(ROBOTS))
def test_random_commands_move_the_robot_without_contact(seed, robot):
    rng = np.random.default_rng(seed)
    corners = [corner for corner in rng.uniform(-3, 3, (25, 2)) if np.abs(corner + 0.3).max() > 1.2]
    world = build_world(*((*corner, *(corner + rng.uniform(0.05, 0.6, 2))) for corner in corners), side=6)
    commands = rng.choice([-2, -1, 0, 1, 2], (200, 2))
    trace = run_closed_loop(
        world, (0, 0, 0), command=lambda step: commands[step // 10], robot=robot, timeout=12, seed=seed
    )
    assert trace.min_clearance > 0
    assert np.abs(np.diff(trace.positions, axis=0)).sum() > 0.3


@pytest.mark.parametrize("seed", [12, 16, 18, 19, 22])
def test_creeping_does_not_push_a_corner_between_the_points_of_the_grid(seed):
    rng = np.random.default_rng(seed)
    episode = TightEpisodes(HUSKY, EpisodeRules()).sample(rng)
    commands = rng.uniform(-1, 1, (40, 2)) * rng.choice([0.05, 0.15, 1], (40, 1))
    trace = run_closed_loop(
        episode.world, episode.start, command=lambda step: commands[step // 15], timeout=50, seed=seed
    )
    assert 0 < trace.min_clearance < 0.05


@pytest.mark.parametrize(("size", "reading"), [(0.02, math.nan), (0.05, 0.004), (0.12, 65.533), (0.05, 0.0)])
def test_a_dark_post_is_not_hit(size, reading):
    dark = {"dark_objects": 1.0, "dark_range": None if math.isnan(reading) else reading}
    trace = run_closed_loop(build_post(0.5, 0.1, size), (-3, 0, 0), command=FORWARDS, timeout=7, simulation=dark)
    assert trace.min_clearance > 0
    assert trace.poses[-1].x > -2
    assert trace.status is PlannerStatus.UNOBSERVED


@pytest.mark.parametrize("x", [-0.02, 0.0, 0.03])
@pytest.mark.parametrize("turn_rate", [1, -1])
def test_a_post_inside_the_minimum_range_is_not_hit_by_spinning(x, turn_rate):
    trace = run_closed_loop(build_post(x, 0.34, 0.02), (0, -0.005, 0), command=(0, turn_rate), timeout=3)
    assert trace.min_clearance > 0


@pytest.mark.parametrize("reading", [math.nan, 0.0, 0.02, -math.inf, 45.0])
@pytest.mark.parametrize("valid_every", [33, 10_000])
def test_mostly_invalid_beams_do_not_count_as_free_ground(reading, valid_every):
    def invalidate(ranges, *_):
        return np.where(np.arange(1, len(ranges) + 1) % valid_every, reading, ranges)

    trace = run_closed_loop(OPEN, (0, 0, 0), command=(0.3, 0), timeout=3, alter_ranges=invalidate)
    assert trace.poses[-1].x < 0.1
    assert trace.status in (PlannerStatus.UNOBSERVED, PlannerStatus.INVALID_SCAN)


def test_a_lidar_that_is_blinded_while_driving_stops_the_robot():
    def blind(ranges, index, step, pose):
        return ranges * (math.nan if index and step >= 10 else 1)

    trace = run_closed_loop(OPEN, (0, 0, 0), command=FORWARDS, timeout=3, alter_ranges=blind)
    assert set(trace.commands[11:]) == {STILL}
    assert trace.planner.get_report().message == "lidar lidar2d_1: no beam has a valid reading"


@pytest.mark.parametrize("phase", range(3))
def test_a_wall_that_some_scans_miss_is_remembered(phase):
    def miss(ranges, index, step, pose):
        return np.where((step % 3 == phase) & (step > 0) & (ranges < 3.5), math.inf, ranges)

    assert run_closed_loop(WALL, (0, 0, 0), command=FORWARDS, timeout=8, alter_ranges=miss).min_clearance > 0


@pytest.mark.parametrize("no_echo", [math.inf, 0.001, 30.0])
def test_every_no_echo_value_means_clear(no_echo):
    trace = run_closed_loop(
        OPEN, (0, 0, 0), command=FORWARDS, timeout=2, alter_ranges=lambda ranges, *_: np.full_like(ranges, no_echo)
    )
    assert set(trace.commands) == {FORWARDS}


@pytest.mark.parametrize(("robot", "first_step"), [(HUSKY, 0), (FRONT_LIDAR, 5)])
def test_a_lidar_that_reports_no_echo_in_a_closed_room_stops_the_robot(robot, first_step):
    def fail(ranges, index, step, pose):
        return np.full_like(ranges, math.inf) if index == 0 and step >= first_step else ranges

    trace = run_closed_loop(WALL, (0, 0, 0), command=FORWARDS, robot=robot, timeout=4, alter_ranges=fail)
    assert trace.status is PlannerStatus.INVALID_SCAN
    assert trace.poses[-1].x < 2


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("factor", [0, -1])
def test_a_wrong_velocity_is_corrected_from_the_poses(seed, factor):
    trace = run_closed_loop(
        WALL, (0, 0, 0), command=FORWARDS, timeout=7, seed=seed, alter_velocity=lambda v: np.multiply(v, factor)
    )
    assert 0 < trace.min_clearance < 0.3


def test_a_robot_with_a_blind_side_turns_at_a_creep_but_does_not_reverse_into_unseen_ground():
    reversing = run_closed_loop(OPEN, (0, 0, 0), command=BACKWARDS, robot=FRONT_LIDAR, timeout=4)
    assert reversing.poses[-1].x > -0.2
    assert reversing.status is PlannerStatus.UNOBSERVED
    turning = run_closed_loop(OPEN, (0, 0, 0), command=SPIN, robot=FRONT_LIDAR, timeout=3)
    assert turning.poses[-1].yaw > 0.8
    assert turning.commands[1].w <= 0.5


def test_a_robot_with_a_blind_side_does_not_swing_its_tail_into_a_wall_beside_it():
    trace = run_closed_loop(WALL, (3 - 0.335 - 0.06, 0, math.pi / 2), command=SPIN, robot=FRONT_LIDAR, timeout=4)
    assert trace.min_clearance > 0


@pytest.mark.parametrize("start_time", [0.0, 0.6, 1.2])
def test_a_crossing_person_is_not_hit(start_time):
    person = Pedestrian(np.array([(4.0, -4.0), (4.0, 8.0)]), 1.1, start_time, gives_way=False, has_legs=True)
    trace = run_closed_loop(OPEN, (0, 0, 0), command=FORWARDS, timeout=12, pedestrians=(person,))
    assert trace.min_clearance > 0
    assert trace.poses[-1].x > 5


def test_speed_limits_scale_both_speeds_together():
    def get_command(command, **limits):
        return run_closed_loop(OPEN, (0, 0, 0), command=command, timeout=0.2, **limits).commands[0]

    assert get_command((1, -0.5), speed_cap=0.3) == pytest.approx((0.3, -0.15))
    assert get_command((0.2, 0.1), speed_cap=0.3) == (0.2, 0.1)
    assert get_command((-1, 0.5), reverse_speed_limit=0.2) == pytest.approx((-0.2, 0.1))
    assert get_command((0.5, 1), turn_rate_limit=0.5) == (0.25, 0.5)
    assert get_command((-1, 0.5), allow_reverse=False) == (0, 0.5)
    assert get_command((math.nan, 0)) == STILL
