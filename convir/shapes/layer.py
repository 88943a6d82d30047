"""What a report shows of a convolution or pool: its padding as numbers, and its work."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import NamedTuple

from convir.shapes import arithmetic, spatial, structure
from convir.shapes.conv import Conv, Window
from convir.shapes.geometry import explicit_padding
from convir.shapes.layout import Shape, Size
from convir.shapes.rules import Judgement, judge

# These faults leave no doubt about what the op has to compute.
_COUNTABLE = ("result-shape", "result-too-small", "bias-shape")
_MOST_BITS = 1000  # No reader of JSON could hold more, even as a float.


class Layer(NamedTuple):
    kernel: Shape
    padding: tuple[tuple[Size, Size], ...]
    groups: Size
    multiply_adds: Size


@lru_cache(maxsize=1024)
def layer_of(conv: Conv) -> Layer:
    """Takes any op, however wrong."""
    judgement = judge(conv)
    conv = structure.without_wrong_ranks(conv, [])
    sizes = conv.input_layout.spatial_sizes(conv.input)
    axes = enumerate(zip(sizes, conv.kernel_sizes, conv.windows, judgement.sizes))
    return Layer(
        conv.kernel_sizes,
        tuple(_padding(conv, axis, *values) for axis, values in axes),
        None if conv.is_pool else judgement.channels.groups,
        _multiply_adds(conv, judgement),
    )


def _padding(
    conv: Conv, axis: int, size: Size, kernel: Size, window: Window, output: Size
) -> tuple[Size, Size]:
    """A transposed op's is its forward op's, and so crops."""
    asked = conv.requested[axis] if conv.requested and conv.direction == "transposed" else None
    if asked is None and conv.padding in ("EXPLICIT", "VALID"):
        return (window.low, window.high) if conv.padding == "EXPLICIT" else (0, 0)
    if size is None and asked is None and window.stride == 1:
        size = output = 1  # Every size is padded alike.
    known = spatial.known_axis(conv, axis, size, kernel, window)
    if known is None or output is None:
        return None, None
    if not structure.window_in_range(conv, axis, kernel, window, []):
        return None, None
    if conv.direction == "gradient":
        extent = arithmetic.dilated(known.kernel, known.dilation)
        return arithmetic.same_padding(output, extent, known.stride, conv.padding)
    low, high = explicit_padding(conv, known, output)
    return low, high + known.output_padding


def _multiply_adds(conv: Conv, judgement: Judgement) -> Size:
    """Products with padding count, as do those that are cropped away. Those with the zeros of a
    dilated input do not, so that a transposed op counts the same however it is written."""
    layout, codes = conv.filter_layout, [finding.code for finding in judgement.findings]
    if layout is None or any(code not in _COUNTABLE for code in codes):
        return None
    declared = None if conv.flat_result else conv.result
    channels, batch = judgement.channels, conv.input_layout.size(conv.input, "N")
    factors = [
        conv.result_layout.size(declared, "N") if batch is None else batch // conv.batch_groups
    ]
    if conv.direction == "forward":
        factors += layout.size(conv.filter, "I"), channels.result
    else:
        factors += channels.input, layout.size(conv.filter, "O")
    for size, kernel, window, output, written in zip(
        conv.input_layout.spatial_sizes(conv.input),
        conv.kernel_sizes,
        conv.windows,
        judgement.sizes,
        conv.result_layout.spatial_sizes(declared),
    ):
        if output is None or "result-too-small" in codes:
            output = written
        if conv.direction != "forward":
            factors += size, kernel
        elif window.input_dilation == 1:
            factors += output, kernel
        elif size is None or kernel is None or output is None or window.input_dilation is None:
            return None
        else:  # Any two of a cell, a tap and an output decide the third.
            factors += sorted((size, kernel, output))[:2]
    known = [factor for factor in factors if factor is not None]
    count = prod(known) * conv.passes
    return count if len(known) == len(factors) and count.bit_length() <= _MOST_BITS else None
