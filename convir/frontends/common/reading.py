"""What a frontend makes of one op."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from convir.frontends.common.fields import Field, ModeField
from convir.readers.protocol import Op
from convir.shapes.conv import Conv
from convir.shapes.findings import Finding, counted, show_choices, show_shape
from convir.shapes.layout import Shape, agree

if TYPE_CHECKING:
    from convir.shapes.gradients import Gradient

Kind: TypeAlias = Literal["conv", "pool"]

Role: TypeAlias = Literal["input", "filter", "bias", "destination"]


class Reading(NamedTuple):
    conv: Conv | None
    """None if a finding or `unchecked` says why there is none."""
    findings: tuple[Finding, ...] = ()
    """Of the dialect's own rules. The rules of `shapes` run afterwards."""
    fields: tuple[Field | ModeField, ...] = ()
    operands: Mapping[Role, int] = {}
    """Which operand plays each role. An absent one is left out."""
    unchecked: str | None = None
    """Why nothing could be checked."""
    tolerated: frozenset[str] = frozenset()
    """Codes that this spelling of the op accepts, and that are therefore only warnings."""
    notes: tuple[str, ...] = ()
    """What was assumed, such as the version of a rule."""
    gradient: "Gradient | None" = None
    """If the op is a gradient. `conv` is then its forward op."""


class WindowReader(NamedTuple):
    kind: Kind
    read: Callable[[Op], Reading]


class WindowsByDialect(Mapping[str, WindowReader]):
    """The `WINDOWS` of a folder that has a module for each dialect, loaded when it is asked for."""

    def __init__(self, package: str, *dialects: str) -> None:
        self._modules = {dialect: f"{package}.{dialect}" for dialect in dialects}

    def __getitem__(self, name: str) -> WindowReader:
        return import_module(self._modules[name.partition(".")[0]]).WINDOWS[name]

    def __iter__(self) -> Iterator[str]:
        return (name for module in self._modules.values() for name in import_module(module).WINDOWS)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def wrong_operand_count(op: Op, *counts: int) -> Reading | None:
    """The whole reading of an op that has none of these operand counts."""
    if len(op.operand_types) in counts:
        return None
    message = f"has {counted(len(op.operand_types), 'operand')}, but needs {show_choices(counts)}"
    return Reading(None, (Finding("operand-count", message),))


def wrong_result_count(op: Op, count: int) -> Reading | None:
    """The whole reading of an op that has another number of results."""
    if len(op.result_types) == count:
        return None
    message = f"has {counted(len(op.result_types), 'result')}, but needs {count}"
    return Reading(None, (Finding("operand-count", message),))


def declared_shape(op: Op) -> Shape | None:
    return op.result_types[0].shape if op.result_types else None


def check_destination(op: Op, operand: int | None, result: int = 0) -> list[Finding]:
    if operand is None or result >= len(op.result_types):
        return []
    own, declared = op.operand_types[operand].shape, op.result_types[result].shape
    if own is None or declared is None or agree(own, declared):
        return []
    message = f"has a destination of {show_shape(own)}, but declares {show_shape(declared)}"
    return [Finding("destination", message)]


Described: TypeAlias = Mapping[str, WindowReader]
"""The user's own ops, by name."""
