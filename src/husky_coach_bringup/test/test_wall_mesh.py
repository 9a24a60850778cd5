import numpy as np
import pytest

from husky_coach_bringup.config_generation.wall_mesh import build_wall_mesh
from husky_coach_core.geometry import Point
from husky_coach_core.world.grid import World


def parse_triangles(text):
    rows = [line.split() for line in text.splitlines()]
    vertices, normals = (np.array([row[1:] for row in rows if row[0] == kind], float) for kind in ("v", "vn"))
    faces = np.array([[corner.split("//") for corner in row[1:]] for row in rows if row[0] == "f"], int) - 1
    return vertices[faces[..., 0]], normals[faces[:, 0, 1]]


@pytest.mark.parametrize("seed", range(3))
def test_the_mesh_encloses_exactly_the_blocked_cells_and_faces_outwards(seed):
    world = World.from_free_cells("noise", np.random.default_rng(seed).random((15, 22)) < 0.6, 0.5, Point(-3, 7))
    corners, normals = parse_triangles(build_wall_mesh(world, 2.0, tops=True))
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    np.testing.assert_allclose(areas / np.linalg.norm(areas, axis=1, keepdims=True), normals)
    # By the divergence theorem, along each axis. The missing floor is at z = 0, and adds nothing.
    np.testing.assert_allclose((corners.mean(axis=1) * areas).sum(axis=0), world.blocked.sum() * 0.5**2 * 2.0)
    (left, bottom, _), (right, top, _) = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    assert (left, right, bottom, top) == pytest.approx(world.extent)


def test_a_straight_wall_is_one_face_however_long():
    room = World.from_free_cells("room", np.ones((300, 500), bool), 0.05, Point(0, 0))
    assert len(parse_triangles(build_wall_mesh(room, 1.0, tops=False))[0]) == 2 * 8
