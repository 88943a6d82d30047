"""The values and ops of a model file, in the form of the readers' protocol."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

from convir.readers.protocol import Attribute, Position, Quantization, Type
from convir.shapes.findings import show_size
from convir.shapes.layout import Shape

ABSENT = Type("none", text="none")

_EXCERPT_LENGTH = 100


class _Weight(Protocol):
    def hold(self) -> None: ...


def tensor_type(
    shape: Shape | None, element: str | None, quantization: Quantization | None = None
) -> Type:
    sizes = "*x" if shape is None else "".join(f"{show_size(size)}x" for size in shape)
    text = _quantized(element or "?", quantization) if quantization else element or "?"
    return Type("tensor", shape, element, quantization, f"tensor<{sizes}{text}>")


def _quantized(storage: str, how: Quantization) -> str:
    pairs = ",".join(f"{scale:.16e}:{point}" for scale, point in zip(how.scales, how.zero_points))
    parameters = f", {pairs}" if how.axis is None else f":{how.axis}, {{{pairs}}}"
    return f"!quant.uniform<{storage.replace('ui', 'u')}:{how.expressed}{parameters}>"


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

    def use(self, operands: list[Edge]) -> None:
        self.operands, self.operand_types = operands, [edge.type for edge in operands]
        for edge in operands:
            edge.users.append(self)

    def give(self, results: list[Edge]) -> None:
        self.results, self.result_types = results, [edge.type for edge in results]
        for edge in results:
            edge.producer = self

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

    def __init__(self, file: str, functions: list[GraphOp], held: Sequence[_Weight] = ()) -> None:
        """`held` are the weights whose data may lie in what can change."""
        self.file = file
        self.functions = functions
        self._tensors = held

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
