"""Finds the op, cuts it out, checks the cut, and writes the files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, cast

from convir._errors import ConvirError, Place, ReadError, UnsupportedError
from convir.checking.module import Rules, report_op, windowed
from convir.checking.pass_log import check_log
from convir.checking.source import check_text
from convir.diagnostics.records import OpReport
from convir.diagnostics.report import Report
from convir.frontends.common.reading import WindowReader
from convir.frontends.registry import find_syntax
from convir.readers.files import FilePath, load_file, write_atomically
from convir.readers.mlir.module import TextModule, TextOp
from convir.readers.pass_log import Dump
from convir.readers.pasted.snippets import Pasted
from convir.readers.protocol import Module, Op, place_of
from convir.readers.source import dump_folder, open_source, read_text
from convir.readers.text import Text
from convir.shapes.findings import counted
from convir.tools.extract import from_graph, from_text
from convir.tools.extract.cut import cut_out

OP_FILE, ARRAYS_FILE = "op.mlir", "io.npz"


class Reproducer(NamedTuple):
    text: bytes
    original: OpReport
    """The op in its file."""
    notes: tuple[str, ...] = ()


def extract(path: FilePath, number: int, rules: Rules) -> Reproducer:
    """Op `number` of the file's report, counted from 0."""
    if folder := dump_folder(Path(path)):
        return _from_parts(folder.name, check_log(*folder, rules), folder.dumps, (), number, rules)
    module = open_source(load_file(path), find_syntax)
    if isinstance(text := module, Text):
        module = read_text(text, find_syntax)
        if isinstance(module, list):
            return _from_parts(text.name, check_text(text, rules), module, (), number, rules)
        if isinstance(pasted := module, Pasted):
            snippets = (pasted.read(snippet, find_syntax) for snippet in pasted.snippets)
            report = check_text(text, rules)
            return _from_parts(text.name, report, pasted.dumps, snippets, number, rules)
    module = cast(Module, module)
    return reproducer_of(*_nth(module, number, rules), module.file, rules)


def reproducer_of(op: Op, reader: WindowReader, file: str, rules: Rules) -> Reproducer:
    writer = from_text if isinstance(op, TextOp) else from_graph
    text = writer.text_of(cut_out(op, reader.read(op)))
    return Reproducer(text, report_op(op, reader, file, rules))


def write(reproducer: Reproducer, folder: str, rules: Rules) -> tuple[list[str], list[str]]:
    """Gives the files, and notes. Unless the op is valid and can be run, `io.npz` is removed."""
    op_path, arrays_path = (os.path.join(folder, name) for name in (OP_FILE, ARRAYS_FILE))
    text = Text(op_path, reproducer.text)
    report = check_text(text, rules)
    notes: list[str] = []
    if _codes(*report.ops) != _codes(reproducer.original):
        notes.append("on its own the op gets other diagnostics than in its file")
    arrays = None
    if report.ok:
        from convir.tools.extract.golden import golden_arrays

        try:
            arrays, assumed = golden_arrays(TextModule(text, find_syntax), rules.described)
            notes += assumed
        except ConvirError as error:
            notes.append(f"no {ARRAYS_FILE}, since the op cannot be run: {error}")
    else:
        notes.append(f"no {ARRAYS_FILE}, since the op is wrong; `convir check` says why")
    notes += reproducer.notes
    try:
        os.makedirs(folder, exist_ok=True)
        write_atomically(op_path, reproducer.text)
        if arrays is None and os.path.lexists(arrays_path):
            os.unlink(arrays_path)
    except OSError as error:
        raise ReadError(f"cannot write it: {error.strerror}", place=Place(error.filename)) from None
    if arrays is None:
        return [op_path], notes
    from convir.tools.run.npz import write_arrays

    write_arrays(arrays_path, arrays)
    return [op_path, arrays_path], notes


def _codes(*ops: OpReport) -> list[tuple[str, str]]:
    return [(found.code, found.severity) for op in ops for found in op.diagnostics]


def _nth(module: Module, number: int, rules: Rules) -> tuple[Op, WindowReader]:
    found = next(islice(windowed(module, rules), number, None), None)
    if found is None:
        raise _no_such_op(module.file, number, sum(1 for _ in windowed(module, rules)))
    return found


def _from_parts(
    name: str,
    report: Report,
    dumps: Sequence[Dump],
    snippets: Iterable[TextModule],
    number: int,
    rules: Rules,
) -> Reproducer:
    """Such a report holds each op once, so the op is looked up by its place."""
    if number >= len(report.ops):
        raise _no_such_op(name, number, len(report.ops))
    wanted = report.ops[number]
    place = place_of(wanted.file, wanted.position)
    if wanted.status == "unchecked" and wanted.conv is None:
        raise UnsupportedError(f"cannot extract '{wanted.op}': {wanted.reason}", place=place)
    before = [d for d in dumps if d.file == wanted.file and d.line <= (wanted.line or 0)][-1:]
    read = ((dump.read(find_syntax), dump) for dump in before)
    for module, dump in chain(read, ((snippet, None) for snippet in snippets)):
        for op, reader in windowed(module, rules) if module else ():
            if op.position[:2] == wanted.position[:2]:
                found = reproducer_of(op, reader, wanted.file, rules)
                if dump is None:
                    return found
                when = "after" if dump.is_after else "before"
                note = f"the op is from the log's dump {when} the pass {dump.pass_name}"
                return found._replace(notes=(note,))
    raise UnsupportedError(f"cannot extract '{wanted.op}' from the text around it", place=place)


def _no_such_op(file: str, number: int, count: int) -> ConvirError:
    has = f"{counted(count, 'convolution')} or pool{'s' * (count != 1)}"
    return ConvirError(f"there is no op {number}: it has {has}, counted from 0", place=Place(file))
