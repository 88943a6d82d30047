"""The elementwise ops that become several. Each formula takes the op, then its promoted tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import inf, pi, prod, sqrt

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import constant_array, dtype_of
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import activations
from convir.frontends.common.values.activations import plus, reciprocal, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import compared, divided, kept, whole_part
from convir.frontends.common.values.functions import FUNCTIONS
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import rounded_once
from convir.frontends.torch.values.names import stem


def applied(context: Context, op: Node) -> Operand:
    (term,) = op.terms
    if stem(op) not in (formulas := _FORMULAS[len(term.inputs)]):
        raise UnsupportedError("it lacks an operand")
    formula = partial(formulas[stem(op)], op)
    if any(part.element == "i1" for part in term.inputs):
        raise UnsupportedError("convir cannot do arithmetic on elements of i1")
    values = [value_of(context, part) for part in term.inputs]
    if not (element_of(values[0]).is_float or stem(op) in _TAKE_INTEGERS):
        raise UnsupportedError("convir computes it only on floats")
    return formula(*values) if term.element == "i1" else rounded_once(formula, *values)


def raised(base: Operand, exponent: float) -> Operand:
    """As in PyTorch, the usual exponents need no `pow`."""
    if exponent in (1, 2, 3):
        return base if exponent == 1 else build.mul(raised(base, exponent - 1), base)
    if not element_of(SSAValue.get(base)).is_float:
        raise UnsupportedError("convir raises integers only to 1, 2 or 3")
    if exponent in (-0.5, -1, -2):
        return reciprocal(raised(base, -exponent))
    return build.sqrt(base) if exponent == 0.5 else build.power(base, build.scalar(exponent, base))


def _power(op: Node, base: SSAValue, exponent: SSAValue) -> Operand:
    if op.name.endswith("Tensor_Scalar"):
        return raised(base, op.number(1))
    if (array := constant_array(exponent)) is not None and not array.shape:
        return raised(base, array.item())
    if not element_of(base).is_float:
        raise UnsupportedError("convir raises integers only to 1, 2 or 3")
    return build.power(base, exponent)


def _quotient(op: Node, dividend: SSAValue, divisor: SSAValue) -> Operand:
    if not op.has(2):
        if not element_of(dividend).is_float:
            raise UnsupportedError("it needs a rounding mode or a result of floats")
        return build.div(dividend, divisor)
    if op.word(2, ("floor", "trunc")) == "trunc":
        return whole_part(build.div(dividend, divisor))
    return divided(dividend, divisor, floors=True)[0]


def _clamp(op: Node, value: Operand, *bounds: SSAValue) -> Operand:
    limits = (own for at, own in ((1, build.maximum), (2, build.minimum)) if op.has(at))
    for limit, bound in zip(limits, bounds):
        value = limit(value, bound)
    return value


def _softplus(op: Node, value: SSAValue) -> Operand:
    steep = times(value, op.number(1))
    curve = build.div(activations.softplus(steep), build.scalar(op.number(1), value))
    return build.select(compared("gt", steep, op.number(2)), value, curve)


def _hard_shrink(op: Node, value: SSAValue) -> Operand:
    is_small = compared("le", build.absolute(value), op.number(1))
    return build.select(is_small, build.scalar(0, value), value)


def _finite(op: Node, value: SSAValue) -> Operand:
    if op.input().element in ("f16", "bf16"):
        raise UnsupportedError("convir runs it only on f32 and f64")
    most, result = float(np.finfo(dtype_of(element_of(value))).max), value
    tests = build.compare("ne", value, value), *(compared("eq", value, n) for n in (inf, -inf))
    for at, (test, default) in enumerate(zip(tests, (0, most, -most)), 1):
        result = build.select(test, build.scalar(op.number(at, default=default), value), result)
    return result


def _between(value: SSAValue, low: float, high: float) -> Operand:
    return build.bit_and(compared("gt", value, low), compared("lt", value, high))


def _complement(value: Operand) -> Operand:
    return build.sub(build.scalar(1, value), value)


def _hard_swish_slope(x: SSAValue) -> Operand:
    ramp = kept(compared("gt", x, -3), plus(times(x, 1 / 3), 0.5))
    return build.select(compared("lt", x, 3), ramp, build.scalar(1, x))


def _gated_slope(x: SSAValue, argument: Operand, rate: Operand) -> Operand:
    """Of x * sigmoid(argument), where the argument grows at this rate."""
    gate = build.sigmoid(argument)
    return build.mul(gate, plus(build.mul(build.mul(x, rate), _complement(gate)), 1))


def _gelu_slope(op: Node, x: SSAValue) -> Operand:
    square = build.mul(x, x)
    if op.word(2, ("none", "tanh")) == "tanh":
        factor, rate = (times(plus(times(square, n * 0.044715), 1), sqrt(8 / pi)) for n in (1, 3))
        return _gated_slope(x, build.mul(x, factor), rate)
    density = times(build.exp(times(square, -0.5)), 1 / sqrt(2 * pi))
    return build.add(times(build.erfc(times(x, -sqrt(0.5))), 0.5), build.mul(x, density))


def _elu_gradient(op: Node, incoming: SSAValue, x: SSAValue) -> Operand:
    """With `is_result`, `x` is the ELU's result."""
    depth, scale, rate = op.number(1) * op.number(2), op.number(2), op.number(3)
    curve = plus(x, depth) if op.flag(4) else times(build.exp(times(x, rate)), depth)
    slope = build.select(compared("le", x, 0), times(curve, rate), build.scalar(scale, x))
    return build.mul(incoming, slope)


