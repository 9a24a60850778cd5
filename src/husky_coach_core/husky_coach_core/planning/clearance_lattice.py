"""The footprint's clearance at every state of a lattice over (x, y, heading), and what that clearance costs."""

import math
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.config import PlannerSettings
from husky_coach_core.geometry import Floats
from husky_coach_core.robot.footprint import Footprint

HEADING_COUNT = 32
SUBCELL_COUNT = 4  # positions of a point within a cell, on each axis
MIN_CLEARANCE = -0.03  # of a state that can be entered; the lattice's own error must not close a door
MIN_PREFERENCE = 0.08  # metres by which the preferred clearance exceeds the margin, at least
MAX_LEVEL = 255  # clearances are stored as levels from MIN_CLEARANCE up to the preferred clearance

Levels = NDArray[np.uint8]


class ClearanceCost(NamedTuple):
    """The shape of the penalty for closeness. Lengths are in metres."""

    margin: float
    preferred_clearance: float
    comfort_weight: float = 2.0  # of a penalty that starts at the preferred clearance
    contact_weight: float = 10.0  # of a steeper one, at the margin
    contact_range: float = 0.08  # beyond the margin, where the steeper one starts

    @classmethod
    def from_settings(cls, settings: PlannerSettings) -> Self:
        return cls(settings.margin, max(settings.preferred_clearance, settings.margin + MIN_PREFERENCE))


@kernel(inline="always")
def compute_penalty(shape: ClearanceCost, clearance: float) -> float:
    """The extra time that moving with this clearance costs, as a multiple of the time that the motion takes."""
    discomfort = max(1 - clearance / shape.preferred_clearance, 0.0)
    contact = max(1 - (clearance - shape.margin) / shape.contact_range, 0.0)
    return shape.comfort_weight * discomfort**2 + shape.contact_weight * min(contact**3, 5.0)


@lru_cache(maxsize=4)
def build_stamps(footprint: Footprint, spacing: float, preferred_clearance: float) -> Levels:
    """The levels that one point gives the states around it, indexed by its subcell (y, x), row, column and heading."""
    half_size = math.ceil((footprint.circumscribed_radius + preferred_clearance) / spacing)
    subcells = (np.arange(SUBCELL_COUNT) + 0.5) / SUBCELL_COUNT
    offsets = ((subcells[:, None] - np.arange(1 - half_size, half_size + 1)) * spacing).astype(np.float32)
    x, y = offsets[None, :, None, :, None], offsets[:, None, :, None, None]
    headings = np.arange(HEADING_COUNT, dtype=np.float32) * np.float32(math.tau / HEADING_COUNT)
    along, across = np.cos(headings) * x + np.sin(headings) * y, np.cos(headings) * y - np.sin(headings) * x
    clearance = np.sqrt(x * x + y * y) - np.float32(footprint.circumscribed_radius)
    for normal_x, normal_y, distance in footprint.edges:
        clearance = np.maximum(clearance, normal_x * along + normal_y * across - distance)
    levels = (clearance - MIN_CLEARANCE) * (MAX_LEVEL / (preferred_clearance - MIN_CLEARANCE))
    return np.asarray(np.clip(np.round(levels), 0, MAX_LEVEL), np.uint8)


@kernel
def compute_level_penalties(shape: ClearanceCost) -> Floats:
    """The penalty of each level. That of level 0 is infinite."""
    penalties = np.full(MAX_LEVEL + 1, np.inf)
    for level in range(1, MAX_LEVEL + 1):
        clearance = MIN_CLEARANCE + level / MAX_LEVEL * (shape.preferred_clearance - MIN_CLEARANCE)
        penalties[level] = compute_penalty(shape, clearance)
    return penalties


@kernel
def compute_levels(points: Floats, stamps: Levels, row_count: int, column_count: int) -> Levels:
    """Levels by row, column and heading, for (N, 2) `points` that are given in columns and rows."""
    levels = np.full((row_count, column_count * HEADING_COUNT), MAX_LEVEL, np.uint8)
    size = stamps.shape[2]
    for point in range(len(points)):
        column, row = math.floor(points[point, 0]), math.floor(points[point, 1])
        subcell = int((points[point, 1] - row) * SUBCELL_COUNT), int((points[point, 0] - column) * SUBCELL_COUNT)
        stamp, left, bottom = stamps[subcell].reshape(size, -1), column + 1 - size // 2, row + 1 - size // 2
        first, last = max(-left, 0), min(column_count - left, size)
        for stamp_row in range(max(-bottom, 0), min(row_count - bottom, size)):
            source, target = np.uint64(first * HEADING_COUNT), np.uint64((left + first) * HEADING_COUNT)
            lattice_row = np.uint64(bottom + stamp_row)
            for index in range(max(last - first, 0) * HEADING_COUNT):
                level, slot = stamp[stamp_row, source + np.uint64(index)], target + np.uint64(index)
                levels[lattice_row, slot] = level if level < levels[lattice_row, slot] else levels[lattice_row, slot]
    return levels.reshape(row_count, column_count, HEADING_COUNT)
