"""Puts mistakes in the place of a subgraph's ops, so that they are judged as a device is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from convir.dialect.constants import Array, element_for
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.window import WindowOp
from convir.tools.compare.causes.guess import Guess, Mistake
from convir.tools.compare.causes.layer import arranged, layer_of
from convir.tools.compare.causes.scene import Head
from convir.tools.compare.causes.tail import Step, affine
from convir.tools.compare.causes.variants import Compute
from convir.tools.compare.difference import distance, rms
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.precision import finite, magnitudes


def mistaken_layer(op: WindowOp, head: Head, mistakes: Sequence[Mistake]) -> Compute:
    """The op's sums with these mistakes, and with errors as large as those of the right ones."""
    changes = {name: new for own in mistakes for name, new in own.layer.items()}

    def compute(estimate: Estimator, operands: Sequence[Estimate]) -> Estimate:
        arrays, (right, error) = [own.values for own in operands], estimate(op, operands)
        own = layer_of(op, arrays)
        layer = head.layer._replace(input=own.input, filter=own.filter)._replace(**changes)
        places = arranged(np.arange(right.size).reshape(right.shape), op.conv.result_layout, "N.C")
        sums = layer.sums(np.arange(right.size // len(layer.filter)))
        sums += sum(bias.astype(np.float64).ravel() for bias in arrays[2:])
        values = _scattered(sums, places, right)
        if layer.undone is not None and values.dtype.kind == "i":
            # Integers cannot hold a sum that has been scaled for the division after it.
            return _widened(estimate, Estimate(values), (values != right) * 1.0)
        if error is None:
            return Estimate(values)

        def tolerance() -> Array:
            usual = rms(finite(own := error.tolerance()))
            share = min(usual / (rms(finite(right.astype(np.float64))) or 1), 2**-7)
            return np.maximum(own, usual) + share * magnitudes(values)

        samples = cache(lambda: [values + (sample - right) for sample in error.samples()])
        return Estimate(values, error._replace(tolerance=cache(tolerance), samples=samples))

    return compute


def rebuilt(guess: Guess, start: Estimate | None, share: float) -> dict[TensorOp, Compute]:
    """`start` is the first stage, if it is known. A float is rounded by `share` of its size."""
    scene, stages = guess.scene, guess.scene.stages
    rows, results = np.flatnonzero((scene.places >= 0).all(1)), {0: start}

    def applied(
        estimate: Estimator, given: Estimate, step: Step, source: int, at: int, like: Array
    ) -> Estimate:
        def forward(arrays: Sequence[Array], way: int = 0) -> Array:
            values = arrays[0].ravel()[stages[source].places[rows]].astype(np.float64)
            values = step.forward(values + way * step.slack, rows)
            return _scattered(values, stages[at].places[rows], like)

        result = estimate.rounded(forward, [given])
        ways = (-1, 1) if np.any(step.slack) else ()
        slack = sum(distance(forward([given.values], way), result.values) for way in ways)
        own = np.zeros(like.shape) if stages[at].is_whole else share * magnitudes(result.values)
        return _widened(estimate, result, own + slack)

    def compute(
        op: TensorOp, ats: list[int], estimate: Estimator, operands: Sequence[Estimate]
    ) -> Estimate:
        first, last = ats[0], ats[-1]
        if op is scene.op and scene.op and scene.head and any(own.layer for own in guess.mistakes):
            result = mistaken_layer(scene.op, scene.head, guess.mistakes)(estimate, operands)
        else:
            result = estimate(op, operands)
        like, steps = (
            result.values,
            [step for key, step in guess.steps.items() if (first, 0) < key < (last + 1, 0)],
        )
        if first and (first, 0) in guess.changed and (given := results[first - 1]):
            result = applied(estimate, given, guess.changed[first, 0], first - 1, first, like)
        if first < last and scene.bias is not None:
            steps.insert(0, affine(1, -scene.bias))
        for step in steps if any(at in ats for at, _ in guess.changed) else ():
            result = applied(estimate, result, step, last, last, like)
        results[last] = result
        return result

    found: dict[TensorOp, list[int]] = {}
    for at, stage in list(enumerate(stages))[start is not None :]:
        op = stage.value.owner
        assert isinstance(op, TensorOp)
        found.setdefault(op, []).append(at)
    return {op: partial(compute, op, ats) for op, ats in found.items()}


def _widened(estimate: Estimator, result: Estimate, slack: Array) -> Estimate:
    """A slack may flip an integer that is rounded later, as a float's error does."""
    values, error = estimate.widened(result, slack) if slack.any() else result
    return Estimate(values, error and error._replace(coarse=True))


def _scattered(values: Array, places: Array, like: Array) -> Array:
    if not (element := element_for(like.dtype)).is_float:
        values = np.trunc(values + np.copysign(0.5 + 1e-9, values))
        values = np.nan_to_num(values).clip(element.least, element.most)
    result = np.array(like, order="C")
    result.reshape(-1)[places.ravel()] = values.ravel()
    return result
