"""Small steps that many importers share. Each builds nothing where nothing would change."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod

from xdsl.ir import SSAValue

from convir.dialect import builders as build
from convir.dialect.builders import Operand
from convir.dialect.constants import constant_array
from convir.dialect.elements import Element, element_of
from convir.frontends.common.node import known
from convir.readers.live.attributes import shape_of
from convir.shapes.layout import Layout, Shape


def reshaped(value: SSAValue, shape: Shape) -> SSAValue:
    if shape_of(value) == shape:
        return value
    sizes = known(shape)
    if (array := constant_array(value)) is not None:
        return build.constant(array.reshape(sizes)).result
    return build.reshape(value, sizes).result


def transposed(value: SSAValue, permutation: Sequence[int]) -> SSAValue:
    if list(permutation) == list(range(len(permutation))):
        return value
    return build.transpose(value, permutation).result


def sliced(value: Operand, cuts: Mapping[int, slice]) -> SSAValue:
    """The other axes stay whole."""
    value = SSAValue.get(value)
    every = [cuts.get(axis, slice(None)) for axis in range(len(shape_of(value)))]
    return value if all(cut == slice(None) for cut in every) else build.slice(value, every).result


def converted(value: SSAValue, element: Element) -> SSAValue:
    """As `convir.cast`: to an integer it rounds and saturates."""
    return value if element_of(value) == element else build.cast(value, element).result


def truncated(value: SSAValue, element: Element) -> SSAValue:
    """As a cast in C: to an integer, a float rounds toward zero and an integer wraps."""
    own = element_of(value)
    if own == element or element.is_float:
        return converted(value, element)
    if own.is_float:
        return converted(build.truncate(value).result, element)
    return build.wrap(value, element).result


def rounded_once(function: Callable[..., Operand], *values: SSAValue) -> SSAValue:
    """For one op that becomes several: 16-bit floats are rounded only at the end."""
    result = function(*(converted(value, element_of(value).working) for value in values))
    return converted(SSAValue.get(result), element_of(values[0]))


def on_channels(value: SSAValue, layout: Layout) -> SSAValue:
    """One value, or one for each channel, shaped to broadcast over a tensor of this layout."""
    count = prod(known(shape_of(value)))
    width = layout.blocks.get("c", 1) if count > 1 else 1
    sizes = {"C": count // width, "c": width}
    return reshaped(value, tuple(sizes.get(label, 1) for label in layout.axes))


def along(value: SSAValue, axis: int, rank: int) -> SSAValue:
    """A flat tensor, shaped to broadcast along one axis of a tensor of this rank."""
    return reshaped(value, (*shape_of(value), *(1,) * (rank - 1 - axis % rank)))
