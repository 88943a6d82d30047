"""Parts of tensors, and the views of memrefs, which read and write such a part of their source."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnboundSizes, UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import element_of
from convir.frontends.builtin.tensors import slice_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context, Unwritten, View
from convir.frontends.common.values.elementwise import inserted, is_filled_with
from convir.frontends.common.values.tensors import reshaped
from convir.frontends.common.values.uninitialized import after_writing, marked
from convir.shapes.ops.selection import Slice


def cuts_of(rule: Slice) -> list[range]:
    if None in rule.cuts:
        raise UnboundSizes
    return [cut for cut in rule.cuts if cut is not None]


def _slices(cuts: Sequence[range]) -> tuple[slice, ...]:
    return tuple(slice(cut.start, cut.stop, cut.step) for cut in cuts)


def without_rest(context: Context, whole: SSAValue, cuts: Sequence[range]) -> SSAValue:
    """The part. It counts as uninitialised only if some of its own cells are."""
    shape = context.shape(whole)
    if tuple(map(len, cuts)) == shape:
        return whole
    memory = context.unwritten.get(whole)
    part = build.slice(memory.content if memory else whole, _slices(cuts)).result
    if memory is None:
        return part
    if is_filled_with(memory.content, 0):
        part = context.constant(
            np.broadcast_to(np.zeros((), dtype_of(element_of(part))), context.shape(part))
        )
    cells = np.broadcast_to(memory.cells, shape)[_slices(cuts)]
    return marked(context, Unwritten(memory.name, part, cells))


def with_part(context: Context, whole: SSAValue, cuts: Sequence[range], part: SSAValue) -> SSAValue:
    shape, sizes = context.shape(whole), tuple(map(len, cuts))
    part = _reshaped(context, part, sizes)
    if sizes == shape or 0 in sizes:
        return part if sizes == shape else whole
    low, gaps = [cut.start for cut in cuts], [cut.step - 1 for cut in cuts]
    high = [size - cut[-1] - 1 for cut, size in zip(cuts, shape)]
    memory = context.unwritten.get(whole)
    background = memory.content if memory else whole
    if is_filled_with(background, 0):
        content = build.pad(part, low, high, interior=gaps).result
    else:
        content = inserted(context, part, background, low, high, gaps)
    return after_writing(context, memory, cuts, content) if memory else content


def _reshaped(context: Context, value: SSAValue, shape: tuple[int, ...]) -> SSAValue:
    memory, own = context.unwritten.get(value), context.shape(value)
    if memory is None or own == shape:
        return reshaped(value, shape)
    cells = np.broadcast_to(memory.cells, own).reshape(shape)
    return marked(context, Unwritten(memory.name, reshaped(memory.content, shape), cells))


def view(context: Context, op: Node) -> Binding:
    """Of a part of a memref, or of the whole in another shape."""
    if op.operand_type().element != op.result_type().element or not op.results:
        raise UnsupportedError("it does more than select and regroup the cells of its source")
    shape, whole = known(op.terms[0].shape), context.shape(op.operands[0])
    cuts = cuts_of(slice_of(op, 0)) if op.name.endswith("subview") else list(map(range, whole))

    def read(source: SSAValue) -> SSAValue:
        return _reshaped(context, without_rest(context, source, cuts), shape)

    def write(source: SSAValue, content: SSAValue) -> SSAValue:
        return with_part(context, source, cuts, content)

    def pick(places: Array) -> Array:
        return places[(*_slices(cuts), ...)].reshape(shape)

    return context.add_view(op.results[0], View(op.operands[0], read, write, pick))
