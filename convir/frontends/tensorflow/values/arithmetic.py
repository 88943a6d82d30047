"""Arithmetic on quantised values, with the bits of TensorFlow Lite's reference kernels."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import frexp, prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import I32
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import minus
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.quantized import per_tensor
from convir.frontends.common.values.tensors import converted, reshaped, transposed
from convir.frontends.tensorflow.values.fixed_point import (
    finished,
    multiplier_and_shift,
    refuse_other_scales,
    requantized,
    rescaled,
    scale_of,
)
from convir.frontends.tensorflow.values.integers import (
    Built,
    halved,
    highest_bit,
    reciprocal,
    reciprocal_root,
    times,
)
from convir.frontends.tensorflow.values.lookups import LOOKUPS
from convir.frontends.tensorflow.values.softmax import log_softmax, softmax


def centred(context: Context, op: Node, at: int = 0) -> SSAValue:
    """An operand's distances from its zero point, in i32."""
    zero_point = per_tensor(op.operand_type(at), "operand")[1]
    return minus(converted(context.input(op, at), I32), zero_point)


def _scales(op: Node) -> list[float]:
    """Those of the operands, then the result's."""
    return [float(scale_of(type_)) for type_ in (*op.operand_types, op.result_type())]


def ratio(op: Node) -> float:
    """Of the first operand's scale to the result's."""
    return float(scale_of(op.operand_type())) / float(scale_of(op.result_type()))


def _on_one_scale(context: Context, op: Node, spare_bits: int) -> tuple[list[SSAValue], float]:
    """Both operands, and the scale that they now have."""
    scales = _scales(op)[:2]
    common, room = 2 * max(scales), 1 << spare_bits
    shifted = (build.mul(centred(context, op, at), context.constant(room, I32)) for at in (0, 1))
    terms = [rescaled(context, own.result, [s / common], I32) for own, s in zip(shifted, scales)]
    return terms, common / room


def _sum(join: Callable[..., Operand], context: Context, op: Node) -> SSAValue:
    is_short = op.result_type().element == "i16"
    are_powers = all(frexp(scale)[0] == 0.5 for scale in _scales(op))
    if is_short and are_powers and op.flag("pot_scale_int16", default=True):
        raise UnsupportedError("16-bit values whose scales are powers of 2 have their own kernel")
    terms, scale = _on_one_scale(context, op, 15 if is_short else 20)
    return requantized(context, op, join(*terms), [scale / _scales(op)[2]])


def _squared_difference(context: Context, op: Node) -> SSAValue:
    if op.result_type().element != "i8":
        raise UnsupportedError("of quantised values, TensorFlow Lite defines it only on i8")
    terms, scale = _on_one_scale(context, op, 7)
    difference = build.sub(*terms)
    factor = scale * scale / _scales(op)[2]
    return requantized(context, op, build.mul(difference, difference), [factor])


def _product_factor(op: Node) -> float:
    left, right, result = _scales(op)
    return left * right / result


def _mul(context: Context, op: Node) -> SSAValue:
    product = build.mul(centred(context, op), centred(context, op, 1))
    return requantized(context, op, product, [_product_factor(op)])


def _div(context: Context, op: Node) -> SSAValue:
    """The dividend is raised to 31 bits, and multiplied by the divisor's reciprocal."""
    left, right, result = _scales(op)
    multiplier, shift = multiplier_and_shift(left / (right * result))
    dividend, divisor = (Built(centred(context, op, at)) for at in (0, 1))
    sign = (divisor >> 63) * 2 + 1
    dividend, (inverse, place) = dividend * sign, reciprocal((divisor * sign).clip(1, 1 << 16))
    room = 30 - highest_bit(Built(build.absolute(dividend.value)).clip(1, 1 << 16))
    quotient = times(times(dividend << room, inverse), multiplier)
    return _stored(context, op, halved(quotient, (place + room + (shift - 31)).clip(1, 62)))


def _batch_matmul(context: Context, op: Node) -> SSAValue:
    if op.result_type().element != "i8":
        raise UnsupportedError("of quantised values, convir runs it only on i8")
    factors: list[SSAValue] = []
    for at, name in enumerate(("adj_x", "adj_y")):
        *order, row, column = range(op.rank(at))
        order += [column, row] if op.flag(name) else [row, column]
        factors.append(transposed(centred(context, op, at), order))
    return requantized(context, op, build.matmul(factors[0], factors[1]), [_product_factor(op)])


