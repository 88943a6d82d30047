"""The rules that must hold before any size is computed: ranks, vector widths and ranges."""

from __future__ import annotations

from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, Shape, axis_names

FLAT_RESULT = Layout.parse("NHWC")

_LEAST = (
    ("stride", 1),
    ("dilation", 1),
    ("input dilation", 1),
    ("kernel size", 1),
    ("output padding", 0),
)


def without_wrong_ranks(conv: Conv, findings: list[Finding]) -> Conv:
    """Reports each tensor that does not fit its layout, and forgets its shape."""
    if not _fits("input", conv.input, conv.input_layout, findings):
        conv = conv._replace(input=None)
    if conv.filter_layout and not _fits("filter", conv.filter, conv.filter_layout, findings):
        conv = conv._replace(filter=None)
    result_layout = FLAT_RESULT if conv.flat_result else conv.result_layout
    if not _fits(conv.result_operand or "result", conv.result, result_layout, findings):
        conv = conv._replace(result=None)
    return conv


def window_in_range(
    conv: Conv, axis: int, kernel: int | None, window: Window, findings: list[Finding]
) -> bool:
    stride, dilation, low, high, input_dilation, output_padding, _ = window
    before = len(findings)
    values = stride, dilation, input_dilation, kernel, output_padding
    for value, (quantity, least) in zip(values, _LEAST):
        if value is not None and value < least:
            name = axis_names(axis, len(conv.windows))[0]
            message = f"has {quantity} {value} on the {name}, but needs at least {least}"
            findings.append(Finding("attribute-range", message, subject=quantity))
    if ((low or 0) < 0 or (high or 0) < 0) and not conv.negative_padding:
        for side, value in zip(axis_names(axis, len(conv.windows))[1:], (low, high)):
            if value is not None and value < 0:
                message = f"has {side} padding {value}, but padding cannot be negative"
                findings.append(Finding("attribute-range", message, subject="padding"))
    return len(findings) == before


def check_repeated_kernel(conv: Conv, findings: list[Finding]) -> None:
    if conv.kernel is None or conv.filter_layout is None:
        return
    sizes = conv.kernel_sizes
    if any(given is not None and given != size for given, size in zip(conv.kernel, sizes)):
        findings.append(
            Finding(
                "kernel-shape",
                f"names a {show_shape(conv.kernel)} kernel, "
                f"but its filter's is {show_shape(sizes)}",
                (f"filter {show_shape(conv.filter)} is {conv.filter_layout}",),
            )
        )


def _fits(role: str, shape: Shape | None, layout: Layout, findings: list[Finding]) -> bool:
    if shape is None:
        return True
    if len(shape) != len(layout.axes):
        findings.append(
            Finding(
                "rank",
                f"has rank {len(shape)} in its {role}, but needs {layout.rank}",
                (f"{role} {show_shape(shape)} should be {layout}",),
            )
        )
        return False
    for label, width in layout.blocks.items():
        if (size := shape[layout.positions[label]]) not in (None, width):
            findings.append(
                Finding(
                    "vector-width",
                    f"has vectors of {size} in its {role}, but {layout} needs {width}",
                    (f"{role} is {show_shape(shape)}",),
                )
            )
            return False
    return True
