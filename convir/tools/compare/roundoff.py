"""The rounding error that one op makes itself: at most, and typically.

A sum of `K` terms whose magnitudes total `S` may be off by
`u * ((2 * sqrt(K) + 4) * S + K / 4 * |sum|)`, where `u` is the accumulator's unit roundoff. The
first part covers errors of random sign in any order of summing, and the second those that all lean
one way. A convolution gets `32 * u` times the largest `S` nearby too. Integer arithmetic is exact.

A device of less precision also rounds the operands of a sum. That moves it by what rounding just
these operands does, or by a like amount if the device has others, as with a folded scale.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, element_for
from convir.dialect.elements import F32, Element, element_of
from convir.dialect.ops import elementwise
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, CastOp, MulOp
from convir.dialect.ops.pooling import AvgPoolOp, SumPoolOp
from convir.dialect.ops.reduction import MatmulOp, ReduceOp, SoftmaxOp
from convir.dialect.ops.scaling import BatchNormOp, DequantizeOp
from convir.dialect.ops.shaping import ResizeOp
from convir.tools.compare.precision import (
    coarser,
    epsilon,
    finite,
    flushed,
    is_short,
    magnitudes,
    promoted,
    rounded_to,
    spacing,
)
from convir.tools.run.stepwise import Runner, reduction_size

# IEEE 754 fixes the bits of these, but a device may fuse two of them.
Arithmetic = AddOp | MulOp | elementwise.SubOp | elementwise.DivOp | elementwise.LeakyReluOp
_APPROXIMATED = elementwise.ExpOp | elementwise.LogOp | elementwise.SqrtOp | elementwise.PowOp
# Libraries approximate these to an absolute error.
_BOUNDED = (
    elementwise.SigmoidOp
    | elementwise.TanhOp
    | elementwise.ErfOp
    | elementwise.ErfcOp
    | elementwise.Expm1Op
    | elementwise.Log1pOp
    | elementwise.SinOp
    | elementwise.CosOp
)
APPROXIMATION_ULPS = 8
# Longer reductions are taken in blocks, so their errors lean no further.
_LONGEST_BLOCK = 4096
# Winograd's method gives a value the errors of its whole tile.
_TILE_REACH, _TILE_ROUNDOFFS = (1, 2, 4), 32
# A device that loses a larger share of a variance is wrong, whatever its formula.
_ONE_PASS_ULPS, _MOST_OF_A_VARIANCE = 16, 0.004
# Rounding both factors gives a product a deviation of 0.3 ulps.
_PRODUCT_DEVIATION, _PRODUCT_BOUND = 0.35, 2


class Roundoff(NamedTuple):
    bound: Array
    deviation: Array
    """The standard deviation of a device's error, on the generous side."""
    bias: Array | None = None
    """The same for the errors that lean one way, in all values at once."""


def is_sum(op: TensorOp) -> bool:
    if isinstance(op, ReduceOp):
        return op.rule.function not in ("max", "min")
    return isinstance(op, ConvolutionOp | MatmulOp | AvgPoolOp | SumPoolOp)


def is_product(op: TensorOp) -> bool:
    return isinstance(op, ConvolutionOp | MatmulOp)


def rounds(op: TensorOp) -> bool:
    """Whether right devices may give different floats for the same operands."""
    element = element_of(op.result)
    if not element.is_float:
        return False
    if isinstance(op, ResizeOp):
        return op.mode.data == "linear"
    if isinstance(op, CastOp | DequantizeOp):
        # Many devices keep 32 bits between two ops.
        return is_short(element)
    inexact = Arithmetic | _APPROXIMATED | _BOUNDED | BatchNormOp | SoftmaxOp
    return is_sum(op) or isinstance(op, inexact)


