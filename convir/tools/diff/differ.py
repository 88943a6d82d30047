"""Runs programs on the same inputs and the same made-up weights, and compares any two of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from convir._errors import ConvirError
from convir.dialect.constants import Array
from convir.importer.module import entry_inputs
from convir.shapes.findings import counted, show_shape
from convir.shapes.layout import Shape
from convir.tools.diff.binding import Binder, Bound, Shapes
from convir.tools.diff.leftovers import exposed, notes_of
from convir.tools.diff.outcome import Outcome
from convir.tools.diff.rounding import judged
from convir.tools.diff.signature import output_pairs, signature_notes
from convir.tools.diff.stimuli import SCALES, Coverage, Role, drawn, roles_of
from convir.tools.diff.trace import Trace
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Runner

InputsOf = Callable[[Program], tuple[Sequence[Array], Sequence[str]]]

_BORROWED = "weights that only one program elides got the other's values, in place of seeded ones"


class Differ:
    """The inputs and the elided weights are those of the `reference`, in each program's layout.

    `inputs` must fit it, and `shapes` name its inputs. Without the former, sets of them are made
    up; the first programs that are prepared or compared then settle the unknown sizes.
    `may_mend` is for passes, which may give any values to memory that nothing has written.
    """

    def __init__(
        self,
        reference: Program,
        inputs: Sequence[Array] | None = None,
        shapes: Mapping[str, Shape] | None = None,
        precision: str | None = None,
        progress: Callable[[str], None] = lambda _: None,
        run: Runner | None = None,
        may_mend: bool = False,
    ) -> None:
        self._reference, self._inputs, self._precision = reference, inputs, precision
        self._progress, self._run, self._may_mend = progress, run or Runner(), may_mend
        self._binder = Binder(reference, inputs, shapes or {})

    def prepare(self, program: Program) -> None:
        """Raises ConvirError if the program cannot be run on the reference's inputs and weights."""
        self._binder.bound(program, self._binder.shapes(program)[0])

    def __call__(self, before: Program, after: Program) -> Outcome:
        """On the first set of inputs that tells them apart. Raises as `prepare` does."""
        self._progress("compiling")
        coverage = Coverage()
        with np.errstate(all="ignore"):
            outcomes = self._outcomes(before, after, coverage)
            first, sets = next(outcomes), 1
            if not first.match:
                return first
            # A later set is less natural, so it counts only for the faults that it shows.
            for outcome in outcomes:
                if outcome.match is False or outcome.is_blocked:
                    return outcome
                first.harmless = first.harmless or outcome.harmless
                sets += 1
        seeded = f"{counted(sets, 'set')} of seeded inputs"
        inputs = seeded if self._inputs is None else "the given inputs"
        first.notes += coverage.notes()
        first.notes.append(f"the programs agree on {inputs}; that is evidence, not proof")
        return first

    def _outcomes(self, before: Program, after: Program, coverage: Coverage) -> Iterator[Outcome]:
        usual, *others = self._binder.shapes(before, after)
        bound = [self._binder.bound(program, usual) for program in (before, after)]
        if self._inputs is not None:
            traces = self._traces(bound, self._inputs)
            coverage.add(traces)
            yield self._outcome(bound, traces)
            return
        for number, scale in enumerate(SCALES):
            self._progress(f"running set {number + 1} of inputs")
            traces = self._traces(bound, self._drawn(usual, number))
            if coverage.add(traces):
                outcome = self._outcome(bound, traces)
                if number:
                    outcome.notes.append(f"the inputs were seeded values of about {scale:g}")
                yield outcome
            if coverage.is_complete:
                break
        for sign in coverage.signs():
            if coverage.is_finite(traces := self._traces(bound, self._drawn(usual, 0, sign))):
                outcome = self._outcome(bound, traces)
                half = "lower" if sign < 0 else "upper"
                outcome.notes.append(f"all data lay in the {half} half of its type's range")
                yield outcome
        for shapes in others:
            try:
                bound = [self._binder.bound(program, shapes) for program in (before, after)]
            except ConvirError:
                continue  # A pass may fix sizes that were open.
            yield self._outcome(bound, self._traces(bound, self._drawn(shapes, 0)))

    def _drawn(self, shapes: Shapes, number: int, sign: int = 0) -> list[Array]:
        program, graph = self._reference, self._binder.bound(self._reference, shapes).graph
        types = entry_inputs(program.module, program.part.function).values()
        roles = [
            Role("flag", 2) if type_.element == "i1" else role
            for type_, role in zip(types, roles_of(graph))
        ]
        return drawn(graph, roles, number, sign)

    def _traces(self, bound: Sequence[Bound], inputs: Sequence[Array]) -> list[Trace]:
        return [
            Trace.of(own.graph, [route(inputs) for route in own.routes], self._run) for own in bound
        ]

    def _outcome(self, bound: Sequence[Bound], traces: Sequence[Trace]) -> Outcome:
        before, after = exposed(traces[0], traces[1], self._may_mend)
        theirs = {route.source: at for at, route in enumerate(bound[1].routes)}
        sources = [theirs[route.source] for route in bound[0].routes]
        ours, others = before.inputs, [after.inputs[at] for at in sources]
        is_moved = any(own.shape != other.shape for own, other in zip(ours, others))
        outputs = output_pairs(before, after, is_moved)
        is_seeded = any(own.seeded.weights for own in bound)
        outcome = judged(before, after, outputs, self._precision, is_seeded, self._progress)
        places = [
            at if after.graph.outputs[at] is pair.after else after.graph.outputs.index(pair.after)
            for at, pair in enumerate(outputs)
        ]
        outcome.notes[:0] = [
            *dict.fromkeys([*notes_of(before), *notes_of(after)]),
            *[_BORROWED] * (len(bound[0].seeded.weights) != len(bound[1].seeded.weights)),
            *signature_notes("input", ours, others, sources),
            *signature_notes(
                "output", before.outputs, [after.outputs[at] for at in places], places
            ),
        ]
        if self._inputs is None and self._reference.is_dynamic:
            shapes = ", ".join(show_shape(own.shape) for own in ours[:8])
            outcome.notes.append(f"the inputs had the sizes {shapes}; --input-shape sets others")
        return outcome
