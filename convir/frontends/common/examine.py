"""Applies its dialect's rules and those of `shapes` to a convolution or pool."""

from typing import NamedTuple

from convir.frontends.common.reading import Kind, Reading, WindowReader, declared_shape
from convir.readers.errors import MalformedError
from convir.readers.protocol import Op
from convir.shapes.findings import Finding
from convir.shapes.layout import Shape
from convir.shapes.rules import judge


class Verdict(NamedTuple):
    kind: Kind
    reading: Reading
    findings: tuple[Finding, ...]
    declared: Shape | None = None
    inferred: Shape | None = None
    unchecked: str | None = None
    """Why nothing could be checked."""
    complete: bool = False
    """Every size was known."""


def examine(op: Op, reader: WindowReader) -> Verdict:
    """With a finding for each broken rule. Raises ReadError if the op's text is malformed."""
    reading = reader.read(op)
    conv = reading.conv
    if conv is None:
        declared = _declared_if_legible(op)
        return Verdict(reader.kind, reading, reading.findings, declared, None, reading.unchecked)
    judgement = judge(conv)
    findings = tuple(
        finding._replace(severity="warning") if finding.code in reading.tolerated else finding
        for finding in (*reading.findings, *judgement.findings)
    )
    unchecked = reading.unchecked
    if unchecked is None and not (judgement.compared or judgement.complete):
        unchecked = "too few of its sizes are known to compare any two"
    declared, inferred = conv.result, judgement.inferred
    if reading.gradient:
        _, declared, inferred = reading.gradient.shown
    return Verdict(
        reader.kind, reading, findings, declared, inferred, unchecked, judgement.complete
    )


def _declared_if_legible(op: Op) -> Shape | None:
    """An unknown op may have any syntax, so text that does not parse is no fault here."""
    try:
        return declared_shape(op)
    except MalformedError:
        return None
