"""The native engine: compiles a plan's kernels with LLVM, and runs them on a pool of threads."""

from convir.runtime.native.engine import compile_native
from convir.runtime.native.executable import Executable

__all__ = ["Executable", "compile_native"]
