"""Reads what `--mlir-print-ir-tree-dir` writes as one pass log.

A dump lies in a folder for each op around it. Its name starts with a number for each of those ops,
which counts the dumps that the op has had so far.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from convir.readers.files import decode_text, load_bytes
from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.module import TextModule
from convir.readers.pass_log import Dump, find_dumps, header_in

_NAME = re.compile(r"((?:[0-9]{1,9}_)++).*\.mlir")
_LONGEST_HEADER = 1 << 16


class DumpFolder(NamedTuple):
    name: str
    dumps: list[Dump]
    """In the order of the passes. Each file is loaded when its dump is read."""


def gather_dumps(top: str, files: Iterable[str]) -> list[str | DumpFolder]:
    """The files under `top`, with the dumps of each compilation as one entry."""
    entries: list[str | DumpFolder] = []
    folders: dict[str, DumpFolder] = {}
    for file in files:
        if (dump := _dump_in(file)) is None:
            entries.append(file)
            continue
        inner = os.path.relpath(file, top).split(os.sep)[: -len(_counts(file)) - 1]
        root = os.path.join(top, *inner)
        if root not in folders:
            folders[root] = DumpFolder(root, [])
            entries.append(folders[root])
        folders[root].dumps.append(dump)
    for folder in folders.values():
        _sort(folder.dumps)
    return entries


def files_in(top: str) -> Iterator[str]:
    """At any depth, in name order and without hidden ones. A folder that cannot be listed comes
    too, so that reading it says why."""
    failed: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=failed.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        # A pipe would wait for ever.
        yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))
    yield from (error.filename for error in failed)


def _counts(file: str) -> list[int]:
    found = _NAME.fullmatch(os.path.basename(file))
    return [int(number) for number in found[1].split("_")[:-1]] if found else []


def _dump_in(path: str) -> Dump | None:
    if not _counts(path):
        return None
    try:
        with open(path, "rb") as file:
            header = header_in(file.readline(_LONGEST_HEADER).rstrip())
    except OSError:
        return None
    return header and Dump(path, 1, *header[1], partial(_read, path))


def _read(path: str, dialects: Dialects) -> TextModule | None:
    dumps = find_dumps(decode_text(path, load_bytes(path)))
    return dumps[0].read(dialects) if dumps else None


def _sort(dumps: list[Dump]) -> None:
    """Functions that go through the same passes take turns, whatever each has counted before."""
    firsts: dict[tuple[object, ...], int] = {}
    keys: dict[str, list[tuple[int, str]]] = {}
    for dump in sorted(dumps, key=lambda dump: _counts(dump.file)):
        counts = _counts(dump.file)
        owners = ([""] * len(counts) + dump.file.split(os.sep)[:-1])[-len(counts) :]
        key = keys[dump.file] = []
        for number, owner in zip(counts, owners):
            first = firsts.setdefault((*key, owner), number) if key else 0
            key.append((number - first, owner))
    dumps.sort(key=lambda dump: keys[dump.file])
