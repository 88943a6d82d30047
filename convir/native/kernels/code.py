"""The vocabulary that kernels are written in: loops, indices, and vectors in flat buffers."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

from xdsl.dialects import arith, func, memref, scf, vector
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerAttr,
    MemRefType,
    UnitAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from convir.codegen.affine import Affine, Index, affine
from convir.codegen.emitter import Emitter
from convir.codegen.loops import INDEX, Condition, LoopEmitter
from convir.dialect.elements import Element
from convir.native.kernels.ops import ON_VECTORS, PrefetchOp

_Case = TypeVar("_Case")


class Code(LoopEmitter[Affine]):
    """Writes one kernel. As an emitter it computes on scalars; `vectors` gives one for vectors.

    A kernel declares its buffers, then its parameters, and last its range of tasks.
    """

    def __init__(self) -> None:
        super().__init__(Block())
        self._constant_ops: list[Operation] = []
        self._known: dict[Hashable, SSAValue] = {}
        """The index ops that dominate the current block."""
        self._vector_types: dict[tuple[Attribute, int], VectorType] = {}
        self._emitters: dict[int, Emitter] = {}
        self._origins: dict[SSAValue, int] = {}

    def function(self, name: str) -> func.FuncOp:
        self.entry.add_op(end := func.ReturnOp())
        self.entry.insert_ops_before(self._constant_ops, self.entry.first_op or end)
        signature = (self.entry.arg_types, ())
        return func.FuncOp(name, signature, Region(self.entry), "private")

    def hoist(self, op: Operation) -> None:
        self._constant_ops.append(op)

    def vectors(self, lanes: int) -> Emitter:
        if lanes not in self._emitters:
            self._emitters[lanes] = _Vectors(self, lanes)
        return self._emitters[lanes]

    def vector_type(self, element: Attribute, lanes: int) -> VectorType:
        if (element, lanes) not in self._vector_types:
            self._vector_types[element, lanes] = VectorType(element, [lanes])
        return self._vector_types[element, lanes]

    # Declarations

    def buffer(self, name: str, element: Element, size: int, origin: int = 0) -> SSAValue:
        """Its indices count from `origin`."""
        buffer = self._argument(name, MemRefType(element.storage, [size]))
        self._origins[buffer] = origin
        return buffer

    def parameter(self, name: str) -> Index:
        return self.unknown(self._argument(name, INDEX))

    def task_range(self) -> tuple[Index, Index]:
        return self.parameter("begin"), self.parameter("end")

    def scratch(self, name: str, element: Element, size: int) -> SSAValue:
        """Memory of the running thread's own, with undefined content."""
        op = memref.AllocOp([], [], MemRefType(element.storage, [size]))
        self.insert(op)
        op.memref.name_hint = name
        return op.memref

    # Indices

    def value(self, index: Index) -> SSAValue:
        if isinstance(index, int):
            return self.index_constant(index)
        terms = [
            value if factor == 1 else self._index_op(arith.MuliOp, value, self.value(factor))
            for value, factor in index.terms.items()
        ]
        total, *others = terms + ([self.value(index.constant)] if index.constant else [])
        for term in others:
            total = self._index_op(arith.AddiOp, total, term)
        return total

    def unknown(self, value: SSAValue) -> Affine:
        return Affine({value: 1})

    def known_difference(self, left: Index, right: Index) -> int | None:
        return difference if isinstance(difference := left - right, int) else None

    def combine(self, kind: type[Operation], left: Index, right: Index) -> Affine:
        return self.unknown(self._index_op(kind, self.value(left), self.value(right)))

    def divide(self, index: Index, divisor: int) -> tuple[Index, Index]:
        """The quotient and remainder of an index that is not negative."""
        if isinstance(index, int):
            return divmod(index, divisor)
        if any(factor % divisor for factor in index.terms.values()):
            quotient = self.combine(arith.DivUIOp, index, divisor)
            return quotient, self.combine(arith.RemUIOp, index, divisor)
        terms = {value: factor // divisor for value, factor in index.terms.items()}
        return affine(terms, index.constant // divisor), index.constant % divisor

    def quotient(self, index: Index, divisor: int) -> Index:
        if isinstance(index, int) or not any(each % divisor for each in index.terms.values()):
            return self.divide(index, divisor)[0]
        return self.combine(arith.DivUIOp, index, divisor)

    def steps_to_reach(self, distance: Index, step: int) -> Index:
        """How many steps cover a distance; none if it is negative."""
        return self.quotient(self.larger(distance, 0) + (step - 1), step)

    def unflatten(self, index: Index, sizes: Sequence[int]) -> list[Index]:
        """The position that a row-major index stands for."""
        position: list[Index] = [0] * len(sizes)
        axes = [axis for axis, size in enumerate(sizes) if size > 1]
        for axis in reversed(axes[1:]):
            index, position[axis] = self.divide(index, sizes[axis])
        if axes:
            position[axes[0]] = index
        return position

    def negate(self, condition: Condition) -> Condition:
        if isinstance(condition, bool):
            return not condition
        return self.apply(arith.XOrIOp, condition, self._flag(True))

    # Control

    @contextmanager
    def loop(self, low: Index, high: Index, name: str) -> Generator[Index]:
        """A loop of one iteration is only its body."""
        if high - low == 1:
            yield low
            return
        body = self.for_op(low, high, [], name).body.block
        with self.inside(body):
            yield self.unknown(body.args[0])
        body.add_op(scf.YieldOp.create())

    def pieces(self, total: int, length: int, name: str) -> Iterator[tuple[Index, int]]:
        """A loop over whole pieces, and then the rest: yields a start and a length for each."""
        whole, rest = divmod(total, length)
        if whole:
            with self.loop(0, whole, name) as piece:
                yield piece * length, length
        if rest:
            yield total - rest, rest

    @contextmanager
    def when(self, condition: Condition) -> Generator[None]:
        if condition is True:
            yield
            return
        body = Block()
        self.insert(scf.IfOp(condition or self._flag(False), [], Region(body)))
        with self.inside(body):
            yield
        body.add_op(scf.YieldOp.create())

    @contextmanager
    def inside(self, block: Block) -> Generator[None]:
        known, self._known = self._known, dict(self._known)
        with super().inside(block):
            yield
        self._known = known

    def cases(self, index: Index, cases: Sequence[tuple[range, _Case]]) -> Iterator[_Case]:
        """A branch for each range, of which one holds the index."""
        for indices, case in cases:
            holds = len(cases) == 1 or self.bounds_check(index - indices.start, len(indices))
            with self.when(holds):
                yield case

    # Memory and vectors

    def load(self, buffer: SSAValue, index: Index, lanes: int | None = None) -> SSAValue:
        element = cast(MemRefType, buffer.type).element_type
        if lanes is None:
            return self.create(memref.LoadOp, [buffer, self._place(buffer, index)], element)
        type_ = self.vector_type(element, lanes)
        return self.create(vector.LoadOp, [buffer, self._place(buffer, index)], type_)

    def store(self, value: SSAValue, buffer: SSAValue, index: Index) -> None:
        kind = vector.StoreOp if type(value.type) is VectorType else memref.StoreOp
        self.insert(kind.create(operands=[value, buffer, self._place(buffer, index)]))

    def prefetch(self, buffer: SSAValue, index: Index, *, near: bool = False) -> None:
        properties = {"near": UnitAttr()} if near else {}
        operands = [buffer, self._place(buffer, index)]
        self.insert(PrefetchOp.create(operands=operands, properties=properties))

    def splat(self, value: SSAValue, lanes: int) -> SSAValue:
        """Of a scalar, or a vector of one lane."""
        element = _vector(value).element_type if type(value.type) is VectorType else value.type
        return self.create(vector.BroadcastOp, [value], self.vector_type(element, lanes))

    def shuffle(self, first: SSAValue, second: SSAValue, picks: Sequence[int]) -> SSAValue:
        """Picks count through the lanes of `first` and on into those of `second`."""
        if list(picks) == list(range(lanes_of(first))):
            return first
        type_ = self.vector_type(_vector(first).element_type, len(picks))
        mask = DenseArrayBase.from_list(i64, picks)
        return self.create(vector.ShuffleOp, [first, second], type_, {"mask": mask})

    def reinterpret(self, value: SSAValue, element: Element, lanes: int) -> SSAValue:
        return self.create(vector.BitcastOp, [value], self.vector_type(element.storage, lanes))

    def _place(self, buffer: SSAValue, index: Index) -> SSAValue:
        origin = self._origins.get(buffer)
        return self.value(index + origin if origin else index)

    def _argument(self, name: str, type_: Attribute) -> SSAValue:
        argument = self.entry.insert_arg(type_, len(self.entry.args))
        argument.name_hint = name
        return argument

    def _flag(self, truth: bool) -> SSAValue:
        return self.create(arith.ConstantOp, (), i1, {"value": IntegerAttr.from_bool(truth)})

    def _index_op(self, kind: type[Operation], left: SSAValue, right: SSAValue) -> SSAValue:
        key = (kind, left, right)
        if key not in self._known:
            self._known[key] = self.create(kind, [left, right], INDEX)
        return self._known[key]


class _Vectors(Emitter):
    def __init__(self, code: Code, lanes: int) -> None:
        super().__init__(lanes)
        self._code = code
        self._lanes = lanes
        self._constants: dict[tuple[str, str], SSAValue] = {}

    def create(
        self,
        kind: type[Operation],
        operands: Sequence[SSAValue],
        result: Attribute,
        properties: Mapping[str, Attribute] | None = None,
    ) -> SSAValue:
        return self._code.create(ON_VECTORS.get(kind, kind), operands, result, properties)

    def type(self, scalar: Attribute) -> Attribute:
        return self._code.vector_type(scalar, self._lanes)

    def constant(self, value: float, element: Element) -> SSAValue:
        key = (repr(value), element.name)  # 0.0 and -0.0 are equal as numbers.
        if key not in self._constants:
            self._constants[key] = super().constant(value, element)
        return self._constants[key]


def lanes_of(value: SSAValue) -> int:
    return _vector(value).shape.data[0].data


def _vector(value: SSAValue) -> VectorType:
    return cast(VectorType, value.type)
