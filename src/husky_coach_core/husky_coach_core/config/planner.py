"""Settings of `LocalPlanner`. All of them take effect without retraining."""

from pydantic import Field

from husky_coach_core.config.base import Section


class GuardSettings(Section):
    """The keys of a robot file's `driver` section that the guard uses."""

    margin: float = Field(default=0.02, ge=0.02, le=1, description="Minimum clearance in metres. Speed adds to it.")
    delay: float = Field(default=0.1, ge=0, le=2, description="Seconds from sending a command until it takes effect.")
    stale_after: float = Field(default=0.25, gt=0, le=2, description="Maximum age of a scan or pose, in seconds.")
    speed_error: float = Field(default=0.15, ge=0, lt=1, description="Maximum relative error of the actual speeds.")
    speed_cap: float = Field(default=1.0, gt=0, le=1, description="Fraction of the speed limits that may be used.")


class NavigationSettings(Section):
    """A robot file's `navigation` section."""

    speed_limit: float | None = Field(default=None, gt=0, description="Maximum speed in m/s, below the robot's own.")
    reverse_speed_limit: float | None = Field(default=None, gt=0, description="Maximum reversing speed in m/s.")
    turn_rate_limit: float | None = Field(default=None, gt=0, description="Maximum turn rate in rad/s.")
    allow_reverse: bool = Field(default=True, description="Whether the robot may drive backwards.")
    infer_drivetrain: bool = Field(default=False, description="Whether to infer and offset gains, pull and delay.")
    preferred_clearance: float = Field(default=0.3, ge=0.05, le=1, description="Metres kept free where space allows.")
    goal_tolerance: float = Field(default=0.25, ge=0.05, le=2, description="Maximum final position error in metres.")
    heading_tolerance: float = Field(default=0.15, ge=0.02, description="Maximum final heading error in radians.")
    lookahead: float = Field(
        default=2.5, ge=1, le=20, description="Metres along a path to an end-to-end policy's goal."
    )
    stuck_timeout: float = Field(default=10.0, gt=0, description="Seconds without motion before a goal fails.")
    detour_limit: float = Field(default=60.0, gt=0, description="Metres driven without progress before a goal fails.")
    stale_timeout: float = Field(default=3.0, gt=0, description="Seconds of stale input before a goal fails.")


class PlannerSettings(GuardSettings, NavigationSettings):
    """Both sections as one flat set of keys, as `LocalPlanner` and the ROS parameters take them."""
