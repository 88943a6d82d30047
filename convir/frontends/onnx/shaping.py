"""The terms of the ops that measure, reshape, cut, join, pad or resize tensors."""

import math
from array import array
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import TypeVar

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, Where, known
from convir.frontends.common.sizes import filled, require_reflectable
from convir.frontends.onnx.opsets import before, moved, since
from convir.readers.attributes import dense, is_external
from convir.shapes.arithmetic import ceil_div
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Shape, Size
from convir.shapes.ops.axes import position, positions, require_length
from convir.shapes.ops.folding import MOST_NUMBERS
from convir.shapes.ops.resize import COORDINATES, NEAREST, Resize, meant_scale
from convir.shapes.ops.selection import Concat, Gather, Pad, Slice, cut
from convir.shapes.ops.shaping import KEEP, Broadcast, Reshape, SizeOf, Transpose, product, tiled
from convir.shapes.ops.terms import Term, scalar, vector

_T = TypeVar("_T")


def shape(node: Node) -> Term:
    start = node.integer(since(node, "start", 15), default=0)
    return vector(node.shape()[start : node.integer(since(node, "end", 15), default=node.rank())])


def size(node: Node) -> Term:
    return scalar(product(node.shape()))


def dim(node: Node) -> Term:
    return vector([node.shape()[node.axis("axis", default=0)]])


def constant_of_shape(node: Node) -> Term:
    fill = dense(node.attributes.get("value"))
    element = fill.type.element if fill else "f32"
    if node.input().shape in (None, (None,)):
        return Term(None, element)
    number = None if is_external(fill) else node.number("value", default=0)
    return scalar(number, element).then(Broadcast(node.sizes(0)))


def range_(node: Node) -> Term:
    start, limit, step = map(node.number, range(3))
    if not step or not math.isfinite(count := (limit - start) / step):
        raise UnsupportedError("its range has no end")
    count, element = max(math.ceil(count), 0), node.input().element
    node.divisions.append((limit - start, step))
    if count > MOST_NUMBERS:
        return filled((count,), element)
    return vector([start + at * step for at in range(count)], element)


def reshape(node: Node) -> Term:
    place = moved(node, "shape", 1, 5)
    if place == 1 and len(listed := node.input(1).shape or ()) > 1:
        raise RuleError("rank", f"has {show_shape(listed)} in its new shape, but needs a list")
    sizes = node.sizes(place)
    copies, data = not node.flag(since(node, "allowzero", 14)), node.input()
    if node.variable or data.shape is None:
        return Term(tuple(size if size and size > 0 else None for size in sizes), data.element)
    entries = (SizeOf(at) if copies and size == 0 else size for at, size in enumerate(sizes))
    return data.then(Reshape(tuple(entries)))


def flatten(node: Node) -> Term:
    axis, axes = node.integer("axis", default=1), range(node.rank())
    if abs(axis) > len(axes):
        raise RuleError("attribute-range", f"has axis {axis}, but the rank is {len(axes)}")
    return node.input().then(Reshape.merging(node.shape(), [axes[:axis], axes[axis:]]))


def named_axes(node: Node, place: Where) -> list[int]:
    """Of the input, in order. ONNX Runtime does not mind one that is named twice."""
    return sorted({position(axis, node.rank()) for axis in node.integers(place, default=())})


def squeeze(node: Node) -> Term:
    """Empty axes are all to ONNX Runtime, but none to onnx's inference, which may have declared."""
    place, declared = moved(node, "axes", 1, 13), node.result_type().shape
    axes = named_axes(node, place)
    if not axes:
        axes = [axis for axis, size in enumerate(known(node.shape())) if size == 1]
        if axes and node.has(place) and declared == node.shape():
            raise UnsupportedError("implementations differ on what its empty axes mean")
    return node.input().then(Reshape.squeezing(node.shape(), axes))


def unsqueeze(node: Node) -> Term:
    axes = node.integers(moved(node, "axes", 1, 13))
    return node.input().then(Reshape.unsqueezing(node.rank(), axes))


def transpose(node: Node) -> Term:
    order = node.integers("perm", default=()) or range(node.rank())[::-1]
    return node.input().then(Transpose(tuple(order)))


def concat(node: Node, places: slice = slice(None)) -> Term:
    parts = node.inputs()[places] or [node.input(len(node.operands))]
    return parts[0].then(Concat(node.integer("axis", default=1)), *parts[1:])


