"""A comparison from a program and a device's dumps, in which the inputs may have its layout too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from convir.dialect.constants import Array
from convir.shapes.layout import Layout, agree
from convir.tools.compare.arrangement import ALIKE, Arranger, in_program_order, order_in
from convir.tools.compare.comparison import Comparison, compare
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.device_arrays import decoded, device_arrays
from convir.tools.compare.precision import float_element
from convir.tools.run.dumps import Dump
from convir.tools.run.inputs import read_inputs
from convir.tools.run.program import Parameter, Program
from convir.tools.run.stepwise import Graph, Runner


def compare_dumps(
    program: Program,
    given: Sequence[Dump] | None,
    actual: Sequence[Dump],
    criteria: Criteria,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """Without `given`, the inputs are among the device's arrays.

    If their shapes leave their layout open, the device's first value must follow from them.
    """
    inputs = _Inputs(program, given, actual, criteria)
    chosen = None
    for graph, is_guess in inputs.readings():
        arrays, notes = device_arrays(program, graph, actual, criteria.rounding)
        comparison = compare(graph, arrays, criteria, progress)
        comparison = comparison._replace(notes=(*inputs.notes, *notes, *comparison.notes))
        if is_guess and not any(habit.flag == "layout" for habit in comparison.habits):
            continue
        first = comparison.values[0].agreement
        is_explained = any(
            own.cause(comparison.subject) in comparison.causes for own in comparison.habits
        )
        if first.matches or is_explained or (first.pcc or 0) >= ALIKE:
            return comparison
        chosen = chosen or comparison
    if chosen is None:
        read_inputs(program, actual, is_shared=True)  # Says why they do not fit as they are.
    assert chosen
    return chosen


class _Inputs:
    def __init__(
        self,
        program: Program,
        given: Sequence[Dump] | None,
        actual: Sequence[Dump],
        criteria: Criteria,
    ) -> None:
        self._program, self._criteria = program, criteria
        self._dumps = actual if given is None else given
        self._is_shared = given is None
        files = {dump.file for dump in actual}
        self._is_devices = all(dump.file in files for dump in self._dumps)
        self._saved: dict[int, Array] = {}
        """Each array as it was saved, by the id of what it became."""
        self._has_moved = False
        self.notes: list[str] = []

    def readings(self) -> Iterator[tuple[Graph, bool]]:
        """The likeliest first, each with whether it rests on a layout that nobody stated."""
        dumps = [dump._replace(read=partial(self._fitted, dump)) for dump in self._dumps]
        inputs, self.notes = read_inputs(self._program, dumps, self._is_shared)
        graph, is_stated = Graph(self._program, inputs), self._criteria.layout is not None
        prefers_converted = is_stated and self._is_devices
        if not prefers_converted:
            yield graph, self._has_moved and not is_stated
        converted = [self._converted(graph, at, own) for at, own in enumerate(inputs)]
        if not all(map(partial(np.array_equal, equal_nan=True), inputs, converted)):
            yield Graph(self._program, converted), not is_stated
        if prefers_converted:
            yield graph, False

    def _layouts(self, rank: int) -> list[Layout]:
        if stated := self._criteria.order:
            return [stated] * (stated.rank == rank)
        return _usual(rank) if self._is_devices and rank > 2 else []

    def _fitted(self, dump: Dump, parameter: Parameter) -> Array:
        """As it is if its shape fits, and else in whichever order makes it fit."""
        shape, dtype = parameter
        array = dump.read(parameter)
        if self._is_devices:
            array = decoded(array, dtype, self._criteria.rounding)
            if float_element(array) and array.itemsize < dtype.itemsize and dtype.kind == "f":
                array = array.astype(dtype)
        saved = array.ravel() if dump.is_raw else array
        if shape is not None and not agree(shape, array.shape):
            array = next(self._moved(array, parameter), array)
            self._has_moved |= array is not saved
        self._saved[id(array)] = saved
        return array

    def _moved(self, array: Array, parameter: Parameter) -> Iterator[Array]:
        shape = parameter.shape or ()
        static = tuple(size for size in shape if size is not None)
        for layout in self._layouts(len(shape)):
            for order in (order_in(own, layout) for own in _usual(len(shape))):
                if static == shape:
                    moved = in_program_order(array, static, order, layout)
                else:
                    moved = array.transpose(np.argsort(order)) if array.ndim == len(shape) else None
                if moved is not None and agree(shape, moved.shape):
                    yield np.ascontiguousarray(moved)

    def _converted(self, graph: Graph, at: int, array: Array) -> Array:
        """From the device's layout, now that the program tells the input's own."""
        arranger, saved = Arranger(graph, Runner()), self._saved.get(id(array), array)
        for layout in self._layouts(array.ndim):
            order = arranger.orders(graph.inputs[at], layout)[0]
            moved = in_program_order(saved, array.shape, order, layout)
            if moved is not None and order != tuple(range(array.ndim)):
                return np.ascontiguousarray(moved)
        return array


def _usual(rank: int) -> list[Layout]:
    return [Layout.channels_first(rank - 2), Layout.channels_last(rank - 2)]
