"""Golden values, each with how far a correct device's may lie from it.

An op on exact operands has a bound on its error, and the ops that follow value by value carry it
on. Through a second sum a bound would soon outgrow the values, so there the error is measured: the
program runs several times with each op's result perturbed, and the spread gives the tolerance.

The right values are never rounded to a device's precision. Any of them may be, once, so that error
enters where an op computes with the value, or where it is compared. Fused ops only skip some.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from convir.dialect.constants import Array, element_for
from convir.dialect.elements import F32, Element, element_of
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import CastOp, CeilOp, CompareOp, FloorOp, RoundEvenOp
from convir.dialect.ops.reduction import ArgmaxOp, SoftmaxOp
from convir.dialect.ops.scaling import DequantizeOp, QuantizeOp
from convir.tools.compare.difference import distance, rms
from convir.tools.compare.perturbation import RUNS, perturbed, spread
from convir.tools.compare.precision import (
    coarser,
    epsilon,
    finite,
    flushed,
    is_short,
    promoted,
    rounded_to,
    spacing,
)
from convir.tools.compare.roundoff import Arithmetic, Roundoff, is_sum, roundoff, rounds
from convir.tools.run.stepwise import Runner

_Function: TypeAlias = Callable[[Sequence[Array]], Array]

# A bound takes the errors of operands to be unrelated, so it is carried through only so many ops.
_LONGEST_CARRY = 16
# Before it is rounded, a sample is moved by this many ulps of the values' typical size. A device
# may flip any value that lies near a tie, and chance would flip too few of those in a few samples.
_NUDGE_ULPS = 1024
# Quantising kernels regroup their scales and zero points, in f32 and at the size of the range.
_QUANTIZER_ULPS = 4 * 256


class Uncertainty(NamedTuple):
    """Its two functions do their work once, and only if they are asked."""

    tolerance: Callable[[], Array]
    samples: Callable[[], Sequence[Array]]
    """The values in each perturbed run."""
    coarse: bool
    """Whether something on the way was rounded to an integer or to 16 bits."""
    measured: bool = False
    carried: int = 0
    """How many ops the tolerance has come through."""
    stored: bool = False
    """It is just that one rounding to the device's precision."""


class Estimate(NamedTuple):
    values: Array
    error: Uncertainty | None = None
    """None if every value is exact."""

    def rearranged(self, move: Callable[[Array], Array]) -> Estimate:
        if (error := self.error) is None:
            return Estimate(move(self.values))
        tolerance = cache(lambda: move(error.tolerance()))
        samples = cache(lambda: [move(sample) for sample in error.samples()])
        return Estimate(move(self.values), error._replace(tolerance=tolerance, samples=samples))