def _rectified(activation: str, context: Context, op: Node) -> SSAValue:
    return requantized(context, op, centred(context, op), [ratio(op)], activation)


def _abs(context: Context, op: Node) -> SSAValue:
    return requantized(context, op, build.absolute(centred(context, op)), [ratio(op)])


def _leaky(context: Context, op: Node, below: Operand, factor: float) -> SSAValue:
    """`below` is 0 where the input is not negative."""
    upper = rescaled(context, build.relu(centred(context, op)).result, [ratio(op)], I32)
    lower = rescaled(context, SSAValue.get(below), [abs(factor)], I32)
    return _stored(context, op, Built((build.sub if factor < 0 else build.add)(upper, lower)))


def _leaky_relu(context: Context, op: Node) -> SSAValue:
    own, result = _scales(op)
    factor = own * float(np.float32(op.number("alpha", default=0.2))) / result
    return _leaky(context, op, build.clamp(centred(context, op), max=0), factor)


def _prelu(context: Context, op: Node) -> SSAValue:
    below = build.mul(build.clamp(centred(context, op), max=0), centred(context, op, 1))
    return _leaky(context, op, below, _product_factor(op))


def _reduced(is_mean: bool, context: Context, op: Node) -> SSAValue:
    """A mean divides the multiplier, and not the sum."""
    shape, axes = known(op.shape()), sorted({axis % op.rank() for axis in op.integers(1)})
    sums = build.reduce("sum", centred(context, op), axes).result if axes else centred(context, op)
    multiplier, shift = multiplier_and_shift(ratio(op))
    if is_mean and (count := prod(shape[axis] for axis in axes)):
        more = min(count.bit_length() - 1, 62 - shift)
        multiplier, shift = (multiplier << more) // count, shift + more
    total = Built(reshaped(sums, known(op.terms[0].shape))) << max(31 - shift, 0)
    return _stored(context, op, halved(times(total, multiplier), max(shift - 31, 0)))


def _l2_normalization(context: Context, op: Node) -> SSAValue:
    """The result has steps of 1/128, whatever scale it declares."""
    if op.result_type().element not in ("i8", "ui8") or known(op.shape())[-1] > 1 << 13:
        raise UnsupportedError("of quantised values, convir runs it on up to 8192 of 8 bits")
    steps = Built(centred(context, op))
    squares = Built(build.reduce("sum", (steps * steps).value, [-1], keep_axes=True))
    multiplier, count = reciprocal_root(squares.clip(1, (1 << 29) - 1))
    if op.result_type().element == "ui8":
        raised = steps << 7
    else:
        raised, count = steps << (7 - count).clip(0, 7), (count - 7).clip(0, 31)
    return _stored(context, op, halved(times(raised, multiplier) << 1, count + 1))


def _stored(context: Context, op: Node, steps: Built) -> SSAValue:
    level = (steps + per_tensor(op.result_type(), "result")[1]).value
    return finished(op, converted(level, context.element(op.result_type())))


def _on_stored(context: Context, op: Node) -> SSAValue:
    refuse_other_scales(op)
    return value_of(context, op.terms[0])


KERNELS: Mapping[str, Callable[[Context, Node], SSAValue]] = {
    **LOOKUPS,
    **{name: partial(_rectified, name.upper()) for name in ("relu", "relu6")},
    **{name: partial(_rectified, name.upper()) for name in ("relu_n1_to_1", "relu_0_to_1")},
    **dict.fromkeys(("maximum", "minimum"), _on_stored),
    "abs": _abs,
    "add": partial(_sum, build.add),
    "batch_matmul": _batch_matmul,
    "div": _div,
    "l2_normalization": _l2_normalization,
    "leaky_relu": _leaky_relu,
    "log_softmax": log_softmax,
    "mean": partial(_reduced, True),
    "mul": _mul,
    "prelu": _prelu,
    "softmax": softmax,
    "squared_difference": _squared_difference,
    "sub": partial(_sum, build.sub),
    "sum": partial(_reduced, False),
}
"""By the name of the `tfl` op."""
