"""Rewrites the lists of ops in docs/dialects/ from the frontends' tables. `make docs` runs it.

A list stands between `<!-- ops of FOLDER -->` and `<!-- end -->`.
"""

import re
from collections import defaultdict
from pathlib import Path

from convir.frontends.registry import rows_of

PAGES = sorted(Path(__file__).with_name("dialects").glob("*.md"))
BLOCK = re.compile(r"<!-- ops of (\w+) -->\n.*?<!-- end -->", re.DOTALL)

LEVELS = CONVOLUTION, POOL, CHECKED, RUNS, FOLDS, FOLLOWED = (
    "Convolutions",
    "Pools",
    "Checked, not run",
    "Run",
    "Run on small constants",
    "Only followed",
)
# They run as a part of the op that uses or holds them, so their rows have no values.
PARTS = (
    "linalg.index",
    "onnx.Constant",
    "onnx.EntryPoint",
    "onnx.NoValue",
    "tf.Const",
    "tfl.no_value",
    "tfl.pseudo_const",
    "ttir.constant",
    "ttnn.constant",
    "ttnn.deallocate",
    "ttnn.get_device",
)
# A version, an overload or linalg's quantised form.
SUFFIX = re.compile(r"(V\d+|\.\w+|_q)$")


def level_of(row):
    if row.window:
        return CHECKED if not row.runs else CONVOLUTION if row.window.kind == "conv" else POOL
    return RUNS if row.values or row.body == "runs" else FOLDS if row.folds else FOLLOWED


def split(name):
    """At the dialect, or at the group after it, as in `torch.aten`."""
    parts = name.split(".", 2)
    return ".".join(parts[:-1]), parts[-1]


def in_order(name):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


def abridged(names):
    """Names that differ only in a suffix are written as a shell would: `add.{Scalar,Tensor}`."""
    families = defaultdict(list)
    for name in sorted(names, key=in_order):
        families[SUFFIX.sub("", name)].append(name)
    for stem, family in families.items():
        if all(name.startswith(f"{stem}.") for name in family):
            stem += "."
        endings = ",".join(name.removeprefix(stem) for name in family)
        yield family[0] if len(family) == 1 else f"{stem}{{{endings}}}"


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def table(ops):
    """The ops that several dialects have at one level are listed once."""
    dialects = defaultdict(list)
    for name, row in sorted(ops.items()):
        if not row.role and name not in PARTS:
            dialect, mnemonic = split(name)
            dialects[LEVELS.index(level_of(row)), mnemonic].append(dialect)
    cells = defaultdict(list)
    for (level, mnemonic), own in dialects.items():
        cells[level, *own].append(mnemonic)
    lines, previous = ["| Support | Dialect | Ops |", "|---|---|---|"], None
    for level, *own in sorted(cells, key=lambda key: (key[0], -len(key), key)):
        label, previous = "" if level == previous else LEVELS[level], level
        lines.append(f"| {label} | {quoted(own)} | {quoted(abridged(cells[level, *own]))} |")
    return "\n".join(lines)


def refreshed(page):
    def block(match):
        ops = rows_of(match[1])
        return f"<!-- ops of {match[1]} -->\n{table(ops)}\n<!-- end -->"

    return BLOCK.sub(block, page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
