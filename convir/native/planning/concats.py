"""Which parts of a concat a convolution can write where they belong."""

from __future__ import annotations

from collections.abc import Collection
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from convir.codegen.affine import dense_strides
from convir.dialect.elements import static_shape
from convir.dialect.ops.selection import ConcatOp

# Such a kernel serves only one layer, so a small part does not pay for compiling it.
_FEWEST_VALUES = 1 << 15
_LEAST_SHARE = 1 / 4


class Part(NamedTuple):
    whole: SSAValue
    start: int


def part_of(value: SSAValue, varying: Collection[SSAValue]) -> Part | None:
    """A part that is not `varying` would be filled once, in memory that is reused."""
    concat = value.get_user_of_unique_use()
    if not isinstance(concat, ConcatOp):
        return None
    shapes, whole = [*map(static_shape, concat.inputs)], static_shape(concat.result)
    if not all(each in varying and prod(own) for each, own in zip(concat.inputs, shapes)):
        return None
    if prod(static_shape(value)) < max(_FEWEST_VALUES, _LEAST_SHARE * prod(whole)):
        return None
    before = sum(own[concat.along] for own in shapes[: list(concat.inputs).index(value)])
    return Part(concat.result, before * dense_strides(whole)[concat.along])
