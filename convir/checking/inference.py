"""Holds one op after another against its rule, and infers the types that they leave open.

After an op whose declared result is wrong, the rest of the module may follow either the declared
type or the computed one. Both are carried on, and a later op is at fault only if it fits neither.
So one fault is reported once.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from convir._errors import ReadError
from convir.checking import signatures
from convir.checking.signatures import Expectation, differ
from convir.checking.verdicts import malformed, verdict_on
from convir.checking.walk import Outcome, Walk
from convir.frontends.common.examine import Verdict, examine
from convir.frontends.common.node import Node
from convir.frontends.common.reading import Described, Reading, WindowReader
from convir.frontends.common.table import Row
from convir.frontends.registry import OWN_PREFIX, find_window, module_for, row_of
from convir.readers.attributes import dense, is_external
from convir.readers.errors import MalformedError
from convir.readers.overlay import source_value
from convir.readers.protocol import DATA_KINDS, Attribute, Module, Op, Type, Value, is_function
from convir.shapes.findings import Cause, Finding
from convir.shapes.layout import Shape
from convir.shapes.ops.folding import Numbers, is_foldable
from convir.shapes.ops.terms import Term

# No tensor passes these, and a chain of ops must not multiply them without end.
_HIGHEST_RANK, _LARGEST_SIZE = 64, (1 << 63) - 1
_OF_DECLARATIONS = ("result-shape", "element-type")
"""After any other fault, nothing has been computed."""
_AFTER_A_FAULT = "it is right for the types that an earlier, faulty op computes"


class Rules(NamedTuple):
    described: Described | None = None
    """The user's own ops."""
    allow: Collection[str] = ()
    """Codes that are turned off."""
    input_shapes: Mapping[str, Shape] | None = None
    """By the names of the entry function's inputs."""
    is_excerpt: bool = False
    """A name may have been defined anew in what is left out."""

    def for_excerpt(self) -> "Rules":
        return self._replace(allow={*self.allow, signatures.CODE}, is_excerpt=True)


class Known(NamedTuple):
    """A value's type."""

    written: Type
    declared: Type
    """With what the written one leaves open inferred."""
    computed: Type
    is_doubted: bool = False
    """An earlier fault may have changed it, or the numbers that it holds."""
    is_sure: bool = True
    """Otherwise the reader has guessed at a syntax."""


class Step(NamedTuple):
    """What has been found of one op. It names no op or value, so equal ops can share it."""

    results: tuple[Known, ...] = ()
    is_checked: bool | None = None
    """None for a convolution or pool, and for an op that only holds others."""
    verdict: Verdict | None = None
    """Of a convolution or pool, with all of its findings."""
    findings: tuple[Finding, ...] = ()
    """Of any other op."""
    is_particular: bool = False
    """It depends on what has been reported before, so no other op can share it."""


