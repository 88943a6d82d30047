"""`convir.diff`, and the choice of the program for which inputs are made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from convir._errors import ConvirError, UnsupportedError
from convir.checking.binding.inputs import valid_shapes
from convir.checking.module import Rules
from convir.checking.source import Ops, allowed_codes, described_by, read_source
from convir.importer.part import Part
from convir.readers.entry import find_entry, symbols_of
from convir.readers.protocol import Module
from convir.readers.source import Source
from convir.shapes.layout import Shape
from convir.tools.compare.comparison import Comparison
from convir.tools.compare.criteria import checked_criteria
from convir.tools.compare.result import ComparisonResult
from convir.tools.diff.differ import Differ, InputsOf
from convir.tools.diff.elided import Unmatched
from convir.tools.diff.log import diff_log
from convir.tools.diff.log_result import LogResult
from convir.tools.diff.log_runner import Settings
from convir.tools.run.in_memory import Arrays, dumps_of
from convir.tools.run.inputs import read_inputs
from convir.tools.run.program import Program


def diff(
    before: Source,
    after: Source | None = None,
    inputs: Arrays | None = None,
    *,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    precision: str | None = None,
    function: str | None = None,
    allow: Iterable[str] = (),
    ops: Ops = None,
    run_all: bool = False,
) -> ComparisonResult:
    """Runs two programs on the same inputs, and says whether they compute the same.

    Without `after`, it takes a pass log or a folder of dumps, and the result has the
    `first_bad_pass` and the dumps that were `skipped`. `run_all` runs each of its programs.
    """
    rules = Rules(described_by(ops), allow=allowed_codes(allow))
    precision = checked_criteria(precision).precision
    shapes = None if input_shapes is None else valid_shapes(input_shapes)
    given = (
        None if inputs is None else partial(read_inputs, dumps=dumps_of(inputs, "inputs", "input"))
    )
    if after is None:
        settings = Settings(
            given, shapes, precision, rules.described, rules.allow, function, run_all
        )
        return LogResult(diff_log(before, settings))
    first, second = programs_of([read_source(before), read_source(after)], rules, function)
    return ComparisonResult(diff_programs(first, second, given, shapes, precision))


def programs_of(modules: Sequence[Module], rules: Rules, function: str | None) -> list[Program]:
    """A module with a single function, such as a model file, need not call it as the other does."""

    def has_function(module: Module) -> bool:
        try:
            return bool(find_entry(module, symbols_of(module), function))
        except UnsupportedError:
            return False

    def part(module: Module) -> Part:
        is_alone = function and sum(map(symbols_of(module).is_callable, module.walk())) == 1
        return Part(None if is_alone and any(map(has_function, modules)) else function)

    return [Program(module, rules.described, part(module), rules.allow) for module in modules]


def diff_programs(
    before: Program,
    after: Program,
    inputs_of: InputsOf | None = None,
    shapes: Mapping[str, Shape] | None = None,
    precision: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Comparison:
    """The user's inputs and shapes may suit either program. `inputs_of` also gives notes."""
    errors: list[ConvirError] = []
    is_free = inputs_of is None and not shapes
    for reference in sorted((before, after), key=_plainness) if is_free else (before, after):
        try:
            inputs, notes = inputs_of(reference) if inputs_of else (None, ())
            differ = Differ(reference, inputs, shapes, precision, progress)
        except ConvirError as error:
            errors.append(error)
            continue
        try:
            comparison = differ(before, after).explained()
        except Unmatched as error:  # The other program may have the values that this one elides.
            errors.insert(0, error)
            continue
        return comparison._replace(notes=(*notes, *comparison.notes))
    raise errors[0]


def _plainness(program: Program) -> tuple[object, ...]:
    """The same program comes first in either order. The shorter says more of its inputs' roles."""
    ops = [(op.name, *(value.name for value in op.results)) for op in program.module.walk()]
    return program.is_dynamic, len(ops), repr(program.parameters), ops
