"""What every reader offers, so that one frontend serves text, ONNX nodes and live xDSL ops.

An op always looks as it would in generic syntax: a reader turns custom syntax into the generic
form's operand order and attribute names, and resolves aliases.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from convir._errors import Place

Span: TypeAlias = tuple[int, int]
"""Start and end, as byte offsets into a module's text."""


class Quantization(NamedTuple):
    """The parameters of a `!quant.uniform` element type."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None = None
    """The axis that has one scale for each index; None if one scale serves the whole tensor."""
    expressed: str = "f32"
    limits: tuple[int, int] | None = None
    """The storage range, where it is narrower than the storage type's."""


class Type(NamedTuple):
    kind: Literal["tensor", "memref", "scalar", "none", "other"]
    """A dialect's own tensors are tensors too."""
    shape: tuple[int | None, ...] | None = None
    """None if unranked. An unknown size is None."""
    element: str | None = None
    """As MLIR's builtin types spell it, with `si8` as `i8`; the storage type if quantised."""
    quantization: Quantization | None = None
    text: str = ""
    is_mutable: bool = False
    """An op may write to a value of this type, as to a memref."""


DATA_KINDS = ("tensor", "memref", "scalar")
"""The kinds of type that hold numbers."""


class Dense(Protocol):
    """Constant tensor data, decoded only on demand."""

    @property
    def type(self) -> Type: ...

    @property
    def is_splat(self) -> bool: ...

    def numbers(self) -> Sequence[int | float] | None:
        """The values in row-major order, a splat's once; None if the data is elided."""
        ...

    def raw(self) -> bytes | memoryview | None:
        """The same as little-endian bytes, an `i1` taking one."""
        ...


class SignlessByte(int):
    """A negative `i8` attribute. To an op on unsigned bytes, its bits may mean 256 more."""


class Opaque(NamedTuple):
    """A dialect's own attribute: `#stablehlo.conv<body>`, or `#ttir<body>`."""

    name: str
    body: str


Attribute: TypeAlias = (
    bool | int | float | str | Type | Opaque | Dense | list["Attribute"] | dict[str, "Attribute"]
)
"""Both `[...]` and `array<...>` are lists. A unit attribute is True, a symbol its name."""


class Position(NamedTuple):
    """Where an op stands, for people."""

    line: int | None = None
    column: int | None = None
    node: str | None = None
    """The ONNX node's name."""
    origin: str | None = None
    """The user's own source line or layer name, from `loc(...)`."""
    excerpt: str | None = None
    """A short, printable part of the op's line, without weights."""
    caret: int = 0
    """Where the op starts in the excerpt."""


class Value(Protocol):
    """An SSA value. The same value always compares and hashes equal."""

    @property
    def name(self) -> str:
        """With its `%` in MLIR."""
        ...

    @property
    def type(self) -> Type | None:
        """As its definition declares it, if the reader can tell."""
        ...

    @property
    def producer(self) -> "Op | None":
        """None for an argument, and for a value defined outside a fragment."""
        ...

    @property
    def users(self) -> "Sequence[Op]": ...

    @property
    def constant(self) -> Attribute | None:
        """What a constant op of any dialect, or an ONNX initialiser, holds."""
        ...


class Op(Protocol):
    """Properties that decode text raise `ReadError` where it is malformed."""

    @property
    def name(self) -> str:
        """With its dialect. An op that only stands for another has that one's name."""
        ...

    @property
    def operands(self) -> Sequence[Value]: ...

    @property
    def operand_types(self) -> Sequence[Type]:
        """One for each operand, as this op declares them. An absent operand has kind `none`."""
        ...

    @property
    def results(self) -> Sequence[Value]: ...

    @property
    def result_types(self) -> Sequence[Type]: ...

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        """Properties and attributes together, without a dialect's `attribute_prefix`."""
        ...

    @property
    def arguments(self) -> Sequence[Value]:
        """The entry arguments of the op's first region; a function's parameters."""
        ...

    @property
    def signature(self) -> tuple[Sequence[Type], Sequence[Type]] | None:
        """A function's parameter and result types, if it states them apart from its body."""
        ...

    @property
    def has_sure_types(self) -> bool:
        """False in an unknown custom syntax, where it is a guess which type is whose."""
        ...

    @property
    def body(self) -> "Sequence[Op]":
        """The ops directly inside this op's regions, terminators included."""
        ...

    @property
    def has_branches(self) -> bool:
        """One of its regions has several blocks, so `body` is not the order in which ops run."""
        ...

    @property
    def parent(self) -> "Op | None": ...

    @property
    def position(self) -> Position: ...


class Module(Protocol):
    """One file, or one dump of a pass log. An ONNX graph is a `func.func` named `main`."""

    @property
    def file(self) -> str: ...

    @property
    def is_partly_typed(self) -> bool:
        """It may declare only some of its types, and leave the others to inference."""
        ...

    def walk(self) -> Iterable[Op]:
        """Every op, nested ones too, in source order."""
        ...


def is_function(name: str) -> bool:
    """In any dialect."""
    return name.endswith(".func")


def place_of(file: str, position: Position) -> Place:
    return Place(file, position.line, position.column, position.node)
