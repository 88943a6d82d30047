"""How a device's arrays agree with the right ones, the cause of the first fault, and notes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from convir.dialect.constants import Array, constant_array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause, counted
from convir.shapes.layout import Layout
from convir.tools.compare.agreement import Agreement, shorter_floats
from convir.tools.compare.causes.search import Search
from convir.tools.compare.criteria import USUAL, Criteria
from convir.tools.compare.difference import describe_place
from convir.tools.compare.layerwise import compare_layerwise
from convir.tools.compare.names import DeviceArray, DeviceFile, listed, match_names
from convir.tools.compare.subgraph import Subgraph, layout_of
from convir.tools.run.stepwise import Graph

# A match that is further off than this share of the values gets a note.
_NOTABLE_ERROR = 0.005
_DEVICE = "the device"
_MOST_SEARCHES = 8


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

    @property
    def divergence(self) -> Divergence | None:
        return self.divergences[0] if self.divergences else None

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
        if self.divergence:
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
        device = match_names(graph, arrays)
        agreements, wrong = compare_layerwise(graph, device, criteria, progress)
        compared = {
            own.name: compared_array(graph, own, agreements[own.name]) for own in device.arrays
        }
        notes = [*graph.notes, *_name_notes(device), *_width_note(agreements)]
        notes += () if criteria.tolerance else _shorter_floats_note(device)
        divergences: list[Divergence] = []
        for actual, subgraph in wrong[:_MOST_SEARCHES]:
            search = Search(subgraph, actual.array)
            divergences.append(explain(graph, subgraph, compared[actual.name], search, progress))
            notes += _untried_note(search)
    lost = device.absent if len(device.absent) < len(graph.outputs) else ()
    values = tuple(compared.values())
    return Comparison(graph.file, values, tuple(divergences), tuple(lost), tuple(notes))


def compared_array(graph: Graph, actual: DeviceArray, agreement: Agreement) -> ComparedArray:
    shape, owner = static_shape(actual.value), actual.value.owner
    source = graph.sources.get(owner) if isinstance(owner, TensorOp) else None
    layout, view = layout_of(actual.value) or (None, shape)
    where = None
    if difference := agreement.difference:
        difference = difference._replace(wrong=difference.wrong.reshape(view))
        agreement = agreement._replace(difference=difference)
        where = describe_place(difference.wrong, layout) if agreement.is_wrong else None
    return ComparedArray(actual.name, shape, actual.array.shape, agreement, layout, where, source)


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
    # Ops on constants alone, such as the dequantising of weights, are not counted.
    variable = {own for own in subgraph.known if constant_array(own) is None}
    suspects = {id(graph.sources.get(op)) for op in subgraph.affected(variable)}
    causes = tuple(trial.cause for trial in fitting)
    return Divergence(
        value, source or value.source, 1 if source else max(len(suspects), 1), causes, search.tried
    )


def _name_notes(device: DeviceFile) -> Iterator[str]:
    if device.unknown:
        yield f"no computed value has the name of {listed(device.unknown)}"
    if device.absent:
        yield f"the device's file lacks {listed(device.absent)}"


def _shorter_floats_note(device: DeviceFile) -> Iterator[str]:
    names = [own.name for own in device.arrays if shorter_floats(element_of(own.value), own.array)]
    if names:
        yield f"the tolerance is widened to the shorter floats of {listed(names)}"


def _width_note(agreements: Mapping[str, Agreement]) -> Iterator[str]:
    errors = {
        name: agreement.difference.rms_error / agreement.size
        for name, agreement in agreements.items()
        if agreement.difference and agreement.matches and agreement.size
    }
    if errors and errors[name := max(errors, key=errors.__getitem__)] > _NOTABLE_ERROR:
        width = agreements[name].tolerance / agreements[name].size
        share = f"{width:.1%} of" if width < 1 else "larger than"
        yield (
            f"{listed([name])} is {errors[name]:.1%} off, and passes since its tolerance is "
            f"{share} its values; so would a fault of that size"
        )


def _untried_note(search: Search) -> list[str]:
    if not search.untried:
        return []
    return [
        f"{counted(search.untried, 'variant')} would have taken too long to try; "
        "with the device's intermediate values the search covers single ops"
    ]
