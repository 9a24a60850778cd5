"""Launch actions for the component container, Husky Coach's nodes and RViz."""

from collections.abc import Mapping, Sequence

from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode

from husky_coach_bringup.launch_actions.gazebo import get_gazebo_environment
from husky_coach_bringup.launch_actions.session import (
    SAVE_TIMEOUT,
    ExitHandler,
    LaunchSession,
    fail_on_exit,
    shut_down_on_success,
)
from husky_coach_bringup.layout import get_share_path
from launch import Action

# By node name; a plugin's namespace is its package.
TRANSFORMS = {
    "robot_state_publisher": "robot_state_publisher::RobotStatePublisher",
    "map_to_odom": "tf2_ros::StaticTransformBroadcasterNode",
}
PLANNER = {
    "map_server": "nav2_map_server::MapServer",
    "planner_server": "nav2_planner::PlannerServer",
    "lifecycle_manager": "nav2_lifecycle_manager::LifecycleManager",
}
UNBUFFERED = {"PYTHONUNBUFFERED": "1"}


def create_components(session: LaunchSession, plugins: Mapping[str, str]) -> list[ComposableNode]:
    """One component for each node name in `plugins`."""
    return [
        ComposableNode(package=plugin.split("::")[0], plugin=plugin, name=name, **session.get_component_options())
        for name, plugin in plugins.items()
    ]


def create_container(session: LaunchSession, components: Sequence[ComposableNode]) -> Action:
    """The container also gets the parameters and remappings, because Nav2's costmap reads only its process's."""
    return ComposableNodeContainer(
        package="rclcpp_components",
        executable="component_container_isolated",
        name="container",
        composable_node_descriptions=list(components),
        ros_arguments=["--log-level", "error"],  # NavFn warns at each replan from beside a wall
        additional_env=get_gazebo_environment(session),
        sigterm_timeout="2",
        sigkill_timeout="1",
        **session.get_node_options("container", fail_on_exit("the container of the bridge and Nav2's planner")),
    )


def create_node(
    session: LaunchSession, executable: str, on_exit: ExitHandler | None = None, hosted: Sequence[str] = ()
) -> Action:
    """An executable of `husky_coach_nodes`. By default, the launch fails when it exits."""
    return Node(
        package="husky_coach_nodes",
        executable=executable,
        arguments=list(hosted),
        additional_env=UNBUFFERED,
        sigkill_timeout=SAVE_TIMEOUT,
        **session.get_node_options(
            executable, on_exit or fail_on_exit(f"the process of {', '.join(hosted) or executable}")
        ),
    )


def create_nodes(session: LaunchSession, names: Sequence[str], *, composed: bool) -> list[Action]:
    """The nodes `names`, in one process if `composed`."""
    if composed and names:
        return [create_node(session, "composed", hosted=names)]
    return [create_node(session, name) for name in names]


def create_job(session: LaunchSession, executable: str, arguments: Sequence[str]) -> Action:
    """An executable whose exit ends the launch."""
    options = session.get_node_options(executable, shut_down_on_success(executable)) | {"additional_env": UNBUFFERED}
    return Node(package="husky_coach_nodes", executable=executable, arguments=list(arguments), **options)


def create_rviz(session: LaunchSession, config: str) -> Action:
    """RViz with the installed config file `config`."""
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(get_share_path(config))],
        **session.get_node_options("rviz"),
    )
