"""`convir run`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from convir.checking.source import read_source
from convir.cli.options import ALLOW, ARRAY_FILES, ARRAYS, FUNCTION, OPS, protect_inputs, rules_of
from convir.cli.shell import OK, Progress, print_notes, wants_colour
from convir.diagnostics.escaping import printable
from convir.diagnostics.text import render_messages
from convir.readers.files import is_same_file, load_file, refuse_to_overwrite
from convir.shapes.findings import show_shape

if TYPE_CHECKING:
    from convir.dialect.constants import Array
    from convir.tools.run.dumps import Dump
    from convir.tools.run.options import Options
    from convir.tools.run.program import Program


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR, an .onnx or .tflite file, or -")
    parser.add_argument("--inputs", **ARRAYS, help=f"{ARRAY_FILES} (default: seeded random values)")
    parser.add_argument(
        "--output",
        "-o",
        metavar="OUT.npz",
        help="gets output0, output1, ... and any seeded inputs (default: print a summary)",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="also give every intermediate value, under its SSA or ONNX name",
    )
    parser.add_argument("--function", **FUNCTION)
    parser.add_argument(
        "--until", metavar="NAME", help="run only what this value needs, and give it as output0"
    )
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument("--engine", choices=("native", "interpreter"), default="native")
    parser.add_argument(
        "--threads", type=_positive, metavar="N", help="for the native engine (default: every CPU)"
    )
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    if arguments.output is not None:
        protect_inputs(arguments.output, arguments)
    with Progress("reading") as progress:
        program = load_program(arguments, arguments.until)

        from convir.tools.run.compile import named_outputs
        from convir.tools.run.dumps import list_dumps
        from convir.tools.run.inputs import read_inputs
        from convir.tools.run.npz import numbered, write_arrays
        from convir.tools.run.stand_ins import seeded_inputs
        from convir.tools.run.stepwise import every_value

        seeded = arguments.inputs is None
        dumps = list_dumps(arguments.inputs or ())
        holds_inputs = arguments.output is not None and _holds_inputs(arguments.output, dumps)
        inputs, input_notes = (
            (seeded_inputs(program), []) if seeded else read_inputs(program, dumps)
        )
        options = _engine_options(arguments, progress)
        results, notes = (every_value if arguments.all else named_outputs)(program, inputs, options)
    print_warnings(program)
    print_notes([*input_notes, *notes])
    made = numbered("input", inputs) if seeded else {}
    arrays = {name: array for name, array in made.items() if name not in program.spare} | results
    if arguments.output is not None:
        write_arrays(arguments.output, arrays, keep_others=holds_inputs)
        return OK
    for name, array in arrays.items():
        values = _summary(array) if name in results else "seeded"
        print(printable(f"{name}: {show_shape(array.shape)} {array.dtype}, {values}"))
    return OK


def _holds_inputs(output: str, dumps: Sequence[Dump]) -> bool:
    """Raises ReadError if it does, and is no .npz file, which can keep them."""
    import zipfile

    files = dict.fromkeys(dump.file for dump in dumps)
    if not any(is_same_file(output, file) for file in files):
        return False
    if not zipfile.is_zipfile(os.path.realpath(output)):
        refuse_to_overwrite(output, files)
    return True


def load_program(arguments: Namespace, until: str | None = None) -> Program:
    rules = rules_of(arguments.ops, arguments.allow)
    module = read_source(load_file(arguments.file))

    from convir.importer.part import Part
    from convir.tools.run.program import Program

    return Program(module, rules.described, Part(arguments.function, until), rules.allow)


def _engine_options(arguments: Namespace, progress: Progress) -> Options:
    """For golden values, so without Winograd."""
    from convir.tools.run.options import Options, thread_count

    def show(done: int, total: int) -> None:
        progress.status = f"compiling kernel {done + 1}/{total}" if done < total else "running"

    progress.status = "compiling" if arguments.engine == "native" else "interpreting"
    return Options(arguments.engine, thread_count(arguments.threads), False, show)


def print_warnings(program: Program) -> None:
    for message in render_messages(program.report, wants_colour(sys.stderr)):
        print(message, file=sys.stderr)


def _summary(array: Array) -> str:
    import numpy as np

    if not array.size:
        return "empty"
    if array.dtype.kind in "iu":
        return f"from {array.min()} to {array.max()}, mean {array.mean():.6g}"
    finite = array[np.isfinite(array)].astype(np.float64)
    parts = [f"{array.size - finite.size} not finite"] if finite.size < array.size else []
    if finite.size:
        mean = (finite / finite.size).sum()
        parts.insert(0, f"from {finite.min():.6g} to {finite.max():.6g}, mean {mean:.6g}")
    return ", ".join(parts)


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit()) or int(text) < 1:
        raise ArgumentTypeError(f"must be a positive integer, not {text!r}")
    return int(text)
