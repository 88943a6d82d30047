"""Checks the IR inside other text. What was left out accuses no op, and a repeat counts once."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

from convir.checking.module import Rules, check_module
from convir.checking.pass_log import check_log
from convir.diagnostics.records import MALFORMED, PARTLY_READ, UNREADABLE, Diagnostic, OpReport
from convir.diagnostics.report import Report, merged
from convir.frontends.registry import OWN_PREFIX, find_syntax
from convir.readers.errors import MalformedError
from convir.readers.mlir.module import TextModule, TextOp
from convir.readers.pasted import lines
from convir.readers.pasted.snippets import Message, Pasted, Snippet
from convir.readers.protocol import Position, Span, is_function

_WORTH = ("unchecked", "partial", "ok", "warning", "error")
_DOTS_AFTER_TYPES = rb"> (?:\.\.\.|\xe2\x80\xa6)\s*+\Z"
_ALIAS = rb"(?:(?<== )#|!)[A-Za-z_][\w$-]*+(?![.<])"


class _Seen(NamedTuple):
    report: OpReport
    types: Hashable = None
    """Of its operands and results, as far as two syntaxes must agree."""
    function: object = None
    """Its function's name. None for an op that stands alone."""
    snippet: Snippet | None = None


def check_pasted(
    pasted: Pasted, rules: Rules, check_whole: Callable[[TextModule, Rules], Report]
) -> Report:
    """`check_whole` checks a module as if it were a file."""
    log = check_log(pasted.text.name, pasted.dumps, rules) if pasted.dumps else Report()
    reports, seen = [log], [_Seen(op) for op in log.ops]
    losses = [(span, "this looks like IR, but cannot be read") for span in pasted.unread]
    told: dict[str, set[object]] = {found.message: {None} for found in log.diagnostics}
    for snippet in pasted.snippets:
        if pasted.dumps and snippet.quoted_by and not log.ok:
            continue  # The log has the fault, and its pass too.
        module = pasted.read(snippet, find_syntax)
        losses += _losses(module, snippet)
        if module.has_op(OWN_PREFIX) and _is_whole(module, snippet):
            with suppress(MalformedError):
                module = TextModule(pasted.alone(snippet), find_syntax)
        report, own = _check_snippet(module, snippet, rules, check_whole)
        is_log_message = pasted.dumps and snippet.quoted_by
        seen += (one for one in own if one.report.diagnostics or not is_log_message)
        report.diagnostics = _new_faults(module, report.diagnostics, told)
        reports.append(report)
    whole = merged(reports)
    whole.ops = sorted(_each_once(seen), key=lambda op: op.position[:2])
    whole.diagnostics += _told_losses(pasted, sorted(losses), whole, rules)
    return whole


def _is_whole(module: TextModule, snippet: Snippet) -> bool:
    outline = module.outline
    is_broken = snippet.is_abridged or outline.is_cut_off or outline.faults
    return not is_broken and any(map(is_function, outline.names))


def _check_snippet(
    module: TextModule,
    snippet: Snippet,
    rules: Rules,
    check_whole: Callable[[TextModule, Rules], Report],
) -> tuple[Report, list[_Seen]]:
    rules = rules.for_excerpt() if snippet.is_abridged else rules
    is_whole = _is_whole(module, snippet)
    report = (check_whole if is_whole else check_module)(module, rules)
    if not (report.ops or report.diagnostics):
        return report, []
    indices = _indices(module)

    def is_trusted(found: Diagnostic) -> bool:
        index = indices.get(found.position[:2])
        return index is None or not _doubt(module.op(index), found, snippet, is_whole)

    report.diagnostics = [d for d in report.diagnostics if d.code != UNREADABLE and is_trusted(d)]
    seen: list[_Seen] = []
    for entry in report.ops:
        op = module.op(indices[entry.position[:2]])
        if not re.search(rb'%\w|"\(|\{\w|\.\.\.|\xe2\x80\xa6', _own_text(op)):
            continue  # A word of a sentence that goes on after the IR.
        doubts = (_doubt(op, found, snippet, is_whole) for found in entry.diagnostics or [None])
        if reason := next(filter(None, doubts), None):
            entry = OpReport(*entry[:4], "unchecked", reason=reason)
        types, is_shortened = _types(op), snippet.is_abridged or snippet.quoted_by
        if types is None and not is_shortened and lines.mentions_values(_own_text(op)):
            types = _own_text(op).strip()  # It has types, so it is no mere mention of another op.
        seen.append(_Seen(entry, types, _function_name(op), snippet))
    return report, seen


def _indices(module: TextModule) -> dict[Hashable, int]:
    """Of the ops, by their line and column."""
    places = map(module.text.line_and_column, module.outline.name_starts)
    return {place: index for index, place in enumerate(places)}


def _new_faults(
    module: TextModule, faults: list[Diagnostic], told: dict[str, set[object]]
) -> list[Diagnostic]:
    """`told` has, for each message of earlier snippets, the functions that it was about."""
    indices = _indices(module) if faults else {}
    new: list[tuple[Diagnostic, object]] = []
    for found in faults:
        index = indices.get(found.position[:2])
        function = None if index is None else _function_name(module.op(index))
        earlier = told.get(found.message, ())
        if not (earlier and (function is None or None in earlier or function in earlier)):
            new.append((found, function))
    for found, function in new:
        told.setdefault(found.message, set()).add(function)
    return [found for found, _ in new]


