"""One run of one program, with every value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.ops.shaping import ReshapeOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.readers.protocol import place_of
from convir.tools.run.stepwise import Graph, Runner, downstream, upstream

Move = ReshapeOp | TransposeOp
Layer = WindowOp | MatmulOp


class Trace(NamedTuple):
    graph: Graph
    run: Runner
    values: Mapping[SSAValue, Array]
    varying: Set[SSAValue]
    """What depends on the inputs. In a program that has none, every value counts."""

    @staticmethod
    def of(graph: Graph, inputs: Sequence[Array], run: Runner) -> Trace:
        values = graph.given | dict(zip(graph.inputs, inputs))
        for op in graph.ops:
            values[op.result] = run(op, [values[operand] for operand in op.operands])
        return Trace(graph, run, values, downstream(graph.inputs or graph.given, graph.ops))

    @property
    def inputs(self) -> list[Array]:
        return [self.values[value] for value in self.graph.inputs]

    @property
    def outputs(self) -> list[Array]:
        return [self.values[value] for value in self.graph.outputs]

    def steps(
        self, value: SSAValue, array: Array, changed: dict[SSAValue, Array]
    ) -> Iterable[TensorOp]:
        """Goes on from another array for one value, and puts each new result in `changed`."""
        changed[value] = array
        for op in self.graph.ops[self.graph.order.get(value, -1) + 1 :]:
            if not changed.keys().isdisjoint(op.operands):
                operands = [changed.get(own, self.values[own]) for own in op.operands]
                changed[op.result] = self.run(op, operands)
                yield op

    def replaced(self, value: SSAValue, array: Array) -> Trace:
        changed: dict[SSAValue, Array] = {}
        list(self.steps(value, array, changed))
        return self._replace(values={**self.values, **changed})

    def idles(self, op: TensorOp) -> bool:
        """Whether it leaves these values as they are, as adding zeros does."""
        result = self.values[op.result]
        return any(np.array_equal(self.values[own], result) for own in op.operands)

    def active(self, ops: Iterable[TensorOp], with_moves: bool = False) -> list[TensorOp]:
        """Those that do something to the data."""
        ops = [op for op in ops if op.result in self.varying]
        return [op for op in ops if (with_moves or not isinstance(op, Move)) and not self.idles(op)]

    def place(self, op: TensorOp) -> str | None:
        """In words. None for an op of another program."""
        source = self.graph.sources.get(op)
        if source is None:
            return None
        return f"'{source.name}' at {place_of(self.graph.file, source.position)}"

    def between(self, known: Mapping[SSAValue, object], value: SSAValue) -> list[TensorOp]:
        """The ops that lead to a value from the known ones before it."""
        order, needed = self.graph.order, upstream(value, known.keys() - {value})
        places = (
            order[own] for own in needed if own in order and (own is value or own not in known)
        )
        return [self.graph.ops[at] for at in sorted(places)]


def unmoved(value: SSAValue) -> SSAValue:
    """The value before its reshapes and transposes."""
    while isinstance(op := value.owner, Move):
        value = op.input
    return value


def layer_count(ops: Iterable[TensorOp]) -> int:
    return sum(isinstance(op, Layer) for op in ops)
