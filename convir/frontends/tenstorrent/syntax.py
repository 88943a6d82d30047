"""tt-mlir's custom syntax. `ttcore` was `tt` at first."""

from convir.readers.mlir.attributes import symbol_name
from convir.readers.mlir.dialects import Syntax
from convir.readers.mlir.forms import functional, result_only
from convir.readers.mlir.parts import Parts, implied, values_in


def _load_cached(parts: Parts) -> None:
    """`(@callee, [%inputs])`."""
    if group := parts.clause(""):
        parts.operands = values_in(parts.cursor, group)
        if (inside := parts.cursor.inside(group)).peek() == b"@":
            parts.attributes["callee"] = implied(symbol_name(inside))
    functional(parts)


SYNTAX = Syntax(
    forms={
        "ttir.empty": result_only,
        **dict.fromkeys(("tt.load_cached", "ttcore.load_cached"), _load_cached),
    }
)
