"""xDSL's types and attributes as the plain values of the readers' protocol."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl import ir
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    ArrayAttr,
    Builtin,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    DictionaryAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    StringAttr,
    TensorType,
    UnitAttr,
    i1,
    i8,
)
from xdsl.utils.hints import isa

from convir._errors import ReadError, UnsupportedError
from convir.readers.mlir.attributes import parse_attribute, parse_type
from convir.readers.mlir.dense import ALIGNMENT_BYTES
from convir.readers.mlir.dialects import Dialects, no_dialects
from convir.readers.mlir.numbers import element_size, unpack
from convir.readers.protocol import Attribute, SignlessByte, Type
from convir.shapes.layout import Shape

_SHAPED = (TensorType, MemRefType)
_NUMBERS = (IntegerType, IndexType, AnyFloat)

_SHAPES: dict[int, tuple[Shape, object]] = {}
"""By the identity of a type, which is kept alive. Hashing one takes longer than reading it."""
_MOST_SHAPES = 1024


def element_name(type_: ir.Attribute) -> str:
    """As the readers spell it, with `si8` as `i8`."""
    if type(type_) is IntegerType:
        return f"{'u' if type_.signedness.data == Signedness.UNSIGNED else ''}i{type_.bitwidth}"
    return type_.name if isinstance(type_, AnyFloat) else str(type_)


def shape_of(typed: ir.SSAValue | ir.Attribute) -> Shape:
    """An unknown size is None. Raises UnsupportedError unless it is a ranked tensor or memref."""
    type_ = typed.type if isinstance(typed, (ir.OpResult, ir.SSAValue)) else typed
    if known := _SHAPES.get(identity := id(type_)):
        return known[0]
    if not isinstance(type_, _SHAPED):
        raise UnsupportedError(f"convir needs a ranked tensor, not {str(type_)[:60]}")
    shape = tuple([None if size.data == DYNAMIC_INDEX else size.data for size in type_.shape.data])
    if len(_SHAPES) > _MOST_SHAPES:
        _SHAPES.clear()
    _SHAPES[identity] = shape, type_
    return shape


def plain_type(type_: ir.Attribute, dialects: Dialects = no_dialects) -> Type:
    if isa(type_, TensorType | MemRefType) and isinstance(type_.element_type, _NUMBERS):
        shape, element = shape_of(type_), element_name(type_.element_type)
        kind = "tensor" if type_.name == "tensor" else "memref"
        sizes = "".join(f"{'?' if size is None else size}x" for size in shape)
        return Type(kind, shape, element, None, f"{kind}<{sizes}{element}>", kind == "memref")
    return parse_type(str(type_), dialects)


def plain_attribute(attribute: ir.Attribute, dialects: Dialects = no_dialects) -> Attribute:
    if isa(attribute, IntegerAttr):
        number = attribute.value.data
        if attribute.type == i1:
            return bool(number)
        return SignlessByte(number) if number < 0 and attribute.type == i8 else number
    if isa(attribute, FloatAttr):
        return attribute.value.data
    if isinstance(attribute, StringAttr):
        return attribute.data
    if isa(attribute, DenseArrayBase):
        values = attribute.elt_type.unpack(attribute.data.data, len(attribute))
        return [bool(value) if attribute.elt_type == i1 else value for value in values]
    if isa(attribute, DenseIntOrFPElementsAttr):
        return _LiveDense(attribute)
    if isinstance(attribute, DenseResourceAttr):
        return _ResourceDense(attribute)
    if isinstance(attribute, UnitAttr):
        return True
    if isa(attribute, ArrayAttr):
        return [plain_attribute(item, dialects) for item in attribute]
    if isinstance(attribute, DictionaryAttr):
        return {name: plain_attribute(item, dialects) for name, item in attribute.data.items()}
    return parse_attribute(str(attribute), dialects)


class _LiveDense:
    def __init__(self, attribute: DenseIntOrFPElementsAttr) -> None:
        self._attribute = attribute

    @property
    def type(self) -> Type:
        return plain_type(self._attribute.type)

    @property
    def is_splat(self) -> bool:
        return len(self._attribute) == 1 and prod(self._attribute.get_shape()) != 1

    def numbers(self) -> Sequence[int | float] | None:
        values = self._attribute.get_values()
        numbers = [value for value in values if not isinstance(value, tuple)]
        if self._attribute.get_element_type() == i1:
            return [abs(number) for number in numbers]
        return numbers if len(numbers) == len(values) else None

    def raw(self) -> bytes | None:
        if self._attribute.get_element_type() == i1:
            return bytes(map(bool, self._attribute.data.data))
        return self._attribute.data.data


class _ResourceDense:
    """xDSL keeps a resource as hexadecimal text, apart from the module."""

    is_splat = False

    def __init__(self, attribute: DenseResourceAttr) -> None:
        self.type = plain_type(attribute.type)
        self._key = attribute.resource_handle.data

    def numbers(self) -> Sequence[int | float] | None:
        raw = self.raw()
        return None if raw is None else unpack(raw, self.type.element or "")

    def raw(self) -> bytes | None:
        resources = Builtin.get_interface(OpAsmDialectInterface)
        text = resources.lookup(self._key) if resources else None
        size = element_size(self.type.element)
        if not text or size is None:
            return None
        subject = f"the resource {self._key[:60]!a}"
        try:
            raw = bytes.fromhex(text.removeprefix("0x"))[ALIGNMENT_BYTES:]
        except ValueError:
            raise ReadError(f"{subject} is not hexadecimal") from None
        needed = size * prod(each or 0 for each in self.type.shape or ())
        if len(raw) != needed:
            raise ReadError(f"{subject} holds {len(raw)} bytes, but its type needs {needed}")
        return raw
