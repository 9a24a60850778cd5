import math

import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from support import HUSKY, IDEAL_SIMULATION, build_footprint, build_obstacle_index, build_room, compute_distance_to

from husky_coach_core.config import Lidar, RobotConfig, SimulationConfig
from husky_coach_core.geometry import Point, Pose, Velocity
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World

SEEDS = st.integers(0, 2**32)
EMPTY = build_room()
ROBOTS = st.sampled_from(
    [
        RobotConfig(lidars=[Lidar(name="a", beams=2)], **shape)
        for shape in (
            {},
            {"radius": 0.3},
            {"footprint": [(-0.7, -0.275), (0.5, -0.275), (0.5, 0.275), (-0.7, 0.275)]},
            {"footprint": [(0.6, 0.05), (-0.2, 0.4), (-0.3, -0.2)]},
        )
    ]
)


def make_simulator(world, pose=(0, 0, 0), robot=HUSKY, config=IDEAL_SIMULATION, seed=0):
    simulator = Simulator(robot, config)
    simulator.place(Episode(world, Pose(*pose), Point(5, 5)), np.random.default_rng(seed))
    return simulator


def run_command(simulator, command, steps):
    for _ in range(steps):
        simulator.command(Velocity(*command))
    return simulator.sense()


def sample_world(seed):
    rng = np.random.default_rng(seed)
    world = World.from_free_cells("sample_world", rng.random((60, 60)) > 0.004, rng.uniform(0.07, 0.12), Point(-2, -2))
    return world, (*rng.uniform(-1.5, 2, 2), rng.uniform(-4, 4))


@given(SEEDS)
def test_ranges_agree_with_exact_geometry(seed):
    world, pose = sample_world(seed)
    robot = RobotConfig(lidars=[Lidar(name="a", x=0.1, y=0.25, yaw=1, beams=25, range_max=3, range_noise=0)])
    scan, walls = make_simulator(world, pose, robot).sense().scans[0].scan, build_obstacle_index(world)
    origin = Pose(*pose).to_outer(np.array([[0.1, 0.25]]))[0]
    for measured, angle in zip(scan.ranges, pose[2] + 1 + np.radians(np.linspace(-135, 135, 25)), strict=True):
        ray = shapely.LineString([origin, origin + 3 * np.array([math.cos(angle), math.sin(angle)])])
        hits = shapely.intersection(walls.geometries[walls.query(ray, "intersects")], ray)
        assert measured == pytest.approx(shapely.distance(hits, shapely.Point(origin)).min(initial=math.inf), abs=1e-6)


@given(SEEDS, ROBOTS)
def test_contact_and_clearance_agree_with_exact_geometry(seed, robot):
    world, pose = sample_world(seed)
    data, expected = (
        make_simulator(world, pose, robot).sense(),
        compute_distance_to(build_obstacle_index(world), build_footprint(pose, robot)),
    )
    assert data.contact == (expected == 0)
    assert data.clearance == pytest.approx(min(expected, 0.5), abs=1e-6)


@given(SEEDS, ROBOTS, st.floats(-1, 1), st.floats(-1, 1))
def test_a_moving_robot_stops_at_its_first_contact(seed, robot, v, w):
    world, pose = sample_world(seed)
    simulator, walls = make_simulator(world, pose, robot), build_obstacle_index(world)
    data = simulator.sense()
    for _ in range(15):
        distance = compute_distance_to(walls, build_footprint(data.pose, robot))
        assert data.contact == (distance == 0)
        assert data.clearance <= distance + 1e-6
        if data.contact:
            break
        data = run_command(simulator, (v, w), 1)
        assert compute_distance_to(walls, build_footprint(data.pose, robot).buffer(-0.006)) > 0


@given(st.floats(5, 20), st.floats(-0.5, 0.5))
@example(20, 0)
def test_a_fast_robot_cannot_pass_through_a_thin_wall(speed, yaw):
    fast_robot = RobotConfig(
        length=0.1, width=0.1, max_speed=20, max_acceleration=1e4, lidars=[Lidar(name="a", beams=2)]
    )
    data = run_command(make_simulator(build_room((0.5, -8, 0.55, 8)), (0, 0, yaw), fast_robot), (speed, 0), 1)
    assert data.contact
    assert data.pose.x < 0.5


