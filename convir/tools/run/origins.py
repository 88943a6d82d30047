"""Which of the user's ops each kernel computes, after the passes have folded and fused them.

1. Before the passes, each op's location gets the number of its source op. A pattern hands that on
   to the ops that it makes, and a fused op holds its members.
2. A source op whose number reaches no kernel was folded into what reads it, or needs no work, as a
   reshape does. It is counted with its readers. One that depends on no input is left out.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ArrayAttr, FusedLoc, IntAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from convir.dialect.functions import entry_function
from convir.importer.module import Imported
from convir.readers.protocol import Op


class Origins:
    def __init__(self, imported: Imported) -> None:
        """Marks the module's ops."""
        self._sources = [step.source for step in imported.steps]
        numbers = {op: at for at, step in enumerate(imported.steps) for op in step.ops}
        self._read: dict[int, set[int]] = {}
        """For each source op that depends on an input, those of that kind that it reads."""
        function = entry_function(imported.module)
        for op in reversed(list(function.body.ops)):
            # One that only fills memory is in no step, and counts with a reader.
            readers = (use.operation for result in op.results for use in result.uses)
            if op not in numbers and (reader := next(filter(numbers.__contains__, readers), None)):
                numbers[op] = numbers[reader]
        makers: dict[SSAValue, set[int]] = {value: set() for value in function.args}
        for op in function.body.ops:
            if not (varying := [makers[value] for value in op.operands if value in makers]):
                continue
            read = set[int]().union(*varying)
            if (number := numbers.get(op)) is not None:
                self._read.setdefault(number, set()).update(read - {number})
                for inner in op.walk():
                    inner.location = FusedLoc(ArrayAttr([inner.location]), IntAttr(number))
            makers |= dict.fromkeys(op.results, read if number is None else {number})

    def of(self, kernels: Sequence[Iterable[Operation]]) -> list[list[Op]]:
        """For the ops of each of the program's kernels, their source ops in order."""
        marked = [_marks(ops) for ops in kernels]
        kept = set[int]().union(*marked)
        for numbers in marked:
            for number in (pending := list(numbers)):  # The list grows as it is walked.
                folded = self._read[number] - kept - numbers
                numbers.update(folded)
                pending += folded
        return [[self._sources[number] for number in sorted(numbers)] for numbers in marked]


def _marks(ops: Iterable[Operation]) -> set[int]:
    locations = (inner.location for op in ops for inner in op.walk())
    marks = (location.metadata for location in locations if isinstance(location, FusedLoc))
    return {mark.data for mark in marks if isa(mark, IntAttr[int])}
