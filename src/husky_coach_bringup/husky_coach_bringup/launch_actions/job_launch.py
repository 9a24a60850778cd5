"""A launch that validates its arguments, starts the simulation, runs one job and shuts down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from husky_coach_bringup.launch_actions import ros_nodes
from husky_coach_bringup.launch_actions.deployment import create_platform_actions
from husky_coach_bringup.launch_actions.gazebo import create_bridge, create_gazebo_server, create_gazebo_window
from husky_coach_bringup.launch_actions.session import LaunchSession
from husky_coach_bringup.launch_actions.validated_launch import ValidatedLaunch
from husky_coach_bringup.layout import LaunchArguments
from launch import Action, LaunchDescription

OPTIONAL = {
    "world": "simple (default), complex, generated (one world, chosen by the seed) or a map's YAML file.",
    "seed": "Chooses the episodes. By default 0.",
    "config": "A preset such as safe, or a YAML file of settings. Other arguments override it.",
    "namespace": "Of every node and topic, tf and clock included.",
}
CHOICES = {  # the first is the default
    "simulator": (["gazebo", "builtin"], "Where the robot drives."),
    "gui": (["false", "true"], "Open Gazebo's window and RViz."),
    "use_composition": (["true", "false"], "Run Husky Coach's nodes in one process."),
}


@dataclass(frozen=True)
class JobLaunch:
    """`executable` is the job, and `nodes` are the lifecycle nodes that it needs."""

    executable: str
    job_arguments: Mapping[str, str]  # the job's own, with their descriptions
    nodes: Sequence[str]
    choices: Mapping[str, tuple[list[str], str]] = field(default_factory=dict)

    def create_description(self) -> LaunchDescription:
        """Declare the job's arguments and the common ones."""
        optional, choices = {**self.job_arguments, **OPTIONAL}, {**CHOICES, **self.choices}
        return ValidatedLaunch(self.executable, optional, choices, self._create_actions).create_description()

    def _create_actions(self, session: LaunchSession, arguments: LaunchArguments) -> list[Action]:
        job = ros_nodes.create_job(session, self.executable, self._get_job_arguments(session, arguments))
        if session.read_node_parameters().get("episode_supervisor", {}).get("simulator") == "none":
            # Separate processes, because training would hold the GIL while the guard needs it.
            sessions = {
                name: session if name == "episode_supervisor" else session.copy_without_sim_time()
                for name in self.nodes
            }
            return [
                *create_platform_actions(session, arguments),
                *(ros_nodes.create_node(it, name) for name, it in sessions.items()),
                job,
            ]
        in_gazebo, gui = arguments["simulator"] == "gazebo", arguments["gui"] == "true"
        needs_map = gui or "feedback_oracle" in self.nodes
        components = ros_nodes.create_components(
            session, ros_nodes.TRANSFORMS | (ros_nodes.PLANNER if needs_map else {})
        )
        actions = [
            *(create_gazebo_server(session) if in_gazebo else []),
            ros_nodes.create_container(session, [create_bridge(session), *components] if in_gazebo else components),
            *ros_nodes.create_nodes(session, self.nodes, composed=arguments["use_composition"] == "true"),
            job,
        ]
        if in_gazebo and gui:
            actions.append(create_gazebo_window(session))
        return [*actions, ros_nodes.create_rviz(session, "config/training.rviz")] if gui else actions

    def _get_job_arguments(self, session: LaunchSession, arguments: LaunchArguments) -> list[str]:
        """All other launch arguments are in the generated config."""
        if "resume" in arguments:
            return [f"--resume={arguments['resume']}"]
        options = [f"--{name}={arguments[name]}" for name in ("policy", "episodes", "out") if name in arguments]
        if self.executable == "evaluate":
            options.append(f"--simulator={arguments['simulator']}")
        return [f"--config={session.files.config}", *options]
