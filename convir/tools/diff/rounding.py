"""The precision at which two programs are compared, if one has shorter floats than the other.

Where the signatures show that, it is meant. Where only the ops inside do, it is a difference.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.ir import SSAValue

from convir.dialect.elements import F64, Element, element_of
from convir.dialect.ops.scaling import QuantizeOp, RescaleOp
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.habits import Habit
from convir.tools.compare.precision import PRECISIONS, epsilon, is_short
from convir.tools.diff.judging import Gap, Sides
from convir.tools.diff.outcome import Outcome
from convir.tools.diff.pairing import Pair
from convir.tools.diff.trace import Trace
from convir.tools.run.stepwise import Graph


def judged(
    before: Trace,
    after: Trace,
    outputs: Sequence[Pair],
    precision: str | None,
    is_seeded: bool,
    progress: Callable[[str], None],
) -> Outcome:
    graphs = before.graph, after.graph
    ours, theirs = (_shortest([*graph.given, *graph.order]) for graph in graphs)
    fine, short = sorted((ours, theirs), key=epsilon)
    allowed = max(fine, PRECISIONS.get(precision or "", F64), key=epsilon)
    is_shortened = epsilon(short) > epsilon(allowed) and all(map(_has_floats, graphs))
    is_declared = short in map(_signature, graphs)
    used = short.name if is_shortened and (is_short(short) or is_declared) else precision
    is_coarse = used not in (None, "f32") or is_short(short) or any(map(_quantises, graphs))
    sides = Sides(before, after, Criteria(precision=used), is_coarse)
    outcome = Outcome(sides, outputs, is_seeded, progress)
    if used == precision:
        return outcome
    if is_declared:
        outcome.notes.append(f"one program has {used}, so both are held to that precision")
    elif outcome.match is False or not _needs_no_precision(
        sides, outputs, precision, short == ours
    ):
        words = "does not round" if short == ours else "rounds"
        outcome.habits = (Habit("precision", short.name, f"{words} values to {short.name}"),)
    return outcome


def _needs_no_precision(
    sides: Sides, outputs: Sequence[Pair], precision: str | None, is_first_short: bool
) -> bool:
    """Whether the outputs lie within the tolerance of the finer program alone."""
    sides = sides._replace(criteria=Criteria(precision=precision))
    if is_first_short:
        sides, outputs = sides.flipped, [pair.flipped for pair in outputs]
    gaps = (Gap(sides, pair, {}) for pair in outputs)
    return not any(
        gap.subgraph.own_agreement(gap.subgraph.golden, gap.actual).differs for gap in gaps
    )


def _shortest(values: Iterable[SSAValue]) -> Element:
    return max((own for own in map(element_of, values) if own.is_float), key=epsilon, default=F64)


def _has_floats(graph: Graph) -> bool:
    return any(element_of(value).is_float for value in graph.order)


def _signature(graph: Graph) -> Element:
    return _shortest([*graph.inputs, *graph.outputs])


def _quantises(graph: Graph) -> bool:
    return any(isinstance(op, QuantizeOp | RescaleOp) for op in graph.ops)
