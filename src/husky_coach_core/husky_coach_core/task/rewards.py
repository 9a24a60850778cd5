"""A reward is a set of named terms, each with a weight."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.plugins import load_plugin
from husky_coach_core.config import TaskConfig
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.task.norms import SIDE_SIGNS, violates_norm
from husky_coach_core.task.step import Outcome, Step
from husky_coach_core.task.travel_reward import TRAVEL_TIME, get_weights

BUILT_IN = {
    "progress": "husky_coach_core.task.rewards:PROGRESS",
    "social": "husky_coach_core.task.rewards:SOCIAL",
    TRAVEL_TIME: "husky_coach_core.task.rewards:PROGRESS",  # where there is no cost-to-go, as in evaluation
    "thesis": "husky_coach_core.task.thesis_reward:THESIS",
}
NEARNESS_RANGE = 0.3


class Term(NamedTuple):
    """One term of a reward: `weight * measure(step)`."""

    weight: float
    measure: Callable[[Step], float]


Reward = Mapping[str, Term]


def is_success(step: Step) -> float:
    """1 on the step that reaches the goal."""
    return float(step.outcome is Outcome.SUCCESS)


def is_collision(step: Step) -> float:
    """1 on the step that ends in contact."""
    return float(step.outcome is Outcome.COLLISION)


def compute_nearness(step: Step) -> float:
    """0 at NEARNESS_RANGE from the footprint, and 1 at contact."""
    return max(0.0, 1 - step.clearance / NEARNESS_RANGE)


def compute_norm_violation(step: Step) -> float:
    """1 while the robot passes, overtakes or crosses anyone on the wrong side."""
    now, side_sign = step.after, SIDE_SIGNS[step.side]
    people, goal_distance = transform_people(now.people, now.pose).tolist(), step.distance_to_goal(now.pose)
    return float(
        any(violates_norm(tuple(person), float(now.velocity.v), goal_distance, side_sign) for person in people)
    )


PROGRESS: Reward = {
    "progress": Term(1.0, lambda step: step.progress),
    "time": Term(-0.05, lambda step: 1.0),
    "nearness": Term(-0.3, compute_nearness),
    "success": Term(3.0, is_success),
    "collision": Term(-5.0, is_collision),
}
SOCIAL: Reward = {**PROGRESS, "norm": Term(-0.1, compute_norm_violation)}


def is_reward_installed(name: str) -> bool:
    """Whether the reward `name` can be loaded."""
    try:
        load_plugin("reward", name, BUILT_IN)
    except InputError:
        return False
    return True


def load_reward(task: TaskConfig) -> Reward:
    """The task's reward, with its `reward_weights` applied."""
    reward: Reward = load_plugin("reward", task.reward, BUILT_IN)
    if task.reward == TRAVEL_TIME:
        get_weights(task)  # checks the names
        return reward
    if unknown := task.reward_weights.keys() - reward.keys():
        raise InputError(f"reward '{task.reward}' has no term '{min(unknown)}': its terms are {', '.join(reward)}")
    return {name: Term(task.reward_weights.get(name, term.weight), term.measure) for name, term in reward.items()}
