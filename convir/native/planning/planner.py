"""Turns the entry function into a plan: a kernel for each op, and a buffer for each value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from convir.dialect.elements import element_of, static_shape
from convir.dialect.functions import body_ops, entry_function, require_supported
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.selection import ConcatOp, SliceOp
from convir.dialect.ops.shaping import ReshapeOp
from convir.dialect.ops.window import WindowOp
from convir.native.kernels.base import Kernel
from convir.native.kernels.output import anchor_of, anchor_operands, epilogue_operands
from convir.native.kernels.plain import Copy, LoopNest
from convir.native.kernels.pooling import Pooling
from convir.native.kernels.sizeless import Chain, Sizeless
from convir.native.planning.concats import find_homes, is_worth_a_kernel, parts_of
from convir.native.planning.convolution import Tuning, convolution_launches
from convir.native.planning.gradients import gradient_launches
from convir.native.planning.groups import Group, find_groups
from convir.native.planning.indirect import indirect_launches
from convir.native.planning.maps import (
    Box,
    Move,
    Moving,
    copy_launch,
    is_quick,
    map_launch,
    moved,
    placed_output,
)
from convir.native.planning.plan import Buffer, Launch, Plan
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
    planner.varying = varying
    planner.homes = {} if once else find_homes(ops, varying, buffers)
    for op in ops:
        if not isinstance(op, TensorOp):
            continue
        if op not in groups:
            planner.add_op(op)
        elif op is groups[op].ops[-1]:
            planner.add_group(groups[op])
    planner.ops = ()
    for value, output in zip(returned, plan.outputs):
        if buffers[value] is not output and output.bytes:
            planner.add(Launch(Copy(output.element, prod(output.shape)), (buffers[value],), output))
    return plan


class _Planner:
    def __init__(self, plan: Plan, tuning: Tuning, once: bool) -> None:
        self.plan, self.tuning, self.target, self.once = plan, tuning, tuning.target, once
        self.buffers: dict[SSAValue, Buffer] = {}
        self.parts: dict[SSAValue, Box] = {}
        """Where the values lie that do not fill their buffers: slices, and parts of concats."""
        self.homes: dict[SSAValue, Box] = {}
        self.filled: set[tuple[SSAValue, Buffer, int]] = set()
        """The places in concats that hold their part."""
        self.varying: set[SSAValue] = set()
        self.known: set[Buffer] = set()
        """Those that are filled before the first call."""
        self.kernels: dict[Kernel, Kernel] = {}
        self.ops: tuple[TensorOp, ...] = ()
        """Those that are being planned."""

    def box(self, value: SSAValue) -> Box:
        return self.parts.get(value) or Box.dense(self.buffers[value], static_shape(value))

    def put(self, value: SSAValue, box: Box | None) -> None:
        """With no box, into a new buffer."""
        self.buffers[value], shape = box.buffer if box else _buffer(value), static_shape(value)
        self.parts.pop(value, None)
        if box and (box != self.box(value) or prod(box.buffer.shape) != prod(shape)):
            self.parts[value] = box

    def make_dense(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            if (part := self.parts.get(value)) is not None:
                self.put(value, None)
                self.copy(Move(static_shape(value), part, self.box(value)))

    def copy(self, move: Move) -> None:
        self.add(copy_launch(move, self.target, once=self.once))

    def add_op(self, op: TensorOp) -> None:
        self.ops, result = (op,), op.result
        if isinstance(op, ReshapeOp):
            self.make_dense(op.operands)
            self.buffers[result] = self.buffers[op.input]
        elif not prod(static_shape(result)):
            self.buffers.setdefault(result, _buffer(result))
        elif isinstance(op, ConcatOp) and not any(self.buffers[v] in self.known for v in op.inputs):
            self.add_concat(op)
        elif isinstance(op, SliceOp) and self.stays_in_place(op):
            self.put(result, self.box(op.input).sliced(op))
        else:
            for launch in self.launches(op):
                self.add(launch)
            self.note_filled(result)

    def stays_in_place(self, op: SliceOp) -> bool:
        is_forward = all(cut.step > 0 for cut in op.cuts)
        return (
            is_forward
            and not self.once
            and op.result in self.varying
            and op.result not in self.buffers
        )

    def add_concat(self, op: ConcatOp) -> None:
        if op.result not in self.buffers:
            self.put(op.result, self.homes.get(op.result))
        for part, box in parts_of(op, self.box(op.result)):
            if (
                prod(shape := static_shape(part))
                and (part, box.buffer, box.start) not in self.filled
            ):
                self.copy(Move(shape, self.box(part), box))
                self.filled.add((part, box.buffer, box.start))
        self.note_filled(op.result)

    def note_filled(self, value: SSAValue) -> None:
        self.filled.add((value, self.buffers[value], self.box(value).start))

    def add_group(self, group: Group) -> None:
        self.ops, result = tuple(group.ops), group.result
        for value in group.inputs:
            if value in self.parts and not group.takes_part(value, self.parts[value], self.target):
                self.make_dense([value])
        if result not in self.buffers:
            home = self.homes.get(result)
            self.put(result, home if home and group.takes_part(result, home, self.target) else None)
        self.add(group.launch(self.box, self.target))
        self.note_filled(result)

    def launches(self, op: TensorOp) -> list[Launch]:
        """It reads and writes parts of buffers if it can. Otherwise those are copied."""
        result, is_free = op.result, op.result not in self.buffers
        home = self.homes.get(result)
        if isinstance(anchor_of(op), WindowOp):
            self.make_dense([value for value in op.operands if not self.suits_window(op, value)])
            if home and not (home.is_in_rows and is_worth_a_kernel(result, self.homes)):
                home = None
        if is_free:
            self.put(result, home)
        has_values = all(prod(static_shape(operand)) for operand in op.operands)
        if has_values and (launches := self.on_parts(op)):
            return launches
        self.make_dense(op.operands)
        if is_free:
            self.put(result, None)
        return (has_values and self.on_buffers(op)) or [self.loop_nest(op)]

    def suits_window(self, op: TensorOp, value: SSAValue) -> bool:
        weights = anchor_operands(op)[1:]
        return value not in weights and self.box(value).is_in_rows

    def on_parts(self, op: TensorOp) -> list[Launch] | None:
        """Only kernels that honour `parts`."""
        shape, result = static_shape(op.result), self.box(op.result)
        if isinstance(op, ElementwiseOp):
            boxes = [
                self.box(each).of_shape(static_shape(each), len(shape)) for each in op.operands
            ]
            chain = Chain.of(op.operands, [op], op.result)
            launch = map_launch(shape, [*boxes, result], self.target, chain)
            return [launch] if is_quick(launch, once=self.once) else None
        if isinstance(op, Moving) and (move := moved(op, self.box(op.input), result)):
            return [copy_launch(move, self.target, once=self.once)]
        anchor, has_parts = anchor_of(op), self.parts.keys() & {*op.operands, op.result}
        if not (isinstance(anchor, WindowOp) and has_parts):
            return None
        conv = anchor.conv
        if conv.input_layout.blocks or conv.result_layout.blocks or conv.batch_groups > 1:
            return None
        if not all(self.buffers[each] in self.known for each in anchor_operands(op)[1:2]):
            return None
        return self.own_kernel(op)

    def on_buffers(self, op: TensorOp) -> list[Launch] | None:
        if launches := gradient_launches(op, self.buffers, self.known, self.tuning):
            return launches
        shares = self.once and not self.tuning.winograd
        return (shares and indirect_launches(op, self.buffers, self.target)) or self.own_kernel(op)

    def own_kernel(self, op: TensorOp) -> list[Launch] | None:
        if not (pooling := Pooling.of(op, self.target, unrolled=not self.once)):
            return convolution_launches(op, self.buffers, self.known, self.tuning, self.parts)
        source, anchor = anchor_operands(op)[0], anchor_of(op)
        if isinstance(anchor, WindowOp):
            layout = anchor.conv.input_layout
            view = self.box(source).view(source, layout)
            output = placed_output(pooling.output, layout, self.parts)
            pooling = replace(pooling, source=view, output=output)
        inputs = tuple(self.buffers[value] for value in (source, *epilogue_operands(op)))
        kernel = pooling.arranged()
        return kernel and [Launch(kernel, inputs, self.buffers[op.result])]

    def loop_nest(self, op: TensorOp) -> Launch:
        nest = LoopNest.of(op)
        tables = (
            Buffer(element_of(table.type), static_shape(table.type), table.initial_value)
            for table in nest.tables
        )
        operands = (self.buffers[operand] for operand in op.operands)
        return Launch(nest, (*tables, *operands), self.buffers[op.result])

    def add(self, launch: Launch) -> None:
        launch = launch._replace(ops=self.ops)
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
