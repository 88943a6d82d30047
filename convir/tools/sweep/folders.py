"""Writes cases and failures as files. Each gets a new folder, so no file is ever replaced."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from convir._errors import Place, ReadError
from convir.readers.files import File, FilePath, write_atomically
from convir.tools.run.npz import numbered, write_arrays
from convir.tools.sweep.compilers import (
    INPUTS_FILE,
    OUTPUTS_FILE,
    Command,
    paths_in,
    program_bytes,
    program_file,
)
from convir.tools.sweep.plans.dialect import WrittenCase
from convir.tools.sweep.products import result_file
from convir.tools.sweep.result import Failure
from convir.tools.sweep.trials import Trials
from convir.tools.sweep.verdicts import Judge, Verdict


def prepared(path: FilePath) -> Path:
    """Raises ReadError if it cannot be a folder to write in."""
    _new_folder(Path(path), (f".convir-{number}" for number in count())).rmdir()
    return Path(path)


def write_case(parent: Path, case: WrittenCase) -> None:
    """A case that an earlier run has written is left as it is."""
    name = case.name[:200]
    earlier = parent / name / program_file(case)
    if earlier.is_file() and earlier.read_bytes() == program_bytes(case):
        return
    _write_case(_new_folder(parent, chain([name], (f"{name}.{n}" for n in count(2)))), case)


def write_failure(parent: Path, failure: Failure, verdict: Verdict, trials: Trials) -> Failure:
    compiler = trials.compiler
    folder, case = _new_folder(parent, map(str, count(1))), verdict.case
    _write_case(folder, case)
    if verdict.actual is not None:
        write_arrays(folder / OUTPUTS_FILE, {"output0": verdict.actual})
    product = verdict.reply.product
    if compiler.transforms and isinstance(product, File | str):
        result = product if isinstance(product, File) else File("", product.encode())
        write_atomically(folder / result_file(case, result), result.data[:])
    write_atomically(folder / "stderr.txt", verdict.reply.stderr)
    lines = [f"{failure.kind}: {failure.trigger}", failure.message]
    lines += [f"[{cause.id}] {cause.message}" for cause in failure.causes]
    lines += [f"case: {case.name}", f"dialect: {case.dialect.name}"]
    command = None
    if isinstance(compiler, Command):
        command = shlex.join(compiler.words(paths_in(folder, case)))
        lines.append(f"repeat: {command}")
        script = shlex.join(compiler.words(paths_in(folder.absolute(), case)))
        start = f"#!/bin/sh\ncd {shlex.quote(str(Path.cwd()))} || exit\n"
        (folder / "repeat.sh").write_text(f"{start}exec {script}\n", errors="surrogateescape")
        (folder / "repeat.sh").chmod(0o755)
        write_atomically(folder / "lit.test", _lit_test(compiler, trials.judge, verdict))
    write_atomically(folder / "report.txt", "\n".join(lines) + "\n")
    return failure._replace(folder=str(folder), command=command)


def _lit_test(command: Command, judge: Judge, verdict: Verdict) -> str:
    """It fails until the bug is mended."""
    case = verdict.case
    program, inputs = f"%S/{program_file(case)}", f"%S/{INPUTS_FILE}"
    marks = {name: f"\0{name}" for name in ("program", "inputs", "outputs")}
    run = shlex.join(command.words(marks)).replace("%", "%%").replace("\n", " ")
    for mark, path in zip(marks.values(), (program, inputs, "%t.npz")):
        run = run.replace(mark, path)
    if case.recipe.flaw:
        return f"RUN: not {run}\n"
    if not command.transforms:
        check = f"compare '{program}' --actual '%t.npz' --atol {judge.tolerance(verdict):.3g}"
        return f"RUN: {run}\nRUN: convir {check} --inputs '{inputs}'\n"
    product = verdict.reply.product
    result = "%t." + (result_file(case, product) if product else program_file(case))
    check = f"diff '{program}' '{result}'"
    check += f" --precision {judge.precision}" * bool(judge.precision)
    return f"RUN: {run} > '{result}'\nRUN: convir {check} --inputs '{inputs}'\n"


def _write_case(folder: Path, case: WrittenCase) -> None:
    write_arrays(folder / INPUTS_FILE, numbered("input", case.inputs))
    if case.outputs is not None:
        write_arrays(folder / "expected.npz", numbered("output", case.outputs))
    write_atomically(folder / program_file(case), program_bytes(case))


def _new_folder(parent: Path, names: Iterable[str]) -> Path:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        taken = {path.name for path in parent.iterdir()}
        folder = parent / next(name for name in names if name not in taken)
        folder.mkdir()
    except OSError as error:
        reason = "it is no folder" if parent.is_file() else (error.strerror or "").lower()
        raise ReadError(f"cannot write in it: {reason}", place=Place(str(parent))) from None
    return folder
