"""Experiments, on runs far too short to learn anything."""

import csv
import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from PIL import Image
from support import COMMAND, build_room

from husky_coach_core.benchmark import timing
from husky_coach_core.benchmark.benchmark import run_benchmark
from husky_coach_core.benchmark.experiment import BUILT_IN, Experiment, Timings, Trial, load_experiment
from husky_coach_core.benchmark.plan import Plan, Result
from husky_coach_core.benchmark.scoring_job import ScoringJob
from husky_coach_core.benchmark.tables import format_score_tables
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig
from husky_coach_core.policy.runtime import policy_path
from husky_coach_core.world.map_file import save_map

EXPERIMENT_YAML = """
seeds: 2
bare: true
config: {steps: 45, world: maps/room.yaml, episodes: {max_steps: 10}, validation: {every: 15, episodes: 1}}
variants:
  plain:
  0.5: {config: {steps: 15, learner: {gamma: 0.5}}, trials: [room]}
  window: {controller: dynamic-window, trials: [room]}
trials:
  room: {world: maps/room.yaml, episodes: 3, config: {episodes: {max_steps: 120}}}
  half: {world: maps/room.yaml, episodes: 2, reach: 0.5, config: {episodes: {max_steps: 5}}}
"""


def write_experiment(directory):
    (directory / "maps").mkdir()
    save_map(build_room(side=8), directory / "maps" / "room.yaml")
    (directory / "own.yaml").write_text(EXPERIMENT_YAML)
    return directory / "own.yaml"


def read_rows_without_times(out):
    with (out / "results.csv").open() as file:
        return [row | {"seconds": ""} for row in csv.DictReader(file)]


def run_serially(jobs):
    for job in jobs:
        job.run()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The experiment's file, and its results from one process."""
    file = write_experiment(tmp_path_factory.mktemp("own"))
    run_benchmark(load_experiment(str(file)), file.parent / "out", run_serially)
    return file, file.parent / "out"


def test_results_cover_every_variant_trial_and_seed(finished):
    rows, tables = read_rows_without_times(finished[1]), (finished[1] / "results.md").read_text()
    assert [f"{row['variant']} {row['trial']} {row['seed']}" for row in rows] == [
        *("plain room 0", "plain room 1", "plain half 0", "plain half 1"),
        *("0.5 room 0", "0.5 room 1", "window room 0"),
    ]
    assert rows[0]["mean_return"] != rows[1]["mean_return"]
    assert rows[-1]["success_rate"] == "1.0"
    assert "| plain | 0 of 2 | over 45 |" in tables
    for name in ("curves", "race", "scores"):
        with Image.open(finished[1] / f"{name}.png") as picture:
            assert picture.width > 500


