"""Seeded inputs for an extracted op, and its right outputs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from convir.checking.module import Rules, windowed
from convir.dialect.constants import Array
from convir.frontends.common.fields import Field
from convir.frontends.common.reading import Described
from convir.importer.module import entry_inputs
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Value
from convir.tools.run.compile import Options, named_outputs
from convir.tools.run.npz import numbered
from convir.tools.run.open_sizes import fitted_parameters
from convir.tools.run.program import Program
from convir.tools.run.stand_ins import seeded_inputs


def golden_arrays(
    module: TextModule, described: Described | None
) -> tuple[dict[str, Array], Sequence[str]]:
    """The contents of `io.npz`, and what had to be assumed. Never uses Winograd."""
    program = Program(module, described)
    program.parameters = fitted_parameters(program)
    inputs = seeded_inputs(program)
    outputs, notes = named_outputs(program, inputs, Options(winograd=False, once=True))
    shape = next((output.shape for output in outputs.values()), ())
    asking = _size_operands(module, described)
    for at, argument in enumerate(entry_inputs(module)):
        if argument in asking and inputs[at].shape == (len(shape),):
            inputs[at] = np.array(shape, inputs[at].dtype)
    return numbered("input", inputs) | outputs, notes


def _size_operands(module: TextModule, described: Described | None) -> list[Value]:
    """Those that ask for the result's shape. convir goes by the type, but a device reads them."""
    found: list[Value] = []
    for op, reader in windowed(module, Rules(described)):
        reading = reader.read(op)
        fields = (field for field in reading.fields if isinstance(field, Field))
        places = [field.operand for field in fields if "requested" in field.quantities]
        places.append(reading.gradient.sizes if reading.gradient else None)
        found += (op.operands[at] for at in places if at is not None)
    return found
