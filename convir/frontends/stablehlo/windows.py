"""`convolution`, `dynamic_conv` and `reduce_window` of StableHLO and MHLO."""

from __future__ import annotations

import re
from functools import lru_cache

from convir.frontends.common.fields import (
    Cell,
    Field,
    Quantity,
    fill,
    over_layout,
    padding_pairs,
    per_axis,
    read_fields,
)
from convir.frontends.common.general_ops import custom_call
from convir.frontends.common.quantization import check_quantized_types
from convir.frontends.common.reading import (
    Reading,
    Role,
    WindowReader,
    wrong_operand_count,
    wrong_result_count,
)
from convir.frontends.stablehlo.body import check_body
from convir.frontends.stablehlo.dimensions import read_layouts
from convir.readers.attributes import constant_integers, dense, integers
from convir.readers.overlay import Overlay
from convir.readers.protocol import Op, Opaque
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, counted, show_shape
from convir.shapes.layout import Layout, Shape, agree

_INTEGER = re.compile(r"u?i(?:2|4|8|16|32|64)")
_MOST_AXES = 64
_TOO_MANY_AXES = Reading(None, unchecked=f"its window has more than {_MOST_AXES} axes")
_CONV_OPERANDS: dict[Role, int] = {"input": 0, "filter": 1}
_REDUCTION_QUANTITIES: dict[str, Quantity] = {
    "window_dimensions": "kernel",
    "window_strides": "stride",
    "base_dilations": "input_dilation",
    "window_dilations": "dilation",
}


@lru_cache(maxsize=16)
def convolution_fields(rank: int, dynamic: bool) -> tuple[Field, ...]:
    return (
        Field("window_strides", (per_axis("stride", rank),)),
        Field("padding", (padding_pairs(rank),), operand=2 if dynamic else None),
        Field("lhs_dilation", (per_axis("input_dilation", rank),)),
        Field("rhs_dilation", (per_axis("dilation", rank),)),
        Field("window_reversal", (per_axis("reversed", rank),)),
        Field("feature_group_count", ((Cell("groups"),),), required=True),
        Field("batch_group_count", ((Cell("batch_groups"),),), required=True),
    )


def reduction_fields(layout: Layout) -> tuple[Field, ...]:
    return (
        *(
            Field(name, (over_layout(layout, 1, quantity),), required=quantity == "kernel")
            for name, quantity in _REDUCTION_QUANTITIES.items()
        ),
        Field("padding", (over_layout(layout, 0, "low", "high"),)),
    )


def _read_convolution(op: Op) -> Reading:
    dynamic = op.name.endswith(".dynamic_conv")
    if wrong := wrong_operand_count(op, 3 if dynamic else 2) or wrong_result_count(op, 1):
        return wrong
    numbers = op.attributes.get("dimension_numbers")
    if numbers is None:
        missing = Finding("attribute-missing", "needs the attribute 'dimension_numbers'")
        return Reading(None, (missing,), operands=_CONV_OPERANDS)
    if _is_mhlo(op) and isinstance(numbers, Opaque) and "?" in numbers.body:
        return Reading(None, unchecked="its dimension numbers leave an axis without a role")
    try:
        input_layout, filter_layout, result_layout = read_layouts(numbers)
    except ValueError as error:
        wrong_layout = Finding("layout", f"has wrong dimension numbers: {error}")
        return Reading(None, (wrong_layout,), operands=_CONV_OPERANDS)

    rank = len(input_layout.spatial)
    if rank > _MOST_AXES:
        return _TOO_MANY_AXES
    conv = Conv(
        input=op.operand_types[0].shape,
        filter=op.operand_types[1].shape,
        result=op.result_types[0].shape,
        input_layout=input_layout,
        filter_layout=filter_layout,
        result_layout=result_layout,
        windows=(Window(),) * rank,
        overhang="empty",
        negative_padding=True,
    )
    findings = check_quantized_types(op, _CONV_OPERANDS)
    fields = convolution_fields(rank, dynamic)
    conv = _read_window(op, conv, fields, findings)
    if dynamic:
        conv = _read_dynamic_padding(op, conv, fields[1], findings)
    precisions = op.attributes.get("precision_config")
    if isinstance(precisions, list) and len(precisions) > 2:
        message = f"has {len(precisions)} values in 'precision_config', but needs at most 2"
        findings.append(Finding("attribute-length", message))
    if not _is_mhlo(op):
        findings += _check_elements(op, filter_layout, result_layout)
    return Reading(conv, tuple(findings), fields, _CONV_OPERANDS)


