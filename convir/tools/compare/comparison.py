"""How a device's arrays agree with the right ones, the cause of the first fault, and notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from math import sqrt
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import Array, constant_array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause, counted
from convir.shapes.layout import Layout
from convir.tools.compare.agreement import Agreement, shorter_floats
from convir.tools.compare.arrangement import Arranger
from convir.tools.compare.causes.search import MOST_WORK, Search
from convir.tools.compare.criteria import USUAL, Criteria
from convir.tools.compare.difference import describe_place
from convir.tools.compare.habits import Habit, layout_habit, precision_habit
from convir.tools.compare.layerwise import Layerwise, compare_layerwise, layerwise_seconds
from convir.tools.compare.names import DeviceArray, DeviceFile, listed, match_names
from convir.tools.compare.subgraph import Subgraph, layout_of
from convir.tools.run.duration import announce
from convir.tools.run.stepwise import Graph, Runner

# A match that is further off than this share of the values gets a note.
_NOTABLE_ERROR = 0.005
_DEVICE = "the device"


class ComparedArray(NamedTuple):
    """One array of the device."""

    name: str
    shape: tuple[int, ...]
    actual_shape: tuple[int, ...]
    agreement: Agreement
    """The mask of its difference has the shape that `layout` speaks of."""
    layout: Layout | None
    where: str | None
    source: Op | None
    """The op that gives the value."""


class Counterpart(NamedTuple):
    """Where a second program computes a value."""

    file: str
    source: Op | None
    others: tuple[Op, ...] = ()
    """The further ops that have a part in it."""


class Divergence(NamedTuple):
    """A value that is wrong, given the device's own earlier ones."""

    value: ComparedArray
    source: Op | None
    """The op that the cause points to, else the one that gives the value."""
    suspects: int
    """How many ops of the source lie between the value and the device's earlier ones."""
    causes: tuple[Cause, ...]
    variants_tried: int
    counterpart: Counterpart | None = None


class Comparison(NamedTuple):
    file: str
    values: tuple[ComparedArray, ...]
    divergences: tuple[Divergence, ...]
    lost_outputs: tuple[str, ...]
    """Those that a file lacks which gives others."""
    notes: tuple[str, ...]
    subject: str = _DEVICE
    """What the texts call the side that is judged. `about` changes it."""
    habits: tuple[Habit, ...] = ()
    """The differences that run through all arrays. Those were judged as if they were accepted."""
    strays: tuple[str, ...] = ()
    """The arrays that belong to no value, if that counts as a fault."""
    least_pcc: float | None = None

    @property
    def divergence(self) -> Divergence | None:
        return self.divergences[0] if self.divergences else None

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Those of the first divergence, or else the habits."""
        if self.divergence:
            return self.divergence.causes
        return tuple(habit.cause(self.subject) for habit in self.habits)

    def about(self, subject: str) -> Comparison:
        """With another name for the device, such as "the second program", in causes and notes."""

        def reworded(text: str) -> str:
            return text.replace(self.subject, subject)

        def value(own: ComparedArray) -> ComparedArray:
            doubt = own.agreement.doubt and reworded(own.agreement.doubt)
            return own._replace(agreement=own.agreement._replace(doubt=doubt))

        def divergence(own: Divergence) -> Divergence:
            causes = (cause._replace(message=reworded(cause.message)) for cause in own.causes)
            return own._replace(causes=tuple(causes))

        return self._replace(
            values=tuple(map(value, self.values)),
            divergences=tuple(map(divergence, self.divergences)),
            notes=tuple(map(reworded, self.notes)),
            subject=subject,
        )

    @property
    def match(self) -> bool | None:
        """None if nothing is wrong, but not everything could be judged."""
        if self.divergence or self.habits or self.strays:
            return False
        complete = not self.lost_outputs and all(value.agreement.matches for value in self.values)
        return complete or None


def compare(
    graph: Graph,
    arrays: Mapping[str, Array],
    criteria: Criteria = USUAL,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """`arrays` are the device's, under the names of `Graph.names`; any of them may be missing."""
    with np.errstate(all="ignore"):
        stages = list(_stages(graph, match_names(graph, arrays), criteria, progress))
        habits = tuple(stage.habit for stage in stages if stage.habit)
        device, judged, criteria, _ = stages[-1]
        # In a single array, a habit cannot be told from a mistake of its op.
        is_lone = habits and len(device.arrays) == 1 and stages[0].judged.wrong
        if is_lone := is_lone and all(own.matches for own in judged.agreements.values()):
            device, judged, criteria, _ = stages[0]
        agreements = judged.agreements
        compared = {
            own.name: compared_array(graph, own, agreements[own.name]) for own in device.arrays
        }
        notes = [*graph.notes, *_name_notes(device), *_width_note(agreements, criteria)]
        notes += _layout_note(device, criteria.order)
        if criteria.derives_tolerance and not criteria.precision:
            notes += _shorter_floats_note(device)
        values = tuple(compared.values())
        if is_lone:
            causes = tuple(habit.cause(_DEVICE) for habit in habits)
            suspects = _suspects(graph, judged.wrong[0][1])
            divergences = (Divergence(values[0], values[0].source, suspects, causes, 0),)
        else:
            divergences = tuple(_divergences(graph, judged, compared, notes, progress))
    lost = device.absent if len(device.absent) < len(graph.outputs) else ()
    comparison = Comparison(graph.file, values, divergences, tuple(lost), tuple(notes))
    strays = _strays(graph, device) if criteria.strict else ()
    return comparison._replace(habits=habits, strays=strays, least_pcc=criteria.pcc)


