"""Reads what a compiler gave: its message, its arrays or its program."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, cast

import numpy as np

from convir._errors import ReadError
from convir.dialect.constants import Array
from convir.frontends.registry import find_syntax
from convir.readers.files import BYTECODE, File
from convir.readers.source import open_source
from convir.tools.run.npz import NPY_MAGIC, members_of, numbered, read_npy
from convir.tools.sweep.plans.dialect import WrittenCase

_TELLING = re.compile(r"(?i)assert|error|fatal|check failed|panic|unreachable|exception")
# A line of LLVM's stack dump, and its function unless that only prints the dump.
_FRAME = re.compile(r"#?\d+ +(?:\S+ +)?0x[0-9a-f]{8,}\b *(.*)")
_FUNCTION = re.compile(r"(?!llvm::sys::|SignalHandler|\(/)(.+?)(?: \(/.*)?$")


def telling_line(stderr: str) -> str:
    """The first line that speaks of an error, or else where it crashed, or else the last line."""
    stderr = re.sub(r"\x1b\[[0-9;]*m", "", stderr)
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    if "Traceback (most recent call last):" in stderr:
        lines = [line for line in stderr.rpartition("\n  ")[2].splitlines()[1:] if line] or lines
    frames = [frame[1] for line in lines if (frame := _FRAME.match(line))]
    lines = [line for line in lines if not _FRAME.match(line)]
    innermost = [f"in {found[1]}" for own in frames if (found := _FUNCTION.match(own))][:1]
    return next(chain(filter(_TELLING.search, lines), innermost, lines[-1:]), "")[:500]


def arrays_of(product: object) -> Mapping[str, Callable[[], object]]:
    """By name, and not yet decoded."""
    if isinstance(product, File):
        is_single = product.data[: len(NPY_MAGIC)] == NPY_MAGIC
        arrays = {"output0": lambda: read_npy(product)} if is_single else members_of(product)
    else:
        if not isinstance(product, Mapping):
            is_many = isinstance(product, list | tuple)
            several = cast("Sequence[object]", product) if is_many else [product]
            product = numbered("output", [own for own in several if own is not None])
        items = cast("Mapping[object, object]", product).items()
        arrays = {str(name): lambda own=own: own for name, own in items}
    if not arrays:
        raise ReadError("it gave no array")
    return arrays


def as_array(given: object) -> Array:
    try:
        array = np.array(np.asarray(given))  # A runtime may reuse its buffer.
    except (TypeError, ValueError, RuntimeError) as error:
        raise ReadError(f"its result is no array: {error}") from None
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise ReadError(f"its result holds {array.dtype.name}, and no real numbers")
    return array


def as_source(case: WrittenCase, product: object) -> Any:
    """Binary data are in the case's own format."""
    if isinstance(product, bytes | str):
        product = File("", product if isinstance(product, bytes) else product.encode())
    if product is None or (isinstance(product, File) and not product.data[:].strip()):
        raise ReadError("it is empty")
    if not isinstance(product, File):
        try:
            open_source(cast("Any", product), find_syntax)
        except TypeError:
            raise ReadError(f"it is a {type(product).__name__}, and no program") from None
        return product
    return File(result_file(case, product), product.data)


def result_file(case: WrittenCase, result: File) -> str:
    head = result.data[:1024]
    is_binary = not head.startswith(BYTECODE) and re.search(rb"[\0-\x08\x0e-\x1a]", head)
    return "result" + (case.dialect.target.suffix if is_binary else ".mlir")
