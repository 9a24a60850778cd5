"""Running an ONNX graph that maps an observation to one output, and carries its own memory."""

import os

import numpy as np
from numpy.typing import NDArray

# Otherwise ONNX Runtime stores a device id and starts uploading telemetry. No other module may import it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: TID251

Array = NDArray[np.float32]
OBSERVATION_INPUTS = ("points", "goal", "velocity", "applied")
ROUTE_MEMORY = "route"  # memories whose names start with this are cleared at each new goal
NEXT = "next_"


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """Load a serialised ONNX model to run on one CPU thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be logged as well
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the only format that Policy inspects
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Graph:
    """Each input that is not part of the observation is a memory, which output `next_<name>` updates."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        shapes = {tensor.name: tensor.shape for tensor in self._session.get_inputs()}
        self._observed = [name for name in OBSERVATION_INPUTS if name in shapes]
        self._memory = {name: np.zeros(shapes[name], np.float32) for name in shapes if name not in OBSERVATION_INPUTS}
        self._outputs = [self._session.get_outputs()[0].name, *(NEXT + name for name in self._memory)]

    def forget(self, prefix: str = "") -> None:
        """Clear the memories whose names start with `prefix`."""
        for name, memory in self._memory.items():
            if name.startswith(prefix):
                self._memory[name] = np.zeros_like(memory)

    def __call__(self, points: Array, goal: Array, velocity: Array, applied: Array) -> Array:
        observation = {"points": points, "goal": goal, "velocity": velocity, "applied": applied}
        result, *memory = self._session.run(
            self._outputs, {name: observation[name] for name in self._observed} | self._memory
        )
        self._memory = dict(zip(self._memory, memory, strict=True))
        return np.asarray(result)
