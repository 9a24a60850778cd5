"""Writing a self-describing policy file, and reading its weights back."""

import copy
import hashlib
import json

import onnx
import torch
from torch import Tensor, nn

from husky_coach_core.config import RunConfig
from husky_coach_core.features.encoder import Encoder
from husky_coach_core.features.tracing import export_graph, trace_module
from husky_coach_core.planning.features import FEATURE_COUNT
from husky_coach_core.planning.trajectories import SAMPLES
from husky_coach_core.policy.runtime import END_TO_END_FORMAT, METADATA_KEY, SCORER_FORMAT, UNSEALED
from husky_coach_core.policy.scorer import COSTS_OUTPUT, FEATURES_INPUT

WEIGHT_PREFIX = "network."


class _PolicyModule(nn.Module):
    """Maps an observation to a command within the robot's limits."""

    def __init__(self, encoder: Encoder, network: nn.Module) -> None:
        super().__init__()
        self.encoder, self.network = encoder, network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        features, *memory = self.encoder(*inputs)
        action = self.network(features[None])[0].clamp(-1, 1)
        return action * torch.tensor(self.encoder.robot.limits), *memory


class _Costs(nn.Module):
    """From the trajectories' features to their costs."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        return torch.neg(self.network(features))


def export_policy(encoder: Encoder, network: nn.Module, config: RunConfig, step: int) -> bytes:
    """Return a policy file that holds `encoder` and `network` as one ONNX graph."""
    module = _PolicyModule(encoder, copy.deepcopy(network).cpu().eval())
    return seal_policy(onnx.load_from_string(export_graph(module, encoder.memory, "command")), config, step)


def export_scorer(scorer: nn.Module, config: RunConfig, step: int) -> bytes:
    """Return a TrajectoryScorer as a policy file, with the velocity samples that it was trained on."""
    names = {"input_names": [FEATURES_INPUT], "output_names": [COSTS_OUTPUT]}
    graph = trace_module(_Costs(copy.deepcopy(scorer).cpu()), [torch.zeros(len(SAMPLES), FEATURE_COUNT)], **names)
    return seal_policy(
        onnx.load_from_string(graph),
        config,
        step,
        format_version=SCORER_FORMAT,
        samples=SAMPLES.tolist(),
        infer_drivetrain=config.simulation.has_drivetrain_family,
    )


def seal_policy(model: onnx.ModelProto, config: RunConfig, step: int, **fields: object) -> bytes:
    """Return `model` as a policy file with its description and checksum. `fields` override the description."""
    description = {
        "format_version": END_TO_END_FORMAT,
        **config.model_dump(mode="json", include={"robot", "algorithm", "reward", "reward_weights", "seed"}),
        "network": config.learner.get("network"),
        "steps": step,
        **fields,
        "sha256": UNSEALED,
    }
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(description)})
    unsealed: bytes = model.SerializeToString()
    format_field = '"sha256": "{}"'.format
    return unsealed.replace(
        format_field(UNSEALED).encode(), format_field(hashlib.sha256(unsealed).hexdigest()).encode()
    )


def read_network_weights(model: bytes) -> dict[str, Tensor]:
    """Return the `state_dict` of the network inside the policy file `model`."""
    graph = onnx.load_from_string(model).graph
    arrays = {
        tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer if not tensor.external_data
    }
    # The exporter stores equal weights once.
    arrays |= {n.output[0]: arrays[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in arrays}
    return {
        name.removeprefix(WEIGHT_PREFIX): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(WEIGHT_PREFIX)
    }