class Inference:
    def __init__(self, module: Module, rules: Rules) -> None:
        self.module, self.rules = module, rules
        self.completes = module.is_partly_typed
        """A convolution or pool counts as having declared what is inferred of its result."""
        self.known: dict[Value, Known] = {}
        self.has_doubts = False
        self._reported: set[Hashable] = set()
        self.start_afresh()

    def start_afresh(self) -> None:
        """Lets go of every op and value, but for those in `known`."""
        self.declared = TypedWalk(self.rules.described, self._declared_type)
        self.computed = TypedWalk(self.rules.described, self._computed_type, trusts_declared=False)

    def known_of(self, value: Value) -> Known | None:
        """None for an op's result until the op is visited, and for a fragment's free value."""
        if value in self.known:
            return self.known[value]
        return as_written(value.type) if value.type and value.producer is None else None

    def remember(self, op: Op, results: Sequence[Known]) -> None:
        self.known.update(zip(op.results, results))

    def identity(self, subject: Op | Value) -> Hashable:
        """It outlasts `start_afresh`."""
        return subject

    def visit(self, op: Op) -> Step:
        """Those ops must have been visited whose results it uses."""
        reader = find_window(op.name, self.rules.described)
        try:
            step = self._visit(op, reader)
        except ReadError as error:
            step = Step(is_checked=False)
            if reader is not None:
                step = Step(verdict=verdict_on(op, reader, self.rules.allow))
            elif isinstance(error, MalformedError) and op.name.startswith(OWN_PREFIX):
                step = step._replace(findings=self._not_allowed([malformed(error)]))
        return step

    def _visit(self, op: Op, reader: WindowReader | None) -> Step:
        if is_function(op.name) or op.name == "builtin.module":
            return self._unmet(Step(), signatures.entry_expectations(op))
        row = self._row(op, reader)
        is_sure = op.has_sure_types or (row is not None and row.window is None)
        sources = list(map(self.known_of, op.operands))
        misused = [
            (value, written, known)
            for value, written, known in zip(op.operands, op.operand_types, sources)
            if is_sure and known and known.is_sure and differ(written, known.written)
        ]
        is_doubted = bool(misused) or (
            self.has_doubts and (any(k and k.is_doubted for k in sources) or bool(op.body))
        )
        step = self._by_rule(op, row, is_doubted)
        if misused and signatures.CODE not in self.rules.allow:
            sources_by_use = {own: known for _, own, known in misused if not known.is_doubted}
            step = self._with_shared_type(op, row, step, sources_by_use)
        if not is_sure:
            step = step._replace(results=tuple(k._replace(is_sure=False) for k in step.results))
        self.remember(op, step.results)
        # A custom syntax may write one type for several operands.
        told = [type_ for type_, k in zip(op.operand_types, sources) if _is_carried(type_, k)]
        for value, written, known in misused:
            step = step._replace(is_particular=True)
            is_echo = known.is_doubted and not differ(written, known.computed, exactly=False)
            if not is_echo and written not in told and self._is_new(value):
                told.append(written)
                step = self._with(step, signatures.wrong_use(value, written, known.written))
        if row is not None and row.role in ("call", "return"):
            expected = list(signatures.expectations(op, row, self.module))
            step = self._unmet(step, expected, exactly=not row.refines)
            if step.findings and op.results:
                step = self._as_returned(op, step, expected)
        elif not op.results and op.name.endswith((".yield", ".return")):
            step = self._unmet(step, signatures.yield_expectations(op), exactly=False)
        return step

    def _with_shared_type(
        self, op: Op, row: Row | None, step: Step, sources: Mapping[Type, Known]
    ) -> Step:
        """A custom syntax may write one type for an operand and the result. That is one fault."""
        if len(step.results) != 1 or (source := sources.get(step.results[0].written)) is None:
            return step
        (result,) = step.results
        if step.findings and row and not row.window:
            errors = self.computed.visit(op, row)[0].errors
            if all(error.code in _OF_DECLARATIONS for error in errors):
                step = step._replace(findings=())
        if result.computed == result.declared:
            result = result._replace(computed=source.computed, is_doubted=True)
        return step._replace(results=(result,))

    def _as_returned(self, op: Op, step: Step, expected: Iterable[Expectation | Finding]) -> Step:
        """A faulty call computes what its callee returns."""
        types = {one.value: one.expected for one in expected if isinstance(one, Expectation)}
        results = tuple(
            known._replace(computed=types[value], is_doubted=True) if value in types else known
            for value, known in zip(op.results, step.results)
        )
        self.remember(op, results)
        self.has_doubts = True
        return step._replace(results=results)

    def _row(self, op: Op, reader: WindowReader | None) -> Row | None:
        row = row_of(op, self.rules.described)
        if reader is not None and not (row and row.window):
            return Row(window=reader)
        if row is None and len(op.results) == 1 and op.results[0].constant is not None:
            return _CONSTANT
        return row

    def _by_rule(self, op: Op, row: Row | None, is_doubted: bool) -> Step:
        if row is None:
            return Step(tuple(map(as_written, op.result_types)), is_checked=False)
        walk = self.declared
        outcome, declared = self._applied(walk, op, row)
        errors, computed = outcome.errors, declared
        if errors or is_doubted:
            other, computed = self._applied(self.computed, op, row)
            if not other.errors:
                walk, outcome = self.computed, other
            elif not errors and other.errors[0].code not in _OF_DECLARATIONS:
                computed = declared
            elif not other.terms and len(op.operands) == 1:  # Its declared shape may be the fault.
                computed = [type_._replace(shape=None) for type_ in computed]
            if any(error.code == "empty-tensor" for error in other.errors):
                computed = [type_._replace(shape=None) for type_ in computed]
            if errors and row.window and _has_wrong_element(op, other):
                computed = [type_._replace(element=None) for type_ in computed]
        results = tuple(
            Known(written, own, found, own != found or (is_doubted and may_hold_sizes(own)))
            for written, own, found in zip(op.result_types, declared, computed)
        )
        self.has_doubts |= computed != declared or is_doubted
        if (reader := (outcome.row or row).window) is None:
            is_checked = bool(outcome.findings) or _has_checked(op, row, outcome)
            return Step(results, is_checked, None, self._not_allowed(_faults(op, outcome)))
        if self.completes:
            self.remember(op, results)
        verdict = self._verdict(walk.on(op), reader, outcome)
        if errors and not outcome.errors and walk is self.computed:
            notes = (*verdict.reading.notes, _AFTER_A_FAULT)
            verdict = verdict._replace(reading=verdict.reading._replace(notes=notes))
        return Step(results, None, verdict)

    def _applied(self, walk: "TypedWalk", op: Op, row: Row) -> tuple[Outcome, list[Type]]:
        """The outcome with the findings that count, and the results' types."""
        outcome, types = walk.visit(op, row)
        if outcome.errors and self._may_not_run(op, outcome):
            outcome = outcome._replace(findings=())
        return outcome, types

    def _may_not_run(self, op: Op, outcome: Outcome) -> bool:
        """A branch that is not taken may well not fit the sizes that were inferred."""
        node, row = outcome.node, outcome.row
        if node is None or row is None or row.window:
            return False
        is_partly_typed = self.module.is_partly_typed
        if outcome.terms if is_partly_typed else node.operand_types == op.operand_types:
            return False
        if (parent := op.parent) is None or (is_function(parent.name) and not parent.has_branches):
            return False
        return is_partly_typed or not TypedWalk(self.rules.described).visit(op, row)[0].errors

    def _verdict(self, op: Op, reader: WindowReader, outcome: Outcome) -> Verdict:
        """Spares a right convolution or pool a second reading, which is a third of a check."""
        node = outcome.node
        verdict = node and node.verdict
        if node is None or verdict is None or verdict.findings:
            return verdict_on(op, reader, self.rules.allow)
        reading, shape = verdict.reading, op.result_types[0].shape if op.results else None
        if not self.completes or reading.conv is None or reading.conv.result == shape:
            return verdict
        # A further operand or result may be held against the first result.
        if len(reading.operands) < len(op.operands) or len(op.results) != 1:
            return verdict_on(op, reader, self.rules.allow)
        settled = reading._replace(conv=reading.conv._replace(result=shape))

        def read(op: Op) -> Reading:
            return settled

        return examine(op, WindowReader(reader.kind, read))

    def _unmet(
        self, step: Step, expectations: Iterable[Expectation | Finding], exactly: bool = True
    ) -> Step:
        """Adds the first that is not met, and has not been reported elsewhere."""
        findings: list[Finding] = []
        for one in expectations:
            if isinstance(one, Finding):
                findings.append(one)
            elif differ(one.written, one.expected, exactly):
                step = step._replace(is_particular=True)
                if not self._is_echo(one, exactly) and self._is_new(*one.subject):
                    findings.append(signatures.unmet(one))
        return self._with(step, findings[0]) if findings else step

    def _is_echo(self, unmet: Expectation, exactly: bool) -> bool:
        """The value does fit, and the type that is written for it has been reported."""
        known = self.known_of(unmet.value)
        if known is None or not (known.is_doubted or differ(known.written, unmet.written)):
            return False
        return not differ(known.computed, unmet.expected, exactly and not known.is_doubted)

    def _is_new(self, subject: Op | Value, *place: Hashable) -> bool:
        count = len(self._reported)
        self._reported.add((self.identity(subject), place))
        return len(self._reported) > count

    def _with(self, step: Step, finding: Finding) -> Step:
        added = self._not_allowed([finding])
        if step.verdict is None:
            return step._replace(findings=(*added, *step.findings))
        return step._replace(verdict=step.verdict._replace(findings=added + step.verdict.findings))

    def _not_allowed(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple([finding for finding in findings if finding.code not in self.rules.allow])

    def _declared_type(self, value: Value, written: Type) -> Type:
        known = self.known_of(value)
        return known.declared if known and written == known.written else written

    def _computed_type(self, value: Value, written: Type) -> Type:
        known = self.known_of(value)
        if not (known and known.is_sure and known.written.kind == written.kind != "other"):
            return written
        is_namesake = self.rules.is_excerpt and differ(written, known.written)
        return written if is_namesake else known.computed


class TypedWalk(Walk):
    """It takes its types from elsewhere, checks elements too, and reads no external data."""

    def __init__(
        self,
        described: Described | None,
        type_of: Callable[[Value, Type], Type] = lambda value, written: written,
        trusts_declared: bool = True,
    ) -> None:
        super().__init__(described, trusts_declared)
        self._type_of = type_of

    def type_of(self, value: Value, written: Type) -> Type:
        return self._type_of(source_value(value), written)

    def constant_of(self, value: Value) -> Attribute | None:
        return None if is_external(constant := value.constant) else constant

    def numbers_of(self, value: Hashable) -> Numbers | None:
        is_elsewhere = is_external(source_value(cast(Value, value)).constant)
        return None if is_elsewhere else super().numbers_of(value)

    def visit(self, op: Op, row: Row) -> tuple[Outcome, list[Type]]:
        outcome = self._by_any_row(op, row)
        types, findings = list(self.on(op).result_types), list(outcome.findings)
        for at, (own, term) in enumerate(zip(types, outcome.terms)):
            if own.kind not in DATA_KINDS:
                continue
            element = own.element
            if term.element and term.element != element and _has_plain_elements(own, term):
                if element and all(finding.code != "element-type" for finding in findings):
                    message = f"declares {element} but computes {term.element}"
                    findings.append(Finding("element-type", message))
                element = element if element and self.trusts_declared else term.element
            shape = self.trusted(own.shape, term.shape)
            if (shape, element) != (own.shape, own.element):
                shape = shape if _is_possible(shape) else own.shape
                types[at] = own._replace(shape=shape, element=element)
        return outcome._replace(findings=findings), types

    def _by_any_row(self, op: Op, row: Row) -> Outcome:
        try:
            outcome = self.infer(op, row)
            table = module_for(op.name, "table") if outcome.unread and not row.window else None
            if table and hasattr(table, "fallback_row"):
                return self.infer(op, table.fallback_row(op.name))
        except ReadError as error:
            if isinstance(error, MalformedError) and op.name.startswith(OWN_PREFIX):
                raise
            return Outcome()  # Only running the program needs a constant's data.
        return outcome


def _has_plain_elements(declared: Type, term: Term) -> bool:
    """A dialect's own, such as a reference or a block-wise quantised one, may stand for another."""
    return not declared.quantization and "!" not in f"{declared.element}{term.element}"


def _has_wrong_element(op: Op, outcome: Outcome) -> bool:
    """The rules of a convolution or pool refuse an element, and do not say the right one."""
    codes = {error.code for error in outcome.errors}
    ends = {own.element for own in (*op.operand_types[-1:], *op.result_types)}
    return "element-type" in codes or ("destination" in codes and len(ends) > 1)


def _is_carried(written: Type, known: Known | None) -> bool:
    """It is the wrong type that an earlier op declares."""
    return bool(known and written == known.written and differ(known.declared, known.computed))


def as_written(type_: Type) -> Known:
    return Known(type_, type_, type_)


def may_hold_sizes(type_: Type) -> bool:
    """Whether a rule may ask what a value of this type holds."""
    return type_.kind != "tensor" or is_foldable(type_.shape, type_.element)


def _constant(node: Node) -> Term:
    data = dense(source_value(node.results[0]).constant)
    if data is None:
        return Term()
    return Term(data.type.shape, None if data.type.quantization else data.type.element)


_CONSTANT = Row(_constant, values=None)


def _has_checked(op: Op, row: Row, outcome: Outcome) -> bool:
    if outcome.node is None or outcome.unread:
        return False
    pairs = zip(op.result_types, outcome.terms)
    return all(term.shape is not None for own, term in pairs if own.kind in ("tensor", "memref"))


def _faults(op: Op, outcome: Outcome) -> Sequence[Finding]:
    """The rules of convir's own ops are independent. Another row's may follow from its first."""
    if op.name.startswith(OWN_PREFIX) or not outcome.findings:
        return outcome.findings
    return [_with_cause(op, finding) for finding in outcome.errors[:1]]


def _with_cause(op: Op, finding: Finding) -> Finding:
    if finding.code != "result-shape" or finding.causes or len(op.result_types) != 1:
        return finding
    declared = op.result_types[0].shape
    copied = [at for at, own in enumerate(op.operand_types) if declared and own.shape == declared]
    if not copied:
        return finding
    story = f"the declared shape follows if the result was given the type of operand {copied[0]}"
    return finding._replace(causes=(Cause("type-copied", story),))


def _is_possible(shape: Shape | None) -> bool:
    sizes = shape or ()
    return len(sizes) <= _HIGHEST_RANK and all((size or 0) <= _LARGEST_SIZE for size in sizes)
