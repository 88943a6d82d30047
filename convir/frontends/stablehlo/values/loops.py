"""`while`, where constants count its turns, as in JAX's `scan` and its random bits."""

from __future__ import annotations

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.values.context import Binding, Context
from convir.readers.protocol import Op, Value

_MOST_TURNS = 1024


def unrolled(context: Context, op: Node) -> list[Binding]:
    body, names = op.body, op.attributes.get("carried")
    ends = [at for at, inner in enumerate(body) if inner.name.endswith(".return")]
    if not isinstance(names, list) or len(ends) != 2:
        raise UnsupportedError("convir runs it only in custom syntax, with both its regions")
    condition, step = body[: ends[0] + 1], body[ends[0] + 1 :]
    if len(condition[-1].operands) != 1 or not len(step[-1].operands) == len(names) == len(
        op.operands
    ):
        raise UnsupportedError("it needs one condition, and a new value for each that it carries")
    carried = [(value, names.index(value.name)) for value in _used(op) if value.name in names]
    state = [context.binding(operand) for operand in op.operands]
    while True:
        for value, at in carried:
            context.bind(value, state[at])
        context.run(condition[:-1])
        if (goes_on := context.array(condition[-1].operands[0])) is None:
            raise UnsupportedError("its number of turns depends on data")
        if not goes_on.any():
            return state
        context.turns += 1
        if context.turns > _MOST_TURNS:
            raise UnsupportedError(f"the loops pass the limit of {_MOST_TURNS} turns in all")
        context.run(step[:-1])
        state = [context.binding(value) for value in step[-1].operands]


def _used(op: Op) -> set[Value]:
    return {value for inner in op.body for value in (*inner.operands, *_used(inner))}
