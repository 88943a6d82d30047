"""Folds a batch normalisation with constant parameters into the convolution before it.

Elsewhere it becomes a multiplication and an addition. A plain `convir.mul` or `convir.add` is never
folded, because each of them rounds on its own.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.constants import Array, constant, constant_array, dtype_of
from convir.dialect.converting import as_dtype
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.scaling import BatchNormOp
from convir.dialect.rewriting import rebuilt, rewrite
from convir.passes.fold_constants import REARRANGING
from convir.passes.verify_shapes import require_valid
from convir.shapes.conv import Conv


@dataclass(frozen=True)
class FoldBatchNormPass(ModulePass):
    name = "fold-batch-norm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        rewrite(op, [*REARRANGING, FoldIntoFilter(), ExpandToMulAdd()])


class FoldIntoFilter(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: BatchNormOp, rewriter: PatternRewriter) -> None:
        producer = op.input.owner
        if (
            isinstance(producer, ConvolutionOp)
            and op.input.has_one_use()
            and op.input.type == op.result.type
            and (terms := _factor_and_shift(op))
            and (folded := _into_filter(producer, *terms))
        ):
            rewriter.replace(op, (), folded.results)


class ExpandToMulAdd(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: BatchNormOp, rewriter: PatternRewriter) -> None:
        if terms := _factor_and_shift(op):
            factor, shift = (as_dtype(array, dtype_of(element_of(op.result))) for array in terms)
            scaled = build.mul(op.input, constant(factor))
            rewriter.replace(op, (), build.add(scaled, constant(shift)).results)


def _factor_and_shift(op: BatchNormOp) -> tuple[Array, ...] | None:
    found = [array for value in op.operands[1:] if (array := constant_array(value)) is not None]
    element = element_of(op.result)
    # A 16-bit filter would lose too much.
    if len(found) < 4 or element != element.working:
        return None
    scale, bias, mean, variance = (array.astype(np.float64) for array in found)
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance + op.epsilon.value.data)
        shift = bias - mean * factor
    return np.broadcast_arrays(factor, shift) if np.isfinite(shift).all() else None


def _into_filter(op: ConvolutionOp, factor: Array, shift: Array) -> Operation | None:
    conv, shape = op.conv, static_shape(op.result)
    weights = constant_array(op.filter)
    bias = np.zeros(1) if op.bias is None else constant_array(op.bias)
    axis = conv.result_layout.positions.get("C")
    if weights is None or bias is None or axis is None or conv.result_layout.blocks:
        return None
    if element_of(op.filter) != element_of(op.result):
        return None
    sizes = (1,) * (len(shape) - factor.ndim) + factor.shape
    if any(size != 1 for at, size in enumerate(sizes) if at != axis):
        return None
    factor, shift = (np.broadcast_to(array.ravel(), shape[axis]) for array in (factor, shift))
    spread = _over_filter(conv, weights.shape, as_dtype(factor, weights.dtype))
    if spread is None:
        return None
    new_bias: SSAValue = constant(as_dtype(bias * factor + shift, weights.dtype)).result
    return rebuilt(op, conv, op.input, constant(weights * spread).result, new_bias)


def _over_filter(conv: Conv, shape: tuple[int, ...], factor: Array) -> Array | None:
    """Each output channel's factor, shaped to broadcast over the filter."""
    layout = conv.filter_layout
    if layout is None or layout.blocks or not {"O", "I"} <= set(layout.axes):
        return None
    groups = (conv.groups or 1) if conv.direction != "forward" else 1
    # In a transposed filter, the group follows from the input channel.
    table = factor.reshape(groups, -1)
    if groups > 1:
        table = table.repeat(shape[layout.positions["I"]] // groups, 0)
    spread = table.reshape(*table.shape, *(1,) * len(layout.spatial))
    return np.moveaxis(spread, (0, 1), (layout.positions["I"], layout.positions["O"]))
