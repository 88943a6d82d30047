"""What a sweep found, as data, as text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from convir._errors import ShapeError, UnsupportedError
from convir.diagnostics.escaping import printable
from convir.diagnostics.json import inert
from convir.shapes.findings import Cause, counted
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.verdicts import FailureKind

_MOST_REASONS = 10


class Failure(NamedTuple):
    """One bug."""

    kind: FailureKind
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """Of the sweep's cases. A case with two bugs counts for one."""
    trigger: str
    case: Case
    """The smallest that was found."""
    message: str
    causes: tuple[Cause, ...]
    folder: str | None = None
    command: str | None = None
    """Repeats it on the files of the folder."""


class Reason(NamedTuple):
    """Why some cases were refused, or could not be judged."""

    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    message: str
    case: Case
    trigger: str | None = None


@dataclass(frozen=True, repr=False)
class SweepResult:
    """It is true only if all went well, and as text it is what the command prints."""

    cases: int
    passed: int
    failures: tuple[Failure, ...]
    refusals: tuple[Reason, ...]
    unjudged_reasons: tuple[Reason, ...]
    runs: int
    """Of the compiler, with those for shrinking."""
    strict: bool = False
    interrupted: bool = False
    unusable: str | None = None
    """Why nothing could be judged."""
    notes: tuple[str, ...] = ()

    @property
    def refused(self) -> int:
        """Valid cases only: an invalid one that is refused has passed."""
        return sum(own.count for own in self.refusals)

    @property
    def unjudged(self) -> int:
        return sum(own.count for own in self.unjudged_reasons)

    def raise_for_errors(self) -> None:
        """Raises ShapeError for a failure, and UnsupportedError if too little was judged.

        Either has the whole text as its message.
        """
        __tracebackhide__ = True  # pytest then shows the caller's line.
        if self:
            return
        error = UnsupportedError(str(self))
        if self.failures:
            error = ShapeError(str(self), code="values-differ")
        error.is_report = True
        raise error

    def __bool__(self) -> bool:
        """So that `assert convir.sweep(...)` can fail."""
        is_lacking = self.strict and self.passed < self.cases
        return not (self.failures or self.unusable or self.interrupted or is_lacking)

    def __str__(self) -> str:
        return "\n".join(map(printable, _lines(self)))

    def __repr__(self) -> str:
        return f"<SweepResult: {self}>"


def _lines(result: SweepResult) -> Iterator[str]:
    for number, failure in enumerate(result.failures, 1):
        yield f"{number}. {failure.kind} in {counted(failure.count, 'case')}: {failure.trigger}"
        yield from (f"  {line}" for line in _details(failure))
        yield ""
    yield from _table("refused", result.refusals)
    yield from _table("unjudged", result.unjudged_reasons)
    yield from (f"note: {note}" for note in result.notes)
    failed = sum(own.count for own in result.failures)
    counts = {"passed": result.passed, "refused": result.refused, "unjudged": result.unjudged}
    parts = [f"{count} {word}" for word, count in counts.items() if count or word == "passed"]
    if result.failures:
        parts.append(f"{failed} failed in {counted(len(result.failures), 'way')}")
    start = "interrupted after " * result.interrupted
    yield f"{start}{counted(result.cases, 'case')}: {', '.join(parts)}"
    if result.unusable:
        yield result.unusable


def _details(failure: Failure) -> Iterator[str]:
    yield failure.message
    label = "invalid" if failure.kind == "accepted-invalid" else "likely cause"
    yield from (f"{label} [{cause.id}]: {cause.message}" for cause in failure.causes)
    yield f"smallest case: {failure.case.name}"
    if failure.folder:
        yield f"folder: {failure.folder}"
    elif isinstance(source := failure.case.source, str):
        yield from (f"  {line}" for line in source.splitlines())
    if failure.command:
        yield f"repeat: {failure.command}"


def _table(title: str, reasons: Sequence[Reason]) -> Iterator[str]:
    if not reasons:
        return
    yield f"{title}:"
    shown = reasons if title == "refused" else reasons[:_MOST_REASONS]
    width = max(len(own.trigger or "") for own in shown)
    for own in shown:
        trigger = f"{own.trigger:{width}}  " if own.trigger else ""
        yield f"{own.count:6}  {trigger}{own.message[:200]}"
    if others := sum(own.count for own in reasons[len(shown) :]):
        yield f"{others:6}  for other reasons"
    yield ""


def render_json(result: SweepResult) -> str:
    def entry(own: Failure | Reason) -> object:
        causes = {"causes": [c._asdict() for c in own.causes]} if isinstance(own, Failure) else {}
        return own._asdict() | {"case": own.case.name} | causes

    document = {
        "version": 1,
        **{key: getattr(result, key) for key in ("cases", "passed", "refused", "unjudged")},
        "failures": list(map(entry, result.failures)),
        "refusals": list(map(entry, result.refusals)),
        "unjudged_reasons": list(map(entry, result.unjudged_reasons)),
        **{key: getattr(result, key) for key in ("runs", "interrupted", "unusable", "notes")},
    }
    return inert(json.dumps(document, indent=1))
