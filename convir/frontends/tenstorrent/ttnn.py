"""ttnn's convolutions and pools, whose attributes repeat the geometry of flattened tensors."""

from __future__ import annotations

from functools import partial
from math import prod

from convir.frontends.attributes import integer
from convir.frontends.fields import (
    Field,
    Form,
    padding_lows_first,
    padding_pairs,
    per_axis,
    read_fields,
)
from convir.frontends.quantization import check_quantized_types
from convir.frontends.reading import (
    Frontend,
    Reading,
    check_destination,
    declared_shape,
    wrong_operand_count,
)
from convir.frontends.tenstorrent import common
from convir.frontends.tenstorrent.common import height_and_width
from convir.frontends.tenstorrent.ttir import read_global_pool
from convir.readers.protocol import Op
from convir.shapes.arithmetic import ceil_div
from convir.shapes.channels import agree
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, counted, show_shape
from convir.shapes.layout import Layout, Shape, Size

_SIZE_ATTRIBUTES = {
    1: ("batch_size", "input_length"),
    2: ("batch_size", "input_height", "input_width"),
    3: ("batch_size", "input_depth", "input_height", "input_width"),
}
_SCALAR_WINDOW = height_and_width("kernel", "stride", "dilation", "padding")
_TILE = 32
_PACKED = "the weight is packed for the device, so the attributes give the filter's size"


def _window_fields(rank: int, sides: Form) -> tuple[Field, ...]:
    symmetric = per_axis("padding", rank)
    return (
        Field("kernel_size", (per_axis("kernel", rank),), required=True),
        Field("stride", (per_axis("stride", rank),), required=True),
        Field("padding", (symmetric,) if rank == 3 else (sides, symmetric), required=True),
        Field("dilation", (per_axis("dilation", rank),), required=rank != 3),
    )


def _tensor_count(op: Op) -> int:
    """The operands before the device."""
    types = op.operand_types
    return len(types) - (len(types) > 1 and types[-1].kind == "other")


def _read_conv(op: Op, rank: int, transposed: bool = False) -> Reading:
    count = _tensor_count(op)
    device = len(op.operand_types) - count
    if wrong := wrong_operand_count(op, *(tensors + device for tensors in (2, 3, 4))):
        return wrong
    findings: list[Finding] = []
    early = rank == 2 and common.has_scalar_attributes(op)
    operands = common.conv_operands(op, count, has_destination=None if rank == 2 else False)
    layout = Layout.channels_last(rank)
    result = declared_shape(op)
    if rank == 2 and not transposed and not early:
        flat_result = True
    else:
        flat_result = rank < 3 and result is not None and len(result) == 4 and result[:2] == (1, 1)
    bias = op.operand_types[operands["bias"]].shape if "bias" in operands else None
    bias_rank = len(bias) if rank == 1 and bias and len(bias) == 3 else 2 if rank == 3 else 4
    conv = Conv(
        _input(op, rank, "in_channels", findings, plain=True),
        op.operand_types[1].shape,
        result,
        layout,
        Layout.channels_first(rank, "IO" if transposed else "OI"),
        layout,
        (Window(),) * rank,
        bias=bias,
        bias_layout=Layout.channels_last(bias_rank - 2),
        flat_result=flat_result,
    )
    fields = _SCALAR_WINDOW if early else _window_fields(rank, padding_pairs(rank))
    fields += (common.GROUPS,)
    if transposed:
        fields += (Field("output_padding", (per_axis("output_padding", rank),), required=True),)
        conv = conv._replace(direction="transposed", overhang="empty")
    conv = _with_filter(op, read_fields(op, conv, fields, findings), findings)
    if bias and len(bias) == bias_rank > 1 and bias[-2] == _TILE:
        conv = conv._replace(bias=(*bias[:-2], 1, bias[-1]))  # Padded to a tile's height.
    findings += common.check_padding_mode(op)
    findings += check_destination(op, operands.get("destination"))
    findings += check_quantized_types(op, operands)
    tolerant = early and common.is_misplaced_bias(bias, conv.filter, Layout.parse("OIHW"))
    tolerated = frozenset(["bias-shape"] if tolerant else [])
    stored = op.operand_types[1].shape
    notes = () if not stored or agree(stored, conv.filter or ()) else (_PACKED,)
    return Reading(conv, tuple(findings), fields, operands, tolerated=tolerated, notes=notes)


def _input(op: Op, rank: int, channels: str, findings: list[Finding], plain: bool) -> Shape:
    stored = op.operand_types[0].shape
    names = _SIZE_ATTRIBUTES[rank]
    sizes = tuple(_size(op, name, findings) for name in names)
    source = ", ".join(f"'{name}'" for name in names)
    shape = common.unflattened(stored, sizes, source, findings, flat=rank == 2, plain=plain)
    named = _size(op, channels, findings)
    if named is not None and shape[-1] not in (None, named):
        message = f"has {counted(shape[-1] or 0, 'input channel')}, but '{channels}' is {named}"
        findings.append(Finding("channels", message))
    return shape


