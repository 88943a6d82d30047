"""Compiles and runs one case with IREE's CPU backend.

    convir sweep --dialect stablehlo --run 'python iree_cpu.py {program} {inputs} {outputs}'

It takes `linalg`, `stablehlo`, `tosa`, `torch` and `torch-onnx`. Further arguments go to the
compiler. It needs the packages iree-base-compiler and iree-base-runtime.
"""

import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from iree.compiler.tools.binaries import find_tool

FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
)


def call(*command):
    """Ends as the tool did if that failed, so that a crash is not taken for a refusal."""
    status = subprocess.run(command).returncode
    if status < 0:
        signal.raise_signal(-status)
    if status:
        sys.exit(1)


def main(program, inputs, outputs, *flags):
    with TemporaryDirectory() as name, np.load(inputs) as arrays:
        module, output = Path(name, "module.vmfb"), Path(name, "output.npy")
        call(find_tool("iree-compile"), program, *FLAGS, *flags, "-o", module)
        options = [f"--module={module}", "--device=local-sync", f"--output=@{output}"]
        for key, array in arrays.items():
            np.save(Path(name, key), array)
            options.append(f"--input=@{name}/{key}.npy")
        call("iree-run-module", "--function=main", *options)
        np.savez(outputs, output0=np.load(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
