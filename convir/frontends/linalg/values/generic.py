"""`linalg.generic`, where each index is a loop, a multiple of one, or 0.

Every operand gets one axis for each loop, of size 1 where it does not depend on that loop. The body
then runs once, on whole tensors that broadcast.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import constant_array
from convir.dialect.elements import I64
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.tensors import reshaped, transposed
from convir.frontends.linalg.table import indexing_maps
from convir.frontends.linalg.values.cells import (
    LoopMap,
    by_loops,
    picked,
    refuse_overwritten_input,
    spread,
)
from convir.frontends.linalg.values.named import written
from convir.frontends.linalg.values.sliding import sliding
from convir.readers.affine import AffineMap
from convir.readers.attributes import integer
from convir.readers.protocol import Op

_REDUCTIONS = {
    "arith.addf": "sum",
    "arith.addi": "sum",
    "arith.maximumf": "max",
    "arith.maxsi": "max",
    "arith.minimumf": "min",
    "arith.minsi": "min",
}


def generic(context: Context, op: Node) -> Binding | None:
    if op.verdict is not None:
        return sliding(context, op)
    if len(op.terms) != 1 or len(op.results) != (op.operand_type(-1).kind != "memref"):
        raise UnsupportedError("convir runs it only with one result")
    body, affine = op.body, indexing_maps(op)
    refuse_overwritten_input(context, op, affine)
    if not body or len(body[-1].operands) != 1 or len(op.arguments) != len(op.operands):
        raise UnsupportedError("it needs a body from a value of each operand to one value")
    maps = list(map(_picked_loops, affine))
    sizes = _loop_sizes(op, affine)
    read = {value for step in body for value in step.operands}
    for argument, operand, own, loops in zip(op.arguments, op.operands, affine, maps):
        if argument in read:
            cells = picked(context.value(operand), own.indices, dict(enumerate(sizes)))
            context.bind(argument, by_loops(cells, loops, sizes))
    steps = _with_indices_bound(context, body[:-1], sizes)
    (yielded,) = body[-1].operands
    summed = [loop for loop, size in enumerate(sizes) if loop not in maps[-1] and size != 1]
    if summed:
        _reduce(context, op, steps, summed, sizes)
    else:
        context.run(steps, cellwise=True)
    result = context.value(yielded)
    array = constant_array(result)
    if array is not None and array.size == 1:  # A fill stays a constant, as the named one does.
        return written(context, op, np.broadcast_to(array.reshape(()), known(op.shape(-1))))
    result = spread(result, [1 if loop in summed else size for loop, size in enumerate(sizes)])
    kept = [loop for loop in maps[-1] if loop is not None]
    order = kept + [loop for loop in range(len(sizes)) if loop not in kept]
    return written(context, op, reshaped(transposed(result, order), op.shape(-1)))


def _picked_loops(affine: AffineMap) -> LoopMap:
    used = [loop for index in affine.indices for loop in index.factors]
    if len(set(used)) < len(used) or not all(
        index.is_linear and not index.constant and len(index.factors) < 2 and step > 0
        for index in affine.indices
        for step in [min(index.factors.values(), default=1)]
    ):
        raise UnsupportedError("one of its indexing maps does more than pick loops")
    return tuple(next(iter(index.factors), None) for index in affine.indices)


def _loop_sizes(op: Node, maps: Sequence[AffineMap]) -> list[int]:
    """The row has seen to it that each loop has one size."""
    sizes: dict[int, int] = {}
    for at, own in enumerate(maps):
        for index, size in zip(own.indices, known(op.shape(at))):
            if index.loop is not None:
                sizes[index.loop] = size
            elif at == len(maps) - 1 and (index.factors or size != 1):
                raise UnsupportedError("it writes only some cells of its destination")
    if len(sizes) != maps[0].loop_count:
        raise UnsupportedError("one of its loops indexes no operand")
    return [sizes[loop] for loop in sorted(sizes)]


def _with_indices_bound(context: Context, steps: Sequence[Op], sizes: Sequence[int]) -> list[Op]:
    """The steps but for `linalg.index`, whose values only the loops know."""
    for step in steps:
        if step.name == "linalg.index" and step.results:
            loop = integer(step.attributes.get("dim"))
            if loop is None or not 0 <= loop < len(sizes):
                raise UnsupportedError("its body takes the index of a loop that it does not have")
            counted = context.constant(np.arange(sizes[loop]), I64)
            context.bind(step.results[0], by_loops(counted, (loop,), sizes))
    return [step for step in steps if step.name != "linalg.index"]


def _reduce(
    context: Context, op: Node, steps: Sequence[Op], summed: Sequence[int], sizes: Sequence[int]
) -> None:
    """Runs a body whose last step, and no other, combines a term with the result so far."""
    *earlier, last = steps or op.body
    so_far = op.arguments[-1]
    terms = [operand for operand in last.operands if operand != so_far]
    plain = last.name in _REDUCTIONS and len(terms) == 1 and op.body[-1].operands[0] in last.results
    if not plain or any(so_far in step.operands for step in earlier):
        raise UnsupportedError("its reduction is no plain sum, maximum or minimum")
    context.run(earlier, cellwise=True)
    before = context.binding(terms[0])
    term = spread(context.value(terms[0]), sizes)
    context.bind(
        terms[0], build.reduce(_REDUCTIONS[last.name], term, summed, keep_axes=True).result
    )
    context.run([last], cellwise=True)
    context.bind(terms[0], before)  # It may be defined outside the body.
