"""Moves a squeeze-and-excite scale from the input of a 1x1 convolution to its far smaller filter.

The products are rounded differently, so golden values do without it.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import MulOp
from convir.dialect.rewriting import is_static, rebuilt, rewrite
from convir.passes.verify_shapes import require_valid

_COST_OF_A_WEIGHT = 16
"""In values of the input. The filter is then packed again in every call."""


@dataclass(frozen=True)
class FoldGatePass(ModulePass):
    name = "fold-gate"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        rewrite(op, [FoldGate()])


class FoldGate(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConvolutionOp, rewriter: PatternRewriter) -> None:
        product = op.input.owner
        if not (isinstance(product, MulOp) and op.input.has_one_use() and is_static(product)):
            return
        conv, shape, sizes = op.conv, static_shape(op.input), static_shape(op.filter)
        layout, geometry = conv.filter_layout, op.geometry
        if layout is None or layout.blocks or conv.input_layout.blocks or geometry.transposed:
            return
        is_plain = all((own.kernel, own.low, own.high) == (1, 0, 0) for own in geometry.axes)
        if not is_plain or geometry.groups > 1 or conv.batch_groups > 1:
            return
        if not 0 < _COST_OF_A_WEIGHT * prod(sizes) <= prod(shape):
            return
        if any(element_of(value) != F32 for value in (op.input, op.filter, op.result)):
            return
        data, gate = sorted(product.operands, key=lambda value: static_shape(value) != shape)
        own, channels = static_shape(gate), geometry.input_channels
        wanted = tuple(channels if label == "C" else 1 for label in conv.input_layout.axes)
        if static_shape(data) == shape and (1,) * (len(shape) - len(own)) + own == wanted:
            gate = build.reshape(gate, [channels if label == "I" else 1 for label in layout.axes])
            scaled = build.mul(op.filter, gate).result
            rewriter.replace(op, (), rebuilt(op, conv, data, scaled, op.bias).results)
