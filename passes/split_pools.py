"""Takes the extreme of a large window from those of smaller ones, which neighbours share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt, prod
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.elements import static_shape
from convir.dialect.ops.pooling import MaxPoolOp, MinPoolOp, PoolOp
from convir.dialect.rewriting import rewrite
from convir.passes.verify_shapes import require_valid
from convir.shapes.conv import Window
from convir.shapes.geometry import AxisGeometry

_COST_OF_A_RESULT = 4
"""In values read."""
_MOST_GROWTH = 4
"""Of the tensor between the two pools, over the larger of the input and the result."""

_Pool: TypeAlias = Sequence[AxisGeometry]


@dataclass(frozen=True)
class SplitPoolsPass(ModulePass):
    name = "split-pools"

    least_saving: int = 0
    """In values read. A split that saves none is never made, or there would be no end of them."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, MaxPoolOp | MinPoolOp) for inner in op.walk()):
            rewrite(op, [SplitPool(max(self.least_saving, 0))])


@dataclass
class SplitPool(RewritePattern):
    least_saving: int

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MaxPoolOp | MinPoolOp, rewriter: PatternRewriter) -> None:
        axes, count = op.geometry.axes, prod(static_shape(op.result))
        if not count or not prod(static_shape(op.input)):
            return
        if any(min(axis.low, axis.high) < 0 or axis.input_dilation > 1 for axis in axes):
            return
        # The parts round down, so they get the padding that the last window needs.
        whole = [axis._replace(high=max(axis.overhang, 0)) for axis in axes]
        room = _MOST_GROWTH * max(prod(axis.input for axis in axes), _results(whole))
        pairs = (pair for pair in _splits(whole) if _results(pair[0]) <= room)
        best = min(pairs, key=lambda pair: _cost(*pair), default=None)
        if best and (_cost(whole) - _cost(*best)) * count > self.least_saving * _results(whole):
            rewriter.replace(op, (), [_pooled(op, _pooled(op, op.input, best[0]), best[1])])


def _splits(whole: _Pool) -> Iterator[tuple[_Pool, _Pool]]:
    """The first pool runs along one axis, over the whole window or over a part of it."""
    for at, axis in enumerate(whole):
        before = [_untouched(other.input) for other in whole]
        for first, second in [(axis, _untouched(axis.output)), _in_parts(axis)]:
            yield [*before[:at], first, *before[at + 1 :]], [*whole[:at], second, *whole[at + 1 :]]


def _in_parts(axis: AxisGeometry) -> tuple[AxisGeometry, AxisGeometry]:
    """The parts overlap where their step does not divide the window."""
    step = isqrt(axis.kernel)
    parts, rest = divmod(axis.kernel, step)
    first = axis._replace(kernel=step + rest, stride=1)
    size = axis.low + axis.input + axis.high - first.extent + 1
    second = AxisGeometry(size, parts, axis.output, axis.stride, step * axis.dilation, 0, 0)
    return first._replace(output=size), second


def _untouched(size: int) -> AxisGeometry:
    return AxisGeometry(size, 1, size, 1, 1, 0, 0)


def _results(pool: _Pool) -> int:
    return prod(axis.output for axis in pool)


def _cost(*pools: _Pool) -> int:
    return sum(
        _results(pool) * (_COST_OF_A_RESULT + prod(min(axis.kernel, axis.input) for axis in pool))
        for pool in pools
    )


def _pooled(like: PoolOp, value: SSAValue, pool: _Pool) -> SSAValue:
    conv = like.conv._replace(
        windows=tuple(Window(axis.stride, axis.dilation, axis.low, axis.high) for axis in pool),
        kernel=tuple(axis.kernel for axis in pool),
        padding="EXPLICIT",
        rounding="floor",
    )
    return build.pool(like.kind, value, conv).result
