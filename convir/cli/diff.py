"""`convir diff`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from convir._errors import ConvirError
from convir.checking.source import read_source
from convir.cli.options import (
    ALLOW,
    ARRAY_FILES,
    ARRAYS,
    FUNCTION,
    INPUT_SHAPE,
    OPS,
    PRECISION,
    rules_of,
)
from convir.cli.run import print_warnings
from convir.cli.shell import FAULT, OK, UNUSABLE, Progress, wants_colour
from convir.readers.files import load_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before",
        metavar="BEFORE",
        help="MLIR, an .onnx or .tflite file, or -; alone, a pass log or a folder of dumps",
    )
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the same, in any dialect")
    parser.add_argument(
        "--inputs", **ARRAYS, help=f"{ARRAY_FILES} (default: sets of seeded values)"
    )
    parser.add_argument("--input-shape", **INPUT_SHAPE)
    rounds = "what either program may round its operands and results to (default: its own types)"
    parser.add_argument("--precision", choices=PRECISION["choices"], help=rounds)
    parser.add_argument("--function", **FUNCTION)
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument(
        "--all", action="store_true", help="run each distinct program of a log (default: a dozen)"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    if arguments.after is not None and arguments.all:
        raise ConvirError("--all is for a pass log, and not for two programs")
    match = _diff_log(arguments) if arguments.after is None else _diff_programs(arguments)
    return {True: OK, False: FAULT, None: UNUSABLE}[match]


def _diff_log(arguments: Namespace) -> bool | None:
    from pathlib import Path

    from convir.checking.binding.inputs import parsed_shapes

    shapes, rules = parsed_shapes(arguments.input_shape), rules_of(arguments.ops, arguments.allow)
    with Progress("reading") as progress:
        is_folder = os.path.isdir(arguments.before)
        source = Path(arguments.before) if is_folder else load_file(arguments.before)

        from convir.tools.diff.log import diff_log
        from convir.tools.diff.log_result import render_json, render_text
        from convir.tools.diff.log_runner import Settings
        from convir.tools.run.dumps import list_dumps
        from convir.tools.run.inputs import read_inputs

        dumps = list_dumps(arguments.inputs or ())
        settings = Settings(
            partial(read_inputs, dumps=dumps) if arguments.inputs else None,
            shapes,
            arguments.precision,
            rules.described,
            rules.allow,
            arguments.function,
            arguments.all,
            partial(setattr, progress, "status"),
        )
        found = diff_log(source, settings)
    is_json = arguments.format == "json"
    print(render_json(found) if is_json else render_text(found, wants_colour(sys.stdout)))
    return found.match


def _diff_programs(arguments: Namespace) -> bool | None:
    from convir.checking.binding.inputs import parsed_shapes

    shapes = parsed_shapes(arguments.input_shape)
    with Progress("reading") as progress:
        rules = rules_of(arguments.ops, arguments.allow)
        modules = [read_source(load_file(own)) for own in (arguments.before, arguments.after)]

        from convir.tools.compare.render import render_json, render_text
        from convir.tools.diff.programs import diff_programs, programs_of
        from convir.tools.run.dumps import list_dumps
        from convir.tools.run.inputs import read_inputs

        before, after = programs_of(modules, rules, arguments.function)
        dumps = list_dumps(arguments.inputs or ())
        comparison = diff_programs(
            before,
            after,
            (lambda program: read_inputs(program, dumps)) if arguments.inputs else None,
            shapes,
            arguments.precision,
            lambda text: setattr(progress, "status", text),
        )
    print_warnings(before)
    print_warnings(after)
    if arguments.format == "json":
        print(render_json(comparison))
    else:
        print(render_text(comparison, wants_colour(sys.stdout)))
    return comparison.match
