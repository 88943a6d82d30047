"""How a body that is written for single cells gets whole tensors, and gives them back.

Such a tensor has one axis for each loop, of size 1 where it does not depend on that loop, or none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.constants import Array
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.tensors import reshaped, sliced, transposed
from convir.readers.affine import Expression, Expressions, Index
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import Size

LoopMap: TypeAlias = Sequence[int | None]
"""For each axis of an operand, the loop that indexes it, or None for one of size 1."""

_OPERATORS: Mapping[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "mod": np.mod,
    "floordiv": np.floor_divide,
    "ceildiv": lambda dividend, divisor: -(-dividend // divisor),
}


class Access(NamedTuple):
    """Which cell of an operand belongs to each point of the loops."""

    indices: Sequence[Index]
    written: Expressions | None = None
    """Needed for the indices that are not linear."""

    @staticmethod
    def along(loops: Sequence[int | None]) -> Access:
        return Access([Index({} if loop is None else {loop: 1}) for loop in loops])

    @property
    def loops(self) -> set[int]:
        return {loop for index in self.indices for loop in index.factors}

    def read(self, value: SSAValue, loops: Sequence[range]) -> SSAValue:
        """By a slice where that can say it, and otherwise by a gather."""
        shape, sizes = known(shape_of(value)), list(map(len, loops))
        moving = [sorted(n for n in index.factors if sizes[n] > 1) for index in self.indices]
        order = [loop for own in moving for loop in own]
        if len(set(order)) < len(order):
            return _gathered(reshaped(value, (prod(shape),)), self.cells(shape, loops), 0)
        parts: dict[int, slice] = {}
        tables: dict[int, Array] = {}
        for axis, (index, own) in enumerate(zip(self.indices, moving)):
            if not index.is_linear or len(own) > 1:
                tables[axis] = self._table(axis, shape[axis], loops).squeeze()
                continue
            first, last = (_at(index, [loop[end] for loop in loops]) for end in (0, -1))
            _require_within(min(first, last), max(first, last), shape[axis])
            if (first, last) != (0, shape[axis] - 1) or (own and sizes[own[0]] != shape[axis]):
                step = index.factors[own[0]] if own else 1
                parts[axis] = slice(
                    first, last + 1 if step > 0 else last - 1 if last else None, step
                )
        value = sliced(value, parts)
        for axis in reversed(tables):
            value = _gathered(value, tables[axis], axis)
        return by_loops(value, order, sizes)

    def write(self, cells: SSAValue, into: SSAValue, loops: Sequence[range]) -> SSAValue:
        """`into` with these cells. No two points of the loops may have the same."""
        shape, sizes = known(shape_of(into)), list(map(len, loops))
        cells = spread(cells, sizes)
        if self.covers(shape, loops):
            order = [index.loop for index in self.indices if index.loop is not None]
            others = [loop for loop in range(len(loops)) if loop not in order]
            if (moving := [loop for loop in order if sizes[loop] > 1]) != sorted(moving):
                cells = transposed(cells, order + others)
            return reshaped(cells, shape)
        sources = np.full(prod(shape), -1)
        sources[np.broadcast_to(self.cells(shape, loops), sizes).ravel()] = np.arange(prod(sizes))
        sources = sources.reshape(shape)
        moved = _gathered(reshaped(cells, (prod(sizes),)), sources, 0)
        if sources.min() >= 0:
            return moved
        return build.select(build.constant(sources >= 0), moved, into).result

    def covers(self, shape: Sequence[int], loops: Sequence[range]) -> bool:
        """Whether each axis is the whole of a loop of its own, or a single cell."""
        used = [index.loop for index in self.indices if index.loop is not None]
        return len(set(used)) == len(used) and all(
            (size == 1 and index == Index())
            if index.loop is None
            else loops[index.loop] == range(size)
            for index, size in zip(self.indices, shape)
        )

    def cells(self, shape: Sequence[int], loops: Sequence[range]) -> Array:
        """Their places in the flattened operand."""
        flat = np.zeros((1,) * len(loops), np.int64)
        for axis, size in enumerate(shape):
            flat = flat * size + self._table(axis, size, loops)
        return flat

    def _table(self, axis: int, size: int, loops: Sequence[range]) -> Array:
        index, written = self.indices[axis], self.written
        points = {loop: counted(loop, loops) for loop in index.factors}
        if index.is_linear:
            ends = [
                [
                    loop[-1 if (index.factors.get(n, 0) > 0) == up else 0]
                    for n, loop in enumerate(loops)
                ]
                for up in (False, True)
            ]
            _require_within(_at(index, ends[0]), _at(index, ends[1]), size)
            return np.asarray(
                index.constant + sum(by * points[n] for n, by in index.factors.items())
            )
        if written is None or len(written.names) > written.loop_count:
            raise UnsupportedError("one of its indexing maps has a symbol, or is too long")
        named = {name: counted(n, loops).astype(object) for n, name in enumerate(written.names)}
        table = _evaluated(written.results[axis], named)
        _require_within(table.min(), table.max(), size)
        return table.astype(np.int64)


def counted(loop: int, loops: Sequence[range]) -> Array:
    """The values of one loop, along its own axis."""
    own = loops[loop]
    return np.arange(own.start, own.stop).reshape(
        [-1 if n == loop else 1 for n in range(len(loops))]
    )


def _at(index: Index, point: Sequence[int]) -> int:
    return index.constant + sum(by * point[loop] for loop, by in index.factors.items())


def _evaluated(expression: Expression, points: Mapping[str, Array]) -> Array:
    """In Python's integers, which cannot overflow."""
    if not isinstance(expression, tuple):
        return points[expression] if isinstance(expression, str) else np.array(expression, object)
    left, right = (_evaluated(side, points) for side in expression[1:])
    if expression[0].isalpha() and right.min() < 1:
        raise UnsupportedError("one of its indexing maps divides by less than 1")
    return np.asarray(_OPERATORS[expression[0]](left, right), object)


