"""NumPy arrays as `arith.constant`, and back, with no text in between."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from math import isfinite, prod
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Operation, SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir._memory import Array as Array
from convir._memory import dtype_named
from convir.dialect.converting import as_dtype
from convir.dialect.elements import (
    ELEMENTS,
    F32,
    I32,
    Element,
    element_of,
    static_shape,
    tensor_type,
)
from convir.dialect.inserting import inserted

AnyOperand: TypeAlias = SSAValue | Operation | Array | np.generic | float


def dtype_of(element: Element) -> np.dtype[Any]:
    return dtype_named(element.dtype)


@lru_cache
def element_for(dtype: np.dtype[Any]) -> Element:
    for element in ELEMENTS.values():
        if element.dtype == dtype.name:
            return element
    raise UnsupportedError(f"convir cannot compute with elements of {dtype}")


def dense_attribute(array: Array) -> DenseIntOrFPElementsAttr:
    """Copies the values once. A broadcast scalar stays one value."""
    element = element_for(array.dtype)
    type_ = tensor_type(array.shape, element)
    if array.size and not any(step for step, size in zip(array.strides, array.shape) if size > 1):
        array = array[(slice(1),) * array.ndim]
    data = np.asarray(array, dtype_of(element)).tobytes()
    return DenseIntOrFPElementsAttr(type_, BytesAttr(data))  # pyright: ignore[reportArgumentType]


def dense_array(attribute: Attribute) -> Array | None:
    """A read-only view of a `dense` attribute, with zero strides for a splat."""
    if type(attribute) is not DenseIntOrFPElementsAttr:
        return None
    shape = static_shape(attribute.type)
    values = np.frombuffer(attribute.data.data, dtype_of(element_of(attribute.type)))
    if values.size == prod(shape):
        return values.reshape(shape)
    return np.broadcast_to(values.reshape(()), shape)


def constant(array: Array) -> arith.ConstantOp:
    """A tensor constant with the array's shape, element type and values. Booleans become ui8."""
    values = np.asarray(array)
    values = values.view(np.uint8) if values.dtype == bool else values
    return inserted(arith.ConstantOp(dense_attribute(values)))


def tensor(operand: AnyOperand, element: Element | None = None) -> SSAValue:
    """An array becomes a constant, and so does a Python number: of `element`, or f32 or i32."""
    if isinstance(operand, SSAValue | Operation):
        return SSAValue.get(operand)
    if isinstance(operand, int | float):
        operand = _number(operand, element or (I32 if isinstance(operand, int) else F32))
    elif not isinstance(operand, np.ndarray | np.generic):  # pyright: ignore[reportUnnecessaryIsInstance]
        kind = type(operand).__name__
        raise TypeError(f"an operand is an op, an SSA value, an array or a number, not {kind}")
    return constant(np.asarray(operand)).result


def tensors(*operands: AnyOperand) -> list[SSAValue]:
    """For operands of one element, which the Python numbers among them take from the others."""
    typed = {at: tensor(one) for at, one in enumerate(operands) if not isinstance(one, int | float)}
    alone = F32 if any(isinstance(operand, float) for operand in operands) else I32
    element = next(map(element_of, typed.values()), alone)
    return [typed[at] if at in typed else tensor(one, element) for at, one in enumerate(operands)]


def _number(number: float, element: Element) -> Array:
    """A float may be rounded, but nothing may be cut off or overflow."""
    with suppress(OverflowError), np.errstate(over="ignore"):
        if element.holds(number):
            array = as_dtype(float(number) if element.is_float else int(number), dtype_of(element))
            if isfinite(array.item()) == isfinite(number):
                return array
    message = f"the number {number} does not fit {element.name}, which its operand must hold"
    raise ShapeError(message, code="element-type")


def constant_array(value: SSAValue) -> Array | None:
    """As `dense_array`, if an `arith.constant` gives the value."""
    owner = value.owner
    return dense_array(owner.value) if isinstance(owner, arith.ConstantOp) else None
