"""One seed of one variant on one trial."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from husky_coach_core.baselines.dynamic_window import DynamicWindow
from husky_coach_core.benchmark.experiment import Trial
from husky_coach_core.benchmark.jobs import Measurement, Metrics
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import PlannerSettings, RunConfig
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.rollout import BarePolicy
from husky_coach_core.evaluation.scores import TITLES
from husky_coach_core.evaluation.setup import DEFAULT_EPISODES, EvaluationSetup
from husky_coach_core.evaluation.summary import Summary
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.catalogue import BUILT_IN_WORLDS
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import GridPlanner
from husky_coach_core.world.suites import load_suite

METRICS = ("episodes", *TITLES, "near_rate", "meetings", "kept_right", "success_steps", "success_seconds")


@dataclass(frozen=True)
class ScoringJob(Measurement):
    """Without `policies`, it scores the expert if there are `settings`, and otherwise the dynamic window."""

    trial: Trial
    task: RunConfig
    policies: Mapping[int, Path]  # by step, in order
    settings: PlannerSettings | None  # None scores without the LocalPlanner

    @property
    def inputs(self) -> list[Path]:
        return [*self.policies.values(), *([] if self.task.world in BUILT_IN_WORLDS else [Path(self.task.world)])]

    def relocate(self, path_map: Mapping[Path, Path]) -> Self:
        """See `Job.relocate`."""
        task = self.task.model_copy(update={"world": str(path_map.get(Path(self.task.world), self.task.world))})
        policies = {step: path_map[path] for step, path in self.policies.items()}
        return replace(self, directory=path_map[self.directory], task=task, policies=policies)

    def measure(self) -> Metrics:
        """The metrics of one policy or, for a trial with `reach`, the first step whose policy has that success rate."""
        if not self.policies:
            return self._compute_metrics(EXPERT if self.settings else DynamicWindow(self.task))
        if self.trial.reach is None:
            ((step, path),) = self.policies.items()
            return {"step": step} | self._compute_metrics(str(path))
        first = next((step for step, path in self.policies.items() if self._reaches_target(str(path))), None)
        return {"step": first or max(self.policies), "reached": first is not None}

    def _compute_metrics(self, policy: str | BarePolicy) -> Metrics:
        evaluator = self._make_evaluator(policy)
        summary = Summary.from_results(evaluator.run_episodes(), evaluator)
        values = summary.as_dict()
        metrics = {name: values[name] for name in (*METRICS, "person_collision_rate") if values[name] is not None}
        return metrics | {"unreachable_episodes": len(summary.unreachable_episodes)}

    def _reaches_target(self, policy: str) -> bool:
        """Stops as soon as the success rate can no longer be `trial.reach`."""
        assert self.trial.reach is not None
        evaluator = self._make_evaluator(policy)
        episode_count = max_successes = len(evaluator.episodes)
        for result in evaluator.run_episodes():
            episode_count -= result.outcome is Outcome.UNREACHABLE
            max_successes -= result.outcome is not Outcome.SUCCESS
            if max_successes / max(episode_count, 1) < self.trial.reach:
                return False
        return True

    def _make_evaluator(self, policy: str | BarePolicy) -> Evaluator:
        trial = self.trial
        setup = EvaluationSetup(policy, self.task, self.settings, trial.seed, trial.global_path, trial.context)
        return Evaluator(
            setup, self._load_episodes(trial.suite) if trial.suite else [None] * (trial.episodes or DEFAULT_EPISODES)
        )

    def _load_episodes(self, suite: str) -> list[Episode]:
        episodes = load_suite(suite).episodes
        if clearance := self.trial.route_clearance:
            planner = GridPlanner(self.task.robot, self.task.episodes)
            episodes = [episode for episode in episodes if planner.compute_min_clearance(episode) >= clearance]
            if not episodes:
                raise InputError(f"no route of suite '{suite}' has {clearance:g} m of clearance")
        return episodes
