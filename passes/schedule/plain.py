"""Kernels for ops with no schedule of their own, so that tuning never decides what runs."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import IndexType, IntegerAttr, ModuleOp, StringAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from convir.dialect.base import TensorOp
from convir.dialect.elements import Element, element_of, static_shape
from convir.passes.lower_to_loops import lower_op
from convir.passes.schedule.code import Code
from convir.passes.schedule.plan import Buffer, Kernel, WrittenKernel


@dataclass(frozen=True)
class LoopNest(Kernel):
    """The op as `lower-to-loops` has it. It takes the op's tables, its operands and its result.

    If it is one parallel loop, the tasks are the iterations of the first axis that has several.
    """

    signature: Hashable
    op: TensorOp = field(compare=False)

    NAME = "loops"
    VECTORISED = False

    @property
    def tables(self) -> list[Buffer]:
        tables = (op for op in self._module.ops if isinstance(op, memref.GlobalOp))
        return [
            Buffer(element_of(op.type), static_shape(op.type), op.initial_value) for op in tables
        ]

    @property
    def tasks(self) -> int:
        shared = _shared_axis(self._function.body.block)
        return 1 if shared is None else _trips(shared[0].upperBound[shared[1]])

    @cached_property
    def cycles(self) -> float:  # pyright: ignore[reportIncompatibleMethodOverride]
        return _work(self._function) / 8

    def describe(self) -> str:
        return f"the loop nest of {self.op.name}"

    def function(self, name: str) -> func.FuncOp:
        function = self._function.clone()
        block = function.body.block
        shared = _shared_axis(block)
        fetches = [op for op in block.ops if isinstance(op, memref.GetGlobalOp)]
        for at, fetch in enumerate(fetches):
            Rewriter.replace_op(fetch, [], [block.insert_arg(fetch.memref.type, at)])
        begin, end = (block.insert_arg(IndexType(), len(block.args)) for _ in range(2))
        if shared is not None:
            loop, axis = shared
            loop.operands[axis], loop.operands[len(loop.lowerBound) + axis] = begin, end
        function.update_function_type()
        function.sym_name, function.sym_visibility = StringAttr(name), StringAttr("private")
        return function

    @cached_property
    def _module(self) -> ModuleOp:
        return lower_op(self.op)

    @property
    def _function(self) -> func.FuncOp:
        return next(op for op in self._module.ops if isinstance(op, func.FuncOp))


def _shared_axis(block: Block) -> tuple[scf.ParallelOp, int] | None:
    effects = [
        op for op in block.ops if op.regions or isinstance(op, memref.AllocOp | memref.StoreOp)
    ]
    if len(effects) != 1 or not isinstance(loop := effects[0], scf.ParallelOp):
        return None
    return next(((loop, at) for at, size in enumerate(loop.upperBound) if _trips(size) > 1), None)


def _trips(bound: SSAValue) -> int:
    owner = bound.owner
    if isinstance(owner, arith.ConstantOp) and isinstance(owner.value, IntegerAttr):
        return owner.value.value.data
    return 1


def _work(op: Operation) -> int:
    """How many ops run."""
    bounds = op.upperBound if isinstance(op, scf.ParallelOp) else ()
    bounds = (op.ub,) if isinstance(op, scf.ForOp) else bounds
    inner = (each for region in op.regions for block in region.blocks for each in block.ops)
    return 1 + prod(map(_trips, bounds)) * sum(map(_work, inner))


@dataclass(frozen=True)
class Copy(WrittenKernel):
    """For a result that is an input, a constant or another result."""

    element: Element
    size: int

    NAME = "copy"
    VECTORISED = False

    @property
    def tasks(self) -> int:
        return self.size

    @property
    def cycles(self) -> float:
        return self.size / 4

    def write(self, code: Code) -> None:
        source, copy = (code.buffer(name, self.element, self.size) for name in ("source", "copy"))
        with code.loop(*code.task_range(), "index") as index:
            code.store(code.load(source, index), copy, index)
