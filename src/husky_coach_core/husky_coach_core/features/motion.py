"""The compass features, and moving obstacles, detected by comparing each scan with an earlier one."""

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from husky_coach_core.config import RobotConfig
from husky_coach_core.features.compass import (
    COMPASS_SIZE,
    DIRECTION_COUNT,
    MAX_RANGE,
    SECTORS_PER_DIRECTION,
    CompassEncoder,
    mirror_rows,
)
from husky_coach_core.features.encoder import SECTOR_COUNT, compute_sector_index

SCAN_INTERVAL = 0.6  # seconds between the two scans
DETECTION_RANGE = 7.5  # metres within which motion is looked for
MOVING_POINT_COUNT = 24
BODY_RADIUS = 0.4  # metres around a moving point that move with it
FREE_DEPTH = 3.0  # metres behind a moving point that lanes treat as free
ROW_COUNT = 6
SPEED_FRACTIONS = (0.9, 0.35)  # of the top speed
PREDICTION_HORIZON = 4.0  # seconds
FRONT_RADIUS = 4  # directions on each side of straight ahead
VALUE_COUNT = len(SPEED_FRACTIONS) * (2 * FRONT_RADIUS + 1)
_VALUES_START = COMPASS_SIZE + ROW_COUNT * DIRECTION_COUNT
WRONG_SIDE_AHEAD = COMPASS_SIZE + len(SPEED_FRACTIONS) * DIRECTION_COUNT


