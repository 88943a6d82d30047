"""The adapters in examples/sweep, and what real compilers print."""

import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.upstream_tools import needs_iree, needs_mlir

import convir

EXAMPLES = Path(__file__).parents[3] / "examples/sweep"
SMALL = "valid wide=no input-channels=4 output-channels=4"
PLAIN = f"{SMALL} conv 2d f32 static groups=none dilation=1"


def adapter(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_onnx_runtime():
    pytest.importorskip("onnxruntime")
    assert convir.sweep(adapter("onnx_runtime")["run"], "onnx", 1, only=PLAIN).passed == 1


@needs_mlir
@pytest.mark.parametrize(
    ("name", "only"),
    [
        ("tosa-to-linalg", f"{SMALL} conv dynamic=batch residual"),
        pytest.param("tosa-to-linalg", "valid avg-pool i8 static wide=no", marks=pytest.mark.slow),
        ("im2col", PLAIN),
    ],
)
def test_mlir_opt(name, only):
    assert adapter("mlir_opt")["sweep"](name, count=1, only=only, jobs=1).passed == 1


@pytest.mark.slow
@needs_iree
@pytest.mark.skipif(not shutil.which("iree-run-module"), reason="needs iree-base-runtime")
def test_iree():
    script = shlex.join([sys.executable, str(EXAMPLES / "iree_cpu.py")])
    command = script + " {program} {inputs} {outputs}"
    assert convir.sweep(command, "stablehlo", 1, only=PLAIN).passed == 1


def test_a_crash_is_named_by_its_innermost_frame():
    dump = """Stack dump:
 #0 0x0000000001a0545a llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/bin/opt+0x1a0545a)
 #1 0x00007fe2c9c5a050 (/lib/libc.so.6+0x3c050)
 #2 0x0000000000a00fe3 lowerPool(mlir::Operation*) (/bin/opt+0xa00fe3)
 #3 0x0000000000a00ff0 llvm::Error run() (/bin/opt+0xa00ff0)
"""

    def run(case):
        raise subprocess.CalledProcessError(-11, "opt", stderr=dump)

    (failure,) = convir.sweep(run, "tosa", 1, only=PLAIN).failures
    assert failure.message == "SIGSEGV: in lowerPool(mlir::Operation*)"


@pytest.mark.slow
def test_a_lowering_that_drops_the_sign_is_judged_by_its_bits():
    only = "valid max-pool ui8 static wide=no ceil-mode=no pad-op=no"

    def signed(case):
        return case.source.replace("ui8", "si8")

    (failure,) = convir.sweep(transform=signed, dialect="torch", count=2, only=only).failures
    assert failure.kind == "wrong-values"
    assert failure.case.inputs[0].max() > 127


@pytest.mark.slow
def test_one_cause_behind_two_triggers_is_one_entry():
    def run(case):
        recipe = case.recipe
        is_spared = len(recipe.axes) == 1 and recipe.groups > 1
        is_wrong = recipe.bias and recipe.batch > 1 and not is_spared
        return [case.outputs[0] * (2 if is_wrong else 1)]

    only = f"{SMALL} conv f32 rank=1,2 static activation=none residual=no scale=no pad-op=no"
    result = convir.sweep(run, "torch", 12, only=only)
    assert [own.trigger for own in result.failures] == ["batch > 1 and bias"]
