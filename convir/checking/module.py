"""Checks the ops of one module, from whichever reader."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from convir.diagnostics.records import MALFORMED, UNREADABLE, Diagnostic, OpReport, Status
from convir.diagnostics.report import Report
from convir.frontends.common.examine import Verdict, examine
from convir.frontends.common.reading import Described, Reading, WindowReader
from convir.frontends.registry import OWN_PREFIX, find_general, find_window
from convir.readers.errors import MalformedError
from convir.readers.mlir.module import TextModule, TextOp
from convir.readers.protocol import Module, Op, Position
from convir.shapes.findings import Finding

if TYPE_CHECKING:
    from convir.checking.inference import Inference

# What is decoded for an op takes a few kilobytes, so a large file is checked in batches.
_OPS_KEPT = 256


class Rules(NamedTuple):
    described: Described | None = None
    """The user's own ops."""
    allow: Collection[str] = ()
    """Codes that are turned off."""


def check_module(module: Module, rules: Rules) -> Report:
    if module.is_partly_typed:
        return _check_inferred(module, rules)
    ops = [report_op(op, reader, module.file, rules) for op, reader in windowed(module, rules)]
    broken = _broken_text(module) if isinstance(module, TextModule) else []
    return Report(ops, broken or _own_faults(module, rules))


def _check_inferred(module: Module, rules: Rules) -> Report:
    inference = _inference(module, rules)
    typed = ((inference.typed(op), reader) for op, reader in _as_written(module, rules))
    ops = [report_op(op, inference.reader_of(op, own), module.file, rules) for op, own in typed]
    kept = ((op, finding) for op, finding in inference.faults if finding.code not in rules.allow)
    return Report(ops, [Diagnostic.of(one, op.name, module.file, op.position) for op, one in kept])


def _inference(module: Module, rules: Rules) -> "Inference":
    from convir.checking.inference import Inference

    return Inference(module, rules.described)


def _own_faults(module: Module, rules: Rules) -> list[Diagnostic]:
    """Of the `convir` ops that are no convolution or pool."""
    if isinstance(module, TextModule) and not module.has_op(OWN_PREFIX):
        return []
    from convir.checking.walk import Walk

    walk, found = Walk(rules.described), list[Diagnostic]()
    for op in module.walk():
        if op.name.startswith(OWN_PREFIX) and not find_window(op.name, rules.described):
            try:
                findings = walk.infer(op).findings
            except MalformedError as error:
                findings = [_malformed_finding(error)]
            kept = (finding for finding in findings if finding.code not in rules.allow)
            found += (Diagnostic.of(one, op.name, module.file, op.position) for one in kept)
    return found


def windowed(module: Module, rules: Rules) -> Iterator[tuple[Op, WindowReader]]:
    """Every convolution and pool, in source order. Use each op before asking for the next."""
    if not module.is_partly_typed:
        return _as_written(module, rules)
    inference = _inference(module, rules)
    return ((inference.typed(op), reader) for op, reader in _as_written(module, rules))


def _as_written(module: Module, rules: Rules) -> Iterator[tuple[Op, WindowReader]]:
    if not isinstance(module, TextModule):
        for op in module.walk():
            if reader := find_window(op.name, rules.described) or _disguised(op):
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
            reader = _disguised(module.op(index)) if is_suspect else None
        if reader:
            yield module.op(index), reader
            count += 1
            if count % _OPS_KEPT == 0:
                module.forget_ops(index)


def _disguised(op: Op) -> WindowReader | None:
    try:
        return (general := find_general(op.name)) and general.find_window(op)
    except MalformedError:
        return None


def diagnose(op: Op, reader: WindowReader, allow: Collection[str] = ()) -> Verdict:
    """With one finding for each fault and its likely causes, but for the codes in `allow`."""
    verdict = examine(op, reader)
    if not verdict.findings:
        return verdict
    from convir.checking.faults import faults

    return verdict._replace(findings=faults(op, reader, verdict.reading, verdict.findings, allow))


def report_op(op: Op, reader: WindowReader, file: str, rules: Rules) -> OpReport:
    try:
        verdict = diagnose(op, reader, rules.allow)
    except MalformedError as error:
        verdict = _malformed(reader, error, rules)
    findings = verdict.findings
    reason = verdict.unchecked
    if reason is None and verdict.reading.conv is None and not findings:
        allowed = ", ".join(dict.fromkeys(finding.code for finding in verdict.reading.findings))
        reason = f"an allowed fault ({allowed}) leaves nothing to compare"
    status = _status(findings, reason, verdict.complete)
    position = _place(op) if status in ("ok", "partial") else op.position
    return OpReport(
        file,
        position,
        op.name,
        reader.kind,
        status,
        verdict.declared,
        verdict.inferred,
        tuple(Diagnostic.of(finding, op.name, file, position) for finding in findings),
        reason if status == "unchecked" else None,
        verdict.reading.notes,
        conv=verdict.reading.conv,
    )


def _place(op: Op) -> Position:
    """Nobody reads the excerpt or the origin of a right op, and they take time to find."""
    if isinstance(op, TextOp):
        return Position(*op.module.text.line_and_column(op.name_start))
    return Position(*op.position[:3])


def _malformed(reader: WindowReader, error: MalformedError, rules: Rules) -> Verdict:
    finding = _malformed_finding(error)
    return Verdict(
        reader.kind, Reading(None, (finding,)), () if MALFORMED in rules.allow else (finding,)
    )


def _status(findings: tuple[Finding, ...], unchecked: str | None, complete: bool) -> Status:
    if findings:
        return "error" if any(finding.severity == "error" for finding in findings) else "warning"
    if unchecked is not None:
        return "unchecked"
    return "ok" if complete else "partial"


def _broken_text(module: TextModule) -> list[Diagnostic]:
    """Past an open string or bracket, where ops end is a guess. The first is enough to tell."""
    if not module.outline.faults:
        return []
    offset, reason = min(module.outline.faults.values())
    position = Position(*module.text.line_and_column(offset))
    return [Diagnostic(UNREADABLE, "error", reason, module.file, position)]


def _malformed_finding(error: MalformedError) -> Finding:
    details = (f"at line {error.place.line}, column {error.place.column}",) if error.place else ()
    return Finding(MALFORMED, f"is malformed: {error.message}", details)
