"""What `convir.compile` and its kernels promise about the arrays of a call."""

import gc
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from support.convolutions import Case, tensor
from support.own_process import run_python
from support.programs import ENGINES, assert_same, function
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith
from xdsl.ir import Block

import convir
from convir.tools.run import compile as driver

CASE = Case((6, 6), (3, 3), 4, 4, padding="SAME", bias=True)
INPUTS, EXPECTED = CASE.arrays()
PAIR = tensor((2,), "f32")
TWO_RESULTS = function(
    [PAIR], [("convir.relu %0", [PAIR], PAIR), ("convir.add %0, %0", [PAIR] * 2, PAIR)]
)


@pytest.fixture(scope="module", params=ENGINES)
def kernel(request):
    return convir.compile(CASE.text(), request.param, winograd=False)


def unaligned(array):
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    shifted[...] = array
    assert not shifted.flags.aligned
    return shifted


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def byte_swapped(array):
    return array.astype(array.dtype.newbyteorder())


@pytest.mark.parametrize("stored", [unaligned, read_only, strided, byte_swapped, np.asfortranarray])
def test_inputs_in_any_storage_work_and_stay_unchanged(kernel, stored):
    inputs = [stored(array) for array in INPUTS]
    assert_same(kernel(*inputs), EXPECTED)
    assert all(map(np.array_equal, inputs, INPUTS))


@pytest.mark.parametrize("stored", [np.copy, unaligned, strided, np.asfortranarray])
def test_out_is_filled_and_returned(kernel, stored):
    out = stored(np.full_like(EXPECTED, np.nan))
    assert kernel(*INPUTS, out=out) is out
    assert_same(out, EXPECTED)


def test_out_may_be_an_input(kernel):
    x = INPUTS[0].copy()
    assert_same(kernel(x, *INPUTS[1:], out=x), EXPECTED)


def test_results_do_not_share_memory(kernel):
    assert not np.shares_memory(kernel(*INPUTS), kernel(*INPUTS))


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        (INPUTS[:2], None, "takes 3 arrays, but was given 2"),
        (
            [INPUTS[0][:, 1:], *INPUTS[1:]],
            None,
            "input 0 has the shape 1x5x6x4, but must be 1x6x6x4",
        ),
        ([*INPUTS[:2], np.zeros(4)], None, "input 2 has the dtype float64, but must have float32"),
        ([None, *INPUTS[1:]], None, "input 0 has the dtype object"),
        (INPUTS, EXPECTED[0].copy(), "out has the shape 6x6x4"),
        (INPUTS, EXPECTED.astype(np.int32), "out has the dtype int32"),
        (INPUTS, read_only(EXPECTED), "out is read-only"),
        (INPUTS, (EXPECTED.copy(),) * 2, "gives 1 result, but out has 2"),
        (INPUTS, bytearray(9), "must be a NumPy array"),
    ],
)
def test_wrong_arrays_are_refused(kernel, inputs, out, message):
    with pytest.raises(convir.ShapeError, match=message):
        kernel(*inputs, out=out)


