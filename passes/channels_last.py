"""Keeps a network's data channels-last, as the native kernels want it.

1. A convolution in another layout that exchanges data with a second one becomes channels-last,
   between two transposes. A lone one stays: its kernel changes the layout as it goes.
2. An op that reads such a transposed result, and can work in any order of its axes, moves in front
   of the transpose. So does a pixel or channel shuffle.
3. Two transposes in a row become one or none, which leaves them only at the network's ends.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import NamedTuple, TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, StringAttr, UnitAttr, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from convir.codegen.affine import dense_strides
from convir.dialect import builders as build
from convir.dialect.constants import constant, constant_array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.base import TensorOp
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.elementwise import ElementwiseOp
from convir.dialect.ops.pooling import PoolOp
from convir.dialect.ops.reduction import ReduceOp, SoftmaxOp
from convir.dialect.ops.selection import ConcatOp, PadOp, SliceOp
from convir.dialect.ops.shaping import ReshapeOp, ResizeOp, TransposeOp
from convir.dialect.properties import integer_array, numbers_in
from convir.dialect.rewriting import is_static, rebuilt, rewrite
from convir.passes.fold_constants import REARRANGING
from convir.passes.fold_moves import shuffle_before
from convir.passes.verify_shapes import require_valid
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import Layout

Order: TypeAlias = tuple[int, ...]
"""A transpose's permutation."""

_ListsAxes = PadOp | SliceOp | ResizeOp
_Movable = ElementwiseOp | PoolOp | ConcatOp | SoftmaxOp | ReduceOp | _ListsAxes
_IMAGE_CHANNELS = 4
"""A kernel reads so few planes where they lie, or copies them in any case, as it does bytes."""
_PER_AXIS = {
    *("low", "high", "interior"),
    *("starts", "ends", "steps"),
    *("sizes", "numerators", "denominators", "offsets", "borders"),
}


@dataclass(frozen=True)
class ChannelsLastPass(ModulePass):
    name = "channels-last"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_valid(ctx, op)
        transposes = _Transposes()
        moving = [
            ConvertConvolution(transposes, _linked_convolutions(op)),
            MoveBeforeTranspose(transposes),
            MoveShuffle(transposes),
            MergeTransposes(transposes),
        ]
        # An op between two orders of axes could move back and forth for ever.
        rewrite(op, moving, once=True)
        rewrite(op, [TransposeAsReshape(), *REARRANGING])


def _linked_convolutions(module: ModuleOp) -> set[ConvolutionOp]:
    """Those that feed another, or are fed by one, through ops that can move."""
    sources: dict[SSAValue, set[ConvolutionOp]] = {}
    linked: set[ConvolutionOp] = set()
    for op in filter(is_static, module.walk()):
        if isinstance(op, ConvolutionOp):
            if feeding := sources.get(op.input):
                linked |= feeding | {op}
            sources[op.result] = {op}
        elif isinstance(op, _Movable | TransposeOp):
            found = {source for value in op.operands for source in sources.get(value, ())}
            # One that is linked already stands for all such, which keeps a long chain's sets small.
            sources[op.result] = found - linked or set(list(found)[:1])
        elif isinstance(op, ReshapeOp) and (shuffle := shuffle_before(op.result)):
            sources[op.result] = sources.get(shuffle[0].input, set())
    return linked


class _Transposes:
    """Those that the patterns have made."""

    def __init__(self) -> None:
        self.inner: dict[SSAValue, Order] = {}
        """For each result that is transposed back, the order in which it is computed."""
        self._made: dict[tuple[SSAValue, Order], SSAValue] = {}

    def of(self, value: SSAValue, order: Order) -> SSAValue:
        """Builds a transpose only if no value holds that order yet."""
        if isinstance(producer := value.owner, TransposeOp):
            value, order = producer.input, tuple(producer.order[axis] for axis in order)
        if order == tuple(sorted(order)):
            return value
        if (value, order) not in self._made:
            self._made[value, order] = build.transpose(value, order).result
        return self._made[value, order]

    def back(self, value: SSAValue, order: Order) -> SSAValue:
        restored = self.of(value, tuple(map(order.index, range(len(order)))))
        if restored is not value:
            self.inner[restored] = order
        return restored


@dataclass
class ConvertConvolution(RewritePattern):
    transposes: _Transposes
    linked: set[ConvolutionOp]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConvolutionOp, rewriter: PatternRewriter) -> None:
        if op not in self.linked or 0 in shape_of(op.result):
            return
        conv = op.conv
        wanted = Layout.channels_last(len(conv.windows))
        layouts = conv.input_layout, conv.result_layout
        if layouts == (wanted, wanted) or any(set(own.axes) != set(wanted.axes) for own in layouts):
            return
        before, after = (tuple(own.positions[label] for label in wanted.axes) for own in layouts)
        result = tuple(shape_of(op.result)[axis] for axis in after)
        conv, source = conv._replace(result_layout=wanted, result=result), op.input
        if op.geometry.input_channels > _IMAGE_CHANNELS or isinstance(source.owner, TransposeOp):
            conv, source = conv._replace(input_layout=wanted), self.transposes.of(source, before)
        new = rebuilt(op, conv, source, op.filter, op.bias)
        rewriter.replace(op, (), [self.transposes.back(new.result, after)])


