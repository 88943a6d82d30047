"""The elementwise ops, which broadcast as NumPy does. Integers wrap, and no op can trap."""

from __future__ import annotations

from abc import ABC
from collections.abc import Iterator
from math import inf, isnan

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def

from convir.dialect.elements import UI8, Element, element_of
from convir.dialect.ops.base import LayerOp, needs_floats, needs_integers
from convir.dialect.properties import BOUND, one_of
from convir.shapes.findings import Finding
from convir.shapes.ops.arithmetic import Elementwise

PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge")


class ElementwiseOp(LayerOp, ABC):
    @property
    def rule(self) -> Elementwise:
        return Elementwise()


class UnaryOp(ElementwiseOp, ABC):
    input = operand_def(TensorType)


class BinaryOp(ElementwiseOp, ABC):
    lhs = operand_def(TensorType)
    rhs = operand_def(TensorType)


class BitOp(BinaryOp, ABC):
    """A shift by an amount that is negative, or not below the width, shifts every bit out."""

    def operand_faults(self) -> Iterator[Finding]:
        yield from needs_integers("operands", *self.operands)
        yield from super().operand_faults()


class FloatFunctionOp(UnaryOp, ABC):
    def operand_faults(self) -> Iterator[Finding]:
        return needs_floats("input", self.input)


@irdl_op_definition
class AddOp(BinaryOp):
    name = "convir.add"


@irdl_op_definition
class SubOp(BinaryOp):
    name = "convir.sub"


@irdl_op_definition
class MulOp(BinaryOp):
    name = "convir.mul"


@irdl_op_definition
class DivOp(BinaryOp):
    """Integers round toward zero, and give 0 where the divisor is 0."""

    name = "convir.div"


@irdl_op_definition
class MinOp(BinaryOp):
    """NaN wins."""

    name = "convir.min"


@irdl_op_definition
class MaxOp(BinaryOp):
    """NaN wins."""

    name = "convir.max"


@irdl_op_definition
class LeakyReluOp(BinaryOp):
    """Multiplies what is negative by the second operand."""

    name = "convir.leaky_relu"


@irdl_op_definition
class AndOp(BitOp):
    name = "convir.and"


@irdl_op_definition
class OrOp(BitOp):
    name = "convir.or"


@irdl_op_definition
class XorOp(BitOp):
    name = "convir.xor"


@irdl_op_definition
class ShiftLeftOp(BitOp):
    name = "convir.shift_left"


@irdl_op_definition
class ShiftRightOp(BitOp):
    """Keeps the sign."""

    name = "convir.shift_right"


@irdl_op_definition
class ShiftRightLogicalOp(BitOp):
    name = "convir.shift_right_logical"


@irdl_op_definition
class PowOp(BinaryOp):
    name = "convir.pow"

    def operand_faults(self) -> Iterator[Finding]:
        yield from needs_floats("operands", *self.operands)
        yield from super().operand_faults()


@irdl_op_definition
class CompareOp(BinaryOp):
    """Gives 1 where the predicate holds and 0 elsewhere, as ui8."""

    name = "convir.compare"

    predicate = prop_def(one_of(PREDICATES))

    @property
    def element(self) -> Element:
        return UI8


@irdl_op_definition
class SelectOp(ElementwiseOp):
    """Takes `chosen` where the condition, an integer, is not 0."""

    name = "convir.select"

    condition = operand_def(TensorType)
    chosen = operand_def(TensorType)
    other = operand_def(TensorType)

    @property
    def element(self) -> Element:
        return element_of(self.chosen)

    def operand_faults(self) -> Iterator[Finding]:
        yield from needs_integers("condition", self.condition)
        chosen, other = element_of(self.chosen), element_of(self.other)
        if chosen != other:
            message = f"chooses between {chosen.name} and {other.name}, but needs one element type"
            yield Finding("element-type", message)


@irdl_op_definition
class ReluOp(UnaryOp):
    """NaN stays NaN."""

    name = "convir.relu"


@irdl_op_definition
class NegOp(UnaryOp):
    name = "convir.neg"


