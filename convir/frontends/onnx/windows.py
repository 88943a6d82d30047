"""ONNX's convolutions and pools: in `.onnx` files, and as onnx-mlir and torch-mlir print them."""

from __future__ import annotations

from functools import cache

from convir.frontends.common.fields import (
    Cell,
    Field,
    Form,
    ModeField,
    for_all_axes,
    padding_lows_first,
    per_axis,
    read_fields,
)
from convir.frontends.common.general_ops import custom_call
from convir.frontends.common.reading import Reading, WindowReader, wrong_operand_count
from convir.frontends.onnx.operands import SIGNATURES, Signature, check_operands
from convir.frontends.onnx.opsets import in_torch_dialect, metadata, opset
from convir.readers.attributes import integers
from convir.readers.onnx import PRODUCER
from convir.readers.protocol import Op, Opaque
from convir.shapes import arithmetic
from convir.shapes.conv import Conv, PaddingMode, Rounding, Window
from convir.shapes.findings import Cause, Finding, show_shape
from convir.shapes.layout import Layout, Shape, axis_names
from convir.shapes.output_padding import check_output_padding
from convir.shapes.rules import judge

# From this opset on, `ceil_mode` drops a last window that starts past the input.
_CEIL_INSIDE_OPSET = 22

_HIGHEST_RANK = 64
"""NumPy's limit too."""

AUTO_PAD: dict[str, PaddingMode] = {
    "NOTSET": "EXPLICIT",
    "SAME_UPPER": "SAME",
    "SAME_LOWER": "SAME_LOWER",
    "VALID": "VALID",
}

# The opset that brought an attribute, where the op is older.
_SINCE = {
    "onnx.MaxPool": {"storage_order": 8, "ceil_mode": 10, "dilations": 10},
    "onnx.AveragePool": {"count_include_pad": 7, "ceil_mode": 10, "dilations": 19},
    "onnx.LpPool": {"ceil_mode": 18, "dilations": 18},
}


def read(op: Op) -> Reading:
    signature = SIGNATURES[op.name]
    if wrong := wrong_operand_count(op, *signature.operand_counts):
        return wrong
    operands = signature.roles(op)
    for role in ("input",) if signature.filter is None else ("input", "filter"):
        if role not in operands:
            return Reading(None, (Finding("operand-count", f"has no {role}, but needs one"),))
    if any(isinstance(a, Opaque) and a.name == "onnx.ref" for a in op.attributes.values()):
        reason = "its attributes come from the caller of a function that is never called"
        return Reading(None, operands=operands, unchecked=reason)
    rank = _spatial_rank(op, signature)
    if rank is None:
        reason = "none of its tensors has a known rank"
        faults = _check_without_rank(op, signature)
        return Reading(None, faults, operands=operands, unchecked=reason)
    if rank > _HIGHEST_RANK:
        reason = f"it has more than {_HIGHEST_RANK} spatial axes"
        return Reading(None, operands=operands, unchecked=reason)
    if rank < 1:
        message = "has no spatial axis, but needs at least one after the batch and the channels"
        return Reading(None, (Finding("rank", message),), operands=operands)

    findings: list[Finding] = []
    fields = _fields(op, signature, rank)
    conv = read_fields(op, _bare_conv(op, signature, rank), fields, findings)
    _check_attribute_names(op, fields, findings)
    _check_padding(op, conv, findings)
    if signature.kind == "pool" and conv.padding == "EXPLICIT":
        _check_padding_below_kernel(conv, findings)
    notes: list[str] = []
    if signature.kind == "transposed":
        check_output_padding(conv, findings)
        conv = _check_output_shape(conv, findings)
        _check_growth(conv, findings)
        notes += _transposed_notes(conv)
    elif conv.rounding != "floor":
        conv = _with_declared_rounding(op, conv)
        findings += _check_last_window(op, conv)
        notes += _rounding_notes(op, conv)
    findings += check_operands(op, conv, operands)
    return Reading(conv, tuple(findings), fields, operands, notes=tuple(notes))


def _roundings(op: Op) -> tuple[Rounding, ...]:
    """Every rounding that the op's result may follow, the one to assume first."""
    if not op.attributes.get("ceil_mode"):
        return ("floor",)
    version = opset(op)
    found: tuple[Rounding, ...] = ("ceil",)
    if (version or 0) >= _CEIL_INSIDE_OPSET or "QLinear" in op.name:
        found = ("ceil-inside",)
    elif version is None or in_torch_dialect(op) or metadata(op, PRODUCER) == "pytorch":
        # In every opset PyTorch's exporter and torch-mlir drop that window; onnx-mlir counts it.
        found = ("ceil-inside", "ceil")
    # The specification's formula for VALID rounds down; ONNX Runtime and onnx's inference do not.
    return (*found, "floor") if op.attributes.get("auto_pad") == "VALID" else found


def _with_declared_rounding(op: Op, conv: Conv) -> Conv:
    """With the first of the op's roundings that gives its declared result, if one does."""
    for rounding in _roundings(op) if conv.result is not None else ():
        if not judge(conv._replace(rounding=rounding)).findings:
            return conv._replace(rounding=rounding)
    return conv


