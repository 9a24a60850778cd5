"""Velocity commands, stamped or unstamped."""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import Header

from husky_coach_core.geometry import Velocity
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_stamp_msg, to_twist_msg


def get_command_type(*, stamped: bool) -> Any:
    """The message type of the velocity topics."""
    return TwistStamped if stamped else Twist


class CommandPublisher:
    """Publishes on `cmd_vel`."""

    def __init__(self, node: Node, *, stamped: bool) -> None:
        self._stamped = stamped
        self.publisher = node.create_publisher(get_command_type(stamped=stamped), names.COMMAND, 1)

    def send(self, velocity: Velocity, nanoseconds: int) -> None:
        """Publish `velocity`, stamped with `nanoseconds` if the type has a header."""
        twist, header = to_twist_msg(velocity), Header(stamp=to_stamp_msg(nanoseconds), frame_id=names.BASE_FRAME)
        self.publisher.publish(TwistStamped(header=header, twist=twist) if self._stamped else twist)
