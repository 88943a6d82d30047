"""Runs programs on the same inputs and the same made-up weights, and compares any two of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from convir._errors import ShapeError, UnsupportedError
from convir.checking.binding.inputs import bound_shapes
from convir.dialect.constants import Array
from convir.dialect.elements import element_of
from convir.dialect.ops.scaling import QuantizeOp, RescaleOp
from convir.importer.module import entry_inputs
from convir.importer.part import Chosen
from convir.readers.protocol import place_of
from convir.shapes.findings import counted, show_shape
from convir.shapes.layout import Shape
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.precision import is_short
from convir.tools.diff.arrangement import Sizes
from convir.tools.diff.elided import Seeded, matched_weights
from convir.tools.diff.judging import Sides
from convir.tools.diff.outcome import Outcome
from convir.tools.diff.pairing import apart
from convir.tools.diff.signature import (
    Route,
    input_shapes,
    merged_shape,
    output_pairs,
    places_in,
    signature_notes,
)
from convir.tools.diff.stimuli import LIVELY, SCALES, Goal, Role, drawn, goals_of, roles_of
from convir.tools.diff.trace import Trace
from convir.tools.run.program import Program
from convir.tools.run.stand_ins import candidate_shapes, require_supported
from convir.tools.run.stepwise import Graph, Runner

InputsOf = Callable[[Program], tuple[Sequence[Array], Sequence[str]]]

_KEPT_PROGRAMS = 6
# Two sets of inputs should move the outputs by this share, or the biases drown the data.
_RESPONSE = 0.01


class _Bound(NamedTuple):
    """A program, imported for the reference's shapes and weights."""

    seeded: Seeded
    routes: Sequence[Route]

    @property
    def graph(self) -> Graph:
        return self.seeded.graph


