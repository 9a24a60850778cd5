"""Many short episodes in one launch: none may hang, no scan may be stale, and memory must stay flat."""

import argparse
import json
import time

import numpy as np
import psutil
from gazebo_stack import launch_paused_training
from scipy import ndimage

from husky_coach_core.geometry import Pose, Velocity
from husky_coach_core.sensing.scan import Points
from husky_coach_core.teachers.base import Situation
from husky_coach_core.world.catalogue import load_world

MIN_FIT = 0.9
PROCESSES = {"Gazebo": "world.sdf", "container": "component_container", "nodes": "composed", "Xvfb": "Xvfb"}
WORLD = load_world("simple")
SURFACES = ndimage.binary_dilation(WORLD.blocked) & ndimage.binary_dilation(~WORLD.blocked)


def compute_fit(points: Points, pose: Pose) -> float:
    """The fraction of the points that are within a cell of a wall's surface, if they were seen from `pose`."""
    columns, rows = ((pose.to_outer(points) - WORLD.origin) // WORLD.resolution).astype(int).T
    return float(SURFACES[rows.clip(0, SURFACES.shape[0] - 1), columns.clip(0, SURFACES.shape[1] - 1)].mean())


def measure_memory(launch: psutil.Process) -> dict[str, float]:
    """The resident memory of each process of the launch, in megabytes."""
    return {
        name: round(process.memory_info().rss / 1e6, 1)
        for process in launch.children(recursive=True)
        for name, word in PROCESSES.items()
        if word in " ".join(process.cmdline())
    }


def main() -> None:
    """Print one JSON object."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=5, help="of each episode")
    options = parser.parse_args()
    rng, fits, stale_fits, memory, slowest = np.random.default_rng(0), [], [], {}, 0.0
    with launch_paused_training({"episodes": {"max_steps": options.steps}}) as stack:
        for episode in range(1, options.episodes + 1):
            start_time, ended = time.perf_counter(), False
            observation, info = stack.env.reset(seed=episode)
            stack.teacher.begin(stack.env.episode, episode)
            fits.append(compute_fit(observation["points"], info["pose"]))
            action = Velocity(rng.uniform(-1, 1), rng.choice([-1.0, 1.0]))  # turning shows up a stale scan best
            while not ended:
                velocity = Velocity(*observation["velocity"].tolist())
                before = Situation(0, info["pose"], velocity, observation["points"], action)
                observation, _, terminated, truncated, info = stack.env.step(action)
                stack.teacher.correct(before)
                fits.append(compute_fit(observation["points"], info["pose"]))
                stale_fits.append(compute_fit(before.points, info["pose"]))
                ended = terminated or truncated
            slowest = max(slowest, time.perf_counter() - start_time)
            if episode % max(options.episodes // 10, 1) == 0:
                memory[episode] = measure_memory(stack.launch)
    metrics = {
        "episodes": options.episodes,
        "slowest episode, s": round(slowest, 2),
        "observations": len(fits),
        "stale": int(np.less(fits, MIN_FIT).sum()),
        "worst fit": round(min(fits), 3),
        "fraction of one-step-old scans that would count as stale": round(
            float(np.less(stale_fits, MIN_FIT).mean()), 3
        ),
        "memory by episode, MB": memory,
    }
    print(json.dumps(metrics))


if __name__ == "__main__":
    main()
