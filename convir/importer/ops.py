"""Imports the ops of a function in order, each by its row.

One that cannot be imported binds its results to a `Failure`, which is raised only when an op or
the function's return needs them. So dead ops, destinations and device handles need no row, and the
error names the op at the root.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from convir._bugs import InternalError, bug_report
from convir._errors import ConvirError, Place, ReadError, ShapeError, UnboundSizes, UnsupportedError
from convir.checking.module import diagnose
from convir.checking.walk import Outcome, result_faults
from convir.dialect.constants import Array, constant_array
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node, not_constant
from convir.frontends.common.reading import Described, Reading, WindowReader
from convir.frontends.common.table import PLAIN, Row
from convir.frontends.common.values.context import (
    Binding,
    Context,
    Failure,
    Packed,
    Result,
    Results,
)
from convir.frontends.common.values.plain import array_of, plain
from convir.frontends.registry import find_row, find_syntax, find_values
from convir.importer.bound import BoundWalk
from convir.importer.part import Chosen, operands_of, uses_buffer, with_inner
from convir.readers.live.attributes import shape_of
from convir.readers.live.locations import set_place
from convir.readers.overlay import source_op
from convir.readers.protocol import DATA_KINDS, Op, Type, Value, place_of
from convir.shapes.findings import Finding, counted, describe
from convir.shapes.layout import agree
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.folding import MOST_NUMBERS
from convir.shapes.ops.terms import Literal, Term

_DEEPEST_CALL = 100
# An op with one of these findings still has a meaning in its dialect.
_RUNNABLE = frozenset({"result-too-small"})
NO_IMPORTER = "convir has no importer for this op"
MEANINGS = {
    "attribute-unknown": "the attribute is ignored",
    "empty-tensor": "the tensor stays empty",
    "kernel-shape": "the filter gives the kernel's size",
    "stride-remainder": "the size is rounded down",
    "result-shape": "the result has the shape that is computed, and not the declared one",
    "type-mismatch": "a value has the shape that its definition gives",
}
"""The faults in spite of which an op runs once they are allowed, and how."""
_AMENDS: Mapping[str, Mapping[str, Any]] = {
    "kernel-shape": {"kernel": None},
    "stride-remainder": {"rounding": "floor"},
}


class ImportedOp(NamedTuple):
    """What one source op became."""

    source: Op
    results: Mapping[str, SSAValue]
    """By their source names. One in a called function has the call's name and a `/` before it."""
    ops: tuple[Operation, ...]
    assumptions: tuple[str, ...]
    """The notes about its values."""


