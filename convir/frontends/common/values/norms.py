"""The normalisations that measure their input."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.frontends.common.node import known
from convir.frontends.common.values.activations import plus, times
from convir.frontends.common.values.tensors import reshaped, rounded_once
from convir.readers.live.attributes import shape_of
from convir.shapes.arithmetic import split_padding
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout


def moments(data: SSAValue, axes: Sequence[int]) -> tuple[SSAValue, SSAValue]:
    """The mean and the biased variance. The axes stay, with a size of 1."""
    mean = build.reduce("mean", data, axes, keep_axes=True).result
    centred = build.sub(data, mean)
    return mean, build.reduce("mean", build.mul(centred, centred), axes, keep_axes=True).result


def input_gradient(incoming: Operand, standard: Operand, axes: Sequence[int]) -> Operand:
    """Of a standardisation over these axes, times the deviation. `standard` is its result."""
    shift, slope = (
        build.reduce("mean", value, axes, keep_axes=True)
        for value in (incoming, build.mul(incoming, standard))
    )
    return build.sub(build.sub(incoming, shift), build.mul(standard, slope))


def over_root_mean_square(data: SSAValue, axes: Sequence[int], epsilon: float) -> SSAValue:
    mean = build.reduce("mean", build.mul(data, data), axes, keep_axes=True)
    return build.div(data, build.sqrt(plus(mean, epsilon))).result


def standardized(data: SSAValue, axes: Sequence[int], epsilon: float) -> SSAValue:
    """With mean 0 and variance 1 over these axes."""
    centred = build.sub(data, build.reduce("mean", data, axes, keep_axes=True))
    return over_root_mean_square(centred.result, axes, epsilon)


def standardized_by_groups(data: SSAValue, groups: int, epsilon: float, axis: int = 1) -> SSAValue:
    """In each sample, over each group of the channels on `axis`."""
    shape = known(shape_of(data))
    if not 0 < axis < len(shape) or groups < 1 or shape[axis] % groups:
        raise UnsupportedError("it needs channels that its number of groups divides")
    split = (shape[0], prod(shape[1:axis]), groups, prod(shape[axis:]) // groups)
    return reshaped(standardized(reshaped(data, split), (1, 3), epsilon), shape)


def local_response_norm(
    value: SSAValue, axis: int, size: int, bias: float, alpha: float, beta: float
) -> SSAValue:
    """Divides by (bias + alpha * the sum of `size` squares along the axis) ** beta."""
    rank = len(shape_of(value))
    if size < 1 or rank < 2:
        raise UnsupportedError("it needs channels and a positive 'size'")
    layout = Layout(map(str, range(rank)))
    low, high = split_padding(size - 1, odd_to_high=True)
    windows = tuple(Window(low=low, high=high) if at == axis else Window() for at in range(rank))
    kernel = tuple(size if at == axis else 1 for at in range(rank))

    def normalized(data: SSAValue) -> Operand:
        across = Conv(shape_of(data), None, None, layout, None, layout, windows, kernel=kernel)
        base = plus(times(build.pool("sum", build.mul(data, data), across), alpha), bias)
        return build.div(data, build.power(base, build.scalar(beta, base)))

    return rounded_once(normalized, value)
