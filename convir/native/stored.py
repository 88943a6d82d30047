"""A compiled program as an entry of the cache: its layout, its objects and its packed weights."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from convir._cpus import usable_cpus
from convir.native import cache
from convir.native.jit import COMPILING, Linker
from convir.native.program import CompiledKernel, Layout, NativeProgram, Step


def store_program(key: str, program: NativeProgram, about: object) -> None:
    """`about` is any JSON, and comes back with the program."""
    objects: dict[bytes, list[str]] = {}
    functions: list[tuple[int, str, int]] = []
    numbers: dict[bytes, int] = {}
    for function in program.functions:
        content, symbol = function.linker.origins[function.address]
        objects.setdefault(content, []).append(symbol)
        number = numbers.setdefault(content, len(numbers))
        functions.append((number, symbol, function.scratch_bytes))
    symbols = [sorted(set(own)) for own in objects.values()]
    head = json.dumps([about, program.layout, functions, symbols, list(program.constants)])
    weights = (array.reshape(-1).view(np.uint8).data for array in program.constants.values())
    cache.store_parts(key, [head.encode(), *objects, *weights])


def load_program(key: str, threads: int) -> tuple[NativeProgram, Any] | None:
    if (parts := cache.load_parts(key)) is None:
        return None
    about, (steps, *memory), functions, symbols, slots = json.loads(parts[0].tobytes())
    with COMPILING:
        linker = Linker()
        addresses = [
            dict(zip(own, linker.link(content.tobytes(), *own)))
            for own, content in zip(symbols, parts[1:])
        ]
    program = NativeProgram(
        Layout([Step(*step) for step in steps], *memory),
        [CompiledKernel(addresses[at][name], scratch, linker) for at, name, scratch in functions],
        dict(zip(slots, parts[1 + len(symbols) :])),
        min(threads, usable_cpus()),
    )
    return program, about
