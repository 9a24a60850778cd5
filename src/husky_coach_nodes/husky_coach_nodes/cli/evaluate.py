"""Evaluates the LocalPlanner in lockstep with a simulator, with the episodes and scores of `husky-coach evaluate`."""

import argparse
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from husky_coach_core.cli.display import LOG_INTERVAL
from husky_coach_core.cli.scores import print_summary
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import write_atomic
from husky_coach_core.config.files import read_configs
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.evaluation.setup import DEFAULT_EPISODES, make_setup
from husky_coach_core.evaluation.summary import Summary
from husky_coach_nodes.common.process import SHUTDOWN_REQUESTED, ShutdownRequestedError, ros_process
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.simulation.environment import SIMULATOR_TIMEOUTS, SIMULATORS, create_lockstep_env


def main() -> None:
    """The `evaluate` executable. It steps the simulator itself, so no `episode_supervisor` may run beside it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", required=True, help="a run directory, a policy file, 'shipped' or 'expert'")
    parser.add_argument("--config", help="the simulator's config, or a robot file; its seed selects the episodes")
    parser.add_argument("--simulator", choices=SIMULATORS, default="gazebo")
    parser.add_argument("--episodes", type=int, default=DEFAULT_EPISODES)
    parser.add_argument("--out", default="", help="a new file for the scores, as JSON")
    with ros_process() as arguments, closing(SyncClient("evaluate", SIMULATOR_TIMEOUTS)) as client:
        options = parser.parse_args(arguments)
        validate_request(options.episodes, options.out)
        values = read_configs([options.config] if options.config else [], keep_deployment=True)
        setup = make_setup(options.policy, values, options.config, seed=values.get("seed", 0))
        evaluator = Evaluator(setup, [None] * options.episodes)
        evaluator.env = create_lockstep_env(client, setup.task, options.simulator)
        summary = Summary.from_results(_report_progress(evaluator.run_episodes(), options.episodes), evaluator)
        if options.out:
            write_atomic(Path(options.out), json.dumps(summary.as_dict()) + "\n")
        print_summary(summary, setup, f"{options.policy} on {setup.task.world}")


def validate_request(episode_count: int, output_file: str) -> None:
    """Raise InputError or OSError now if the result could not be written, or would overwrite a file."""
    if episode_count < 1:
        raise InputError(f"episodes must be at least 1, not {episode_count}")
    if output_file:
        path = Path(output_file)
        if path.exists():
            raise InputError(f"{output_file} already exists: choose a new file")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, "")
        path.unlink()


def _report_progress(results: Iterable[EpisodeResult], total: int) -> Iterator[EpisodeResult]:
    start_time = last_log_time = 0.0
    for count, result in enumerate(results, start=1):
        if SHUTDOWN_REQUESTED.is_set():  # the built-in simulator never waits, so nothing else would notice
            raise ShutdownRequestedError
        now = time.monotonic()
        start_time = start_time or now  # after the first episode, which includes the simulator's startup
        if count > 1 and now - last_log_time > LOG_INTERVAL:
            remaining, last_log_time = round((now - start_time) / (count - 1) * (total - count)), now
            print(f"episode {count:,} of {total:,}, {timedelta(seconds=remaining)} left", flush=True)
        yield result
