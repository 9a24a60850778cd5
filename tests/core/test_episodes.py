import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY, build_obstacle_index, build_room, compute_distance_to

from husky_coach_core.config import EpisodeRules
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.episodes import Episode, NoSpaceError
from husky_coach_core.world.generator import generate_world
from husky_coach_core.world.planner import GridPlanner
from husky_coach_core.world.route import Route
from husky_coach_core.world.turnable_episodes import GeneratedEpisodes, TurnableEpisodes

RULES = EpisodeRules()


def plan(world, start, goal):
    return GridPlanner(HUSKY, RULES).plan(Episode(world, Pose(*start, 0), Point(*goal)), Point(*start))


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_generated_episodes_keep_the_rules_and_can_be_planned(seed):
    episode = GeneratedEpisodes(HUSKY, RULES).sample(np.random.default_rng(seed))
    walls, ends = build_obstacle_index(episode.world), (episode.start.position, episode.goal)
    assert math.dist(*ends) >= 5 - 1e-6
    assert min(compute_distance_to(walls, shapely.Point(end)) for end in ends) >= 0.85
    path = plan(episode.world, *ends)
    assert path[[0, -1]] == pytest.approx(np.array(ends))
    assert compute_distance_to(walls, shapely.LineString(path)) > HUSKY.width / 2


def test_the_generator_makes_every_kind_of_world():
    kinds = {generate_world(np.random.default_rng(seed), HUSKY.circumscribed_radius).name for seed in range(60)}
    assert kinds == {"clutter", "posts", "aisles", "rooms", "dead_ends", "corridors"}


def test_routes_on_a_large_map_are_at_most_20_m():
    source, rng = TurnableEpisodes(build_room(side=100, resolution=0.1), HUSKY, RULES), np.random.default_rng(0)
    lengths = [math.dist(episode.start.position, episode.goal) for episode in (source.sample(rng) for _ in range(20))]
    assert 15 < max(lengths) <= 20


def test_a_search_window_does_not_grow_with_the_map():
    lattices = (build_room(side=side, resolution=0.1).lattice for side in (50, 100))
    windows = [lattice.crop(lattice.get_window(Point(0, 0), 21)) for lattice in lattices]
    assert windows[0].clearance.shape == windows[1].clearance.shape


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (build_room(side=1), "no position has 0.85 m of clearance"),
        (build_room((-9, -9, 9, 9)), "no position has"),
        (build_room(side=5), "no two positions 5 m apart"),
        (build_room((-0.1, -4, 0.1, 5), (-4, -0.1, 5, 0.1), side=10), "no two positions 5 m apart"),
    ],
)
def test_a_map_without_room_is_refused_with_the_reason(world, reason):
    with pytest.raises(NoSpaceError, match=reason):
        TurnableEpisodes(world, HUSKY, RULES)


def test_a_map_with_barely_any_room_still_gives_episodes():
    source, rng = TurnableEpisodes(build_room(side=5.6), HUSKY, RULES), np.random.default_rng(0)
    assert all(math.dist(e.start.position, e.goal) >= 5 - 1e-6 for e in (source.sample(rng) for _ in range(30)))


@given(st.floats(-math.pi, math.pi))
def test_a_plan_across_open_ground_is_straight(angle):
    goal = 6 * math.cos(angle), 6 * math.sin(angle)
    path = plan(build_room(resolution=0.1), (0, 0), goal)
    assert (
        shapely.LineString([(0, 0), goal]).hausdorff_distance(shapely.LineString(path)) < 0.2
    )  # over 8 neighbours, 1.2


def test_a_plan_prefers_a_door_that_the_robot_can_turn_in():
    path = plan(build_room((-0.1, -8, 0.1, -0.45), (-0.1, 0.45, 0.1, 3), (-0.1, 5, 0.1, 8)), (-3, 0), (3, 0))
    assert 3.6 < path[np.abs(path[:, 0]).argmin(), 1] < 4.4


@pytest.mark.parametrize("goal", [(3, 0), (0, 0), (500, 0), (-500, -500)])
def test_there_is_no_plan_through_a_wall_or_off_the_map(goal):
    assert plan(build_room((-0.1, -8, 0.1, 8)), (-3, 0), goal) is None


def test_a_route_that_doubles_back_is_not_joined_on_its_way_back():
    x = np.linspace(0, 5, 51)
    route = Route(np.vstack([np.column_stack([x, 0 * x]), np.column_stack([x[::-1], 0 * x + 1])]))
    assert route.advance(Point(1, 0.9)) == pytest.approx(0.9)
    assert route.ahead(2) == pytest.approx((3, 0))
    assert route.ahead(99) == pytest.approx((0, 1))
    assert route.remaining == pytest.approx(10)
