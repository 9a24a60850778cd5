"""Drive a Husky with a policy, or with sim:=true, the same against Gazebo in real time."""

from husky_coach_bringup.launch_actions import deployment
from husky_coach_bringup.launch_actions.validated_launch import ValidatedLaunch
from launch import LaunchDescription

OPTIONAL = {
    "policy": "A run directory, a policy file, 'expert' or 'shipped' (default).",
    "robot": "A YAML file of lidars, drivers and limits. By default config/husky.yaml.",
    "speed_cap": "The fraction of the speed limits to use, up to 1. By default the robot file's, or 0.3.",
    "namespace": "The robot's, such as a200_0000. Of every node and topic, tf included.",
    "world": "With sim:=true: simple (default), complex, generated or a map's YAML file.",
    "seed": "With sim:=true: chooses where the robot starts.",
}
CHOICES = {
    "mode": (["mapless", "controller", "check"], "Take goals with no map, follow Nav2's plans, or only check."),
    "sim": (["false", "true"], "Start Gazebo in place of a robot."),
    "drivers": (["true", "false"], "Start the robot file's urg_node drivers. False if the robot runs its own."),
    "merger": (["builtin", "laser_scan_merger"], "Whether to also load the component laser_scan_merger."),
    "nav2": (["true", "false"], "In mode controller, start Nav2's planner and navigator. False if you run your own."),
    "gui": (["false", "true"], "Open RViz, and with sim:=true, Gazebo's window."),
}


def generate_launch_description() -> LaunchDescription:
    return ValidatedLaunch("deploy", OPTIONAL, CHOICES, deployment.create_actions).create_description()
