"""An experiment's description: what is trained, and what it is scored on."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, model_validator

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path, read_yaml
from husky_coach_core.common.yaml_loader import get_spelling
from husky_coach_core.config import Fraction, RunConfig, Section, TaskConfig, merge_settings, validate_config
from husky_coach_core.config.files import merge_presets, resolve_paths

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "experiments").glob("*.yaml"))}
MAX_SEEDS = 1000
TILED = "tiled"
TRAINING_KEYS = RunConfig.model_fields.keys() - TaskConfig.model_fields.keys() - {"format_version"}
INHERITED_KEYS = {"robot", "reward", "reward_weights"}  # what a trial takes from a variant's config
# A label names a directory, and appears verbatim in tables and plots. One that looks like a number keeps its spelling.
Label = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"),
    BeforeValidator(lambda value: get_spelling(value) if isinstance(value, int | float) else value),
]


class Trial(Section):
    """Episodes to score a policy on, and which of a run's policies that is."""

    world: str | None = None
    suite: Literal["unseen", "detours", "doors", "narrow", "corners"] | None = None
    episodes: int | None = Field(default=None, ge=1, le=1_000_000)
    seed: NonNegativeInt = 0
    config: dict[str, Any] = Field(default={})  # other episode rules, lidars or noise
    bare: bool | None = None  # by default the experiment's
    global_path: bool = False
    context: int = Field(default=0, ge=0, le=10_000)  # steps with each robot before the episode that is scored
    route_clearance: PositiveFloat | None = None  # only a suite's episodes whose route has this much all the way
    policy: Literal["last", "best"] = "last"  # `best` is at the step with the best validation over all seeds
    reach: Fraction | None = None  # find the first policy with this success rate instead

    @model_validator(mode="after")
    def _check_episode_source(self) -> Self:
        if (self.world is None) == (self.suite is None):
            raise ValueError("give either world or suite")
        if self.suite and self.episodes:
            raise ValueError("a suite has its own episodes: leave out episodes")
        if self.route_clearance and not self.suite:
            raise ValueError("route_clearance picks among a suite's episodes: give a suite")
        return self


class Variant(Section):
    config: dict[str, Any] = Field(default={})  # as in a config file
    controller: Literal["expert", "dynamic-window"] | None = None  # in place of a trained policy
    trials: tuple[Label, ...] | None = None  # by default, all


class Published(Section):
    """Someone else's figures for one variant on one trial: success, collisions, time-outs and steps per episode."""

    step: int
    mean: tuple[Fraction, Fraction, Fraction, float]
    best: tuple[Fraction, Fraction, Fraction, float]


class Timings(Section):
    worlds: dict[Label, str]  # each may also be `tiled`: 80 x 80 m of `complex`
    beams: tuple[Annotated[int, Field(ge=2, le=20_000)], ...]  # per lidar
    points: tuple[Annotated[int, Field(ge=0, le=1_000_000)], ...]


class Experiment(Section):
    seeds: int = Field(default=5, ge=1, le=MAX_SEEDS)
    config: dict[str, Any] = Field(default={})  # under every variant's own
    bare: bool = False  # score policies alone, without the LocalPlanner
    variants: dict[Label, Variant] = Field(default={})
    trials: dict[Label, Trial] = Field(default={})
    published: dict[Label, dict[Label, Published]] = Field(default={})  # by trial, then by variant
    timings: Timings | None = None

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if not self.timings and not (self.variants and self.trials):
            raise ValueError("an experiment needs variants and trials")
        for name, variant in self.variants.items():
            if unknown := set(variant.trials or ()) - self.trials.keys():
                raise ValueError(f"variant '{name}' names the unknown trial '{min(unknown)}'")
            if "seed" in merge_settings(self.config, variant.config):
                raise ValueError(f"variant '{name}' sets a seed, but runs take theirs from 0 up to seeds")
        for name, trial in self.trials.items():
            if trial.global_path if self.is_bare(name) else trial.context:
                raise ValueError(f"trial '{name}': context needs bare: true, and global_path needs bare: false")
        for trial_name, variants in self.published.items():
            if unknown := ({trial_name} - self.trials.keys()) | (variants.keys() - self.variants.keys()):
                raise ValueError(f"'published' names the unknown trial or variant '{min(unknown)}'")
        return self

    def is_bare(self, trial_name: str) -> bool:
        """Whether a trial scores policies without the LocalPlanner. Only those can be given `context` steps."""
        trial = self.trials[trial_name]
        return (self.bare or trial.context > 0) if trial.bare is None else trial.bare

    def get_trial_names(self, variant: str) -> tuple[str, ...]:
        chosen = self.variants[variant].trials
        return tuple(self.trials if chosen is None else dict.fromkeys(chosen))


def load_experiment(name: str) -> Experiment:
    """Read a built-in experiment, or a YAML file whose keys may be merged over the built-in one in `extends`."""
    path = BUILT_IN.get(name, expand_path(name))
    if not path.exists():
        raise InputError(f"unknown experiment '{name}': give {', '.join(BUILT_IN)} or the path of a YAML file")
    values = merge_presets(read_yaml(path), path, BUILT_IN)
    if isinstance(variants := values.get("variants"), dict):  # a bare name has no overrides
        values["variants"] = {name: {} if variant is None else variant for name, variant in variants.items()}
    experiment = validate_config(Experiment, values, path)
    _check_configs_apply(experiment, path)
    return _resolve_references(experiment, path)


def _check_configs_apply(experiment: Experiment, source: Path) -> None:
    """Refuse the keys that would have no effect. A preset in `extends` may bring them."""
    for name, trial in experiment.trials.items():
        for key in sorted(trial.config.keys() & {"world", *TRAINING_KEYS}):
            target = "the trial itself" if key in Trial.model_fields else "a variant's config"
            raise InputError(f"{source}: '{key}' has no effect in the config of trial '{name}': set it in {target}")
    for name, variant in experiment.variants.items():
        for key in sorted(variant.config.keys() & RunConfig.model_fields.keys() - INHERITED_KEYS):
            if variant.controller:
                raise InputError(f"{source}: '{key}' has no effect on variant '{name}', which is not trained")


def _resolve_references(experiment: Experiment, source: Path) -> Experiment:
    """Expand each `extends`, and make each path absolute."""
    values, directory = experiment.model_dump(), source.parent
    for section in (values, *values["variants"].values(), *values["trials"].values()):
        section["config"] = merge_presets(section["config"], source)
    for section in (values, *values["variants"].values()):
        section["config"] = resolve_paths(section["config"], directory)
    values["trials"] = {name: resolve_paths(trial, directory) for name, trial in values["trials"].items()}
    if timings := values["timings"]:
        for name, world in timings["worlds"].items():
            timings["worlds"][name] = world if world == TILED else resolve_paths({"world": world}, directory)["world"]
    return Experiment(**values)
