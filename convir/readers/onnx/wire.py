"""Takes the weights out of a serialised model, so that protobuf neither parses nor copies them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

# Field numbers of onnx.proto.
_MODEL_GRAPH, _GRAPH_INITIALIZER, _TENSOR_RAW_DATA = 7, 5, 9
_LENGTH_DELIMITED = 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_LEAST_BYTES = 1024


class _Field(NamedTuple):
    number: int
    whole: memoryview
    payload: memoryview | None
    """Of a length-delimited field."""


def without_weights(model: memoryview) -> tuple[bytes, dict[int, memoryview]]:
    """The model without large raw data, and that data by the index of its initialiser.

    Raises ValueError if the bytes are no protobuf message.
    """
    weights: dict[int, memoryview] = {}
    index = 0
    parts: list[bytes | memoryview] = []
    for field in _fields(model):
        if field.number != _MODEL_GRAPH or field.payload is None:
            parts.append(field.whole)
            continue
        graph: list[bytes | memoryview] = []
        for member in _fields(field.payload):
            if member.number != _GRAPH_INITIALIZER or member.payload is None:
                graph.append(member.whole)
                continue
            tensor: list[bytes | memoryview] = []
            for number, whole, payload in _fields(member.payload):
                if number == _TENSOR_RAW_DATA and payload and len(payload) >= _LEAST_BYTES:
                    weights[index] = payload
                else:
                    tensor.append(whole)
            graph.append(_message(_GRAPH_INITIALIZER, tensor))
            index += 1
        parts.append(_message(_MODEL_GRAPH, graph))
    return b"".join(parts), weights


def _fields(message: memoryview) -> Iterator[_Field]:
    at = 0
    while at < len(message):
        start = at
        key, at = _varint(message, at)
        number, encoding = divmod(key, 8)
        payload = None
        if encoding == 0:
            _, at = _varint(message, at)
        elif encoding == _LENGTH_DELIMITED:
            length, at = _varint(message, at)
            payload = message[at : at + length]
            at += length
        elif encoding in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[encoding]
        else:
            raise ValueError("a field has no known encoding")
        if number == 0 or at > len(message):
            raise ValueError("a field is cut off")
        yield _Field(number, message[start:at], payload)


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError("a number is cut off")


def _message(number: int, fields: list[bytes | memoryview]) -> bytes:
    head, length = bytearray([number * 8 + _LENGTH_DELIMITED]), sum(map(len, fields))
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    head.append(length)
    return b"".join([head, *fields])
