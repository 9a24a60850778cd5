"""Simulated time in lockstep."""

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from husky_coach_nodes.common.messages import to_stamp_msg


class SteppedClock:
    """Publishes `/clock` once per step. Gazebo's clock is not bridged: it ticks at several kHz even while paused."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Clock, "/clock", 1)
        self.nanoseconds = 0

    def set(self, nanoseconds: int) -> None:
        """Set and publish the time."""
        self.nanoseconds = nanoseconds
        self._publisher.publish(Clock(clock=to_stamp_msg(nanoseconds)))
