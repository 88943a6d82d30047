"""Keeps a sigmoid that gates a network's inner values from vanishing into subnormal numbers.

Intel's CPUs take a hundred times as long on those, in every layer that then reads them. The values
change by under 2e-16, or 5e-18 of what is gated, so golden values do without it.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect import builders as build
from convir.dialect.constants import constant_array
from convir.dialect.elements import F32, element_of, static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import AddOp, ClampOp, MulOp, ReluOp, SigmoidOp, SubOp
from convir.dialect.ops.reduction import ReduceOp
from convir.dialect.ops.scaling import BatchNormOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import BroadcastOp, ReshapeOp, ResizeOp, TransposeOp
from convir.dialect.ops.window import WindowOp
from convir.dialect.rewriting import rewrite
from convir.passes.verify_shapes import require_valid

_FLOOR = -40
"""The product of two sigmoids of it is still a normal number."""
_LEAST_BIAS = 1e-7
"""Its last place is thirty times what a SiLU changes by."""

_Moving = ConcatOp | PadOp | SliceOp | BroadcastOp | ReshapeOp | ResizeOp | TransposeOp
_Smooth = AddOp | SubOp | MulOp | BatchNormOp | ReluOp | ClampOp | SigmoidOp | WindowOp | ReduceOp
"""These keep a tiny change tiny, as a quotient, a logarithm or a comparison may not."""


@dataclass(frozen=True)
class FloorGatesPass(ModulePass):
    name = "floor-gates"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, SigmoidOp) for inner in op.walk()):
            rewrite(op, [FloorGate(_inner_products(op))])


def _inner_products(module: ModuleOp) -> set[MulOp]:
    """Those that reach a result only through smooth ops and then sums that round it all away."""
    exposed, products = set[SSAValue](), set[MulOp]()
    for op in module.walk(reverse=True):
        if not isinstance(op, _Moving | _Smooth) or op.result in exposed:
            exposed.update(op.operands[1:] if _has_large_bias(op) else op.operands)
        elif isinstance(op, MulOp) and element_of(op.result) == F32:
            products.add(op)
    return products


def _has_large_bias(op: Operation) -> bool:
    bias = constant_array(op.bias) if isinstance(op, ConvolutionOp) and op.bias else None
    return bias is not None and bool(np.all(np.abs(bias) >= _LEAST_BIAS))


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
            floor, zero = (build.constant(np.array(each, np.float32)) for each in (_FLOOR, 0))
            product = build.mul(
                data, build.select(build.compare("lt", logit, floor), zero, sigmoid)
            )
        rewriter.replace(op, (), product.results)
