"""Evaluates terms on small constants, which is how exporters compute shapes, pads and scales.

A number may be unknown, and makes unknown only what depends on it. So a dynamic export that
measures its batch still names its channels.
"""

import math
import operator
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from struct import pack, unpack
from typing import Any, TypeAlias

from convir.shapes.ops.arithmetic import Destination, Elementwise, Reduce
from convir.shapes.ops.axes import Axis, position, positions
from convir.shapes.ops.selection import Concat, Gather, Slice, taken
from convir.shapes.ops.shaping import Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Literal, Number, Term

Numbers: TypeAlias = Sequence[Number]
"""In row-major order."""

MOST_NUMBERS = 4096
"""Anything larger is data, not a shape."""

_INTEGER_BITS = {f"{sign}i{bits}": bits for sign in ("", "u") for bits in (8, 16, 32, 64)}
_INTEGER_BITS["index"] = 64
_FOLDED_ELEMENTS = frozenset({*_INTEGER_BITS, "i1", "f16", "f32", "f64"})


def _divide(dividend: float, divisor: float) -> float:
    """Integers round toward zero."""
    if isinstance(dividend, float):
        return dividend / divisor
    return (dividend - _remainder(dividend, divisor)) // divisor


def _remainder(dividend: float, divisor: float) -> float:
    """It has the dividend's sign."""
    return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1)


def _ceil_div(dividend: int, divisor: int) -> int:
    """Unlike the one for sizes, it takes a negative divisor."""
    return -(-dividend // divisor)


def _floor(number: float) -> float:
    return number // 1


def _ceil(number: float) -> float:
    return -(-number // 1)


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _select(condition: float, chosen: float, other: float) -> float:
    return chosen if condition else other


_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs", "xor")},
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "mod")},
    **{"and": int.__and__, "or": int.__or__, "logical_not": operator.not_},
    **{"div": _divide, "floor_div": int.__floordiv__, "ceil_div": _ceil_div},
    **{"floor": _floor, "ceil": _ceil, "sqrt": math.sqrt, "min": min, "max": max},
    **dict.fromkeys(("identity", "convert"), operator.pos),
    "reciprocal": (1.0).__truediv__,
    "remainder": _remainder,
    "select": _select,
    "sign": _sign,
}
_REDUCTIONS = {"product": "mul", "sum": "add", "max": "max", "min": "min"}


def fold(term: Term, numbers_of: Callable[[Hashable], Numbers | None]) -> Numbers | None:
    """The term's numbers, from those of its operands. None if it is no small constant."""
    if not is_foldable(term.shape, term.element):
        return None
    if term.operand is not None:
        return numbers_of(term.operand)
    if not _folds(term):
        return None
    inputs: list[Numbers] = []
    for part in term.inputs:
        if (numbers := fold(part, numbers_of)) is None:
            return None
        inputs.append(numbers)
    try:
        return _stored(_evaluate(term, inputs), term.element or "")
    except (ArithmeticError, ValueError, TypeError, IndexError):
        return None  # Such as a division by 0, which is left to the engines.


def is_foldable(shape: Sequence[int | None] | None, element: str | None) -> bool:
    if shape is None or None in shape or element not in _FOLDED_ELEMENTS:
        return False
    return math.prod(size or 1 for size in shape) <= MOST_NUMBERS


def _folds(term: Term) -> bool:
    rule = term.rule
    if isinstance(rule, Elementwise):
        return rule.function in _FUNCTIONS and not rule.parameters
    if isinstance(rule, Reduce):
        return rule.function in _REDUCTIONS and term.element in _INTEGER_BITS
    return isinstance(
        rule, Literal | Destination | Reshape | Transpose | Broadcast | Slice | Concat | Gather
    )


