import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from PIL import Image
from support import SHORT, build_room

from husky_coach_core.evaluation.scores import compute_mean_interval, compute_wilson_interval
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.map_file import save_map


def test_train_evaluate_and_report_on_a_users_map(cli, finished_run):
    save_map(build_room((0, 0, 1, 1)), Path("$my$ [map].yaml"))
    Path("short.yaml").write_text(yaml.safe_dump(SHORT))
    code, _, progress = cli("train", "--config", "short.yaml", "--world", "$my$ [map].yaml", "--steps", 60)
    assert code == 0
    assert "step 60 of 60, 0:00:00 left, success" in progress
    run = Path("runs/coached-1")
    assert {"config.yaml", "metrics.csv", "policy.onnx", "curves.png", "routes.png"} < {f.name for f in run.iterdir()}
    with Image.open(run / "drive.gif") as animation:
        assert animation.n_frames > 10

    scores = json.loads(cli("evaluate", run, "--world", "simple", "--episodes", 3, "--json")[1])
    assert scores["episodes"] == 3
    assert scores["success_rate"] + scores["collision_rate"] + scores["timeout_rate"] == pytest.approx(1)
    assert scores["intervals"]["mean_steps"][0] <= scores["mean_steps"] <= scores["intervals"]["mean_steps"][1]
    assert "95% interval" in cli("evaluate", run / "policy.onnx", "--world", "generated", "--episodes", 1)[1]

    assert cli("report", run, shutil.copytree(finished_run[0], "other"))[0] == 0
    assert Path("comparison.png").exists()


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9"), "地图"], ids=["latin-1", "cjk"])
def test_a_map_and_a_run_may_have_any_file_name(cli, finished_run, name):
    save_map(build_room(side=8), Path("map.yaml"))
    Path("map.yaml").rename(f"{name}.yaml")
    Path("short.yaml").write_text(yaml.safe_dump(SHORT))
    assert cli("train", "--config", "short.yaml", "--world", f"{name}.yaml", "--steps", 10, "--out", name)[0] == 0
    assert cli("report", name, shutil.copytree(finished_run[0], "other"))[0] == 0
    assert Path("comparison.png").exists()


