"""Replaces the module by the native engine's kernels, and an entry function that calls them.

The entry function takes its inputs and then its results as memrefs. It calls each kernel on all
its tasks; the engine shares them among threads, and makes the calls marked `setup` only once.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import cast

from xdsl.context import Context
from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IndexType,
    MemRefType,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.utils.hints import isa

from convir._errors import UnsupportedError
from convir.checking.pass_context import PassContext
from convir.codegen.affine import dense_strides
from convir.dialect.elements import static_shape
from convir.dialect.functions import inline_calls
from convir.frontends.registry import find_syntax
from convir.native.kernels.base import Kernel
from convir.native.planning.plan import Buffer, Launch, Plan
from convir.native.planning.planner import plan_module
from convir.native.target import find_target
from convir.passes.verify_shapes import require_valid
from convir.readers.entry import find_entry
from convir.readers.live.attributes import shape_of
from convir.readers.live.locations import error_place
from convir.readers.live.module import LiveModule, LiveOp


@dataclass(frozen=True)
class SchedulePass(ModulePass):
    name = "schedule"

    target: str = "host"
    winograd: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        target = find_target(self.target)
        require_valid(ctx, op)
        inline_calls(op)
        function = _entry(op, PassContext.of(ctx))
        try:
            plan = plan_module(ModuleOp([function.clone()]), target, winograd=self.winograd)
        except UnsupportedError as error:
            error.place = error.place or error_place(function)
            raise
        ops = _PlanWriter(plan).module(function.sym_name.data)
        for old in reversed(list(op.ops)):
            op.body.block.erase_op(old, safe_erase=False)
        op.body.block.add_ops(ops)


def _entry(module: ModuleOp, context: PassContext) -> func.FuncOp:
    """The one that `convir run` would take."""
    live = LiveModule(module, find_syntax, context.text)
    function, notes = find_entry(live, live.symbols)
    for note in notes:
        context.note(note)
    return cast(func.FuncOp, cast(LiveOp, function).op)


class _PlanWriter:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        arguments = (*plan.inputs, *plan.outputs)
        self.block = Block(arg_types=map(_type, arguments))
        self.values: dict[Buffer, SSAValue] = dict(zip(arguments, self.block.args))
        self.functions: dict[Kernel, func.FuncOp] = {}
        self.globals: list[Operation] = []
        self.allocated: list[SSAValue] = []

    def module(self, name: str) -> list[Operation]:
        for launch in self.plan.setup:
            self.call(launch).attributes["setup"] = UnitAttr()
        for launch in self.plan.launches:
            self.call(launch)
        self.block.add_ops([*map(memref.DeallocOp.get, self.allocated), func.ReturnOp()])
        entry = func.FuncOp(name, (self.block.arg_types, ()), Region(self.block))
        return [*self.globals, *self.functions.values(), entry]

    def call(self, launch: Launch) -> Operation:
        kernel = launch.kernel
        if kernel not in self.functions:
            self.functions[kernel] = kernel.function(f"{kernel.NAME}.{len(self.functions)}")
            self.functions[kernel].attributes["schedule"] = StringAttr(kernel.describe())
        function = self.functions[kernel]
        buffers = [self.viewed(each, arg.type) for each, arg in zip(launch.buffers, function.args)]
        numbers = [
            self.add(arith.ConstantOp.from_int_and_width(number, IndexType()))
            for number in (*launch.parameters, 0, kernel.tasks)
        ]
        self.block.add_op(call := func.CallOp(function.sym_name.data, [*buffers, *numbers], []))
        return call

    def viewed(self, buffer: Buffer, type_: Attribute) -> SSAValue:
        if buffer not in self.values:
            self.values[buffer] = self.define(buffer)
        value = self.values[buffer]
        if value.type == type_:
            return value
        if None in shape_of(type_):
            flat = self.viewed(buffer, MemRefType(buffer.element.storage, [prod(buffer.shape)]))
            return self.add(memref.CastOp.create(operands=[flat], result_types=[type_]))
        shape = static_shape(type_)
        return self.add(
            memref.ReinterpretCastOp.from_dynamic(value, [0], shape, dense_strides(shape), type_)
        )

    def define(self, buffer: Buffer) -> SSAValue:
        type_ = _type(buffer)
        if not isa(buffer.data, DenseIntOrFPElementsAttr):
            self.allocated.append(self.add(memref.AllocOp([], [], type_)))
            return self.allocated[-1]
        name = StringAttr(f"constant.{len(self.globals)}")
        data = DenseIntOrFPElementsAttr(
            TensorType(buffer.element.storage, buffer.shape), buffer.data.data
        )
        self.globals.append(memref.GlobalOp.get(name, type_, data, constant=UnitAttr()))
        return self.add(memref.GetGlobalOp(name.data, type_))

    def add(self, op: Operation) -> SSAValue:
        self.block.add_op(op)
        return op.results[0]


def _type(buffer: Buffer) -> MemRefType:
    return MemRefType(buffer.element.storage, buffer.shape)
