"""The verdict on two runs, and on demand its explanation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.ops.base import TensorOp
from convir.readers.protocol import place_of
from convir.tools.compare.agreement import Agreement
from convir.tools.compare.causes.search import Search
from convir.tools.compare.comparison import (
    ComparedArray,
    Comparison,
    Counterpart,
    Divergence,
    compared_array,
    explain,
)
from convir.tools.compare.names import DeviceArray
from convir.tools.diff import elided
from convir.tools.diff.alignment import Alignment
from convir.tools.diff.judging import Gap, Sides, plain_agreement
from convir.tools.diff.pairing import Pair, apart
from convir.tools.diff.trace import Layer, layer_count, unmoved
from convir.tools.run.stepwise import Graph

SUBJECT = "the second program"
_MOST_FAULTS = 8


class Outcome:
    """`match` is worked out at once, with no search for a cause."""

    def __init__(
        self,
        sides: Sides,
        outputs: Sequence[Pair],
        is_seeded: bool,
        progress: Callable[[str], None],
    ) -> None:
        self._sides, self._outputs, self._progress = sides, outputs, progress
        self._is_seeded = is_seeded
        self.notes: list[str] = []
        self.harmless: Sequence[Gap] = ()
        self._ends = [
            plain_agreement(sides.before.values[pair.before], pair.actual(sides.after.values))
            for pair in outputs
        ]
        self._later: Iterator[Gap] = iter(())
        self._first = None if self._is_plainly_right() else self._first_fault()
        self._doubt = self._first and self._doubt_of(self._first)

    @property
    def match(self) -> bool | None:
        """None if it cannot be told."""
        if self._first:
            return None if self._doubt else False
        return all(own.matches for own in self._ends) or None

    def _is_plainly_right(self) -> bool:
        """A deep network may leave less of a fault than any tolerance allows."""
        before, after, *_ = self._sides
        if not any(
            apart(before.values[own.before], own.actual(after.values)) for own in self._outputs
        ):
            return True
        layers = (layer_count(side.graph.ops) for side in (before, after))
        return all(own.matches for own in self._ends) and max(layers) < 2

    def _first_fault(self) -> Gap | None:
        alignment = Alignment(self._sides, self._outputs, self._progress)
        self._later = alignment.faults()
        if first := next(self._later, None):
            return first
        self.harmless = alignment.harmless
        if alignment.is_plain:
            self._ends = [alignment.agreements[pair] for pair in self._outputs]
            return None
        self._progress("judging the outputs")
        ends = [Gap(self._sides, pair, {}) for pair in self._outputs]
        self._ends = [gap.verdict for gap in ends]
        if wrong := [gap for gap in ends if gap.verdict.is_wrong]:
            self._later = iter(self.harmless[1:])
            return [*self.harmless, *wrong][0]
        # The verdict must not depend on which program comes first.
        flipped = [pair.flipped for pair in self._outputs]
        for gap in islice(Alignment(self._sides.flipped, flipped, self._progress).faults(), 1):
            earlier = {own.after: own.flipped for own in gap.earlier.values()}
            return Gap(self._sides, gap.pair.flipped, earlier)
        return None

    def _doubt_of(self, gap: Gap) -> str | None:
        before, after, *_ = self._sides
        theirs = after.between(gap.starts, gap.pair.after)
        for graph, ops in ((before.graph, gap.ops), (after.graph, theirs)):
            if notes := [note for op in ops for note in graph.assumptions.get(op, ())]:
                return f"it differs, but its values rest on an assumption: {notes[0]}"
        if self._is_seeded and elided.may_be_the_weights(gap, self._divergence.causes):
            return elided.DOUBT
        return None

    @cached_property
    def _divergence(self) -> Divergence:
        assert self._first
        return self._explained(self._first)

    def explained(self) -> Comparison:
        """With every op that is wrong on the second program's own values, and its causes."""
        with np.errstate(all="ignore"):
            return self._comparison

    @cached_property
    def _comparison(self) -> Comparison:
        graph, divergences = self._sides.before.graph, list[Divergence]()
        values: dict[str, ComparedArray] = {}
        for at, (pair, agreement) in enumerate(zip(self._outputs, self._ends)):
            if self._first and not agreement.matches:
                agreement = self._behind_a_fault(pair, agreement)
            values[f"output{at}"] = self._value(f"output{at}", pair, agreement)
        notes = list(self.notes)
        if self._first:
            later = () if self._doubt else islice(self._later, _MOST_FAULTS - 1)
            divergences = [self._divergence, *map(self._explained, later)]
            found = {own.value.name: own.value for own in divergences}
            if self._doubt:
                divergences = []
                found = {
                    name: own._replace(agreement=own.agreement._replace(doubt=self._doubt))
                    for name, own in found.items()
                }
            values = found | {name: own for name, own in values.items() if name not in found}
        elif self.harmless:
            place = _place(graph, _blamed(self.harmless[0].ops, self.harmless[0].target))
            notes.append(f"the programs differ at {place}, but their outputs do not show it")
        comparison = Comparison(
            graph.file, tuple(values.values()), tuple(divergences), (), tuple(notes)
        )
        return comparison.about(SUBJECT)

    def _behind_a_fault(self, output: Pair, plain: Agreement) -> Agreement:
        """The tolerance of a whole network is dear, so it is not asked of what is far off."""
        before, after, *_ = self._sides
        is_far = apart(before.values[output.before], output.actual(after.values)) > self._sides.near
        agreement = plain if is_far else Gap(self._sides, output, {}).verdict
        return agreement._replace(doubt=self._doubt) if agreement.is_wrong else agreement

    def _value(self, name: str, pair: Pair, agreement: Agreement) -> ComparedArray:
        actual = DeviceArray(name, pair.before, pair.actual(self._sides.after.values), False)
        return compared_array(self._sides.before.graph, actual, agreement)

    def _explained(self, gap: Gap) -> Divergence:
        graph, after = self._sides.before.graph, self._sides.after
        value = self._value(_name(graph, gap.target), gap.pair, gap.verdict)
        divergence = explain(graph, gap, value, Search(gap, gap.actual), self._progress)
        if divergence.suspects > 1:
            divergence = divergence._replace(source=graph.sources.get(_blamed(gap.ops, gap.target)))
        theirs = _blamed(after.between(gap.starts, gap.pair.after), gap.pair.after)
        counterpart = Counterpart(after.graph.file, after.graph.sources.get(theirs))
        return divergence._replace(counterpart=counterpart)


def _blamed(ops: Sequence[TensorOp], value: SSAValue) -> object:
    """The only layer among the ops, or else the last of them that computes something."""
    layers = [op for op in ops if isinstance(op, Layer)]
    last = unmoved(value).owner
    return layers[0] if len(layers) == 1 else last if last in ops else value.owner


def _name(graph: Graph, value: SSAValue) -> str:
    """An op of the source may take several steps, of which only the last has a name."""
    names = {own: name for name, own in graph.names.items()}
    source = graph.sources.get(value.owner)
    steps = (op.result for op in graph.ops if graph.sources.get(op) is source)
    return next((names[own] for own in chain([value], steps) if own in names), "a value")


def _place(graph: Graph, op: object) -> str:
    source = graph.sources.get(op)
    return f"'{source.name}' ({place_of(graph.file, source.position)})" if source else "a constant"
