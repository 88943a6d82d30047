"""Finds a layout or a precision that runs through all of a device's arrays.

Each needs evidence of its own. That the arrays would pass under a flag is none, since a small fault
would too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.elements import F16, Element, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.shapes.findings import Cause
from convir.shapes.layout import Layout
from convir.tools.compare.agreement import shorter_floats
from convir.tools.compare.arrangement import ALIKE, CLEARLY_BETTER, Arranger
from convir.tools.compare.difference import correlation, rms
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.layerwise import Layerwise
from convir.tools.compare.layouts import data_orders, reordered
from convir.tools.compare.names import DeviceArray, DeviceFile
from convir.tools.compare.precision import (
    PRECISIONS,
    TF32,
    coarser,
    epsilon,
    finite,
    float_element,
    rounded_to,
)
from convir.tools.compare.roundoff import is_product
from convir.tools.compare.subgraph import Subgraph

# Through many layers, only the share of an error that comes from the weights can be foreseen.
_FORESEEN, _BEYOND_CHANCE = 0.35, 5
_ENOUGH_VALUES = 4096


class Habit(NamedTuple):
    flag: str
    """`layout` or `precision`, which also names the field of the criteria."""
    setting: str
    words: str

    def cause(self, subject: str) -> Cause:
        message = f"{subject} {self.words}; --{self.flag} {self.setting} accepts that"
        kind = "data-layout" if self.flag == "layout" else "rounding"
        return Cause(kind, message)


def layout_habit(arranger: Arranger, device: DeviceFile) -> Habit | None:
    """`device` has the arrays as they were saved."""
    ranks = Counter(op.conv.result_layout.rank for op in arranger.windows)
    rank = max(ranks, key=ranks.__getitem__, default=0)
    arrays = [own for own in device.arrays if len(static_shape(own.value)) == rank > 2]
    if not arrays:
        return None
    own = arranger.layout_of(arrays[0].value)
    usual = Layout.channels_last(rank - 2), Layout.channels_first(rank - 2)
    others = (reordered(own, order) for order in data_orders(rank, own))
    before = [_likeness(arranger, actual, None) for actual in arrays]
    support = {
        layout: _support(arranger, arrays, before, layout, layout in usual)
        for layout in dict.fromkeys((*usual, *others))
    }
    best = max(support, key=support.__getitem__)
    if not support[best]:
        return None
    words = f"{best}, not {own}" if best != own else f"{best} with its pixels on other axes"
    return Habit("layout", str(best), f"has its arrays as {words}")


def _likeness(arranger: Arranger, actual: DeviceArray, layout: Layout | None) -> float | None:
    """None if the shape does not fit."""
    actual = arranger.array(actual, layout)
    fits = actual.array.shape == static_shape(actual.value) and not actual.doubt
    return arranger.likeness(actual) if fits else None


def _support(
    arranger: Arranger,
    arrays: Sequence[DeviceArray],
    before: Sequence[float | None],
    layout: Layout,
    is_usual: bool,
) -> float:
    """0 if any array speaks against the layout. A fault may leave only shapes to speak for it."""
    support = 0.0
    for actual, old in zip(arrays, before):
        new = _likeness(arranger, actual, layout)
        if new is None:
            if old is not None:
                return 0
        elif old is None:
            support += is_usual + new * (new >= ALIKE)
        elif old >= max(ALIKE, new + CLEARLY_BETTER):
            return 0
        elif new >= max(ALIKE, old + CLEARLY_BETTER) or new > max(
            4 * abs(old), _by_chance(actual.array)
        ):
            support += new
    return support


def _by_chance(array: Array) -> float:
    """No correlation of an unrelated array of this size is higher."""
    return max(_FORESEEN, _BEYOND_CHANCE / sqrt(array.size or 1))


def precision_habit(device: DeviceFile, judged: Layerwise, stated: Element | None) -> Habit | None:
    """Half the arrays that come of a product must show it, and hardly any be right without it."""
    floats = [own for own in device.arrays if float_element(own.array) and not own.doubt]
    arrays = [own for own in floats if own.value in judged.products] or floats
    subgraphs = {actual.name: subgraph for actual, subgraph in judged.wrong}
    wrong = [(own, subgraphs[own.name]) for own in arrays if own.name in subgraphs]
    right = [own for own in arrays if judged.agreements[own.name].matches]
    if not wrong:
        return None
    # Digits say nothing of a device that is right at first, and only saves in a shorter type.
    first = arrays[0]
    only_saves = judged.agreements[first.name].matches and shorter_floats(
        element_of(first.value), first.array
    )
    for precision in PRECISIONS.values():
        if (stated and not coarser(precision, stated)) or _need_no_more(wrong, precision):
            continue
        rounded = {own.name for own in arrays if _has_just(own, precision)}
        # They have the same digits, so only the range of the results tells f16 from tf32.
        if precision == F16 and (
            not rounded or sum(_has_just(own, TF32) for own in arrays) > len(rounded)
        ):
            continue
        if only_saves and not any(_rounds_operands(*pair, precision) for pair in wrong):
            continue
        unrounded = (pair for pair in wrong if pair[0].name not in rounded)
        shown = len(rounded) + sum(_rounds_operands(*pair, precision) for pair in unrounded)
        if 2 * shown >= len(arrays) and shown > 2 * sum(own.name not in rounded for own in right):
            what = "its values" if rounded else "the operands of its products"
            return Habit("precision", precision.name, f"rounds {what} to {precision.name}")
    return None


def _need_no_more(wrong: Sequence[tuple[DeviceArray, Subgraph]], precision: Element) -> bool:
    """Whether the right values have so few digits themselves, as small whole numbers do."""
    rights = (subgraph.golden.values for _, subgraph in wrong)
    return all(_fits(finite(right), precision) for right in rights if float_element(right))


def _fits(values: Array, precision: Element) -> bool:
    return bool((rounded_to(values, precision) == values).all())


def _has_just(actual: DeviceArray, precision: Element) -> bool:
    """Whether the array uses all the digits of the precision, and no more."""
    if not coarser(precision, element_of(actual.value)):
        return False
    values = finite(actual.array.astype(np.float64))
    distinct = np.unique(values[values != 0][:_ENOUGH_VALUES])
    digits = np.frexp(distinct)[0] * 2 / epsilon(precision)
    uses_all = distinct.size > 0 and 3 * np.count_nonzero(digits % 4) > distinct.size
    return bool(uses_all) and _fits(values, precision)


def _rounds_operands(actual: DeviceArray, subgraph: Subgraph, precision: Element) -> bool:
    """Whether the device's error is like that which rounding the factors of each product makes."""

    def narrowed(op: TensorOp, estimate: Estimator, operands: Sequence[Estimate]) -> Estimate:
        factors = (Estimate(rounded_to(own.values, precision)) for own in operands[:2])
        return estimate(op, [*factors, *operands[2:]])

    products = [op for op in subgraph.ops if is_product(op)]
    computes = {
        op: partial(narrowed, op)
        for op in products
        if coarser(precision, element_of(op.operands[0]))
    }
    right = subgraph.golden.values.astype(np.float64)
    if not computes or right.shape != actual.array.shape:
        return False
    foreseen = finite(subgraph.with_changes(computes, {}, with_errors=False).values - right)
    error = finite(actual.array - right)
    is_like = (correlation(foreseen, error) or 0) > min(_by_chance(error), 0.99)
    return is_like and error.size > 3 and 0.5 < rms(error) / (rms(foreseen) or inf) < 4