def _evaluate(term: Term, inputs: Sequence[Numbers]) -> Numbers:
    rule = term.rule
    assert rule is not None
    shapes = [tuple(size or 0 for size in part.shape or ()) for part in term.inputs]
    axes = rule.axes(*shapes)
    match rule:
        case Literal():
            return rule.numbers
        case Elementwise():
            spread = [_spread(axes, at, *pair) for at, pair in enumerate(zip(inputs, shapes))]
            return [_apply(_FUNCTIONS[rule.function], *cell) for cell in zip(*spread)]
        case Transpose() | Broadcast():
            return _spread(axes, 0, inputs[0], shapes[0])
        case Slice():
            cuts = [taken(size, cut) for size, cut in zip(shapes[0], rule.cuts) if cut is not None]
            return _picked(inputs[0], shapes[0], cuts)
        case Gather():
            along = position(rule.axis, len(shapes[0]))
            picks: list[Sequence[int]] = [range(size) for size in shapes[0]]
            picks[along] = [picks[along][_index(pick)] for pick in inputs[1]]
            return _picked(inputs[0], shapes[0], picks)
        case Concat():
            rows = math.prod(shapes[0][: position(rule.axis, len(shapes[0]))])
            pieces = [(part, len(part) // max(rows, 1)) for part in inputs]
            return [n for row in range(rows) for part, k in pieces for n in part[row * k :][:k]]
        case Reduce():
            reduced = positions(rule.over, len(shapes[0]))
            groups = (
                [range(n)] if at in reduced else [[index] for index in range(n)]
                for at, n in enumerate(shapes[0])
            )
            parts = (_picked(inputs[0], shapes[0], one) for one in product(*groups))
            return [_reduced(rule.function, part) for part in parts]
        case _:
            return inputs[0]


def _apply(function: Callable[..., Any], *numbers: Number) -> Number:
    if any(number is not None and not math.isfinite(number) for number in numbers):
        raise ValueError("what an infinity or a NaN gives is left to the engines")
    if function is _select and numbers[0] is not None:
        return numbers[1 if numbers[0] else 2]
    return None if None in numbers else function(*numbers)


def _reduced(kind: str, numbers: Numbers) -> Number:
    function, start = _FUNCTIONS[_REDUCTIONS[kind]], {"product": [1], "sum": [0]}.get(kind, [])
    return reduce(lambda total, number: _apply(function, total, number), [*start, *numbers])


def _index(number: Number) -> int:
    if not isinstance(number, int):
        raise TypeError("the index is not known")
    return number


def _strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _at_offsets(numbers: Numbers, offsets: Iterable[Iterable[int]]) -> Numbers:
    return [numbers[sum(cell)] for cell in product(*offsets)]


def _picked(numbers: Numbers, shape: Sequence[int], picks: Sequence[Sequence[int]]) -> Numbers:
    """With these indices of each axis."""
    pairs = zip(picks, _strides(shape), strict=True)
    return _at_offsets(numbers, ([index * stride for index in own] for own, stride in pairs))


def _spread(axes: Sequence[Axis], input: int, numbers: Numbers, shape: Sequence[int]) -> Numbers:
    """An input, with its number for each cell of a result that has these axes."""
    strides = [stride * (size > 1) for size, stride in zip(shape, _strides(shape))]
    steps = [sum(strides[at] for own, at, _ in axis.sources if own == input) for axis in axes]
    sizes = (range(axis.size or 0) for axis in axes)
    return _at_offsets(numbers, ([n * step for n in own] for own, step in zip(sizes, steps)))


def _stored(numbers: Numbers, element: str) -> Numbers:
    """As that element holds them: floats round, and integers wrap."""
    known = [0 if number is None else number for number in numbers]
    stored: Iterable[float]
    if element == "i1":
        stored = (int(number != 0) for number in known)
    elif element in _INTEGER_BITS:
        span = 1 << _INTEGER_BITS[element]
        least = 0 if element.startswith("u") else -span // 2
        if any(isinstance(n, float) and not least <= n < least + span for n in known):
            raise OverflowError("dialects differ on a float that an integer cannot hold")
        stored = ((int(number) - least) % span + least for number in known)
    elif element == "f16":
        stored = unpack(f"{len(known)}e", pack(f"{len(known)}e", *map(float, known)))
    else:
        stored = array("f" if element == "f32" else "d", known)
    return [None if number is None else kept for number, kept in zip(numbers, stored)]
