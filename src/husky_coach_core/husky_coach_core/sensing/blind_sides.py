"""What a robot with a blind side must expect there when it is switched on."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.robot.footprint import Footprint
from husky_coach_core.sensing.beams import CONFIRMED, Beams, locate_beam

FIT_LENGTH = 0.5  # metres of surface at the edge of the view
MAX_RESIDUAL = 0.025  # metres from a straight line


def extrapolate_walls(scans: Sequence[Beams], footprint: Footprint) -> NDArray[np.float64]:
    """(N, 2) points where a nearby wall that runs out of view would continue. The tail must not swing into it."""
    radius, points = footprint.circumscribed_radius, []
    for scan in scans:
        hits = np.flatnonzero(scan.kinds == CONFIRMED)
        for order, edge in ((hits, 0), (hits[::-1], len(scan.kinds) - 1)):
            if not len(order) or abs(order[0] - edge) > 8 or scan.ranges[order[0]] > 2 * radius:
                continue
            surface = scan.endpoints[order] - scan.endpoints[order[0]]
            surface = surface[np.logical_and.accumulate(np.hypot(*surface.T) < FIT_LENGTH)]
            if len(surface) < 4 or math.hypot(*surface[-1]) < 0.7 * FIT_LENGTH:
                continue
            centre = surface.mean(axis=0)
            direction, normal = np.linalg.svd(surface - centre, full_matrices=False)[2]
            if np.std(surface @ normal) < MAX_RESIDUAL:
                offsets = -np.sign(centre @ direction) * np.arange(0, 2 * radius + FIT_LENGTH, 0.025)
                points.extend((scan.endpoints[order[0]] + centre + np.outer(offsets, direction)).tolist())
    unseen = np.array(points, np.float64).reshape(-1, 2)
    for scan in scans:
        unseen = unseen[_is_out_of_view(scan, unseen)]
    return unseen


@kernel
def _is_out_of_view(scan: Beams, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    result = np.empty(len(points), np.bool_)
    for index in range(len(points)):
        result[index] = locate_beam(scan.projection, points[index, 0], points[index, 1])[0] >= len(scan.kinds)
    return result
