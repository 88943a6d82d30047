"""TensorFlow Lite's convolutions and pools: channels last, and SAME or VALID padding."""

from __future__ import annotations

from math import prod

from convir.frontends.common.fields import Cell, Field, ModeField, Quantity, read_fields
from convir.frontends.common.quantization import check_quantized_types
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    declared_shape,
    wrong_operand_count,
)
from convir.frontends.tensorflow.tf import (
    PLAIN_ELEMENT,
    SAME_OR_VALID,
    every_axis,
    requested_sizes,
    with_requested_shape,
)
from convir.readers.attributes import integer
from convir.readers.protocol import Op
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_choices, show_shape
from convir.shapes.layout import Layout

FILTER_LAYOUTS = {
    "tfl.conv_2d": "OHWI",
    "tfl.conv_3d": "DHWIO",
    "tfl.depthwise_conv_2d": "IHWO",
    "tfl.transpose_conv": "OHWI",
    "tfl.conv_3d_transpose": "DHWOI",
}
_POOLS = ("tfl.average_pool_2d", "tfl.l2_pool_2d", "tfl.max_pool_2d")
_ACTIVATIONS = ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT")
_FLOATS = ("f32", "f16", "bf16")
"""The kernels have only the first, but the converter can keep the others."""
_STORAGE = ("i8", "ui8", "i16")


def _scalars(quantity: Quantity, *names: str) -> tuple[Field, ...]:
    return tuple(
        Field(name, ((Cell(quantity, axis),),), required=True) for axis, name in enumerate(names)
    )


def window_fields(name: str) -> tuple[Field | ModeField, ...]:
    letters = "dhw" if "3d" in name else "hw"
    kernel = _scalars("kernel", "filter_height", "filter_width") if name in _POOLS else ()
    dilates = not kernel and name != "tfl.transpose_conv"
    strides = _scalars("stride", *(f"stride_{letter}" for letter in letters))
    dilations = _scalars("dilation", *(f"dilation_{letter}_factor" for letter in letters))
    return (*kernel, *strides, *(dilations if dilates else ()), SAME_OR_VALID)


def _read_conv(op: Op) -> Reading:
    transposed = "transpose" in op.name
    counts = (3, 4) if transposed else (2, 3)
    if wrong := wrong_operand_count(op, *counts):
        return wrong
    findings: list[Finding] = []
    types = op.operand_types
    operands: dict[Role, int] = {"input": 2 if transposed else 0, "filter": 1}
    if len(types) == counts[1] and types[-1].kind != "none":
        operands["bias"] = len(types) - 1
    bias = types[-1].shape if "bias" in operands else None
    if bias and op.name not in ("tfl.conv_2d", "tfl.depthwise_conv_2d"):
        # The others only count its values.
        bias = (None if None in bias else prod(size or 0 for size in bias),)
    filter_layout = Layout.parse(FILTER_LAYOUTS[op.name])
    rank = len(filter_layout.spatial)
    layout = Layout.channels_last(rank)
    conv = Conv(
        types[operands["input"]].shape,
        types[1].shape,
        declared_shape(op),
        layout,
        filter_layout,
        layout,
        (Window(),) * rank,
        direction="gradient" if transposed else "forward",
        group_source="channels" if rank == 2 and not transposed else "given",
        bias=bias,
        overhang="truncated",
    )
    fields = window_fields(op.name)
    conv = read_fields(op, conv, fields, findings)
    if transposed:
        sizes = Field("output_shape", (every_axis(layout, "requested", None),), operand=0)
        conv = with_requested_shape(conv, sizes, requested_sizes(op, sizes, findings), findings)
        fields += (sizes,)
    findings += _check_common(op, operands)
    quantization = types[1].quantization
    axis = filter_layout.positions["O"]
    if quantization and quantization.axis not in (None, axis) and len(quantization.scales) > 1:
        message = (
            f"quantises its filter along axis {quantization.axis}, "
            f"but its output channels are axis {axis}"
        )
        findings.append(Finding("quantization", message))
    return Reading(conv, tuple(findings), fields, operands)


