"""Cuts the output of `--mlir-print-ir-after-all` and `-before-all` into its dumps."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.outline import TOP
from convir.readers.protocol import Span
from convir.readers.text import Text

_MARK = b" IR Dump "
_HEADER = rb"(?:\xef\xbb\xbf)?[ \t]*+(?://[ /-]*+)?(?:\*\*\*)? ?IR Dump (After|Before) ([^\n]*+)"
_PREFIXED = rb"(?:// ?-++(?://)? ?|(?:// )?\*\*\* ?|^(?:// ?)?)IR Dump (After|Before) (.*)"
_NAME_END = r" Failed\b|: | \(| ?//-| \*\*\*"
# MLIR's printer starts a line at the margin only with one of these.
_IR_START = (
    rb'[}\])>^%]|[#!][\w$.-]++ =|\{-#|#-\}|//|module\b|func |"[\w$]++\.[\w$.]++"\('
    rb"|[A-Za-z_]\w*+\.[\w$.]++ (?:[@%{]|[^\n]*\{\r?$|(?:public|private) )"
)
_OTHER_TEXT = rb"(?m)\n(?!\s|%s)[^\n]++" % _IR_START


Header = tuple[str, bool, bool]
"""The `pass_name`, `is_after` and `has_failed` of a dump."""


class Dump(NamedTuple):
    file: str
    line: int
    pass_name: str
    is_after: bool
    has_failed: bool
    """Its pass gave up."""
    read: Callable[[Dialects], TextModule | None]
    """Its IR without the text around it, or None if it has none. It may be cut off."""

    @property
    def title(self) -> str:
        name = os.path.basename(self.file)
        where = name if self.line == 1 and re.match(r"\d+_.*\.mlir", name) else f"line {self.line}"
        return f"the dump {'after' if self.is_after else 'before'} {self.pass_name} ({where})"


def find_dumps(text: Text, within: int | None = None) -> list[Dump]:
    """Empty if the text is no pass log, or if its first `within` bytes hold no header."""
    data = text.data
    if data.find(_MARK, 0, within or len(data)) < 0:
        return []
    headers = list(_headers(text))
    ends = [*(header.start() for header in headers[1:]), len(data)]
    return [
        Dump(
            text.name,
            text.line_and_column(header.end())[0],
            *_header(header),
            partial(_read_dump, text, (header.end(), end)),
        )
        for header, end in zip(headers, ends)
    ]


def _headers(text: Text) -> Iterator[re.Match[bytes]]:
    data, header_at = text.data, re.compile(_HEADER).match
    at = 0
    while (mark := data.find(_MARK, at)) >= 0:
        nearby = max(mark - 80, 0)
        header = header_at(data, data.rfind(b"\n", nearby, mark) + 1)
        if header and header.start() <= mark < header.start(1):
            yield header
        at = mark + len(_MARK)


def header_in(line: bytes) -> tuple[int, Header] | None:
    """Behind any prefix, with where it starts."""
    if _MARK not in line or b"CHECK" in line or not (found := re.search(_PREFIXED, line)):
        return None
    return found.start(), _header(found)


def is_plain_log(text: Text, dumps: list[Dump]) -> bool:
    """Whether no header has a prefix, and neither a fence nor IR stands outside the dumps."""
    data, marks, at = text.data, 0, 0
    if data.find(b"%", 0, data.find(_MARK, 0)) >= 0:
        return False
    while at := data.find(_MARK, at) + 1:
        marks += 1
    return marks == len(dumps) and data.find(b"```", 0) < 0


def names_values_between_dumps(text: Text) -> bool:
    """Other text ends a dump, so IR in it or after it belongs to none."""
    data, at = text.data, 0
    while other := re.compile(_OTHER_TEXT).search(data, at):
        at = data.find(_MARK, other.start()) + 1 or len(data)
        if re.compile(rb"%\w").search(data, other.start(), at):
            return True
    return False


def output_index(module: TextModule) -> int:
    """Where the compiler's own output starts, which `2>&1` puts after the last dump."""
    names = module.outline.names
    later = list(module.outline.indices_in(TOP))[1:]
    return later[-1] if later and names[later[-1]] == "builtin.module" else len(names)


def _header(found: re.Match[bytes]) -> Header:
    title = found[2].decode("utf-8", "replace").replace("(anonymous namespace)::", "")
    name = re.split(_NAME_END, title, maxsplit=1)[0]
    return name.strip()[:200], found[1] == b"After", title.startswith(" Failed", len(name))


def _read_dump(text: Text, span: Span, dialects: Dialects) -> TextModule | None:
    """`span` is from the end of the header to the next one."""
    data, (start, end) = text.data, span
    first = re.compile(rb"\n(?:%s| +[%%\w\"])" % _IR_START, re.M).search(data, start, end)
    if first is None:
        return None
    other_text = re.compile(_OTHER_TEXT)
    other = other_text.search(data, first.end(), end)
    span = (first.start(), other.start() if other else end)
    module = TextModule(text, dialects, span, fragment=True)
    if other and module.outline.is_cut_off:
        # Another thread wrote into the middle of the dump.
        kept = other_text.sub(b"\n", data[first.start() : end])
        line, _ = text.line_and_column(first.start())
        module = TextModule(Text(text.name, kept, first_line=line), dialects, fragment=True)
    return module
