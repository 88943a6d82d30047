"""Kernels whose sizes are launch parameters, so that one serves many layers and networks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue

from convir.codegen.affine import Index
from convir.codegen.elementwise import emit_elementwise
from convir.codegen.emitter import Emitter
from convir.codegen.loops import INDEX, Values
from convir.dialect.elements import I32, Element, element_of
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.reduction import ReduceOp
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code
from convir.native.kernels.microkernel import as_rows, flatten
from convir.native.kernels.products import Products
from convir.native.target import values_in_a_line


@dataclass(frozen=True)
class Sizeless(WrittenKernel):
    """Its work is one launch's own, and no part of what makes it equal to another."""

    work: tuple[int, float] = field(compare=False)

    @property
    def tasks(self) -> int:
        return self.work[0]

    @property
    def cycles(self) -> float:
        return self.work[1]


@dataclass(frozen=True)
class Chain:
    """Elementwise ops, whatever their shapes. Among them may be views, and in a norm reductions."""

    signature: Hashable
    inputs: Sequence[SSAValue] = field(compare=False)
    steps: Sequence[TensorOp] = field(compare=False)
    result: SSAValue = field(compare=False)

    @staticmethod
    def of(inputs: Sequence[SSAValue], steps: Sequence[TensorOp], result: SSAValue) -> Chain:
        values = [*inputs, *(step.result for step in steps)]
        signature = tuple(
            (step.name, *map(values.index, step.operands), *_settings(step)) for step in steps
        )
        elements = tuple(element_of(value).name for value in values)
        return Chain((signature, elements, values.index(result)), inputs, steps, result)

    def emit(self, emit: Emitter, inputs: Values) -> SSAValue:
        values = dict(zip(self.inputs, inputs))
        for step in self.steps:
            operands = [values[each] for each in step.operands]
            values[step.result] = emit_step(step, emit, operands)
        return values[self.result]


def _settings(step: TensorOp) -> Iterable[Hashable]:
    """Those that strides do not say."""
    if isinstance(step, ReduceOp):
        return [step.rule.function]
    return step.properties.items() if isinstance(step, ElementwiseOp) else ()


def emit_step(step: TensorOp, emit: Emitter, values: Values) -> SSAValue:
    return emit_elementwise(step, emit, values) if isinstance(step, ElementwiseOp) else values[0]


@dataclass(frozen=True)
class Map(Sizeless):
    """Fills a strided box of the result from a strided box of each operand.

    With no chain it converts the first operand as a factor of a sum, less the second if there is
    one. A task is some rows, or a piece of one.
    """

    elements: tuple[Element, ...]
    """Of the operands, and then of the result."""
    chain: Chain | None
    outer_axes: int
    """Those before the rows."""
    lanes: int | None
    steps: tuple[int, ...]
    """With lanes, each buffer's stride along a row: 1, or 0 to broadcast."""

    NAME = "map"

    def describe(self) -> str:
        names = [step.name for step in self.chain.steps] if self.chain else ["a copy"]
        return f"map of {', '.join(names)}"

    def write(self, code: Code) -> None:
        buffers = [code.buffer("values", each, DYNAMIC_INDEX) for each in self.elements]
        counts = _parameters(code, "count", self.outer_axes + 2)
        rows, block, columns, piece = _parameters(code, "size", 4)
        places = [_parameters(code, "stride", self.outer_axes + 3) for _ in buffers]
        with code.loop(*code.task_range(), "task") as task:
            *outer, row_block, part = _unflatten(code, task, counts)
            top, left = _times(code, row_block, block), _times(code, part, piece)
            right = code.choose_index(code.equal(part + 1, counts[-1]), columns, left + piece)
            corners = [
                _formed(code, start + sum(_times(code, *pair) for pair in zip(outer, strides)))
                for start, *strides in places
            ]
            with code.loop(top, code.smaller(top + block, rows), "row") as row:
                starts = [
                    _formed(code, corner + _times(code, row, own[-2]))
                    for corner, own in zip(corners, places)
                ]
                if self.lanes is None:
                    self._scalars(code, buffers, starts, [own[-1] for own in places], left, right)
                else:
                    self._vectors(code, buffers, starts, self.lanes, left, right)

    def _scalars(
        self,
        code: Code,
        buffers: Values,
        starts: list[Index],
        strides: list[Index],
        left: Index,
        right: Index,
    ) -> None:
        with code.loop(left, right, "column") as column:
            *at, place = (start + _times(code, column, by) for start, by in zip(starts, strides))
            values = [*map(code.load, buffers, at)]
            code.store(self._computed(code, values), buffers[-1], place)

    def _vectors(
        self,
        code: Code,
        buffers: Values,
        starts: list[Index],
        lanes: int,
        left: Index,
        right: Index,
    ) -> None:
        fixed = [
            None if step else code.splat(code.load(buffer, start), lanes)
            for buffer, start, step in zip(buffers[:-1], starts, self.steps)
        ]
        last = _formed(code, right - lanes)
        with code.loop(0, code.steps_to_reach(right - left, lanes), "vector") as vector:
            # A short last vector steps back over the one before.
            column = code.smaller(left + vector * lanes, last)
            values = [
                known or code.load(buffer, start + column, lanes)
                for known, buffer, start in zip(fixed, buffers, starts)
            ]
            value = self._computed(code.vectors(lanes), values)
            code.store(value, buffers[-1], starts[-1] + column)

    def _computed(self, emit: Emitter, values: Values) -> SSAValue:
        if self.chain is not None:
            return self.chain.emit(emit, values)
        result = self.elements[-1]
        value, *zero = (emit.factor(*pair, result) for pair in zip(values, self.elements))
        return emit.subtract(value, zero[0], result) if zero else value


