"""The `convir` command."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from convir._version import VERSION
from convir.cli.shell import allow_deep_ir, interrupt_once, run_guarded

if TYPE_CHECKING:
    from argparse import ArgumentParser

# Each is a module of this package with `add_arguments(parser)` and `main(arguments) -> int`.
_COMMANDS = {
    "check": "check the convolutions, pools and other ops in files, folders and pass logs",
    "sizes": "say which sizes of its inputs a program takes, and why",
    "explain": "print the rule, its reason and an example for a diagnostic code or a cause",
    "fix": "edit a wrong op's result type, or its attributes, and change nothing else",
    "extract": "write one op as a file of its own, with inputs and right outputs",
    "run": "run the entry function of a file, and save or summarise its results",
    "compare": "judge a device's values, and name the cause of a difference",
    "diff": "find the op at which two programs part, or the pass of a log that changes values",
    "sweep": "test a compiler on many small convolutions, and shrink what fails",
}

_EXIT_STATUS = """exit status: 0 no fault; 1 a fault in the input, or values that differ;
2 unreadable or unsupported input, or wrong usage"""


def main(argv: Sequence[str] | None = None) -> int:
    return run_guarded(lambda: _dispatch(sys.argv[1:] if argv is None else list(argv)))


def run_process() -> NoReturn:
    """`main`, for a process that does nothing else.

    Collecting cycles, and tearing Python down, would be a seventh of a short check or run, which
    leaves nothing to clean up.
    """
    command = "".join(sys.argv[1:2])
    gc.set_threshold(2_000_000 if command == "run" else 50_000)
    allow_deep_ir()
    if command != "check":
        interrupt_once()
    status = main()
    if command in ("check", "run") and "multiprocessing" not in sys.modules:
        os._exit(status)
    gc.freeze()  # A last collection of xDSL's classes would be a seventh of a small run.
    sys.exit(status)


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["check"]:
        from convir.cli import check

        if options := check.plain_options(argv[1:]):
            return check.main(options)
    from argparse import ArgumentParser

    if not argv or argv[0] not in _COMMANDS:
        parser = _overview()
        parser.parse_args(argv)
        parser.error("the command must come first")
    name = argv[0]
    command = import_module(f"convir.cli.{name}")
    parser = ArgumentParser(
        f"convir {name}", description=_COMMANDS[name], epilog=_EXIT_STATUS, allow_abbrev=False
    )
    command.add_arguments(parser)
    if name == "explain":
        return command.main(parser.parse_intermixed_args(argv[1:]))
    from convir.cli.options import OPT_TOOL, with_opt_tool

    parser.add_argument("--opt-tool", **OPT_TOOL)
    return with_opt_tool(command.main, parser.parse_intermixed_args(argv[1:]))


def _overview() -> ArgumentParser:
    """Only for help and usage errors, so it imports no command."""
    from argparse import ArgumentParser

    parser = ArgumentParser(
        "convir",
        description="A verifier and compiler for convolutions in MLIR.",
        epilog=_EXIT_STATUS,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"convir {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
