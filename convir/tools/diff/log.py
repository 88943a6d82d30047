"""`convir diff LOG`: the first pass that changes the values, and how far a log can be judged."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from convir._errors import Place, UnsupportedError
from convir.frontends.registry import find_syntax
from convir.readers.entry import nearest
from convir.readers.files import File
from convir.readers.source import Source, dumps_of
from convir.shapes.findings import counted
from convir.tools.compare.comparison import Comparison
from convir.tools.diff.log_result import Change, LogFindings, Skipped
from convir.tools.diff.log_runner import Settings, StageRunner
from convir.tools.diff.log_search import Search
from convir.tools.diff.log_stages import Sheet, Stage, entries, read_sheets, stages_of
from convir.tools.diff.log_symbols import RESOURCE


def diff_log(source: Source, settings: Settings) -> LogFindings:
    """It follows each function that no other calls, and gives the earliest change."""
    dumps = dumps_of(source, find_syntax)
    is_path = isinstance(source, os.PathLike)
    name = os.fspath(source) if is_path else source.name if isinstance(source, File) else "<string>"
    if not dumps:
        reason = "it is no pass log, so a second program is needed to compare it with"
        error = UnsupportedError(reason, place=Place(name))
        error.advice = "a compiler prints a log to stderr with --mlir-print-ir-after-all"
        raise error
    sheets = read_sheets(dumps, settings.progress)
    names = _functions(name, sheets, settings)
    found: list[LogFindings] = []
    for entry in names:
        runner = StageRunner(settings)
        search = Search(stages_of(sheets, entry), runner, settings.runs_all)
        search.run()
        found.append(_findings(name, sheets, search, runner))
    order = {sheet.dump: at for at, sheet in enumerate(sheets)}
    # Without a change `@main` decides, or else a function that could not be judged.
    ranked = found if names[0] == "main" else sorted(found, key=lambda own: own.match is not None)
    first = min(ranked, key=lambda own: order[own.change.shown] if own.change else len(order))
    if len(found) == 1:
        return first
    notes = [f"this is about @{names[found.index(first)]}"]
    notes += (f"@{entry}: {own.summary}" for entry, own in zip(names, found) if own is not first)
    skipped = sorted(
        {skip for own in found for skip in own.skipped}, key=lambda own: order[own.dump]
    )
    return first._replace(notes=(*first.notes, *notes), skipped=tuple(skipped))


def _functions(name: str, sheets: Sequence[Sheet], settings: Settings) -> list[str]:
    if (function := settings.function) is not None:
        wanted = function.removeprefix("@").strip('"')
        known = [own.name for sheet in sheets for own in sheet.walk() if own.is_function]
        if wanted not in known:
            hint = nearest(wanted, list(dict.fromkeys(known)))
            raise UnsupportedError(
                f"no function is named {function[:80]!a}{hint}", place=Place(name)
            )
        return [wanted]
    if not (names := entries(sheets)):
        raise UnsupportedError("no dump of this pass log holds a whole function", place=Place(name))
    if not (settings.inputs_of or settings.shapes):
        return names
    if names[0] != "main" and len(names) > 1:
        reason = f"the inputs may be meant for any of {len(names)} functions, and none is @main"
        error = UnsupportedError(reason, place=Place(name))
        error.advice = "`convir diff --function NAME` chooses one"
        raise error
    return names[:1]


def _findings(
    name: str, sheets: Sequence[Sheet], search: Search, runner: StageRunner
) -> LogFindings:
    stages, bad = search.stages, search.bad
    if not search.baselines:
        bad = next((at for at, own in enumerate(stages) if own.key in runner.faults), None)
    same = [at for at, own in search.outcomes.items() if own.kind == "same"]
    agreeing = [
        runner.agreements[stages[at]] for at in sorted(same) if stages[at] in runner.agreements
    ]
    comparison = agreeing[-1] if agreeing else Comparison(name, (), (), (), ())
    notes, change, reach = [*runner.notes], None, None
    if bad is not None:
        comparison, change = _change(name, search, runner, bad)
        notes += _notes_on_change(sheets, search, bad)
    elif agreeing or (same and len(stages) == 1 and len(stages[0].dumps) > 1):
        reach = stages[search.baselines[0]].dumps[0], stages[max(same)].dumps[-1]
        notes += _notes_on_reach(search, max(same))
    elif len(sheets) == 1:
        notes.append("a single dump has none to be compared with")
    notes += _notes_on_log(sheets, search)
    skipped = (
        Skipped(dump, reason)
        for at, stage in enumerate(stages)
        if at != bad and (reason := search.obstacle(at))
        for dump in stage.dumps
    )
    programs, breaks = {stage.key for stage in stages}, tuple(search.breaks.values())
    counts = len(sheets), len(programs), search.runs, breaks
    return LogFindings(comparison, change, reach, tuple(skipped), tuple(notes), *counts)


def _change(name: str, search: Search, runner: StageRunner, bad: int) -> tuple[Comparison, Change]:
    stages = search.stages
    if fault := runner.faults.get(stages[bad].key):
        # A dump need not run to be checked.
        good = max((at for at in range(bad) if not stages[at].flaw), default=None)
        comparison = Comparison(name, (), (), (), ())
    else:
        good = search.last_same(bad)
        comparison = runner.explained(stages[search.baselines[-1]], stages[good], stages[bad])
    if good is None:
        return comparison, Change(stages[bad].dumps[0], (), None, fault)
    suspects = tuple(stage.maker for stage in stages[good + 1 : bad + 1])
    return comparison, Change(stages[bad].dumps[0], suspects, stages[good].dumps[-1], fault)


def _notes_on_change(sheets: Sequence[Sheet], search: Search, bad: int) -> Iterator[str]:
    stages, shown = search.stages, search.stages[bad].dumps[0]
    if later := [at for at, own in search.outcomes.items() if at > bad and own.kind == "same"]:
        yield (
            f"{stages[min(later)].dumps[0].title} agrees with the first again, so a later pass "
            "undoes or hides the change"
        )
    passes = [(sheet.dump.pass_name, sheet.dump.is_after) for sheet in sheets]
    count = [sheet.dump for sheet in sheets].index(shown)
    if len(set(passes)) > 1 and count and passes == passes[:count] * (len(passes) // count):
        yield "the passes start anew there, so the log may be that of several inputs"
    earlier = stages[bad - 1].latest if bad else ()
    for own in (own for own in earlier if own.dump == shown and own.facts.kind != RESOURCE):
        yield (
            f"no earlier dump has @{own.name}, so both programs take it from this one; if the pass "
            "has changed it to suit, this is a false alarm"
        )


def _notes_on_reach(search: Search, last: int) -> Iterator[str]:
    stages = search.stages
    untried = {
        stages[at].key
        for at in range(search.baselines[0], last)
        if at not in search.outcomes and not search.obstacle(at)
    }
    if untried:
        yield (
            f"a change that a later pass undoes would not show, with {len(untried)} of the "
            "programs between not run; --all runs each"
        )
    if search.baselines[0]:
        yield f"nothing is known of the passes up to {stages[search.baselines[0]].dumps[0].title}"
    if rest := sum(len(stage.dumps) for stage in stages[last + 1 :]):
        start = stages[last + 1].dumps[0].title
        yield f"nothing is known of the program's last {counted(rest, 'dump')}, from {start} on"
    elif not (final := stages[-1].dumps[-1]).is_after:
        yield f"the last pass, {final.pass_name}, has no dump after it, so it is not judged"


def _notes_on_log(sheets: Sequence[Sheet], search: Search) -> Iterator[str]:
    stages = search.stages
    for at, (_, reason, _) in search.breaks.items():
        yield (
            f"{stages[at].dumps[0].title} cannot be compared with the dumps before it, so its pass "
            f"is not judged, and later dumps are compared with it: {reason}"
        )
    if search.baselines[:1] == [0] and (unjudged := _first_passes(stages[0])):
        yield (
            f"no dump comes before the pass {' or '.join(unjudged[:3])}, so it has no baseline "
            "and is not judged; --mlir-print-ir-before-all gives one"
        )
    if any(stage.lacks_weights for stage in stages):
        yield (
            "some dumps name weights that none holds; with --mlir-print-ir-module-scope and "
            "--mlir-disable-threading each holds its own"
        )
    if failed := next((sheet.dump for sheet in sheets if sheet.dump.has_failed), None):
        yield f"the pass {failed.pass_name} failed, so its dump may show unfinished work"
    if others := len(sheets) - sum(len(stage.dumps) for stage in stages):
        yield f"leaving aside {counted(others, 'dump')} of nothing that @{stages[0].entry} needs"


def _first_passes(stage: Stage) -> list[str]:
    dumps = (own.dump for own in stage.symbols if own.is_function)
    return list(dict.fromkeys(dump.pass_name for dump in dumps if dump.is_after))
