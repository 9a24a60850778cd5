"""Gazebo's server, its window, and the bridge."""

from launch.actions import ExecuteProcess, LogInfo
from launch_ros.descriptions import ComposableNode

from husky_coach_bringup.launch_actions.session import LaunchSession, fail_on_exit
from husky_coach_bringup.launch_actions.virtual_display import open_virtual_display
from husky_coach_bringup.layout import CONTROL_SERVICE, SET_POSE_SERVICE
from launch import Action


def get_gazebo_environment(session: LaunchSession) -> dict[str, str]:
    """A unique partition, which isolates this launch from other Gazebo servers on the network."""
    return {"GZ_PARTITION": session.files.directory.name}


def create_gazebo_server(session: LaunchSession, *options: str) -> list[Action]:
    """The server starts paused unless `options` has `-r`. Its lidars always render on a virtual display."""
    # A software renderer's threads cost more than they gain on images as small as a lidar's.
    rendering = {"DISPLAY": open_virtual_display(), "LP_NUM_THREADS": "0"}
    server = ExecuteProcess(
        cmd=["gz", "sim", "-s", *options, session.files.world.name],
        cwd=str(session.files.directory),
        additional_env=get_gazebo_environment(session) | rendering,
        sigterm_timeout="2",
        sigkill_timeout="1",
        **session.get_process_options("gazebo", fail_on_exit("Gazebo")),
    )
    return [LogInfo(msg=f"For `gz` commands, set GZ_PARTITION={session.files.directory.name}"), server]


def create_gazebo_window(session: LaunchSession) -> Action:
    """Gazebo's GUI client."""
    return ExecuteProcess(
        cmd=["gz", "sim", "-g"],
        cwd=str(session.files.directory),
        additional_env=get_gazebo_environment(session),
        **session.get_process_options("gazebo_window"),
    )


def create_bridge(session: LaunchSession) -> ComposableNode:
    """The ros_gz bridge component."""
    services = [(CONTROL_SERVICE, "gazebo/control"), (SET_POSE_SERVICE, "gazebo/set_pose")]
    options = session.get_component_options() | {"remappings": session.remappings + services}
    return ComposableNode(package="ros_gz_bridge", plugin="ros_gz_bridge::RosGzBridge", name="bridge", **options)
