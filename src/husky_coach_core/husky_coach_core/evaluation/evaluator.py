"""Runs an evaluation's episodes in the built-in simulator, with every lidar beam, on one or more cores."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import joblib

from husky_coach_core.control.local_planner import LocalPlanner
from husky_coach_core.control.policy import Policy
from husky_coach_core.evaluation.planner_rollout import run_planner_episode
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.evaluation.rollout import run_policy_episode
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.evaluation.setup import EvaluationSetup
from husky_coach_core.geometry import NOBODY
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.configuration_space import compute_path_length, find_global_path
from husky_coach_core.world.endpoints import find_endpoint_error
from husky_coach_core.world.episodes import Episode

MIN_EPISODES_PER_WORKER = 5  # fewer do not repay the start of a process


class Evaluator:
    """Each None in `episodes` is a random one. A result depends only on the setup and on the episode's index."""

    def __init__(self, setup: EvaluationSetup, episodes: Sequence[Episode | None]) -> None:
        self.setup, self.episodes, task = setup, episodes, setup.task
        self.env = simulated_env(task, all_beams=True)
        if setup.settings:
            assert isinstance(setup.policy, str), "only a policy file or the expert runs inside the LocalPlanner"
            self._planner = LocalPlanner.load(setup.policy, task.robot, **setup.settings.model_dump())
        else:
            self._policy = Policy.load(setup.policy) if isinstance(setup.policy, str) else setup.policy

    def run_episodes(self, cores: int | None = 1) -> Iterator[EpisodeResult]:
        """The results in order. `cores=None` uses all of them."""
        worker_count = min(cores or joblib.cpu_count(), len(self.episodes) // MIN_EPISODES_PER_WORKER)
        if worker_count <= 1:
            yield from map(self.run_episode, range(len(self.episodes)))
            return
        yield self.run_episode(0)  # compiles the kernels once, for the workers to load
        # The unique first argument keeps joblib from comparing the others, and from reusing workers.
        arguments = uuid.uuid4(), self.setup, self.episodes
        parallel = joblib.Parallel(worker_count, return_as="generator", initializer=_start_worker, initargs=arguments)
        yield from parallel(joblib.delayed(_run_in_worker)(index) for index in range(1, len(self.episodes)))

    def run_episode(self, index: int) -> EpisodeResult:
        """A given episode that has no route for this robot gets the outcome UNREACHABLE."""
        if (episode := self.episodes[index]) is None:
            sampled = self._drive(index, None)
            return replace(sampled, episode=replace(sampled.episode, name=str(index + 1)))
        if error := find_endpoint_error(episode, self.setup.task.robot):
            return _make_unreachable(episode, error)
        result = None
        if episode.route_length is not None:  # a success needs no search
            result = self._drive(index, episode)
            if result.outcome is Outcome.SUCCESS:
                return result
        if (path := find_global_path(episode, self.setup.task, shortest=True)) is None:
            return _make_unreachable(episode, "the footprint fits through no route from the start to the goal")
        return result or self._drive(index, replace(episode, route_length=compute_path_length(path)))

    def _drive(self, index: int, episode: Episode | None) -> EpisodeResult:
        setup, seed = self.setup, SeedStream.EVALUATION.get_seed(self.setup.seed, index)
        if setup.settings:
            return run_planner_episode(self.env, self._planner, seed, episode, global_path=setup.global_path)
        return run_policy_episode(self.env, self._policy, seed, episode, setup.context)


def _make_unreachable(episode: Episode, reason: str) -> EpisodeResult:
    return EpisodeResult(episode, Outcome.UNREACHABLE, 0.0, 0, [episode.start], [NOBODY], reason)


_worker_arguments: tuple[EvaluationSetup, Sequence[Episode | None]]


def _start_worker(_: uuid.UUID, setup: EvaluationSetup, episodes: Sequence[Episode | None]) -> None:
    global _worker_arguments
    _worker_arguments = setup, episodes


@cache
def _get_worker_evaluator() -> Evaluator:
    return Evaluator(*_worker_arguments)


def _run_in_worker(index: int) -> EpisodeResult:
    return _get_worker_evaluator().run_episode(index)
