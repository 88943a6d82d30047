"""Judges a convolution or pool: every broken rule, and the result shape that follows."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from convir.shapes import spatial, structure
from convir.shapes.channels import (
    Channels,
    count_batch,
    count_channels,
    with_bias,
    with_groups_of_input,
)
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, counted, show_shape
from convir.shapes.layout import Shape, Size, agree, axis_names
from convir.shapes.spatial import AxisInput


class Judgement(NamedTuple):
    findings: tuple[Finding, ...]
    inferred: Shape | None
    """None where no shape fits, or several do and the declared one is not among them."""
    complete: bool
    """Every size was known."""
    compared: bool
    """At least one size could be held against another."""
    channels: Channels
    sizes: Shape
    """The result's spatial sizes."""


class _Axis(NamedTuple):
    size: Size
    known: AxisInput | None = None
    possible: bool = True


@lru_cache(maxsize=1024)  # A run asks about each op a dozen times.
def judge(conv: Conv) -> Judgement:
    findings: list[Finding] = []
    conv = structure.without_wrong_ranks(conv, findings)
    structure.check_repeated_kernel(conv, findings)
    written, conv = conv, with_groups_of_input(conv)
    channels = count_channels(conv, findings)
    batch = count_batch(conv, channels.result, findings)
    if conv.bias is not None:
        channels = with_bias(conv, conv.bias, channels, findings)
    axes = _spatial_axes(conv, findings)
    sizes, known, possible = zip(*axes) if axes else ((), (), ())

    shape = _result_shape(conv, batch, channels.result, sizes, findings)
    compared = channels.compared or any(known)
    declared = conv.result
    if shape is not None and declared is not None:
        compared = compared or any(None not in pair for pair in zip(declared, shape))
        if not agree(declared, shape):
            findings.append(_result_mismatch(conv, declared, shape, axes, channels))
    return Judgement(
        tuple(findings),
        shape if all(possible) else None,
        _complete(written, shape) and all(known),
        compared,
        channels,
        sizes,
    )


def _complete(conv: Conv, inferred: Shape | None) -> bool:
    filter_ = () if conv.filter_layout is None else conv.filter
    for shape in (conv.input, filter_, conv.result, conv.bias or (), inferred):
        if shape is None or None in shape:
            return False
    return conv.groups is not None


def _spatial_axes(conv: Conv, findings: list[Finding]) -> list[_Axis]:
    axes: list[_Axis] = []
    misfits: list[tuple[AxisInput, int]] = []
    sizes = conv.input_layout.spatial_sizes(conv.input)
    for axis, (size, kernel, window) in enumerate(zip(sizes, conv.kernel_sizes, conv.windows)):
        if not structure.window_in_range(conv, axis, kernel, window, findings):
            axes.append(_Axis(None, possible=False))
            continue
        known = spatial.known_axis(conv, axis, size, kernel, window)
        requested = conv.requested[axis] if conv.requested else None
        if requested is not None and (
            known is None or conv.direction == "transposed" or conv.short_result
        ):
            axes.append(_Axis(requested, known))
        elif known is None:
            axes.append(_Axis(spatial.size_without_filter(conv, size, window)))
        elif conv.direction == "gradient":
            axes.append(_gradient_axis(conv, known, requested, misfits))
        else:
            compute = (
                spatial.forward_size if conv.direction == "forward" else spatial.transposed_size
            )
            outcome = compute(conv, known)
            if isinstance(outcome, Finding):
                findings.append(outcome)
                axes.append(_Axis(None, known, possible=False))
            else:
                axes.append(_Axis(outcome, known))
    if misfits:
        findings.append(_gradient_mismatch(conv, axes, misfits))
    return axes


def _gradient_axis(
    conv: Conv, known: AxisInput, requested: Size, misfits: list[tuple[AxisInput, int]]
) -> _Axis:
    fitting = spatial.gradient_sizes(conv, known)
    only = fitting.start if fitting.stop - fitting.start == 1 else None
    wanted = requested
    if wanted is None and not conv.flat_result:
        wanted = conv.result_layout.spatial_sizes(conv.result)[known.axis]
    if wanted is None or wanted in fitting:
        return _Axis(only if wanted is None else wanted, known)
    if only is not None and requested is None:
        return _Axis(only, known)  # An ordinary mismatch with the declared shape.
    misfits.append((known, wanted))
    return _Axis(only, known, possible=only is not None)


