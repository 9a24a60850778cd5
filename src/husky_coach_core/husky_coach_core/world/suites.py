"""Fixed lists of episodes: the built-in suites, a user's CSV file, and BARN."""

from dataclasses import dataclass, field, replace
from typing import Any

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path
from husky_coach_core.world.barn import BARN_SETTINGS, load_barn_episodes
from husky_coach_core.world.catalogue import DATA
from husky_coach_core.world.episode_csv import read_episode_csv
from husky_coach_core.world.episodes import Episode

SUITE_TIMEOUTS = {"unseen": None, "detours": None, "doors": 120.0, "narrow": 120.0, "corners": 60.0}  # seconds


@dataclass(frozen=True)
class Suite:
    """Episodes, and the config values that are part of their rules."""

    episodes: list[Episode]
    settings: dict[str, Any] = field(default_factory=dict)
    is_barn: bool = False


def load_suite(name: str, world: str | None = None) -> Suite:
    """A built-in suite, a CSV file, or a directory with BARN's worlds. `world` is for a CSV with no `map` column."""
    path = expand_path(name)
    if name not in SUITE_TIMEOUTS and not path.exists():
        choices = ", ".join(SUITE_TIMEOUTS)
        raise InputError(f"unknown suite '{name}': give {choices}, a CSV file, or the directory of BARN's worlds")
    if name not in SUITE_TIMEOUTS and not path.is_dir():
        return Suite(read_episode_csv(path, world))
    if world:
        raise InputError(f"suite '{name}' has its own maps: give either --world or --suite")
    if name not in SUITE_TIMEOUTS:
        return Suite(load_barn_episodes(path), BARN_SETTINGS, is_barn=True)
    return Suite([replace(episode, timeout=SUITE_TIMEOUTS[name]) for episode in read_episode_csv(DATA / f"{name}.csv")])
