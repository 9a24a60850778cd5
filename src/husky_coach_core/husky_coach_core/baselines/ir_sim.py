"""The IR-SIM simulator on one of our maps, with our robot and lidars. It serves only to compare speed."""

import itertools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from husky_coach_core.common.plugins import import_extra
from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import Pose
from husky_coach_core.world.grid import World

irsim = import_extra("irsim", "benchmark")


def make_ir_sim_stepper(
    world: World, robot: RobotConfig, episodes: Sequence[tuple[Pose, Sequence[tuple[float, float]]]]
) -> Callable[[], list[np.ndarray]]:
    """Return a function that takes the first step of the next of `episodes`, and returns each lidar's ranges."""
    left, right, bottom, top = world.extent
    sensors = [
        {
            "name": "lidar2d",
            "number": lidar.beams,
            "angle_range": lidar.field_of_view,
            "range_max": lidar.range_max,
            "offset": [lidar.x, lidar.y, lidar.yaw],
        }
        for lidar in robot.lidars
    ]
    with tempfile.TemporaryDirectory() as directory:
        image, description = Path(directory, "map.png"), Path(directory, "world.yaml")
        Image.fromarray(np.where(world.blocked[::-1], 0, 255).astype(np.uint8)).save(image)
        world_settings = {
            "width": right - left,
            "height": top - bottom,
            "offset": [left, bottom],
            "obstacle_map": str(image),
        }
        shape = {"name": "rectangle", "length": robot.length, "width": robot.width}
        robot_settings = {
            "kinematics": {"name": "diff"},
            "shape": shape,
            "state": list(episodes[0][0]),
            "sensors": sensors,
        }
        description.write_text(
            yaml.safe_dump({"world": world_settings | {"step_time": robot.period}, "robot": robot_settings})
        )
        env = irsim.make(str(description), headless=True, log_level="ERROR")
    episode_cycle = itertools.cycle(episodes)

    def step() -> list[np.ndarray]:
        start, actions = next(episode_cycle)
        env.robot.set_state(list(start))
        env.step(np.array(actions[0])[:, None])
        return [sensor.range_data for sensor in env.robot.sensors]

    return step
