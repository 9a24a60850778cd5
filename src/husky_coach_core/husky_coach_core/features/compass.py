"""The features of `coached`: the same few values for every direction around the robot."""

from collections.abc import Mapping
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from husky_coach_core.config import RobotConfig
from husky_coach_core.features.encoder import SECTOR_ANGLES, SECTOR_COUNT, Encoder

DIRECTION_COUNT = 40
CHANNEL_COUNT = 8
PROBE_OFFSETS = (-0.25, 0.0, 0.35)  # in lengths of the robot
PROBE_TURNS = (-0.6, -0.25, 0.0, 0.25, 0.6)
PROBE_COUNT = len(PROBE_OFFSETS) * len(PROBE_TURNS)
SCALAR_COUNT = 6 + PROBE_COUNT
SECTORS_PER_DIRECTION = SECTOR_COUNT // DIRECTION_COUNT
ANGLES = SECTOR_ANGLES[::SECTORS_PER_DIRECTION]
MAX_RANGE = 10.0  # metres; ranges are clipped to this
MAX_GOAL_DISTANCE = 15.0
TRAIL_DURATION = 30  # seconds of past positions
LATERAL_MARGIN = 0.08  # beside the footprint, in the narrower of the two lanes

_SCALARS_START = CHANNEL_COUNT * DIRECTION_COUNT
VELOCITY = slice(_SCALARS_START, _SCALARS_START + 2)
TURN_RATE = slice(_SCALARS_START + 1, _SCALARS_START + 2)
GOAL_SINE = _SCALARS_START + 3
GOAL_PROGRESS = slice(_SCALARS_START + 4, _SCALARS_START + 6)  # the goal's proximity, and the dwell time
DWELL_TIME = slice(_SCALARS_START + 5, _SCALARS_START + 6)
BRAKING_PROXIMITY = slice(_SCALARS_START + 6, _SCALARS_START + SCALAR_COUNT)
COMPASS_SIZE = BRAKING_PROXIMITY.stop  # a subclass's own features follow


