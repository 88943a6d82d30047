"""Sums of products over any axes, as matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TypeAlias

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.node import known
from convir.frontends.common.values.tensors import reshaped, transposed
from convir.readers.live.attributes import shape_of
from convir.shapes.ops.arithmetic import Loops

_Labels: TypeAlias = Sequence[int | None]


def contracted(rule: Loops, *values: SSAValue) -> SSAValue:
    """An einsum: the product of the values, summed over the loops that the result lacks."""
    if any(len(set(own)) != len(own) for own in rule.inputs):
        raise UnsupportedError("convir takes no diagonals")
    sizes = {n: s for v, own in zip(values, rule.inputs) for n, s in zip(own, known(shape_of(v)))}

    def grouped(value: SSAValue, own: _Labels, *groups: _Labels) -> SSAValue:
        """With an axis for each group. A loop in none is summed."""
        kept = [n for n in own if any(n in group for group in groups)]
        if summed := [at for at, n in enumerate(own) if n not in kept]:
            value = build.reduce("sum", value, summed).result
        value = transposed(value, [kept.index(n) for group in groups for n in group])
        return reshaped(value, tuple(prod(sizes[n] for n in group) for group in groups))

    result, labels = values[0], rule.inputs[0]
    for at, (value, own) in enumerate(zip(values[1:], rule.inputs[1:]), 2):
        needed = {*rule.result, *(n for later in rule.inputs[at:] for n in later)}
        batch, summed = ([n for n in labels if n in own and (n in needed) == k] for k in (1, 0))
        rows = [n for n in labels if n in needed and n not in own]
        columns = [n for n in own if n in needed and n not in labels]
        outer = [batch] if batch else []
        left = grouped(result, labels, *outer, rows, summed)
        product = build.matmul(left, grouped(value, own, *outer, summed, columns)).result
        labels = (*batch, *rows, *columns)
        result = reshaped(product, tuple(sizes[n] for n in labels))
    return grouped(result, labels, *([n] for n in rule.result))
