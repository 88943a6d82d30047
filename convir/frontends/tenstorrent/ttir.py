"""ttir's convolutions and pools. Files carry no version, so the attributes tell the spelling."""

from __future__ import annotations

from functools import partial

from convir.frontends.common.fields import Field, padding_lows_first, read_fields
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    check_destination,
    declared_shape,
    wrong_operand_count,
)
from convir.frontends.tenstorrent import common, general
from convir.frontends.tenstorrent.common import axis_field, height_and_width, scalar_field
from convir.readers.attributes import integer, named_integers
from convir.readers.protocol import Op, Opaque
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout

_NHWC = Layout.channels_last(2)

AXIS_ATTRIBUTES = {
    1: ("batch_dim", "length_dim", "channel_dim"),
    2: ("batch_dim", "height_dim", "width_dim", "channel_dim"),
    3: ("batch_dim", "depth_dim", "height_dim", "width_dim", "channel_dim"),
}

_SCALAR_PADDING = (
    scalar_field("padding_left", "low", 1),
    scalar_field("padding_right", "high", 1),
    scalar_field("padding_top", "low", 0),
    scalar_field("padding_bottom", "high", 0),
)
_SCALAR_CONV = (*height_and_width("stride", "dilation"), *_SCALAR_PADDING, common.GROUPS)
_SCALAR_POOL = (*height_and_width("kernel", "stride", "dilation"), *_SCALAR_PADDING)


def window_fields(op: Op | None, rank: int) -> tuple[Field, ...]:
    stride = axis_field(op, "stride", "stride", rank)
    padding = axis_field(op, "padding", "padding", rank)
    if rank == 3:
        return stride, padding
    padding = padding._replace(forms=(padding_lows_first(rank), *padding.forms))
    return stride, padding, axis_field(op, "dilation", "dilation", rank)


def _read_conv(op: Op, rank: int, transposed: bool = False) -> Reading:
    early = rank == 2 and not transposed and common.has_scalar_attributes(op)
    # Destinations outlived the scalar attributes, and went before the axis attributes, conv3d and
    # conv1d came.
    late = rank != 2 or "channel_dim" in op.attributes
    if wrong := wrong_operand_count(op, *((2, 3) if late and not early else (2, 3, 4))):
        return wrong
    findings: list[Finding] = []
    has_destination = True if early else False if late else None
    operands, notes = common.conv_operands(op, len(op.operand_types), has_destination, findings)
    layout = _layout(op, rank, findings)
    if layout is None:
        return Reading(None, tuple(findings), operands=operands)
    input_, filter_ = (type_.shape for type_ in op.operand_types[:2])
    bias = op.operand_types[operands["bias"]].shape if "bias" in operands else None
    filter_layout = Layout.channels_first(rank, "IO" if transposed else "OI")
    data_layout = Layout.parse("HWC") if early and input_ and len(input_) == 3 else layout
    conv = Conv(
        input_,
        filter_,
        declared_shape(op),
        data_layout,
        filter_layout,
        data_layout,
        (Window(),) * rank,
        bias=bias,
        bias_layout=layout,
    )
    fields = _SCALAR_CONV if early else (*window_fields(op, rank), common.GROUPS)
    if transposed:
        fields += (axis_field(op, "output_padding", "output_padding", rank),)
        conv = conv._replace(direction="transposed", overhang="empty")
    if rank == 2:
        conv = _with_flattening(op, conv, findings)
    conv = read_fields(op, conv, fields, findings)
    reading = Reading(conv, tuple(findings), fields, operands, notes=notes)
    return common.with_common_rules(op, reading, tolerates_bias=early)


def _read_pool(op: Op, results: int = 1) -> Reading:
    if wrong := wrong_operand_count(op, 1, 1 + results):
        return wrong
    findings: list[Finding] = []
    operands = _pool_operands(op)
    windows = (Window(),) * 2
    conv = Conv(op.operand_types[0].shape, None, declared_shape(op), _NHWC, None, _NHWC, windows)
    if results == 1 and common.has_scalar_attributes(op):
        fields = _SCALAR_POOL
    else:
        fields = (axis_field(op, "kernel", "kernel", 2), *window_fields(op, 2))
    conv = read_fields(op, _with_flattening(op, conv, findings), fields, findings)
    conv = common.with_ceil_mode(op, conv, findings)
    findings += check_destination(op, operands.get("destination"))
    if results == 2:
        findings += check_destination(op, 2 if "destination" in operands else None, 1)
        findings += common.check_indices(op)
    return Reading(conv, tuple(findings), fields, operands)


