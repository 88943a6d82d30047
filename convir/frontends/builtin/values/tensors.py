"""The ops on tensors and memrefs whose terms do not say their values."""

from __future__ import annotations

from math import prod

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import I64
from convir.frontends.builtin.tensors import slice_of
from convir.frontends.builtin.values.buffers import cuts_of, view, with_part
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.elementwise import padded
from convir.frontends.common.values.tensors import reshaped
from convir.frontends.common.values.uninitialized import uninitialized
from convir.readers.overlay import source_op
from convir.shapes.ops.selection import Pad

empty = uninitialized


def copied(context: Context, op: Node) -> Binding:
    """`alloc_tensor` may have nothing to copy."""
    is_copy = op.has(0) and op.operand_type().kind != "scalar"
    return context.binding(op.operands[0]) if is_copy else uninitialized(context, op)


def unrealized_cast(context: Context, op: Node) -> Binding:
    source, result = op.operand_type(), op.result_type()
    if source.element != result.element:
        raise UnsupportedError("it does more than rename one value's type")
    if source.kind == result.kind == "memref" and op.results:
        return view(context, op)
    return context.binding(op.operands[0])


def pad(context: Context, op: Node) -> SSAValue:
    if not op.body or len(op.body[-1].operands) != 1:
        raise UnsupportedError("it needs a body that yields one value")
    *others, terminator = op.body
    filler, rule = terminator.operands[0], op.terms[0].rule
    if filler in op.arguments or any(not other.name.endswith(".constant") for other in others):
        raise UnsupportedError("it computes what it pads with")
    assert isinstance(rule, Pad)
    low, high = known(rule.low), known(rule.high)
    return padded(context, context.input(op), context.value(filler), low, high)


def extract(context: Context, op: Node) -> Operation:
    """In a `linalg.generic` the indices are tensors, and so is the result."""
    source, *indices = map(context.value, op.operands)
    sizes = context.shape(source)
    flat = context.constant(0, I64)
    for size, index in zip(sizes, indices):
        flat = build.add(build.mul(flat, build.scalar(size, flat)), index).result
    return build.gather(reshaped(source, (prod(sizes),)), flat, 0)


def insert_slice(context: Context, op: Node) -> SSAValue:
    return with_part(context, context.input(op, 1), cuts_of(slice_of(op, 1)), context.input(op, 0))


def insert(context: Context, op: Node) -> SSAValue | None:
    """Also `memref.store`."""
    whole, places = context.input(op, 1), [op.integer(at) for at in range(2, len(op.operands))]
    if not all(0 <= place < size for place, size in zip(places, context.shape(whole))):
        raise UnsupportedError("it writes outside its destination")
    content = with_part(context, whole, [range(n, n + 1) for n in places], context.input(op))
    return content if op.results else context.bind(op.operands[1], content)


def splat(context: Context, op: Node) -> Binding:
    shape, array = known(op.terms[0].shape), context.array(op.operands[0])
    if array is None:
        return build.broadcast(context.input(op), shape).result
    return np.broadcast_to(array.reshape(()), shape)


def generate(context: Context, op: Node) -> Binding:
    """Its body runs once, on tensors of indices."""
    shape, body = known(op.terms[0].shape), source_op(op).body
    if not body or len(body[-1].operands) != 1 or len(op.arguments) != len(shape):
        raise UnsupportedError("it needs a body from an index of each axis to one value")
    for argument, indices in zip(op.arguments, np.indices(shape, np.int64, sparse=True)):
        context.bind(argument, context.constant(indices))
    context.run(body[:-1], cellwise=True)
    if (array := context.array(body[-1].operands[0])) is not None:
        return np.broadcast_to(array, shape)
    return build.broadcast(context.value(body[-1].operands[0]), shape).result
