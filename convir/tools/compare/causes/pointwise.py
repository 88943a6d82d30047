"""Elementwise ops and those that only move values, on doubles, quickly and without float rounding.

They serve to guess at a mistake. The ops themselves then confirm it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import PREDICATES
from convir.dialect.ops.scaling import BatchNormOp, RescaleOp
from convir.dialect.ops.selection import ConcatOp


def wrapped(values: Array, least: float, most: float) -> Array:
    return (values - least) % (most - least + 1) + least


def sigmoid(values: Array) -> Array:
    return 1 / (1 + np.exp(-values))


_KNOTS = np.linspace(-6, 6, 120001)
_SLOPES = np.exp(-np.square(_KNOTS[1:] / 2 + _KNOTS[:-1] / 2))
_ERF: Array = np.concatenate([[0], _SLOPES.cumsum()]) * 2 / _SLOPES.sum() - 1


def erf(values: Array) -> Array:
    """NumPy has none, so this is its integral as a table."""
    return np.interp(values, _KNOTS, _ERF)


def unsaturated(op: TensorOp, value: Array, *others: Array) -> Array:
    """What a quantise, a rescale or a cast gives before it is brought into its element's range."""
    if not isinstance(op, RescaleOp):
        return np.rint(value / others[0]) + others[1] if others else np.rint(value)
    (before, after), (multiplier, shift) = op.zero_points, others
    nudge = np.where(value < before, -(2.0**30), 2.0**30) * (shift > 31) if op.rounds_twice else 0
    return np.floor(((value - before) * multiplier + nudge) * 2.0**-shift + 0.5) + after


def _converted(op: TensorOp, *arrays: Array) -> Array:
    element = element_of(op.result)
    if element.is_float:
        return arrays[0]
    return unsaturated(op, *arrays).clip(float(element.least), float(element.most))


def _wrapped(op: TensorOp, values: Array) -> Array:
    element = element_of(op.result)
    return wrapped(values, element.least, element.most) if element.bits < 32 else values


def _dequantized(_: TensorOp, values: Array, scale: Array, zero: Array) -> Array:
    return (values - zero) * scale


def _normalized(op: BatchNormOp, values: Array, *parameters: Array) -> Array:
    scale, bias, mean, variance = parameters
    return (values - mean) * (scale / np.sqrt(variance + op.epsilon.value.data)) + bias


def _plain(function: Callable[..., Array], _: TensorOp, *arrays: Array) -> Array:
    return function(*arrays)


def _on_bits(function: np.ufunc, _: TensorOp, *arrays: Array) -> Array:
    return function(*(array.astype(np.int64) for array in arrays)) * 1.0


def _joined(op: ConcatOp, *arrays: Array) -> Array:
    return np.concatenate(arrays, op.along)


_PREDICATES = dict(zip(PREDICATES, (eq, ne, lt, le, gt, ge)))
_IN_NUMPY: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in ("abs", "exp", "log", "tanh", "sqrt", "floor", "ceil")},
    **{name: getattr(np, name) for name in ("sin", "cos", "expm1", "log1p", "add", "pow")},
    **{"sub": np.subtract, "mul": np.multiply, "neg": np.negative, "round_even": np.rint},
    **{"min": np.minimum, "max": np.maximum, "select": np.where, "sigmoid": sigmoid, "erf": erf},
}
_UNARY: dict[str, Callable[[Any, Array], Array]] = {
    "erfc": lambda _, a: 1 - erf(a),
    "relu": lambda _, a: np.maximum(a, 0),
    "clamp": lambda op, a: a.clip(*op.bounds),
    "wrap": _wrapped,
}
_BINARY: dict[str, Callable[[Any, Array, Array], Array]] = {
    "leaky_relu": lambda _, a, slope: np.where(a < 0, a * slope, a),
    "div": lambda op, a, b: a / b if element_of(op.result).is_float else np.trunc(a / b),
    "shift_left": lambda _, a, b: a * 2.0**b,
    "shift_right": lambda _, a, b: np.floor(a * 2.0**-b),
    "compare": lambda op, a, b: _PREDICATES[op.predicate.data](a, b) * 1.0,
}
_MOVES: dict[str, Callable[[Any, Array], Array]] = {
    "reshape": lambda op, a: a.reshape(static_shape(op.result)),
    "transpose": lambda op, a: a.transpose(op.order),
    "broadcast": lambda op, a: np.broadcast_to(a, static_shape(op.result)),
    "slice": lambda op, a: a[tuple(slice(own.start, own.stop, own.step) for own in op.cuts)],
}

FUNCTIONS: Mapping[str, Callable[..., Array]] = {
    **{name: partial(_plain, function) for name, function in _IN_NUMPY.items()},
    **{name: partial(_on_bits, getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor")},
    **dict.fromkeys(("cast", "quantize", "rescale"), _converted),
    **_UNARY,
    **_BINARY,
    "dequantize": _dequantized,
    "batch_norm": _normalized,
}
"""Each takes the op and its operands."""
MOVES: Mapping[str, Callable[..., Array]] = {**_MOVES, "concat": _joined}


def kind_of(op: TensorOp) -> str:
    """The key of an op in these tables."""
    return op.name.removeprefix("convir.")
