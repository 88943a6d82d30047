"""The arrays in files and folders, as devices dump them. Nothing is ever unpickled."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from convir._errors import Place, ReadError
from convir._memory import BFLOAT16, Array, dtype_named
from convir.readers.files import File, input_name, load_file
from convir.shapes.findings import counted, show_shape
from convir.tools.run.npz import NPY_MAGIC, ZIP_MAGIC, members_of, read_npy
from convir.tools.run.parameter import Parameter

_RAW = (".bin", ".raw")
_PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt")
_SINGLE = (".npy", *_RAW, *_PICKLES)
_SAFETENSORS = {
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    "BF16": BFLOAT16,
    "BOOL": "?",
}


class Dump(NamedTuple):
    """One array, not yet decoded."""

    name: str
    file: str
    read: Callable[[Parameter], Array]
    """Takes the type of the value that it belongs to, which only raw bytes need."""
    is_stem: bool = False
    """It has the name of its file, which cannot hold every character."""
    is_single: bool = False
    """Its file was given on its own."""

    @property
    def is_raw(self) -> bool:
        """Its bytes have no shape but the one that they are read with."""
        return self.is_stem and _suffix(self.file) in _RAW


def list_dumps(paths: Iterable[str]) -> list[Dump]:
    """Raises ReadError if a file cannot be read, or a folder holds no array."""
    return [
        dump
        for path in paths
        for dump in (_in_folder(path) if path != "-" and os.path.isdir(path) else _in_file(path))
    ]


def _in_folder(folder: str) -> list[Dump]:
    """A name with a `/` may have become a path."""
    dumps: list[Dump] = []
    for path in filter(Path.is_file, sorted(Path(folder).rglob("*"))):
        inner, suffix = path.relative_to(folder), path.suffix.lower()
        if any(part.startswith(".") for part in inner.parts):
            continue
        if suffix in (".npz", ".safetensors"):
            dumps += _in_file(str(path))
        elif suffix in _SINGLE:
            read = partial(_load_single, str(path))
            dumps.append(Dump(inner.with_suffix("").as_posix(), str(path), read, is_stem=True))
    if not dumps:
        reason = "this folder holds no .npy, .bin, .npz or .safetensors file"
        raise ReadError(reason, place=Place(folder))
    if all(_suffix(dump.file) in _PICKLES for dump in dumps):
        raise _pickle(dumps[0].file)
    return dumps


def _in_file(path: str) -> Iterator[Dump]:
    """By its content where that tells, since `--output` writes an .npz under any name."""
    file, suffix = load_file(path), _suffix(path)
    is_zip = file.data[:4] == ZIP_MAGIC
    if _is_pickle(file):
        raise _pickle(file.name)
    if suffix == ".safetensors" and not is_zip:
        yield from _safetensors(file)
    elif file.data[:6] == NPY_MAGIC or (suffix in _SINGLE and not is_zip):
        yield Dump(Path(path).stem, path, partial(_single, file), True, True)
    else:
        for name, read in members_of(file).items():
            yield Dump(name, path, partial(_typed, read))


def _typed(read: Callable[[], Array], _: Parameter) -> Array:
    return read()


def _load_single(path: str, type_: Parameter) -> Array:
    return _single(load_file(path), type_)


def _single(file: File, type_: Parameter) -> Array:
    if _is_pickle(file):
        raise _pickle(file.name)
    if file.data[:6] == NPY_MAGIC or _suffix(file.name) not in _RAW:
        return read_npy(file)
    shape = _shape_of(len(file.data), type_, Place(file.name))
    return np.frombuffer(file.data, type_.dtype).reshape(shape).copy()


def _shape_of(size: int, type_: Parameter, place: Place) -> tuple[int, ...]:
    """Of so many raw bytes."""
    shape, dtype = type_
    has = f"it has {counted(size, 'byte')}"
    if shape is None or shape.count(None) > 1:
        sizes = "is unranked" if shape is None else f"is {show_shape(shape)}"
        reason = f"{has} and no shape, and its value {sizes}; give an .npy file, which has one"
        raise ReadError(reason, place=place)
    needed = prod(own for own in shape if own is not None) * dtype.itemsize
    is_open = None in shape
    if (size and needed and not size % needed) if is_open else size == needed:
        return tuple(size // needed if own is None else own for own in shape)
    reason = f"{has}, but {show_shape(shape)} {dtype} takes {'a multiple of ' * is_open}{needed}"
    if needed and not is_open and (width := size * dtype.itemsize / needed) in (1, 2, 4, 8):
        reason += f"; if its elements have {width * 8:.0f} bits, give an .npy file, which says so"
    raise ReadError(reason, place=place, code="input-shape")


def _safetensors(file: File) -> Iterator[Dump]:
    place = Place(file.name)
    try:
        import safetensors
    except ImportError as error:
        reason = "it needs the extra convir[safetensors]; add it with: pip install safetensors"
        raise ReadError(reason, place=place) from error
    library: Any = safetensors
    try:
        tensors: dict[str, Any] = dict(library.deserialize(bytes(file.data)))
    except library.SafetensorError as error:
        reason = f"this is no .safetensors file, or a damaged one ({str(error)[:100]})"
        raise ReadError(reason, place=place) from None

    def read(name: str, _: Parameter) -> Array:
        tensor = tensors[name]
        if (dtype := _SAFETENSORS.get(tensor["dtype"])) is None:
            reason = f"{name[:80]!a} holds {tensor['dtype']}, which convir does not read"
            raise ReadError(reason, place=place)
        return np.frombuffer(tensor["data"], dtype_named(dtype)).reshape(tensor["shape"])

    return (Dump(name, file.name, partial(read, name)) for name in sorted(tensors))


def _is_pickle(file: File) -> bool:
    """PyTorch saves a zip file that starts with one, also under the name `.bin`."""
    if file.data[:4] == ZIP_MAGIC:
        return b"/data.pkl" in file.data[:300]
    return _suffix(file.name) in _PICKLES


def _pickle(path: str) -> ReadError:
    return ReadError(
        "this is a pickle, which could run any code, so convir never loads it; convert it with\n"
        f"  x = torch.load({input_name(path)!a}, map_location='cpu', weights_only=True).detach()\n"
        "  numpy.save('x.npy', (x.view(torch.int16) if x.dtype == torch.bfloat16 else x).numpy())\n"
        "  or, for a dictionary of tensors, with safetensors.torch.save_file",
        place=Place(path),
    )


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()
