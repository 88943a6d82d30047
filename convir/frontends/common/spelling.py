"""How a dialect writes what a cause names, what `fix` edits, and what `extract` copies.

Where an op holds each number of its window is in the fields of its `Reading`. This is the rest.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from convir.readers.attributes import dense
from convir.readers.mlir.module import TextOp
from convir.readers.protocol import Op, Opaque, Span
from convir.shapes.conv import Conv


class Items(NamedTuple):
    """New items for a list, each with its place. The others stay."""

    changed: tuple[tuple[int, Opaque], ...]


Setting: TypeAlias = tuple[int, ...] | int | str | Opaque | Items
"""The value of an attribute or a constant operand. A bool is a flag."""

Flag: TypeAlias = Literal["ceil_mode", "transposed"]


class Notation(NamedTuple):
    """How to write the integers of an attribute that an op has left at its default."""

    container: Literal["array", "list", "typed list", "dense"] = "array"
    element: str = "i64"
    in_pairs: bool = False
    """A row for each axis, with its low and its high amount."""
    prefix: str = ""
    """Stands before the attribute's name."""


class ConstantOps(NamedTuple):
    """The ops of a dialect that passes settings as scalar operands, and as lists of those.

    Each function gives the text after an op's `=`, in generic syntax if it is given True.
    """

    list_op: str
    scalar_ops: Mapping[type, str]
    list_text: Callable[[Sequence[str], bool], str]
    """From the names of the items."""
    scalar_text: Callable[[int | str, bool], str]


def like_its_others(op: Op, name: str) -> Notation:
    """Before MLIR had `array<...>`, a list of integers was a dense vector."""
    tensors = (data.type for data in map(dense, op.attributes.values()) if data)
    has_vector = any(len(type_.shape or ()) == 1 for type_ in tensors)
    return Notation("dense" if has_vector else "array")


def _no_edit(op: TextOp, name: str, numbers: Sequence[int]) -> None:
    return None


class Spelling(NamedTuple):
    notation: Callable[[Op, str], Notation] = like_its_others
    keywords: Mapping[str, str] = {}
    """What custom syntax calls an attribute, where that is not its name."""
    layouts: Callable[[Op, Conv, Conv], Mapping[str, Setting]] = lambda op, own, target: {}
    """The attributes that give an op another `Conv`'s layouts. Empty if none can."""
    formulas: Callable[[Op, Conv], Mapping[str, Setting]] = lambda op, target: {}
    """The attributes that give an op another `Conv`'s window, where no field holds the numbers."""
    padding: Callable[[Conv], Setting] | None = None
    """The value of the one attribute that holds either the mode or the amounts, if one does."""
    flags: Mapping[tuple[str, Flag], int | None] = {}
    """By an op's name: the operand that holds a flag, or None for an optional integer attribute.
    Any other op has a flag only if it has an attribute of that name."""
    constant_ops: ConstantOps | None = None
    inline_edit: Callable[[TextOp, str, Sequence[int]], tuple[Span, str] | None] = _no_edit
    """A span and its new text, for an attribute that custom syntax mixes with others."""
    result_shapes: Collection[str] = ()
    """The attributes that repeat the result's shape, as numbers, as a type or as `<1x2x3>`."""

    wrappers: Collection[str] = ()
    """The ops through which another op's settings are read. They go with it in any case."""
    preparations: Collection[str] = ()
    """The ops that go with an extracted op if all that they use is constant."""
    empties: Collection[str] = ()
    """Those that give a tensor without values, which goes with an op only as its destination."""
    pads: Collection[str] = ()
    """The ops that pad their first operand for a convolution or pool."""
    metadata: Sequence[str] = ()
    """The attributes of a function or module on which the rules of the ops inside depend."""
    generic_attributes: Callable[[TextOp], Mapping[str, bytes] | None] = lambda op: None
    """For an op in a custom syntax that few tools read: its attributes in generic syntax."""


SPELLING = Spelling()
