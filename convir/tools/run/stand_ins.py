"""Shapes for the inputs that a program leaves open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from convir._errors import Place, ShapeError, UnsupportedError
from convir.dialect.constants import Array
from convir.dialect.functions import entry_function, require_room
from convir.shapes.layout import Shape, agree, refined
from convir.tools.run.inputs import random_inputs
from convir.tools.run.open_sizes import fitted_parameters
from convir.tools.run.program import Program

# For an unknown size. Each suits other networks: strides that must divide, or a fixed classifier.
_STAND_IN_SIZES = (32, 33, 224, 1)


def seeded_inputs(program: Program, seed: int = 0) -> list[Array]:
    return random_inputs(program.parameters, input_shapes(program), seed)


def require_supported(program: Program) -> None:
    """Refuses a program with dynamic sizes that would run with none."""
    program.require_supported(next(_with_stand_ins([own for own, _ in program.parameters]), None))


def input_shapes(program: Program) -> list[tuple[int, ...]]:
    """With which the program runs. An unknown batch size is 1."""
    for shapes in candidate_shapes(program, [shape for shape, _ in program.parameters]):
        try:
            if program.is_dynamic:
                require_room(entry_function(program.imported(shapes).module))
        except ShapeError:
            continue
        return shapes
    require_supported(program)
    reason = "the shapes of its inputs are not known; give them by --inputs"
    raise UnsupportedError(reason, place=Place(program.module.file))


def candidate_shapes(
    program: Program, known: Sequence[Shape | None]
) -> Iterator[list[tuple[int, ...]]]:
    """For its inputs, with the sizes that are `known`. The program may refuse any of them."""
    yield from _with_stand_ins(known)
    fitted = zip(known, fitted_parameters(program))
    yield from _with_stand_ins(
        [
            refined(own, new) if own and new and agree(own, new) else own or new
            for own, (new, _) in fitted
        ]
    )


def _with_stand_ins(known: Sequence[Shape | None]) -> Iterator[list[tuple[int, ...]]]:
    shapes = [shape for shape in known if shape is not None]
    for stand_in in _STAND_IN_SIZES if len(shapes) == len(known) else ():
        yield [
            tuple(
                (stand_in if axis else 1) if size is None else size
                for axis, size in enumerate(shape)
            )
            for shape in shapes
        ]