class CompassEncoder(Encoder):
    """CHANNEL_COUNT rows of DIRECTION_COUNT values, counter-clockwise from straight ahead, then the scalars.

    A lane is a straight corridor in one direction: a narrow one fits the robot's width, a wide one its turning circle.
    Rows: proximity to the footprint; range; the free length of each lane; alignment with the goal; the fraction of the
    goal's distance that the narrow lane covers; how small a detour the wide lane's end is; past visits.
    Scalars: v, w, the cosine and sine of the goal's bearing, its proximity, the dwell time (how long the robot has
    been near its position), and the proximity of obstacles after braking.
    """

    size = COMPASS_SIZE

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self._steps_per_sample = round(robot.control_rate)
        self.memory: Mapping[str, tuple[int, ...]] = {"route_trail": (TRAIL_DURATION * self._steps_per_sample, 3)}
        self._headings = torch.stack([SECTOR_ANGLES.cos(), SECTOR_ANGLES.sin()])
        self._footprint_radii = (torch.tensor(robot.half_size)[:, None] / self._headings.abs()).amin(dim=0)
        # A lane meets only the sectors within a quarter turn of it.
        offsets = torch.arange(1 - SECTOR_COUNT // 4, SECTOR_COUNT // 4)
        self._along = SECTOR_ANGLES[offsets].cos()[:, None]
        half_widths = torch.tensor([robot.width / 2 + LATERAL_MARGIN, robot.circumscribed_radius])
        self._lane_edges = half_widths[:, None, None] / SECTOR_ANGLES[offsets].sin().abs().clamp(min=1e-3)[:, None]
        probes = torch.cartesian_prod(torch.tensor(PROBE_OFFSETS) * robot.length, torch.tensor(PROBE_TURNS))
        self._probe_offsets, self._probe_turns = probes[:, :1].clone(), probes[:, 1:].clone()

    def forward(
        self, points: Tensor, goal: Tensor, velocity: Tensor, applied: Tensor, *memory: Tensor
    ) -> tuple[Tensor, ...]:
        ranges = self.compute_sector_ranges(points, MAX_RANGE)
        return self._compute_compass_features(ranges, ranges, goal, velocity, *memory)

    def _compute_compass_features(
        self, ranges: Tensor, static_ranges: Tensor, goal: Tensor, velocity: Tensor, trail: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the features and the new trail. Lanes use `static_ranges`, which leave out moving obstacles."""
        distance = goal.square().sum(dim=0, keepdim=True).sqrt().clamp(min=1e-3)
        towards_goal, distance = goal / distance, distance.clamp(max=MAX_GOAL_DISTANCE)
        alignment = towards_goal @ self._headings

        # Row i is the ranges turned by i sectors more than row 0. Tiling is much quicker than indexing.
        rows, first = len(self._along), SECTOR_COUNT - len(self._along) // 2
        tiled = static_ranges.repeat(rows + 2)[first : first + rows * (SECTOR_COUNT + 1)]
        rotated = tiled.reshape(rows, -1)[:, :SECTOR_COUNT]
        outside_penalty = (rotated - self._lane_edges).clamp(0, 1e-3) * (1e3 * MAX_RANGE)
        lanes = (rotated * self._along + outside_penalty).amin(dim=1).clamp(max=MAX_RANGE)
        # How far the goal still is from the best point of each narrow lane, and from the end of each wide one.
        lengths = torch.minimum(lanes, distance * torch.stack([alignment.clamp(min=0), torch.ones(SECTOR_COUNT)]))
        remaining = (distance * distance + lengths * (lengths - 2 * distance * alignment)).clamp(min=0).sqrt()
        covered, directness = 1 - remaining[:1] / distance, torch.exp((distance - lengths[1:] - remaining[1:]) / 3)
        proximity = torch.exp(2 * (self._footprint_radii - ranges).clamp(max=0))
        free_lengths = torch.tanh(torch.cat([static_ranges[None], lanes]) / 4)
        fine = torch.cat([proximity[None], free_lengths, alignment[None], covered, directness])
        # Each direction takes the largest value of its own sector and the two beside it.
        coarse = max_pool1d(torch.cat([fine[:, -1:], fine[:, :-1]], dim=1)[None], SECTORS_PER_DIRECTION)

        trail = self._advance_trail(trail, velocity)
        visits, dwell_time = self._compute_visits(trail[:: self._steps_per_sample])
        speeds = velocity / torch.tensor(self.robot.limits)
        braking_proximity = self._compute_braking_proximity(ranges, velocity)
        scalars = speeds, towards_goal, torch.exp(-distance / 4), dwell_time, braking_proximity
        return torch.cat([coarse.flatten(), visits, *scalars]), trail

    def _compute_braking_proximity(self, ranges: Tensor, velocity: Tensor) -> Tensor:
        """The footprint's proximity to the nearest point, in PROBE_COUNT poses around the one it could brake to."""
        braking = velocity.abs() / (2 * torch.tensor(self.robot.accelerations))
        advance, turn = (velocity * (self.robot.period + braking)).split(1)
        advance, turn = advance + self._probe_offsets, turn + self._probe_turns
        cos, sin, points = turn.cos(), turn.sin(), ranges * self._headings
        along = torch.cat([cos, sin], dim=1) @ points - advance * (turn / 2).cos()
        across = torch.cat([-sin, cos], dim=1) @ points + advance * (turn / 2).sin()
        clearance = torch.maximum(along.abs() - self.robot.length / 2, across.abs() - self.robot.width / 2).amin(dim=1)
        return 1 - torch.tanh(4 * clearance)

    def _advance_trail(self, trail: Tensor, velocity: Tensor) -> Tensor:
        """The trail is rows of (x, y, 1) in the present frame, newest first; rows of zeros are not yet filled."""
        advance, turn = (velocity * self.robot.period).split(1)
        cos, sin, zero, one = turn.cos(), turn.sin(), torch.zeros(1), torch.ones(1)
        shift_x, shift_y = -advance * (turn / 2).cos(), advance * (turn / 2).sin()
        motion = torch.cat([cos, -sin, zero, sin, cos, zero, shift_x, shift_y, one]).reshape(3, 3)
        return torch.cat([torch.tensor([[0.0, 0.0, 1.0]]), trail[:-1] @ motion])

    def _compute_visits(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        positions, valid = samples[:, :2], samples[:, 2]
        distances = positions.square().sum(dim=1).sqrt()
        alignment = (positions / distances.clamp(min=1e-3)[:, None]) @ self._headings[:, ::SECTORS_PER_DIRECTION]
        visits = (valid * torch.tanh(distances)) @ torch.exp(8 * (alignment - 1))
        dwell_time = (valid * torch.exp(-distances / 2)).sum(dim=0, keepdim=True)
        return torch.tanh(visits / 6), dwell_time / 10

    def mirror_features(self, features: Tensor) -> Tensor:
        """Return the features of the same batch of scenes with left and right swapped."""
        order, signs = self._mirror_map
        return features.index_select(1, order.to(features.device)) * signs.to(features.device)

    @cached_property
    def _mirror_map(self) -> tuple[Tensor, Tensor]:
        order, signs = torch.arange(self.size), torch.ones(self.size)
        self._fill_mirror_map(order, signs)
        return order, signs

    def _fill_mirror_map(self, order: Tensor, signs: Tensor) -> None:
        order[:_SCALARS_START] = mirror_rows(order[:_SCALARS_START])
        order[BRAKING_PROXIMITY] = order[BRAKING_PROXIMITY].reshape(len(PROBE_OFFSETS), -1).flip(1).flatten()
        signs[TURN_RATE] = signs[GOAL_SINE] = -1


def mirror_rows(values: Tensor) -> Tensor:
    """Swap left and right in flattened rows of DIRECTION_COUNT values."""
    return values.reshape(-1, DIRECTION_COUNT).flip(1).roll(1, dims=1).flatten()
