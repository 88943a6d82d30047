"""Memory that nothing has written is read as zeros, but a device may have anything there.

So it stands behind an op of its own, through which no importer sees a constant. That op outlives
the removal of dead ops just where the content may reach a result.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.constants import dtype_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context, Unwritten


def uninitialized(context: Context, op: Node, at: int = 0) -> SSAValue:
    """The values of an op that only allocates this result."""
    shape, dtype = known(op.terms[at].shape), dtype_of(context.element(op.result_type(at)))
    zeros = context.constant(np.broadcast_to(np.zeros((), dtype), shape))
    name = ascii(op.results[at].name[:60])[1:-1] if op.results else ""
    return marked(context, Unwritten(name, zeros, np.array(0 not in shape)))


def after_writing(
    context: Context, before: Unwritten, cuts: Sequence[range], content: SSAValue
) -> SSAValue:
    """The memory once this slice of it is written, and it has this content."""
    cells, sizes = np.array(False), context.shape(content)
    for axis, (cut, size) in enumerate(zip(cuts, sizes)):
        if len(cut) < size:
            outside = np.ones(size, bool)
            outside[cut.start : cut.stop : cut.step] = False
            cells = cells | outside.reshape(-1, *(1 for _ in sizes[axis + 1 :]))
    return marked(context, Unwritten(before.name, content, before.cells & cells))


def marked(context: Context, memory: Unwritten) -> SSAValue:
    if not memory.cells.any():
        return memory.content
    mark = build.broadcast(memory.content, context.shape(memory.content)).result
    context.unwritten[mark] = memory
    return mark
