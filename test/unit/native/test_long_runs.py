"""A long run says so, and Ctrl-C ends it."""

import functools
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import schedule_cases as cases
from support.graphs import ENGINES, module_of, sample
from support.guarded import plan_of, run_guarded
from support.layer_cases import CASES
from support.long_runs import ENDLESS, endless
from support.own_process import run_python

import convir
from convir.cli.main import main
from convir.dialect import builders as build
from convir.native.program import NativeProgram
from convir.tools.run.duration import duration_notes

posix = pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")

# A job in the background inherits an ignored SIGINT.
COMMAND = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("convir", run_name="__main__")
"""


@pytest.fixture
def all_are_long(monkeypatch):
    monkeypatch.setattr("convir.native.planning.plan._BRIEF_CYCLES", 0)
    monkeypatch.setattr("convir.native.llvm.translate._OPS_BETWEEN_LOOKS", 70)


@pytest.mark.parametrize("name", ENDLESS)
def test_each_endless_program_gets_its_kernel(name):
    assert name.split()[0] == plan_of(endless(name)[0], "host").launches[-1].kernel.NAME


@posix
@pytest.mark.slow
def test_ctrl_c_ends_every_kernel_and_leaves_all_usable():
    run_python("""
        import os, signal, threading
        import numpy as np
        import convir
        from convir.dialect import builders as build
        from support.graphs import module_of
        from support.long_runs import ENDLESS, endless

        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt(kernel, inputs, delay):
            try:
                threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
                while True:
                    kernel(*inputs)
            except KeyboardInterrupt:
                assert "convir" not in [thread.name for thread in threading.enumerate()]

        for name in ENDLESS:
            for threads in (1, 2):
                module, inputs = endless(name)
                interrupt(convir.compile(module, threads=threads), inputs, 0.15)

        inputs = [np.ones((1, 1, 1, 40_000), "f"), np.ones((16, 1, 1, 20_000), "f")]
        body = lambda x, w: build.conv2d(x, w, layout="NCHW", filter_layout="OIHW")
        kernel = convir.compile(module_of(body, inputs), threads=2)
        for delay in (0.01, 0.03):
            interrupt(kernel, inputs, delay)
            out = np.zeros((1, 16, 1, 20_001), "f")
            assert (kernel(*inputs, out=out) == 20_000).all()
    """)


@posix
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_the_command_says_so_first_and_ends_quietly(engine, tmp_path):
    (tmp_path / "a.mlir").write_text(str(endless("direct")[0]))
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, "run", "a.mlir", "-o", "a.npz", "--engine", engine],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        note = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        ending = process.wait(), process.stderr.read()
        watchdog.cancel()
    assert re.fullmatch(r"convir: note: .* will take \d+ (minutes|hours|days)\n", note)
    assert ending == (130, "")
    assert not (tmp_path / "a.npz").exists()


@pytest.mark.parametrize(
    ("words", "minutes"),
    [
        ("run --all", "3"),
        ("compare --actual io.npz", "20"),
        ("compare --actual io.npz --atol 1", "3"),
        ("compare --actual first.npz --atol 1", None),
    ],
)
def test_ops_that_run_one_by_one_get_one_note(words, minutes, tmp_path, monkeypatch, caplog):
    """Each of the three products counts as a minute."""
    x = sample((101, 101)) / 10
    module = module_of(lambda x: build.matmul(build.matmul(build.matmul(x, x), x), x), [x])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("convir.tools.run.compile.native_seconds", lambda _: 60)
    (tmp_path / "a.mlir").write_text(str(module))
    np.savez("io.npz", input0=x, output0=x @ x @ x @ x)
    np.savez("first.npz", input0=x, **{"%1": x @ x})
    assert main([*words.split(), "a.mlir"]) == 0
    note = f"convir: note: by a rough estimate, the run will take {minutes} minutes"
    assert caplog.messages == ([note] if minutes else [])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["direct", "loops of one sum"])
def test_python_gets_a_note(name, engine, caplog):
    (note,) = convir.compile(endless(name)[0], engine).notes
    assert "rough estimate" in note and not caplog.records


@pytest.mark.parametrize(
    ("seconds", "words"), [(80, None), (100, "2 minutes"), (1_400, "20 minutes"), (9e4, "20 hours")]
)
def test_the_estimate_claims_one_digit(seconds, words):
    expected = (f"by a rough estimate, the run will take {words}",) if words else ()
    assert duration_notes(seconds) == expected


@pytest.mark.parametrize("family", cases.FAMILIES)
def test_stoppable_kernels_give_the_same_values(family, all_are_long):
    module, inputs, expected = cases.build_case(cases.random_layer(family, cases.BYTES, "stop"))
    result = run_guarded(plan_of(module, "host", winograd=True), inputs, "host")
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("name", ["max-pool", "sum-pool", "transpose", "matmul-i8", "argmax"])
def test_stoppable_nests_give_the_same_values(name, all_are_long):
    body, oracle, inputs = CASES[name]
    result = convir.compile(module_of(body, inputs), threads=2)(*inputs)
    np.testing.assert_allclose(result, oracle(*inputs), atol=1e-5)


def test_a_long_call_runs_where_no_thread_can_be_started(all_are_long, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    x = sample((3, 50))
    np.testing.assert_array_equal(convir.compile(module_of(build.relu, [x]))(x), np.maximum(x, 0))


def test_a_call_of_many_brief_kernels_pauses_and_needs_no_thread(monkeypatch):
    monkeypatch.setattr("convir.native.planning.plan._BRIEF_CYCLES", 30_000)
    monkeypatch.setattr("convir.native.program.run_stoppably", None)
    x = np.roll(np.eye(32, dtype=np.float32), 1, 0)

    def body(x):
        return functools.reduce(build.matmul, [x] * 9)

    kernel = convir.compile(module_of(body, [x]))
    parts, run_steps = [], NativeProgram._run_steps
    monkeypatch.setattr(NativeProgram, "_run_steps", lambda *own: parts.append(run_steps(*own)))
    np.testing.assert_array_equal(kernel(x), np.linalg.matrix_power(x, 9))
    assert len(parts) > 1

    parts.clear()
    with ThreadPoolExecutor(1) as other:  # It gets no signals.
        result = other.submit(kernel, 2 * x).result()
    np.testing.assert_array_equal(result, np.linalg.matrix_power(2 * x, 9))
    assert len(parts) == 1
