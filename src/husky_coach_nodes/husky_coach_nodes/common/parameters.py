"""Config sections as ROS parameters, so that files and parameters are validated by the same rules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import PlannerSettings, Section, validate_config
from husky_coach_core.config.robot_file import DriverSettings, TeachingSettings

UNSET = ""  # ROS has no null, and cannot infer the type of an empty list
STATIC_PARAMETERS = {*DriverSettings.model_fields, *TeachingSettings.model_fields} - {*PlannerSettings.model_fields}


def to_parameter_values(section: Section) -> dict[str, Any]:
    """The section's values, in types that ROS parameters can hold."""
    values = section.model_dump(mode="json")
    return {name: UNSET if value is None or value == [] else value for name, value in values.items()}


class ParameterSection[SectionT: Section]:
    """Declares one parameter for each field of `model`."""

    def __init__(self, node: Node, model: type[SectionT]) -> None:
        self._node, self._model = node, model
        for name, value in to_parameter_values(model()).items():
            description = model.model_fields[name].description or ""
            node.declare_parameter(name, value, ParameterDescriptor(description=description, dynamic_typing=True))

    def read(self) -> SectionT:
        """The parameters' current values. Raises InputError for an invalid one."""
        values = {name: self._node.get_parameter(name).value for name in self._model.model_fields}
        for name, field in self._model.model_fields.items():
            if values[name] in (UNSET, None):
                values[name] = () if isinstance(field.default, tuple) else None
        return validate_config(self._model, values, self._node.get_name())


@contextmanager
def forward_planner_settings(node: Node, update: Callable[[dict[str, Any]], None]) -> Iterator[None]:
    """Pass changes of planner settings to `update`, and reject changes that a configured node would ignore."""

    def on_set_parameters(parameters: Sequence[Parameter]) -> SetParametersResult:
        values = {it.name: None if it.value == UNSET else it.value for it in parameters}
        try:
            if static := values.keys() & STATIC_PARAMETERS:
                raise InputError(f"{min(static)} is read when the node is configured: clean the node up first")
            if changes := {name: value for name, value in values.items() if name in PlannerSettings.model_fields}:
                update(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set_parameters)
    try:
        yield
    finally:
        node.remove_on_set_parameters_callback(on_set_parameters)
