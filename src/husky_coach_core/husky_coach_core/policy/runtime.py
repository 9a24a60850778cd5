"""Loads and checks a policy file."""

import hashlib
import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import expand_path, read_input
from husky_coach_core.policy.external_data import has_external_data
from husky_coach_core.policy.graph import open_session

END_TO_END_FORMAT, SCORER_FORMAT = 1, 2  # values of `format_version`
METADATA_KEY = "husky_coach"
POLICY_FILE = "policy.onnx"
SHIPPED = "shipped"
MAX_BYTES = 256_000_000
UNSEALED = "0" * 64
# What an end-to-end policy's behaviour depends on. Lidars are not among them: any points will do.
ROBOT_FACTS = (
    "length",
    "width",
    "max_speed",
    "max_turn_rate",
    "max_acceleration",
    "max_turn_acceleration",
    "control_rate",
)
DESCRIPTION_TYPES = {"robot": dict, "algorithm": str, "reward": str, "reward_weights": dict, "seed": int, "steps": int}


def policy_path(source: str | os.PathLike[str]) -> Path:
    """The file meant by a policy file, a run folder, or `shipped`."""
    if source == SHIPPED:
        return Path(__file__).with_name("shipped.onnx")
    path = expand_path(source)
    return path / POLICY_FILE if path.is_dir() else path


class PolicyFile:
    """A verified ONNX `session` and its `description`. The constructor raises InputError for anything else."""

    def __init__(self, model: bytes, source: object = "policy") -> None:
        try:
            if has_external_data(model):
                raise InputError(f"{source}: a policy must hold all its tensors, but this one names external data")
            self.session = open_session(model)
            metadata = self.session.get_modelmeta().custom_metadata_map
            self.description: dict[str, Any] = json.loads(metadata[METADATA_KEY])
            version = int(self.description["format_version"])
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise InputError(f"{source}: not a Husky Coach policy file, or a truncated one") from error
        if version > SCORER_FORMAT:
            raise InputError(f"{source}: policy format {version} needs a newer release of Husky Coach")
        _check_description(self.description, source)
        digest = self.description["sha256"]
        if hashlib.sha256(model.replace(digest.encode(), UNSEALED.encode())).hexdigest() != digest:
            raise InputError(f"{source}: the policy file is damaged: its checksum does not match")
        self.source, self.is_end_to_end = source, version <= END_TO_END_FORMAT

    @classmethod
    def load(cls, source: str | os.PathLike[str] = SHIPPED) -> Self:
        """From a policy file or a run folder; by default, the policy that ships with the package."""
        path = policy_path(source)
        return cls(read_input(path, MAX_BYTES), path)

    @property
    def robot(self) -> dict[str, Any]:
        """The `robot` section of the config that it was trained with."""
        return dict(self.description["robot"])

    @property
    def control_rate(self) -> float:
        return float(self.robot["control_rate"])

    def require_robot(self, robot: Mapping[str, Any]) -> None:
        """An end-to-end policy refuses a robot of another size, speed or control rate."""
        for fact in ROBOT_FACTS if self.is_end_to_end else ():
            if not math.isclose(robot[fact], self.robot[fact], rel_tol=1e-3):
                raise InputError(f"the policy is for a robot with {fact} {self.robot[fact]:g}, not {robot[fact]:g}")


def _check_description(description: dict[str, Any], source: object) -> None:
    validity = {key: isinstance(description.get(key), kind) for key, kind in DESCRIPTION_TYPES.items()}
    validity["network"] = isinstance(description.get("network"), dict | None)
    validity["sha256"] = isinstance(digest := description.get("sha256"), str) and bool(
        re.fullmatch("[0-9a-f]{64}", digest)
    )
    for key in ROBOT_FACTS if validity["robot"] else ():
        value = description["robot"].get(key)
        validity[f"robot.{key}"] = isinstance(value, int | float) and 0 < value < 2**63
    for key, is_valid in validity.items():
        if not is_valid:
            raise InputError(f"{source}: '{key}' is missing or invalid in the policy's metadata")
