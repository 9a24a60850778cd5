"""Runs episodes with a bare policy: no exploration noise, teacher, map, planner or guard."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from numpy.typing import ArrayLike

from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.geometry import NOBODY
from husky_coach_core.task.environment import Environment, Info, NavigationEnv
from husky_coach_core.task.step import Observation, Outcome
from husky_coach_core.world.episodes import Episode


class BarePolicy(Protocol):
    """A Policy, or a controller with the same two methods."""

    def reset(self, *, new_robot: bool = False) -> None:
        """Start an episode."""

    def act(
        self, points: ArrayLike, goal: ArrayLike, velocity: ArrayLike, applied: ArrayLike | None = None
    ) -> tuple[float, float]:
        """The command (v, w) for an observation."""


class Rollout:
    """Resets an environment, steps it, and records the episode."""

    observation: Observation
    info: Info

    def __init__(self, env: Environment, seed: int, episode: Episode | None) -> None:
        self._env = env
        self.observation, self.info = env.reset(seed=seed, options={"episode": episode} if episode else {})
        self._poses, self._people = [self.info["pose"]], [self.info.get("people", NOBODY)]
        self._total_reward, self._near_steps, self._min_clearance = 0.0, 0, math.inf
        self.step_count, self.is_running = 0, True

    def step(self, action: ArrayLike) -> None:
        """Apply `action` for one control period."""
        self.observation, reward, terminated, truncated, self.info = self._env.step(action)
        self._poses.append(self.info["pose"])
        self._people.append(self.info.get("people", NOBODY))
        self._total_reward += float(reward)
        self._near_steps += int(self.info["costs"]["near"])
        self.step_count, self.is_running = self.step_count + 1, not (terminated or truncated)
        if isinstance(env := self._env.unwrapped, NavigationEnv):
            self._min_clearance = min(self._min_clearance, env.sensor_data.clearance)

    def get_result(self) -> EpisodeResult:
        """The episode so far."""
        episode, outcome = self._env.get_wrapper_attr("episode"), self.info.get("outcome", Outcome.RUNNING)
        result = EpisodeResult(episode, outcome, self._total_reward, self._near_steps, self._poses, self._people)
        if not isinstance(env := self._env.unwrapped, NavigationEnv):
            return result
        data, duration = env.sensor_data, self.step_count * env.task.robot.period
        obstacle, distance = (
            "a person" if data.person_contact else "an obstacle",
            math.dist(data.pose[:2], episode.goal),
        )
        reasons = {
            Outcome.COLLISION: f"touched {obstacle} at {abs(data.velocity.v):.2f} m/s",
            Outcome.TIMEOUT: f"{distance:.1f} m from the goal after {duration:.0f} s",
        }
        return replace(
            result,
            reason=reasons.get(outcome, ""),
            duration=duration,
            min_clearance=self._min_clearance if math.isfinite(self._min_clearance) else None,
            person_contact=data.person_contact,
        )


def run_policy_episode(
    env: Environment, policy: BarePolicy, seed: int, episode: Episode | None = None, context: int = 0
) -> EpisodeResult:
    """Before the episode, the policy has `context` steps with the same robot, which are not scored."""
    policy.reset(new_robot=True)
    while context > 0:
        context -= _run_steps(Rollout(env, seed, episode), policy, context).steps
    return _run_steps(Rollout(env, seed, episode), policy, math.inf)


def run_policy_episodes(
    env: Environment,
    policy: BarePolicy,
    episodes: Iterable[Episode | None],
    seed: int = 0,
    stream: SeedStream = SeedStream.EVALUATION,
) -> Iterator[EpisodeResult]:
    """Each None in `episodes` is a random one. The same seed gives the same episodes in every environment."""
    for index, episode in enumerate(episodes):
        yield run_policy_episode(env, policy, stream.get_seed(seed, index), episode)


def _run_steps(rollout: Rollout, policy: BarePolicy, max_steps: float) -> EpisodeResult:
    policy.reset()
    while rollout.is_running and rollout.step_count < max_steps:
        rollout.step(policy.act(**rollout.observation, applied=rollout.info.get("applied")))
    return rollout.get_result()
