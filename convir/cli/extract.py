"""`convir extract`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from convir.cli.options import OPS, protect_inputs, rules_of
from convir.cli.shell import OK, Progress, print_notes
from convir.diagnostics.escaping import printable
from convir.tools.extract.reproducer import ARRAYS_FILE, OP_FILE, extract, write


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR, .onnx, .tflite, a pass log, or -")
    parser.add_argument(
        "--op",
        required=True,
        type=_op_number,
        metavar="N",
        help="its place among the convolutions and pools of `convir check --format json`, from 0",
    )
    parser.add_argument(
        "--output",
        "-o",
        required=True,
        metavar="DIR",
        help=f"gets {OP_FILE}, and for a valid op {ARRAYS_FILE}",
    )
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    for name in (OP_FILE, ARRAYS_FILE):
        protect_inputs(os.path.join(arguments.output, name), arguments)
    rules = rules_of(arguments.ops)
    with Progress("extracting"):
        reproducer = extract(arguments.file, arguments.op, rules)
        files, notes = write(reproducer, arguments.output, rules)
    op = reproducer.original
    place = f"node {op.node}" if op.line is None else f"line {op.line}"
    print(printable(f"wrote '{op.op}' of {place} to {' and '.join(files)}"), flush=True)
    print_notes(notes)
    return OK


def _op_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError(f"must be a number from 0, not {text[:40]!r}")
    return int(text)