def test_threads_may_share_a_kernel(kernel):
    cases = [CASE.arrays(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for actual, (_, expected) in zip(pool.map(lambda case: kernel(*case[0]), cases), cases):
            assert_same(actual, expected)


def test_several_results():
    kernel, x = convir.compile(TWO_RESULTS, "interpreter"), np.array([-1, 2], np.float32)
    assert [array.tolist() for array in kernel(x)] == [[0, 2], [-2, 4]]
    columns = np.zeros((2, 2), np.float32)
    kernel(x, out=(columns[:, 0], columns[:, 1]))
    assert columns.tolist() == [[0, -2], [2, 4]]
    with pytest.raises(convir.ShapeError, match="overlap"):
        kernel(x, out=(columns[0], columns[0]))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("batch", [1, None])
def test_constants_are_copied_and_leave_the_call(engine, batch):
    types = CASE.types()
    types[0] = types[-1] = (batch, 6, 6, 4), "f32"
    constants = {1: INPUTS[1].copy(), 2: INPUTS[2].copy()}
    kernel = convir.compile(CASE.text(types), engine, constants=constants, winograd=False)
    constants[1][...] = 0
    assert_same(kernel(INPUTS[0]), EXPECTED)


@pytest.mark.parametrize("constants", [{3: INPUTS[2]}, {-1: INPUTS[2]}, {1: INPUTS[2]}, INPUTS[1]])
def test_wrong_constants_are_refused(constants):
    with pytest.raises(convir.ShapeError, match="constant"):
        convir.compile(CASE.text(), constants=constants)


def test_dynamic_sizes_bind_at_each_call_and_compile_once(monkeypatch):
    builds, build = [], driver.build
    monkeypatch.setattr(driver, "build", lambda *given: builds.append(1) or build(*given))
    types = CASE.types()
    types[0], types[-1] = ((None,) * 4, "f32"), ((None, None, 6, 4), "f32")
    kernel = convir.compile(CASE.text(types), "interpreter")
    for case in (CASE, replace(CASE, batch=3, sizes=(2, 6))) * 2:
        inputs, expected = case.arrays()
        assert_same(kernel(*inputs), expected)
    assert len(builds) == 2
    for shape, message in (((1, 6, 6, 5), "5 input channels"), ((1, 6, 7, 4), "computes 1x6x7x4")):
        with pytest.raises(convir.ShapeError, match=f":2:8: .*{message}"):
            kernel(np.zeros(shape, np.float32), *INPUTS[1:])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_run_that_cannot_fit_is_refused_at_once(engine):
    row, column, table = (tensor(s, "f32") for s in ((10**7,), (10**7, 1), (10**7, 10**7)))
    with pytest.raises(convir.UnsupportedError, match="would not fit in memory"):
        convir.compile(
            function([row, column], [("convir.add %0, %1", [row, column], table)]), engine
        )


@pytest.mark.parametrize("options", [{"engine": "gpu"}, {"threads": 0}, {"threads": 1.5}])
def test_wrong_options_are_refused(options):
    with pytest.raises(convir.UnsupportedError):
        convir.compile(TWO_RESULTS, **options)


def test_a_dynamic_kernel_outlives_its_file(tmp_path):
    weights = np.arange(1 << 17, dtype=np.float32)  # As text, large enough to be mapped.
    row, rows = tensor(weights.shape, "f32"), tensor((None, weights.size), "f32")
    path = tmp_path / "model.mlir"
    path.write_text(f"""func.func @main(%x: {rows}) -> {rows} {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : {row}
      %y = convir.add %x, %w : ({rows}, {row}) -> {rows}
      return %y : {rows}
    }}""")
    kernel = convir.compile(path, "interpreter")
    path.write_text(path.read_text().replace("0", "1"))
    assert_same(kernel(weights[None]), 2 * weights[None])


RELU = function(["tensor<?xf32>"], [("convir.relu %0", ["tensor<?xf32>"], "tensor<?xf32>")])


def compiles_and_runs(size):
    return convir.compile(RELU, "interpreter")(np.full(size, -1, "f")).tolist() == [0] * size


def test_threads_may_compile_at_once():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as callers:
            assert all(callers.map(compiles_and_runs, range(24)))
    finally:
        sys.setswitchinterval(interval)


def test_compiling_leaves_a_callers_implicit_builder_alone():
    with ImplicitBuilder(block := Block()):
        assert compiles_and_runs(3)
        own = arith.ConstantOp.from_int_and_width(1, 32)
    assert list(block.ops) == [own]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_a_compilation_can_compile(monkeypatch):
    kernel, started = convir.compile(RELU, "interpreter"), Event()

    def dawdle(function):
        started.set()
        time.sleep(0.1)

    monkeypatch.setattr("convir.tools.run.compile.require_room", dawdle)
    with ThreadPoolExecutor(1) as other:
        other.submit(kernel, np.ones(1, "f"))
        assert started.wait(60)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                os._exit(int(kernel(np.ones(2, "f")).sum()))
            finally:
                os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_waits_until_llvm_is_left(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run_python("""
        import os, signal, threading, time
        import numpy as np
        import convir
        from convir.native.jit import Compiler
        from support.programs import function

        compile_object, inside, left = Compiler.compiled, threading.Event(), threading.Event()

        def dawdle(*given, **named):
            inside.set()
            time.sleep(0.1)
            left.set()
            return compile_object(*given, **named)

        Compiler.compiled = dawdle
        pair = "tensor<2xf32>"
        text = function([pair], [("convir.relu %0", [pair], pair)])
        threading.Thread(target=convir.compile, args=[text]).start()
        assert inside.wait(60)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(int(left.is_set() and convir.compile(text)(np.float32([-1, 2])).sum()))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
    """)


def test_one_kernels_compilation_holds_up_no_other(monkeypatch):
    started, done = Event(), Event()

    def wait_once(function):
        if not started.is_set():
            started.set()
            assert done.wait(30)

    monkeypatch.setattr(driver, "require_room", wait_once)
    with ThreadPoolExecutor(1) as other:
        waiting = other.submit(compiles_and_runs, 1)
        assert started.wait(60)
        assert compiles_and_runs(2)
        done.set()
        assert waiting.result()


def test_the_collector_keeps_running_for_other_threads(monkeypatch):
    monkeypatch.delattr(gc, "disable")
    with ThreadPoolExecutor(1) as other:
        assert other.submit(convir.compile, TWO_RESULTS).result()