class Estimator(NamedTuple):
    run: Runner
    random: np.random.Generator
    with_errors: bool = True
    """Without it, every value counts as exact, which takes a tenth of the time."""
    fixed_bits: bool = False
    """Arithmetic on exact floats must round as IEEE 754 says, as on the way to an integer."""
    precision: Element | None = None
    """What the device rounds its operands and results to."""

    def __call__(self, op: TensorOp, operands: Sequence[Estimate]) -> Estimate:
        arrays, function = [operand.values for operand in operands], partial(self.run, op)
        values = function(arrays)
        if not self.with_errors or not values.size:
            return Estimate(values)
        computes = rounds(op) or _jumps(op) or isinstance(op, DequantizeOp)
        if is_sum(op):  # Its `roundoff` has the rounding of its operands.
            operands = [Estimate(own.values) if _is_stored(own) else own for own in operands]
        elif computes:
            read = {id(own): self._as_read(own) for own in operands}
            operands = [read[id(own)] for own in operands]
        if isinstance(op, QuantizeOp):
            operands = _with_quantizer_error(operands)
        errors = [operand.error for operand in operands if operand.error]
        is_fixed = self.fixed_bits and isinstance(op, Arithmetic) and not errors
        own = None
        if rounds(op) and not is_fixed:
            own = cache(partial(roundoff, self.run, op, arrays, values, self.precision))
        if not (errors or own):
            return Estimate(values)

        def samples() -> list[Array]:
            results = _samples(function, operands, _jumps(op)) if errors else [values] * RUNS
            return perturbed(results, own(), self.random) if own else results

        def tolerance() -> Array:
            inherited = self._inherited(op, operands, values) if errors else 0
            return np.asarray(inherited + (own().bound if own else 0))

        coarse = is_short(element_of(op.result)) or any(error.coarse for error in errors)
        coarse |= _jumps(op) and not isinstance(op, CompareOp)
        coarse |= coarser(self.precision, element_of(op.result).working) not in (None, F32)
        if _must_measure(op, errors):
            found = samples()
            measure = cache(partial(spread, values, found))
            return Estimate(values, Uncertainty(measure, found.copy, coarse, measured=True))
        stored = not computes and all(error.stored for error in errors)
        carried = _carried(tolerance, samples, coarse, errors)
        return Estimate(values, carried._replace(stored=stored))

    def within(self, values: Array, bound: Array, stored: bool = False) -> Estimate:
        """Values that were rounded to a short float from ones that are not known."""
        error = Roundoff(bound, np.where(values == 0, 0, finite(bound) / 2))
        samples = cache(partial(perturbed, [values] * RUNS, error, self.random))
        return Estimate(values, Uncertainty(lambda: bound, samples, coarse=True, stored=stored))

    def widened(self, estimate: Estimate, slack: Array) -> Estimate:
        """With a further error, for a value that a device may get by another formula."""
        values, error = estimate.values, estimate.error or _no_error(estimate.values)
        if not (self.with_errors and values.size):
            return estimate
        own = Roundoff(slack, slack / 4)
        tolerance = cache(lambda: error.tolerance() + slack)
        samples = cache(lambda: perturbed(error.samples(), own, self.random))
        return Estimate(values, error._replace(tolerance=tolerance, samples=samples, stored=False))

    def rounded(self, function: _Function, operands: Sequence[Estimate]) -> Estimate:
        """For a monotonic function that rounds, and makes no other error."""
        values = function([operand.values for operand in operands])
        errors = [operand.error for operand in operands if operand.error]
        if not (self.with_errors and errors):
            return Estimate(values)
        tolerance = partial(_carry, function, operands, values)
        return Estimate(
            values, _carried(tolerance, partial(_samples, function, operands, True), True, errors)
        )

    def _as_read(self, operand: Estimate) -> Estimate:
        """Rounded to the device's precision, and with its subnormal values flushed, or neither."""
        (values, error), element = operand, element_for(operand.values.dtype)
        precision = coarser(self.precision, element)
        if not element.is_float or _is_stored(operand) or (error and not precision):
            return operand
        narrow = partial(rounded_to, element=precision or element)
        moves = values != (0 if error else flushed(narrow(values), precision or element))
        if not (moves := moves & np.isfinite(values)).any():
            return operand
        error = error or _no_error(values)
        samples = error.samples
        error = error._replace(samples=lambda: [narrow(sample) for sample in samples()])
        slack = np.where(moves, spacing(values, precision or element), 0)
        return self.widened(Estimate(values, error), slack)

    def _inherited(self, op: TensorOp, operands: Sequence[Estimate], values: Array) -> Array:
        """What the op makes of its operands' tolerances."""
        first, error = operands[0]
        if isinstance(op, SoftmaxOp) and error:
            return _through_softmax(promoted(first), error.tolerance(), op.along)
        if isinstance(op, ArgmaxOp) and error:
            scores, tolerance, axis = promoted(first), error.tolerance(), op.along
            rivals = scores + tolerance >= (scores - tolerance).max(axis, keepdims=True)
            places = np.indices(scores.shape, sparse=True)[axis] - np.expand_dims(values, axis)
            return np.asarray(np.abs(places * rivals).max(axis), np.float64)
        wide = element_of(op.result).working
        return _carry(lambda arrays: self.run(op, [*map(promoted, arrays)], wide), operands, values)


Compute: TypeAlias = Callable[[Estimator, Sequence[Estimate]], Estimate]
"""What stands in for an op that a device computes otherwise."""


def _through_softmax(scores: Array, tolerance: Array, axis: int) -> Array:
    """A share moves furthest when its score goes one way, and all the others the other."""
    scores = scores.astype(np.float64) - scores.max(axis, keepdims=True)

    def shares(way: int) -> Array:
        own, rivals = np.exp(scores + way * tolerance), np.exp(scores - way * tolerance)
        return own / (own + np.maximum(rivals.sum(axis, keepdims=True) - rivals, 0))

    right = shares(0)
    return np.nan_to_num(np.maximum(shares(1) - right, right - shares(-1)), nan=1.0)


