"""What `rosdep` installs on a workstation, and on a robot that only drives."""

import subprocess
import sys
from pathlib import Path

from catkin_pkg.packages import find_packages

SIMULATION_PACKAGES = {"gz_sim_vendor", "gz_tools_vendor", "ros_gz_bridge", "rviz2", "xvfb"}
PREPARE_WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from husky_coach_bringup.config_generation.main import main
main()
"""


def get_dependencies(environment):
    dependencies = set()
    for package in find_packages(Path(__file__).parents[2]).values():
        package.evaluate_conditions(environment)
        dependencies |= {it.name for it in package.exec_depends + package.test_depends if it.evaluated_condition}
    return dependencies


def test_robot_profile_excludes_only_simulation_packages():
    workstation, robot = get_dependencies({}), get_dependencies({"HUSKY_COACH_PROFILE": "robot"})
    assert workstation - robot == SIMULATION_PACKAGES
    assert robot >= {"python3-venv", "joy_linux", "urg_node"}


def test_deployment_is_prepared_without_torch(tmp_path):
    arguments = '{"namespace": "/", "mode": "mapless", "sim": "false", "drivers": "false", "gui": "false"}'
    subprocess.run([sys.executable, "-c", PREPARE_WITHOUT_TORCH, "deploy", arguments, tmp_path], check=True)
    assert "local_planner" in (tmp_path / "parameters.yaml").read_text()
