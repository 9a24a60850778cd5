"""Reachable areas, bottlenecks and `husky-coach survey`."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import HUSKY, build_room

from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.survey import plan_survey
from husky_coach_core.geometry import Pose
from husky_coach_core.world.map_file import save_map
from husky_coach_core.world.rotated_map_builder import RotatedMapBuilder

# Three rooms in a row: a 0.9 m door at (-2, 0), and a 0.6 m door at (2, 1).
ROOMS = build_room((-2.1, -9, -1.9, -0.45), (-2.1, 0.45, -1.9, 9), (1.9, -9, 2.1, 0.7), (1.9, 1.3, 2.1, 9), side=10)


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.floats(0.85, 1.1))
def test_each_door_is_found_once_with_its_width_at_any_rotation(seed, width):
    builder = RotatedMapBuilder(HUSKY, np.random.default_rng(seed))
    builder.draw_box(-0.1, -9, 0.1, 9)
    for y in (-2, 2):
        builder.draw_box(-1, y - width / 2, 1, y + width / 2, free=True)
    survey = plan_survey(builder.build_world("doors"), TaskConfig())
    assert (len(survey.reachability.areas), len(survey.episodes)) == (1, 4)
    for passage in survey.passages:
        doors = (builder.to_world(Pose(0, y, 0)).position for y in (-2, 2))
        assert min(math.dist(passage.bottleneck.position, door) for door in doors) < 0.2
        assert min(math.dist(passage.bottleneck.position, end) for end in passage.bottleneck.endpoints) > 1.5
        assert width - 1e-6 <= passage.bottleneck.width <= width + 0.11


def test_a_bend_that_is_wide_enough_but_too_short_separates_two_areas():
    world = build_room((-9, -1, -0.4, 9), (-9, -9, 9, -4), (0.4, -1, 3, 2.2), (-9, 3, 3, 9), (2.9, -9, 9, 0), side=12)
    survey = plan_survey(world, TaskConfig())
    assert len(survey.reachability.areas) == 2
    assert [(passage.area_numbers, passage.episodes) for passage in survey.passages] == [((1, 2), ())]


def test_a_survey_lists_the_areas_and_drives_each_door_that_fits_both_ways(cli):
    save_map(ROOMS, Path("rooms.yaml"))
    code, output, _ = cli("survey", "rooms.yaml")
    assert code == 0
    assert "Reachable areas: 2. Bottlenecks: 2." in output
    sizes = [float(row["square_metres"]) for row in read_rows("surveys/rooms-1/areas.csv")]
    assert sizes == pytest.approx([67, 29], abs=1)
    narrow, wide = read_rows("surveys/rooms-1/bottlenecks.csv")
    assert [narrow[key] for key in ("width", "areas", "forward")] == ["0.6", "A1 A2", "does not fit"]
    assert [wide[key] for key in ("width", "areas", "forward", "back")] == ["0.9", "A1", "passed", "passed"]
    assert (float(wide["x"]), float(wide["y"])) == pytest.approx((-2, 0), abs=0.11)
    with Image.open("surveys/rooms-1/survey.png") as picture:
        assert picture.width > 900


def test_a_map_without_bottlenecks_has_one_area_and_keeps_earlier_surveys(cli):
    save_map(build_room(side=4), Path("hall.yaml"))
    Path("surveys/hall-1").mkdir(parents=True)
    assert "Reachable areas: 1. Bottlenecks: 0." in cli("survey", "hall.yaml")[1]
    assert read_rows("surveys/hall-2/bottlenecks.csv") == []


@pytest.mark.parametrize(("name", "cause"), [("box.yaml", "needs to turn"), ("tight", "is a generator")])
def test_a_map_that_cannot_be_surveyed_is_refused(cli, name, cause):
    save_map(build_room(side=1), Path("box.yaml"))
    code, _, error = cli("survey", name)
    assert (code, Path("surveys").exists()) == (2, False)
    assert cause in error
