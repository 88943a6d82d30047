"""The nests of reductions, softmax and the matrix product."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf

from xdsl.dialects import arith, math
from xdsl.ir import SSAValue

from convir.codegen.elementwise import holds
from convir.codegen.loops import Values
from convir.codegen.nest import Dynamic, Index, Nest, count_of
from convir.codegen.reducers import REDUCERS, Take
from convir.codegen.sums import accumulate, cascade, cascades, product_accumulator, sum_accumulator
from convir.dialect.elements import I32, element_of, tensor_type
from convir.dialect.ops.reduction import ArgmaxOp, MatmulOp, ReduceOp, SoftmaxOp


def _along(
    nest: Nest,
    tensor: SSAValue,
    indices: Sequence[Index],
    axes: Sequence[int],
    initial: SSAValue,
    step: Callable[[Sequence[Index], SSAValue], SSAValue],
) -> SSAValue:
    """Loops over these axes of a tensor, in place of their indices."""
    if not axes:
        return step(indices, initial)
    axis, *inner = axes

    def visit(index: Index, so_far: SSAValue) -> SSAValue:
        at = [*indices[:axis], index, *indices[axis + 1 :]]
        return _along(nest, tensor, at, inner, so_far, step)

    return nest.reduce(nest.size(tensor, axis), initial, visit)


def _sum_along(
    nest: Nest,
    tensor: SSAValue,
    indices: Sequence[Index],
    axes: Sequence[int],
    zero: SSAValue,
    add: Callable[[Sequence[Index], SSAValue], SSAValue],
) -> SSAValue:
    """As `_along`, for steps that only add to their total."""
    sizes = [nest.size(tensor, axis) for axis in axes]
    if not cascades(element_of(tensor), sizes):
        return _along(nest, tensor, indices, axes, zero, add)

    def visit(place: Sequence[Index], totals: Values) -> Values:
        moved = dict(zip(axes, place))
        return [add([moved.get(axis, index) for axis, index in enumerate(indices)], *totals)]

    return cascade(nest, sizes, [zero], visit)[0]


def reduce(op: ReduceOp, nest: Nest, indices: Sequence[Index]) -> SSAValue:
    element, (function, reduced, keeps_axes) = element_of(op.input), op.rule
    reducer = REDUCERS[function]
    given = dict(zip((at for at in range(op.rank) if keeps_axes or at not in reduced), indices))
    start = [given.get(axis, 0) for axis in range(op.rank)]

    def walk(initial: SSAValue, take: Take) -> SSAValue:
        def visit(at: Sequence[Index], so_far: SSAValue) -> SSAValue:
            return take(so_far, nest.load(op.input, at))

        along = _sum_along if reducer.adds else _along
        return along(nest, op.input, start, reduced, initial, visit)

    count = count_of(nest.size(op.input, axis) for axis in reduced)
    return reducer.reduce(nest, walk, element, reducer.accumulator(element, count), count)


def argmax(op: ArgmaxOp, nest: Nest, indices: Sequence[Index]) -> SSAValue:
    axis, element = op.along, element_of(op.input)
    wide = element.working

    def load(index: Index) -> SSAValue:
        at = [*indices[:axis], index, *indices[axis:]]
        return nest.cast(nest.load(op.input, at), element, wide)

    def visit(index: Index, best: SSAValue) -> SSAValue:
        largest = load(Dynamic(nest, best))
        stays = holds(nest, "le", load(index), largest, wide)
        if wide.is_float:
            stays = nest.apply(arith.OrIOp, stays, holds(nest, "ne", largest, largest, wide))
        return nest.select(stays, best, nest.value(index))

    best = nest.reduce(nest.size(op.input, axis), nest.value(0), visit)
    return nest.integer(Dynamic(nest, best), I32)


def softmax(op: SoftmaxOp, nest: Nest) -> None:
    axis, element, sizes = op.along, element_of(op.input), nest.sizes(op.input)
    wide, summed = element.working, sum_accumulator(element, sizes[axis])
    row_sizes = [1 if other == axis else size for other, size in enumerate(sizes)]
    shape = tuple(size if isinstance(size, int) else None for size in row_sizes)
    peaks, totals = (nest.temporary(tensor_type(shape, wide), row_sizes) for _ in range(2))

    def load(at: Sequence[Index]) -> SSAValue:
        return nest.cast(nest.load(op.input, at), element, wide)

    def power(at: Sequence[Index], peak: SSAValue) -> SSAValue:
        return nest.apply(math.ExpOp, nest.subtract(load(at), peak, wide))

    with nest.parallel(row_sizes) as row:
        lowest, zero = nest.constant(-inf, wide), nest.constant(0, summed)
        peak = _along(
            nest, op.input, row, [axis], lowest, lambda at, m: nest.maximum(m, load(at), wide)
        )
        total = _sum_along(
            nest,
            op.input,
            row,
            [axis],
            zero,
            lambda at, s: accumulate(nest, s, power(at, peak), wide, summed),
        )
        nest.store(peak, peaks, row)
        nest.store(nest.cast(total, summed, wide), totals, row)
    with nest.parallel(sizes) as indices:
        row = [0 if other == axis else index for other, index in enumerate(indices)]
        numerator = power(indices, nest.load(peaks, row))
        share = nest.apply(arith.DivfOp, numerator, nest.load(totals, row))
        nest.store(nest.cast(share, wide, element), op.result, indices)


def matmul(op: MatmulOp, nest: Nest, indices: Sequence[Index]) -> SSAValue:
    *batch, row, column = indices
    element, depth = element_of(op.result), nest.size(op.lhs, op.rank - 1)
    wide, summed = element.working, product_accumulator(element, depth)

    def load(operand: SSAValue, *matrix: Index) -> SSAValue:
        value = nest.load_broadcast(operand, [*batch, *matrix])
        return nest.factor(value, element_of(operand), wide)

    def add_product(step: Index, total: SSAValue) -> SSAValue:
        product = nest.multiply(load(op.lhs, row, step), load(op.rhs, step, column), wide)
        return accumulate(nest, total, product, wide, summed)

    return nest.cast(nest.reduce(depth, nest.constant(0, summed), add_product), summed, element)
