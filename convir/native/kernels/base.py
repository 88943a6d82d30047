"""What the planner and the engine know of every kernel."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from xdsl.dialects import func

from convir.native.kernels.code import Code
from convir.native.kernels.walks import Walk


class Kernel(ABC):
    """A frozen description of a function. Equal kernels are compiled once.

    The function takes a launch's buffers and parameters, and then a range of tasks. Tasks write
    separate results, and each result is the same however the tasks are shared out.
    """

    NAME: ClassVar[str]
    VECTORISED: ClassVar[bool] = True
    """Otherwise LLVM's optimiser has to do it."""

    @property
    @abstractmethod
    def tasks(self) -> int: ...

    @property
    @abstractmethod
    def cycles(self) -> float:
        """An estimate for one launch on one core."""

    @abstractmethod
    def function(self, name: str) -> func.FuncOp: ...

    @property
    def grain(self) -> int:
        """So many tasks share some work, which each stretch of them repeats."""
        return 1

    @property
    def walk(self) -> Walk | None:
        """How it goes through its result, if that is in the order of the pixels."""
        return None

    def describe(self) -> str:
        return self.NAME


class WrittenKernel(Kernel):
    """One that is written in the vocabulary of `Code`."""

    @abstractmethod
    def write(self, code: Code) -> None: ...

    def function(self, name: str) -> func.FuncOp:
        code = Code()
        self.write(code)
        return code.function(name)
