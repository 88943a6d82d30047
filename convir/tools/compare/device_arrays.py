"""A device's dumps as arrays, under the names that `convir run --all` gives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from xdsl.ir import SSAValue

from convir._errors import Place, ReadError
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import F16, Element, element_of, static_shape
from convir.shapes.findings import counted
from convir.tools.compare.names import listed
from convir.tools.run.dumps import Dump
from convir.tools.run.naming import POSITIONAL, Names, as_floats, order_notes
from convir.tools.run.npz import numbered
from convir.tools.run.parameter import Parameter
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph


def device_arrays(
    program: Program, graph: Graph, dumps: Sequence[Dump], precision: Element | None = None
) -> tuple[dict[str, Array], list[str]]:
    """And notes. An array that belongs to no value is not decoded, and stays empty."""
    inputs, outputs = numbered("input", graph.inputs), numbered("output", graph.outputs)
    values = graph.names | inputs
    taken = {name.removeprefix("%") for name in graph.names if not POSITIONAL.fullmatch(name[1:])}
    taken -= outputs.keys()
    model = {
        name: [own for own in others if own.removeprefix("%") not in taken]
        for name, others in program.model_names().items()
    }
    names = Names(values, model, dumps)
    given = {values[name] for name in map(names.of, dumps) if name}
    in_order = [name for name, value in outputs.items() if value not in given]
    named, others = names.assigned(dumps, in_order)
    for dump in (dump for dump in others if dump.is_single):
        gives = counted(len(outputs), "output")
        name = "this file's name" if dump.is_stem else f"the name {dump.name!a}"
        reason = f"no value has {name}, and it cannot stand for one of the {gives}"
        raise ReadError(reason, place=Place(dump.file))
    arrays = {dump.name: np.empty(0) for dump in others if names.of(dump) is None}
    as_bits: list[str] = []
    for name, dump in named.items():
        if name in inputs and name != dump.name and "%" + dump.name.lstrip("%") in model[name]:
            continue  # A compiler may have given an SSA name to another value.
        type_ = _type_of(values[name])
        # The device's copy of an input only serves to notice that it had another.
        with suppress(*[ReadError] * (name in inputs)):
            array = dump.read(type_)
            shown = dump.name if name == f"%{dump.name}" and dump.name not in values else name
            arrays[shown] = decoded(array.ravel() if dump.is_raw else array, type_.dtype, precision)
            as_bits += [shown] * (arrays[shown].dtype != array.dtype and type_.dtype.itemsize > 2)
    bits = "f16" if precision == F16 else "bf16"
    notes = [f"the 16-bit integers of {listed(as_bits)} are read as {bits}"] if as_bits else []
    notes += order_notes(names, named, in_order)
    if spare := [dump.name for dump in others if names.of(dump)]:
        notes.append(f"{listed(spare)} is left aside, since its value has another array")
    return arrays, notes


def decoded(array: Array, dtype: np.dtype[np.generic], precision: Element | None) -> Array:
    """16-bit integers for a wider float are the bits of the device's precision, if it has 16."""
    is_told = precision and precision.bits == 16 and dtype.kind == "f" and dtype.itemsize > 2
    return as_floats(array, dtype_of(precision) if precision and is_told else dtype)


def _type_of(value: SSAValue) -> Parameter:
    return Parameter(static_shape(value), dtype_of(element_of(value)))
