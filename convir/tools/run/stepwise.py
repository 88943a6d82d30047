"""Runs a program one op at a time, with nothing folded or fused, so that every value exists."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, prod
from urllib.parse import quote

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import ConvirError
from convir._memory import require_bytes
from convir.dialect.constants import Array, constant, constant_array, dtype_of
from convir.dialect.elements import Element, element_of, static_shape
from convir.dialect.functions import body_ops, entry_function, single_op_module
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import ArgmaxOp, MatmulOp, ReduceOp, SoftmaxOp
from convir.dialect.ops.selection import GatherOp
from convir.dialect.xdsl_private import without_implicit_builder
from convir.importer.module import Imported
from convir.readers.protocol import Op
from convir.shapes.arithmetic import ceil_div
from convir.tools.run.compile import Options, build
from convir.tools.run.duration import announce
from convir.tools.run.kernel import Kernel
from convir.tools.run.naming import POSITIONAL
from convir.tools.run.npz import numbered
from convir.tools.run.parameter import Parameter
from convir.tools.run.program import Program

# Below these, the interpreter is done before the native engine has compiled.
_SHORT_SUM = 100
_FEW_TERMS = 1 << 20
_FEW_STEPS = 300


def reduction_size(op: TensorOp) -> int:
    """How many values each element of the result combines."""
    if isinstance(op, ConvolutionOp):
        geometry = op.geometry
        taps = (
            ceil_div(axis.kernel, axis.stride) if geometry.transposed else axis.kernel
            for axis in geometry.axes
        )
        return geometry.input_channels // geometry.groups * prod(taps)
    if isinstance(op, PoolOp):
        return prod(axis.kernel for axis in op.geometry.axes)
    if isinstance(op, MatmulOp):
        return static_shape(op.lhs)[-1]
    if isinstance(op, ReduceOp):
        return prod(static_shape(op.input)[axis] for axis in op.rule.over)
    return static_shape(op.input)[op.along] if isinstance(op, ArgmaxOp | SoftmaxOp) else 1


def multiply_adds(op: TensorOp) -> int:
    return reduction_size(op) * prod(static_shape(op.result))


def downstream(values: Iterable[SSAValue], ops: Iterable[TensorOp]) -> set[SSAValue]:
    """These values, and the results of `ops` that depend on them."""
    reached = set(values)
    for op in ops:
        if not reached.isdisjoint(op.operands):
            reached.add(op.result)
    return reached


def upstream(value: SSAValue, known: Container[SSAValue] = ()) -> set[SSAValue]:
    """This value and all that it is computed from, back to the `known` ones."""
    reached, pending = {value}, [value]
    for current in pending:  # The list grows as it is walked.
        if current not in known and isinstance(op := current.owner, TensorOp):
            pending += set(op.operands) - reached
            reached.update(op.operands)
    return reached


@dataclass
class _Compiled:
    kernel: Kernel
    seconds: float
    calls_left: float
    """Until the native engine takes over."""


class Runner:
    """Keeps what it compiles. Without `options`, it picks the engine that is done sooner."""

    def __init__(self, options: Options | None = None) -> None:
        self._options = options
        self._kernels: dict[object, _Compiled] = {}

    def __call__(
        self, op: TensorOp, operands: Sequence[Array], element: Element | None = None
    ) -> Array:
        """The operands and the result may have other elements than the op's own."""
        compiled = self._compiled(op, operands, element or element_of(op.result))
        compiled.calls_left -= 1
        return compiled.kernel(*operands)

    def seconds(self, op: TensorOp) -> float:
        """How long a call takes, roughly. The op is compiled for that, but not run."""
        operands = [
            np.broadcast_to(np.zeros((), dtype_of(element_of(value))), static_shape(value))
            for value in op.operands
        ]
        return self._compiled(op, operands, element_of(op.result)).seconds

    def _compiled(self, op: TensorOp, operands: Sequence[Array], element: Element) -> _Compiled:
        parameters = tuple(Parameter(array.shape, array.dtype) for array in operands)
        key = op.name, frozenset(op.properties.items()), parameters, op.result.type, element
        known = self._kernels.get(key)
        if known is None or known.calls_left <= 0:
            calls = 0 if known or self._options else _calls_to_interpret(op)
            options = self._options or Options("interpreter" if calls else "native", once=True)
            executable = build(single_op_module(op, operands, element), options)
            kernel = Kernel(parameters, lambda _: executable)
            known = self._kernels[key] = _Compiled(kernel, executable.seconds, calls or inf)
        return known


