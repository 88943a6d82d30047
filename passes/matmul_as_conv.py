"""Turns a product with a single matrix into a 1x1 convolution, which has tuned kernels."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.rewriting import rewrite
from convir.passes.fold_constants import REARRANGING
from convir.passes.verify_shapes import require_valid


@dataclass(frozen=True)
class MatmulAsConvPass(ModulePass):
    name = "matmul-as-conv"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        rewrite(op, [MatmulAsConv(), *REARRANGING])


class MatmulAsConv(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MatmulOp, rewriter: PatternRewriter) -> None:
        *batch, depth, columns = static_shape(op.rhs)
        shape = static_shape(op.result)
        if prod(batch) != 1 or 0 in (depth, *shape):
            return
        product = build.conv2d(
            build.reshape(op.lhs, (1, 1, None, depth)),
            build.reshape(op.rhs, (1, 1, depth, columns)),
            layout="NHWC",
            filter_layout="HWIO",
            element=element_of(op.result),
        )
        rewriter.replace(op, (), build.reshape(product, shape).results)