def _mish_slope(x: SSAValue) -> Operand:
    gate = build.tanh(activations.softplus(x))
    bend = build.mul(build.sigmoid(x), _complement(build.mul(gate, gate)))
    return build.add(gate, build.mul(x, bend))


def _softplus_gradient(op: Node, incoming: SSAValue, x: SSAValue) -> Operand:
    steep = times(x, op.number(2))
    curved = build.mul(incoming, build.sigmoid(steep))
    return build.select(compared("gt", steep, op.number(3)), incoming, curved)


def prelu_gradients(context: Context, op: Node) -> list[Operand]:
    incoming, x, slopes = (value_of(context, part) for part in op.terms[0].inputs)
    rises = compared("gt", x, 0)
    own = build.select(rises, incoming, build.mul(slopes, incoming))
    of_slopes = build.select(rises, build.scalar(0, x), build.mul(x, incoming))
    return [own, build.broadcast(of_slopes, known(op.terms[0].shape))]


_DIVISIONS = ("div", "floor_divide", "fmod", "remainder")
_TAKE_INTEGERS = (*_DIVISIONS, "addcmul", "clamp", "isnan", "pow", "square", "trunc")
_SHARED = ("frac", "isfinite", "isinf", "isnan", "square")
_UNARY: Mapping[str, Callable[[Node, SSAValue], Operand]] = {
    **dict.fromkeys(_SHARED, lambda op, x: FUNCTIONS[stem(op)](x)),
    "celu": lambda op, x: activations.elu(x, op.number(1), 1 / (op.number(1) or inf)),
    "elu": lambda op, x: times(activations.elu(x, op.number(1), op.number(3)), op.number(2)),
    "hardshrink": _hard_shrink,
    "log_sigmoid": lambda op, x: build.negate(activations.softplus(build.negate(x))),
    "nan_to_num": _finite,
    "softplus": _softplus,
    "softshrink": lambda op, x: build.sub(x, build.clamp(x, -op.number(1), op.number(1))),
    "threshold": lambda op, x: build.select(
        compared("le", x, op.number(1)), build.scalar(op.number(2), x), x
    ),
    "trunc": lambda op, x: whole_part(x),
}
_BINARY: Mapping[str, Callable[[Node, SSAValue, SSAValue], Operand]] = {
    "clamp": _clamp,
    "div": _quotient,
    "floor_divide": lambda op, a, b: divided(a, b, floors=True)[0],
    "fmod": lambda op, a, b: divided(a, b, floors=False)[1],
    "pow": _power,
    "remainder": lambda op, a, b: divided(a, b, floors=True)[1],
    # These take the result's gradient, and the input `x` or the result `y`.
    "elu_backward": _elu_gradient,
    "gelu_backward": lambda op, g, x: build.mul(g, _gelu_slope(op, x)),
    "hardsigmoid_backward": lambda op, g, x: kept(_between(x, -3, 3), times(g, 1 / 6)),
    "hardswish_backward": lambda op, g, x: build.mul(g, _hard_swish_slope(x)),
    "hardtanh_backward": lambda op, g, x: kept(_between(x, op.number(2), op.number(3)), g),
    "leaky_relu_backward": lambda op, g, x: build.select(
        compared("gt", x, 0), g, times(g, op.number(2))
    ),
    "mish_backward": lambda op, g, x: build.mul(g, _mish_slope(x)),
    "softplus_backward": _softplus_gradient,
    "sigmoid_backward": lambda op, g, y: build.mul(g, build.mul(y, _complement(y))),
    "silu_backward": lambda op, g, x: build.mul(g, _gated_slope(x, x, build.scalar(1, x))),
    "tanh_backward": lambda op, g, y: build.mul(g, _complement(build.mul(y, y))),
    "threshold_backward": lambda op, g, x: build.select(
        compared("le", x, op.number(2)), build.scalar(0, g), g
    ),
}
_TERNARY: Mapping[str, Callable[[Node, SSAValue, SSAValue, SSAValue], Operand]] = {
    "addcdiv": lambda op, x, a, b: build.add(x, build.div(times(a, op.number(3)), b)),
    "addcmul": lambda op, x, a, b: build.add(x, build.mul(times(a, op.number(3)), b)),
    "clamp": _clamp,
    "lerp": lambda op, a, b, weight: build.add(a, build.mul(weight, build.sub(b, a))),
    "mse_loss_backward": lambda op, g, x, target: times(
        build.mul(g, build.sub(x, target)),
        2 / (prod(known(op.shape(1))) if op.integer(3) == 1 else 1),
    ),
}
_FORMULAS: Mapping[int, Mapping[str, Callable[..., Operand]]] = {1: _UNARY, 2: _BINARY, 3: _TERNARY}
