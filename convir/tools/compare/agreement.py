"""Whether one array of a device is right, is wrong, or cannot be judged."""

from __future__ import annotations

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array, element_for
from convir.dialect.elements import F32, Element
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.difference import Difference, correlation, distance, measure, rms
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.precision import (
    coarser,
    epsilon,
    finite,
    float_element,
    least_normal,
    magnitudes,
    rounded_to,
    spacing,
)
from convir.tools.compare.roundoff import APPROXIMATION_ULPS

# However wide the tolerance, a larger share of error is no match. The second holds for values that
# went through 16-bit floats or were quantised.
_FINE_SHARE, _COARSE_SHARE = 0.005, 0.1
_PEAK_TO_RMS = 6
# The share of values that may be far off under a narrow tolerance, as at the ties of an argmax.
_FEW = 0.02
# Beside values so many times as large, as those of a mask are, the others are judged on their own.
_DWARFING = 1000
# Whatever correlation the user accepts, a mistake must reach this one to count as the cause.
_TELLING_PCC = 0.999


class Agreement(NamedTuple):
    difference: Difference | None
    """None if the shapes differ."""
    doubt: str | None = None
    """Why the array cannot be judged."""
    tolerance: float = 0.0
    size: float = 0.0
    """The root mean squares of the tolerance and of the right values."""
    pcc: float | None = None

    @property
    def differs(self) -> bool:
        return self.difference is None or self.difference.differing > 0

    @property
    def matches(self) -> bool:
        return self.doubt is None and not self.differs

    @property
    def is_wrong(self) -> bool:
        return self.doubt is None and self.differs


def agreement_of(
    golden: Estimate, actual: Array, criteria: Criteria, negligible: float, is_variant: bool = False
) -> Agreement:
    """An error up to `negligible` never counts as large, even if the right values are 0."""
    values, element = golden.values, element_for(golden.values.dtype)
    if values.shape != actual.shape:
        return Agreement(None)
    if precision := coarser(criteria.rounding, element):
        overflowed = np.isinf(actual) & (rounded_to(values, precision) == actual)
        values = np.where(overflowed, actual.astype(values.dtype), values)
    sizes = np.abs(finite(values.astype(np.float64)))
    tolerance = np.asarray(inf)
    if criteria.derives_tolerance:
        tolerance = _tolerance(golden, actual, precision)
    if override := criteria.tolerance:
        tolerance = override.absolute + override.relative * sizes
    if criteria.pcc is not None:
        tolerance = np.minimum(tolerance, _by_correlation(values, actual, criteria.pcc, is_variant))
    difference = measure(values, actual, tolerance)
    agreement = Agreement(difference, None, rms(tolerance), _size(values))
    if agreement.differs:
        return agreement._replace(doubt=_other_encoding(values, actual))
    if values.size and np.isnan(values).all():
        return agreement._replace(doubt="every right value is NaN, which hides any fault")
    coarse = shorter_floats(element, actual) or (golden.error and golden.error.coarse)
    coarse = coarse or precision not in (None, F32)
    share = _COARSE_SHARE if coarse else _FINE_SHARE
    if not criteria.derives_tolerance:
        return agreement
    if (small := _dwarfed(sizes)).any():
        error, size = rms(finite(distance(values, actual))[small]), rms(sizes[small])
        # The tails of a sigmoid or a softmax are only as exact as values near 1.
        unit = min(agreement.size, 1) * (share if coarse else _DWARFING * epsilon(F32))
        if error > max(2 * share * size, unit):
            return agreement._replace(doubt=_too_far(error, size, rms(tolerance[small])))
    if difference.largest_error <= negligible:
        return agreement
    # A few huge values must not make light of the errors of all the others.
    usual = min(agreement.size, _typical(sizes) or agreement.size)
    far = distance(values, actual) > _PEAK_TO_RMS * share * np.maximum(sizes, usual)
    is_near = difference.rms_error <= share * agreement.size and not far.any()
    if is_near or (agreement.tolerance <= share * agreement.size and far.mean() <= _FEW):
        return agreement
    doubt = _too_far(difference.rms_error, agreement.size, agreement.tolerance)
    return agreement._replace(doubt=doubt)


