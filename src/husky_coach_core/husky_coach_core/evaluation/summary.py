"""The scores of an evaluation, with the conditions that a reader needs to interpret them."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from husky_coach_core.common.errors import InputError
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.evaluation.scores import Scores
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.barn import compute_barn_score
from husky_coach_core.world.passable_episodes import PassableEpisodes


@dataclass(frozen=True)
class Summary:
    """`scores` leaves out `unreachable_episodes`."""

    scores: Scores
    unreachable_episodes: list[str]
    speed_cap: float | None  # None for a bare policy
    policy_steps: int | None
    coverage: float | None  # of random episodes on a map; see PassableEpisodes.coverage
    barn_score: float | None  # the mean over all worlds, in which an unreachable one counts as 0

    @classmethod
    def from_results(cls, results: Iterable[EpisodeResult], evaluator: Evaluator, *, is_barn: bool = False) -> Self:
        """Raises InputError if no episode has a route."""
        setup, source, unreachable, barn_scores = evaluator.setup, evaluator.env.episodes, [], []

        def select_reachable() -> Iterator[EpisodeResult]:
            for result in results:
                if result.outcome is Outcome.UNREACHABLE:
                    unreachable.append(result.episode.name)
                    if len(unreachable) == len(evaluator.episodes):
                        raise InputError(f"no episode has a route for this robot; in the last, {result.reason}")
                    continue
                if is_barn and result.outcome is Outcome.SUCCESS:
                    assert result.episode.route_length is not None and result.duration is not None  # noqa: PT018
                    barn_scores.append(compute_barn_score(result.episode.route_length, result.duration))
                yield result

        scores = Scores.from_results(select_reachable())
        if setup.missing_reward:
            scores = dataclasses.replace(scores, mean_return=None, intervals=scores.intervals | {"mean_return": None})
        return cls(
            scores,
            unreachable,
            setup.settings.speed_cap if setup.settings else None,
            setup.policy_steps,
            source.coverage if isinstance(source, PassableEpisodes) else None,
            sum(barn_scores) / len(evaluator.episodes) if is_barn else None,
        )

    def as_dict(self) -> dict[str, Any]:
        """The JSON object of `husky-coach evaluate --json`."""
        values = dataclasses.asdict(self)
        return dict(values.pop("scores")) | values
