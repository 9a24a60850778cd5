"""LocalPlanner's interface: loading, settings, and input that is stale, missing or malformed."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import run_python

from husky_coach_core import HuskyCoachError, LocalPlanner, PlannerStatus
from husky_coach_core.geometry import STILL
from husky_coach_core.sensing.scan import Mount, Scan

RANGES, ORIGIN, GOAL = np.full(1081, 8.0), (0.0, 0.0, 0.0), (5.0, 0.0)
MOUNT = Mount(0.0, 0.0, (1.0, 0.0), (0.0, 1.0))


@pytest.fixture(scope="module")
def shared_planner():
    return LocalPlanner.load("expert")


@pytest.fixture
def planner(shared_planner):
    """It has a fresh scan from each lidar at time 0."""
    shared_planner.reset()
    add_scans(shared_planner, 0.0)
    return shared_planner


def add_scans(planner, timestamp, pose=ORIGIN):
    for index in range(2):
        planner.add_scan(index, RANGES, pose, timestamp)


def assert_stops(planner, status, text, pose=ORIGIN, velocity=STILL, goal=GOAL, timestamp=0.0, path=None):
    assert planner.compute_velocity_command(pose, velocity, goal, timestamp, path) == STILL
    assert planner.get_status() is status
    assert text in planner.get_report().message


def test_driving_does_not_import_torch():
    code = "import sys; from husky_coach_core import LocalPlanner; LocalPlanner.load(); print('torch' in sys.modules)"
    assert run_python(code) == "False\n"


@pytest.mark.parametrize("robot", ["RobotConfig()", "FRONT_LIDAR"])
def test_no_kernel_is_loaded_while_the_robot_drives(robot):
    code = f"""
import gc
import numba
from closed_loop import *
from husky_coach_core.world.episodes import Pedestrian

def count_signatures():
    kernels = [item for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher]
    packages = "sensing", "planning", "safety", "control"
    return {{repr(it): len(it.signatures) for it in kernels if it.py_func.__module__.split(".")[1] in packages}}

