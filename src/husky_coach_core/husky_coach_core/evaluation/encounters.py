"""On which side the robot passed the people that it met head-on."""

import math
from collections.abc import Sequence

import numpy as np

from husky_coach_core.geometry import Floats, Pose
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.task.norms import MIN_WALKING_SPEED

START_DISTANCE_RANGE = (3.0, 6.0)  # metres, between which a meeting begins
MAX_LATERAL_OFFSET = 0.6  # metres to either side: the two would touch if neither gave way
MAX_HEADING_ERROR = math.radians(20)  # from straight towards the robot
MAX_PASSING_DISTANCE = 2.5  # metres; passing at a greater lateral distance is no meeting
MIN_STEP_LENGTH = 0.05  # metres in a step; a robot that turns on the spot faces everyone for a moment
MAX_STEPS = 40  # steps


def find_passing_sides(poses: Sequence[Pose], people: Sequence[Floats]) -> list[bool]:
    """For each meeting, whether the robot kept right. Sides are those of its heading when the meeting began."""
    if len(poses) < 2 or not people or not len(people[0]):
        return []
    tracks, positions = np.array(people), np.array(poses)[:, :2]
    x, y, vx, vy = np.array([transform_people(now, pose) for pose, now in zip(poses, people, strict=True)]).T
    head_on = (START_DISTANCE_RANGE[0] < x) & (x < START_DISTANCE_RANGE[1]) & (abs(y) < MAX_LATERAL_OFFSET)
    head_on &= (vx < -MIN_WALKING_SPEED) & (abs(vy) < -vx * math.tan(MAX_HEADING_ERROR))
    head_on &= np.hypot(*np.gradient(positions, axis=0).T) > MIN_STEP_LENGTH
    kept_right = []
    for person in np.flatnonzero(head_on.any(axis=1)):
        first = head_on[person].argmax()
        offsets = (tracks[:, person, :2] - positions)[first : first + MAX_STEPS]
        along, left = Pose(0, 0, -poses[first].yaw).to_outer(offsets).T
        if (along < 0).any() and abs(side := left[(along < 0).argmax()]) < MAX_PASSING_DISTANCE:
            kept_right.append(bool(side > 0))
    return kept_right
