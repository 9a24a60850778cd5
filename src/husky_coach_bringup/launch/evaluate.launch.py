"""Evaluate the local planner with a policy in Gazebo."""

from husky_coach_bringup.launch_actions.job_launch import JobLaunch
from launch import LaunchDescription

ARGUMENTS = {
    "policy": "A run directory, a policy file, 'shipped' or 'expert'. Required.",
    "episodes": "By default 200.",
    "out": "A new file for the scores, as the JSON of `husky-coach evaluate`.",
}


def generate_launch_description() -> LaunchDescription:
    return JobLaunch("evaluate", ARGUMENTS, nodes=()).create_description()
