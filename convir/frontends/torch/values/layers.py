"""Dropout, attention, fake quantisation and losses."""

from __future__ import annotations

from math import inf, prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.frontends.common.layers import cast, is_float
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import reciprocal, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import compared, kept
from convir.frontends.common.values.lookups import picked
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import (
    along,
    converted,
    reshaped,
    rounded_once,
    transposed,
)
from convir.frontends.torch.values.making import filler
from convir.frontends.torch.values.names import stem

_NONE, _MEAN, _SUM = 0, 1, 2  # A loss's `reduction`.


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


def distance_loss(context: Context, op: Node) -> SSAValue:
    def loss(data: SSAValue, target: SSAValue) -> Operand:
        gap = build.sub(data, target)
        losses = build.mul(gap, gap) if stem(op) == "mse_loss" else build.absolute(gap)
        kind = "mean" if op.integer(2) == _MEAN else "sum"
        return losses.result if op.integer(2) == _NONE else _over_all(context, kind, losses.result)

    if op.input().element != op.input(1).element or not is_float(op.input().element):
        raise UnsupportedError("it needs an input and a target of one float type")
    if op.integer(2) not in (_NONE, _MEAN, _SUM) or 0 in (*op.shape(), *op.shape(1)):
        raise UnsupportedError("it needs values, and a 'reduction' of 0, 1 or 2")
    return reshaped(
        rounded_once(loss, context.input(op), context.input(op, 1)), known(op.terms[0].shape)
    )


def class_loss(context: Context, op: Node) -> tuple[SSAValue, SSAValue]:
    """The negated value of each target's class, and the sum of their weights."""
    element, (target, weights) = element_of(context.input(op)), _targets(context, op, 0)
    chosen = picked(converted(context.input(op), element.working), {1: target}, op.rank())
    losses = kept(compared("ne", target, op.integer(4)), build.negate(build.mul(chosen, weights)))
    loss, total = SSAValue.get(losses), build.scalar(0, losses).results[0]
    if op.integer(3) != _NONE:
        loss, total = _over_all(context, "sum", loss), _over_all(context, "sum", weights)
    if op.integer(3) == _MEAN:
        loss = build.div(loss, total).result
    return converted(reshaped(loss, known(op.terms[0].shape)), element), converted(total, element)


def class_loss_gradient(context: Context, op: Node) -> SSAValue:
    element, (target, weights) = element_of(context.input(op)), _targets(context, op, 1)
    incoming, total = (converted(context.input(op, at), element.working) for at in (0, 6))
    incoming = reshaped(incoming, context.shape(target) if op.integer(4) == _NONE else ())
    share = build.mul(build.div(incoming, total) if op.integer(4) == _MEAN else incoming, weights)
    classes = context.constant(np.arange(known(op.shape(1))[1]), element_of(target))
    is_target = build.compare("eq", target, along(classes, 1, op.rank(1)))
    is_target = build.bit_and(is_target, compared("ne", target, op.integer(5)))
    return converted(SSAValue.get(kept(is_target, build.negate(share))), element)


def _targets(context: Context, op: Node, at: int) -> tuple[SSAValue, SSAValue]:
    """With their weights, and an axis of 1 for the classes. `at` is the input's operand."""
    shape, target = known(op.shape(at)), context.input(op, at + 1)
    if len(shape) < 2 or shape[:1] + shape[2:] != context.shape(target):
        raise UnsupportedError("it needs a batch, and a target for each of its cells")
    target, element = reshaped(target, (shape[0], 1, *shape[2:])), element_of(context.input(op))
    weights = context.operand(op, at + 2) or context.constant(np.ones(shape[1]), element)
    weights = build.gather(converted(weights, element.working), target, 0)
    return target, SSAValue.get(kept(compared("ne", target, op.integer(at + 4)), weights))


def _over_all(context: Context, kind: str, value: SSAValue) -> SSAValue:
    return build.reduce(kind, reshaped(value, (prod(context.shape(value)),)), [0]).result
