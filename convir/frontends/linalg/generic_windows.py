"""Reads a `linalg.generic` that is a convolution or pool, and writes a changed one's maps."""

from collections.abc import Iterator, Mapping
from math import prod

from convir.frontends.common.general_ops import unchecked
from convir.frontends.common.reading import Reading, Role, WindowReader, wrong_result_count
from convir.frontends.linalg.nest import Nest, Unreadable, View, nest_of
from convir.frontends.linalg.surroundings import EMPTY_FILTER, in_its_surroundings
from convir.readers.affine import Index, with_indices
from convir.readers.protocol import Op, Opaque
from convir.shapes import arithmetic
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, show_shape
from convir.shapes.layout import Layout, Shape, Size


def find_window(op: Op) -> WindowReader | None:
    nest = nest_of(op)
    if isinstance(nest, Unreadable):
        return unchecked(*nest)
    return nest and WindowReader(nest.kind, _read)


def read_alone(op: Op, nest: Nest | Unreadable | None) -> Reading:
    """The op as it runs: on its operands as they are, with the size that `outs` has."""
    if not isinstance(nest, Nest):
        return Reading(None, unchecked=nest.reason if nest else "it slides no window")
    types = op.operand_types
    destinations = types[nest.destination :]
    if wrong := wrong_result_count(op, sum(own.kind != "memref" for own in destinations)):
        return wrong
    shapes = [own.shape or () for own in types]
    for at, (shape, own) in enumerate(zip(shapes, nest.maps)):
        if len(shape) != len(own.indices):
            rank = "no rank" if types[at].shape is None else f"rank {len(shape)}"
            message = f"has {rank} in operand {at}, but its map needs {len(own.indices)}"
            return Reading(None, (Finding("rank", message),))
    result, results = shapes[nest.destination], nest.views[nest.destination]
    inputs = nest.views[nest.input]
    if any(result[results[label][0]] != 1 for label, axes in inputs.items() if not axes):
        return Reading(None, unchecked="an axis of its result indexes neither input nor filter")
    kernel = tuple(1 if axis.tap is None else nest.sizes[axis.tap] for axis in nest.axes)
    if 0 in (kernel if nest.filter is None else shapes[nest.filter]):
        return EMPTY_FILTER
    conv = Conv(
        input=_viewed(nest, nest.input, shapes[nest.input]),
        filter=None,
        result=result,
        input_layout=Layout(inputs),
        filter_layout=None,
        result_layout=Layout(results),
        windows=tuple(axis.window for axis in nest.axes),
        kernel=kernel if nest.filter is None else None,
        overhang="empty" if 0 in result else "refused",
    )
    operands: dict[Role, int] = {"input": nest.input, "destination": nest.destination}
    if nest.filter is not None:
        conv = conv._replace(
            filter=_viewed(nest, nest.filter, shapes[nest.filter]),
            filter_layout=Layout(nest.views[nest.filter]),
            groups=1 if len(nest.groups) == 1 else _product([nest.sizes[n] for n in nest.groups]),
            group_source="filter" if len(nest.groups) == 1 else "given",
        )
        if conv.filter == shapes[nest.filter]:
            operands["filter"] = nest.filter
    # MLIR lets a result stop short only where the index is more than a loop.
    ends = zip(nest.axes, conv.input_layout.spatial_sizes(conv.input), Layout(results).spatial)
    is_legal = all(
        axis.tap is not None or axis.window.stride != 1 or None in (size, result[at])
        for axis, size, at in ends
        if size != result[at]
    )
    findings = tuple(_misfits(nest, shapes))
    return Reading(conv._replace(short_result=is_legal), findings, (), operands)


def _read(op: Op) -> Reading:
    nest = nest_of(op)
    reading = read_alone(op, nest)
    conv = reading.conv
    if conv is None or not isinstance(nest, Nest):
        return reading
    labels = _stored_labels(nest, nest.input)
    reading = _with_unread_cells(in_its_surroundings(op, reading, labels))
    for role, at, shape, layout in (
        ("input", nest.input, conv.input, conv.input_layout),
        ("filter", nest.filter, conv.filter, conv.filter_layout),
    ):
        if at is not None and shape != (stored := op.operand_types[at].shape):
            note = f"its {role} of {show_shape(stored)} is read as {show_shape(shape)}, {layout}"
            reading = reading._replace(notes=(*reading.notes, note))
    return reading