class Differ:
    """The inputs and the elided weights are those of the `reference`, in each program's layout.

    `inputs` must fit it, and `shapes` name its inputs. Without the former, sets of them are made
    up; the first two programs that are compared then settle the unknown sizes.
    """

    def __init__(
        self,
        reference: Program,
        inputs: Sequence[Array] | None = None,
        shapes: Mapping[str, Shape] | None = None,
        precision: str | None = None,
        progress: Callable[[str], None] = lambda _: None,
        run: Runner | None = None,
    ) -> None:
        self._reference, self._inputs, self._precision = reference, inputs, precision
        self._progress, self._run = progress, run or Runner()
        self._declared = _declared_shapes(reference, shapes or {})
        self._sizes: list[tuple[Sizes, ...]] = []
        if inputs is not None:
            for at, (array, shape) in enumerate(zip(inputs, self._declared)):
                reference.parameters[at]._replace(shape=shape).conformed(array, f"input{at}")
            self._sizes = [tuple(array.shape for array in inputs)]
        self._bound = lru_cache(_KEPT_PROGRAMS)(self._bind)

    def prepare(self, program: Program) -> None:
        """Raises ConvirError if the program cannot be run on the reference's inputs and weights."""
        self._bound(program, self._settled(program)[0])

    def __call__(self, before: Program, after: Program) -> Outcome:
        """On the first set of inputs that tells them apart. Raises as `prepare` does."""
        self._progress("compiling")
        goals: dict[Goal, bool] = {}
        outcomes: list[Outcome] = []
        with np.errstate(all="ignore"):
            for outcome in self._outcomes(before, after, goals):
                outcomes.append(outcome)
                if outcome.match is False:
                    return outcome
        # A later set is less natural, so it counts only for the faults that it shows.
        outcome = outcomes[0]
        if outcome.match:
            graphs = (self._bound(own, self._sizes[0]).graph for own in (before, after))
            outcome.notes += [*_dull_notes(goals, *graphs), self._evidence(len(outcomes))]
        return outcome

    def _outcomes(
        self, before: Program, after: Program, goals: dict[Goal, bool]
    ) -> Iterator[Outcome]:
        usual, *others = self._settled(before, after)
        bound = self._bound(before, usual), self._bound(after, usual)
        if self._inputs is not None:
            yield self._outcome(bound, self._traces(bound, self._inputs))
            return
        first, responds = None, False
        for number in range(len(SCALES)):
            self._progress(f"running set {number + 1} of inputs")
            traces = self._traces(bound, self._drawn(usual, number))
            if first and not all(map(_is_as_finite, first, traces)):
                continue
            met = goals_of(traces[0]) | goals_of(traces[1])
            is_new = any(is_met and not goals.get(goal) for goal, is_met in met.items())
            goals |= {goal: is_met or goals.get(goal, False) for goal, is_met in met.items()}
            if is_new or not responds:
                yield self._outcome(bound, traces)
            first = first or traces
            responds = responds or any(map(_responds, first, traces))
            if not traces[0].graph.inputs or (responds and all(goals.values())):
                break
        for sizes in others:
            bound = self._bound(before, sizes), self._bound(after, sizes)
            yield self._outcome(bound, self._traces(bound, self._drawn(sizes, 0)))

    def _settled(self, *programs: Program) -> list[tuple[Sizes, ...]]:
        """Up to two sets of shapes with which all run: the usual one, and an awkward one."""
        if self._sizes:
            return self._sizes
        declared = list(self._declared)
        for other in programs:
            if len(other.parameters) == len(declared):
                declared = [
                    merged_shape(own, its.shape) for own, its in zip(declared, other.parameters)
                ]
        errors: list[Exception] = []
        for candidates in (candidate_shapes(self._reference, declared), _awkward_shapes(declared)):
            for shapes in map(tuple, candidates):
                try:
                    for program in (self._reference, *programs):
                        self._bound(program, shapes)
                except ShapeError as error:
                    errors.append(error)
                    continue
                self._sizes += [shapes] * (shapes not in self._sizes)
                break
        if self._sizes:
            return self._sizes
        if errors and all(shape is not None and None not in shape for shape in declared):
            raise errors[0]
        require_supported(self._reference)
        raise UnsupportedError(
            "no sizes were found with which both programs run; give them by --input-shape"
        )

    def _bind(self, program: Program, shapes: tuple[Sizes, ...]) -> _Bound:
        if program is self._reference:
            routes = [Route(at, None, own.dtype) for at, own in enumerate(program.parameters)]
            return _Bound(Seeded.of(program, shapes), routes)
        ours = self._bound(self._reference, shapes).seeded
        fitted = input_shapes(self._reference, shapes, program)
        own_shapes = [shape for _, shape in fitted]
        theirs = Seeded.of(program, own_shapes)
        if weights := matched_weights(ours, theirs):
            theirs = Seeded.of(program, own_shapes, weights)
        # Where every shape is the same, so is the layout: an op that reads another has a fault.
        is_relaid = any(shape != shapes[source] for source, shape in fitted)
        routes: list[Route] = []
        for (source, _), value, parameter in zip(fitted, theirs.graph.inputs, program.parameters):
            inputs = ours.graph, ours.graph.inputs[source], theirs.graph, value
            routes.append(Route(source, places_in(*inputs) if is_relaid else None, parameter.dtype))
        return _Bound(theirs, routes)

    def _drawn(self, shapes: tuple[Sizes, ...], number: int) -> list[Array]:
        program, graph = self._reference, self._bound(self._reference, shapes).graph
        types = entry_inputs(program.module, program.part.function).values()
        roles = [
            Role("flag", 2) if type_.element == "i1" else role
            for type_, role in zip(types, roles_of(graph))
        ]
        return drawn(graph, roles, number)

    def _traces(self, bound: Sequence[_Bound], inputs: Sequence[Array]) -> list[Trace]:
        return [
            Trace.of(own.graph, [route(inputs) for route in own.routes], self._run) for own in bound
        ]

    def _outcome(self, bound: Sequence[_Bound], traces: Sequence[Trace]) -> Outcome:
        before, after = traces
        theirs = {route.source: at for at, route in enumerate(bound[1].routes)}
        sources = [theirs[route.source] for route in bound[0].routes]
        ours, others = ([own.values[value] for value in own.graph.inputs] for own in traces)
        others = [others[at] for at in sources]
        outputs = output_pairs(
            before, after, any(own.shape != its.shape for own, its in zip(ours, others))
        )
        results = [after.values[pair.after] for pair in outputs]
        places = [
            at if after.graph.outputs[at] is pair.after else after.graph.outputs.index(pair.after)
            for at, pair in enumerate(outputs)
        ]
        is_coarse = self._precision not in (None, "f32") or any(map(_is_coarse, traces))
        sides = Sides(before, after, Criteria(precision=self._precision), is_coarse)
        outcome = Outcome(sides, outputs, bool(bound[0].seeded.weights), self._progress)
        outcome.notes += dict.fromkeys([*before.graph.notes, *after.graph.notes])
        outcome.notes += signature_notes("input", ours, others, sources)
        outcome.notes += signature_notes("output", before.outputs, results, places)
        if self._inputs is None and self._reference.is_dynamic:
            outcome.notes.append(
                f"the inputs were {', '.join(show_shape(own.shape) for own in ours[:8])}"
            )
        return outcome

    def _evidence(self, sets: int) -> str:
        inputs = (
            "the given inputs"
            if self._inputs is not None
            else counted(sets, "set") + " of seeded inputs"
        )
        return f"the programs agree on {inputs}; that is evidence, not proof"