class MotionEncoder(CompassEncoder):
    """The compass features, ROW_COUNT rows over the directions, and then VALUE_COUNT values.

    Each row predicts driving in that direction at constant obstacle velocities: how soon and how closely one is met,
    at two speeds; whether one is passed on the wrong side, overtaken on the wrong side, or cut in front of; and where
    they are now. The values are the first two rows near straight ahead.

    Only the two "wrong side" rows depend on `side_sign`, so mirrored features are those of the opposite sign.
    """

    size = _VALUES_START + VALUE_COUNT

    def __init__(self, robot: RobotConfig, side_sign: float) -> None:
        super().__init__(robot)
        self._side_sign, self._interval_steps = side_sign, max(1, round(SCAN_INTERVAL * robot.control_rate))
        self.memory = {
            **self.memory,
            "route_scans": (self._interval_steps, SECTOR_COUNT),
            "route_speeds": (self._interval_steps, 2),
        }
        self._directions = self._headings[:, ::SECTORS_PER_DIRECTION, None].clone()

    def forward(
        self, points: Tensor, goal: Tensor, velocity: Tensor, applied: Tensor, *memory: Tensor
    ) -> tuple[Tensor, ...]:
        (trail, scans, speeds), ranges = memory, self.compute_sector_ranges(points, MAX_RANGE)
        speeds = torch.cat([speeds, velocity[None]])
        positions, velocities, is_moving = self._detect_motion(ranges, scans[0], speeds)
        near_position = _compute_squared_distances(ranges * self._headings, positions) < BODY_RADIUS**2
        static_ranges = (ranges + FREE_DEPTH * (near_position * is_moving).amax(dim=1)).clamp(max=MAX_RANGE)
        compass, trail = self._compute_compass_features(ranges, static_ranges, goal, velocity, trail)
        rows = self._predict_encounters(positions, velocities, is_moving)
        meeting = rows[: len(SPEED_FRACTIONS)]
        front = torch.cat([meeting[:, -FRONT_RADIUS:], meeting[:, : FRONT_RADIUS + 1]], dim=1)
        features = torch.cat([compass, rows.flatten(), front.flatten()])
        return features, trail, torch.cat([scans[1:], ranges[None]]), speeds[1:]

    def _detect_motion(self, ranges: Tensor, old_ranges: Tensor, speeds: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return positions and ground velocities, of shape (2, MOVING_POINT_COUNT), and a mask of those that move."""
        advances, turns = ((speeds[1:] + speeds[:-1]) * (self.robot.period / 2)).unbind(1)
        yaws = turns.cumsum(0) - turns / 2
        shift = (advances * torch.stack([yaws.cos(), yaws.sin()])).sum(dim=1, keepdim=True)
        cos, sin = turns.sum().cos(), turns.sum().sin()
        turn = torch.stack([cos, -sin, sin, cos]).reshape(2, 2)
        current, previous = ranges * self._headings, turn.T @ (old_ranges * self._headings - shift)

        # A point has appeared if the old scan's beams passed it, and has disappeared if the new scan's do.
        appeared = _is_observed_free(old_ranges, turn @ current + shift) * (ranges < DETECTION_RANGE)
        disappeared = _is_observed_free(ranges, previous) * (old_ranges > 0) * (old_ranges < MAX_RANGE)
        squared_distances = _compute_squared_distances(current, previous)
        # Motion along a beam shows only one of the two, so the other position is any nearby unmatched point.
        new = (squared_distances.amin(dim=1) > (0.08 + 0.015 * ranges) ** 2) * (ranges < DETECTION_RANGE)
        old = (squared_distances.amin(dim=0) > (0.08 + 0.015 * old_ranges) ** 2) * (old_ranges > 0)
        near = torch.exp(-4 * squared_distances)
        new = torch.maximum(appeared, new * (near @ disappeared > 0.02))
        old = torch.maximum(disappeared, old * (appeared @ near > 0.02))

        indices = (new / (1 + ranges)).topk(MOVING_POINT_COUNT).indices
        new_weights = torch.exp(-4 * _compute_squared_distances(current.index_select(1, indices), current)) * new
        old_weights = near.index_select(0, indices) * old
        # Those weights are biased towards the nearer part of the old cluster, so it is centred once more.
        recentred = torch.exp(-4 * _compute_squared_distances(_compute_centroids(previous, old_weights), previous))
        old_weights = recentred * old * (old_weights.sum(1, keepdim=True) > 0.01)
        positions = _compute_centroids(current, new_weights)
        is_moving = new.index_select(0, indices) * (old_weights.sum(dim=1) > 0.1)
        displacements = is_moving * (positions - _compute_centroids(previous, old_weights))
        return positions, displacements / (self._interval_steps * self.robot.period), is_moving

    def _predict_encounters(self, positions: Tensor, velocities: Tensor, is_moving: Tensor) -> Tensor:
        """Return the rows. Intermediate tensors are (speed, direction, moving point)."""
        (x, y), (vx, vy), (cos, sin) = positions, velocities, self._directions
        robot_speed = self.robot.max_speed * torch.tensor(SPEED_FRACTIONS)[:, None, None]
        closing_x, closing_y = vx - robot_speed * cos, vy - robot_speed * sin
        approach_time = -(x * closing_x + y * closing_y) / (closing_x**2 + closing_y**2 + 1e-3)
        approach_time = approach_time.clamp(0, PREDICTION_HORIZON)
        miss_x, miss_y = x + closing_x * approach_time, y + closing_y * approach_time
        miss, urgency = miss_x**2 + miss_y**2, is_moving * torch.exp(-approach_time / PREDICTION_HORIZON)
        meeting = urgency * torch.exp(-miss / (1.5 * self.robot.circumscribed_radius) ** 2)

        speed = (vx**2 + vy**2 + 0.01).sqrt()
        opposition = -(vx * cos + vy * sin) / speed  # 1 for an oncoming obstacle, and -1 for one that moves away
        abreast = is_moving * torch.tanh(2 * approach_time[0]) * torch.exp(-miss[0] / 9)
        lateral_offset = self._side_sign * (miss_y[0] * cos - miss_x[0] * sin)
        passing = 2 * abreast * torch.sigmoid(12 * (opposition - 0.7)) * torch.sigmoid(1.2 - 4 * lateral_offset)
        overtaking = abreast * torch.sigmoid(12 * (-opposition - 0.7)) * torch.sigmoid(2 + 6 * lateral_offset)
        cutting_in = abreast * (1 - opposition**2) * torch.sigmoid(-3 * (miss_x[0] * vx + miss_y[0] * vy) / speed)
        distance = (x**2 + y**2 + 1e-4).sqrt()
        occupancy = is_moving * torch.exp(40 * ((x * cos + y * sin) / distance - 1) - distance / 6)
        return torch.cat([meeting, torch.stack([passing, overtaking, cutting_in, occupancy])]).amax(dim=2)

    def _fill_mirror_map(self, order: Tensor, signs: Tensor) -> None:
        super()._fill_mirror_map(order, signs)
        order[COMPASS_SIZE:_VALUES_START] = mirror_rows(order[COMPASS_SIZE:_VALUES_START])
        order[_VALUES_START:] = order[_VALUES_START:].reshape(len(SPEED_FRACTIONS), -1).flip(1).flatten()


def _is_observed_free(ranges: Tensor, positions: Tensor) -> Tensor:
    """Return 1 for each position that the scan's beams pass, in its own sector and in both adjacent ones."""
    nearest = -max_pool1d(-torch.cat([ranges[-1:], ranges, ranges[:1]])[None, None], 3, 1).flatten()
    distance = positions.square().sum(dim=0).sqrt()
    sectors = compute_sector_index(positions[0], positions[1], distance)
    return (nearest.index_select(0, sectors) > 1.01 * distance + 0.1).float()


def _compute_squared_distances(first: Tensor, second: Tensor) -> Tensor:
    return first.square().sum(dim=0)[:, None] + second.square().sum(dim=0) - 2 * first.T @ second


def _compute_centroids(positions: Tensor, weights: Tensor) -> Tensor:
    return positions @ weights.T / (weights.sum(dim=1) + 1e-6)
