"""Reading YAML as users write it, merging configs, and the limits of the settings."""

import os
from pathlib import Path

import pytest
import yaml

from husky_coach_core.benchmark.experiment import load_experiment
from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_yaml
from husky_coach_core.config.files import PATH_SETTINGS, read_configs
from husky_coach_core.learners.base import BUILT_IN, load_learner_class
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.catalogue import BUILT_IN_WORLDS
from husky_coach_core.world.map_file import load_map

READERS = {"config": make_config, "map": load_map, "experiment": lambda path: load_experiment(str(path))}
NESTED_LISTS = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))
NESTED_MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{i}: &a{i} {{<<: [{f'*a{i - 1}, ' * 9}]}}\n" for i in range(1, 12))


@pytest.fixture
def write_yaml(tmp_path):
    def write_file(text, name="file.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


@pytest.mark.parametrize(
    ("text", "expected"),
    [("010", 10), ("089", 89), ("1_000", 1000), ("1e4", 10_000), ("2.5e+3", 2500), ("5.0", 5), ("+7", 7), ("'12'", 12)],
)
def test_an_integer_has_the_value_that_was_meant(write_yaml, text, expected):
    assert make_config(write_yaml(f"steps: {text}")).steps == expected


@pytest.mark.parametrize("text", ["5.000", "'5.000'", "yes", "on", "true", "1:30", "2024-01-31", "2.5", "1e30", ".inf"])
@pytest.mark.parametrize(
    "template",
    ["seed: {}", "learner: {{straying: {{after: {}}}}}", "validation: {{also_at: [1, {}]}}", "people: {{count: {}}}"],
)
def test_a_value_that_is_not_clearly_an_integer_is_refused(write_yaml, template, text):
    with pytest.raises(InputError, match=rf"file\.yaml: '{template.split(':')[0]}"):
        make_config(write_yaml(template.format(text)))


def test_other_scalars_take_the_type_of_their_setting(write_yaml):
    robot = make_config(write_yaml("robot: {name: no, length: 1.000, lidars: [{name: on, upside_down: yes}]}")).robot
    assert (robot.name, robot.length, robot.lidars[0].name, robot.lidars[0].upside_down) == ("no", 1, "on", True)
    with pytest.raises(InputError, match=r"'robot\.length': expected a number, not true"):
        make_config(write_yaml("robot: {length: true}"))


def test_anchors_and_merge_keys_work_and_the_result_can_be_dumped(write_yaml):
    values = read_yaml(write_yaml("a: &a {x: 0.10, y: 02}\nb: {<<: *a, y: 3}"))
    assert yaml.safe_load(yaml.safe_dump(values)) == {"a": {"x": 0.1, "y": 2}, "b": {"x": 0.1, "y": 3}}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NESTED_LISTS + "extends: *a11\nmode: *a11\nconfig: {a: *a11}", "aliases expand to more than"),
        (NESTED_MERGES, "aliases expand to more than"),
        ("a: &a [*a]", "nested at most 50"),
        ("a: " + "[" * 2000, "nested at most 50"),
        ("a: " + "9" * 5000, "not a valid int"),
        ("a: !!int x", "not a valid int"),
        ("a: !!bool x", "not a valid bool"),
        ("a: !!map x", "expected a mapping"),
        ("a: !!timestamp 2024-31-01", "line 1"),
        ('a: "\\0"', "NUL"),
        ("[a]: 1", "a key must be a name"),
        ("1: a\n'1': b", "given twice"),
        ("a: 1\n---\nb: 2", "expected a single document"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_every_reader_refuses_malformed_yaml(write_yaml, reader, text, cause):
    with pytest.raises(InputError, match=rf"file\.yaml:.*{cause}"):
        READERS[reader](write_yaml(text))


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_refuses_a_pipe_or_a_device(tmp_path, reader):
    os.mkfifo(tmp_path / "pipe.yaml")
    for path in (tmp_path / "pipe.yaml", Path("/dev/zero")):
        with pytest.raises(InputError, match="expected a regular file"):
            READERS[reader](path)


def test_configs_are_merged_in_order_with_paths_from_their_own_file(write_yaml, tmp_path):
    first = write_yaml("world: office.yaml\nsteps: 5\nlearner: {budget: 0.03, gamma: 0.5}", "maps/first.yaml")
    second = write_yaml("steps: 7\nlearner: {gamma: 0.8}", "second.yaml")
    config = make_config(["safe", first, second])
    assert (config.algorithm, config.steps, config.world) == ("safe", 7, str(tmp_path / "maps/office.yaml"))
    assert (config.learner["budget"], config.learner["gamma"]) == (0.03, 0.8)


def test_a_robot_file_gives_its_robot_section(write_yaml):
    path = write_yaml("robot: {length: 0.5}\ndriver: {speed_cap: 0.2}")
    assert make_config(path).robot.length == 0.5
    assert read_configs([path], keep_deployment=True)["driver"] == {"speed_cap": 0.2}


def test_every_built_in_world_is_a_name_and_not_a_path():
    assert set(PATH_SETTINGS["world"]) == set(BUILT_IN_WORLDS)


def find_integer_schemas(schema):
    if isinstance(schema, dict) and schema.get("type") == "integer":
        yield schema
    elif isinstance(schema, dict | list):
        for child in schema.values() if isinstance(schema, dict) else schema:
            yield from find_integer_schemas(child)


@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_every_integer_setting_of_a_learner_has_a_maximum(algorithm):
    schemas = list(find_integer_schemas(load_learner_class(algorithm).Settings.model_json_schema()))
    assert schemas
    assert [schema for schema in schemas if "maximum" not in schema] == []


@pytest.mark.parametrize(
    ("lidars", "cause"),
    [
        ("{name: a, range_min: 30, range_max: 0.1}", r"range_min \(30 metres\) must be less than range_max"),
        ("{name: a, range_max: 30000}", r"lidars\.0\.range_max': must be in metres"),
        ("{name: a, height: 45}", r"lidars\.0\.height': must be in metres"),
        ("{name: a, x: 200}", "'x' of lidar 'a' must be in metres"),
        ("{name: a, y: -25}", "'y' of lidar 'a' must be in metres"),
        ("{name: a, yaw: 180}", r"lidars\.0\.yaw': must be in radians"),
        ("{name: a, field_of_view: 270}", r"lidars\.0\.field_of_view': must be in radians"),
        ("{name: a}, {name: a}", "two lidars have the name 'a'"),
    ],
)
def test_an_impossible_lidar_is_refused_with_its_key_and_unit(write_yaml, lidars, cause):
    with pytest.raises(InputError, match=cause):
        make_config(write_yaml(f"robot: {{lidars: [{lidars}]}}"))
