"""Keeps a graph of quantise and dequantise pairs in integers.

1. A `dequantize` moves behind the ops that only choose values, and cancels against a `quantize` of
   the same scale. That changes no value.
2. A convolution or matmul of dequantised bytes sums them exactly in i32, and scales the sum once.
   Its bias, its clamps and the `quantize` after them join that step, which rounds less than before.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, prod
from typing import cast

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.constants import Array, constant, constant_array
from convir.dialect.elements import F32, I8, I32, UI8, element_of, static_shape
from convir.dialect.levels import Levels
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, ClampOp, ReluOp
from convir.dialect.ops.pooling import MaxPoolOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.ops.scaling import DequantizeOp, QuantizeOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import ReshapeOp, ResizeOp, TransposeOp
from convir.dialect.properties import integer_attribute
from convir.dialect.rewriting import rewrite
from convir.passes.fold_constants import REARRANGING, EvaluateOp
from convir.passes.verify_shapes import require_valid

_Choosing = ReshapeOp | TransposeOp | SliceOp | PadOp | ConcatOp | ResizeOp | MaxPoolOp


@dataclass(frozen=True)
class FoldQuantizationPass(ModulePass):
    name = "fold-quantization"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, DequantizeOp) for inner in op.walk()):
            rewrite(op, [*REARRANGING, EvaluateAllButDequantize(), ChooseBytes(), SkipQuantize()])
            rewrite(op, [*REARRANGING, SumConvolution(), SumMatmul()])


class EvaluateAllButDequantize(EvaluateOp):
    """Scales may be computed, and weights stored as floats that the graph quantises."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TensorOp, rewriter: PatternRewriter) -> None:
        if not isinstance(op, DequantizeOp):
            super().match_and_rewrite(op, rewriter)


class ChooseBytes(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: _Choosing, rewriter: PatternRewriter) -> None:
        parts = [part for value in op.operands if (part := Levels.of_bytes(value.owner))]
        if len(parts) < len(op.operands) or len({part.uniform for part in parts}) > 1:
            return
        levels, order = parts[0], op.order if isinstance(op, TransposeOp) else ()
        if not (levels.uniform or order) or not _only_chooses(op):
            return
        properties = dict(op.properties)
        if isinstance(op, PadOp) and op.rule.mode == "constant":
            properties["value"] = integer_attribute(levels.zero.item())
        inputs, shape = [part.input for part in parts], static_shape(op.result)
        chosen = type(op).inferred(inputs, properties, levels.element, shape)
        rewriter.replace(op, (), levels.dequantized(chosen, order).results)


def _only_chooses(op: _Choosing) -> bool:
    if 0 in static_shape(op.result):
        return False
    if isinstance(op, MaxPoolOp):  # A window of nothing but padding gives what no byte stands for.
        return all(
            axis.dilation == axis.input_dilation == 1
            and axis.low < axis.kernel
            and (axis.output - 1) * axis.stride - axis.low < axis.input
            for axis in op.geometry.axes
        )
    if isinstance(op, PadOp):
        return op.rule.mode != "constant" or repr(float(op.rule.value)) == "0.0"
    return not isinstance(op, ResizeOp) or op.mode.data == "nearest"


class SkipQuantize(RewritePattern):
    """Or moves it onto the parts of a concatenation, of which some may then need none."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: QuantizeOp, rewriter: PatternRewriter) -> None:
        wanted, source = Levels.of_bytes(op, QuantizeOp), op.input.owner
        if wanted is None or wanted.uniform is None:
            return
        if (given := Levels.of_bytes(source)) and given.uniform == wanted.uniform:
            rewriter.replace(op, (), [given.input])
        elif isinstance(source, ConcatOp) and op.input.has_one_use():
            parts = [build.quantize(part, op.scale, op.zero_point) for part in source.inputs]
            rewriter.replace(op, (), build.concat(parts, source.along).results)


class SumConvolution(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConvolutionOp, rewriter: PatternRewriter) -> None:
        if element_of(op.input) != F32:
            return
        conv = op.conv
        if (layout := conv.filter_layout) is None or layout.blocks or conv.result_layout.blocks:
            return
        outputs, axis = layout.positions.get("O"), conv.result_layout.positions.get("C")
        if outputs is None or axis is None or (sums := _Sums.of(op, outputs, axis)) is None:
            return
        total = build.from_conv(
            conv,
            sums.data.input,
            sums.weights.input,
            sums.starts(),
            input_zero_point=sums.data.zero.item(),
            filter_zero_point=sums.filter_zero_point,
        )
        sums.finish(total, axis, rewriter)


class SumMatmul(RewritePattern):
    """As a 1x1 convolution, because that has zero points."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MatmulOp, rewriter: PatternRewriter) -> None:
        *batch, depth, columns = static_shape(op.rhs)
        axis = len(static_shape(op.result)) - 1
        if prod(batch) != 1 or (sums := _Sums.of(op, len(batch) + 1, axis)) is None:
            return
        total = build.conv2d(
            build.reshape(sums.data.input, (1, 1, None, depth)),
            build.reshape(sums.weights.input, (1, 1, depth, columns)),
            sums.starts(),
            layout="NHWC",
            filter_layout="HWIO",
            input_zero_point=sums.data.zero.item(),
            filter_zero_point=sums.filter_zero_point,
        )
        sums.finish(total, 3, rewriter)


