"""Torch modules as ONNX graphs."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from husky_coach_core.policy.graph import NEXT, OBSERVATION_INPUTS, Array, open_session

OPSET = 18


def export_graph(module: nn.Module, memory: Mapping[str, tuple[int, ...]], output: str) -> bytes:
    """Return the ONNX graph of a module with an Encoder's signature. Weights keep their names."""
    example = (torch.ones(3, 2), torch.ones(2), torch.ones(2), torch.ones(2), *map(torch.zeros, memory.values()))
    inputs, outputs = [*OBSERVATION_INPUTS, *memory], [output, *(NEXT + name for name in memory)]
    return trace_module(module, example, input_names=inputs, output_names=outputs, dynamic_axes={"points": {0: "N"}})


class LiveNetwork:
    """Runs a CPU network on one feature vector, several times as fast as torch does.

    The graph takes the weights as inputs and is fed the memory that torch updates, so it is never out of date.
    """

    def __init__(self, network: nn.Module, feature_size: int) -> None:
        model = trace_module(network, [torch.zeros(1, feature_size)], input_names=["features"], export_params=False)
        self._session, weights = open_session(model), network.state_dict()
        names = {tensor.name for tensor in self._session.get_inputs()}
        self._weights = {name: weights[name].numpy() for name in names - {"features"}}

    def __call__(self, features: Array) -> Array:
        output: Array = self._session.run(None, self._weights | {"features": features[None]})[0][0]
        return output


def trace_module(module: nn.Module, example: Sequence[Tensor], **options: Any) -> bytes:
    model: Any = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The tracing exporter is five times as quick as the newer one, and a run exports at every checkpoint.
        torch.onnx.export(
            module, tuple(example), model, opset_version=OPSET, do_constant_folding=False, dynamo=False, **options
        )
    return bytes(model.getvalue())
