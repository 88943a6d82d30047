"""Reads and writes `.npz` files, and reads `.npy` files. Nothing is ever unpickled."""

from __future__ import annotations

import io
import os
import zipfile
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import IO, TypeVar

import numpy as np
from numpy.lib import format as npy

from convir._errors import ConvirError, Place, ReadError
from convir._memory import BFLOAT16, Array, dtype_named, require_bytes
from convir.readers.files import File, FilePath, atomic_output, load_file

ZIP_MAGIC, NPY_MAGIC = b"PK\x03\x04", npy.MAGIC_PREFIX

_T = TypeVar("_T")

# NumPy has no name for bfloat16, and saves it as two opaque bytes.
_OPAQUE_BF16 = np.dtype("V2")


def members_of(file: File) -> dict[str, Callable[[], Array]]:
    """By its name, what decodes each array. Both steps raise ReadError if the file is damaged."""

    def read(member: zipfile.ZipInfo) -> Array:
        with _reading(file, ".npz"), archive.open(member) as stream:
            require_bytes(member.file_size, "its arrays")
            return _read_array(stream, member.file_size, ascii(_key(member)[:80]))

    with _reading(file, ".npz"):
        archive = zipfile.ZipFile(io.BytesIO(file.data))
    return {_key(member): partial(read, member) for member in archive.infolist()}


def read_npy(file: File) -> Array:
    with _reading(file, ".npy"):
        return _read_array(io.BytesIO(file.data), len(file.data), "it")


def _key(member: zipfile.ZipInfo) -> str:
    return member.filename.removesuffix(".npy")


@contextmanager
def _reading(file: File, kind: str) -> Generator[None]:
    place = Place(file.name)
    try:
        yield
    except ConvirError as error:
        error.place = place
        raise
    except MemoryError:
        raise
    except Exception as error:  # zipfile, zlib, lzma and NumPy's header parser each have their own.
        reason = str(error)[:100] or type(error).__name__
        message = f"this is no {kind} file, or a damaged one ({reason})"
        raise ReadError(message, place=place) from None


def numbered(prefix: str, items: Sequence[_T]) -> dict[str, _T]:
    return {f"{prefix}{position}": item for position, item in enumerate(items)}


def write_arrays(path: FilePath, arrays: Mapping[str, Array], keep_others: bool = False) -> None:
    """Atomically, and with the same bytes for the same arrays.

    With `keep_others`, what the file holds under other names is copied without being decoded.
    """
    kept: list[tuple[zipfile.ZipInfo, bytes]] = []
    if keep_others:
        before = load_file(os.path.realpath(path))
        with _reading(before, ".npz"), zipfile.ZipFile(io.BytesIO(before.data)) as old:
            members = [member for member in old.infolist() if _key(member) not in arrays]
            require_bytes(sum(member.file_size for member in members), "its arrays")
            kept = [(member, old.read(member)) for member in members]
    with atomic_output(path) as output, zipfile.ZipFile(output, "w") as archive:
        for member, content in kept:
            archive.writestr(member, content)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                stored = array.view(_OPAQUE_BF16) if array.dtype.name == BFLOAT16 else array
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
        return array.view(dtype_named(BFLOAT16))
    return array.astype(dtype.newbyteorder("="), copy=False)