def _gradient_mismatch(
    conv: Conv, axes: list[_Axis], misfits: list[tuple[AxisInput, int]]
) -> Finding:
    fitting = " by ".join(
        spatial.show_sizes(spatial.gradient_sizes(conv, axis.known)) if axis.known else "any size"
        for axis in axes
    )
    wanted = (
        f"asks for a size of {show_shape(conv.requested)}"
        if conv.requested
        else f"declares {show_shape(conv.result)}"
    )
    return Finding(
        "result-shape",
        f"{wanted}, but its input and {conv.padding} padding allow {fitting}",
        tuple(spatial.explain_gradient(conv, known, size) for known, size in misfits),
    )


def _result_shape(
    conv: Conv, batch: Size, channels: Size, sizes: Shape, findings: list[Finding]
) -> Shape | None:
    if conv.flat_result:
        factors = [size for size in (batch, *sizes) if size is not None]
        return 1, 1, prod(factors) if len(factors) > len(sizes) else None, channels
    layout = conv.result_layout
    positions = layout.positions
    shape: list[Size] = [None] * len(layout.axes)
    for at, size in zip(layout.spatial, sizes):
        shape[at] = size
    if "N" in positions:
        shape[positions["N"]] = batch
    if "c" in layout.blocks:
        width = shape[positions["c"]] = layout.blocks["c"]
        if channels is not None and channels % width:
            message = (
                f"has {counted(channels, 'output channel')}, "
                f"which the vector width {width} of {layout} does not divide"
            )
            findings.append(Finding("vector-width", message))
            return None
        shape[positions["C"]] = None if channels is None else channels // width
    elif "c" in positions:
        if conv.filter is not None and conv.filter_layout is not None:
            shape[positions["C"]] = conv.filter[conv.filter_layout.positions["O"]]
            shape[positions["c"]] = conv.filter[conv.filter_layout.positions["o"]]
    elif "C" in positions:
        shape[positions["C"]] = channels
    return tuple(shape)


def _result_mismatch(
    conv: Conv, declared: Shape, inferred: Shape, axes: list[_Axis], channels: Channels
) -> Finding:
    wrong = [
        (at, have, need)
        for at, (have, need) in enumerate(zip(declared, inferred))
        if have is not None and need is not None and have != need
    ]
    details: list[str] = []
    for at, have, need in wrong:
        if conv.flat_result and at == 2:
            details += [
                _derivation(conv, str(n), a.size, axes, channels) for n, a in enumerate(axes)
            ]
            details.append(f"pixels: batch times spatial sizes = {need}, declared {have}")
        elif conv.flat_result and at < 2:
            details.append(f"axis {at}: 1 in a flattened tensor, declared {have}")
        else:
            label = "C" if conv.flat_result else conv.result_layout.axes[at]
            has = f"but the {conv.result_operand} has" if conv.result_operand else "declared"
            details.append(f"{_derivation(conv, label, need, axes, channels)}, {has} {have}")
    message = f"declares {show_shape(declared)} but computes {show_shape(inferred)}"
    if conv.result_operand:
        message = (
            f"has {show_shape(declared)} as its {conv.result_operand}, "
            f"but its forward op computes {show_shape(inferred)}"
        )
    spatial_axes = conv.result_layout.spatial
    if conv.short_result and all(at in spatial_axes and have < need for at, have, need in wrong):
        details.append("this is legal MLIR, but the end of the input is never read")
        return Finding("result-too-small", message, tuple(details))
    return Finding("result-shape", message, tuple(details))


def _derivation(conv: Conv, label: str, size: Size, axes: list[_Axis], channels: Channels) -> str:
    """Where the result's size on the axis with this label comes from."""
    if label == "N":
        groups = f" / {conv.batch_groups} batch groups" if conv.batch_groups > 1 else ""
        return f"batch: the input's{groups} = {size}"
    if label in "Cc":
        source = "the input's" if conv.is_pool else "the filter's output channels"
        if conv.direction != "forward" and channels.groups not in (1, None):
            source += f" * {channels.groups} groups"
        if width := conv.result_layout.blocks.get("c"):
            source += f" / vector width {width}"
        return f"channels: {source} = {size}"
    axis = int(label)
    name, known = axis_names(axis, len(axes))[0], axes[axis].known
    if conv.requested and conv.requested[axis] is not None and conv.requested[axis] == size:
        return f"{name}: the op asks for {size}"
    if known is None:
        return f"{name}: {size if size is not None else 'unknown'}"
    return f"{name}: {spatial.formula(conv, known)} = {size}"
