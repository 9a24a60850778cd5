"""The training loop of `coach_ppo`: corrections and then rewards, over a vector environment."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.errors import DivergedError, InputError
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.evaluation.planner_rollout import run_random_episodes
from husky_coach_core.evaluation.scores import TITLES, Scores
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.learners.coach_ppo.corrections import Corrections
from husky_coach_core.learners.coach_ppo.learner import CoachPpo
from husky_coach_core.learners.coach_ppo.rollout_storage import Proposal, RolloutStorage
from husky_coach_core.policy.runtime import PolicyFile
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.planner_env import PlannerEnv
from husky_coach_core.task.trajectory_env import TrajectoryVectorEnv
from husky_coach_core.task.travel_reward import TRAVEL_TIME
from husky_coach_core.task.vector_env import Arrays
from husky_coach_core.teachers.base import make_teacher
from husky_coach_core.training.export import export_scorer, read_network_weights
from husky_coach_core.training.loop import LoopContext, ValidationResult
from husky_coach_core.training.teacher_feedback import TeacherFeedback

CORRECTION_ENVS, CORRECTION_ROBOTS_PER_WORLD = 64, 2  # few steps have to cover many worlds
CORRECTION_STEP_COST = 6.0  # relative to a step of PPO
TIME_WEIGHT = 1e-4  # of the mean duration in the validation score, so that it only breaks ties

Env = TrajectoryVectorEnv | PlannerEnv


class _Step(NamedTuple):
    observations: Arrays
    proposal: Proposal
    outcome: tuple[NDArray[Any], ...]  # as `RolloutStorage.add_step` takes it
    info: dict[str, Any]
    next_observations: Arrays


class VectorLoop:
    """Implements `TrainingLoop`. Each rollout has its own seed, so the environment has no state to checkpoint.

    A single robot is stepped where there is an external environment, a teacher other than the expert, or a reward
    other than `travel-time`. It learns between its steps from corrections, and between its episodes from rewards.
    """

    thread_count = 1  # the environment has its own threads, and OpenMP's stall when a core is busy

    def __init__(self, context: LoopContext) -> None:
        self._context, config = context, context.config
        self.learner = CoachPpo(config)
        self._single_env = PlannerEnv(context.env or simulated_env(config), config)
        self.teacher = context.teacher or (None if config.teacher == EXPERT else make_teacher(config))
        self._correction_steps = self.learner.get_correction_steps(has_expert=self.teacher is None)
        self._feedback = self.teacher and TeacherFeedback(self.teacher, self._single_env, config.robot)
        self._rollout_count = 0
        self._correction_env, self._reward_env = self._make_correction_env(), self._make_reward_env()

    def run_iteration(self) -> Iterator[None]:
        """Run one rollout, which for a single robot is one episode."""
        context, seed = self._context, SeedStream.TRAINING.get_seed(self._context.config.seed, self._rollout_count)
        self._rollout_count += 1
        if context.step < self._correction_steps:
            yield from self._learn_from_corrections(self._correction_env, seed)
        else:
            self._learn_from_rewards(self._reward_env, seed)
        yield

    def estimate_step_cost(self, step: int) -> float:
        """Return a constant for each phase."""
        return CORRECTION_STEP_COST if step < self._correction_steps else 1.0

    def export_policy(self) -> bytes:
        """Return the scorer as a policy file."""
        if not all(weights.isfinite().all() for weights in self.learner.scorer.parameters()):
            raise DivergedError("the policy's weights are not finite")
        return export_scorer(self.learner.scorer, self._context.config, self._context.step)

    def validate_policy(self, model: bytes) -> ValidationResult:
        """Score `model` inside `LocalPlanner` by its success rate, and then by its speed."""
        config = self._context.config
        try:
            results = run_random_episodes(config, PolicyFile(model), config.validation.episodes, SeedStream.VALIDATION)
            scores = Scores.from_results(results)
        except InputError as error:  # a cost was not finite
            raise DivergedError(error) from error
        score = scores.success_rate - TIME_WEIGHT * scores.mean_steps * config.robot.period
        return ValidationResult(score, {name: getattr(scores, name) for name in TITLES})

    def load_policy(self, model: bytes) -> None:
        """Start the scorer from the weights in `model`."""
        self.learner.scorer.load_state_dict(read_network_weights(model))

    def state_dict(self) -> dict[str, Any]:
        """Return the learner's state. Its corrections are left out once their phase has ended."""
        state = self.learner.state_dict(with_corrections=self._context.step < self._correction_steps)
        return state | {"rollout_count": self._rollout_count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self.learner.load_state_dict(state)
        self._rollout_count = state["rollout_count"]

    def _make_correction_env(self) -> Env:
        if self._context.env or self.teacher or self._context.config.real_time:
            return self._single_env
        settings = self.learner.settings
        scenes = settings.scenes.model_copy(update={"robots_per_world": CORRECTION_ROBOTS_PER_WORLD})
        task = self._context.config.model_copy(update={"reward_weights": {}})  # they may be another reward's
        return TrajectoryVectorEnv(task, min(CORRECTION_ENVS, settings.num_envs), scenes)

    def _make_reward_env(self) -> Env:
        config, settings = self._context.config, self.learner.settings
        if self._context.env or config.real_time or config.reward != TRAVEL_TIME:
            return self._single_env
        return TrajectoryVectorEnv(config, settings.num_envs, settings.scenes)

    def _learn_from_corrections(self, env: Env, seed: int) -> Iterator[None]:
        context, end_step = self._context, self._correction_steps
        observations = env.reset(seed=seed)[0]
        if self._feedback:
            self._feedback.begin(seed)
        for step in self._collect_steps(env, observations, end_step):
            if self._feedback:
                corrections = self._feedback.collect(context.step - 1, step.observations, step.info)
            else:  # the expert's signs are about the chosen sample, before the guard
                chosen = step.observations["commands"][np.arange(env.num_envs), step.proposal.costs.argmin(axis=1)]
                corrections = [Corrections(step.observations, chosen, step.info["correction"], np.ones(env.num_envs))]
            for batch in corrections:
                self.learner.add_corrections(batch)
            corrected_count = sum(np.nan_to_num(batch.signs).any(axis=1).sum() for batch in corrections)
            context.metrics.observe({"corrected": min(corrected_count / env.num_envs, 1)}, "training/")
            context.metrics.observe(
                self.learner.learn_corrections(env.num_envs, 1 - context.step / end_step), "learner/"
            )
            if env is self._single_env:
                yield

    def _learn_from_rewards(self, env: Env, seed: int) -> None:
        context, rollout, end_step = self._context, RolloutStorage(), self._context.config.steps
        remaining = (end_step - context.step) / (end_step - self._correction_steps)
        for step in self._collect_steps(env, env.reset(seed=seed)[0], end_step):
            decision = step.proposal.make_decision(step.info["sample"], self.learner.settings.ppo.candidates)
            rollout.add_step(decision, *step.outcome)
        context.metrics.observe(self.learner.learn_rewards(rollout, step.next_observations, remaining), "learner/")

    def _collect_steps(self, env: Env, observations: Arrays, end_step: int) -> Iterator[_Step]:
        """Steps `env` until `end_step`, or until its worlds or its single episode end, and logs what happens."""
        context, config, metrics = self._context, self._context.config, self._context.metrics
        for index in itertools.count(1):
            proposal = self.learner.act(observations)
            next_observations, rewards, terminated, truncated, info = env.step(proposal.costs)
            is_near, has_ended = info["clearance"] < config.episodes.near_distance, terminated | truncated
            is_last = has_ended[0] if env is self._single_env else index == self.learner.settings.scenes.world_steps
            metrics.observe({name: terms.mean() for name, terms in info["reward_terms"].items()}, "reward/")
            metrics.observe({"near": is_near.mean(), "collision": (info["clearance"] == 0).mean()}, "cost/")
            for is_success in info["is_success"][terminated if is_last and env.num_envs > 1 else has_ended]:
                metrics.observe({"success_rate": is_success}, "training/")
                context.episode += 1
            context.step += env.num_envs
            yield _Step(observations, proposal, (rewards, is_near, terminated, truncated), info, next_observations)
            if is_last or context.step >= end_step or (config.real_time and context.stop_requested):
                return
            observations = next_observations
