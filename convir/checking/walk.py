"""The one walk that applies the ops' shape rules, in any dialect.

Each op is read by its row, with the types and the small constants that the ops before it have
given. `check`, `fix`, `infer-shapes` and the importer differ only in what they do with the outcome.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar, cast

from convir._errors import ReadError, UnsupportedError
from convir.frontends.common.examine import examine
from convir.frontends.common.node import Node
from convir.frontends.common.reading import Described
from convir.frontends.common.table import PLAIN, Row
from convir.frontends.registry import row_of
from convir.readers.attributes import dense, numbers
from convir.readers.overlay import Overlay, source_value
from convir.readers.protocol import DATA_KINDS, Op, Type, Value
from convir.shapes.findings import Finding, RuleError, show_shape
from convir.shapes.layout import Shape, agree, refined
from convir.shapes.ops.folding import Numbers, fold, is_foldable
from convir.shapes.ops.terms import Literal, Term

# A long chain of constants must not exhaust the stack. Its length has no limit.
_DEEPEST_RECURSION = 20

_Found = TypeVar("_Found")


class Outcome(NamedTuple):
    """What its row says of one op."""

    row: Row | None = None
    node: Node | None = None
    """The op, with the types that it was read with."""
    terms: Sequence[Term] = ()
    """For the results. None are given where the operands or attributes allow no result."""
    findings: Sequence[Finding] = ()
    unread: UnsupportedError | None = None
    """Why the row could not say."""
    refused: Term | None = None
    """The term whose inputs broke its rule."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class Walk(Overlay):
    """Where a result's declared and computed shapes differ, later ops see the trusted one."""

    has_given_sizes = False

    def __init__(self, described: Described | None = None, trusts_declared: bool = True) -> None:
        super().__init__()
        self.described, self.trusts_declared = described, trusts_declared
        self._terms: dict[Value, Term] = {}
        """What gives each result. It has a rule only if that says the result's values."""
        self._numbers: dict[Value, Numbers | None] = {}
        self._depth = 0

    def step(self, op: Op, row: Row | None = None) -> Outcome:
        """Applies the op's rule, and gives its results their types."""
        outcome = self.infer(op, row)
        for value, declared, term in zip(op.results, op.result_types, outcome.terms):
            shape = self.trusted(declared.shape, term.shape)
            if shape is not None or term.element is not None:
                self.types[value] = Type("tensor", shape, term.element)
        return outcome

    def trusted(self, declared: Shape | None, computed: Shape | None) -> Shape | None:
        if declared is None or computed is None:
            return computed if declared is None else declared
        is_kept = self.trusts_declared and not agree(declared, computed)
        return declared if is_kept else refined(declared, computed)

    def infer(self, op: Op, row: Row | None = None) -> Outcome:
        """Applies the op's rule, or this row's. Raises ReadError if its text is malformed."""
        row = row or row_of(op, self.described)
        outcome = Outcome() if row is None else self._read(Node(op, self, self), row)
        is_exact = row is not None and (row.values == PLAIN or row.folds) and not outcome.findings
        for at, value in enumerate(op.results):
            term = outcome.terms[at] if at < len(outcome.terms) else Term()
            self._terms[value] = term if is_exact else Term(term.shape, term.element)
            self._numbers.pop(value, None)
        return outcome

    def term_of(self, value: Value, type_: Type) -> Term:
        """An operand, as a row takes it. A quantised one has no element, and is never folded."""
        value = source_value(value)
        if type_.kind in DATA_KINDS:
            shape = () if type_.kind == "scalar" else type_.shape
            return Term(shape, None if type_.quantization else type_.element, operand=value)
        made = self._definition(value)  # A dialect's own integer, list or shape.
        return Term(made.shape, made.element, operand=value)

    def numbers_of(self, value: Hashable) -> Numbers | None:
        """What a value holds, if it is a small constant or follows from such."""
        value = source_value(cast(Value, value))
        if value not in self._numbers:
            term, declared = self._definition(value), value.type
            self._numbers[value] = None  # In a graph region, a value may depend on itself.
            if declared is None or declared.element in (None, "index", term.element):
                self._numbers[value] = self._nested(value, lambda: fold(term, self.numbers_of))
        return self._numbers[value]

    def _definition(self, value: Value) -> Term:
        if value.constant is not None:
            return _constant(value)
        if value not in self._terms and (producer := value.producer):
            self._terms[value] = Term()  # As above.
            with suppress(ReadError):  # The op is reported when it is visited.
                self._nested(value, lambda: self.infer(producer))
        return self._terms.get(value, Term())

    def _nested(self, value: Value, find: Callable[[], _Found]) -> _Found:
        """`find` may ask about the values before this one, and they about those before them."""
        self._depth += 1
        try:
            if self._depth == _DEEPEST_RECURSION:
                self._fold_before(value)
            return find()
        finally:
            self._depth -= 1

    def _fold_before(self, last: Value) -> None:
        """Folds all that a value comes from, earliest first, so that no fold needs to recurse."""
        pending = [(value, False) for value in _sources(last)]
        is_done = {last: False}
        while pending:
            value, has_sources = pending.pop()
            if has_sources:
                with suppress(ReadError):
                    self.numbers_of(value)
                is_done[value] = True
            elif value not in is_done and value not in self._numbers:
                is_done[value] = False
                pending += [(value, True), *((source, False) for source in _sources(value))]
            elif not is_done.get(value, True):  # It depends on itself.
                self._terms[value], self._numbers[value] = Term(), None

    def _read(self, node: Node, row: Row) -> Outcome:
        if row.window is not None:
            node.verdict = examine(node, row.window)
            node.findings += node.verdict.findings
            node.terms = [Term(node.verdict.inferred)] * len(node.results)
        try:
            if row.operands is not None:
                node.require_operands(row.operands)
            if row.read is not None:
                read = row.read(node)
                node.terms = [read] if isinstance(read, Term) else read
        except RuleError as error:
            # The rule's own code may speak of attributes that the op's dialect does not have.
            misfit = error.finding._replace(code="operand-shape")
            refused = cast("Term | None", error.term)
            return Outcome(row, node, (), [*node.findings, misfit], refused=refused)
        except UnsupportedError as error:
            return Outcome(row, node, (), node.findings, error)
        for declared, term in zip(node.result_types, () if row.window else node.terms):
            node.findings += result_faults(declared, term.shape)
        return Outcome(row, node, node.terms, node.findings)


def result_faults(declared: Type, shape: Shape | None) -> Iterator[Finding]:
    own = None if declared.kind == "other" else declared.shape  # A vector is one element.
    if own is not None and shape is not None and not agree(own, shape):
        message = f"declares {show_shape(own)} but computes {show_shape(shape)}"
        yield Finding("result-shape", message)


def _sources(value: Value) -> Sequence[Value]:
    try:
        return list(map(source_value, value.producer.operands)) if value.producer else ()
    except ReadError:
        return ()


def _constant(value: Value) -> Term:
    attribute, declared = value.constant, value.type or Type("other")
    if declared.quantization:
        return Term()
    if data := dense(attribute):
        shape, element = data.type.shape, data.type.element
    else:
        items = attribute if isinstance(attribute, list) else [attribute]
        shape = (len(items),) if isinstance(attribute, list) else ()
        element = declared.element or ("f64" if float in map(type, items) else "i64")
    try:
        found = numbers(attribute) if is_foldable(shape, element) else None
    except ReadError:
        found = None  # Only running the program needs the data.
    if found is None:
        return Term(shape, element) if data else Term()
    return Term(shape, element, Literal(found, tuple(size or 0 for size in shape or ())))
