"""Goes through a text line by line, and keeps the stretches of IR apart from each other."""

from __future__ import annotations

import re
from functools import partial
from itertools import count
from typing import NamedTuple

from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.module import TextModule
from convir.readers.pass_log import Dump, Header, header_in
from convir.readers.pasted import lines
from convir.readers.protocol import Span
from convir.readers.text import UTF8_BOM, Text, is_named

_NO_PREFIX = lines.prefix_like(b"")
_CURRENT = b"see current operation"
_UNNAMED = re.compile(rb"<<(?:UNKNOWN SSA|NULL) VALUE>>")
_is_function = re.compile(rb'"?(?:(?:\w++\.)?func|(?:builtin\.)?module)\b').match


class Message(NamedTuple):
    """One of MLIR's errors, with those of its notes that are about the same place."""

    offset: int
    origin: bytes
    """The place that it is about. Empty if it names none."""


class Snippet:
    """IR whose names have nothing to do with those of any other snippet."""

    def __init__(self, start: int) -> None:
        self.span: Span = (start, start)
        self.header: Header | None = None
        """For a dump."""
        self.quoted_by: Message | None = None
        self.is_abridged = False
        self.holes: list[int] = []
        """Where other text, or dots, have been taken out of it."""


class Pasted:
    """The IR of a text that also holds something else."""

    def __init__(
        self, text: Text, snippets: list[Snippet], unread: list[Span], must_be_whole: bool
    ) -> None:
        self.text = text
        """Blank outside the snippets."""
        self.unread = unread
        """Lines that look like IR, and belong to no snippet."""
        self.must_be_whole = must_be_whole
        """It is a file of IR into which a message or a note has strayed."""
        self.dumps: list[Dump] = []
        self.everything = snippets
        self.snippets: list[Snippet] = []
        """All but the dumps."""
        for snippet in snippets:
            if snippet.header is None or snippet.is_abridged:
                self.snippets.append(snippet)
            else:
                self.dumps.append(self._dump(snippet, snippet.header))

    def read(self, snippet: Snippet, dialects: Dialects) -> TextModule:
        return TextModule(self.text, dialects, snippet.span, fragment=True)

    def holds_ir(self, dialects: Dialects) -> bool:
        return bool(self.unread) or any(
            self.read(s, dialects).outline.names for s in self.everything
        )

    def alone(self, snippet: Snippet) -> Text:
        """As a text of its own, with its lines and columns."""
        start, end = snippet.span
        line, column = self.text.line_and_column(start)
        data = b" " * (column - 1) + self.text.data[start:end] + b"\n"
        return Text(self.text.name, data, first_line=line)

    def _dump(self, snippet: Snippet, header: Header) -> Dump:
        line, _ = self.text.line_and_column(snippet.span[0])
        return Dump(self.text.name, line, *header, partial(self.read, snippet))


def find_pasted(text: Text) -> Pasted | None:
    """None if it is all meant as IR, so that a damaged file is never taken in part."""
    finder = _Finder(text.data[:])
    is_named_as_ir = is_named(text, ".mlir")
    # In a log that starts with IR, another stream's lines may fall between those of a function.
    finder.has_other_text |= is_named(text, ".log") and any(one.holes for one in finder.snippets)
    is_doubtful = finder.is_damaged and (finder.starts_with_ir or is_named_as_ir)
    if not (
        finder.is_framed or finder.is_surely_pasted or (finder.has_other_text and not is_doubtful)
    ):
        return None
    shown, numbers = bytes(finder.kept), count()
    data = _UNNAMED.sub(lambda old: (b"%%unknown%d" % next(numbers)).ljust(len(old[0])), shown)
    blanked = Text(text.name, data, text.encoding)
    blanked.shown = shown
    return Pasted(blanked, finder.snippets, finder.unread, is_named_as_ir and not finder.is_framed)


