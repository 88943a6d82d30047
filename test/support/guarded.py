"""Runs a schedule so that any stray access ends the process, and any stale read shows.

Every buffer, and a kernel's scratch, has a mapping of its own between inaccessible pages. The plan
runs twice: with the buffers against the upper page and the tasks in order, then against the lower
one and with the tasks in random pieces, last piece first.

With `pytest --qemu`, the plans for an Arm target run as Arm code. Otherwise they run as the host's.
"""

import ctypes
import mmap
import random
from itertools import pairwise

import numpy as np

from convir.checking.pass_context import PassContext
from convir.dialect.constants import dense_array, dtype_of
from convir.native.engine import compile_kernels
from convir.native.jit import cpu_for
from convir.native.planning.planner import plan_module
from convir.native.target import find_target, host_cpu
from convir.passes.fuse_epilogue import FuseEpiloguePass

_POINTERS = [ctypes.c_void_p] * 2
_KERNEL = ctypes.CFUNCTYPE(None, *_POINTERS, *[ctypes.c_int64] * 2, *_POINTERS)
EMULATORS = {}
"""By their targets."""


def guarded_bytes(size, *, at_end, fill):
    page = mmap.PAGESIZE
    inner = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    memory[:] = fill
    for start in (0, page + inner):
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + (inner - size) * at_end
    return memory[start : start + size]


def plan_of(module, target, winograd=False, once=False):
    FuseEpiloguePass().apply(PassContext(verifies=False), module)
    return plan_module(module, find_target(target), winograd=winograd, once=once)


def kernel_names(plan):
    return {launch.kernel.NAME for launch in (*plan.setup, *plan.launches)}


def run_guarded(plan, inputs, target, once=False):
    """The plan's only result. With `once`, its short kernels are compiled in haste."""
    if emulator := EMULATORS.get(target):
        kernels = {launch.kernel for launch in (*plan.setup, *plan.launches)}
        functions, call = {kernel: emulator.compiled(kernel) for kernel in kernels}, emulator.call
    else:
        # What LLVM's optimiser makes of an Arm kernel for this machine tells nothing.
        found = find_target(target)
        once |= host_cpu().architecture != found.architecture
        functions, call = compile_kernels(plan, cpu_for(found), once=once), _call
    whole = _run(plan, functions, call, inputs, at_end=True)
    pieces = _run(plan, functions, call, inputs, at_end=False)
    assert whole.tobytes() == pieces.tobytes(), "it depends on the tasks' order or on stale memory"
    return whole


def _call(function, arrays, arguments, tasks, scratch, at_end, shifts):
    addresses = np.array([array.ctypes.data - by for array, by in zip(arrays, shifts)], np.int64)
    stop = np.zeros(1, np.int64)
    kernel = _KERNEL(function.address)
    kernel(addresses.ctypes, arguments.ctypes, *tasks, scratch.ctypes, stop.ctypes)


def _run(plan, functions, call, inputs, at_end):
    launches, chance = [*plan.setup, *plan.launches], random.Random(0)
    fill = 0xFF if at_end else 0x47  # NaN, and a large number.
    given = dict(zip(plan.inputs, inputs))
    memory = {}
    for buffer in {*plan.outputs, *(buffer for launch in launches for buffer in launch.buffers)}:
        memory[buffer] = guarded_bytes(buffer.bytes, at_end=at_end, fill=fill)
        values = given.get(buffer) if buffer.data is None else dense_array(buffer.data)
        if values is not None:
            memory[buffer][:] = np.frombuffer(values.tobytes(), np.uint8)
    for launch in launches:
        function, tasks = functions[launch.kernel], launch.tasks
        read = [buffer for buffer in launch.inputs if buffer is not launch.output]
        before = [memory[buffer].tobytes() for buffer in read]
        distinct = list(dict.fromkeys(launch.buffers))
        arrays = [memory[buffer] for buffer in distinct]
        arguments = np.array([*map(distinct.index, launch.buffers), *launch.parameters], np.int64)
        shifts = [buffer.first * buffer.element.bits // 8 for buffer in distinct]
        cuts = {tasks.start, tasks.stop, *(() if at_end else chance.choices(tasks, k=4))}
        for end, begin in pairwise(sorted(cuts, reverse=True)):
            scratch = guarded_bytes(function.scratch_bytes, at_end=at_end, fill=fill)
            call(function, arrays, arguments, (begin, end), scratch, at_end, shifts)
        assert before == [memory[buffer].tobytes() for buffer in read]
    (result,) = plan.outputs
    return memory[result].view(dtype_of(result.element)).reshape(result.shape).copy()
