"""What a compiler's reply to one case amounts to."""

from __future__ import annotations

import re
from collections.abc import Sequence, Sized
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from convir._bugs import bug_report
from convir._errors import ConvirError, ReadError, ShapeError, UnsupportedError
from convir.checking.source import check
from convir.diagnostics.records import every_diagnostic
from convir.dialect.constants import Array
from convir.readers.files import File
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.compare.comparison import compare
from convir.tools.compare.criteria import Criteria, Tolerance
from convir.tools.compare.difference import measure
from convir.tools.compare.layerwise import compare_layerwise
from convir.tools.compare.names import match_names
from convir.tools.run.naming import as_floats
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph, Runner
from convir.tools.sweep.closeness import allowed_error
from convir.tools.sweep.compilers import Reply, program_bytes
from convir.tools.sweep.plans.dialect import WrittenCase, outputs_of
from convir.tools.sweep.products import arrays_of, as_array, as_source, telling_line

FailureKind: TypeAlias = Literal["crash", "hang", "wrong-shape", "wrong-values", "accepted-invalid"]
Kind: TypeAlias = FailureKind | Literal["passed", "refused", "unjudged"]

# What differs between two cases that meet the same check.
_VARYING = re.compile(r"<[^<>\s]*>|\S*(?:conv|pool)\S*|\w*\d\w*|[^a-z]+")
_ALIKE = 0.8


class Verdict(NamedTuple):
    case: WrittenCase
    kind: Kind
    message: str = ""
    reply: Reply = Reply("done")
    actual: Array | None = None
    causes: tuple[Cause, ...] = ()
    """Those that come without a search."""
    code: str | None = None
    """Of the rule that a transformed program breaks."""

    @property
    def is_wrong(self) -> bool:
        return self.kind in ("wrong-shape", "wrong-values")

    @property
    def gist(self) -> str:
        """The message without numbers, types and the names of ops."""
        text = self.message.replace(self.case.name, "")[:300].lower()
        return " ".join(_VARYING.sub(" ", text).split())

    def is_like(self, other: Verdict) -> bool:
        """Whether nothing tells the two apart as faults of different bugs.

        A wrong window changes the result's size in some cases, and only its values in others.
        """
        if self.is_wrong and other.is_wrong:
            return True
        if (self.kind, self.reply.how) != (other.kind, other.reply.how):
            return False
        if self.kind not in ("crash", "refused"):
            return True
        return SequenceMatcher(None, self.gist.split(), other.gist.split()).ratio() >= _ALIKE


class Judge(NamedTuple):
    transforms: bool
    precision: str | None = None

    def verdict(self, case: WrittenCase, reply: Reply) -> Verdict:
        if reply.ending == "hang":
            return Verdict(case, "hang", "it gave no answer in time", reply)
        if reply.ending == "refused" and case.recipe.flaw:
            return Verdict(case, "passed")
        if reply.ending != "done":
            line = telling_line(reply.stderr)
            parts = (reply.how, line) if reply.ending == "crash" or not line else (line,)
            return Verdict(case, reply.ending, ": ".join(filter(None, parts)), reply)
        try:
            if isinstance(reply.product, ConvirError):
                raise reply.product
            with np.errstate(all="ignore"):
                verdict = (self._transformed if self.transforms else self._ran)(case, reply.product)
        except ConvirError as error:
            verdict = Verdict(case, "unjudged", error.message.partition("\n")[0])
        except Exception as error:  # One odd reply must not cost the whole sweep.
            verdict = Verdict(case, "unjudged", " ".join(bug_report(error).split()))
        if verdict.kind == "unjudged" or not self.transforms:  # It may be huge.
            reply = reply._replace(product=None)
        return verdict if verdict.kind == "passed" else verdict._replace(reply=reply)

    def tolerance(self, verdict: Verdict) -> float:
        """The widest for any of a valid case's values."""
        expected = _expected(verdict.case)
        actual = expected if verdict.actual is None else verdict.actual
        return float(allowed_error(verdict.case.recipe, expected, actual, self.precision).max())

    def causes(self, verdict: Verdict) -> tuple[Cause, ...]:
        """Searches for the mistakes that give these values."""
        case, actual = verdict.case, verdict.actual
        if actual is None or not case.outputs or actual.shape != case.outputs[0].shape:
            return verdict.causes
        criteria = Criteria(Tolerance(self.tolerance(verdict)))
        try:
            found = compare(Graph(case.program, case.inputs), {"output0": actual}, criteria)
        except ConvirError:
            return ()
        first = found.about("the compiler").divergence
        return first.causes if first else ()

    def _ran(self, case: WrittenCase, product: object) -> Verdict:
        arrays = arrays_of(product)
        if case.recipe.flaw:
            actual = as_array(next(iter(arrays.values()))())
            message = f"it computed {show_shape(actual.shape)} values from an invalid program"
            return Verdict(case, "accepted-invalid", message, actual=actual, causes=_faults(case))
        names = ["output0", *arrays] if "output0" in arrays or len(arrays) == 1 else []
        names = names or case.program.model_names()["output0"]
        name = next((own for own in names if own in arrays), None)
        if "output1" in arrays or (name is None and "arr_1" in arrays):
            return _too_many(case, arrays)
        if name is None:
            raise ReadError(f"none of its {len(arrays)} arrays has the name 'output0'")
        return self._compared(case, as_array(arrays[name]()))

    def _transformed(self, case: WrittenCase, product: object) -> Verdict:
        flaw, source = case.recipe.flaw, None
        try:
            source = as_source(case, product)
            is_same = isinstance(source, File) and source.data == program_bytes(case)
            if is_same and not flaw:
                return Verdict(case, "passed")
            program = Program.of(source, case.dialect.described)
            inputs = [_signless(x, own.dtype) for x, own in zip(case.inputs, program.parameters)]
            if len(program.parameters) != len(case.inputs) or not all(
                _takes(program, at, array) for at, array in enumerate(inputs)
            ):
                raise UnsupportedError("it takes other inputs than the case")
            outputs, notes = outputs_of(program, inputs, case.recipe.work)
        except ShapeError as error:
            if flaw:
                return Verdict(case, "unjudged", "an invalid case stays invalid, for a later check")
            message = error.message.partition("\n")[0].split("error: ", 1)[-1]
            verdict = Verdict(case, "wrong-shape", f"in the result, {message}", code=error.code)
            return verdict._replace(causes=_faults(case, source))
        except ConvirError as error:
            raise UnsupportedError(f"the result cannot be run: {error.message}") from None
        if flaw:
            return _made_valid(case, outputs)
        outputs = [_signless(own, _expected(case).dtype) for own in outputs]
        verdict = self._compared(case, *outputs) if len(outputs) == 1 else _too_many(case, outputs)
        if notes and verdict.kind != "wrong-shape":
            _require_certain(Graph(program, inputs), verdict)
        return verdict

    def _compared(self, case: WrittenCase, actual: Array) -> Verdict:
        expected = _expected(case)
        actual = as_floats(actual, expected.dtype) if expected.itemsize == 2 else actual
        if actual.shape != expected.shape:
            given, right = (show_shape(own.shape) or "a scalar" for own in (actual, expected))
            message = f"the result is {given}, but should be {right}"
            return Verdict(case, "wrong-shape", message, actual=actual)
        if np.array_equal(actual, expected):
            return Verdict(case, "passed")
        allowed = allowed_error(case.recipe, expected, actual, self.precision)
        difference = measure(expected, actual, allowed)
        worst = difference.worst
        if not worst or (difference.largest_error <= 1 and _may_round_so(case, actual)):
            return Verdict(case, "passed")
        message = (
            f"the result differs in {difference.differing} of {counted(expected.size, 'value')}; "
            f"at {list(worst.place)} it has {worst.actual:.9g}, but {worst.expected:.9g} is right"
        )
        return Verdict(case, "wrong-values", message, actual=actual)


