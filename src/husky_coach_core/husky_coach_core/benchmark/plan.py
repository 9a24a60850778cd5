"""From an experiment to its jobs, and from their results to one row for each variant, trial and seed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from husky_coach_core.benchmark.experiment import INHERITED_KEYS, Experiment, Trial
from husky_coach_core.benchmark.jobs import Metrics, compute_fingerprint
from husky_coach_core.benchmark.scoring_job import ScoringJob
from husky_coach_core.benchmark.training_job import TrainingJob
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import PlannerSettings, RunConfig, merge_settings
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.evaluation.setup import parse_conditions
from husky_coach_core.policy.runtime import ROBOT_FACTS, PolicyFile
from husky_coach_core.task.rewards import load_reward
from husky_coach_core.teachers.base import load_teacher_class
from husky_coach_core.training.settings import complete_config
from husky_coach_core.world.catalogue import GENERATED, GENERATORS, load_world


@dataclass(frozen=True)
class Result:
    """The metrics of one seed of one variant on one trial."""

    variant: str
    trial: str
    seed: int
    metrics: Metrics


class Plan:
    """Making one checks the whole experiment, so that no mistake shows only after hours of training."""

    def __init__(self, experiment: Experiment, out: Path) -> None:
        self.experiment, self.out, self._maps = experiment, out.absolute(), dict.fromkeys(GENERATORS, "")
        self.runs: dict[str, list[TrainingJob]] = {}
        self._conditions: dict[tuple[str, str], tuple[RunConfig, PlannerSettings | None]] = {}
        for name, variant in experiment.variants.items():
            config = complete_config(merge_settings(experiment.config, variant.config), f"variant '{name}'")
            self._check(config)
            for trial in experiment.get_trial_names(name):
                self._conditions[name, trial] = self._parse_conditions(config, trial, variant.controller)
                if variant.controller and experiment.trials[trial].reach is not None:
                    raise InputError(f"variant '{name}' is not trained, so it cannot take trial '{trial}'")
            if not variant.controller:
                directory = self.out / "runs" / name
                self.runs[name] = [
                    TrainingJob(config.model_copy(update={"seed": seed}), directory / f"seed-{seed}")
                    for seed in range(experiment.seeds)
                ]
        for job in self.list_training_jobs():
            job.check()

    def list_training_jobs(self) -> list[TrainingJob]:
        """Return a job for each trained variant and seed."""
        return [job for jobs in self.runs.values() for job in jobs]

    def make_scoring_jobs(self) -> dict[tuple[str, str, int], ScoringJob]:
        """Return the scoring jobs by variant, trial and seed. Training must be complete."""
        jobs = {}
        for (variant, name), (task, settings) in self._conditions.items():
            trial, runs = self.experiment.trials[name], self.runs.get(variant, [])
            steps = _select_steps(trial, runs) if runs else []
            for seed in range(len(runs) or 1):
                policies = {step: runs[seed].get_policy_path(step) for step in steps}
                checksums = [PolicyFile.load(path).description["sha256"] for path in policies.values()]
                key = compute_fingerprint(
                    trial.model_dump(),
                    task.model_dump(),
                    self._maps[task.world],
                    checksums,
                    settings and settings.model_dump(),
                )
                directory = self.out / "scores" / variant / name / f"seed-{seed}"
                jobs[variant, name, seed] = ScoringJob(directory, key, trial, task, policies, settings)
        return jobs

    def read_results(self) -> list[Result]:
        """Return the result of every scoring job. Scoring must be complete."""
        results = []
        for (variant, trial, seed), job in self.make_scoring_jobs().items():
            metrics = job.read_metrics()
            if variant in self.runs:
                metrics["seconds"] = self.runs[variant][seed].read_training_time(int(metrics["step"]))
            results.append(Result(variant, trial, seed, metrics))
        return results

    def _parse_conditions(
        self, trained: RunConfig, name: str, controller: str | None
    ) -> tuple[RunConfig, PlannerSettings | None]:
        """The task of trial `name`, and the planner's settings if the variant runs in a LocalPlanner there."""
        trial, source, bare = self.experiment.trials[name], f"trial '{name}'", self.experiment.is_bare(name)
        if bare and controller == EXPERT:
            raise InputError(f"{source}: 'expert' runs only inside the LocalPlanner: set bare: false")
        values = merge_settings(trained.model_dump(include=INHERITED_KEYS), trial.config)
        task, settings = parse_conditions(values | {"world": trial.world or GENERATED}, source, bare=bare)
        changed = [fact for fact in ROBOT_FACTS if getattr(task.robot, fact) != getattr(trained.robot, fact)]
        if changed and not controller and trained.algorithm != "coach_ppo":
            raise InputError(f"{source}: a policy cannot drive a robot with another {changed[0]}")
        self._check(task)
        return task, settings if controller in (None, EXPERT) else None

    def _check(self, config: RunConfig) -> None:
        load_reward(config)
        if (config.algorithm, config.teacher) != ("coach_ppo", EXPERT):
            load_teacher_class(config.teacher)
        if config.teacher == "human":
            raise InputError("an experiment runs unattended, so its teacher cannot be 'human'")
        if config.world not in self._maps:
            world = load_world(config.world)
            self._maps[config.world] = compute_fingerprint(world.placement, np.packbits(world.blocked).tobytes())


def _select_steps(trial: Trial, runs: list[TrainingJob]) -> list[int]:
    tables = [run.read_validation_rows() for run in runs]
    steps = [int(row["step"]) for row in tables[0]]
    if trial.reach is not None:
        return steps
    if trial.policy == "last":
        return steps[-1:]
    return [steps[np.mean([[row["success_rate"] for row in rows] for rows in tables], axis=0).argmax()]]
