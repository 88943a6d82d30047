"""Which of a module's faults stop a run."""

from __future__ import annotations

from collections.abc import Callable

from convir._errors import ShapeError, UnsupportedError
from convir.checking.graph import Inferred
from convir.checking.module import Rules, check_module
from convir.checking.source import check_read
from convir.diagnostics.records import Diagnostic, every_diagnostic, require_readable
from convir.diagnostics.report import Report
from convir.importer.ops import MEANINGS
from convir.importer.part import Chosen, Part
from convir.readers.protocol import Module, Position
from convir.shapes.findings import counted


def checked(
    module: Module, rules: Rules, part: Part, inferred: Inferred | None
) -> tuple[Report, tuple[str, ...]]:
    """The report on the part, and notes. Raises unless each of its ops has one meaning."""
    report = check_module(module, rules, inferred) if inferred else check_read(module, rules)
    notes = ()
    require_readable(report)
    if part != Part() and (count := len(_errors(report))):
        _keep(report, _is_needed(module, part))
        if outside := count - len(_errors(report)):
            notes = (f"leaving aside {counted(outside, 'fault')} outside the part that is run",)
    try:
        report.raise_for_errors()
    except ShapeError as error:
        error.advice = "`--until NAME` and `--function NAME` of `convir run` leave a fault aside"
        if (codes := {found.code for found in _errors(report)}) <= MEANINGS.keys():
            error.advice += f"; `--allow {','.join(sorted(codes))}` runs in spite of it"
        raise
    if not MEANINGS.keys() >= set(rules.allow):
        _require_meaning(module, rules, part)
    return report, notes


def _require_meaning(module: Module, rules: Rules, part: Part) -> None:
    report = check_read(module, rules._replace(allow=MEANINGS.keys() & rules.allow))
    if _errors(report):
        _keep(report, _is_needed(module, part))
    for found in _errors(report):
        reason = f"{found.code} is allowed, but leaves no one meaning to run: {found.message}"
        raise UnsupportedError(reason, place=found.place)


def _errors(report: Report) -> list[Diagnostic]:
    return [found for found in every_diagnostic(report) if found.severity == "error"]


def _is_needed(module: Module, part: Part) -> Callable[[Position], bool]:
    """A place at which no op stands may matter to any."""
    needed, spare = Chosen(module, part).needed(), dict[object, bool]()
    for op in module.walk():
        place = op.position[:3]
        spare[place] = spare.get(place, True) and op not in needed
    return lambda position: not spare.get(position[:3])


def _keep(report: Report, is_needed: Callable[[Position], bool]) -> None:
    report.ops = [op for op in report.ops if is_needed(op.position)]
    report.diagnostics = [found for found in report.diagnostics if is_needed(found.position)]