def read_global_pool(op: Op, any_rank: bool = False) -> Reading:
    """Height and width are the two axes before the last."""
    if wrong := wrong_operand_count(op, 1, 2):
        return wrong
    shape, operands = op.operand_types[0].shape, _pool_operands(op)
    findings = check_destination(op, operands.get("destination"))
    layout, kernel = _NHWC, shape[1:3] if shape and len(shape) == 4 else None
    if any_rank and shape and len(shape) > 4:
        layout = Layout.channels_last(len(shape) - 2)
        kernel = (*[1] * (len(shape) - 4), *shape[-3:-1])
    elif any_rank and shape and len(shape) == 3:
        layout, kernel = Layout.parse("HWC"), shape[:2]
        if shape[0] not in (1, None):
            message = f"has an input of {show_shape(shape)}, but at rank 3 needs a first size of 1"
            reason = "tt-mlir keeps the first axis as the batch, and reduces it to 1 as the height"
            findings.append(Finding("input-shape", message, (reason,)))
    windows = (Window(),) * len(layout.spatial)
    conv = Conv(shape, None, declared_shape(op), layout, None, layout, windows, kernel=kernel)
    return Reading(conv, tuple(findings), operands=operands)


def _pool_operands(op: Op) -> dict[Role, int]:
    return {"input": 0, "destination": 1} if len(op.operand_types) > 1 else {"input": 0}


def _layout(op: Op, rank: int, findings: list[Finding]) -> Layout | None:
    names, usual = AXIS_ATTRIBUTES[rank], Layout.channels_last(rank)
    positions = [integer(op.attributes.get(name, at)) for at, name in enumerate(names)]
    if set(positions) != set(range(usual.rank)):
        named = ", ".join(f"{name} {at}" for name, at in zip(names, positions))
        message = f"needs each of the axes 0 to {usual.rank - 1} once, but has {named}"
        findings.append(Finding("layout", message))
        return None
    return Layout(usual.axes[positions.index(at)] for at in range(usual.rank))


def _with_flattening(op: Op, conv: Conv, findings: list[Finding]) -> Conv:
    attributes = op.attributes
    if isinstance(info := attributes.get("flattened_compat_info"), Opaque):
        source = "'flattened_compat_info'"
        given = {key: numbers[0] for key, numbers in named_integers(info).items() if numbers}
        keys = ("batch_size", "input_height", "input_width")
        if missing := [key for key in keys if key not in given]:
            findings.append(Finding("attribute-value", f"needs {missing[0]} in {source}"))
        sizes = tuple(given.get(key) for key in keys)
    elif op.name == "ttir.max_pool2d" and (
        "original_height" in attributes or "original_width" in attributes
    ):
        # The first pools named only the image's size, and left the batch to follow from it.
        source = "'original_height' and 'original_width'"
        height, width = (integer(attributes.get(f"original_{n}")) for n in ("height", "width"))
        if height is None or width is None:
            findings.append(Finding("attribute-missing", f"needs both {source}"))
        pixels = conv.input[2] if conv.input and len(conv.input) == 4 else None
        batch = max(pixels // (height * width), 1) if pixels and height and width else None
        sizes = (batch, height, width)
    else:
        return conv
    shape = common.unflattened(conv.input, sizes, source, findings)
    return conv._replace(input=shape, input_layout=_NHWC, result_layout=_NHWC, flat_result=True)


WINDOWS = {
    "ttir.conv1d": WindowReader("conv", partial(_read_conv, rank=1)),
    "ttir.conv2d": WindowReader("conv", partial(_read_conv, rank=2)),
    "ttir.conv3d": WindowReader("conv", partial(_read_conv, rank=3)),
    "ttir.conv_transpose2d": WindowReader("conv", partial(_read_conv, rank=2, transposed=True)),
    "ttir.convolution": WindowReader("conv", general.read_convolution),
    "ttir.max_pool2d": WindowReader("pool", _read_pool),
    "ttir.avg_pool2d": WindowReader("pool", _read_pool),
    "ttir.max_pool2d_with_indices": WindowReader("pool", partial(_read_pool, results=2)),
    "ttir.global_avg_pool2d": WindowReader("pool", partial(read_global_pool, any_rank=True)),
    "ttir.pooling": WindowReader("pool", general.read_pooling),
}
