"""From a convolution or pool to its verdict, and from that to its entry in a report."""

from __future__ import annotations

from collections.abc import Collection

from convir.diagnostics.records import MALFORMED, Diagnostic, OpReport, Status
from convir.frontends.common.examine import Verdict, examine
from convir.frontends.common.reading import Reading, WindowReader
from convir.readers.errors import MalformedError
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import Op, Position
from convir.shapes.findings import Finding


def diagnose(op: Op, reader: WindowReader, allow: Collection[str] = ()) -> Verdict:
    """With one finding for each fault and its likely causes, but for the codes in `allow`."""
    verdict = examine(op, reader)
    if not verdict.findings:
        return verdict
    from convir.checking.faults import faults

    return verdict._replace(findings=faults(op, reader, verdict.reading, verdict.findings, allow))


def verdict_on(op: Op, reader: WindowReader, allow: Collection[str]) -> Verdict:
    """As `diagnose`, where malformed text is a finding too."""
    try:
        return diagnose(op, reader, allow)
    except MalformedError as error:
        findings = (malformed(error),)
        return Verdict(reader.kind, Reading(None, findings), () if MALFORMED in allow else findings)


def malformed(error: MalformedError) -> Finding:
    details = (f"at line {error.place.line}, column {error.place.column}",) if error.place else ()
    return Finding(MALFORMED, f"is malformed: {error.message}", details)


def report_of(op: Op, verdict: Verdict, file: str) -> OpReport:
    findings, reason = verdict.findings, verdict.unchecked
    if reason is None and verdict.reading.conv is None and not findings:
        allowed = ", ".join(dict.fromkeys(finding.code for finding in verdict.reading.findings))
        reason = f"an allowed fault ({allowed}) leaves nothing to compare"
    status = _status(findings, reason, verdict.complete)
    position = _place(op) if status in ("ok", "partial") else op.position
    return OpReport(
        file,
        position,
        op.name,
        verdict.kind,
        status,
        verdict.declared,
        verdict.inferred,
        tuple([Diagnostic.of(finding, op.name, file, position) for finding in findings]),
        reason if status == "unchecked" else None,
        verdict.reading.notes,
        conv=verdict.reading.conv,
    )


def _place(op: Op) -> Position:
    """Nobody reads the excerpt or the origin of a right op, and they take time to find."""
    if isinstance(op, TextOp):
        return Position(*op.module.text.line_and_column(op.name_start))
    return Position(*op.position[:3])


def _status(findings: tuple[Finding, ...], unchecked: str | None, complete: bool) -> Status:
    if findings:
        return "error" if any(finding.severity == "error" for finding in findings) else "warning"
    if unchecked is not None:
        return "unchecked"
    return "ok" if complete else "partial"
