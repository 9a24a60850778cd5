"""The protocol of a teacher, its input and its output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from husky_coach_core.common.plugins import load_plugin
from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import NOBODY, Floats, Pose, Velocity
from husky_coach_core.sensing.scan import Points
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.planner import GridPlanner, Planner

BUILT_IN = {
    "lookahead": "husky_coach_core.teachers.lookahead:LookaheadTeacher",
    "plan": "husky_coach_core.teachers.plan:PlanTeacher",
    "courteous": "husky_coach_core.teachers.courteous:CourteousTeacher",
    "compensating": "husky_coach_core.teachers.compensating:CompensatingTeacher",
    "simulated-human": "husky_coach_core.teachers.simulated_human:SimulatedHuman",
    "human": "husky_coach_core.teachers.human:HumanTeacher",
    "demonstrator": "husky_coach_core.baselines.dagger:Demonstrator",
}


@dataclass(frozen=True)
class Situation:
    """The robot's state before step number `step` of the run, the command then applied, and how that ended."""

    step: int
    pose: Pose
    velocity: Velocity
    points: Points
    action: Velocity
    outcome: Outcome = Outcome.RUNNING
    people: Floats = field(default_factory=NOBODY.copy)  # in the frame of `pose`


@dataclass(frozen=True)
class Correction:
    """For v and for w of one step: +1 is more, -1 is less, 0 is within tolerance, and None is no feedback."""

    step: int
    signs: tuple[int | None, int | None]
    weight: float = 1.0  # the probability that the correction refers to this step


class Teacher(Protocol):
    """Made by calling its class with a RunConfig and a Planner."""

    def begin(self, episode: Episode, seed: int) -> None:
        """Start on a new episode, or raise UnplannableError. Any randomness must come from `seed`."""

    def correct(self, situation: Situation) -> Sequence[Correction]:
        """Called once after each step. The corrections may be about earlier steps."""


@runtime_checkable
class InteractiveTeacher(Teacher, Protocol):
    """A teacher that is a person. Either side may set `stop_requested`, and the run then saves and stops."""

    stop_requested: bool


def load_teacher_class(name: str) -> Callable[[RunConfig, Planner], Teacher]:
    """Return the built-in or plug-in teacher called `name`. Raises InputError if there is none."""
    teacher_class: Callable[[RunConfig, Planner], Teacher] = load_plugin("teacher", name, BUILT_IN)
    return teacher_class


def make_teacher(config: RunConfig, planner: Planner | None = None) -> Teacher:
    """Return the teacher that `config` names, by default with the built-in planner."""
    return load_teacher_class(config.teacher)(config, planner or GridPlanner(config.robot, config.episodes))


def sign_beyond(error: float, threshold: float) -> int:
    """Return the sign of `error`, or 0 if its magnitude is below `threshold`."""
    return 0 if abs(error) < threshold else 1 if error > 0 else -1
