"""`convir-opt`: runs a pipeline on one input. Only verifying a foreign one needs no xDSL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from convir._errors import ConvirError
from convir.diagnostics.report import UNREADABLE, Report
from convir.driver.check import check_read, check_text
from convir.driver.module_check import Rules
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module
from convir.readers.text import Text

_MARKER = re.compile(rb"(?m)^[ \t]*// -----[ \t]*\r?(?:\n|\Z)")
_NO_CODE = re.compile(rb"(?>(?:\s++|//[^\n]*+|\xef\xbb\xbf)*)\Z")
_PASS = re.compile(r'\s*([\w.-]+)\s*(\{(?>(?:"[^"]*"|[^"}])*)\})?\s*(?:,(?=.)|\Z)')


class Step(NamedTuple):
    """One pass of a pipeline."""

    name: str
    options: str = ""
    """With their braces."""


class Outcome(NamedTuple):
    report: Report
    output: str | None = None
    """None after an error, and where the input passes through as it is."""
    notes: tuple[str, ...] = ()


def parse_pipeline(pipeline: str) -> list[Step]:
    """`a,b{option=1}`, also inside MLIR's `builtin.module(...)`."""
    if wrapped := re.fullmatch(r"\s*builtin\.module\((.*)\)\s*", pipeline, re.DOTALL):
        pipeline = wrapped[1]
    steps: list[Step] = []
    at = 0
    while at < len(pipeline):
        match = _PASS.match(pipeline, at)
        if match is None:
            raise ConvirError(f"cannot read the pipeline at {pipeline[at : at + 40]!a}")
        steps.append(Step(match[1], match[2] or ""))
        at = match.end()
    return steps


def split(text: Text) -> list[Text]:
    """The parts between `// -----` lines. Blank lines before each keep its line numbers."""
    cuts = [0, *(end for marker in _MARKER.finditer(text.data) for end in marker.span())]
    return [
        Text(text.name, b"\n" * (text.line_and_column(start)[0] - 1) + text.data[start:end])
        for start, end in zip(cuts[::2], [*cuts[1::2], len(text.data)])
    ]


def has_code(text: Text) -> bool:
    return _NO_CODE.match(text.data) is None


def optimise(
    source: Text | Module, steps: Sequence[Step], rules: Rules, generic: bool = False
) -> Outcome:
    """A fault of the input is in the report. Raises ConvirError for anything else."""
    only_verifies = all(step == Step("verify-shapes") for step in steps)
    if isinstance(source, Text):
        if only_verifies and steps and source.data.find(b"convir.", 0) < 0:
            return Outcome(check_text(source, rules))  # It may be a pass log.
        source = TextModule(source)
    names = set(source.outline.names) if isinstance(source, TextModule) else set[str]()
    if only_verifies and not any(name.startswith("convir.") for name in names):
        report = check_read(source, rules)
        unreadable = [found for found in report.diagnostics if found.code == UNREADABLE]
        return Outcome(report if steps else Report((), unreadable))
    from convir.driver.pipeline import run_pipeline

    return run_pipeline(source, steps, rules, generic)
