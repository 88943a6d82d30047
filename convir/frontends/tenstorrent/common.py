"""What ttir and ttnn share: optional operands, attribute forms and flattened tensors."""

from __future__ import annotations

from math import prod

from convir.frontends.common.fields import Cell, Field, Quantity, for_all_axes, per_axis
from convir.frontends.common.quantization import check_quantized_types
from convir.frontends.common.reading import Reading, Role, check_destination, declared_shape
from convir.readers.protocol import Attribute, Op
from convir.shapes import arithmetic
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Shape, agree, axis_names

GROUPS = Field("groups", (for_all_axes("groups"),), required=True)

GUESSED_BIAS = (
    "a third operand that has the shape of both a bias and the result is taken for the bias; "
    "older versions of tt-mlir have a destination there"
)
_GUESSED_DESTINATION = Finding(
    "destination",
    "has a third operand that is taken for a destination and ignored, which is a guess",
    (
        "it has the result's shape, but no 'empty' op defines it",
        "newer versions of tt-mlir have only a bias there, with one value for each channel",
    ),
    "warning",
)


def axis_field(op: Op | None, name: str, quantity: Quantity, rank: int) -> Field:
    """An array with a number for each axis, or a scalar for them all."""
    forms = (per_axis(quantity, rank), for_all_axes(quantity))
    takes_scalar = rank > 1 and op is not None and isinstance(op.attributes.get(name), int)
    return Field(name, forms if takes_scalar else forms[:1], required=True)


def scalar_field(name: str, quantity: Quantity, axis: int) -> Field:
    return Field(name, ((Cell(quantity, axis),),), required=True)


def height_and_width(*quantities: Quantity) -> tuple[Field, ...]:
    """The early spelling: `stride_height`, `stride_width` and so on."""
    return tuple(
        scalar_field(f"{quantity}_{name}", quantity, axis)
        for quantity in quantities
        for axis, name in enumerate(("height", "width"))
    )


def has_scalar_attributes(op: Op) -> bool:
    attributes = op.attributes
    return "stride" not in attributes and (
        "stride_height" in attributes or "stride_width" in attributes
    )


def conv_operands(
    op: Op, count: int, has_destination: bool | None, findings: list[Finding]
) -> tuple[dict[Role, int], tuple[str, ...]]:
    """The roles of the first `count` operands, which are `input, weight, [bias], [destination]`,
    and a note if they are assumed. `has_destination` is None where the spelling leaves it open."""
    operands: dict[Role, int] = {"input": 0, "filter": 1}
    if count == 4:
        operands |= {"bias": 2, "destination": 3}
    if count != 3:
        return operands, ()
    notes: tuple[str, ...] = ()
    if has_destination is None:
        shape, declared = op.operand_types[2].shape, declared_shape(op)
        like_result = shape is not None and declared is not None and agree(shape, declared)
        like_bias = shape is not None and sum(size != 1 for size in shape) <= 1
        producer = op.operands[2].producer
        if producer is not None and producer.name.endswith(".empty"):
            has_destination = like_result or not like_bias
        elif has_destination := like_result and not like_bias:
            findings.append(_GUESSED_DESTINATION)
        elif like_result and producer is None:
            notes = (GUESSED_BIAS,)
    operands["destination" if has_destination else "bias"] = 2
    return operands, notes


def unflattened(
    stored: Shape | None,
    sizes: Shape,
    source: str,
    findings: list[Finding],
    flat: bool = True,
    plain: bool = False,
) -> Shape:
    """The channels-last shape of an input whose batch and spatial sizes `source` names.

    It may be stored `flat`, as 1 x 1 x pixels x channels, or `plain`, in that shape itself.
    """
    if any(size is not None and size < 0 for size in sizes):
        findings.append(Finding("attribute-range", f"has a negative size in {source}"))
        return (None,) * (len(sizes) + 1)
    channels = stored[-1] if stored else None
    known = [size for size in sizes if size is not None]
    flattened = (1, 1, prod(known) if len(known) == len(sizes) else None, channels)
    shape = (*sizes, channels)
    allowed = [flattened] * flat + [shape] * plain
    if stored is not None and not any(agree(stored, form) for form in allowed):
        wanted = " or ".join(map(show_shape, allowed))
        findings.append(
            Finding(
                "input-shape",
                f"has an input of {show_shape(stored)}, but needs {wanted}",
                (f"batch and size, from {source}: {show_shape(sizes)}",),
            )
        )
    return shape