class _Finder:
    """A snippet starts where a line has something that only MLIR writes. What stands before that
    is taken for the prefix of the following lines too, as far as they repeat it."""

    def __init__(self, data: bytes) -> None:
        self.kept = bytearray(data.translate(b" " * 10 + b"\n" + b" " * 245))
        self.snippets: list[Snippet] = []
        self.unread: list[Span] = []
        self.starts_with_ir = self.has_other_text = False
        self.is_surely_pasted = self.is_damaged = False
        self.is_framed = False
        """It has a fence, or a prefix that repeats."""

        self._open: Snippet | None = None
        self._depth = 0
        self._gaps: list[Span] = []
        """Other text within the open snippet, which parts it unless its brackets close."""
        self._is_interrupted = False
        self._prefix = _NO_PREFIX
        self._header: Header | None = None
        self._message = Message(-1, b"")
        self._is_current_next = self._is_diff = False

        at = len(UTF8_BOM) * data.startswith(UTF8_BOM)
        self.kept[:at] = data[:at]
        while at < len(data):
            end = data.find(b"\n", at)
            self._is_last = end < 0
            end = len(data) if self._is_last else end
            line = data[at:end].rstrip(b"\r\x1a")
            self._line(lines.without_entities(line), at)
            at = end + 1
        self._close()

    def _line(self, line: bytes, offset: int) -> None:
        prefix = self._prefix.match(line)
        at = prefix.end() if prefix else 0
        rest = line[at:]
        if not rest:
            return
        if lines.is_hunk_header(line):
            self._close()
            self._is_diff = self.is_framed = True
        elif header := header_in(line):
            self._close()
            self._header, self.is_surely_pasted = header[1], True
            self._prefix = lines.prefix_like(line[: header[0]])
        elif rest.startswith(b"//"):
            if rest.startswith(b"// -----") and not self._depth:
                self._close()
            elif self._open and lines.stands_for_lines(rest):
                self._open.is_abridged = self._is_interrupted = True
            elif self._open and not self._is_interrupted:
                self.kept[offset + at : offset + len(line)] = rest
        elif self._is_diff and self._open and lines.is_change(rest):
            # The other side of a diff is another program.
            self._open.is_abridged = self._is_interrupted = self.is_framed = True
            self._unsure_line(line, at, offset)
        elif self._open and self._depth and lines.starts_statement(rest, True):
            self.is_framed |= bool(line[:at].strip())
            self._take(line, at, offset)
        else:
            self._unsure_line(line, at, offset)

    def _unsure_line(self, line: bytes, at: int, offset: int) -> None:
        rest, start = line[at:], lines.start_of_ir(line, at)
        if start is None or start > at:
            is_closer = rest[0] in b"})]"
            is_more = lines.starts_statement(rest, False) or lines.continues(rest, self._depth > 0)
            is_more &= not (self._is_diff and lines.is_change(rest))
            if self._open and is_more and not is_closer and start is None:
                self._take(line, at, offset)
                return
            self._other_text(line[:start], at, offset, start is not None)
            if start is None:
                return
            self._prefix = lines.prefix_like(line[:start])
        elif line[:at].strip():
            self.is_framed = True
        if self._open and self._open.quoted_by and not self._depth:
            self._close()
        if self._open and self._is_interrupted and _is_function(line, start):
            self._close_unless_module()
        self.starts_with_ir |= not (self.snippets or self.has_other_text)
        self._take(line, start, offset)

    def _other_text(self, line: bytes, at: int, offset: int, is_prefix: bool) -> None:
        rest, snippet = line[at:], self._open
        message, is_current = lines.find_message(line), _CURRENT in line
        is_message = message and (message[1] or not self._depth)
        is_caret = not is_prefix and lines.is_caret(line)
        if is_caret or (message and message[2] == b"note"):
            self._quote_last_line(offset)
        if is_caret and snippet and self._depth and not snippet.quoted_by:
            self._is_interrupted = True  # FileCheck marks lines of its input so.
        elif is_caret or is_current or is_message or lines.is_fence(line):
            self._close()
            self.is_surely_pasted = True
            self.is_framed |= bool(lines.is_fence(line))
            self._header = None if message or is_current else self._header
        elif lines.has_omission(rest) and (self._depth or len(rest) < 40) and snippet:
            # A sentence may trail off too.
            snippet.is_abridged = self.is_surely_pasted = self._is_interrupted = True
        elif snippet and self._depth:
            snippet.is_abridged |= is_prefix and rest.strip() in (b"+", b"-")
            self._is_interrupted = True
        else:
            self._close()
            is_stump = self._is_last and not is_prefix and not rest[:1].isupper()
            self.is_damaged |= rest[0] in b"})]" or rest.rstrip().endswith(b"{")
            self.has_other_text |= not (is_stump and self.starts_with_ir and len(rest.split()) < 3)
        self._is_current_next = is_current
        if message:
            is_note = message[2] == b"note"
            self._message = Message(self._message.offset if is_note else offset, message[1] or b"")
        elif not (is_prefix or b"CHECK" in line) and lines.mentions_values(line):
            self.unread.append((offset + at, offset + len(line)))
            self.is_damaged = True

    def _quote_last_line(self, offset: int) -> None:
        """A message's source line stands above a caret, or above the next note."""
        if self._open and not self._is_interrupted and self.kept.find(b"\n", *self._open.span) < 0:
            self._open.quoted_by = self._open.quoted_by or self._message
        if self.unread and offset - self.unread[-1][1] <= 2:
            self.unread.pop()

    def _take(self, line: bytes, at: int, offset: int) -> None:
        """The IR from here on. Where a quotation closes, the rest of the line may have more."""
        if line[lines.code_end(line, at) :].startswith((b"\\n", b"\\r", b'\\"')):
            line = lines.unescaped(line, at)
        start: int | None = at
        while start is not None:
            end = self._keep(line, start, offset)
            if end == len(line) or line.startswith(b"//", end):
                return
            if self._depth and not line.startswith((b"`", b'"""', b"'''"), end):
                self.is_damaged = True
                if line[end] == ord('"') and line[end + 1 :].strip(b",) "):
                    self.unread.append((offset + start, offset + len(line)))
                    self._close()
                return
            self.has_other_text |= line[end] in b"`'"
            self.is_framed |= bool(lines.is_fence(line, end, end + 3))
            self._close()
            start = lines.start_of_ir(line, end + 1)

    def _keep(self, line: bytes, start: int, offset: int) -> int:
        """Gives where the IR ends."""
        end = lines.code_end(line, start)
        code = lines.without_strings(line[start:end])
        depth = self._depth + sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))
        if depth < 0:
            code, depth, self.is_damaged = code[: _first_unmatched(code, self._depth)], 0, True
            end = start + len(code)
        if self._open is None:
            self._open = Snippet(offset + start)
            self._open.header, self._header = self._header, None
            self._open.quoted_by = self._message if self._is_current_next else None
            self.snippets.append(self._open)
        elif self._is_interrupted:
            self._open.holes.append(self._open.span[1])
            self._gaps.append((self._open.span[1], offset + start))
        self._is_interrupted = self._is_current_next = False
        self._open.span, self._depth = (self._open.span[0], offset + end), depth
        self.kept[offset + start : offset + end] = line[start:end]
        if lines.has_omission(code):
            self._open.is_abridged = True
            self.is_surely_pasted |= b"{{" not in code and b"x{" not in code  # Or mere damage.
        self.is_surely_pasted |= b"<<" in code and bool(_UNNAMED.search(code))
        if not depth:
            self._gaps.clear()
        return end

    def _close_unless_module(self) -> None:
        """After other text, a function belongs to the open snippet only directly in its module."""
        assert self._open
        if self._depth != 1 or not self.kept.startswith(b"module", self._open.span[0]):
            self._close()

    def _close(self) -> None:
        if (snippet := self._open) and self._depth:
            self.is_damaged = True
            end = snippet.span[1]
            for before, after in self._gaps:
                last, piece = self.snippets[-1], Snippet(after)
                last.span, piece.span = (last.span[0], before), (after, end)
                piece.is_abridged = snippet.is_abridged
                self.snippets.append(piece)
        self._open, self._depth, self._is_interrupted = None, 0, False
        self._gaps.clear()


def _first_unmatched(code: bytes, depth: int) -> int:
    for bracket in re.finditer(rb"[][(){}]", code):
        depth += 1 if bracket[0] in b"([{" else -1
        if depth < 0:
            return bracket.start()
    return len(code)
