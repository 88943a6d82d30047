"""What the integers of a `quantize` or a `dequantize` stand for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.constants import Array, constant, constant_array
from convir.dialect.elements import F32, Element, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.scaling import DequantizeOp, QuantizeOp
from convir.dialect.rewriting import is_static

# Between these, no product or quotient of scales leaves the normal numbers of f32.
_LEAST_SCALE, _MOST_SCALE = 2.0**-48, 2.0**30


class Levels(NamedTuple):
    """A `quantize` or `dequantize` whose parameters are constant. They have its rank."""

    input: SSAValue
    element: Element
    scale: Array
    zero: Array

    @staticmethod
    def of(op: object) -> Levels | None:
        if not isinstance(op, QuantizeOp | DequantizeOp) or not is_static(op):
            return None
        scale, zero = constant_array(op.scale), constant_array(op.zero_point)
        shape, real = static_shape(op.input), op.input if isinstance(op, QuantizeOp) else op.result
        if scale is None or zero is None or 0 in shape or shape != static_shape(op.result):
            return None
        if not element_of(real) == element_of(op.scale) == F32:
            return None
        scale, zero = (np.array(own, ndmin=len(shape)) for own in np.broadcast_arrays(scale, zero))
        return Levels(op.input, element_of(op.zero_point), scale, zero)

    @staticmethod
    def of_bytes(op: object, kind: type[TensorOp] = DequantizeOp) -> Levels | None:
        levels = Levels.of(op) if isinstance(op, kind) else None
        if levels is None or levels.element.bits != 8:
            return None
        usual = (levels.scale >= _LEAST_SCALE) & (levels.scale <= _MOST_SCALE)
        return levels if usual.all() else None

    @property
    def uniform(self) -> tuple[Element, float, int] | None:
        """The parameters, if the whole tensor has the same."""
        if self.scale.size > 1:
            return None
        return self.element, self.scale.item(), self.zero.item()

    @property
    def magnitude(self) -> int:
        """The most that a level can differ from its zero point."""
        element = self.element
        return max(element.most - int(self.zero.min()), int(self.zero.max()) - element.least)

    def dequantized(self, value: build.Operand, order: tuple[int, ...]) -> TensorOp:
        """`value` has the axes in this order, unless the parameters are uniform."""
        parameters = (self.scale, self.zero)
        moved = (own.reshape(()) if self.uniform else own.transpose(order) for own in parameters)
        return DequantizeOp.inferred([value, *map(constant, moved)], element=F32)
