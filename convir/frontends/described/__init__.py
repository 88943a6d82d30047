"""A user's own ops, described in TOML. docs/describing-ops.md has the format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from convir._errors import Place, ReadError

if TYPE_CHECKING:
    from convir.frontends.common.reading import WindowReader

_PROJECT_FILE = "pyproject.toml"


def load_described(paths: Iterable[str | os.PathLike[str]]) -> dict[str, WindowReader]:
    """The ops of these files. Raises ReadError, naming the key, at the first mistake."""
    described: dict[str, WindowReader] = {}
    for path in [os.fspath(path) for path in paths]:
        ops = _parse(path, _read(path))
        if twice := described.keys() & ops.keys():
            reason = f"{min(twice)!a} is already described in another file"
            raise ReadError(reason, place=Place(path))
        described |= ops
    return described


def project_described(folder: str | os.PathLike[str] = ".") -> dict[str, WindowReader]:
    """The ops under `[tool.convir]` in the nearest pyproject.toml at or above this folder."""
    if (path := next(project_files(folder), None)) is None:
        return {}
    data = _read(path)
    # Most projects have no such table, and should not pay for a TOML parser.
    return _parse(path, data) if re.search(rb"(?m)^[^#\n]*\btool\W+convir\b", data) else {}


def project_files(folder: str | os.PathLike[str] = ".") -> Iterator[str]:
    """Each pyproject.toml at or above this folder, the nearest first."""
    below, current = None, os.path.abspath(folder)
    while current != below:
        if os.path.isfile(path := os.path.join(current, _PROJECT_FILE)):
            yield path
        below, current = current, os.path.dirname(current)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise ReadError(error.strerror, place=Place(path)) from None


def _parse(path: str, data: bytes) -> dict[str, WindowReader]:
    from convir.frontends.described.parse import parse_descriptions

    return parse_descriptions(path, data, os.path.basename(path) == _PROJECT_FILE)