def _declared_shapes(program: Program, given: Mapping[str, Shape]) -> list[Shape | None]:
    shapes = [parameter.shape for parameter in program.parameters]
    if not given:
        return shapes
    bound = bound_shapes(Chosen(program.module, program.part).entry, given, program.module.file)
    inputs = entry_inputs(program.module, program.part.function)
    return [bound.get(value, shape) for value, shape in zip(inputs, shapes)]


def _awkward_shapes(declared: Sequence[Shape | None]) -> Iterator[list[Sizes]]:
    """A batch of two, and unequal sizes that strides do not divide, or else that they do."""
    shapes = [shape for shape in declared if shape is not None]
    if len(shapes) == len(declared) and any(None in shape for shape in shapes):
        for size, step in ((35, 2), (32, 32), (32, 0)):
            yield [
                tuple(
                    (size + step * (None in shape[1:axis]) if axis else 2) if own is None else own
                    for axis, own in enumerate(shape)
                )
                for shape in shapes
            ]


def _is_coarse(trace: Trace) -> bool:
    ops = trace.graph.ops
    return any(
        isinstance(op, QuantizeOp | RescaleOp) or is_short(element_of(op.result)) for op in ops
    )


def _is_as_finite(usual: Trace, other: Trace) -> bool:
    """Large inputs may overflow in one right formula and not in another."""
    floats = (value for value in other.graph.order if element_of(value).is_float)
    return all(
        np.isfinite(other.values[value]).all() or not np.isfinite(usual.values[value]).all()
        for value in floats
    )


def _responds(first: Trace, later: Trace) -> bool:
    return all(apart(own, other) > _RESPONSE for own, other in zip(first.outputs, later.outputs))


def _dull_notes(goals: Mapping[Goal, bool], *graphs: Graph) -> Iterator[str]:
    for graph in graphs:
        dull = (op for (op, name), is_met in goals.items() if name == LIVELY and not is_met)
        if source := next((graph.sources[op] for op in dull if op in graph.sources), None):
            yield (
                f"'{source.name}' ({place_of(graph.file, source.position)}) is dead or saturated "
                "on all of these inputs, so it may hide a fault; give others by --inputs"
            )
            return