def _read_reduce_window(op: Op) -> Reading:
    count, odd = divmod(len(op.operand_types), 2)
    if odd or not count:
        message = (
            f"has {counted(len(op.operand_types), 'operand')}, "
            "but needs inputs and an initial value for each"
        )
        return Reading(None, (Finding("operand-count", message),))
    if wrong := wrong_result_count(op, count):
        return wrong
    return _read_reduction(op, count, list(check_body(op, count)))


def _read_reduction(op: Op, count: int, findings: list[Finding]) -> Reading:
    input_ = _common_shape("inputs", [type_.shape for type_ in op.operand_types[:count]], findings)
    result = _common_shape("results", [type_.shape for type_ in op.result_types], findings)
    for type_ in () if _is_mhlo(op) else (*op.operand_types, *op.result_types):
        if type_.quantization and (axis := type_.quantization.axis) is not None:
            message = f"quantises a tensor along axis {axis}, but needs one scale"
            findings.append(Finding("quantization", message))
    kernel = integers(op.attributes.get("window_dimensions")) or ()
    rank = len(kernel if input_ is None else input_)
    if rank > _MOST_AXES:
        return _TOO_MANY_AXES
    layout = _reduction_layout(op, rank)
    conv = Conv(
        input=input_,
        filter=None,
        result=result,
        input_layout=layout,
        filter_layout=None,
        result_layout=layout,
        windows=(Window(),) * len(layout.spatial),
        overhang="empty",
        negative_padding=True,
    )
    fields = reduction_fields(layout)
    conv = _read_window(op, conv, fields, findings)
    return Reading(conv, tuple(findings), fields, {"input": 0})


def _is_mhlo(op: Op) -> bool:
    return op.name.startswith("mhlo.")


def _read_dynamic_reduce_window(op: Op) -> Reading:
    """JAX's call for symbolic shapes. Its last operands are `reduce_window`'s attributes."""
    names, first = (*_REDUCTION_QUANTITIES, "padding"), 2 * len(op.results)
    lists = [constant_integers(op, at) for at in range(first, len(op.operands))]
    if not first or len(lists) != len(names) or None in lists:
        return Reading(None, unchecked="its window is not constant")
    overlay = Overlay()
    overlay.attributes = {(op, name): list(own or ()) for name, own in zip(names, lists)}
    padding = lists[-1] or ()
    overlay.attributes[op, "padding"] = [list(pair) for pair in zip(padding[::2], padding[1::2])]
    reading = _read_reduction(overlay.on(op), len(op.results), [])
    return reading._replace(fields=())


def _read_window(op: Op, conv: Conv, fields: tuple[Field, ...], findings: list[Finding]) -> Conv:
    """An optional attribute that is empty counts as absent."""
    given = [
        field for field in fields if field.required or integers(op.attributes.get(field.name)) != ()
    ]
    padding = op.attributes.get("padding")
    if data := dense(padding):
        _check_pairs(data.type.shape, findings)
    elif isinstance(padding, list) and padding:
        widths = {len(row) if isinstance(row, list) else 1 for row in padding} - {2}
        _check_pairs((len(padding), max(widths, default=2)), findings)
    return read_fields(op, conv, given, findings)


def _read_dynamic_padding(op: Op, conv: Conv, field: Field, findings: list[Finding]) -> Conv:
    type_, rank = op.operand_types[2], len(conv.windows)
    shape = type_.shape
    # While the op could also carry a `padding` attribute, its operand was any tensor, often flat.
    early = _is_mhlo(op) or "padding" in op.attributes
    if early:
        fits = shape is None or agree(shape, (2 * rank,)) or agree(shape, (rank, 2))
    else:
        fits = shape == (rank, 2)
    if not fits:
        message = f"has a padding operand of {show_shape(shape)}, but needs {rank}x2"
        findings.append(Finding("attribute-length", message))
    elif not early and (type_.quantization or not _INTEGER.fullmatch(type_.element or "")):
        message = f"has a padding operand of {type_.text[:60]}, but needs integers"
        findings.append(Finding("element-type", message))
    else:
        return fill(conv, field, constant_integers(op, 2), findings)
    return fill(conv, field, None, findings)


