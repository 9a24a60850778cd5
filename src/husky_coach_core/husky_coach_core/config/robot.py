"""The `robot` section, with the values of a Clearpath Husky A200 as defaults."""

import json
import math
from typing import Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from husky_coach_core.config.base import Name, Section

Corners = tuple[tuple[float, float], ...]
MAX_EXTENT = 2.5  # metres from base_link to any part of the footprint, along x or y
MAX_MOUNT_OFFSET = 1.0  # metres from the footprint's bounding box to a lidar
MAX_ANGLE = math.tau + 0.01
MAX_LIDAR_LENGTHS = {"height": 5, "range_min": 50, "range_max": 1000, "range_noise": 0.5}
CIRCLE_CORNER_COUNT = 16


class Lidar(Section):
    """A planar lidar and its mount in `base_link`."""

    name: Name
    x: float = 0.0
    y: float = 0.0
    height: PositiveFloat = 0.45  # above the ground
    yaw: float = 0.0
    upside_down: bool = False
    beams: int = Field(default=1081, ge=2, le=20_000)
    field_of_view: PositiveFloat = math.radians(270)
    range_min: NonNegativeFloat = 0.1
    range_max: PositiveFloat = 30.0
    range_noise: NonNegativeFloat = 0.01
    no_echo_range: NonNegativeFloat | None = 0.001  # the driver's reading when nothing is in range; a UTM-30LX's

    @field_validator("yaw", "field_of_view")
    @classmethod
    def _check_angle(cls, angle: float) -> float:
        if abs(angle) > MAX_ANGLE:
            raise ValueError(f"must be in radians, at most 6.28; {angle:g} degrees is {math.radians(angle):.4f}")
        return angle

    @field_validator("height", "range_min", "range_max", "range_noise")
    @classmethod
    def _check_length(cls, length: float, info: ValidationInfo) -> float:
        limit = MAX_LIDAR_LENGTHS[str(info.field_name)]
        if length > limit:
            raise ValueError(f"must be in metres, at most {limit:g}, not {length:g}")
        return length

    @model_validator(mode="after")
    def _check_range_order(self) -> Self:
        if self.range_min >= self.range_max:
            raise ValueError(f"range_min ({self.range_min:g} metres) must be less than range_max ({self.range_max:g})")
        return self


class Body(Section):
    length: PositiveFloat = 0.9874
    width: PositiveFloat = 0.5709
    height: PositiveFloat = 0.2475
    mass: PositiveFloat = 46.034


class Wheels(Section):
    radius: PositiveFloat = 0.1651
    width: PositiveFloat = 0.1143
    mass: PositiveFloat = 2.637
    wheelbase: PositiveFloat = 0.512
    track: PositiveFloat = 0.555
    separation_multiplier: PositiveFloat = 1.875


class RobotConfig(Section):
    """A differential-drive robot."""

    name: Name = "husky"
    # Either of these two replaces `length` and `width` with those of the centred rectangle that contains it.
    footprint: tuple[tuple[float, float], ...] | None = Field(default=None, min_length=3, max_length=32)
    radius: float | None = Field(default=None, ge=0.025, le=MAX_EXTENT)
    length: float = Field(default=0.99, ge=0.05, le=2 * MAX_EXTENT, validate_default=True)
    width: float = Field(default=0.67, ge=0.05, le=2 * MAX_EXTENT, validate_default=True)
    max_speed: float = Field(default=1.0, gt=0, le=20)
    max_turn_rate: float = Field(default=1.0, gt=0, le=20)
    max_acceleration: float = Field(default=1.0, ge=0.05)
    max_turn_acceleration: float = Field(default=1.0, ge=0.05)
    control_rate: float = Field(default=5.0, ge=1, le=100)
    lidars: tuple[Lidar, ...] = Field(
        default=(Lidar(name="lidar2d_0", y=0.25, yaw=math.pi / 2), Lidar(name="lidar2d_1", y=-0.25, yaw=-math.pi / 2)),
        min_length=1,
        max_length=16,
    )
    body: Body = Body()
    wheels: Wheels = Wheels()

    @field_validator("footprint", mode="before")
    @classmethod
    def _parse_footprint(cls, value: object) -> object:
        """Nav2's parameter files hold the corners as one string."""
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("footprint")
    @classmethod
    def _check_footprint(cls, corners: Corners | None) -> Corners | None:
        """Returns the corners counter-clockwise, without a repeated closing corner."""
        if corners is None:
            return None
        corners = tuple(dict.fromkeys(corners))
        if max(abs(value) for corner in corners for value in corner) > MAX_EXTENT:
            raise ValueError(f"corners must be in metres, within {MAX_EXTENT:g} of base_link")
        ordered = tuple(sorted(corners, key=lambda corner: math.atan2(corner[1], corner[0])))
        triples = list(zip(ordered, ordered[1:] + ordered, ordered[2:] + ordered, strict=False))
        if len(ordered) < 3 or any(ax * by - ay * bx <= 0 for (ax, ay), (bx, by), _ in triples):
            raise ValueError("the polygon must have base_link, at (0, 0), inside it")
        for (ax, ay), (bx, by), (cx, cy) in triples:
            if (bx - ax) * (cy - by) - (by - ay) * (cx - bx) < -1e-9:
                raise ValueError(f"the polygon must be convex, but the corner ({bx:g}, {by:g}) points inwards")
        return ordered

    @field_validator("length", "width")
    @classmethod
    def _derive_size(cls, size: float, info: ValidationInfo) -> float:
        if corners := info.data.get("footprint"):
            return float(2 * max(abs(corner[info.field_name == "width"]) for corner in corners))
        return 2 * radius if (radius := info.data.get("radius")) else size

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if self.footprint and self.radius:
            raise ValueError("give either footprint or radius, not both")
        names = [lidar.name for lidar in self.lidars]
        for lidar in self.lidars:
            if names.count(lidar.name) > 1:
                raise ValueError(f"two lidars have the name '{lidar.name}'")
            for key, offset, half in zip("xy", (lidar.x, lidar.y), self.half_size, strict=True):
                if abs(offset) > half + MAX_MOUNT_OFFSET:
                    raise ValueError(f"'{key}' of lidar '{lidar.name}' must be in metres: {offset:g} is off the robot")
        return self

    @property
    def corners(self) -> Corners:
        """The footprint's corners, counter-clockwise. A circle becomes the regular polygon that contains it."""
        if self.radius:
            step = math.tau / CIRCLE_CORNER_COUNT
            distance, angles = self.radius / math.cos(step / 2), [(i + 0.5) * step for i in range(CIRCLE_CORNER_COUNT)]
            return tuple((distance * math.cos(angle), distance * math.sin(angle)) for angle in angles)
        x, y = self.half_size
        return self.footprint or ((-x, -y), (x, -y), (x, y), (-x, y))

    @property
    def period(self) -> float:
        return 1 / self.control_rate

    @property
    def circumscribed_radius(self) -> float:
        """The radius of the circle that the footprint sweeps when it turns on the spot."""
        return max(math.hypot(*corner) for corner in self.corners)

    @property
    def half_size(self) -> tuple[float, float]:
        return self.length / 2, self.width / 2

    @property
    def limits(self) -> tuple[float, float]:
        return self.max_speed, self.max_turn_rate

    @property
    def accelerations(self) -> tuple[float, float]:
        return self.max_acceleration, self.max_turn_acceleration
