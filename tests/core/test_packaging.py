"""The core and the released example plug-in, built as wheels and used away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from husky_coach_core.training.metrics import read_metrics

ROOT = Path(__file__).parents[2]


def test_a_researchers_package_plugs_into_the_installed_core(tmp_path):
    site, skipped = tmp_path / "site", shutil.ignore_patterns("__pycache__", "*.egg-info", "build")
    sources = [
        shutil.copytree(ROOT / folder, tmp_path / "sources" / folder, ignore=skipped)
        for folder in ("src/husky_coach_core", "tests/core/released/own_learner")
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, *sources], check=True)
    shutil.rmtree(tmp_path / "sources")

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE
        ).stdout.decode()

    data = "import husky_coach_core.world.suites as c, husky_coach_core as core; c.load_suite('unseen')"
    assert str(site) in run(sys.executable, "-c", f"{data}; core.Policy.load(); print(core)")
    assert (site / "husky_coach_core/benchmark/experiments/thesis.yaml").exists()
    (tmp_path / "mine.yaml").write_text("reward: gentle\nlearner: {nudge: 0.3}\nvalidation: {every: 2000, episodes: 2}")
    command = site / "bin" / "husky-coach"
    run(command, "train", "--algorithm=nudged", "--teacher=beeline", "--steps=2000", "--config=mine.yaml", "--out=run")
    assert read_metrics(tmp_path / "run")[-1]["reward/turning"] < 0
    assert (
        json.loads(run(command, "evaluate", "run", "--world=simple", "--episodes=30", "--bare", "--json"))[
            "success_rate"
        ]
        > 0.1
    )
