"""TOSA's convolutions and pools, before and after version 1.0."""

from __future__ import annotations

from functools import partial

from convir.frontends.common.fields import Field, fill, padding_pairs, per_axis, read_fields
from convir.frontends.common.general_ops import custom_call
from convir.frontends.common.quantization import check_quantized_types
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    wrong_operand_count,
    wrong_result_count,
)
from convir.frontends.tosa.elements import check_average, check_convolution, check_maximum
from convir.readers.attributes import constant_integers, integers
from convir.readers.mlir.module import TextOp
from convir.readers.overlay import source_op
from convir.readers.protocol import Op
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, Shape, agree, axis_names
from convir.shapes.rules import judge

_NHWC = Layout.parse("NHWC")
_CONV_OPERANDS: dict[Role, int] = {"input": 0, "filter": 1, "bias": 2}
_BLOCK = 32
"""The channels that share a scale. The op allows no other block size."""


def window_fields(rank: int) -> tuple[Field, ...]:
    return (
        Field("pad", (padding_pairs(rank),), required=True),
        Field("stride", (per_axis("stride", rank),), required=True),
        Field("dilation", (per_axis("dilation", rank),), required=True),
    )


POOL_FIELDS = (
    Field("kernel", (per_axis("kernel", 2),), required=True),
    Field("stride", (per_axis("stride", 2),), required=True),
    Field("pad", (padding_pairs(2),), required=True),
)
TRANSPOSED_FIELDS = (
    Field("out_pad", (padding_pairs(2),), required=True, sign=-1),
    Field("stride", (per_axis("stride", 2),), required=True),
)
# In LLVM 15 `out_pad` has four values, and crops.
_CROPPING_FIELDS = (TRANSPOSED_FIELDS[0]._replace(sign=1), TRANSPOSED_FIELDS[1])
# Until LLVM 14 `out_pad` cropped the top and the left, and `out_shape` decided the other two sides.
_EARLY_TRANSPOSED_FIELDS = (
    Field("out_pad", (per_axis("low", 2),), required=True),
    Field("stride", (per_axis("stride", 2),), required=True),
    Field("dilation", (per_axis("dilation", 2),)),
)


def _read_convolution(filter_layout: str, op: Op) -> Reading:
    if wrong := wrong_operand_count(op, 3, 5) or wrong_result_count(op, 1):
        return wrong
    findings = check_convolution(op)
    conv = _convolution(op, Layout.parse(filter_layout), _CONV_OPERANDS)
    fields = window_fields(len(conv.windows))
    return _reading(op, read_fields(op, conv, fields, findings), findings, fields, _CONV_OPERANDS)


def _read_block_scaled(op: Op) -> Reading:
    if wrong := wrong_operand_count(op, 8) or wrong_result_count(op, 1):
        return wrong
    findings: list[Finding] = []
    operands: dict[Role, int] = {"input": 0, "filter": 2, "bias": 4}
    fields = _as_operands(window_fields(2), first=5)
    conv = _read_operands(op, _convolution(op, Layout.parse("OHWI"), operands), fields, findings)
    conv = conv._replace(
        input=_with_block_scales("input", conv.input, op.operand_types[1].shape, findings),
        filter=_with_block_scales("filter", conv.filter, op.operand_types[3].shape, findings),
    )
    return _reading(op, conv, findings, fields, operands)


