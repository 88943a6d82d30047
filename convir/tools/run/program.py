"""A source of any kind, checked, and ready to be imported for the shapes of its inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from xdsl.ir import Operation

from convir._errors import Place, UnsupportedError
from convir.checking.graph import infer
from convir.checking.module import Rules
from convir.dialect.constants import Array, dtype_of
from convir.dialect.xdsl_private import without_implicit_builder
from convir.frontends.common.reading import Described
from convir.frontends.common.values.arrays import element_named
from convir.frontends.registry import find_syntax
from convir.importer.module import (
    SPARE,
    Imported,
    entry_inputs,
    import_module,
    require_supported,
    spare_inputs,
)
from convir.importer.part import Chosen, Part
from convir.readers.entry import signature_names
from convir.readers.files import File
from convir.readers.protocol import Module, Type
from convir.readers.source import Source, as_file, open_source, read_program
from convir.tools.run.faults import checked
from convir.tools.run.npz import numbered
from convir.tools.run.parameter import Parameter, is_dynamic

_WHOLE = Part()


@runtime_checkable
class _ReadsWeightsLate(Protocol):
    def hold_weights(self) -> None: ...


class Program:
    """Raises ShapeError, with the whole report, if the part that is run has a fault."""

    def __init__(
        self,
        module: Module,
        described: Described | None = None,
        part: Part = _WHOLE,
        allow: Collection[str] = (),
    ) -> None:
        self.module, self.described, self.part, self._allow = module, described, part, allow
        rules = Rules(described, allow)
        # Importing allows nothing when it infers the types that a model leaves open.
        inferred = infer(module, rules) if module.is_partly_typed and not allow else None
        self.report, self._notes = checked(module, rules, part, inferred)
        self._types = inferred.types if inferred else None
        inputs = entry_inputs(module, part.function)
        spare = spare_inputs(module, Chosen(module, part)) if part.until else ()
        self.spare = {f"input{at}" for at, value in enumerate(inputs) if value in spare}
        """The inputs that stand empty, since convir has no such arrays and the part needs none."""
        types = (SPARE if value in spare else own for value, own in inputs.items())
        self.parameters = tuple(map(self._parameter, enumerate(types)))

    @staticmethod
    def of(
        source: Source,
        described: Described | None = None,
        function: str | None = None,
        allow: Collection[str] = (),
    ) -> Program:
        """From whatever `convir.check` takes."""
        opened = open_source(_snapshot(source), find_syntax, "compile")
        return Program(read_program(opened, find_syntax), described, Part(function), allow)

    @property
    def is_dynamic(self) -> bool:
        return is_dynamic(self.parameters)

    def model_names(self) -> dict[str, list[str]]:
        """What the source itself calls `input0`, `output0` and so on, the likeliest first."""
        entry = Chosen(self.module, self.part).entry
        inputs, outputs = signature_names(entry)
        taken = entry_inputs(self.module, self.part.function)
        inputs = [names for value, names in zip(entry.arguments, inputs) if value in taken]
        return numbered("input", inputs) | numbered("output", outputs)

    def optional_inputs(self) -> list[str]:
        """Those that a run up to a value does without."""
        if self.part.until is None:
            return []
        needed = Chosen(self.module, self.part).needed()
        inputs = numbered("input", list(entry_inputs(self.module, self.part.function)))
        return [name for name, value in inputs.items() if value not in needed]

    def require_supported(self, sample: Sequence[Sequence[int]] | None) -> None:
        """Before the inputs' sizes are known. `sample` has shapes that they may have."""
        with without_implicit_builder():
            require_supported(self.module, self.described, sample, self.part, self._allow)

    def hold_weights(self) -> None:
        """For later imports, by when the files or objects that hold them may have changed."""
        if isinstance(self.module, _ReadsWeightsLate):
            self.module.hold_weights()

    def imported(
        self,
        shapes: Sequence[Sequence[int]] | None = None,
        on_seeded: Callable[[Array], Array] = np.asarray,
    ) -> Imported:
        """A fresh module of convir ops, whose sizes are all known if `shapes` are given."""
        with without_implicit_builder():
            imported = import_module(
                self.module, self.described, shapes, on_seeded, self.part, self._allow, self._types
            )
        return imported._replace(notes=(*self._notes, *imported.notes))

    def _parameter(self, numbered: tuple[int, Type]) -> Parameter:
        index, type_ = numbered
        try:
            dtype = dtype_of(element_named(type_.element))
        except UnsupportedError as error:
            place = Place(self.module.file)
            raise UnsupportedError(f"cannot take input {index}: {error}", place=place) from None
        return Parameter(() if type_.kind == "scalar" else type_.shape, dtype)


def _snapshot(source: Source) -> Source:
    """A kernel with dynamic sizes reads its source at a later call, when a mapped file or a live
    module may have changed."""
    if isinstance(source := as_file(source), File):
        return File(source.name, bytes(source.data))
    if isinstance(source, Operation):
        with without_implicit_builder():
            return source.clone()
    return source
