"""One drive in the real Gazebo, compared with the built-in simulator."""

import itertools
import math
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from gazebo_cli import Gazebo, schedule_command, wait_until

from husky_coach_bringup.config_generation.model import Timing, write_robot, write_world
from husky_coach_bringup.layout import GeneratedFiles
from husky_coach_core.config import Lidar, PeopleConfig, RobotConfig, SimulationConfig
from husky_coach_core.config.robot_file import get_scan_topic
from husky_coach_core.geometry import Point, Pose, Velocity, wrap_angle
from husky_coach_core.sensing.scan import Mount, Scan
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.grid import World
from husky_coach_nodes.common import names
from husky_coach_nodes.simulation.scan_check import compute_range_errors

pytestmark = pytest.mark.skipif(not (shutil.which("gz") and shutil.which("Xvfb")), reason="needs gz and Xvfb")

INVERTED_LIDAR = Lidar(name="hanging", x=0.4, height=0.6, yaw=0.3, upside_down=True, field_of_view=math.pi, beams=721)
ROBOT = RobotConfig(lidars=(*RobotConfig().lidars, INVERTED_LIDAR))
START = Pose(4.0, 4.0, 0.0)
FIRST_PERIOD = 10  # the control period at which the drive begins; each leg is whole seconds
SEGMENTS = [(Velocity(1.0, 0.0), 10), (Velocity(0.0, 1.0), 10), (Velocity(0.5, 0.5), 10), (Velocity(-1.0, 0.0), 60)]


def create_room():
    free = np.ones((220, 280), bool)
    free[150:170, 30:60] = free[20:30, 150:250] = False
    free[np.hypot(*(np.indices(free.shape) - np.array([180, 220])[:, None, None])) < 14] = False
    return World.from_free_cells("room", free, 0.05, Point(0, 0))


def parse_pose(odometry):
    position, turn = odometry["pose"]["position"], odometry["pose"]["orientation"]
    return Pose(position["x"], position["y"], 2 * math.atan2(turn.get("z", 0), turn.get("w", 0)))


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    files, world, timing = (
        GeneratedFiles(tmp_path_factory.mktemp("gazebo")),
        create_room(),
        Timing.lockstep(ROBOT)._replace(real_time_factor=2.0),
    )
    write_robot(files, ROBOT, timing, gui=False)
    write_world(files, ROBOT, timing, world, START, PeopleConfig(), gui=False)
    scans = [get_scan_topic(lidar) for lidar in ROBOT.lidars]
    changes = list(itertools.accumulate((periods for _, periods in SEGMENTS), initial=FIRST_PERIOD))
    for period, (command, _) in zip(changes, SEGMENTS, strict=False):
        schedule_command(files.world, round(period * ROBOT.period), command)
    with ExitStack() as stack:
        gazebo = Gazebo(stack, files, [names.ODOMETRY, names.CONTACTS, *scans])
        gazebo.wait_for_scans(scans)
        wait_until("answer", gazebo.unpause)
        wait_until("last odometry", lambda: changes[-1] in gazebo.read_messages(names.ODOMETRY))
        received = {topic: gazebo.read_messages(topic) for topic in (names.ODOMETRY, names.CONTACTS, *scans)}
    return SimpleNamespace(world=world, received=received, odometry=received[names.ODOMETRY])


def test_velocities_match_builtin_simulator_within_slip(drive):
    simulator = Simulator(ROBOT, SimulationConfig(speed_error=0, max_delay=0, velocity_noise=0))
    simulator.place(Episode(drive.world, START, Point(0, 0)), np.random.default_rng(0))
    period = FIRST_PERIOD
    # Straight runs and turns on the spot reach the command. On an arc, the wheels slip by 15%.
    for (command, periods), fraction in zip(SEGMENTS, (1.0, 1.0, 0.85), strict=False):
        for _ in range(periods):
            simulator.command(command)
        period += periods
        before, after = parse_pose(drive.odometry[period - 1]), parse_pose(drive.odometry[period])
        measured = np.array([before.to_local(after.position).x, wrap_angle(after.yaw - before.yaw)]) / ROBOT.period
        assert measured == pytest.approx(fraction * np.array(simulator.sense().velocity), abs=0.025)


def test_acceleration_matches_limit_within_slip(drive):
    positions = [parse_pose(drive.odometry[period]).x for period in range(FIRST_PERIOD, FIRST_PERIOD + 10)]
    fraction = np.diff(positions, 2).max() / ROBOT.period**2 / ROBOT.max_acceleration
    assert 1 - SimulationConfig().speed_error < fraction <= 1


@pytest.mark.parametrize("lidar", ROBOT.lidars, ids=lambda lidar: lidar.name)
def test_ranges_match_builtin_simulator(drive, lidar):
    errors = []
    for period in range(FIRST_PERIOD + 1, FIRST_PERIOD + 30):
        message = drive.received[get_scan_topic(lidar)][period]
        geometry = (message[key] for key in ("angleMin", "angleStep", "rangeMin", "rangeMax"))
        scan = Scan(np.array(message["ranges"], float), *geometry, Mount.from_lidar(lidar))
        errors.append(compute_range_errors(scan, parse_pose(drive.odometry[period]), drive.world))
    assert (message["frame"], len(scan.ranges)) == (names.get_lidar_frame(lidar), lidar.beams)
    assert np.median(errors) < 0.012  # the noise alone gives 0.007
    assert np.quantile(errors, 0.98) < 0.05


def assert_contact_at_wall(world, robot, odometry, contacts):
    def compute_clearance(period):
        pose = tuple(parse_pose(odometry[period]))
        return compute_map_clearance(world.cells_to_obstacle, world.placement, pose, np.array(robot.corners), 1.0)

    contact_period = math.ceil(min(contacts))
    assert compute_clearance(contact_period - 1) > 0
    assert compute_clearance(contact_period) < 0.01


def test_contact_begins_when_the_footprint_reaches_a_wall(drive):
    assert_contact_at_wall(drive.world, ROBOT, drive.odometry, drive.received[names.CONTACTS])


@pytest.mark.parametrize(
    "shape",
    [{"footprint": [(-0.5, -0.34), (0.5, -0.34), (0.9, 0), (0.5, 0.34), (-0.5, 0.34)]}, {"radius": 0.7}],
    ids=["polygon", "circle"],
)
def test_contact_uses_polygonal_or_circular_footprint(tmp_path, shape):
    robot, world, files = (
        RobotConfig(**shape, lidars=[Lidar(name="one", beams=10)]),
        create_room(),
        GeneratedFiles(tmp_path),
    )
    timing = Timing.lockstep(robot)._replace(real_time_factor=2.0)
    write_robot(files, robot, timing, gui=False)
    write_world(files, robot, timing, world, Pose(12.5, 4.0, 0.0), PeopleConfig(), gui=False)
    schedule_command(files.world, 2, Velocity(0.5, 0.0))
    with ExitStack() as stack:
        gazebo = Gazebo(stack, files, [names.ODOMETRY, names.CONTACTS])
        wait_until("response", gazebo.unpause)
        wait_until("contact", lambda: gazebo.read_messages(names.CONTACTS))
        contacts = gazebo.read_messages(names.CONTACTS)
        wait_until("odometry", lambda: max(gazebo.read_messages(names.ODOMETRY), default=0) > min(contacts) + 1)
        assert_contact_at_wall(world, robot, gazebo.read_messages(names.ODOMETRY), contacts)
