"""The ways in which frontends make an op invalid."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from convir.frontends.common.writing.recipe import Flaw
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout, Shape


def _resized(shape: Shape | None, layout: Layout | None, label: str, by: int) -> Shape | None:
    if shape is None or layout is None:
        return shape
    return tuple((size or 0) + by * (own == label) for own, size in zip(layout.axes, shape))


def _result_size(conv: Conv) -> Conv:
    """As from a frontend that takes the larger side of the padding for both."""
    axis, window = max(
        enumerate(conv.windows), key=lambda own: abs((own[1].low or 0) - (own[1].high or 0))
    )
    # A gradient may have any of `stride` sizes.
    surplus = (window.stride or 1) if conv.direction == "gradient" else 1
    return conv._replace(result=_resized(conv.result, conv.result_layout, str(axis), surplus))


def _window_size(conv: Conv) -> Conv:
    """The formula gives a negative height, and the frontend declares 1."""
    window, (kernel, *others) = conv.windows[0], conv.kernel_sizes
    size, output = (
        layout.spatial_sizes(shape)[0] or 0
        for layout, shape in ((conv.input_layout, conv.input), (conv.result_layout, conv.result))
    )
    padded = size * (window.input_dilation or 1) + (window.low or 0) + (window.high or 0)
    longer = (padded + 2 * (window.stride or 1)) // (window.dilation or 1) + 2
    return conv._replace(
        kernel=(longer, *others),
        filter=_resized(conv.filter, conv.filter_layout, "0", longer - (kernel or 0)),
        result=_resized(conv.result, conv.result_layout, "0", 1 - output),
    )


def _groups(conv: Conv) -> Conv:
    return conv._replace(
        filter=_resized(conv.filter, conv.filter_layout, "O", 1),
        bias=_resized(conv.bias, conv.bias_layout, "C", 1),
        result=_resized(conv.result, conv.result_layout, "C", 1),
    )


def _zero(quantity: str) -> Callable[[Conv], Conv]:
    return lambda conv: conv._replace(
        windows=(*conv.windows[:-1], conv.windows[-1]._replace(**{quantity: 0}))
    )


FLAWS: Mapping[Flaw, Callable[[Conv], Conv]] = {
    "result-size": _result_size,
    "window-size": _window_size,
    "channels": lambda conv: conv._replace(input=_resized(conv.input, conv.input_layout, "C", 1)),
    "groups": _groups,
    "bias-size": lambda conv: conv._replace(bias=_resized(conv.bias, conv.bias_layout, "C", 1)),
    "zero-stride": _zero("stride"),
    "zero-dilation": _zero("dilation"),
}
