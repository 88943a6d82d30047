"""`convir fix`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from convir._errors import ConvirError, ShapeError
from convir.checking.module import Rules
from convir.cli.options import ALLOW, OPS, rules_of
from convir.cli.shell import FAULT, OK, complain, wants_colour
from convir.diagnostics.escaping import printable
from convir.diagnostics.records import every_diagnostic
from convir.diagnostics.report import Report
from convir.diagnostics.text import render_messages, summary_line
from convir.readers.text import Text
from convir.tools.fix.repair import Fix, Trust, load, make_fix, write

_CHOICES: dict[Trust, str] = {
    "attributes": "retypes the result and what follows from it",
    "shape": "keeps the declared type, and applies the likely cause's edit",
}
_DIFF_COLOURS = {"-": "31", "+": "32", "@": "36"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR text, or - for standard input")
    parser.add_argument(
        "--trust",
        choices=tuple(_CHOICES),
        help="; ".join(f"'{trust}' {meaning}" for trust, meaning in _CHOICES.items())
        + " (default: show both, and change nothing)",
    )
    parser.add_argument(
        "--write", action="store_true", help="change the file (default: print a diff)"
    )
    parser.add_argument("--allow", **ALLOW).help = "leave such faults as they are"
    parser.add_argument("--ops", **OPS)


def main(arguments: Namespace) -> int:
    if arguments.write and arguments.file == "-":
        raise ConvirError("--write needs a file, not standard input")
    rules = rules_of(arguments.ops, arguments.allow)
    text, report = load(arguments.file, rules, arguments.write)
    if arguments.trust is None and any(every_diagnostic(report)):
        return _show_both(text, report, rules)
    fix = make_fix(text, report, arguments.trust or "attributes", rules)
    if not fix.patch:
        _tell(*render_messages(report, wants_colour(sys.stderr)))
        _tell(f"{printable(text.name)}: nothing to fix: {summary_line(report)}")
        return OK
    if arguments.write:
        write(arguments.file, fix)
    else:
        _print_diff(fix)
    _tell(*map(printable, fix.notes))
    return OK


def _show_both(text: Text, report: Report, rules: Rules) -> int:
    for message in render_messages(report, wants_colour(sys.stdout)):
        print(message)
    offered = False
    for trust, meaning in _CHOICES.items():
        print(f"\n--trust {trust} {meaning}:")
        try:
            fix = make_fix(text, report, trust, rules)
        except ShapeError as refusal:
            print(f"  {printable(str(refusal))}")
            continue
        if fix.patch:
            offered = True
            _print_diff(fix)
        else:
            print("  it has nothing to change")
    sys.stdout.flush()
    if offered:
        complain(
            "choose --trust attributes or --trust shape; nothing was changed\n"
            "  retyping hides a wrong padding or stride, so trust the shape if the model gave it"
        )
    return OK if report.ok and not offered else FAULT


def _print_diff(fix: Fix) -> None:
    """Byte for byte where a program reads it, and made safe for a terminal."""
    diff = fix.patch.diff()
    if not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(diff)
        return
    colour = wants_colour(sys.stdout)
    for raw in diff.splitlines():
        line = printable(raw.decode(errors="replace").expandtabs())
        style = _DIFF_COLOURS.get(line[:1]) if colour else None
        print(f"\x1b[{style}m{line}\x1b[0m" if style else line)


def _tell(*lines: str) -> None:
    sys.stdout.flush()
    for line in lines:
        print(line, file=sys.stderr)
