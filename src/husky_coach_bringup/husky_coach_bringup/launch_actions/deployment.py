"""The processes of a robot that runs in real time. Each starts only if the parameter file has a section for it."""

from launch.actions import OpaqueFunction, TimerAction
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.descriptions import ComposableNode

from husky_coach_bringup.launch_actions import ros_nodes
from husky_coach_bringup.launch_actions.gazebo import create_bridge, create_gazebo_server, create_gazebo_window
from husky_coach_bringup.launch_actions.session import LaunchSession, fail_on_exit
from husky_coach_bringup.layout import DRIVER_SUFFIX, MERGER, MOUNT_SUFFIX, LaunchArguments, is_simulated
from launch import Action, LaunchContext

COMPONENTS = {
    **ros_nodes.TRANSFORMS,
    "bt_navigator": "nav2_bt_navigator::BtNavigator",
    **ros_nodes.PLANNER,
}
STOP_DURATION = 3.0  # seconds: the command timeout, plus braking from full speed


def create_actions(session: LaunchSession, arguments: LaunchArguments) -> list[Action]:
    """The actions of `deploy.launch.py`."""
    if arguments["mode"] == "check":
        return [*create_platform_actions(session, arguments), ros_nodes.create_job(session, "check", [])]
    return [
        *create_platform_actions(session, arguments),
        ros_nodes.create_node(session, "local_planner", _fail_after_stopping),
    ]


def create_platform_actions(session: LaunchSession, arguments: LaunchArguments) -> list[Action]:
    """Lidar drivers or Gazebo, the component container, and RViz."""
    parameters, gui = session.read_node_parameters(), arguments["gui"] == "true"
    mounts = {name: ros_nodes.TRANSFORMS["map_to_odom"] for name in parameters if name.endswith(MOUNT_SUFFIX)}
    components = ros_nodes.create_components(
        session, mounts | {name: it for name, it in COMPONENTS.items() if name in parameters}
    )
    if MERGER in parameters:
        components.append(
            ComposableNode(
                package=MERGER, plugin="util::LaserScanMerger", name=MERGER, **session.get_component_options()
            )
        )
    actions = [_create_lidar_driver(session, name) for name in parameters if name.endswith(DRIVER_SUFFIX)]
    if is_simulated(arguments):
        components.insert(0, create_bridge(session))
        actions += [*create_gazebo_server(session, "-r"), ros_nodes.create_node(session, "simulated_platform")]
        actions += [create_gazebo_window(session)] if gui else []
    if components:
        actions.append(ros_nodes.create_container(session, components))
    return [*actions, ros_nodes.create_rviz(session, "config/driving.rviz")] if gui else actions


def _create_lidar_driver(session: LaunchSession, name: str) -> Action:
    """The driver publishes `scan`, so it runs in the lidar's namespace."""
    lidar_namespace = name.removesuffix(DRIVER_SUFFIX)
    options = session.get_node_options("urg_node", fail_on_exit(f"the driver of {lidar_namespace}"))
    options["namespace"] = f"{session.namespace.rstrip('/')}/{lidar_namespace}"
    return Node(package="urg_node", executable="urg_node_driver", name="urg_node", **options)


def _fail_after_stopping(event: ProcessExited, context: LaunchContext) -> list[Action] | None:
    """Keep the lidars or the simulation running until the robot has stopped."""
    fail = OpaqueFunction(function=lambda context: fail_on_exit("local_planner")(event, context))
    return None if context.is_shutdown else [TimerAction(period=STOP_DURATION, actions=[fail])]
