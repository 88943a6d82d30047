"""Spells a softmax as reductions and elementwise ops, which the native engine runs as one norm."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops.reduction import SoftmaxOp
from convir.dialect.rewriting import rewrite
from convir.passes.verify_shapes import require_valid


@dataclass(frozen=True)
class ExpandSoftmaxPass(ModulePass):
    name = "expand-softmax"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, SoftmaxOp) for inner in op.walk()):
            rewrite(op, [ExpandSoftmax()])


class ExpandSoftmax(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SoftmaxOp, rewriter: PatternRewriter) -> None:
        element, shape, axes = element_of(op.input), static_shape(op.input), [op.along]
        if element.working != F32 or not prod(shape) or shape[op.along] == 1:
            return
        wide = op.input if element == F32 else build.cast(op.input, F32)
        powers = build.exp(build.sub(wide, build.reduce("max", wide, axes, keep_axes=True)))
        shares = build.div(powers, build.reduce("sum", powers, axes, keep_axes=True))
        rewriter.replace(
            op, (), (shares if element == F32 else build.cast(shares, element)).results
        )
