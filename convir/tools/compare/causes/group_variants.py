"""The ways in which a device may deal the channels out to the wrong groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.properties import integer_array
from convir.tools.compare.causes.variants import OpVariant
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.layouts import take_channels


class _Picks(NamedTuple):
    """For each place in the right order, the channel that the device has there."""

    input: Array | None = None
    filter: Array | None = None
    bias: Array | None = None
    result: Array | None = None


def group_variants(op: TensorOp) -> Iterator[OpVariant]:
    if not isinstance(op, ConvolutionOp) or (geometry := op.geometry).groups == 1:
        return
    groups = geometry.groups
    inputs, outputs = np.arange(geometry.input_channels), np.arange(geometry.output_channels)
    depth, width = len(inputs) // groups, len(outputs) // groups
    if not depth or not width:
        return
    dealt_inputs, dealt = (channels.reshape(-1, groups).T.ravel() for channels in (inputs, outputs))
    back = np.argsort(dealt)
    # A transposed filter is grouped by its input channels.
    first_filters = inputs % depth if geometry.transposed else outputs % width
    options = {
        "gives every group the first group's input channels": _Picks(input=inputs % depth),
        "gives every group the first group's filters": _Picks(filter=first_filters),
    }
    if depth > 1:
        options["puts input channel c in group c mod G"] = _Picks(input=dealt_inputs)
    if width > 1:
        options["interleaves the groups' outputs"] = _Picks(result=back)
        options["interleaves the groups' outputs before the bias"] = _Picks(None, None, dealt, back)
    if width > 1 and not geometry.transposed:
        options["puts output channel o in group o mod G"] = _Picks(None, dealt, dealt, back)
        options["takes the groups' filters to be interleaved"] = _Picks(filter=dealt)
        if depth > 1:
            options["puts every channel c in group c mod G"] = _Picks(
                dealt_inputs, dealt, dealt, back
            )
    for words, picks in options.items():
        message = f"the device {words}"
        yield OpVariant("groups", message, partial(_picked, op, picks))
    message = "the device ignores the groups, and every output sums the channels of them all"
    if not geometry.transposed and not op.zero_points[0]:
        yield OpVariant("groups", message, partial(_ungrouped, op))


def _picked(
    op: ConvolutionOp, picks: _Picks, estimate: Estimator, operands: Sequence[Estimate]
) -> Estimate:
    conv, changed = op.conv, list(operands)
    filter_label = "I" if op.geometry.transposed else "O"
    for at, layout, label, own in (
        (0, conv.input_layout, "C", picks.input),
        (1, conv.filter_layout, filter_label, picks.filter),
        (2, conv.bias_layout, "C", picks.bias),
    ):
        if own is not None and layout is not None and at < len(changed):
            take = partial(take_channels, layout=layout, label=label, picks=own)
            changed[at] = changed[at].rearranged(take)
    points = op.zero_points[1]
    if picks.filter is not None and filter_label == "O" and len(points) > 1:
        op = op.clone()
        op.filter_zero_point = integer_array(points[int(row)] for row in picks.filter)
    result = estimate(op, changed)
    if picks.result is None:
        return result
    take = partial(take_channels, layout=conv.result_layout, label="C", picks=picks.result)
    return result.rearranged(take)


def _ungrouped(op: ConvolutionOp, estimate: Estimator, operands: Sequence[Estimate]) -> Estimate:
    geometry, layout = op.geometry, op.conv.input_layout
    channels = np.arange(geometry.input_channels)

    def summed(array: Array) -> Array:
        total = np.zeros(array.shape, np.int32 if array.dtype.kind in "iu" else array.dtype)
        for shift in channels[:: len(channels) // geometry.groups]:
            total += take_channels(array, layout, "C", np.roll(channels, shift))
        return total

    return estimate(op, [operands[0].rearranged(summed), *operands[1:]])
