"""Assertions, and bodies that work on each cell."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import ShapeError, UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import Node
from convir.frontends.common.sizes import always_runs
from convir.frontends.common.values.context import Context


def refuse_sure_stop(op: Node, reason: object) -> None:
    """A check leaves a literal `false` alone, but what follows it is not the program's result."""
    if always_runs(op) and op.has(0) and list(op.known.numbers_of(op.operands[0]) or ()) == [0]:
        said = f": {reason[:200]!a}" if isinstance(reason, str) else ""
        raise ShapeError(f"'{op.name}' always fails, so the program stops{said}", code="assertion")


def run_body(
    context: Context, op: Node, arguments: Sequence[SSAValue], count: int | None = None
) -> list[SSAValue]:
    """On each cell of the arguments. It gives `count` values, or one for each result."""
    body, count = op.body, count or len(op.results)
    if not body or (len(op.arguments), len(body[-1].operands)) != (len(arguments), count):
        raise UnsupportedError("it needs a body from two values of each input to one")
    for argument, value in zip(op.arguments, arguments):
        context.bind(argument, value)
    context.run(body[:-1], cellwise=True)
    shape = np.broadcast_shapes(*map(context.shape, arguments))
    results = map(context.value, body[-1].operands)
    return [
        own if context.shape(own) == shape else build.broadcast(own, shape).result
        for own in results
    ]
