"""A policy file is self-contained and complete, and loading it has no side effects."""

import hashlib
import json
import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from support import run_python

from husky_coach_core import Policy
from husky_coach_core.common.errors import InputError
from husky_coach_core.policy.external_data import NESTED_MESSAGES
from husky_coach_core.policy.runtime import DESCRIPTION_TYPES, UNSEALED, policy_path


def load_shipped_model():
    return onnx.load_from_string(policy_path("shipped").read_bytes())


def seal_model(model, **changes):
    """Return the model's bytes with a valid checksum. A change to None removes that key from the description."""
    description = json.loads(model.metadata_props[0].value) | changes | {"sha256": UNSEALED}
    helper.set_model_props(model, {"husky_coach": json.dumps({k: v for k, v in description.items() if v is not None})})
    content = model.SerializeToString()
    return content.replace(UNSEALED.encode(), hashlib.sha256(content).hexdigest().encode())


def get_attribute(graph):
    return graph.node.add().attribute.add()


TENSOR_LOCATIONS = {
    "initializer": lambda model: model.graph.initializer[0],
    "sparse initializer": lambda model: model.graph.sparse_initializer.add().indices,
    "attribute": lambda model: get_attribute(model.graph).t,
    "attribute list": lambda model: get_attribute(model.graph).tensors.add(),
    "sparse attribute": lambda model: get_attribute(model.graph).sparse_tensor.values,
    "subgraph": lambda model: get_attribute(model.graph).g.initializer.add(),
    "nested subgraph": lambda model: get_attribute(get_attribute(get_attribute(model.graph).graphs.add()).g).t,
    "function": lambda model: get_attribute(model.functions.add()).t,
    "function default": lambda model: model.functions.add().attribute_proto.add().t,
    "training graph": lambda model: model.training_info.add().algorithm.initializer.add(),
}


@pytest.mark.parametrize("location", TENSOR_LOCATIONS)
def test_external_data_is_refused_wherever_it_is(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    np.ones(100_000, np.float32).tofile("data.bin")
    model = load_shipped_model()
    tensor = TENSOR_LOCATIONS[location](model)
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="data.bin")
    with pytest.raises(InputError, match="names external data"):
        Policy(seal_model(model))


def test_the_scan_covers_every_field_of_the_onnx_schema_that_leads_to_a_tensor():
    def leads_to_tensor(descriptor, ancestors=()):
        children = (field.message_type for field in descriptor.fields if field.message_type not in (None, *ancestors))
        return descriptor.name == "TensorProto" or any(leads_to_tensor(c, (*ancestors, descriptor)) for c in children)

    for kind, fields in NESTED_MESSAGES.items():
        descriptor = getattr(onnx, kind.title().replace("_", "") + "Proto").DESCRIPTOR
        expected = {
            f.number: f.message_type.name
            for f in descriptor.fields
            if f.message_type and leads_to_tensor(f.message_type)
        }
        assert {number: name.title().replace("_", "") + "Proto" for number, name in fields.items()} == expected


def test_a_sealed_model_loads():
    assert Policy(seal_model(load_shipped_model(), seed=7)).description["seed"] == 7


@pytest.mark.parametrize("key", DESCRIPTION_TYPES)
@pytest.mark.parametrize("value", [None, [1]])
def test_missing_or_mistyped_metadata_is_named(key, value):
    with pytest.raises(InputError, match=f"'{key}' is missing or invalid"):
        Policy(seal_model(load_shipped_model(), **{key: value}))


@pytest.mark.parametrize("value", [None, "5", 0, float("nan")])
def test_an_invalid_robot_is_named(value):
    with pytest.raises(InputError, match=r"'robot\.control_rate' is missing or invalid"):
        Policy(seal_model(load_shipped_model(), robot=Policy.load().robot | {"control_rate": value}))


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "policy.onnx")
    with pytest.raises(InputError, match="expected a regular file"):
        Policy.load(tmp_path)


def test_telemetry_is_disabled_before_onnx_runtime_is_imported():
    code = """
import os, sys
class Observer:
    def find_spec(self, name, path, target=None):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.meta_path.insert(0, Observer())
import husky_coach_core
husky_coach_core.Policy.load()
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert run_python(code, env=environment).split() == ["1"]
