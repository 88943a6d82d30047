"""`convir.compare`."""

from __future__ import annotations

from collections.abc import Iterable

from convir.checking.source import Ops, allowed_codes, described_by
from convir.readers.source import Source
from convir.tools.compare.criteria import checked_criteria
from convir.tools.compare.from_dumps import compare_dumps
from convir.tools.compare.result import ComparisonResult
from convir.tools.run.in_memory import Arrays, dumps_of
from convir.tools.run.program import Program


def compare(
    source: Source,
    inputs: Arrays | None,
    actual: Arrays,
    *,
    precision: str | None = None,
    layout: str | None = None,
    pcc: float | None = None,
    strict: bool = False,
    atol: float | None = None,
    rtol: float | None = None,
    function: str | None = None,
    allow: Iterable[str] = (),
    ops: Ops = None,
) -> ComparisonResult:
    """Judges a device's values for anything that `compile` takes, and explains those that differ.

    `inputs` and `actual` are each an array, a sequence of them, a mapping by name or a path.
    `actual` may have intermediate values by name, and the inputs too if `inputs` is None.
    The other arguments are the flags of `convir compare`.

    Values that differ are in the result. A faulty program, or inputs that do not fit it, raise
    ShapeError, and a program that cannot be run UnsupportedError.
    """
    criteria = checked_criteria(precision, layout, pcc, strict, atol, rtol)
    program = Program.of(source, described_by(ops), function, allowed_codes(allow))
    given = None if inputs is None or inputs is actual else dumps_of(inputs, "inputs", "input")
    dumps = dumps_of(actual, "actual", "output")
    return ComparisonResult(compare_dumps(program, given, dumps, criteria))
