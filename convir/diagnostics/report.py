"""The report that users get, which can print itself."""

from collections.abc import Collection, Iterable

from convir._errors import ShapeError
from convir.diagnostics.records import UNCHECKED, Records, count_others, every_diagnostic
from convir.readers.protocol import place_of


class Report(Records):
    """The result of `convir.check`. Printing it gives the text of `convir check`."""

    __slots__ = ()

    def raise_for_errors(self) -> None:
        """Raises ShapeError, with the whole report as its message, unless `ok`.

        It has the `code` and `place` of the first error, or else of what fails a strict check.
        """
        if self.ok:
            return
        error = ShapeError(str(self), code=UNCHECKED)  # Even a strict check of no op has a code.
        error.is_report = True
        faults = sorted(every_diagnostic(self), key=lambda found: found.severity != "error")
        unchecked = [op for op in self.ops if op.status == UNCHECKED]
        if faults:
            error.code, error.place = faults[0].code, faults[0].place
        elif unchecked:
            error.place = place_of(unchecked[0].file, unchecked[0].position)
        raise error

    def __bool__(self) -> bool:
        """So that `assert convir.check(...)` can fail."""
        return self.ok

    def __str__(self) -> str:
        from convir.diagnostics.text import render_text

        return render_text(self)

    def __repr__(self) -> str:
        from convir.diagnostics.text import summary_line

        return f"<Report {summary_line(self)}>"


def merged(reports: Iterable[Report], strict: bool = False, allow: Collection[str] = ()) -> Report:
    whole = Report(strict=strict, allow=allow)
    for report in reports:
        whole.ops += report.ops
        whole.diagnostics += report.diagnostics
        count_others(whole, report.other_ops["checked"], report.other_ops["unknown"].items())
        whole.dumps += report.dumps
        whole.file_order |= report.file_order
        whole.character_columns |= report.character_columns
    return whole
