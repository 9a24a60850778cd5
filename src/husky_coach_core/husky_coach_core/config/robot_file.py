"""The file that describes one physical robot. Its `driver`, `navigation` and `teaching` keys are node parameters."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, ValidationInfo, field_validator, model_validator

from husky_coach_core.config import GuardSettings, Lidar, NavigationSettings, RobotConfig, Section

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
EMERGENCY_STOP = "platform/emergency_stop"
LOCKS = (EMERGENCY_STOP, "platform/safety_stop", "joy_teleop/bt_quality_stop")
TAKEOVERS = ("rc_teleop/cmd_vel", "joy_teleop/cmd_vel", "twist_marker_server/cmd_vel")  # highest priority first


def get_scan_topic(lidar: Lidar) -> str:
    """The topic on which Clearpath's stack publishes this lidar's scans."""
    return f"sensors/{lidar.name}/scan"


class DriverSettings(GuardSettings):
    """The `driver` section: the guard's settings, and the robot's topics."""

    speed_cap: float = Field(default=0.3, gt=0, le=1, description="Fraction of the speed limits that may be used.")
    scan_topics: tuple[Topic, ...] = Field(
        default=tuple(map(get_scan_topic, RobotConfig().lidars)), min_length=1, description="The topic of each lidar."
    )
    merged_scan_topic: Topic | None = Field(
        default=None, description="A further scan, which adds obstacles but clears none."
    )
    stamped_commands: bool = Field(default=True, description="Velocity topics are TwistStamped, or else Twist.")
    lock_topics: tuple[Topic, ...] = Field(default=LOCKS, description="Bool topics that lock the mux while true.")
    takeover_topics: tuple[Topic, ...] = Field(default=TAKEOVERS, description="Mux inputs that outrank cmd_vel.")
    takeover_buttons: tuple[NonNegativeInt, ...] = Field(
        default=(4, 5), description="Gamepad buttons that enable teleoperation."
    )
    detect_external_stops: bool = Field(
        default=True, description="Abort the goal if the robot slows down without a command."
    )

    @field_validator("scan_topics")
    @classmethod
    def _remove_duplicates(cls, topics: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(topics))


class TeachingSettings(Section):
    """The `teaching` section: the gamepad, and the goals to drive to."""

    dead_man_button: NonNegativeInt = Field(default=7, description="The robot moves only while it is held.")
    dead_man_timeout: float = Field(
        default=2.0, gt=0, le=10, description="Seconds without a change of gamepad input before the robot stops."
    )
    speed_axis: NonNegativeInt = Field(default=1, description="Positive is faster.")
    turn_axis: NonNegativeInt = Field(default=0, description="Positive is further left.")
    goals: tuple[float, ...] = Field(default=(), description="x0, y0, x1, y1, ... in odom, visited in a loop.")

    @model_validator(mode="after")
    def _check_goal_count(self) -> Self:
        if len(self.goals) % 2 or len(self.goals) == 2:
            raise ValueError("goals must be x, y, x, y, ... for at least two positions")
        return self


class UrgNodeSettings(Section):
    """Parameters of `urg_node`."""

    ip_address: str = ""
    ip_port: int = Field(default=10940, ge=1, le=65535)
    serial_port: str = ""
    calibrate_time: bool = False

    @model_validator(mode="after")
    def _check_connection(self) -> Self:
        if bool(self.ip_address) == bool(self.serial_port):
            raise ValueError("give either ip_address or serial_port")
        return self


class RobotFile(Section):
    """All sections of a robot file."""

    robot: RobotConfig = RobotConfig()
    urg_node: dict[str, UrgNodeSettings] = Field(
        default_factory=dict
    )  # by lidar name; the robot itself drives the others
    driver: DriverSettings = DriverSettings()
    navigation: NavigationSettings = NavigationSettings()
    teaching: TeachingSettings = TeachingSettings()

    @field_validator("urg_node")
    @classmethod
    def _check_lidar_names(
        cls, drivers: dict[str, UrgNodeSettings], info: ValidationInfo
    ) -> dict[str, UrgNodeSettings]:
        if "robot" in info.data and (unknown := drivers.keys() - {lidar.name for lidar in info.data["robot"].lidars}):
            raise ValueError(f"it has '{min(unknown)}', which is not one of robot.lidars")
        return drivers
