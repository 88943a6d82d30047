"""The arithmetic and the activations that are several ops, or depend on what is constant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import inf, nan
from typing import cast

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, Where
from convir.frontends.common.values.activations import gelu
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.functions import activated
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import converted, reshaped, rounded_once
from convir.frontends.onnx.opsets import before, moved


def is_constant(context: Context, op: Node, place: Where) -> bool:
    """True also for an attribute, and for an operand that is left out."""
    if isinstance(place, str) or not op.has(place):
        return True
    return context.array(op.operands[place]) is not None


def total(context: Context, op: Node) -> SSAValue:
    """Sum and Mean."""

    def summed(*parts: SSAValue) -> Operand:
        whole = reduce(build.add, parts[1:], cast(Operand, parts[0]))
        return build.div(whole, build.scalar(len(parts), whole)) if "Mean" in op.name else whole

    return rounded_once(summed, *map(context.value, op.operands))


def power(context: Context, op: Node) -> Operand:
    base = context.input(op)
    exponent = context.array(op.operands[1])
    if exponent is not None and exponent.size == 1 and exponent.ndim <= op.rank() and exponent == 2:
        return build.mul(base, base)
    if not element_of(base).is_float:
        raise UnsupportedError("convir raises only floats to a power")
    wide = converted(value_of(context, op.terms[0].inputs[1]), element_of(base).working)
    return rounded_once(build.power, base, wide)


def clip(context: Context, op: Node) -> Operand:
    data, places = context.input(op), (moved(op, "min", 1, 11), moved(op, "max", 2, 11))
    if all(is_constant(context, op, place) for place in places):
        low, high = (op.number(place) if op.has(place) else None for place in places)
        if low is not None and high is not None:
            low = min(low, high)
        return data if low is None and high is None else build.clamp(data, low, high)
    for at, choose in ((1, build.maximum), (2, build.minimum)):
        if (bound := context.operand(op, at)) is not None:
            data = choose(data, reshaped(bound, ())).result
    return data


def biased_gelu(context: Context, op: Node) -> SSAValue:
    def curve(data: SSAValue, bias: SSAValue | None = None) -> Operand:
        biased = data if bias is None else build.add(data, bias)
        return gelu(biased, "tanh" if "Fast" in op.name else "none")

    return rounded_once(curve, *(context.input(op, at) for at in (0, 1) if op.has(at)))


def is_special(context: Context, op: Node) -> Operand:
    """IsNaN and IsInf."""
    data = context.input(op)
    if "NaN" in op.name:
        return build.compare("ne", data, data)
    ends = (
        build.scalar(end if op.flag(f"detect_{side}", default=True) else nan, data)
        for side, end in (("negative", -inf), ("positive", inf))
    )
    return build.bit_or(*(build.compare("eq", data, end) for end in ends))


def dropout(context: Context, op: Node) -> Binding:
    if any(op.numbers(2, default=())) or (before(op, 7) and not op.flag("is_test")):
        raise UnsupportedError("it is in training mode")
    return context.binding(op.operands[0])


def fused_activation(op: Node, data: SSAValue, numbers: Sequence[float]) -> SSAValue:
    """The `activation` of ONNX Runtime's fused ops, with its parameters."""
    match (name := op.word("activation", default="")), numbers:
        case "LeakyRelu", [alpha, *_]:
            return build.leaky_relu(data, build.scalar(alpha, data)).result
        case "HardSigmoid", [alpha, beta, *_]:
            return build.hard_sigmoid(data, alpha, beta).result
        case "Clip", [low, high]:
            return build.clamp(data, low, high).result
        case _:
            return activated(data, name)
