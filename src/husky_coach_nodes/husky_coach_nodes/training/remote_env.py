"""The core's Environment, implemented by the services of `episode_supervisor`."""

from typing import Any

import numpy as np
from husky_coach_interfaces.srv import ResetEpisode, StepEpisode
from numpy.typing import ArrayLike

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import TaskConfig
from husky_coach_core.task.environment import Environment, Info, make_spaces
from husky_coach_core.task.step import Observation, Outcome
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import messages, names
from husky_coach_nodes.common.run_config import TASK_SECTIONS, serialize_sections
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.training.node_client import NodeClient


class RemoteEnv(Environment):
    """Observations and rewards are computed by the supervisor."""

    episode: Episode  # without its world, which the supervisor keeps

    def __init__(self, client: SyncClient, task: TaskConfig) -> None:
        self._supervisor = NodeClient(
            client, "episode_supervisor", {names.RESET: ResetEpisode, names.STEP: StepEpisode}
        )
        self._settings = serialize_sections(task, TASK_SECTIONS)
        self.observation_space, self.action_space = make_spaces(task.robot)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start the episode that `seed` selects. `options` are not supported."""
        if options:
            raise InputError("episode_supervisor samples its own episodes: give only a seed")
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        response = self._supervisor.call(names.RESET, ResetEpisode.Request(seed=seed, settings=self._settings))
        self.episode = messages.from_episode_msg(response.episode, None)
        return messages.from_observation_msg(response.observation), self._get_episode_info(response)

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        """Apply the command (v, w) for one control period."""
        request = StepEpisode.Request(command=messages.to_velocity_msg(np.asarray(action)))
        response = self._supervisor.call(names.STEP, request)
        info = self._get_episode_info(response) | {
            "applied": messages.from_velocity_msg(response.applied),
            "outcome": Outcome(response.outcome),
            "reward_terms": messages.from_named_values_msg(response.reward_terms),
            "costs": messages.from_named_values_msg(response.costs),
        }
        observation = messages.from_observation_msg(response.observation)
        return observation, response.reward, response.terminated, response.truncated, info

    def _get_episode_info(self, response: ResetEpisode.Response | StepEpisode.Response) -> Info:
        return {
            "pose": messages.from_pose2d_msg(response.pose),
            "start": self.episode.start,
            "goal": self.episode.goal,
            "people": messages.from_people_msg(response.people),
        }
