"""Keeps a sigmoid that gates a network's inner values from vanishing into subnormal numbers.

Intel's CPUs take a hundred times as long on those, in every layer that then reads them. The values
change by under 2e-16, so golden values do without it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from math import inf, log, prod

import numpy as np
from numpy.typing import ArrayLike
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.constants import constant_array
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, ClampOp, MulOp, ReluOp, SigmoidOp, SubOp
from convir.dialect.ops.pooling import AvgPoolOp, PoolOp
from convir.dialect.ops.reduction import ReduceOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import BroadcastOp, ReshapeOp, ResizeOp, TransposeOp
from convir.dialect.rewriting import is_static, rewrite
from convir.passes.verify_shapes import require_valid

_FLOOR = -40
"""The product of two sigmoids of it is still a normal number."""
_CHANGE = 2e-16
"""The most that a product moves by."""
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
        if isinstance(op, TensorOp) and is_static(op) and element_of(op.result) == F32:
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


def _factors(op: MulOp) -> tuple[SSAValue, SSAValue, SSAValue] | None:
    """The data, its gate, and the value that the gate is the sigmoid of."""
    data, gate = sorted(op.operands, key=lambda value: isinstance(value.owner, SigmoidOp))
    if isinstance(gate.owner, SigmoidOp) and is_static(gate.owner):
        return data, gate, gate.owner.operands[0]
    return None


def _is_activation(value: SSAValue) -> bool:
    """A ReLU or a SiLU. Neither falls below -1/2."""
    if isinstance(value.owner, MulOp) and (factors := _factors(value.owner)):
        return factors[0] is factors[2]
    return isinstance(value.owner, ReluOp)


def _means_shape(op: Operation) -> tuple[int, ...] | None:
    """With an axis of one for each that the op averages whole. None for any other op."""
    if isinstance(op, ReduceOp) and op.rule.function == "mean":
        sizes = enumerate(static_shape(op.input))
        return tuple(1 if axis in op.rule.over else size for axis, size in sizes)
    if isinstance(op, AvgPoolOp) and all(
        (own.dilation, own.input_dilation, own.low, own.high) == (1, 1, 0, 0)
        and (own.kernel == own.input or own.kernel == own.stride == 1)
        for own in op.geometry.axes
    ):
        return static_shape(op.result)
    return None


def _squeezed(data: SSAValue, gate: SSAValue, before: Operation) -> SSAValue | None:
    """For each of the gate's values, the mean of the data that it multiplies."""
    shape = (1,) * (len(static_shape(data)) - len(static_shape(gate))) + static_shape(gate)
    for user in (use.operation for use in data.uses):
        if is_static(user) and _means_shape(user) == shape and user.is_before_in_block(before):
            return user.results[0]
    return None


@dataclass
class FloorGate(RewritePattern):
    products: set[MulOp]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MulOp, rewriter: PatternRewriter) -> None:
        if not (op in self.products and (factors := _factors(op)) and factors[1].has_one_use()):
            return
        data, gate, logit = factors
        if data is logit:
            floored = build.clamp(logit, min=_FLOOR)
            rewriter.replace(op, (), build.mul(floored, build.sigmoid(floored)).results)
        elif _is_activation(data) and (mean := _squeezed(data, gate, op)):
            count = prod(static_shape(data)) // max(prod(static_shape(mean)), 1)
            rewriter.replace(op, (), build.mul(data, _closing_gate(logit, mean, count)).results)


def _closing_gate(logit: SSAValue, mean: SSAValue, count: int) -> TensorOp:
    """Its sigmoid, or 0 where none of the `count` activations with that mean would show it.

    None of them is larger than count * (mean + 1), and a sigmoid is below exp(logit).
    """
    limit, one, zero = (build.scalar(each, logit) for each in (log(_CHANGE / (count + 1)), 1, 0))
    size = build.log(build.add(build.reshape(mean, static_shape(logit)), one))
    is_closed = build.compare("lt", logit, build.sub(limit, size))
    return build.select(is_closed, zero, build.sigmoid(build.select(is_closed, zero, logit)))
