"""How the inputs, the elided weights and the outputs of two programs correspond."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import Place, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.ops.selection import PadOp
from convir.dialect.ops.shaping import TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.shapes.findings import counted, show_shape
from convir.shapes.layout import Layout, Shape, agree, refined
from convir.tools.diff.arrangement import (
    Arrangement,
    Sizes,
    arrangements,
    channel_moves,
    reshape,
    squeezed,
    transpose,
)
from convir.tools.diff.pairing import Pair, apart
from convir.tools.diff.trace import Move, Trace
from convir.tools.run.parameter import Parameter
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph


class Route(NamedTuple):
    """Gives one program's input, or one of its weights, from the other's."""

    source: int
    places: Array | None
    """The place in the flat source of each value. None if the arrays are the same."""
    dtype: np.dtype[np.generic]

    def __call__(self, arrays: Sequence[Array]) -> Array:
        array = arrays[self.source]
        # Between integers of the two signs this keeps the bits, as MLIR's signless types do.
        return np.asarray(array if self.places is None else array.ravel()[self.places], self.dtype)


def input_shapes(
    reference: Program, shapes: Sequence[Sizes], other: Program
) -> list[tuple[int, Sizes]]:
    """For each input of the other program, the reference's input that it gets, and its shape."""
    ours, theirs = reference.parameters, other.parameters
    if len(ours) == len(theirs):

        def fitted(source: int, at: int) -> Sizes | None:
            is_alike = _is_float(ours[source]) == _is_float(theirs[at])
            return _fitted(shapes[source], theirs[at].shape) if is_alike else None

        fits = [
            [fitted(source, at) is not None for source in range(len(ours))]
            for at in range(len(ours))
        ]
        if (sources := _assigned(fits)) is not None:
            return [(source, fitted(source, at) or ()) for at, source in enumerate(sources)]
    ours = [own._replace(shape=shape) for own, shape in zip(ours, shapes)]
    raise signatures_differ(reference, ours, other)


def signatures_differ(
    first: Program, takes: Sequence[Parameter], other: Program
) -> UnsupportedError:
    def shown(parameters: Sequence[Parameter]) -> str:
        each = [
            f"{'unranked' if shape is None else show_shape(shape)} {dtype}"
            for shape, dtype in parameters[:8]
        ]
        listed = ", ".join([*each, "..."][: len(parameters)])
        return counted(len(parameters), "input") + (listed and f" ({listed})")

    return UnsupportedError(
        f"the two programs cannot be given the same inputs: this one takes "
        f"{shown(other.parameters)}, but {first.module.file} takes {shown(takes)}",
        place=Place(other.module.file),
    )


def _is_float(parameter: Parameter) -> bool:
    return parameter.dtype.kind not in "iub"


def _assigned(fits: Sequence[Sequence[bool]]) -> list[int] | None:
    """A column for each row: its own if all fit so, and otherwise its only one."""
    if all(row[at] for at, row in enumerate(fits)):
        return list(range(len(fits)))
    only = [row.index(True) for row in fits if sum(row) == 1]
    return only if len(set(only)) == len(fits) else None


def _fitted(shape: Sizes, declared: Shape | None) -> Sizes | None:
    if declared is None:
        return shape
    if None not in declared:
        sizes = tuple(size or 0 for size in declared)
        ours, theirs = sorted(squeezed(shape)), sorted(squeezed(sizes))
        fits = ours == theirs or (len(ours) != len(theirs) and prod(ours) == prod(theirs))
        return sizes if fits else None
    orders = _usual_orders(len(shape))
    moved = (tuple(shape[axis] for axis in order) for order in orders)
    return next((own for own in moved if agree(own, declared)), None)


def _usual_orders(rank: int) -> list[Sizes]:
    return [tuple(range(rank)), *channel_moves(rank)]


def merged_shape(own: Shape | None, other: Shape | None) -> Shape | None:
    """With the sizes that only the other program knows, in the order in which most sizes meet."""
    if own is None or other is None or len(own) != len(other):
        return other if own is None else own
    moved = [tuple(other[axis] for axis in order) for order in _usual_orders(len(own))]
    fitting = [refined(own, shape) for shape in moved if agree(own, shape)]
    return max(fitting, key=lambda shape: shape.count(None), default=own)


def is_relaid(shape: Sizes, other: Sizes) -> bool:
    return shape != other and bool(_plain_layouts(shape, other))


