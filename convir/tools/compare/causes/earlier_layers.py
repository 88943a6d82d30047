"""Mistakes in a layer that other layers follow, so that its own values cannot be told.

Each is judged by running the rest. Numbers are fitted from how each moves the result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ClampOp, LeakyReluOp, ReluOp, SigmoidOp, TanhOp
from convir.dialect.ops.window import WindowOp
from convir.tools.compare.causes import sum_mistakes, tap_mistakes, window_mistakes
from convir.tools.compare.causes.fitting import solved
from convir.tools.compare.causes.guess import Mistake
from convir.tools.compare.causes.layer import Layer
from convir.tools.compare.causes.rebuilding import mistaken_layer
from convir.tools.compare.causes.scene import Head, head_of
from convir.tools.compare.causes.tail import activation_name
from convir.tools.compare.causes.variants import OpVariant
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.precision import finite
from convir.tools.compare.subgraph import Subgraph

_SECANTS = 5
_MOST_VALUES = 1 << 14


def listed_variants(subgraph: Subgraph, op: TensorOp) -> Iterator[OpVariant]:
    if isinstance(op, ReluOp | ClampOp | LeakyReluOp | SigmoidOp | TanhOp):
        message = f"the device leaves out the {activation_name(op)}"
        yield OpVariant("activation", message, _skipped)
    if isinstance(op, WindowOp) and (head := head_of(op, subgraph)):
        yield from _variants(op, head, window_mistakes.listed(head))


def _skipped(_: Estimator, operands: Sequence[Estimate]) -> Estimate:
    return operands[0]


def fitted_variants(
    subgraph: Subgraph, actual: Array, affords: Callable[[TensorOp, int], bool], op: TensorOp
) -> Iterator[OpVariant]:
    """`affords` says whether the ops from this one on may run so many more times."""
    if not isinstance(op, WindowOp) or not affords(op, 0) or not (head := head_of(op, subgraph)):
        return
    layer, right = head.layer, subgraph.golden.values.astype(np.float64).ravel()
    places = np.random.default_rng(0).permutation(right.size)[:_MOST_VALUES]

    def change(values: Array) -> Array:
        return finite(values.ravel()[places] - right[places])

    def effect(**fields: object) -> Array:
        compute = mistaken_layer(op, head, [Mistake((), fields)])
        return change(subgraph.with_changes({op: compute}, {}, with_errors=False).values)

    def losses(count: int, without: Callable[[Array], Array]) -> Array:
        """How often each of so many parts is taken off the sum."""
        if not 1 < count < len(places) / 2 or not affords(op, count):
            return np.zeros(count)
        return np.rint(
            solved(np.stack([without(1 - own) for own in np.eye(count)]), change(actual))
        )

    found: list[Mistake] = []
    if window_mistakes.is_padded(layer) and affords(op, 2 * _SECANTS):
        found += _padding(layer, lambda fill: effect(fill=fill) - change(actual))
    if layer.kind == "conv":
        window = layer.window
        lost = losses(len(window.numbers), lambda own: effect(moved=window._replace(weights=own)))
        found += tap_mistakes.reweighted(layer, 1 - lost)
        if (lost := losses(layer.input.shape[-1], lambda own: effect(kept=own)) > 0).any():
            found.append(sum_mistakes.without_channels(lost))
    yield from _variants(op, head, found)


def _padding(layer: Layer, miss: Callable[[float], Array]) -> Iterator[Mistake]:
    fill, step = 0.0, float(finite(layer.input).std()) or 1.0
    for _ in range(_SECANTS):
        slope = (miss(fill + step) - (here := miss(fill))) / step
        move = -float(finite(slope @ here / (slope @ slope)))
        fill, step = fill + move, max(abs(move), step / 8)
    for digits in (2, 3, 6) if 0 < abs(fill) < inf else ():
        yield window_mistakes.filled(layer, float(f"{fill:.{digits}g}"))


def _variants(op: WindowOp, head: Head, mistakes: Iterable[Mistake]) -> Iterator[OpVariant]:
    for own in (own for own in mistakes if len(own.causes) == 1):
        is_alike = own.layer.keys() <= {"fill", "gaps", "divisor"}
        yield OpVariant(*own.causes[0], mistaken_layer(op, head, [own]), None if is_alike else "")
