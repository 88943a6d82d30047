"""The verdict on two runs, and on demand its explanation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import constant_array
from convir.dialect.elements import element_of
from convir.dialect.ops.base import TensorOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause, counted
from convir.tools.compare.agreement import Agreement
from convir.tools.compare.causes.search import MOST_WORK, Search, cost_of
from convir.tools.compare.comparison import (
    ComparedArray,
    Comparison,
    Counterpart,
    Divergence,
    compared_array,
    explain,
)
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.habits import Habit
from convir.tools.compare.names import DeviceArray
from convir.tools.diff import elided
from convir.tools.diff.alignment import Alignment
from convir.tools.diff.judging import Gap, Sides, plain_agreement
from convir.tools.diff.leftovers import leftover_causes
from convir.tools.diff.pairing import Pair, apart
from convir.tools.diff.trace import Layer, Trace, layer_count
from convir.tools.run.stepwise import Graph

SUBJECT = "the second program"
_MOST_FAULTS = 8
# Finding the next wrong op costs about as much as so many runs of the first program.
_RUNS_PER_FAULT = 4
# Rounding to 16 bits moves one layer by less than this share.
_ROUNDING = 0.02
_SAME = 1e-4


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
        self.habits: tuple[Habit, ...] = ()
        self.harmless: Sequence[Gap] = ()
        self._ends = [
            plain_agreement(sides.before.values[pair.before], pair.actual(sides.after.values))
            for pair in outputs
        ]
        self._later: Iterator[Gap] = iter(())
        self._explanations: dict[Gap, Divergence] = {}
        self._work = 0.0
        self._first = None if self._is_plainly_right() else self._first_fault()
        self._doubt = self._first and self._doubt_of(self._first)

    @property
    def match(self) -> bool | None:
        """None if it cannot be told."""
        if self._first:
            return None if self._doubt else False
        return False if self.habits else all(own.matches for own in self._ends) or None

    @property
    def is_blocked(self) -> bool:
        """Whether the programs differ, though perhaps only in what is not known of them."""
        return bool(self._doubt)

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
            judged = (alignment.agreements[pair] for pair in self._outputs)
            self._ends = list(map(_with_whole_error, judged, self._ends))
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
        ours, theirs = map(element_of, gap.pair[:2])
        if gap.pair.arrange and ours.is_float != theirs.is_float:
            return f"it holds {theirs.name} where the program has {ours.name}, and other numbers"
        if any(leftover_causes(gap)):
            return None
        for graph, ops in ((before.graph, gap.ops), (after.graph, gap.other_ops)):
            if notes := [note for op in ops for note in graph.assumptions.get(op, ())]:
                return f"it differs, but its values rest on an assumption: {notes[0]}"
        if self._is_seeded and elided.may_be_the_weights(gap, self._explained(gap).causes):
            return elided.DOUBT
        return None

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
            divergences = [self._explained(self._first)]
            notes += (mixups := list(self._mixed_up_outputs()))
            is_open = not (self._doubt or mixups)
            for gap in self._later if is_open else ():
                self._work += _RUNS_PER_FAULT * sum(map(cost_of, graph.ops))
                if len(divergences) == _MOST_FAULTS or self._work > MOST_WORK:
                    notes.append("later ops differ too, and are not listed")
                    break
                if doubt := self._doubt_of(gap):
                    name = _name(graph, gap.pair.before)
                    notes.append(f"nothing is known from '{name}' on: {doubt}")
                    break
                divergences.append(self._explained(gap))
            if is_open:
                notes += [*_constant_note(self._first), *self._precision_note(self._first)]
            found = {own.value.name: own.value for own in divergences}
            if self._doubt:
                divergences = []
                found = {
                    name: own._replace(agreement=own.agreement._replace(doubt=self._doubt))
                    for name, own in found.items()
                }
            values = found | {name: own for name, own in values.items() if name not in found}
        elif ops := next((gap.ops for gap in self.harmless), None):
            place = self._sides.before.place(ops[-1])
            notes.append(f"the programs differ at {place}, but their outputs do not show it")
        comparison = Comparison(
            graph.file, tuple(values.values()), tuple(divergences), (), tuple(notes)
        )
        return comparison._replace(habits=self.habits).about(SUBJECT)

    def _mixed_up_outputs(self) -> Iterator[str]:
        before, after, *_ = self._sides
        for at, pair in enumerate(self._outputs):
            actual = pair.actual(after.values)
            alike = (n for n, own in enumerate(before.outputs) if apart(own, actual) < _SAME)
            if not self._ends[at].matches and (other := next(alike, at)) != at:
                yield f"as its output{at}, {SUBJECT} gives what the first has as output{other}"

    def _precision_note(self, gap: Gap) -> Iterator[str]:
        """As after a pass that rounds the weights, but leaves their type."""
        if self._sides.criteria.precision or gap.error > _ROUNDING:
            return
        if {cause.id for cause in self._explained(gap).causes} <= {"rounding"}:
            for name in ("f16", "bf16"):
                sides = self._sides._replace(criteria=Criteria(precision=name), is_coarse=True)
                if Outcome(sides, self._outputs, False, self._progress).match:
                    yield f"the difference is small enough for --precision {name} to accept it"
                    return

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
        if gap not in self._explanations:
            self._explanations[gap] = self._explanation(gap)
        return self._explanations[gap]

    def _explanation(self, gap: Gap) -> Divergence:
        before, after, *_ = gap.sides
        value = self._value(_name(before.graph, gap.pair.before), gap.pair, gap.verdict)
        if causes := tuple(leftover_causes(gap)):
            divergence = Divergence(value, value.source, 1, causes, 0)
        else:
            search = Search(gap.subgraph, gap.actual)
            divergence = explain(before.graph, gap.subgraph, value, search, self._progress)
            self._work += search.work
        if not divergence.causes and (order := gap.reordering):
            how = "transposes them otherwise" if order.swaps else "reshapes where it must transpose"
            cause = Cause("data-layout", f"{SUBJECT} has the right values, but {how}")
            divergence = divergence._replace(causes=(cause,))
        moves = any(cause.id == "data-layout" for cause in divergence.causes)
        ours = _suspects(before, gap.ops, moves)
        if ours and (causes or divergence.suspects > 1 or not divergence.causes):
            divergence = divergence._replace(source=ours[0], suspects=1 if causes else len(ours))
        theirs = _suspects(after, gap.other_ops, moves) or [None]
        others = tuple(filter(None, theirs[1:]))
        return divergence._replace(counterpart=Counterpart(after.graph.file, theirs[0], others))


def _with_whole_error(judged: Agreement, plain: Agreement) -> Agreement:
    """An output is judged from the pair before it, but its error is that of the whole programs."""
    if not (judged.difference and plain.difference):
        return judged
    error = plain.difference.largest_error
    return judged._replace(difference=judged.difference._replace(largest_error=error))


def _suspects(trace: Trace, ops: Sequence[TensorOp], with_moves: bool) -> list[Op]:
    """The source's ops that do something to the data: a lone layer first, and then the latest."""
    active = trace.active(ops, with_moves)
    layers = [op for op in active if isinstance(op, Layer)]
    ranked = [*layers * (len(layers) == 1), *reversed(active or ops[-1:])]
    return list(dict.fromkeys(filter(None, map(trace.graph.sources.get, ranked))))


def _constant_note(gap: Gap) -> Iterator[str]:
    """Where both programs have the same ops, the first constant in which they differ."""
    before = gap.sides.before
    if not gap.has_same_ops:
        return
    for op, other in zip(gap.ops, gap.other_ops):
        for operands in zip(op.operands, other.operands):
            own, its = map(constant_array, operands)
            if own is None or its is None or own.shape != its.shape:
                continue
            if (found := plain_agreement(own, its).difference) and (worst := found.worst):
                yield (
                    f"a constant of {before.place(op)} differs in {found.differing} of "
                    f"{counted(own.size, 'value')}: {worst.expected:.7g} at {list(worst.place)} "
                    f"is {worst.actual:.7g} in {SUBJECT}"
                )
                return


def _name(graph: Graph, value: SSAValue) -> str:
    """An op of the source may take several steps, of which only the last has a name."""
    names = {own: name for name, own in graph.names.items()}
    source = graph.sources.get(value.owner) if isinstance(value.owner, TensorOp) else None
    steps = (op.result for op in graph.ops if graph.sources.get(op) is source)
    return next((names[own] for own in chain([value], steps) if own in names), "a value")
