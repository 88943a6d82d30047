"""A reader's constants as NumPy arrays, straight from their bytes, and the way back."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from math import prod, sqrt
from typing import Any

import numpy as np

from convir._errors import ReadError, UnsupportedError
from convir.dialect.constants import Array, dtype_of
from convir.dialect.converting import as_dtype
from convir.dialect.elements import ELEMENTS, I8, I64, UI8, Element
from convir.readers.attributes import dense
from convir.readers.protocol import Attribute, Dense, Type

_STAND_INS = {"i1": UI8, "index": I64, "i48": I64}
_WHOLE_BYTES = {
    "i1": "bool",
    "index": "int64",
    "ui64": "uint64",
}


def element_named(name: str | None) -> Element:
    """What holds a reader's element type in convir."""
    element = ELEMENTS.get(name or "") or _STAND_INS.get(name or "")
    if element is None:
        kind = "an unknown type" if name is None else ascii(name[:40])[1:-1]
        raise UnsupportedError(f"convir cannot compute with elements of {kind}")
    return element


def narrow_range(name: str | None) -> tuple[int, int] | None:
    """The least and the largest value of an integer type of 2 to 7 bits; None for any other."""
    if not re.fullmatch("u?i[2-7]", name := name or ""):
        return None
    count = 1 << int(name[-1])
    return (0, count - 1) if name.startswith("u") else (-count // 2, count // 2 - 1)


def storage(name: str | None) -> Element:
    """As `element_named`, for ops that keep to the range of a type of less than 8 bits."""
    limits = narrow_range(name)
    return element_named(name) if limits is None else I8 if limits[0] else UI8


def _wrapped(array: Array, name: str | None) -> Array:
    """The low bits, as this type reads them."""
    limits = narrow_range(name)
    if limits is None or array.dtype.kind not in "iu":
        return array
    low, high = limits
    return np.asarray((array.astype(np.int16) - low & high - low) + low, dtype_named(name or ""))


def to_array(attribute: Attribute, type_: Type | None) -> Array | None:
    """The constant of a value of this type, read-only. None if it is elided, or no number."""
    if (data := dense(attribute)) is not None:
        array = _decode(data)
        if array is not None and type_ and type_.quantization:
            # A quantised constant's data is signless, and its type alone tells the sign.
            name = type_.element or ""
            stored = dtype_named(name) if name in ELEMENTS else array.dtype
            if stored.itemsize == array.itemsize and array.dtype.kind in "iu":
                return _wrapped(array.view(stored), name)
        return array
    items = attribute if isinstance(attribute, list) else [attribute]
    if not all(isinstance(item, int | float) for item in items):
        return None
    try:
        array = np.array(attribute, None if items else np.int64)
    except OverflowError:
        return None
    if type_ and type_.element in ELEMENTS:
        return as_dtype(array, dtype_of(element_named(type_.element)))
    return None if array.dtype == object else array


def _decode(data: Dense) -> Array | None:
    shape, name = _static(data.type), data.type.element or ""
    if name in ELEMENTS or name in _WHOLE_BYTES:
        raw = data.raw()
        dtype = dtype_named(name)
        if raw is not None and len(raw) % dtype.itemsize:
            raise ReadError(f"a constant of {name} has {len(raw)} bytes")
        values = None if raw is None else np.frombuffer(raw, dtype)
    else:
        dtype, numbers = dtype_named(name), data.numbers()
        values = None if numbers is None else _wrapped(as_dtype(numbers, dtype), name)
    if values is None:
        return None
    if values.size == prod(shape):
        return values.reshape(shape)
    if values.size == 1:
        return np.broadcast_to(values.reshape(()), shape)
    raise ReadError(f"a constant has {values.size} values, but its type needs {prod(shape)}")


def dtype_named(name: str) -> np.dtype[Any]:
    if name in _WHOLE_BYTES:
        return np.dtype(_WHOLE_BYTES[name])
    return dtype_of(storage(name))


def _static(type_: Type) -> tuple[int, ...]:
    shape = tuple(size for size in type_.shape or () if size is not None)
    if type_.shape is not None and len(shape) != len(type_.shape):
        raise UnsupportedError("a constant has a size that is not known")
    return shape


def seeded_array(type_: Type, name: str) -> Array:
    """Stand-ins for elided weights, which depend only on the value's name and type.

    Their scale keeps a deep network's values finite. A vector is positive, since it may be a
    variance.
    """
    shape, dtype = _static(type_), dtype_named(type_.element or "")
    random = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
    try:
        if dtype.kind in "iub":
            most = 1 if dtype.kind == "b" else 127
            limits = narrow_range(type_.element) or (-most if dtype.kind == "i" else 0, most)
            return random.integers(*limits, shape, dtype, True)
        values = np.asarray(random.random(shape, np.float32))
    except (MemoryError, ValueError):
        raise UnsupportedError("an elided constant would not fit in memory") from None
    if sum(size > 1 for size in shape) <= 1:
        return as_dtype(values + 0.5, dtype)
    values -= 0.5
    values *= sqrt(12 * max(shape) / max(values.size, 1))
    return as_dtype(values, dtype)


class ArrayDense:
    """A folded value, as a frontend expects to find a constant."""

    is_splat = False

    def __init__(self, array: Array) -> None:
        self.array = array

    @property
    def type(self) -> Type:
        return Type("tensor", self.array.shape, element_name_of(self.array))

    def numbers(self) -> Sequence[int | float]:
        return self.array.ravel().tolist()

    def raw(self) -> bytes:
        return self.array.tobytes()


def element_name_of(array: Array) -> str | None:
    return _element_name(array.dtype)


@lru_cache
def _element_name(dtype: np.dtype[Any]) -> str | None:
    names = {own: name for name, own in _WHOLE_BYTES.items()}
    names |= {element.dtype: name for name, element in ELEMENTS.items()}
    return names.get(dtype.name)
