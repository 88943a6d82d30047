"""What a compiler's reply to one case amounts to."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from convir._bugs import bug_report
from convir._errors import ConvirError, ReadError, ShapeError, UnsupportedError
from convir.checking.source import check
from convir.diagnostics.records import every_diagnostic
from convir.dialect.constants import Array
from convir.frontends.registry import find_syntax
from convir.readers.files import BYTECODE, File
from convir.readers.source import open_source
from convir.shapes.findings import Cause, counted, show_shape
from convir.tools.compare.comparison import compare
from convir.tools.compare.criteria import Criteria, Tolerance
from convir.tools.compare.difference import measure
from convir.tools.compare.layerwise import compare_layerwise
from convir.tools.compare.names import match_names
from convir.tools.run.naming import as_floats
from convir.tools.run.npz import NPY_MAGIC, members_of, numbered, read_npy
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph
from convir.tools.sweep.closeness import allowed_error
from convir.tools.sweep.compilers import Reply
from convir.tools.sweep.plans.dialect import WrittenCase, outputs_of

FailureKind: TypeAlias = Literal["crash", "hang", "wrong-shape", "wrong-values", "accepted-invalid"]
Kind: TypeAlias = FailureKind | Literal["passed", "refused", "unjudged"]

_TELLING = re.compile(r"(?i)assert|error|fatal|check failed|panic|unreachable|exception")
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
            line = _telling_line(reply.stderr)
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
        return verdict if verdict.kind == "passed" else verdict._replace(reply=reply)

    def causes(self, verdict: Verdict) -> tuple[Cause, ...]:
        """Searches for the mistakes that give these values."""
        case, actual = verdict.case, verdict.actual
        if actual is None or not case.outputs or actual.shape != case.outputs[0].shape:
            return verdict.causes
        allowed = allowed_error(case.recipe, case.outputs[0], actual, self.precision)
        criteria = Criteria(Tolerance(float(allowed.max())))
        try:
            found = compare(Graph(case.program, case.inputs), {"output0": actual}, criteria)
        except ConvirError:
            return ()
        first = found.about("the compiler").divergence
        return first.causes if first else ()

    def _ran(self, case: WrittenCase, product: object) -> Verdict:
        arrays = _arrays_of(product)
        if case.recipe.flaw:
            actual = _as_array(next(iter(arrays.values()))())
            message = f"it computed {show_shape(actual.shape)} values from an invalid program"
            return Verdict(case, "accepted-invalid", message, actual=actual, causes=_faults(case))
        names = ["output0", *arrays] if "output0" in arrays or len(arrays) == 1 else []
        names = names or case.program.model_names()["output0"]
        name = next((own for own in names if own in arrays), None)
        if "output1" in arrays or (name is None and "arr_1" in arrays):
            return _too_many(case, len(arrays))
        if name is None:
            raise ReadError(f"none of its {len(arrays)} arrays has the name 'output0'")
        return self._compared(case, _as_array(arrays[name]()))

    def _transformed(self, case: WrittenCase, product: object) -> Verdict:
        try:
            program = Program.of(_as_source(case, product), case.dialect.described)
            if len(program.parameters) != len(case.inputs) or not all(
                _takes(program, at, array) for at, array in enumerate(case.inputs)
            ):
                raise UnsupportedError("the result takes other inputs than the case")
            outputs = outputs_of(program, case.inputs, case.recipe.work)
        except ShapeError as error:
            if case.recipe.flaw:
                raise UnsupportedError("it left the case invalid, for a later verifier") from None
            message = error.message.partition("\n")[0].partition("error: ")[2] or error.message
            causes = _faults(case, _as_source(case, product))
            return Verdict(case, "wrong-shape", f"in the result, {message}", causes=causes)
        except ConvirError as error:
            raise UnsupportedError(f"convir cannot run the result: {error.message}") from None
        if len(outputs) != 1 and not case.recipe.flaw:
            return _too_many(case, len(outputs))
        if not case.recipe.flaw:
            return self._compared(case, outputs[0])
        if case.recipe.flaw == "result-size" and outputs:
            mended = case.dialect.case(case.recipe._replace(flaw=None))
            if mended and mended.outputs and mended.outputs[0].shape == outputs[0].shape:
                raise UnsupportedError("it mended the wrong size, as shape inference may")
        message = "it turned an invalid program into a valid one"
        return Verdict(case, "accepted-invalid", message, causes=_faults(case))

    def _compared(self, case: WrittenCase, actual: Array) -> Verdict:
        (expected,) = case.outputs or ()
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


def _may_round_so(case: WrittenCase, actual: Array) -> bool:
    """Whether a dialect's integers are exact is for its own rules of rounding to say."""
    if case.recipe.is_float or not (case.recipe.requantize or case.recipe.op == "avg-pool"):
        return False
    graph = Graph(case.program, case.inputs)
    device = match_names(graph, {"output0": actual})
    agreements = compare_layerwise(graph, device, Criteria(), lambda _: None).agreements
    return all(own.matches for own in agreements.values())


