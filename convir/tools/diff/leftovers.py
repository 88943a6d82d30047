"""Memory that nothing has written. Zeros in it would hide a lost fill, so it gets other values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from convir.dialect.constants import Array
from convir.dialect.elements import Element
from convir.dialect.ops.base import TensorOp
from convir.shapes.findings import Cause
from convir.tools.diff.judging import Gap
from convir.tools.diff.pairing import apart
from convir.tools.diff.trace import Trace
from convir.tools.run.stepwise import Graph, Runner

# Of both signs and beyond the usual data, so that a maximum or a minimum shows them too.
_LEFTOVERS = (5, -7, 3, -4, 6)


class _Soiling(Runner):
    def __init__(self, graph: Graph, run: Runner) -> None:
        super().__init__()
        self._cells, self._run = graph.uninitialized, run

    def __call__(
        self, op: TensorOp, operands: Sequence[Array], element: Element | None = None
    ) -> Array:
        result = self._run(op, operands, element)
        if op.result not in self._cells:
            return result
        leftovers = np.random.default_rng(0).choice(_LEFTOVERS, result.shape)
        return np.where(self._cells[op.result], np.asarray(leftovers).astype(result.dtype), result)


def exposed(before: Trace, after: Trace, may_mend: bool) -> tuple[Trace, Trace]:
    """With leftovers if they reach the outputs of one program alone. If of both, zeros stay.

    `may_mend` says that the second may do without the memory that the first reads, as a pass may.
    """
    ours, theirs = _soiled(before), _soiled(after)
    if ours and (theirs or may_mend):
        return before, after
    return ours or before, theirs or after


def _soiled(clean: Trace) -> Trace | None:
    if not clean.graph.uninitialized:
        return None
    trace = Trace.of(clean.graph, clean.inputs, _Soiling(clean.graph, clean.run))
    return trace if any(map(apart, clean.outputs, trace.outputs)) else None


def leftover_causes(gap: Gap) -> Iterator[Cause]:
    before, after, *_ = gap.sides
    for name, trace, ops in (("first", before, gap.ops), ("second", after, gap.other_ops)):
        marks = [op for op in ops if op.result in trace.graph.uninitialized]
        if marks and isinstance(trace.run, _Soiling):
            where = (place := trace.place(marks[0])) and f", in the result of {place}"
            words = f"the {name} program reads memory that nothing has written"
            yield Cause("unwritten", words + (where or ""))


def notes_of(trace: Trace) -> list[str]:
    held = "made-up values" if isinstance(trace.run, _Soiling) else "zeros"
    return [own.replace("zeros for uninit", f"{held} for uninit") for own in trace.graph.notes]