def _spatial_rank(op: Op, signature: Signature) -> int | None:
    """The count of spatial axes that most of the op's tensors and attributes agree on."""
    types = [op.operand_types[at] for at in (signature.filter, 0) if at is not None]
    votes = [len(t.shape) - 2 for t in (*types, *op.result_types[:1]) if t.shape is not None]
    names = ("kernel_shape",) if votes else ("kernel_shape", "strides", "dilations")
    for name in () if signature.kind == "global" else names:
        if isinstance(numbers := op.attributes.get(name), list):
            votes.append(len(numbers))
    return max(votes, key=lambda rank: (rank > 0, votes.count(rank)), default=None)


def _bare_conv(op: Op, signature: Signature, rank: int) -> Conv:
    """The op's tensors and layouts, with every window attribute but `ceil_mode` at its default."""
    may_choose = "channels_last" in signature.attributes
    channels_last = "Nhwc" in op.name or (may_choose and op.attributes.get("channels_last"))
    layout = Layout.channels_last(rank) if channels_last else Layout.channels_first(rank)
    conv = Conv(
        input=op.operand_types[0].shape,
        filter=None,
        result=op.result_types[0].shape if op.result_types else None,
        input_layout=layout,
        filter_layout=None,
        result_layout=layout,
        windows=(Window(),) * rank,
    )
    if signature.kind == "global":
        ranked = conv.input is not None and len(conv.input) == layout.rank
        kernel: Shape = layout.spatial_sizes(conv.input if ranked else None)
        return conv._replace(kernel=kernel, requested=(1,) * rank)
    if signature.filter is None:
        return conv._replace(rounding=_roundings(op)[0])
    transposed = signature.kind == "transposed"
    bias = signature.roles(op).get("bias")
    return conv._replace(
        filter=op.operand_types[signature.filter].shape,
        filter_layout=Layout.channels_first(rank, "IO" if transposed else "OI"),
        direction="transposed" if transposed else "forward",
        bias=None if bias is None else op.operand_types[bias].shape,
    )


def _check_without_rank(op: Op, signature: Signature) -> tuple[Finding, ...]:
    """The faults that are faults in every rank."""
    findings: list[Finding] = []
    fields = _fields(op, signature, 1)
    rankless = [field for field in fields if field.name in ("group", "auto_pad")]
    conv = read_fields(op, _bare_conv(op, signature, 1), rankless, findings)
    _check_attribute_names(op, fields, findings)
    _check_padding(op, conv, findings)
    return (*findings, *judge(conv).findings)


def _fields(op: Op, signature: Signature, rank: int) -> tuple[Field | ModeField, ...]:
    if signature.kind == "global":
        return ()
    # ONNX Runtime reads the empty string that some converters write as the default.
    return fields_of(
        signature.kind, rank, in_torch_dialect(op), op.attributes.get("auto_pad") == ""
    )


@cache
def fields_of(
    kind: str, rank: int, in_torch: bool, has_empty_mode: bool
) -> tuple[Field | ModeField, ...]:
    pool = kind == "pool"
    pads: tuple[Form, ...] = (padding_lows_first(rank),)
    if in_torch:
        pads += (per_axis("padding", rank),)
        if pool and rank > 1:
            pads += (for_all_axes("padding"),)
    modes: dict[str, PaddingMode] = {**AUTO_PAD, "": "EXPLICIT"} if has_empty_mode else AUTO_PAD
    fields = (
        Field("kernel_shape", (per_axis("kernel", rank),), required=pool),
        Field("strides", (per_axis("stride", rank),)),
        Field("dilations", (per_axis("dilation", rank),)),
        Field("pads", pads),
        ModeField("auto_pad", modes),
    )
    if not pool:
        fields += (Field("group", ((Cell("groups"),),)),)
    if kind == "transposed":
        fields += (
            Field("output_padding", (per_axis("output_padding", rank),)),
            Field("output_shape", (per_axis("requested", rank),)),
        )
    return fields


def _check_attribute_names(
    op: Op, fields: tuple[Field | ModeField, ...], findings: list[Finding]
) -> None:
    """An `.onnx` file may hold no attribute that its opset lacks; MLIR allows any."""
    version = opset(op)
    if version is None or in_torch_dialect(op):
        return
    known = {*(field.name for field in fields), *SIGNATURES[op.name].attributes}
    for name in op.attributes:
        since = _SINCE.get(op.name, {}).get(name, 0)
        if version < since:
            message = f"has '{name}', which needs opset {since}, but the file has opset {version}"
        elif name in known or "." in name or name.startswith(("__", "onnx_")):
            continue
        else:
            message = f"has the attribute {name[:40]!a}, which ONNX does not define for it"
        findings.append(Finding("attribute-unknown", message))


def _check_padding(op: Op, conv: Conv, findings: list[Finding]) -> None:
    pads = integers(op.attributes.get("pads")) or ()
    if conv.padding != "EXPLICIT" and any(pads):
        mode = op.attributes["auto_pad"]
        findings.append(
            Finding(
                "padding-conflict",
                f'has pads {list(pads[:8])} and auto_pad "{mode}", but may have only one of them',
                ('pads count only where auto_pad is "NOTSET"',),
            )
        )