person = Pedestrian(np.array([(-1.0, 3.0), (-4.0, -3.0)]), 1.0, has_legs=True)
world, path = build_world(*build_wall_with_door(0.9), (2, 1, 2.1, 1.1)), [(-3, 0), (3, 0), (3, 2)]
conditions = dict(robot={robot}, path=path, pedestrians=(person,), simulation=dict(dark_objects=1))
run_closed_loop(world, (-3, 1, 2), (3, 2, 1), timeout=0, **conditions)  # only loads the planner
loaded = count_signatures()
run_closed_loop(world, (-3, 1, 2), (3, 2, 1), **conditions)
counts = count_signatures()
print([name for name in counts if counts[name] != loaded[name] and "_compute_points" not in name])  # the simulator's
"""
    assert run_python(code, cwd=Path(__file__).parent) == "[]\n"


def test_a_misspelt_section_of_a_robot_file_is_refused(tmp_path):
    (file := tmp_path / "robot.yaml").write_text("robots: {radius: 0.9}")
    with pytest.raises(HuskyCoachError, match="did you mean 'robot'"):
        LocalPlanner.load("expert", file)


def test_plain_ranges_drive_the_robot(planner):
    assert planner.get_status() is PlannerStatus.IDLE
    assert planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.0) == (1, 0)
    assert planner.get_status() is PlannerStatus.DRIVING
    assert planner.get_report().remaining_distance == 5


def test_one_robot_file_gives_the_robot_and_the_settings(tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text(
        "robot: {radius: 0.3, control_rate: 10}\ndriver: {margin: 0.1}\nnavigation: {allow_reverse: false}\n"
    )
    planner = LocalPlanner.load("expert", file, goal_tolerance=0.1)
    settings = planner.settings
    assert (planner.control_rate, planner.robot.width) == (10, 0.6)
    assert (settings.margin, settings.allow_reverse, settings.goal_tolerance, settings.speed_cap) == (
        0.1,
        False,
        0.1,
        1,
    )


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"source": "shipped", "robot": {"length": 0.5}}, "length"),
        ({"source": "expert", "robot": {"footprint": [(1, 1), (-1, 1), (-0.1, 0), (-1, -1), (1, -1)]}}, "convex"),
        ({"source": "expert", "robot": {"footprint": [(1, 1), (2, 1), (2, 2)]}}, "base_link"),
        ({"source": "expert", "robot": "missing.yaml"}, "missing.yaml"),
        ({"source": "expert", "speedcap": 0.5}, "speed_cap"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, text):
    with pytest.raises(HuskyCoachError, match=text):
        LocalPlanner.load(**arguments)


def test_settings_take_effect_at_the_next_command():
    planner = LocalPlanner.load("expert")
    add_scans(planner, 0.0)
    planner.update_settings(speed_limit=0.4)
    with pytest.raises(HuskyCoachError, match="speed_cap"):
        planner.update_settings(speed_cap=2)
    assert planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.0) == (0.4, 0)


def test_a_missing_scan_stops_the_robot(planner):
    planner.reset()
    planner.add_scan(0, RANGES, ORIGIN, 0.0)
    assert_stops(planner, PlannerStatus.STALE_SCAN, "lidar2d_1: no scan has arrived")


def test_a_stale_scan_stops_the_robot_until_the_next_and_fails_the_goal_in_the_end(planner):
    planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.0)
    assert_stops(planner, PlannerStatus.STALE_SCAN, "0.40 s old", timestamp=0.4)
    assert not planner.get_report().has_failed
    add_scans(planner, 0.6)
    assert planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.6).v > 0
    assert_stops(planner, PlannerStatus.STALE_SCAN, "old", timestamp=3.7)
    assert planner.get_report().has_failed


@pytest.mark.parametrize(
    "scan",
    [
        [],
        None,
        "1.0 2.0",
        np.ones((4, 4)),
        [[1.0], [1.0, 2.0]],
        Scan(RANGES, 0.0, 0.0, 0.1, 30.0, MOUNT),
        Scan(RANGES, math.nan, 0.01, 0.1, 30.0, MOUNT),
        Scan(RANGES, 0.0, 0.004, 30.0, 0.1, MOUNT),
        Scan(RANGES, 0.0, 0.004, 0.1, 30.0, MOUNT._replace(x=math.nan)),
        Scan(RANGES, 0.0, 0.004, 0.1, 30.0, MOUNT._replace(y_axis=(0.0, 0.0))),
    ],
)
def test_a_malformed_scan_stops_the_robot(planner, scan):
    planner.add_scan(1, scan, ORIGIN, 0.0)
    assert_stops(planner, PlannerStatus.INVALID_SCAN, "lidar2d_1: its scan is malformed")


@pytest.mark.parametrize("pose", [(0, math.nan, 0), (0, 0), None, (1e300, 0, 0), "abc"])
def test_a_malformed_pose_stops_the_robot(planner, pose):
    assert_stops(planner, PlannerStatus.INVALID_POSE, "pose must be 3 finite numbers", pose=pose)
    planner.add_scan(0, RANGES, pose, 0.0)
    assert_stops(planner, PlannerStatus.INVALID_SCAN, "no usable pose")


def test_other_malformed_arguments_stop_the_robot(planner):
    assert_stops(planner, PlannerStatus.INVALID_POSE, "velocity", velocity=(math.inf, 0))
    assert_stops(planner, PlannerStatus.INVALID_POSE, "implausible", velocity=(0, 300))
    assert_stops(planner, PlannerStatus.INVALID_POSE, "timestamp", timestamp=math.nan)
    assert_stops(planner, PlannerStatus.INVALID_POSE, "timestamp", timestamp=None)
    assert_stops(planner, PlannerStatus.INVALID_GOAL, "goal", goal=(math.nan, 0))
    assert_stops(planner, PlannerStatus.INVALID_GOAL, "path", path=[])
    assert_stops(planner, PlannerStatus.INVALID_GOAL, "path", path=[(0, 0), (1, math.inf)])
    with pytest.raises(HuskyCoachError, match="lidar_index"):
        planner.add_scan(2, RANGES, ORIGIN, 0.0)


@pytest.mark.parametrize("path", [[GOAL], [GOAL, GOAL], [(0, 0), (0, 0), GOAL]])
def test_a_path_may_have_a_single_pose_or_repeated_ones(planner, path):
    assert planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.0, path).v > 0


def test_a_frozen_pose_stops_the_robot(planner):
    planner.compute_velocity_command(ORIGIN, (0.8, 0), GOAL, 0.0)
    add_scans(planner, 0.2)
    assert_stops(planner, PlannerStatus.STALE_POSE, "does not change", velocity=(0.8, 0), timestamp=0.2)


def test_a_jump_of_the_pose_discards_the_grid(planner):
    assert_stops(planner, PlannerStatus.STALE_SCAN, "no scan", pose=(3, 0, 0), timestamp=0.1)


def test_the_clock_may_be_set_back(planner):
    add_scans(planner, 100.0)
    planner.compute_velocity_command(ORIGIN, STILL, GOAL, 100.0)
    add_scans(planner, 0.0)
    assert planner.compute_velocity_command(ORIGIN, STILL, GOAL, 0.0).v > 0


def test_added_points_stop_the_robot_until_they_expire(planner):
    planner.add_points([(0.51, 0.0)], ORIGIN, 0.0)
    assert planner.filter_command(ORIGIN, STILL, (1, 0), 0.0) == STILL
    add_scans(planner, 1.0)
    assert planner.filter_command(ORIGIN, STILL, (1, 0), 1.0) == (1, 0)


@given(arrays(np.float32, st.integers(0, 300)), st.tuples(*[st.floats(-1e6, 1e6)] * 3))
def test_any_readings_give_a_command_within_the_limits(shared_planner, ranges, pose):
    shared_planner.reset()
    for index in range(2):
        shared_planner.add_scan(index, ranges, pose, 0.0)
    assert max(map(abs, shared_planner.compute_velocity_command(pose, STILL, GOAL, 0.0))) <= 1