def _with_unread_cells(reading: Reading) -> Reading:
    """A filter gradient has the forward op's stride as its dilation, and that op's remainder."""
    conv = reading.conv
    if conv is None or conv.rounding != "floor" or not conv.short_result:
        return reading
    if len(conv.result or ()) != conv.result_layout.rank:
        return reading
    sizes = conv.input_layout.spatial_sizes(conv.input)
    counts = conv.result_layout.spatial_sizes(conv.result)
    kept: list[Size] = [None] * len(counts)
    for at, (size, kernel, count) in enumerate(zip(sizes, conv.kernel_sizes, counts)):
        stride, dilation, low, high, *_ = conv.windows[at]
        if size and kernel and count and stride and dilation:
            read = arithmetic.covered(count, arithmetic.dilated(kernel, dilation), stride)
            if stride <= size + (low or 0) + (high or 0) - read < dilation:
                kept[at] = count
    if not any(kept):
        return reading
    note = "it leaves fewer cells unread than its dilation, as a filter gradient may"
    return reading._replace(conv=conv._replace(requested=tuple(kept)), notes=(*reading.notes, note))


def _is_as_stored(nest: Nest, at: int, axes: tuple[int, ...]) -> bool:
    """Whether these axes are one that the rules of a `Conv` judge as it is."""
    if len(axes) != 1:
        return False
    if at != nest.input:
        return True
    index = nest.maps[at].indices[axes[0]]
    is_spatial = any(axis.position in index.factors for axis in nest.axes)
    return is_spatial or index.loop is not None or len(index.factors) > 1


def _viewed(nest: Nest, at: int, shape: Shape) -> Shape:
    """Axes that are merged have the size of their loops, to which `_misfits` holds them."""
    indices = nest.maps[at].indices
    return tuple(
        shape[axes[0]]
        if _is_as_stored(nest, at, axes)
        else _product([nest.sizes[loop] for axis in axes for loop in indices[axis].factors])
        for axes in nest.views[at].values()
    )


def _stored_labels(nest: Nest, at: int) -> list[str]:
    """An axis that has no label to itself gets an empty one."""
    own = {a[0]: label for label, a in nest.views[at].items() if _is_as_stored(nest, at, a)}
    return [own.get(axis, "") for axis in range(len(nest.maps[at].indices))]


def _misfits(nest: Nest, shapes: list[Shape]) -> Iterator[Finding]:
    """The axes that are no part of the `Conv`, such as those of a fused operand."""
    for at, (shape, own) in enumerate(zip(shapes, nest.maps)):
        labels = _stored_labels(nest, at) if at in nest.views else [""] * len(shape)
        for axis, (size, index) in enumerate(zip(shape, own.indices)):
            counts = [nest.sizes[loop] for loop in index.factors]
            if labels[axis] or size is None or not all(counts) or at == nest.destination:
                continue
            needed = 1 + sum(
                n * ((count or 0) - 1) for n, count in zip(index.factors.values(), counts)
            )
            if size < needed or (size > needed and index.loop is not None):
                code = "channels" if at in nest.views and nest.kind == "conv" else "operand-shape"
                least = "at least " * (index.loop is None)
                message = (
                    f"has {size} on axis {axis} of operand {at}, {show_shape(shape)}, "
                    f"but its loops need {least}{needed}"
                )
                yield Finding(code, message)


def _product(sizes: list[Size]) -> Size:
    return None if None in sizes else prod(size or 0 for size in sizes)


def changed_maps(op: Op, target: Conv) -> dict[int, Opaque]:
    """By their places: those that differ with the target's steps, and its order of the axes."""
    nest, written = nest_of(op), op.attributes.get("indexing_maps")
    if not isinstance(nest, Nest) or not isinstance(written, list):
        return {}
    steps: dict[int | None, Size] = {}
    for axis, window in zip(nest.axes, target.windows):
        steps |= {axis.position: window.stride, axis.tap: window.dilation}
    layouts = {
        nest.input: target.input_layout,
        nest.filter: target.filter_layout,
        nest.destination: target.result_layout,
    }
    sliding = nest.maps[nest.input].indices
    changed: dict[int, Opaque] = {}
    for at, (own, text) in enumerate(zip(nest.maps, written)):
        indices = list(own.indices)
        for axis, index in enumerate(indices):
            if at == nest.input or (index.loop is None and index in sliding):
                indices[axis] = Index({n: steps.get(n) or by for n, by in index.factors.items()})
        if layout := layouts.get(at):
            indices = _reordered(indices, nest.views[at], layout)
        if tuple(indices) != own.indices and isinstance(text, Opaque):
            changed[at] = with_indices(text, indices)
    return changed


def _reordered(indices: list[Index], view: View, layout: Layout) -> list[Index]:
    stored: Mapping[str, int] = {label: axes[0] for label, axes in view.items() if len(axes) == 1}
    if len(stored) != len(indices) or view.keys() != set(layout.axes):
        return indices
    return [indices[stored[label]] for label in layout.axes if label in stored]
