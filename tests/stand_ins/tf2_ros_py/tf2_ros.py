"""For tests only, where tf2 is not installed: a buffer that interpolates recent transforms, and its listener."""

import math
from collections import defaultdict, deque
from typing import NamedTuple

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

HISTORY_LENGTH = 100


class TransformException(Exception):
    pass


class Edge(NamedTuple):
    """Both are quaternions of (x, y, z, w). Plain tuples are fast enough for several lookups at each scan."""

    parent: str
    translation: tuple
    rotation: tuple
    stamp: int  # 0 if static


def multiply(first, second):
    (a, b, c, d), (x, y, z, w) = first, second
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def conjugate(quaternion):
    x, y, z, w = quaternion
    return -x, -y, -z, w


def rotate(rotation, vector):
    return multiply(multiply(rotation, vector), conjugate(rotation))


def combine(first, first_weight, second, second_weight):
    return tuple(first_weight * a + second_weight * b for a, b in zip(first, second, strict=True))


class Buffer:
    def __init__(self):
        self.histories = defaultdict(lambda: deque(maxlen=HISTORY_LENGTH))

    def add_transforms(self, message, static):
        for stamped in message.transforms:
            translation, rotation = stamped.transform.translation, stamped.transform.rotation
            edge = Edge(
                stamped.header.frame_id,
                (translation.x, translation.y, translation.z, 0.0),
                (rotation.x, rotation.y, rotation.z, rotation.w),
                0 if static else Time.from_msg(stamped.header.stamp).nanoseconds,
            )
            self.histories[stamped.child_frame_id].append(edge)

    def lookup_transform(self, target, source, time):
        source_chain, target_chain = self._get_ancestors(source), self._get_ancestors(target)
        common = next((frame for frame in source_chain if frame in target_chain), None)
        if common is None:
            raise TransformException(f"{target} and {source} are not connected")
        upward, downward = (
            [self._get_edge(frame, time.nanoseconds) for frame in chain[: chain.index(common)]]
            for chain in (source_chain, target_chain)
        )
        translation, rotation = (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)
        for edge in upward:
            translation = combine(rotate(edge.rotation, translation), 1, edge.translation, 1)
            rotation = multiply(edge.rotation, rotation)
        for edge in reversed(downward):
            inverse = conjugate(edge.rotation)
            translation = rotate(inverse, combine(translation, 1, edge.translation, -1))
            rotation = multiply(inverse, rotation)
        result, stamp = TransformStamped(), min((edge.stamp for edge in upward + downward if edge.stamp), default=0)
        result.header.stamp = Time(nanoseconds=stamp).to_msg()
        vector, quaternion = result.transform.translation, result.transform.rotation
        vector.x, vector.y, vector.z, _ = translation
        quaternion.x, quaternion.y, quaternion.z, quaternion.w = rotation
        return result

    def _get_ancestors(self, frame):
        return [frame, *self._get_ancestors(self.histories[frame][-1].parent)] if frame in self.histories else [frame]

    def _get_edge(self, frame, stamp):
        history = list(self.histories[frame])
        if not (stamp and history[-1].stamp):
            return history[-1]
        for before, after in zip(history[-2::-1], history[::-1], strict=False):
            if before.stamp <= stamp <= after.stamp:
                fraction = (stamp - before.stamp) / (after.stamp - before.stamp)
                signed_fraction = math.copysign(fraction, math.sumprod(before.rotation, after.rotation))
                rotation = combine(before.rotation, 1 - fraction, after.rotation, signed_fraction)
                translation = combine(before.translation, 1 - fraction, after.translation, fraction)
                return Edge(after.parent, translation, tuple(it / math.hypot(*rotation) for it in rotation), stamp)
        raise TransformException(f"the lookup of {frame} would require extrapolation")


class TransformListener:
    def __init__(self, buffer, node):
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf", lambda it: buffer.add_transforms(it, static=False), 100)
        node.create_subscription(TFMessage, "/tf_static", lambda it: buffer.add_transforms(it, static=True), latched)
