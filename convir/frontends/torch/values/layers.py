"""Assertions, dropout, attention, einsum and fake quantisation."""

from __future__ import annotations

from functools import partial
from math import inf

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.frontends.common.layers import cast
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import reciprocal, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.control import refuse_sure_stop
from convir.frontends.common.values.elementwise import compared, kept
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.products import contracted
from convir.frontends.common.values.tensors import (
    along,
    converted,
    reshaped,
    rounded_once,
    transposed,
    truncated,
)
from convir.frontends.torch.values.making import filler
from convir.shapes.ops.arithmetic import Loops


def assertion(context: Context, op: Node) -> None:
    refuse_sure_stop(op, op.attributes.get("message"))


def dropout(context: Context, op: Node) -> tuple[SSAValue, Array | None]:
    """And the mask of what it keeps."""
    if op.flag(2, default=True) and op.number(1):
        raise UnsupportedError("it is in training mode")
    mask = np.broadcast_to(np.uint8(1), known(op.shape())) if len(op.results) > 1 else None
    return context.input(op), mask


def safe_softmax(context: Context, op: Node) -> Operand:
    if not op.rank():
        raise UnsupportedError("it has no axis")
    return _softmax_or_zeros(value_of(context, op.terms[0].inputs[0]), op.integer(1))


def softmax_gradient(context: Context, op: Node) -> SSAValue:
    def summed(value: Operand) -> Operand:
        return build.reduce("sum", value, [op.axis(2)], keep_axes=True)

    def gradient(incoming: SSAValue, result: SSAValue) -> Operand:
        if "log" in op.name:
            return build.sub(incoming, build.mul(build.exp(result), summed(incoming)))
        return build.mul(result, build.sub(incoming, summed(build.mul(incoming, result))))

    if not op.rank() or op.input()[:2] != op.input(1)[:2]:
        raise UnsupportedError("it needs an axis, and a gradient of the softmax's type")
    return rounded_once(gradient, context.input(op), context.input(op, 1))


def _softmax_or_zeros(value: Operand, axis: int) -> Operand:
    """A row that is all masked gives zeros."""
    peak = build.reduce("max", value, [axis], keep_axes=True)
    return kept(compared("ne", peak, -inf), build.softmax(value, axis))


def attention(context: Context, op: Node) -> SSAValue:
    if op.number(4) or op.flag(5) or op.flag(7):
        raise UnsupportedError("convir runs it without dropout, a causal mask or grouped queries")

    def attended(query: SSAValue, key: SSAValue, value: SSAValue) -> Operand:
        *batch, rows, columns = range(len(context.shape(key)))
        scale = op.number(6, default=max(context.shape(key)[-1], 1) ** -0.5)
        scores = times(build.matmul(query, transposed(key, [*batch, columns, rows])), scale)
        if op.has(3) and op.input(3).element == "i1":
            scores = build.select(context.input(op, 3), scores, build.scalar(-inf, scores))
        elif op.has(3):
            scores = build.add(scores, converted(context.input(op, 3), element_of(query)))
        return build.matmul(_softmax_or_zeros(scores, -1), value)

    if min(map(op.rank, range(3))) < 2:
        raise UnsupportedError("it needs matrices")
    return rounded_once(attended, *(context.input(op, at) for at in range(3)))


def fake_quantized(context: Context, op: Node) -> SSAValue:
    """As PyTorch does, it multiplies by the scale's reciprocal."""

    def parameter(at: int, like: SSAValue) -> SSAValue:
        name = element_of(like).name
        value = value_of(context, cast(filler(op, at, name), name))
        return along(value, op.axis(3), op.rank()) if "channel" in op.name else reshaped(value, ())

    def rounded(data: SSAValue) -> Operand:
        scale, zero = parameter(1, data), parameter(2, data)
        level = build.add(build.round_even(build.mul(data, reciprocal(scale))), zero)
        return build.mul(build.sub(build.clamp(level, op.integer(-2), op.integer(-1)), zero), scale)

    return rounded_once(rounded, context.input(op))


def einsum(context: Context, op: Node) -> SSAValue:
    (term,) = op.terms
    assert isinstance(term.rule, Loops)
    values = [value_of(context, part) for part in term.inputs]
    return truncated(rounded_once(partial(contracted, term.rule), *values), element_of(values[0]))
