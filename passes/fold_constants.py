"""Computes at compile time what depends on constants alone, such as dequantised weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.utils.hints import isa

from convir.checking.pass_context import PassContext
from convir.dialect.constants import Array, constant, constant_array, dtype_of
from convir.dialect.elements import element_of, static_shape
from convir.dialect.functions import single_op_module
from convir.dialect.inserting import inserted
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.ops.reduction import ArgmaxOp, MatmulOp, ReduceOp, SoftmaxOp
from convir.dialect.ops.shaping import BroadcastOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.dialect.rewriting import rewrite
from convir.passes.lower_to_loops import LowerToLoopsPass
from convir.passes.verify_shapes import require_valid
from convir.readers.live.attributes import shape_of
from convir.shapes.ops.axes import result_shape

# A result that is larger than its operands is folded only up to this many values.
_MOST_NEW_VALUES = 1 << 22
# The interpreter takes a reduction's steps one after another.
_MOST_REDUCED_VALUES = 1 << 14


@dataclass(frozen=True)
class FoldConstantsPass(ModulePass):
    name = "fold-constants"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        rewrite(op, [SkipBroadcast()])  # Before the broadcast of a constant is written out.
        rewrite(op, [*REARRANGING, EvaluateOp()])


class SkipBroadcast(RewritePattern):
    """An elementwise op broadcasts by itself, so a bias need not be written out in full."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ElementwiseOp, rewriter: PatternRewriter) -> None:
        for at, operand in enumerate(op.operands):
            if isinstance(broadcast := operand.owner, BroadcastOp):
                shapes = [shape_of(value) for value in op.operands]
                shapes[at] = shape_of(broadcast.input)
                if result_shape(op.rule, *shapes) == shape_of(op.result):
                    op.operands[at] = broadcast.input
                    rewriter.notify_op_modified(op)


class FoldView(RewritePattern):
    """The new constant shares the bytes of the old one."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TensorOp, rewriter: PatternRewriter) -> None:
        source = op.operands[0].owner if op.IS_VIEW else None
        if isinstance(source, arith.ConstantOp) and isa(source.value, DenseIntOrFPElementsAttr):
            values = DenseIntOrFPElementsAttr.new((op.result.type, source.value.data))
            rewriter.replace(op, (), inserted(arith.ConstantOp(values)).results)


class FoldTranspose(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TransposeOp, rewriter: PatternRewriter) -> None:
        if (array := constant_array(op.input)) is not None:
            rewriter.replace(op, (), constant(array.transpose(op.order)).results)


class EvaluateOp(RewritePattern):
    """In the interpreter."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TensorOp, rewriter: PatternRewriter) -> None:
        arrays = [array for value in op.operands if (array := constant_array(value)) is not None]
        if len(arrays) < len(op.operands) or not _is_cheap(op, arrays):
            return
        from convir.interpreter.engine import InterpretedProgram

        element = element_of(op.result)
        module = single_op_module(op, arrays, element)
        LowerToLoopsPass().apply(PassContext(verifies=False), module)
        result = np.empty(static_shape(op.result), dtype_of(element))
        InterpretedProgram(module)(arrays, [result])
        rewriter.replace(op, (), constant(result).results)


REARRANGING = (SkipBroadcast(), FoldView(), FoldTranspose())
"""They compute nothing. The passes that reshape weights, or look for them, apply these too."""


def _is_cheap(op: TensorOp, arrays: Sequence[Array]) -> bool:
    if isinstance(op, WindowOp | MatmulOp | FusedOp):
        return False
    if isinstance(op, ReduceOp | ArgmaxOp | SoftmaxOp):
        return arrays[0].size <= _MOST_REDUCED_VALUES
    stored = sum(array.size for array in arrays if any(array.strides))
    sizes = (prod(static_shape(op.result)), *(array.size for array in arrays))
    return max(sizes) <= max(stored, _MOST_NEW_VALUES)
