"""All that convir needs of xDSL's private names."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.builder import _current_builder  # pyright: ignore[reportPrivateUsage]
from xdsl.dialects import arith
from xdsl.ir import Block, Operation, Region
from xdsl.pattern_rewriter import PatternRewriteWalker


class WalkerPastConstants(PatternRewriteWalker):
    """Half of a network's ops are constants, which patterns reach through their users."""

    def _populate_worklist(self, op: Operation | Region | Block) -> None:
        for inner in op.walk(reverse=True, region_first=True):
            if not is_used_constant(inner):
                self._worklist.push(inner)


def is_used_constant(op: Operation) -> bool:
    return type(op) is arith.ConstantOp and next(iter(op.results)).first_use is not None


@contextmanager
def without_implicit_builder() -> Generator[None]:
    """A caller's `ImplicitBuilder` would take in every op that this thread parses or clones."""
    before, _current_builder.builder = _current_builder.builder, None
    try:
        yield
    finally:
        _current_builder.builder = before
