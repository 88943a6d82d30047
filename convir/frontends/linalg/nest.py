"""Finds the convolution or pool in a `linalg.generic`, from what each of its loops indexes.

    loop       indexes                                    is
    parallel   the input, scaled or with a reduction      the position on a spatial axis
    reduction  the input, with a parallel loop            the tap on that axis
    parallel   the input and the filter                   the group
    parallel   the filter only                            the output channel
    reduction  the input and the filter                   the input channel
    parallel   the input only                             the batch, or a pool's channel

An axis that has lost its kernel of 1 looks like a batch. One that has lost its result of 1 looks
like input channels, and is read as more of those.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from convir.frontends.common.reading import Kind
from convir.readers.affine import AffineMap, Index, affine_maps
from convir.readers.attributes import integers
from convir.readers.overlay import source_op
from convir.readers.protocol import Op
from convir.shapes.conv import Window
from convir.shapes.layout import Size

_PRODUCTS = ("arith.mulf", "arith.muli", "arith.andi", "complex.mul", "math.fma")

View = dict[str, tuple[int, ...]]
"""An operand as a `Conv` has it: for each label of the layout, the axes that it merges."""


class Spatial(NamedTuple):
    position: int | None
    tap: int | None
    """The two loops. None has only the value 0."""
    window: Window = Window()


class Nest(NamedTuple):
    kind: Kind
    maps: Sequence[AffineMap]
    sizes: Mapping[int, Size]
    """Of each loop."""
    input: int
    filter: int | None
    destination: int
    """The places of these operands."""
    views: Mapping[int, View]
    """Of each of them."""
    axes: Sequence[Spatial]
    groups: Sequence[int]
    """The loops."""


class Unreadable(NamedTuple):
    kind: Kind
    reason: str


class _UnreadableError(Exception):
    pass


def nest_of(op: Op) -> Nest | Unreadable | None:
    """None if the op slides no window."""
    maps = affine_maps(op.attributes.get("indexing_maps"))
    kinds = op.attributes.get("iterator_types")
    if not maps or not isinstance(kinds, list):
        return None
    summed = {loop for loop, kind in enumerate(kinds) if "reduction" in str(kind)}
    used = [set(index.factors) for own in maps for index in own.indices]
    slides = any(loops & summed and loops - summed for loops in used)

    source = source_op(op)
    taken = {value for step in source.body for value in step.operands}
    has_regions = any(step.body for step in source.body)
    read = [at for at, value in enumerate(source.arguments) if has_regions or value in taken]
    moves = [
        _scaled(own) for at, own in enumerate(maps[:-1]) if at in read and summed & _loops(own)
    ]
    has_weights = len(moves) > 1 and (moves.count([]) or not all(map(moves[0].count, moves[1])))
    multiplies = has_regions or any(step.name in _PRODUCTS for step in source.body)
    may_load_weights = any(step.name == "linalg.index" for step in source.body)
    kind: Kind = "conv" if multiplies and (has_weights or may_load_weights) else "pool"
    if not slides and kind == "pool":
        return None
    try:
        _require(len(maps) == len(op.operand_types), "it has not one map for each operand")
        _require({own.loop_count for own in maps} == {len(kinds)}, "its maps have other loops")
        _require(kind == "conv" or not has_weights, "it does not multiply by its weights")
        return _nest(op, kind, maps, summed, read)
    except _UnreadableError as error:
        return Unreadable(kind, f"it slides a window, but {error}") if slides else None


def _nest(
    op: Op, kind: Kind, maps: Sequence[AffineMap], summed: set[int], read: Sequence[int]
) -> Nest | None:
    attributes = op.attributes
    segments = attributes.get("operandSegmentSizes", attributes.get("operand_segment_sizes"))
    destination = len(maps) - max((1, *(integers(segments) or (len(op.result_types),))[-1:]))
    _require(destination > 0, "it has no input")
    result = maps[destination]
    _require(
        not _scaled(result) and all(own == result for own in maps[destination:]),
        "its results are not indexed by plain loops, all alike",
    )
    _require(_loops(result) == set(range(result.loop_count)) - summed, "it scatters its sums")
    by_loops = sorted(range(destination), key=lambda at: (at not in read, -len(_loops(maps[at]))))
    input_ = next((at for at in by_loops if _scaled(maps[at])), None)
    if input_ is None:
        return None
    indices = maps[input_].indices
    for index in (index for own in maps for index in _scaled(own)):
        _require(index in indices, "its operands do not move together")
        _require(
            index.is_linear and not index.constant and min(index.factors.values()) > 0,
            "an index has an offset, a division or a negative step",
        )
        _require(
            len(index.factors.keys() & summed) < 2 and len(index.factors.keys() - summed) < 2,
            "an index joins more loops than a position and a tap",
        )
    _require(summed <= _loops(maps[input_]), "one of its sums does not move over the input")
    filter_ = None
    if kind == "conv":
        plain = (at for at in by_loops if at in read and not _scaled(maps[at]))
        filter_ = next((at for at in plain if summed <= _loops(maps[at])), None)
        _require(filter_ is not None, "no operand is a plain filter")
    main = [at for at in (filter_, input_, destination) if at is not None]
    for own in (maps[at] for at in main):
        count = sum(len(index.factors) for index in own.indices)
        _require(count == len(_loops(own)), "a loop indexes two axes of one operand")
    sizes = _loop_sizes(op, maps, [*main, *range(len(maps))])
    _require(len(sizes) == result.loop_count, "no operand gives the size of the window")
    return _with_roles(Nest(kind, maps, sizes, input_, filter_, destination, {}, (), ()), summed)


def _with_roles(nest: Nest, summed: set[int]) -> Nest | None:
    input_, result = nest.maps[nest.input], nest.maps[nest.destination]
    filter_ = AffineMap(0, ()) if nest.filter is None else nest.maps[nest.filter]
    weighted, rank = _loops(filter_), len(input_.indices)
    moving: dict[int, Spatial] = {}
    plain: dict[int, Spatial] = {}
    groups: list[int] = []
    channels: list[int] = []
    for at, index in enumerate(input_.indices):
        position = next((loop for loop in index.factors if loop not in summed), None)
        tap = next((loop for loop in index.factors if loop in summed), None)
        stride, dilation = (1 if loop is None else index.factors[loop] for loop in (position, tap))
        if position is None:
            channels += [tap] if tap is not None else []
        elif position in weighted:
            # Groups and their channels may share an axis.
            width = 1 if tap is None else nest.sizes[tap]
            _require((stride, dilation) == (width, 1), "its filter changes with the position")
            groups.append(position)
            channels += [tap] if tap is not None else []
        else:
            (plain if index.loop == position else moving)[at] = Spatial(
                position, tap, Window(stride, dilation)
            )
    if not any(axis.tap is not None or rank > 2 for axis in moving.values()):
        return None  # A product of some rows of a matrix is no 1x1 convolution.
    # The result's axes of size 1 that index nothing else stand in for the input's.
    known = _loops(input_) | weighted
    lone = [at for at, index in enumerate(result.indices) if index.loop not in known]
    plain = {
        at - len(result.indices): Spatial(result.indices[at].loop, None) for at in lone
    } | plain
    labels = _labels(nest.kind, list(moving), list(plain), rank)
    spatial = moving | plain
    inputs: View = {label: (at,) * (at >= 0) for at, label in labels.items()}
    results: View = {
        label: _places(result, [spatial[at].position]) if at >= 0 else (at + len(result.indices),)
        for at, label in labels.items()
    }
    axes = [spatial[at] for at, label in labels.items() if label.isdigit()]
    views = {nest.input: inputs, nest.destination: results}
    if nest.filter is not None:
        outputs = [index.loop for index in result.indices if index.loop in weighted]
        outputs = groups + [loop for loop in outputs if loop not in groups]
        _require(len(outputs) <= 2, "its output channels lie on more than two axes")
        filters: View = {str(n): _places(filter_, [axis.tap]) for n, axis in enumerate(axes)}
        for loop, data, weights in zip(outputs, "Cc", "Oo"):
            results[data], filters[weights] = _places(result, [loop]), _places(filter_, [loop])
        major, minor = _places(input_, groups), _places(input_, channels)
        is_shared = not set(major).isdisjoint(minor)
        _require(not is_shared or len(major + minor) == 2, "its groups lie on several axes")
        if len(major) == 1 and minor and not is_shared:
            inputs |= {"C": major, "c": minor}
        elif major or minor:
            inputs["C"] = major if is_shared else major + minor
        if channels:
            filters["I"] = _places(filter_, channels)
        views[nest.filter] = filters
    ordered = {at: _in_stored_order(view) for at, view in views.items()}
    return nest._replace(views=ordered, axes=axes, groups=groups)


def _labels(kind: Kind, moving: list[int], plain: list[int], rank: int) -> dict[int, str]:
    """For these axes of the input, in order. The plain ones that are left over are spatial."""
    named: dict[int, str] = {}
    if kind == "pool" and plain:
        leads = len(plain) > 2 and plain[-1] != rank - 1
        named[plain.pop(1 if leads else -1)] = "C"
    if plain and (plain[0] <= 0 or len(moving) > 1):
        named[plain.pop(0)] = "N"
    named |= {at: str(number) for number, at in enumerate(sorted(moving + plain))}
    return dict(sorted(named.items()))


def _in_stored_order(view: View) -> View:
    """A spatial axis that is not stored follows the one before it, or else leads the next."""
    places = {label: float(min(axes)) for label, axes in view.items() if axes}
    first = min((at for label, at in places.items() if label.isdigit()), default=len(view))
    for label in sorted(view.keys() - places.keys(), key=lambda label: (len(label), label)):
        before = places.get(str(int(label) - 1), first - 0.5) if label.isdigit() else -1
        places[label] = before + 0.01
    return {label: view[label] for label in sorted(view, key=places.__getitem__)}


def _loop_sizes(op: Op, maps: Sequence[AffineMap], order: Sequence[int]) -> dict[int, Size]:
    """The first operand that knows a loop's size gives it."""
    sizes: dict[int, Size] = {}
    types = op.operand_types
    for at in order:
        indices, shape = maps[at].indices, types[at].shape or ()
        for axis, index in enumerate(indices):
            if (loop := index.loop) is not None and sizes.get(loop) is None:
                sizes[loop] = shape[axis] if len(shape) == len(indices) else None
    return sizes


def _loops(own: AffineMap) -> set[int]:
    return {loop for index in own.indices for loop in index.factors}


def _scaled(own: AffineMap) -> list[Index]:
    """The indices that are more than a loop, or 0."""
    return [index for index in own.indices if index.loop is None and index != Index()]


def _places(own: AffineMap, loops: Sequence[int | None]) -> tuple[int, ...]:
    return tuple(at for n in loops for at, index in enumerate(own.indices) if n in index.factors)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise _UnreadableError(otherwise)
