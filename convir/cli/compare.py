"""`convir compare`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import inf
from typing import TYPE_CHECKING

from convir.cli.options import ALLOW, ARRAY_FILES, ARRAYS, FUNCTION, OPS, PRECISION, protect_inputs
from convir.cli.run import load_program, print_warnings
from convir.cli.shell import FAULT, OK, UNUSABLE, Progress, print_notes, wants_colour
from convir.diagnostics.escaping import printable
from convir.readers.files import write_atomically

if TYPE_CHECKING:
    from convir.tools.compare.comparison import Comparison


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR, an .onnx or .tflite file, or -")
    parser.add_argument("--inputs", **ARRAYS, help=f"{ARRAY_FILES} (default: those of --actual)")
    parser.add_argument(
        "--actual",
        required=True,
        **ARRAYS,
        help="the device's outputs, and any values named as by 'run --all'; files as for --inputs",
    )
    parser.add_argument("--precision", **PRECISION)
    parser.add_argument(
        "--layout", metavar="NHWC", help="the order of axes in the device's arrays of that rank"
    )
    parser.add_argument(
        "--strict", action="store_true", help="also fail on an array that belongs to no value"
    )
    parser.add_argument("--function", **FUNCTION)
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--plot", metavar="FILE", help="draw where values differ, as .png or .svg")
    limits = parser.add_argument_group(
        "tolerance",
        "These take the place of the tolerance that follows from the rounding of the program's "
        "ops. With --atol or --rtol, it is atol + rtol * |right value|.",
    )
    limits.add_argument("--atol", type=_not_negative, metavar="X")
    limits.add_argument("--rtol", type=_not_negative, metavar="X")
    limits.add_argument(
        "--pcc", type=_not_negative, metavar="X", help="the least Pearson correlation, as 0.999"
    )
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    from convir.tools.compare.criteria import checked_criteria
    from convir.tools.compare.from_dumps import compare_dumps
    from convir.tools.compare.plot.differences import plot_format
    from convir.tools.compare.render import render_json, render_text
    from convir.tools.run.dumps import list_dumps

    if arguments.plot is not None:
        plot_format(arguments.plot)
        protect_inputs(arguments.plot, arguments, *arguments.actual, *arguments.inputs or ())
    flags = ("precision", "layout", "pcc", "strict", "atol", "rtol")
    criteria = checked_criteria(**{flag: getattr(arguments, flag) for flag in flags})
    with Progress("reading") as progress:
        program = load_program(arguments)
        actual = list_dumps(arguments.actual)
        given = list_dumps(arguments.inputs) if arguments.inputs else None
        comparison = compare_dumps(
            program, given, actual, criteria, lambda text: setattr(progress, "status", text)
        )
    print_warnings(program)
    if arguments.format == "json":
        print(render_json(comparison))
    else:
        print(render_text(comparison, wants_colour(sys.stdout)))
    if arguments.plot is not None:
        _plot(comparison, arguments.plot)
    return {True: OK, False: FAULT, None: UNUSABLE}[comparison.match]


def _plot(comparison: Comparison, path: str) -> None:
    """The first value that differs, or else the last."""
    from convir.tools.compare.plot.differences import draw, plot_format
    from convir.tools.compare.render import headline

    value = comparison.divergence.value if comparison.divergence else comparison.values[-1]
    difference = value.agreement.difference
    if difference is None or value.agreement.doubt:
        reason = "the values cannot be judged" if value.agreement.doubt else "the shapes differ"
        print_notes([f"{reason}, so there is no map to draw"])
        return
    causes = (f"Likely cause [{cause.id}]: {cause.message}" for cause in comparison.causes)
    title = printable(". ".join([headline(value, comparison.subject), *causes]))
    write_atomically(path, draw(difference.wrong, value.layout, title, plot_format(path)))


def _not_negative(text: str) -> float:
    try:
        if 0 <= (number := float(text)) < inf:
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a number that is not negative, not {text!r}")
