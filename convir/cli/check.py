"""`convir check`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import closing
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from convir.checking.many import Input, check_files, files_under, name_of
from convir.checking.module import Rules
from convir.cli.options import ALLOW, INPUT_SHAPE, OPS, rules_of
from convir.cli.shell import FAULT, OK, UNUSABLE, Progress, wants_colour
from convir.diagnostics.messages import message_of, messages_of
from convir.diagnostics.records import UNREADABLE
from convir.diagnostics.report import Report, merged
from convir.diagnostics.text import render_message, summary_line

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_OPTIONS: Mapping[str, Mapping[str, Any]] = {
    "--strict": {
        "action": "store_true",
        "default": False,
        "help": "also fail on warnings, on unchecked ops and on finding none",
    },
    "--allow": ALLOW,
    "--ops": OPS,
    "--input-shape": INPUT_SHAPE,
    "--format": {
        "choices": ("text", "table", "json", "sarif", "github"),
        "default": "text",
        "help": "default: text",
    },
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="MLIR, .onnx, .tflite, a pass log, a folder of them, or - for standard input",
    )
    for flag, option in _OPTIONS.items():
        parser.add_argument(flag, **option)


def plain_options(argv: list[str]) -> SimpleNamespace | None:
    """Paths, switches and choices, without argparse, which would be an eighth of a small check.

    None for any other command line, so that help and usage errors stay argparse's.
    """
    given = {flag: option.get("default") for flag, option in _OPTIONS.items()}
    paths: list[str] = []
    words = iter(argv)
    for word in words:
        option = _OPTIONS.get(word, {})
        if not word.startswith("-"):
            paths.append(word)
        elif option.get("action") == "store_true":
            given[word] = True
        elif (choice := next(words, None)) in option.get("choices", ()):
            given[word] = choice
        else:
            return None
    values = {flag[2:].replace("-", "_"): value for flag, value in given.items()}
    return SimpleNamespace(paths=paths, **values) if paths else None


def main(arguments: Namespace | SimpleNamespace) -> int:
    rules = rules_of(arguments.ops, arguments.allow, arguments.input_shape)
    files = files_under(arguments.paths)
    report = merged(_checked(files, rules), arguments.strict, rules.allow)
    unreadable = [found for found in report.diagnostics if found.code == UNREADABLE]
    for found in unreadable:
        print(render_message(message_of(found), wants_colour(sys.stderr)), file=sys.stderr)
    is_for_people = arguments.format in ("text", "table")
    if not is_for_people or report.ops or len(unreadable) < len(files):
        print(_rendered(report, arguments.format))
    return UNUSABLE if unreadable else OK if report.ok else FAULT


def _checked(files: list[Input], rules: Rules) -> list[Report]:
    reports: list[Report] = []
    with Progress() as progress, closing(check_files(files, rules)) as pending:
        for number, file in enumerate(map(name_of, files), 1):
            # Somebody may be typing.
            progress.status = "" if file == "-" else f"checking {number}/{len(files)}: {file}"
            reports.append(next(pending))
        next(pending, None)
    return reports


def _rendered(report: Report, format: str) -> str:
    if format == "json":
        from convir.diagnostics.json import render_json

        return render_json(report)
    if format == "sarif":
        from convir.diagnostics.sarif import render_sarif

        return render_sarif(report)
    if format == "github":
        from convir.diagnostics.github import render_github

        return render_github(report)
    tables: list[str] = []
    if format == "table":
        from convir.diagnostics.table import render_tables

        tables = render_tables(report)
    colour = wants_colour(sys.stdout)
    messages = (message for message in messages_of(report) if message.code != UNREADABLE)
    return "\n".join(
        [*tables, *(render_message(message, colour) for message in messages), summary_line(report)]
    )
