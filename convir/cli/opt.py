"""The `convir-opt` command."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from convir._errors import ConvirError, ReadError, ShapeError
from convir._version import VERSION
from convir.cli.progress import Progress
from convir.cli.shell import (
    FAULT,
    OK,
    UNUSABLE,
    add_ops_option,
    complain,
    described_ops,
    run_guarded,
    wants_colour,
)
from convir.diagnostics.escaping import printable
from convir.diagnostics.expectations import FLAG, mismatches
from convir.diagnostics.messages import Message, messages_of
from convir.diagnostics.report import UNREADABLE, Report, merged
from convir.diagnostics.text import render_message, summary_line
from convir.driver.check import allowed_codes
from convir.driver.module_check import Rules
from convir.driver.opt import Outcome, Step, has_code, optimise, parse_pipeline, split
from convir.driver.pass_table import PASSES
from convir.readers.files import atomic_output, decode_text, input_name, load_bytes
from convir.readers.protocol import Module, Position
from convir.readers.source import is_onnx_path, read_file
from convir.readers.text import Data, Text

_PROGRAM = "convir-opt"
_ONE_DASH = re.compile(r"-(?:[a-z]+(?:-[a-z]+)+|schedule)(?:=|\Z)")


class _Part(NamedTuple):
    """The input, or one part of it under `--split-input-file`, and what became of it."""

    source: Text | Module
    outcome: Outcome
    error: ConvirError | None = None

    @property
    def status(self) -> int:
        if self.error is not None:
            return FAULT if isinstance(self.error, ShapeError) else UNUSABLE
        report = self.outcome.report
        if any(found.code == UNREADABLE for found in report.diagnostics):
            return UNUSABLE
        return OK if report.ok else FAULT


def main(argv: Sequence[str] | None = None) -> int:
    return run_guarded(lambda: _run(_arguments(argv)), _PROGRAM)


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """As in `mlir-opt`, one dash will do, and diagnostics to match need no pass to be asked for."""
    words = sys.argv[1:] if argv is None else argv
    arguments = _parser().parse_args([f"-{w}" if _ONE_DASH.match(w) else w for w in words])
    if arguments.verify_diagnostics and not arguments.passes:
        arguments.passes = ["verify-shapes"]
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        _PROGRAM,
        description="Runs passes on MLIR text or an .onnx file, in the order of their flags.",
        epilog="exit status: 0 no fault; 1 a fault in the input; "
        "2 unreadable or unsupported input, or wrong usage",
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="(default: -)")
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="(default: -)")
    parser.add_argument(
        "-p",
        "--passes",
        "--pass-pipeline",
        action="append",
        default=[],
        metavar="PIPELINE",
        help="passes with commas between them; xDSL's own, such as cse, too",
    )
    parser.add_argument(
        "--split-input-file", action="store_true", help="treat the parts between // ----- apart"
    )
    parser.add_argument(
        "--verify-diagnostics",
        action="store_true",
        help="succeed if the diagnostics are those of the expected-error and -warning comments",
    )
    parser.add_argument(
        "--mlir-print-op-generic", action="store_true", help="print every op in generic syntax"
    )
    parser.add_argument(
        "--allow", action="append", default=[], metavar="CODE", help="turn a diagnostic code off"
    )
    add_ops_option(parser)
    parser.add_argument("--version", action="version", version=f"convir {VERSION}")
    flags = parser.add_argument_group("passes")
    for name, entry in PASSES.items():
        flags.add_argument(
            f"--{name}", dest="passes", action="append_const", const=name, help=entry.summary
        )
    return parser


def _run(arguments: argparse.Namespace) -> int:
    steps = [step for pipeline in arguments.passes for step in parse_pipeline(pipeline)]
    rules = Rules(described_ops(arguments.ops), allowed_codes(arguments.allow))
    data = load_bytes(arguments.file)
    with Progress(f"working on {input_name(arguments.file)}"):
        sources = _sources(arguments, data)
        parts = [_process(source, steps, rules, arguments) for source in sources]
    if arguments.verify_diagnostics:
        status = _match_expectations(parts)
    else:
        status = _show_diagnostics(parts)
    if status == OK or (arguments.output == "-" and len(parts) > 1):
        _write(parts, data, arguments.output)
    return status


def _sources(arguments: argparse.Namespace, data: Data) -> Sequence[Text | Module]:
    if is_onnx_path(arguments.file):
        return [read_file(arguments.file)]
    text = decode_text(input_name(arguments.file), data)
    if not has_code(text):
        raise ReadError(f"{text.name}: it holds no operation")
    return split(text) if arguments.split_input_file else [text]


def _process(
    source: Text | Module, steps: Sequence[Step], rules: Rules, arguments: argparse.Namespace
) -> _Part:
    if isinstance(source, Text) and not has_code(source):
        return _Part(source, Outcome(Report()))
    try:
        return _Part(source, optimise(source, steps, rules, arguments.mlir_print_op_generic))
    except ConvirError as error:
        if type(error) is ConvirError:  # Wrong usage is no fault of this part.
            raise
        return _Part(source, Outcome(Report()), error)


def _show_diagnostics(parts: Sequence[_Part]) -> int:
    for part in parts:
        _show(messages_of(part.outcome.report))
        for note in part.outcome.notes:
            print(f"{_PROGRAM}: note: {printable(note)}", file=sys.stderr)
        if part.error is not None:
            complain(str(part.error), _PROGRAM)
    if any(part.status == FAULT and part.error is None for part in parts):
        print(_summary(parts), file=sys.stderr)
    return max(part.status for part in parts)


def _match_expectations(parts: Sequence[_Part]) -> int:
    errors: list[Message] = []
    for source, outcome, error in parts:
        text = source if isinstance(source, Text) else Text(source.file, b"")
        raised = [] if error is None else [_message_of(error, text.name)]
        errors += mismatches(text, [*messages_of(outcome.report), *raised])
    _show(errors)
    return FAULT if errors else OK


def _message_of(error: ConvirError, file: str) -> Message:
    headline, *lines = str(error).removeprefix(f"{file}:").split("\n")
    position = Position()
    if place := re.match(r"([0-9]+):([0-9]+): (?:error: )?", headline):
        position, headline = Position(int(place[1]), int(place[2])), headline[place.end() :]
    code = UNREADABLE if isinstance(error, ReadError) else FLAG
    return Message(file, position, "error", code, headline.strip(), tuple(lines))


def _show(messages: Sequence[Message]) -> None:
    for message in messages:
        print(render_message(message, wants_colour(sys.stderr)), file=sys.stderr)


def _summary(parts: Sequence[_Part]) -> str:
    return summary_line(merged(part.outcome.report for part in parts))


def _write(parts: Sequence[_Part], data: Data, path: str) -> None:
    unchanged = all(part.status == OK and part.outcome.output is None for part in parts)
    output = data if unchanged else b"// -----\n".join(map(_output, parts))
    if path != "-":
        with atomic_output(path) as file:
            file.write(output)
    elif unchanged and sys.stdout.isatty():
        print(_summary(parts))
    else:
        view = memoryview(output)
        while view:  # Unbuffered, a write may take only a part.
            view = view[sys.stdout.buffer.write(view) :]


def _output(part: _Part) -> bytes:
    if part.outcome.output is not None:
        return part.outcome.output.encode("utf-8", "replace")
    if part.status == OK and isinstance(part.source, Text):
        return part.source.data[:].lstrip(b"\n")
    return b""
