"""Reads and writes `.npz` files. Nothing is ever unpickled."""

from __future__ import annotations

import io
import os
import re
import zipfile
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from math import prod
from typing import IO, TypeVar

import numpy as np
from numpy.lib import format as npy

from convir._errors import ConvirError, Place, ReadError, ShapeError
from convir._memory import require_bytes
from convir.dialect.constants import Array, dtype_of
from convir.dialect.elements import BF16
from convir.readers.files import FilePath, atomic_output, input_name, load_bytes

_T = TypeVar("_T")

# NumPy has no name for bfloat16, and saves it as two opaque bytes.
_OPAQUE_BF16 = np.dtype("V2")


def read_arrays(path: FilePath, wanted: Callable[[str], object] = bool) -> dict[str, Array]:
    """The arrays whose names are `wanted`. Raises ReadError if the file is damaged."""
    arrays: dict[str, Array] = {}
    with _opened(path, wanted) as (archive, members):
        for member in members:
            key = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                arrays[key] = _read_array(file, member.file_size, ascii(key[:80]))
    return arrays


@contextmanager
def _opened(
    path: FilePath, wanted: Callable[[str], object]
) -> Generator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    place, data = Place(input_name(path)), load_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            named = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            members = [member for key, member in named.items() if wanted(key)]
            require_bytes(sum(member.file_size for member in members), "its arrays")
            yield archive, members
    except ConvirError as error:
        error.place = place
        raise
    except MemoryError:
        raise
    except Exception as error:  # zipfile, zlib, lzma and NumPy's header parser each have their own.
        reason = str(error)[:100] or type(error).__name__
        raise ReadError(f"this is no .npz file, or a damaged one ({reason})", place=place) from None


def read_numbered(path: FilePath, prefix: str, count: int) -> list[Array]:
    """`input0`, `input1` and so on. Raises ShapeError unless the file has exactly `count`."""
    arrays = read_arrays(path, re.compile(rf"{prefix}[0-9]+").fullmatch)
    names = list(numbered(prefix, [None] * count))
    if arrays.keys() != set(names):
        found = ", ".join(sorted(arrays)[:8]) or f"no array named {prefix}0"
        needed = ", ".join(names if count < 4 else (names[0], "...", names[-1])) or "none"
        hint = "" if arrays else f"; name them by position: np.savez(file, {prefix}0=...)"
        reason = f"it holds {found}, but the program needs {needed}{hint}"
        raise ShapeError(reason, place=Place(input_name(path)), code="operand-count")
    return [arrays[name] for name in names]


def numbered(prefix: str, items: Sequence[_T]) -> dict[str, _T]:
    return {f"{prefix}{position}": item for position, item in enumerate(items)}


def write_arrays(path: FilePath, arrays: Mapping[str, Array], keep_others: bool = False) -> None:
    """Atomically, and with the same bytes for the same arrays.

    With `keep_others`, what the file holds under other names is copied without being decoded.
    """
    kept: list[tuple[zipfile.ZipInfo, bytes]] = []
    if keep_others:
        with _opened(os.path.realpath(path), lambda key: key not in arrays) as (old, members):
            kept = [(member, old.read(member)) for member in members]
    with atomic_output(path) as output, zipfile.ZipFile(output, "w") as archive:
        for member, content in kept:
            archive.writestr(member, content)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                stored = array.view(_OPAQUE_BF16) if array.dtype.name == BF16.dtype else array
                npy.write_array(file, stored, allow_pickle=False)


def _read_array(file: IO[bytes], size: int, name: str) -> Array:
    first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise ReadError(f"{name} holds pickled objects, which convir never loads")
    if prod(shape) * dtype.itemsize > size:
        raise ReadError(f"{name} is damaged: it has fewer bytes than its shape needs")
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    if dtype == _OPAQUE_BF16:
        return array.view(dtype_of(BF16))
    return array.astype(dtype.newbyteorder("="), copy=False)
