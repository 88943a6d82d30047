"""`scf.for` and `scf.forall` over tiles, unrolled, so that each slice has a constant place.

Of an `scf.if`, only the branch that is taken is imported.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from convir._errors import UnsupportedError
from convir.dialect.constants import Array
from convir.frontends.builtin.lists import DYNAMIC
from convir.frontends.builtin.values.tensors import insert_slice
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Binding, Context
from convir.readers.overlay import source_op
from convir.readers.protocol import Op, Value

_MOST_TURNS = 256
_ON_CELLS = ("memref.store", "tensor.insert")


def unrolled(context: Context, op: Node) -> list[Binding]:
    loop = source_op(op)
    body, firsts = list(loop.body), loop.operands[3:]
    yielded = body.pop().operands if body and body[-1].name == "scf.yield" else ()
    if loop.has_branches or not len(yielded) == len(firsts) == len(loop.arguments) - 1:
        raise UnsupportedError("it needs a body with a new value for each that it carries")
    turns = _turns(*map(context.array, loop.operands[:3]))
    _require_room(context, body, len(turns))
    counter, *carried = loop.arguments
    buffers = {at for at, first in enumerate(firsts) if first.type and first.type.is_mutable}
    state = list(map(context.binding, firsts))
    for turn in turns:
        context.bind(counter, turn)
        for at, value in enumerate(carried):
            if at in buffers:
                context.pass_on(value, firsts[at])
            else:
                context.bind(value, state[at])
        _run_turn(context, body)
        if not all(_is_same_buffer(context, yielded[at], firsts[at]) for at in buffers):
            raise UnsupportedError("it carries another buffer into its next turn")
        state = list(map(context.binding, yielded))
    return [
        context.pass_on(result, firsts[at]) if at in buffers else state[at]
        for at, result in enumerate(loop.results)
    ]


def parallel(context: Context, op: Node) -> list[Binding]:
    """Its turns may run in any order, so they run in that of the counters."""
    loop, count = source_op(op), len(op.integers("staticUpperBound"))
    body, shared, given = list(loop.body), loop.arguments[count:], iter(loop.operands)
    inserts = body.pop().body if body and body[-1].name == "scf.forall.in_parallel" else ()
    lists = (
        [
            context.array(next(given, loop.arguments[0])) if n == DYNAMIC else np.array(n)
            for n in op.integers(f"static{name}", default=(usual,) * count)
        ]
        for name, usual in (("LowerBound", 0), ("UpperBound", 0), ("Step", 1))
    )
    axes, firsts = [_turns(*bounds) for bounds in zip(*lists)], list(given)
    if not len(firsts) == len(shared) == len(loop.arguments) - len(axes) == len(loop.results):
        raise UnsupportedError("it needs a counter for each bound, and a tensor for each result")
    _require_room(context, body, prod(map(len, axes)))
    for value, first in zip(shared, firsts):
        context.bind(value, context.binding(first))
    for turn in product(*axes):
        for counter, index in zip(loop.arguments, turn):
            context.bind(counter, index)
        _run_turn(context, body)
        for insert in inserts:
            _require_insertion(context, insert, shared)
    return list(map(context.binding, shared))


def branch(context: Context, op: Node) -> list[Binding]:
    """An `scf.if` that the sizes decide, as where TOSA's lowering broadcasts a dynamic axis."""
    choice = source_op(op)
    body = list(choice.body)
    ends = [at for at, inner in enumerate(body) if inner.name == "scf.yield"]
    if not choice.results or [len(body[at].operands) for at in ends] != [len(choice.results)] * 2:
        raise UnsupportedError("it needs two branches that each give its results")
    if any(own.is_mutable for own in choice.result_types):
        raise UnsupportedError("it chooses between buffers, which later ops may write")
    if (condition := context.array(op.operands[0])) is None:
        raise UnsupportedError("its condition depends on data")
    *ops, end = body[: ends[0] + 1] if condition.all() else body[ends[0] + 1 :]
    context.run(ops)
    return list(map(context.binding, end.operands))


def insert_tile(context: Context, op: Node) -> None:
    context.bind(op.operands[1], insert_slice(context, op))


def _require_insertion(context: Context, insert: Op, shared: Sequence[Value]) -> None:
    """An op without a result would fail unnoticed."""
    for value in insert.operands:
        context.binding(value)
    before = list(map(context.value, shared))
    context.run([insert])
    if before == list(map(context.value, shared)):
        raise UnsupportedError("one of its tiles does not fit into a shared tensor")


def _run_turn(context: Context, body: Sequence[Op]) -> None:
    """It counts unless the turns of a loop within it do."""
    before = context.turns
    context.run(body)
    context.turns += context.turns == before


def _require_room(context: Context, body: Sequence[Op], turns: int) -> None:
    if context.turns + turns * _least_turns(body) > _MOST_TURNS:
        raise UnsupportedError(f"the loops pass the limit of {_MOST_TURNS} turns in all")


def _turns(*bounds: Array | None) -> Sequence[Binding]:
    known = [own for own in bounds if own is not None and own.shape == ()]
    if len(known) < 3:
        raise UnsupportedError("its number of turns depends on data")
    first, end, step = map(int, known)
    if min(first, end, step - 1) < 0:  # Whether it counts with a sign is not read.
        raise UnsupportedError("it has a negative bound, or a step below 1")
    turns = range(first, end, step)[: _MOST_TURNS + 1]
    return [np.array(turn, known[0].dtype) for turn in turns]


def _least_turns(body: Sequence[Op]) -> int:
    """Of the innermost loops, as far as the text tells, so that a refusal comes at once."""
    if any(op.name in _ON_CELLS for op in body):
        raise UnsupportedError("it writes single cells, and convir runs only loops over tiles")
    count = 0
    for loop in (op for op in body if op.name == "scf.for"):
        bounds = [n for value in loop.operands[:3] if isinstance(n := value.constant, int)]
        is_known = len(bounds) == 3 and bounds[2] > 0
        count += _least_turns(loop.body) * (len(range(*bounds)) if is_known else 1)
    return max(count, 1)


def _is_same_buffer(context: Context, one: Value, other: Value) -> bool:
    return context.is_alias(one, other) and np.array_equal(
        context.places(one), context.places(other)
    )
