"""All that a compiled program depends on, besides its options, as text for a key.

Files count by their content. Their sizes and times can stay the same through an edit.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from hashlib import file_digest
from importlib.util import find_spec

from convir._code import code_digest, installation, is_unedited
from convir._memory import memory_limit
from convir.native.target import find_target, host_cpu

_LIBRARIES = ("xdsl", "llvmlite", "numpy", "ml_dtypes", "onnx", "tflite")


def of_machine() -> str:
    """With the memory limit, since that decides what is refused."""
    triple, name, features = host_cpu()
    cpu = triple, name, sorted(features), find_target(None)
    return repr(
        (code_digest(), sys.version, [*map(installation, _libraries())], cpu, memory_limit())
    )


def is_machine_settled() -> bool:
    """False if this process may have loaded other code than is installed now."""
    return is_unedited(*_libraries())


def of_file(path: str) -> str | None:
    """None for what cannot be read, or only once, as a pipe."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def of_weights(model: str, location: str) -> str | None:
    """None unless the model's reader would read the file."""
    try:
        folder = os.path.realpath(os.path.dirname(model))
        path = os.path.realpath(os.path.join(folder, location))
        return of_file(path) if os.path.commonpath([folder, path]) == folder else None
    except ValueError:
        return None


def _libraries() -> Iterator[str]:
    """The first file of each that is there. None is imported."""
    return (spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)
