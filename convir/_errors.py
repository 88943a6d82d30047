"""The errors that convir raises on purpose. Anything else is a bug in convir."""

from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int | None = None
    column: int | None = None
    node: str | None = None
    """The ONNX node's name."""

    def __str__(self) -> str:
        if self.line is not None:
            return f"{self.file}:{self.line}:{self.column}"
        return f"{self.file}: node {self.node[:80]!a}" if self.node else self.file


class ConvirError(Exception):
    """The base of every error that convir raises. As text it starts with its place."""

    is_report = False
    """The message is whole diagnostics, each of which has its own place and severity."""
    advice = ""
    """A further line that only a command prints, since it names flags."""

    def __init__(self, *args: object, place: Place | None = None, code: str | None = None) -> None:
        super().__init__(*args)
        self.place, self.code = place, code

    @property
    def message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return (
            self.message
            if self.place is None or self.is_report
            else f"{self.place}: {self.message}"
        )


class ReadError(ConvirError):
    """A file cannot be read or written, is malformed, or passes a limit."""


class ShapeError(ConvirError):
    """The program has a fault, or the arrays given to it do not fit."""


class UnsupportedError(ConvirError):
    """The program may be right, but convir cannot run it."""


class UnboundSizes(UnsupportedError):
    """The program can be run once the sizes of its inputs are known."""

    def __init__(self, *args: object, place: Place | None = None, code: str | None = None) -> None:
        usual = "it needs sizes that are known only once the inputs are"
        super().__init__(*(args or (usual,)), place=place, code=code)
