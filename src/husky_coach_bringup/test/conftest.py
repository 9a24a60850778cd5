import json
import sys
from pathlib import Path

import pytest
import yaml

from husky_coach_bringup.config_generation.main import main
from husky_coach_bringup.layout import GeneratedFiles

SPECIAL_CHARACTERS = """it's a "$(find x) ${1+1} <&> -->"""


DEPLOY = {"mode": "mapless", "sim": "false", "drivers": "true", "merger": "builtin", "nav2": "true"}


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = GeneratedFiles(tmp_path / SPECIAL_CHARACTERS)
    files.directory.mkdir()

    def run(job="train", settings=None, **overrides):
        if settings:
            Path("settings.yaml").write_text(yaml.safe_dump(settings))
            overrides["config"] = "settings.yaml"
        arguments = (
            {"namespace": "/", "gui": "false"} | (DEPLOY if job == "deploy" else {"simulator": "gazebo"}) | overrides
        )
        monkeypatch.setattr(sys, "argv", ["prepare", job, json.dumps(arguments), str(files.directory)])
        main()
        return files

    return run


@pytest.fixture
def get_error_line(prepare, capsys):
    """The one line with which these arguments are refused."""

    def run(**overrides):
        with pytest.raises(SystemExit) as raised:
            prepare(**overrides)
        (line,) = capsys.readouterr().err.splitlines()
        assert raised.value.code == 2
        return line

    return run
