"""The variants of a subgraph: of one op, of every op alike, and of the layout of its data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir.dialect.constants import Array
from convir.dialect.elements import static_shape
from convir.dialect.ops.base import TensorOp
from convir.readers.protocol import Op
from convir.shapes.findings import Cause
from convir.shapes.layout import Layout
from convir.tools.compare.causes import variants
from convir.tools.compare.causes.group_variants import group_variants
from convir.tools.compare.causes.rounding_variants import rounding_variants
from convir.tools.compare.causes.variants import Compute, OpVariant
from convir.tools.compare.layouts import (
    Permutation,
    data_orders,
    distinct,
    misread,
    miswritten,
    reordered,
)
from convir.tools.compare.subgraph import Subgraph, layout_of

Variants: TypeAlias = Callable[[TensorOp], Iterator[OpVariant]]


class Trial(NamedTuple):
    cause: Cause
    computes: Mapping[TensorOp, Compute] = {}
    source: tuple[SSAValue, Callable[[Array], Array]] | None = None
    finish: Callable[[Array], Array] | None = None


def variant_trials(subgraph: Subgraph, sources: Mapping[Operation, Op]) -> list[Trial]:
    kinds: list[Variants] = [
        variants.padding_variants,
        variants.flipped_variants,
        partial(variants.bias_variants, sources=sources),
        variants.dilation_variants,
        rounding_variants,
        group_variants,
        variants.filter_layout_variants,
    ]
    return sorted([*_layout_trials(subgraph), *op_trials(subgraph.ops, kinds)], key=rank)


def rank(trial: Trial) -> tuple[bool, ...]:
    """The few trials that cover the whole subgraph come before the many for each op and layout."""
    kind = trial.cause.id
    return kind == "filter-layout", len(trial.computes) == 1, kind == "data-layout"


def op_trials(ops: Sequence[TensorOp], kinds: Sequence[Variants]) -> Iterator[Trial]:
    in_every_op: dict[Cause, dict[TensorOp, Compute]] = {}
    for kind in kinds:
        for op in ops:
            for variant in kind(op):
                yield Trial(Cause(variant.id, variant.message), {op: variant.compute})
                if words := variant.message if variant.systematic is None else variant.systematic:
                    cause = Cause(variant.id, f"{words}, in every op")
                    in_every_op.setdefault(cause, {})[op] = variant.compute
    yield from (
        Trial(cause, computes) for cause, computes in in_every_op.items() if len(computes) > 1
    )


def _layout_trials(subgraph: Subgraph) -> Iterator[Trial]:
    shape = static_shape(subgraph.target)
    layout, view = layout_of(subgraph.target) or (None, shape)
    orders = data_orders(len(view), layout)

    def finish(move: Callable[..., Array], order: Permutation) -> Callable[[Array], Array]:
        return lambda array: move(array.reshape(view), order).reshape(shape)

    for order in distinct(orders, view):
        other, own = _names(layout, order)
        message = f"the device writes its result as {other}, not {own}"
        yield Trial(Cause("data-layout", message), finish=finish(miswritten, order))
        if view == shape:
            yield Trial(Cause("data-layout", message), finish=partial(np.transpose, axes=order))
    if (data := subgraph.data_input()) is None:
        return
    value, input_layout = data
    rank = len(static_shape(value))
    for order in distinct(data_orders(rank, input_layout), static_shape(value)):
        other, own = _names(input_layout if input_layout.rank == rank else None, order)
        for read, write, words in (
            (misread, miswritten, f"takes {own} bytes for {other}"),
            (miswritten, misread, f"gets {other} bytes and takes them for {own}"),
        ):
            source = value, partial(read, order=order)
            yield Trial(Cause("data-layout", f"the device {words} in its input"), source=source)
            if order in orders:
                cause = Cause("data-layout", f"the device {words} in its input and its result")
                yield Trial(cause, source=source, finish=finish(write, order))
                if view == shape and write is miswritten:
                    yield Trial(cause, source=source, finish=partial(np.transpose, axes=order))


def _names(layout: Layout | None, order: Permutation) -> tuple[str, str]:
    if layout is None:
        return f"axes {list(order)}", f"axes {sorted(order)}"
    return str(reordered(layout, order)), str(layout)
