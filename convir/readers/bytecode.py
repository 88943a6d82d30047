"""MLIR bytecode, as the text that a tool which knows its dialects prints.

Each dialect encodes its own attributes and types, so only such a tool can decode it.
"""

from __future__ import annotations

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from glob import glob
from importlib.util import find_spec
from typing import NamedTuple

from convir._errors import Place, ReadError
from convir.readers.files import BYTECODE, STDIN_NAME, File
from convir.readers.text import Data, Text

TOOL_VARIABLE = "CONVIR_OPT_TOOL"
"""`--opt-tool` sets it, so that it reaches worker processes too."""

# The tools for a file that has one of these dialects. The first is its producer's.
_TOOLS = {
    "ttir ttnn ttcore": ("ttmlir-opt",),
    "onnx krnl": ("onnx-mlir-opt",),
    "tf tfl tf_type tf_executor": ("tf-opt", "litert-opt"),
    "flow hal stream util": ("iree-opt",),
    "torch torch_c": ("torch-mlir-opt", "iree-opt"),
    "stablehlo chlo mhlo": ("stablehlo-opt", "jaxlib", "mlir-hlo-opt", "iree-opt"),
}
_FOR_UPSTREAM = ("mlir-opt", "iree-opt", "torch-mlir-opt", "stablehlo-opt", "ttmlir-opt")
_FOR_PORTABLE = ("jaxlib", "stablehlo-translate")
_PORTABLE = re.compile(BYTECODE + rb".{1,9}StableHLO_v", re.DOTALL)
# The faults are what convir is to find. An older tool lacks the first flag.
_UNVERIFIED = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0")
_UNREGISTERED = "--allow-unregistered-dialect"
# What a tool may print though it succeeds. Of an op that it lacks, it garbles the properties.
_USELESS = (
    (rb"\A(?:\s*\Z|%s)" % BYTECODE, "it prints no text"),
    (rb'\n *"?vhlo\.func', "it leaves the ops in VHLO"),
    (rb'"\([%\w#$., -]*\) <[^{]', "it does not know all of its dialects"),
)

# In a process of its own, since jaxlib is slow to import and may abort on a damaged file.
_JAXLIB = """
import sys
import jax.export
from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir.dialects.stablehlo import deserialize_portable_artifact

data = sys.stdin.buffer.read()
if not data.startswith(b"ML"):
    data = jax.export.deserialize(bytearray(data)).mlir_module_serialized
sys.stdout.buffer.write(str(deserialize_portable_artifact(make_ir_context(), data)).encode())
"""


class Converted(Text):
    """No file holds this text."""

    __slots__ = ()


class _Tool(NamedTuple):
    name: str
    command: Sequence[str]


def is_bytecode(data: Data) -> bool:
    """Also if it is inside the flatbuffer that `jax.export` serialises."""
    return data[:4] == BYTECODE or (0 in data[:8] and bool(_PORTABLE.search(data)))


def convert(file: File) -> Converted:
    """Raises ReadError, with advice for the file's producer, if no tool here reads it."""
    suitable, failures = _suitable(file.data), list[str]()
    for tool in _tools(suitable, Place(file.name)):
        text, reason = _printed(tool, file.data)
        if not reason:
            note = f"{file.name!a} is bytecode; positions refer to the text that {tool.name} prints"
            logging.getLogger("convir").warning("convir: note: %s", note)
            return Converted(file.name, text)
        failures.append(f"{tool.name} cannot read it ({reason})")
    found = "; ".join(failures[:2]) or f"neither {' nor '.join(suitable[:2])} is installed"
    if len(suitable) == 1 and not failures:
        found = f"{suitable[0]} is not on the path"
    elif failures:
        found += "; it is damaged, or needs another tool or version"
    reason = f"this is MLIR bytecode, and {found}; {_advice(suitable, file)}"
    raise ReadError(reason, place=Place(file.name))


def _suitable(data: Data) -> Sequence[str]:
    """A dialect's name is among the file's strings, each of which ends in a zero."""
    if data[:4] != BYTECODE:
        return _FOR_PORTABLE[:1]
    if _PORTABLE.match(data):
        return _FOR_PORTABLE
    for dialects, tools in _TOOLS.items():
        if any(data.find(b"\0%s\0" % name.encode(), 0) >= 0 for name in dialects.split()):
            return (*tools, *(name for name in _FOR_UPSTREAM[:2] if name not in tools))
    return _FOR_UPSTREAM


def _tools(suitable: Sequence[str], place: Place) -> Iterator[_Tool]:
    if named := os.environ.get(TOOL_VARIABLE, "").strip():
        try:
            words = [named] if shutil.which(named) else shlex.split(named)
        except ValueError:
            words = [named]
        if not shutil.which(words[0]):
            raise ReadError(f"cannot convert it: there is no program {words[0]!a}", place=place)
        yield _Tool(named, words)
        return
    # A virtual environment has tools even when it is not activated.
    folders = [*filter(os.path.isabs, os.get_exec_path()), os.path.dirname(sys.executable)]
    for name in suitable:
        if name == "jaxlib":
            if find_spec("jax"):
                yield _Tool(name, (sys.executable, "-P", "-c", _JAXLIB))
            continue
        versions = {own for folder in folders for own in glob(f"{name}-[0-9]*", root_dir=folder)}
        for own in (name, *sorted(versions, key=lambda own: (len(own), own), reverse=True)):
            if path := shutil.which(own, path=os.pathsep.join(folders)):
                flags = ("--deserialize",) if name == "stablehlo-translate" else ()
                yield _Tool(" ".join((own, *flags)), (path, *flags))


def _printed(tool: _Tool, data: Data) -> tuple[bytes, str]:
    """The text, or else why there is none."""
    is_opt = tool.name != "jaxlib" and "--deserialize" not in tool.command
    reason = ""
    for flags in ((*_UNVERIFIED, _UNREGISTERED), (_UNREGISTERED,), ()) if is_opt else ((),):
        try:
            done = subprocess.run([*tool.command, *flags], input=data[:], capture_output=True)
        except OSError as error:
            return b"", error.strerror or "it does not start"
        if done.returncode == 0:
            return done.stdout, next(
                (why for sign, why in _USELESS if re.search(sign, done.stdout)), ""
            )
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line.partition("error: ")[2] for line in lines if "error: " in line]
        reason = (errors or lines[-1:] or [""])[0][:160] or f"exit status {done.returncode}"
        if not any(flag.lstrip("-").encode() in done.stderr for flag in flags):
            break
    return b"", reason


def _advice(suitable: Sequence[str], file: File) -> str:
    if suitable[0] == "jaxlib":
        return (
            "convir reads it through a jaxlib no older than its producer: pip install -U jax; "
            "or save the text of `exported.mlir_module()`"
        )
    path = shlex.quote("-" if file.name == STDIN_NAME else file.name)
    command = f"{suitable[0]} {path} -o text.mlir"
    other = "pip install jax for jaxlib, or " if "jaxlib" in suitable else ""
    return f"{other}name its producer's tool by --opt-tool, or convert it with: {command}"
