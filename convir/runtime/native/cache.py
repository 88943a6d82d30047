"""Compiled objects on disk. Any failure here only costs a recompile."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import tempfile
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def load(key: str) -> bytes | None:
    try:
        stored = (_folder() / key).read_bytes()
    except (OSError, RuntimeError):
        return None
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


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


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
