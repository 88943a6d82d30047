"""The options that several commands have, and what follows from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from convir.frontends.described import load_described, project_described, project_files
from convir.readers.files import FilePath, refuse_to_overwrite

if TYPE_CHECKING:
    from argparse import Namespace

    from convir.checking.module import Rules

ALLOW: Mapping[str, Any] = {
    "action": "append",
    "default": [],
    "metavar": "CODE",
    "help": "turn a diagnostic code off",
}
ARRAYS: Mapping[str, Any] = {"action": "append", "metavar": "PATH"}
ARRAY_FILES = "an .npz or .safetensors file, a folder, or an .npy or raw .bin file; may be repeated"
FUNCTION: Mapping[str, Any] = {
    "metavar": "NAME",
    "help": "the function to run (default: @main, or the only public one)",
}
PRECISION: Mapping[str, Any] = {
    "choices": ("f32", "tf32", "f16", "bf16"),
    "help": "what the device rounds its operands and results to (default: the program's types)",
}
OPS: Mapping[str, Any] = {
    "action": "append",
    "default": [],
    "metavar": "FILE.toml",
    "help": "descriptions of your own ops (default: [tool.convir] in pyproject.toml)",
}
INPUT_SHAPE: Mapping[str, Any] = {
    "action": "append",
    "default": [],
    "metavar": "NAME=SIZES",
    "help": "the sizes of an input, such as input0=1x3x196x196; a ? leaves one open",
}
OPT_TOOL: Mapping[str, Any] = {
    "metavar": "PROGRAM",
    "help": "converts MLIR bytecode to text (default: one on the path that knows its dialects)",
}


def with_opt_tool(main: Callable[[Namespace], int], arguments: Namespace) -> int:
    if getattr(arguments, "opt_tool", None) is None:
        return main(arguments)
    from convir.readers.bytecode import TOOL_VARIABLE

    before = os.environ.get(TOOL_VARIABLE, "")
    os.environ[TOOL_VARIABLE] = arguments.opt_tool
    try:
        return main(arguments)
    finally:
        os.environ[TOOL_VARIABLE] = before


def rules_of(ops: list[str], allow: Iterable[str] = (), shapes: Collection[str] = ()) -> Rules:
    from convir.checking.module import Rules
    from convir.checking.source import allowed_codes

    rules = Rules(load_described(ops) if ops else project_described(), allowed_codes(allow))
    if not shapes:
        return rules
    from convir.checking.binding.inputs import parsed_shapes

    return rules._replace(input_shapes=parsed_shapes(shapes))


def protect_inputs(
    output: str, arguments: Namespace, *others: str, weights: Iterable[FilePath] | None = None
) -> None:
    """Raises ReadError if `output` is the program, its weights, its descriptions or in `others`."""
    if weights is None:
        from convir.readers.source import files_of

        weights = files_of(arguments.file)
    descriptions = arguments.ops or project_files()
    refuse_to_overwrite(output, chain(others, descriptions, [arguments.file], weights))
