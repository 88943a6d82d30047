"""Loads inputs however they were saved, and writes outputs whole or not at all."""

from __future__ import annotations

import mmap
import os
import re
import stat
import sys
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

from convir._errors import Place, ReadError
from convir.readers.errors import LimitError
from convir.readers.text import UTF8_BOM, Data, Text

FilePath: TypeAlias = "str | os.PathLike[str]"

STDIN_NAME = "<stdin>"
BYTECODE = b"ML\xefR"

_SMALLEST_MAPPED = 1 << 20
_SNIFFED = 4096
_GZIP = b"\x1f\x8b\x08"
_MOST_UNPACKED = 2 << 30
# In UTF-8: no-break and typographic spaces, and those without a width.
_SPACES = rb"\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80"
_INVISIBLE = rb"\xe2\x80\x8b|\xe2\x81\xa0"


class File:
    """A file, or standard input, as it was saved."""

    def __init__(self, name: str, data: Data) -> None:
        self.name, self.data = name, data


def load_file(path: FilePath) -> File:
    """The string "-" is standard input."""
    return File(input_name(path), load_bytes(path))


def input_name(path: FilePath) -> str:
    return STDIN_NAME if path == "-" else os.fspath(path)


def load_bytes(path: FilePath) -> Data:
    """A file as it is, or standard input for the string "-". A large file is mapped."""
    try:
        if path == "-":
            if not sys.stdin:
                raise ReadError("cannot read it: it is closed", place=Place(STDIN_NAME))
            return sys.stdin.buffer.read()
        with open(path, "rb") as file:
            return _contents(file)
    except (OSError, ValueError) as error:
        raise ReadError(f"cannot read it: {_why(error)}", place=Place(input_name(path))) from None


def _contents(file: BinaryIO) -> Data:
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and status.st_size >= _SMALLEST_MAPPED:
        with suppress(OSError, ValueError):  # Not every file system can map.
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return file.read()


def unpacked(file: File) -> File:
    """What a gzip file holds, under that file's name. Any other file as it is."""
    if file.data[: len(_GZIP)] != _GZIP:
        return file
    import gzip
    import io
    import zlib

    content = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(file.data[:])) as stream:
            while content.write(stream.read(_SMALLEST_MAPPED)):
                if content.tell() > _MOST_UNPACKED:
                    reason = "it unpacks to more than the limit of 2 GiB; unpack it first"
                    raise LimitError(reason, place=Place(file.name))
    except (OSError, EOFError, zlib.error) as error:
        raise ReadError(f"cannot unpack it: {_why(error)}", place=Place(file.name)) from None
    return File(file.name, content.getvalue())


def decode_text(name: str, data: Data) -> Text:
    """UTF-8 with plain spaces and no colours. A byte order mark stays, so that an edit keeps it."""
    head = data[:_SNIFFED]
    encoding = encoding_of(head)
    if encoding != "utf-8":
        head = head.decode(encoding, "replace").encode()
    # Many a binary file starts with zero bytes, as wide text without a mark does.
    is_garbled = encoding != "utf-8" and not (head.startswith(UTF8_BOM) or head[:2].isascii())
    if is_garbled or (b"\0" in head and b"\0" in re.sub(rb"//[^\n]*", b"", head)):
        reason = "this is a binary file: neither MLIR text nor named *.onnx, nor a .tflite model"
        raise ReadError(reason, place=Place(name))
    if encoding != "utf-8":
        data = data[:].decode(encoding, "replace").encode()
    if _may_hold(data, b"\x1b"):
        data = re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", data)
    if any(_may_hold(data, lead) for lead in (b"\xc2", b"\xe2", b"\xe3")):
        data = _with_plain_spaces(data)
    if b"\r" in head and data.find(b"\n", 0) < 0:
        data = data[:].replace(b"\r", b"\n")
    return Text(name, data, encoding)


def _may_hold(data: Data, byte: bytes) -> bool:
    """Looks at both ends, since a search of all the weights would be a third of a check."""
    tail = max(len(data) - _SMALLEST_MAPPED, _SMALLEST_MAPPED)
    return data.find(byte, 0, _SMALLEST_MAPPED) >= 0 or data.find(byte, tail) >= 0


def _with_plain_spaces(data: Data) -> Data:
    """A file that has other spaces only in strings and comments stays as it is."""
    found = re.finditer(rb'"[^"\n]*+"|//[^\n]*+|(%s|%s)' % (_SPACES, _INVISIBLE), data)
    if not any(piece[1] for piece in found):
        return data
    return re.sub(_SPACES, b" ", re.sub(_INVISIBLE, b"", data))


def encoding_of(data: Data) -> str:
    """With its byte order, so that a mark is decoded as a character and written back as it was."""
    start = data[:4]
    if start.isascii() and 0 not in start:
        return "utf-8"  # Importing json would be 3% of a small check.
    from json import detect_encoding

    encoding = detect_encoding(start).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if start[0] == 0xFF else "-be")
    return encoding


def is_same_file(output: FilePath, input_: FilePath) -> bool:
    """By any path or link, or as standard input for "-". A device or a pipe has nothing to lose."""
    try:
        written = os.stat(_written(output))
        read = os.fstat(0) if input_ == "-" else os.stat(input_)
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(written.st_mode) and os.path.samestat(written, read)


def refuse_to_overwrite(output: FilePath, inputs: Iterable[FilePath]) -> None:
    """Raises ReadError if the output is one of the inputs, which are listed only if it exists."""
    for input_ in inputs if os.path.isfile(_written(output)) else ():
        if is_same_file(output, input_):
            reason = f"will not write it: it is the input {input_name(input_)}, which would be lost"
            raise ReadError(reason, place=Place(os.fspath(output)))


def _written(output: FilePath) -> str:
    """The file that is replaced: `missing/../a` cannot be opened, and yet names `a`."""
    return os.path.realpath(output)


def write_atomically(path: FilePath, content: str | bytes) -> None:
    with atomic_output(path) as file:
        file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)


@contextmanager
def atomic_output(path: FilePath) -> Generator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe, such as /dev/null, must not be replaced by a file.
            with open(path, "wb") as file:
                yield file
        else:
            with _replacement(_written(path)) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ReadError(f"cannot write it: {_why(error)}", place=Place(os.fspath(path))) from None


@contextmanager
def _replacement(target: str) -> Generator[BinaryIO]:
    exists = os.path.exists(target)
    if exists:
        os.close(os.open(target, os.O_WRONLY))  # A rename would ignore that it is read-only.
    temporary = os.path.join(os.path.dirname(target), f".convir-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if exists:
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _why(error: Exception) -> str:
    reason = getattr(error, "strerror", None) or str(error)
    return reason[:1].lower() + reason[1:]
