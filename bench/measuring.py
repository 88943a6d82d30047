"""Timing that lets rivals take turns, so that a busy machine slows them alike, and its report."""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

BUILD = Path(__file__).parent.parent / "build" / "bench"
PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
README = Path(__file__).parent.parent / "README.md"


def race(calls, rounds=10, seconds=0.01, settle=0.0):
    """Least microseconds per call for each named callable, taking turns.

    With several threads, set ``settle`` (seconds) so that one peer's spinning
    workers go to sleep before the next peer is timed.
    """
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(settle)
            call()
            now = time.perf_counter()
            end = now + seconds
            while now < end:
                start = time.perf_counter()
                call()
                now = time.perf_counter()
                best[name] = min(best[name], (now - start) * 1e6)
    return best


@contextmanager
def empty_cache():
    """Within it, convir compiles as it does for the first time."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
        yield


def table(header, rows):
    """As Markdown, with numbers to the right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(sections):
    """Prints each, and with `--write` puts it between its two markers in the docs."""
    print(*sections.values(), sep="\n\n")
    if "--write" in sys.argv:
        page = PAGE.read_text()
        for name, text in sections.items():
            before, marker, rest = page.partition(f"<!-- {name} -->\n")
            page = before + marker + text + rest[rest.index("\n<!-- end -->") :]
        PAGE.write_text(page)


def headline(lines):
    """Prints each. With `--write`, it replaces the README's line that starts with its key."""
    print(*(start + rest for start, rest in lines.items()), sep="\n")
    if "--write" in sys.argv:
        page = README.read_text()
        for start, rest in lines.items():
            before, found, after = page.partition(f"\n{start}")
            page = before + found + rest + after[after.index("\n") :]
        README.write_text(page)
