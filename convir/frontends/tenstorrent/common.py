"""What ttir and ttnn share: optional operands, attribute forms and flattened tensors."""

from __future__ import annotations

from math import prod

from convir.frontends.fields import Cell, Field, Quantity, for_all_axes, per_axis
from convir.frontends.reading import Role
from convir.readers.protocol import Op
from convir.shapes import arithmetic
from convir.shapes.channels import agree
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, Shape, axis_names

GROUPS = Field("groups", (for_all_axes("groups"),), required=True)


def axis_field(name: str, quantity: Quantity, rank: int, required: bool = True) -> Field:
    """One number for each axis, or one for them all."""
    forms = (per_axis(quantity, rank), for_all_axes(quantity))
    return Field(name, forms[:1] if rank == 1 else forms, required)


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


def conv_operands(op: Op, count: int, has_destination: bool | None = None) -> dict[Role, int]:
    """The roles of the first `count` operands, which are `input, weight, [bias], [destination]`."""
    operands: dict[Role, int] = {"input": 0, "filter": 1}
    if count == 4:
        operands |= {"bias": 2, "destination": 3}
    elif count == 3:
        if has_destination is None:
            has_destination = _third_is_destination(op)
        operands["destination" if has_destination else "bias"] = 2
    return operands


def _third_is_destination(op: Op) -> bool:
    shape = op.operand_types[2].shape
    like_result = any(shape == result.shape for result in op.result_types)
    like_bias = shape is not None and sum(size != 1 for size in shape) <= 1
    if like_result != like_bias:
        return like_result
    producer = op.operands[2].producer
    return producer is not None and producer.name.endswith(".empty")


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


def check_padding_mode(op: Op) -> list[Finding]:
    if op.attributes.get("padding_mode", "zeros") in ("zeros", "replicate"):
        return []
    return [Finding("attribute-value", 'needs "zeros" or "replicate" in \'padding_mode\'')]


def with_ceil_mode(op: Op, conv: Conv, findings: list[Finding]) -> Conv:
    """Rounding up does not make room for a window that is longer than the padded input."""
    if not op.attributes.get("ceil_mode"):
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


def is_misplaced_bias(bias: Shape | None, filter_: Shape | None, layout: Layout) -> bool:
    """Whether a 4-D bias has one value for each output channel, on whichever axis."""
    if bias is None or filter_ is None or len(bias) != 4 or len(filter_) != layout.rank:
        return False
    return [size for size in bias if size != 1] == [layout.size(filter_, "O")]
