"""`convir.sweep`: puts the cases to a compiler, and groups what goes wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from typing import NamedTuple, cast

from convir._cpus import usable_cpus
from convir._errors import UnsupportedError
from convir.checking.source import Ops
from convir.readers.files import FilePath
from convir.readers.source import Source
from convir.shapes.findings import show_choices
from convir.tools.sweep.bugs import Bug
from convir.tools.sweep.closeness import PRECISIONS
from convir.tools.sweep.compilers import Command, Compiler, Function
from convir.tools.sweep.folders import prepared, write_failure
from convir.tools.sweep.grouping import Grouping
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.plans.cases import chosen
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.result import Failure, Reason, SweepResult
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.verdicts import FailureKind, Judge, Verdict

__all__ = ["Settings", "SweepResult", "sweep", "swept"]

TIMEOUT = 60.0
_MOST_JOBS = 256


class Settings(NamedTuple):
    jobs: int | None = None
    timeout: float = TIMEOUT
    precision: str | None = None
    strict: bool = False
    output: FilePath | None = None


def sweep(
    run: Callable[[Case], object] | str | None = None,
    dialect: str = "onnx",
    count: int = 200,
    seed: int = 0,
    *,
    transform: Callable[[Case], object] | str | None = None,
    only: str | Iterable[str] = (),
    like: Source | None = None,
    disputed: bool = False,
    ops: Ops = None,
    precision: str | None = None,
    strict: bool = False,
    output: FilePath | None = None,
    jobs: int | None = None,
    timeout: float = TIMEOUT,
) -> SweepResult:
    """Tests a compiler on `convir.cases`, and gives each bug once, with its smallest case.

    `run(case)` gives the case's output arrays, or `transform(case)` a program that must compute
    the same. Raising is a refusal. Either may also be a command, as for `convir sweep`; only a
    command has `jobs` and a `timeout`. `precision` is what the compiler rounds to, `strict` also
    fails on a valid case that is refused and on an unjudged one, and `output` is a folder that
    gets the files of each failure. A KeyboardInterrupt has what was found as its note.
    """
    given = run if transform is None else transform
    if (run is None) == (transform is None) or not (callable(given) or isinstance(given, str)):
        raise UnsupportedError("give either run or transform, as a function or a command")
    transforms = transform is not None
    compiler = Command(given, transforms) if isinstance(given, str) else Function(given, transforms)
    cases, notes = chosen(dialect, count, seed, only, like, disputed, ops)
    settings = Settings(jobs, timeout, precision, strict, output)
    result = swept(compiler, cases, settings, notes)
    if result.interrupted:
        interruption = KeyboardInterrupt()
        interruption.add_note(str(result))
        raise interruption
    return result


def swept(
    compiler: Compiler,
    cases: Iterable[WrittenCase],
    settings: Settings,
    notes: Sequence[str] = (),
    progress: Callable[[int, str], None] = lambda done, status: None,
) -> SweepResult:
    """Ctrl-C gives what was found so far."""
    _require_sound(settings)
    folder = None if settings.output is None else prepared(settings.output)
    judge = Judge(compiler.transforms, settings.precision)
    jobs = min(settings.jobs or usable_cpus(), _MOST_JOBS)
    trials, verdicts = Trials(compiler, judge, jobs, settings.timeout), list[Verdict]()
    grouping, interrupted, failed = None, False, 0
    try:
        with closing(trials.each(cases)) as stream:
            for verdict in stream:
                verdicts.append(verdict)
                failed += verdict.kind not in ("passed", "refused", "unjudged")
                progress(len(verdicts), f"{failed} failed")
        grouping = Grouping(trials, verdicts, lambda status: progress(len(verdicts), status))
        if not _unusable(compiler, verdicts):
            grouping.search()
    except KeyboardInterrupt:
        interrupted = True
        verdicts += () if grouping else trials.overtaken()
    bugs = (grouping or Grouping(trials, verdicts)).bugs()
    bugs = sorted(bugs, key=lambda bug: -len(bug.cases))
    return SweepResult(
        len(verdicts),
        sum(own.kind == "passed" for own in verdicts),
        tuple(_failure(bug, folder, trials) for bug in bugs if bug.example.kind != "refused"),
        tuple(
            Reason(len(bug.cases), bug.example.message, bug.example.case, str(bug.trigger))
            for bug in bugs
            if bug.example.kind == "refused" and bug.cases
        ),
        _unjudged(verdicts),
        trials.runs,
        settings.strict,
        interrupted,
        None if interrupted else _unusable(compiler, verdicts),
        (*notes, *_shell_notes(verdicts)),
    )


def _require_sound(settings: Settings) -> None:
    jobs, timeout, precision = settings[:3]
    if jobs is not None and not (hasattr(jobs, "__index__") and jobs > 0):
        raise UnsupportedError(f"the number of jobs must be at least 1, not {jobs!r}")
    if not (hasattr(timeout, "__float__") and 0 < timeout < inf):
        raise UnsupportedError(f"the timeout must be a positive number of seconds, not {timeout!r}")
    if precision not in (None, *PRECISIONS):
        choices = show_choices(PRECISIONS)
        raise UnsupportedError(f"the precision must be {choices}, not {precision!r}")


def _failure(bug: Bug, folder: Path | None, trials: Trials) -> Failure:
    example, kind = bug.example, cast("FailureKind", bug.example.kind)
    case = example.case.copy()
    failure = Failure(kind, len(bug.cases), str(bug.trigger), case, example.message, bug.causes)
    return write_failure(folder, failure, example, trials) if folder else failure


def _unjudged(verdicts: Iterable[Verdict]) -> tuple[Reason, ...]:
    alike: dict[str, list[Verdict]] = {}
    for own in verdicts:
        if own.kind == "unjudged":
            alike.setdefault(own.message.translate(dict.fromkeys(b"0123456789x")), []).append(own)
    groups = sorted(alike.values(), key=lambda own: -len(own))
    return tuple(Reason(len(own), own[0].message, own[0].case) for own in groups)


def _unusable(compiler: Compiler, verdicts: Sequence[Verdict]) -> str | None:
    """What refuses everything also refuses the invalid cases, which then proves nothing."""
    valid = [own for own in verdicts if not own.case.recipe.flaw] or verdicts
    if any(own.kind == "passed" for own in valid) or any(
        own.kind not in ("passed", "refused", "unjudged") for own in verdicts
    ):
        return None
    if not valid:
        return "nothing was judged, since there is no case"
    first = valid[0]
    stderr = " | ".join(first.reply.stderr.strip().splitlines()[:5])
    text = f"nothing was judged; the first case was {first.kind}: {first.message}"
    text += f"; its stderr: {stderr}" * (stderr not in first.message)
    needed = ("program",) if compiler.transforms else ("program", "inputs", "outputs")
    if isinstance(compiler, Command):
        lacking = [f"{{{name}}}" for name in needed if not compiler.has(name)]
        text += f"; the command has no {show_choices(lacking)}" if lacking else ""
    return text


def _shell_notes(verdicts: Iterable[Verdict]) -> list[str]:
    """SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, as a shell reports them of its child."""
    statuses = {f"status {128 + number}" for number in (4, 6, 7, 8, 11)}
    return [
        f"{how} counts as a refusal, but from a shell it means a crash; "
        "start the compiler with `exec` to have it reported as one"
        for how in sorted(statuses & {own.reply.how for own in verdicts})
    ]
