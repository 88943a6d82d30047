"""The bytes of one input, and positions in them."""

from __future__ import annotations

import mmap
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from typing import TypeAlias

from convir._errors import Place
from convir.readers.errors import LimitError, MalformedError
from convir.readers.protocol import Span

Data: TypeAlias = bytes | mmap.mmap

UTF8_BOM = b"\xef\xbb\xbf"
SPLIT_MARKER = "// -----"


class Text:
    """UTF-8, whatever the file's own encoding. Spans are offsets into `data`."""

    __slots__ = ("_first_line", "_line_starts", "_searched", "data", "encoding", "name", "shown")

    def __init__(self, name: str, data: Data, encoding: str = "utf-8", first_line: int = 1) -> None:
        self.name = name
        self.data = data
        self.encoding = encoding
        self.shown = data
        """For excerpts: `data` before anything in it was given a name that MLIR allows."""
        first = len(UTF8_BOM) if data[: len(UTF8_BOM)] == UTF8_BOM else 0
        self._line_starts = array("q", [first])
        self._searched = first
        self._first_line = first_line

    def string(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def excerpt(self, start: int, end: int) -> str:
        return self.shown[start:end].decode("utf-8", "replace")

    def encode(self, edited: bytes) -> bytes:
        """An edited copy of `data`, in the encoding that the file came in."""
        if self.encoding == "utf-8":
            return edited
        return edited.decode("utf-8", "replace").encode(self.encoding)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Both count from 1, and columns count bytes, as MLIR's do."""
        starts = self._line_starts
        if offset > self._searched:
            find, at = self.data.find, self._searched
            while at := find(b"\n", at, offset) + 1:
                starts.append(at)
            self._searched = offset
        line = max(bisect_right(starts, offset), 1)
        return self._first_line + line - 1, max(offset - starts[line - 1], 0) + 1

    def character_columns(self, places: Iterable[tuple[int, int]]) -> dict[tuple[int, int], int]:
        """For each line and column, the column if characters are counted."""
        starts, columns = self._line_starts, dict[tuple[int, int], int]()
        row = at = count = -1
        for line, column in sorted(places):
            if line - self._first_line != row:
                row = line - self._first_line
                if row >= len(starts):
                    self.line_and_column(len(self.data))
                at, count = starts[row], 1
            end = starts[row] + column - 1
            at, count = end, count + len(self.string(at, end))
            columns[line, column] = count
        return columns

    def split_markers(self, span: Span, marker: str = SPLIT_MARKER) -> list[Span]:
        """Those that part the cases of a test file. Only a comment may follow one on its line."""
        pattern = re.escape(marker.encode("utf-8", "replace")) + rb"[ \t\r]*+(?:\n|\Z|(?=//))"
        return [found.span() for found in re.compile(pattern).finditer(self.data, *span)]

    def parts(self, marker: str = SPLIT_MARKER) -> list[Text]:
        """The cases of a test file, with their line numbers."""
        markers = self.split_markers((0, len(self.data)), marker)
        if not markers:
            return [self]
        cuts = [0, *(end for span in markers for end in span)]
        return [
            Text(self.name, self.data[start:end], first_line=self.line_and_column(start)[0])
            for start, end in zip(cuts[::2], [*cuts[1::2], len(self.data)])
        ]

    def skip_in_line_search(self, start: int, end: int) -> None:
        """Says that a stretch holds no line break, which spares a pass over the weights."""
        if end - start > mmap.PAGESIZE and start >= self._searched:
            self.line_and_column(start)
            self._searched = end

    def release_pages(self) -> None:
        """Lets the system take back the memory of a mapped file. It stays readable."""
        if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.data.madvise(mmap.MADV_DONTNEED)

    def malformed(
        self, offset: int, reason: str, kind: type[MalformedError] = MalformedError
    ) -> MalformedError:
        return kind(reason, place=self.place(offset))

    def past_limit(self, offset: int, reason: str) -> LimitError:
        return LimitError(reason, place=self.place(offset))

    def place(self, offset: int) -> Place:
        return Place(self.name, *self.line_and_column(offset))


def is_named(text: Text, suffix: str) -> bool:
    return text.name.lower().removesuffix(".gz").endswith(suffix)
