"""One policy on the same episodes, in the built-in simulator and in Gazebo."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from gazebo_stack import LAUNCH


def run_evaluation(**arguments: object) -> dict[str, Any]:
    """The scores of `evaluate.launch.py` with these launch arguments."""
    with tempfile.TemporaryDirectory() as directory:
        output_file = Path(directory, "scores.json")
        words = [f"{name}:={value}" for name, value in (arguments | {"out": output_file}).items() if value]
        subprocess.run([*LAUNCH, "evaluate.launch.py", *words], stdout=sys.stderr, check=True)
        return json.loads(output_file.read_text())


def main() -> None:
    """Print one JSON object for each world."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="+")
    parser.add_argument("--policy", default="shipped")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--config", help="a YAML file, or a preset")
    options = vars(parser.parse_args())
    for world in options.pop("worlds"):
        scores = {name: run_evaluation(world=world, simulator=name, **options) for name in ("builtin", "gazebo")}
        print(json.dumps({"world": world} | scores), flush=True)


if __name__ == "__main__":
    main()
