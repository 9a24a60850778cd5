"""The node that drives a robot with the core's LocalPlanner."""

from contextlib import closing

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from std_srvs.srv import Empty

from husky_coach_core.config import NavigationSettings
from husky_coach_core.config.robot_file import DriverSettings
from husky_coach_core.policy.runtime import SHIPPED
from husky_coach_nodes.common import names
from husky_coach_nodes.common.managed_node import ManagedNode
from husky_coach_nodes.common.parameters import ParameterSection, forward_planner_settings
from husky_coach_nodes.common.run_config import read_config
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.hardware.planner_loader import get_default_robot, load_planner
from husky_coach_nodes.navigation.diagnostics import DiagnosticsPublisher
from husky_coach_nodes.navigation.goal_server import GoalServer
from husky_coach_nodes.navigation.modes import MODES
from husky_coach_nodes.navigation.task import TakeoverError


class LocalPlannerNode(ManagedNode):
    """Serves `navigate_to_pose` or `follow_path`, and publishes `cmd_vel`."""

    def __init__(self) -> None:
        super().__init__("local_planner", None)
        self._policy = self.declare("policy", SHIPPED, "A run directory, a policy file, 'shipped' or 'expert'.")
        self._config_file = self.declare("config", "", "A config.yaml with the robot. By default, the policy's own.")
        self._mode = self.declare_choice("mode", MODES, "Serve NavigateToPose, or else FollowPath.")
        self._driver_parameters = ParameterSection(self, DriverSettings)
        self._navigation_parameters = ParameterSection(self, NavigationSettings)
        self._goals: GoalServer | None = None

    def configure(self) -> None:
        source, config_file, mode = self._policy(), self._config_file(), MODES[self._mode()]
        robot = read_config(config_file).robot if config_file else get_default_robot(source)
        settings = self._driver_parameters.read()
        planner = load_planner(source, robot, settings, self._navigation_parameters.read())
        self.driver = RobotDriver(self, planner, settings)
        self.resources.enter_context(forward_planner_settings(self, self.driver.update_settings))
        self._goals = self.resources.enter_context(closing(GoalServer(self, mode, self.driver, self.active.is_set)))
        self.resources.callback(self.destroy_service, self.create_service(Empty, names.RESET_PLANNER, self._on_reset))
        DiagnosticsPublisher(self, self.driver, self._goals, self.active.is_set)
        # rclpy's first log call takes up to 0.3 s, so it must not happen while the robot moves.
        self.get_logger().info(f"policy {source}, speed cap {settings.speed_cap:g}")
        if mode.action_type is NavigateToPose:
            self._forward_goal_poses()

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active.clear()
        if self._goals:
            self._goals.abort(TakeoverError("local_planner was deactivated or shut down"))
        return TransitionCallbackReturn.SUCCESS

    def has_pending_requests(self) -> bool:
        return bool(self._goals and self._goals.pending_count)

    def _on_reset(self, request: Empty.Request, response: Empty.Response) -> Empty.Response:
        assert self._goals
        self._goals.abort(TakeoverError("local_planner was reset"))
        self.driver.reset()
        return response

    def _forward_goal_poses(self) -> None:
        """RViz's goals go through the action, as in Nav2, so that they have feedback and can be cancelled."""
        action_client = ActionClient(self, NavigateToPose, names.NAVIGATE)
        self.resources.callback(action_client.destroy)

        def send_goal(pose: PoseStamped) -> None:
            action_client.send_goal_async(NavigateToPose.Goal(pose=pose))

        self.create_subscription(PoseStamped, names.GOAL_POSE, send_goal, 1)
