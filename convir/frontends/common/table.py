"""The rows of a dialect's table of ops."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.reading import WindowReader
from convir.shapes.findings import Finding
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term

Read: TypeAlias = Callable[[Node], Term | list[Term]]
"""Gives a term for each result. An op that writes to a buffer has one for that buffer."""

PLAIN = "plain"


class Row(NamedTuple):
    read: Read | None = None
    operands: Collection[int] | None = None
    """How many the op may have."""
    values: str | None = PLAIN
    """How it runs. PLAIN builds its term, and None says that it cannot run.

    Any other is `module.function` in the dialect's package `values`, which takes the `Context` and
    the `Node`. The term then needs to say no more than the shape and the axes' sources.
    """
    folds: bool = False
    """Though the row is not PLAIN, its term gives the op's values on small constants."""
    window: WindowReader | None = None
    """For a convolution or pool. Without `read`, each result has the shape that this gives."""
    role: Literal["call", "return", "yield"] | None = None
    """For an op that only passes values on. A `yield` hands them to the op around it."""
    body: Literal["runs", "chosen"] | None = None
    """Its one region runs once, or its first operand is the condition for the first of two."""
    refines: bool = False
    """Of a call or a return: its types need only agree with the signature's, and may know more."""

    @property
    def runs(self) -> bool:
        return self.values is not None or self.folds or self.body == "runs"


def elementwise(
    function: str,
    count: int = 1,
    *,
    values: str | None = PLAIN,
    element: str | None = None,
    broadcasts: bool = True,
) -> Row:
    """An op that applies a function to all its `count` operands."""
    rule = Elementwise(function, (), broadcasts)

    def read(node: Node) -> Term:
        first, *others = node.inputs()
        term = first.then(rule, *others, element=element)
        return term._replace(element=others[0].element) if function == "select" else term

    return Row(read, (count,), values, folds=bool(function))


def shape_only(names: str, broadcasts: bool = True, element: str | None = None) -> dict[str, Row]:
    """Rows for elementwise ops that convir cannot run. Operands that are no tensors have no say."""

    def read(node: Node) -> Term:
        tensors: Sequence[Term] = node.tensors() or [node.input()]
        return tensors[0].then(Elementwise("", (), broadcasts), *tensors[1:], element=element)

    return dict.fromkeys(names.split(), Row(read, values=None))


def of_one_element(row: Row, start: int = 0, stop: int | None = None) -> Row:
    """For an op that converts none of these operands. A quantised one has no say."""

    def read(node: Node) -> Term | list[Term]:
        given = filter(node.has, range(len(node.operands))[start:stop])
        elements = dict.fromkeys(node.input(at).element for at in given)
        plain = [element for element in elements if element and not element.startswith("!")]
        if len(plain) > 1:
            message = f"has operands of {plain[0]} and {plain[1]}, but needs one element type"
            node.findings.append(Finding("element-type", message))
        assert row.read is not None
        return row.read(node)

    return row._replace(read=read)


def like_input(node: Node) -> Term:
    """For an op whose result has the type of its first operand, whatever else it takes."""
    return node.input().then(Elementwise())


def no_tensor(node: Node) -> list[Term]:
    """For an op that gives none, such as one that frees its operand."""
    return []


def holder(body: Literal["runs", "chosen"]) -> Row:
    """For an op whose results are what its body yields."""

    def read(node: Node) -> Term:
        raise UnsupportedError("only its body tells its results")

    return Row(read, values=None, body=body)


def window_rows(
    readers: Mapping[str, WindowReader], values: Callable[[str], str | None]
) -> dict[str, Row]:
    """`values` gives that field for the name of each."""
    return {name: Row(window=reader, values=values(name)) for name, reader in readers.items()}


IDENTITY = elementwise("identity")
"""For an op that changes at most its operand's type, layout in memory, or device."""
