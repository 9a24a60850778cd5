"""The base class of config sections, shared field types, validation and merging."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.yaml_loader import get_spelling

MAX_MAGNITUDE = 2**63  # of any number in a config; NumPy, Numba and torch overflow from there
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")

Fraction = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
NumberT = TypeVar("NumberT")


def _check_order(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("give the lower end first")
    return span


# [lowest, highest], or one number for both.
Span = Annotated[
    tuple[NumberT, NumberT],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value)),
    AfterValidator(_check_order),
]
Factor = Annotated[float, Field(ge=0.1, le=3)]


class Section(BaseModel):
    """A group of settings that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def validate_config[ModelT: BaseModel](model: type[ModelT], values: object, source: object, prefix: str = "") -> ModelT:
    """Return `values` as a `model`, or raise an InputError that names `source` and the first bad key.

    `prefix` is the dotted path of `values` within their file, for the message.
    """
    try:
        config = model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = prefix + ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            similar = difflib.get_close_matches(key.removeprefix(prefix), model.model_fields, n=1, cutoff=0.75)
            hint = f" (did you mean '{prefix}{similar[0]}'?)" if similar else ""
            raise InputError(f"{source}: unknown key '{key}'{hint}") from error
        if problem["type"] == "missing":
            raise InputError(f"{source}: '{key}' is missing") from error
        reason = problem["msg"].removeprefix("Value error, ")
        location = f"{source}: '{key}'" if key else source
        raise InputError(f"{location}: {reason[0].lower()}{reason[1:]}") from error
    _check_numbers(values, config, source, prefix)
    return config


def _check_numbers(given: object, parsed: object, source: object, prefix: str) -> None:
    """Refuse the numbers that pydantic converts too readily. Comparing its input and output covers every model."""
    if isinstance(given, Mapping) and isinstance(parsed, BaseModel | Mapping):
        for key, value in dict(parsed).items():
            _check_numbers(given.get(key), value, source, f"{prefix}{key}.")
    elif isinstance(parsed, list | tuple):
        items = given if isinstance(given, list | tuple) else [given]  # a Span may be given as one number
        for index, (item, value) in enumerate(zip(items, parsed, strict=False)):
            _check_numbers(item, value, source, f"{prefix}{index}.")
    elif isinstance(parsed, int | float) and not isinstance(parsed, bool):
        location = f"{source}: '{prefix.removesuffix('.')}'"
        if isinstance(given, bool):
            raise InputError(f"{location}: expected a number, not {str(given).lower()}")
        if abs(parsed) >= MAX_MAGNITUDE:
            raise InputError(f"{location}: a number must be less than {MAX_MAGNITUDE:.1e} in magnitude")
        if isinstance(parsed, int) and THOUSANDS_OR_DECIMAL.fullmatch(text := get_spelling(given).strip()):
            raise InputError(f"{location}: {text} is ambiguous: write {parsed} or {text.replace('.', '')}")


def merge_settings(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` updated with `overrides`, recursively. A list is replaced whole, and an empty section is kept."""
    result = dict(base)
    for key, value in overrides.items():
        if isinstance(result.get(key), Mapping) and isinstance(value, Mapping | None):
            result[key] = merge_settings(result[key], value or {})
        else:
            result[key] = value
    return result
