"""Reads an `.onnx` file or an `onnx.ModelProto`. Weights are neither copied nor loaded."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from convir._errors import Place, ReadError
from convir.readers.graph import Model
from convir.readers.onnx.wire import without_weights

if TYPE_CHECKING:
    from onnx import ModelProto


def read_onnx(
    source: bytes | memoryview | ModelProto, name: str = "<onnx>", folder: Path | None = None
) -> Model:
    """`name` is for messages. External data must lie in `folder`."""
    proto, weights = _parsed(source, name)

    from convir.readers.onnx.decoding import Decoder

    return Decoder(proto, name, folder, weights).decode()


def external_locations(data: memoryview, name: str) -> Iterator[str]:
    """Of the files that hold a model's weights, wherever in it they are named, and used or not."""
    proto = _parsed(data, name)[0]

    from convir.readers.onnx.tensors import text

    # Most models have none, and the walk is slow.
    pending: list[Any] = [proto] if b"location" in proto.SerializeToString() else []
    while pending:
        message = pending.pop()
        for entry in getattr(message, "external_data", ()):
            if entry.key == "location":
                yield text(entry.value)
        for field in message.DESCRIPTOR.fields:
            if field.message_type is not None:
                inner = getattr(message, field.name)
                is_one = hasattr(inner, "DESCRIPTOR")
                pending += [inner] * message.HasField(field.name) if is_one else inner


def _parsed(
    source: bytes | memoryview | ModelProto, name: str
) -> tuple[ModelProto, dict[int, memoryview]]:
    """The model, and the data that was taken out of its initialisers."""
    advice = "reading ONNX needs the extra convir[onnx]; add it with: pip install onnx"
    if find_spec("onnx") is None:
        raise ReadError(advice, place=Place(name))
    try:
        from google.protobuf.message import DecodeError

        from convir.readers.onnx.messages import protos
    except ImportError as error:
        raise ReadError(advice, place=Place(name)) from error
    damaged = ReadError("this is no ONNX model, or it is damaged or cut off", place=Place(name))
    weights: dict[int, memoryview] = {}
    if isinstance(source, bytes | memoryview):
        try:
            rest, weights = without_weights(memoryview(source))
            source = protos.ModelProto.FromString(rest)
        except (ValueError, DecodeError) as error:
            raise damaged from error
    # The opsets follow the graph, so a file that is cut off between fields lacks them.
    if not source.HasField("graph") or (source.ir_version >= 3 and not source.opset_import):
        raise damaged
    return source, weights
