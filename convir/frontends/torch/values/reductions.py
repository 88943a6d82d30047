"""The ops that compute along axes."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.elements import element_of
from convir.frontends.common.layers import cast, is_float
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import activations
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import mirrored, nonzero
from convir.frontends.common.values.lookups import cumulative_sum, top
from convir.frontends.common.values.norms import moments
from convir.frontends.common.values.plain import value_of
from convir.frontends.common.values.tensors import converted, reshaped, rounded_once, truncated
from convir.frontends.torch.values.formulas import raised
from convir.frontends.torch.values.names import result_element, result_storage, stem
from convir.shapes.ops.arithmetic import Reduce

_KINDS = {"all": "min", "any": "max", "amax": "max", "amin": "min", "prod": "product"}


def simple(context: Context, op: Node) -> SSAValue:
    kind = _KINDS.get(stem(op), stem(op))
    element = "i1" if stem(op) in ("all", "any") else result_element(op)
    if element == "i1" and kind == "sum":
        kind = "max"
    return _result(op, build.reduce(kind, *_reduced(context, op, element)))


def extreme(context: Context, op: Node) -> list[SSAValue]:
    data, axes = _reduced(context, op, op.input().element)
    if len(axes) > 1:
        data, axes = reshaped(data, (prod(context.shape(data)),)), [0]
    is_least = "min" in stem(op)
    places = build.argmax(mirrored(data) if is_least else data, axes[0])
    places = _result(op, places, len(op.terms) - 1, "i64")
    if len(op.terms) == 1:
        return [places]
    return [_result(op, build.reduce("min" if is_least else "max", data, axes)), places]


def log_sum_exp(context: Context, op: Node) -> SSAValue:
    return _result(op, activations.log_sum_exp(*_floats(context, op)))


def variance(context: Context, op: Node) -> list[SSAValue]:
    data, axes = _floats(context, op)
    mean, result = moments(data, axes)
    count = prod(context.shape(data)[axis] for axis in axes)
    freedom = count - op.number(2 if len(op.operands) > 2 else 1, default=1)
    result = activations.times(result, count / freedom if freedom > 0 else inf)
    results = build.sqrt(result) if stem(op) == "std" else result, mean
    return [_result(op, value, at) for at, value in enumerate(results[: len(op.terms)])]


def norm(context: Context, op: Node) -> SSAValue:
    (data, axes), order = _floats(context, op), op.number(1, default=2)
    if order == 0:
        return _result(op, build.reduce("sum", converted(nonzero(data), element_of(data)), axes))
    if order in (inf, -inf):
        return _result(op, build.reduce("max" if order > 0 else "min", build.absolute(data), axes))
    total = build.reduce("sum", raised(build.absolute(data), order), axes)
    return _result(op, raised(total, 1 / order))


def cosine(context: Context, op: Node) -> SSAValue:
    (both,) = op.terms[0].inputs
    shape = known(both.shape)
    axes = [op.axis(2, rank=len(shape))]

    def unit(value: SSAValue) -> Operand:
        whole = build.broadcast(value, shape)
        length = build.sqrt(build.reduce("sum", build.mul(whole, whole), axes, keep_axes=True))
        return build.div(whole, build.maximum(length, build.scalar(op.number(3), value)))

    def product(first: SSAValue, second: SSAValue) -> Operand:
        return build.reduce("sum", build.mul(unit(first), unit(second)), axes)

    if not is_float(both.element):
        raise UnsupportedError("convir computes it only on floats")
    return rounded_once(product, *(value_of(context, part) for part in both.inputs))


def cumulative(context: Context, op: Node) -> SSAValue:
    if result_element(op) == "i1":
        raise UnsupportedError("it needs numbers")
    data = value_of(context, cast(op.input(), result_element(op)))
    return _result(op, cumulative_sum(data, op.axis(1)) if op.rank() else data)


def in_order(context: Context, op: Node) -> list[SSAValue]:
    is_top = stem(op) == "topk"
    if not op.rank() or 0 in op.shape():
        raise UnsupportedError("it needs values along an axis")
    if is_top and not op.flag(4, default=True):
        context.note("a topk that is not 'sorted' may give its values in any order")
    axis = op.axis(1 + is_top)
    count = known(op.terms[0].shape)[axis]
    values, places = top(context.input(op), axis, count, largest=op.flag(2 + is_top))
    return [values, _result(op, places, 1, "i64")]


def _reduced(context: Context, op: Node, element: str | None) -> tuple[SSAValue, Sequence[int]]:
    """The input in this element, and the axes of its row. If there are none, it gets one."""
    (rule,) = (part.rule for part in op.terms[0].walk() if isinstance(part.rule, Reduce))
    if 0 in op.shape():
        raise UnsupportedError("it has no values")
    data = value_of(context, cast(op.input(), element))
    return (data, rule.over) if rule.over else (reshaped(data, (1, *op.shape())), [0])


def _floats(context: Context, op: Node) -> tuple[SSAValue, Sequence[int]]:
    if not is_float(result_element(op)):
        raise UnsupportedError("convir computes it only on floats")
    return _reduced(context, op, result_storage(op).working.name)


def _result(op: Node, value: Operand, at: int = 0, default: str | None = None) -> SSAValue:
    shaped = reshaped(SSAValue.get(value), known(op.terms[at].shape))
    return truncated(shaped, result_storage(op, at, default))