class _Stage(NamedTuple):
    device: DeviceFile
    judged: Layerwise
    criteria: Criteria
    habit: Habit | None


def _stages(
    graph: Graph, saved: DeviceFile, criteria: Criteria, progress: Callable[[str], None]
) -> Iterator[_Stage]:
    """Under the user's criteria, and then again with each habit of the device accepted."""
    run = Runner()
    progress("compiling")
    announce(layerwise_seconds(graph, saved, run, criteria.derives_tolerance))
    arranger = Arranger(graph, run)

    def stage(criteria: Criteria, habit: Habit | None = None) -> _Stage:
        device = arranger.arranged(saved, criteria.order)
        judged = compare_layerwise(graph, device, criteria, run, progress)
        return _Stage(device, judged, criteria, habit)

    yield (last := stage(criteria))
    differs = any(own.differs for own in last.judged.agreements.values())
    if differs and not criteria.layout and (habit := layout_habit(arranger, saved)):
        yield (last := stage(criteria._replace(layout=habit.setting), habit))
    if criteria.derives_tolerance and (
        habit := precision_habit(last.device, last.judged, criteria.rounding)
    ):
        yield stage(last.criteria._replace(precision=habit.setting), habit)


def _divergences(
    graph: Graph,
    judged: Layerwise,
    compared: Mapping[str, ComparedArray],
    notes: list[str],
    progress: Callable[[str], None],
) -> Iterator[Divergence]:
    """Leaves out a value that an earlier divergence accounts for. Adds to `notes`."""
    work, untried, unsearched = 0.0, 0, list[str]()
    wrong, explained = set[SSAValue](), set[tuple[int, tuple[Cause, ...]]]()
    for actual, subgraph in judged.wrong:
        # An array that is no use as an operand leaves the ops after it with unknown ones.
        if any(op.result in wrong for op in subgraph.ops):
            continue
        wrong.add(actual.value)
        value = compared[actual.name]
        if work > MOST_WORK:
            unsearched.append(actual.name)
            yield Divergence(value, value.source, _suspects(graph, subgraph), (), 0)
            continue
        search = Search(subgraph, actual.array)
        divergence = explain(graph, subgraph, value, search, progress)
        work, untried = work + search.work, untried + search.untried
        if (key := (id(divergence.source), divergence.causes)) not in explained:
            explained.add(key)
            yield divergence
    notes += _untried_note(untried)
    if unsearched:
        notes.append(
            f"no cause was sought for {listed(unsearched)}, since the search has reached its limit"
        )


