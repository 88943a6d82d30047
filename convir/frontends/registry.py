"""Finds what a dialect's folder says about an op, and imports no more of it than is asked for.

A folder may have these modules:

- `syntax`, with `SYNTAX`: what the readers must know to decode its ops and types.
- `windows`, with `WINDOWS`: how each convolution and pool is read.
  Its `GENERAL_OPS` are those that may hide one.
- `table`, with `OPS`: a row for each op. Its `other_row` may give one for any further name,
  and its `fallback_row` one for a check to try where an op's own row cannot say.
- `gradients`, with `OPS`: the rows of their gradients. It is loaded only for such an op.
- `values`: the functions that the rows name, which need xDSL.
- `spelling`, with `SPELLING`: how to write its ops, for causes, `fix` and `extract`.
- `printing`, for a dialect with a binary format: what `extract` needs to write its ops as text.
- `writing`, with `TARGETS`: how `sweep` writes a program, by each name that `--dialect` takes.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from convir.frontends.common.general_ops import GeneralOp, kind_by_name, unchecked
from convir.frontends.common.reading import Described, WindowReader
from convir.readers.errors import MalformedError
from convir.readers.mlir.dialects import UNKNOWN_DIALECT, Syntax
from convir.readers.protocol import Op

if TYPE_CHECKING:
    from convir.frontends.common.spelling import Spelling
    from convir.frontends.common.table import Row


OWN_PREFIX = "convir."

FOLDERS: Mapping[str, tuple[str, ...]] = {
    "builtin": (
        *("builtin", "func", "util", "tensor", "memref", "bufferization"),
        *("affine", "arith", "math", "index", "cf", "quant", "scf", "shape"),
        *("hal", "flow", "iree_encoding", "iree_tensor_ext"),
    ),
    "convir": ("convir",),
    "linalg": ("linalg", "iree_linalg_ext", "tm_tensor"),
    "onnx": ("onnx",),
    "stablehlo": ("stablehlo", "mhlo", "chlo"),
    "tensorflow": ("tf", "tfl", "tf_executor"),
    "tenstorrent": ("ttir", "ttnn", "ttcore", "tt"),
    "torch": ("torch", "torch_c"),
    "tosa": ("tosa",),
}
"""The dialects in each folder."""

# No other name is worth loading a dialect for.
_MNEMONICS = ("custom", "custom_call", "generic")

_FOLDER_OF = {dialect: folder for folder, dialects in FOLDERS.items() for dialect in dialects}

# Their ops describe rewrites, and are named after the ops that they rewrite.
_REWRITE_DIALECTS = ("pdl", "transform")


@lru_cache(maxsize=4096)
def find_general(name: str) -> GeneralOp | None:
    windows = module_for(name, "windows") if name.lower().partition(".")[2] in _MNEMONICS else None
    return getattr(windows, "GENERAL_OPS", {}).get(name)


def spelling_of(op: Op) -> Spelling:
    return (module_for(op.name, "spelling") or folder_module("common", "spelling")).SPELLING


@lru_cache(maxsize=4096)
def find_syntax(name: str) -> Syntax:
    """The lookup that the readers are handed."""
    module = module_for(name, "syntax")
    return module.SYNTAX if module else UNKNOWN_DIALECT


def find_window(name: str, described: Described | None = None) -> WindowReader | None:
    """None if the op is no convolution or pool. `described` holds the user's own ops."""
    if described and name in described:
        return described[name]
    return _built_in(name)


def window_of(op: Op, described: Described | None = None) -> WindowReader | None:
    """Also for an op that only its attributes show to be a convolution or pool."""
    return find_window(op.name, described) or _disguised(op)


def row_of(op: Op, described: Described | None = None) -> Row | None:
    """The row of its name, but a general op that is a convolution or pool gets a window's."""
    row = find_row(op.name, described)
    if (row and row.window) or (reader := _disguised(op)) is None:
        return row
    table = folder_module("common", "table")
    values = row.values if row and row.values != table.PLAIN else None
    return table.Row(window=reader, values=values)


def find_row(name: str, described: Described | None = None) -> Row | None:
    if described and name in described:
        return folder_module("described", "table").row_of(described[name])
    if (table := module_for(name, "table")) is None:
        return None
    row = table.OPS.get(name) or _gradient(name)
    return row or (table.other_row(name) if hasattr(table, "other_row") else None)


def find_values(name: str, row: Row, described: Described | None = None) -> Any:
    """The function that a row names."""
    folder = "described" if described and name in described else _FOLDER_OF[name.partition(".")[0]]
    module, _, function = str(row.values).rpartition(".")
    return getattr(folder_module(folder, f"values.{module}"), function)


def module_for(name: str, module: str) -> ModuleType | None:
    """That module of the folder that has this op's dialect, if there are both."""
    folder = _FOLDER_OF.get(name.partition(".")[0])
    return folder_module(folder, module) if folder and _exists(folder, module) else None


def rows_of(folder: str) -> dict[str, Row]:
    parts = (
        folder_module(folder, part) for part in ("table", "gradients") if _exists(folder, part)
    )
    return {name: row for part in parts for name, row in part.OPS.items()}


def every(module: str) -> list[ModuleType]:
    """That module of each folder that has it."""
    return [folder_module(folder, module) for folder in FOLDERS if _exists(folder, module)]


def folder_module(folder: str, module: str) -> ModuleType:
    return import_module(f"convir.frontends.{folder}.{module}")


@lru_cache(maxsize=4096)
def _gradient(name: str) -> Row | None:
    gradients = kind_by_name(name.partition(".")[2]) and module_for(name, "gradients")
    return gradients.OPS.get(name) if gradients else None


def _disguised(op: Op) -> WindowReader | None:
    try:
        return (general := find_general(op.name)) and general.find_window(op)
    except MalformedError:
        return None


@cache
def _exists(folder: str, module: str) -> bool:
    try:
        return bool(folder_module(folder, module))
    except ModuleNotFoundError as error:
        if error.name != f"convir.frontends.{folder}.{module}":
            raise
        return False


@lru_cache(maxsize=4096)
def _built_in(name: str) -> WindowReader | None:
    dialect, _, mnemonic = name.partition(".")
    kind = kind_by_name(mnemonic or dialect)
    if kind is None or dialect in _REWRITE_DIALECTS:
        return None
    if (windows := module_for(name, "windows")) and name in windows.WINDOWS:
        return windows.WINDOWS[name]
    if row := _gradient(name):
        return row.window
    noun = "convolution" if kind == "conv" else "pool"
    return unchecked(kind, f"it looks like a {noun}, but convir does not know this op")
