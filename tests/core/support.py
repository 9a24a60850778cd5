"""Builders shared by the tests."""

import subprocess
import sys

import numpy as np
import shapely

from husky_coach_core.config import RobotConfig, SimulationConfig, merge_settings
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer
from husky_coach_core.world.grid import World

HUSKY = RobotConfig()
IDEAL_SIMULATION = SimulationConfig(speed_error=0, max_delay=0, velocity_noise=0)
NO_POINTS = np.empty((0, 2), np.float32)
SHORT = {"steps": 160, "episodes": {"max_steps": 25}, "validation": {"every": 50, "episodes": 1}}
COMMAND = [sys.executable, "-m", "husky_coach_core"]


def build_room(*boxes, side=16.0, resolution=0.05):
    """A square room around the origin, with (left, bottom, right, top) boxes in it."""
    centres = (np.arange(round(side / resolution)) + 0.5) * resolution - side / 2
    x, y = np.meshgrid(centres, centres)
    free = np.ones_like(x, bool)
    for left, bottom, right, top in boxes:
        free &= ~((left < x) & (x < right) & (bottom < y) & (y < top))
    return World.from_free_cells("room", free, resolution, Point(-side / 2, -side / 2))


def build_obstacle_index(world):
    """The blocked cells as exact geometry."""
    rows, columns = np.nonzero(world.blocked)
    x, y = world.origin.x + columns * world.resolution, world.origin.y + rows * world.resolution
    return shapely.STRtree(shapely.box(x, y, x + world.resolution, y + world.resolution))


def compute_distance_to(tree, shape):
    return tree.query_nearest(shape, return_distance=True)[1][0]


def build_footprint(pose, robot=HUSKY):
    return shapely.Polygon(Pose(*pose).to_outer(np.array(robot.corners)))


def make_short_config(**settings):
    return make_config(**merge_settings(SHORT, settings))


def run_training(config, directory, **parts):
    trainer = Trainer(config, **parts)
    with RunFolder.create(directory, config) as run:
        assert trainer.train(run)
    return trainer


def resume_training(directory):
    with RunFolder.reopen(directory) as run:
        trainer = Trainer(run.config, resume=run)
        assert trainer.train(run)
    return trainer


def read_results(directory):
    last_policy, best_policy = ((directory / name).read_bytes() for name in ("policy.onnx", "best.onnx"))
    return last_policy, (directory / "metrics.csv").read_text(), best_policy


def run_python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **options).stdout