def places_in(
    ours: Graph, source: SSAValue | Sizes, theirs: Graph, target: SSAValue | Sizes
) -> Array:
    """For two arrays of one size, the place in the first of each value of the second.

    Weights have many layouts, so each value gets the same role in the layer that reads it. For
    data that is done only if the shapes leave a doubt, since it would excuse a wrong transpose.
    """
    shape, wanted = (
        static_shape(own) if isinstance(own, SSAValue) else own for own in (source, target)
    )
    places = np.arange(prod(shape))
    if isinstance(source, SSAValue) and isinstance(target, SSAValue):
        seen, other = _as_read(ours, source), _as_read(theirs, target)
        is_alike = seen and other and squeezed(seen.places.shape) == squeezed(other.places.shape)
        if seen and other and is_alike and (seen.is_weight or len(_usual(shape, wanted)) != 1):
            places[other.places.ravel()] = seen.places.ravel()
            return places.reshape(wanted)
    return (_plain_layouts(shape, wanted) or [reshape(shape, wanted)])[0](places)


class _Read(NamedTuple):
    places: Array
    """With the axes in the order of their meaning."""
    is_weight: bool


def _as_read(graph: Graph, value: SSAValue) -> _Read | None:
    """By the first layer that it reaches."""
    shape = static_shape(value)
    seen = {value: np.arange(prod(shape)).reshape(shape)}
    for op in graph.ops:
        at = next((at for at, own in enumerate(op.operands) if own in seen), None)
        if at is None:
            continue
        places, result = seen[op.operands[at]], static_shape(op.result)
        if isinstance(op, WindowOp) and at < 2:
            layout = op.conv.filter_layout if at and isinstance(op, ConvolutionOp) else None
            return _Read(places.transpose(_by_meaning(layout or op.conv.input_layout)), at > 0)
        if isinstance(op, MatmulOp):
            return _Read(places, at > 0)
        if isinstance(op, TransposeOp):
            seen[op.result] = places.transpose(op.order)
        elif isinstance(op, Move) and places.size == prod(result):
            seen[op.result] = places.reshape(result)
        elif isinstance(op, PadOp | ElementwiseOp) and not at and places.ndim == len(result):
            # A vector, such as a bias, has no layout to learn.
            seen |= {op.result: places} if len(squeezed(places.shape)) > 1 else {}
    return None


def _by_meaning(layout: Layout) -> list[int]:
    labels = (label for label in "NOoCcIi" if label in layout.positions)
    return [*(layout.positions[label] for label in labels), *layout.spatial]


def _usual(source: Sizes, target: Sizes) -> list[Arrangement]:
    moves = (transpose(source, order) for order in dict.fromkeys(_usual_orders(len(source))))
    return [own for own in moves if own.target == target]


def _plain_layouts(source: Sizes, target: Sizes) -> list[Arrangement]:
    """The ways in which a signature may differ. Where a usual one fits, no other is meant."""
    every = arrangements(source, target)
    return (
        _usual(source, target)
        or [own for own in every if own.keeps_axes]
        or [own for own in every if len(source) != len(target)]
    )


def output_pairs(before: Trace, after: Trace, is_moved: bool) -> list[Pair]:
    """`is_moved` says that the inputs differ in layout, so outputs of one shape may too."""
    ours, theirs = before.graph.outputs, after.graph.outputs
    if len(ours) != len(theirs):
        gives = f"this one gives {counted(len(theirs), 'result')}"
        raise UnsupportedError(
            f"the signatures of the two programs differ: {gives}, but {before.graph.file} gives "
            f"{len(ours)}",
            place=Place(after.graph.file),
        )
    fits = [
        [bool(_plain_layouts(other.shape, own.shape)) for other in after.outputs]
        for own in before.outputs
    ]
    pairs: list[Pair] = []
    for value, at in zip(ours, _assigned(fits) or range(len(ours))):
        array, other = before.values[value], after.values[theirs[at]]
        layouts = _plain_layouts(other.shape, array.shape)
        if other.shape == array.shape and not is_moved:
            layouts = layouts[:1]
        best = (
            min(layouts, key=lambda own: apart(array, own(other)), default=None)
            if layouts[1:]
            else next(iter(layouts), None)
        )
        pairs.append(Pair(value, theirs[at], best))
    return pairs


def signature_notes(
    kind: str, ours: Sequence[Array], theirs: Sequence[Array], sources: Sequence[int]
) -> Iterator[str]:
    """`theirs` are in the order of `ours`, and `sources` has their own positions."""
    for at, (own, other, source) in enumerate(zip(ours, theirs, sources)):
        if source != at:
            yield f"by its size, {kind}{at} is taken to be {kind}{source} of the second program"
        both = "in the first program and {} in the second".format
        if is_relaid(other.shape, own.shape):
            shapes = f"{show_shape(own.shape)} {both(show_shape(other.shape))}"
            yield f"{kind}{at} is {shapes}, which is taken for a change of layout"
        if own.dtype != other.dtype:
            yield f"{kind}{at} holds {own.dtype} {both(other.dtype)}"
