"""Finds where each op, region, block and alias stands, in the syntax of any dialect.

Outside brackets, a name with a dot in it can only be an op's: types, attributes and symbols carry a
sigil. So an op runs up to the next such name or list of results, wherever the lines break.
"""

from __future__ import annotations

import re

from convir._errors import ReadError
from convir.readers.errors import MalformedError, TruncatedError
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.lexing import (
    DEEPEST_NESTING,
    FLAT_GROUP,
    FLAT_LEVELS,
    GAP,
    TOO_DEEP,
    VALUE_NAME,
    WINDOW,
    flat_group_end,
    gap,
    line_end,
    number_list_end,
    plain_end,
    string_end,
)
from convir.readers.mlir.outline import TOP, Outline
from convir.readers.protocol import Span
from convir.readers.text import UTF8_BOM, Text

# All that is known here of any dialect. Each stands before an op's real name, and a second pattern
# to tell them from that name would be tried on every op.
OPERATOR = "torch.operator"
_WRAPPER = rb"tf_executor\.island(?:\([^()\n]*+\))?"

_RESULTS = rb"(?>" + VALUE_NAME + rb"(?::\d++)?(?:\s*+,\s*+" + VALUE_NAME + rb"(?::\d++)?)*)"
_DOTTED = rb"[A-Za-z_][\w$]*+\.[\w$.]++"

_HEAD = re.compile(
    rb"(?:(" + _RESULTS + rb")\s*+=" + GAP + rb"(?!(?:max|min|affine_map)\b[^.])"
    rb'|(?="[\w$]++\.|' + _DOTTED + rb"(?!\s*+=)|(?:return|yield)\b(?!\s*+=)"
    rb"|(?:module|func|call)\s*+(?:[@{]|attributes|private|public)))"
    rb"(?:" + _WRAPPER + rb"\s++wraps\s++)?"
    rb"((?:"
    + re.escape(OPERATOR).encode()
    + rb'\s*+)?"([^"\n]{1,200}+)"(?='
    + GAP
    + rb"\()|[A-Za-z_][\w$.]*+)"
    rb'(?: "[^"\\\n]{0,200}+")?'
).match

# Passes over an op's text, and stops wherever something else might start.
_TAIL = re.compile(
    rb"(?>(?:[\s,:=*+?|]++|->?|<=|" + FLAT_GROUP + rb"|applies\s++[\w.]++"
    rb"|(?!return|yield|module|func|call)[A-Za-z_]\w*+(?![.$])"
    rb"|(?>%[\w$.#-]++(?::\d++)?(?:\s*+,\s*+%[\w$.#-]++(?::\d++)?)*)(?!\s*+=)"
    rb'|[#!][\w$.-]*+(?!\s*+=)|@"[^"\\\n]*+"|[@\d][\w$.]*+'
    rb'|"[^"\\\n]*+"(?!\s*+[(/])|//[^\n]*+)*)'
).match

_WORD = _RESULTS + rb"|[#!@^%]?[\w$.]++|[!-~]|\x1a|" + UTF8_BOM  # Few files need it compiled.
_REGION = re.compile(
    rb"\{" + GAP + rb"(?:\^|%[^=\n{}]*+\s*+=|\"[^\"\n]*+\"\s*+\("
    rb"|(?<=\s)\w++\.(?:return|yield)\s*+\}|return\s*+\}"
    rb"|(?:" + _DOTTED + rb"|return|yield|module|func|call)(?![\w$.]|\s*+[=,}]))"
).match
_LABELLED_REGION = re.compile(rb"\{\s*+\^\w++(\([%\w:, ]*+\)):").match
_ALIAS = re.compile(rb"[#!][\w$-]++\s*+=").match
_LABEL = re.compile(rb"\^[\w$.-]++\s*+").match
# No bracket holds a line that starts like this, so one before it was left open.
_SURE_START = (
    rb'[ \t]*+(?:%[\w$.-]++(?::\d++)? = "?[A-Za-z_]\w*+\.|(?:func\.)?return\b(?! ?=)'
    rb'|func\.func |"\w++\.[\w.]++"\(%|\w++\.[\w.]++ (?:ins\(|[%{]))'
)

