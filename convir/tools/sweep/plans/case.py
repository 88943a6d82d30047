"""A case, as users get it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from convir.dialect.constants import Array


class Case(ABC):
    """One small program, with its inputs and the right outputs."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Its number and its features, fit for a file's name or a pytest id."""

    @property
    @abstractmethod
    def source(self) -> Any:
        """MLIR text, or for the dialect `onnx` a `ModelProto`."""

    @property
    @abstractmethod
    def inputs(self) -> tuple[Array, ...]:
        """In the order of the program's arguments."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[Array, ...] | None:
        """None if the program is invalid, and must be refused."""

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Case {self.name}>"