def roundoff(
    run: Runner, op: TensorOp, operands: Sequence[Array], values: Array, precision: Element | None
) -> Roundoff:
    """For an op that `rounds`. A NaN or an infinity has no error.

    The rounding of the result to `precision` is left to whatever reads it.
    """
    element, size = element_of(op.result), magnitudes(values)
    precision = coarser(precision, element)
    fine, stored = epsilon(F32 if precision else element.working), spacing(size, element)
    if not is_sum(op):
        inner = finite(fine * np.asarray(_ulps_inside(run, op, operands, size)))
        if precision and not isinstance(op, Arithmetic | CastOp):
            stored = spacing(size, precision)  # It may be several ops on the device.
        deviation = np.where(size > 0, stored / 2 + inner / 4, 0)
        if not isinstance(op, SoftmaxOp):
            return Roundoff(stored + inner, deviation)
        # Equal powers all round one way. Each moves their sum by half an ulp, or by its own size.
        lean = size * np.minimum(size, fine / 2).sum(op.along, keepdims=True)
        return Roundoff(stored + inner + lean, deviation, lean / 4)
    absolute = [np.abs(promoted(array)) for array in operands]
    count, total = reduction_size(op), finite(run(op, absolute, element.working))
    tile = _largest_in_tile(op, total) if isinstance(op, ConvolutionOp) else 0.0
    drift = (2 * sqrt(count) + 4) * total + count / 4 * size + _TILE_ROUNDOFFS * tile
    # A device may round to the result's element before it adds the bias.
    early = epsilon(element) * finite(absolute[2]).max() if len(operands) > 2 else 0
    deviation = stored / 2 + fine / 2 * (np.maximum(total, tile) + sqrt(count) / 2 * size)
    if is_short(element) and len(operands) > 1:
        # It may also round the weights anew, as it folds a scale into them.
        deviation += epsilon(element) / 2 * total / sqrt(max(count, 1))
    # Errors lean as far as the terms are alike, as they are with a splat.
    chain = count if len(operands) > 1 else min(count, _LONGEST_BLOCK)
    bias = fine / 2 * chain / 16 * finite(promoted(values) * (size / total))
    bound = stored + fine / 2 * drift + early
    normal = [flushed(array, precision or element) for array in absolute]
    if any(np.count_nonzero(new) < np.count_nonzero(old) for new, old in zip(normal, absolute)):
        lost = np.abs(total - finite(run(op, normal, element.working)))
        bound, deviation = bound + lost, deviation + lost / 4
    if precision:
        narrow = [rounded_to(array, precision) for array in operands]
        shift = finite(promoted(run(op, narrow)) - promoted(values))
        terms = (
            _root_of_squares(run, op, absolute) if is_product(op) else total / sqrt(max(count, 1))
        )
        bound = bound + np.abs(shift) + _PRODUCT_BOUND * epsilon(precision) * terms
        deviation, bias = deviation + _PRODUCT_DEVIATION * epsilon(precision) * terms, bias + shift
    return Roundoff(bound, deviation, bias)


def _root_of_squares(run: Runner, op: TensorOp, sizes: Sequence[Array]) -> Array:
    """Of the terms of each sum. They are scaled first, so that no square overflows."""
    scales = [float(finite(array).max(initial=0)) or 1.0 for array in sizes[:2]]
    scales.append(scales[0] * scales[1])
    squares = [np.square(array / scale) for array, scale in zip(sizes, scales)]
    return finite(np.sqrt(run(op, squares, element_of(op.result).working)) * scales[2])


def mean_under(op: TensorOp) -> SSAValue | None:
    """If the op gives a variance, the mean that its data was centred on."""
    if not (isinstance(op, ReduceOp) and op.rule.function == "mean"):
        return None
    square = op.input.owner
    if not (isinstance(square, MulOp) and len(set(square.operands)) == 1):
        return None
    centred = square.operands[0].owner
    if not (isinstance(centred, elementwise.SubOp) and element_of(op.result).is_float):
        return None
    mean = centred.operands[1]
    return mean if mean.type == op.result.type else None


def one_pass_slack(variance: Array, mean: Array) -> Array:
    """ONNX defines its norms by the mean square less the squared mean, in which digits cancel."""
    lost = _ONE_PASS_ULPS * epsilon(element_for(variance.dtype).working) * magnitudes(mean) ** 2
    return np.minimum(lost, _MOST_OF_A_VARIANCE * magnitudes(variance))


def _largest_in_tile(op: ConvolutionOp, sizes: Array) -> Array | float:
    if all(window.kernel == 1 for window in op.geometry.axes):
        return 0.0
    largest = sizes.copy()
    for axis, window in zip(op.conv.result_layout.spatial, op.geometry.axes):
        rows = np.moveaxis(largest, axis, 0)
        for shift in _TILE_REACH if window.kernel > 1 else ():
            rows[shift:] = np.maximum(rows[shift:], rows[:-shift])
            rows[:-shift] = np.maximum(rows[shift:], rows[:-shift])
    return largest


def _ulps_inside(
    run: Runner, op: TensorOp, operands: Sequence[Array], size: Array
) -> Array | float:
    """The error before the result is stored, in ulps of the working type."""
    if isinstance(op, _APPROXIMATED):
        return APPROXIMATION_ULPS * size
    if isinstance(op, _BOUNDED):
        return APPROXIMATION_ULPS
    if isinstance(op, BatchNormOp):
        absolute = [np.abs(promoted(array)) for array in operands]
        absolute[3] = -absolute[3]
        element = element_of(op.result)
        # It may be one product and one sum, by factors that are rounded to the result's element.
        ulps = APPROXIMATION_ULPS + epsilon(element) / epsilon(element.working)
        return ulps * run(op, absolute, element.working)
    if isinstance(op, SoftmaxOp):
        # Rounding an exponent of size x moves its power by x ulps.
        peak = finite(promoted(operands[0])).max(op.along, keepdims=True)
        reach = np.abs(peak) + magnitudes(operands[0])
        return (APPROXIMATION_ULPS + sqrt(reduction_size(op)) + 2 * reach) * size
    if isinstance(op, ResizeOp):
        # A device computes the coordinates in floats too.
        moved = [new for old, new in zip(operands[0].shape, size.shape) if old != new]
        return (APPROXIMATION_ULPS + 2 * sum(moved)) * magnitudes(operands[0]).max()
    return 0.0
