"""A comparison from a program and a device's dumps, in which the inputs may have its layout too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NoReturn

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
from convir.tools.run.parameter import Parameter
from convir.tools.run.program import Program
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
    return chosen or inputs.refuse()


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
        as_fitted, seen = (graph, self._has_moved and not is_stated), [inputs]
        prefers_converted = is_stated and self._is_devices
        if not prefers_converted:
            yield as_fitted
        for choice in (0, -1) if is_stated or self._is_devices else ():
            arrays = [self._converted(graph, at, own, choice) for at, own in enumerate(inputs)]
            if not any(all(map(_same, arrays, earlier)) for earlier in seen):
                seen.append(arrays)
                yield Graph(self._program, arrays), not is_stated
            if prefers_converted and choice == 0:
                yield as_fitted

    def refuse(self) -> NoReturn:
        """Says why they do not fit as they are."""
        read_inputs(self._program, self._dumps, self._is_shared)
        raise AssertionError("inputs that fit are no guess")

    def _layouts(self, rank: int) -> list[Layout]:
        if stated := self._criteria.order:
            return [stated] * (stated.rank == rank)
        return _usual(rank) if rank > 2 else []

    def _fitted(self, dump: Dump, parameter: Parameter) -> Array:
        """As it is if its shape fits, and else in whichever order makes it fit."""
        shape, dtype = parameter
        array = dump.read(parameter)
        if self._is_devices:
            array = decoded(array, dtype, self._criteria.rounding)
            if float_element(array) and array.itemsize < dtype.itemsize and dtype.kind == "f":
                array = array.astype(dtype)
        saved = array.ravel() if dump.is_raw else array
        fits = shape is None or agree(shape, array.shape)
        if not fits and (moved := next(self._moved(array, parameter), None)) is not None:
            array, self._has_moved = moved, True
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

    def _converted(self, graph: Graph, at: int, array: Array, choice: int) -> Array:
        """From the device's layout, by one of the orders that the program leaves open."""
        arranger, saved = Arranger(graph, Runner()), self._saved.get(id(array), array)
        for layout in self._layouts(array.ndim):
            order = arranger.orders(graph.inputs[at], layout)[choice]
            moved = in_program_order(saved, array.shape, order, layout)
            if moved is not None and order != tuple(range(array.ndim)):
                return np.ascontiguousarray(moved)
        return array


def _same(first: Array, second: Array) -> bool:
    return first is second or first.tobytes() == second.tobytes()


def _usual(rank: int) -> list[Layout]:
    return [Layout.channels_first(rank - 2), Layout.channels_last(rank - 2)]
