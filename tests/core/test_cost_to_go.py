import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from husky_coach_core.geometry import Point
from husky_coach_core.planning.costmap import Costmap
from husky_coach_core.planning.marching import FastMarching, compute_costs, descend
from husky_coach_core.planning.navigation_function import NavigationFunction


def test_costs_on_open_ground_are_distances_and_the_route_is_straight():
    costs = compute_costs(np.ones((101, 101), np.float32), (10, 10), math.inf)
    assert costs[40, 90] == pytest.approx(math.hypot(30, 80), rel=0.02)
    route = descend(costs, 90.0, 40.0)
    assert tuple(route[-1]) == (10, 10)
    assert np.hypot(*np.diff(route, axis=0).T).sum() == pytest.approx(math.hypot(30, 80), rel=0.01)


@given(st.integers(0, 1000), st.integers(1, 500))
def test_a_search_in_steps_equals_one_at_once_and_reaches_every_connected_node(seed, max_nodes):
    node_costs = np.random.default_rng(seed).choice(
        np.float32([1, 3, 5000, np.inf]), (30, 30), p=[0.5, 0.2, 0.05, 0.25]
    )
    node_costs[15, 15] = 1
    costs = np.full_like(node_costs, np.inf)
    costs[15, 15] = 0
    search = FastMarching(node_costs, costs)
    while not search.advance(max_nodes=max_nodes):
        pass
    assert np.array_equal(costs, compute_costs(node_costs, (15, 15), math.inf))
    regions = ndimage.label(np.isfinite(node_costs[1:-1, 1:-1]))[0]
    assert np.array_equal(np.isfinite(costs[1:-1, 1:-1]), regions == regions[14, 14])


@settings(max_examples=40)
@given(st.floats(0, math.tau), st.floats(0, 0.1), st.floats(0, 0.1), st.sampled_from([0.62, 0.65, 0.78, 0.9]))
def test_a_gap_is_open_exactly_when_the_robot_fits_at_any_angle(angle, x, y, gap):
    radius, costmap = 2.0, Costmap()
    half_angle = math.asin(gap / 2 / radius)
    angles = angle + np.linspace(half_angle, math.tau - half_angle, 300)
    costmap.update(x, y, radius * np.column_stack([np.cos(angles), np.sin(angles)]) + (x, y), 0.71, 0.3)
    navigation = NavigationFunction(costmap)
    navigation.update(Point(x, y), Point(4, 0), 0.25, 0.335)
    assert navigation.has_no_route == (gap < 0.67)
