"""Reductions with the elementwise ops around them: a pass over a row for each, and one to store."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import NamedTuple, TypeAlias

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from convir.codegen.affine import Index, offset
from convir.codegen.loops import Values
from convir.codegen.reducers import REDUCERS
from convir.dialect.elements import F64, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.reduction import ReduceOp
from convir.native.kernels.base import WrittenKernel
from convir.native.kernels.code import Code, lanes_of
from convir.native.kernels.shuffles import cut, fill_up
from convir.native.kernels.sizeless import Chain, emit_step
from convir.shapes.arithmetic import ceil_div

_VECTORS_OF_ROWS = 4
"""Rows that lie side by side are read in strides, which is slow for a single cache line."""


class _Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]
    """In each input, and then in the result."""
    is_reduced: bool


@dataclass(frozen=True)
class Norm(WrittenKernel):
    """Lanes follow the last axis. A task is a row, or if that axis is kept one for each lane."""

    chain: Chain
    axes: tuple[_Axis, ...]
    lanes: int
    shared_lanes: int
    """How many neighbours belong to one row."""

    NAME = "norm"

    @staticmethod
    def of(chain: Chain, given: Sequence[tuple[int, tuple[int, ...]]], lanes: int) -> Norm:
        """An axis has a size, and strides of which the last is 0 if it is reduced."""
        *axes, last = (_Axis(size, own[:-1], not own[-1]) for size, own in given)
        shared, following = 1, tuple(stride * last.size for stride in last.strides)
        if last.is_reduced and lanes % last.size == 0 and axes and axes[-1].strides == following:
            # Few channels in a group: a vector holds several groups.
            shared, last = last.size, _Axis(axes.pop().size * last.size, last.strides, False)
        lanes *= 1 if last.is_reduced else _VECTORS_OF_ROWS
        lanes = min(lanes, 1 << (last.size - 1).bit_length())
        return Norm(chain, (*axes, last), lanes, lanes if last.is_reduced else shared)

    @property
    def task_counts(self) -> list[int]:
        *outer, last = (1 if axis.is_reduced else axis.size for axis in self.axes)
        return [*outer, ceil_div(last, self.lanes)]

    @property
    def tasks(self) -> int:
        return prod(self.task_counts)

    @property
    def cycles(self) -> float:
        return prod(axis.size for axis in self.axes) * len(self.chain.steps) * 2 / self.lanes

    def describe(self) -> str:
        passes = 1 + sum(isinstance(step, ReduceOp) for step in self.chain.steps)
        return f"norm of {len(self.chain.steps)} ops in {passes} passes, vectors of {self.lanes}"

    def write(self, code: Code) -> None:
        buffers = [
            code.buffer("values", element_of(value), prod(static_shape(value)))
            for value in (*self.chain.inputs, self.chain.result)
        ]
        last, lanes = self.axes[-1], self.lanes
        whole, rest = (1, 0) if last.is_reduced else divmod(last.size, lanes)
        kinds = [(range(whole), lanes)] * (whole > 0) + [(range(whole, whole + 1), rest)] * (
            rest > 0
        )
        with code.loop(*code.task_range(), "task") as task:
            *outer, vector = code.unflatten(task, self.task_counts)
            for count in code.cases(vector, kinds):
                _Task(self, code, buffers, _Place([*outer, vector * lanes], count)).write()


class _Place(NamedTuple):
    position: list[Index]
    real_lanes: int


_Visit: TypeAlias = Callable[[_Place, Values], Values]


class _Task:
    def __init__(self, kernel: Norm, code: Code, buffers: Values, first: _Place) -> None:
        self.kernel, self.code, self.buffers, self.first = kernel, code, buffers, first
        self.steps: dict[SSAValue, TensorOp] = {step.result: step for step in kernel.chain.steps}
        self.fixed: dict[SSAValue, SSAValue] = {}
        """The values that are the same all along a row. A single row's have one lane."""
        self.fixed_lanes = 1 if kernel.axes[-1].is_reduced else kernel.lanes

    def write(self) -> None:
        code, chain, fixed = self.code, self.kernel.chain, self.fixed
        for at, value in enumerate(chain.inputs):
            if not any(axis.strides[at] for axis in self.kernel.axes if axis.is_reduced):
                fixed[value] = self.load(at, self.first, self.fixed_lanes)
        for step in chain.steps:
            if isinstance(step, ReduceOp):
                fixed[step.result] = self.reduced(step)
            elif all(operand in fixed for operand in step.operands):
                operands = [fixed[operand] for operand in step.operands]
                fixed[step.result] = emit_step(step, code.vectors(self.fixed_lanes), operands)

        def store(place: _Place, _: Values) -> Values:
            value = cut(code, self.value(chain.result, place, {}), 0, place.real_lanes)
            code.store(value, self.buffers[-1], self.offset(-1, place))
            return []

        self.walk(store, 0, self.first, [])

    def reduced(self, op: ReduceOp) -> SSAValue:
        code, kernel, lanes = self.code, self.kernel, self.kernel.lanes
        element, reducer = element_of(op.input), REDUCERS[op.rule.function]
        wide, emit = F64 if reducer.adds else element.working, code.vectors(lanes)
        neutral = emit.constant(reducer.neutral(element), wide)

        def take(place: _Place, totals: Values) -> Values:
            value = emit.cast(self.value(op.input, place, {}), element, wide)
            picks = [lane + lanes * (lane >= place.real_lanes) for lane in range(lanes)]
            return [reducer.combine(emit, totals[0], code.shuffle(value, neutral, picks), wide)]

        (total,), distance = self.walk(take, 0, self.first, [neutral]), kernel.shared_lanes
        while distance := distance // 2:
            own = range(distance if self.fixed_lanes == 1 else lanes)
            pair = (code.shuffle(total, total, [at ^ by for at in own]) for by in (0, distance))
            total = reducer.combine(code.vectors(len(own)), next(pair), next(pair), wide)
        emit = code.vectors(self.fixed_lanes)
        if reducer.divides:  # A reciprocal would move a mean that lies between two values.
            count = prod(static_shape(op.input)) // prod(static_shape(op.result))
            total = emit.apply(arith.DivfOp, total, emit.constant(count, wide))
        return emit.cast(total, wide, element)

    def walk(self, visit: _Visit, depth: int, place: _Place, carried: Values) -> Values:
        """Loops over the reduced axes from `depth` on."""
        axes, lanes = self.kernel.axes, self.kernel.lanes
        if depth == len(axes):
            return visit(place, carried)
        if not axes[depth].is_reduced:
            return self.walk(visit, depth + 1, place, carried)
        step = lanes if depth == len(axes) - 1 else 1

        def descend(real_lanes: int, index: Index, values: Values) -> Values:
            position = [*place.position[:depth], index * step, *place.position[depth + 1 :]]
            return self.walk(visit, depth + 1, _Place(position, real_lanes), values)

        whole, rest = divmod(axes[depth].size, step)
        carried = self.code.fold(0, whole, carried, partial(descend, place.real_lanes), "along")
        return descend(rest, whole, carried) if rest else carried

    def value(self, wanted: SSAValue, place: _Place, known: dict[SSAValue, SSAValue]) -> SSAValue:
        """`known` has those that are computed at this place already."""
        code, lanes = self.code, self.kernel.lanes
        if wanted not in known:
            step = self.steps.get(wanted)
            if own := self.fixed.get(wanted):
                known[wanted] = own if lanes_of(own) == lanes else code.splat(own, lanes)
            elif step is None:
                known[wanted] = self.load(self.kernel.chain.inputs.index(wanted), place, lanes)
            else:
                operands = [self.value(operand, place, known) for operand in step.operands]
                known[wanted] = emit_step(step, code.vectors(lanes), operands)
        return known[wanted]

    def load(self, at: int, place: _Place, lanes: int) -> SSAValue:
        code, buffer, index = self.code, self.buffers[at], self.offset(at, place)
        if self.kernel.axes[-1].strides[at] == 0:
            return code.splat(code.load(buffer, index), lanes)
        return fill_up(code, code.load(buffer, index, place.real_lanes), lanes)

    def offset(self, at: int, place: _Place) -> Index:
        return offset(place.position, (axis.strides[at] for axis in self.kernel.axes))
