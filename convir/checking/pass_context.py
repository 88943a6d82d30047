"""What a pipeline tells convir's passes beyond the module, and what they tell it back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from convir.checking.module import Rules
from convir.checking.source import check_read
from convir.checking.structure import check_live, check_parsed
from convir.diagnostics.logged import log_note
from convir.diagnostics.report import Report
from convir.dialect.text.parser import Parsed
from convir.readers.mlir.module import TextModule
from convir.readers.protocol import Module


@dataclass
class PassContext(Context):
    rules: Rules = field(default_factory=Rules)
    verifies: bool = True
    """False where convir has built the module itself, from a source that it has checked."""
    text: TextModule | None = None
    """The input, for the excerpts."""
    parsed: Parsed | None = None
    """Until a pass may have changed the module."""
    unimported: Module | None = None
    """An input that xDSL does not hold. The module is empty until that is imported."""
    report: Report = field(default_factory=Report)
    """The input's warnings, or the faults that stopped a pass."""
    note: Callable[[str], None] = log_note

    @staticmethod
    def of(context: Context) -> PassContext:
        """Another driver's, such as that of `xdsl-opt`, gives the defaults."""
        return context if isinstance(context, PassContext) else PassContext()

    def check(self, module: ModuleOp, rules: Rules) -> Report:
        if self.unimported is not None:
            return check_read(self.unimported, rules)
        if self.parsed is not None:
            return check_parsed(self.parsed, rules)
        return check_live(module, rules, self.text)
