"""The inputs of a program, from files or seeded."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from math import prod
from typing import Any, Protocol

import numpy as np

from convir._errors import Place, ReadError, ShapeError
from convir._memory import Array, require_bytes
from convir.readers.files import input_name
from convir.tools.run.dumps import Dump
from convir.tools.run.naming import Names, as_floats, order_notes
from convir.tools.run.npz import numbered
from convir.tools.run.parameter import Parameter


class Signature(Protocol):
    """What a `Program` knows of its inputs."""

    @property
    def parameters(self) -> Sequence[Parameter]: ...
    @property
    def spare(self) -> Collection[str]: ...
    def model_names(self) -> Mapping[str, Sequence[str]]: ...
    def optional_inputs(self) -> Collection[str]: ...


def read_inputs(
    program: Signature, dumps: Sequence[Dump], is_shared: bool = False
) -> tuple[list[Array], list[str]]:
    """And notes. Raises ShapeError unless the arrays fit the program.

    If the dumps are shared with a device's results, only those count that have an input's name.
    """
    parameters = numbered("input", program.parameters)
    model = program.model_names()
    names = Names(parameters, model, dumps)
    named, others = names.assigned(dumps, () if is_shared else list(parameters))
    notes = order_notes(names, named, list(parameters))
    named = {name: dump for name, dump in named.items() if name not in program.spare}
    arrays = {name: _read(dump, name, parameters[name]) for name, dump in named.items()}
    missing = [name for name in parameters if name not in named]
    if missing:
        arrays = {name: _zeros(parameters[name]) for name in program.optional_inputs()} | arrays
        missing = [name for name in missing if name not in arrays]
    surplus = [
        dump
        for dump in others
        if (dump.is_single and not is_shared)
        or (re.fullmatch("input[0-9]+", dump.name) and not names.of(dump))
    ]
    if missing or surplus:
        hint = "give them by --inputs" if is_shared and any(own.is_single for own in dumps) else ""
        raise _misfit(dumps, [*named.values(), *surplus], list(parameters), model, hint)
    spare = (ascii(dump.name[:60]) for dump in others if names.of(dump))
    notes += [f"{name} is left aside, since its input has another array" for name in spare]
    return [
        parameter.conformed(arrays[name], _label(name, named.get(name)))
        for name, parameter in parameters.items()
    ], notes


def _read(dump: Dump, name: str, parameter: Parameter) -> Array:
    try:
        array = dump.read(parameter)
    except ReadError as error:
        if error.code != "input-shape":
            raise
        raise ShapeError(
            f"as {name}, {error.message}", place=error.place, code=error.code
        ) from None
    return as_floats(array, parameter.dtype) if parameter.dtype.itemsize == 2 else array


def _label(name: str, dump: Dump | None) -> str:
    if dump is None or dump.name == name:
        return name
    return f"{name} ({input_name(dump.file) if dump.is_stem else ascii(dump.name[:60])})"


def _zeros(parameter: Parameter) -> Array:
    return np.zeros(
        [1 if size is None else size for size in parameter.shape or ()], parameter.dtype
    )


def _misfit(
    dumps: Sequence[Dump],
    taken: Sequence[Dump],
    needed: Sequence[str],
    model: Mapping[str, Sequence[str]],
    hint: str,
) -> ShapeError:
    def shown(names: Sequence[str]) -> str:
        few = names if len(names) < 9 else (*names[:6], "...", names[-1])
        return ", ".join(ascii(name[:60])[1:-1] for name in few)

    files = {input_name(dump.file) for dump in dumps}
    found = shown([dump.name for dump in taken]) or "no array named input0"
    subject = "it holds" if len(files) < 2 else "the files hold"
    reason = f"{subject} {found}, but the program needs {shown(needed) or 'none'}"
    if hint or not taken:
        reason += f"; {hint or 'name them by position: np.savez(file, input0=...)'}"
    if own := [names[0] for name in needed if (names := model.get(name))]:
        reason += f"; the model's own names are {shown(own)}"
    place = Place(files.pop()) if len(files) == 1 else None
    return ShapeError(reason, place=place, code="operand-count")


def random_inputs(
    parameters: Sequence[Parameter], shapes: Sequence[Sequence[int]], seed: int = 0
) -> list[Array]:
    """Floats from -1 to 1, and integers of the 8-bit range."""
    dtypes = [parameter.dtype for parameter in parameters]
    sizes = (prod(filter(None, shape)) * dtype.itemsize for shape, dtype in zip(shapes, dtypes))
    require_bytes(sum(sizes), "the run's buffers")
    random = np.random.default_rng(seed)
    return [_random_array(random, shape, dtype) for shape, dtype in zip(shapes, dtypes)]


def _random_array(random: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        least = -128 if dtype.kind == "i" else 0
        return np.asarray(random.integers(least, least + 256, shape, dtype))
    values = np.asarray(random.random(shape, np.float32))
    values *= 2
    values -= 1
    return values.astype(dtype, copy=False)
