"""Subscriptions with minimal overhead per message."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy


def subscribe_best_effort(
    node: Node, message_type: Any, topic: str, callback: Callable[[Any], None], depth: int
) -> None:
    """Best effort is compatible with every publisher, so rclpy need not poll for QoS events at each message."""
    qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
    no_event_callbacks = SubscriptionEventCallbacks(use_default_callbacks=False)
    node.create_subscription(message_type, topic, callback, qos, event_callbacks=no_event_callbacks)
