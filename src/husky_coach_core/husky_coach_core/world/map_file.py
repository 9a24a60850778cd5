"""map_server maps, read as Nav2 reads them."""

import hashlib
import warnings
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import open_atomic, open_input, read_yaml, write_atomic
from husky_coach_core.config import Fraction, validate_config
from husky_coach_core.geometry import Point
from husky_coach_core.world.grid import World

MAX_CELLS = 25_000_000
UNKNOWN_GREY = 205  # what map_saver writes for an unknown cell in trinary mode
# Pillow would hand some other formats, such as EPS, to an outside interpreter.
IMAGE_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")


class MapDescription(BaseModel):
    """The keys of a map's YAML file. Like Nav2, it ignores any others."""

    model_config = ConfigDict(allow_inf_nan=False)

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=1)
    origin: tuple[float, float, float]
    negate: bool | int
    free_thresh: Fraction
    occupied_thresh: Fraction
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())] = "trinary"

    def get_free_greys(self) -> NDArray[np.bool_]:
        """Return, for each of the 256 grey levels, whether a cell of that level is free."""
        grey = np.arange(256, dtype=np.float32)
        if self.mode == "raw":
            return np.asarray(grey == 0)
        occupancy = grey / 255 if self.negate else 1 - grey / 255
        free = occupancy <= self.free_thresh
        if self.mode == "scale":  # Nav2 rounds to whole percent
            free |= occupancy < self.free_thresh + 0.005 * (self.occupied_thresh - self.free_thresh)
        else:  # Nav2 reads it as free under slam_toolbox's free_thresh of 0.25
            free[UNKNOWN_GREY] = False
        return np.asarray(free & (occupancy < self.occupied_thresh))


def load_map(path: Path) -> World:
    """Read a map from its YAML file. The origin's yaw is ignored, as Nav2's costmaps ignore it."""
    description, grey, opaque = _read_map(path)
    free = description.get_free_greys()[grey]
    if description.mode != "raw":
        free &= opaque
    return World.from_free_cells(path.stem, free[::-1], description.resolution, Point(*description.origin[:2]))


def compute_map_digest(path: Path) -> str:
    """Return a hash of the map's pixels and geometry, which is independent of file names, comments and encoding.

    Run folders store it, so its definition must not change.
    """
    description, grey, opaque = _read_map(path)
    thresholds = description.free_thresh, description.occupied_thresh
    header = grey.shape, description.resolution, description.origin[:2], bool(description.negate), thresholds
    return hashlib.sha256(f"{header}{description.mode}".encode() + grey.tobytes() + opaque.tobytes()).hexdigest()


def save_map(world: World, path: Path) -> None:
    """Write `path`, a YAML file, and a PNG beside it."""
    image = path.with_suffix(".png")
    with open_atomic(image) as file:
        Image.fromarray(np.where(world.blocked[::-1], 0, 254).astype(np.uint8)).save(file, "PNG")
    description = MapDescription(
        image=image.name,
        resolution=world.resolution,
        origin=(*world.origin, 0.0),
        negate=0,
        free_thresh=0.196,
        occupied_thresh=0.65,
    )
    write_atomic(path, yaml.safe_dump(description.model_dump(mode="json")))


def _read_map(path: Path) -> tuple[MapDescription, NDArray[np.uint8], NDArray[np.bool_]]:
    description = validate_config(MapDescription, read_yaml(path), path)
    return description, *_read_image(path.parent / description.image, path)


def _read_image(path: Path, map_path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each pixel's grey level, and whether it is opaque."""
    if not path.exists():
        raise InputError(f"{map_path}: its image {path} does not exist")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            open_input(path) as file,
            Image.open(file, formats=IMAGE_FORMATS) as image,
        ):
            if image.width * image.height > MAX_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip instead of scale
                return (np.asarray(image) >> 8).astype(np.uint8), np.ones((image.height, image.width), np.bool_)
            pixels = np.asarray(image.convert("LA"))
            return pixels[..., 0], pixels[..., 1] == 255
    except Image.DecompressionBombError as error:
        raise InputError(f"{map_path}: the image has more than the {MAX_CELLS:,} cells that a map may have") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{map_path}: its image {path} cannot be read as {', '.join(IMAGE_FORMATS)}") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{map_path}: its image {path} cannot be read: {error}") from error
