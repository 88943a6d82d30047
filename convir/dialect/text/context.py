"""The dialects that xDSL knows while it reads a file for convir."""

from __future__ import annotations

import sys
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.context import Context
from xdsl.dialects import get_all_dialects

from convir.dialect.registry import CONVIR

# A half-known dialect, as xDSL's tosa or linalg, would refuse ops that it reads when unregistered.
_UPSTREAM = ("builtin", "func", "arith", "math", "memref", "scf", "cf", "tensor", "vector")

DEEPEST_NESTING = 100
_FRAMES_NEEDED = 40 * DEEPEST_NESTING


def new_context() -> Context:
    context = Context(allow_unregistered=True)
    factories = get_all_dialects()
    for name in _UPSTREAM:
        context.register_dialect(name, factories[name])
    context.load_registered_dialect("builtin")
    context.load_dialect(CONVIR)
    return context


@contextmanager
def room_to_recurse() -> Generator[None]:
    """xDSL recurses over nested IR, a dozen frames to a level."""
    limit = sys.getrecursionlimit()
    if limit >= _FRAMES_NEEDED:
        yield
        return
    sys.setrecursionlimit(_FRAMES_NEEDED)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
