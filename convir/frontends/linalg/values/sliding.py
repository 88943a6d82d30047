"""A `linalg.generic` that is a convolution or pool.

What its body does to the input alone, or to the filter alone, is done once to that whole tensor.
The product and the reduction that remain are a convolution or pool of convir's own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.dialect.elements import Element, element_of
from convir.frontends.common.node import Node, known
from convir.frontends.common.values.context import Binding, Context
from convir.frontends.common.values.elementwise import (
    in_signed_order,
    refuse_truth_values,
    zero_extended,
)
from convir.frontends.common.values.tensors import reshaped, transposed
from convir.frontends.common.values.windows import checked_reading, conv_of, convolve, pool
from convir.frontends.linalg.generic_windows import read_alone
from convir.frontends.linalg.nest import Nest, nest_of
from convir.frontends.linalg.values.cells import (
    Access,
    by_loops,
    picked,
    refuse_overwritten_input,
    spread,
)
from convir.frontends.linalg.values.named import (
    added,
    joined,
    less_zero_point,
    written,
)
from convir.readers.affine import Index
from convir.readers.overlay import source_op
from convir.readers.protocol import Op, Value
from convir.shapes.conv import Conv
from convir.shapes.layout import Shape

_REDUCTIONS: dict[str, Literal["sum", "max", "min"]] = {
    **dict.fromkeys(("arith.addf", "arith.addi", "math.fma"), "sum"),
    **dict.fromkeys(("arith.maximumf", "arith.maxf", "arith.maxsi", "arith.maxui"), "max"),
    **dict.fromkeys(("arith.minimumf", "arith.minf", "arith.minsi", "arith.minui"), "min"),
}


def sliding(context: Context, op: Node) -> Binding | None:
    nest = nest_of(op)
    conv = conv_of(checked_reading(op, read_alone(op, nest)))
    assert isinstance(nest, Nest), "it has a reading"
    if nest.destination != len(op.operands) - 1:
        raise UnsupportedError("convir runs it only with one result")
    refuse_truth_values(op)
    refuse_overwritten_input(context, op, [Access(own.indices) for own in nest.maps])
    body, destination = _Body(context, op, nest), context.input(op, -1)
    name, terms = body.reduction()
    if nest.filter is not None:
        if _REDUCTIONS[name] != "sum":
            raise UnsupportedError("it does not sum its products")
        total = _convolved(context, body, conv, terms, element_of(destination))
        return written(context, op, added(destination, total))
    kind, unsigned = _REDUCTIONS[name], name.endswith("ui")
    input_ = in_signed_order(body.product(terms, nest.input), unsigned)
    input_ = _viewed(input_, nest, nest.input, conv.input, kind)
    # A pool of convir's keeps the order of its axes.
    stored, layout = conv.result_layout, conv.input_layout
    result = tuple(known(conv.result)[stored.positions[label]] for label in layout.axes)
    pooled = pool(context, kind, conv._replace(result=result, result_layout=layout), input_)
    pooled = transposed(pooled, [layout.positions[label] for label in stored.axes])
    return written(context, op, joined(kind, destination, pooled, unsigned))


def _convolved(
    context: Context, body: _Body, conv: Conv, terms: Sequence[Value], element: Element
) -> SSAValue:
    nest = body.nest
    assert nest.filter is not None
    factors = list(body.factors(terms, nest.filter))
    operands: list[tuple[SSAValue, int]] = []
    for at, shape in ((nest.input, conv.input), (nest.filter, conv.filter)):
        value, points = body.narrow([factor for side, factor in factors if side == at], at)
        value, point = less_zero_point(context, value, points, element)
        operands.append((_viewed(value, nest, at, shape), point))
    (input_, input_point), (filter_, filter_point) = operands
    return convolve(
        context,
        conv,
        input_,
        filter_,
        input_zero_point=input_point,
        filter_zero_point=filter_point,
        element=element,
    )


class _Body:
    def __init__(self, context: Context, op: Node, nest: Nest) -> None:
        self.nest, self._context, self._op = nest, context, op
        steps = source_op(op).body
        if not steps or len(steps[-1].operands) != 1 or len(op.arguments) != len(op.operands):
            raise UnsupportedError("it needs a body from a value of each operand to one value")
        self._steps, self._yielded = steps[:-1], steps[-1].operands[0]
        self._makers: dict[Value, Op] = {}
        self._sources = {value: {at} for at, value in enumerate(op.arguments)}
        """The operands on which each value depends."""
        for step in self._steps:
            if step.body or step.name == "linalg.index":
                raise UnsupportedError(f"convir cannot run {step.name[:60]!a} under a window")
            for value in step.results:
                self._makers[value], self._sources[value] = step, self._sources_of(step.operands)

    def reduction(self) -> tuple[str, Sequence[Value]]:
        """The op that takes the result so far, and the factors of what it adds to that."""
        last, so_far = self._makers.get(self._yielded), self._op.arguments[-1]
        if last is not None and last.name in _REDUCTIONS:
            terms = [value for value in last.operands if value != so_far]
            is_fused = last.name == "math.fma"
            if len(terms) == 1 + is_fused and so_far in last.operands[2 * is_fused :]:
                return last.name, terms
        raise UnsupportedError("its reduction is no plain sum, maximum or minimum")

    def factors(self, terms: Sequence[Value], filter_: int) -> Iterator[tuple[int, Value]]:
        """Each with the operand on whose axes it can be computed: the filter, or the input."""
        pending, input_ = list(terms), self.nest.input
        for value in pending:  # The list grows as it is walked.
            sources, maker = self._sources_of([value]), self._makers.get(value)
            if sources <= self._beside(filter_):
                yield filter_, value
            elif sources <= self._beside(input_) - {filter_}:
                yield input_, value
            elif maker and maker.name in ("arith.mulf", "arith.muli") and len(pending) < 64:
                pending += maker.operands
            else:
                raise UnsupportedError("its body is no product of its input and its filter")

    def narrow(self, factors: Sequence[Value], at: int) -> tuple[SSAValue, Sequence[Value]]:
        """Their product before it is widened and loses its zero point, for the int8 kernels."""
        if len(factors) != 1:
            return self.product(factors, at), ()
        value, points = factors[0], list[Value]()
        step = self._makers.get(value)
        if step and step.name == "arith.subi" and len(step.operands) == 2:
            sources = self._sources_of(step.operands[1:])
            if not any(self._op.shape(source) for source in sources):
                value, *points = step.operands
                step = self._makers.get(value)
        types = step.operand_types if step and step.name in ("arith.extsi", "arith.extui") else ()
        if step is None or len(types) != 1 or types[0].element == "i1":
            return self.product([value], at), points
        whole = self.product(step.operands, at)
        return zero_extended(whole, types[0]) if step.name == "arith.extui" else whole, points

    def product(self, factors: Sequence[Value], at: int) -> SSAValue:
        """On the whole of that operand."""
        context, op, beside = self._context, self._op, self._beside(at)
        if not factors or not self._sources_of(factors) <= beside:
            raise UnsupportedError("its body takes more than the cells under its window")
        indices, shape = self.nest.maps[at].indices, known(op.shape(at))
        for other in beside:
            value = context.input(op, other)
            if other != at:
                own = self.nest.maps[other].indices
                axes = tuple(None if index == Index() else indices.index(index) for index in own)
                sizes = tuple(1 if axis is None else shape[axis] for axis in axes)
                if op.shape(other) != sizes or len(set(axes) - {None}) + axes.count(None) < len(
                    own
                ):
                    raise UnsupportedError("the operands that it combines differ in their sizes")
                value = by_loops(value, axes, shape)
            context.bind(op.arguments[other], value)
        steps = [step for step in self._steps if self._sources_of(step.operands) <= beside]
        context.run(steps, cellwise=True)
        whole = context.value(factors[0])
        for factor in factors[1:]:
            whole = build.mul(whole, context.value(factor)).result
        return spread(whole, shape)

    def _beside(self, at: int) -> set[int]:
        """The inputs that have only indices which this one has."""
        maps = self.nest.maps[: self.nest.destination]
        indices = (*maps[at].indices, Index())
        return {n for n, own in enumerate(maps) if all(index in indices for index in own.indices)}

    def _sources_of(self, values: Sequence[Value]) -> set[int]:
        return {at for value in values for at in self._sources.get(value, ())}


def _viewed(
    value: SSAValue, nest: Nest, at: int, shape: Shape | None, reduction: str = "sum"
) -> SSAValue:
    """An operand as the `Conv` has it. A pool's axes that the result lacks are reduced first."""
    indices, view = nest.maps[at].indices, nest.views[at]
    positions = {axis.position for axis in nest.axes}
    sizes = {loop: size for loop, size in nest.sizes.items() if loop not in positions}
    value = picked(value, indices, sizes)
    order = [axis for axes in view.values() for axis in axes]
    others = [axis for axis in range(len(indices)) if axis not in order]
    if reduced := [axis for axis in others if indices[axis].factors]:
        value = build.reduce(reduction, value, reduced, keep_axes=True).result
    if order != sorted(order):
        value = transposed(value, order + others)
    return reshaped(value, known(shape))
