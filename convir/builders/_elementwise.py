"""The ops that broadcast. Those without attributes are a row each."""

from __future__ import annotations

from typing import Literal

from convir.builders._building import Op, public
from convir.dialect import builders as build
from convir.dialect.builders import AnyElement
from convir.dialect.constants import AnyOperand as Operand
from convir.dialect.constants import tensor, tensors
from convir.dialect.elements import F32, I8, I32, element_of
from convir.dialect.ops import elementwise as ops


def _named(builder: object, name: str, kind: type[Op]) -> None:
    builder.__name__ = builder.__qualname__ = name  # pyright: ignore[reportAttributeAccessIssue]
    builder.__doc__ = f"`{kind.name}`. {kind.__doc__ or ''}".strip()


def _unary(kind: type[Op]):
    def builder(input: Operand) -> Op:
        return kind.inferred([tensor(input)])

    _named(builder, kind.name.removeprefix("convir."), kind)
    return public(builder)


def _binary(kind: type[Op], suffix: str = ""):
    def builder(lhs: Operand, rhs: Operand) -> Op:
        return kind.inferred(tensors(lhs, rhs))

    _named(builder, kind.name.removeprefix("convir.") + suffix, kind)
    return public(builder)


add = _binary(ops.AddOp)
sub = _binary(ops.SubOp)
mul = _binary(ops.MulOp)
div = _binary(ops.DivOp)
min = _binary(ops.MinOp)
max = _binary(ops.MaxOp)
pow = _binary(ops.PowOp)
and_ = _binary(ops.AndOp, "_")
or_ = _binary(ops.OrOp, "_")
xor = _binary(ops.XorOp)
shift_left = _binary(ops.ShiftLeftOp)
shift_right = _binary(ops.ShiftRightOp)
shift_right_logical = _binary(ops.ShiftRightLogicalOp)

relu = _unary(ops.ReluOp)
neg = _unary(ops.NegOp)
abs = _unary(ops.AbsOp)
exp = _unary(ops.ExpOp)
sin = _unary(ops.SinOp)
cos = _unary(ops.CosOp)
expm1 = _unary(ops.Expm1Op)
log = _unary(ops.LogOp)
log1p = _unary(ops.Log1pOp)
erf = _unary(ops.ErfOp)
erfc = _unary(ops.ErfcOp)
sqrt = _unary(ops.SqrtOp)
floor = _unary(ops.FloorOp)
ceil = _unary(ops.CeilOp)
round_even = _unary(ops.RoundEvenOp)


# These two were released with this signature.
def sigmoid(*operands: Operand) -> Op:
    """Takes one operand."""
    return _unary(ops.SigmoidOp)(*operands)


def tanh(*operands: Operand) -> Op:
    """Takes one operand."""
    return _unary(ops.TanhOp)(*operands)


@public
def leaky_relu(input: Operand, slope: Operand) -> Op:
    return build.leaky_relu(*tensors(input, slope))


@public
def clamp(input: Operand, min: float | None = None, max: float | None = None) -> Op:
    return build.clamp(tensor(input), min, max)


@public
def cast(input: Operand, element: AnyElement) -> Op:
    """To an integer it rounds half to even and saturates."""
    return build.cast(tensor(input), element)


@public
def wrap(input: Operand, element: AnyElement) -> Op:
    """Converts between integers by keeping the low bits."""
    return build.wrap(tensor(input), element)


@public
def compare(
    lhs: Operand, rhs: Operand, predicate: Literal["eq", "ne", "lt", "le", "gt", "ge"]
) -> Op:
    """1 where the predicate holds and 0 elsewhere, as ui8."""
    return build.compare(predicate, *tensors(lhs, rhs))


@public
def select(condition: Operand, chosen: Operand, other: Operand) -> Op:
    """`chosen` where the condition, an integer, is not 0."""
    return build.select(tensor(condition), *tensors(chosen, other))


@public
def batch_norm(
    input: Operand,
    scale: Operand,
    bias: Operand,
    mean: Operand,
    variance: Operand,
    epsilon: float,
    axis: int,
) -> Op:
    """A flat parameter has a value for each index of `axis`."""
    data, scale, bias, mean, variance = tensors(input, scale, bias, mean, variance)
    return build.batch_norm(data, scale, bias, mean, variance, epsilon, axis)


@public
def quantize(input: Operand, scale: Operand, zero_point: Operand, *, axis: int = -1) -> Op:
    """The result has the zero point's element, which for a Python integer is i8."""
    data, scale = tensors(input, scale)
    return build.quantize(data, scale, tensor(zero_point, I8), axis)


@public
def dequantize(input: Operand, scale: Operand, zero_point: Operand, *, axis: int = -1) -> Op:
    """The result has the scale's element, which for a Python number is f32."""
    data = tensor(input)
    return build.dequantize(data, tensor(scale, F32), tensor(zero_point, element_of(data)), axis)


@public
def rescale(
    input: Operand,
    multiplier: Operand,
    shift: Operand,
    element: AnyElement,
    *,
    input_zero_point: int = 0,
    output_zero_point: int = 0,
    double_round: bool = False,
    axis: int = -1,
) -> Op:
    """TOSA's `(input - input_zero_point) * multiplier / 2**shift + output_zero_point`."""
    operands = tensor(input), tensor(multiplier, I32), tensor(shift, I32)
    points = input_zero_point, output_zero_point
    return build.rescale(*operands, element, *points, double_round, axis)
