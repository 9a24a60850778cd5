import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
import yaml

from husky_coach_core.config import RunConfig
from husky_coach_core.evaluation.setup import make_setup
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer
from husky_coach_core.world.catalogue import load_fixed_world, load_world
from husky_coach_core.world.map_file import load_map, save_map
from husky_coach_nodes.common.run_config import read_config


@pytest.fixture
def run(tmp_path):
    config = make_config(world="simple", steps=1, seed=4, validation={"episodes": 1})
    with RunFolder.create(tmp_path / "run", config) as run_directory:
        Trainer(config).train(run_directory)
    return run_directory.path


def test_world_defaults_to_simple(prepare):
    assert read_config(prepare().config).world == "simple"
    assert read_config(prepare(settings={"world": "generated"}).config).world == "generated"
    assert read_config(prepare(settings={"world": "generated"}, world="simple").config).world == "simple"


def test_generated_world_matches_seed(prepare):
    files = prepare(world="generated", seed="3")
    world, expected = load_map(files.map), load_fixed_world(RunConfig(), 3)
    assert (world.blocked == expected.blocked).all()
    assert world.origin == pytest.approx(expected.origin)


def test_special_characters_in_paths_are_not_expanded(prepare):
    save_map(load_world("simple"), path := prepare().directory.with_suffix(".yaml"))
    files = prepare(world=str(path))
    assert read_config(files.config).world == str(path)
    assert ElementTree.parse(files.world).find("world/include/uri").text == "robot.urdf"


def test_the_model_and_the_planner_take_the_robot_from_the_config(prepare):
    robot = {"length": 1.6, "width": 1.2, "max_speed": 0.4, "lidars": [{"name": "nose", "x": 0.3, "beams": 90}]}
    files = prepare(settings={"robot": robot}, namespace="/a200_0000", gui="true")
    model, parameters = ElementTree.parse(files.robot), yaml.safe_load(files.parameters.read_text())
    assert model.find("link/collision/geometry/box").get("size").split()[:2] == ["1.6", "1.2"]
    assert model.find(".//max_linear_velocity").text == "0.4"
    assert [topic.text for topic in model.iterfind(".//sensor/topic")] == ["sensors/nose/scan"]
    assert parameters["/a200_0000/global_costmap/global_costmap"]["ros__parameters"]["robot_radius"] == 1.0


def test_settings_are_loaded_from_resumed_run_or_policy(prepare, run):
    assert read_config(prepare(resume=str(run)).config).seed == 4
    config = yaml.safe_load(prepare("evaluate", policy=str(run), seed="9").config.read_text())
    assert (config["world"], config["seed"]) == ("simple", 9)


def test_evaluation_takes_the_expert_and_a_robot_file(prepare):
    robot_file = {"robot": {"radius": 0.7}, "driver": {"speed_cap": 0.5}, "navigation": {"allow_reverse": False}}
    files = prepare("evaluate", robot_file, policy="expert")
    setup = make_setup("expert", yaml.safe_load(files.config.read_text()))
    assert (setup.task.robot.radius, setup.settings.speed_cap, setup.settings.allow_reverse) == (0.7, 0.5, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"algorithm": "ppo"}, "unknown learner 'ppo'"),
        ({"teacher": "nobody"}, "unknown teacher 'nobody'"),
        ({"world": "mars"}, "unknown world"),
        ({"steps": "many"}, "steps:= must be an integer, not 'many'"),
        ({"steps": "0"}, "'steps': input should be greater than or equal to 1"),
        ({"namespace": "/my robot"}, "is not a ROS namespace"),
        ({"resume": "nowhere"}, "nowhere: not a run folder"),
        ({"resume": "run", "steps": "5"}, "resume:= takes no steps:="),
        ({"settings": {"robot": {"control_rate": 3}}}, "a control period of whole milliseconds"),
        ({"settings": {"robot": {"width": 0.4}}}, "'robot.wheels' span 0.84 x 0.67 m"),
        ({"settings": {"simulation": {"dust": 0.01}}}, "Gazebo does not simulate 'simulation.dust'"),
        ({"job": "evaluate"}, "give policy:="),
        ({"job": "evaluate", "policy": "run", "episodes": "0"}, "episodes must be at least 1"),
        ({"job": "evaluate", "policy": "run", "out": "run/config.yaml"}, "already exists"),
        ({"job": "evaluate", "policy": "run", "settings": {"robot": {"width": 0.8}}}, "for a robot with width 0.67"),
    ],
)
def test_invalid_input_prints_one_line(get_error_line, request, arguments, cause):
    if "policy" in arguments:
        request.getfixturevalue("run")
    assert cause in get_error_line(**arguments)


def test_a_map_with_a_nan_origin_is_named_with_its_key(prepare, capsys):
    save_map(load_world("simple"), path := Path("saved.yaml"))
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"origin": [float("nan"), 0, 0]}))
    with pytest.raises(SystemExit):
        prepare(world="saved.yaml")
    assert "saved.yaml: 'origin.0'" in capsys.readouterr().err
