"""Runs kernels as Arm code, in a small program under qemu-user. No Arm Python is needed."""

import struct
import subprocess
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from convir.native.jit import Compiler
from convir.native.llvm.translate import translate
from convir.native.target import TARGETS, Cpu

TRIPLE = "aarch64-linux-gnu"
CORES = {"neon": "cortex-a53", "neon-dot": "neoverse-n1"}
"""The first has no dot product, so it would stop at one."""


class Library(NamedTuple):
    path: Path
    scratch_bytes: int


class Emulator:
    def __init__(self, folder, target):
        self._folder, self._core, self._process = folder, CORES[target], None
        features = frozenset(TARGETS[target].features)
        self.cpu = Cpu("aarch64-unknown-linux-gnu", self._core, features)
        source = Path(__file__).with_name("guarded_runner.c")
        # Kernels find the C and maths libraries in the process, as they do in Python's.
        build = [f"{TRIPLE}-gcc", source, "-o", folder / "runner", "-Wl,--no-as-needed", "-lm"]
        subprocess.run(build, check=True)

    def compiled(self, kernel):
        text, scratch_bytes = translate(kernel, self.cpu)
        return Library(self.library(text, optimise=not kernel.VECTORISED), scratch_bytes)

    def library(self, text, optimise=False):
        path = self._folder / f"{sha256(text.encode()).hexdigest()}.so"
        if not path.exists():
            (made := path.with_suffix(".o")).write_bytes(
                Compiler(self.cpu).object(text, optimise=optimise)
            )
            subprocess.run([f"{TRIPLE}-ld", "-shared", made, "-o", path], check=True)
        return path

    def call(self, function, arrays, arguments, tasks, scratch, at_end, shifts):
        """The runner copies the arrays between guard pages of its own, and sends them back."""
        if self._process is None:
            command = ["qemu-aarch64", "-cpu", self._core, "-L", f"/usr/{TRIPLE}", "./runner"]
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            self._process = subprocess.Popen(command, cwd=self._folder, **pipes)
        request = [bytes(function.path) + b"\0", at_end, *tasks, arguments, len(arrays)]
        request += (part for pair in zip(arrays, shifts) for part in pair)
        self._process.stdin.write(b"".join(map(_encoded, (*request, scratch))))
        self._process.stdin.flush()
        for array in arrays:
            if len(reply := self._process.stdout.read(array.size)) < array.size:
                raise AssertionError(f"the runner ended with the status {self.close()}")
            array[:] = np.frombuffer(reply, np.uint8)

    def close(self):
        process, self._process = self._process, None
        if process is None:
            return None
        process.communicate()
        return process.returncode


def _encoded(part):
    if isinstance(part, int):
        return struct.pack("<q", part)
    return struct.pack("<q", len(content := bytes(part))) + content
