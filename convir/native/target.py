"""What a schedule needs to know about a CPU."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, cast

from convir._errors import UnsupportedError

KIB = 1024
CACHE_LINE = 64
CACHED_BYTES = 256 * KIB
"""A tensor of this size is likely to be in L2 when the next layer wants it."""
LAST_CACHE_BYTES = 12 * KIB * KIB
"""What one core can count on keeping in a shared L3."""


def values_in_a_line(bits: int) -> int:
    return CACHE_LINE * 8 // bits


class Target(NamedTuple):
    """A schedule made for one target is right on every CPU, and fast on that one."""

    name: str
    architecture: Literal["x86_64", "aarch64"]
    features: tuple[str, ...]
    """LLVM's names for the instructions that the schedule counts on."""
    vector_bytes: int
    registers: int
    l2_bytes: int
    byte_dot: Literal["unsigned", "signed"] | None = None
    """The input that an instruction multiplies by signed bytes and sums four at a time."""


_AVX2 = ("avx2", "fma", "f16c")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl")

# Best first.
TARGETS: Mapping[str, Target] = {
    target.name: target
    for target in (
        Target("avx512-vnni", "x86_64", (*_AVX512, "avx512vnni"), 64, 32, 1024 * KIB, "unsigned"),
        Target("avx512", "x86_64", _AVX512, 64, 32, 1024 * KIB),
        Target("avx2-vnni", "x86_64", (*_AVX2, "avxvnni"), 32, 16, 1024 * KIB, "unsigned"),
        Target("avx2", "x86_64", _AVX2, 32, 16, 512 * KIB),
        Target("sse2", "x86_64", (), 16, 16, 256 * KIB),
        Target("neon-dot", "aarch64", ("dotprod",), 16, 32, 1024 * KIB, "signed"),
        Target("neon", "aarch64", (), 16, 32, 512 * KIB),
    )
}


class Cpu(NamedTuple):
    """A processor as LLVM names it."""

    triple: str
    name: str
    features: frozenset[str]

    @property
    def architecture(self) -> str:
        return self.triple.split("-")[0].replace("arm64", "aarch64")

    def has(self, features: Collection[str]) -> bool:
        return self.features.issuperset(features)

    def implements(self, target: Target) -> bool:
        return self.architecture == target.architecture and self.has(target.features)


@cache
def host_cpu() -> Cpu:
    from llvmlite import binding

    try:
        found = cast("Mapping[str, bool]", binding.get_host_cpu_features())
    except RuntimeError:  # LLVM cannot list them on every system.
        found = dict[str, bool]()
    features = frozenset(name for name, present in found.items() if present)
    return Cpu(str(binding.get_process_triple()), str(binding.get_host_cpu_name()), features)


def find_target(name: str | None) -> Target:
    """The named target, or for None and "host" the best one that this machine implements."""
    if name is None or name == "host":
        cpu = host_cpu()
        best = next((each for each in TARGETS.values() if cpu.implements(each)), TARGETS["sse2"])
        return best._replace(l2_bytes=_host_l2_bytes() or best.l2_bytes)
    if name not in TARGETS:
        raise UnsupportedError(f"unknown target {name!r}; choose from host, {', '.join(TARGETS)}")
    return TARGETS[name]


@cache
def _host_l2_bytes() -> int | None:
    try:
        size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text()
        reported = int(size.strip().removesuffix("K")) * KIB
    except (OSError, ValueError):
        return None
    # Hypervisors invent sizes, and a larger cache is shared between cores.
    return min(max(reported, 256 * KIB), 2048 * KIB)
