"""ONNX's types and tensors, as the readers' protocol has them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convir._errors import Place, ReadError
from convir.readers.graph import tensor_type
from convir.readers.onnx import ELEMENTS
from convir.readers.onnx.messages import protos
from convir.readers.packing import unpacked
from convir.readers.protocol import Type
from convir.shapes.arithmetic import ceil_div

DATA_TYPES = {element: number for number, element in ELEMENTS.items()}

# NumPy has no such types. Old versions of onnx have stand-ins, and misread their raw data.
_BITS = {"bf16": 16, "i4": 4, "ui4": 4, "i2": 2, "ui2": 2}
# Sizes and scales have these, and are read without importing onnx.
_COMMON = {
    "f32": ("<f4", "float_data"),
    "f64": ("<f8", "double_data"),
    "i32": ("<i4", "int32_data"),
    "i64": ("<i8", "int64_data"),
}

# So are the weights of quantised and half-precision models, as raw data.
_NARROW = {"i8": "i1", "ui8": "u1", "f16": "<f2"}


def text(string: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    return string if isinstance(string, str) else string.decode(errors="backslashreplace")


UNKNOWN = tensor_type(None, None)


def read_type(proto: protos.TypeProto) -> Type:
    if not proto.HasField("tensor_type"):
        kind = proto.WhichOneof("value")
        return UNKNOWN if kind is None else Type("other", text=kind.removesuffix("_type"))
    tensor = proto.tensor_type
    shape = None
    if tensor.HasField("shape"):
        # Some exporters write -1 for a size that they do not know.
        shape = tuple(
            size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None
            for size in tensor.shape.dim
        )
    return tensor_type(shape, ELEMENTS.get(tensor.elem_type))


class Tensor:
    """An initialiser, or a tensor in an attribute. Its data is read when it is asked for."""

    is_splat = False

    def __init__(
        self,
        proto: protos.TensorProto | protos.SparseTensorProto,
        file: str,
        folder: Path | None,
        data: memoryview | None = None,
    ) -> None:
        """`data` is raw data that was taken out of `proto`; `folder` holds any external data."""
        self._proto = proto
        self._values = proto if isinstance(proto, protos.TensorProto) else proto.values
        self._file, self._folder, self._data = file, folder, data
        self.name = text(self._values.name)
        self.is_external = self._values.data_location == protos.TensorProto.EXTERNAL
        self.type = tensor_type(tuple(proto.dims), ELEMENTS.get(self._values.data_type))
        if any(size < 0 for size in proto.dims):
            raise self._error("has a negative size")

    def numbers(self) -> Sequence[int | float] | None:
        array = self._array().ravel()
        if self.type.element == "bf16":
            array = (array.astype(np.uint32) << 16).view(np.float32)
        exact = (self.type.element or "").startswith(("i", "ui"))
        return array.astype(object if exact else np.float64).tolist()

    def raw(self) -> memoryview:
        return np.ascontiguousarray(self._array()).reshape(-1).view(np.uint8).data

    def _array(self) -> NDArray[Any]:
        """bf16 comes as its bits, and integers of less than a byte as bytes."""
        try:
            if self.type.element in (None, ELEMENTS[protos.TensorProto.STRING]):
                raise ValueError("its elements are no numbers")
            if isinstance(self._proto, protos.SparseTensorProto):
                return self._expanded(self._proto)
            return self._dense(self._proto)
        except (ValueError, TypeError, KeyError, IndexError, MemoryError) as error:
            raise self._error(f"has no data that fits its type {self.type.text[:80]}") from error

    def hold(self) -> None:
        """Keeps today's data, whatever becomes of an external file or of the caller's proto."""
        self._proto = deepcopy(self._proto)
        if self.is_external and self._data is None and isinstance(self._proto, protos.TensorProto):
            with suppress(ReadError):  # It is raised again if the tensor is needed.
                self._data = memoryview(self._external_data(self._proto))

    def _dense(self, proto: protos.TensorProto) -> NDArray[Any]:
        external = proto.data_location == protos.TensorProto.EXTERNAL and self._data is None
        data = self._external_data(proto) if external else self._data
        if (element := ELEMENTS.get(proto.data_type)) in _BITS:
            return _decoded(proto, element, proto.raw_data if data is None else data)
        if element in _COMMON:
            kind, field = _COMMON[element]
            data = proto.raw_data if data is None and proto.HasField("raw_data") else data
            if data is None:
                return np.array(getattr(proto, field), kind).reshape(tuple(proto.dims))
            return np.frombuffer(data, kind).reshape(tuple(proto.dims))

        if element in _NARROW and (raw := proto.raw_data if data is None else data):
            return np.frombuffer(raw, _NARROW[element]).reshape(tuple(proto.dims))

        from onnx import helper, numpy_helper

        if data is None:
            return numpy_helper.to_array(proto)
        dtype = np.dtype(helper.tensor_dtype_to_np_dtype(proto.data_type))
        if len(data) == prod(proto.dims) * dtype.itemsize:
            return np.frombuffer(data, dtype).reshape(tuple(proto.dims))
        # Elements of less than a byte are packed.
        whole = protos.TensorProto(dims=proto.dims, data_type=proto.data_type, raw_data=bytes(data))
        return numpy_helper.to_array(whole)

    def _expanded(self, proto: protos.SparseTensorProto) -> NDArray[Any]:
        values, indices = self._dense(proto.values), self._dense(proto.indices)
        array = np.zeros(tuple(proto.dims), values.dtype)
        if indices.ndim == 1:
            array.reshape(-1)[indices] = values
        else:
            array[tuple(indices.T)] = values
        return array

    def _external_data(self, proto: protos.TensorProto) -> bytes:
        entries = {text(entry.key): text(entry.value) for entry in proto.external_data}
        location = entries.get("location", "")
        where = f"is stored in {location[:80]!a}"
        if self._folder is None:
            raise self._error(f"{where}, but the model was not read from a file")
        try:
            # Resolving follows links, which could lead out of the folder too.
            path = (self._folder / location).resolve()
            if not path.is_relative_to(self._folder.resolve()):
                raise self._error(f"{where}, outside the model's folder")
            if not path.is_file():
                raise self._error(f"{where}, but there is no such file")
            size, offset = path.stat().st_size, int(entries.get("offset", 0))
            length = int(entries.get("length", size - offset))
            if offset < 0 or length < 0 or offset + length > size:
                raise self._error(f"{where}, which is too short")
            with path.open("rb") as stream:
                stream.seek(offset)
                return stream.read(length)
        except (OSError, RuntimeError) as error:
            raise self._error(f"{where}, which cannot be read") from error

    def _error(self, fault: str) -> ReadError:
        return ReadError(f"the tensor {self.name[:80]!a} {fault}", place=Place(self._file))


def _decoded(proto: protos.TensorProto, element: str, data: bytes | memoryview) -> NDArray[Any]:
    bits, shape = _BITS[element], tuple(proto.dims)
    unit = np.uint16 if bits == 16 else np.uint8
    units = np.frombuffer(data, unit) if data else np.array(proto.int32_data).astype(unit)
    if bits == 16:
        return units.reshape(shape)
    if len(units) != ceil_div(prod(shape) * bits, 8):
        raise ValueError("it has too few or too many bytes")
    return unpacked(units, bits, not element.startswith("u"))[: prod(shape)].reshape(shape)
