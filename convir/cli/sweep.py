"""`convir sweep`."""

from __future__ import annotations

import json
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from convir._errors import ConvirError
from convir.cli.options import OPS, PRECISION, rules_of
from convir.cli.shell import FAULT, INTERRUPTED, OK, UNUSABLE, Progress, complain, print_notes
from convir.diagnostics.escaping import printable
from convir.readers.files import load_file
from convir.shapes.findings import counted

if TYPE_CHECKING:
    from convir.tools.sweep.plans.dialect import WrittenCase


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dialect",
        required=True,
        help="onnx (a model file), onnx-mlir, torch-onnx, torch, tosa, linalg, stablehlo, tf, tfl, "
        "ttir, convir, or an op that is described in TOML",
    )
    commands = parser.add_argument_group(
        "the compiler",
        "A command is split into words and run without a shell. A positive status is a refusal, "
        "and a signal a crash. With no command, the cases are only written.",
    )
    either = commands.add_mutually_exclusive_group()
    either.add_argument("--transform", metavar="COMMAND", help="rewrites {program}, and prints IR")
    either.add_argument(
        "--run", metavar="COMMAND", help="runs {program} on {inputs} and writes {outputs}, as .npz"
    )
    commands.add_argument("--jobs", "-j", type=int, metavar="N", help="default: one for each CPU")
    commands.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="of one run (default: 60)"
    )
    commands.add_argument("--precision", **PRECISION)
    cases = parser.add_argument_group("the cases")
    cases.add_argument("--count", type=int, default=200, metavar="N", help="default: 200")
    cases.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")
    cases.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="FEATURES",
        help="narrows the features, as in 'op=conv,transposed rank=2 f32'",
    )
    cases.add_argument("--like", metavar="MODEL", help="starts from the layers of this model")
    cases.add_argument(
        "--disputed", action="store_true", help="adds what right implementations differ on"
    )
    cases.add_argument("--ops", **OPS)
    parser.add_argument(
        "--output", "-o", metavar="DIR", help="gets a folder for each failure, or for each case"
    )
    parser.add_argument(
        "--strict", action="store_true", help="also fail on a refused valid case or an unjudged one"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def main(arguments: Namespace) -> int:
    from convir.tools.sweep.compilers import Command
    from convir.tools.sweep.plans.cases import chosen
    from convir.tools.sweep.result import render_json
    from convir.tools.sweep.sweeping import Settings, swept

    command = arguments.run if arguments.transform is None else arguments.transform
    if command is None and arguments.output is None:
        raise ConvirError("give a command by --transform or --run, or a folder for the cases by -o")
    cases, notes = chosen(
        arguments.dialect,
        arguments.count,
        arguments.seed,
        arguments.only,
        None if arguments.like is None else load_file(arguments.like),
        arguments.disputed,
        rules_of(arguments.ops).described,
    )
    if command is None:
        return _write(cases, notes, arguments)
    compiler = Command(command, arguments.transform is not None)
    settings = Settings(*(getattr(arguments, name) for name in Settings._fields))
    with Progress("starting") as progress, _ending_as_by_ctrl_c():

        def show(done: int, status: str) -> None:
            progress.status = f"{done} of {counted(arguments.count, 'case')}, {status}"

        result = swept(compiler, cases, settings, notes, show)
    if arguments.format == "json":
        print(render_json(result))
    else:
        print(replace(result, unusable=None), flush=True)
    if result.unusable:
        complain(result.unusable)
        return UNUSABLE
    return INTERRUPTED if result.interrupted else OK if result else FAULT


def _write(cases: Iterable[WrittenCase], notes: Sequence[str], arguments: Namespace) -> int:
    from convir.tools.sweep.folders import prepared, write_case

    folder, count = prepared(arguments.output), arguments.count
    with Progress("starting") as progress:
        for done, case in enumerate(cases):
            progress.status = f"{done} of {counted(count, 'case')}"
            write_case(folder, case)
    if arguments.format == "json":
        counts = {"cases": count, "passed": 0, "refused": 0, "unjudged": count}
        print(json.dumps({"version": 1, **counts, "failures": [], "notes": notes}, indent=1))
    else:
        print(printable(f"wrote {counted(count, 'case')} to {folder}"), flush=True)
        print_notes(notes)
    return OK


@contextmanager
def _ending_as_by_ctrl_c() -> Generator[None]:
    """The commands are in sessions of their own, and would outlive convir."""
    ending = [own for own in (signal.SIGTERM, signal.SIGHUP) if not signal.getsignal(own)]
    for own in ending:
        signal.signal(own, signal.default_int_handler)
    try:
        yield
    finally:
        for own in ending:
            signal.signal(own, signal.SIG_DFL)
