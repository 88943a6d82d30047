"""Imports programs for the shapes and the made-up weights of one of them, the reference."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from convir._errors import ShapeError, UnsupportedError
from convir.checking.binding.inputs import bound_shapes
from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.importer.module import entry_inputs
from convir.importer.part import Chosen
from convir.shapes.layout import Shape
from convir.tools.diff.arrangement import Sizes
from convir.tools.diff.elided import Seeded, matched_weights
from convir.tools.diff.signature import Route, input_shapes, is_relaid, merged_shape, places_in
from convir.tools.run.program import Program
from convir.tools.run.stand_ins import candidate_shapes, require_supported
from convir.tools.run.stepwise import Graph

Shapes = tuple[Sizes, ...]

_KEPT_PROGRAMS = 6


class Bound(NamedTuple):
    seeded: Seeded
    routes: Sequence[Route]
    """For each of its inputs, from the reference's."""

    @property
    def graph(self) -> Graph:
        return self.seeded.graph


class Binder:
    def __init__(
        self, reference: Program, inputs: Sequence[Array] | None, shapes: Mapping[str, Shape]
    ) -> None:
        self._reference, self._declared = reference, _declared_shapes(reference, shapes)
        self._settled: list[Shapes] = []
        if inputs is not None:
            for at, (array, shape) in enumerate(zip(inputs, self._declared)):
                reference.parameters[at]._replace(shape=shape).conformed(array, f"input{at}")
            self._settled = [tuple(array.shape for array in inputs)]
        self.bound = lru_cache(_KEPT_PROGRAMS)(self._bind)

    def shapes(self, *programs: Program) -> list[Shapes]:
        """Of the reference's inputs: the usual ones, and where sizes are open, awkward ones too.

        The programs of the first call settle them for all later ones.
        """
        if not self._settled:
            declared = self._declared
            for other in (own for own in programs if len(own.parameters) == len(declared)):
                declared = [
                    merged_shape(own, its.shape) for own, its in zip(declared, other.parameters)
                ]
            self._settled = self._fitting(declared, (self._reference, *programs))
        return self._settled

    def _fitting(
        self, declared: Sequence[Shape | None], programs: Sequence[Program]
    ) -> list[Shapes]:
        if all(shape is not None and None not in shape for shape in declared):
            return [tuple(next(candidate_shapes(self._reference, declared)))]
        found: list[Shapes] = []
        for candidates in (candidate_shapes(self._reference, declared), _awkward(declared)):
            for shapes in map(tuple, candidates):
                try:
                    for program in programs:
                        self.bound(program, shapes)
                except (ShapeError, UnsupportedError) as error:
                    if isinstance(error, ShapeError) or found:
                        continue
                    raise
                found += [shapes] * (shapes not in found)
                break
        if not found:
            require_supported(self._reference)
            reason = "no sizes were found with which both programs run; give them by --input-shape"
            raise UnsupportedError(reason)
        return found

    def _bind(self, program: Program, shapes: Shapes) -> Bound:
        if program is self._reference:
            routes = [Route(at, None, own.dtype) for at, own in enumerate(program.parameters)]
            return Bound(Seeded.of(program, shapes), routes)
        fitted = input_shapes(self._reference, shapes, program)
        ours, own_shapes = self.bound(self._reference, shapes).seeded, [own for _, own in fitted]
        theirs = Seeded.of(program, own_shapes)
        if weights := matched_weights(ours, theirs):
            theirs = Seeded.of(program, own_shapes, weights)
        ends = zip(ours.graph.outputs, theirs.graph.outputs)
        # Where every shape is the same, so is the layout: an op that reads another has a fault.
        is_moved = any(shape != shapes[source] for source, shape in fitted) or any(
            is_relaid(static_shape(own), static_shape(other)) for own, other in ends
        )
        routes: list[Route] = []
        for (source, _), value, parameter in zip(fitted, theirs.graph.inputs, program.parameters):
            inputs = ours.graph, ours.graph.inputs[source], theirs.graph, value
            routes.append(Route(source, places_in(*inputs) if is_moved else None, parameter.dtype))
        return Bound(theirs, routes)


def _declared_shapes(program: Program, given: Mapping[str, Shape]) -> list[Shape | None]:
    shapes = [parameter.shape for parameter in program.parameters]
    if not given:
        return shapes
    bound = bound_shapes(Chosen(program.module, program.part).entry, given, program.module.file)
    inputs = entry_inputs(program.module, program.part.function)
    return [bound.get(value, shape) for value, shape in zip(inputs, shapes)]


def _awkward(declared: Sequence[Shape | None]) -> Iterator[list[Sizes]]:
    """A batch of two, and unequal sizes that strides do not divide, or else that they do."""
    shapes = [shape for shape in declared if shape is not None]
    for size, step in ((35, 2), (32, 32), (32, 0)) if len(shapes) == len(declared) else ():
        yield [
            tuple(
                (size + step * (None in shape[1:axis]) if axis else 2) if own is None else own
                for axis, own in enumerate(shape)
            )
            for shape in shapes
        ]