def _with_block_scales(
    role: str, data: Shape | None, scales: Shape | None, findings: list[Finding]
) -> Shape | None:
    """Checks the scales, which give the sizes that the data leaves unknown."""
    if data is None and scales is not None:
        data = (None,) * _NHWC.rank
    if not data:
        return data
    channels = data[-1]
    expected = (*data[:-1], channels and channels // _BLOCK)
    if channels and channels % _BLOCK:
        message = f"has {channels} channels in its {role}, but needs whole blocks of {_BLOCK}"
    elif scales is not None and not agree(scales, expected):
        message = (
            f"has {show_shape(scales)} scales for its {role}, but needs {show_shape(expected)}"
        )
    elif scales is None:
        return data
    else:
        implied = (*scales[:-1], scales[-1] and scales[-1] * _BLOCK)
        return tuple(other if size is None else size for size, other in zip(data, implied))
    findings.append(Finding("quantization", message))
    return data


def _read_transposed(op: Op) -> Reading:
    if wrong := wrong_operand_count(op, 3, 5) or wrong_result_count(op, 1):
        return wrong
    findings = check_convolution(op)
    conv = _convolution(op, Layout.parse("OHWI"), _CONV_OPERANDS)
    conv = conv._replace(direction="transposed", negative_padding=True)
    notes: tuple[str, ...] = ()
    # Since 1.0 `out_shape` is a leftover that MLIR ignores.
    out_shape = _out_shape(op, findings) if _is_before_1_0(op) else None
    if out_shape and len(integers(op.attributes.get("out_pad")) or ()) == 2:
        fields = _EARLY_TRANSPOSED_FIELDS
        conv = _cropped_to(read_fields(op, conv, fields, findings), out_shape)
    elif _crops(op, conv, out_shape):
        fields = _CROPPING_FIELDS
        conv = read_fields(op, conv, fields, findings)
        notes = ("'out_pad' is written as in LLVM 15, where it crops; since LLVM 16 it adds",)
    else:
        fields = TRANSPOSED_FIELDS
        conv = read_fields(op, conv, fields, findings)
        _check_padding_below_kernel(conv, findings)
    if out_shape:
        _check_out_shape(conv, out_shape, findings)
    reading = _reading(op, conv, findings, fields, _CONV_OPERANDS)
    return reading._replace(notes=notes)


def _crops(op: Op, conv: Conv, out_shape: Shape | None) -> bool:
    """`out_pad` began to add shortly before `[...]` became `array<...>`, so in brackets it crops
    unless only adding gives the op's sizes."""
    amounts, written = integers(op.attributes.get("out_pad")), source_op(op)
    if not (amounts and min(amounts) >= 0 < max(amounts) and _is_before_1_0(op)):
        return False
    if not isinstance(written, TextOp) or (span := written.attribute_span("out_pad")) is None:
        return False

    def fits(fields: tuple[Field, ...]) -> bool:
        shape = judge(read_fields(op, conv, fields, [])).inferred
        wanted = (given for given in (conv.result, out_shape) if given is not None)
        return shape is not None and all(agree(shape, given) for given in wanted)

    in_brackets = written.module.text.string(*span).startswith("[")
    return in_brackets and (fits(_CROPPING_FIELDS) or not fits(TRANSPOSED_FIELDS))


def _read_pool(op: Op) -> Reading:
    average, adaptive = op.name.startswith("tosa.avg"), op.name.endswith("_adaptive")
    data = 3 if average else 1
    counts = (data + len(POOL_FIELDS),) if adaptive else sorted({1, data})
    if wrong := wrong_operand_count(op, *counts) or wrong_result_count(op, 1):
        return wrong
    findings = check_average(op) if average else check_maximum(op)
    conv = Conv(
        input=op.operand_types[0].shape,
        filter=None,
        result=op.result_types[0].shape,
        input_layout=_NHWC,
        filter_layout=None,
        result_layout=_NHWC,
        windows=(Window(),) * 2,
        rounding="exact",
    )
    if adaptive:
        fields = _as_operands(POOL_FIELDS, first=data)
        conv = _read_operands(op, conv, fields, findings)
    else:
        fields = POOL_FIELDS
        conv = read_fields(op, conv, fields, findings)
    _check_padding_below_kernel(conv, findings)
    return _reading(op, conv, findings, fields, {"input": 0})


def _convolution(op: Op, filter_layout: Layout, operands: dict[Role, int]) -> Conv:
    rank = len(filter_layout.spatial)
    layout = Layout.channels_last(rank)
    return Conv(
        input=op.operand_types[operands["input"]].shape,
        filter=op.operand_types[operands["filter"]].shape,
        result=op.result_types[0].shape,
        input_layout=layout,
        filter_layout=filter_layout,
        result_layout=layout,
        windows=(Window(),) * rank,
        group_source="given" if "I" in filter_layout.positions else "filter",
        bias=op.operand_types[operands["bias"]].shape,
        bias_broadcasts=True,
        rounding="exact",
    )


def _as_operands(fields: tuple[Field, ...], first: int) -> tuple[Field, ...]:
    return tuple(field._replace(operand=at) for at, field in enumerate(fields, first))


def _read_operands(op: Op, conv: Conv, fields: tuple[Field, ...], findings: list[Finding]) -> Conv:
    for field in fields:
        if field.operand is not None:
            conv = fill(conv, field, constant_integers(op, field.operand), findings)
    return conv


def _reading(
    op: Op,
    conv: Conv,
    findings: list[Finding],
    fields: tuple[Field, ...],
    operands: dict[Role, int],
) -> Reading:
    """Adds the rules that all of TOSA's windowed ops share."""
    findings += check_quantized_types(op, operands)
    tensors = {"input": conv.input, "filter": conv.filter, "bias": conv.bias, "result": conv.result}
    for role, shape in tensors.items():
        if shape and 0 in shape:
            message = f"has an empty {role} of {show_shape(shape)}, which TOSA does not allow"
            findings.append(Finding("empty-tensor", message))
    notes: tuple[str, ...] = ()
    if any(window.stride != 1 for window in conv.windows):
        inexact = [found for found in judge(conv).findings if found.code == "stride-remainder"]
        if inexact and _is_before_1_0(op):
            findings += [finding._replace(severity="warning") for finding in inexact]
            conv = conv._replace(rounding="floor")
            notes = ("before TOSA 1.0, MLIR did not enforce the exact division and rounded down",)
    return Reading(conv, tuple(findings), fields, operands, notes=notes)


def _is_before_1_0(op: Op) -> bool:
    """`max_pool2d` has one spelling in all versions, so its neighbours decide."""
    neighbours = op.parent.body if op.name == "tosa.max_pool2d" and op.parent else (op,)
    for other in neighbours:
        if other.name == "tosa.const":
            return "value" in other.attributes
        if other.name == "tosa.avg_pool2d":
            return len(other.operands) == 1
        if other.name in WINDOWS and WINDOWS[other.name].kind == "conv":
            return len(other.operands) == 3
    return False


def _check_padding_below_kernel(conv: Conv, findings: list[Finding]) -> None:
    """No pool's window may lie wholly in the padding, and no crop may take a whole filter."""
    if conv.filter is not None and len(conv.filter) != _NHWC.rank:
        return
    for axis, (window, kernel) in enumerate(zip(conv.windows, conv.kernel_sizes)):
        name, *sides = axis_names(axis, len(conv.windows))
        for side, amount in zip(sides, (window.low, window.high)):
            if amount is None or kernel is None or not 0 < kernel <= amount:
                continue
            if conv.is_pool:
                message = f"has {side} padding {amount}, but needs less than its kernel's {name}"
            else:
                message = (
                    f"has {side} 'out_pad' {-amount}, but must crop less than its filter's {name}"
                )
            findings.append(Finding("attribute-range", f"{message} of {kernel}", subject="padding"))


def _out_shape(op: Op, findings: list[Finding]) -> Shape | None:
    """The result shape that a transposed op repeats before 1.0. A negative size is unknown."""
    sizes = integers(op.attributes.get("out_shape"))
    if sizes is None:
        return None
    if len(sizes) != _NHWC.rank:
        message = f"has {len(sizes)} values in 'out_shape', but needs {_NHWC.rank}"
        findings.append(Finding("attribute-length", message))
        return None
    return tuple(None if size < 0 else size for size in sizes)


def _cropped_to(conv: Conv, out_shape: Shape) -> Conv:
    wanted = _NHWC.spatial_sizes(out_shape)
    windows = tuple(
        window if size is None or goal is None else window._replace(high=size - goal)
        for window, size, goal in zip(conv.windows, judge(conv).sizes, wanted)
    )
    return conv._replace(windows=windows)


def _check_out_shape(conv: Conv, out_shape: Shape, findings: list[Finding]) -> None:
    if out_shape == conv.result:
        return
    for verb, shape in (("computes", judge(conv).inferred), ("declares", conv.result)):
        if shape is not None and not agree(shape, out_shape):
            message = f"has {show_shape(out_shape)} in 'out_shape', but {verb} {show_shape(shape)}"
            findings.append(Finding("result-shape", message))
            return


WINDOWS = {
    "tosa.conv2d": WindowReader("conv", partial(_read_convolution, "OHWI")),
    "tosa.conv3d": WindowReader("conv", partial(_read_convolution, "ODHWI")),
    "tosa.depthwise_conv2d": WindowReader("conv", partial(_read_convolution, "HWOo")),
    "tosa.transpose_conv2d": WindowReader("conv", _read_transposed),
    "tosa.conv2d_block_scaled": WindowReader("conv", _read_block_scaled),
    "tosa.avg_pool2d": WindowReader("pool", _read_pool),
    "tosa.avg_pool2d_adaptive": WindowReader("pool", _read_pool),
    "tosa.max_pool2d": WindowReader("pool", _read_pool),
    "tosa.max_pool2d_adaptive": WindowReader("pool", _read_pool),
}

GENERAL_OPS = {"tosa.custom": custom_call("operator_name")}
