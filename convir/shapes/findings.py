"""What a rule found, before anybody knows where the op stands or how to print it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from convir._errors import ShapeError
from convir.shapes.layout import Shape, Size


class Cause(NamedTuple):
    """A likely mistake of the producer."""

    id: str
    message: str


class Finding(NamedTuple):
    code: str
    message: str
    """Reads on from the op's name: "declares 1x3 but computes 1x4"."""
    details: tuple[str, ...] = ()
    """The arithmetic, a line each."""
    severity: Literal["error", "warning"] = "error"
    causes: tuple[Cause, ...] = ()
    subject: str | None = None
    """Of an attribute's fault: the quantity. One that is wrong on several axes is one fault."""


class RuleError(ShapeError):
    """A fault from which no result follows."""

    def __init__(self, code: str, message: str, *details: str) -> None:
        super().__init__(f"the op {message}", code=code)
        self.finding = Finding(code, message, details)
        self.term: object = None
        """The `Term` that was being made, if its inputs broke its rule."""

    def __reduce__(self) -> tuple[object, ...]:
        return RuleError, (*self.finding[:2], *self.finding.details), self.__dict__


def describe(name: str, finding: Finding) -> str:
    """A finding as the text of an exception."""
    causes = (f"likely cause [{cause.id}]: {cause.message}" for cause in finding.causes)
    return "\n  ".join((f"'{name}' {finding.message} [{finding.code}]", *finding.details, *causes))


def show_size(size: Size) -> str:
    return "?" if size is None else str(size)


def show_shape(shape: Shape | None) -> str:
    if shape is None:
        return "an unranked tensor"
    return "x".join(map(show_size, shape)) or "a scalar"


def show_choices(choices: Iterable[object]) -> str:
    """ "a, b or c"."""
    *others, last = map(str, choices)
    return f"{', '.join(others)} or {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
