"""Topics, services and frames, relative to the robot's namespace. The robot's are those of Clearpath's stack."""

from husky_coach_core.config import Lidar

MAP_FRAME, ODOMETRY_FRAME, BASE_FRAME = "map", "odom", "base_link"

COMMAND = "cmd_vel"
ODOMETRY = "platform/odom/filtered"
JOINT_STATES = "joint_states"
JOY = "joy_teleop/joy"
TELEOP_NODE = "teleop_twist_joy_node"
DIAGNOSTICS = "diagnostics"
MERGED_SCAN = "sensors/merged/scan"

WHEEL_COMMAND = "gazebo/cmd_vel"
CONTACTS = "gazebo/contacts"
CONTROL_WORLD = "gazebo/control"
SET_POSE = "gazebo/set_pose"
COMPUTE_PATH = "compute_path_to_pose"
NAVIGATE = "navigate_to_pose"
FOLLOW_PATH = "follow_path"
GOAL_POSE = "goal_pose"
RESET_PLANNER = "local_planner/reset"

RESET = "episode/reset"
STEP = "episode/step"
POINTS = "episode/points"
GOAL = "episode/goal"
BEGIN_TEACHING = "teacher/begin"
CORRECT = "teacher/correct"
CORRECTIONS = "teacher/corrections"
TRAIN = "train"


def get_lidar_frame(lidar: Lidar) -> str:
    """The TF frame of the lidar's scans."""
    return f"{lidar.name}_laser"


def get_pedestrian_model_name(index: int) -> str:
    """The name of a pedestrian's Gazebo model."""
    return f"person-{index}"  # no robot's name has a hyphen
