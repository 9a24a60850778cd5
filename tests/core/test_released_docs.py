"""The examples in the user documentation of earlier releases, run as they were published."""

import runpy
import shutil
from pathlib import Path

import pytest
from support import SHORT, build_room, run_training

from husky_coach_core import Policy
from husky_coach_core.benchmark.benchmark import run_benchmark
from husky_coach_core.benchmark.experiment import Experiment, load_experiment
from husky_coach_core.benchmark.plan import Plan
from husky_coach_core.config import merge_settings
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.map_file import save_map

RELEASED = Path(__file__).parent / "released"
DOCS = RELEASED / "docs"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["readme_policy.py", "policy_act.py"])
def test_the_policy_snippets_compute_a_command(name):
    shutil.copytree(RELEASED / "format-2/coached", "runs/coached-1")
    variables = runpy.run_path(DOCS / name)
    assert 0 < variables["v"] <= 1
    assert abs(variables["w"]) <= 1


def test_the_gymnasium_snippet_takes_a_step():
    variables = runpy.run_path(DOCS / "simulator_gymnasium.py")
    assert variables["features"] in variables["env"].observation_space
    assert {"pose", "start", "goal", "people", "applied", "outcome", "reward_terms", "costs"} <= variables[
        "info"
    ].keys()


def test_the_training_snippet_trains(capsys):
    runpy.run_path(DOCS / "extending_training.py")
    assert 0.5 < float(capsys.readouterr().out) <= 1
    assert Policy.load("runs/from-python").description["steps"] == 2000


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jackal.yaml", {"robot": {"length": 0.51, "max_speed": 1.5}, "reward_weights": {"nearness": -0.6}}),
        ("safe_budget.yaml", {"algorithm": "safe", "learner": {"budget": 0.04}}),
        ("social_left.yaml", {"algorithm": "social", "people": {"side": "left", "count": [1, 6]}}),
        ("adaptive_worn.yaml", {"simulation": {"drivetrain": {"imbalance": [0.45, 0.45]}}}),
        ("husky_robot_file.yaml", {"robot": {"name": "husky"}}),
    ],
)
def test_the_config_examples_train(name, expected):
    config = make_config(DOCS / name, **SHORT | {"steps": 20})
    settings = config.model_dump(mode="json")
    assert merge_settings(settings, expected) == settings
    assert run_training(config, Path("run")).step == 20


def test_the_experiment_example_runs():
    save_map(build_room(side=8), Path("office.yaml"))
    experiment = load_experiment(shutil.copy(DOCS / "gamma.yaml", "gamma.yaml"))
    jobs = Plan(experiment, Path("results")).list_training_jobs()
    assert [(job.config.steps, job.config.learner["gamma"]) for job in jobs] == [(5000, 0.9)] * 3 + [(5000, 0.98)] * 3

    # At its published length it takes minutes.
    trials = {name: {"episodes": 1, "config": {"episodes": {"max_steps": 10}}} for name in experiment.trials}
    shorter = merge_settings(experiment.model_dump(), {"seeds": 1, "config": SHORT | {"steps": 20}, "trials": trials})
    tables = run_benchmark(Experiment(**shorter), Path("results"), lambda jobs: [job.run() for job in jobs])
    assert all(f"| {variant} |" in tables for variant in ("default", "far-sighted", "classical"))
