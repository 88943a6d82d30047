"""The rate of fused multiply-adds in f32 that cores reach with nothing else to do."""

from __future__ import annotations

from time import perf_counter

from convir.native.jit import COMPILING, Compiler, Linker, cpu_for
from convir.native.program import CompiledKernel, Layout, NativeProgram, Step
from convir.native.target import find_target

_ITERATIONS = 100_000


class Peak:
    """A loop of independent sums in registers, for each of `threads` threads."""

    def __init__(self, threads: int, target: str | None = None) -> None:
        found = find_target(target)
        lanes, chains = found.vector_bytes // 4, found.registers - 4
        with COMPILING:
            compiler, linker = Compiler(cpu_for(found if target else None)), Linker()
            (address,) = linker.link(compiler.object(_text(lanes, chains), optimise=False), "peak")
        step = Step(0, threads, threads * chains * _ITERATIONS, [])
        kernel = CompiledKernel(address, found.vector_bytes, linker)
        self._program = NativeProgram(Layout([step], 0, [], 0, True), [kernel], {}, threads)
        self._operations = 2 * lanes * chains * _ITERATIONS * threads

    def measure(self, runs: int = 30) -> float:
        """Floating-point operations a second, in the best run."""
        return self._operations / min(self._seconds() for _ in range(runs))

    def _seconds(self) -> float:
        start = perf_counter()
        self._program([], [])
        return perf_counter() - start


def _text(lanes: int, chains: int) -> str:
    vector, fma = f"<{lanes} x float>", f"@llvm.fmuladd.v{lanes}f32"

    def each(line: str) -> str:
        return "\n".join(line.replace("#", str(chain)) for chain in range(chains))

    return f"""
        declare {vector} {fma}({vector}, {vector}, {vector})
        define void @peak(ptr %slots, ptr %own, i64 %begin, i64 %end, ptr %memory, ptr %stop) {{
        entry:
          %tasks = sub i64 %end, %begin
          %iterations = mul i64 %tasks, {_ITERATIONS}
          store volatile {vector} zeroinitializer, ptr %memory
          %x = load volatile {vector}, ptr %memory
          {each(f"%first# = load volatile {vector}, ptr %memory")}
          br label %loop
        loop:
          %count = phi i64 [1, %entry], [%more, %loop]
          {each(f"%old# = phi {vector} [%first#, %entry], [%new#, %loop]")}
          {each(f"%new# = call {vector} {fma}({vector} %x, {vector} %x, {vector} %old#)")}
          %more = add i64 %count, 1
          %again = icmp ult i64 %count, %iterations
          br i1 %again, label %loop, label %done
        done:
          {each(f"store volatile {vector} %new#, ptr %memory")}
          ret void
        }}"""
