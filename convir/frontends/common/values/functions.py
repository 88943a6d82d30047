"""The functions that an `Elementwise` rule may name. Each takes the inputs, then the parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import inf, log
from typing import TypeAlias

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import F64, element_of
from convir.dialect.ops.elementwise import PREDICATES
from convir.frontends.common.values import activations, transcendental
from convir.frontends.common.values.elementwise import (
    compared,
    divided,
    reciprocal_root,
)
from convir.frontends.common.values.tensors import converted, rounded_once

_Function: TypeAlias = Callable[..., Operand]


def _composed(function: _Function) -> _Function:
    """For a function of one input that becomes several ops."""

    def composed(value: SSAValue, *parameters: object) -> SSAValue:
        def applied(wide: SSAValue) -> Operand:
            return function(wide, *parameters)

        return rounded_once(applied, value)

    return composed


def _logical_not(value: SSAValue) -> Operand:
    return build.compare("eq", value, build.scalar(0, value))


def _square(value: SSAValue) -> Operand:
    return build.mul(value, value)


def _power_of_two(value: SSAValue) -> Operand:
    return build.power(build.scalar(2, value), value)


def _round_away(value: SSAValue) -> Operand:
    """Halves go away from zero. Twice the fraction is exact, where adding a half may round."""
    whole = build.truncate(value)
    step = build.truncate(activations.times(build.sub(value, whole), 2))
    return build.select(build.compare("eq", value, whole), value, build.add(whole, step))


def _of_numbers(extreme: _Function, left: SSAValue, right: SSAValue) -> Operand:
    """A NaN gives way to a number."""
    best = build.select(build.compare("ne", right, right), left, extreme(left, right))
    return build.select(build.compare("ne", left, left), right, best)


def _logarithm(base: float, value: SSAValue) -> Operand:
    """By way of f64, so that a power of the base gives a whole number."""
    wide = build.log(converted(value, F64))
    return converted(build.div(wide, build.scalar(log(base), wide)).result, element_of(value))


def _division(floors: bool, part: int, dividend: SSAValue, divisor: SSAValue) -> Operand:
    return divided(dividend, divisor, floors)[part]


def _ceil_div(dividend: SSAValue, divisor: SSAValue) -> Operand:
    quotient, rest = divided(dividend, divisor, floors=True)
    return build.select(compared("ne", rest, 0), activations.plus(quotient, 1), quotient)


def _by_size(predicate: str, value: SSAValue) -> Operand:
    return compared(predicate, build.absolute(value), inf)


def _is_nan(value: SSAValue) -> Operand:
    return build.compare("ne", value, value)


def _fraction(value: SSAValue) -> Operand:
    return build.sub(value, build.truncate(value))


def _on_floats(function: _Function, *values: SSAValue) -> Operand:
    if not element_of(values[0]).is_float:
        raise UnsupportedError("it needs floats")
    return rounded_once(function, *values)


FUNCTIONS: Mapping[str, _Function] = {
    "add": build.add,
    "sub": build.sub,
    "mul": build.mul,
    "div": build.div,
    "floor_div": partial(_division, True, 0),
    "ceil_div": _ceil_div,
    "mod": partial(_division, True, 1),  # It has the divisor's sign, as in Python.
    "remainder": partial(_division, False, 1),  # It has the dividend's, as in C.
    "min": build.minimum,
    "max": build.maximum,
    "min_number": partial(_of_numbers, build.minimum),
    "max_number": partial(_of_numbers, build.maximum),
    "pow": build.power,
    "square": _square,
    "and": build.bit_and,
    "or": build.bit_or,
    "xor": build.bit_xor,
    "shift_left": build.shift_left,
    "shift_right": build.shift_right,
    "shift_right_logical": build.shift_right_logical,
    **{predicate: partial(build.compare, predicate) for predicate in PREDICATES},
    "logical_not": _logical_not,
    "isfinite": partial(_by_size, "lt"),
    "isinf": partial(_by_size, "eq"),
    "isnan": _is_nan,
    "select": build.select,
    "neg": build.negate,
    "abs": build.absolute,
    "floor": build.floor,
    "ceil": build.ceil,
    "round_even": build.round_even,
    "round_away": _round_away,
    "trunc": build.truncate,
    "frac": _fraction,
    "sin": build.sin,
    "cos": build.cos,
    **{name: partial(_on_floats, own) for name, own in transcendental.FORMULAS.items()},
    "exp2": _power_of_two,
    "log2": partial(_logarithm, 2),
    "log10": partial(_logarithm, 10),
    "exp": build.exp,
    "expm1": build.expm1,
    "log": build.log,
    "log1p": build.log1p,
    "erf": build.erf,
    "erfc": build.erfc,
    "sqrt": build.sqrt,
    "rsqrt": reciprocal_root,
    "reciprocal": activations.reciprocal,
    "relu": build.relu,
    "relu6": partial(build.clamp, min=0, max=6),
    "relu_n1_to_1": partial(build.clamp, min=-1, max=1),
    "clamp": build.clamp,
    "leaky_relu": build.leaky_relu,
    "sigmoid": build.sigmoid,
    "tanh": build.tanh,
    "softmax": build.softmax,
    "log_softmax": _composed(activations.log_softmax),
    "hard_sigmoid": _composed(build.hard_sigmoid),
    "hard_swish": _composed(build.hard_swish),
    "swish": _composed(activations.swish),
    "elu": _composed(activations.elu),
    "gelu": _composed(activations.gelu),
    "softplus": _composed(activations.softplus),
    "mish": _composed(activations.mish),
    "selu": _composed(activations.selu),
    "softsign": _composed(activations.softsign),
    "sign": activations.sign,
}

_ACTIVATIONS = {
    **{name: name for name in ("relu", "relu6", "relu_n1_to_1", "sigmoid", "tanh", "swish")},
    **{"silu": "swish", "hardswish": "hard_swish", "hardsigmoid": "hard_sigmoid"},
    **{"gelu": "gelu", "mish": "mish"},
}


def activated(value: SSAValue, name: str) -> SSAValue:
    """Applies the fused activation that this name, in any case, usually means."""
    if name.lower() in ("", "none", "identity"):
        return value
    if name.lower() not in _ACTIVATIONS:
        raise UnsupportedError(f"convir does not know the activation {name[:40]!a}")
    return SSAValue.get(FUNCTIONS[_ACTIVATIONS[name.lower()]](value))
