"""From whatever a user hands over to the reader for it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias, cast

from convir._errors import Place, ReadError, UnsupportedError
from convir.readers.errors import EmptyError, MalformedError
from convir.readers.files import BYTECODE, File, FilePath, decode_text, load_file, unpacked
from convir.readers.mlir.dialects import Dialects
from convir.readers.mlir.lexing import gap
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.outline import TOP
from convir.readers.pass_log import Dump, find_dumps, is_plain_log
from convir.readers.protocol import Module
from convir.readers.text import Text, is_named
from convir.readers.tflite import is_tflite

if TYPE_CHECKING:
    from onnx import ModelProto
    from xdsl.ir import Operation

    from convir.readers.dump_folder import DumpFolder
    from convir.readers.pasted.snippets import Pasted

Source: TypeAlias = "FilePath | bytes | File | Operation | ModelProto"

# A search of all the weights would take as long as a check.
_LOG_HEADER_WITHIN = 1 << 20


def open_source(source: Source, dialects: Dialects, caller: str = "convir") -> Text | Module:
    """A string is MLIR text. For a command's argument, which may be "-", pass `load_file`'s result.

    Text is decoded but not yet scanned, since it may be a pass log or a file of several parts.
    """
    source = as_file(source)
    if isinstance(source, File):
        source = unpacked(source)
        read = _BINARY_FORMATS.get(".tflite" if is_tflite(source.data) else _suffix(source.name))
        return (read or _as_text)(source)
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


def as_file(source: Source) -> Source:
    """A `File` for text, bytes or a path, and any other source as it is."""
    if isinstance(source, str):
        if source.endswith((*SUFFIXES, ".log", ".gz", ".md")) and "\n" not in source:
            raise ReadError(f"a string is MLIR text; for a file, pass pathlib.Path({source!r})")
        return File("<string>", source.encode("utf-8", "replace"))
    if isinstance(source, bytes | bytearray) and BYTECODE in source:
        return File("<bytecode>", bytes(source))
    if isinstance(source, bytes | bytearray) and is_tflite(source):
        return File("<tflite>", bytes(source))
    if isinstance(source, os.PathLike):
        return load_file(source)
    return source


def read_text(text: Text, dialects: Dialects) -> TextModule | list[Dump] | Pasted:
    """Plain IR, the dumps of a plain pass log, or the IR inside other text."""
    dumps = find_dumps(text, _LOG_HEADER_WITHIN)
    if not dumps:
        try:
            module = TextModule(text, dialects)
        except ReadError as error:
            if not (dumps := find_dumps(text)):
                return _pasted_or_raise(text, dialects, error)
        else:
            is_plain = _is_all_ir(module) and not is_named(text, ".log")
            return module if is_plain else _pasted_or_raise(text, dialects, module)
    if is_plain_log(text, dumps):
        return dumps
    pasted = find_pasted(text)
    return pasted if pasted and (pasted.dumps or pasted.snippets) else dumps


def find_pasted(text: Text) -> Pasted | None:
    from convir.readers.pasted import snippets

    return snippets.find_pasted(text)


def _pasted_or_raise(
    text: Text, dialects: Dialects, plain: TextModule | ReadError
) -> TextModule | Pasted:
    """`plain` is what comes of taking all of the text for IR."""
    pasted = find_pasted(text)
    if pasted and pasted.holds_ir(dialects):
        return pasted
    if pasted and isinstance(plain, MalformedError) and plain.message == "expected an operation":
        raise MalformedError(f"{plain.message}, and found none in the rest", place=plain.place)
    if pasted:
        raise EmptyError("it holds no operation", place=Place(text.name))
    if isinstance(plain, ReadError):
        raise plain
    return plain


def _is_all_ir(module: TextModule) -> bool:
    """The scanner takes any dotted word for an op, and other words for the end of the one before.

    True spares a clean file the search for other text.
    """
    outline, data = module.outline, module.text.data
    for index in outline.indices_in(TOP):
        start, limit, regions = (
            outline.starts[index],
            outline.limits[index],
            outline.regions_of(index),
        )
        end = data.find(b"\n", outline.region_closes[regions[-1]] if regions else start, limit)
        if end >= 0 and (blank := gap(data, end, limit)) and blank.end() < limit:
            return False
        if not (regions or data[start] in b'%"' or data.find(b" @", start, limit) >= 0):
            return False
        if not regions and data.find(b"<<", start, limit) >= 0:
            return False
    return not outline.faults


def dumps_of(source: Source, dialects: Dialects) -> list[Dump]:
    """Of a pass log or a folder of dumps, in the order of the passes. Of anything else, none."""
    if folder := dump_folder(source):
        return folder.dumps
    opened = open_source(source, dialects)
    found = read_text(opened, dialects) if isinstance(opened, Text) else []
    return (
        [] if isinstance(found, TextModule) else found if isinstance(found, list) else found.dumps
    )


def dump_folder(source: Source) -> DumpFolder | None:
    """If the source is the path of a folder with the dumps of one compilation."""
    if not (isinstance(source, os.PathLike) and os.path.isdir(top := os.fspath(source))):
        return None
    from convir.readers.dump_folder import files_in, gather_dumps

    folders = [found for found in gather_dumps(top, files_in(top)) if not isinstance(found, str)]
    return folders[0] if len(folders) == 1 else None


def read_program(opened: Text | Module, dialects: Dialects) -> Module:
    """The one program of a source. A pass log holds many, whose functions must not be mixed."""
    if not isinstance(opened, Text):
        return opened
    found = read_text(opened, dialects)
    if isinstance(found, TextModule):
        dumps = find_dumps(opened)
    else:
        dumps = found if isinstance(found, list) else found.dumps
    if len(dumps) > 1:
        raise UnsupportedError(
            f"this is a pass log of {len(dumps)} dumps, and not one program; "
            "put the dump to use in a file of its own",
            place=Place(opened.name),
        )
    if isinstance(found, TextModule):
        return found
    from convir.readers.pasted.program import sole_program

    if isinstance(found, list):
        found = find_pasted(opened)
    return TextModule(sole_program(found, dialects) if found else opened, dialects)


def files_of(path: str) -> Iterator[FilePath]:
    """The file, and those that hold its weights."""
    yield path
    # A pipe can be read only once.
    if path.lower().endswith(".onnx") and os.path.isfile(path):
        folder = os.path.dirname(path)
        yield from (os.path.join(folder, own) for own in weight_locations(load_file(path)))


def weight_locations(file: File) -> list[str]:
    """The files that a model names for its weights, from its own folder."""
    if not is_onnx_path(file.name) or is_tflite(data := unpacked(file).data):
        return []
    from convir.readers.onnx.file import external_locations

    return list(dict.fromkeys(external_locations(memoryview(data), file.name)))


def needs_converting(file: File) -> bool:
    """By another program."""
    from convir.readers.bytecode import is_bytecode

    data = unpacked(file).data
    return not (is_tflite(data) or _suffix(file.name) in _BINARY_FORMATS) and is_bytecode(data)


def is_onnx_path(path: FilePath) -> bool:
    return _suffix(path) == ".onnx"


def is_instance(value: object, module: str, class_name: str) -> bool:
    """Imports nothing: whoever holds such an object has imported its module already."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def _suffix(path: FilePath) -> str:
    return "".join(os.fspath(path).lower().removesuffix(".gz").rpartition(".")[1:])


def _as_text(file: File) -> Text:
    if file.data[:4] == BYTECODE or 0 in file.data[:8]:
        from convir.readers.bytecode import convert, is_bytecode

        if is_bytecode(file.data):
            return convert(file)
    return decode_text(file.name, file.data)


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

SUFFIXES = (".mlir", ".mlirbc", *_BINARY_FORMATS)
"""Of the files that are taken for programs without a look inside."""
