"""Run folders that earlier releases wrote, each stopped halfway. They are never regenerated."""

import json
import math
import shutil
from collections import Counter
from pathlib import Path

import pytest
import torch
import yaml
from support import make_short_config, resume_training

from husky_coach_core import Policy
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import merge_settings
from husky_coach_core.config.migrations import migrate_checkpoint
from husky_coach_core.training.export import export_policy
from husky_coach_core.training.metrics import read_metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.trainer import Trainer

RELEASED = Path(__file__).parent / "released"
FORMAT_1 = RELEASED / "format-1"
SCENE = [(2, 0.3)], (6, 1), (0.2, 0)
COMMANDS = {  # for SCENE, as computed by the release that wrote each run
    "format-1/coached": (0.756106, -0.017461),
    "format-1/hybrid": (0.892594, 0.399635),
    "format-2/coached": (0.922352, -0.026701),
    "format-2/ddpg": (0.089667, -0.016717),
    "format-2/dcoach": (0.576583, -0.070951),
    "format-2/sequential": (0.19641, -0.012344),
    "format-2/hybrid": (0.47457, -0.027231),
    "format-2/safe": (0.836465, 0.022116),
    "format-2/adaptive": (0.972394, 0.067237),
    "format-2/social": (0.61731, -0.280968),
}


def assert_holds(state, saved):
    if isinstance(saved, dict):
        for key in saved.keys() - {"param_groups"}:
            assert_holds(state[key], saved[key])
    else:
        assert torch.equal(state, saved) if isinstance(saved, torch.Tensor) else state == saved


@pytest.mark.parametrize("name", COMMANDS)
def test_a_policy_drives_as_it_did(name):
    assert Policy.load(RELEASED / name).act(*SCENE) == pytest.approx(COMMANDS[name], abs=1e-4)


def count_values(state):
    if isinstance(state, dict):
        return sum(map(count_values, state.values()), Counter())
    return Counter([state.numpy().tobytes() if isinstance(state, torch.Tensor) else repr(state)])


@pytest.mark.parametrize("name", COMMANDS)
def test_migration_keeps_every_value_of_the_learner(name):
    checkpoint = torch.load(RELEASED / name / "checkpoint.pt", weights_only=True)
    checkpoint["learner"].pop("real_time", None)  # it is a setting now
    expected = count_values(checkpoint["learner"])
    assert count_values(migrate_checkpoint(checkpoint)["learner"]) == expected


def test_migration_keeps_the_keys_that_a_plug_in_chose():
    own_state = {"descent": {}, "average": 0.5, "updates": 3, "replay": {"added": 1}, "bounds": 2.0}
    assert migrate_checkpoint({"format_version": 2, "learner": dict(own_state)})["learner"] == own_state

    checkpoint = torch.load(RELEASED / "format-2/coached/checkpoint.pt", weights_only=True)
    checkpoint["learner"] |= {"costs": 1.0, "spread": 2.0}  # as a subclass of Coached may
    assert {"costs", "spread", "ema_actor"} <= migrate_checkpoint(checkpoint)["learner"].keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_run_is_opened_evaluated_resumed_and_reported(name, cli, tmp_path):
    directory = shutil.copytree(RELEASED / name, tmp_path / "run")
    with RunFolder.reopen(directory) as run:
        assert_holds(Trainer(run.config, resume=run).learner.state_dict(), run.load_checkpoint()["learner"])

    Path("short.yaml").write_text("episodes: {max_steps: 10}")
    code, output, _ = cli("evaluate", directory, "--world=simple", "--episodes=2", "--config=short.yaml", "--json")
    assert (code, json.loads(output)["episodes"]) == (0, 2)

    if read_metrics(directory):  # one run was stopped before its first validation
        assert cli("report", directory)[0] == 0
        assert (directory / "curves.png").exists()

    resume_training(directory)
    assert [row["step"] for row in read_metrics(directory)] == [50, run.config.steps]
    assert Policy.load(directory).description["steps"] == resume_training(directory).step == run.config.steps


