"""Migrations from the stored formats of earlier releases to the current ones."""

import math
from typing import Any

from husky_coach_core.config import merge_settings
from husky_coach_core.config.robot import MAX_ANGLE, MAX_LIDAR_LENGTHS, MAX_MOUNT_OFFSET
from husky_coach_core.config.run import MAX_STEPS, MAX_VALIDATIONS

FORMAT_1_THESIS_NETWORK = {"point_widths": [16, 32], "width": 128, "inverted_points": False}
# The `learner` settings that format 1 lacked, with the values that reproduce its behaviour.
FORMAT_1_LEARNERS: dict[str, dict[str, Any]] = {
    "coached": {"network": {"steers_by_nearness": True}, "straying": {"chance": 0}, "caution": 0},
    **{name: {"network": FORMAT_1_THESIS_NETWORK} for name in ("ddpg", "dcoach", "sequential", "hybrid")},
}
# The keys of a learner's state that format 3 renamed, as dotted paths, inner keys first. Each group applies to a state
# that has its identifying paths. The algorithm's name would not do: a plug-in may subclass a built-in learner.
FORMAT_2_LEARNER_KEYS = {
    ("bounds.evidence", "costs.table.columns.acted"): {  # `safe`
        "costs.table.columns.acted": "has_action",
        "costs.table.columns.alive": "non_terminal",
        "costs": "cost_buffer",
        "cost_descent": "cost_optimizer",
    },
    ("bounds.evidence", "spread", "log_temperature"): {"spread": "gaussian_head"},  # `adaptive`
    ("bounds.evidence", "updates_due"): {  # `coached` and its subclasses
        "average": "ema_actor",
        "actor_descent": "actor_optimizer",
        "critic_descent": "critic_optimizer",
        "bounds.table.columns.log_doubt": "log_outlier_probability",
        "bounds.table.columns.odds": "priority",
        "bounds.evidence": "total_weight",
        "bounds": "correction_buffer",
        "replay.table.columns.acted": "has_action",
        "replay.table.columns.alive": "non_terminal",
        "replay": "replay_buffer",
        "straying.turn": "turn_offset",
        "straying.until": "end_step",
        "straying": "perturbation",
        "updates": "actor_update_count",
        "updates_due": "pending_updates",
        "prior_evidence": "pretrained_weight",
    },
    ("ddpg.replay.table.columns.acted",): {
        "ddpg.actor_descent": "actor_optimizer",
        "ddpg.critic_descent": "critic_optimizer",
        "ddpg.replay.table.columns.acted": "has_action",
        "ddpg.replay.table.columns.alive": "non_terminal",
        "ddpg.replay": "replay_buffer",
    },
    ("coach.unlearned",): {"coach.descent": "optimizer", "coach.unlearned": "new_label_count"},
}


def migrate_config(values: dict[str, Any]) -> dict[str, Any]:
    """Return a run's `config.yaml` in the current format. A user's own file has no version, and is unchanged."""
    if values.get("format_version") == 1:
        learner = FORMAT_1_LEARNERS.get(str(values.get("algorithm")), {})
        values = merge_settings({"learner": learner}, values) | {"format_version": 2}
    if values.get("format_version") == 2:  # it inferred real time from the teacher
        values = ({"real_time": True} if values.get("teacher") == "human" else {}) | values | {"format_version": 3}
    return values


def clamp_steps(values: dict[str, Any]) -> dict[str, Any]:
    """Lower `steps` to its limit, for a run from before there was one. No run has reached that many steps."""
    steps, validation = values.get("steps"), values.get("validation")
    interval = validation.get("every") if isinstance(validation, dict) else None
    limit = min(MAX_STEPS, interval * MAX_VALIDATIONS) if isinstance(interval, int) and interval > 0 else MAX_STEPS
    return values | {"steps": limit} if isinstance(steps, int) and steps > limit else values


def migrate_robot(robot: Any) -> Any:
    """Return a stored `robot` section with the nearest valid lidars, for one from before lidars were checked."""
    lidars: list[dict[str, Any]] = []
    try:
        for stored in robot["lidars"]:
            lidar = stored | {key: min(stored[key], limit) for key, limit in MAX_LIDAR_LENGTHS.items()}
            lidar["range_min"], lidar["range_max"] = sorted((lidar["range_min"], lidar["range_max"]))
            lidar["range_max"] += 0.01 * (lidar["range_min"] == lidar["range_max"])
            lidar["yaw"] = math.fmod(lidar["yaw"], math.tau) if abs(lidar["yaw"]) > MAX_ANGLE else lidar["yaw"]
            for key, size in (("x", robot["length"]), ("y", robot["width"])):
                lidar[key] = math.copysign(min(abs(lidar[key]), size / 2 + MAX_MOUNT_OFFSET), lidar[key])
            while any(other["name"] == lidar["name"] for other in lidars):
                lidar["name"] += "_2"
            lidars.append(lidar)
    except (KeyError, TypeError, ValueError):  # no release stored this, and validation names what is wrong with it
        return robot
    return robot | {"lidars": lidars}


def migrate_checkpoint(state: dict[str, Any]) -> dict[str, Any]:
    """Return a checkpoint's state in the current format. Dictionaries nested in `state` may be changed in place."""
    if state["format_version"] == 1:
        state = state | {"format_version": 2, "seconds": 0.0}
    if state["format_version"] == 2:  # it kept no earlier policy, so the next validation gives the first best one
        learner = {key: value for key, value in state["learner"].items() if key != "real_time"}
        _rename_learner_keys(learner)
        state = state | {"format_version": 3, "learner": learner, "best_policy": {}}
    return state


def _rename_learner_keys(learner: dict[str, Any]) -> None:
    for identifying_paths, new_keys in FORMAT_2_LEARNER_KEYS.items():
        if all(_find_parent(learner, path) for path in identifying_paths):
            for path, new_key in new_keys.items():
                if parent := _find_parent(learner, path):
                    parent[new_key] = parent.pop(path.split(".")[-1])


def _find_parent(state: Any, path: str) -> dict[str, Any] | None:
    """Return the nested dictionary that holds the last key of the dotted `path`, or None if there is none."""
    key, _, remainder = path.partition(".")
    if not isinstance(state, dict) or key not in state:
        return None
    return _find_parent(state[key], remainder) if remainder else state


def get_network_settings(description: dict[str, Any]) -> dict[str, Any] | None:
    """Return the `learner.network` settings that a policy's weights belong to, given the policy's description."""
    network: dict[str, Any] | None = (FORMAT_1_LEARNERS.get(description["algorithm"], {}) | description).get("network")
    return network
