"""Translates one kernel in one walk: its control flow, memory accesses and vector ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, cast

from xdsl.dialects import func, memref, scf, vector
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Block, Operation, SSAValue

from convir._errors import UnsupportedError
from convir.codegen.affine import round_up
from convir.codegen.trip_counts import ceiling, most_trips, op_count
from convir.native.kernels.base import Kernel
from convir.native.kernels.ops import DotOp, PrefetchOp
from convir.native.llvm import arithmetic, dots
from convir.native.llvm.arithmetic import type_of
from convir.native.llvm.writer import I32, INDEX, POINTER, Type, Value, Writer, literal
from convir.native.target import CACHE_LINE, Cpu
from convir.shapes.arithmetic import ceil_div

ENTRY = "kernel"
"""The one symbol of every object: `(addresses, arguments, begin, end, scratch, stop)`.

The last two parameters of a kernel are its range of tasks. `arguments` has one integer for each
of the others: an index's value, or the place in `addresses` where a buffer's address stands.
A stoppable kernel soon returns, unfinished, once the integer at `stop` is not zero.
"""

_ARITHMETIC = ("arith.", "math.", "vector.fma", "vector.bitcast")

_OPS_BETWEEN_LOOKS = 1 << 20
"""At the `stop` flag."""

_OPS_WORTH_A_LOOK = 1 << 10
"""So long a body looks every time, which leaves it the registers of one more loop."""

_Iterate: TypeAlias = Callable[[list[Value]], list[Value]]
"""Writes a loop's body: takes the index and the carried values, and gives the next ones."""


class Translation(NamedTuple):
    text: str
    scratch_bytes: int
    """What the kernel's `memref.alloc` ops need, for each thread."""


def translate(kernel: Kernel, cpu: Cpu, *, stoppable: bool = False) -> Translation:
    return _Translator(cpu, kernel.VECTORISED, stoppable).function(kernel.function(ENTRY))


