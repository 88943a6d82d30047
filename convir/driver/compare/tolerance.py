"""Golden values, each with how far a correct device's may lie from it.

Each op adds its own rounding error to what it makes of its operands' tolerances. A sum of `K` terms
whose magnitudes total `S` may be off by `u * ((2 * sqrt(K) + 4) * S + K / 4 * |sum|)`, where `u` is
the accumulator's unit roundoff. The first part covers errors of random sign in any order of
summing, and the second those that all lean one way. Integer arithmetic adds nothing, so an integer
has a tolerance only where it is rounded from a float that may lie on either side of a half.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from convir.dialect.base import TensorOp
from convir.dialect.constants import Array, dtype_of, element_for
from convir.dialect.convolution import ConvolutionOp
from convir.dialect.elements import F32, F64, Element, element_of, static_shape
from convir.dialect.elementwise import AddOp, CastOp, MulOp
from convir.dialect.layers import arithmetic, functions
from convir.dialect.layers.pooling import AvgPoolOp, SumPoolOp
from convir.dialect.layers.reduction import ArgmaxOp, MatmulOp, ReduceOp, SoftmaxOp
from convir.dialect.layers.resize import ResizeOp
from convir.dialect.layers.scaling import BatchNormOp
from convir.driver.compare.difference import distance
from convir.driver.stepwise import Runner, terms

# IEEE 754 fixes the bits of these, but a device may fuse two of them.
_ROUNDED = AddOp | MulOp | arithmetic.SubOp | arithmetic.DivOp | arithmetic.LeakyReluOp
_APPROXIMATED = functions.ExpOp | functions.LogOp | functions.SqrtOp | arithmetic.PowOp
# Libraries approximate these to an absolute error.
_BOUNDED = functions.SigmoidOp | functions.TanhOp | functions.ErfOp
_APPROXIMATION_STEPS = 8

_FRACTION_BITS = {"f64": 52, "f32": 23, "f16": 10, "bf16": 7}
_LEAST_EXPONENT = {"f64": -1022, "f32": -126, "f16": -14, "bf16": -126}


class Estimate(NamedTuple):
    values: Array
    tolerance: Array | None = None
    """None where every value is exact."""

    def rearranged(self, move: Callable[[Array], Array]) -> Estimate:
        return Estimate(move(self.values), None if self.tolerance is None else move(self.tolerance))


def step(element: Element) -> float:
    """The distance from 1 to the next number, which is twice the unit roundoff."""
    return 2.0 ** -_FRACTION_BITS[element.name]


def widened(array: Array) -> Array:
    """16-bit floats as f32."""
    return array.astype(dtype_of(element_for(array.dtype).working), copy=False)


def spacing(values: Array, element: Element) -> Array:
    """At least the distance from each value to the element's next."""
    return step(element) * np.maximum(np.abs(widened(values)), 2.0 ** _LEAST_EXPONENT[element.name])


def coarser_element(actual: Array, element: Element) -> Element | None:
    """That of a device's floats, if it has fewer digits than the value's own."""
    is_float = actual.dtype.kind not in "biu" and actual.itemsize <= 4
    if not (is_float and element.is_float):
        return None
    saved = element_for(actual.dtype)
    return saved if step(saved) > step(element) else None


def final_tolerance(estimate: Estimate, saved_as: Element | None = None) -> Array | float:
    """No float is held to less than a few steps of the tensor's typical large value."""
    element = element_for(estimate.values.dtype)
    tolerance = 0.0 if estimate.tolerance is None else estimate.tolerance
    if saved_as is not None:
        tolerance = tolerance + spacing(estimate.values, saved_as)
    if not element.is_float:
        return tolerance
    sizes = np.abs(widened(estimate.values))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    typical = float(np.percentile(sizes, 90)) if sizes.size else 0.0
    return np.maximum(tolerance, _APPROXIMATION_STEPS * step(element.working) * typical)


