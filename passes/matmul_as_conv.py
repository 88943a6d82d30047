"""Turns a product of matrices into a 1x1 convolution, which has tuned kernels.

A batch of them becomes its groups. After a single one, the elementwise ops move before the reshape
of its result, so that they can be fused.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.ops.shaping import ReshapeOp
from convir.dialect.rewriting import rewrite
from convir.passes.fold_constants import REARRANGING, SkipBroadcast
from convir.passes.verify_shapes import require_valid

_LEAST_SIDE = 8
"""Smaller matrices of a batch fill no tile."""


@dataclass(frozen=True)
class MatmulAsConvPass(ModulePass):
    name = "matmul-as-conv"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        matrices: dict[SSAValue, SSAValue] = {}
        if not any(isinstance(inner, MatmulOp) for inner in op.walk()):
            return rewrite(op, REARRANGING)
        rewrite(op, [SkipBroadcast()])
        patterns = [MatmulAsConv(matrices), BatchAsGroups(), MoveBeforeReshape(matrices)]
        rewrite(op, patterns, once=True)
        rewrite(op, REARRANGING)


@dataclass
class MatmulAsConv(RewritePattern):
    matrices: dict[SSAValue, SSAValue]
    """For a reshaped value, the same one in the shape of the convolution's result."""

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
        _replace(op, product.result, self.matrices, rewriter)


class BatchAsGroups(RewritePattern):
    """A batch axis that only one operand has joins that one's rows or columns."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MatmulOp, rewriter: PatternRewriter) -> None:
        shape = static_shape(op.result)
        left, right = (
            (1,) * (len(shape) - len(own)) + own for own in map(static_shape, op.operands)
        )
        *batch, row, column = range(len(shape))
        classes = (
            [*(axis for axis in batch if left[axis] > right[axis]), row],
            [axis for axis in batch if left[axis] == right[axis]],
            [*(axis for axis in batch if left[axis] < right[axis]), column],
        )
        rows, groups, columns = (prod(shape[axis] for axis in axes) for axes in classes)
        order, depth = [axis for axes in classes for axis in axes], left[-1]
        # An outer product has no sums, and is done sooner than its result is transposed.
        if min(rows, columns) < _LEAST_SIDE or depth < 2 or not groups:
            return

        def side_by_side(value: SSAValue, sizes: tuple[int, ...], height: int) -> TensorOp:
            lines = build.transpose(build.reshape(value, sizes), order)
            return build.reshape(lines, (1, 1, height, None))

        product = build.conv2d(
            side_by_side(op.lhs, left, rows),
            side_by_side(op.rhs, right, depth),
            layout="NHWC",
            filter_layout="HWIO",
            groups=groups,
            element=element_of(op.result),
        )
        matrices = build.reshape(product, [shape[axis] for axis in order])
        back = [order.index(axis) for axis in range(len(shape))]
        rewriter.replace(op, (), build.transpose(matrices, back).results)


@dataclass
class MoveBeforeReshape(RewritePattern):
    matrices: dict[SSAValue, SSAValue]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ElementwiseOp | ReshapeOp, rewriter: PatternRewriter) -> None:
        matrix = next(filter(None, map(self.matrices.get, op.operands)), None)
        if matrix is None:
            return
        shape, wanted = static_shape(op.result), static_shape(matrix)
        if shape[-1:] != wanted[-1:] or prod(shape) != prod(wanted):
            return
        if isinstance(op, ReshapeOp):
            self.matrices[op.result] = matrix
        elif all(own == shape or prod(own[:-1]) == 1 for own in map(static_shape, op.operands)):
            operands = [self._as_matrix(value) for value in op.operands]
            new = type(op).inferred(operands, op.properties, element_of(op.result))
            _replace(op, new.result, self.matrices, rewriter)

    def _as_matrix(self, value: SSAValue) -> SSAValue:
        if len(shape := static_shape(value)) < 2 and value not in self.matrices:
            return value
        return self.matrices.get(value) or build.reshape(value, (1, 1, None, *shape[-1:])).result


def _replace(
    op: TensorOp, matrix: SSAValue, matrices: dict[SSAValue, SSAValue], rewriter: PatternRewriter
) -> None:
    reshaped = build.reshape(matrix, static_shape(op.result)).result
    matrices[reshaped] = matrix
    rewriter.replace(op, (), [reshaped])
