"""The `convir-opt` command."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import sys
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from convir._bugs import InternalError
from convir._errors import ConvirError, ReadError, ShapeError
from convir.checking.module import Rules
from convir.cli.opt_flags import PROGRAM, parse_arguments
from convir.cli.options import protect_inputs, rules_of, with_opt_tool
from convir.cli.shell import (
    FAULT,
    OK,
    UNUSABLE,
    Progress,
    allow_deep_ir,
    complain,
    interrupt_once,
    print_notes,
    run_guarded,
    wants_colour,
)
from convir.diagnostics.expectations import FLAG, mismatches
from convir.diagnostics.messages import Message, messages_of
from convir.diagnostics.records import UNREADABLE, Diagnostic
from convir.diagnostics.report import Report, merged
from convir.diagnostics.text import render_message, summary_line
from convir.frontends.registry import find_syntax
from convir.readers.bytecode import Converted
from convir.readers.files import atomic_output, load_file
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module
from convir.readers.source import open_source
from convir.readers.text import Data, Text
from convir.tools.opt.command import has_code, optimise, parse_pipeline
from convir.tools.opt.outcome import Outcome
from convir.tools.opt.pass_table import PassSpec
from convir.tools.opt.restyle import Style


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
    if argv is None:  # The process is its own.
        allow_deep_ir()
        interrupt_once()
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # Or a last collection walks all of xDSL's classes.
    words = sys.argv[1:] if argv is None else argv
    return run_guarded(lambda: with_opt_tool(_run, parse_arguments(words)), PROGRAM)


def _run(arguments: argparse.Namespace) -> int:
    if arguments.output != "-":
        protect_inputs(arguments.output, arguments)
    specs = [spec for pipeline in arguments.passes for spec in parse_pipeline(pipeline)]
    rules = rules_of(arguments.ops, arguments.allow)
    file = load_file(arguments.file)
    name, data = file.name, file.data
    with Progress(f"working on {name}"):
        opened = open_source(file, find_syntax)
        data = opened.data if isinstance(opened, Converted) else data
        text = opened if isinstance(opened, Text) else Text(name, b"")
        sources = _split(text, arguments) if opened is text else [opened]
        parts = [_process(source, specs, rules, arguments) for source in sources]
    if arguments.verify_diagnostics:
        status = _match_expectations(parts, text, arguments)
    else:
        status = _show_diagnostics(parts, arguments)
    print_notes((note for part in parts for note in part.outcome.notes), PROGRAM)
    if status == OK or (arguments.output == "-" and len(parts) > 1):
        _write(parts, data, arguments)
    return status


def _split(text: Text, arguments: argparse.Namespace) -> list[Text]:
    if not has_code(text):
        TextModule(text, find_syntax)  # Raises unless it has comments.
    return text.parts(arguments.split_input_file) if arguments.split_input_file else [text]


def _process(
    source: Text | Module, specs: Sequence[PassSpec], rules: Rules, arguments: argparse.Namespace
) -> _Part:
    if isinstance(source, Text) and not has_code(source):
        return _Part(source, Outcome(Report()))
    style = Style(
        bool(arguments.mlir_print_op_generic),
        bool(arguments.mlir_print_local_scope),
        bool(arguments.mlir_print_debuginfo),
    )
    try:
        return _Part(source, optimise(source, specs, rules, style))
    except ConvirError as error:
        # Wrong usage or a bug is no fault of this part, and no comment can expect it.
        if type(error) in (ConvirError, InternalError):
            raise
        return _Part(source, Outcome(Report()), error)


def _show_diagnostics(parts: Sequence[_Part], arguments: argparse.Namespace) -> int:
    for part in parts:
        _show(messages_of(part.outcome.report), arguments)
        if part.error is not None:
            complain(part.error, PROGRAM)
    if any(part.status == FAULT and part.error is None for part in parts):
        print(_summary(parts), file=sys.stderr)
    return max(part.status for part in parts)


def _match_expectations(parts: Sequence[_Part], text: Text, arguments: argparse.Namespace) -> int:
    messages = [message for part in parts for message in messages_of(part.outcome.report)]
    messages += (_message_of(part.error, text.name) for part in parts if part.error is not None)
    errors = mismatches(text, messages, arguments.verify_diagnostics == "only-expected")
    starts = [source.line_and_column(0)[0] for source, _, _ in parts if isinstance(source, Text)]
    _show(sorted(errors, key=lambda error: bisect(starts, error.position.line or 0)), arguments)
    return FAULT if errors else OK


def _message_of(error: ConvirError, file: str) -> Message:
    found = Diagnostic.of_error(error, file, UNREADABLE if isinstance(error, ReadError) else FLAG)
    headline, *lines = found.message.split("\n")
    return Message(file, found.position, "error", found.code, headline, tuple(lines))


def _show(messages: Sequence[Message], arguments: argparse.Namespace) -> None:
    colour = wants_colour(sys.stderr) if arguments.color is None else arguments.color
    for message in messages:
        print(render_message(message, colour), file=sys.stderr)


def _summary(parts: Sequence[_Part]) -> str:
    return summary_line(merged(part.outcome.report for part in parts))


def _write(parts: Sequence[_Part], data: Data, arguments: argparse.Namespace) -> None:
    marker = arguments.output_split_marker
    unchanged = all(part.status == OK and part.outcome.output is None for part in parts)
    unchanged &= len(parts) == 1 or marker == arguments.split_input_file
    output = data if unchanged else (os.fsencode(marker) + b"\n").join(map(_output, parts))
    if (path := arguments.output) != "-":
        with atomic_output(path) as file:
            file.write(output)
    elif unchanged and sys.stdout.isatty():
        print(_summary(parts))
    else:
        view = memoryview(output)
        while view:  # Unbuffered, a write may take only a part.
            view = view[sys.stdout.buffer.write(view) :]


def _output(part: _Part) -> bytes:
    if (output := part.outcome.output) is not None:
        return output.encode("utf-8", "replace") if isinstance(output, str) else output
    if part.status == OK and isinstance(part.source, Text):
        return part.source.data[:]
    return b""
