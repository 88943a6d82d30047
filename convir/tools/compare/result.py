"""A comparison as the public API gives it."""

from __future__ import annotations

from typing import NamedTuple

from convir._errors import Place, ShapeError, UnsupportedError
from convir.readers.protocol import Position
from convir.shapes.findings import Cause
from convir.tools.compare.comparison import Comparison, Divergence
from convir.tools.compare.render import gist, render_text


class WrongOp(NamedTuple):
    """An op that is wrong on the device's own inputs. The fields are those of the JSON."""

    value: str
    op: str | None
    file: str
    line: int | None
    column: int | None
    node: str | None
    suspects: int
    causes: tuple[Cause, ...]


class ComparisonResult:
    """It is true only if everything matches, and as text it is what the command prints."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    @property
    def match(self) -> bool | None:
        """None if nothing is wrong, but not everything could be judged."""
        return self._comparison.match

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Those of the first divergence, each with an `id` and a `message`."""
        return self._comparison.causes

    @property
    def divergences(self) -> tuple[WrongOp, ...]:
        file = self._comparison.file
        return tuple(_wrong_op(file, own) for own in self._comparison.divergences)

    @property
    def notes(self) -> tuple[str, ...]:
        return self._comparison.notes

    @property
    def first_bad_pass(self) -> str | None:
        """Of a pass log. None also if it is only known to be one of the `suspect_passes`."""
        return None

    @property
    def suspect_passes(self) -> tuple[str, ...]:
        return ()

    @property
    def skipped(self) -> tuple[dict[str, object], ...]:
        """The dumps of a pass log that could not be run, as in the JSON."""
        return ()

    def raise_for_errors(self) -> None:
        """Raises ShapeError if values differ, and UnsupportedError if some cannot be judged.

        Either has the whole text as its message.
        """
        __tracebackhide__ = True  # pytest then shows the caller's line.
        if self.match:
            return
        if self.match is None:
            error = UnsupportedError(str(self), place=Place(self._comparison.file))
        else:
            places = [Place(own.file, own.line, own.column, own.node) for own in self.divergences]
            place = places[0] if places else Place(self._comparison.file)
            error = ShapeError(str(self), place=place, code="values-differ")
        error.is_report = True
        raise error

    def __bool__(self) -> bool:
        """So that `assert convir.compare(...)` can fail."""
        return bool(self.match)

    def __str__(self) -> str:
        return render_text(self._comparison)

    def __repr__(self) -> str:
        """pytest shows this for a failed `assert`, and keeps only the two ends of a long one."""
        return f"<{gist(self._comparison)}>"


def _wrong_op(file: str, divergence: Divergence) -> WrongOp:
    value, source, suspects, causes = divergence[:4]
    at = source.position if source else Position()
    name = source.name if source else None
    return WrongOp(value.name, name, file, at.line, at.column, at.node, suspects, causes)
