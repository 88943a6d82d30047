"""Which code of convir this is. The version stays the same between commits and edits."""

import os
import time
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec

_IMPORTED_AT = time.time()


@cache
def code_digest() -> str:
    """Of every source file. Where those cannot be told, it equals no other process's."""
    from hashlib import sha256

    digest = sha256()
    try:
        for name, path in (files := _listed()):
            with open(path, "rb", buffering=0) as file:
                digest.update(os.fsencode(name) + b"\0" + sha256(file.read()).digest())
    except OSError:
        files = []
    return digest.hexdigest() if files and is_unedited() else os.urandom(32).hex()


def is_unedited(*others: str) -> bool:
    """Otherwise this process may be running other code than convir's files and these hold."""
    try:
        times = [os.stat(path).st_ctime for path in (*(own for _, own in _listed()), *others)]
    except OSError:
        return False
    now = time.time()
    return not any(_IMPORTED_AT <= changed <= now for changed in times)


def installation(origin: str) -> object:
    """Of a library, given its first file. The version is in the name of a folder, since
    `importlib.metadata` is too slow to import."""
    site, name = os.path.split(os.path.dirname(origin))
    try:
        status = os.stat(origin)
        versions = sorted(own for own in os.listdir(site) if own.startswith(f"{name}-"))
    except OSError:
        return os.urandom(16)
    return origin, versions, status.st_size, status.st_mtime_ns


@cache
def _listed() -> list[tuple[str, str]]:
    """A file that comes later is loaded only through an edit of one of these."""
    return sorted(_sources())


def _sources() -> Iterator[tuple[str, str]]:
    """Names and paths. In a checkout `passes` lies apart, behind a link that is not followed."""
    own, passes = os.path.dirname(__file__), find_spec("convir.passes")
    for root in (own, *((passes and passes.submodule_search_locations) or ())):
        for folder, inner, names in os.walk(root):
            inner[:] = set(inner) - {"__pycache__"}
            for name in names:
                if name.endswith(".py"):
                    yield os.path.join(folder[len(root) :], name), os.path.join(folder, name)
