"""The types and constants of a `.tflite` file, as the readers' protocol has them."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convir._errors import Place, ReadError
from convir.readers.packing import unpacked
from convir.readers.protocol import Type
from convir.readers.tflite.sparsity import Level, densified
from convir.shapes.arithmetic import ceil_div

ELEMENTS = {
    **{0: "f32", 1: "f16", 2: "i32", 3: "ui8", 4: "i64", 5: "!tf_type.string", 6: "i1", 7: "i16"},
    **{8: "complex<f32>", 9: "i8", 10: "f64", 11: "complex<f64>", 12: "ui64"},
    **{13: "!tf_type.resource", 14: "!tf_type.variant", 15: "ui32", 16: "ui16", 17: "i4"},
    **{18: "bf16", 19: "i2", 20: "ui4", 21: "f8E4M3FN", 22: "f8E5M2"},
}
"""MLIR's element type for each number of `TensorType`."""

_PACKED = {"i4": 4, "ui4": 4, "i2": 2}
_DTYPES = {
    **{f"f{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
    **{"i1": "u1", "bf16": "<u2"},
}


class Tensor:
    """A constant. Its data is decoded when it is asked for."""

    is_splat = False

    def __init__(
        self, name: str, type_: Type, data: memoryview, file: str, levels: Sequence[Level] = ()
    ) -> None:
        """A sparse one has `levels`."""
        self._levels = levels
        self.type, self._name, self._data, self._file = type_, name, data, file
        self._element = type_.element or ""
        self._count = prod(size or 0 for size in type_.shape or ())
        self._dtype = np.dtype(_DTYPES.get(self._element, "u1"))
        self._is_numeric = self._element in _DTYPES or self._element in _PACKED
        bits = _PACKED.get(self._element, 8 * self._dtype.itemsize)
        self._bytes = ceil_div(self._count * bits, 8)
        if self._is_numeric and not levels and len(data) < self._bytes:
            raise self._error(f"has {len(data)} bytes, too few for {type_.text[:80]}")

    def numbers(self) -> Sequence[int | float]:
        array = self._array()
        if self._element == "bf16":
            array = (array.astype(np.uint32) << 16).view(np.float32)
        return array.tolist()

    def raw(self) -> memoryview:
        return self._array().view(np.uint8).data

    def _array(self) -> NDArray[Any]:
        """bf16 comes as its bits, and integers of less than a byte as bytes."""
        if not self._is_numeric:
            raise self._error(f"holds {self._element}, which convir does not decode")
        try:
            array = np.frombuffer(self._data[: self._bytes], self._dtype)
            if self._element in _PACKED:
                array = unpacked(array, _PACKED[self._element], self._element[0] == "i")
            shape = [size or 0 for size in self.type.shape or ()]
            return densified(array, shape, self._levels) if self._levels else array[: self._count]
        except (ValueError, IndexError) as error:
            raise self._error(f"has sparse data that does not fit {self.type.text[:80]}") from error

    def _error(self, fault: str) -> ReadError:
        return ReadError(f"the tensor {self._name[:80]!a} {fault}", place=Place(self._file))
