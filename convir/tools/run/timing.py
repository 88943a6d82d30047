"""`convir run --time`: each kernel's time, beside the user's ops that it computes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple, cast

from xdsl.ir import Operation, SSAValue

from convir._cpus import usable_cpus
from convir.diagnostics.escaping import printable
from convir.dialect.constants import Array
from convir.dialect.elements import element_of, static_shape
from convir.dialect.ops.convolution import ConvolutionOp
from convir.dialect.ops.reduction import MatmulOp
from convir.dialect.xdsl_private import without_implicit_builder
from convir.native.peak import Peak
from convir.native.planning.plan import Launch, Plan
from convir.native.program import NativeProgram
from convir.native.stopwatch import Stopwatch
from convir.native.target import find_target
from convir.readers.protocol import Op
from convir.shapes.findings import counted, show_shape
from convir.tools.run.compile import build
from convir.tools.run.duration import announce
from convir.tools.run.kernel import Executable, Kernel, run_once
from convir.tools.run.options import Options
from convir.tools.run.origins import Origins
from convir.tools.run.program import Program

_LONGEST_NAME = 80


class _Row(NamedTuple):
    """The launches of one kind of kernel for one op, such as the phases of a transposed one."""

    kind: str
    schedule: str
    result: str
    sources: Sequence[Op]
    seconds: float
    multiply_adds: float


class Timing:
    """Compiles a program for its inputs, and runs it many times."""

    def __init__(self, program: Program, inputs: Sequence[Array], options: Options) -> None:
        self._program, self._options = program, options
        self._threads = min(options.threads, usable_cpus())
        peak = Peak(self._threads, options.target)
        before = peak.measure()
        self.results, self.notes = run_once(Kernel(program.parameters, self._compiled), inputs)
        self._peak = max(before, peak.measure())

    def _compiled(self, shapes: Sequence[tuple[int, ...]]) -> Executable:
        imported, plans = self._program.imported(shapes), list[Plan]()
        self._origins = Origins(imported)
        with without_implicit_builder():
            built = build(imported.module, self._options._replace(planned=plans.append))
        self._launches = plans[0].launches
        self._watch = Stopwatch(cast(NativeProgram, built.run), self._threads)
        announce(4 * built.seconds)
        return built._replace(run=self._watch, notes=imported.notes)

    def lines(self) -> Iterator[str]:
        rows = self._rows()
        total = sum(row.seconds for row in rows)

        def figures(some: Sequence[_Row], seconds: float | None = None) -> list[str]:
            spent = seconds or sum(row.seconds for row in some)
            work = 2 * sum(row.multiply_adds for row in some)
            share = f"{spent / total:.1%}" if total and not seconds else ""
            return [
                f"{spent * 1e6:,.1f}",
                share,
                f"{work / spent / self._peak:.0%}" if work else "",
            ]

        heads = ["time, us", "of all", "of peak"]
        table = [[*figures([row]), row.schedule, row.result, _named(row.sources)] for row in rows]
        yield from _aligned([[*heads, "schedule", "result", "ops"], *table])
        kinds = [[row for row in rows if row.kind == kind] for kind in {row.kind for row in rows}]
        kinds.sort(key=lambda own: -sum(row.seconds for row in own))
        table = [[*figures(own), own[0].kind, counted(len(own), "kernel")] for own in kinds]
        table.append([*figures(rows), "total", counted(len(rows), "kernel")])
        table.append([*figures(rows, self._watch.whole), "a whole call", ""])
        yield ""
        yield from _aligned([[*heads, "kind", ""], *table])
        yield ""
        yield (
            f"The least of {self._watch.rounds} warm runs on {counted(self._threads, 'thread')}, "
            f"for {find_target(self._options.target).name}. "
            f"The measured peak is {self._peak / 1e9:.0f} GFLOP/s in f32."
        )

    def _rows(self) -> list[_Row]:
        groups: dict[object, list[tuple[Launch, float]]] = {}
        for launch, seconds in zip(self._launches, self._watch.steps):
            groups.setdefault((launch.ops, launch.kernel.NAME), []).append((launch, seconds))
        finishing = {op: launch for launch in self._launches for op in launch.ops}
        sources = self._origins.of([group[0][0].ops for group in groups.values()])
        rows: list[_Row] = []
        for group, own in zip(groups.values(), sources):
            last = group[-1][0]
            # The launches before an op's last kind only prepare its operands.
            done = [op for op in last.ops if finishing[op] is last]
            schedules = dict.fromkeys(launch.kernel.describe() for launch, _ in group)
            if last.stretch is None and last.output.first:
                schedules = ["a copy of the rows kept for the next band"]
            shown = _type_of(done[-1].results[0]) if done else ""
            seconds = sum(seconds for _, seconds in group)
            work = sum(_multiply_adds(inner) for op in done for inner in op.walk())
            rows.append(_Row(last.kernel.NAME, "; ".join(schedules), shown, own, seconds, work))
        return rows


def _type_of(value: SSAValue) -> str:
    return f"{show_shape(static_shape(value))} {element_of(value).name}".strip()


def _multiply_adds(op: Operation) -> float:
    """Of the plain algorithm, with padding but without the zeros inside a dilated input."""
    if isinstance(op, MatmulOp):
        return static_shape(op.lhs)[-1] * prod(static_shape(op.result))
    if not isinstance(op, ConvolutionOp):
        return 0
    geometry = op.geometry
    axes = (axis.as_forward() if geometry.transposed else axis for axis in geometry.axes)
    taps = prod(axis.kernel / axis.input_dilation for axis in axes)
    return geometry.input_channels // geometry.groups * taps * prod(static_shape(op.result))


def _named(sources: Sequence[Op]) -> str:
    def name(op: Op) -> str:
        position = op.position
        if position.line is not None:
            return f"{op.name} (line {position.line})"
        node = position.node or next((value.name for value in op.results), "")
        return f"{op.name} ({node[:_LONGEST_NAME]})"

    return printable(", ".join(own for own, _ in groupby(map(name, sources))))


def _aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first three columns are numbers."""
    widths = [max(map(len, column)) for column in zip(*table)]
    for row in table:
        cells = enumerate(zip(row, widths))
        padded = (cell.rjust(width) if at < 3 else cell.ljust(width) for at, (cell, width) in cells)
        yield "  ".join(padded).rstrip()
