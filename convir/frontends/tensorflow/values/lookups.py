"""Functions of one 8-bit quantised value, as tables of what the reference kernels give."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.quantized import per_tensor, saturated
from convir.frontends.tensorflow.values.fixed_point import multiplier_and_shift, scale_of
from convir.frontends.tensorflow.values.integers import halved, reciprocal_root, times
from convir.readers.protocol import Type

_Array = NDArray[Any]
_Function = Callable[[Node, _Array], _Array]


def looked_up(
    context: Context, value: SSAValue, own: Type, result: Type, steps: Callable[[_Array], _Array]
) -> SSAValue:
    """`steps` maps distances from the value's zero point to those from the result's."""
    element, stored = element_of(value), context.element(result)
    if element.bits != 8 or stored.bits != 8:
        raise UnsupportedError("of quantised values, convir runs it only on those of 8 bits")
    levels = np.arange(element.least, element.most + 1) - per_tensor(own, "input")[1]
    with np.errstate(all="ignore"):
        entries = np.nan_to_num(steps(levels) + float(per_tensor(result, "result")[1]))
    table = context.constant(entries.clip(stored.least, stored.most), stored)
    return saturated(build.table(value, table).result, result)


def rounded(reals: _Array) -> _Array:
    """Halves go away from zero."""
    return np.trunc(reals.astype(np.float64) + np.copysign(0.5, reals))


def _library(function: Callable[[_Array], _Array], reals: _Array) -> _Array:
    """Rounded once, whatever NumPy's own f32 does on this processor."""
    return function(reals.astype(np.float64)).astype(np.float32)


def _reals(op: Node, steps: _Array) -> _Array:
    return scale_of(op.operand_type()) * steps.astype(np.float32)


def _through_f32(function: Callable[[_Array], _Array], op: Node, steps: _Array) -> _Array:
    return rounded(function(_reals(op, steps)) * (1 / scale_of(op.result_type())))


def _sigmoid(reals: _Array) -> _Array:
    return 1 / (1 + _library(np.exp, -reals))


def _elu(reals: _Array) -> _Array:
    return np.where(reals < 0, _library(np.expm1, reals), reals)


def _log(reals: _Array) -> _Array:
    return _library(np.log, reals.clip(0))


def _gelu(op: Node, steps: _Array) -> _Array:
    def gelu(reals: _Array) -> _Array:
        if not op.flag("approximate"):
            return 0.5 * reals * _library(np.vectorize(math.erfc), reals * -math.sqrt(0.5))
        inner = math.sqrt(2 / math.pi) * (reals + 0.044715 * reals * reals * reals)
        return 0.5 * reals * (1 + _library(np.tanh, inner))

    return _through_f32(gelu, op, steps)


def _sqrt(op: Node, steps: _Array) -> _Array:
    return np.trunc(np.sqrt(_reals(op, steps)) / scale_of(op.result_type()))


def _rsqrt(op: Node, steps: _Array) -> _Array:
    """With 20 bits to spare in between. That of 0 is the largest value."""
    multiplier, count = reciprocal_root(steps.clip(1))
    roots = times(1 << 20 - count, multiplier)
    factor = 1 / float(np.sqrt(scale_of(op.operand_type())) * scale_of(op.result_type()))
    multiplier, shift = multiplier_and_shift(factor / (1 << 20))
    return np.where(steps > 0, halved(times(roots, multiplier), shift - 31), np.inf)


def _hard_swish(op: Node, steps: _Array) -> _Array:
    """In 16 bits throughout."""

    def saturate(numbers: _Array) -> _Array:
        return numbers.clip(-(1 << 15), (1 << 15) - 1)

    fine, scale = steps << 7, scale_of(op.operand_type()) / 128
    multiplier, shift = multiplier_and_shift(float(scale / np.float32(3 / 32768)), short=True)
    if shift < 15:
        gate = saturate(times(saturate(fine << 14 - shift), multiplier, 15) << 1)
    else:
        gate = halved(times(fine, multiplier, 15), shift - 15)
    multiplier, shift = multiplier_and_shift(float(scale / scale_of(op.result_type())), short=True)
    product = (gate + (1 << 15) >> 1) * times(fine, multiplier, 15)
    return halved(np.sign(product) * (abs(product) >> 15), shift - 15)


def _unary(function: _Function, context: Context, op: Node) -> SSAValue:
    types = op.operand_type(), op.result_type()
    return looked_up(context, context.input(op), *types, partial(function, op))


_FUNCTIONS: Mapping[str, _Function] = {
    "elu": partial(_through_f32, _elu),
    "exp": partial(_through_f32, partial(_library, np.exp)),
    "gelu": _gelu,
    "hard_swish": _hard_swish,
    "log": partial(_through_f32, _log),
    "logistic": partial(_through_f32, _sigmoid),
    "rsqrt": _rsqrt,
    "sqrt": _sqrt,
    "tanh": partial(_through_f32, partial(_library, np.tanh)),
}

LOOKUPS = {name: partial(_unary, function) for name, function in _FUNCTIONS.items()}