@pytest.mark.slow
def test_a_stopped_command_goes_on_to_the_same_results(finished, tmp_path):
    command = [*COMMAND, "benchmark", finished[0], "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("runs/*/*/snapshots/30.onnx")):
            time.sleep(0.02)
        with pytest.raises(InputError, match="another process"):
            run_benchmark(load_experiment(str(finished[0])), tmp_path)
        process.send_signal(signal.SIGTERM)
        assert "goes on from here" in process.communicate()[1]
    assert process.returncode == 130
    assert "## room: 3 episodes" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert read_rows_without_times(tmp_path) == read_rows_without_times(finished[1])


@pytest.mark.slow
def test_two_ray_nodes_share_no_disk_and_one_is_lost(finished, tmp_path):
    isolate = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if not shutil.which("ip") or subprocess.run([*isolate, "true"], check=False).returncode:
        pytest.skip("needs `ip` and namespaces, to keep Ray on loopback and hide the files from its nodes")
    script = Path(__file__).with_name("two_ray_nodes.sh")
    subprocess.run([*isolate, "bash", script, COMMAND[0], write_experiment(tmp_path)], check=True)
    assert read_rows_without_times(tmp_path / "out") == read_rows_without_times(finished[1])
    assert (tmp_path / "out/runs/plain/seed-1/checkpoint.pt").exists()
    Plan(load_experiment(str(tmp_path / "own.yaml")), tmp_path / "out")  # the runs hold this machine's paths


def test_only_what_changed_is_done_again(finished, tmp_path):
    out, values, done = (
        shutil.copytree(finished[1], tmp_path / "out"),
        load_experiment(str(finished[0])).model_dump(),
        [],
    )
    run_benchmark(Experiment(**values), out, done.extend)
    assert not done
    values["trials"]["half"]["episodes"] = 1
    run_benchmark(Experiment(**values), out, lambda jobs: done.extend(jobs) or run_serially(jobs))
    assert [job.directory.parts[-3:] for job in done] == [("plain", "half", "seed-0"), ("plain", "half", "seed-1")]
    values["config"]["steps"] = 46
    with pytest.raises(InputError, match="trained with other settings"):
        run_benchmark(Experiment(**values), out)


def test_a_moved_experiment_is_not_trained_again_unless_its_map_changes(tmp_path):
    (tmp_path / "old").mkdir()
    write_experiment(tmp_path / "old")
    for job in Plan(load_experiment(str(tmp_path / "old/own.yaml")), tmp_path / "old/out").list_training_jobs():
        job.prepare()
    directory = (tmp_path / "old").rename(tmp_path / "new")
    assert all(
        job.started
        for job in Plan(load_experiment(str(directory / "own.yaml")), directory / "out").list_training_jobs()
    )
    save_map(build_room((0, 0, 1, 1), side=8), directory / "maps/room.yaml")
    with pytest.raises(InputError, match=r"trained with other content in .*room\.yaml"):
        Plan(load_experiment(str(directory / "own.yaml")), directory / "out")


@pytest.mark.parametrize("link", ["runs/plain/seed-0/snapshots", "runs", ".benchmark"])
def test_nothing_is_written_through_a_linked_directory(tmp_path, link):
    experiment, out, outside = load_experiment(str(write_experiment(tmp_path))), tmp_path / "out", tmp_path / "outside"
    outside.mkdir()
    (out / ".benchmark").mkdir(parents=True)
    Plan(experiment, out).list_training_jobs()[0].prepare()
    shutil.rmtree(out / link, ignore_errors=True)
    (out / link).symlink_to(outside)
    with pytest.raises(InputError, match="leads outside"):
        run_benchmark(experiment, out, run_serially)
    assert not list(outside.iterdir())


def test_names_that_look_like_numbers_stay_text(tmp_path):
    (tmp_path / "own.yaml").write_text(
        "variants: {1.1: , 1.10: , 010: {trials: [1.10, 007]}, no: , 2024-01-31: , 1e3: }\n"
        "trials: {1.10: {suite: unseen}, 007: {suite: unseen}}"
    )
    experiment = load_experiment(str(tmp_path / "own.yaml"))
    assert list(experiment.variants) == ["1.1", "1.10", "010", "no", "2024-01-31", "1e3"]
    assert experiment.get_trial_names("010") == ("1.10", "007")


def test_an_ambiguous_number_is_refused_inside_an_experiment(tmp_path):
    (tmp_path / "own.yaml").write_text("extends: thesis\nconfig: {steps: 5.000}")
    with pytest.raises(InputError, match="ambiguous"):
        Plan(load_experiment(str(tmp_path / "own.yaml")), tmp_path / "out")


def test_the_best_step_is_chosen_over_all_seeds(finished, tmp_path):
    out, values = shutil.copytree(finished[1], tmp_path / "out"), load_experiment(str(finished[0])).model_dump()
    for seed, rates in enumerate([(0.9, 0.6, 0.1), (0.1, 0.6, 0.9)]):
        lines = [f"{step},{rate}" for step, rate in zip((15, 30, 45), rates, strict=True)]
        (out / f"runs/plain/seed-{seed}/metrics.csv").write_text("\n".join(["step,success_rate", *lines]))
    values["trials"]["room"]["policy"] = "best"
    jobs = Plan(Experiment(**values), out).make_scoring_jobs()
    assert [list(jobs["plain", "room", seed].policies) for seed in (0, 1)] == [[30], [30]]


def test_reach_finds_the_first_policy_that_is_good_enough(finished, tmp_path):
    policies = {1: finished[1] / "runs/plain/seed-0/snapshots/15.onnx", 2: policy_path("shipped"), 3: Path("unread")}
    job = ScoringJob(
        tmp_path, "key", Trial(world="complex", episodes=5, reach=1), RunConfig(world="complex"), policies, None
    )
    assert job.measure() == {"step": 2, "reached": True}


def test_tables_match_values_worked_by_hand():
    def make_result(seed, success):
        rates = {"success_rate": success, "collision_rate": 1 - success, "timeout_rate": 0}
        return Result("ddpg", "simple", seed, rates | {"episodes": 200, "step": 20, "seconds": seed, "mean_steps": 60})

    tables = format_score_tables(
        load_experiment("thesis"), [make_result(0, 0.7), make_result(1, 0.8), make_result(2, 0.9)]
    )
    # The half-width is 4.303 * 10 / sqrt(3), and each interval is clipped to the range from 0 to 100.
    assert "| ddpg | 3 | 20 | 1 | 80.0 (55.2 to 100.0) | 70.0 | 20.00 (0.00 to 44.84) | 0.0 (0.0 to 0.0) |" in tables
    assert "| ddpg | 20 (370,000) | 80.0% (94.7%) | 20.0% (3.3%) | 0.0% (3.4%) | 60.0 (70.1) |" in tables
    assert "| ddpg | 20 (370,000) | 90.0% (97.5%) |" in tables


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_experiments_are_sound_and_train_on_no_test_map(name, tmp_path):
    experiment = load_experiment(name)
    jobs = Plan(experiment, tmp_path).list_training_jobs()
    assert bool(jobs) == (name not in ("speed", "planner"))
    assert {job.config.world for job in jobs} <= {"generated", "mixed", "simple"}


def test_trials_run_through_the_planner_unless_they_are_bare(tmp_path):
    file = write_experiment(tmp_path)
    file.write_text(
        """
        seeds: 1
        config: {steps: 10, validation: {episodes: 1}, episodes: {max_steps: 5}}
        variants: {untrained: , expert: {controller: expert, trials: [capped]}}
        trials:
          capped: {world: maps/room.yaml, episodes: 1, global_path: true, config: {driver: {speed_cap: 0.5}}}
          alone: {world: maps/room.yaml, episodes: 1, bare: true, config: {episodes: {max_steps: 5}}}
        """
    )
    experiment = load_experiment(str(file))
    assert "Seconds of a success" in run_benchmark(experiment, tmp_path / "out", run_serially)
    caps = [
        job.settings and job.settings.speed_cap
        for job in Plan(experiment, tmp_path / "out").make_scoring_jobs().values()
    ]
    assert caps == [0.5, None, 0.5]
    row = read_rows_without_times(tmp_path / "out")[-1]
    assert (row["variant"], row["success_rate"]) == ("expert", "1.0")
    assert float(row["success_seconds"]) > 4.7 / (0.5 * 1.15)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bare: true", "only inside the LocalPlanner"),
        ("trials: {doors: {bare: true, global_path: true}}", "global_path needs bare: false"),
        ("trials: {doors: {bare: false, context: 5}}", "context needs bare: true"),
    ],
)
def test_options_that_contradict_bare_are_refused(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(f"extends: planner\n{text}")
    with pytest.raises(InputError, match=cause):
        Plan(load_experiment(str(tmp_path / "own.yaml")), tmp_path / "out")


def test_a_file_can_extend_a_built_in_experiment(tmp_path):
    added = {
        "extends": "headline",
        "trials": {"lab": {"world": "lab.yaml"}},
        "variants": {"default": {"trials": ["lab"]}},
    }
    (tmp_path / "more.yaml").write_text(yaml.safe_dump(added))
    experiment = load_experiment(str(tmp_path / "more.yaml"))
    assert (experiment.get_trial_names("default"), experiment.get_trial_names("simple-2k")) == (("lab",), ("simple",))
    assert experiment.trials["lab"].world == str(tmp_path / "lab.yaml")


def test_timings_cover_ours_and_the_peers(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "MEASUREMENT_DURATION", 0)
    save_map(build_room(side=8, resolution=0.2), tmp_path / "room.yaml")
    timings = Timings(worlds={"room": str(tmp_path / "room.yaml")}, beams=[19], points=[7])
    tables = run_benchmark(Experiment(seeds=1, timings=timings), tmp_path / "out", run_serially)
    assert all(word in tables for word in ("IR-SIM", "room, 2 x 19 beams", "Stable-Baselines3", "7 points"))
    figures = [json.loads(path.read_text()) for path in (tmp_path / "out").glob("timings/*/*.json")]
    assert (len(figures), sum("peer" in one for one in figures)) == (6, 2)


def test_a_stored_timing_follows_the_content_of_its_map(tmp_path):
    def get_job_directory(name, *boxes):
        save_map(build_room(*boxes, side=8), tmp_path / name)
        timings = Timings(worlds={"room": str(tmp_path / name)}, beams=[19], points=[7])
        return timing.make_timing_jobs(timings, 1, tmp_path / "out")[0].directory

    original = get_job_directory("room.yaml")
    assert get_job_directory("moved.yaml") == original
    assert get_job_directory("room.yaml", (0, 0, 1, 1)) != original
