"""Wraps each convolution, or other anchor, and the elementwise ops after it in a `convir.fused`.

1. From each anchor, follow the elementwise users that keep its shape, in order.
2. Keep the longest run of them in which only the last result is needed elsewhere.
3. Draw in the elementwise ops that only this group needs, such as the cast of a residual.
4. Put the fused op where the last op stood; every operand is defined by then.
"""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.fused import FusedOp
from convir.dialect.ops.scaling import DequantizeOp
from convir.dialect.rewriting import rewrite
from convir.passes.verify_shapes import require_valid
from convir.readers.live.attributes import shape_of

# Bounds the size of a kernel, which repeats its epilogue for every register of a tile.
_MOST_OPS = 48


@dataclass(frozen=True)
class FuseEpiloguePass(ModulePass):
    name = "fuse-epilogue"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        anchors = (inner for inner in op.walk() if isinstance(inner, TensorOp) and inner.IS_ANCHOR)
        blocks = filter(None, dict.fromkeys(anchor.parent for anchor in anchors))
        groups = {group[-1]: group for block in blocks for group in _groups(block)}
        rewrite(op, [FuseGroup(groups)], dynamic=True)


@dataclass
class FuseGroup(RewritePattern):
    """Replaces the last op of a group, which leaves the others dead."""

    groups: Mapping[TensorOp, Sequence[TensorOp]]
    """Chosen beforehand, so that no anchor draws in an op that follows a later one."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ElementwiseOp, rewriter: PatternRewriter) -> None:
        if op in self.groups:
            rewriter.replace(op, FusedOp.of(self.groups[op]))


def _groups(block: Block) -> list[list[TensorOp]]:
    order = {op: at for at, op in enumerate(block.ops)}
    free = {op for op in block.ops if isinstance(op, ElementwiseOp)}
    groups: list[list[TensorOp]] = []
    for op in block.ops:
        if isinstance(op, TensorOp) and op.IS_ANCHOR and len(group := _grow(op, free, order)) > 1:
            groups.append(group)
            free.difference_update(group)
    for group in groups:
        _draw_in_producers(group, free)
        group[1:] = sorted(group[1:], key=order.__getitem__)
    return groups


def _grow(
    anchor: TensorOp, free: set[ElementwiseOp], order: Mapping[Operation, int]
) -> list[TensorOp]:
    group: list[TensorOp] = []
    waiting: dict[int, TensorOp] = {order[anchor]: anchor}
    queue = list(waiting)
    closed = 1
    while queue and len(group) < _MOST_OPS:
        op = waiting[heapq.heappop(queue)]
        if group and not _keeps_shape(op, anchor, {member.result for member in group}):
            break
        group.append(op)
        if all(_used_only_in(member, group) for member in group[:-1]) and not _feeds_another(
            op, free
        ):
            closed = len(group)
        for use in op.result.uses:
            user = use.operation
            if isinstance(user, ElementwiseOp) and user in free and order[user] not in waiting:
                waiting[order[user]] = user
                heapq.heappush(queue, order[user])
    return group[:closed]


def _feeds_another(op: TensorOp, free: set[ElementwiseOp]) -> bool:
    """Bytes are widened best by the group that needs them, which will draw the op in."""
    user = op.result.get_user_of_unique_use()
    return isinstance(op, DequantizeOp) and isinstance(user, ElementwiseOp) and user not in free


def _draw_in_producers(group: list[TensorOp], free: set[ElementwiseOp]) -> None:
    anchor = group[0]
    for member in group:  # The list grows as it is walked.
        for operand in member.operands if member is not anchor else ():
            producer = operand.owner
            if (
                isinstance(producer, ElementwiseOp)
                and producer in free
                and len(group) < _MOST_OPS
                and operand not in anchor.operands
                and _used_only_in(producer, group)
                and _keeps_shape(producer, anchor, set())
            ):
                free.remove(producer)
                group.append(producer)


def _keeps_shape(op: TensorOp, anchor: TensorOp, inner: set[SSAValue]) -> bool:
    shape = shape_of(anchor.result)
    if shape_of(op.result) != shape:
        return False
    # An unknown size may turn out to be 1, and then another operand could broadcast the anchor.
    return all(
        size is not None or own == 1
        for operand in op.operands
        if operand not in inner
        for size, own in zip(reversed(shape), reversed(shape_of(operand)))
    )


def _used_only_in(op: TensorOp, group: list[TensorOp]) -> bool:
    return op.result.first_use is not None and all(use.operation in group for use in op.result.uses)
