"""Finds the ops that one kernel can compute without storing what lies between them.

A group grows backwards from its last op, and takes in each op whose result only it needs. All its
values are laid over one box of loops, so reshapes, transposes and broadcasts only change strides.
It is a chain of elementwise ops, or a norm: one with reductions, all over the same loops.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod

from xdsl.ir import Operation, SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops import elementwise
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.reduction import ReduceOp
from convir.dialect.ops.shaping import BroadcastOp, ReshapeOp, TransposeOp
from convir.native.kernels.norm import Norm
from convir.native.kernels.sizeless import Chain
from convir.native.kernels.views import broadcast_strides
from convir.native.planning.maps import Box, joined_axes, map_launch, most_lanes
from convir.native.planning.plan import Launch
from convir.native.target import Target

_MOST_OPS = 48
_View = ReshapeOp | TransposeOp | BroadcastOp
# What a reduction reads is computed again in each later pass.
_Repeatable = (
    elementwise.AddOp
    | elementwise.SubOp
    | elementwise.MulOp
    | elementwise.PowOp
    | elementwise.AbsOp
    | elementwise.ExpOp
    | elementwise.CastOp
)


class Group:
    def __init__(self, last: TensorOp) -> None:
        self.ops: list[TensorOp] = []
        self.result = last.result
        self.sizes = [prod(static_shape(last.result))]
        """Of the loops. One is split when a value's axes need it."""
        self.strides: dict[SSAValue, list[int]] = {last.result: [1]}
        self.statistic: SSAValue | None = None
        """A reduction's result, which stays the same along the reduced loops."""

    @property
    def inputs(self) -> list[SSAValue]:
        inner = {op.result for op in self.ops}
        return [value for value in self.strides if value not in inner]

    def is_whole(self, value: SSAValue) -> bool:
        return all(self.strides[value])

    def take(self, op: TensorOp) -> bool:
        """Unless its operands cannot be laid over the loops, or lie there in another way."""
        if isinstance(op, ReshapeOp):
            found = [self.strides[op.result]]
        elif isinstance(op, ReduceOp):
            found = [self._reduced_input(op)]
        else:
            found = [self._operand(op, operand) for operand in op.operands]
        placed = {value: own for value, own in zip(op.operands, found) if own is not None}
        if None in found or any(self.strides.get(key, own) != own for key, own in placed.items()):
            return False
        self.strides |= {value: list(own) for value, own in placed.items()}
        self.ops.insert(0, op)
        self.statistic = op.result if isinstance(op, ReduceOp) else self.statistic
        return True

    def is_vectorised(self, target: Target) -> bool:
        size, steps = self._axes()[-1]
        least = 2 if self.statistic else most_lanes(map(element_of, self.strides), target)
        return size >= least and {*steps} <= {0, 1}

    def takes_part(self, value: SSAValue, box: Box, target: Target) -> bool:
        """Lays a value that is a part of its buffer over the loops, if they stay on vectors."""
        strides = None if self.statistic else self._along(value, box.strides)
        if strides is None:
            return False
        dense, self.strides[value] = self.strides[value], strides
        if not (fits := self.is_vectorised(target)):
            self.strides[value] = dense
        return fits

    def launch(self, box_of: Callable[[SSAValue], Box], target: Target) -> Launch:
        chain, values = Chain.of(self.inputs, self.ops, self.result), (*self.inputs, self.result)
        boxes = [box_of(value)._replace(strides=self.strides[value]) for value in values]
        if self.statistic is None:
            return map_launch(self.sizes, boxes, target, chain)
        kernel = Norm.of(chain, self._axes(), most_lanes(map(element_of, values), target))
        return Launch(kernel, tuple(box.buffer for box in boxes[:-1]), boxes[-1].buffer)

    def _axes(self) -> list[tuple[int, tuple[int, ...]]]:
        """The strides are the inputs', the result's, and last 0 if the axis is reduced."""
        values = (*self.inputs, self.result, self.statistic or self.result)
        axes = joined_axes(self.sizes, [self.strides[value] for value in values])
        return [(size, (*strides, min(kept, 1))) for size, (*strides, kept) in axes]

    def _operand(self, op: TensorOp, operand: SSAValue) -> list[int] | None:
        strides = broadcast_strides(static_shape(operand), len(static_shape(op.result)))
        if isinstance(op, TransposeOp):
            strides = [strides[axis] for axis in op.order]
        return self._along(op.result, strides)

    def _reduced_input(self, op: ReduceOp) -> list[int] | None:
        """As a value of its shape lies, if that gives each result the values that it reduces."""
        shape = static_shape(op.input)
        kept = [1 if axis in op.rule.over else size for axis, size in enumerate(shape)]
        for value in [op.input] if op.input in self.strides else list(self.strides):
            if static_shape(value) == shape and self.is_whole(value):
                own = self._along(value, broadcast_strides(kept, len(shape)))
                others = self.strides[self.statistic or op.result]
                if own == self.strides[op.result] == others and not all(others):
                    return self.strides[value]
        return None

    def _along(self, value: SSAValue, strides: Sequence[int]) -> list[int] | None:
        """From strides along a value's axes, those along the loops."""
        steps = dense_strides(static_shape(value))
        if not all(self._split(value, step) for step in steps):
            return None
        axes = [*zip(steps, strides)]
        return [
            next((own // step * stride for step, stride in axes if step <= own), 0)
            for own in self.strides[value]
        ]

    def _split(self, value: SSAValue, step: int) -> bool:
        """So that no loop crosses the start of the value's axis that has this stride."""
        for at, (size, own) in enumerate(zip(self.sizes, self.strides[value])):
            if 0 < own < step < own * size:
                if step % own or size % (inner := step // own):
                    return False
                self.sizes[at : at + 1] = size // inner, inner
                for strides in self.strides.values():
                    strides.insert(at, strides[at] * inner)
                break
        return True


def find_groups(
    ops: Sequence[Operation], varying: Collection[SSAValue], target: Target
) -> list[Group]:
    """Ops on constants alone join none, as they run only once."""
    statistics: dict[SSAValue, int] = {}
    free: dict[Operation, int] = {}
    for at, op in enumerate(ops):
        if not (isinstance(op, TensorOp) and op.result in varying and _may_join(op)):
            continue
        free[op] = at
        # For what is derived from a reduction and still smaller: how many values that read.
        read = (statistics.get(value, 0) for value in op.operands)
        count = _count(op.input) if isinstance(op, ReduceOp) else max(read)
        if _count(op.result) < count:
            statistics[op.result] = count
    groups: list[Group] = []
    for op in reversed(ops):
        if op not in free or not isinstance(op, ElementwiseOp | TransposeOp):
            continue
        if _count(op.result) > 1 and (group := _best_group(op, free, statistics, target)):
            groups.append(group)
            for member in group.ops:
                del free[member]
    return groups


def _may_join(op: TensorOp) -> bool:
    if not all(map(_count, (*op.operands, op.result))):
        return False
    if isinstance(op, ReduceOp):
        is_single = element_of(op.input).working == F32
        return is_single and op.rule.function in ("sum", "mean", "max", "min")
    return isinstance(op, ElementwiseOp | _View)


def _best_group(
    last: TensorOp, free: Mapping[Operation, int], statistics: Collection[SSAValue], target: Target
) -> Group | None:
    for transposes in (True, False):
        group = _grown(last, free, statistics, transposes)
        if group.statistic is None and any(op.result in statistics for op in group.ops[:-1]):
            group = _grown(last, free, (), transposes)
        if sum(not isinstance(op, ReshapeOp) for op in group.ops) < 2:
            break
        if group.is_vectorised(target):
            return group
    return None


def _grown(
    last: TensorOp,
    free: Mapping[Operation, int],
    statistics: Collection[SSAValue],
    transposes: bool,
) -> Group:
    group, reduced = Group(last), set[SSAValue]()
    queue, seen = [(-free[last], last)], {last}
    while queue and len(group.ops) < _MOST_OPS:
        op = heapq.heappop(queue)[1]
        if op is not last and any(use.operation not in group.ops for use in op.result.uses):
            continue
        if isinstance(op, _View):
            fits = transposes or not isinstance(op, TransposeOp)
        elif group.is_whole(op.result):
            fits = isinstance(op, _Repeatable if op.result in reduced else ElementwiseOp)
        else:  # Any other would be computed again wherever it is broadcast to.
            fits = op.result in statistics
        if not (fits and group.take(op)):
            continue
        if isinstance(op, ReduceOp) or op.result in reduced:
            reduced.update(op.operands)
        for producer in (operand.owner for operand in op.operands):
            if isinstance(producer, TensorOp) and producer in free and producer not in seen:
                seen.add(producer)
                heapq.heappush(queue, (-free[producer], producer))
    return group


def _count(value: SSAValue) -> int:
    return prod(static_shape(value))
