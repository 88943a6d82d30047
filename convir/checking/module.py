"""Checks the ops of one module, from whichever reader."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from convir.checking import signatures
from convir.checking.echoes import without_echoes
from convir.checking.inference import Rules, Step
from convir.checking.repeats import Repeats, TextInference
from convir.checking.verdicts import diagnose, report_of, verdict_on
from convir.checking.walk import Walk
from convir.diagnostics.records import (
    UNREADABLE,
    Diagnostic,
    OpReport,
    count_others,
    every_diagnostic,
)
from convir.diagnostics.report import Report
from convir.frontends.common.reading import WindowReader
from convir.frontends.registry import find_general, find_window, window_of
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module, Op, Position

if TYPE_CHECKING:
    from convir.checking.graph import Inferred

__all__ = ["Rules", "check_module", "diagnose", "report_op", "reports", "windowed"]

# What is decoded for an op takes a few kilobytes, so a large file is listed in batches.
_OPS_KEPT = 256


def check_module(module: Module, rules: Rules, inferred: Inferred | None = None) -> Report:
    """`inferred` is for a caller that has needed `infer(module, rules)` itself."""
    report = Report()
    for _, found in reports(module, Repeats(rules), report, inferred=inferred):
        if isinstance(found, OpReport):
            report.ops.append(found)
        else:
            report.diagnostics.append(found)
    if not isinstance(module, TextModule):
        return report
    is_misused = any(found.code == signatures.CODE for found in every_diagnostic(report))
    if is_misused and not rules.is_excerpt and module.is_collage():
        return check_module(module, rules.for_excerpt())
    if module.outline.faults:
        report.diagnostics = [_broken_text(module)]
    return report


def reports(
    module: Module,
    repeats: Repeats,
    tally: Report,
    told: Container[str] = (),
    inferred: Inferred | None = None,
) -> Iterator[tuple[Op, OpReport | Diagnostic]]:
    """Of each convolution and pool, and of each fault in another op. `tally` counts the others.

    A fault whose message has been `told` before is not traced to its blame again.
    """
    blamer = None
    for op, step, walk in without_echoes(_steps(module, repeats, tally, inferred)):
        if step.verdict is not None:
            yield op, report_of(op, step.verdict, module.file)
        for finding in step.findings:
            found = Diagnostic.of(finding, op.name, module.file, op.position)
            if finding.code in ("operand-shape", "broadcast") and found.message not in told:
                if blamer is None:
                    from convir.checking.blame import Blamer

                    blamer = Blamer(walk)
                found = blamer.with_blame(op, found)
            yield op, found


def _steps(
    module: Module, repeats: Repeats, tally: Report, inferred: Inferred | None
) -> Iterator[tuple[Op, Step, Walk]]:
    if isinstance(module, TextModule) and not repeats.rules.input_shapes:
        inference = TextInference(module, repeats.rules)
        for index, step in repeats.steps(inference, tally):
            yield module.op(index), step, inference.declared
        return
    from convir.checking.graph import infer

    inference, steps = inferred or infer(module, repeats.rules)
    for op, step in steps.items():
        count_others(tally, step.is_checked is True, [(op.name, 1)] * (step.is_checked is False))
        yield op, step, inference.declared


def windowed(module: Module, rules: Rules) -> Iterator[tuple[Op, WindowReader]]:
    """Every convolution and pool, in source order. Use each op before asking for the next."""
    if not module.is_partly_typed:
        return _as_written(module, rules)
    from convir.checking.graph import infer

    inferred = infer(module, rules)
    return ((inferred.typed(op), reader) for op, reader in _as_written(module, rules))


def _as_written(module: Module, rules: Rules) -> Iterator[tuple[Op, WindowReader]]:
    if not isinstance(module, TextModule):
        for op in module.walk():
            if reader := window_of(op, rules.described):
                yield op, reader
        return
    names = module.outline.names
    readers = {name: find_window(name, rules.described) for name in module.op_names}
    general = {name: find_general(name) for name in module.op_names}
    count = 0
    for index, name in enumerate(names):
        reader = readers[name]
        if reader is None and (own := general[name]):
            is_suspect = own.is_suspect is None or own.is_suspect(module.text_of(index))
            reader = window_of(module.op(index)) if is_suspect else None
        if reader:
            yield module.op(index), reader
            count += 1
            if count % _OPS_KEPT == 0:
                module.forget_ops(index)


def report_op(op: Op, reader: WindowReader, file: str, rules: Rules) -> OpReport:
    """Of one op on its own."""
    return report_of(op, verdict_on(op, reader, rules.allow), file)


def _broken_text(module: TextModule) -> Diagnostic:
    """Past an open string or bracket, where ops end is a guess. The first is enough to tell."""
    offset, reason = min(module.outline.faults.values())
    position = Position(*module.text.line_and_column(offset))
    return Diagnostic(UNREADABLE, "error", reason, module.file, position)
