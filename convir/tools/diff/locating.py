"""Narrows a difference down to the first value that has it.

A wrong value holds nothing by which to find its partner. But what the second program makes of it
does: if the first program's later ops, run on a candidate, give the second's later values, that
candidate is the partner.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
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
from convir.tools.diff.judging import Gap, Sides, plain_agreement
from convir.tools.diff.pairing import Contents, Pair, apart
from convir.tools.diff.trace import Layer, Move, Trace, unmoved
from convir.tools.run.stepwise import downstream, upstream

_Copy = Move | PadOp | SliceOp | ConcatOp | BroadcastOp

_MOST_GUESSES, _MOST_LAYOUTS, _MOST_STEPS = 600, 4, 96
# A candidate lies behind at most so many convolutions, pools and products.
_DEEPEST = 2
_MOST_ADDED, _FAR_NEARER = 2, 100
_CLEARLY, _SAME = 4, 2e-7
# A sample's correlation beyond this is no chance.
_CORRELATED = 0.25
_UNPROVEN, _CONTENT, _LAYOUT = range(3)


class _Guess(NamedTuple):
    before: SSAValue
    after: SSAValue
    depth: int = 0
    is_extra: bool = False
    """The first value has a partner already, to which the second program does something more."""


def candidates(gap: Gap) -> Iterator[Pair]:
    """The pairs in the gap from which the second program goes on as the first does, in order."""
    sides, later = gap.sides, dict[SSAValue, Contents]()
    if (pair := _in_step(gap)) and is_borne_out(sides, pair):
        yield pair
    weak: list[Pair] = []
    depth = 0
    for guess in islice(_guesses(gap), _MOST_GUESSES):
        if guess.depth > depth:
            # One op may fit by chance, but it is all the proof there is if the next layer is wrong.
            yield from weak
            weak, depth = [], guess.depth
        pairs = [Pair(guess.before, guess.after, own) for own in _layouts(sides, guess)]
        own = sides.before.values[guess.before]
        if any(apart(own, pair.actual(sides.after.values)) < _SAME for pair in pairs):
            continue
        if guess.after not in later:
            later[guess.after] = _later(sides, guess.after)
        proofs: dict[Pair, int] = {}
        for pair in pairs:
            proofs[pair] = _proof(sides, pair, later[guess.after], guess.is_extra)
            if proofs[pair] == _LAYOUT:
                break
        if _LAYOUT in proofs.values():
            yield max(proofs, key=proofs.__getitem__)
        else:
            weak += islice((pair for pair in proofs if proofs[pair]), 1)
    yield from weak


def _in_step(gap: Gap) -> Pair | None:
    """Most passes leave most ops in place: the first that differs while both programs keep step."""
    before, after, *_ = gap.sides
    ours, theirs = upstream(gap.pair.before), upstream(gap.pair.after)
    for op, other in zip(before.graph.ops, after.graph.ops):
        own, its = before.values[op.result], after.values[other.result]
        if op.result.type != other.result.type:
            break
        is_used = op.result in ours and other.result in theirs
        if is_used and apart(own, its) and not plain_agreement(own, its).matches:
            return Pair(op.result, other.result, reshape(its.shape, own.shape))
    return None


def is_borne_out(sides: Sides, pair: Pair) -> bool:
    """By the ops after it, or by having one place in programs that keep step throughout."""
    ours, theirs = sides.before.graph, sides.after.graph
    keep_step = [op.result.type for op in ours.ops] == [op.result.type for op in theirs.ops]
    if keep_step and ours.order.get(pair.before) == theirs.order.get(pair.after):
        return True
    return _proof(sides, pair, _later(sides, pair.after), False) > _UNPROVEN


def _later(sides: Sides, value: SSAValue) -> Contents:
    graph, values = sides.after.graph, sides.after.values
    reached = (downstream([value], graph.ops) - {value}) & sides.after.varying
    return Contents(values, (op.result for op in graph.ops if op.result in reached))


def first_layers(gap: Gap) -> Pair | None:
    """Where nothing bears a guess out: the first layers, if both gaps have the same run of them.

    Each is taken with what follows it value by value, since a bias or a norm may be folded in.
    """
    ours, theirs = gap.ops, gap.other_ops
    layers = [[op for op in ops if isinstance(op, Layer)] for ops in (ours, theirs)]
    if len(layers[0]) != len(layers[1]) or not layers[0]:
        return None
    if any(own.name != other.name for own, other in zip(*layers)):
        return None
    before, after = _end_of(layers[0][0], ours), _end_of(layers[1][0], theirs)
    if before is unmoved(gap.pair.before) or (len(layers[0]) == 1 and gap.pair.arrange):
        return None
    found = next(_layouts(gap.sides, _Guess(before, after)), None)
    return Pair(before, after, found)


def first_mislaid(gap: Gap) -> Pair | None:
    """A wrong order of axes passes unseen through ops that treat them alike. This is its start."""
    found, ops = None, gap.ops
    while True:
        starts = (gap.earlier.get(value) for op in ops for value in op.operands)
        odd = next(
            (own for own in starts if own and own.arrange and not own.arrange.is_usual), None
        )
        if odd is None:
            break
        found, ops = odd, gap.sides.before.between(gap.earlier, odd.before)
    if found is None or found.arrange is None:
        return None
    every = arrangements(found.arrange.source, found.arrange.target)
    usual = next((own for own in every if own.is_usual and own.keeps_axes), None)
    return usual and found._replace(arrange=usual)


def _end_of(layer: TensorOp, ops: Sequence[TensorOp]) -> SSAValue:
    tail, last = {layer.result}, layer.result
    for op in ops:
        if not tail.isdisjoint(op.operands):
            if not isinstance(op, ElementwiseOp | Move):
                break
            tail.add(op.result)
            last = op.result
    return unmoved(last)


def _guesses(gap: Gap) -> list[_Guess]:
    """The nearest to the earlier pairs first."""
    before, after = gap.sides.before.values, gap.sides.after.values
    their_ops = gap.other_ops
    varying = gap.sides.before.varying | gap.sides.after.varying
    ours, theirs = _depths(gap.ops, varying), _depths(their_ops, varying)
    starts = [own for op in (*gap.ops, *their_ops) for own in op.operands]
    # The second program may lack an op, and then its partner is a value that has one already.
    theirs |= {own: 0 for own in starts if own in gap.starts or own in gap.sides.after.graph.inputs}
    extra = {own: 0 for own in starts if own in gap.earlier}
    added = {own: _added_ops(gap, own) for own, depth in theirs.items() if not depth}
    beyond = {own: _beyond_a_layer(gap.sides.after, gap.earlier[own].after) for own in extra}
    guesses = [
        _Guess(value, other, depth + other_depth, value in extra)
        for value, depth in (extra | ours).items()
        for other, other_depth in theirs.items()
        if before[value].size == after[other].size > 0
        and element_of(value).is_float == element_of(other).is_float
        and value is not gap.pair.before
        and (value in varying) == (other in varying)
        and isinstance(value.owner, Move) == isinstance(other.owner, Move)
        and (value not in extra or 0 < added.get(other, 0) <= _MOST_ADDED)
        and other not in beyond.get(value, ())
    ]
    return sorted(guesses, key=lambda own: (own.depth, own.is_extra and added[own.after] > 1))


def _beyond_a_layer(trace: Trace, value: SSAValue) -> set[SSAValue]:
    """In a chain of like pools, any one's result would pass for another's."""
    ops, reached = trace.graph.ops, downstream([value], trace.graph.ops) - {value}
    return downstream(
        (op.result for op in ops if isinstance(op, Layer) and op.result in reached), ops
    )


def _added_ops(gap: Gap, value: SSAValue) -> int:
    """How many the second program has put in, if this value is a stray activation or bias."""
    after = gap.sides.after
    if value in gap.starts or not _varies(after.values[value]):
        return 0
    return len(after.active(after.between(gap.starts, value)))


def _depths(ops: Sequence[TensorOp], varying: Container[SSAValue]) -> dict[SSAValue, int]:
    """How many layers lie before each value. One that is constant counts as its first user."""
    depths: dict[SSAValue, int] = {}
    for op in ops:
        depths[op.result] = max(depths.get(own, 0) for own in op.operands) + isinstance(op, Layer)
    for op in reversed(ops):
        constants = (own for own in op.operands if own in depths and own not in varying)
        depths |= dict.fromkeys(constants, depths[op.result])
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
    scores = np.abs((rows * sample).sum(1)) / np.sqrt(
        np.square(rows).sum(1) * np.square(sample).sum()
    )
    best = int(np.argmax(scores := np.nan_to_num(scores).round(6)))
    plain = [own for own in every if own.keeps_axes] or every[:1]
    # What depends on the channel alone is as like itself with its rows and columns swapped.
    found = [every[best]] if scores[best] > max(_CORRELATED, 2 * scores[: len(plain)].max()) else []
    # A pool bears out such a swap too, so the plainest yields only to a far better one.
    most = max(scores[every.index(own)] for own in plain)
    found += sorted(plain, key=lambda own: most > max(_CORRELATED, 2 * scores[every.index(own)]))
    return iter(found[:_MOST_LAYOUTS])


def _proof(sides: Sides, pair: Pair, later: Contents, is_extra: bool) -> int:
    """How well the ops after a pair bear it out. Those that go value by value fit any layout."""
    array, own = sides.operand(pair), sides.before.values
    near = sides.near / (_CLEARLY if sides.is_coarse else _FAR_NEARER)
    limit, proof = min(near, apart(own[pair.before], array) / _CLEARLY), _UNPROVEN
    itself = Contents({pair.before: array}, [pair.before])
    changed: dict[SSAValue, Array] = {}
    computed, mixed, layers = set[SSAValue](), set[SSAValue](), dict[SSAValue, int]()
    for op in islice(sides.before.steps(pair.before, array, changed), _MOST_STEPS):
        value, result = op.result, changed[op.result]
        layers[value] = max(layers.get(each, 0) for each in op.operands) + isinstance(op, Layer)
        if layers[value] > 1:
            break
        is_copy = isinstance(op, Move | BroadcastOp)
        idles = any(each in changed and not apart(result, changed[each]) for each in op.operands)
        if idles and is_extra and not (computed or is_copy or sides.before.idles(op)):
            return _UNPROVEN  # The second program has its own version of this op.
        if not (idles or is_copy) or not computed.isdisjoint(op.operands):
            computed.add(value)
        if not isinstance(op, ElementwiseOp | _Copy) or not mixed.isdisjoint(op.operands):
            mixed.add(value)
        found = later.nearest(result, limit) if value in computed and _varies(result) else None
        if found is None or _CLEARLY * found.apart >= apart(own[value], result):
            continue
        if itself.nearest(result, _CLEARLY * found.apart):
            continue  # A norm leaves what is normalised already as it is, which proves nothing.
        if not later.nearest(own[value], _CLEARLY * found.apart):
            if value in mixed:
                return _LAYOUT
            proof = _CONTENT
    return proof


def _varies(array: Array) -> bool:
    """An array of one value says nothing, and nor does a mask, which any scale leaves alone."""
    return array.size < 2 or not (
        (array == array.flat[0]).all() or ((array == 0) | (array == 1)).all()
    )
