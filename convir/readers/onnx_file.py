"""Reads an `.onnx` file or an `onnx.ModelProto`. Weights are neither copied nor loaded."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from convir._errors import ReadError
from convir.readers.files import load_bytes
from convir.readers.onnx.graph import Model
from convir.readers.onnx.wire import without_weights

if TYPE_CHECKING:
    from onnx import ModelProto


def read_onnx(
    source: str | os.PathLike[str] | bytes | memoryview | ModelProto,
    name: str | None = None,
    folder: Path | None = None,
) -> Model:
    """`source` is a path, a serialised model or a live one.

    `name` is for messages. External data must lie in `folder`, by default the path's.
    """
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        name, folder = name or os.fspath(source), folder or path.parent
        source = memoryview(load_bytes(path))
    name = name or "<onnx>"
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError as error:
        raise ReadError(
            f"{name}: reading ONNX needs the extra convir[onnx]; add it with: pip install onnx"
        ) from error
    from convir.readers.onnx.building import Builder
    from convir.readers.onnx.inference import infer_types

    damaged = ReadError(f"{name}: this is no ONNX model, or it is damaged or cut off")
    weights: dict[int, memoryview] = {}
    if isinstance(source, bytes | memoryview):
        try:
            rest, weights = without_weights(memoryview(source))
            source = onnx.ModelProto.FromString(rest)
        except (ValueError, DecodeError) as error:
            raise damaged from error
    # The opsets follow the graph, so a file that is cut off between fields lacks them.
    if not source.HasField("graph") or (source.ir_version >= 3 and not source.opset_import):
        raise damaged
    model = Builder(source, name, folder, weights).build()
    infer_types(model)
    return model
