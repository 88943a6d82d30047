"""`MaxUnpool`, the gradient of a max pool. It has no forward input, so it is a transposed pool."""

from __future__ import annotations

from contextlib import suppress

from convir._errors import UnsupportedError
from convir.frontends.common.fields import Field, fill, padding_lows_first, per_axis, read_fields
from convir.frontends.common.node import Node
from convir.frontends.common.reading import (
    Reading,
    WindowReader,
    declared_shape,
    wrong_operand_count,
)
from convir.frontends.common.table import Row
from convir.readers.attributes import constant_integers, integers
from convir.readers.protocol import Op
from convir.shapes.conv import Conv, Window
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, agree, refined
from convir.shapes.ops.terms import Term

_MOST_AXES = 64


def _read_unpool(op: Op) -> Reading:
    if wrong := wrong_operand_count(op, 2, 3):
        return wrong
    data, indices = (type_.shape for type_ in op.operand_types[:2])
    kernel = integers(op.attributes.get("kernel_shape"))
    rank = len(kernel or ()) if data is None or len(data) < 3 else len(data) - 2
    if not 0 < rank <= _MOST_AXES:
        return Reading(None, unchecked="its number of spatial axes is not known")
    layout = Layout.channels_first(rank)
    windows = (Window(),) * rank
    conv = Conv(data, None, declared_shape(op), layout, None, layout, windows)
    fields = (
        Field("kernel_shape", (per_axis("kernel", rank),), required=True),
        Field("strides", (per_axis("stride", rank),)),
        Field("pads", (padding_lows_first(rank), per_axis("padding", rank))),
    )
    findings: list[Finding] = []
    conv = read_fields(op, conv._replace(direction="transposed"), fields, findings)
    if data is not None and indices is not None and not agree(data, indices):
        message = f"has {show_shape(indices)} as its indices, but its input is {show_shape(data)}"
        findings.append(Finding("operand-shape", message))
    if len(op.operand_types) == 3 and op.operand_types[2].kind != "none":
        sizes = Field("output_shape", ((None, None, *per_axis("requested", rank)),), operand=2)
        conv = _with_output_shape(op, conv, sizes, findings)
        fields += (sizes,)
    return Reading(conv, tuple(findings), fields, {"input": 0})


def _with_output_shape(op: Op, conv: Conv, field: Field, findings: list[Finding]) -> Conv:
    """It overrides the window, so where it is not known, neither is the result's size."""
    wanted = constant_integers(op, 2)
    conv = fill(conv, field, wanted, findings)
    if wanted and min(wanted) < 0:
        message = f"has output_shape {show_shape(wanted)}, but no size can be negative"
        findings.append(Finding("attribute-range", message))
    elif wanted and None not in (conv.requested or (None,)):
        if conv.input and not agree(wanted[:2], conv.input[:2]):
            message = (
                f"asks for a batch and channels of {show_shape(wanted[:2])} in 'output_shape', "
                f"but has {show_shape(conv.input[:2])}"
            )
            findings.append(Finding("channels", message))
        return conv
    windows = tuple(window._replace(low=None, high=None) for window in conv.windows)
    return conv._replace(requested=None, windows=windows)


def _term(node: Node) -> list[Term]:
    """Its `output_shape` may be computed from other shapes."""
    if node.verdict is None or node.verdict.reading.conv is None:
        return []
    shape = node.verdict.inferred
    if shape and None in shape and node.has(2) and not node.findings:
        with suppress(UnsupportedError):
            sizes = node.sizes(2)
            if len(sizes) == len(shape) and all(size is None or size >= 0 for size in sizes):
                shape = refined(sizes, shape)
    return [Term(shape, node.operand_type().element)]


OPS = {
    "onnx.MaxUnpool": Row(
        _term, values="lookups.max_unpool", window=WindowReader("pool", _read_unpool)
    )
}