def test_a_report_has_the_format_that_its_suffix_names(cli, finished_run):
    assert cli("report", shutil.copytree(finished_run[0], "run"), "--out", "figures/curves.PDF")[0] == 0
    assert Path("figures/curves.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "config", "cause"),
    [
        ("train --config c.yaml", "stpes: 5", "c.yaml: unknown key 'stpes' (did you mean 'steps'?)"),
        ("train --config c.yaml", "robot: {widht: 1}", "unknown key 'robot.widht'"),
        ("train --config c.yaml", "learner: {gama: 1}", "unknown key 'learner.gama'"),
        ("train --config c.yaml", "robot: {width: .nan}", "'robot.width'"),
        ("train --config c.yaml", "seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("train --config c.yaml", "seed: !!python/object/apply:os.mkdir [executed]", "line 1"),
        ("train --config c.yaml", "algorithm: os:abort", "unknown learner 'os:abort'"),
        ("train --config c.yaml", "- a list", "expected lines of 'key: value'"),
        ("train --config c.yaml", "steps: 5.000", "'steps': 5.000 is ambiguous: write 5 or 5000"),
        ("train --config c.yaml", "steps: " + "9" * 30, "'steps': input should be less than or equal to 1000000000"),
        ("train --algorithm ddpg --steps 1000000000000", "", "'steps': input should be less than or equal to"),
        ("train --config c.yaml", "steps: 1e9\nvalidation: {every: 1}", "steps / validation.every must be at most"),
        ("train --config c.yaml", "validation: {episodes: 1e12}", "'validation.episodes'"),
        ("train --config c.yaml", "learner: {batch_size: 1e9}", "'learner.batch_size'"),
        ("train --config c.yaml", "world: 2024-31-01", "unknown world"),
        ("train --config c.yaml", "world: ~maps/office.yaml", "~maps/office.yaml"),
        ("train --config c.yaml", "start_from: /dev/zero", "/dev/zero: expected a regular file"),
        ("train --from ~maps/policy.onnx", "", "No such file"),
        ("train --algorithm dagger --teacher simulated-human", "", "use 'demonstrator'"),
        ("report . --out figure.docx", "", "the suffix must name one of the formats png, pdf"),
        ("benchmark ~maps/own.yaml", "", "unknown experiment"),
        ("benchmark c.yaml", "extends: thesis\ntrials: {simple: {config: {world: complex}}}", "in the trial itself"),
        ("benchmark c.yaml", "extends: thesis\ntrials: {simple: {config: {steps: 5}}}", "in a variant's config"),
        ("benchmark c.yaml", "extends: peers\nvariants: {dynamic-window: {config: {steps: 5}}}", "is not trained"),
        ("train --config missing.yaml", "", "missing.yaml: No such file"),
        ("train --steps many", "", "Invalid value for '--steps'"),
        ("train --world nowhere", "", "unknown world"),
        ("train --teacher nobody", "", "unknown teacher 'nobody': choose from lookahead"),
        ("train --from nothing", "", "nothing: No such file"),
        ("train --out c.yaml", "", "already exists"),
        ("train --resume .", "", "not a run folder"),
        ("train --resume . --seed 1", "", "--resume takes no other option"),
        ("evaluate c.yaml --suite unseen", "text", "not a Husky Coach policy file"),
        ("evaluate shipped", "", "either --world or --suite"),
        ("evaluate shipped --suite easy", "", "unknown suite"),
        ("evaluate shipped --world simple --config c.yaml", "robot: {length: 2}", "policy is for a robot with length"),
        ("benchmark theses", "", "unknown experiment 'theses': give ablations, adaptive, coach_ppo"),
        ("benchmark c.yaml", "", "c.yaml: an experiment needs variants and trials"),
        ("benchmark c.yaml", "extends: nothing", "'extends' must be one of"),
        ("benchmark c.yaml", "extends: peers\nvariants: {../up: {}}", "'variants.../up"),
        ("benchmark c.yaml", "extends: peers\nvariants: {a: {trials: [b]}}", "unknown trial 'b'"),
        ("benchmark c.yaml", "extends: thesis\nconfig: {stpes: 5}", "variant 'ddpg': unknown key 'stpes'"),
        ("benchmark c.yaml", "extends: thesis\nconfig: {seed: 5}", "sets a seed"),
        ("benchmark c.yaml", "extends: thesis\nconfig: {teacher: human}", "unattended"),
        ("benchmark c.yaml", "extends: thesis\ntrials: {a: {world: lost.yaml}}", "unknown world"),
        ("benchmark c.yaml", "extends: thesis\ntrials: {a: {}}", "either world or suite"),
        ("benchmark thesis --out .", "", "holds no experiment"),
        ("benchmark thesis --cluster nowhere", "", "give HOST:PORT"),
        ("report .", "", "not a run folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(cli, arguments, config, cause):
    Path("c.yaml").write_text(config)
    code, output, error = cli(*arguments.split())
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert [path.name for path in Path().iterdir()] == ["c.yaml"]


def test_options_override_the_file_which_overrides_the_algorithm(tmp_path):
    text = "algorithm: hybrid\nsteps: 7\nseed: 1\nworld: a.yaml\nrobot:\nlearner:\n  ddpg: {actor_learning_rate: 3e-4}"
    (tmp_path / "c.yaml").write_text(text)
    config = make_config(tmp_path / "c.yaml", seed=2)
    assert (config.steps, config.seed, config.teacher, config.world) == (7, 2, "plan", str(tmp_path / "a.yaml"))
    assert (config.learner["ddpg"]["actor_learning_rate"], config.learner["ddpg"]["batch_size"]) == (3e-4, 128)


def test_intervals_match_values_worked_by_hand():
    assert compute_wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert compute_wilson_interval(0, 500) == pytest.approx((0, 3.8415 / 503.8415), abs=1e-6)
    assert compute_mean_interval([1, 2, 3]) == pytest.approx((2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-4)
    assert compute_mean_interval([1, 2, 3], minimum=1)[0] == 1
