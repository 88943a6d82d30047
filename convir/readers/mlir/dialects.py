"""What a reader is told about a dialect. Each folder of `frontends` may have a `syntax.py`.

A dialect without one is still read: generic syntax wholly, and custom syntax as far as it is plain.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from convir.readers.mlir.cursor import Cursor
from convir.readers.protocol import Attribute, Op, Quantization, Type

ReadElement: TypeAlias = Callable[[Cursor], tuple[str, Quantization | None]]


class Syntax(NamedTuple):
    forms: Mapping[str, Any] = {}
    """The `Form` of a custom syntax, by an op's name, or else `dialect.group.*` or `dialect.*`."""
    types: Mapping[str, Callable[[Cursor | None, ReadElement], Type]] = {}
    """Decodes the inside of a type's angle brackets, by its name without its `!`."""
    constants: Mapping[str, Callable[[Op], Attribute | None]] = {}
    """What an op or a global holds. An op named `const` or `constant` needs no row."""
    loads: Mapping[str, str] = {}
    """For an op that loads a global, the attribute that names it."""
    callees: Mapping[str, str] = {}
    """For a call, the attribute that names its function, if that is not `callee`."""
    functions: Collection[str] = ("func.func",)
    """The ops that can be called and run."""
    operators: Mapping[str, str] = {}
    """For an op that stands for any other, the attribute with that op's name."""
    attribute_prefix: str = ""
    """A `dialect.word.` that is dropped from the names of attributes."""
    control_results: Mapping[str, int] = {}
    """For an op that `wraps` another, how many results it adds to that op's."""
    has_region_headers: bool = False
    """Its forms give the arguments of a block that has no label."""
    initializers: Mapping[str, Callable[[Op], Op | None]] = {}
    """For a global without a value: the op that stores its first operand there, once."""
    openers: Mapping[str, Callable[[Op], Type]] = {}
    """For an op that takes the tensor out of a handle, the type of that tensor."""
    yields: Mapping[str, Collection[str]] = {}
    """For the last op of a region, the ops around it whose results are just its operands."""


Dialects: TypeAlias = Callable[[str], Syntax]
"""Gives the syntax of the dialect that an op, a type or an attribute is named after."""

UNKNOWN_DIALECT = Syntax()


def no_dialects(name: str) -> Syntax:
    return UNKNOWN_DIALECT


def first_of(*names: str) -> Callable[[Op], Attribute | None]:
    """For a constant that keeps its value in one of these attributes."""
    return lambda op: next((op.attributes[name] for name in names if name in op.attributes), None)


VALUE = first_of("value", "values")


def own_name(attribute: str, dialects: Dialects) -> str:
    if attribute.count(".") < 2:  # A plain `dialect.name` is no reason to load that dialect.
        return attribute
    return attribute.removeprefix(dialects(attribute).attribute_prefix)


def constant_of(
    op: Op, dialects: Dialects, named_by: Callable[[Op], Sequence[Op]]
) -> Attribute | None:
    """`named_by` finds the global that an op loads."""
    name = op.name
    syntax = dialects(name)
    if name in syntax.loads:
        found = named_by(op)
        value_of = dialects(found[0].name).constants.get(found[0].name) if len(found) == 1 else None
        return value_of(found[0]) if value_of else None
    if name in syntax.constants:
        return syntax.constants[name](op)
    return VALUE(op) if name.rpartition(".")[2].lower() in ("const", "constant") else None
