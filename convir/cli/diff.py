"""`convir diff`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from convir._errors import ConvirError
from convir.cli.options import ALLOW, ARRAY_FILES, ARRAYS, FUNCTION, INPUT_SHAPE, OPS, PRECISION
from convir.cli.run import load_program, print_warnings
from convir.cli.shell import FAULT, OK, UNUSABLE, Progress, wants_colour


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="MLIR, an .onnx or .tflite file, or -")
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the same, in any dialect")
    parser.add_argument(
        "--inputs", **ARRAYS, help=f"{ARRAY_FILES} (default: sets of seeded values)"
    )
    parser.add_argument("--input-shape", **INPUT_SHAPE)
    rounds = "what either program may round its operands and results to (default: its own types)"
    parser.add_argument("--precision", **{**PRECISION, "help": rounds})
    parser.add_argument("--function", **FUNCTION)
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    if arguments.after is None:
        raise ConvirError("diff needs two programs")
    return _diff_programs(arguments)


def _diff_programs(arguments: Namespace) -> int:
    from convir.checking.binding.inputs import parsed_shapes

    shapes = parsed_shapes(arguments.input_shape)
    with Progress("reading") as progress:
        files = arguments.before, arguments.after
        before, after = (load_program(Namespace(**vars(arguments), file=own)) for own in files)

        from convir.tools.compare.render import render_json, render_text
        from convir.tools.diff.programs import diff_programs
        from convir.tools.run.dumps import list_dumps
        from convir.tools.run.inputs import read_inputs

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
    return {True: OK, False: FAULT, None: UNUSABLE}[comparison.match]