def _is_stored(estimate: Estimate) -> bool:
    return estimate.error is not None and estimate.error.stored


def _must_measure(op: TensorOp, errors: Sequence[Uncertainty]) -> bool:
    if not errors:
        return False
    # As in a residual sum or a norm, where both operands hold the same earlier errors.
    joins = isinstance(op, Arithmetic) and len(errors) > 1 and any(own.measured for own in errors)
    is_far = max(error.carried for error in errors) >= _LONGEST_CARRY and not _jumps(op)
    return is_sum(op) or joins or is_far


def _jumps(op: TensorOp) -> bool:
    """Whether the smallest change of a float operand can change the result by a whole step."""
    if isinstance(op, CastOp):
        return element_of(op.input).is_float and not element_of(op.result).is_float
    return isinstance(op, QuantizeOp | FloorOp | CeilOp | RoundEvenOp | CompareOp | ArgmaxOp)


def _carried(
    tolerance: Callable[[], Array],
    samples: Callable[[], Sequence[Array]],
    coarse: bool,
    earlier: Sequence[Uncertainty],
) -> Uncertainty:
    measured = any(error.measured for error in earlier)
    carried = max((error.carried + 1 for error in earlier), default=0)
    return Uncertainty(cache(tolerance), cache(samples), coarse, measured, carried)


def _no_error(values: Array) -> Uncertainty:
    return Uncertainty(partial(np.zeros, values.shape), lambda: [values] * RUNS, coarse=False)


def _with_quantizer_error(operands: Sequence[Estimate]) -> Sequence[Estimate]:
    """Where no quotient needed all its bits, nothing was rounded, and a tie is a true one."""
    (values, error), scale = operands[0], promoted(operands[1].values)
    quotients = np.asarray(promoted(values) / scale, np.float32)
    if error is None and not (quotients.view(np.uint32) & 7).any():
        return operands
    slack = np.broadcast_to(_QUANTIZER_ULPS * epsilon(F32) * np.abs(scale), quotients.shape)
    error = error or _no_error(values)
    return [
        Estimate(values, error._replace(tolerance=lambda: error.tolerance() + slack)),
        *operands[1:],
    ]


def _samples(function: _Function, operands: Sequence[Estimate], jumps: bool) -> list[Array]:
    columns: list[Sequence[Array]] = []
    for values, error in operands:
        column = error.samples() if error else [values] * RUNS
        element = element_for(values.dtype)
        if error and jumps and element.is_float:
            nudge = _NUDGE_ULPS * epsilon(element.working) * rms(finite(promoted(values)))
            ways = _ways(values.shape)
            column = [
                np.asarray(promoted(sample) + ways * (nudge * (-1) ** run), values.dtype)
                for run, sample in enumerate(column)
            ]
        columns.append(column)
    return [function(arrays) for arrays in zip(*columns)]


def _ways(shape: tuple[int, ...]) -> Array:
    """1 or -1 for each value, so that the flips of one sample do not all lean one way."""
    return np.random.default_rng(0).integers(0, 2, shape, np.int8) * np.float32(2) - 1


def _carry(function: _Function, operands: Sequence[Estimate], values: Array) -> Array:
    """How far the result moves when each operand in turn goes to the ends of its tolerance."""
    total = np.zeros(values.shape)
    # One value may be two operands, as in the test for a NaN.
    for own, error in {id(operand): operand for operand in operands}.values():
        if error is not None:
            ends = (_moved(own, amount) for amount in (-error.tolerance(), error.tolerance()))
            low, high = (
                function([end if array is own else array for array, _ in operands]) for end in ends
            )
            total += np.maximum(distance(values, low), distance(values, high))
    return total


def _moved(values: Array, amount: Array) -> Array:
    element = element_for(values.dtype)
    if element.is_float:
        wide = promoted(values)
        return np.asarray(wide + amount, wide.dtype)
    whole = np.trunc(amount.astype(np.float64))
    moved = np.clip(values + whole, element.least, element.most)
    return np.asarray(np.where(whole == 0, values, moved.astype(values.dtype)))
