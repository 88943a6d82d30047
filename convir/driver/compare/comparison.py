"""Judges each value that a device gives, in order, from the device's own earlier values."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import ReadError
from convir.dialect.base import TensorOp
from convir.dialect.constants import Array, constant_array, dtype_of
from convir.dialect.elements import BF16, element_of, static_shape
from convir.driver.compare.difference import Difference, describe_place, measure
from convir.driver.compare.region import Region, layout_of
from convir.driver.compare.search import Search
from convir.driver.compare.tolerance import (
    Estimate,
    Estimator,
    coarser_element,
    final_tolerance,
    spacing,
)
from convir.driver.stepwise import Graph, Runner
from convir.readers.protocol import Op
from convir.shapes.findings import Cause, counted
from convir.shapes.layout import Layout


class Limits(NamedTuple):
    """A tolerance of `absolute + relative * |right value|`, in place of the derived one."""

    absolute: float = 0.0
    relative: float = 0.0

    def around(self, estimate: Estimate) -> Array:
        sizes = np.nan_to_num(np.abs(estimate.values.astype(np.float64)), posinf=0)
        return self.absolute + self.relative * sizes


class Judged(NamedTuple):
    """One array of the device."""

    name: str
    shape: tuple[int, ...]
    actual_shape: tuple[int, ...]
    difference: Difference | None
    """None if the shapes differ. Its mask has the shape that `layout` speaks of."""
    layout: Layout | None
    where: str | None
    source: Op | None
    """The op that gives the value."""

    @property
    def matches(self) -> bool:
        return self.difference is not None and not self.difference.differing


class Divergence(NamedTuple):
    """The first value that differs."""

    value: Judged
    source: Op | None
    """The op that the cause points to, else the one that gives the value."""
    suspects: int
    """How many ops of the source lie between the value and the device's earlier ones."""
    causes: tuple[Cause, ...]
    variants_tried: int


class Comparison(NamedTuple):
    file: str
    values: tuple[Judged, ...]
    divergence: Divergence | None
    notes: tuple[str, ...]


def compare(
    graph: Graph,
    arrays: Mapping[str, Array],
    limits: Limits | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """`arrays` are the device's, under the names of `Graph.names`; any of them may be missing."""
    given, notes = _by_value(graph, arrays)
    order = {op: at for at, op in enumerate(graph.ops)}
    known, run = {value: Estimate(array) for value, array in graph.given.items()}, Runner()
    coarse: list[str] = []
    judged: list[Judged] = []
    divergence: Divergence | None = None
    ordered = [
        value for value in (*graph.given, *(op.result for op in graph.ops)) if value in given
    ]
    with np.errstate(all="ignore"):
        for number, value in enumerate(ordered):
            progress(f"comparing value {number + 1} of {len(ordered)}")
            estimate = Estimator(run, limits is None, not element_of(value).is_float)
            region = Region(value, order, known, estimate)
            for name, actual in given[value].items():
                saved_as = None if limits else coarser_element(actual, element_of(value))
                coarse += [name] if saved_as else []
                allowed = limits.around if limits else partial(final_tolerance, saved_as=saved_as)
                judged.append(_judge(graph, region, name, actual, allowed(region.golden)))
                if divergence is None and not judged[-1].matches:
                    search = Search(region, actual, allowed)
                    divergence = _explain(graph, region, judged[-1], search, progress)
                    notes += _untried_note(search)
                if actual.shape == static_shape(value):
                    values = actual.astype(dtype_of(element_of(value)), copy=False)
                    known.setdefault(
                        value, Estimate(values, saved_as and spacing(values, saved_as))
                    )
    if coarse:
        notes.append(f"the tolerance is widened to the shorter floats of {_listed(coarse)}")
    return Comparison(graph.file, tuple(judged), divergence, (*graph.notes, *notes))


def _by_value(
    graph: Graph, arrays: Mapping[str, Array]
) -> tuple[dict[SSAValue, dict[str, Array]], list[str]]:
    """An SSA name may come with or without its `%`."""
    given: dict[SSAValue, dict[str, Array]] = {}
    strangers: list[str] = []
    for name in sorted(arrays, key=lambda name: name.startswith("output")):
        value = graph.names.get(name) or graph.names.get(f"%{name}")
        if value is not None:
            given.setdefault(value, {})[name] = _conformed(name, arrays[name], value)
        elif not name.removeprefix("input").isdigit():
            strangers.append(name)
    if not given:
        found = f"only {_listed(strangers)}" if strangers else "no such array"
        raise ReadError(f"the device's file needs 'output0' or a value's name, but has {found}")
    notes: list[str] = []
    if strangers:
        notes.append(f"no computed value has the name of {_listed(strangers)}")
    absent = [f"output{at}" for at, value in enumerate(graph.outputs) if value not in given]
    if absent:
        notes.append(f"the device's file lacks {_listed(absent)}")
    return given, notes


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(ascii(name[:60]) for name in names[:3]) + more


def _conformed(name: str, array: Array, value: SSAValue) -> Array:
    """A device may dump its numbers in any type, and flat or without axes of size 1."""
    shape = static_shape(value)
    if array.dtype.kind not in "biuf" and array.dtype != dtype_of(BF16):
        raise ReadError(f"the device's {name[:60]!a} holds {array.dtype}, which are not numbers")
    squeezed = tuple(size for size in shape if size != 1)
    if array.shape in (squeezed, shape[1:], (prod(shape),)) and array.size == prod(shape):
        return array.reshape(shape)
    return array


def _judge(
    graph: Graph, region: Region, name: str, actual: Array, tolerance: Array | float
) -> Judged:
    expected, owner = region.golden.values, region.target.owner
    source = graph.sources.get(owner) if isinstance(owner, TensorOp) else None
    layout, view = layout_of(region.target) or (None, expected.shape)
    difference, where = None, None
    if actual.shape == expected.shape:
        difference = measure(expected, actual, tolerance)
        difference = difference._replace(wrong=difference.wrong.reshape(view))
        where = describe_place(difference.wrong, layout) if difference.differing else None
    return Judged(name, expected.shape, actual.shape, difference, layout, where, source)


def _explain(
    graph: Graph, region: Region, value: Judged, search: Search, progress: Callable[[str], None]
) -> Divergence:
    explanations = search.run(graph.sources, progress)
    blamed = explanations[0].op if explanations else None
    source = graph.sources.get(blamed) if blamed else None
    # Ops on constants alone, such as the dequantising of weights, are not counted.
    variable = {own for own in region.values if own.owner not in region.ops and _varies(own)}
    suspects = {id(graph.sources.get(op)) for op in region.affected(variable)}
    causes = tuple(explanation.cause for explanation in explanations)
    return Divergence(
        value, source or value.source, 1 if source else max(len(suspects), 1), causes, search.tried
    )


def _varies(value: SSAValue) -> bool:
    return constant_array(value) is None


def _untried_note(search: Search) -> list[str]:
    if not search.untried:
        return []
    return [
        f"{counted(search.untried, 'variant')} would have taken too long to try; "
        "with the device's intermediate values the search covers single ops"
    ]
