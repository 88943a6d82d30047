"""The normalisations. A `native_` one also gives the mean and 1 over the deviation."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import dtype_of
from convir.dialect.elements import element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.context import Context, Result
from convir.frontends.common.values.elementwise import reciprocal_root
from convir.frontends.common.values.norms import input_gradient, moments, over_root_mean_square
from convir.frontends.common.values.tensors import along, converted, reshaped
from convir.frontends.torch.values.names import stem


def batch_norm(context: Context, op: Node) -> Sequence[Result]:
    if not op.flag(5):
        return [frozen_batch_norm(context, op, epsilon_at=7)]
    results, statistics = _by_batch(context, op, op.number(7))
    if stem(op).endswith("functional"):
        count, momentum = prod(known(op.shape())) // known(op.shape())[1], op.number(6)
        unbiased = statistics[0], times(statistics[1], count / max(count - 1, 1))
        for at, new in enumerate(unbiased, 3):
            old = context.input(op, at)
            kept = times(converted(old, element_of(statistics[0])), 1 - momentum)
            results.append(converted(build.add(kept, times(new, momentum)).result, element_of(old)))
    return results


def measuring_batch_norm(context: Context, op: Node) -> Sequence[Result]:
    if not op.flag(3):
        raise UnsupportedError("it has no statistics, and is not in training mode")
    return _by_batch(context, op, op.number(5))[0]


def frozen_batch_norm(context: Context, op: Node, epsilon_at: int = 6) -> Operand:
    data = context.input(op)
    scale, bias = context.operand(op, 1), context.operand(op, 2)
    parameters = scale or build.scalar(1, data), bias or build.scalar(0, data)
    statistics = context.input(op, 3), context.input(op, 4)
    return build.batch_norm(data, *parameters, *statistics, op.number(epsilon_at), 1)


def instance_norm(context: Context, op: Node) -> Operand:
    if not op.flag(5):
        return frozen_batch_norm(context, op, epsilon_at=7)
    return _by_groups(context, op, known(op.shape())[1:2], 1, op.number(7))[0]


def group_norm(context: Context, op: Node) -> Sequence[Result]:
    if stem(op).startswith("native"):
        return _by_groups(context, op, op.integers(6), 1, op.number(7))
    return _by_groups(context, op, op.integers(1), 2, op.number(4))


def layer_norm(context: Context, op: Node) -> Sequence[Result]:
    result, *statistics, _ = _standardized(_wide(context, op), _last_axes(op), op.number(4))
    return [_affine(context, op, result, 2, axis=None), *_as_declared(context, op, statistics)]


def rms_norm(context: Context, op: Node) -> SSAValue:
    data = _wide(context, op)
    epsilon = op.number(3, default=float(np.finfo(dtype_of(element_of(data))).eps))
    result = over_root_mean_square(data, _last_axes(op), epsilon)
    return _affine(context, op, result, 2, axis=None, has_bias=False)


def weight_norm(context: Context, op: Node) -> Sequence[Result]:
    """An axis of -1 asks for one norm of the whole tensor."""
    data, gain = _wide(context, op), _wide(context, op, 1)
    if op.rank(1) not in (0, op.rank()):
        raise UnsupportedError("it needs a gain of its input's rank")
    own = None if op.integer(2) == -1 else op.axis(2)
    axes = [axis for axis in range(op.rank()) if axis != own]
    square = build.mul(data, data)
    norm = build.sqrt(build.reduce("sum", square, axes, keep_axes=True) if axes else square).result
    result = build.mul(data, build.div(gain, norm)).result
    fits = prod(context.shape(norm)) == prod(context.shape(gain))
    norms = reshaped(norm, op.shape(1)) if fits else None
    return [converted(result, element_of(context.input(op))), norms]


def batch_norm_gradient(context: Context, op: Node) -> Sequence[Result]:
    """Outside training the statistics are constants, through which no gradient flows."""
    is_training, axes = op.flag(7), [0, *range(2, op.rank())]
    mean, factor = (along(_wide(context, op, at + 2 * is_training), 1, op.rank()) for at in (3, 4))
    factor = factor if is_training else SSAValue.get(reciprocal_root(plus(factor, op.number(8))))
    scale = along(_wide(context, op, 2), 1, op.rank()) if op.has(2) else None
    measured = axes if is_training else []
    return _gradients(context, op, known(op.shape()), (mean, factor, scale), measured, axes)


def group_norm_gradient(context: Context, op: Node) -> Sequence[Result]:
    batch, channels, cells, groups = map(op.integer, range(5, 9))
    shape = (batch, groups, channels // max(groups, 1), cells)
    mean, factor = (along(_wide(context, op, at), 1, 4) for at in (2, 3))
    scale = reshaped(_wide(context, op, 4), (*shape[1:3], 1)) if op.has(4) else None
    if prod(shape) != prod(known(op.shape())):
        raise UnsupportedError("its sizes are not those of its input")
    return _gradients(context, op, shape, (mean, factor, scale), [2, 3], [0, 3], (channels,))


def layer_norm_gradient(context: Context, op: Node) -> Sequence[Result]:
    axes, scale = _last_axes(op, 2), _wide(context, op, 5) if op.has(5) else None
    saved = _wide(context, op, 3), _wide(context, op, 4), scale
    return _gradients(context, op, known(op.shape()), saved, axes, range(axes.start))


def _gradients(
    context: Context,
    op: Node,
    shape: tuple[int, ...],
    saved: tuple[SSAValue, SSAValue, SSAValue | None],
    measured: Sequence[int],
    shared: Sequence[int],
    scale_shape: tuple[int, ...] | None = None,
) -> Sequence[Result]:
    """Of the input, the scale and the bias. The axes are those of the input in this shape: the ones
    that the statistics were measured over, and the ones that share a scale."""
    incoming, data = (reshaped(_wide(context, op, at), shape) for at in (0, 1))
    mean, factor, scale = saved
    standard = build.mul(build.sub(data, mean), factor)
    own = build.mul(incoming, scale) if scale else incoming
    own = input_gradient(own, standard, measured) if measured else own
    of_input = reshaped(build.mul(own, factor).result, op.shape())
    sums = [
        build.reduce("sum", value, shared).result if shared else value
        for value in (build.mul(incoming, standard).result, incoming)
    ]
    sums = _as_declared(context, op, [reshaped(v, scale_shape or context.shape(v)) for v in sums])
    results = converted(of_input, element_of(context.input(op))), *sums
    return [value if is_asked else None for value, is_asked in zip(results, op.integers(-1))]


def _wide(context: Context, op: Node, at: int = 0) -> SSAValue:
    element = element_of(context.input(op))
    if not element.is_float:
        raise UnsupportedError("convir normalises only floats")
    return converted(context.input(op, at), element.working)


def _last_axes(op: Node, at: int = 1) -> range:
    sizes = op.integers(at)
    if not sizes or op.shape()[-len(sizes) :] != sizes:
        raise UnsupportedError("its input does not end in its 'normalized_shape'")
    return range(op.rank())[-len(sizes) :]


def _standardized(data: SSAValue, axes: Sequence[int], epsilon: float) -> list[SSAValue]:
    """The result, the mean, 1 over the deviation, and the variance."""
    mean, variance = moments(data, axes)
    factor = SSAValue.get(reciprocal_root(plus(variance, epsilon)))
    return [build.mul(build.sub(data, mean), factor).result, mean, factor, variance]


def _by_batch(context: Context, op: Node, epsilon: float) -> tuple[list[SSAValue], list[SSAValue]]:
    """The op's results, and the batch's mean and variance."""
    if op.rank() < 2 or 0 in op.shape():
        raise UnsupportedError("it needs a batch, channels and values")
    result, *kept = _standardized(_wide(context, op), [0, *range(2, op.rank())], epsilon)
    mean, factor, variance = (reshaped(value, op.shape()[1:2]) for value in kept)
    saved = _as_declared(context, op, [mean, factor])
    return [_affine(context, op, result, 1), *saved], [mean, variance]


def _by_groups(
    context: Context, op: Node, groups: Sequence[int], scale_at: int, epsilon: float
) -> list[SSAValue]:
    shape = known(op.shape())
    if len(shape) < 2 or len(groups) != 1 or groups[0] < 1 or shape[1] % groups[0]:
        raise UnsupportedError("it needs channels that its number of groups divides")
    split = reshaped(_wide(context, op), (shape[0], *groups, prod(shape[1:]) // groups[0]))
    result, *statistics, _ = _standardized(split, [2], epsilon)
    saved = _as_declared(context, op, [reshaped(own, (shape[0], *groups)) for own in statistics])
    return [_affine(context, op, reshaped(result, shape), scale_at), *saved]


def _affine(
    context: Context,
    op: Node,
    value: SSAValue,
    at: int,
    axis: int | None = 1,
    has_bias: bool = True,
) -> SSAValue:
    """Applies the scale in this operand and the bias after it, and gives the input's element."""
    for place, function in enumerate((build.mul, build.add)[: 1 + has_bias], at):
        if op.has(place):
            own = _wide(context, op, place)
            value = function(value, own if axis is None else along(own, axis, op.rank())).result
    return converted(value, element_of(context.input(op)))


def _as_declared(context: Context, op: Node, statistics: Sequence[SSAValue]) -> list[SSAValue]:
    """Devices differ on the element of the statistics of 16-bit floats."""
    return [
        converted(value, context.element(type_)) if type_.element else value
        for value, type_ in zip(statistics, op.result_types[1:])
    ]
