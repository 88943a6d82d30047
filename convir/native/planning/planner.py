"""Turns the entry function into a plan: a kernel for each op, and a buffer for each value."""

from __future__ import annotations

from math import prod
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from convir.dialect.elements import element_of, static_shape
from convir.dialect.functions import body_ops, entry_function, require_supported
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.ops.selection import ConcatOp
from convir.dialect.ops.shaping import ReshapeOp
from convir.native.kernels.base import Kernel
from convir.native.kernels.output import epilogue_operands
from convir.native.kernels.plain import Copy, LoopNest
from convir.native.kernels.pooling import Pooling
from convir.native.kernels.sizeless import Map, Sizeless
from convir.native.planning.concats import Part, part_of
from convir.native.planning.convolution import Tuning, convolution_launches
from convir.native.planning.gradients import gradient_launches
from convir.native.planning.groups import Group, find_groups
from convir.native.planning.indirect import indirect_launches
from convir.native.planning.maps import map_launches
from convir.native.planning.plan import COMPILING_CYCLES, Buffer, Launch, Plan
from convir.native.target import LAST_CACHE_BYTES, Target


def plan_module(module: ModuleOp, target: Target, *, winograd: bool, once: bool = False) -> Plan:
    """The module must be verified, with static sizes and no calls. It is left as it is.

    A plan that runs `once` counts the time to compile its kernels. Its values are the same.
    """
    function = entry_function(module)
    require_supported(function)
    ops, returned = body_ops(function)
    constants = {
        op.result: _buffer(op.result, op) for op in ops if isinstance(op, arith.ConstantOp)
    }
    cold = sum(buffer.bytes for buffer in constants.values()) > 2 * LAST_CACHE_BYTES
    plan = Plan([*map(_buffer, function.args)], [*map(_buffer, returned)])
    planner = _Planner(plan, Tuning(target, winograd, cold), once)
    planner.known.update(constants.values())
    buffers = planner.buffers = {**constants, **dict(zip(function.args, plan.inputs))}
    for value, output in zip(returned, plan.outputs):
        while isinstance(value.owner, ReshapeOp):
            value = value.owner.input
        buffers.setdefault(value, output)
    varying = set[SSAValue](function.args)
    for op in ops:
        if not varying.isdisjoint(op.operands):
            varying.update(op.results)
    groups = {op: group for group in find_groups(ops, varying, target) for op in group.ops}
    for op in ops:
        if not isinstance(op, TensorOp):
            continue
        if op not in groups:
            planner.add_op(op, None if once else part_of(op.result, varying))
        elif op is groups[op].ops[-1]:
            planner.add_group(groups[op])
    for value, output in zip(returned, plan.outputs):
        if buffers[value] is not output and output.bytes:
            planner.add(Launch(Copy(output.element, prod(output.shape)), (buffers[value],), output))
    return plan


class _Planner:
    def __init__(self, plan: Plan, tuning: Tuning, once: bool) -> None:
        self.plan, self.tuning, self.once = plan, tuning, once
        self.buffers: dict[SSAValue, Buffer] = {}
        self.known: set[Buffer] = set()
        """Those that are filled before the first call."""
        self.in_place: set[SSAValue] = set()
        """Parts that are written straight into their concat."""
        self.kernels: dict[Kernel, Kernel] = {}

    def add_op(self, op: TensorOp, part: Part | None) -> None:
        if isinstance(op, ReshapeOp):
            self.buffers[op.result] = self.buffers[op.input]
            return
        result = self.buffers.setdefault(op.result, _buffer(op.result))
        if not result.bytes:
            return
        if not self.in_place.isdisjoint(op.operands):
            copies = map_launches(op, self.buffers, self.tuning.target) or []
            launches = [
                own for own, value in zip(copies, op.operands) if value not in self.in_place
            ]
        else:
            launches = (
                (part and self.as_part(op, part)) or self.scheduled(op) or [self.loop_nest(op)]
            )
        for launch in launches:
            self.add(launch._replace(ops=(op,)))

    def as_part(self, op: TensorOp, part: Part) -> list[Launch] | None:
        if not all(self.buffers[operand].bytes for operand in op.operands):
            return None
        self.buffers.setdefault(part.whole, _buffer(part.whole))
        if launches := convolution_launches(op, self.buffers, self.known, self.tuning, part):
            self.in_place.add(op.result)
        return launches

    def add_group(self, group: Group) -> None:
        self.buffers.setdefault(group.result, _buffer(group.result))
        self.add(group.launch(self.buffers, self.tuning.target)._replace(ops=tuple(group.ops)))

    def scheduled(self, op: TensorOp) -> list[Launch] | None:
        if not all(self.buffers[operand].bytes for operand in op.operands):
            return None
        if launches := gradient_launches(op, self.buffers, self.known, self.tuning) or self.shared(
            op
        ):
            return launches
        if pooling := Pooling.of(op, self.tuning.target, unrolled=not self.once):
            source = op.outer(op.anchor.operands[0]) if isinstance(op, FusedOp) else op.operands[0]
            inputs = tuple(self.buffers[value] for value in (source, *epilogue_operands(op)))
            return [Launch(pooling, inputs, self.buffers[op.result])]
        return convolution_launches(op, self.buffers, self.known, self.tuning)

    def shared(self, op: TensorOp) -> list[Launch] | None:
        """On kernels that take their sizes as parameters. Those cost no speed on whole vectors."""
        if isinstance(op, ConcatOp) and any(self.buffers[each] in self.known for each in op.inputs):
            return None  # The part that is known would be filled once, in memory that is reused.
        target = self.tuning.target
        if launches := map_launches(op, self.buffers, target):
            cycles = sum(launch.kernel.cycles for launch in launches)
            is_quick = all(cast(Map, launch.kernel).lanes for launch in launches)
            return launches if is_quick or (self.once and cycles < COMPILING_CYCLES) else None
        if self.once and not self.tuning.winograd:
            return indirect_launches(op, self.buffers, target)
        return None

    def loop_nest(self, op: TensorOp) -> Launch:
        nest = LoopNest.of(op)
        tables = (
            Buffer(element_of(table.type), static_shape(table.type), table.initial_value)
            for table in nest.tables
        )
        operands = (self.buffers[operand] for operand in op.operands)
        return Launch(nest, (*tables, *operands), self.buffers[op.result])

    def add(self, launch: Launch) -> None:
        if not isinstance(kernel := launch.kernel, Sizeless):
            launch = launch._replace(kernel=self.kernels.setdefault(kernel, kernel))
        known = all(each in self.known or each.data is not None for each in launch.inputs)
        if known and launch.output not in self.plan.outputs:
            self.known.add(launch.output)
            self.plan.setup.append(launch)
        else:
            self.plan.launches.append(launch)


def _buffer(value: SSAValue, constant: Operation | None = None) -> Buffer:
    data = constant.value if isinstance(constant, arith.ConstantOp) else None
    return Buffer(element_of(value), static_shape(value), data)
