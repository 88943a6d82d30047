"""Narrows a difference down to the first value that has it.

A wrong value holds nothing by which to find its partner. But what the second program makes of it
does: if the first program's later ops, run on a candidate, give the second's later values, that
candidate is the partner.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import BroadcastOp
from convir.tools.diff.arrangement import Arrangement, arrangements, probed, reshape
from convir.tools.diff.judging import Gap, Sides
from convir.tools.diff.pairing import Contents, Pair, apart
from convir.tools.diff.trace import Layer, Move, unmoved
from convir.tools.run.stepwise import downstream

_Copy = Move | PadOp | SliceOp | ConcatOp | BroadcastOp

_MOST_GUESSES, _MOST_LAYOUTS, _MOST_STEPS = 600, 4, 96
# A candidate lies behind at most so many convolutions, pools and products.
_DEEPEST = 2
_CLEARLY = 4
# A sample's correlation beyond this is no chance.
_CORRELATED = 0.25
_UNPROVEN, _CONTENT, _LAYOUT = range(3)


class _Guess(NamedTuple):
    before: SSAValue
    after: SSAValue
    is_extra: bool
    """The first value has a partner already, to which the second program does something more."""


def first_wrong(gap: Gap) -> Pair | None:
    """The earliest pair in the gap from which the second program goes on as the first does."""
    sides, later = gap.sides, dict[SSAValue, Contents]()
    for guess in islice(_guesses(gap), _MOST_GUESSES):
        if guess.after not in later:
            later[guess.after] = _later(sides, guess.after)
        best = None
        for arrange in _layouts(sides, guess):
            pair = Pair(guess.before, guess.after, arrange)
            proof = _proof(sides, pair, later[guess.after], guess.is_extra)
            if proof == _LAYOUT:
                return pair
            best = best or (pair if proof else None)
        if best:
            return best
    return None


def is_borne_out(sides: Sides, pair: Pair) -> bool:
    return _proof(sides, pair, _later(sides, pair.after), False) > _UNPROVEN


def _later(sides: Sides, value: SSAValue) -> Contents:
    graph, _, values = sides.after
    reached = downstream([value], graph.ops) - {value}
    return Contents(values, (op.result for op in graph.ops if op.result in reached))


def first_layers(gap: Gap) -> Pair | None:
    """Where nothing bears a guess out: the first layers, if both gaps have the same run of them.

    Each is taken with what follows it value by value, since a bias or a norm may be folded in.
    """
    ours, theirs = gap.ops, gap.sides.after.between(gap.starts, gap.pair.after)
    layers = [[op for op in ops if isinstance(op, Layer)] for ops in (ours, theirs)]
    if len(layers[0]) != len(layers[1]) or not layers[0]:
        return None
    if any(own.name != other.name for own, other in zip(*layers)):
        return None
    before, after = _end_of(layers[0][0], ours), _end_of(layers[1][0], theirs)
    if before is unmoved(gap.target) or (len(layers[0]) == 1 and gap.pair.arrange):
        return None
    found = next(_layouts(gap.sides, _Guess(before, after, False)), None)
    return Pair(before, after, found)


def _end_of(layer: TensorOp, ops: Sequence[TensorOp]) -> SSAValue:
    tail, last = {layer.result}, layer.result
    for op in ops:
        if not tail.isdisjoint(op.operands):
            if not isinstance(op, ElementwiseOp | Move):
                break
            tail.add(op.result)
            last = op.result
    return unmoved(last)


def _guesses(gap: Gap) -> Iterator[_Guess]:
    """The nearest to the earlier pairs first."""
    before, after = gap.sides.before.values, gap.sides.after.values
    their_ops = gap.sides.after.between(gap.starts, gap.pair.after)
    ours, theirs = _depths(gap.ops), _depths(their_ops)
    starts = [own for op in (*gap.ops, *their_ops) for own in op.operands]
    # The second program may lack an op, and then its partner is a value that has one already.
    theirs |= {own: 0 for own in starts if own in gap.starts or own in gap.sides.after.graph.inputs}
    extra = {own: 0 for own in starts if own in gap.earlier}
    guesses = [
        (depth + other_depth, _Guess(value, other, value in extra))
        for value, depth in (extra | ours).items()
        for other, other_depth in theirs.items()
        if before[value].size == after[other].size > 0
        and element_of(value).is_float == element_of(other).is_float
        and value is not gap.pair.before
        and isinstance(value.owner, Move) == isinstance(other.owner, Move)
        and not (value in extra and (other_depth or other in gap.starts))
    ]
    return (guess for _, guess in sorted(guesses, key=lambda own: own[0]))


def _depths(ops: Sequence[TensorOp]) -> dict[SSAValue, int]:
    depths: dict[SSAValue, int] = {}
    for op in ops:
        depths[op.result] = max(depths.get(own, 0) for own in op.operands) + isinstance(op, Layer)
    return {value: depth for value, depth in depths.items() if depth <= _DEEPEST}


def _layouts(sides: Sides, guess: _Guess) -> Iterator[Arrangement]:
    """Those that the values' correlation suggests, and then the plainest."""
    array, other = sides.before.values[guess.before], sides.after.values[guess.after]
    if isinstance(guess.before.owner, Move):
        # Any other layout of a moved value is its source's.
        return iter([reshape(other.shape, array.shape)] * (other.shape == array.shape))
    every = arrangements(other.shape, array.shape)
    if not every or not array.size:
        return iter(())
    sample, rows = probed(array, other)
    sample, rows = sample - sample.mean(), rows - rows.mean(axis=1, keepdims=True)
    scores = np.abs(rows @ sample) / np.sqrt(np.square(rows).sum(axis=1) * (sample @ sample))
    best = int(np.argmax(scores := np.nan_to_num(scores).round(6)))
    plain = [own for own in every if own.keeps_axes] or every[:1]
    # What depends on the channel alone is as like itself with its rows and columns swapped.
    found = [every[best]] if scores[best] > max(_CORRELATED, 2 * scores[: len(plain)].max()) else []
    found += sorted(plain, key=lambda own: -int(scores[every.index(own)] / _CORRELATED))
    return iter(found[:_MOST_LAYOUTS])


