"""How a body that is written for single cells gets whole tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import reshaped, transposed
from convir.readers.affine import AffineMap, Index
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import Size

LoopMap: TypeAlias = tuple[int | None, ...]
"""For each axis of an operand, the loop that indexes it, or None for the index 0."""


def by_loops(value: SSAValue, loops: LoopMap, sizes: Sequence[int]) -> SSAValue:
    """With one axis for each loop, of size 1 where it does not depend on that loop."""
    used = [loop for loop in loops if loop is not None]
    if not used:
        return reshaped(value, ())
    if used != sorted(used):
        value = reshaped(value, tuple(sizes[loop] for loop in used))
        value = transposed(value, [used.index(loop) for loop in sorted(used)])
    return reshaped(value, tuple(size if loop in used else 1 for loop, size in enumerate(sizes)))


def picked(value: SSAValue, indices: Sequence[Index], sizes: Mapping[int, Size]) -> SSAValue:
    """Only the cells that are read, where an index is 0 or a multiple of one of these loops."""
    parts = [slice(None)] * len(indices)
    for axis, (index, size) in enumerate(zip(indices, known(shape_of(value)))):
        if index.loop is None and len(index.factors) < 2 and index.factors.keys() <= sizes.keys():
            step = max(index.factors.values(), default=1)
            (count,) = known(tuple(sizes[loop] for loop in index.factors) or (1,))
            if count > len(range(0, size, step)):
                raise UnsupportedError("it reads past the end of an operand")
            parts[axis] = slice(0, count * step, step) if size != count else slice(None)
    return value if all(part == slice(None) for part in parts) else build.slice(value, parts).result


def spread(value: SSAValue, sizes: Sequence[int]) -> SSAValue:
    return value if shape_of(value) == tuple(sizes) else build.broadcast(value, sizes).result


def refuse_overwritten_input(context: Context, op: Node, maps: Sequence[AffineMap]) -> None:
    """A buffer may be updated in place only if each cell is read and written once, together."""
    if op.operand_type(-1).kind != "memref":
        return
    is_once = len({index.loop for index in maps[-1].indices} - {None}) == maps[-1].loop_count
    for operand, own in zip(op.operands[:-1], maps):
        if context.is_alias(operand, op.operands[-1]) and not (is_once and own == maps[-1]):
            raise UnsupportedError("it writes to a buffer that it has yet to read")
