"""Keeps a sigmoid that gates a network's inner values from vanishing into subnormal numbers.

Intel's CPUs take a hundred times as long on those, in every layer that then reads them. The values
change by under 2e-16, or 5e-18 of what is gated, so golden values do without it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from math import inf, prod

import numpy as np
from numpy.typing import ArrayLike
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.constants import constant_array
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, ClampOp, MulOp, ReluOp, SigmoidOp, SubOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import ReduceOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import BroadcastOp, ReshapeOp, ResizeOp, TransposeOp
from convir.dialect.rewriting import rewrite
from convir.passes.verify_shapes import require_valid

_FLOOR = -40
"""The product of two sigmoids of it is still a normal number."""
_CHANGE = 2e-16
"""The most that a SiLU moves by."""
_ROUNDOFF = 2.0**-24

_Moving = ConcatOp | PadOp | SliceOp | BroadcastOp | ReshapeOp | ResizeOp | TransposeOp


@dataclass(frozen=True)
class FloorGatesPass(ModulePass):
    name = "floor-gates"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, SigmoidOp) for inner in op.walk()):
            rewrite(op, [FloorGate(_inner_products(op))])


def _inner_products(module: ModuleOp) -> set[MulOp]:
    """Those whose change, however it is scaled, is rounded away before it reaches a result."""
    leeways, products = defaultdict[SSAValue, float](lambda: inf), set[MulOp]()
    for op in module.walk(reverse=True):
        own: Sequence[float] = ()
        if isinstance(op, TensorOp) and element_of(op.result) == F32:
            own = _leeways(op, leeways[op.result])
            if isinstance(op, MulOp) and leeways[op.result] >= _CHANGE:
                products.add(op)
        for operand, leeway in zip(op.operands, chain(own, repeat(0.0))):
            leeways[operand] = min(leeways[operand], leeway)
    return products


def _leeways(op: TensorOp, leeway: float) -> Sequence[float]:
    """How far its first operands may move, if its result may so far. The others may not at all."""
    if isinstance(op, ConvolutionOp):
        return [_input_leeway(op, leeway)]
    if isinstance(op, MulOp):
        return [_least_ratio(leeway, _largest(other)) for other in reversed(op.operands)]
    if isinstance(op, SigmoidOp):
        return [max(leeway, _ROUNDOFF)]  # Its relative change is below its input's absolute one.
    if isinstance(op, AddOp | SubOp):
        return [leeway / 2] * 2
    if isinstance(op, PoolOp | ReduceOp):
        kind = op.REDUCTION if isinstance(op, PoolOp) else op.kind.data
        terms = prod(static_shape(op.input)) if kind == "sum" else 1
        return [] if kind == "product" else [_least_ratio(leeway, terms)]
    return [leeway] * len(op.operands) if isinstance(op, _Moving | ReluOp | ClampOp) else []


def _input_leeway(op: ConvolutionOp, leeway: float) -> float:
    """A sum is rounded at the size of its bias, at least."""
    weights, layout = constant_array(op.filter), op.conv.filter_layout
    if weights is None or layout is None:
        return 0
    others = tuple(axis for axis in range(weights.ndim) if axis != layout.positions.get("O"))
    gains = np.abs(weights).sum(others, np.float64)
    bias = constant_array(op.bias) if op.bias else None
    if bias is None:
        return _least_ratio(leeway, gains)
    leeways = np.maximum(np.abs(bias) * _ROUNDOFF, leeway)
    # Blocks, and the groups of a transposed op, put several channels at one place of the axis.
    return _least_ratio(leeways, gains if gains.shape == bias.shape else gains.max(initial=0))


def _largest(value: SSAValue) -> float:
    while isinstance(value.owner, BroadcastOp | ReshapeOp | TransposeOp):
        value = value.owner.input
    if (array := constant_array(value)) is not None:
        return float(np.abs(array).max(initial=0))
    return 1 if isinstance(value.owner, SigmoidOp) else inf


def _least_ratio(leeways: ArrayLike, gains: ArrayLike) -> float:
    with np.errstate(all="ignore"):
        ratios = np.where(np.equal(gains, 0), inf, np.divide(leeways, gains))
    return float(np.nan_to_num(ratios).min(initial=inf))


@dataclass
class FloorGate(RewritePattern):
    products: set[MulOp]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MulOp, rewriter: PatternRewriter) -> None:
        data, gate = sorted(op.operands, key=lambda value: isinstance(value.owner, SigmoidOp))
        if not (op in self.products and isinstance(gate.owner, SigmoidOp) and gate.has_one_use()):
            return
        (logit,) = gate.owner.operands
        if data is not logit and prod(static_shape(gate)) >= prod(static_shape(op.result)):
            return  # The comparison would cost as much as the product.
        floored = build.clamp(logit, min=_FLOOR)
        sigmoid = build.sigmoid(floored)
        if data is logit:
            product = build.mul(floored, sigmoid)
        else:
            floor, zero = (build.scalar(each, logit) for each in (_FLOOR, 0))
            product = build.mul(
                data, build.select(build.compare("lt", logit, floor), zero, sigmoid)
            )
        rewriter.replace(op, (), product.results)
