"""Where concats and their parts lie, so that a part can be written where it belongs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import prod

from xdsl.ir import Operation, SSAValue

from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.selection import ConcatOp
from convir.native.planning.maps import Box
from convir.native.planning.plan import Buffer

# A kernel that writes a part serves only one layer, so a small part or one of many is copied.
_FEWEST_VALUES = 1 << 12
_FEW_PARTS = 4


def find_homes(
    ops: Sequence[Operation], varying: Collection[SSAValue], given: Mapping[SSAValue, Buffer]
) -> dict[SSAValue, Box]:
    """A part's home is in the last concat that has it. `given` values have their own buffers.

    So a concat of parts that adjoin in a later one, as in a DenseNet, is there already.
    """
    homes: dict[SSAValue, Box] = {}
    for op in reversed(ops):
        # A part that is not varying would be filled once, in memory that is reused.
        if not isinstance(op, ConcatOp) or not all(
            part in varying and prod(static_shape(part)) for part in op.inputs
        ):
            continue
        shape, first = static_shape(op.result), homes.get(op.inputs[0])
        if op.result in given:
            homes[op.result] = Box.dense(given[op.result], shape)
        elif first and all(homes.get(part) == box for part, box in parts_of(op, first)):
            homes[op.result] = first
        elif op.result not in homes:
            homes[op.result] = Box.dense(Buffer(element_of(op.result), shape), shape)
        for part, box in parts_of(op, homes[op.result]):
            homes.setdefault(part, box)
    return homes


def parts_of(op: ConcatOp, whole: Box) -> Iterator[tuple[SSAValue, Box]]:
    for part in op.inputs:
        yield part, whole
        length = static_shape(part)[op.along]
        whole = whole._replace(start=whole.start + length * whole.strides[op.along])


def is_worth_a_kernel(part: SSAValue, homes: Mapping[SSAValue, Box]) -> bool:
    count, buffer = prod(static_shape(part)), homes[part].buffer
    others = sum(box.buffer is buffer for box in homes.values()) - 1
    is_large = count * _FEW_PARTS >= prod(buffer.shape)
    return count >= _FEWEST_VALUES and (is_large or others <= _FEW_PARTS)