def _require_within(least: int, most: int, size: int) -> None:
    if least < 0 or most >= size:
        raise UnsupportedError(
            f"it reaches cell {least if least < 0 else most} of an axis of {size}"
        )


def _gathered(value: SSAValue, places: Array, axis: int) -> SSAValue:
    return build.gather(value, build.constant(places), axis).result


def by_loops(value: SSAValue, loops: LoopMap, sizes: Sequence[int]) -> SSAValue:
    """With one axis for each loop, of size 1 where it does not depend on that loop."""
    used = [loop for loop in loops if loop is not None]
    if not used:
        return reshaped(value, ())
    if used != sorted(used):
        value = reshaped(value, tuple(sizes[loop] for loop in used))
        value = transposed(value, [used.index(loop) for loop in sorted(used)])
    return reshaped(value, tuple(size if loop in used else 1 for loop, size in enumerate(sizes)))


def picked(value: SSAValue, indices: Sequence[Index], sizes: Mapping[int, Size]) -> SSAValue:
    """Only the cells that are read, where an index is 0 or a multiple of one of these loops."""
    parts: dict[int, slice] = {}
    for axis, (index, size) in enumerate(zip(indices, known(shape_of(value)))):
        if index.loop is None and len(index.factors) < 2 and index.factors.keys() <= sizes.keys():
            step = max(index.factors.values(), default=1)
            (count,) = known(tuple(sizes[loop] for loop in index.factors) or (1,))
            if count > len(range(0, size, step)):
                raise UnsupportedError("it reads past the end of an operand")
            parts[axis] = slice(0, count * step, step) if size != count else slice(None)
    return sliced(value, parts)


def spread(value: SSAValue, sizes: Sequence[int]) -> SSAValue:
    return value if shape_of(value) == tuple(sizes) else build.broadcast(value, sizes).result


def refuse_overwritten_input(
    context: Context, op: Node, accesses: Sequence[Access], outputs: int = 1
) -> None:
    """A buffer may be updated in place only if each cell is read and written once, together."""
    if op.operand_type(-1).kind != "memref":
        return
    loops = set[int]().union(*(access.loops for access in accesses))
    loaded = [(value, None) for step in op.body for value in step.operands]
    for at in range(len(accesses) - outputs, len(accesses)):
        target, indices = op.operands[at], accesses[at].indices
        is_once = {index.loop for index in indices} >= loops
        others = [(op.operands[n], own.indices) for n, own in enumerate(accesses[:at])]
        for other, own in [*others, *loaded]:
            context.refuse_overlap(target, other, in_place=is_once and own == indices)
