"""Projects that respawn the robot for each episode fail after 200 to 400 of them."""

import json
import subprocess
import sys
from pathlib import Path

SOAK = Path(__file__).parents[2] / "benchmarks" / "gazebo_soak.py"


def test_450_episodes_have_no_hang_and_no_stale_scan():
    command = [sys.executable, SOAK, "--episodes=450", "--steps=1"]
    metrics = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=900).stdout)
    assert (metrics["observations"], metrics["stale"]) == (900, 0)
