"""From whatever a user hands over to the reader for it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias, cast

from convir._errors import Place, ReadError, UnsupportedError
from convir.readers.files import File, FilePath, decode_text, load_file
from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.module import TextModule
from convir.readers.pass_log import find_dumps
from convir.readers.protocol import Module
from convir.readers.text import Text

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.ir import Operation

Source: TypeAlias = "FilePath | File | Operation | ModelProto"


def open_source(source: Source, dialects: Dialects, caller: str = "convir") -> Text | Module:
    """A string is MLIR text. For a command's argument, which may be "-", pass `load_file`'s result.

    Text is decoded but not yet scanned, since it may be a pass log or a file of several parts.
    """
    if isinstance(source, str):
        if source.endswith((*SUFFIXES, ".log")) and "\n" not in source:
            raise ReadError(f"a string is MLIR text; for a file, pass pathlib.Path({source!r})")
        source = File("<string>", source.encode("utf-8", "replace"))
    elif isinstance(source, os.PathLike):
        source = load_file(source)
    if isinstance(source, File):
        read = _BINARY_FORMATS.get(_suffix(source.name))
        return read(source) if read else decode_text(source.name, source.data)
    if is_instance(source, "onnx", "ModelProto"):
        from convir.readers.onnx.file import read_onnx

        return read_onnx(cast("ModelProto", source))
    if is_instance(source, "xdsl.ir", "Operation"):
        from convir.readers.live.module import LiveModule

        return LiveModule(cast("Operation", source), dialects)
    raise TypeError(
        f"{caller} takes MLIR text, a pathlib.Path, an xDSL module or an onnx.ModelProto, "
        f"not {type(source).__name__}"
    )


def read_program(opened: Text | Module, dialects: Dialects) -> Module:
    """The one program of a source. A pass log holds many, whose functions must not be mixed."""
    if not isinstance(opened, Text):
        return opened
    if len(dumps := find_dumps(opened)) > 1:
        raise UnsupportedError(
            f"this is a pass log of {len(dumps)} dumps, and not one program; "
            "put the dump to use in a file of its own",
            place=Place(opened.name),
        )
    return TextModule(opened, dialects)


def files_of(path: str) -> Iterator[FilePath]:
    """The file, and those that hold its weights."""
    yield path
    if is_onnx_path(path) and os.path.isfile(path):  # A pipe can be read only once.
        from convir.readers.onnx.file import external_files

        yield from external_files(path)


def is_onnx_path(path: FilePath) -> bool:
    return _suffix(path) == ".onnx"


def is_instance(value: object, module: str, class_name: str) -> bool:
    """Imports nothing: whoever holds such an object has imported its module already."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _suffix(path: FilePath) -> str:
    return "".join(os.fspath(path).lower().rpartition(".")[1:])


def _read_onnx(file: File) -> Module:
    from pathlib import Path

    from convir.readers.onnx.file import read_onnx

    return read_onnx(memoryview(file.data), file.name, Path(file.name).parent)


def _read_tflite(file: File) -> Module:
    from convir.readers.tflite.file import read_tflite

    return read_tflite(memoryview(file.data), file.name)


_BINARY_FORMATS: Mapping[str, Callable[[File], Module]] = {
    ".onnx": _read_onnx,
    ".tflite": _read_tflite,
}
"""By the end of a file's name. Any other file is text."""

SUFFIXES = (".mlir", *_BINARY_FORMATS)
"""Of the files that are taken for programs without a look inside."""