@dataclass
class MoveBeforeTranspose(RewritePattern):
    transposes: _Transposes

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: _Movable, rewriter: PatternRewriter) -> None:
        rank = max(len(shape_of(value)) for value in op.operands)
        orders = (self.transposes.inner.get(value, ()) for value in op.operands)
        order = next((order for order in orders if len(order) == rank), None)
        if not order or 0 in shape_of(op.result):
            return
        operands = [self._aligned(value, order) for value in op.operands]
        properties = {**op.properties, **_reordered_properties(op, order)}
        new = type(op).inferred(operands, properties, element_of(op.result))
        value = self.transposes.back(new.result, order)
        if shape_of(value) != shape_of(op.result):
            value = build.reshape(value, static_shape(op.result)).result
        rewriter.replace(op, (), [value])

    def _aligned(self, value: SSAValue, order: Order) -> SSAValue:
        """An operand in the new order, with the leading axes that broadcasting gave it."""
        shape = static_shape(value)
        if len(shape) < len(order) and all(size == 1 for size in shape):
            return value
        widened = (1,) * (len(order) - len(shape)) + shape
        if (array := constant_array(value)) is not None and value.has_one_use():
            return constant(array.reshape(widened).transpose(order)).result
        if widened != shape:
            value = build.reshape(value, widened).result
        return self.transposes.of(value, order)


@dataclass
class MoveShuffle(RewritePattern):
    transposes: _Transposes

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ReshapeOp, rewriter: PatternRewriter) -> None:
        if not (shuffle := shuffle_before(op.result)):
            return
        source, shape = shuffle[0].input, static_shape(op.result)
        order = self.transposes.inner.get(source)
        if not order or len(order) != len(shape) or not (pieces := _pieces(*shuffle, shape)):
            return
        # Unless something needs the new order, it would only be transposed once more.
        is_needed = any(isinstance(use.operation, TensorOp) for use in op.result.uses)
        after = order if is_needed else tuple(range(len(shape)))
        read = sorted(pieces, key=lambda piece: (order.index(piece.source), -piece.stride))
        written = sorted(pieces, key=lambda piece: after.index(piece.result))
        value = build.reshape(self.transposes.of(source, order), [piece.size for piece in read])
        value = build.transpose(value, [*map(read.index, written)])
        value = build.reshape(value, [shape[axis] for axis in after]).result
        rewriter.replace(op, (), [self.transposes.back(value, after)])


class _Piece(NamedTuple):
    """A factor of one axis of a shuffle's source, and of one axis of its result."""

    size: int
    stride: int
    """In the source."""
    source: int
    result: int


def _pieces(split: ReshapeOp, transpose: TransposeOp, shape: Sequence[int]) -> list[_Piece]:
    """In the result's order. There are none if the axes have no common factors."""
    before, between = static_shape(split.input), static_shape(split.result)
    own, steps, wanted = map(dense_strides, (before, between, shape))
    pieces, rest = list[_Piece](), prod(shape)
    for axis in transpose.order:
        low, high = steps[axis], steps[axis] * between[axis]
        edges = sorted({low, high, *(step for step in own if low < step < high)}, reverse=True)
        for outer, stride in pairwise(edges):
            size = outer // stride
            if outer % stride or any(rest // size < step < rest for step in wanted):
                return []
            rest //= size
            pieces.append(_Piece(size, stride, _axis_at(stride, own), _axis_at(rest, wanted)))
    return pieces


def _axis_at(stride: int, strides: Sequence[int]) -> int:
    return next(axis for axis, own in enumerate(strides) if own <= stride)


@dataclass
class MergeTransposes(RewritePattern):
    transposes: _Transposes

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TransposeOp, rewriter: PatternRewriter) -> None:
        if isinstance(op.input.owner, TransposeOp) and 0 not in shape_of(op.result):
            rewriter.replace(op, (), [self.transposes.of(op.input, op.order)])


class TransposeAsReshape(RewritePattern):
    """One that moves only axes of size 1 leaves the bytes in their order."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TransposeOp, rewriter: PatternRewriter) -> None:
        moved = [axis for axis in op.order if shape_of(op.input)[axis] != 1]
        if moved == sorted(moved):
            rewriter.replace(op, (), build.reshape(op.input, static_shape(op.result)).results)


def _reordered_properties(op: TensorOp, order: Order) -> dict[str, Attribute]:
    if isinstance(op, PoolOp):
        layout = op.conv.input_layout
        return {"layout": StringAttr(str(Layout([layout.axes[at] for at in order], layout.blocks)))}
    if isinstance(op, ConcatOp | SoftmaxOp):
        return {"axis": IntegerAttr(order.index(op.along), i64)}
    if isinstance(op, ReduceOp):
        return {"axes": integer_array(map(order.index, op.rule.over)), "keep_axes": UnitAttr()}
    if isinstance(op, _ListsAxes):
        lists = {name: numbers_in(getattr(op, name)) for name in _PER_AXIS & op.properties.keys()}
        return {name: integer_array(own[at] for at in order) for name, own in lists.items()}
    return {}
