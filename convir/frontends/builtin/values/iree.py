"""IREE's ops at the edge of a program and around its dispatches. A buffer view is its tensor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect.elements import element_of
from convir.frontends.builtin.iree import is_whole, segments, updated_part
from convir.frontends.builtin.tensors import slice_of
from convir.frontends.builtin.values.buffers import cuts_of, with_part, without_rest
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.tensors import reshaped, truncated
from convir.frontends.common.values.uninitialized import uninitialized
from convir.readers.overlay import source_op
from convir.readers.protocol import Op, Type, Value
from convir.shapes.layout import agree


def import_(context: Context, op: Node) -> SSAValue:
    if any(op.integers("operandSegmentSizes", default=())[3:]):
        raise UnsupportedError("it reads its buffer from an offset")
    return _seen_as(context, context.input(op), op.result_type())


def export(context: Context, op: Node) -> SSAValue:
    encoding = op.attributes.get("source_encoding")
    value = context.input(op)
    return _seen_as(context, value, encoding) if isinstance(encoding, Type) else value


def _seen_as(context: Context, value: SSAValue, type_: Type) -> SSAValue:
    own, element = element_of(value), context.element(type_)
    is_alike = own == element or (
        own.bits == element.bits and not (own.is_float or element.is_float)
    )
    if not is_alike or not agree(context.shape(value), type_.shape or ()):
        raise UnsupportedError("it reads the bytes of a buffer as another type")
    return truncated(value, element)


def view_size(context: Context, op: Node) -> Binding:
    shape, axis = context.shape(op.operands[0]), op.integer("index")
    if not 0 <= axis < len(shape):
        raise UnsupportedError(f"its operand has no axis {axis}")
    return np.array(shape[axis], np.int64)


def update(context: Context, op: Node) -> SSAValue:
    at, part = updated_part(op)
    return with_part(context, context.input(op), cuts_of(part), context.input(op, at))


def load(context: Context, op: Node) -> SSAValue:
    if is_whole(op):
        return context.input(op)
    part = without_rest(context, context.input(op), cuts_of(slice_of(op, 0)))
    return reshaped(part, known(op.terms[0].shape))


def store(context: Context, op: Node) -> None:
    content = context.input(op)
    if not is_whole(op):
        content = with_part(context, context.input(op, 1), cuts_of(slice_of(op, 1)), content)
    context.bind(op.operands[1], content)


def region(context: Context, op: Node) -> list[Binding]:
    return list(map(context.binding, _run(context, source_op(op))))


def dispatch(context: Context, op: Node) -> list[Binding]:
    """Its body has an argument for each operand, and then for each result that is not tied to one.

    It runs once. A body that is spread over workgroups asks for their ids, and so is refused.
    """
    body = source_op(op) if op.name.endswith("workgroups") else _entry_point(source_op(op))
    places, arguments = segments(op, 4)[1], body.arguments
    ties = op.integers("tied_operands", default=()) or (-1,) * len(op.results)
    fresh = iter(arguments[len(places) :])
    is_whole_body = len(arguments) == len(places) + sum(tie < 0 for tie in ties)
    if not is_whole_body or len(ties) != len(op.results) or max((-1, *ties)) >= len(places):
        raise UnsupportedError("its body has not an argument for each operand and untied result")
    for argument, at in zip(arguments, places):
        context.unbind(argument)
        context.bind(argument, context.binding(op.operands[at]))
    buffers = [next(fresh) if tie < 0 else arguments[tie] for tie in ties]
    for at, (buffer, tie) in enumerate(zip(buffers, ties)):
        if tie < 0:
            context.unbind(buffer)
            context.bind(buffer, uninitialized(context, op, at))
    _run(context, body)
    return list(map(context.binding, buffers))


def _run(context: Context, op: Op) -> Sequence[Value]:
    """Its first region, and gives what that returns."""
    body = op.body
    end = next((at for at, inner in enumerate(body) if inner.name.endswith(".return")), None)
    if end is None or op.has_branches:
        raise UnsupportedError("its body has branches, or does not end in a return")
    context.run(body[:end])
    return body[end].operands


def _entry_point(op: Op) -> Op:
    """The function of `@executable::@export`."""
    named = op.attributes.get("entry_points")
    path = str(named[0] if isinstance(named, list) and named else named).split("::")
    module = op.parent and op.parent.parent
    found = [
        function
        for executable in (module.body if module else ())
        if executable.name == "flow.executable" and executable.attributes.get("sym_name") == path[0]
        for inner in executable.body
        for function in inner.body
        if function.attributes.get("sym_name") == path[-1]
    ]
    if len(found) != 1:
        raise UnsupportedError("its module has no executable with that function")
    return found[0]
