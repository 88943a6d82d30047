"""The element types that convir computes with, and the shapes of xDSL's tensor types."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, cast

from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ContainerType,
    IntegerType,
    MemRefType,
    Signedness,
    TensorType,
)
from xdsl.ir import Attribute, OpResult, SSAValue

from convir._errors import UnsupportedError
from convir.readers.live.attributes import element_name, shape_of
from convir.shapes.layout import Shape


class Element(NamedTuple):
    name: str
    type: IntegerType | AnyFloat
    dtype: str
    """NumPy's name; `constants.dtype_of` gives the dtype itself."""

    @property
    def bits(self) -> int:
        return self.type.bitwidth

    @property
    def is_float(self) -> bool:
        return not isinstance(self.type, IntegerType)

    @property
    def is_unsigned(self) -> bool:
        return self.name.startswith("u")

    @property
    def storage(self) -> IntegerType | AnyFloat:
        """The type in loops: `arith` takes only signless integers."""
        return IntegerType(self.bits) if self.is_unsigned else self.type

    @property
    def least(self) -> int:
        """Of an integer type."""
        return 0 if self.is_unsigned else -(1 << (self.bits - 1))

    @property
    def most(self) -> int:
        """Of an integer type."""
        return self.least + (1 << self.bits) - 1

    def holds(self, number: float) -> bool:
        return self.is_float or (self.least <= number <= self.most and number % 1 == 0)

    @property
    def working(self) -> Element:
        """What arithmetic on it is done in: f32 for the 16-bit floats, else itself."""
        return F32 if self.is_float and self.bits < 32 else self


F64 = Element("f64", builtin.f64, "float64")
F32 = Element("f32", builtin.f32, "float32")
F16 = Element("f16", builtin.f16, "float16")
BF16 = Element("bf16", builtin.bf16, "bfloat16")
I8 = Element("i8", IntegerType(8), "int8")
UI8 = Element("ui8", IntegerType(8, Signedness.UNSIGNED), "uint8")
I16 = Element("i16", IntegerType(16), "int16")
UI16 = Element("ui16", IntegerType(16, Signedness.UNSIGNED), "uint16")
I32 = Element("i32", IntegerType(32), "int32")
UI32 = Element("ui32", IntegerType(32, Signedness.UNSIGNED), "uint32")
I64 = Element("i64", IntegerType(64), "int64")

ELEMENTS: Mapping[str, Element] = {
    element.name: element for element in (F64, F32, F16, BF16, I8, UI8, I16, UI16, I32, UI32, I64)
}


def element_of(typed: SSAValue | Attribute) -> Element:
    """Of a tensor, a memref or a scalar. Raises UnsupportedError for any other element."""
    type_ = typed.type if isinstance(typed, (OpResult, SSAValue)) else typed
    if type(type_) is TensorType:  # The usual case, without a protocol's slow check.
        type_ = type_.element_type
    elif isinstance(type_, ContainerType):
        type_ = cast("ContainerType[Attribute]", type_).get_element_type()
    if type_ is builtin.f32:
        return F32
    name = element_name(type_)
    if name not in ELEMENTS:
        raise UnsupportedError(f"convir cannot compute with elements of {name[:60]}")
    return ELEMENTS[name]


def static_shape(typed: SSAValue | Attribute) -> tuple[int, ...]:
    shape = shape_of(typed)
    if None in shape:
        raise UnsupportedError("a size is still unknown where convir needs it")
    return cast("tuple[int, ...]", shape)


def tensor_type(shape: Shape, element: Element) -> TensorType:
    return _tensor_type(tuple(shape), element.name)


@lru_cache(maxsize=1024)
def _tensor_type(shape: Shape, element: str) -> TensorType:
    """xDSL verifies every size of each type that it makes."""
    sizes = [DYNAMIC_INDEX if size is None else size for size in shape]
    return TensorType(ELEMENTS[element].type, sizes)


def with_shape(type_: TensorType, shape: Shape) -> TensorType:
    sizes = [DYNAMIC_INDEX if size is None else size for size in shape]
    return TensorType(type_.element_type, sizes, type_.encoding)


def memref_type(typed: SSAValue | Attribute) -> MemRefType:
    """The buffer that holds a tensor."""
    sizes = [DYNAMIC_INDEX if size is None else size for size in shape_of(typed)]
    return MemRefType(element_of(typed).storage, sizes)