class Tile(NamedTuple):
    pixels: int
    lanes: int
    lanewise: bool
    """Each lane has a group of its own, as in a depthwise layer."""

    @property
    def width(self) -> int:
        return 2 * self.lanes


TILES_IN_A_TASK = 16
_LINES_AHEAD = 64


@dataclass(frozen=True)
class Indirect(Sizeless):
    """A convolution of any geometry, from channels last to channels last, by way of a table.

    For each tile the table has where its pixels lie in the result, and then for each tap where they
    lie in the source, or -1 in the padding. The weights are `[group][panel][tap][step][channel]`,
    and a short last panel steps back over the one before. Terms are added in the order of the
    direct and depthwise kernels, so the sums are theirs to the bit.
    """

    products: Products
    tile: Tile

    NAME = "indirect"

    def write(self, code: Code) -> None:
        products, (pixels, lanes, lanewise), size = self.products, self.tile, self.tile.width
        elements = (products.input, products.filter, products.sum, I32, products.sum)
        source, weights, bias, table, result = (
            code.buffer(name, element, DYNAMIC_INDEX)
            for name, element in zip(("source", "weights", "bias", "table", "result"), elements)
        )
        tiles, groups, panels, taps, steps, width = _parameters(code, "size", 6)
        steps, pack = 1 if lanewise else steps, products.pack

        line = values_in_a_line(products.filter.bits)

        def entries(row: Index) -> list[Index]:
            numbers = (code.load(table, row * pixels + at) for at in range(pixels))
            return [code.unknown(code.create(arith.IndexCastOp, [each], INDEX)) for each in numbers]

        def add_tap(tap: Index, sums: Values) -> Values:
            cells = entries(first_row + 1 + tap)
            inputs = [_formed(code, code.larger(cell, 0) + first_input) for cell in cells]
            start = _formed(code, _times(code, first_tap + tap, steps) * (size * pack))

            def add_step(step: Index, sums: Values) -> Values:
                place = start + step * (size * pack)
                row = [code.load(weights, place + at * pack, lanes * pack) for at in (0, lanes)]
                for at in range(0, size * pack * (not lanewise), line):
                    code.prefetch(weights, place + at + _LINES_AHEAD * line)
                added: Values = []
                for own, cell in zip(as_rows(sums, 2), inputs):
                    if lanewise:
                        values = [code.load(source, cell + at, lanes) for at in (0, lanes)]
                    else:
                        values = [products.broadcast(code, source, cell + step * pack, lanes)] * 2
                    added += [products.accumulate(code, *each) for each in zip(own, values, row)]
                return added

            added = code.fold(0, steps, sums, add_step, "step")
            real = [code.compare_integers("sge", code.value(cell), code.value(0)) for cell in cells]
            masks = flatten([[code.splat(each, lanes)] * 2 for each in real])
            return [*map(code.vectors(lanes).select, masks, added, sums)]

        with code.loop(*code.task_range(), "task") as task:
            block, group, panel = _unflatten(code, task, [0, groups, panels])
            channel = code.smaller(panel * size, width - size) + _times(code, group, width)
            first_input = channel if lanewise else _times(code, group, steps) * pack
            first_tap = _times(code, _times(code, group, panels) + panel, taps)
            first = block * TILES_IN_A_TASK
            with code.loop(first, code.smaller(first + TILES_IN_A_TASK, tiles), "tile") as tile:
                first_row = _times(code, tile, taps + 1)
                starts = [code.load(bias, channel + at, lanes) for at in (0, lanes)] * pixels
                sums = code.fold(0, taps, starts, add_tap, "tap")
                for own, place in zip(as_rows(sums, 2), entries(first_row)):
                    for value, at in zip(own, (0, lanes)):
                        code.store(value, result, place + channel + at)


def _parameters(code: Code, name: str, count: int) -> list[Index]:
    return [code.parameter(name) for _ in range(count)]


def _times(code: Code, left: Index, right: Index) -> Index:
    if isinstance(right, int):
        return left * right
    return code.combine(arith.MuliOp, left, right)


def _formed(code: Code, index: Index) -> Index:
    """Computed here, and not again in the loops inside."""
    return code.unknown(code.value(index))


def _unflatten(code: Code, index: Index, sizes: Sequence[Index]) -> list[Index]:
    position: list[Index] = []
    for size in reversed(sizes[1:]):
        position.insert(0, code.combine(arith.RemUIOp, index, size))
        index = code.combine(arith.DivUIOp, index, size)
    return [index, *position]
