"""The built-in suites, CSV files of episodes, and BARN's worlds."""

import json
import math

import numpy as np
import pytest
from support import HUSKY, build_room

from husky_coach_core.common.errors import InputError
from husky_coach_core.world.barn import compute_barn_score
from husky_coach_core.world.endpoints import find_endpoint_error
from husky_coach_core.world.map_file import save_map
from husky_coach_core.world.suites import load_suite

HEADER = "map,start_x,start_y,start_yaw,goal_x,goal_y\n"
CYLINDER = (
    "<model><pose>{} {} 0 0 0 0</pose><link><collision><geometry><cylinder><radius>0.075</radius></cylinder>"
    "</geometry></collision></link></model>"
)


def load_csv(directory, content, world=None):
    save_map(build_room(side=4, resolution=0.5), directory / "010.yaml")
    (directory / "suite.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_suite(str(directory / "suite.csv"), world).episodes


@pytest.fixture
def barn_directory(tmp_path):
    """One world with one cylinder, and a straight reference path."""
    directory = tmp_path / "jackal_helper/worlds/BARN"
    (directory / "path_files").mkdir(parents=True)
    (directory / "world_6.world").write_text(f"<sdf><world>{CYLINDER.format(-0.525, 6.075)}</world></sdf>")
    np.save(directory / "path_files/path_6.npy", np.array([(15.5, 0), (15.5, 20)]))
    return directory


@pytest.mark.parametrize(
    ("name", "count", "timeout"),
    [("unseen", 500, None), ("detours", 210, None), ("doors", 200, 120), ("narrow", 100, 120), ("corners", 20, 60)],
)
def test_built_in_suites_have_valid_episodes_and_their_timeouts(name, count, timeout):
    episodes = load_suite(name).episodes
    assert len(episodes) == count
    assert {(episode.timeout, find_endpoint_error(episode, HUSKY)) for episode in episodes} == {(timeout, None)}


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "010,-1.5,0,0.25,1,0\n",
        "\ufeffMap;Start X;Start Y;Start Yaw;Goal X;Goal Y\r\n010.yaml;-1,5;0;0,25;1;0\r\n;;;;;\r\n",
        "Ground floor\n\ngoal_x\tgoal_y\tnote\tmap\tstart_x\tstart_y\tstart_yaw\n1\t0\ta, b\t010\t-1.5\t0\t.25",
        HEADER + '"010", "\u22121,5", 0, 2.5e-1, +1, 0,,\n',
    ],
)
def test_a_csv_is_read_as_spreadsheets_save_it(tmp_path, content):
    (episode,) = load_csv(tmp_path, content)
    assert (episode.world.name, episode.start, episode.goal) == ("010", (-1.5, 0, 0.25), (1, 0))


def test_a_csv_without_a_map_column_takes_the_given_world(tmp_path):
    (episode,) = load_csv(tmp_path, HEADER.removeprefix("map,") + "0,0,0,1,0", "simple")
    assert episode.world.name == "simple"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "column 'start_x' is missing"),
        (HEADER, "no episodes"),
        (HEADER.replace("goal_y", "y"), "column 'goal_y' is missing"),
        (HEADER.replace("map", "goal_x"), "column 'goal_x' twice"),
        (HEADER + "\n010,0,0,90,1,0", "line 3: 'start_yaw' must be from -6.29 to 6.29 radians"),
        (HEADER + "010,0,nan,0,1,0", "line 2: 'start_y' must be from"),
        (HEADER + "010,0,0,0,1", "line 2: 'goal_y' must be a number"),
        (HEADER + "010,0,5,0,0,1,0", "line 2: 7 values for 6 columns"),
        (HEADER + "10,0,0,0,1,0", "line 2: map '10' does not exist"),
        (HEADER + ",0,0,0,1,0", "line 2: give the map"),
        (HEADER + '"010,0,0,0,1,0', "invalid CSV"),
        (HEADER.encode("utf-16"), "UTF-8"),
    ],
)
def test_an_invalid_csv_is_refused_with_its_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load_csv(tmp_path, content)


def test_a_barn_world_has_accurate_cylinders_and_its_reference_route(barn_directory):
    (episode,) = load_suite(str(barn_directory)).episodes
    angles = np.linspace(0, math.tau, 50)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    assert (episode.world.get_clearance(0.067 * ring + (-0.525, 6.075)) < 0).all()
    assert (episode.world.get_clearance(0.083 * ring + (-0.525, 6.075)) > 0).all()
    assert (episode.name, episode.route_length, episode.timeout) == ("world_6", pytest.approx(10), 100)


@pytest.mark.parametrize(("duration", "expected"), [(5, 0.5), (20, 0.25), (90, 0.125), (101, 0)])
def test_the_barn_score_is_clipped(duration, expected):
    assert compute_barn_score(10, duration) == expected


def test_a_jackal_gets_the_best_barn_score_on_open_ground(cli, barn_directory, tmp_path):
    scores = json.loads(cli("evaluate", "expert", "--suite", tmp_path, "--config", "jackal", "--json")[1])
    assert scores["barn_score"] == 0.5


@pytest.mark.parametrize(("name", "cause"), [("world_6.world", "not a BARN world"), ("path_files/path_6.npy", "path")])
def test_a_damaged_barn_file_is_refused(barn_directory, name, cause):
    (barn_directory / name).write_text("<sdf>")
    with pytest.raises(InputError, match=cause):
        load_suite(str(barn_directory))
