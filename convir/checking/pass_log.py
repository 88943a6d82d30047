"""Follows faults through the dumps of a pass log, and names the pass that made each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias, cast

from convir._errors import ConvirError, Place, ReadError
from convir.checking.module import Rules, reports
from convir.checking.repeats import Repeats
from convir.diagnostics.records import Diagnostic, OpReport
from convir.diagnostics.report import Report
from convir.frontends.registry import find_syntax
from convir.readers.errors import MalformedError
from convir.readers.mlir.module import TextModule, TextOp
from convir.readers.pass_log import Dump, output_index
from convir.readers.protocol import Op, Position, is_function

_Found: TypeAlias = OpReport | Diagnostic


class _Contents(NamedTuple):
    functions: dict[str, list[_Found]]
    """The convolutions and pools of each function, and its other faults, by its name."""
    is_whole: bool
    """A whole module, which replaces all that was known. Otherwise only its functions do."""
    implied: set[Position]
    """The faulty ops that write `?` for a size that the ops before them imply."""


def check_log(name: str, dumps: Sequence[Dump], rules: Rules) -> Report:
    """Each fault once. Without an error, also the other ops as they first appear."""
    if rules.input_shapes:
        raise ConvirError("a pass log has no one input to give a shape", place=Place(name))
    history, repeats, report = _History(), Repeats(rules), Report(dumps=len(dumps))
    told: set[str] = set()
    for dump in dumps:
        module = dump.read(find_syntax)
        if module is None or not module.outline.names:
            continue
        found = cast("list[tuple[TextOp, _Found]]", list(reports(module, repeats, report, told)))
        told |= {fault.message for _, fault in found if isinstance(fault, Diagnostic)}
        count = len(module.outline.names)
        output = count if dump.is_after else output_index(module)
        history.add(dump, _contents(module, range(output), found))
        if output < count:
            after = dump._replace(is_after=True)
            history.add(after, _contents(module, range(output, count), found))
    if not history.count:
        raise ReadError("no dump of this pass log holds an operation", place=Place(name))
    ops = [found for found in history.faults if isinstance(found, OpReport)]
    report.diagnostics = [found for found in history.faults if isinstance(found, Diagnostic)]
    if len(dumps) == 1 or all(op.status != "error" for op in ops):
        ops += (op for op in history.first_seen if op.status in ("ok", "partial"))
    report.file_order = {dump.file: rank for rank, dump in enumerate(dumps)}
    report.ops = sorted(ops, key=lambda op: (report.file_order[op.file], op.line, op.column))
    return report


def _contents(
    module: TextModule, indices: range, found: Sequence[tuple[TextOp, _Found]]
) -> _Contents:
    outline = module.outline
    is_whole = outline.names[indices[0]] == "builtin.module" and not outline.is_cut_off
    functions: dict[str, list[_Found]] = {}
    if is_function(outline.names[indices[0]]):
        functions[_symbol(module.op(indices[0]))] = []
    roots: dict[str, int] = {}
    implied: set[Position] = set()
    for op, report in found:
        is_cut_off = outline.is_cut_off and outline.limits[op.index] == module.span[1]
        if is_cut_off or op.index not in indices:
            continue
        function = _function_of(op)
        symbol = _symbol(function) if function else ""
        # The compiler's own output may follow the last dump, and repeat its functions. Namesakes
        # in nested modules count together, since a dump of one function does not say whose it is.
        root = _root_of(function).index if function else -1
        if roots.get(symbol) != root:
            roots[symbol], functions[symbol] = root, []
        functions[symbol].append(report)
        if isinstance(report, OpReport) and report.diagnostics and report.conv and op.results:
            written = op.result_types[0].shape or ()
            if written.count(None) > (report.declared or written).count(None):
                implied.add(report.position)
    return _Contents(functions, is_whole, implied)


def _function_of(op: TextOp) -> TextOp | None:
    parent: TextOp | None = op
    while parent is not None and not is_function(parent.name):
        parent = parent.parent
    return parent


def _root_of(op: TextOp) -> TextOp:
    while op.parent is not None:
        op = op.parent
    return op


def _symbol(function: Op) -> str:
    try:
        return str(function.attributes.get("sym_name", ""))
    except MalformedError:
        return ""


def _identity(op: _Found) -> Hashable:
    """What stays the same while passes rename, move, transpose and lower a faulty op."""
    if isinstance(op, Diagnostic):
        shapes = re.findall(r"(?:[0-9?]++[x,])++[0-9]*+", op.message)
        return frozenset(tuple(sorted(re.findall("[0-9]{2,}|[02-9]", one))) for one in shapes)
    if op.status == "unchecked":
        return op.op, op.reason
    declared, inferred = (
        sorted(size for size in shape or () if size is not None and size != 1)
        for shape in (op.declared, op.inferred)
    )
    codes = () if inferred and declared != inferred else [d.code for d in op.diagnostics[:1]]
    return op.kind, op.status, tuple(declared), tuple(inferred), tuple(codes)


class _History:
    def __init__(self) -> None:
        self.count = 0
        self.faults: list[_Found] = []
        self.first_seen: list[OpReport] = []
        self._reported: Counter[Hashable] = Counter()
        self._live: Counter[Hashable] = Counter()
        self._live_in: dict[str, list[Hashable]] = {}
        self._last_whole: Dump | None = None
        self._last_of: dict[str, Dump] = {}
        self._is_seen_whole = False
        self._seen: set[str] = set()
        self._implied: dict[Hashable, int] = {}
        """Which of the `faults` no type has shown yet, and no pass is known to have made."""

    def add(self, dump: Dump, contents: _Contents) -> None:
        if contents.is_whole:
            self._live.clear()
            self._live_in.clear()
            self._is_seen_whole |= bool(self.first_seen)
        for symbol, ops in contents.functions.items():
            self._add_function(dump, symbol, ops, contents.implied)
        if contents.is_whole:
            self._is_seen_whole |= bool(contents.functions)
            self._last_whole = dump
            self._last_of.clear()
        else:
            self._last_of |= dict.fromkeys(contents.functions, dump)
        self.count += 1

    def _add_function(
        self, dump: Dump, symbol: str, found: list[_Found], implied: set[Position]
    ) -> None:
        """A fault is new if the program now holds more like it than it ever did."""
        self._live.subtract(self._live_in.get(symbol, ()))
        self._live_in[symbol] = []
        ops = [op for op in found if isinstance(op, OpReport)]
        if ops and not self._is_seen_whole and symbol not in self._seen:
            self._seen.add(symbol)
            self.first_seen += ops
        for op in found:
            status = op.status if isinstance(op, OpReport) else op.severity
            if status in ("ok", "partial"):
                continue
            identity = _identity(op)
            self._live_in[symbol].append(identity)
            self._live[identity] += 1
            if self._live[identity] > self._reported[identity]:
                self._reported[identity] += 1
                previous = self._last_of.get(symbol, self._last_whole)
                if previous is None and dump.is_after and op.position in implied:
                    self._implied[identity] = len(self.faults)
                self.faults.append(op if status == "unchecked" else _blamed(op, dump, previous))
            elif identity in self._implied and dump.is_after and op.position not in implied:
                note = (
                    f"the types first show it after the pass {dump.pass_name}, which may only have "
                    "filled in sizes: those of the first dump already imply it"
                )
                shown = op._replace(notes=(*op.notes, note), first_bad_pass=dump.pass_name)
                self.faults[self._implied.pop(identity)] = shown


def _blamed(op: _Found, dump: Dump, previous: Dump | None) -> _Found:
    """`previous` is the last dump that showed the op's function, without the fault."""
    culprit = None
    if dump.is_after:
        culprit = dump.pass_name
        note = f"it first appears after the pass {culprit}"
        if previous is None:
            note = (
                f"it is in the first dump, so the input already had it, or the pass {culprit} "
                "made it; --mlir-print-ir-before-all tells which"
            )
    elif previous is None:
        note = f"the input already had it, before the first pass ({dump.pass_name})"
    elif previous.is_after:
        note = f"a pass without a dump made it, between {previous.pass_name} and {dump.pass_name}"
    else:
        culprit = previous.pass_name
        note = f"it first appears after the pass {culprit}"
    return op._replace(notes=(*op.notes, note), first_bad_pass=culprit)
