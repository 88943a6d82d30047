"""Losses and their gradients."""

from __future__ import annotations

from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import element_of
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import plus, sign, softplus, times
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import compared, kept
from convir.frontends.common.values.lookups import picked
from convir.frontends.common.values.tensors import (
    along,
    converted,
    reshaped,
    rounded_once,
)
from convir.frontends.torch.values.names import stem

_NONE, _MEAN, _SUM = 0, 1, 2  # A loss's `reduction`.


def of_cells(context: Context, op: Node) -> SSAValue:
    """The losses that compare each cell with its target."""
    name = stem(op)
    reduction = _reduction(op, 0, len(op.operands) - 1 if "entropy" in name else 2)

    def loss(data: SSAValue, target: SSAValue) -> Operand:
        if "entropy" in name:
            losses = _weighted(context, op, 2, _entropy(context, op, data, target))
        else:
            losses = _distance(op, build.sub(data, target).result)
        if reduction == _NONE:
            return losses
        return _over_all(context, "mean" if reduction == _MEAN else "sum", SSAValue.get(losses))

    return reshaped(
        rounded_once(loss, context.input(op), context.input(op, 1)), known(op.terms[0].shape)
    )


def cell_gradient(context: Context, op: Node) -> SSAValue:
    is_entropy = "entropy" in op.name
    count = prod(known(op.shape(1))) if _reduction(op, 1, 3 + is_entropy) == _MEAN else 1

    def gradient(incoming: SSAValue, data: SSAValue, target: SSAValue) -> Operand:
        gap = build.sub(data, target)
        if is_entropy:
            spread = build.maximum(build.mul(data, _complement(data)), build.scalar(1e-12, data))
            slope = _weighted(context, op, 3, build.div(gap, spread))
        elif width := op.number(4):
            slope = times(build.clamp(gap, -width, width), 1 if "huber" in op.name else 1 / width)
        else:
            slope = sign(gap)
        return times(build.mul(incoming, slope), 1 / count)

    return rounded_once(gradient, *(context.input(op, at) for at in range(3)))


def _reduction(op: Node, data_at: int, at: int) -> int:
    data, target = op.inputs(data_at, data_at + 2)
    if data.element != target.element or not is_float(data.element):
        raise UnsupportedError("it needs an input and a target of one float type")
    if op.integer(at) not in (_NONE, _MEAN, _SUM) or 0 in known(data.shape) + known(target.shape):
        raise UnsupportedError("it needs values, and a 'reduction' of 0, 1 or 2")
    return op.integer(at)


def _distance(op: Node, gap: SSAValue) -> Operand:
    size, square = build.absolute(gap), build.mul(gap, gap)
    if stem(op) == "mse_loss":
        return square
    if not (width := op.number(3, default=0)):
        return size
    near, far = times(square, 0.5 / width), plus(size, -width / 2)
    smooth = build.select(compared("lt", size, width), near, far)
    return times(smooth, width if "huber" in op.name else 1)


def _entropy(context: Context, op: Node, data: SSAValue, target: SSAValue) -> Operand:
    """PyTorch holds the logarithm of a probability above -100."""
    if "logits" in op.name:
        hit, miss = _weighted(context, op, 3, softplus(build.negate(data))), softplus(data)
    else:
        logarithms = build.log(data), build.log1p(build.negate(data))
        hit, miss = (build.clamp(build.negate(own), None, 100) for own in logarithms)
    return build.add(build.mul(target, hit), build.mul(_complement(target), miss))


def _complement(value: SSAValue) -> Operand:
    return plus(build.negate(value), 1)


def _weighted(context: Context, op: Node, at: int, value: Operand) -> Operand:
    if not op.has(at):
        return value
    return build.mul(value, converted(context.input(op, at), element_of(SSAValue.get(value))))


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
