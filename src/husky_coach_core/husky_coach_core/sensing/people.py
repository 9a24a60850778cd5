"""People and tracks, as rows of x, y, vx and vy."""

import math

import numpy as np

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats


@kernel
def transform_people(people: Floats, pose: tuple[float, float, float]) -> Floats:
    """Rows of x, y, vx and vy in the frame of `pose`. Velocities stay those over the ground."""
    local, cos, sin = np.empty((len(people), 4)), math.cos(pose[2]), math.sin(pose[2])
    for index in range(len(people)):
        x, y, vx, vy = people[index, 0] - pose[0], people[index, 1] - pose[1], people[index, 2], people[index, 3]
        local[index] = cos * x + sin * y, cos * y - sin * x, cos * vx + sin * vy, cos * vy - sin * vx
    return local
