"""The ops that compute. As in the golden functions, operands meet in the element that PyTorch
promotes them to, and the result is then converted to its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import prod
from typing import cast

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import Array, dtype_of
from convir.dialect.converting import as_dtype
from convir.dialect.elements import F32, F64, I64, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values import lookups, norms
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import nonzero, refuse_truth_values
from convir.frontends.common.values.functions import FUNCTIONS, activated
from convir.frontends.common.values.plain import built
from convir.frontends.common.values.products import contracted
from convir.frontends.common.values.quantized import quantized, real_operand, refuse_quantized
from convir.frontends.common.values.tensors import (
    along,
    converted,
    reshaped,
    rounded_once,
    transposed,
    truncated,
)
from convir.readers.live.attributes import shape_of
from convir.readers.protocol import Value
from convir.shapes.ops.arithmetic import Destination, Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions
from convir.shapes.ops.terms import Term

_REDUCTIONS = {"invalid": "", "sum": "sum", "prod": "product", "max": "max", "min": "min"}


def as_result(context: Context, op: Node, result: Operand) -> SSAValue:
    value, declared = SSAValue.get(result), op.result_type()
    if declared.quantization:
        return quantized(context, value, declared)
    if declared.element == "i1":
        return nonzero(value)
    return truncated(value, context.element(declared)) if declared.element else value


def _promoted(values: Sequence[SSAValue], to_float: bool = False) -> list[SSAValue]:
    elements = set(map(element_of, values))
    floats = {element for element in elements if element.is_float}
    if len(chosen := floats or ({F32} if to_float else elements)) > 1:
        chosen = {F64 if F64 in floats else F32 if floats else I64}
    return [truncated(value, *chosen) for value in values]


def _reals(context: Context, op: Node, count: int) -> list[SSAValue]:
    return [real_operand(context, op, at) for at in range(count)]


def _term(op: Node) -> Term:
    term = op.terms[0]
    return term.inputs[0] if isinstance(term.rule, Destination) else term


def _logical(function: str, *values: SSAValue) -> Operand:
    return FUNCTIONS[function](*map(nonzero, values))


def _with_number(function: Callable[..., Operand], value: SSAValue, number: float) -> SSAValue:
    """The number is an f32, also beside 16-bit floats."""
    wide = converted(value, element_of(value).working)
    return converted(SSAValue.get(function(wide, build.scalar(number, wide))), element_of(value))


def _between(value: SSAValue, low: SSAValue, high: SSAValue) -> Operand:
    return build.minimum(build.maximum(value, low), high)


_FUNCTIONS: Mapping[str, Callable[..., Operand]] = {
    **FUNCTIONS,
    **{f"logical_{name}": partial(_logical, name) for name in ("and", "or", "xor")},
    "clamp_tensor": _between,
    "identity": SSAValue.get,
    "leaky_relu": partial(_with_number, build.leaky_relu),
    "pow_scalar": partial(_with_number, build.power),
}
_ON_INTEGERS = """abs add and clamp clamp_tensor div eq ge gt identity le logical_and logical_not
logical_or logical_xor lt max min mod mul ne neg or relu relu6 sign square sub xor"""


def by_types(context: Context, op: Node) -> SSAValue:
    """An elementwise op, on the real numbers that its operands stand for."""
    term = _term(op)
    assert isinstance(term.rule, Elementwise)
    function, parameters = term.rule.function or "identity", term.rule.parameters
    if function in ("add", "sub", "neg"):
        refuse_truth_values(op)
    reals = _reals(context, op, len(term.inputs))
    if function == "select":
        return as_result(context, op, build.select(nonzero(reals[0]), *_promoted(reals[1:])))
    to_float = function not in _ON_INTEGERS.split() or any(isinstance(n, float) for n in parameters)
    reals = _promoted(reals, to_float)
    if function.startswith("pow") and not element_of(context.input(op)).is_float:
        reals = [converted(real, F64) for real in reals]  # Powers of integers are exact.
    return as_result(context, op, _FUNCTIONS[function](*reals, *parameters))


def by_term(context: Context, op: Node) -> SSAValue:
    """An op whose term says its values, but for the elements."""
    term = _term(op)
    operands = [cast(Value, part.operand) for part in term.walk() if part.operand is not None]
    reals = _promoted(_reals(context, op, len(operands)), op.name.endswith(".mean"))
    if not element_of(reals[0]).is_float and not op.name.endswith((".concat", ".max", ".min")):
        reals = [truncated(real, I64) for real in reals]

    def evaluated(part: Term, *given: SSAValue) -> SSAValue:
        if part.operand is not None:
            return given[operands.index(cast(Value, part.operand))]
        inputs = [evaluated(inner, *given) for inner in part.inputs]
        if part.rule == Elementwise("convert"):
            return inputs[0]
        return SSAValue.get(built(context, part, inputs))

    def fused(*given: SSAValue) -> SSAValue:
        return activated(evaluated(term, *given), op.word("activation", default=""))

    is_several = (len(reals) == 3 and op.name.endswith(".linear")) or op.has("activation")
    return as_result(context, op, rounded_once(fused, *reals) if is_several else fused(*reals))


def dot_general(context: Context, op: Node) -> SSAValue:
    rule = _term(op).rule
    assert isinstance(rule, Loops)
    return as_result(context, op, contracted(rule, *_promoted(_reals(context, op, 2))))


def _reduced_axes(op: Node) -> tuple[int, ...]:
    rule = next(part.rule for part in _term(op).walk() if isinstance(part.rule, Reduce))
    return positions(rule.over, op.rank())


def argmax(context: Context, op: Node) -> SSAValue:
    """Over several axes, the index is that in their flattening."""
    data, axes, shape = real_operand(context, op, 0), _reduced_axes(op), known(op.terms[0].shape)
    moved = transposed(data, [*(axis for axis in range(op.rank()) if axis not in axes), *axes])
    rows = reshaped(moved, (prod(shape), prod(context.shape(data)[axis] for axis in axes)))
    return as_result(context, op, reshaped(build.argmax(rows, 1).result, shape))


def reduce_truths(context: Context, op: Node) -> SSAValue:
    truths, kind = nonzero(real_operand(context, op, 0)), "min" if "and" in op.name else "max"
    found = build.reduce(kind, truths, _reduced_axes(op)).result
    return as_result(context, op, reshaped(found, known(op.terms[0].shape)))


def softmax(context: Context, op: Node) -> SSAValue:
    (data,) = _promoted(_reals(context, op, 1), to_float=True)
    return as_result(context, op, build.softmax(data, op.axis("dimension")))


def gather(context: Context, op: Node) -> SSAValue:
    if op.rank(1) != op.rank():
        raise UnsupportedError("its indices need the rank of its input")
    indices = {op.axis("dim"): context.input(op, 1)}
    return as_result(context, op, lookups.picked(real_operand(context, op, 0), indices, op.rank()))


def scatter(context: Context, op: Node) -> SSAValue:
    kind = _REDUCTIONS[op.word("scatter_reduce_type", _REDUCTIONS, "invalid")]
    if op.shape(1) != op.shape(2):
        raise UnsupportedError("convir needs an index for each of its updates")
    data, updates = _promoted([real_operand(context, op, at) for at in (0, 2)])
    placed = lookups.scattered(data, context.input(op, 1), updates, op.axis("dim"), kind)
    return as_result(context, op, placed)


def cumsum(context: Context, op: Node) -> SSAValue:
    data = real_operand(context, op, 0)
    data = data if element_of(data).is_float else truncated(data, I64)
    return as_result(context, op, lookups.cumulative_sum(data, op.axis("dim")))


def top(context: Context, op: Node) -> tuple[SSAValue, SSAValue]:
    axis = op.axis("dim", default=-1)
    largest = op.flag("largest", "descending", default=op.name.endswith("topk"))
    count = known(op.terms[0].shape)[axis]
    values, indices = lookups.top(real_operand(context, op, 0), axis, count, largest)
    return as_result(context, op, values), converted(indices, context.element(op.result_type(1)))


def embedding(context: Context, op: Node) -> SSAValue:
    table = reshaped(real_operand(context, op, 1), op.shape(1)[-2:])
    indices = build.clamp(truncated(context.input(op), I64), min=0)
    return as_result(context, op, build.gather(table, indices, 0))


def arange(context: Context, op: Node) -> Array:
    refuse_quantized(op)
    shape = known(op.terms[0].shape)
    axis = op.axis("arange_dimension", default=-1, rank=len(shape))
    steps = np.indices(shape, np.int64, sparse=True)[axis] * op.integer("step")
    dtype = dtype_of(context.element(op.result_type()))
    return np.broadcast_to(as_dtype(steps + op.integer("start"), dtype), shape)


def _parameters(context: Context, op: Node, *names: str) -> dict[str, SSAValue]:
    """The optional operands after the input, by the sizes of their segments."""
    every = [1] * (len(names) + 1) if len(op.operands) > len(names) else None
    counts = op.integers("operandSegmentSizes", default=[1] if len(op.operands) == 1 else every)
    if sum(counts) != len(op.operands):
        raise UnsupportedError("its 'operandSegmentSizes' do not count its operands")
    given = [name for name, count in zip(names, counts[1:]) if count]
    return {name: real_operand(context, op, at) for at, name in enumerate(given, 1)}


def _flat(parameter: SSAValue, shape: Sequence[int]) -> SSAValue:
    if prod(known(shape_of(parameter))) != prod(shape):
        raise UnsupportedError("its parameters are padded or packed for a device")
    return reshaped(parameter, tuple(shape))


def batch_norm(context: Context, op: Node) -> SSAValue:
    is_ttnn = op.name.startswith("ttnn.")
    if op.flag("training"):
        raise UnsupportedError("it is in training mode")
    names = "mean variance weight bias" if is_ttnn else "weight bias mean variance"
    given = _parameters(context, op, *names.split())
    if not {"mean", "variance"} <= given.keys():
        raise UnsupportedError("it needs a running mean and variance")
    data, axis = real_operand(context, op, 0), 1 if is_ttnn else op.axis("dimension")
    channels = context.shape(data)[axis : axis + 1]
    for name, number in (("weight", 1), ("bias", 0)):
        given.setdefault(name, context.constant(np.full(channels, number), element_of(data)))
    flat = (_flat(given[name], channels) for name in ("weight", "bias", "mean", "variance"))
    data, weight, bias, mean, variance = _promoted([data, *flat], to_float=True)
    epsilon = op.number("epsilon", default=1e-5)
    return as_result(
        context, op, build.batch_norm(data, weight, bias, mean, variance, epsilon, axis)
    )


def norm(context: Context, op: Node) -> SSAValue:
    """The layer, RMS and group norms."""
    kind, (data,) = op.name[5:], _promoted(_reals(context, op, 1), to_float=True)
    data, shape = converted(data, element_of(data).working), context.shape(data)
    is_tiny = op.name.startswith("ttnn.") or kind == "group_norm"
    epsilon = op.number("epsilon", default=1e-12 if is_tiny else 1e-5)
    given = _parameters(context, op, *["mask"] * (kind == "group_norm"), "weight", "bias")
    if "mask" in given:
        raise UnsupportedError("convir does not know its 'input_mask'")
    if kind == "group_norm":
        axis = op.axis("channel_dim", default=-1 if op.name.startswith("ttnn.") else 3)
        data = norms.standardized_by_groups(data, op.integer("num_groups"), epsilon, axis)
        shaped = [along(_flat(own, [shape[axis]]), axis, len(shape)) for own in given.values()]
    else:
        first = len(shape) - len(op.integers("normalized_shape", default=[1]))
        function = norms.standardized if kind == "layer_norm" else norms.over_root_mean_square
        data = function(data, range(first, len(shape)), epsilon)
        shaped = [_flat(own, shape[first:]) for own in given.values()]
    for name, own in zip(given, shaped):
        combine = build.mul if name == "weight" else build.add
        data = combine(data, converted(own, element_of(data))).result
    return as_result(context, op, data)
