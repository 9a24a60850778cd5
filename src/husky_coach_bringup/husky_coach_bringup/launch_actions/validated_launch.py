"""A launch that starts no node until the `prepare` process has validated its arguments and written its files."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.substitutions import ExecutableInPackage

from husky_coach_bringup.launch_actions.session import LaunchSession, continue_on_success
from husky_coach_bringup.layout import LaunchArguments, is_simulated
from launch import Action, LaunchContext, LaunchDescription


@dataclass(frozen=True)
class ValidatedLaunch:
    """`start` returns the actions to run once `prepare` has succeeded."""

    job: str
    optional: Mapping[str, str]  # arguments, with their descriptions
    choices: Mapping[str, tuple[list[str], str]]  # the first is the default
    start: Callable[[LaunchSession, LaunchArguments], Sequence[Action]]

    def create_description(self) -> LaunchDescription:
        """Declare the arguments and start `prepare`."""
        optional = [
            DeclareLaunchArgument(name, default_value="", description=text) for name, text in self.optional.items()
        ]
        choices = [
            DeclareLaunchArgument(name, default_value=values[0], choices=values, description=text)
            for name, (values, text) in self.choices.items()
        ]
        return LaunchDescription([*optional, *choices, OpaqueFunction(function=self._prepare)])

    def _prepare(self, context: LaunchContext) -> list[Action]:
        arguments = {
            name: value for name in (*self.optional, *self.choices) if (value := context.launch_configurations[name])
        }
        session = LaunchSession(arguments.get("namespace", ""), use_sim_time=is_simulated(arguments))
        request = json.dumps(arguments | {"namespace": session.namespace})
        command = [ExecutableInPackage("prepare", "husky_coach_bringup"), self.job, request]
        on_exit = continue_on_success("argument validation", lambda: self.start(session, arguments))
        return [
            ExecuteProcess(
                cmd=[*command, str(session.files.directory)], **session.get_process_options("prepare", on_exit)
            )
        ]
