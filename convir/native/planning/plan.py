"""What the planner decides: kernels, the buffers between them, and their order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from xdsl.ir import Attribute, Operation

from convir.dialect.elements import Element
from convir.native.kernels.base import Kernel

_BRIEF_CYCLES = 1e8
"""Over in a few hundredths of a second, and yet hundreds of times the cost of a thread."""

COMPILING_CYCLES = 1e8
"""About what it takes to write and compile one kernel."""


@dataclass(eq=False)
class Buffer:
    element: Element
    shape: tuple[int, ...]
    data: Attribute | None = None
    """A constant's `dense` attribute."""
    first: int = 0
    """A window holds a tensor's elements from this one on. Kernels index it as the whole."""

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.element.bits // 8


class Launch(NamedTuple):
    """A kernel, run on all its tasks or on a `stretch` of them."""

    kernel: Kernel
    inputs: tuple[Buffer, ...]
    output: Buffer
    """Several launches may each fill a part of it."""
    parameters: tuple[int, ...] = ()
    ops: tuple[Operation, ...] = ()
    """Those that it computes, or prepares an operand for."""
    stretch: range | None = None

    @property
    def tasks(self) -> range:
        return range(self.kernel.tasks) if self.stretch is None else self.stretch

    @property
    def share(self) -> float:
        """Of the kernel's work."""
        return 1 if self.stretch is None else len(self.stretch) / self.kernel.tasks

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return (*self.inputs, self.output)


@dataclass
class Plan:
    inputs: list[Buffer]
    outputs: list[Buffer]
    setup: list[Launch] = field(default_factory=list[Launch])
    """Launches that read only constants, such as the packing of weights, and so run once."""
    launches: list[Launch] = field(default_factory=list[Launch])


def are_brief(launches: Iterable[Launch]) -> bool:
    return sum(map(_cycles, launches)) < _BRIEF_CYCLES


def pauses(launches: Sequence[Launch]) -> list[int]:
    """The launches that start a new brief part. There are none if one alone is not brief."""
    found, spent = list[int](), 0.0
    for at, cycles in enumerate(map(_cycles, launches)):
        if cycles >= _BRIEF_CYCLES:
            return []
        if (spent := spent + cycles) >= _BRIEF_CYCLES:
            found.append(at)
            spent = cycles
    return found


def _cycles(launch: Launch) -> float:
    """A byte counts as a cycle, since the estimates know little of cache misses."""
    return (launch.kernel.cycles + sum(each.bytes for each in launch.buffers)) * launch.share