@pytest.mark.parametrize(
    "change", [{"robot": {"length": 1.2}}, {"seed": 1}, {"reward": "thesis"}, {"algorithm": "safe"}], ids=str
)
def test_a_config_that_contradicts_the_policy_is_refused(tmp_path, change):
    path = shutil.copytree(RELEASED / "format-2/coached", tmp_path / "run") / "config.yaml"
    path.write_text(yaml.safe_dump(merge_settings(yaml.safe_load(path.read_text()), change)))
    with pytest.raises(InputError, match=f"trained with other settings: '{next(iter(change))}"):
        RunFolder.reopen(path.parent)


def test_a_run_with_more_steps_than_the_limit_still_opens(tmp_path):
    path = shutil.copytree(RELEASED / "format-2/coached", tmp_path / "run") / "config.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"steps": 10**12, "validation": {"episodes": 1}}))
    with RunFolder.reopen(path.parent) as run:
        assert run.config.steps == 10**9
        assert Trainer(run.config, resume=run).step >= 50


def test_a_run_goes_on_exploring_as_it_did(tmp_path):
    with RunFolder.reopen(shutil.copytree(FORMAT_1 / "coached", tmp_path / "run")) as run:
        assert (run.config.learner["noise"]["sigma"], run.config.learner["straying"]["chance"]) == (0.15, 0)
        assert run.config.learner["caution"] == 0


@pytest.mark.parametrize("algorithm", ["coached", "safe"])
def test_a_new_run_takes_every_weight_of_a_wide_view(algorithm):
    trainer = Trainer(make_short_config(algorithm=algorithm, start_from=FORMAT_1 / "coached"))
    saved = torch.load(FORMAT_1 / "coached" / "checkpoint.pt", weights_only=True)["learner"]["average"]
    assert_holds(trainer.learner.policy.state_dict(), saved)


def test_a_new_run_takes_the_network_of_the_policy_that_it_starts_from():
    trainer = Trainer(make_short_config(algorithm="ddpg", start_from=FORMAT_1 / "hybrid"))
    policy = Policy(export_policy(trainer.learner.encoder, trainer.learner.policy, trainer.config, 0))
    assert policy.act(*SCENE) == pytest.approx(COMMANDS["format-1/hybrid"], abs=1e-4)


@pytest.mark.parametrize(("algorithm", "earlier"), [("ddpg", "coached"), ("coached", "hybrid")])
def test_a_policy_of_another_kind_is_refused_by_name(algorithm, earlier):
    with pytest.raises(InputError, match=f"its '{earlier}' network does not fit '{algorithm}'"):
        Trainer(make_short_config(algorithm=algorithm, start_from=FORMAT_1 / earlier))


def test_weights_are_refused_by_a_network_that_reads_points_another_way():
    same_shape = {"network": {"point_widths": [16, 32], "width": 128}}
    with pytest.raises(InputError, match="does not fit"):
        Trainer(make_short_config(algorithm="ddpg", start_from=FORMAT_1 / "hybrid", learner=same_shape))


@pytest.mark.parametrize(
    "change", [{"yaw": 180.0}, {"x": 200.0}, {"range_min": 30.0, "range_max": 0.1}, {"name": "lidar2d_1"}]
)
def test_a_run_with_a_lidar_that_is_now_refused_still_opens(change, tmp_path):
    directory = shutil.copytree(RELEASED / "format-2/dcoach", tmp_path / "run")
    values = yaml.safe_load((directory / "config.yaml").read_text())
    values["robot"]["lidars"][0] |= change
    (directory / "config.yaml").write_text(yaml.safe_dump(values))
    (directory / "policy.onnx").unlink()  # it records the unchanged lidars, and resuming writes it again
    trainer = resume_training(directory)
    assert trainer.step == values["steps"]
    assert math.cos(trainer.config.robot.lidars[0].yaw) == pytest.approx(math.cos(values["robot"]["lidars"][0]["yaw"]))