def test_acceleration_is_limited():
    data = run_command(make_simulator(EMPTY), (1, 0), 3)
    assert (data.velocity.v, data.pose.x) == pytest.approx((0.6, 0.18))
    data = run_command(make_simulator(EMPTY), (0, -1), 10)
    assert (data.velocity.w, data.pose.yaw) == pytest.approx((-1, -1.5), abs=1e-4)


def test_speed_error_and_delay_cover_their_ranges():
    def measure_speeds(config, steps):
        return [
            run_command(make_simulator(EMPTY, config=config, seed=seed), (1, 0), steps).velocity.v
            for seed in range(100)
        ]

    speeds = measure_speeds(SimulationConfig(max_delay=0, velocity_noise=0), 6)
    assert 0.85 <= min(speeds) < 0.87 < 1.13 < max(speeds) <= 1.15
    speeds = measure_speeds(SimulationConfig(max_delay=0.5, speed_error=0, velocity_noise=0), 4)
    assert 0.3 <= min(speeds) < 0.33 < 0.77 < max(speeds) <= 0.8


def test_both_hokuyos_see_the_room_with_a_centimetre_of_noise():
    cloud = make_simulator(EMPTY).sense().points
    error = np.abs(cloud).max(axis=1) - 8
    assert len(cloud) == 2 * 1081
    assert abs(error.mean()) < 0.001
    assert 0.007 < error.std() < 0.01


def make_faulty(world=EMPTY, robot=HUSKY, seed=0, **faults):
    return make_simulator(world, robot=robot, config=IDEAL_SIMULATION.model_copy(update=faults), seed=seed)


def get_ranges(simulator, scan_count=1):
    return np.concatenate([stamped.scan.ranges for _ in range(scan_count) for stamped in simulator.sense().scans])


def test_a_fixed_delay_replaces_the_random_one():
    assert run_command(make_faulty(max_delay=1, fixed_delay=0.04), (1, 0), 1).velocity.v == pytest.approx(0.16)


def test_dust_and_dropouts_affect_their_fractions_of_the_beams():
    ranges = get_ranges(make_faulty(dust=0.01), 10)
    dust = ranges[ranges < 7]
    assert len(dust) / len(ranges) == pytest.approx(0.01, abs=0.002)
    assert (dust.min(), dust.max()) == pytest.approx((0.3, 4), abs=0.15)
    assert np.isnan(get_ranges(make_faulty(dropouts=0.3), 10)).mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(("dark_range", "expected"), [(None, math.nan), (0.004, 0.004)])
def test_a_dark_post_gives_invalid_ranges_and_hides_the_wall(dark_range, expected):
    world = build_room((2, -0.05, 2.1, 0.05))
    hits_post = get_ranges(make_faulty(world)) < 3
    ranges = get_ranges(make_faulty(world, dark_objects=1, dark_range=dark_range))
    assert hits_post.sum() > 10
    np.testing.assert_array_equal(ranges[hits_post], expected)
    assert ranges[~hits_post].min() > 7


@pytest.mark.parametrize(("no_echo_codes", "expected"), [(False, math.inf), (True, 0.001)])
def test_open_ground_reads_the_no_echo_value(no_echo_codes, expected):
    robot = RobotConfig(lidars=[Lidar(name="a", range_max=3.5)])
    np.testing.assert_array_equal(get_ranges(make_faulty(robot=robot, no_echo_codes=no_echo_codes)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_odometry_drifts_by_a_fraction_of_distance_and_of_rotation(seed):
    data = run_command(make_faulty(odometry_drift=0.03, seed=seed), (1, 0), 20)
    assert abs(data.odometry_pose.x / data.pose.x - 1) == pytest.approx(0.03)
    data = run_command(make_faulty(odometry_drift=0.03, seed=seed), (0, 1), 15)
    assert abs(data.odometry_pose.yaw / data.pose.yaw - 1) == pytest.approx(0.03)


def test_each_scan_matches_the_pose_at_its_own_timestamp():
    lidars = [Lidar(name=name, beams=3, range_noise=0) for name in "ab"]
    data = run_command(make_faulty(robot=RobotConfig(lidars=lidars), max_scan_age=0.025), (1, 0), 10)
    assert data.scans[0].timestamp != data.scans[1].timestamp
    for scan, pose, timestamp in data.scans:
        assert 0 < data.timestamp - timestamp < 0.025
        assert data.pose.x - pose.x == pytest.approx(data.timestamp - timestamp)
        assert scan.ranges[1] == pytest.approx(8 - pose.x, abs=1e-5)
