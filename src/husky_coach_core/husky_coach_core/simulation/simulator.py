"""A differential-drive robot with lidars on an occupancy grid."""

import math
from collections import deque

import numpy as np

from husky_coach_core.config import RobotConfig, SimulationConfig
from husky_coach_core.geometry import NOBODY, STILL, Pose, Velocity, wrap_angle
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.robot.motion import State
from husky_coach_core.sensing.scan import scan_to_points
from husky_coach_core.simulation.kinematics import MAX_CLEARANCE, integrate_motion, sample_drive
from husky_coach_core.simulation.lidar import SimulatedLidar, sample_dark_cells
from husky_coach_core.simulation.odometry import Odometry
from husky_coach_core.simulation.pedestrians import Crowd
from husky_coach_core.simulation.robot import SensorData, StampedScan
from husky_coach_core.world.collision import compute_map_clearance
from husky_coach_core.world.episodes import Episode


class Simulator:
    """The built-in `Robot`. Each episode samples its own speed error and command delay, and starts at time 0."""

    def __init__(self, robot: RobotConfig, config: SimulationConfig, max_beams: int | None = None) -> None:
        self._robot, self._config, footprint = robot, config, Footprint.from_robot(robot)
        self._footprint = footprint.corners, footprint.circumscribed_radius
        self._lidars = [SimulatedLidar(lidar, config, max_beams) for lidar in robot.lidars]

    def place(self, episode: Episode, rng: np.random.Generator) -> None:
        """Come to rest at the episode's start."""
        assert episode.world is not None, "the simulator needs a world"
        config, world = self._config, episode.world
        self._world, self._rng, self._step_count = world, rng, 0
        self._map = world.cells_to_obstacle, world.placement
        x, y, yaw = map(float, episode.start)
        self._state: State = x, y, yaw, 0.0, 0.0

        self._model, delay = sample_drive(self._robot, config, episode.drivetrain, rng)
        period_count, self._switch_time = divmod(delay, self._robot.period)
        self._pending_commands = deque([STILL] * (int(period_count) + 1))

        self._odometry = Odometry(Pose(x, y, yaw), config.odometry_drift, rng)
        self._dark_cells = sample_dark_cells(world, config.dark_objects, rng) if config.dark_objects else None
        self._crowd = Crowd(episode, self._robot) if episode.pedestrians else None
        self._clearance = compute_map_clearance(*self._map, (x, y, yaw), self._footprint[0], MAX_CLEARANCE)
        self._min_map_clearance, self._min_person_clearance = self._clearance, math.inf
        self._scan_origins = [(0.0, self._pose, self._odometry.pose)] * len(self._lidars)  # age, true pose, odometry

    def command(self, velocity: Velocity) -> Velocity:
        """Drive for one control period, or until the footprint touches the map."""
        period = self._robot.period
        self._pending_commands.append(velocity)
        previous, current = self._pending_commands.popleft(), self._pending_commands[0]
        if self._crowd:
            self._crowd.step(self._pose, Velocity(*self._state[3:]))

        scan_times = [period] * len(self._lidars)
        if max_age := min(self._config.max_scan_age, period):
            scan_times = (period - self._rng.uniform(0, max_age, len(self._lidars))).tolist()
        origins, start_time, self._min_map_clearance = {}, 0.0, math.inf
        for end_time in sorted({self._switch_time, *scan_times, period}):
            if end_time > start_time and self._min_map_clearance > 0:
                self._integrate(previous if end_time <= self._switch_time else current, end_time - start_time)
            origins[end_time], start_time = (period - end_time, self._pose, self._odometry.pose), end_time
        self._scan_origins = [origins[time] for time in scan_times]

        self._step_count += 1
        if self._crowd:
            self._min_person_clearance = self._crowd.compute_clearance(self._pose)
        return velocity

    def sense(self) -> SensorData:
        """Scans and odometry, with new noise at each call."""
        timestamp, scans = self._step_count * self._robot.period, []
        for lidar, (age, pose, odometry_pose) in zip(self._lidars, self._scan_origins, strict=True):
            discs = self._crowd.get_visible_discs(age) if self._crowd else None
            scan = lidar.simulate_scan(self._world, pose, self._rng, discs, self._dark_cells)
            scans.append(StampedScan(scan, odometry_pose, timestamp - age))
        x, y, yaw, v, w = self._state
        v_noise, w_noise = self._rng.normal(0, self._config.velocity_noise, 2).tolist()
        clearance = min(self._min_map_clearance, self._min_person_clearance)
        return SensorData(
            pose=Pose(x, y, wrap_angle(yaw)),
            velocity=self._odometry.measure_velocity(v + v_noise, w + w_noise),
            points=np.concatenate([scan_to_points(stamped.scan, self._robot.half_size) for stamped in scans]),
            contact=clearance == 0,
            people=self._crowd.people if self._crowd else NOBODY,
            scans=tuple(scans),
            timestamp=timestamp,
            odometry_pose=self._odometry.pose,
            clearance=clearance,
            person_contact=self._min_person_clearance == 0 < self._min_map_clearance,
        )

    @property
    def _pose(self) -> Pose:
        return Pose(*self._state[:3])

    def _integrate(self, command: Velocity, duration: float) -> None:
        target = float(command.v), float(command.w)
        self._state, self._clearance, min_clearance = integrate_motion(
            self._map, self._footprint, self._model, self._state, target, duration, self._clearance
        )
        self._min_map_clearance = min(self._min_map_clearance, min_clearance)
        self._odometry.update(self._pose)
