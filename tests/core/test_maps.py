import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from husky_coach_core.common.errors import InputError
from husky_coach_core.geometry import Point
from husky_coach_core.world.catalogue import load_world
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import load_map, save_map

DESCRIPTION = {
    "image": "map.png",
    "resolution": 0.5,
    "origin": [10.0, 20.0, 0.0],
    "negate": 0,
    "free_thresh": 0.2,
    "occupied_thresh": 0.65,
}


def write_map(folder, pixels, dtype=np.uint8, **changes):
    description = {key: value for key, value in (DESCRIPTION | changes).items() if value is not None}
    Image.fromarray(np.array(pixels, dtype)).save(folder / description["image"])
    (folder / "map.yaml").write_text(yaml.safe_dump(description))
    return folder / "map.yaml"


def free_cells(world):
    """As (column, row) of the image, counted from its bottom left."""
    rows, columns = np.nonzero(~world.blocked)
    corners = np.column_stack([columns, rows]) + (np.array(world.origin) - (10, 20)) / world.resolution
    return sorted(map(tuple, corners.round().astype(int).tolist()))


@pytest.mark.parametrize(
    ("changes", "greys", "free"),
    [
        ({}, [255, 206, 203, 0], [0, 1]),
        ({"free_thresh": 0.25}, [254, 205, 204, 0], [0, 2]),  # slam_toolbox's unknown cells
        ({"free_thresh": 0.25, "mode": "scale"}, [254, 205, 0], [0, 1]),
        ({"free_thresh": 0.9}, [255, 60], [0]),
        ({"negate": 1}, [255, 52, 50, 0], [2, 3]),
        ({"negate": True}, [255, 0], [1]),
        ({"mode": "SCALE"}, [255, 204, 202, 0], [0, 1]),
        ({"mode": "Raw"}, [0, 1, 100, 255], [0]),
        ({"image": "map.pgm"}, [0, 254], [1]),
        ({"image": "map.bmp"}, [0, 254], [1]),
        ({"origin": [10, 20, 3.14]}, [0, 254], [1]),
    ],
)
def test_cells_are_free_as_in_nav2(tmp_path, changes, greys, free):
    assert free_cells(load_map(write_map(tmp_path, [greys], **changes))) == [(column, 0) for column in free]


def test_the_bottom_left_pixel_is_the_origin(tmp_path):
    assert free_cells(load_map(write_map(tmp_path, [[0, 255], [0, 0], [255, 0]]))) == [(0, 0), (1, 2)]


def test_a_see_through_pixel_is_unknown(tmp_path):
    assert free_cells(load_map(write_map(tmp_path, [[[255, 255, 255, 254], [255, 255, 255, 255]]]))) == [(1, 0)]


def test_sixteen_bit_greys_are_scaled(tmp_path):
    assert free_cells(load_map(write_map(tmp_path, [[65535, 300]], np.uint16))) == [(0, 0)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = write_map(tmp_path, [[0, 255]])
    path.write_bytes(path.read_text().replace("0.5", "5e-1").replace("\n", "\r\n").encode(encoding))
    assert free_cells(load_map(path)) == [(1, 0)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"origin": [float("nan"), 0, 0]}, "'origin.0': input should be a finite number"),
        ({"origin": ["-nan", 0, 0]}, "'origin.0'"),
        ({"resolution": 0}, "'resolution'"),
        ({"negate": None}, "'negate' is missing"),
        ({"mode": "fancy"}, "'mode'"),
    ],
)
def test_a_bad_description_names_the_file_and_the_key(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"map.yaml: {cause}"):
        load_map(write_map(tmp_path, [[255]], **changes))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"P5 100 100 255\nshort", "cannot be read"),
        (b"not a picture", "cannot be read"),
        (b"P5 6000 6000 255\n", "more than the 25,000,000 cells"),
        (b"P5 90000 90000 255\n", "more than the 25,000,000 cells"),
    ],
)
def test_a_bad_image_is_named(tmp_path, content, cause):
    path = write_map(tmp_path, [[255]])
    (tmp_path / "map.png").unlink()
    if content:
        (tmp_path / "map.png").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_map(path)


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))))
def test_a_saved_world_has_the_same_free_cells(tmp_path, free):
    save_map(World.from_free_cells("any", free, 0.5, Point(10, 20)), tmp_path / "saved.yaml")
    world = load_map(tmp_path / "saved.yaml")
    assert free_cells(world) == sorted((column, row) for row, column in np.argwhere(free).tolist())
    assert world.blocked[[0, -1]].all()
    assert world.blocked[:, [0, -1]].all()


def test_the_benchmark_is_built_in():
    assert load_world("complex").blocked.sum() > load_world("simple").blocked.sum()
