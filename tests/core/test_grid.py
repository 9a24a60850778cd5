"""The occupancy grid and the tracker, fed with scans of exactly known scenes."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from husky_coach_core.config import Lidar, RobotConfig
from husky_coach_core.control.perception import Perception
from husky_coach_core.geometry import Pose
from husky_coach_core.robot.footprint import Footprint, compute_clearance, compute_distance
from husky_coach_core.robot.sweep import compute_clearances, select_points
from husky_coach_core.sensing.beams import Beams, locate_beam
from husky_coach_core.sensing.rolling import RollingWindow
from husky_coach_core.sensing.scan import Scan

ROBOT = RobotConfig(radius=0.2, lidars=[{"name": "front"}])
ANGLES = np.radians(np.linspace(-135, 135, 1081))
ORIGIN = Pose(0.0, 0.0, 0.0)
YAWS, METRES = st.floats(-math.pi, math.pi), st.floats(-3, 3)


def scan_scene(discs=(), wall=math.inf, rng=None):
    """From the origin: (x, y, radius) discs and a wall at x = `wall`, within a circle of 9 m."""
    ranges = np.minimum(wall / np.maximum(np.cos(ANGLES), 1e-9), 9.0)
    for x, y, radius in discs:
        along, across = x * np.cos(ANGLES) + y * np.sin(ANGLES), y * np.cos(ANGLES) - x * np.sin(ANGLES)
        is_hit = (along > 0) & (abs(across) < radius)
        ranges[is_hit] = np.minimum(ranges, along - np.sqrt(np.maximum(radius**2 - across**2, 0)))[is_hit]
    return ranges + (rng.normal(0, 0.01, len(ranges)) if rng else 0)


def add_scans(perception, scans, first_step=0):
    for step, ranges in enumerate(scans, first_step):
        perception.add_scan(0, ranges, ORIGIN, 0.2 * step, 2.0)
        tracks = perception.update_tracks(0.2 * step)
    return tracks


def get_obstacles(perception, half_size=4.0):
    return perception.grid.obstacles.get_points(0, 0, half_size)[:, :2]


@settings(max_examples=15)
@given(st.floats(0.4, 2), st.integers(0, 100))
def test_a_noisy_wall_is_located_to_two_centimetres_wherever_it_lies_in_a_cell(wall, seed):
    perception, rng = Perception(ROBOT), np.random.default_rng(seed)
    add_scans(perception, [scan_scene(wall=wall, rng=rng) for _ in range(10)])
    x, y = get_obstacles(perception).T
    assert abs(x[abs(y) < 0.5] - wall).max() < 0.025
    assert np.diff(np.sort(y[abs(y) < 0.5])).max() < 0.1


def test_dust_is_ignored_and_a_chair_leg_is_not():
    perception, rng = Perception(ROBOT), np.random.default_rng(0)
    for step in range(10):
        ranges = scan_scene([(3.0, 1.0, 0.01)], rng=rng)
        ranges[rng.integers(len(ranges), size=10)] = rng.uniform(0.3, 4, 10)
        add_scans(perception, [ranges], step)
    assert len(obstacles := get_obstacles(perception))
    assert np.hypot(*(obstacles - (3, 1)).T).max() < 0.05


def test_an_obstacle_outlasts_one_missed_scan_and_invalid_ones_but_not_two_missed_scans():
    perception, post = Perception(ROBOT), scan_scene([(2.0, 0.0, 0.1)])
    add_scans(perception, [post, scan_scene(), *[np.where(post < 3, math.nan, post)] * 5])
    assert len(get_obstacles(perception))
    add_scans(perception, [scan_scene()], 7)
    assert not len(get_obstacles(perception))


def test_a_walking_person_is_tracked_and_stays_tracked_after_stopping():
    def scan_legs(time):
        y, stride = -2 + time, 0.25 * math.sin(5.5 * time)
        return scan_scene([(2.9, y + stride, 0.06), (3.1, y - stride, 0.06), (1.5, -1.0, 0.06)], rng=rng)

    perception, rng = Perception(ROBOT), np.random.default_rng(0)
    (walking,) = add_scans(perception, [scan_legs(0.2 * step) for step in range(15)])
    assert walking[:4] == pytest.approx((3, 0.8, 0, 1), abs=0.25)
    (standing,) = add_scans(perception, [scan_legs(2.8) for _ in range(20)], 15)
    assert standing[:4] == pytest.approx((3, 0.8, 0, 0), abs=0.1)
    assert standing[4] > 2


@pytest.mark.parametrize(
    ("discs", "track_count"),
    [
        ([(2.0, 0.1, 0.06), (2.0, -0.1, 0.06)], 1),
        ([(2.0, 0.1, 0.02), (2.0, -0.1, 0.02)], 0),
        ([(2.0, 0.15, 0.09), (2.0, -0.15, 0.09)], 0),
        ([(2.0, 0.1, 0.06)], 0),
    ],
)
def test_a_pair_of_legs_is_a_person_without_moving_and_other_posts_are_not(discs, track_count):
    rng = np.random.default_rng(0)
    assert len(add_scans(Perception(ROBOT), [scan_scene(discs, rng=rng) for _ in range(15)])) == track_count


@given(st.lists(st.tuples(st.integers(-40, 40), st.integers(-40, 40)), min_size=2, max_size=6))
def test_a_rolling_window_keeps_exactly_the_cells_that_never_left_it(centres):
    window, (x, y) = RollingWindow(16, 1.0), centres[0]
    window.recentre(x, y)
    window.array[:] = 1
    for centre in centres:
        window.recentre(*centre)
    cells = [{(x + dx, y + dy) for dx in range(-8, 8) for dy in range(-8, 8)} for x, y in centres]
    assert {(x, y) for x, y in cells[-1] if window.array[y % 16, x % 16]} == set.intersection(*cells)


@given(YAWS, YAWS, st.booleans(), st.integers(1, 359))
def test_a_return_projects_back_onto_its_beam(robot_yaw, lidar_yaw, upside_down, beam):
    lidar = Lidar(name="a", x=0.1, yaw=lidar_yaw, upside_down=upside_down)
    scan, edges = Scan.from_ranges(np.full(361, 2.0), lidar), Footprint.from_robot(ROBOT).edges
    beams = Beams.from_scan(scan, lidar, edges, Pose(5e5, -6e6, robot_yaw), 0.0)
    assert locate_beam(beams.projection, *beams.endpoints[beam]) == pytest.approx((beam, 2), abs=0.01)


@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), max_size=6), METRES, METRES, YAWS)
def test_clearances_never_exceed_the_exact_distance(extra_corners, x, y, yaw):
    corners = np.round([(-0.2, -0.2), (0.2, -0.2), (0, 0.3), *extra_corners], 2)
    polygon = shapely.MultiPoint(corners).convex_hull
    footprint = Footprint.from_robot(RobotConfig(footprint=polygon.exterior.coords[:], lidars=ROBOT.lidars))
    distance = polygon.distance(shapely.Point(x, y))
    assert compute_distance(footprint.corners, x, y) == pytest.approx(distance, abs=1e-6)
    clearance = compute_clearance(footprint.edges, x, y)
    assert clearance <= distance + 1e-5
    assert clearance > -1e-5 or distance == 0
    moved = select_points(Pose(1.0, 2.0, yaw).to_outer(np.array([[x, y]])), (0.0, 0.0, 0.0), 99.0)
    assert compute_clearances(footprint.edges, 1.0, 2.0, yaw, moved, np.empty(1, np.float32)) == pytest.approx(
        clearance, abs=1e-4
    )
