"""One robot behind the interface of `TrajectoryVectorEnv`, driven through the whole of `LocalPlanner`.

The robot may be simulated, in Gazebo or real. Its features come from the real occupancy grid and tracker.
"""

import math
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, create_empty_array
from numpy.typing import NDArray

from husky_coach_core.config import PlannerSettings, TaskConfig
from husky_coach_core.control.expert import ExpertPolicy
from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.control.point_driver import add_virtual_scan, use_virtual_lidar
from husky_coach_core.control.trajectory_controller import Decision, rank_commands
from husky_coach_core.geometry import Floats, Velocity
from husky_coach_core.planning.features import compute_features
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.sensing.scan import clearance
from husky_coach_core.simulation.robot import SensorData
from husky_coach_core.task.environment import Environment, Info, NavigationEnv
from husky_coach_core.task.norms import SIDE_SIGNS
from husky_coach_core.task.step import Observation, Outcome
from husky_coach_core.task.trajectory_env import compute_corrections, find_driven_samples, make_trajectory_spaces
from husky_coach_core.task.travel_reward import TRAVEL_TIME, WEIGHTS, get_weights, measure_step
from husky_coach_core.task.vector_env import Arrays


class PlannerEnv(VectorEnv[Arrays, Floats, NDArray[Any]]):
    """`num_envs` is 1. `info["outcome"]` is that of `env`, which must be reset after each episode.

    When the planner needs no policy, as in the final approach, the observation is zero and the action is ignored.
    """

    metadata = {"autoreset_mode": AutoresetMode.DISABLED}  # noqa: RUF012 (as Gymnasium declares it)
    num_envs = 1
    sensor_data: SensorData

    def __init__(self, env: Environment, task: TaskConfig) -> None:
        self.env, self._task = env, task
        self._planner: LocalPlanner | None = None
        self._decision: Decision | None = None
        self.single_observation_space, self.single_action_space = single_spaces = make_trajectory_spaces()
        self.observation_space, self.action_space = (batch_space(space, 1) for space in single_spaces)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        """Starts an episode of `env`."""
        self._read_sensors(*self.env.reset(seed=seed, options=options))
        if self._planner is None:
            robot = self._task.robot if self.sensor_data.scans else use_virtual_lidar(self._task.robot)
            self._planner = LocalPlanner(
                ExpertPolicy(), robot, PlannerSettings(infer_drivetrain=self._task.simulation.has_drivetrain_family)
            )
        self._planner.reset()
        self._step_count = 0
        return self._observe(self._planner), {}

    def step(self, actions: Floats) -> tuple[Arrays, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Drives the cheapest sample that the guard allows."""
        assert self._planner, "reset must be called first"
        planner, before, limits = self._planner, self.sensor_data, np.array(self._task.robot.limits)
        command, signs, sample = planner.previous_command, np.zeros(2, np.int8), np.argmin(actions[0])
        if decision := self._decision:
            commands, costs = decision.trajectories.commands, np.asarray(actions[0], np.float64)
            command = decision.snapshot.select_command(rank_commands(commands, costs)).command
            sample = find_driven_samples(commands[None], costs[None], np.array([command]))[0]
            command = planner.compensator.compute_command(command) if planner.compensator else command
            signs = compute_corrections(commands[costs.argmin()] / limits, commands[decision.costs.argmin()] / limits)
        observation, _, terminated, truncated, info = self.env.step(command)
        self._read_sensors(observation, info)
        planner.previous_command = applied = Velocity(*map(float, info["applied"]))
        if planner.compensator:
            planner.compensator.history.add(applied, self._timestamp)
        data, terms, self._step_count = self.sensor_data, info["reward_terms"], self._step_count + 1
        least = min(data.clearance, clearance(data.points, self._task.robot.half_size)) * (not data.contact)
        if self._task.reward == TRAVEL_TIME:
            terms = self._compute_reward_terms(planner, before, applied, least)
        observations = self._observe(planner)
        truncated |= planner.get_report().has_failed and not terminated
        outcome = Outcome.TIMEOUT if truncated else info["outcome"]
        values: dict[str, Any] = {"correction": signs, "sample": sample, "applied": applied, "clearance": least}
        values["is_success"] = outcome is Outcome.SUCCESS
        batched: dict[str, Any] = {key: np.array([value]) for key, value in values.items()}
        batched |= {"outcome": outcome, "reward_terms": {name: np.array([term]) for name, term in terms.items()}}
        return observations, np.array([sum(terms.values())]), np.array([terminated]), np.array([truncated]), batched

    def _read_sensors(self, observation: Observation, info: Info) -> None:
        """An environment in another process gives only points, and no scans."""
        if isinstance(env := self.env.unwrapped, NavigationEnv):
            self.sensor_data = env.sensor_data
        else:
            velocity, contact = Velocity(*observation["velocity"].tolist()), info.get("outcome") is Outcome.COLLISION
            self.sensor_data = SensorData(info["pose"], velocity, observation["points"], contact, info["people"])

    def _observe(self, planner: LocalPlanner) -> Arrays:
        data, robot = self.sensor_data, self._task.robot
        pose, timestamp = data.odometry_pose or data.pose, data.timestamp
        for lidar_index, stamped_scan in enumerate(data.scans):
            planner.add_scan(lidar_index, *stamped_scan)
        if not data.scans:
            add_virtual_scan(planner, data.points, pose, timestamp := self._step_count * robot.period)
        goal = pose.to_outer(np.array(data.pose.to_local(self.env.get_wrapper_attr("episode").goal)))
        controller, self._previous_command = planner.navigator.controller, planner.previous_command
        last_decision = controller.decision
        planner.compute_velocity_command(pose, data.velocity, goal, timestamp)
        self._timestamp = timestamp
        observations: Any = create_empty_array(self.single_observation_space, 1)
        self._decision = decision = None if controller.decision is last_decision else controller.decision
        if decision:
            observations["features"][0] = compute_features(decision.trajectories, decision.shared)
            observations["commands"][0] = decision.trajectories.commands / robot.limits
        return Arrays(observations)

    def _compute_reward_terms(
        self, planner: LocalPlanner, before: SensorData, applied: Velocity, least: float
    ) -> dict[str, float]:
        """Progress is measured on the cost-to-go that the step was chosen by."""
        data, task, cost, progress = self.sensor_data, self._task, planner.navigator.cost_to_go.heading_cost, 0.0
        if cost:
            start, end = (cost.get_seconds(sample.odometry_pose or sample.pose) for sample in (before, data))
            progress = start - end if math.isfinite(start + end) else 0.0
        people = transform_people(data.people, data.pose)
        gaps = [clearance(person[None, :2], task.robot.half_size) - task.people.radius for person in people]
        measures = measure_step(
            progress,
            (float(data.velocity.v), float(data.velocity.w)),
            (applied.v - self._previous_command.v, applied.w - self._previous_command.w),
            (float(least), max(min(gaps, default=math.inf), 1e-3)),
            people,
            math.dist(data.pose.position, self.env.get_wrapper_attr("episode").goal),
            (*task.robot.limits, task.robot.period, SIDE_SIGNS[task.people.side]),
        )
        return dict(zip(WEIGHTS, (get_weights(task) * measures).tolist(), strict=True))
