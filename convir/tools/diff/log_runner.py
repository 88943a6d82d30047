"""Runs the stages of a log, with the engine for two programs."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from convir._errors import ConvirError, ShapeError
from convir.frontends.common.reading import Described
from convir.frontends.registry import find_syntax
from convir.importer.ops import NO_IMPORTER
from convir.importer.part import Part
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import Op
from convir.shapes.layout import Shape
from convir.tools.compare.comparison import Comparison
from convir.tools.diff.differ import Differ, InputsOf
from convir.tools.diff.log_search import Outcome, Refusal
from convir.tools.diff.log_stages import Stage
from convir.tools.diff.log_symbols import Patchwork, Symbol, assembled
from convir.tools.run.program import Program
from convir.tools.run.stand_ins import require_supported
from convir.tools.run.stepwise import Runner

_KEPT_PROGRAMS = 4
_LACKING = re.compile(rf"cannot run '([^']+)': {NO_IMPORTER}")


class Settings(NamedTuple):
    """What the user asks of every run."""

    inputs_of: InputsOf | None = None
    shapes: Mapping[str, Shape] | None = None
    precision: str | None = None
    described: Described | None = None
    allow: Collection[str] = ()
    function: str | None = None
    runs_all: bool = False
    progress: Callable[[str], None] = lambda _: None


class StageRunner:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._run = settings, Runner()
        self._program = lru_cache(_KEPT_PROGRAMS)(self._first_program)
        self._engines: dict[Stage, tuple[Differ, Program]] = {}
        self._status = ""
        self._count = 1
        self._needs_sizes = not (settings.inputs_of or settings.shapes)
        """The baseline is still to be found, and must be a dump for which inputs can be made up."""
        self.notes: Sequence[str] = ()
        """About the user's inputs."""
        self.faults: dict[object, ShapeError] = {}
        """By the keys of the stages."""
        self.agreements: dict[Stage, Comparison] = {}

    def refusal(self, stage: Stage) -> Refusal | None:
        for kind in (own.facts.kind for own in stage.symbols[:1]):
            if kind not in find_syntax(kind).functions:
                return Refusal(f"cannot run '{kind}': {NO_IMPORTER}")
        self._settings.progress(f"importing {stage.dumps[0].title}")
        try:
            program = self._program(stage)
            require_supported(program) if program.is_dynamic else program.imported()
            if self._needs_sizes:
                self._engine(stage)
        except ConvirError as error:
            lacking = _LACKING.match(error.message)
            return Refusal(_reason(error), lacking and lacking[1], self._is_fault(stage, error))
        self._needs_sizes = False
        return None

    def outcome(self, baseline: Stage, stage: Stage) -> Outcome:
        self._count += 1
        self._status = f"run {self._count}, {stage.dumps[0].title}"
        is_first = not self._engines
        try:
            differ, reference = self._engine(baseline)
        except ConvirError as error:
            if is_first:  # The user's inputs or shapes do not fit.
                raise
            return Outcome("unjudged", _reason(error))
        try:
            outcome = differ(reference, self._program(stage))
        except ConvirError as error:
            if self._is_fault(stage, error):
                return Outcome("differs")
            is_refusal = error.message.startswith("cannot run")
            return Outcome("refused" if is_refusal else "unjudged", _reason(error))
        if outcome.match is False:
            return Outcome("differs")
        comparison = outcome.explained()
        if outcome.match:
            self.agreements[stage] = comparison
            return Outcome("same")
        doubts = filter(None, (value.agreement.doubt for value in comparison.values))
        return Outcome("unjudged", next(doubts, "an output is missing"), is_doubt=True)

    def explained(self, baseline: Stage, good: Stage, bad: Stage) -> Comparison:
        """Between the dumps on either side of the change."""
        self._status = f"explaining {bad.dumps[0].title}"
        differ, reference = self._engine(baseline)
        before = self._assembled(good, good.latest, (bad.previous or good.dumps[-1]).file)
        with suppress(ConvirError):
            if (outcome := differ(before, self._program(bad))).match is False:
                return _in_own_files(outcome.explained())
        comparison = _in_own_files(differ(reference, self._program(bad)).explained())
        note = (
            f"only against {baseline.dumps[0].title} does the difference show, so earlier passes "
            "may have a share in it"
        )
        return comparison._replace(notes=(*comparison.notes, note))

    def _engine(self, baseline: Stage) -> tuple[Differ, Program]:
        if baseline not in self._engines:
            inputs_of, shapes, precision, *_, progress = self._settings
            program = self._program(baseline)
            inputs, self.notes = inputs_of(program) if inputs_of else (None, ())

            def show(text: str) -> None:
                progress(f"{self._status}: {text}")

            differ = Differ(program, inputs, shapes, precision, show, self._run, may_mend=True)
            differ.prepare(program)
            self._engines[baseline] = differ, program
        return self._engines[baseline]

    def _first_program(self, stage: Stage) -> Program:
        return self._assembled(stage, stage.symbols, stage.dumps[0].file)

    def _assembled(self, stage: Stage, symbols: Sequence[Symbol], file: str) -> Program:
        settings = self._settings
        return Program(
            assembled(symbols, file), settings.described, Part(stage.entry), settings.allow
        )

    def _is_fault(self, stage: Stage, error: ConvirError) -> bool:
        """A call may not fit a callee from another dump if the log lacks a pass between them."""
        if not isinstance(error, ShapeError):
            return False
        is_patched = len({symbol.dump for symbol in stage.symbols}) > 1
        if is_patched and error.code == "type-mismatch" and ".call'" in _reason(error):
            return False
        self.faults[stage.key] = error
        return True


def _reason(error: ConvirError) -> str:
    """Without a position, since it stands for many dumps."""
    line = error.message.partition("\n")[0]
    return line.partition(": error: ")[2] or line if error.is_report else line


def _in_own_files(comparison: Comparison) -> Comparison:
    """In a folder of dumps, a program's functions lie in several."""
    divergences = tuple(
        own._replace(counterpart=other._replace(file=_file_of(other.source, other.file)))
        if (other := own.counterpart)
        else own
        for own in comparison.divergences
    )
    file = _file_of(divergences[0].source if divergences else None, comparison.file)
    return comparison._replace(file=file, divergences=divergences)


def _file_of(op: Op | None, otherwise: str) -> str:
    if isinstance(op, TextOp) and isinstance(text := op.module.text, Patchwork):
        return text.file_at(op.start)
    return otherwise
