"""A program that is read and compiled only if the cache cannot say what that would give.

The cache holds facts about a source, and an executable for each set of options and shapes. Only
what has compiled is stored, so every error in a source is found afresh.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from convir._cpus import usable_cpus
from convir._errors import ConvirError
from convir._memory import dtype_named
from convir.native import cache
from convir.native.program import NativeProgram
from convir.native.stored import load_program, store_program
from convir.readers.files import File
from convir.tools.run import fingerprint
from convir.tools.run.duration import native_seconds, with_duration
from convir.tools.run.kernel import ArraySpec, Executable, Kernel
from convir.tools.run.options import Options
from convir.tools.run.parameter import Parameter, is_dynamic

if TYPE_CHECKING:
    from convir.tools.run.program import Program


def _warnings(program: Program) -> list[list[str]]:
    from convir.diagnostics.text import render_messages

    return [render_messages(program.report, colour) for colour in (False, True)]


def _sample_shapes(program: Program) -> list[tuple[int, ...]]:
    from convir.tools.run.stand_ins import input_shapes

    return input_shapes(program)


_FACTS: Mapping[str, Callable[[Program], Any]] = {
    "parameters": lambda program: _written(program.parameters),
    "spare": lambda program: sorted(program.spare),
    "names": lambda program: program.model_names(),
    "optional": lambda program: program.optional_inputs(),
    "warnings": _warnings,
    "shapes": _sample_shapes,
}


class CachedProgram:
    """Stands for `read()`, which must depend on nothing but the file, the files of `descriptions`
    and the `settings`, as their `repr` shows them. With None for those the cache is left alone."""

    def __init__(
        self,
        file: File,
        read: Callable[[], Program],
        descriptions: Sequence[str],
        settings: object | None,
    ) -> None:
        self._file, self._read = file, read
        self._descriptions, self._settings = descriptions, settings
        self._key = self._source_key()
        stored = self._key and cache.load(self._key)
        facts: dict[str, Any] = json.loads(stored) if stored else {}
        locations = facts["weights"] if stored else self._locations()
        self._weights = self._weight_digests(locations)
        self._facts = facts if facts.get("weights") == self._weights else {"weights": self._weights}
        self._program: Program | None = None

    @property
    def program(self) -> Program:
        self._program = self._program or self._read()
        return self._program

    @property
    def weight_files(self) -> list[Path]:
        return [Path(self._file.name).parent / location for location in self._weights]

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(*own) for own in _parsed(self._fact("parameters"))]

    @property
    def spare(self) -> Sequence[str]:
        return self._fact("spare")

    def model_names(self) -> Mapping[str, Sequence[str]]:
        return self._fact("names")

    def optional_inputs(self) -> Sequence[str]:
        return self._fact("optional")

    def warnings(self, colour: bool) -> Sequence[str]:
        return self._fact("warnings")[colour]

    def sample_shapes(self) -> Sequence[Sequence[int]]:
        """For seeded inputs."""
        return self._fact("shapes")

    def kernel(self, options: Options) -> Kernel:
        """With dynamic sizes it must be called at once, while the files are as they were."""
        return Kernel(self.parameters, partial(self._executable, options))

    def _fact(self, name: str) -> Any:
        if name not in self._facts:
            self._facts[name] = _FACTS[name](self.program)
        return self._facts[name]

    def _executable(self, options: Options, shapes: Sequence[tuple[int, ...]]) -> Executable:
        # Any other option counts. The threads set the height of bands, which a single run lacks.
        threads = 1 if options.once else min(options.threads, usable_cpus())
        compiled_by = options._replace(threads=threads, progress=None, announce=True)
        key = self._key and cache.key_of(self._key, repr((self._weights, compiled_by, shapes)))
        executable = stored = _loaded(key, options) if key else None
        is_kept = key and (stored is None or self._program) and self._gather_facts()
        if executable is None:
            from convir.tools.run.compile import specialised

            executable = specialised(self.program, options, shapes)
        if key and self._key and is_kept and self._is_unchanged():
            if stored is None and isinstance(executable.run, NativeProgram):
                types = _written(executable.inputs), _written(executable.outputs)
                store_program(key, executable.run, [*types, executable.notes])
            cache.store(self._key, json.dumps(self._facts).encode())
        return with_duration(executable, options)

    def _gather_facts(self) -> bool:
        """For runs with other inputs. False if they depend on a program that converts the file."""
        from convir.readers.source import needs_converting

        for name in _FACTS:
            # Dynamic shapes take a search, which a run with inputs does not need.
            if name != "shapes" or not is_dynamic(self.parameters):
                with suppress(ConvirError):  # It is raised in the run that needs the fact.
                    self._fact(name)
        return not needs_converting(self._file)

    def _is_unchanged(self) -> bool:
        """What changed while it was compiled may be half old and half new."""
        return (
            self._source_key() == self._key
            and self._weight_digests(list(self._weights)) == self._weights
            and fingerprint.is_machine_settled()
        )

    def _source_key(self) -> str | None:
        """The names count too, since messages have them and a suffix decides the format."""
        if self._settings is None:
            return None
        described = [(path, fingerprint.of_file(path)) for path in self._descriptions]
        if not all(digest for _, digest in described):
            return None
        source = self._file.name, sha256(self._file.data).hexdigest()
        return cache.key_of(fingerprint.of_machine(), repr((source, described, self._settings)))

    def _locations(self) -> list[str]:
        from convir.readers.source import weight_locations

        return weight_locations(self._file)

    def _weight_digests(self, locations: Sequence[str]) -> dict[str, str | None]:
        model = self._file.name
        return {own: self._key and fingerprint.of_weights(model, own) for own in locations}


def _loaded(key: str, options: Options) -> Executable | None:
    if (found := load_program(key, options.threads)) is None:
        return None
    run, (*types, notes) = found
    if options.progress is not None:
        options.progress(1, 1)
    inputs, outputs = (tuple(ArraySpec(*own) for own in _parsed(side)) for side in types)
    return Executable(inputs, outputs, run, native_seconds(run.cycles), tuple(notes))


def _written(types: Sequence[Parameter | ArraySpec]) -> list[Any]:
    return [(shape, dtype.name) for shape, dtype in types]


def _parsed(types: Sequence[Any]) -> list[Any]:
    return [(None if shape is None else tuple(shape), dtype_named(name)) for shape, name in types]