def gather(node: Node) -> Term:
    axis, shape = node.integer("axis", default=0), node.input().shape
    term = node.input().then(Gather(axis), node.input(1))
    if shape and (size := shape[position(axis, len(shape))]) is not None:
        for index in node.known.numbers_of(node.operands[1]) or ():
            if index is not None and not -size <= index < size:
                message = f"cannot take index {index} from axis {axis} of {show_shape(shape)}"
                raise RuleError("operand-shape", message)
    return term


def split(node: Node) -> list[Term]:
    axis, count = node.axis("axis", default=0), len(node.results)
    whole, sizes = node.shape()[axis], node.integers(moved(node, "split", 1, 13), default=())
    if sizes and (whole not in (None, sum(sizes)) or len(sizes) != count or min(sizes) < 0):
        message = f"cannot split {whole or '?'} into {count} parts of {list(sizes[:16])}"
        raise RuleError("operand-shape", message)
    cuts: list[range | None] = [None] * count
    node.divisions += [(whole, count)] if whole and count and not sizes else []
    if sizes or (count and whole is not None):
        ends = list(accumulate(sizes or [ceil_div(whole or 0, count)] * count, initial=0))
        asked = node.integer(since(node, "num_outputs", 18), default=count)
        if not sizes and (asked != count or ends[-2] > (whole or 0)):
            raise UnsupportedError(f"it cannot cut {whole} evenly for its {count} results")
        cuts = [cut(*bounds) for bounds in pairwise(ends)]
    rules = (Slice.along({axis: one}, node.rank())._replace(clamps=not sizes) for one in cuts)
    return list(map(node.input().then, rules))


def slice_(node: Node) -> Term:
    starts, ends = node.sizes(moved(node, "starts", 1, 10)), node.sizes(moved(node, "ends", 2, 10))
    axes = node.integers(moved(node, "axes", 3, 10), default=()) or range(len(starts))
    steps, shape = node.integers(4, default=()) or [1] * len(starts), node.shape()
    for name, numbers in (("ends", ends), ("axes", axes), ("steps", steps)):
        require_length(name, numbers, len(starts))
    bounds = zip(positions(axes, len(shape), "axes"), starts, ends, steps)
    cuts = {axis: _cut(shape[axis], start, end, step) for axis, start, end, step in bounds}
    return node.input().then(Slice.along(cuts, len(shape)))


def _cut(size: Size, start: Size, end: Size, step: int) -> range | None:
    if start is not None and step < 0 and start < -1:
        # Before the first cell, ONNX starts at that cell, where Python finds none.
        start = None if size is None else max(start, -size)
    return None if start is None or end is None else cut(start, end, step)


def expand(node: Node) -> Term:
    """The input and the shape broadcast to each other."""
    asked, rank = _sizes(node, 1), node.rank()
    sizes = (1,) * (rank - len(asked)) + asked
    kept = (
        KEEP if size == 1 and len(sizes) - at <= rank else size for at, size in enumerate(sizes)
    )
    return node.input().then(Broadcast(tuple(kept)))


def tile(node: Node) -> Term:
    return tiled(node.input(), node.integers(1))


def pad(node: Node) -> Term:
    amounts = node.sizes(moved(node, "paddings" if before(node, 2) else "pads", 1, 11))
    half = len(amounts) // 2
    axes = node.integers(3, default=()) or range(node.rank())
    require_length("pads", amounts, 2 * len(axes))
    low, high = (_on_axes(node, axes, side, 0) for side in (amounts[:half], amounts[half:]))
    data = node.input()
    mode = node.word("mode", ("constant", "edge", "reflect", "wrap"), "constant")
    if mode == "constant":
        place = moved(node, "value", 2, 11)
        if place == 2 and node.has(2):
            filler = node.input(2)._replace(shape=node.input(2).shape or ())
            return data.then(Pad(low, high), filler.then(Reshape(())))
        return data.then(Pad(low, high), scalar(node.number(place, default=0), data.element))
    # What a negative amount crops is not mirrored or repeated.
    if any(amount and amount < 0 for amount in amounts):
        crops = [tuple(n and min(n, 0) for n in side) for side in (low, high)]
        data = data.then(Pad(crops[0], crops[1]))
    low, high = (tuple(n and max(n, 0) for n in side) for side in (low, high))
    if mode == "reflect" and node.known.has_given_sizes:
        # The specification allows more than ONNX Runtime does.
        require_reflectable(data.shape or (), low, high)
    return data.then(Pad(low, high, mode))