def _proof(sides: Sides, pair: Pair, later: Contents, is_extra: bool) -> int:
    """How well the ops after a pair bear it out. Those that go value by value fit any layout."""
    array, own = sides.operand(pair), sides.before.values
    if not (error := apart(own[pair.before], array)):
        return _UNPROVEN
    limit, proof = min(sides.near / 4, error / _CLEARLY), _UNPROVEN
    changed: dict[SSAValue, Array] = {}
    computed, mixed, layers = set[SSAValue](), set[SSAValue](), dict[SSAValue, int]()
    for op in islice(sides.before.steps(pair.before, array, changed), _MOST_STEPS):
        result = changed[op.result]
        layers[op.result] = max(layers.get(value, 0) for value in op.operands) + isinstance(
            op, Layer
        )
        if layers[op.result] > 1:
            break
        idles = any(_is_same(result, changed.get(value)) for value in op.operands)
        if idles and is_extra and not computed and not isinstance(op, _Copy):
            return _UNPROVEN  # The second program has its own version of this op.
        if not (idles or isinstance(op, _Copy)) or not computed.isdisjoint(op.operands):
            computed.add(op.result)
        if not isinstance(op, ElementwiseOp | _Copy) or not mixed.isdisjoint(op.operands):
            mixed.add(op.result)
        if op.result not in computed or not _varies(result):
            continue
        found = later.nearest(result, limit)
        if found and _CLEARLY * found.apart < apart(own[op.result], result):
            if op.result in mixed:
                return _LAYOUT
            proof = _CONTENT
    return proof


def _is_same(array: Array, other: Array | None) -> bool:
    return other is not None and not apart(array, other)


def _varies(array: Array) -> bool:
    """An array of one value says nothing, and nor does a mask, which any scale leaves alone."""
    return array.size == 1 or (array.size > 0 and array.min() != array.max() and array.max() != 1)
