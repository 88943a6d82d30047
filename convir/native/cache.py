"""Compiled objects on disk. Any failure here only costs a recompile.

So processes need no lock: an object appears whole, and any of them may delete any file.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import sys
import tempfile
from pathlib import Path

from convir.shapes.arithmetic import round_up

_DIGEST_BYTES = hashlib.sha256().digest_size

_MOST_BYTES = 128 << 20
_KEPT_BYTES = _MOST_BYTES * 3 // 4
_BYTES_BETWEEN_COUNTS = _MOST_BYTES // 64
"""On average. A full folder is too slow to count at every store."""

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
        folder = _folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=folder, suffix=".part")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(_digest(key, content) + content)
            os.replace(temporary, folder / key)
        finally:
            Path(temporary).unlink(missing_ok=True)
        # The key is as good as a random number, so processes need not share a tally.
        if int(key, 16) % _BYTES_BETWEEN_COUNTS < _on_disk(_DIGEST_BYTES + len(content)):
            _trim(folder)


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _trim(folder: Path) -> None:
    """Past the limit, deletes the files that were used least recently."""
    files: list[tuple[int, int, str]] = []
    for entry in list(os.scandir(folder)):
        if _OUR_FILES.fullmatch(entry.name):
            with contextlib.suppress(OSError):
                status = entry.stat()
                files.append((status.st_mtime_ns, _on_disk(status.st_size), entry.path))
    total = sum(size for _, size, _ in files)
    if total <= _MOST_BYTES:
        return
    for _, size, path in sorted(files):
        if total <= _KEPT_BYTES:
            break
        with contextlib.suppress(OSError):
            os.unlink(path)
        total -= size


def _on_disk(size: int) -> int:
    return round_up(size, _DISK_BLOCK)


def _digest(key: str, content: bytes) -> bytes:
    """Covers the key too, so that a sound file under another's name is not run."""
    return hashlib.sha256(key.encode() + content).digest()


def _folder() -> Path:
    """Raises RuntimeError where the user has no home."""
    if os.path.isabs(root := os.environ.get("XDG_CACHE_HOME", "")):
        return Path(root, "convir")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "convir"
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home(), "convir", "cache")
    return Path.home() / ".cache" / "convir"
