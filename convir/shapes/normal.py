"""The same convolution, said with as few of the dialects' peculiarities as its sizes allow."""

from __future__ import annotations

from convir._errors import UnsupportedError
from convir.shapes.conv import Conv
from convir.shapes.findings import RuleError
from convir.shapes.geometry import resolve, with_usual_sizes
from convir.shapes.layout import Layout, Shape
from convir.shapes.rules import judge

# Stands in for an unknown size where the padding does not depend on it.
_ANY_SIZE = 1 << 40


def normalized(conv: Conv) -> Conv:
    """Has a given group count, layouts with fixed widths, nothing requested, and the inferred
    result. A transposed op has explicit padding, or is a SAME or VALID `gradient`.

    Raises ShapeError if the op is wrong, and UnsupportedError if it depends on an unknown size.
    """
    if conv.flat_result:
        conv = conv._replace(flat_result=False, result=None)
    conv = with_usual_sizes(conv)
    judgement = judge(conv._replace(result=None))
    if judgement.findings:
        raise RuleError(*judgement.findings[0][:2])
    result = judgement.inferred
    conv = conv._replace(result=result)
    if conv.direction == "transposed" or (conv.direction, conv.padding) == ("gradient", "EXPLICIT"):
        conv = _with_explicit_crop(conv)
    elif conv.direction == "gradient":
        conv = conv._replace(windows=tuple(w._replace(output_padding=0) for w in conv.windows))
    return conv._replace(
        input_layout=_with_widths(conv.input_layout, conv.input),
        filter_layout=conv.filter_layout and _with_widths(conv.filter_layout, conv.filter),
        result_layout=_with_widths(conv.result_layout, result),
        groups=judgement.channels.groups,
        group_source="given",
        requested=None,
        windows=tuple(
            window if conv.padding == "EXPLICIT" else window._replace(low=0, high=0)
            for window in conv.windows
        ),
    )


def _with_explicit_crop(conv: Conv) -> Conv:
    sizes, kernel = conv.input_layout.spatial_sizes(conv.input), conv.kernel_sizes
    requested = conv.requested or (None,) * len(sizes)
    if conv.padding in ("EXPLICIT", "VALID") and all(size is None for size in requested):
        windows = conv.windows
        if conv.padding == "VALID":
            windows = tuple(window._replace(low=0, high=0) for window in windows)
        return conv._replace(direction="transposed", padding="EXPLICIT", windows=windows)
    if None in kernel or any(None in window for window in conv.windows):
        raise UnsupportedError("the op's window is not known")
    if any(size is None and asked is not None for size, asked in zip(sizes, requested)):
        raise UnsupportedError("the op's padding depends on an input size that is not known")
    spatial = Layout(map(str, range(len(sizes))))
    stand_ins = tuple(_ANY_SIZE if size is None else size for size in sizes)
    bare = Conv(stand_ins, kernel, None, spatial, spatial, spatial, conv.windows)._replace(
        padding=conv.padding,
        direction=conv.direction,
        requested=conv.requested,
        overhang=conv.overhang,
        negative_padding=conv.negative_padding,
    )
    if conv.direction == "gradient":
        usual = with_usual_sizes(bare._replace(requested=None)).requested or requested
        chosen = tuple(own if own is not None else size for own, size in zip(requested, usual))
        bare = bare._replace(requested=chosen)
    windows = tuple(
        window._replace(low=axis.low, high=max(axis.high, 0), output_padding=max(-axis.high, 0))
        for window, axis in zip(conv.windows, resolve(bare).axes)
    )
    return conv._replace(direction="transposed", padding="EXPLICIT", windows=windows)


def _with_widths(layout: Layout, shape: Shape | None) -> Layout:
    blocks = dict(layout.blocks)
    for at, label in enumerate(layout.axes):
        if label.islower() and label not in blocks:
            width = None if shape is None else shape[at]
            if not width:
                raise UnsupportedError(f"the size of the axis '{label}' of {layout} is not known")
            blocks[label] = width
    return layout if blocks == layout.blocks else Layout(layout.axes, blocks)
