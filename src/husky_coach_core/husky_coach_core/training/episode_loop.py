"""The training loop of a `Learner`: one robot, one episode per iteration, and one `update` call per step."""

from collections import deque
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from husky_coach_core.common.errors import DivergedError, InputError
from husky_coach_core.control.policy import Policy
from husky_coach_core.evaluation.rollout import run_policy_episodes
from husky_coach_core.evaluation.scores import TITLES, Scores
from husky_coach_core.evaluation.seeds import SeedStream
from husky_coach_core.features.encoder import Featurizer
from husky_coach_core.geometry import NOBODY, Velocity
from husky_coach_core.learners.base import Learner, Transition, load_learner_class
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Situation, make_teacher
from husky_coach_core.training.export import export_policy, read_network_weights
from husky_coach_core.training.loop import LoopContext, ValidationResult
from husky_coach_core.training.updaters import AsyncUpdater, SyncUpdater, UpdateRequest

MAX_CORRECTION_AGE = 100  # steps; a correction about an older step, or about an earlier episode, is dropped


class EpisodeLoop:
    """Implements `TrainingLoop`. Each episode has its own seed, so the environment has no state to checkpoint."""

    thread_count = 1  # more threads are slower on networks this small, and make results depend on the core count

    def __init__(self, context: LoopContext) -> None:
        self._context, config = context, context.config
        self._validation_env = simulated_env(config)
        self._env = context.env or simulated_env(config, episodes=self._validation_env.episodes)
        # Before any window opens: PyTorch's GPU build crashes if it loads its LLVM after a graphics driver's.
        self.learner = cast(Learner, load_learner_class(config.algorithm)(config))
        self.learner.check_networks()
        self.teacher = context.teacher or make_teacher(config)
        self._featurizer = Featurizer(self.learner.encoder)
        self._updater = (AsyncUpdater if config.real_time else SyncUpdater)(self.learner, context.metrics)
        self._recent_transitions: deque[Transition] = deque(maxlen=MAX_CORRECTION_AGE)

    def run_iteration(self) -> Iterator[None]:
        """Run one episode, and yield after each step."""
        context, config = self._context, self._context.config
        seed = SeedStream.TRAINING.get_seed(config.seed, context.episode)
        limits = np.array(config.robot.limits, np.float32)
        context.episode += 1
        observation, info = self._env.reset(seed=seed)
        self.teacher.begin(self._env.get_wrapper_attr("episode"), seed)
        self._recent_transitions.clear()
        features, done = self._featurizer.reset(observation), False
        while not (done or context.step >= config.steps or (config.real_time and context.stop_requested)):
            self._updater.refresh_acting_weights()
            action = self.learner.act(features, context.step)
            if not np.isfinite(action).all():
                raise DivergedError("the action is not finite")
            pose, velocity, points = info["pose"], Velocity(*observation["velocity"].tolist()), observation["points"]
            people = info.get("people", NOBODY)
            observation, reward, terminated, truncated, info = self._env.step(action * limits)
            applied, outcome = info["applied"], info["outcome"]
            transition = Transition(
                step=context.step,
                features=features,
                action=np.array(applied, np.float32) / limits,
                reward=float(reward),
                next_features=self._featurizer.step(observation, applied),
                terminated=terminated,
                truncated=truncated,
                reward_terms=info["reward_terms"],
                costs=info["costs"],
            )
            self._learn_from(transition, Situation(context.step, pose, velocity, points, applied, outcome, people))
            features, done = transition.next_features, terminated or truncated
            if done:
                context.metrics.observe({"success_rate": outcome is Outcome.SUCCESS}, "training/")
            context.step += 1
            yield

    def estimate_step_cost(self, step: int) -> float:
        """Return the learner's estimate."""
        return self.learner.effort(step)

    def export_policy(self) -> bytes:
        """Return the learner's encoder and policy network as one ONNX graph."""
        self._updater.wait_until_idle()
        if not all(weights.isfinite().all() for weights in self.learner.policy.parameters()):
            raise DivergedError("the policy's weights are not finite")
        return export_policy(self.learner.encoder, self.learner.policy, self._context.config, self._context.step)

    def validate_policy(self, model: bytes) -> ValidationResult:
        """Score `model` by its success rate, without exploration, on episodes that are never trained on."""
        episodes = [None] * self._context.config.validation.episodes
        try:
            scores = Scores.from_results(
                run_policy_episodes(self._validation_env, Policy(model), episodes, stream=SeedStream.VALIDATION)
            )
        except InputError as error:  # the policy's command was not finite
            raise DivergedError(error) from error
        return ValidationResult(scores.success_rate, {name: getattr(scores, name) for name in TITLES})

    def load_policy(self, model: bytes) -> None:
        """Pass the weights in `model` to the learner."""
        self.learner.start_from(read_network_weights(model))

    def state_dict(self) -> dict[str, Any]:
        """Return the learner's state."""
        return self.learner.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the learner's state."""
        self.learner.load_state_dict(state)

    def _learn_from(self, transition: Transition, situation: Situation) -> None:
        step, metrics, recent = transition.step, self._context.metrics, self._recent_transitions
        corrections = self.teacher.correct(situation) if self.learner.listens(step) else ()
        recent.append(transition)
        ages = [(step - correction.step, correction) for correction in corrections]
        matched = [(recent[-1 - age], correction) for age, correction in ages if 0 <= age < len(recent)]
        self._updater.submit(UpdateRequest(transition, matched))
        metrics.observe({"corrected": any(any(correction.signs) for correction in corrections)}, "training/")
        metrics.observe(transition.reward_terms, "reward/")
        metrics.observe(transition.costs, "cost/")