def _size(op: Op, name: str, findings: list[Finding]) -> Size:
    attribute = op.attributes.get(name)
    size = integer(attribute)
    if attribute is None:
        findings.append(Finding("attribute-missing", f"needs the attribute '{name}'"))
    elif size is None:
        findings.append(Finding("attribute-value", f"needs an integer in '{name}'"))
    return size


def _with_filter(op: Op, conv: Conv, findings: list[Finding]) -> Conv:
    """Takes the filter's size from the attributes if the weight is packed for the device."""
    inputs, outputs = integer(op.attributes.get("in_channels")), _size(op, "out_channels", findings)
    groups = conv.groups if conv.groups and conv.groups > 0 else None
    forward = conv.direction == "forward"
    whole, divided = (outputs, inputs) if forward else (inputs, outputs)
    share = divided // groups if divided is not None and groups and divided % groups == 0 else None
    named = (whole, share, *(conv.kernel or (None,) * len(conv.windows)))
    stored = conv.filter
    if stored is None or agree(stored, named) or _is_packed(op, stored, named):
        if stored is not None and len(stored) == 2:
            findings += _check_matrix(stored, named)
        return conv._replace(filter=named)
    if len(stored) == len(named):
        given = stored[0] if forward else stored[1] and groups and stored[1] * groups
        if given is not None and outputs not in (None, given):
            message = f"has 'out_channels' {outputs}, but its filter gives {given}"
            findings.append(Finding("channels", message))
    return conv


def _is_packed(op: Op, stored: Shape, named: Shape) -> bool:
    producer = op.operands[1].producer
    if producer is not None and ("prepare" in producer.name or "load_cached" in producer.name):
        return True
    if len(named) == 5:
        return len(stored) == 2
    if len(stored) != 4 or stored[:2] != (1, 1):
        return False
    # A plain filter can start like this too. A packed one has a row for each tap.
    return named[:2] != (1, 1) or (stored[2] or 0) >= prod(size or 1 for size in named[2:])


def _check_matrix(stored: Shape, named: Shape) -> list[Finding]:
    """A packed 3-D weight has a row for each tap and input channel, perhaps padded to a tile."""
    outputs, share, *kernel = named
    if share is None or None in kernel:
        return []
    taps = prod(size or 0 for size in kernel)
    widths = (ceil_div(share, multiple) * multiple for multiple in (1, _TILE // 2, _TILE))
    if any(agree(stored, (taps * width, outputs)) for width in widths):
        return []
    message = (
        f"has a packed filter of {show_shape(stored)}, "
        f"but needs {show_shape((taps * share, outputs))}"
    )
    return [Finding("kernel-shape", message, (f"rows: {taps} taps * {share} channels",))]


def _read_pool(op: Op, results: int = 1) -> Reading:
    count = _tensor_count(op)
    device = len(op.operand_types) - count
    if wrong := wrong_operand_count(op, 1 + device, 1 + results + device):
        return wrong
    findings: list[Finding] = []
    layout = Layout.channels_last(2)
    shape = _input(op, 2, "channels", findings, plain=False)
    windows = (Window(),) * 2
    conv = Conv(shape, None, declared_shape(op), layout, None, layout, windows, flat_result=True)
    early = common.has_scalar_attributes(op)
    fields = _SCALAR_WINDOW if early else _window_fields(2, padding_lows_first(2))
    conv = common.with_ceil_mode(op, read_fields(op, conv, fields, findings), findings)
    if results == 2:
        findings += common.check_indices(op)
    if count == 1:
        return Reading(conv, tuple(findings), fields, {"input": 0})
    findings += check_destination(op, 1)
    return Reading(conv, tuple(findings), fields, {"input": 0, "destination": 1})


FRONTENDS = {
    "ttnn.conv1d": Frontend("conv", partial(_read_conv, rank=1)),
    "ttnn.conv2d": Frontend("conv", partial(_read_conv, rank=2)),
    "ttnn.conv3d": Frontend("conv", partial(_read_conv, rank=3)),
    "ttnn.conv_transpose2d": Frontend("conv", partial(_read_conv, rank=2, transposed=True)),
    "ttnn.max_pool2d": Frontend("pool", _read_pool),
    "ttnn.avg_pool2d": Frontend("pool", _read_pool),
    "ttnn.max_pool2d_with_indices": Frontend("pool", partial(_read_pool, results=2)),
    "ttnn.global_avg_pool2d": Frontend("pool", read_global_pool),
}
