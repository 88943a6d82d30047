"""`convir run`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from convir._errors import UnsupportedError
from convir.cli.options import ALLOW, ARRAY_FILES, ARRAYS, FUNCTION, OPS, protect_inputs, rules_of
from convir.cli.shell import OK, Progress, print_notes, wants_colour
from convir.diagnostics.escaping import printable
from convir.frontends.described import project_files
from convir.readers.files import File, is_same_file, load_file, refuse_to_overwrite
from convir.shapes.findings import show_shape
from convir.tools.run.options import Options, thread_count

if TYPE_CHECKING:
    from convir._memory import Array
    from convir.tools.run.cached import CachedProgram
    from convir.tools.run.dumps import Dump
    from convir.tools.run.program import Program

_TIMED = (
    "These are each layer's own kernels, as in convir.compile(winograd=False). A plain run gives\n"
    "the same values on slower ones that compile sooner. --time-compiled adds Winograd.",
    "These are the kernels of convir.compile. Winograd saves work, so it can pass the peak.",
)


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
    timing = parser.add_mutually_exclusive_group()
    timing.add_argument("--time", action="store_true", help="print each kernel's ops and time")
    timing.add_argument(
        "--time-compiled",
        action="store_true",
        help="as --time, for the kernels of convir.compile, with Winograd; gives no values",
    )


def main(arguments: Namespace) -> int:
    times: list[str] = []
    if is_timed := arguments.time or arguments.time_compiled:
        _require_timeable(arguments)
    with Progress("reading") as progress:
        program = _cached_program(arguments)
        if arguments.output is not None:
            protect_inputs(arguments.output, arguments, weights=program.weight_files)
        parameters = program.parameters

        from convir.tools.run.dumps import list_dumps
        from convir.tools.run.inputs import random_inputs, read_inputs
        from convir.tools.run.kernel import run_once
        from convir.tools.run.npz import numbered, write_arrays

        seeded = arguments.inputs is None
        dumps = list_dumps(arguments.inputs or ())
        holds_inputs = arguments.output is not None and _holds_inputs(arguments.output, dumps)
        if seeded:
            inputs, input_notes = random_inputs(parameters, program.sample_shapes()), []
        else:
            inputs, input_notes = read_inputs(program, dumps)
        options = _engine_options(arguments, progress)
        if arguments.all:
            from convir.tools.run.stepwise import every_value

            results, notes = every_value(program.program, inputs, options)
        elif is_timed:
            from convir.tools.run.timing import Timing

            if arguments.time_compiled:
                options = Options(threads=options.threads, winograd=True, progress=options.progress)
            timing = Timing(program.program, inputs, options._replace(once=False))
            results, notes = timing.results, timing.notes
            times = [*timing.lines(), _TIMED[bool(arguments.time_compiled)]]
        else:
            results, notes = run_once(program.kernel(options), inputs)
    for message in program.warnings(wants_colour(sys.stderr)):
        print(message, file=sys.stderr)
    print_notes([*input_notes, *notes])
    made = numbered("input", inputs) if seeded else {}
    arrays = {name: array for name, array in made.items() if name not in program.spare} | results
    if arguments.output is not None:
        write_arrays(arguments.output, arrays, keep_others=holds_inputs)
    elif not arguments.time_compiled:
        for name, array in arrays.items():
            values = _summary(array) if name in results else "seeded"
            print(printable(f"{name}: {show_shape(array.shape)} {array.dtype}, {values}"))
    for line in times:
        print(line)
    return OK


def _require_timeable(arguments: Namespace) -> None:
    flag = "--time" if arguments.time else "--time-compiled"
    if arguments.all or arguments.engine != "native":
        other = "--all" if arguments.all else "--engine interpreter"
        raise UnsupportedError(f"{flag} times the fused native kernels, which {other} does not run")
    if arguments.time_compiled and arguments.output is not None:
        raise UnsupportedError(f"{flag} writes no --output, since its values are not golden ones")


def _holds_inputs(output: str, dumps: Sequence[Dump]) -> bool:
    """Raises ReadError if it does, and is no .npz file, which can keep them."""
    import zipfile

    files = dict.fromkeys(dump.file for dump in dumps)
    if not any(is_same_file(output, file) for file in files):
        return False
    if not zipfile.is_zipfile(os.path.realpath(output)):
        refuse_to_overwrite(output, files)
    return True


def _cached_program(arguments: Namespace) -> CachedProgram:
    file = load_file(arguments.file)

    from convir.tools.run.cached import CachedProgram

    descriptions = arguments.ops or list(project_files())[:1]
    settings = {name: getattr(arguments, name) for name in ("function", "until", "allow", "ops")}
    is_kept = arguments.engine == "native" and not arguments.all
    read = partial(load_program, arguments, arguments.until, file)
    return CachedProgram(file, read, descriptions, settings if is_kept else None)


def load_program(
    arguments: Namespace, until: str | None = None, file: File | None = None
) -> Program:
    from convir.checking.source import read_source

    rules = rules_of(arguments.ops, arguments.allow)
    module = read_source(file or load_file(arguments.file))

    from convir.importer.part import Part
    from convir.tools.run.program import Program

    return Program(module, rules.described, Part(arguments.function, until), rules.allow)


def _engine_options(arguments: Namespace, progress: Progress) -> Options:
    """For golden values, so without Winograd."""

    def show(done: int, total: int) -> None:
        progress.status = f"compiling kernel {done + 1}/{total}" if done < total else "running"

    progress.status = "compiling" if arguments.engine == "native" else "interpreting"
    return Options(arguments.engine, thread_count(arguments.threads), False, show, once=True)


def print_warnings(program: Program) -> None:
    from convir.diagnostics.text import render_messages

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
