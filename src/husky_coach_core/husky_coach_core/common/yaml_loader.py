"""A YAML loader without the implicit conversions of YAML 1.1, and with a limit on alias expansion.

Scalars follow YAML 1.2: `010` is ten, `1e-3` is a number, and `yes`, `1:30` and `2024-01-31` are strings. Mapping keys
are always strings, and none may be repeated.
"""

import re
from collections.abc import Hashable
from typing import Any, ClassVar

import yaml

from husky_coach_core.common.errors import InputError

MAX_EXPANDED_SIZE = 1_000_000  # characters, with each alias replaced by the value that it names
MAX_DEPTH = 50
TAG_PREFIX = "tag:yaml.org,2002:"
SCALAR_PATTERNS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9][0-9_]*|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}


class _SpelledInt(int):
    text: str


class _SpelledFloat(float):
    text: str


yaml.SafeDumper.add_representer(_SpelledInt, lambda dumper, value: dumper.represent_int(value))
yaml.SafeDumper.add_representer(_SpelledFloat, lambda dumper, value: dumper.represent_float(value))


def get_spelling(value: object) -> str:
    """Return a scalar as its YAML file spelled it, such as '1.10' for the number 1.1."""
    return value.text if isinstance(value, _SpelledInt | _SpelledFloat) else str(value)


def parse_yaml(content: bytes, source: object) -> Any:
    """Return the document in `content`, or raise an InputError that names `source` and the line."""
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise InputError(f"{source}:{line} {', '.join(filter(None, (error.context, error.problem)))}") from error
    except RecursionError as error:
        raise InputError(f"{source}: values may be nested at most {MAX_DEPTH} levels deep") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two are from escapes such as \UFFFFFFFF
        raise InputError(f"{source}: not a YAML text file in UTF-8") from error


def _make_error(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _check_nodes(root: yaml.Node) -> None:
    """Refuse what must not be constructed. An alias is visited each time it is used, up to the size limit."""
    size, pending = 0, [(root, 0)]
    while pending:
        node, depth = pending.pop()
        size += max(len(node.value), 1)
        if size > MAX_EXPANDED_SIZE:
            raise _make_error(f"aliases expand to more than the limit of {MAX_EXPANDED_SIZE:,} characters", root)
        if depth > MAX_DEPTH:
            raise _make_error(f"values may be nested at most {MAX_DEPTH} levels deep", node)
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            names = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise _make_error("a key must be a name, not a list or a mapping", key)
                if key.value in names:
                    raise _make_error(f"'{key.value}' is given twice", key)
                names.add(key.value)
                pending += [(key, depth), (value, depth + 1)]
        elif "\0" in node.value:
            raise _make_error("a value must not contain the NUL character", node)


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(TAG_PREFIX + name, re.compile(rf"({pattern})\Z")) for name, pattern in SCALAR_PATTERNS.items()]
    }
    yaml_constructors: ClassVar[dict[Any, Any]] = {
        tag: yaml.SafeLoader.yaml_constructors[tag]
        for tag in (None, *(TAG_PREFIX + name for name in ("null", "str", "seq", "map")))
    }

    def construct_document(self, node: yaml.Node) -> Any:
        _check_nodes(node)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise _make_error("expected a mapping", node)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}

    def construct_typed_scalar(self, node: yaml.ScalarNode) -> bool | int | float:
        text, kind = self.construct_scalar(node), node.tag.removeprefix(TAG_PREFIX)
        try:
            if kind == "bool":
                return self.construct_yaml_bool(node)
            number: _SpelledInt | _SpelledFloat
            if kind == "int":
                number = _SpelledInt(text.replace("_", ""), 16 if text.startswith("0x") else 10)
            else:
                number = _SpelledFloat(self.construct_yaml_float(node))
            if str(number) == text:
                return int(number) if kind == "int" else float(number)
        except (ValueError, LookupError) as error:
            raise _make_error(f"'{text[:40]}' is not a valid {kind}", node) from error
        number.text = text
        return number


for _kind in ("bool", "int", "float"):
    _Loader.add_constructor(TAG_PREFIX + _kind, _Loader.construct_typed_scalar)
