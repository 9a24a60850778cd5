"""LocalPlanner in closed loop, on small scenes that the tests build."""

import itertools

import numpy as np
import pytest
from closed_loop import FRONT_LIDAR, assert_arrives, build_wall_with_door, build_world, run_closed_loop

from husky_coach_core import PlannerStatus
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import STILL, wrap_angle
from husky_coach_core.world.episodes import Pedestrian

EMPTY = build_world()
CORRIDOR = build_world((-2, 0.5, 6, 1), (-2, -1, 6, -0.5))
OFF_CENTRE = RobotConfig(footprint=[(-0.7, 0.275), (0.5, 0.275), (0.5, -0.275), (-0.7, -0.275)])
ROUND = RobotConfig(radius=0.2, lidars=[{"name": "lds", "beams": 360, "field_of_view": 6.266, "range_max": 3.5}])


def get_min_distance(trace, point):
    return np.hypot(*(trace.positions - point).T).min()


@pytest.mark.parametrize(
    ("robot", "width"), [(RobotConfig(), 0.8), (FRONT_LIDAR, 0.9), (OFF_CENTRE, 0.7), (ROUND, 0.6)]
)
@pytest.mark.parametrize("start", [(-3, 2, 2.0), (-1, -3, -1.0)])
def test_it_passes_a_door_that_it_barely_fits(robot, width, start):
    world = build_world(*build_wall_with_door(width))
    assert_arrives(run_closed_loop(world, start, (3, 2), robot=robot), (3, 2))


def test_it_prefers_a_wide_door_to_a_nearer_one_that_is_too_narrow():
    world = build_world((0, -6, 0.1, -0.35), (0, 0.35, 0.1, 3), (0, 4.2, 0.1, 6))
    trace = run_closed_loop(world, (-2, 0, 0), (2, 0))
    assert_arrives(trace, (2, 0))
    assert get_min_distance(trace, (0, 3.6)) < 0.4


def test_it_reverses_out_of_a_corridor_unless_reversing_is_forbidden():
    trace = run_closed_loop(CORRIDOR, (2, 0, 0), (-4, 0))
    assert_arrives(trace, (-4, 0))
    assert trace.duration < 15
    forbidden = run_closed_loop(CORRIDOR, (2, 0, 0), (-4, 0), allow_reverse=False, timeout=80)
    assert min(command.v for command in forbidden.commands) >= 0
    assert forbidden.planner.get_report().has_failed


def test_it_eases_away_from_a_wall():
    assert_arrives(run_closed_loop(build_world((-4, 0.4, 4, 1)), (1, 0.02, 0), (-3, -2)), (-3, -2))


def test_it_leaves_nested_dead_ends_without_a_map():
    outer, inner = ((x - 2.5, y, x, y + 0.1) for x, y in ((3, 3), (3, -3))), ((0, y, 1.5, y + 0.1) for y in (1.2, -1.2))
    world = build_world((3, -3, 3.1, 3.1), (1.5, -1.2, 1.6, 1.3), *outer, *inner)
    assert_arrives(run_closed_loop(world, (0.5, 0, 0), (4.5, 0)), (4.5, 0))


def test_dust_and_dropouts_do_not_slow_it():
    world, faults = build_world((-0.5, -0.5, 0.5, 0.5)), {"dust": 0.01, "dropouts": 0.3}
    clean, noisy = (run_closed_loop(world, (-4, 0, 0), (4, 0), simulation=simulation) for simulation in ({}, faults))
    assert_arrives(noisy, (4, 0))
    assert noisy.duration <= clean.duration + 1


@pytest.mark.parametrize("robot", [RobotConfig(), FRONT_LIDAR])
def test_it_drives_round_a_dark_post(robot):
    world = build_world((0, 0, 0.1, 0.1))
    assert_arrives(run_closed_loop(world, (-4, 0, 0), (4, 0), robot=robot, simulation={"dark_objects": 1.0}), (4, 0))


@pytest.mark.parametrize("source", ["expert", "shipped"])
@pytest.mark.parametrize("goal", [(3, 1, -2.0), (0.4, 0.3, 0.0), (0, 0, 3.0)])
def test_it_ends_at_rest_with_the_goal_heading(source, goal):
    trace = run_closed_loop(EMPTY, (0, 0, 0), goal, source=source)
    assert_arrives(trace, goal)
    assert abs(wrap_angle(trace.poses[-1].yaw - goal[2])) <= 0.15
    assert trace.commands[-1] == STILL


