"""`husky-coach evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import write_atomic

MAX_EPISODES = 1_000_000

ConfigOption = Annotated[
    list[Path] | None,
    Option(help="A robot file, other conditions, or a preset such as jackal. Repeat it to merge several in order."),
]
CoresOption = Annotated[int | None, Option(min=1, max=1024, help="By default, all.")]


def evaluate(
    policy: Annotated[str, Argument(metavar="POLICY", help="A run directory, a policy file, 'shipped' or 'expert'.")],
    world: Annotated[str | None, Option(help="generated, tight, mixed, simple, complex or a map's YAML file.")] = None,
    suite: Annotated[
        str | None, Option(help="unseen, detours, doors, narrow, corners, a CSV file, or BARN's directory.")
    ] = None,
    episodes: Annotated[int | None, Option(min=1, max=MAX_EPISODES, help="With --world. By default 200.")] = None,
    seed: Annotated[int, Option(min=0, help="Chooses the episodes, the noise, the delay and the speed error.")] = 0,
    config: ConfigOption = None,
    global_path: Annotated[bool, Option("--global-path", help="Give the planner a path on the true map.")] = False,
    bare: Annotated[bool, Option("--bare", help="Score an end-to-end policy alone, as the thesis does.")] = False,
    guard: Annotated[bool, Option("--guard", help="Drive behind the guard, which is the default.")] = False,
    out: Annotated[
        Path | None, Option(help="A new directory for each episode's row and each failure's picture.")
    ] = None,
    cores: CoresOption = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a policy in the built-in simulator, inside the LocalPlanner that a robot runs."""
    if world is None and suite is None:
        raise InputError("give either --world or --suite")
    if suite is not None and episodes:
        raise InputError("a suite has its own episodes: leave out --episodes")
    if bare and guard:
        raise InputError("a bare policy has no guard: give either --bare or --guard")

    from husky_coach_core.cli.display import track_episodes
    from husky_coach_core.cli.scores import print_summary
    from husky_coach_core.config import merge_settings
    from husky_coach_core.config.files import read_configs
    from husky_coach_core.evaluation.evaluator import Evaluator
    from husky_coach_core.evaluation.setup import DEFAULT_EPISODES, make_setup
    from husky_coach_core.evaluation.summary import Summary
    from husky_coach_core.report.episode_files import require_empty_directory, write_results
    from husky_coach_core.world.catalogue import GENERATED
    from husky_coach_core.world.suites import load_suite

    if out:
        require_empty_directory(out)
    values, config_name = read_configs(config or (), keep_deployment=True), ", ".join(map(str, config or ())) or policy
    fixed = None if suite is None else load_suite(suite, world)
    values = merge_settings(fixed.settings if fixed else {}, values) | {"world": GENERATED if fixed else world}
    setup = make_setup(policy, values, config_name, bare=bare, global_path=global_path, seed=seed)
    if setup.policy_steps == 0:
        print(f"husky-coach: warning: {policy} is untrained: its policy had 0 training steps", file=sys.stderr)

    evaluator = Evaluator(setup, fixed.episodes if fixed else [None] * (episodes or DEFAULT_EPISODES))
    results = track_episodes(evaluator.run_episodes(cores), len(evaluator.episodes))
    results = write_results(results, setup.task, out) if out else results
    summary = Summary.from_results(results, evaluator, is_barn=bool(fixed and fixed.is_barn))
    if out:
        write_atomic(out / "scores.json", json.dumps(summary.as_dict()) + "\n")
    if as_json:
        print(json.dumps(summary.as_dict()))
    else:
        print_summary(summary, setup, f"{policy} on {suite or world}")
