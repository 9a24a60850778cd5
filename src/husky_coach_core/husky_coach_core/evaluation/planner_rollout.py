"""Runs episodes with a `LocalPlanner`, which gets only raw scans, odometry and the goal, as on a robot."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from husky_coach_core.config import TaskConfig
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.evaluation.rollout import Rollout
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.evaluation.timeouts import compute_timeout
from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.simulation.robot import SensorData
from husky_coach_core.task.environment import NavigationEnv, simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.configuration_space import find_global_path
from husky_coach_core.world.episodes import Episode


def run_planner_episode(
    env: NavigationEnv, planner: LocalPlanner, seed: int, episode: Episode | None = None, *, global_path: bool = False
) -> EpisodeResult:
    """One episode, which also ends if the planner aborts the goal. `global_path` gives it a path on the true map."""
    rollout = Rollout(env, seed, episode)
    env.max_steps = round(compute_timeout(env.episode, env.task, planner.settings) * env.task.robot.control_rate)
    planner.reset()
    path = find_global_path(env.episode, env.task) if global_path else env.episode.path
    goal = np.array(env.episode.goal)
    while rollout.is_running:
        data = env.sensor_data
        for lidar_index, stamped_scan in enumerate(data.scans):
            planner.add_scan(lidar_index, *stamped_scan)
        command = planner.compute_velocity_command(
            data.odometry_pose or data.pose,
            data.velocity,
            _transform_to_odometry(goal, data),
            data.timestamp,
            path=None if path is None else _transform_to_odometry(path, data),
        )
        rollout.step(command)
        if rollout.is_running and (report := planner.get_report()).has_failed:
            return replace(rollout.get_result(), outcome=Outcome.ABORTED, reason=report.message)
    result = rollout.get_result()
    if result.outcome is Outcome.TIMEOUT:
        return replace(result, reason=f"{result.reason}; planner status: {planner.get_report().message}")
    return result


def run_random_episodes(
    task: TaskConfig, policy: PolicyFile, count: int, stream: SeedStream = SeedStream.EVALUATION
) -> Iterator[EpisodeResult]:
    """The first `count` episodes of `stream` in the task's world, with the planner's default settings."""
    env, planner = simulated_env(task), LocalPlanner.load(policy, task.robot)
    for index in range(count):
        yield run_planner_episode(env, planner, stream.get_seed(0, index))


def _transform_to_odometry(positions: Floats, data: SensorData) -> Floats:
    """Positions of the map in the drifting odometry frame, as a localised robot's transform gives them."""
    if data.odometry_pose is None:
        return positions
    (x, y, yaw), true_pose = data.odometry_pose, data.pose
    return Pose(x, y, yaw - true_pose.yaw).to_outer(positions - true_pose.position)