def test_goal_tolerances_take_effect():
    tight = run_closed_loop(EMPTY, (0, 0, 0), (2, 1, 1.0), goal_tolerance=0.06, heading_tolerance=0.04)
    assert_arrives(tight, (2, 1))
    assert abs(tight.poses[-1].yaw - 1) <= 0.04


def test_it_keeps_the_preferred_clearance_where_there_is_space():
    world = build_world((-0.5, -3, 0.5, 0.2))
    near, far = (run_closed_loop(world, (-4, 0, 0), (4, 0), preferred_clearance=value) for value in (0.1, 0.8))
    assert near.min_clearance < 0.2
    assert far.min_clearance > 0.4


def test_a_larger_minimum_clearance_closes_a_door():
    trace = run_closed_loop(build_world(*build_wall_with_door(0.9)), (-2, 0, 0), (2, 0), margin=0.2)
    assert trace.status is PlannerStatus.UNREACHABLE
    assert trace.min_clearance > 0.19


@pytest.mark.parametrize("goal", [(2, 0), (0, 0)])
def test_a_goal_without_a_route_stops_the_robot(goal):
    world = build_world((-0.5, -6, 0.5, 6), side=8)
    trace = run_closed_loop(world, (-2, 0, 0), goal)
    assert trace.status is PlannerStatus.UNREACHABLE
    assert trace.planner.get_report().has_failed
    assert set(trace.commands[-20:]) == {STILL}


def test_a_hidden_obstacle_that_has_left_the_goal_is_forgotten():
    def add_ghost(ranges, index, step, pose):
        angles = np.radians(np.linspace(-135, 135, 1081) + (90, -90)[index])
        return np.where((abs(angles) < 0.04) & (step == 0), 7.9, ranges)

    trace = run_closed_loop(build_world((0, -1, 0.2, 1)), (-4, 0, 0), (4, 0), alter_ranges=add_ghost)
    assert_arrives(trace, (4, 0))


def test_utm_coordinates_change_nothing():
    world = build_world(*build_wall_with_door(0.9))
    local, utm = (
        run_closed_loop(world, (-3, 2, 0), (3, 2), offset=offset) for offset in ((0, 0), (512_000, 6_297_600))
    )
    assert_arrives(utm, (3, 2))
    assert utm.duration == pytest.approx(local.duration, abs=1)


def test_it_drives_to_a_goal_beyond_its_grid():
    trace = run_closed_loop(build_world((2, -1, 3, 1), side=40, resolution=0.2), (0, 0, 0), (2000, 0), timeout=10)
    assert trace.poses[-1].x > 7
    assert trace.min_clearance > 0


@pytest.mark.parametrize("source", ["expert", "shipped"])
def test_a_path_that_crosses_itself_is_driven_in_order(source):
    corners = np.array([(-4, 0), (3, 0), (3, 3.5), (0, 3.5), (0, -4)])
    path = np.concatenate([np.linspace(a, b, 60) for a, b in itertools.pairwise(corners)])
    trace = run_closed_loop(EMPTY, (-4, 0, 0), (0, -4), path=path, source=source, timeout=60, lookahead=1.5)
    assert_arrives(trace, (0, -4))
    order = [np.hypot(*(trace.positions - corner).T).argmin() for corner in corners]
    assert order == sorted(order)
    assert max(get_min_distance(trace, corner) for corner in corners) < 1.1


@pytest.mark.parametrize("has_headings", [False, True])
def test_it_stops_at_a_cusp_and_reverses(has_headings):
    path = np.concatenate([np.linspace((-2, 0, 0), (2, 0, 0), 50), np.linspace((2, 0, 0), (-1, -0.8, 0.3), 40)])
    trace = run_closed_loop(EMPTY, (-2, 0, 0), (-1, -0.8), path=path if has_headings else path[:, :2])
    assert_arrives(trace, (-1, -0.8))
    assert trace.positions[:, 0].max() == pytest.approx(2, abs=0.25)
    assert max(abs(pose.yaw) for pose in trace.poses) < 0.8


def test_it_drives_round_a_blocked_stretch_of_a_path_and_rejoins_it():
    path = np.linspace((-5, 0), (5, 0), 200)
    trace = run_closed_loop(build_world((-2, -1.5, 1, 1.5)), (-5, 0, 0), (5, 0), path=path)
    assert_arrives(trace, (5, 0))


def test_it_passes_a_person_who_keeps_their_line():
    person = Pedestrian(np.array([(4.0, 0.1), (-6.0, 0.1)]), 1.0, gives_way=False, has_legs=True, yield_delay=60)
    trace = run_closed_loop(EMPTY, (-4, 0, 0), (4, 0), pedestrians=(person,))
    assert_arrives(trace, (4, 0))
    assert trace.min_clearance > 0.1