_DEFAULT_DIALECTS = {
    "call": "func.call",
    "constant": "func.constant",
    "func": "func.func",
    "module": "builtin.module",
    "return": "func.return",
}
_OPENERS = {ord(")"): ord("("), ord("]"): ord("["), ord("}"): ord("{"), ord(">"): ord("<")}
_CLOSING_BRACE = ord("}")
_LONGEST_CUT = 256
_LONGEST_BODY, _MOST_BODIES = 2048, 1024
_NO_OP = -1
_OTHER_TEXT = -2
"""In place of an op: an alias's value, or custom syntax that only looks like a region."""


def scan(text: Text, span: Span, fragment: bool = False) -> Outline:
    """A fragment may be cut off, and may have other text around its ops."""
    scanner = _Scanner(text, span[1], fragment)
    try:
        scanner.scan(span[0])
    except TruncatedError:
        if not fragment:
            raise
        scanner.outline.is_cut_off = True
    return scanner.outline


class _Scanner:
    def __init__(self, text: Text, end: int, fragment: bool) -> None:
        self.fragment = fragment
        self.text = text
        self.data = text.data
        self.end = end
        self.outline = Outline()
        self.op = _NO_OP
        self.region = TOP
        self.brackets: list[int] = []
        """Where the current op's open brackets stand."""
        self.outer_brackets: list[list[int]] = []
        """The same for each op around it."""
        self.bodies: dict[bytes, tuple[list[str], list[int], list[int]]] = {}
        """By its text: the names of a body's ops, and where in it they and their names start."""
        self.new_body: tuple[int, int, int, int] | None = None

    def scan(self, at: int) -> None:
        data, end, outline = self.data, self.end, self.outline
        names, limits = outline.names, outline.limits
        add_start, add_name_start = outline.starts.append, outline.name_starts.append
        add_name, add_limit, add_region = names.append, limits.append, outline.regions.append
        spellings: dict[bytes, str] = {}
        while True:
            if self.brackets:
                at = plain_end(data, at, end)
            elif self.op == _NO_OP:
                at = self._after_gap(at)
            else:
                at = self._after_tail(at)
            while not self.brackets and (head := _HEAD(data, at, end)):
                if self.op >= 0:
                    limits[self.op] = at
                self.op = len(names)
                spelling = head[3] or head[2]
                if spelling not in spellings:
                    name = spelling.decode("utf-8", "replace")
                    spellings[spelling] = _DEFAULT_DIALECTS.get(name, name)
                add_name(spellings[spelling])
                add_start(at)
                add_name_start(head.start(2))
                add_limit(end)
                add_region(self.region)
                at = self._after_tail(head.end())
            if at >= end:
                break
            at = self._after_token(at)
        if self.brackets or self.region != TOP:
            raise self._truncated(
                self.brackets[-1] if self.brackets else outline.region_opens[self.region]
            )

    def _after_gap(self, at: int) -> int:
        match = gap(self.data, at, self.end) if at < self.end else None
        return match.end() if match else at

    def _after_tail(self, at: int) -> int:
        window = WINDOW
        while True:
            stop = at + window if at + window < self.end else self.end
            match = _TAIL(self.data, at, stop)
            reached = match.end() if match else at
            if reached + _LONGEST_CUT < stop or stop == self.end:
                return reached
            window *= 4  # The window may have cut a name in two.

    def _after_token(self, at: int) -> int:
        """Handles whatever the patterns stopped at."""
        data, end = self.data, self.end
        byte = data[at]
        if not self.brackets and self.op >= 0:  # Most of what gets here is a plain region.
            if byte == _CLOSING_BRACE and self.region != TOP:
                if self.new_body and self.new_body[1] == at:
                    self._remember_body(*self.new_body)
                self._close_region(at)
                return at + 1
            if labelled := _LABELLED_REGION(data, at, end):
                self._open_region(at)
                self.outline.labels[self.region] = [labelled.span(1)]
                return self._after_known_body(labelled.end())
        if byte == ord("\n"):
            if re.compile(_SURE_START).match(data, at + 1, end):
                self._abandon_brackets(0)
            return at + 1
        if byte == ord("/") and data[at : at + 2] == b"//":
            return line_end(data, at, end)
        if byte in b"^#!{" and not self.brackets and (after := self._after_declaration(at)):
            return after
        if byte in b")]}>":
            return self._close(at)
        if self.op == _NO_OP and byte not in b"\xef\x1a":
            if self.region == TOP:
                self._fault(at, "expected an operation")
            self.op = _OTHER_TEXT
        if byte == ord('"'):
            return self._after_string(at)
        if byte in b"([{<":
            return self._open(at)
        if self.brackets:
            return at + 1 if byte == ord("/") else plain_end(data, at, end)
        if word := re.compile(_WORD).match(data, at, end):
            return word.end()
        self._fault(at, f"unexpected byte 0x{byte:02X} outside a string or comment")
        return at + 1

    def _after_known_body(self, start: int) -> int:
        """Elementwise ops repeat their short bodies word for word, so each is scanned once."""
        outline = self.outline
        end = self.data.find(b"}", start, min(start + _LONGEST_BODY, self.end))
        known = self.bodies.get(self.data[start:end]) if end >= 0 else None
        if known is None:
            self.new_body = start, end, len(outline.names), self.region
            return start
        names, starts, name_starts = known
        moved = [start + offset for offset in starts]
        outline.names += names
        outline.starts.fromlist(moved)
        outline.name_starts.fromlist([start + offset for offset in name_starts])
        outline.limits.fromlist([*moved[1:], end])
        outline.regions.fromlist([self.region] * len(names))
        self._close_region(end)
        return end + 1

    def _remember_body(self, start: int, end: int, first: int, region: int) -> None:
        outline, text = self.outline, self.data[start:end]
        is_plain = region == self.region and b"^" not in text and b"{" not in text
        has_room = len(self.bodies) < _MOST_BODIES
        if is_plain and has_room and first < len(outline.names) and not outline.faults:
            self.bodies[text] = (
                outline.names[first:],
                [offset - start for offset in outline.starts[first:]],
                [offset - start for offset in outline.name_starts[first:]],
            )

    def _after_declaration(self, at: int) -> int | None:
        """Passes the start of a block, an alias or the resources, if one stands here."""
        data, end, outline = self.data, self.end, self.outline
        if self.region != TOP:
            return self._after_label(at) if data[at] == ord("^") else None
        if alias := _ALIAS(data, at, end):
            self._end_op(at)
            self.op = _OTHER_TEXT
            outline.aliases.append(at)
            return alias.end()
        if data[at : at + 3] == b"{-#":
            self._end_op(at)
            close = at + 2
            while data[close : close + 3] != b"#-}":
                close = data.find(b"#", close + 1, end)
                if close < 0:
                    raise self._truncated(at)
            outline.resource_sections.append((at + 3, close))
            return close + 3
        return None

    def _after_label(self, at: int) -> int | None:
        label = _LABEL(self.data, at, self.end)
        if label is None:
            return None
        opening = closing = label.end()
        if self.data[opening : opening + 1] == b"(":
            closing = flat_group_end(self.data, opening, self.end)
        if closing < 0:
            try:
                closing = Cursor(self.text, opening, self.end).group()[1]
            except MalformedError:
                raise self._truncated(opening) from None
        colon = self._after_gap(closing)
        first = self._after_gap(colon + 1)
        starts_block = self.data[first : first + 1] in b"}^" or _HEAD(self.data, first, self.end)
        if self.data[colon : colon + 1] != b":" or not (starts_block or self.op == _NO_OP):
            return None  # A branch names its successor.
        self._end_op(at)
        self.outline.labels.setdefault(self.region, []).append((opening, closing))
        return colon + 1

    def _after_string(self, at: int) -> int:
        after = string_end(self.data, at, self.end)
        if after >= 0:
            self.text.skip_in_line_search(at, after)
            return after
        after = line_end(self.data, at, self.end)
        if after == self.end:
            raise self._truncated(at)
        self._fault(at, "a string is not closed on its line")
        return after

    def _open(self, at: int) -> int:
        data, end = self.data, self.end
        if (
            data[at] == ord("{")
            and self.op >= 0
            and (_REGION(data, at, end) or self._is_empty_body(at))
        ):
            self._open_region(at)
            return at + 1
        after = flat_group_end(data, at, end)
        if after < 0:
            after = number_list_end(data, at, end)
        if after >= 0:
            return after
        self.brackets.append(at)
        if len(self.brackets) > DEEPEST_NESTING - FLAT_LEVELS:
            raise self.text.past_limit(at, TOO_DEEP)
        return at + 1

    def _is_empty_body(self, at: int) -> bool:
        """Any other op's `{}` passes for a dictionary, which does no harm."""
        if self.brackets or self.outline.names[self.op] not in ("builtin.module", "func.func"):
            return False
        close = self._after_gap(at + 1)
        following = self._after_gap(close + 1)
        after = self.data[following : following + 3]
        return self.data[close : close + 1] == b"}" and (after[:1] != b"{" or after == b"{-#")

    def _open_region(self, at: int) -> None:
        outline = self.outline
        self.region = len(outline.region_opens)
        outline.region_opens.append(at)
        outline.region_closes.append(self.end)
        outline.region_owners.append(self.op)
        self.outer_brackets.append(self.brackets)
        if len(self.outer_brackets) > DEEPEST_NESTING:
            raise self.text.past_limit(at, TOO_DEEP)
        self.brackets = []
        self.op = _NO_OP

    def _close(self, at: int) -> int:
        data, brackets = self.data, self.brackets
        opener = _OPENERS[data[at]]
        if brackets and data[brackets[-1]] == opener:
            brackets.pop()
        elif opener != ord("<"):  # A lone `>` is a comparison.
            kinds = [data[offset] for offset in brackets]
            if opener in kinds:
                self._abandon_brackets(len(kinds) - kinds[::-1].index(opener))
                brackets.pop()
            elif opener == ord("{") and self.region != TOP:
                self._abandon_brackets(0)
                self._close_region(at)
            else:
                self._fault(at, f"'{chr(data[at])}' closes nothing")
        return at + 1

    def _close_region(self, at: int) -> None:
        outline = self.outline
        self._end_op(at)
        outline.region_closes[self.region] = at + 1
        self.op = outline.region_owners[self.region]
        self.region = outline.regions[self.op]
        self.brackets = self.outer_brackets.pop()

    def _abandon_brackets(self, kept: int) -> None:
        if len(self.brackets) > kept:
            at = self.brackets[-1]
            self._fault(at, f"'{chr(self.data[at])}' is not closed")
            del self.brackets[kept:]

    def _end_op(self, at: int) -> None:
        if self.op >= 0:
            self.outline.limits[self.op] = at
        self.op = _NO_OP

    def _fault(self, at: int, reason: str) -> None:
        """Blames the current op, or the one around it, so that the rest can still be read."""
        op = self.op
        if op < 0 and self.region != TOP:
            op = self.outline.region_owners[self.region]
        if op >= 0:
            self.outline.faults.setdefault(op, (at, reason))
        elif not self.fragment:
            raise self.text.malformed(at, reason)

    def _truncated(self, opening: int) -> ReadError:
        line, _ = self.text.line_and_column(opening)
        what = chr(self.data[opening])
        reason = f"the text is cut off: the '{what}' of line {line} is never closed"
        return self.text.malformed(self.end, reason, TruncatedError)
