"""The result's size on each spatial axis, and the arithmetic behind it in words."""

from typing import NamedTuple

from convir.shapes import arithmetic
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_choices
from convir.shapes.layout import Size, axis_names


class AxisInput(NamedTuple):
    """One axis of an op, with everything known that its size depends on."""

    axis: int
    size: int
    """The input's, before dilation."""
    kernel: int
    stride: int
    dilation: int
    low: int
    high: int
    input_dilation: int
    output_padding: int


def known_axis(conv: Conv, axis: int, size: Size, kernel: Size, window: Window) -> AxisInput | None:
    stride, dilation, low, high, input_dilation, output_padding, _ = window
    if conv.padding != "EXPLICIT":
        low = high = 0
    if size is None or kernel is None or stride is None or dilation is None:
        return None
    if low is None or high is None or input_dilation is None or output_padding is None:
        return None
    return AxisInput(
        axis, size, kernel, stride, dilation, low, high, input_dilation, output_padding
    )


def size_without_filter(conv: Conv, size: Size, window: Window) -> Size:
    """SAME padding gives a forward op's size even where the filter's is unknown."""
    if conv.direction != "forward" or conv.padding not in ("SAME", "SAME_LOWER"):
        return None
    if size is None or window.stride is None or window.input_dilation is None:
        return None
    return arithmetic.ceil_div(arithmetic.dilated(size, window.input_dilation), window.stride)


def forward_size(conv: Conv, known: AxisInput) -> int | Finding:
    _, size, kernel, stride, dilation, low, high, input_dilation, _ = known
    size = arithmetic.dilated(size, input_dilation)
    if conv.padding in ("SAME", "SAME_LOWER"):
        return arithmetic.ceil_div(size, stride)
    extent = arithmetic.dilated(kernel, dilation)
    padded = size + low + high
    if conv.rounding in ("ceil", "ceil-inside"):
        inside = conv.rounding == "ceil-inside"
        count = arithmetic.ceil_window_count(size, low, high, extent, stride, inside)
    else:
        count = arithmetic.window_count(padded, extent, stride)
    if count < 1:
        rounds_to_zero = padded - extent + stride > -stride
        if conv.overhang == "empty" or (conv.overhang == "truncated" and rounds_to_zero):
            return 0
        return Finding(
            "window-size",
            f"has a window of {extent} on a padded {_name(conv, known)} of {padded}",
            (f"{_name(conv, known)}: {_slack(conv, known)} = {padded - extent} is negative",),
        )
    if conv.rounding == "exact" and (remainder := (padded - extent) % stride):
        return Finding(
            "stride-remainder",
            f"needs its stride to divide the {_name(conv, known)} exactly",
            (
                f"{_name(conv, known)}: {_slack(conv, known)} = {padded - extent}, "
                f"and stride {stride} leaves {remainder}",
            ),
        )
    return count


def transposed_size(conv: Conv, known: AxisInput) -> int | Finding:
    """The size where nothing is requested."""
    if conv.padding in ("SAME", "SAME_LOWER"):
        return known.size * known.stride
    size = _uncropped(known) - known.low - known.high
    if size > 0 or (size == 0 and conv.overhang != "refused"):
        return size
    return Finding(
        "window-size",
        f"crops its whole {_name(conv, known)} away",
        (f"{_name(conv, known)}: {formula(conv, known)} = {size}",),
    )


def gradient_sizes(conv: Conv, known: AxisInput) -> range:
    extent = arithmetic.dilated(known.kernel, known.dilation)
    return arithmetic.gradient_sizes(
        known.size, extent, known.stride, conv.padding, known.low + known.high
    )


def show_sizes(sizes: range) -> str:
    if sizes.stop <= sizes.start:
        return "no size"
    return show_choices(sizes) if sizes.stop - sizes.start < 4 else f"{sizes[0]} to {sizes[-1]}"


def explain_gradient(conv: Conv, known: AxisInput, size: int) -> str:
    """Why the forward op does not map `size` back to the input."""
    forward = conv._replace(direction="forward", overhang="empty")
    backwards = known._replace(size=size)
    return (
        f"{_name(conv, known)}: forward, {formula(forward, backwards)} = "
        f"{forward_size(forward, backwards)}, but the input has {known.size}; "
        f"{show_sizes(gradient_sizes(conv, known))} would fit"
    )


def formula(conv: Conv, known: AxisInput) -> str:
    """The left side of the size's equation, with the op's own numbers."""
    same = conv.padding in ("SAME", "SAME_LOWER")
    stride = f"stride {known.stride}"
    if conv.direction == "forward":
        if same:
            return f"{conv.padding} gives ceil({_input(known)} / {stride})"
        if conv.rounding in ("floor", "exact"):
            return f"({_slack(conv, known)}) / {stride} + 1"
        text = f"ceil(({_slack(conv, known)}) / {stride}) + 1"
        if forward_size(conv, known) != forward_size(conv._replace(rounding="ceil"), known):
            text += " - 1 window that starts past the input"
        return text
    if same:
        return f"{conv.padding} gives {known.size} * {stride}"
    text = f"({known.size} - 1) * {stride} + {_kernel(known)}{_sides(conv, known, -1)}"
    return f"{text} + output padding {known.output_padding}" if known.output_padding else text


def _uncropped(known: AxisInput) -> int:
    extent = arithmetic.dilated(known.kernel, known.dilation)
    return arithmetic.covered(known.size, extent, known.stride) + known.output_padding


def _name(conv: Conv, known: AxisInput) -> str:
    return axis_names(known.axis, len(conv.windows))[0]


def _input(known: AxisInput) -> str:
    if known.input_dilation == 1 or known.size == 0:
        return str(known.size)
    return f"(({known.size} - 1) * input dilation {known.input_dilation} + 1)"


def _kernel(known: AxisInput) -> str:
    if known.dilation == 1:
        return f"kernel {known.kernel}"
    return f"((kernel {known.kernel} - 1) * dilation {known.dilation} + 1)"


def _sides(conv: Conv, known: AxisInput, sign: int) -> str:
    if conv.padding != "EXPLICIT":
        return ""
    _, low, high = axis_names(known.axis, len(conv.windows))
    return "".join(
        f" {'+' if (amount < 0) == (sign < 0) else '-'} {side} {abs(amount)}"
        for side, amount in ((low, known.low), (high, known.high))
    )


def _slack(conv: Conv, known: AxisInput) -> str:
    return f"{_input(known)}{_sides(conv, known, 1)} - {_kernel(known)}"
