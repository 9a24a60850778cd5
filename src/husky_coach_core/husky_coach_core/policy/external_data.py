"""Finding tensors whose data an ONNX model keeps in another file, which ONNX Runtime would read.

Driving must not need the `onnx` package or import protobuf, so this reads the wire format itself.
"""

from collections.abc import Iterator

# For each message of onnx.proto that can contain a tensor: the numbers of the fields that lead to one, and their types.
NESTED_MESSAGES = {
    "model": {7: "graph", 20: "training_info", 25: "function"},
    "training_info": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse_tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse_tensor", 23: "sparse_tensor"},
    "sparse_tensor": {1: "tensor", 2: "tensor"},
}
EXTERNAL_DATA_FIELD, DATA_LOCATION_FIELD = 13, 14  # of a tensor
VARINT, LENGTH_DELIMITED = 0, 2  # wire types
FIXED_SIZES = {1: 8, 5: 4}  # bytes, by wire type


def has_external_data(model: bytes) -> bool:
    """Return whether any tensor, at any depth, names external data. Raises ValueError if `model` is malformed."""
    pending = [("model", memoryview(model))]
    while pending:
        kind, message = pending.pop()
        for number, value in _read_fields(message):
            if kind == "tensor":
                if number == EXTERNAL_DATA_FIELD or (number == DATA_LOCATION_FIELD and value != 0):
                    return True
            elif number in NESTED_MESSAGES[kind] and isinstance(value, memoryview):
                pending.append((NESTED_MESSAGES[kind][number], value))
    return False


def _read_fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    offset = 0
    while offset < len(message):
        tag, offset = _read_varint(message, offset)
        number, wire_type = divmod(tag, 8)
        if not 0 < number < 2**29 or wire_type not in (VARINT, LENGTH_DELIMITED, *FIXED_SIZES):
            raise ValueError(f"invalid field tag {tag}")
        if wire_type in FIXED_SIZES:
            offset += FIXED_SIZES[wire_type]
            continue
        value, offset = _read_varint(message, offset)
        if wire_type == VARINT:
            yield number, value
        else:
            yield number, message[offset : offset + value]
            offset += value


def _read_varint(message: memoryview, offset: int) -> tuple[int, int]:
    """Return the value, and the offset that follows it."""
    value = 0
    for index, byte in enumerate(message[offset : offset + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, offset + index + 1
    raise ValueError("truncated varint")
