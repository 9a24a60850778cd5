import sys

import pytest
import torch
from hypothesis import HealthCheck, settings
from support import make_short_config, run_training

from husky_coach_core.cli.main import main

torch.set_num_threads(1)  # as the trainer does
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """The folder and the trainer of a very short `coached` run."""
    folder = tmp_path_factory.mktemp("runs") / "finished"
    return folder, run_training(make_short_config(), folder)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs `husky-coach` in this process and in `tmp_path`. Returns the exit code, standard output and error."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["husky-coach", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code, *capsys.readouterr()

    return run_command
