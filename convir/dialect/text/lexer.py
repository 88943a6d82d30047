"""xDSL's lexer over a `Text`."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import accumulate

from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRLexer

from convir.readers.text import Text

_BYTE_ORDER_MARK = "\ufeff"


class SafeLexer(MLIRLexer):
    # xDSL's own patterns backtrack: on a string that is never closed, for ever.
    _unescaped_characters_regex = re.compile(
        r'"(?>(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*)"'
    )
    _whitespace_regex = re.compile(rf"(?>(?://[^\n]*+|[\s{_BYTE_ORDER_MARK}\x1a]++)*)", re.ASCII)

    def __init__(self, text: Text) -> None:
        content = str(memoryview(text.data), "utf-8", "surrogateescape")
        super().__init__(Input(content, text.name))
        wide = [] if content.isascii() else list(re.finditer(r"[^\0-\x7f]", content))
        self._wide = [match.start() for match in wide]
        extra = (len(match[0].encode("utf-8", "surrogateescape")) - 1 for match in wide)
        self._extra_bytes = list(accumulate(extra, initial=0))

    def offset(self, position: int) -> int:
        """Where the character at this position stands in the text's bytes."""
        position = min(position, len(self.input))
        return position + self._extra_bytes[bisect_left(self._wide, position)]

    def position(self, offset: int) -> int:
        """The inverse of `offset`."""
        return bisect_left(range(len(self.input) + 1), offset, key=self.offset)
