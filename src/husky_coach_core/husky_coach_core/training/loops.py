"""The training loops, by the name that an algorithm's class gives in `loop_name`."""

from collections.abc import Callable

from husky_coach_core.training.episode_loop import EpisodeLoop
from husky_coach_core.training.loop import LoopContext, TrainingLoop
from husky_coach_core.training.vector_loop import VectorLoop

LOOPS: dict[str, Callable[[LoopContext], TrainingLoop]] = {"episode": EpisodeLoop, "vector": VectorLoop}