def _read_depthwise(op: Op) -> Reading:
    reading = _read_conv(op)
    conv = reading.conv
    if conv is None or conv.filter is None or len(conv.filter) != 4:
        return reading
    findings = list(reading.findings)
    first, outputs = conv.filter[0], conv.filter[3]
    inputs = conv.input[3] if conv.input and len(conv.input) == 4 else None
    multiplier = integer(op.attributes.get("depth_multiplier"))
    if first not in (None, 1):
        message = f"has a filter of {show_shape(conv.filter)}, but a depthwise one starts with 1"
        findings.append(Finding("channels", message))
    if multiplier is None:
        findings.append(Finding("attribute-missing", "needs the attribute 'depth_multiplier'"))
    elif inputs and outputs and outputs % inputs == 0 and multiplier != outputs // inputs:
        findings.append(
            Finding(
                "depth-multiplier",
                f"has 'depth_multiplier' {multiplier}, but its filter gives {outputs // inputs}",
                (
                    f"{outputs} filter channels / {inputs} input channels = {outputs // inputs}",
                    "the interpreter goes by the filter, but a delegate may trust the attribute",
                ),
                severity="warning",
            )
        )
    return reading._replace(findings=tuple(findings))


def _read_pool(op: Op) -> Reading:
    if wrong := wrong_operand_count(op, 1):
        return wrong
    findings: list[Finding] = []
    layout, shape = Layout.channels_last(2), op.operand_types[0].shape
    fields = window_fields(op.name)
    windows = (Window(),) * 2
    conv = Conv(
        shape, None, declared_shape(op), layout, None, layout, windows, overhang="truncated"
    )
    conv = read_fields(op, conv, fields, findings)
    findings += _check_common(op, {"input": 0})
    given = op.operand_types[0].quantization
    declared = op.result_types[0].quantization if op.result_types else None
    if (
        given
        and declared
        and (given.scales, given.zero_points) != (declared.scales, declared.zero_points)
    ):
        message = (
            "needs its input's scale and zero point in its result, as it pools the stored integers"
        )
        findings.append(Finding("quantization", message))
    return Reading(conv, tuple(findings), fields, {"input": 0})


def _check_common(op: Op, operands: dict[Role, int]) -> list[Finding]:
    findings = check_quantized_types(op, operands)
    if op.attributes.get("fused_activation_function", "NONE") not in _ACTIVATIONS:
        choices = show_choices(f'"{word}"' for word in _ACTIVATIONS)
        message = f"needs {choices} in 'fused_activation_function'"
        findings.append(Finding("attribute-value", message))
    if message := _wrong_elements(op, operands):
        findings.append(Finding("element-type", message))
    return findings


def _wrong_elements(op: Op, operands: dict[Role, int]) -> str | None:
    """A calibrated or half-quantised model mixes floats and quantised types for a while, so only
    types of one sort must agree."""
    typed = {role: op.operand_types[at] for role, at in operands.items()}
    typed = {role: t for role, t in typed.items() if PLAIN_ELEMENT.fullmatch(t.element or "")}
    input_ = typed.pop("input", None)
    if input_ is None:
        return None
    given = input_.element
    only_floats = "3d" in op.name or "l2" in op.name
    if given not in (allowed := _FLOATS if only_floats else (*_FLOATS, *_STORAGE)):
        return f"has {given} in its input, but needs {show_choices(allowed)}"
    for result in op.result_types[:1]:
        alike = bool(result.quantization) == bool(input_.quantization)
        if alike and PLAIN_ELEMENT.fullmatch(result.element or "") and result.element != given:
            both = f"{given} and {result.element}"
            return f"needs one element type in its input and result, but has {both}"
    bias = typed.get("bias")
    if given in _FLOATS and bias and not bias.quantization and bias.element not in _FLOATS:
        return f"has a bias of {bias.element}, but needs its input's {given}"
    return None


WINDOWS = {
    **dict.fromkeys(FILTER_LAYOUTS, WindowReader("conv", _read_conv)),
    "tfl.depthwise_conv_2d": WindowReader("conv", _read_depthwise),
    **dict.fromkeys(_POOLS, WindowReader("pool", _read_pool)),
}
