"""Train in Gazebo with Nav2's plans, or with a gamepad there or on a robot. Write the run directory, and shut down."""

from husky_coach_bringup.launch_actions.job_launch import JobLaunch
from launch import LaunchDescription

ARGUMENTS = {
    "algorithm": "coached (default), ddpg, dcoach, sequential or hybrid.",
    "teacher": "lookahead, plan, simulated-human or human. By default the algorithm's own.",
    "steps": "Control steps to learn from. By default the algorithm's own.",
    "from": "Start from a run, a policy file or 'shipped'.",
    "out": "A new directory. By default runs/ALGORITHM-NUMBER.",
    "resume": "Resume this run from its last checkpoint.",
    "robot": "With teacher:=human: a YAML file of lidars, drivers, limits and goals. By default config/husky.yaml.",
    "speed_cap": "With teacher:=human: the fraction of the speed limits to use. By default the robot file's, or 0.3.",
}
CHOICES = {
    "simulator": (
        ["gazebo", "builtin", "none"],
        "Where the robot drives. 'none' is a real robot, with teacher:=human.",
    ),
    "drivers": (["true", "false"], "On a real robot, start the lidars' drivers. False if it runs its own."),
}


def generate_launch_description() -> LaunchDescription:
    return JobLaunch(
        "train", ARGUMENTS, ("episode_supervisor", "feedback_oracle", "learner"), CHOICES
    ).create_description()