def _check_padding_below_kernel(conv: Conv, findings: list[Finding]) -> None:
    for axis, (kernel, window) in enumerate(zip(conv.kernel_sizes, conv.windows)):
        amount = max(window.low or 0, window.high or 0)
        if kernel and window.dilation and 0 < arithmetic.dilated(kernel, window.dilation) <= amount:
            name = axis_names(axis, len(conv.windows))[0]
            message = f"pads its {name} by {amount}, which is room for a whole window"
            detail = "the specification and onnx-mlir allow this, but ONNX Runtime refuses it"
            findings.append(
                Finding("attribute-range", message, (detail,), "warning", subject="padding")
            )


def _check_output_shape(conv: Conv, findings: list[Finding]) -> Conv:
    """A faulty `output_shape` leaves the result's size unknown."""
    if all(size is not None and size > 0 for size in conv.requested or ()):
        return conv
    if None not in (conv.requested or ()):
        message = f"has output_shape {show_shape(conv.requested)}, but needs sizes of at least 1"
        findings.append(Finding("attribute-range", message))
    windows = tuple(window._replace(stride=None) for window in conv.windows)
    return conv._replace(requested=None, windows=windows)


def _check_growth(conv: Conv, findings: list[Finding]) -> None:
    """`output_shape` may add less than one stride to the uncropped size."""
    if not conv.requested:
        return
    uncropped = judge(conv._replace(requested=None, padding="VALID")).sizes
    for axis, (wanted, size, window) in enumerate(zip(conv.requested, uncropped, conv.windows)):
        if wanted and size and window.stride and wanted >= size + window.stride:
            message = (
                f"asks for a {axis_names(axis, len(conv.windows))[0]} of {wanted} "
                f"in 'output_shape', but its input gives at most {size + window.stride - 1}"
            )
            detail = "onnx-mlir fills the rest with zeros, but ONNX Runtime refuses this"
            findings.append(
                Finding("attribute-range", message, (detail,), "warning", subject="requested")
            )


def _transposed_notes(conv: Conv) -> list[str]:
    if conv.padding not in ("SAME", "SAME_LOWER") or conv.requested:
        return []
    ranked = conv.filter is None or len(conv.filter) == conv.input_layout.rank
    for kernel, window in zip(conv.kernel_sizes if ranked else (), conv.windows):
        extent = arithmetic.dilated(kernel, window.dilation) if kernel and window.dilation else None
        if window.output_padding or (extent is not None and extent < (window.stride or 0)):
            return [
                "SAME gives input size times stride, as the current specification says; "
                "onnx's shape inference gives this op another size"
            ]
    return []


def _check_last_window(op: Op, conv: Conv) -> list[Finding]:
    """Warns where the result counts an empty window, or leaves it to onnx-mlir, which will."""
    kept, dropped = (judge(conv._replace(rounding=rule)) for rule in ("ceil", "ceil-inside"))
    names = [
        axis_names(axis, len(conv.windows))[0]
        for axis, (more, fewer) in enumerate(zip(kept.sizes, dropped.sizes))
        if more != fewer
    ]
    for_onnx_mlir = opset(op) is None and not in_torch_dialect(op)
    counted = conv.rounding == "ceil" or (for_onnx_mlir and "ceil" in _roundings(op))
    if not names or not counted or kept.findings:
        return []
    larger, smaller = show_shape(kept.inferred), show_shape(dropped.inferred)
    cause = Cause(
        "rounding",
        "ceil_mode rounds up without dropping a last window that starts past the input",
    )
    return [
        Finding(
            "empty-window",
            f"has a last window that holds no input, on its {' and '.join(names)}",
            (f"the result is {larger} with it, and {smaller} without",),
            "warning",
            (cause,),
        )
    ]


def _rounding_notes(op: Op, conv: Conv) -> list[str]:
    """Says which rule was followed, where the rules give different sizes."""
    kept, dropped, floor = (
        judge(conv._replace(rounding=rule)).sizes for rule in ("ceil", "ceil-inside", "floor")
    )
    if conv.padding == "VALID" and floor != dropped:
        return [
            "ceil_mode with VALID may round either way: "
            "down as the specification says, or up as ONNX Runtime does"
        ]
    if kept == dropped:
        return []
    version, window = opset(op), "a last window that starts past the input"
    others = f"ONNX Runtime, PyTorch and opset {_CEIL_INSIDE_OPSET} drop it"
    if version is None:
        return [f"the file names no opset: onnx-mlir counts {window}; {others}"]
    if conv.rounding == "ceil":
        return [f"opset {version} counts {window}; {others}"]
    if version < _CEIL_INSIDE_OPSET:
        return [f"ceil_mode drops {window}, as PyTorch does; opset {version} would count it"]
    return [f"opset {version} drops {window}"]


WINDOWS = {
    name: WindowReader("pool" if signature.filter is None else "conv", read)
    for name, signature in SIGNATURES.items()
}

GENERAL_OPS = {"onnx.Custom": custom_call("function_name")}
