"""xDSL's lexer over a `Text`."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind

from convir.readers.mlir.numbers import MOST_DIGITS
from convir.readers.text import Text

_BYTE_ORDER_MARK = "\ufeff"
_blanks = re.compile(rf"(?>(?://[^\n]*+|[\s{_BYTE_ORDER_MARK}\x1a]++)*)", re.ASCII).match
_string = re.compile(r'@?"(?>(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*)"').match
_zero_and_next_size = re.compile(r"0x[0-9]++x").match


class SafeLexer(MLIRLexer):
    def __init__(self, text: Text, omitted: Iterable[tuple[int, int]] = ()) -> None:
        """It never sees the `omitted` bytes."""
        ends = [0, *(end for span in sorted(omitted) for end in span), len(text.data)]
        pieces: list[str] = []
        self._places: list[int] = []
        """Of the characters after which the text has more bytes than one."""
        extra: list[int] = []
        length = 0
        for start, end, following in zip(ends[::2], ends[1::2], [*ends[2::2], ends[-1]]):
            piece = str(memoryview(text.data)[start:end], "utf-8", "surrogateescape")
            for wide in () if piece.isascii() else re.finditer(r"[^\0-\x7f]", piece):
                self._places.append(length + wide.start())
                extra.append(len(wide[0].encode("utf-8", "surrogateescape")) - 1)
            pieces.append(piece)
            length += len(piece)
            self._places.append(length - 1)
            extra.append(following - end)
        super().__init__(Input("".join(pieces), text.name))
        self.text = text
        self._extra_bytes = list(accumulate(extra, initial=0))

    def lex(self) -> MLIRToken:
        content, start = self.input.content, self._skip_blanks()
        # xDSL's own pattern would backtrack for ever.
        if content.startswith(('"', '@"'), start) and not _string(content, start):
            raise self._error(start, "a string is not closed, or has an unknown escape")
        token = super().lex()
        is_long = self.pos - start > MOST_DIGITS and token.kind == MLIRTokenKind.INTEGER_LIT
        if is_long and not _zero_and_next_size(content, start):
            reason = f"an integer has more than the limit of {MOST_DIGITS} digits"
            raise self.text.past_limit(self.offset(start), reason)
        return token

    def offset(self, position: int) -> int:
        """Where the character at this position stands in the text's bytes."""
        position = min(position, len(self.input))
        return position + self._extra_bytes[bisect_left(self._places, position)]

    def _skip_blanks(self) -> int:
        """Resources too, which xDSL would keep as text, in a table of the whole process."""
        content = self.input.content
        while blanks := _blanks(content, self.pos):
            self.pos = blanks.end()
            if not content.startswith("{-#", self.pos):
                break
            if (end := content.find("#-}", self.pos)) < 0:
                raise self._error(self.pos, "the resources are not closed")
            self.pos = end + 3
        return self.pos

    def _error(self, position: int, message: str) -> ParseError:
        return ParseError(Span(position, position + 1, self.input), message)
