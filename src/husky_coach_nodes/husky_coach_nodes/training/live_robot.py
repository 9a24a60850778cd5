"""The core's Robot and environment in real time, behind the guard: on a physical robot, or in a running Gazebo."""

import time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import DriverSettings, TeachingSettings
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.geometry import STILL, Velocity
from husky_coach_core.simulation.robot import SensorData
from husky_coach_core.task.environment import Info
from husky_coach_core.task.step import Observation, Outcome
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import names
from husky_coach_nodes.common.background_node import BackgroundNode
from husky_coach_nodes.common.faults import NotReadyError
from husky_coach_nodes.common.messages import NANOSECONDS
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError
from husky_coach_nodes.common.visualization import VisualizedEnv
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.hardware.gamepad import DeadManSwitch
from husky_coach_nodes.hardware.transforms import StaleInputError
from husky_coach_nodes.training.goals import OperatorGoals

SAMPLE_INTERVAL = 0.01  # seconds between samples of the published command
REST_SPEED = 0.05  # m/s and rad/s


class LiveRobot:
    """A robot that cannot be teleported. A stop by the guard counts as a contact."""

    def __init__(
        self, background: BackgroundNode, planner: LocalPlanner, driver: DriverSettings, teaching: TeachingSettings
    ) -> None:
        self._background, self._clock = background, background.node.get_clock()
        self._period = round(planner.robot.period * NANOSECONDS)
        self._dead_man = DeadManSwitch(background.node, teaching, lambda: planner.settings.stale_after)
        self.driver = RobotDriver(background.node, planner, driver, self._dead_man.get_stop_reason)
        self.driver.interlocks.callbacks.append(self._on_interlock)
        self._step_end = self._initial_stop_count = 0
        self.is_interrupted = False

    def get_stop_reason(self) -> str:
        """An empty string if the robot may move."""
        self._background.require_running()
        driver = self.driver
        return driver.sensors.get_stale_reason() or driver.interlocks.cause or self._dead_man.get_stop_reason()

    def place(self, episode: Episode, rng: np.random.Generator) -> None:
        """The episode starts where the robot already is."""
        self._pose, self._initial_stop_count, self.is_interrupted = episode.start, self.driver.guard_stop_count, False

    def command(self, velocity: Velocity) -> Velocity:
        """Block for one control period. Returns the mean of the commands that the guard published."""
        now = self._clock.now().nanoseconds
        # A step that starts less than half a period late keeps the original schedule.
        self._step_end = (self._step_end if 0 <= now - self._step_end < self._period / 2 else now) + self._period
        published = []
        if not self.is_interrupted:
            self.driver.drive(velocity)
        while not self.is_interrupted and (remaining := self._step_end - self._clock.now().nanoseconds) > 0:
            if SHUTDOWN_REQUESTED.is_set():
                raise ShutdownRequestedError
            published.append(self.driver.last_command)
            time.sleep(min(SAMPLE_INTERVAL, remaining / NANOSECONDS))
            self.is_interrupted |= bool(self.get_stop_reason())
        return Velocity(*np.mean(published or [STILL], axis=0).tolist())

    def sense(self) -> SensorData:
        """The current state. If an input is stale, the episode is interrupted and the last pose is repeated."""
        driver = self.driver
        try:
            self._pose = driver.sensors.get_state()[0]
        except StaleInputError:
            self.is_interrupted = True
        contact = driver.guard_stop_count > self._initial_stop_count
        return SensorData(self._pose, driver.sensors.velocity, driver.get_points(self._pose), contact)

    def _on_interlock(self) -> None:
        self.is_interrupted = True
        self._dead_man.require_release()


class LiveEnv(VisualizedEnv):
    """An interruption or a new goal truncates the episode, because the policy did not cause it."""

    def __init__(
        self, background: BackgroundNode, config: RunConfig, robot: LiveRobot, goals: tuple[float, ...]
    ) -> None:
        self._live_robot, self.driver = robot, robot.driver
        self._goals = OperatorGoals(
            background.node, self.driver.sensors.transforms, goals, config.episodes.goal_tolerance
        )
        self.driver.interlocks.callbacks.append(self._goals.clear_goal)
        super().__init__(config, robot, self._goals, background.node, names.ODOMETRY_FRAME)
        background.start(self.driver.stop)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Raises NotReadyError until the robot is at rest, may move, and has a goal."""
        self.driver.stop()
        if reason := self._live_robot.get_stop_reason() or self.driver.get_start_error():
            raise NotReadyError(reason)
        if max(map(abs, self.driver.sensors.velocity)) > REST_SPEED:
            raise NotReadyError("the robot is coming to rest")
        try:
            return super().reset(seed=seed)
        except StaleInputError as error:
            raise NotReadyError(error) from error

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        """Stops the robot when the episode ends or an exception occurs."""
        try:
            observation, reward, terminated, truncated, info = super().step(action)
        except BaseException:
            self.driver.stop()
            raise
        if terminated or truncated:
            self._goals.complete_goal(self.episode.goal)
        elif self._live_robot.is_interrupted or self._goals.goal != self.episode.goal:
            truncated, info["outcome"] = True, Outcome.TIMEOUT
        if terminated or truncated:
            self.driver.stop()
        return observation, reward, terminated, truncated, info
