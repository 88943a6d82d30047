"""Applies xDSL's rewrite patterns to a verified module of `convir` ops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriterListener,
    RewritePattern,
)
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from convir.dialect import builders as build
from convir.dialect.elements import element_of
from convir.dialect.inserting import inserting_with
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.xdsl_private import WalkerPastConstants, is_used_constant
from convir.readers.live.attributes import shape_of
from convir.shapes.conv import Conv


def rewrite(
    module: ModuleOp,
    patterns: Sequence[RewritePattern],
    *,
    once: bool = False,
    dynamic: bool = False,
) -> None:
    """Until no pattern matches and no op is dead; or `once` on each op, in order, erasing none.

    A builder that a pattern calls puts its op before the matched one, with that one's location.
    The patterns see no op inside a fused one, and unless `dynamic` none with an unknown size.
    """
    applier = _Applier(patterns, not once, dynamic)
    listener = PatternRewriterListener(operation_removal_handler=[_free_values])
    walker = WalkerPastConstants(applier, apply_recursively=not once, listener=listener)
    try:
        with inserting_with(applier.insert):
            walker.rewrite_module(module)
        return
    except _PastTheWalker as passed:
        error = passed.error
    raise error


def is_static(op: Operation) -> bool:
    values = (*op.operands, *op.results) if isinstance(op, TensorOp) else ()
    return None not in chain.from_iterable(map(shape_of, values))


@dataclass
class _PastTheWalker(BaseException):
    """The walker would print the whole module, with its weights, into an Exception."""

    error: Exception


@dataclass(eq=False)
class _Applier(RewritePattern):
    """Applies the first pattern that matches."""

    patterns: Sequence[RewritePattern]
    erases: bool
    dynamic: bool
    matched: tuple[Operation, PatternRewriter] = field(init=False)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if is_used_constant(op) or type(op.parent_op()) is FusedOp:
            return
        self.matched = op, rewriter
        try:
            if self.erases and is_trivially_dead(op):
                rewriter.erase(op)
            elif self.dynamic or is_static(op):
                for pattern in self.patterns:
                    pattern.match_and_rewrite(op, rewriter)
                    if rewriter.has_done_action:
                        break
        except Exception as error:
            raise _PastTheWalker(error) from None

    def insert(self, new: Operation) -> None:
        op, rewriter = self.matched
        new.location = op.location
        rewriter.insert(new)


def _free_values(erased: Operation) -> None:
    """An op and its result refer to each other, so weights would wait for the collector."""
    if isinstance(erased, arith.ConstantOp):
        erased.properties.clear()


def rebuilt(
    op: ConvolutionOp, conv: Conv, input: SSAValue, filter: SSAValue, bias: SSAValue | None
) -> ConvolutionOp:
    """A convolution with the zero points and the element of `op`."""
    input_zero, filter_zeros = op.zero_points
    return build.from_conv(
        conv,
        input,
        filter,
        bias,
        input_zero_point=input_zero,
        filter_zero_point=filter_zeros,
        element=element_of(op.result),
    )