@irdl_op_definition
class AbsOp(UnaryOp):
    """The least integer stays as it is."""

    name = "convir.abs"


@irdl_op_definition
class SigmoidOp(FloatFunctionOp):
    name = "convir.sigmoid"


@irdl_op_definition
class ExpOp(FloatFunctionOp):
    name = "convir.exp"


@irdl_op_definition
class LogOp(FloatFunctionOp):
    name = "convir.log"


@irdl_op_definition
class TanhOp(FloatFunctionOp):
    name = "convir.tanh"


@irdl_op_definition
class ErfOp(FloatFunctionOp):
    name = "convir.erf"


@irdl_op_definition
class SinOp(FloatFunctionOp):
    name = "convir.sin"


@irdl_op_definition
class CosOp(FloatFunctionOp):
    name = "convir.cos"


@irdl_op_definition
class Expm1Op(FloatFunctionOp):
    name = "convir.expm1"


@irdl_op_definition
class Log1pOp(FloatFunctionOp):
    name = "convir.log1p"


@irdl_op_definition
class ErfcOp(FloatFunctionOp):
    name = "convir.erfc"


@irdl_op_definition
class SqrtOp(FloatFunctionOp):
    name = "convir.sqrt"


@irdl_op_definition
class FloorOp(FloatFunctionOp):
    name = "convir.floor"


@irdl_op_definition
class CeilOp(FloatFunctionOp):
    name = "convir.ceil"


@irdl_op_definition
class RoundEvenOp(FloatFunctionOp):
    name = "convir.round_even"


@irdl_op_definition
class ClampOp(UnaryOp):
    """One of the bounds may be left out. NaN stays NaN."""

    name = "convir.clamp"

    min = opt_prop_def(BOUND)
    max = opt_prop_def(BOUND)

    @property
    def bounds(self) -> tuple[float, float]:
        return self._bound(self.min, -inf), self._bound(self.max, inf)

    def faults(self) -> Iterator[Finding]:
        yield from super().faults()
        (low, high), element = self.bounds, self.element
        if self.min is None and self.max is None:
            yield Finding("attribute-missing", "needs the attribute 'min' or 'max'")
        elif isnan(low) or isnan(high):
            yield Finding("attribute-value", "has a bound that is NaN")
        elif low > high:
            yield Finding("attribute-range", f"has min {low} above max {high}")
        elif not element.is_float and any(abs(bound) < inf and bound % 1 for bound in self.bounds):
            yield Finding("attribute-value", f"needs whole bounds for {element.name}")

    def _bound(self, bound: IntegerAttr | FloatAttr | None, default: float) -> float:
        if bound is None:
            return default
        # A signless attribute has no sign of its own: on ui8, `200 : i8` is not -56.
        element, number = self.element, bound.value.data
        is_bits = element.is_unsigned and bound.type == element.storage
        return number % (element.most + 1) if is_bits else number


class ConversionOp(UnaryOp, ABC):
    @property
    def element(self) -> Element:
        return element_of(self.result)


@irdl_op_definition
class CastOp(ConversionOp):
    """To an integer it rounds half to even and saturates, and NaN gives 0."""

    name = "convir.cast"


@irdl_op_definition
class WrapOp(ConversionOp):
    """Converts between integers by keeping the low bits, where `convir.cast` saturates."""

    name = "convir.wrap"

    def operand_faults(self) -> Iterator[Finding]:
        yield from needs_integers("input", self.input)
        yield from needs_integers("result", self.result)


OPS = (
    *(AddOp, SubOp, MulOp, DivOp, MinOp, MaxOp, LeakyReluOp),
    *(AndOp, OrOp, XorOp, ShiftLeftOp, ShiftRightOp, ShiftRightLogicalOp),
    *(PowOp, CompareOp, SelectOp, ReluOp, NegOp, AbsOp),
    *(SigmoidOp, ExpOp, LogOp, TanhOp, ErfOp, SqrtOp, FloorOp, CeilOp, RoundEvenOp),
    *(Expm1Op, Log1pOp, ErfcOp, SinOp, CosOp, ClampOp, CastOp, WrapOp),
)
