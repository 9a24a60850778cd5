"""A run's results survive edits, moves, deleted files and links."""

import json
import os
import shutil

import pytest
import yaml
from PIL import Image
from support import build_room, make_short_config, read_results, resume_training, run_training

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import write_atomic
from husky_coach_core.report.pictures import draw_run
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.stored_config import read_run_config
from husky_coach_core.world.map_file import save_map


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.name != ".lock"}


def list_single_edits(value):
    """Yield copies of `value` in which one number or flag differs."""
    if isinstance(value, dict):
        yield from (value | {key: edit} for key in value for edit in list_single_edits(value[key]))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], edit, *value[index + 1 :]] for edit in list_single_edits(item))
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield value + (1 if isinstance(value, int) else 0.001)


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run[0], tmp_path / "run")


@pytest.fixture
def project(tmp_path):
    """A directory that holds `maps/room.yaml` and the run `runs/first`, which was trained on that map."""
    (tmp_path / "project/maps").mkdir(parents=True)
    save_map(build_room(side=8), tmp_path / "project/maps/room.yaml")
    run_training(
        make_short_config(steps=10, world=tmp_path / "project/maps/room.yaml"), tmp_path / "project/runs/first"
    )
    return tmp_path / "project"


def test_a_run_without_its_checkpoint_is_not_resumed_but_is_reported(cli, run):
    (run / "checkpoint.pt").unlink()
    expected = read_files(run)
    code, _, error = cli("train", "--resume", run)
    assert (code, read_files(run)) == (2, expected)
    assert "cannot resume without checkpoint.pt" in error
    assert cli("report", run)[0] == 0


def test_an_edit_to_any_setting_is_refused(run):
    settings, expected = yaml.safe_load((run / "config.yaml").read_text()), read_results(run)
    names = {"world": "simple", "teacher": "plan", "reward": "thesis", "algorithm": "safe", "start_from": "shipped"}
    edits = [*list_single_edits(settings), *(settings | {key: name} for key, name in names.items())]
    assert len(edits) > 80
    for edited in edits:
        (run / "config.yaml").write_text(json.dumps(edited))
        with pytest.raises(InputError):
            RunFolder.reopen(run)
    assert read_results(run) == expected


@pytest.mark.parametrize("has_manifest", [True, False])
def test_the_error_names_the_edited_key(run, has_manifest):
    path = run / "config.yaml"
    path.write_text(path.read_text().replace("batch_size: 96", "batch_size: 32"))
    if not has_manifest:
        (run / "manifest.json").unlink()
    with pytest.raises(InputError, match=r"'learner\.batch_size' was 96, and is now 32"):
        resume_training(run)


def test_the_checkpoint_of_another_run_is_refused(run, tmp_path):
    run_training(make_short_config(steps=5), tmp_path / "other")
    shutil.copy(tmp_path / "other/checkpoint.pt", run)
    expected = read_files(run)
    with pytest.raises(InputError, match=r"checkpoint\.pt was trained with other settings"):
        resume_training(run)
    assert read_files(run) == expected


def test_a_map_is_compared_by_content(project):
    description, image = project / "maps/room.yaml", project / "maps/room.png"
    with Image.open(image) as pixels:
        pixels.save(image.with_suffix(".pgm"))
    original = description.read_text()
    description.write_text("# a comment\n" + original.replace("room.png", "room.pgm"))
    assert resume_training(project / "runs/first").step == 10

    description.write_text(original.replace("resolution: 0.05", "resolution: 0.06"))
    with pytest.raises(InputError, match="trained with other content"):
        resume_training(project / "runs/first")
    save_map(build_room((0, 0, 1, 1), side=8), description)
    with pytest.raises(InputError, match="trained with other content"):
        resume_training(project / "runs/first")


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_run_moves_together_with_its_map(project, tmp_path, has_manifest):
    (tmp_path / "archive").mkdir()
    moved = project.rename(tmp_path / "archive/renamed")
    if not has_manifest:
        (moved / "runs/first/manifest.json").unlink()
    assert resume_training(moved / "runs/first").config.world == str(moved / "maps/room.yaml")
    assert all(path.exists() for path in draw_run(moved / "runs/first"))


def test_a_run_moves_without_its_map_and_ignores_another_of_that_name(project, tmp_path):
    (tmp_path / "archive/maps").mkdir(parents=True)
    save_map(build_room(side=9), tmp_path / "archive/maps/room.yaml")
    moved = (project / "runs/first").rename(tmp_path / "archive/first")
    assert read_run_config(moved).world == str(project / "maps/room.yaml")


@pytest.mark.parametrize("make_link", [os.symlink, os.link])
def test_no_file_is_written_through_a_link(run, tmp_path, make_link):
    outside = tmp_path / "outside"
    outside.write_text("unchanged")
    names = {path.name for path in run.iterdir()} | {"curves.png", "routes.png", "drive.gif"}
    for name in {"routes.png", "policy.onnx", *(f"{name}.partial" for name in names)}:
        (run / name).unlink(missing_ok=True)
        make_link(outside, run / name)
    resume_training(run)
    draw_run(run)
    assert outside.read_text() == "unchanged"


def test_a_link_in_place_of_the_lock_is_not_followed(cli, run, tmp_path):
    (tmp_path / "outside").write_text("unchanged")
    (run / ".lock").unlink(missing_ok=True)
    (run / ".lock").symlink_to(tmp_path / "outside")
    code, _, error = cli("train", "--resume", run)
    assert (code != 0, error.count("\n"), (tmp_path / "outside").read_text()) == (True, 1, "unchanged")


@pytest.mark.parametrize("name", ["config.yaml", "manifest.json", "checkpoint.pt", "metrics.csv"])
def test_a_pipe_in_a_run_is_refused(cli, run, name):
    (run / name).unlink()
    os.mkfifo(run / name)
    code, _, error = cli(*(["report"] if name == "metrics.csv" else ["train", "--resume"]), run)
    assert (code, error.count("\n")) == (2, 1)
    assert name in error


def test_a_pipe_is_not_replaced_by_an_output(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="cannot replace"):
        write_atomic(tmp_path / "pipe", "text")
    assert (tmp_path / "pipe").is_fifo()