def _check_pairs(shape: Shape | None, findings: list[Finding]) -> None:
    if shape is not None and not agree(shape, (None, 2)):
        message = f"has {show_shape(shape)} values in 'padding', but needs a pair for each axis"
        findings.append(Finding("attribute-length", message))


def _check_elements(op: Op, filter_layout: Layout, result_layout: Layout) -> list[Finding]:
    (input_, filter_), result = op.operand_types[:2], op.result_types[0]
    if not (input_.quantization or filter_.quantization or result.quantization):
        first, second = input_.element, filter_.element
        if not first or not second or first == second or first[:2] == second[:2] == "f8":
            return []
        message = f"has {first} input and {second} filter elements, but needs the same in both"
        return [Finding("element-type", message)]
    if not filter_.quantization or bool(input_.quantization) != bool(result.quantization):
        message = "must quantise its filter alone, or its input, filter and result together"
        return [Finding("quantization", message)]

    findings: list[Finding] = []
    expressed = {
        type_.quantization.expressed if type_.quantization else type_.element
        for type_ in (input_, filter_, result)
    }
    if len(expressed) > 1:
        message = "needs its input, filter and result to stand for the same float type"
        findings.append(Finding("element-type", message))
    storage = [(type_.element or "").removeprefix("u") for type_ in (input_, filter_)]
    if input_.quantization and storage[0] != storage[1]:
        message = "stores its input as {} and its filter as {}, but needs one width"
        findings.append(Finding("element-type", message.format(input_.element, filter_.element)))
    if input_.quantization and input_.quantization.axis is not None:
        message = f"quantises its input along axis {input_.quantization.axis}, but needs one scale"
        findings.append(Finding("quantization", message))
    by_channel = filter_.quantization.axis is not None
    allowed_axes = (
        ("filter", filter_, filter_layout.positions["O"]),
        ("result", result, result_layout.positions["C"] if by_channel else None),
    )
    for role, type_, allowed in allowed_axes:
        axis = type_.quantization.axis if type_.quantization else None
        if axis not in (None, allowed):
            reason = (
                "its filter has a single scale"
                if allowed is None
                else f"the output channels are on axis {allowed}"
            )
            message = f"quantises its {role} along axis {axis}, but {reason}"
            findings.append(Finding("quantization", message))
    return findings


def _common_shape(role: str, shapes: list[Shape | None], findings: list[Finding]) -> Shape | None:
    first, *others = [shape for shape in shapes if shape is not None] or [None]
    for other in others:
        if first is not None and other is not None and not agree(first, other):
            message = f"has {role} of {show_shape(first)} and {show_shape(other)}, which must agree"
            findings.append(Finding("result-shape", message))
    return first


def _reduction_layout(op: Op, rank: int) -> Layout:
    """The window spans every axis. Where it leaves two alone, they are the batch and channels."""
    moving: set[int] = set()
    for name in _REDUCTION_QUANTITIES:
        moving.update(
            at for at, value in enumerate(integers(op.attributes.get(name)) or ()) if value != 1
        )
    padding = integers(op.attributes.get("padding")) or ()
    moving.update(at // 2 for at, amount in enumerate(padding) if amount)
    if rank > 2 and moving.isdisjoint((0, rank - 1)):
        return Layout.channels_last(rank - 2)
    if rank > 2 and moving.isdisjoint((0, 1)):
        return Layout.channels_first(rank - 2)
    return Layout.channels_first(rank, labels="")


WINDOWS = {
    f"{dialect}.{name}": reader
    for dialect in ("stablehlo", "mhlo")
    for name, reader in (
        ("convolution", WindowReader("conv", _read_convolution)),
        ("dynamic_conv", WindowReader("conv", _read_convolution)),
        ("reduce_window", WindowReader("pool", _read_reduce_window)),
    )
}

GENERAL_OPS = dict.fromkeys(
    ("stablehlo.custom_call", "mhlo.custom_call"),
    custom_call(
        "call_target_name",
        {"stablehlo.dynamic_reduce_window": WindowReader("pool", _read_dynamic_reduce_window)},
    ),
)
