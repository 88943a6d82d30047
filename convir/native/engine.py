"""From a module to a `NativeProgram`: plan it, compile each distinct kernel, and run the setup."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import accumulate

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from convir._cpus import usable_cpus
from convir._memory import aligned_empty, require_bytes
from convir.dialect.constants import Array, dense_array, dtype_of
from convir.native.arena import lay_out
from convir.native.jit import COMPILING, Compiler, Linker, cpu_for
from convir.native.kernels.base import Kernel
from convir.native.llvm.translate import ENTRY
from convir.native.objects import little_used, objects
from convir.native.planning.bands import Budget, in_bands
from convir.native.planning.plan import Buffer, Launch, Plan, are_brief, pauses
from convir.native.planning.planner import plan_module
from convir.native.program import CompiledKernel, Layout, NativeProgram, Step
from convir.native.target import CACHE_LINE, Cpu, find_target
from convir.shapes.arithmetic import round_up


def compile_native(
    module: ModuleOp,
    *,
    threads: int,
    winograd: bool,
    once: bool = False,
    target: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    planned: Callable[[Plan], None] | None = None,
) -> NativeProgram:
    """The module must be verified, with static sizes and no calls.

    A `target` that this machine does not implement still runs, on the instructions that it has.
    `progress` is told how many kernels are done, and how many there are.
    """
    threads = min(threads, usable_cpus())
    with COMPILING:
        found = find_target(target)
        plan = plan_module(module, found, winograd=winograd, once=once)
        if not once:
            plan.launches = in_bands(plan, found, Budget.of(found, threads))
        require_bytes(_footprint(plan), "the run's buffers")
        functions = compile_kernels(plan, cpu_for(found if target else None), progress, once)
    if planned is not None:
        planned(plan)
    constants = _run_setup(plan, functions, threads)
    return _program(plan.launches, functions, [*plan.inputs, *plan.outputs], constants, threads)


def compile_kernels(
    plan: Plan, cpu: Cpu, progress: Callable[[int, int], None] | None = None, once: bool = False
) -> dict[Kernel, CompiledKernel]:
    kernels: dict[Kernel, bool] = {}
    for launch in (*plan.setup, *plan.launches):
        kernels[launch.kernel] = kernels.get(launch.kernel) or not are_brief([launch])
    linker, functions = Linker(), dict[Kernel, CompiledKernel]()
    hasty = little_used((*plan.setup, *plan.launches)) if once else ()
    with closing(objects(kernels, Compiler(cpu), hasty)) as each:
        for kernel, (content, scratch_bytes) in zip(kernels, each):
            (address,) = linker.link(content, ENTRY)
            functions[kernel] = CompiledKernel(address, scratch_bytes, linker)
            if progress is not None:
                progress(len(functions), len(kernels))
    return functions


def _program(
    launches: Sequence[Launch],
    functions: Mapping[Kernel, CompiledKernel],
    arguments: Sequence[Buffer],
    constants: Mapping[Buffer, Array],
    threads: int,
) -> NativeProgram:
    used = dict.fromkeys(buffer for launch in launches for buffer in launch.buffers)
    slots = {buffer: at for at, buffer in enumerate(dict.fromkeys([*arguments, *used]))}
    offsets, size = lay_out(launches, {*arguments, *constants})
    origins = {each: at - each.first * each.element.bits // 8 for each, at in offsets.items()}
    steps = [
        Step(
            own.tasks.start,
            len(own.tasks),
            own.kernel.cycles * own.share,
            [*map(slots.__getitem__, own.buffers), *own.parameters],
            own.kernel.grain,
        )
        for own in launches
    ]
    return NativeProgram(
        Layout(
            steps,
            len(arguments),
            [*map(origins.get, slots)],
            size,
            are_brief(launches),
            pauses(launches),
        ),
        [functions[launch.kernel] for launch in launches],
        {slots[buffer]: constants[buffer] for buffer in used if buffer in constants},
        threads,
    )


def _footprint(plan: Plan) -> int:
    """Packed weights and staged inputs can be far larger than the program's own tensors."""
    read = {buffer for launch in plan.launches for buffer in launch.inputs}
    lasting = {*plan.inputs, *plan.outputs, *(read - {launch.output for launch in plan.launches})}
    return sum(buffer.bytes for buffer in lasting) + lay_out(plan.launches, lasting)[1]


def _run_setup(
    plan: Plan, functions: Mapping[Kernel, CompiledKernel], threads: int
) -> dict[Buffer, Array]:
    """The constants that the calls need. Any other is dropped as soon as it has been used."""
    filled = {launch.output for launch in plan.setup}
    read = dict.fromkeys(buffer for launch in plan.launches for buffer in launch.inputs)
    needed = _side_by_side([each for each in read if each in filled or each.data is not None])
    last_use = {buffer: at for at, launch in enumerate(plan.setup) for buffer in launch.buffers}
    arrays = dict(needed)
    for at, launch in enumerate(plan.setup):
        for buffer in launch.buffers:
            if buffer not in arrays:
                arrays[buffer] = _materialise(buffer)
        _program([launch], functions, [], arrays, threads)([], [])
        for buffer in {*launch.buffers} - needed.keys():
            if last_use[buffer] == at:
                del arrays[buffer]
    return needed


def _side_by_side(buffers: Sequence[Buffer]) -> dict[Buffer, Array]:
    """One block gets huge pages, and a kernel that prefetches past its weights finds the next."""
    *starts, size = accumulate((round_up(each.bytes, CACHE_LINE) for each in buffers), initial=0)
    block, arrays = aligned_empty((size,), np.dtype(np.uint8)), dict[Buffer, Array]()
    for buffer, start in zip(buffers, starts):
        arrays[buffer] = array = np.ndarray(buffer.shape, dtype_of(buffer.element), block, start)
        if buffer.data is not None:
            array[...] = _materialise(buffer).view(array.dtype)
    return arrays


def _materialise(buffer: Buffer) -> Array:
    """Memory for a buffer, with its values if it is a constant."""
    values = None if buffer.data is None else dense_array(buffer.data)
    if values is None:
        return aligned_empty(buffer.shape, dtype_of(buffer.element))
    return values if values.flags.c_contiguous and values.flags.aligned else values.copy()