def _strays(graph: Graph, device: DeviceFile) -> tuple[str, ...]:
    """A weight belongs to a value, though not to one that is compared."""
    own = {name.removeprefix("%") for name in graph.source_names()}
    return tuple(name for name in device.unknown if name.removeprefix("%") not in own)


def compared_array(graph: Graph, actual: DeviceArray, agreement: Agreement) -> ComparedArray:
    shape, owner = static_shape(actual.value), actual.value.owner
    source = graph.sources.get(owner) if isinstance(owner, TensorOp) else None
    layout, view = layout_of(actual.value) or (None, shape)
    where = None
    if difference := agreement.difference:
        difference = difference._replace(wrong=difference.wrong.reshape(view))
        agreement = agreement._replace(difference=difference)
        where = describe_place(difference.wrong, layout) if agreement.is_wrong else None
    saved, shape = actual.misfit or (actual.array.shape, shape)
    return ComparedArray(actual.name, shape, saved, agreement, layout, where, source)


def explain(
    graph: Graph,
    subgraph: Subgraph,
    value: ComparedArray,
    search: Search,
    progress: Callable[[str], None],
) -> Divergence:
    fitting = search.run(graph.sources, progress)
    blamed = list(fitting[0].computes) if fitting else []
    source = graph.sources.get(blamed[0]) if len(blamed) == 1 else None
    causes = tuple(trial.cause for trial in fitting)
    return Divergence(
        value,
        source or value.source,
        1 if source else _suspects(graph, subgraph),
        causes,
        search.tried,
    )


def _suspects(graph: Graph, subgraph: Subgraph) -> int:
    """Ops on constants alone, such as the dequantising of weights, are not counted."""
    variable = {own for own in subgraph.known if constant_array(own) is None}
    return max(len({id(graph.sources.get(op)) for op in subgraph.affected(variable)}), 1)


def _name_notes(device: DeviceFile) -> Iterator[str]:
    if device.unknown:
        yield f"no computed value has the name of {listed(device.unknown)}"
    if device.absent:
        yield f"the device's file lacks {listed(device.absent)}"


def _layout_note(device: DeviceFile, layout: Layout | None) -> Iterator[str]:
    if layout and all(len(static_shape(own.value)) != layout.rank for own in device.arrays):
        yield f"the layout {layout} is for arrays of rank {layout.rank}, and none is compared"


def _shorter_floats_note(device: DeviceFile) -> Iterator[str]:
    names = [own.name for own in device.arrays if shorter_floats(element_of(own.value), own.array)]
    if names:
        yield f"the tolerance is widened to the shorter floats of {listed(names)}"


def _width_note(agreements: Mapping[str, Agreement], criteria: Criteria) -> Iterator[str]:
    errors = {
        name: agreement.difference.rms_error / agreement.size
        for name, agreement in agreements.items()
        if agreement.difference and agreement.matches and agreement.size
    }
    name = max(errors, key=errors.__getitem__, default=None)
    if name is None:
        return
    if criteria.pcc is not None:
        if errors[name] > max(_NOTABLE_ERROR, 2 * sqrt(1 - criteria.pcc**2)):
            off = f"{listed([name])} is {errors[name]:.1%} off"
            yield f"{off}, and passes since a correlation ignores scale and offset"
    elif errors[name] > _NOTABLE_ERROR:
        width = agreements[name].tolerance / agreements[name].size
        share = f"{width:.1%} of" if width < 1 else "larger than"
        yield (
            f"{listed([name])} is {errors[name]:.1%} off, and passes since its tolerance is "
            f"{share} its values; so would a fault of that size"
        )


def _untried_note(untried: int) -> list[str]:
    if not untried:
        return []
    return [
        f"{counted(untried, 'variant')} would have taken too long to try; "
        "with the device's intermediate values the search covers single ops"
    ]