def _too_many(case: WrittenCase, count: int) -> Verdict:
    return Verdict(case, "wrong-shape", f"it gives {count} results, but the program has 1")


def _takes(program: Program, at: int, array: Array) -> bool:
    try:
        return program.parameters[at].conformed(array, "") is not None
    except ShapeError:
        return False


def _faults(case: WrittenCase, source: Any = None) -> tuple[Cause, ...]:
    """The causes of the first error in a result, or else what makes the case itself invalid."""
    report = check(case.source if source is None else source, ops=case.dialect.described)
    errors = [own for own in every_diagnostic(report) if own.severity == "error"][:1]
    if source is None:
        return tuple(Cause(own.code, own.message) for own in errors)
    return tuple(cause for own in errors for cause in own.causes)


def _telling_line(stderr: str) -> str:
    """The first line that speaks of an error, or else the last. Python's traceback ends in it."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    if "Traceback (most recent call last):" in stderr:
        lines = [line for line in stderr.rpartition("\n  ")[2].splitlines()[1:] if line] or lines
    return next((line for line in lines if _TELLING.search(line)), lines[-1] if lines else "")


def _arrays_of(product: object) -> Mapping[str, Callable[[], object]]:
    """By name, and not yet decoded."""
    if isinstance(product, File):
        is_single = product.data[: len(NPY_MAGIC)] == NPY_MAGIC
        arrays = {"output0": lambda: read_npy(product)} if is_single else members_of(product)
    else:
        if not isinstance(product, Mapping):
            is_many = isinstance(product, list | tuple)
            several = cast("Sequence[object]", product) if is_many else [product]
            product = numbered("output", [own for own in several if own is not None])
        items = cast("Mapping[object, object]", product).items()
        arrays = {str(name): lambda own=own: own for name, own in items}
    if not arrays:
        raise ReadError("it gave no array")
    return arrays


def _as_array(given: object) -> Array:
    try:
        array = np.array(np.asarray(given))  # A runtime may reuse its buffer.
    except (TypeError, ValueError, RuntimeError) as error:
        raise ReadError(f"its result is no array: {error}") from None
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise ReadError(f"its result holds {array.dtype.name}, and no real numbers")
    return array


def _as_source(case: WrittenCase, product: object) -> Any:
    """Binary data are in the case's own format."""
    if isinstance(product, bytes | str):
        product = File("result", product if isinstance(product, bytes) else product.encode())
    if product is None or (isinstance(product, File) and not product.data[:].strip()):
        raise ReadError("it is empty")
    if not isinstance(product, File):
        try:
            open_source(cast("Any", product), find_syntax)
        except TypeError:
            raise ReadError(f"it is a {type(product).__name__}, and no program") from None
        return product
    return File(result_file(case, product), product.data)


def result_file(case: WrittenCase, result: File) -> str:
    head = result.data[:1024]
    is_binary = not head.startswith(BYTECODE) and re.search(rb"[\0-\x08\x0e-\x1a]", head)
    return "result" + (case.dialect.target.suffix if is_binary else ".mlir")
