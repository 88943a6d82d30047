"""Takes away ops that only move values, or clears the way for fusing around them."""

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
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.selection import ConcatOp, SliceOp
from convir.dialect.ops.shaping import ReshapeOp, TransposeOp
from convir.dialect.rewriting import is_static, rebuilt, rewrite
from convir.passes.verify_shapes import require_valid


@dataclass(frozen=True)
class FoldMovesPass(ModulePass):
    name = "fold-moves"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        if any(isinstance(inner, SliceOp | TransposeOp) for inner in op.walk()):
            rewrite(op, [FoldFlip(), JoinSlices(), MoveBeforeShuffle()])


def shuffle_before(value: SSAValue) -> tuple[ReshapeOp, TransposeOp] | None:
    """If the value is a reshape of a transpose of a reshape, as a pixel or channel shuffle is."""
    if isinstance(last := value.owner, ReshapeOp) and isinstance(
        transpose := last.input.owner, TransposeOp
    ):
        first = transpose.input.owner
        if isinstance(first, ReshapeOp) and is_static(first) and prod(static_shape(first.input)):
            return first, transpose
    return None


class FoldFlip(RewritePattern):
    """A convolution can read its filter backwards, as the gradient of an input does."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConvolutionOp, rewriter: PatternRewriter) -> None:
        if not (isinstance(flip := op.filter.owner, SliceOp) and is_static(flip)):
            return
        conv, shape = op.conv, static_shape(op.filter)
        if conv.filter_layout is None or static_shape(flip.input) != shape:
            return
        flipped = {at for at, own in enumerate(flip.kept) if own.step < 0 and len(own) > 1}
        if flipped <= {*conv.filter_layout.spatial}:
            windows = tuple(
                window._replace(reversed=window.reversed != (at in flipped))
                for window, at in zip(conv.windows, conv.filter_layout.spatial)
            )
            new = rebuilt(op, conv._replace(windows=windows), op.input, flip.input, op.bias)
            rewriter.replace(op, (), new.results)


class JoinSlices(RewritePattern):
    """Neighbours in a concat that were split from one value are that value."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConcatOp, rewriter: PatternRewriter) -> None:
        parts = list(op.inputs)
        for first, part in enumerate(parts):
            if not (isinstance(part.owner, SliceOp) and is_static(part.owner)):
                continue
            whole, reached = part.owner.input, 0
            wanted = [*map(range, static_shape(whole))]
            for last, piece in enumerate(parts[first:], first):
                wanted[op.along] = range(
                    reached, reached := reached + static_shape(piece)[op.along]
                )
                cut = piece.owner
                if not (isinstance(cut, SliceOp) and cut.input is whole and cut.kept == wanted):
                    break
                if reached == static_shape(whole)[op.along]:
                    parts[first : last + 1] = [whole]
                    return rewriter.replace(op, (), build.concat(parts, op.along).results)


class MoveBeforeShuffle(RewritePattern):
    """An activation after a shuffle can then be fused onto the convolution before it."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ElementwiseOp, rewriter: PatternRewriter) -> None:
        shape = static_shape(op.result)
        shuffles = {
            value: shuffle_before(value) for value in op.operands if static_shape(value) == shape
        }
        found = [each for each in shuffles.values() if each is not None]
        if not found or len(found) < len(shuffles):
            return
        forms = {(static_shape(a.input), static_shape(a.result), b.order) for a, b in found}
        (before, split, order), *others = forms
        scalars = [static_shape(value) for value in op.operands if value not in shuffles]
        if others or any(prod(own) != 1 or len(own) > len(before) for own in scalars):
            return
        if all(isinstance(first.input.owner, ConvolutionOp | ElementwiseOp) for first, _ in found):
            inputs = {value: first.input for value, (first, _) in zip(shuffles, found)}
            operands = [inputs.get(value, value) for value in op.operands]
            new = type(op).inferred(operands, op.properties, element_of(op.result))
            moved = build.transpose(build.reshape(new, split), order)
            rewriter.replace(op, (), build.reshape(moved, shape).results)
