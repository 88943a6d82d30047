"""The compiler under test, as a command or a function, and how one of its runs ended."""

from __future__ import annotations

import re
import shlex
import signal
import subprocess
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, Literal, NamedTuple, TypeAlias

from convir._errors import ConvirError, ReadError
from convir.readers.files import File
from convir.tools.run.npz import numbered, write_arrays
from convir.tools.sweep.plans.case import Case
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.process import MOST_STDOUT, run_process

INPUTS_FILE, OUTPUTS_FILE = "inputs.npz", "actual.npz"
_LARGEST_OUTPUTS = 256 << 20


class Reply(NamedTuple):
    ending: Literal["done", "refused", "crash", "hang"]
    how: str = ""
    """Such as "status 1" or "SIGSEGV"."""
    stderr: str = ""
    product: Any = None
    """What a function gave, a command's `File`, or the error that says why there is none."""
    seconds: float = 0.0


Job: TypeAlias = Callable[[float, Event], Reply]
"""Takes a time limit, and the signal to stop early. It may run on any thread."""


class Command:
    def __init__(self, text: str, transforms: bool) -> None:
        try:
            self._words = shlex.split(text)
        except ValueError as error:
            raise ConvirError(f"cannot split the command into words: {error}".lower()) from None
        if not self._words:
            raise ConvirError("the command is empty")
        self.transforms = transforms

    def has(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in word for word in self._words)

    def words(self, paths: Mapping[str, str]) -> list[str]:
        placeholder = re.compile(r"\{(program|inputs|outputs)\}")
        return [placeholder.sub(lambda own: paths[own[1]], word) for word in self._words]

    def job(self, case: WrittenCase) -> Job:
        program = program_bytes(case)

        def run(timeout: float, stop: Event) -> Reply:
            with TemporaryDirectory(prefix="convir-", ignore_cleanup_errors=True) as name:
                folder = Path(name)
                (folder / program_file(case)).write_bytes(program)
                if self.has("inputs"):
                    write_arrays(folder / INPUTS_FILE, numbered("input", case.inputs))
                started = time.monotonic()
                words = self.words(paths_in(folder, case))
                status, stdout, stderr = run_process(words, timeout, stop)
                reply = _ending(status)._replace(
                    stderr=stderr.decode(errors="replace").replace(f"{name}/", ""),
                    seconds=time.monotonic() - started,
                )
                if status != 0:
                    return reply
                product = _printed(stdout) if self.transforms else _written(folder)
                return reply._replace(product=product)

        return run


class Function:
    """It is called on the caller's own thread, and so has no time limit."""

    def __init__(self, function: Callable[[Case], object], transforms: bool) -> None:
        self._function, self.transforms = function, transforms

    def job(self, case: WrittenCase) -> Job:
        def run(timeout: float, stop: Event) -> Reply:
            try:
                return Reply("done", product=self._function(case.lent()))
            except subprocess.TimeoutExpired as error:
                return _ending(None)._replace(stderr=_text(error.stderr))
            except subprocess.CalledProcessError as error:
                return _ending(error.returncode or 1)._replace(stderr=_text(error.stderr))
            except (Exception, SystemExit) as error:
                text = "".join(traceback.format_exception_only(error))
                return Reply("refused", type(error).__name__, text)

        return run


Compiler: TypeAlias = Command | Function


def program_file(case: WrittenCase) -> str:
    return f"program{case.dialect.target.suffix}"


def program_bytes(case: WrittenCase) -> bytes:
    return case.dialect.target.to_bytes(case.source)


def paths_in(folder: Path, case: WrittenCase) -> dict[str, str]:
    """By their placeholders."""
    files = {"program": program_file(case), "inputs": INPUTS_FILE, "outputs": OUTPUTS_FILE}
    return {placeholder: str(folder / name) for placeholder, name in files.items()}


def _ending(status: int | None) -> Reply:
    if status is None:
        return Reply("hang")
    if status < 0:
        names: Mapping[int, str] = {own.value: own.name for own in signal.Signals}
        return Reply("crash", names.get(-status, f"signal {-status}"))
    return Reply("refused", f"status {status}") if status else Reply("done")


def _text(stream: str | bytes | None) -> str:
    return stream.decode(errors="replace") if isinstance(stream, bytes) else stream or ""


def _printed(stdout: bytes) -> File | ReadError:
    if len(stdout) >= MOST_STDOUT:
        return ReadError(f"it printed more than {MOST_STDOUT >> 20} MiB")
    return File("result", stdout)


def _written(folder: Path) -> File | ReadError:
    path = folder / OUTPUTS_FILE
    try:
        if not path.is_file():
            return ReadError("it ended with status 0, but wrote no file at {outputs}")
        if path.stat().st_size > _LARGEST_OUTPUTS:
            return ReadError(f"it wrote more than {_LARGEST_OUTPUTS >> 20} MiB at {{outputs}}")
        return File(OUTPUTS_FILE, path.read_bytes())
    except OSError as error:
        return ReadError(f"cannot read {{outputs}}: {error.strerror}")
