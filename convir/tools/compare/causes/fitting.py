"""Least squares against bounds, and numbers in words."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array
from convir.tools.compare.precision import finite

_MOST_SHOWN = 4
_DEVIATIONS = 4
_POWERS = 10.0 ** np.arange(-6, 12)


class Target(NamedTuple):
    """The middle of each value's bounds, and a weight that is 0 where they are open."""

    middle: Array
    weights: Array
    width: float

    def centred(self, values: Array) -> Array:
        """Less each channel's mean. Rows and channels are the last axes."""
        shares = np.square(self.weights)
        means = (values * shares).sum(-2, keepdims=True) / (shares.sum(0) + 1e-30)
        return values - means


def target_of(bounds: Array) -> Target:
    widths = np.abs(bounds[1] - bounds[0])
    is_known = np.isfinite(widths)
    usual = float(widths[is_known].mean()) if is_known.any() else 0.0
    weights = np.where(is_known, 1 / (1 + widths / (usual or 1)), 0)
    return Target(np.where(is_known, bounds.mean(0), 0), weights, usual)


def outside(values: Array, bounds: Array) -> float:
    """How far the values are from their bounds in all."""
    gaps = np.maximum(np.maximum(bounds[0] - values, values - bounds[1]), 0)
    return float(np.sqrt(np.nan_to_num(gaps)).sum())


class Factor(NamedTuple):
    value: Array
    slack: Array
    """What its uncertainty may do to the values of each channel."""


def factor(base: Array, term: Array, bounds: Array, shared: bool, centred: bool = False) -> Factor:
    """The `f` of each channel, or of all, that brings `base + f * term` within the bounds, or near.

    It is the shortest decimal that the values allow. `centred` ignores each channel's offset.
    """
    axis = None if shared else 0
    target, base, term = target_of(bounds), finite(base), finite(term)
    gap, slope = target.middle - base, term
    if centred:
        gap, slope = target.centred(gap), target.centred(slope)
    gap, slope = gap * target.weights, slope * target.weights
    norm, count = np.square(slope).sum(axis), np.count_nonzero(slope, axis)
    best = finite((gap * slope).sum(axis) / norm)
    variance = np.square(gap - best * slope).sum(axis) / np.maximum(np.count_nonzero(gap, axis), 1)
    doubt = _DEVIATIONS * np.sqrt(variance / norm) + 1e-7 * np.abs(best)
    doubt = np.where(count > _DEVIATIONS, doubt, inf)
    ends = np.sort((bounds - base) / term, 0)
    low, high = np.where(term, ends[0], -inf).max(axis), np.where(term, ends[1], inf).min(axis)
    is_met = (low <= high) & (not centred)
    unit = target.width / np.abs(term).max(axis)
    # At a bound itself, a value may round either way.
    margin = finite(np.minimum(high - low, unit)) / 100
    needs_none = (low <= unit / 100) & (high >= -unit / 100) & (not centred)
    low, high = low + margin, high - margin
    best = np.where(is_met, np.clip(best, low, high), best)
    near = np.where(is_met | np.isfinite(doubt), doubt, 1e-6 * np.abs(best))
    # Rounded weights err alike all along a border, which the scatter does not show.
    near = np.where(is_met & shared, np.maximum(near, unit / 16), near)
    low, high = np.where(is_met, low, -inf), np.where(is_met, high, inf)
    value = shortest(best, np.maximum(best - near, low), np.minimum(best + near, high))
    # Among many channels, some lean by chance.
    is_slight = np.abs(best) < np.maximum(2 * doubt, unit / 8)
    value = np.where(is_slight & needs_none, 0, value)
    slack = np.minimum(finite(doubt * np.abs(term).max(0)), target.width / 4)
    return Factor(value, np.where(value == 0, 0, slack))


def shortest(best: Array | float, low: Array | float, high: Array | float) -> Array:
    """The decimal with the fewest digits between the two, near `best`."""
    powers = _POWERS.reshape(-1, *(1,) * np.ndim(best))
    choices = np.concatenate([np.zeros((1, *np.shape(best))), np.rint(best * powers) / powers])
    fits = (low <= choices) & (choices <= high)
    first = np.take_along_axis(choices, fits.argmax(0)[None], 0)[0]
    return np.where(fits.any(0), first, best) + 0.0


def solved(terms: Array, gaps: Array) -> Array:
    """The least weights of the terms, which lie along the last axis but one, that give the gaps."""
    products = (terms @ terms.swapaxes(-1, -2)).astype(np.float64)
    ridge = 1e-6 * np.einsum("...ii->...i", products).mean(-1) + 1e-30
    products += ridge[..., None, None] * np.eye(products.shape[-1])
    return finite(np.linalg.solve(finite(products), finite(terms @ gaps[..., None]))[..., 0])


def runs_of(indices: Array) -> list[Array]:
    return np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)


def show_indices(noun: str, indices: Array) -> str:
    """Such as "channels 3 and 8 to 15"."""
    runs, steps = runs_of(indices), set(np.diff(indices).tolist())
    if len(runs) > _MOST_SHOWN and len(steps) == 1:
        return f"{noun}s {indices[0]}, {indices[1]}, ... {indices[-1]}"
    spans = (f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    count = f" ({len(indices)} in all)" if len(runs) > _MOST_SHOWN else ""
    return f"{noun}{'s' * (len(indices) > 1)} {show_some(spans)}{count}"


def show_some(words: Iterable[str]) -> str:
    *first, last = words
    if len(first) >= _MOST_SHOWN:
        return f"{', '.join(first[:_MOST_SHOWN])}, ..."
    return f"{', '.join(first)} and {last}" if first else last