def _expected(case: WrittenCase) -> Array:
    assert case.outputs, "only a valid case has values to judge"
    return case.outputs[0]


def _may_round_so(case: WrittenCase, actual: Array) -> bool:
    """Whether a dialect's integers are exact is for its own rules of rounding to say."""
    if case.recipe.is_float or not (case.recipe.requantize or case.recipe.op == "avg-pool"):
        return False
    graph = Graph(case.program, case.inputs)
    device = match_names(graph, {"output0": actual})
    agreements = compare_layerwise(graph, device, Criteria(), Runner(), lambda _: None).agreements
    return all(own.matches for own in agreements.values())


def _made_valid(case: WrittenCase, outputs: Sequence[Array]) -> Verdict:
    if case.recipe.flaw == "result-size":
        mended = case.dialect.case(case.recipe._replace(flaw=None))
        if mended and [own.shape for own in mended.outputs or ()] == [own.shape for own in outputs]:
            return Verdict(case, "unjudged", "a wrong declared size is mended, as inference may")
    message = "it turned an invalid program into a valid one"
    return Verdict(case, "accepted-invalid", message, causes=_faults(case))


def _require_certain(graph: Graph, verdict: Verdict) -> None:
    """Raises UnsupportedError if the verdict rests on what convir made up."""
    if graph.uninitialized:
        raise UnsupportedError("the result's values may depend on uninitialised memory")
    if graph.seeded():
        raise UnsupportedError("the result's constants are elided")
    if verdict.is_wrong and (notes := [own for of in graph.assumptions.values() for own in of]):
        raise UnsupportedError(f"the result's values rest on an assumption: {notes[0]}")


def _too_many(case: WrittenCase, results: Sized) -> Verdict:
    return Verdict(case, "wrong-shape", f"it gives {len(results)} results, but the program has 1")


def _signless(array: Array, dtype: np.dtype[Any]) -> Array:
    """A lowering to MLIR's own dialects keeps an integer's bits, and drops its sign."""
    is_other_sign = {array.dtype.kind, dtype.kind} == {"i", "u"}
    return array.view(dtype) if is_other_sign and array.itemsize == dtype.itemsize else array


def _takes(program: Program, at: int, array: Array) -> bool:
    try:
        program.parameters[at].conformed(array, "")
    except ShapeError:
        return False
    return True


def _faults(case: WrittenCase, source: Any = None) -> tuple[Cause, ...]:
    """The causes of the first error in a result, or else what makes the case itself invalid."""
    report = check(case.source if source is None else source, ops=case.dialect.described)
    errors = [own for own in every_diagnostic(report) if own.severity == "error"][:1]
    if source is None:
        return tuple(Cause(own.code, own.message) for own in errors)
    return tuple(cause for own in errors for cause in own.causes)
