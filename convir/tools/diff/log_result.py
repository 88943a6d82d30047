"""What the search of a pass log has found, as text, as JSON and as the public API gives it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from convir._errors import ShapeError
from convir.diagnostics.escaping import printable
from convir.diagnostics.messages import Message
from convir.diagnostics.text import render_message
from convir.readers.pass_log import Dump
from convir.readers.protocol import Position
from convir.shapes.findings import counted
from convir.tools.compare import render
from convir.tools.compare.comparison import Comparison
from convir.tools.compare.result import ComparisonResult
from convir.tools.diff.log_search import Outcome

_MOST_LISTED = 8
_UNSEEN = "a pass without a dump"


class Skipped(NamedTuple):
    dump: Dump
    reason: str


class Change(NamedTuple):
    shown: Dump
    """The first dump that shows it."""
    suspects: tuple[Dump | None, ...]
    """A dump of each pass that may have made it, or None for a pass without one."""
    good: Dump | None
    """The last dump that is known to be without it."""
    fault: ShapeError | None
    """If it is a shape error."""

    @property
    def passes(self) -> list[str]:
        return list(dict.fromkeys(dump.pass_name if dump else _UNSEEN for dump in self.suspects))

    @property
    def culprit(self) -> str | None:
        return self.passes[0] if len(self.passes) == 1 and all(self.suspects) else None

    @property
    def headline(self) -> str:
        if self.good is None:
            by = f", or the pass {self.shown.pass_name} made it" * self.shown.is_after
            return f"the input already has a shape error{by}"
        deed = "makes a shape error" if self.fault else "changes the values"
        if self.culprit or len(self.passes) == 1:
            return f"the pass {self.culprit} {deed}" if self.culprit else f"{_UNSEEN} {deed}"
        first, last = (
            dump.pass_name if dump else _UNSEEN for dump in (self.suspects[0], self.suspects[-1])
        )
        return f"one of the passes from {first} to {last} {deed}"


class LogFindings(NamedTuple):
    comparison: Comparison
    """Between the dumps around the change, or else between the furthest two that agree."""
    change: Change | None
    reach: tuple[Dump, Dump] | None
    """Without a change, the first and the last dump that agree."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    dumps: int
    programs: int
    runs: int
    breaks: tuple[Outcome, ...]
    """For each pass whose two sides could not be compared."""

    @property
    def match(self) -> bool | None:
        """None if no two dumps could be compared, or if two may differ."""
        is_sure = self.reach and not any(own.is_doubt for own in self.breaks)
        return False if self.change else True if is_sure else None

    @property
    def summary(self) -> str:
        counts = f"{counted(self.dumps, 'dump')}, {counted(self.programs, 'distinct program')}"
        verdict = self.change.headline if self.change else "no two of them could be compared"
        if self.reach:
            verdict = f"the values agree from {self.reach[0].title} to {self.reach[1].title}"
        if self.reach and self.breaks:
            verdict += f", but for {len(self.breaks)} of the passes, which cannot be judged"
        return f"{counts}, {self.runs} run: {verdict}"


def render_text(found: LogFindings, colour: bool = False) -> str:
    change, parts, notes = found.change, list[str](), found.notes
    if change:
        parts.append(render_message(_message(change), colour))
    if change and change.fault:
        parts += map(printable, str(change.fault).split("\n"))
    elif change:
        parts.append(render.render_text(found.comparison, colour))
    else:
        notes = (*found.comparison.notes, *notes)
    lines = [*_skipped_lines(found.skipped), *(f"note: {note}" for note in notes), found.summary]
    return "\n".join([*parts, *map(printable, lines)])


def _message(change: Change) -> Message:
    lines = [f"that is between {change.good.title} and {change.shown.title}"] if change.good else []
    if len(passes := change.passes) > 1:
        listed = ", ".join([*passes[: 2 * _MOST_LISTED], "..."][: len(passes)])
        lines.append(f"the dumps between them cannot be judged, so it is one of {listed}")
    code = change.fault.code if change.fault and change.fault.code else "values-differ"
    position = Position(change.shown.line, 1)
    return Message(change.shown.file, position, "error", code, change.headline, tuple(lines))


def _skipped_lines(skipped: Sequence[Skipped]) -> Iterator[str]:
    groups: dict[str, list[Dump]] = {}
    for dump, reason in skipped:
        groups.setdefault(reason, []).append(dump)
    for reason, (first, *others) in list(groups.items())[:_MOST_LISTED]:
        several = others and f"{len(others) + 1} dumps from {first.title} to {others[-1].title}"
        yield f"skipped {several or first.title}: {reason}"
    if rest := sum(map(len, list(groups.values())[_MOST_LISTED:])):
        yield f"skipped {counted(rest, 'more dump')}, which --format json lists"


def render_json(found: LogFindings) -> str:
    change, comparison = found.change, found.comparison
    good = change.good if change else found.reach and found.reach[1]
    return render.render_json(
        comparison._replace(notes=(*comparison.notes, *found.notes)),
        match=found.match,
        first_bad_pass=change and change.culprit,
        suspect_passes=change.passes if change else [],
        first_bad_dump=change and _dump(change.shown),
        last_good_dump=good and _dump(good),
        shape_error=change and change.fault and str(change.fault),
        skipped=_skipped(found),
        dumps=found.dumps,
        programs=found.programs,
        runs=found.runs,
    )


def _skipped(found: LogFindings) -> tuple[dict[str, object], ...]:
    return tuple(_dump(dump) | {"reason": reason} for dump, reason in found.skipped)


def _dump(dump: Dump) -> dict[str, object]:
    side = "after" if dump.is_after else "before"
    return {"pass": dump.pass_name, "side": side, "file": dump.file, "line": dump.line}


class LogResult(ComparisonResult):
    """That of a pass log. Its causes and divergences are those of the first change."""

    def __init__(self, found: LogFindings) -> None:
        super().__init__(found.comparison._replace(notes=(*found.comparison.notes, *found.notes)))
        self._found = found

    @property
    def match(self) -> bool | None:
        return self._found.match

    @property
    def first_bad_pass(self) -> str | None:
        return self._found.change and self._found.change.culprit

    @property
    def suspect_passes(self) -> tuple[str, ...]:
        return tuple(self._found.change.passes if self._found.change else ())

    @property
    def skipped(self) -> tuple[dict[str, object], ...]:
        return _skipped(self._found)

    def __str__(self) -> str:
        return render_text(self._found)

    def __repr__(self) -> str:
        return f"<{printable(self._found.summary)}>"