def padding_mode(op: Op) -> Attribute:
    """Only conv3d has the attribute."""
    return op.attributes.get("padding_mode", "zeros") if op.name.endswith(".conv3d") else "zeros"


def with_common_rules(op: Op, reading: Reading, tolerates_bias: bool) -> Reading:
    """Of a convolution. An early one may have its bias's channels on another axis."""
    findings = list(reading.findings)
    if padding_mode(op) not in ("zeros", "replicate"):
        message = 'needs "zeros" or "replicate" in \'padding_mode\''
        findings.append(Finding("attribute-value", message))
    findings += check_destination(op, reading.operands.get("destination"))
    findings += check_quantized_types(op, reading.operands)
    is_tolerated = tolerates_bias and reading.conv is not None and _has_misplaced_bias(reading.conv)
    tolerated = frozenset(["bias-shape"] if is_tolerated else [])
    return reading._replace(findings=tuple(findings), tolerated=tolerated)


def with_ceil_mode(op: Op, conv: Conv, findings: list[Finding]) -> Conv:
    """Rounding up does not make room for a window that is longer than the padded input."""
    findings += _check_flags(op)
    if op.attributes.get("ceil_mode") != 1:
        return conv
    if conv.input is not None and len(conv.input) == conv.input_layout.rank:
        sizes = conv.input_layout.spatial_sizes(conv.input)
        for axis, (size, kernel, window) in enumerate(zip(sizes, conv.kernel_sizes, conv.windows)):
            stride, dilation, low, high = window[:4]
            if not (size and kernel and stride and dilation) or low is None or high is None:
                continue
            extent, padded = arithmetic.dilated(kernel, dilation), size + low + high
            if 0 < extent - padded < stride:  # A longer one is the common rule's to report.
                message = (
                    f"has a window of {extent} on a padded {axis_names(axis, 2)[0]} of {padded}"
                )
                findings.append(Finding("window-size", message))
    return conv._replace(rounding="ceil-inside")


def _check_flags(op: Op) -> list[Finding]:
    if "ceil_mode" not in op.attributes:
        return [Finding("attribute-missing", "needs the attribute 'ceil_mode'")]
    return [
        Finding("attribute-value", f"needs true or false in '{name}'")
        for name in (("ceil_mode", "count_include_pad") if "avg" in op.name else ("ceil_mode",))
        if op.attributes.get(name, False) not in (False, True)
    ]


def check_indices(op: Op) -> list[Finding]:
    if len(op.result_types) != 2:
        return [Finding("operand-count", "needs two results, the values and their indices")]
    values, indices = op.result_types
    findings: list[Finding] = []
    if values.shape and indices.shape and not agree(values.shape, indices.shape):
        message = (
            f"has indices of {show_shape(indices.shape)} for {show_shape(values.shape)} values"
        )
        findings.append(Finding("result-shape", message))
    if indices.element and indices.element.startswith(("f", "bf")):
        findings.append(Finding("element-type", f"needs integer indices, not {indices.element}"))
    return findings


def _has_misplaced_bias(conv: Conv) -> bool:
    """Whether a 4-D bias has one value for each output channel, on whichever axis."""
    bias, filter_, layout = conv.bias, conv.filter, conv.filter_layout
    if not (bias and filter_ and layout) or len(bias) != 4 or len(filter_) != layout.rank:
        return False
    return [size for size in bias if size != 1] == [layout.size(filter_, "O")]
