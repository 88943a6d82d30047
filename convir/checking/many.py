"""Checks many files and folders, on all cores where that pays."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress

from convir._cpus import usable_cpus
from convir._errors import ConvirError, Place, ReadError
from convir.checking.module import Rules
from convir.checking.source import check_read
from convir.diagnostics.records import UNCHECKED, Diagnostic, every_diagnostic
from convir.diagnostics.report import Report
from convir.frontends.registry import find_syntax
from convir.readers.files import input_name, load_file
from convir.readers.pass_log import find_dumps
from convir.readers.source import SUFFIXES, open_source
from convir.readers.text import Text

# Starting processes takes as long as checking this much, where a file counts for a few kilobytes.
_WORTH_PROCESSES = 2 << 20
_COST_OF_A_FILE = 8 << 10
_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.


def files_under(paths: Iterable[str]) -> list[str]:
    """Each file once. A folder gives its MLIR and ONNX files and its pass logs, in name order."""
    files: list[str] = []
    for path in paths:
        if not os.path.isdir(path) or path == "-":
            files.append(path)
        elif found := _walk(path):
            files += found
        else:
            reason = f"this folder holds no {' or '.join(SUFFIXES)} file, and no pass log"
            raise ReadError(reason, place=Place(path))
    return list({os.path.normpath(file): file for file in files}.values())


def _walk(top: str) -> list[str]:
    files: list[str] = []

    def keep_for_its_message(error: OSError) -> None:
        files.append(error.filename)

    for folder, folders, names in os.walk(top, onerror=keep_for_its_message):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        files += filter(_is_input, paths)
    return files


def _is_input(path: str) -> bool:
    is_log = path.lower().endswith(".log")
    if not (is_log or path.lower().endswith(SUFFIXES)):
        return False
    if os.path.exists(path) and not os.path.isfile(path):
        return False  # A pipe would wait for ever.
    if is_log:
        with suppress(ReadError):
            opened = open_source(load_file(path), find_syntax)
            return isinstance(opened, Text) and bool(find_dumps(opened))
    return not is_log


def check_files(files: Sequence[str], rules: Rules) -> Generator[Report]:
    """A report for each file, in order. One that cannot be read says so in its report."""
    workers = min(usable_cpus(), len(files))
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    if workers > 1 and "-" not in files and sum(map(_cost, files)) >= _WORTH_PROCESSES:
        yield from _in_processes(files, rules, workers)
    else:
        yield from (_check_or_say_why(file, rules) for file in files)


def _check_or_say_why(file: str, rules: Rules) -> Report:
    opened = None
    try:
        opened = open_source(load_file(file), find_syntax)
        report = check_read(opened, rules)
    except ConvirError as error:
        report = Report((), [Diagnostic.of_error(error, input_name(file))])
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


def _in_processes(files: Sequence[str], rules: Rules, workers: int) -> Generator[Report]:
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


def _cost(file: str) -> int:
    try:
        return _COST_OF_A_FILE + os.path.getsize(file)
    except OSError:
        return 0
