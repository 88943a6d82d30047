"""Checks many files and folders, on all cores where that pays."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from convir._cpus import usable_cpus
from convir._errors import ConvirError, Place, ReadError
from convir.checking.module import Rules
from convir.checking.source import check_read
from convir.diagnostics.records import UNCHECKED, Diagnostic, every_diagnostic
from convir.diagnostics.report import Report
from convir.frontends.registry import find_syntax
from convir.readers.files import BYTECODE, decode_text, input_name, load_file, unpacked
from convir.readers.source import SUFFIXES, open_source
from convir.readers.text import Text
from convir.shapes.findings import show_choices

if TYPE_CHECKING:
    from convir.readers.dump_folder import DumpFolder

# Starting processes takes as long as checking this much, where a file counts for a few kilobytes.
_WORTH_PROCESSES = 2 << 20
_COST_OF_A_FILE = 8 << 10
_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.
_TEXT_SUFFIXES = (".log", ".txt", ".md", ".markdown", ".rst", ".out", ".err", ".stdout", ".stderr")
_IR_SUFFIXES = (".ir", ".dump", ".ttir", ".ttnn", ".stablehlo")
_START = 4096

Input: TypeAlias = "str | DumpFolder"


def files_under(paths: Iterable[str]) -> list[Input]:
    """Each once. A folder gives its programs, and its other texts with IR, in name order."""
    files: list[Input] = []
    for path in paths:
        if not os.path.isdir(path) or path == "-":
            files.append(path)
            continue
        from convir.readers.dump_folder import files_in, gather_dumps

        if not (found := gather_dumps(path, filter(_is_input, files_in(path)))):
            reason = (
                f"this folder holds no {show_choices(SUFFIXES)} file, and no text with IR in it"
            )
            raise ReadError(reason, place=Place(path))
        files += found
    return list({os.path.normpath(name_of(file)): file for file in files}.values())


def name_of(file: Input) -> str:
    return file if isinstance(file, str) else file.name


def _is_input(path: str) -> bool:
    name = path.lower()
    if name.removesuffix(".gz").endswith(SUFFIXES) or os.path.isdir(path):
        return True
    if not name.endswith((*_TEXT_SUFFIXES, *_IR_SUFFIXES, ".gz")):
        start = b""
        with suppress(OSError), open(path, "rb") as opened:
            start = opened.read(_START)
        is_script = start.startswith(b"#!")
        if (
            not start
            or b"\0" in start
            or is_script
            or os.path.splitext(name)[1].strip(".0123456789")
        ):
            return start.startswith(BYTECODE)
    from convir.readers.pasted.lines import may_hold_ir

    try:
        file = unpacked(load_file(path))
    except ReadError:
        return os.path.exists(path)  # For the message that says why.
    with suppress(ReadError):
        return may_hold_ir(decode_text(path, file.data).data)
    return may_hold_ir(file.data)


def check_files(files: Sequence[Input], rules: Rules) -> Generator[Report]:
    """A report for each file, in order. One that cannot be read says so in its report."""
    workers = min(usable_cpus(), len(files))
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    if workers > 1 and "-" not in files and sum(map(_cost, files)) >= _WORTH_PROCESSES:
        yield from _in_processes(files, rules, workers)
    else:
        yield from (_check_or_say_why(file, rules) for file in files)


def _check_or_say_why(file: Input, rules: Rules) -> Report:
    opened = None
    try:
        if isinstance(file, str):
            opened = open_source(load_file(file), find_syntax)
            report = check_read(opened, rules)
        else:
            from convir.checking.pass_log import check_log

            report = check_log(*file, rules)
    except ConvirError as error:
        report = Report((), [Diagnostic.of_error(error, input_name(name_of(file)))])
    if isinstance(opened, Text):
        _count_characters(report, opened)
    return report


def _count_characters(report: Report, text: Text) -> None:
    """While the text is at hand, since a pipe cannot be read again."""
    shown = [*every_diagnostic(report), *(op for op in report.ops if op.status == UNCHECKED)]
    blamed = (blame for found in report.diagnostics for blame in found.blame)
    spots = (*(one.position for one in shown), *blamed)
    places = {(at.line, at.column) for at in spots if at.line and at.column}
    columns = text.character_columns(places)
    report.character_columns = {(text.name, *place): columns[place] for place in places}


def _in_processes(files: Sequence[Input], rules: Rules, workers: int) -> Generator[Report]:
    import multiprocessing
    import signal
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from functools import partial

    others = set(multiprocessing.active_children())
    # Ctrl-C reaches the workers too, and only the parent should answer it.
    pool = ProcessPoolExecutor(workers, None, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        chunk = max(1, min(16, len(files) // (workers * 8)))
        yield from pool.map(partial(_check_or_say_why, rules=rules), files, chunksize=chunk)
    except BrokenProcessPool:
        raise ReadError("a worker process was killed, perhaps for lack of memory") from None
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _cost(file: Input) -> int:
    if not isinstance(file, str):
        return _COST_OF_A_FILE * len(file.dumps)
    try:
        return _COST_OF_A_FILE + os.path.getsize(file)
    except OSError:
        return 0