def _by_correlation(values: Array, actual: Array, least: float, is_variant: bool) -> float:
    """A tolerance that some value exceeds just if the correlation is too low.

    Constant values have none, and may be off by the same share of their size. A variant must also
    have the device's scale and offset, which a correlation ignores.
    """
    least = max(least, _TELLING_PCC) if is_variant else least
    numbers, gap = values[np.isfinite(values)].astype(np.float64), distance(values, actual)
    size = (float(numbers.std()) if np.ptp(numbers) else rms(numbers)) if numbers.size else 0.0
    allowed, found = sqrt(1 - least**2) * size, correlation(values, actual)
    if found is None or (is_variant and rms(gap) > allowed):
        return allowed
    return float(gap.max(initial=0)) if found >= least else min(allowed, 0.999 * float(gap.max()))


def _too_far(error: float, size: float, tolerance: float) -> str:
    return (
        f"the device is {error:.2g} from values of about {size:.2g}, but rounding alone may move "
        f"them by {tolerance:.2g}; give more of its intermediate values, named as by "
        "'convir run --all'"
    )


def _dwarfed(sizes: Array) -> Array:
    """A mask of the values that are far smaller than the array's large ones, if they are many."""
    small = (sizes > 0) & (sizes < rms(sizes) / _DWARFING)
    return small & (small.sum() > _FEW * small.size)


def shorter_floats(own: Element, actual: Array) -> Element | None:
    """The element of a device's floats, if it has fewer digits than the value's own."""
    return coarser(float_element(actual), own)


def _tolerance(golden: Estimate, actual: Array, precision: Element | None) -> Array:
    """No float is held to less than a few ulps of the tensor's typical large value."""
    values, element = golden.values, element_for(golden.values.dtype)
    tolerance = golden.error.tolerance() if golden.error else np.zeros(values.shape)
    tolerance = np.where(np.isnan(tolerance), np.inf, tolerance)
    saved = shorter_floats(element, actual)
    if saved:
        tolerance = np.where(np.isinf(values.astype(actual.dtype)), np.inf, tolerance)
    for shorter in {saved, precision}:
        tolerance = tolerance + (spacing(values, shorter) if shorter else 0)
    if not element.is_float:
        saved = float_element(actual)
        lost = distance(values, values.astype(actual.dtype)) if saved else 0
        return np.floor(tolerance) + lost
    sizes = magnitudes(values).astype(np.float64)
    may_flush = sizes - tolerance < max(
        least_normal(own) for own in (element, saved, precision) if own
    )
    tolerance = np.where(may_flush, np.maximum(tolerance, sizes), tolerance)
    typical, small = _typical(sizes), _dwarfed(sizes)
    if small.any():
        own = min(typical, max(_typical(sizes[small]), 1))
        typical = np.where(small | (sizes == 0), own, typical)
    least = APPROXIMATION_ULPS * epsilon(element.working) * typical
    return np.where(np.isfinite(values), np.maximum(tolerance, least), 0)


def _typical(sizes: Array) -> float:
    return float(np.percentile(sizes[sizes > 0], 90)) if sizes.any() else 0.0


def _size(values: Array) -> float:
    """Integers may lie around a zero point, so only how they vary counts."""
    numbers = finite(values.astype(np.float64))
    varies = values.dtype.kind in "iu" and values.size and numbers.std()
    return float(varies) or rms(numbers)


def _other_encoding(values: Array, actual: Array) -> str | None:
    """Numbers of another kind that differ may stand for the right ones."""
    element = element_for(values.dtype)
    holds = f"it holds {actual.dtype} where the program has {element.name}, so it may be"
    if element.is_float:
        return None if float_element(actual) else f"{holds} quantised, or the bits of floats"
    if float_element(actual):
        return f"{holds} dequantised" if (finite(actual.astype(np.float64)) % 1).any() else None
    if actual.itemsize == values.itemsize and {actual.dtype.kind, values.dtype.kind} == {"i", "u"}:
        return f"{holds} the same bits, or have another zero point"
    return None
