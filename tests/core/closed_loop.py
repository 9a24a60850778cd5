"""Drives a LocalPlanner in the simulator, with a hook that alters what the sensors report."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from support import HUSKY, build_room

from husky_coach_core import LocalPlanner, PlannerStatus
from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.world.episodes import Episode

FRONT_LIDAR = RobotConfig(lidars=[{"name": "front", "x": 0.35}])


@dataclass
class Trace:
    planner: LocalPlanner
    poses: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    min_clearance: float = math.inf

    @property
    def status(self):
        return self.planner.get_status()

    @property
    def duration(self):
        return len(self.commands) / self.planner.control_rate

    @property
    def positions(self):
        return np.array(self.poses)[:, :2]


build_world = partial(build_room, side=12.0)


def build_wall_with_door(width, x=0.0, centre=0.0):
    return (x - 0.05, -50, x + 0.05, centre - width / 2), (x - 0.05, centre + width / 2, x + 0.05, 50)


def run_closed_loop(
    world,
    start,
    goal=None,
    *,
    command=None,
    source="expert",
    robot=HUSKY,
    timeout=40.0,
    path=None,
    seed=0,
    alter_ranges=None,
    alter_velocity=None,
    offset=(0, 0),
    pedestrians=(),
    simulation=None,
    **settings,
):
    """Until the goal is reached or fails, the robot touches something, or `timeout` passes.

    With `command`, a pair or a function of the step, only the guard drives. `alter_ranges(ranges, lidar_index, step,
    pose)` returns what a lidar reports. The planner's frame is the world's plus `offset`.
    """
    planner = LocalPlanner.load(source, robot, **settings)
    simulator = Simulator(robot, SimulationConfig(fixed_delay=0.04, max_scan_age=0.025, **simulation or {}))
    simulator.place(Episode(world, Pose(*start), Point(0, 0), pedestrians=pedestrians), np.random.default_rng(seed))
    trace = Trace(planner)

    def shift(pose):
        return pose[0] + offset[0], pose[1] + offset[1], *pose[2:]

    for step in range(round(timeout * planner.control_rate)):
        data = simulator.sense()
        trace.poses.append(data.pose)
        trace.min_clearance = min(trace.min_clearance, data.clearance)
        if data.contact or trace.status is PlannerStatus.GOAL_REACHED or planner.get_report().has_failed:
            break
        for index, (scan, pose, timestamp) in enumerate(data.scans):
            ranges = alter_ranges(scan.ranges, index, step, pose) if alter_ranges else scan.ranges
            planner.add_scan(index, replace(scan, ranges=ranges), shift(pose), timestamp)
        state = shift(data.odometry_pose), alter_velocity(data.velocity) if alter_velocity else data.velocity
        if command is None:
            trace.commands.append(planner.compute_velocity_command(*state, shift(goal), data.timestamp, path))
        else:
            requested = command(step) if callable(command) else command
            trace.commands.append(planner.filter_command(*state, requested, data.timestamp))
        simulator.command(trace.commands[-1])
    return trace


def assert_arrives(trace, goal):
    assert trace.status is PlannerStatus.GOAL_REACHED, trace.planner.get_report()
    assert math.dist(trace.poses[-1].position, goal[:2]) <= trace.planner.settings.goal_tolerance
    assert trace.min_clearance > 0