class Importing(Context):
    def __init__(
        self,
        file: str,
        chosen: Chosen,
        block: Block,
        described: Described | None,
        on_seeded: Callable[[Array], Array],
        inferred: Mapping[Value, Type],
        allow: Collection[str],
    ) -> None:
        super().__init__(described, on_seeded)
        self.steps: list[ImportedOp] = []
        self.folded: dict[str, Array] = {}
        self._file, self._symbols, self._block = file, chosen.symbols, block
        self._needed = chosen.needed() if chosen.cuts else None
        self._cuts, self._allowed = chosen.cuts, MEANINGS.keys() & allow
        self._walk = BoundWalk(self, inferred, bool(self._allowed))
        self._count = 0
        self._calling: list[Op] = []

    def run_function(self, function: Op, prefix: str | None) -> Sequence[Value]:
        """Imports a function's body, and gives the values that it returns."""
        place, body = place_of(self._file, function.position), function.body
        returns = [op for op in body if self._role(op) == "return"]
        if function.has_branches and (len(returns) > 1 or _depends_on_order(body)):
            raise UnsupportedError("cannot run a function with branches", place=place)
        cut = None if prefix is None else self._cuts.get(prefix)
        if cut and cut.last is None:
            return [cut.value]
        for op in body:
            if op in returns:
                return [cut.value] if cut else op.operands
            self._attempt(op, prefix)
            if cut and op == cut.last:
                return [cut.value]
        raise ReadError("the function does not end in a return", place=place)

    def run(self, ops: Iterable[Op], cellwise: bool = False) -> None:
        self._walk.is_cellwise = cellwise
        try:
            for op in ops:
                self._attempt(source_op(op), None)
        finally:
            self._walk.is_cellwise = False  # No op with a body runs in a cellwise one.

    def first_failure(self, values: Iterable[Value]) -> Failure | None:
        failures = [found for value in values if isinstance(found := self.peek(value), Failure)]
        lost = (failure for failure in failures if failure.content is None)
        return min(lost, key=lambda failure: failure.order, default=None)

    def _role(self, op: Op) -> str | None:
        row = find_row(op.name, self.described)
        return row and row.role

    def _attempt(self, op: Op, prefix: str | None) -> None:
        """`prefix` is None inside another op, whose step this one is part of."""
        self._count += 1
        try:
            self._import(op, prefix)
        except Failure as failure:
            self._fail(op, failure)
        except ConvirError as error:
            self._fail(op, self._failure(op, error))
        except MemoryError:
            self._fail(
                op, self._failure(op, UnsupportedError("its constants would not fit in memory"))
            )
        except Exception as error:
            report = bug_report(error, f"importing {op.name[:80]!a}")
            bug = InternalError(report, place=place_of(self._file, op.position))
            bug.__cause__ = error
            self._fail(op, Failure(bug, self._count))

    def _import(self, op: Op, prefix: str | None) -> None:
        if op.results and all(result.constant is not None for result in op.results):
            return None
        row = find_row(op.name, self.described)
        if row is not None and row.role == "call" and not self._walk.is_cellwise:
            return self._call(op, prefix)
        if row is not None and row.body == "runs" and not self._walk.is_cellwise:
            return self._inline(op, prefix)
        if op.name in find_syntax(op.name).loads:
            return self._load(op)
        if row is None or not row.runs or row.role:
            raise UnsupportedError(NO_IMPORTER)
        if failure := self.first_failure(v for v in op.operands if v.type and v.type.is_mutable):
            raise failure  # Even to overwrite it is unsafe, since it may have another name.
        for result in op.results:
            self.unbind(result)  # A function may be called again.
        before, assumed = self._block.last_op, len(self.assumptions)
        node = self._checked(op, self._overruled(op, self._walk.infer(op)))
        folded = self._folded(node, row)
        results = folded or self._values(node, row)
        named = self._bind_results(
            node, results if isinstance(results, tuple | list) else [results]
        )
        if prefix is not None:
            self._record(op, prefix, named, before, tuple(self.assumptions[assumed:]))
            for value, declared in zip(node.results, node.result_types):
                is_computed = declared.kind == "tensor" and bool(folded or value.name in named)
                is_computed &= declared.element != "ui64"  # No kernel can give such a value.
                if is_computed and (array := self.array(value)) is not None:
                    self.folded[prefix + value.name] = array

    def _overruled(self, op: Op, outcome: Outcome) -> Outcome:
        """Without the faults that the user allows. A result gets the shape that is computed."""
        if not self._allowed:
            return outcome
        for value, used in zip(op.operands, op.operand_types):
            if value.type and len({None, value.type.element, used.element}) > 2:
                raise UnsupportedError(
                    f"it takes a value of {value.type.element} as {used.element}"
                )
        for code in (code for code in MEANINGS if code in self._allowed):
            row, node = outcome.row, outcome.node
            if not (row and node and any(found.code == code for found in outcome.errors)):
                continue
            self.note(f"with {code} allowed, {MEANINGS[code]}")
            if code in _AMENDS and row.window:
                outcome = self._walk.infer(op, row._replace(window=_amended(row.window, code)))
            elif code == "result-shape":
                for value, own, term in zip(op.results, node.result_types, outcome.terms):
                    if term.shape is not None and None not in term.shape:
                        self._walk.inferred[value] = own._replace(shape=term.shape)
                outcome = self._walk.infer(op, row)
        kept = (
            found
            for found in outcome.findings
            if found.code not in self._allowed or found.code == "result-shape" or not outcome.terms
        )
        return outcome._replace(findings=list(kept))

    def _checked(self, op: Op, outcome: Outcome) -> Node:
        row, node, errors = outcome.row, outcome.node, outcome.errors
        assert row is not None and node is not None
        if errors and row.window is not None:
            findings = diagnose(
                node, row.window, _RUNNABLE | (self._allowed - {"result-shape"})
            ).findings
            errors = [finding for finding in findings if finding.severity == "error"]
        if errors:
            raise _faults(op, errors)
        if isinstance(outcome.unread, UnboundSizes):
            raise self._unbound(node, outcome.unread)
        if outcome.unread:
            raise outcome.unread
        if self._walk.is_cellwise and (op.body or not _are_scalars(node)):
            raise UnsupportedError("in a body, convir runs only elementwise ops on scalars")
        return node

    def _folded(self, node: Node, row: Row) -> list[Result]:
        """Shapes must be numbers while importing. A pass folds whatever is larger."""
        if row.values is not None and any(self._is_data(node, term) for term in node.terms):
            return []
        folded = [(self._walk.numbers_of(value), t) for value, t in zip(node.results, node.terms)]
        if any(numbers is None or None in numbers for numbers, _ in folded):
            return []
        return [array_of(numbers or (), term) for numbers, term in folded]

    def _is_data(self, node: Node, term: Term) -> bool:
        """Floats that stay an op, so that `compare` may find a bias, and allow for rounding."""
        if not is_float(term.element):
            return False
        rank, rule = len(term.shape or ()), term.rule
        rounds = isinstance(rule, Elementwise) and rule.function not in ("identity", "convert")
        built = (value for value in map(self.peek, node.operands) if isinstance(value, SSAValue))
        return rank >= (1 if rounds else 2) or any(constant_array(own) is None for own in built)

    def _values(self, node: Node, row: Row) -> Results:
        try:
            if row.values is None:
                raise UnsupportedError(
                    f"convir computes it only on constants of up to {MOST_NUMBERS} values"
                )
            build = plain if row.values == PLAIN else find_values(node.name, row, self.described)
            return build(self, node)
        except UnboundSizes as error:
            raise self._unbound(node, error) from None

    def _unbound(self, node: Node, error: UnboundSizes) -> UnsupportedError:
        """Once the inputs' sizes are known, what is still unknown depends on their values."""
        is_bound = all(None not in shape_of(argument) for argument in self._block.args)
        return not_constant(node.variable) if node.variable and is_bound else error

    def _bind_results(self, node: Node, results: Sequence[Result]) -> dict[str, SSAValue]:
        named: dict[str, SSAValue] = {}
        for at, (value, declared) in enumerate(zip(node.results, node.result_types)):
            result = results[at] if at < len(results) else None
            if result is None or isinstance(result, Exception):
                reason = str(result or f"convir does not compute its result {at}")
                failure = self._failure(node, UnsupportedError(reason))
                failure.content = result.content if isinstance(result, Packed) else None
                self.bind(value, failure)
                continue
            if isinstance(result, SSAValue | Operation):
                binding = named[value.name] = SSAValue.get(result)
                shape = shape_of(binding)
            else:
                binding = np.asarray(result)
                shape = binding.shape
            if declared.kind == "tensor" and not self._walk.is_cellwise:
                ruled = (
                    node.terms[at].shape if node.verdict is None and at < len(node.terms) else None
                )
                assert ruled is None or agree(ruled, shape), "its rule and its values disagree"
                if faults := list(result_faults(declared, shape)):  # A rule may know less.
                    raise _faults(node, faults)
            self.bind(value, binding)
        return named

    def _record(
        self,
        op: Op,
        prefix: str,
        named: Mapping[str, SSAValue],
        before: Operation | None,
        assumptions: tuple[str, ...],
    ) -> None:
        built: list[Operation] = []
        latest = self._block.last_op
        while latest is not None and latest is not before:
            built.append(latest)
            latest = latest.prev_op
        if built and (position := op.position).line is not None:
            for new in built:
                set_place(new, self._file, position.line, position.column or 1)
        if built and not op.results:
            held = ((value.name, self.peek(value)) for value in op.operands)
            named = {n: own for n, own in held if isinstance(own, SSAValue) and own.owner in built}
        results = {prefix + name: value for name, value in named.items()}
        self.steps.append(ImportedOp(op, results, tuple(reversed(built)), assumptions))

    def _inline(self, op: Op, prefix: str | None) -> None:
        body = op.body
        if op.has_branches or op.arguments or not body or self._role(body[-1]) != "yield":
            raise UnsupportedError("its body is not one block that ends by yielding")
        for inner in body[:-1]:
            self._attempt(inner, prefix)
        for result, value in zip(op.results, body[-1].operands):
            if value.type and value.type.kind == "memref":
                self.pass_on(result, value)
            else:
                self.bind(result, self._outcome(value))

    def _call(self, op: Op, prefix: str | None) -> None:
        callee = self._definition(op)
        if not self._symbols.is_callable(callee) or len(callee.arguments) != len(op.operands):
            raise UnsupportedError("the function that it calls has no body with these arguments")
        if callee in self._calling or len(self._calling) > _DEEPEST_CALL:
            raise UnsupportedError(f"it is recursive, or passes the limit of {_DEEPEST_CALL} calls")
        if any(type_.is_mutable for type_ in op.operand_types):
            raise UnsupportedError("it passes a buffer that the callee may write")
        for argument, operand in zip(callee.arguments, op.operands):
            self.bind(argument, self._outcome(operand))
        self._calling.append(callee)
        try:
            name = op.results[0].name if op.results else ""
            returned = self.run_function(callee, None if prefix is None else f"{prefix}{name}/")
        finally:
            self._calling.pop()
        buffers = [value for value in returned if value.type and value.type.is_mutable]
        if any(self.is_alias(*pair) for pair in combinations(buffers, 2)):
            raise UnsupportedError("it gives one buffer two names")
        for result, value in zip(op.results, returned):
            self.bind(result, self._outcome(value))

    def _load(self, op: Op) -> None:
        """Of a global that is no constant. Its initializer runs when it is first needed."""
        definition = self._definition(op)
        find_store = find_syntax(definition.name).initializers.get(definition.name)
        store = find_store and find_store(definition)
        if not (store and store.parent and op.results) or store.parent in self._calling:
            raise UnsupportedError("its global is mutable, or has no value that convir can read")
        if self.peek(store.operands[0]) is None:
            self._calling.append(store.parent)
            try:
                self.run(store.parent.body)
            finally:
                self._calling.pop()
        self.bind(op.results[0], self._outcome(store.operands[0]))

    def _definition(self, op: Op) -> Op:
        found = self._symbols.named_by(op)
        if len(found) != 1:
            name = str(self._symbols.reference(op))[:80]
            raise UnsupportedError(
                f"its module has {counted(len(found), 'definition')} of {name!a}"
            )
        return found[0]

    def _outcome(self, value: Value) -> Binding | Failure:
        try:
            return self.binding(value)
        except Failure as failure:
            return failure
        except UnsupportedError as error:
            return Failure(UnsupportedError(error.message, place=Place(self._file)), self._count)

    def _failure(self, op: Op, error: ConvirError) -> Failure:
        place, message = place_of(self._file, op.position), error.message
        if isinstance(error, UnsupportedError):
            error = type(error)(f"cannot run {op.name[:80]!a}: {message}", place=place)
        elif error.place is None:
            kind = ShapeError if isinstance(error, ShapeError) else ReadError
            message = (
                message if message.startswith(f"'{op.name}'") else f"in '{op.name}': {message}"
            )
            error = kind(message, place=place, code=error.code)
        return Failure(error, self._count, op)

    def _may_write(self, op: Op) -> bool:
        """To a buffer that matters. Such an op is never dead."""
        return uses_buffer(op) and (self._needed is None or op in self._needed)

    def _fail(self, op: Op, failure: Failure) -> None:
        needed = (own for own in operands_of(op) if not own.type or own.type.kind in DATA_KINDS)
        earlier = self.first_failure(needed)
        if earlier is not None and earlier.order < failure.order:
            failure = earlier
        if self._may_write(op) or failure.error.code == "assertion":
            raise failure
        for result in op.results:
            self.bind(result, failure)


def _depends_on_order(body: Sequence[Op]) -> bool:
    """Whether the ops use memory, or a value that the text defines further down."""
    later = {result for op in body for result in op.results if result.constant is None}
    for op in body:
        if uses_buffer(op) or any(later.intersection(own.operands) for own in with_inner(op)):
            return True
        later.difference_update(op.results)
    return False


def _amended(reader: WindowReader, code: str) -> WindowReader:
    def read(op: Op) -> Reading:
        reading = reader.read(op)
        return reading._replace(conv=reading.conv and reading.conv._replace(**_AMENDS[code]))

    return WindowReader(reader.kind, read)


def _faults(op: Op, errors: Sequence[Finding]) -> ShapeError:
    return ShapeError("\n".join(describe(op.name, error) for error in errors), code=errors[0].code)


def _are_scalars(node: Node) -> bool:
    """An op on a buffer that gives nothing writes to it."""
    if not node.results and uses_buffer(node):
        return False
    return all(
        t.shape == () and isinstance(t.rule, Elementwise | Literal | None) for t in node.terms
    )