@dataclass
class _Sums:
    """The arrays have a value for each output channel."""

    ops: list[TensorOp]
    """The product, and the ops after it that are taken in."""
    data: Levels
    weights: Levels
    scale: Array
    room: int
    """What i32 has to spare beside the largest sum."""
    start: Array | None = None
    """A bias in steps of `scale`."""
    shift: Array | None = None
    """Any other bias."""

    @staticmethod
    def of(op: ConvolutionOp | MatmulOp, filter_axis: int, axis: int) -> _Sums | None:
        """The axes are those of the output channels."""
        data, weights = (Levels.of_bytes(value.owner) for value in op.operands[:2])
        shape, filter_shape = static_shape(op.result), static_shape(op.operands[1])
        if not (data and weights and data.uniform) or 0 in shape:
            return None
        terms = prod(filter_shape) // shape[axis]
        room = I32.most - terms * data.magnitude * weights.magnitude
        if room < 0 or weights.scale.size != weights.scale.shape[filter_axis]:
            return None
        # The groups of a transposed filter share its output axis, so their scales repeat.
        scale = np.resize(weights.scale.ravel() * data.scale.ravel(), shape[axis])
        sums = _Sums([op], data, weights, scale, room)
        if len(op.operands) > 2:
            return sums if sums.take_bias(op.operands[2]) else None
        if isinstance(add := sums.next_op, AddOp) and add.result.type == op.result.type:
            bias = next((value for value in add.operands if value is not op.result), op.result)
            sizes = (1,) * len(shape) + static_shape(bias)
            if prod(sizes) == sizes[axis - len(shape)] and sums.take_bias(bias):
                sums.ops.append(add)
        return sums

    @property
    def next_op(self) -> Operation | None:
        return self.ops[-1].result.get_user_of_unique_use()

    @property
    def filter_zero_point(self) -> int | list[int]:
        points = np.resize(self.weights.zero, self.scale.size).tolist()
        return points if len(set(points)) > 1 else points[0]

    def starts(self) -> Operation | None:
        return None if self.start is None else constant(self.start)

    def take_bias(self, bias: SSAValue) -> bool:
        """False unless it is constant."""
        levels = Levels.of(bias.owner) if isinstance(bias.owner, DequantizeOp) else None
        values = constant_array(levels.input if levels else bias)
        if values is None or (levels and levels.element.bits > 32):
            return False
        if levels:
            steps = np.resize(values.astype(np.int64) - levels.zero, self.scale.size)
            scale = np.resize(levels.scale, self.scale.size)
            if np.array_equal(scale, self.scale) and np.abs(steps).max() <= self.room:
                self.start = steps.astype(np.int32)
                return True
            with np.errstate(all="ignore"):
                values = steps.astype(np.float32) * scale
        self.shift = np.resize(values, self.scale.size)
        return True

    def finish(self, total: TensorOp, axis: int, rewriter: PatternRewriter) -> None:
        """Replaces the ops. `total` is their integer sum, with its channels on `axis`."""
        wanted, (low, high) = self._take_quantize()
        unit = np.float32(wanted.scale.item() if wanted else 1)

        def in_units(values: Array) -> Operation:
            sizes = (-1,) + (1,) * (len(static_shape(total.result)) - 1 - axis)
            with np.errstate(over="ignore"):
                return constant((values / unit).reshape(sizes))

        value = build.mul(build.cast(total, F32), in_units(self.scale))
        if self.shift is not None:
            value = build.add(value, in_units(self.shift))
        if wanted:
            value = _as_levels(value, wanted)
            if (low, high) != (wanted.element.least, wanted.element.most):
                value = build.clamp(value, low, high)
        *earlier, last = self.ops
        if value.result.type != last.result.type:
            value = build.reshape(value, static_shape(last.result))
        rewriter.replace(last, (), value.results)
        for op in reversed(earlier):
            rewriter.erase(op)

    def _take_quantize(self) -> tuple[Levels | None, tuple[int, int]]:
        """With the levels that the clamps before it leave."""
        known, bounds = len(self.ops), np.array([-inf, inf], np.float32)
        with np.errstate(over="ignore"):
            while isinstance(op := self.next_op, ReluOp | ClampOp):
                low, high = np.array(op.bounds if isinstance(op, ClampOp) else (0, inf), np.float32)
                bounds = np.minimum(np.maximum(bounds, low), high)
                self.ops.append(op)
            wanted = Levels.of_bytes(op, QuantizeOp)
            # The level of a NaN is 0, whatever the bounds and the zero point.
            finite = self.shift is None or np.isfinite(self.shift).all()
            if wanted and wanted.uniform and finite:
                self.ops.append(cast(QuantizeOp, op))
                levels = np.rint(bounds / wanted.scale.ravel()) + wanted.zero.item()
                low, high = map(int, levels.clip(wanted.element.least, wanted.element.most))
                return wanted, (low, high)
        del self.ops[known:]
        return None, (0, 0)


def _as_levels(steps: TensorOp, wanted: Levels) -> TensorOp:
    """A `quantize` by 1, without its division."""
    zero = wanted.zero.item()
    if zero == I8.least:  # As after a ReLU. Unsigned bytes saturate more cheaply.
        unsigned = build.cast(steps, UI8)
        return build.wrap(build.bit_xor(unsigned, build.scalar(-zero, unsigned)), I8)
    if zero:
        steps = build.add(build.round_even(steps), build.scalar(zero, steps))
    return build.cast(steps, wanted.element)
