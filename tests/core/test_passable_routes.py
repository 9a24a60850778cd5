"""The configuration space, and the episodes that use it."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY, build_footprint, build_obstacle_index, build_room, compute_distance_to

from husky_coach_core.config import EpisodeRules, RobotConfig
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.configuration_space import HEADING_STEP, ConfigurationSpace, compute_path_length
from husky_coach_core.world.episodes import NoSpaceError
from husky_coach_core.world.grid import World
from husky_coach_core.world.passable_episodes import PassableEpisodes
from husky_coach_core.world.tight_generator import TightEpisodes

RULES = EpisodeRules(routes="passable")
OFF_CENTRE = RobotConfig(footprint=[(-0.7, -0.2), (0.5, -0.2), (0.5, 0.35), (-0.7, 0.35)])
ROBOTS = st.sampled_from([HUSKY, OFF_CENTRE, RobotConfig(radius=0.2)])
SEEDS = st.integers(0, 2**32)


def make_door_world(width, side=10.0, resolution=0.05):
    return build_room((-0.1, -99, 0.1, -width / 2), (-0.1, width / 2, 0.1, 99), side=side, resolution=resolution)


@settings(max_examples=20)
@given(SEEDS, ROBOTS)
def test_free_headings_agree_with_exact_geometry(seed, robot):
    rng = np.random.default_rng(seed)
    world = World.from_free_cells("posts", rng.random((70, 70)) > 0.002, 0.05, Point(-1, 2))
    space, walls = ConfigurationSpace(world, robot, 0.03), build_obstacle_index(world)
    for row, column, bit in rng.integers((70, 70, 64), size=(30, 3)).tolist():
        pose = (*space.lattice.get_position(row, column), bit * HEADING_STEP)
        if abs((distance := compute_distance_to(walls, build_footprint(pose, robot))) - 0.03) > 1e-5:
            assert int(space.headings[row, column]) >> bit & 1 == (distance > 0.03)


@pytest.mark.parametrize("resolution", [0.01, 0.05, 0.1])
@pytest.mark.parametrize(("width", "is_passable"), [(0.6, False), (1.0, True)])
def test_a_door_is_passable_where_the_robot_cannot_turn(width, is_passable, resolution):
    space = ConfigurationSpace(make_door_world(width, 5, resolution), HUSKY, 0.03)
    path = space.find_path(Pose(-1.5, 0, 2), Point(1.5, 0), 0.1)
    assert (path is not None) == is_passable
    assert path is None or compute_path_length(path) == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize(("width", "is_passable"), [(0.8, False), (1.2, True)])
def test_a_bend_must_fit_the_length_of_the_robot(width, is_passable):
    world = build_room((-9, -3 + width, 3 - width, 9), side=6)
    start, goal = Pose(-2, -3 + width / 2, 0), Point(3 - width / 2, 2)
    assert (ConfigurationSpace(world, HUSKY, 0.03).find_path(start, goal, 0.3) is not None) == is_passable


def test_episodes_pass_doors_and_keep_the_route_limits():
    rules = RULES.model_copy(update={"min_route": 9, "max_route": 11})
    source, rng = PassableEpisodes(make_door_world(0.8), HUSKY, rules), np.random.default_rng(0)
    walls = build_obstacle_index(source.world)
    for episode in (source.sample(rng) for _ in range(8)):
        assert 9 <= episode.route_length <= 11
        assert episode.start.x * episode.goal.x < 0
        assert min(compute_distance_to(walls, shapely.Point(end[:2])) for end in (episode.start, episode.goal)) >= 0.85
    assert source.coverage == 1


def test_episodes_start_in_aisles_that_have_no_open_floor():
    aisle = build_room((-9, 0.5, 9, 9), (-9, -9, 9, -0.5), side=10)
    episode = PassableEpisodes(aisle, HUSKY, RULES).sample(np.random.default_rng(0))
    assert compute_distance_to(build_obstacle_index(aisle), build_footprint(episode.start)) >= 0.1
    assert math.dist(episode.start.position, episode.goal) >= 5
    with pytest.raises(NoSpaceError, match="no position has"):
        PassableEpisodes(aisle, HUSKY, RULES.model_copy(update={"tight_endpoints": False}))


def test_coverage_leaves_out_a_region_that_is_too_small_for_an_episode():
    world = build_room((1, 1, 1.1, 9), (1, 1, 9, 1.1), side=10)
    assert PassableEpisodes(world, HUSKY, RULES).coverage == pytest.approx(0.86, abs=0.03)


@settings(max_examples=18)
@given(SEEDS, ROBOTS)
def test_tight_episodes_start_free_and_have_a_route(seed, robot):
    episode = TightEpisodes(robot, RULES).sample(np.random.default_rng(seed))
    assert compute_distance_to(build_obstacle_index(episode.world), build_footprint(episode.start, robot)) > 0.02
    assert episode.world.resolution == 0.05
    assert episode.route_length >= math.dist(episode.start.position, episode.goal) - 1e-6


def test_routes_that_only_the_corners_have_are_found_and_longer_ones_are_refused():
    source = PassableEpisodes(build_room(side=8), HUSKY, RULES.model_copy(update={"min_route": 8.6}))
    episodes = [source.sample(np.random.default_rng(seed)) for seed in range(4)]
    assert min(math.dist(episode.start.position, episode.goal) for episode in episodes) > 8.3
    assert len({episode.start.position for episode in episodes}) > 1
    with pytest.raises(NoSpaceError, match=r"min_route=9\.5"):
        PassableEpisodes(build_room(side=8), HUSKY, RULES.model_copy(update={"min_route": 9.5}))


@settings(max_examples=10)
@given(SEEDS)
def test_no_route_leaves_its_region(seed):
    free = np.random.default_rng(seed).random((80, 80)) > 0.012
    space = ConfigurationSpace(World.from_free_cells("posts", free, 0.05, Point(0, 0)), RobotConfig(radius=0.2), 0)
    regions, start = space.label_regions(), np.unravel_index(space.lattice.clearance.argmax(), space.headings.shape)
    lengths = space.compute_route_lengths(Pose(*space.lattice.get_position(*start), 0), math.inf)[1]
    assert set(regions[np.isfinite(lengths)]) == {regions[start]}
