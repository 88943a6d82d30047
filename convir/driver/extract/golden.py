"""Seeded inputs for an extracted op, and its right outputs."""

from __future__ import annotations

from collections.abc import Mapping

from convir.dialect.constants import Array
from convir.driver.compile import Options
from convir.driver.npz import numbered
from convir.driver.open_sizes import fitted_parameters
from convir.driver.program import Program
from convir.driver.run import run, seeded_inputs
from convir.frontends.reading import Frontend
from convir.readers.mlir.module import TextModule


def golden_arrays(
    module: TextModule, described: Mapping[str, Frontend] | None
) -> tuple[dict[str, Array], tuple[str, ...]]:
    """The contents of `io.npz`, and what had to be assumed. Never uses Winograd."""
    program = Program(module, described)
    program.parameters = fitted_parameters(program)
    inputs = seeded_inputs(program)
    outputs, notes = run(program, inputs, Options(winograd=False))
    return numbered("input", inputs) | numbered("output", outputs), notes
