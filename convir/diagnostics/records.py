"""What a check found, as data. The fields have the names of the JSON report's keys."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from convir._errors import ConvirError, Place, ReadError
from convir.readers.protocol import Position, place_of
from convir.shapes.conv import Conv
from convir.shapes.findings import Cause, Finding
from convir.shapes.layout import Shape, Size

if TYPE_CHECKING:
    from convir.shapes.layer import Layer

Status: TypeAlias = Literal["ok", "partial", "unchecked", "warning", "error"]

STATUSES: tuple[Status, ...] = ("ok", "partial", "unchecked", "warning", "error")
"""From best to worst."""

MALFORMED = "malformed-op"
PARTLY_READ = "partly-read"
UNCHECKED = "unchecked"
UNREADABLE = "unreadable"


class Blame(NamedTuple):
    """An earlier op at which two sizes parted."""

    op: str
    line: int | None
    column: int | None
    node: str | None
    message: str


class Diagnostic(NamedTuple):
    code: str
    severity: Literal["error", "warning"]
    message: str
    file: str
    position: Position = Position()
    details: tuple[str, ...] = ()
    """The arithmetic, a line each."""
    causes: tuple[Cause, ...] = ()
    """Best first."""
    notes: tuple[str, ...] = ()
    """In a pass log, where a fault outside the convolutions and pools first appears."""
    first_bad_pass: str | None = None
    blame: tuple[Blame, ...] = ()
    """Likeliest first."""

    @classmethod
    def of(cls, finding: Finding, op: str, file: str, position: Position) -> "Diagnostic":
        message = f"'{op}' {finding.message}"
        return cls(
            finding.code, finding.severity, message, file, position, finding.details, finding.causes
        )

    @classmethod
    def of_error(cls, error: ConvirError, file: str, code: str = UNREADABLE) -> "Diagnostic":
        """For an error that was met in this file."""
        if error.place is None or error.place.file != file:
            return cls(code, "error", str(error), file)
        return cls(code, "error", error.message, file, Position(*error.place[1:]))

    @property
    def place(self) -> Place:
        return place_of(self.file, self.position)


class OpReport(NamedTuple):
    """One convolution or pool."""

    file: str
    position: Position
    op: str
    kind: Literal["conv", "pool"]
    status: Status
    declared: Shape | None = None
    inferred: Shape | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    reason: str | None = None
    """Why nothing could be checked."""
    notes: tuple[str, ...] = ()
    """What was assumed, and in a pass log where the fault first appears."""
    first_bad_pass: str | None = None
    conv: Conv | None = None
    """Private. What the layer's keys are derived from, once somebody asks."""

    @property
    def line(self) -> int | None:
        return self.position.line

    @property
    def column(self) -> int | None:
        return self.position.column

    @property
    def node(self) -> str | None:
        return self.position.node

    @property
    def input(self) -> Shape | None:
        return self.conv.input if self.conv else None

    @property
    def filter(self) -> Shape | None:
        return self.conv.filter if self.conv else None

    @property
    def layout(self) -> str | None:
        return str(self.conv.input_layout) if self.conv else None

    @property
    def filter_layout(self) -> str | None:
        return str(self.conv.filter_layout) if self.conv and self.conv.filter_layout else None

    @property
    def transposed(self) -> bool | None:
        return self.conv.direction != "forward" if self.conv else None

    @property
    def kernel(self) -> Shape | None:
        return _layer(self.conv).kernel if self.conv else None

    @property
    def strides(self) -> Shape | None:
        return tuple(window.stride for window in self.conv.windows) if self.conv else None

    @property
    def dilations(self) -> Shape | None:
        return tuple(window.dilation for window in self.conv.windows) if self.conv else None

    @property
    def input_dilations(self) -> Shape | None:
        return tuple(window.input_dilation for window in self.conv.windows) if self.conv else None

    @property
    def padding(self) -> tuple[tuple[Size, Size], ...] | None:
        return _layer(self.conv).padding if self.conv else None

    @property
    def groups(self) -> Size:
        return _layer(self.conv).groups if self.conv else None

    @property
    def multiply_adds(self) -> Size:
        if self.kind == "pool":
            return 0
        return _layer(self.conv).multiply_adds if self.conv else None


def _layer(conv: Conv) -> "Layer":
    from convir.shapes.layer import layer_of

    return layer_of(conv)


class Records:
    """All that a check has found, as the renderers take it."""

    __slots__ = (
        "allow",
        "character_columns",
        "diagnostics",
        "dumps",
        "file_order",
        "ops",
        "other_ops",
        "strict",
    )

    def __init__(
        self,
        ops: Iterable[OpReport] = (),
        diagnostics: Iterable[Diagnostic] = (),
        *,
        strict: bool = False,
        allow: Collection[str] = (),
        dumps: int = 0,
    ) -> None:
        self.ops = list(ops)
        """Every convolution and pool, in source order."""
        self.diagnostics = list(diagnostics)
        """The faults outside them."""
        self.strict = strict
        self.allow = allow
        """The codes that were turned off."""
        self.dumps = dumps
        """How many dumps of pass logs were read."""
        self.file_order: dict[str, int] = {}
        """Ranks the files of a folder of dumps by their passes."""
        self.character_columns: dict[tuple[str, int, int], int] = {}
        """For the file, line and column of a message, that column in characters and not bytes."""
        self.other_ops: dict[str, Any] = {"checked": 0, "unknown": {}}
        """How many of the remaining ops were held against a rule, and how many of each name not."""

    @property
    def ok(self) -> bool:
        """No error. If strict, also no warning and no unchecked op, and at least one op."""
        if not self.strict:
            return all(found.severity != "error" for found in every_diagnostic(self))
        accepted = {"ok", "partial"} | ({UNCHECKED} & set(self.allow))
        passed = all(op.status in accepted for op in self.ops)
        return passed and bool(self.ops) and not self.diagnostics

    @property
    def summary(self) -> dict[str, int]:
        """How many ops were found, and how many have each status."""
        statuses = [op.status for op in self.ops]
        return {"found": len(statuses), **{status: statuses.count(status) for status in STATUSES}}

    @property
    def first_bad_pass(self) -> str | None:
        """In a pass log, the pass after which the first error appears, or else the first warning.

        None if there is none, or if the input already had it.
        """
        for status in ("error", "warning"):
            ops = [op for op in self.ops if op.status == status][:1]
            others = [found for found in self.diagnostics if found.severity == status]
            if faults := [*ops, *(found for found in others if found.notes)]:
                order = self.file_order.get
                first = min(faults, key=lambda one: (order(one.file, 0), one.position.line or 0))
                return first.first_bad_pass
        return None


def count_others(report: Records, checked: int, unknown: Iterable[tuple[str, int]] = ()) -> None:
    counts = report.other_ops
    counts["checked"] += checked
    for name, count in unknown:
        counts["unknown"][name] = counts["unknown"].get(name, 0) + count


def every_diagnostic(report: Records) -> Iterator[Diagnostic]:
    for op in report.ops:
        yield from op.diagnostics
    yield from report.diagnostics


def require_readable(report: Records) -> None:
    """Raises ReadError where the report says that a file cannot be read."""
    for found in report.diagnostics:
        if found.code == UNREADABLE:
            raise ReadError(found.message, place=found.place)
