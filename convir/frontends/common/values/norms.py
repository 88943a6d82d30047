"""The normalisations that measure their input."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import known
from convir.frontends.common.values.activations import plus
from convir.frontends.common.values.tensors import reshaped
from convir.readers.live.attributes import shape_of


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
