"""`convir.compile`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, cast

from numpy.typing import ArrayLike

from convir._errors import UnsupportedError
from convir.checking.source import Ops, described_by
from convir.readers.files import File, FilePath
from convir.readers.source import Source, as_file
from convir.tools.run.kernel import Kernel
from convir.tools.run.options import Engine, Options, thread_count
from convir.tools.run.parameter import is_dynamic

if TYPE_CHECKING:
    from convir.tools.run.program import Program

__all__ = ["Kernel", "compile"]


def compile(
    source: Source,
    engine: Engine = "native",
    *,
    threads: int | None = 1,
    constants: Mapping[int, ArrayLike] | None = None,
    winograd: bool = True,
    target: str | None = None,
    ops: Ops = None,
    function: str | None = None,
) -> Kernel:
    """Compiles the entry function of anything that `check` takes.

    `constants` fixes arguments by position: they are copied and packed once, and leave the call.
    `threads=None` uses every CPU, and `winograd=False` gives golden values: direct sums, and no
    other change of the rounding. `target`, such as "avx2", replaces the CPU's own kind. `ops`
    names TOML files that describe your own ops. `function` names another function to run. With
    dynamic sizes, each new set of shapes compiles at its first call.

    Raises ShapeError if the program has a fault, and UnsupportedError if it cannot be run.
    """
    if engine not in ("native", "interpreter"):
        raise UnsupportedError(f"the engine must be 'native' or 'interpreter', not {engine!r}")
    options = Options(engine, thread_count(threads), winograd, target=target, announce=False)
    if not isinstance(function, str | None):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise UnsupportedError(f"the function must be given by its name, not as {function!r}")
    paths = _paths(ops)
    ops = ops if paths is None else paths
    source = as_file(source)

    def read() -> Program:
        from convir.tools.run.program import Program

        return Program.of(source, described_by(ops), function)

    if engine == "native" and constants is None and paths is not None and isinstance(source, File):
        from convir.tools.run.cached import CachedProgram

        cached = CachedProgram(source, read, paths, {"function": function})
        if not is_dynamic(cached.parameters):
            return cached.kernel(options)
        program = cached.program
    else:
        program = read()

    from convir.tools.run.compile import kernel_of
    from convir.tools.run.stand_ins import require_supported

    kernel = kernel_of(program, options, constants)
    if program.is_dynamic:
        require_supported(program)
    return kernel


def _paths(ops: Ops) -> list[str] | None:
    """None for descriptions that are read already."""
    if isinstance(ops, Mapping):
        return None
    listed = [ops] if isinstance(ops, str | os.PathLike) else cast("Iterable[FilePath]", ops or ())
    return [os.fspath(path) for path in listed]
