import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.own_process import run_python
from support.schedule_cases import Layer, build_case

import convir
from convir._cpus import usable_cpus
from convir.dialect.elements import I8
from convir.native.arena import lay_out
from convir.native.kernels.plain import Copy
from convir.native.planning.plan import Buffer, Launch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
several_cpus = pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")


def normal(generator, shape, dtype):
    return generator.standard_normal(shape, dtype)


@pytest.mark.parametrize(
    "layer",
    [Layer((21, 21), 48, 40, (3, 3)), Layer((30, 30), 1, 1, (3, 3), groups=40, layout="NCHW")],
    ids=["winograd", "depthwise"],
)
def test_results_depend_on_no_thread(layer):
    module, (x, *others), _ = build_case(layer, normal)
    inputs = [x * scale for scale in (1, 2, 3, 4)]
    alone, shared = (convir.compile(module, threads=threads) for threads in (1, 8))
    expected = [alone(x, *others).tobytes() for x in inputs]

    def call_often(at):
        return {shared(inputs[at], *others).tobytes() for _ in range(40)}

    assert call_often(0) == {expected[0]}
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(call_often, range(4))) == [{each} for each in expected]


def run_script(body):
    """In a process of its own, which has a kernel for two threads and must exit by itself."""
    prelude = """
        import os, time
        import convir
        from support.schedule_cases import Layer, build_case

        module, inputs, expected = build_case(Layer((30, 30), 32, 32, (1, 1)))

        def threads():
            return set(os.listdir("/proc/self/task"))

        def right(kernel):
            return (kernel(*inputs) == expected).all()
    """
    run_python(prelude, body)


@on_linux
@several_cpus
def test_workers_are_shared_sleep_and_survive_fork():
    run_script("""
        before = threads()
        kernels = [convir.compile(module, threads=2) for _ in range(3)]
        assert all(map(right, kernels))
        (worker,) = threads() - before

        deadline = time.monotonic() + 60
        while open(f"/proc/self/task/{worker}/stat").read().rpartition(") ")[2][0] != "S":
            assert time.monotonic() < deadline, "the worker never went to sleep"
            time.sleep(0.01)
        assert right(kernels[0])

        if (child := os.fork()) == 0:
            os._exit(0 if right(kernels[0]) and len(threads()) == 2 else 1)
        assert os.waitpid(child, 0)[1] == 0
        assert right(kernels[0])  # Python now exits while the worker spins.
    """)


@on_linux
def test_no_more_threads_than_the_affinity_allows():
    run_script("""
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        before = threads()
        assert right(convir.compile(module, threads=4))
        assert threads() == before
    """)


def test_the_arena_reuses_memory_but_never_that_of_a_live_buffer():
    generator = np.random.default_rng(0)
    buffers = [Buffer(I8, (int(size),)) for size in generator.integers(1, 5000, 200)]
    launches = [
        Launch(
            Copy(I8, buffer.bytes),
            tuple(buffers[max(at - back, 0)] for back in generator.integers(1, 6, 2)),
            buffer,
        )
        for at, buffer in enumerate(buffers)
    ]
    offsets, size = lay_out(launches, ())
    assert size < 10 * 5000
    holder = np.full(size, -1)
    for at, launch in enumerate(launches):
        holder[offsets[launch.output] :][: launch.output.bytes] = at
        for buffer in launch.inputs:
            assert offsets[buffer] % 64 == 0
            assert (holder[offsets[buffer] :][: buffer.bytes] == buffers.index(buffer)).all()


def test_every_piece_runs_once_among_more_threads_than_cores():
    """A result overwrites its residual here, so a piece that ran twice would show too."""
    run_python("""
        import os
        os.cpu_count = lambda: 7
        import numpy as np
        import convir
        import convir.native.engine
        from convir.dialect import builders as build
        from support.graphs import module_of, sample

        convir.native.engine.usable_cpus = os.cpu_count
        x, w = (np.sign(sample(shape)) for shape in ((1, 1, 999, 64), (1, 1, 64, 64)))

        def conv(x):
            return build.conv2d(x, build.constant(w), layout="NHWC", filter_layout="HWIO")

        def body(x):
            skip = conv(x)
            return conv(build.add(conv(conv(skip)), skip))

        skip, matrix = x @ w[0, 0], w[0, 0]
        expected = (skip @ matrix @ matrix + skip) @ matrix
        for threads in (3, 7):
            kernel = convir.compile(module_of(body, [x]), threads=threads)
            for sign in (1, -1) * 20:
                assert (kernel(sign * x) == sign * expected).all()
    """)
