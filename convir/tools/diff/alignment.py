"""Walks two runs side by side, and finds the values that the second computes wrongly.

1. Values that hold nearly the same are paired, and so are the outputs.
2. Each pair is judged from the earlier pairs, so that errors neither pile up nor fade.
3. One that disagrees is narrowed down to the first value that differs. The first program goes on
   from the second's array there, and the later values are paired anew.
4. A difference is a fault only if it reaches an output.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import inf

from xdsl.ir import SSAValue

from convir.dialect.ops.shaping import BroadcastOp
from convir.tools.compare.agreement import Agreement
from convir.tools.diff.judging import Gap, Sides, plain_agreement
from convir.tools.diff.locating import candidates, first_layers, first_mislaid, is_borne_out
from convir.tools.diff.pairing import Contents, Pair, apart, mutual_pairs
from convir.tools.diff.trace import Move, Trace, layer_count
from convir.tools.run.stepwise import downstream

# A difference fades from layer to layer. One that shrinks by more in a step was cancelled.
_ABRUPT = 30
_CLEARLY, _MOST_TRIES = 4, 8


class Alignment:
    def __init__(
        self, sides: Sides, outputs: Sequence[Pair], progress: Callable[[str], None]
    ) -> None:
        self.sides, self.outputs, self._progress = sides, outputs, progress
        self._followed: Trace = sides.before
        """The first program's run, with the second's arrays where they were found to differ."""
        graph, values = sides.after.graph, sides.after.values
        varying = sides.after.varying
        self._contents = Contents(values, (op.result for op in graph.ops if op.result in varying))
        self._right: dict[SSAValue, Pair] = {}
        self._wrong: set[SSAValue] = set()
        self._pairs = self._paired()
        self.harmless: list[Gap] = []
        """The differences that were not seen to reach an output."""
        self.agreements: dict[Pair, Agreement] = {}
        """Of the outputs."""
        self.is_plain = True
        """Whether every pair has agreed so far."""

    def faults(self) -> Iterator[Gap]:
        """Each is found only when it is asked for."""
        is_wrong = False
        for gap in self._differences():
            if is_wrong := is_wrong or self._reaches_an_output(gap):
                yield gap
            else:
                self.harmless.append(gap)

    def _paired(self) -> list[Pair]:
        """Those that are yet to be judged, in order."""
        graph, values = self._followed.graph, self._followed.values
        ends = {pair.before for pair in self.outputs}
        # What comes from constants alone is often equal by chance, as two variances of 1 are.
        varying = self._followed.varying - ends
        rest = (op.result for op in graph.ops if op.result in varying)
        pairs = mutual_pairs(values, rest, self._contents, self.sides.near)
        copies = {pair.before for pair in pairs} | {*graph.given, *self._right}
        moves = {op.result for op in graph.ops if isinstance(op, Move | BroadcastOp)}
        for op in graph.ops:
            if op.result in moves:
                (copies.add if op.operands[0] in copies else moves.discard)(op.result)
        pairs = [pair for pair in (*pairs, *self.outputs) if pair.before not in moves - ends]
        pairs = [pair for pair in pairs if pair.before not in self._right or pair.before in ends]
        return sorted(pairs, key=lambda pair: graph.order.get(pair.before, -1))

    def _differences(self) -> Iterator[Gap]:
        done: set[Pair] = set()
        while pair := next((own for own in self._pairs if own not in done), None):
            self._progress(f"comparing value {self._pairs.index(pair) + 1} of {len(self._pairs)}")
            done.add(pair)
            if (gap := self._disagreement(pair)) is None:
                self._right.setdefault(pair.before, pair)
                continue
            self.is_plain = False
            self._progress("looking for the first value that differs")
            if (first := self._narrowed(gap, done)) is None:
                continue
            if first.pair.arrange is None:
                yield first
                return  # Nothing can go on from an array of another shape.
            if not self._wider(first).verdict.is_wrong:
                continue
            if first is not gap:
                done.discard(pair)
            self._follow(first.pair)
            done.add(first.pair)
            yield first
            if not (first.pair in self.outputs or is_borne_out(first.sides, first.pair)):
                return  # It may be no true pair, and what follows from it would mislead.

    def _narrowed(self, gap: Gap, done: set[Pair]) -> Gap | None:
        """None if the pair only looked like one."""
        is_output = gap.pair in self.outputs
        gaps = (self._gap(own) for own in islice(candidates(gap), _MOST_TRIES) if own not in done)
        if first := next((own for own in gaps if own.verdict.is_wrong), None):
            gap = first
        elif not (gap.verdict.is_wrong and (is_output or is_borne_out(gap.sides, gap.pair))):
            return None
        found = first_mislaid(gap) if gap.reordering else first_layers(gap)
        if found is None or found in done or not (first := self._gap(found)).verdict.is_wrong:
            return gap
        # Its own layer is right, so a transpose before it may be the first to differ.
        moves = (self._gap(own) for own in islice(candidates(first), bool(gap.reordering)))
        return next((own for own in moves if own.verdict.is_wrong), first)

    def _gap(self, pair: Pair) -> Gap:
        return Gap(self.sides._replace(before=self._followed), pair, self._right)

    def _wider(self, gap: Gap) -> Gap:
        """From a layer further back, in case an earlier pair agreed only by chance."""
        earlier, ops = dict(gap.earlier), gap.ops
        while layer_count(ops) == layer_count(gap.ops):
            operands = {own for op in ops for own in op.operands}
            if not (starts := (earlier.keys() & operands) - self._wrong):
                break
            earlier = {value: own for value, own in earlier.items() if value not in starts}
            ops = gap.sides.before.between(earlier, gap.pair.before)
        return Gap(gap.sides, gap.pair, earlier) if len(earlier) < len(gap.earlier) else gap

    def _disagreement(self, pair: Pair) -> Gap | None:
        """The tolerance is dear, so it is not asked of values that are very near or very far."""
        own, actual = self._followed.values[pair.before], pair.actual(self.sides.after.values)
        if not (error := apart(own, actual)) and pair not in self.outputs:
            return None
        agreement = plain_agreement(own, actual)
        if not agreement.matches:
            gap = self._gap(pair)
            if error > self.sides.near or not (agreement := gap.verdict).matches:
                return gap
        if pair in self.outputs:
            self.agreements[pair] = agreement
        return None

    def _follow(self, pair: Pair) -> None:
        later = downstream([pair.before], self._followed.graph.ops)
        self._right = {value: own for value, own in self._right.items() if value not in later}
        self._right[pair.before] = pair
        self._wrong.add(pair.before)
        self._followed = self._followed.replaced(pair.before, self.sides.operand(pair))
        self._pairs = self._paired()

    def _reaches_an_output(self, gap: Gap) -> bool:
        """However little is left of it there. If this cannot be shown, the outputs decide."""
        before, after, *_ = self.sides
        if gap.pair.arrange is None:
            return False
        pairs = {pair.before: pair for pair in (*self._pairs, gap.pair)}

        def difference(value: SSAValue) -> float:
            return apart(before.values[value], pairs[value].actual(after.values))

        left = {gap.pair.before: difference(gap.pair.before)}
        if _CLEARLY * left[gap.pair.before] < gap.error:
            return False  # It undoes an earlier difference.
        for op in before.graph.ops:
            if op.result is not gap.pair.before and not left.keys().isdisjoint(op.operands):
                inherited = max(left.get(own, 0.0) for own in op.operands)
                own = difference(op.result) if op.result in pairs else inherited
                if inherited < _ABRUPT * own < inf:
                    left[op.result] = own
        alone = before.replaced(gap.pair.before, self.sides.operand(gap.pair)).values
        return any(
            apart(before.values[pair.before], alone[pair.before])
            and apart(alone[pair.before], pair.actual(after.values)) <= 2 * left[pair.before]
            for pair in self.outputs
            if pair.before in left
        )
