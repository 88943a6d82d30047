"""Which value of the program each array of a device claims to be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import ReadError
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import BF16
from convir.tools.run.npz import numbered
from convir.tools.run.stepwise import Graph


class DeviceArray(NamedTuple):
    name: str
    value: SSAValue
    """The program's value of that name."""
    array: Array
    by_position: bool
    """Called `output0` or the like, as opposed to a name that another program may use too."""
    misfit: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """Its shape as it was saved and as it should be, if they differ and have another layout."""
    doubt: str | None = None
    """Why it cannot be judged, whatever it holds."""


class DeviceFile(NamedTuple):
    arrays: list[DeviceArray]
    """In the order of the program."""
    unknown: list[str]
    """The names that no computed value has."""
    absent: list[str]
    """The outputs that no array claims to be."""
    other_inputs: dict[SSAValue, str]
    """The inputs of which the device's file has its own, with other values."""


def match_names(graph: Graph, arrays: Mapping[str, Array]) -> DeviceFile:
    """An SSA name may come with or without its `%`."""
    inputs, outputs = numbered("input", graph.inputs), numbered("output", graph.outputs)
    named: list[DeviceArray] = []
    unknown: list[str] = []
    for name, array in arrays.items():
        value = graph.names.get(name) or graph.names.get(f"%{name}")
        if value is not None:
            named.append(DeviceArray(name, value, _numbers(name, array), name in outputs))
        elif name not in inputs:
            unknown.append(name)
    if not named:
        found = f"only {listed(unknown)}" if unknown else "no such array"
        raise ReadError(f"the device's file needs 'output0' or a value's name, but has {found}")
    named.sort(key=lambda actual: (graph.order.get(actual.value, -1), actual.by_position))
    present = {actual.value for actual in named}
    absent = [name for name, value in outputs.items() if value not in present]
    other_inputs = {
        value: name
        for name, value in inputs.items()
        if name in arrays and not _same_numbers(graph.given[value], arrays[name])
    }
    return DeviceFile(named, unknown, absent, other_inputs)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(ascii(name[:60]) for name in names[:3]) + more


def _is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf" or array.dtype == dtype_of(BF16)


def _numbers(name: str, array: Array) -> Array:
    """A device may dump them in any type."""
    if not _is_numeric(array):
        raise ReadError(f"the device's {name[:60]!a} holds {array.dtype}, which are not numbers")
    return array.astype(np.float64) if array.itemsize > 8 else array


def _same_numbers(given: Array, saved: Array) -> bool:
    """A device may keep its input in another layout, and with as few digits as bf16."""
    if given.size != saved.size or not _is_numeric(saved):
        return False
    first, second = (np.sort(array.astype(np.float64), None) for array in (given, saved))
    return np.allclose(first, second, rtol=2.0**-7, atol=2.0**-24, equal_nan=True)
