"""The values and ops of an ONNX model, in the form of the readers' protocol."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from convir.readers.protocol import Attribute, Position, Type

if TYPE_CHECKING:
    from convir.readers.onnx.tensors import Tensor

_EXCERPT_LENGTH = 100


class Edge:
    """A named tensor, or an optional operand that is left out."""

    __slots__ = ("constant", "name", "producer", "type", "users")

    def __init__(self, name: str, type_: Type, constant: Attribute | None = None) -> None:
        self.name = name
        self.type = type_
        """As far as the file declares it."""
        self.constant = constant
        self.producer: GraphOp | None = None
        self.users: list[GraphOp] = []


class GraphOp:
    """A node; or a graph or a function, as a `func.func`."""

    has_branches = False
    has_sure_types = True
    signature = None

    def __init__(self, name: str, label: str | None, parent: GraphOp | None) -> None:
        self.name = name
        self.label = label
        self.parent = parent
        self.operands: list[Edge] = []
        self.operand_types: list[Type] = []
        self.results: list[Edge] = []
        self.result_types: list[Type] = []
        self.attributes: dict[str, Attribute] = {}
        self.arguments: list[Edge] = []
        self.body: list[GraphOp] = []
        self.domain = ""
        self.op_type = ""

    @property
    def position(self) -> Position:
        results, operands = (
            ", ".join(edge.name for edge in edges[:9]) for edges in (self.results, self.operands)
        )
        head = f"{_printable(results, _EXCERPT_LENGTH // 3)} = " if results else ""
        call = _printable(f"{self.op_type or self.name}({operands})", _EXCERPT_LENGTH - len(head))
        return Position(node=self.label, excerpt=head + call, caret=len(head))


class Model:
    is_partly_typed = True

    def __init__(self, file: str, functions: list[GraphOp], tensors: list[Tensor]) -> None:
        self.file = file
        self.functions = functions
        self._tensors = tensors

    def hold_weights(self) -> None:
        for tensor in self._tensors:
            tensor.hold()

    def walk(self) -> Iterator[GraphOp]:
        pending = self.functions[::-1]
        while pending:
            node = pending.pop()
            yield node
            pending += node.body[::-1]


def _printable(text: str, length: int) -> str:
    short = text if len(text) <= length else text[: length - 1] + "…"
    if short.isprintable():
        return short
    return "".join(character if character.isprintable() else "?" for character in short)
