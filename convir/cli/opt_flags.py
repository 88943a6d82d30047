"""The command line of `convir-opt`, which takes `mlir-opt`'s flags in LLVM's spellings."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence

from convir._version import VERSION
from convir.cli.options import ALLOW, OPS, OPT_TOOL
from convir.readers.text import SPLIT_MARKER
from convir.tools.opt.pass_table import PASSES

PROGRAM = "convir-opt"

_PASS_FLAGS = {name: entry.summary for name, entry in PASSES.items()} | {
    "canonicalize": "xDSL's",
    "cse": "xDSL's",
}
# Each may have `=true` or `=false`.
_SWITCHES = {
    "mlir-print-op-generic": "print every op in generic syntax",
    "mlir-print-local-scope": "print no aliases",
    "mlir-print-debuginfo": "print a location for every op; only with --verify-shapes",
    "color": "colour the diagnostics (default: on a terminal)",
    "allow-unregistered-dialect": "no effect: convir always allows them",
    "mlir-disable-threading": "no effect: convir-opt has one thread",
    "mlir-print-op-on-diagnostic": "no effect: a diagnostic always quotes its op",
    "mlir-print-assume-verified": "no effect: printing never verifies",
    "verify-each": "no effect: each of convir's passes verifies first",
}
# A value must follow an `=`, so that none of these takes the file's name for one.
_OPTIONAL_VALUES = {*_SWITCHES, "split-input-file", "verify-diagnostics"}
_FLAG = re.compile(r"--?([a-z][a-z-]*)(?:=(.*))?", re.DOTALL)


def parse_arguments(words: Sequence[str]) -> Namespace:
    parser = _parser()
    arguments, unknown = parser.parse_known_args(list(_for_argparse(words)))
    if unknown:
        parser.error(f"convir-opt does not have {' '.join(unknown)}; --help lists what it has")
    if arguments.verify_diagnostics and not arguments.passes:
        arguments.passes = ["verify-shapes"]
    return arguments


def _for_argparse(words: Sequence[str]) -> Iterator[str]:
    """To LLVM one dash and two are the same."""
    rest = iter(words)
    for word in rest:
        flag = _FLAG.fullmatch(word)
        name, value = flag.groups() if flag else ("", None)
        if name in _PASS_FLAGS:
            yield f"--passes={name}{{{value}}}" if value else f"--{name}"
        elif name in _OPTIONAL_VALUES:
            yield f"--{name}={value or ''}"
        elif len(name) == 1:
            yield from (f"-{name}",) if value is None else (f"-{name}", value)
        elif "-" in name or name in ("allow", "help", "ops", "passes", "version"):
            yield f"--{word.lstrip('-')}"
        else:
            yield word
        if word == "--":
            yield from rest


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        PROGRAM,
        usage="%(prog)s [FLAGS] [FILE]",
        description="Runs passes on MLIR text or a model file, in the order of their flags. "
        "As in mlir-opt, one dash will do, and a value in brackets must follow an '='.",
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
        "--split-input-file",
        nargs="?",
        type=lambda marker: marker or SPLIT_MARKER,
        metavar="MARKER",
        help=f"treat the parts between the markers apart (default: {SPLIT_MARKER})",
    )
    parser.add_argument(
        "--output-split-marker",
        default=SPLIT_MARKER,
        metavar="MARKER",
        help=f"print this between the parts (default: {SPLIT_MARKER})",
    )
    parser.add_argument(
        "--verify-diagnostics",
        nargs="?",
        type=lambda level: level or "all",
        choices=("all", "only-expected"),
        help="succeed if the diagnostics are those of the expected-error and -warning comments",
    )
    parser.add_argument("--allow", **ALLOW)
    parser.add_argument("--ops", **OPS)
    parser.add_argument("--opt-tool", **OPT_TOOL)
    parser.add_argument("--version", action="version", version=f"convir {VERSION}")
    flags = parser.add_argument_group("passes", "Options follow an '=': --schedule=target=avx2")
    for name, summary in _PASS_FLAGS.items():
        flags.add_argument(
            f"--{name}", dest="passes", action="append_const", const=name, help=summary
        )
    switches = parser.add_argument_group("switches of mlir-opt")
    for name, summary in _SWITCHES.items():
        switches.add_argument(f"--{name}", nargs="?", type=_truth, metavar="BOOL", help=summary)
    return parser


def _truth(text: str) -> bool:
    if text.lower() not in ("", "true", "1", "false", "0"):
        raise ArgumentTypeError(f"must be true or false, not {text[:40]!r}")
    return text.lower() not in ("false", "0")
