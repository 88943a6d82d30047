"""Compiled objects and whole programs on disk. Any failure here only costs a recompile.

So processes need no lock: an entry appears whole, and any of them may delete any file.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import sys
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from convir._memory import Array, aligned_empty
from convir.native.target import CACHE_LINE
from convir.shapes.arithmetic import round_up

_Bytes: TypeAlias = bytes | memoryview

_DIGEST_BYTES = hashlib.sha256().digest_size

_MOST_BYTES = 128 << 20
_KEPT_BYTES = _MOST_BYTES * 3 // 4
_BYTES_BETWEEN_COUNTS = _MOST_BYTES // 64
"""On average. A full folder is too slow to count at every store."""

_PROGRAMS = "programs"
_PROGRAMS_SCALE = 16
"""That folder holds weights, and has limits of its own, which are so many times as high."""

_DISK_BLOCK = 4096
_OUR_FILES = re.compile(r"[0-9a-f]{64}|tmp\w+\.part")


def load(key: str) -> bytes | None:
    try:
        path = _folder() / key
        stored = path.read_bytes()
    except (OSError, RuntimeError):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # File systems do not keep the time of the last read reliably.
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return content if digest == _digest(key, content) else None


def store(key: str, content: bytes) -> None:
    with contextlib.suppress(OSError, RuntimeError):
        _write(_folder(), key, [_digest(key, content), content])


def load_parts(key: str) -> list[Array] | None:
    """As arrays of bytes. They are read, and not mapped, so that no later damage reaches them."""
    try:
        path = _folder() / _PROGRAMS / key
        with open(path, "rb") as file:
            stored = aligned_empty((os.fstat(file.fileno()).st_size,), np.dtype(np.uint8))
            file.readinto(stored.data)
    except (OSError, RuntimeError, MemoryError):
        return None
    if stored[:CACHE_LINE].tobytes() != _checksum(key, [stored[CACHE_LINE:].data]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    parts: list[Array] = []
    at = CACHE_LINE
    while at < len(stored):
        size = int.from_bytes(stored[at : (at := at + CACHE_LINE)], "little")
        parts.append(stored[at : at + size])
        at += round_up(size, CACHE_LINE)
    return parts


def store_parts(key: str, parts: Sequence[_Bytes]) -> None:
    """For an entry that may be large. Each part follows its size, and starts at a cache line."""
    pieces: list[_Bytes] = []
    for part in parts:
        pieces += len(part).to_bytes(CACHE_LINE, "little"), part, bytes(-len(part) % CACHE_LINE)
    size = sum(map(len, pieces))
    with contextlib.suppress(OSError, RuntimeError):
        folder = _folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It must crowd out neither all the other entries nor the user's own output.
        if size <= min(_MOST_BYTES * _PROGRAMS_SCALE // 2, shutil.disk_usage(folder).free // 4):
            _write(folder / _PROGRAMS, key, [_checksum(key, pieces), *pieces], _PROGRAMS_SCALE)


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _write(folder: Path, key: str, pieces: Sequence[_Bytes], scale: int = 1) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary = folder / f"tmp{os.urandom(8).hex()}.part"
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.writelines(pieces)
        os.replace(temporary, folder / key)
    finally:
        temporary.unlink(missing_ok=True)
    # The key is as good as a random number, so processes need not share a tally.
    if int(key, 16) % (_BYTES_BETWEEN_COUNTS * scale) < _on_disk(sum(map(len, pieces))):
        _trim(folder, scale)


def _trim(folder: Path, scale: int) -> None:
    """Past the limit, deletes the files that were used least recently."""
    files: list[tuple[int, int, str]] = []
    for entry in list(os.scandir(folder)):
        if _OUR_FILES.fullmatch(entry.name):
            with contextlib.suppress(OSError):
                status = entry.stat()
                files.append((status.st_mtime_ns, _on_disk(status.st_size), entry.path))
    total = sum(size for _, size, _ in files)
    if total <= _MOST_BYTES * scale:
        return
    for _, size, path in sorted(files):
        if total <= _KEPT_BYTES * scale:
            break
        with contextlib.suppress(OSError):
            os.unlink(path)
        total -= size


def _on_disk(size: int) -> int:
    return round_up(size, _DISK_BLOCK)


def _digest(key: str, content: bytes) -> bytes:
    """Covers the key too, so that a sound file under another's name is not run."""
    return hashlib.sha256(key.encode() + content).digest()


def _checksum(key: str, pieces: Sequence[_Bytes]) -> bytes:
    """Finds damage in a third of the time of a digest."""
    crc = 0
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
    return _digest(key, f"{crc} {sum(map(len, pieces))}".encode()).ljust(CACHE_LINE)


def _folder() -> Path:
    """Raises RuntimeError where the user has no home."""
    if os.path.isabs(root := os.environ.get("XDG_CACHE_HOME", "")):
        return Path(root, "convir")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "convir"
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home(), "convir", "cache")
    return Path.home() / ".cache" / "convir"
