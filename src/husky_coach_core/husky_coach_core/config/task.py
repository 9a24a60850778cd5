"""The sections that define episodes, simulation and people."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from husky_coach_core.config.base import Factor, Fraction, Section, Span
from husky_coach_core.config.robot import RobotConfig


class EpisodeRules(Section):
    """Where episodes start, and when they end."""

    start_margin: NonNegativeFloat = 0.252  # beyond the robot's radius at start and goal: 0.85 m for the Husky
    min_distance: PositiveFloat = 5.0
    min_route: NonNegativeFloat = 0.0
    max_route: float = Field(default=20.0, gt=0, le=200)
    # Where routes may go: where the robot can turn on the spot, or wherever its footprint fits.
    routes: Literal["turnable", "passable"] = "turnable"
    route_margin: float = Field(default=0.03, ge=0, le=1)  # metres round the footprint on a `passable` route
    tight_endpoints: bool = True  # `passable` routes may start and end in aisles that lack `start_margin`
    goal_tolerance: PositiveFloat = 0.3
    max_steps: int = Field(default=200, ge=1, le=100_000)
    near_distance: PositiveFloat = 0.3  # a step with less clearance counts towards the `near` cost

    @model_validator(mode="after")
    def _check_route_limits(self) -> Self:
        for key in ("min_distance", "min_route"):
            if self.max_route <= getattr(self, key):
                raise ValueError(f"max_route must be greater than {key}")
        return self


class DrivetrainRanges(Section):
    """A family of robots. Each episode draws one, on top of the speed error and the delay that all robots have."""

    speed_gain: Span[Factor] = (1.0, 1.0)
    turn_gain: Span[Factor] = (1.0, 1.0)
    imbalance: Span[Annotated[float, Field(ge=-2, le=2)]] = (0.0, 0.0)  # radians to the left for each metre driven
    delay: Span[Annotated[float, Field(ge=0, le=2)]] = (0.0, 0.0)
    acceleration: Span[Factor] = (1.0, 1.0)  # these two are fractions of the robot's limits
    turn_acceleration: Span[Factor] = (1.0, 1.0)


class PeopleConfig(Section):
    """The pedestrians of each episode."""

    count: Span[Annotated[int, Field(ge=0, le=50)]] = (0, 0)
    fraction: Fraction = 1.0  # of episodes that have any people
    min_area: NonNegativeFloat = 0.0  # square metres of floor for each; above 0, a small world gets fewer or none
    scene: Literal["mixed", "passing", "overtaking", "crossing", "crowd"] = "mixed"
    speed: Span[Annotated[float, Field(ge=0.1, le=2.5)]] = (0.5, 1.2)
    stubborn: Fraction = 0.3  # the fraction that keep their line, and stop only just short of the robot
    yield_delay: float = Field(default=0.7, gt=0, le=600)  # seconds that those stand before they walk round it
    legs: bool = False  # lidars see two swinging legs, or else the body disc of `radius`; contact is with the disc
    radius: float = Field(default=0.25, ge=0.05, le=0.6)
    side: Literal["right", "left"] = "right"  # that the robot is to keep to


class SimulationConfig(Section):
    """Errors of the simulated drive and sensors."""

    speed_error: float = Field(default=0.15, ge=0, lt=1)  # each episode scales v and w by up to this much
    max_delay: float = Field(default=0.1, ge=0, le=2)
    fixed_delay: float | None = Field(default=None, ge=0, le=2)  # replaces the random delay of up to `max_delay`
    velocity_noise: NonNegativeFloat = 0.01
    odometry_drift: float = Field(default=0.0, ge=0, le=0.5)  # relative error of distance and of rotation
    dust: Fraction = 0.0  # of beams, which return from 0.3 to 4 m
    dropouts: Fraction = 0.0  # of beams, which read NaN
    dark_objects: Fraction = 0.0  # of small free-standing obstacles, whose beams read `dark_range`
    dark_range: NonNegativeFloat | None = None  # the driver's error code in metres, or else NaN
    no_echo_codes: bool = False  # a beam that hits nothing reads the lidar's `no_echo_range`, or else +inf
    max_scan_age: float = Field(default=0.0, ge=0, le=1)  # seconds; each scan is taken up to this much early
    training_beams: int = Field(default=181, ge=2)  # per lidar; `evaluate` always uses every beam
    drivetrain: DrivetrainRanges = DrivetrainRanges()

    @property
    def has_drivetrain_family(self) -> bool:
        """Whether robots differ from the config's by more than `speed_error` and `max_delay`."""
        return self.drivetrain != DrivetrainRanges()


class TaskConfig(Section):
    """What an environment needs."""

    world: str = "generated"
    reward: str = "progress"
    reward_weights: dict[str, float] = Field(default={})
    robot: RobotConfig = RobotConfig()
    episodes: EpisodeRules = EpisodeRules()
    simulation: SimulationConfig = SimulationConfig()
    people: PeopleConfig = PeopleConfig()