def depth_to_space(node: Node) -> Term:
    block, is_depth_first = _block(node, 11)
    depth, height, width = node.shape()[1], SizeOf(2), SizeOf(3)
    channels = node.quotient(depth, block**2)
    parts, order = (channels, block, block), (0, 1, 4, 2, 5, 3)
    if is_depth_first:
        parts, order = (block, block, channels), (0, 3, 4, 1, 5, 2)
    blocks = node.input().then(Reshape((SizeOf(0), *parts, height, width))).then(Transpose(order))
    return blocks.then(Reshape.merging(blocks.shape or (), [[0], [1], [2, 3], [4, 5]]))


def space_to_depth(node: Node) -> Term:
    block, is_depth_first = _block(node, 28)
    rows, columns = (node.quotient(size, block) for size in node.shape()[2:])
    blocks = node.input().then(Reshape((SizeOf(0), SizeOf(1), rows, block, columns, block)))
    blocks = blocks.then(Transpose((0, 3, 5, 1, 2, 4) if is_depth_first else (0, 1, 3, 5, 2, 4)))
    return blocks.then(Reshape.merging(blocks.shape or (), [[0], [1, 2, 3], [4], [5]]))


def _block(node: Node, mode_since: int) -> tuple[int, bool]:
    if (block := node.integer("blocksize")) < 1 or node.rank() != 4:
        raise UnsupportedError("it needs a positive block size, and an input of rank 4")
    return block, node.word(since(node, "mode", mode_since), ("DCR", "CRD"), "DCR") == "DCR"


def resize(node: Node) -> Term:
    if before(node, 11) or len(node.operands) == 2:
        return upsample(node)
    if node.word(since(node, "keep_aspect_ratio_policy", 18), default="stretch") != "stretch":
        raise UnsupportedError("convir neither antialiases nor keeps the aspect ratio")
    rule = Resize(
        node.word("mode", ("nearest", "linear", "cubic"), "nearest"),
        coordinates=node.word("coordinate_transformation_mode", COORDINATES, "half_pixel"),
        nearest=node.word("nearest_mode", NEAREST, "round_prefer_floor"),
    )
    named, data = node.integers(since(node, "axes", 18), default=()), node.input()
    if not (node.has(3) and (sizes := _sizes(node, 3))):
        scales = _on_axes(node, named or range(node.rank()), node.numbers(2), 1.0, "scales")
        return data.then(rule.scaled(_fractions(node, scales)))
    if data.shape is None and not named:
        return Term(sizes, data.element)
    sizes = _on_axes(node, named or range(node.rank()), sizes, KEEP, "sizes")
    return data.then(rule._replace(sizes=sizes))


def upsample(node: Node) -> Term:
    mode = node.word("mode", ("nearest", "linear", "bilinear"), "nearest").removeprefix("bi")
    scales = node.numbers(moved(node, "scales", 1, 9) if "Upsample" in node.name else 1)
    require_length("scales", scales, node.rank())
    data, rule = node.input(), Resize(mode, coordinates="asymmetric", nearest="floor")
    fractions = _fractions(node, scales)
    # ONNX Runtime rounds up on an axis that shrinks; the old specification is silent.
    if mode == "nearest" and min(fractions, default=1) < 1:
        shrinking = [min(one, Fraction(1)) for one in fractions]
        data = data.then(rule._replace(nearest="ceil").scaled(shrinking))
        fractions = [max(one, Fraction(1)) for one in fractions]
    return data.then(rule.scaled(fractions))


def _fractions(node: Node, scales: Sequence[float]) -> list[Fraction]:
    """10 times an f32 of 0.7 is 6 to onnx's inference, but 7 to ONNX Runtime and PyTorch.

    Each scale is read so that it gives the declared size, if it can, and else ONNX Runtime's.
    """
    fractions, declared = list(map(meant_scale, scales)), node.result_type().shape or ()
    for at, (size, scale) in enumerate(zip(node.shape(), scales)):
        if size and size < 1 << 24:
            in_f32 = int(array("f", [size * scale])[0])
            best_last = (Fraction(in_f32, size), Fraction(scale), fractions[at])
            by_size = {int(size * fraction): fraction for fraction in best_last}
            own = declared[at] if len(declared) == len(scales) else None
            fractions[at] = by_size[own if own in by_size else in_f32]
    return fractions


def _sizes(node: Node, at: int) -> Shape:
    sizes = node.sizes(at)
    if any(size is not None and size < 0 for size in sizes):
        raise UnsupportedError(f"it has a negative size in operand {at}")
    return sizes


def _on_axes(
    node: Node, axes: Sequence[int], given: Sequence[_T], default: _T, name: str = "pads"
) -> tuple[_T, ...]:
    """One for each axis of the input."""
    require_length(name, given, len(axes))
    named = dict(zip(positions(axes, node.rank(), "axes"), given))
    return tuple(named.get(axis, default) for axis in range(node.rank()))
