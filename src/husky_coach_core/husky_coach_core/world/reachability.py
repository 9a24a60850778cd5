"""The areas of a map between which a robot cannot travel."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from husky_coach_core.geometry import Point, Pose
from husky_coach_core.world.configuration_space import ALL_HEADINGS, ConfigurationSpace

Labels = NDArray[np.int32]


class Area(NamedTuple):
    """Floor within which the robot can travel, and on which it can turn on the spot somewhere."""

    number: int  # from 1, by descending size
    size: float  # square metres
    position: Point  # where it has most clearance


@dataclass(frozen=True, eq=False)
class Reachability:
    """`labels` holds the area's number for each cell of the space's world that the robot can drive over, or else 0."""

    areas: list[Area]
    labels: Labels
    free_size: float  # square metres of the whole map

    @classmethod
    def from_space(cls, space: ConfigurationSpace, half_width: float) -> Self:
        """`half_width` is the distance from the robot's centre within which floor counts as driven over."""
        labels, positions = _label_nodes(space)
        spacing, is_free = space.lattice.spacing, ~space.world.blocked
        if positions:
            distances, (rows, columns) = ndimage.distance_transform_edt(labels == 0, return_indices=True)
            labels = np.where(is_free & (distances * spacing <= half_width + spacing), labels[rows, columns], 0)
        sizes = np.bincount(labels.ravel(), minlength=len(positions) + 1)[1:] * spacing**2
        order = np.argsort(-sizes, kind="stable")
        numbers = np.concatenate([[0], np.argsort(order) + 1]).astype(np.int32)
        areas = [Area(rank + 1, float(sizes[index]), positions[index]) for rank, index in enumerate(order)]
        return cls(areas, numbers[labels], float(is_free.sum() * spacing**2))


def _label_nodes(space: ConfigurationSpace) -> tuple[Labels, list[Point]]:
    """Searches from the unlabelled node with most clearance, until no node is left at which the robot can turn."""
    labels, positions = np.zeros(space.headings.shape, np.int32), []
    components = space.label_regions()
    for component, window in enumerate(ndimage.find_objects(components), start=1):
        is_pending = (components[window] == component) & (space.headings[window] == ALL_HEADINGS)
        while is_pending.any():
            row, column = np.unravel_index((space.lattice.clearance[window] * is_pending).argmax(), is_pending.shape)
            positions.append(space.lattice.get_position(window[0].start + row, window[1].start + column))
            is_reached = np.isfinite(space.search_window(window, Pose(*positions[-1], 0.0))[1])
            labels[window][is_reached] = len(positions)
            is_pending &= ~is_reached
    return labels, positions