class _Translator:
    def __init__(self, cpu: Cpu, vectorised: bool, stoppable: bool) -> None:
        self.out = Writer(cpu)
        self.vectorised, self.stoppable = vectorised, stoppable
        self.values: dict[SSAValue, Value] = {}
        self.scratch_bytes = 0

    def function(self, kernel: func.FuncOp) -> Translation:
        body = kernel.body.block
        for at, argument in enumerate(body.args):
            type_ = POINTER if isinstance(argument.type, MemRefType) else INDEX
            self.values[argument] = Value(type_, f"%p{at}")
        parameters = [self.values[argument] for argument in body.args]
        self.block(body)
        declared = [
            f"ptr noalias {each.name}" if each.type == POINTER else str(each) for each in parameters
        ]
        declared += ["ptr noalias %scratch", "ptr %stop"]
        lines = [
            f"define internal void @body({', '.join(declared)}) #0 {{",
            "entry:",
            *self.out.lines,
            "  br label %return",
            "return:",
            "  ret void",
            "}",
            *self.entry([parameter.type for parameter in parameters[:-2]]),
            *self.out.declarations.values(),
            'attributes #0 = { nounwind "prefer-vector-width"="512" }',
        ]
        return Translation("\n".join(lines), self.scratch_bytes)

    def entry(self, types: list[Type]) -> list[str]:
        out = Writer(self.out.cpu)
        passed: list[Value] = []
        for at, type_ in enumerate(types):
            place = out.value(POINTER, f"getelementptr i64, ptr %arguments, i64 {at}")
            value = out.value(INDEX, f"load i64, {place}")
            if type_ == POINTER:
                place = out.value(POINTER, f"getelementptr ptr, ptr %addresses, {value}")
                value = out.value(POINTER, f"load ptr, {place}")
            passed.append(value)
        rest = "i64 %begin, i64 %end, ptr %scratch, ptr %stop"
        return [
            f"define void @{ENTRY}(ptr %addresses, ptr %arguments, {rest}) #0 {{",
            *out.lines,
            f"  call void @body({', '.join([*map(str, passed), rest])})",
            "  ret void",
            "}",
        ]

    def block(self, block: Block) -> list[Value]:
        """Returns what the block yields."""
        for op in block.ops:
            operands = [self.values[operand] for operand in op.operands]
            if op.next_op is None:
                return operands
            if op.name.startswith(_ARITHMETIC):
                self.values[op.results[0]] = arithmetic.compute(self.out, op, operands)
            else:
                self.values.update(zip(op.results, self.operation(op, operands)))
        return []

    def operation(self, op: Operation, operands: list[Value]) -> Sequence[Value]:
        out = self.out
        match op:
            case vector.LoadOp() | memref.LoadOp():
                address, alignment = self.address(op.operands[0], operands[1:])
                # Bytes that are only wanted as a word are loaded as one, or LLVM would unpack them.
                user = op.results[0].get_user_of_unique_use()
                type_ = type_of(
                    (user if isinstance(user, vector.BitcastOp) else op).results[0].type
                )
                return [out.load(type_, address, alignment)]
            case vector.StoreOp() | memref.StoreOp():
                out.store(operands[0], *self.address(op.operands[1], operands[2:]))
                return []
            case vector.BroadcastOp():
                return [self.broadcast(operands[0], type_of(op.vector.type))]
            case vector.ShuffleOp():
                return [out.shuffle(operands[0], operands[1], op.mask.get_values())]
            case DotOp():
                return [dots.dot(out, *operands, unsigned=op.unsigned is not None)]
            case PrefetchOp():
                address, _ = self.address(op.buffer, operands[1:])
                read, cache, data = (literal(I32, flag) for flag in (0, 3 if op.near else 2, 1))
                out.do(out.call_text("void", "llvm.prefetch.p0", address, read, cache, data))
                return []
            case memref.AllocOp():
                return [self.allocate(_memref_type(op.results[0]))]
            case memref.DeallocOp():
                return []
            case scf.ForOp():
                return self.for_loop(op, operands)
            case scf.ParallelOp():
                self.parallel_loop(op, 0)
                return []
            case scf.IfOp():
                return self.branch(op, operands[0])
            case _:
                raise UnsupportedError(f"the native engine cannot translate '{op.name}'")

    def address(self, buffer: SSAValue, indices: list[Value]) -> tuple[Value, int]:
        """An element's address, and the alignment that is certain: the element's own."""
        type_ = _memref_type(buffer)
        element = type_of(type_.element_type)
        offset = indices[0] if indices else literal(INDEX, 0)
        for size, index in zip(type_.get_shape()[1:], indices[1:]):
            offset = self.out.binary("add nsw", self.out.binary("mul nsw", offset, size), index)
        instruction = f"getelementptr {element}, {self.values[buffer]}, {offset}"
        return self.out.value(POINTER, instruction), _bytes(element)

    def allocate(self, type_: MemRefType) -> Value:
        address = self.out.value(
            POINTER, f"getelementptr i8, ptr %scratch, i64 {self.scratch_bytes}"
        )
        size = math.prod(type_.get_shape()) * _bytes(type_of(type_.element_type))
        self.scratch_bytes += round_up(size, CACHE_LINE)
        return address

    def broadcast(self, scalar: Value, type_: Type) -> Value:
        if scalar.type.lanes is None:
            single = Type(type_.element, 1)
            scalar = self.out.value(single, f"insertelement {single} poison, {scalar}, i32 0")
        return self.out.shuffle(scalar, scalar, [0] * (type_.lanes or 1))

    def for_loop(self, op: scf.ForOp, operands: list[Value]) -> list[Value]:
        body = op.body.block

        def iterate(arguments: list[Value]) -> list[Value]:
            self.values.update(zip(body.args, arguments))
            if self.vectorised and not op.results:
                # Half of LLVM's time would go into strength reduction that only the loops of sums
                # gain from, so the others' indices are hidden from it.
                copy = self.out.binary("xor", arguments[0], 0)
                self.values[body.args[0]] = self.out.value(INDEX, f"freeze {copy}")
            return self.block(body)

        return self.watchful_loop(operands[:3], operands[3:], iterate, body, [op.ub])

    def parallel_loop(self, op: scf.ParallelOp, depth: int) -> list[Value]:
        """Within one task, parallel loops run in order."""
        body = op.body.block
        if depth == len(body.args):
            return self.block(body)

        def iterate(arguments: list[Value]) -> list[Value]:
            self.values[body.args[depth]] = arguments[0]
            return self.parallel_loop(op, depth + 1)

        range_ = [self.values[each[depth]] for each in (op.lowerBound, op.upperBound, op.step)]
        return self.watchful_loop(range_, [], iterate, body, op.upperBound[depth:])

    def watchful_loop(
        self,
        range_: list[Value],
        initial: list[Value],
        iterate: _Iterate,
        body: Block,
        bounds: Sequence[SSAValue],
    ) -> list[Value]:
        """A long loop of a stoppable kernel runs in stretches, with a look at the flag before
        each, so that its own body stays as it is. `bounds` are its own and those down to `body`."""
        out, (low, high, step) = self.out, range_
        if not self.stoppable:
            return self.loop(low, high, step, initial, iterate)
        trips, *inner = (max(ceiling(bound), 1) for bound in bounds)
        ops = math.prod(inner) * op_count(body, most_trips)
        if trips * ops <= _OPS_BETWEEN_LOOKS:
            return self.loop(low, high, step, initial, iterate)
        length = 1 if ops >= _OPS_WORTH_A_LOOK else max(int(_OPS_BETWEEN_LOOKS / ops), 1)
        stride = out.binary("mul nsw", step, length)

        def stretch(arguments: list[Value]) -> list[Value]:
            stop, onward = out.value(INDEX, "load volatile i64, ptr %stop"), out.fresh("onward")
            out.do(f"br {out.compare('eq', stop, 0)}, label %{onward}, label %return")
            out.begin(onward)
            if length == 1:
                return iterate(arguments)
            first, *carried = arguments
            end = out.intrinsic("smin", out.binary("add nsw", first, stride), high)
            return self.loop(first, end, step, carried, iterate)

        return self.loop(low, high, stride, initial, stretch)

    def loop(
        self, low: Value, high: Value, step: Value, initial: list[Value], iterate: _Iterate
    ) -> list[Value]:
        """Tests at the bottom, since no later pass is there to rotate the loop."""
        out = self.out
        before, body, after = out.block, out.fresh("loop"), out.fresh("after")
        out.do(f"br {out.compare('slt', low, high)}, label %{body}, label %{after}")
        out.begin(body)
        header = len(out.lines)
        carried = [Value(value.type, out.fresh("%v")) for value in (low, *initial)]
        yielded = iterate(carried)
        following = out.binary("add nsw", carried[0], step)
        out.do(f"br {out.compare('slt', following, high)}, label %{body}, label %{after}")
        latch = out.block
        out.lines[header:header] = [
            f"  {value.name} = {_phi(first, before, later, latch)}"
            for value, first, later in zip(carried, (low, *initial), (following, *yielded))
        ]
        out.begin(after)
        return [out.value(a.type, _phi(a, before, b, latch)) for a, b in zip(initial, yielded)]

    def branch(self, op: scf.IfOp, condition: Value) -> list[Value]:
        out = self.out
        then, otherwise, after = out.fresh("then"), out.fresh("else"), out.fresh("after")
        out.do(f"br {condition}, label %{then}, label %{otherwise}")
        results: list[list[Value]] = []
        ends: list[str] = []
        for label, region in ((then, op.true_region), (otherwise, op.false_region)):
            out.begin(label)
            results.append(self.block(region.block) if region.blocks else [])
            ends.append(out.block)
            out.do(f"br label %{after}")
        out.begin(after)
        return [out.value(a.type, _phi(a, ends[0], b, ends[1])) for a, b in zip(*results)]


def _phi(first: Value, first_block: str, second: Value, second_block: str) -> str:
    return f"phi {first.type} [{first.name}, %{first_block}], [{second.name}, %{second_block}]"


def _memref_type(buffer: SSAValue) -> MemRefType:
    return cast(MemRefType, buffer.type)


def _bytes(element: Type) -> int:
    return ceil_div(element.bits, 8)