class Estimator(NamedTuple):
    run: Runner
    bounds: bool = True
    """Without it, values come with no tolerance, in a third of the time."""
    fixed_bits: bool = False
    """Arithmetic on exact floats must round as IEEE 754 says, as on the way to an integer."""

    def __call__(self, op: TensorOp, operands: Sequence[Estimate]) -> Estimate:
        values = self.run(op, [operand.values for operand in operands])
        if not self.bounds or not values.size:
            return Estimate(values)
        inherited = self._inherited(op, operands, values)
        if not element_of(op.result).is_float:
            return Estimate(values, inherited)
        own = self._own(op, operands, np.abs(widened(values)), inherited is not None)
        return Estimate(values, _total(inherited, own))

    def of_function(
        self, function: Callable[[Sequence[Array]], Array], operands: Sequence[Estimate]
    ) -> Estimate:
        """For a monotonic function that makes no error of its own."""
        values = function([operand.values for operand in operands])
        return Estimate(values, _spread(function, operands, values) if self.bounds else None)

    def _wide(self, op: TensorOp, operands: Sequence[Array]) -> Array:
        return self.run(op, [widened(array) for array in operands], element_of(op.result).working)

    def _inherited(self, op: TensorOp, operands: Sequence[Estimate], values: Array) -> Array | None:
        first = operands[0]
        if all(operand.tolerance is None for operand in operands):
            return None
        if isinstance(op, ConvolutionOp | MatmulOp):
            return self._through_products(op, operands)
        if isinstance(op, SoftmaxOp) and first.tolerance is not None:
            return np.expm1(2 * first.tolerance.max(op.along, keepdims=True)) * widened(values)
        if isinstance(op, ArgmaxOp) and first.tolerance is not None:
            scores, axis = widened(first.values), op.along
            rivals = scores + first.tolerance >= (scores - first.tolerance).max(axis, keepdims=True)
            return np.asarray((rivals.sum(axis) > 1) * scores.shape[axis], np.float32)
        return _spread(lambda arrays: self._wide(op, arrays), operands, values)

    def _through_products(self, op: TensorOp, operands: Sequence[Estimate]) -> Array | None:
        """The errors of different terms are independent, so they add in squares."""
        real = F64 if element_of(op.result) == F64 else F32
        dtype, plain = dtype_of(real), _without_zero_points(op)
        factors = [operand.values.astype(dtype) for operand in operands[:2]]
        if isinstance(op, ConvolutionOp):
            input_zero, filter_zeros = op.zero_points
            factors = [factors[0] - input_zero, factors[1] - sum(filter_zeros) / len(filter_zeros)]
        total: Array | None = None
        for at, (_, tolerance) in enumerate(operands[:2]):
            if tolerance is not None:
                arrays = [np.square(tolerance if at == own else factors[own]) for own in (0, 1)]
                squares = self.run(plain, [np.asarray(one, dtype) for one in arrays], real)
                total = _total(total, np.sqrt(squares))
        if len(operands) > 2 and (of_bias := operands[2].tolerance) is not None:
            total = _total(total, np.full(static_shape(op.result), of_bias.max()))
        return total if total is None or element_of(op.result).is_float else np.ceil(total)

    def _own(
        self, op: TensorOp, operands: Sequence[Estimate], size: Array, inexact: bool
    ) -> Array | None:
        """The error that an op with a float result makes itself."""
        element = element_of(op.result)
        fine = step(element.working)
        stored = spacing(size, element)
        if isinstance(op, _ROUNDED):
            return stored if inexact or not self.fixed_bits else None
        if isinstance(op, _APPROXIMATED):
            return stored + _APPROXIMATION_STEPS * fine * size
        if isinstance(op, _BOUNDED):
            return stored + _APPROXIMATION_STEPS * fine
        magnitudes = [np.abs(widened(operand.values)) for operand in operands]
        if isinstance(op, BatchNormOp):
            magnitudes[3] = -magnitudes[3]
            return stored + _APPROXIMATION_STEPS * fine * self._wide(op, magnitudes)
        if isinstance(op, SoftmaxOp):
            # Rounding an exponent of size x moves its power by x steps.
            reach = 2 * magnitudes[0].max(op.along, keepdims=True)
            return stored + fine * (_APPROXIMATION_STEPS + sqrt(terms(op)) + reach) * size
        if isinstance(op, ResizeOp) and op.is_linear:
            # A device computes the coordinates in floats too.
            moved = [new for old, new in zip(magnitudes[0].shape, size.shape) if old != new]
            return stored + fine * (_APPROXIMATION_STEPS + 2 * sum(moved)) * magnitudes[0].max()
        if _accumulates(op):
            count = terms(op)
            drift = (2 * sqrt(count) + 4) * self._wide(op, magnitudes) + count / 4 * size
            # A device may round to the result's element before it adds the bias.
            early = step(element) * magnitudes[2].max() if len(operands) > 2 else 0
            return stored + fine / 2 * drift + early
        return stored if inexact and isinstance(op, CastOp) else None


def _accumulates(op: TensorOp) -> bool:
    if isinstance(op, ReduceOp):
        return op.reduction not in ("max", "min")
    return isinstance(op, ConvolutionOp | MatmulOp | AvgPoolOp | SumPoolOp)


def _without_zero_points(op: TensorOp) -> TensorOp:
    """The bare sum of products, to be run on floats."""
    properties = {name: value for name, value in op.properties.items() if "zero_point" not in name}
    return op.create(operands=op.operands[:2], result_types=op.result_types, properties=properties)


def _spread(
    function: Callable[[Sequence[Array]], Array], operands: Sequence[Estimate], values: Array
) -> Array | None:
    """How far the result moves when each operand in turn goes to the ends of its tolerance."""
    arrays = [operand.values for operand in operands]
    total: Array | None = None
    for at, (own, tolerance) in enumerate(operands):
        if tolerance is None:
            continue
        low, high = (
            distance(values, function([*arrays[:at], _moved(own, amount), *arrays[at + 1 :]]))
            for amount in (-tolerance, tolerance)
        )
        total = _total(total, np.maximum(low, high))
    return total


def _moved(values: Array, amount: Array) -> Array:
    element = element_for(values.dtype)
    if element.is_float:
        return np.asarray(widened(values) + amount, dtype_of(element.working))
    moved = np.clip(values + amount.astype(np.float64), element.least, element.most)
    return np.asarray(np.where(amount == 0, values, moved.astype(values.dtype)))


def _total(first: Array | None, second: Array | None) -> Array | None:
    """Beside an infinity or a NaN nothing can be bounded, and so nothing is allowed."""
    parts = [np.where(np.isfinite(part), part, 0) for part in (first, second) if part is not None]
    total = np.asarray(sum(parts))
    return total if total.any() else None
