"""The inputs of a program, from a file or seeded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from convir._errors import Place, ShapeError, UnsupportedError
from convir._memory import require_bytes
from convir.dialect.constants import Array
from convir.dialect.functions import entry_function, require_room
from convir.readers.files import FilePath
from convir.tools.run.npz import read_numbered
from convir.tools.run.open_sizes import fitted_parameters
from convir.tools.run.program import Parameter, Program

# For an unknown size. Each suits other networks: strides that must divide, or a fixed classifier.
_STAND_IN_SIZES = (32, 33, 224, 1)


def read_inputs(program: Program, path: FilePath) -> list[Array]:
    """Raises ShapeError unless the file's `input0`, `input1`, ... fit the program."""
    arrays = read_numbered(path, "input", len(program.parameters))
    return [
        parameter.conformed(array, f"input{position}")
        for position, (parameter, array) in enumerate(zip(program.parameters, arrays))
    ]


def seeded_inputs(program: Program, seed: int = 0) -> list[Array]:
    """Floats from -1 to 1, and integers of the 8-bit range. An unknown batch size is 1."""
    shapes = _input_shapes(program)
    dtypes = [parameter.dtype for parameter in program.parameters]
    sizes = (prod(filter(None, shape)) * dtype.itemsize for shape, dtype in zip(shapes, dtypes))
    require_bytes(sum(sizes), "the run's buffers")
    random = np.random.default_rng(seed)
    return [_random_array(random, shape, dtype) for shape, dtype in zip(shapes, dtypes)]


def require_supported(program: Program) -> None:
    """Refuses a program with dynamic sizes that would run with none."""
    program.require_supported(next(_with_stand_ins(program.parameters), None))


def _input_shapes(program: Program) -> list[tuple[int, ...]]:
    for shapes in _candidates(program):
        try:
            if program.is_dynamic:
                require_room(entry_function(program.imported(shapes).module))
        except ShapeError:
            continue
        return shapes
    require_supported(program)
    reason = "the shapes of its inputs are not known; give them by --inputs"
    raise UnsupportedError(reason, place=Place(program.module.file))


def _candidates(program: Program) -> Iterator[list[tuple[int, ...]]]:
    yield from _with_stand_ins(program.parameters)
    yield from _with_stand_ins(fitted_parameters(program))


def _with_stand_ins(parameters: Sequence[Parameter]) -> Iterator[list[tuple[int, ...]]]:
    shapes = [shape for shape, _ in parameters if shape is not None]
    for stand_in in _STAND_IN_SIZES if len(shapes) == len(parameters) else ():
        yield [
            tuple(
                (stand_in if axis else 1) if size is None else size
                for axis, size in enumerate(shape)
            )
            for shape in shapes
        ]


def _random_array(random: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        least = -128 if dtype.kind == "i" else 0
        return np.asarray(random.integers(least, least + 256, shape, dtype))
    values = np.asarray(random.random(shape, np.float32))
    values *= 2
    values -= 1
    return values.astype(dtype, copy=False)