def _own_text(op: TextOp) -> bytes:
    return op.module.text.data[op.name_start : op.module.outline.limits[op.index]]


def _doubt(op: TextOp, found: Diagnostic | None, snippet: Snippet, is_whole: bool) -> str | None:
    """Why the op's text may not be what its author had."""
    if is_whole and found is None:
        return None
    module = op.module
    code = re.sub(rb"//[^\n]*+", b"", lines.without_strings(_own_text(op)))
    # An attribute that is left out takes its default, with which a right op may pass by chance.
    end = op.name_start + len(_own_text(op).rstrip())
    has_hole = bisect_left(snippet.holes, op.start + 1) < bisect_left(snippet.holes, end)
    if has_hole or lines.has_omission(re.sub(_DOTS_AFTER_TYPES, b">", code)):
        return "a part of it is left out"
    if found is None:
        return None
    if found.code == MALFORMED or found.code.startswith("attribute"):
        for name in re.findall(_ALIAS, code):
            if module.definitions.meaning(name, op.start) is None:
                return f"the text does not define its alias {name.decode()[:60]}"
        if b"..." in code or "…".encode() in code:
            return "a part of it is left out"
    if not is_whole and (found.code == MALFORMED or not _has_types(op)):
        return "its text is cut off or garbled"
    return None


def _has_types(op: TextOp) -> bool:
    try:
        written = op.result_type_spans if op.results else op.operand_type_spans
        is_last = op.module.outline.limits[op.index] == op.module.span[1]
        is_open = op.module.outline.is_cut_off and is_last and bool(op.body)
        lacks_destination = op.parts.clause("ins") and not op.parts.clause("outs")
        return any(written) and not (is_open or lacks_destination)
    except MalformedError:
        return False


def _types(op: TextOp) -> Hashable:
    try:
        if not _has_types(op):
            return None
        return tuple((one.shape, one.element) for one in (*op.operand_types, *op.result_types))
    except MalformedError:
        return None


def _function_name(op: TextOp | None) -> object:
    while op is not None and not is_function(op.name):
        op = op.parent
    try:
        return op and str(op.attributes.get("sym_name"))
    except MalformedError:
        return None


def _each_once(seen: list[_Seen]) -> Iterator[OpReport]:
    """Equal ops count as often as one function has them, or as messages name places for them."""
    seen = sorted(seen, key=lambda one: (-_WORTH.index(one.report.status), one.function is None))
    answered: set[tuple[Message, str]] = set()
    judged: set[Hashable] = set()
    kept: dict[Hashable, Counter[object]] = defaultdict(Counter)
    totals: Counter[Hashable] = Counter()
    met: Counter[Hashable] = Counter()
    origins: dict[Hashable, set[bytes]] = defaultdict(set)
    for entry, types, function, snippet in seen:
        message = snippet.quoted_by if snippet else None
        if message and function is None:  # Its source line and its current state are one op.
            if (message, entry.op) in answered:
                continue
            answered.add((message, entry.op))
        if entry.status in _WORTH[2:]:
            judged |= {(entry.op, types), (entry.op, None)}
        elif function is None and (entry.op, types) in judged:
            continue  # Alone it lacks its constants, or it is too abridged to have types.
        key = (entry.op, entry.conv or types, entry.status, *(d.code for d in entry.diagnostics))
        met[key, function, snippet] += 1
        wanted = met[key, function, snippet]
        if message and message.origin:
            origins[key].add(message.origin)
            wanted = max(wanted, len(origins[key]) * (function is None))
        if wanted > (totals[key] if function is None else kept[key][function]):
            kept[key][function] += 1
            totals[key] += 1
            yield entry


def _losses(module: TextModule, snippet: Snippet) -> list[tuple[Span, str]]:
    """An abridged snippet and a message's source line are not expected to be whole."""
    if snippet.is_abridged or snippet.quoted_by:
        return []
    if module.outline.faults:
        offset, reason = min(module.outline.faults.values())
        return [((offset, snippet.span[1]), f"this IR is damaged: {reason}")]
    if module.outline.is_cut_off:
        return [(snippet.span, "this IR is cut off, so only its start is checked")]
    return []


def _told_losses(
    pasted: Pasted, losses: list[tuple[Span, str]], report: Report, rules: Rules
) -> Iterator[Diagnostic]:
    """A text of which nothing else could be read is unreadable."""
    text = pasted.text
    is_judged = any(op.status != "unchecked" for op in report.ops)
    is_lost = not (pasted.snippets or pasted.dumps) or (bool(report.ops) and not is_judged)
    is_lost |= pasted.must_be_whole
    for (start, _), reason in losses[: 1 if is_lost else None]:
        position = Position(*text.line_and_column(start))
        if is_lost:
            yield Diagnostic(UNREADABLE, "error", reason.partition(", so")[0], text.name, position)
        elif PARTLY_READ not in rules.allow:
            yield Diagnostic(PARTLY_READ, "warning", reason, text.name, position)
