import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import HUSKY, NO_POINTS, build_footprint

from husky_coach_core.config import Lidar
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.sensing.scan import Mount, Scan, clearance, scan_to_points

ANGLES = st.floats(-math.pi, math.pi)
METRES = st.floats(-20, 20)
LEFT = Mount.from_lidar(HUSKY.lidars[0])


def points(ranges, angle_min=-1.0, increment=0.01, mount=LEFT):
    return scan_to_points(Scan(np.asarray(ranges), angle_min, increment, 0.1, 30, mount), HUSKY.half_size)


def test_points_come_from_the_scans_own_angles_and_mount():
    assert points([2, 3, 4], -math.pi / 2, math.pi / 2) == pytest.approx(np.array([[2, 0.25], [0, 3.25], [-4, 0.25]]))


@pytest.mark.parametrize("reading", [math.nan, math.inf, -math.inf, 0, -1, 0.09, 30.1])
def test_an_invalid_reading_is_no_point(reading):
    assert points([reading, 5, reading], increment=1) == pytest.approx(np.array([[0, 5.25]]))


def test_the_robots_own_body_is_no_point():
    assert len(points([0.4], angle_min=math.pi)) == 0


@given(arrays(np.float32, st.integers(0, 50)), ANGLES)
def test_any_readings_give_finite_points_outside_the_footprint(ranges, angle_min):
    cloud = points(ranges, angle_min, 0.1)
    assert np.isfinite(cloud).all()
    assert (np.abs(cloud) >= np.float32(HUSKY.half_size)).any(axis=1).all()


@given(arrays(np.float64, st.integers(1, 50), elements=st.floats(1, 29)), ANGLES, ANGLES)
def test_beam_order_and_an_upside_down_mount_do_not_matter(ranges, first, yaw):
    upright, flipped = (Mount.from_lidar(Lidar(name="a", x=0.2, yaw=yaw, upside_down=down)) for down in (False, True))
    last, expected = first + 0.05 * (len(ranges) - 1), pytest.approx(points(ranges, first, 0.05, upright), abs=1e-4)
    assert points(ranges[::-1], last, -0.05, upright)[::-1] == expected
    assert points(ranges[::-1], -last, 0.05, flipped)[::-1] == expected
    rolled = Mount.from_transform(0.2, 0, (math.cos(yaw / 2), math.sin(yaw / 2), 0, 0))
    assert points(ranges[::-1], -last, 0.05, rolled)[::-1] == expected


@given(METRES, METRES)
def test_clearance_is_the_exact_distance_from_the_footprint(x, y):
    expected = build_footprint((0, 0, 0)).distance(shapely.Point(x, y))
    assert clearance(np.float32([[x, y], [99, 99]]), HUSKY.half_size) == pytest.approx(expected, abs=1e-5)
    assert clearance(NO_POINTS, HUSKY.half_size) == math.inf


@given(METRES, METRES, ANGLES, METRES, METRES)
def test_frames_invert_each_other(x, y, yaw, point_x, point_y):
    pose = Pose(x, y, yaw)
    there_and_back = pose.to_outer(np.array([pose.to_local(Point(point_x, point_y))]))[0]
    assert there_and_back == pytest.approx((point_x, point_y), abs=1e-9)
