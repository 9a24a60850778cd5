"""Which side to pass people on: the three sets of Chen et al. (2017), with their distances scaled to the Husky."""

import math

from husky_coach_core.common.jit import kernel

SIDE_SIGNS = {"right": 1.0, "left": -1.0}
SCALE = 1.3
MIN_WALKING_SPEED = 0.1  # m/s; a slower person has no heading


@kernel
def violates_norm(
    person: tuple[float, float, float, float], speed: float, goal_distance: float, side_sign: float
) -> bool:
    """`person` is in the frame of a robot that drives at `speed`. A `side_sign` of -1 mirrors the sets."""
    x, y, vx, vy = person[0] / SCALE, side_sign * person[1] / SCALE, person[2], side_sign * person[3]
    person_speed, heading = math.hypot(vx, vy), math.atan2(vy, vx)
    if goal_distance <= 3 or person_speed < MIN_WALKING_SPEED:
        return False
    passing = 1 < x < 4 and -2 < y < 0 and abs(heading) > 3 * math.pi / 4
    overtaking = 0 < x < 3 and 0 < y < 1 and abs(speed) > person_speed and abs(heading) < math.pi / 4
    circling_left = x * vy - y * (vx - speed) > 0
    crossing = math.hypot(x, y) < 2 and circling_left and -3 * math.pi / 4 < heading < -math.pi / 4
    return passing or overtaking or crossing
