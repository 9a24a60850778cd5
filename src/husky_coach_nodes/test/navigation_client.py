"""An action client of local_planner, together with the robot that the node drives."""

import itertools

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from live_stand_in import Husky
from nav2_msgs.action import FollowPath, NavigateToPose
from nav_msgs.msg import Path
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Header

from husky_coach_core.geometry import STILL, Pose
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import to_pose_msg
from husky_coach_nodes.local_planner import LocalPlannerNode

Codes = FollowPath.Result
TIMEOUT = 60


def create_pose(x, y, yaw=0.0, frame="odom"):
    return PoseStamped(header=Header(frame_id=frame), pose=to_pose_msg(Pose(x, y, yaw)))


def create_pose_goal(*pose, **options):
    return NavigateToPose.Goal(pose=create_pose(*pose, **options))


def create_path_goal(*corners, yaw=0.0, frame="odom"):
    segments = [np.linspace(start, end, 20) for start, end in itertools.pairwise(corners)]
    poses = [create_pose(x, y, yaw, frame) for segment in segments for x, y in segment]
    return FollowPath.Goal(path=Path(header=Header(frame_id=frame), poses=poses))


class Navigator:
    def __init__(self, graph, husky=None, in_process=True, **parameters):
        self.client, self.feedback, self.status, self.values = graph.client, [], "", {}
        self.husky = graph.spin(husky or Husky(), SingleThreadedExecutor())
        is_controller = parameters.get("mode") == "controller"
        action = (FollowPath, names.FOLLOW_PATH) if is_controller else (NavigateToPose, names.NAVIGATE)
        self.action_client = ActionClient(self.client.node, *action)
        graph.stack.callback(self.action_client.destroy)
        self.client.node.create_subscription(DiagnosticArray, names.DIAGNOSTICS, self.on_diagnostics, 10)
        if in_process:
            self.node = graph.start(LocalPlannerNode(), **{"policy": "expert", "speed_cap": 1.0} | parameters)
            self.wait_until_ready()

    def on_diagnostics(self, message):
        self.status, self.values = message.status[0].message, {it.key: it.value for it in message.status[0].values}

    def wait_until(self, condition, timeout=TIMEOUT):
        assert self.client.wait_until(condition, timeout), self.status

    def wait_until_ready(self):
        self.client.wait_for_node("local_planner", TIMEOUT)
        self.status = ""
        self.wait_until(lambda: self.status.startswith("waiting for a goal") and self.action_client.server_is_ready())

    def send_goal(self, goal):
        future = self.action_client.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        self.wait_until(future.done)
        handle = future.result()
        handle.result_future = handle.get_result_async() if handle.accepted else None
        return handle

    def start_driving(self, goal=None):
        handle = self.send_goal(goal or create_pose_goal(8, 0))
        self.wait_until(lambda: self.husky.is_moving)
        return handle

    def wait_for_result(self, handle):
        self.wait_until(handle.result_future.done)
        return handle.result_future.result()

    def wait_until_stopped(self):
        self.wait_until(lambda: self.husky.command == STILL)

    def assert_stays_stopped(self, duration=0.6):
        self.wait_until_stopped()
        assert not self.client.wait_until(lambda: self.husky.command != STILL, duration)