def _calls_to_interpret(op: TensorOp) -> int:
    """After so many, the interpreter has taken as long as compiling does."""
    count = max(reduction_size(op), 1)
    if count > _SHORT_SUM:
        return 0
    return min(_FEW_STEPS // count, _FEW_TERMS // max(multiply_adds(op), 1))


class Graph:
    """A program bound to its inputs, with the names and the source ops of its values."""

    def __init__(
        self,
        program: Program,
        inputs: Sequence[Array],
        on_seeded: Callable[[Array], Array] = np.asarray,
    ) -> None:
        """`on_seeded` may give other values for each elided constant."""
        self._program, self._shapes = program, [array.shape for array in inputs]
        self._has_seeded = False
        imported = self._imported(lambda array: on_seeded(self._noticed(array)))
        function = entry_function(imported.module)
        body, self.outputs = body_ops(function)
        folded = _folded_constants(imported)
        body = self._body = [*folded.values(), *body]
        self.inputs: Sequence[SSAValue] = function.args
        self.file = program.module.file
        self.notes, self.uninitialized = imported.notes, imported.uninitialized
        self.inexact = imported.inexact
        self.ops = [op for op in body if isinstance(op, TensorOp)]
        self.order: dict[SSAValue, int] = {op.result: at for at, op in enumerate(self.ops)}
        self.given: dict[SSAValue, Array] = dict(zip(function.args, inputs))
        """The inputs and the constants."""
        for value in (result for op in body for result in op.results):
            if (array := constant_array(value)) is not None:
                self.given[value] = array
        self.sources: dict[Operation, Op] = {
            op: own.source for own in imported.steps for op in own.ops
        }
        self.assumptions = {op: own.assumptions for own in imported.steps for op in own.ops}
        """Why an op may not compute what its source does on a right device."""
        self.names: dict[str, SSAValue] = {name: op.results[0] for name, op in folded.items()}
        """The values folded from constants, the others in order, and then the outputs."""
        self.names |= {
            _array_name(name): value
            for own in imported.steps
            for name, value in own.results.items()
        }
        self.names |= numbered("output", self.outputs)
        self.saved = {_array_name(name): own for name, own in imported.unfinished.items()}
        """Those, and the tensors in whose unwritten cells a device may have anything."""
        self.saved |= self.names
        values = (op.result for op in self.ops)
        sizes = (prod(static_shape(value)) * element_of(value).bits // 8 for value in values)
        require_bytes(sum(sizes), "the values of all ops")

    @cached_property
    def fixed_indices(self) -> set[SSAValue]:
        """The indices of gathers that depend on no input, and all that they are computed from."""
        varying = downstream(self.inputs, self.ops)
        indices = (op.operands[1] for op in self.ops if isinstance(op, GatherOp))
        return {own for index in indices if index not in varying for own in upstream(index)}

    def evaluate(self, run: Runner) -> dict[SSAValue, Array]:
        values = dict(self.given)
        for op in self.ops:
            values[op.result] = run(op, [values[operand] for operand in op.operands])
        return values

    def seeded(self) -> set[SSAValue]:
        """The constants, and the ops' results, that hold values made up for elided constants.

        Importers fold constants into others and into attributes. So the program is imported
        again with other stand-ins, and whatever then differs is made up.
        """
        if not self._has_seeded:
            return set()
        try:
            altered = self._imported(_altered)
            body, _ = body_ops(entry_function(altered.module))
            others = [*_folded_constants(altered).values(), *body]
        except ConvirError:
            others = []
        pairs = list(zip(self._body, others))
        if len(others) != len(self._body) or any(op.name != other.name for op, other in pairs):
            return {result for op in self._body for result in op.results}
        return {op.results[0] for op, other in pairs if op.properties != other.properties}

    def source_names(self) -> set[str]:
        """The names of all the source's values: of constants, arguments and dead ops too."""
        ops = self._program.module.walk()
        values = (value for op in ops for value in (*op.arguments, *op.operands, *op.results))
        return {_array_name(value.name) for value in values}

    def _imported(self, on_seeded: Callable[[Array], Array]) -> Imported:
        return self._program.imported(self._shapes, on_seeded)

    def _noticed(self, array: Array) -> Array:
        self._has_seeded = True
        return array


def _folded_constants(imported: Imported) -> dict[str, Operation]:
    """By their arrays' names, the folded values that the module itself no longer has."""
    kept = {name for own in imported.steps for name in own.results}
    with without_implicit_builder():
        return {
            _array_name(name): constant(array)
            for name, array in imported.folded.items()
            if name not in kept
        }


def _altered(array: Array) -> Array:
    if array.dtype.kind in "iub":
        return np.asarray(array ^ np.ones((), array.dtype))
    return np.asarray(array * 1.5, array.dtype)


def every_value(
    program: Program, inputs: Sequence[Array], options: Options
) -> tuple[dict[str, Array], Sequence[str]]:
    """By name, and what had to be assumed."""
    graph = Graph(program, inputs)
    run, seconds = Runner(options._replace(progress=None)), 0.0
    for done, op in enumerate(graph.ops, 1):
        seconds += run.seconds(op)
        if options.progress:
            options.progress(done, len(graph.ops))
    announce(seconds)
    values = graph.evaluate(run)
    return {name: values[value] for name, value in graph.saved.items()}, graph.notes


def _array_name(name: str) -> str:
    """The value's own name, unless that is an input's or output's, or unsafe in a zip file."""
    if not name.isprintable() or ".." in name.split("/") or "\\" in name:
        name = quote(name, safe="", errors="backslashreplace").replace("..", "%2E%2E")
    return f"%{name}" if POSITIONAL.fullmatch(name) else name
