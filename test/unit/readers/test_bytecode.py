"""MLIR bytecode, through the tools that know its dialects."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import convir
from convir.cli import opt
from convir.cli.main import main
from convir.readers import bytecode

CASES = Path(__file__).parents[2] / "cases"
MLIR_OPT = shutil.which("mlir-opt-22")
needs_mlir_opt = pytest.mark.skipif(not MLIR_OPT, reason="mlir-opt-22 is not installed")


def written(source, path, *flags):
    unverified = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0")
    subprocess.run(
        [MLIR_OPT, source, "--emit-bytecode", "-o", path, *unverified, *flags], check=True
    )
    return path


@needs_mlir_opt
def test_a_fault_that_the_tool_would_refuse_is_found(tmp_path, caplog):
    source = CASES / "faults/unet_tosa__hm1.mlir"
    report = convir.check(written(source, tmp_path / "any name; really"))
    assert [op.status for op in report.ops] == [op.status for op in convir.check(source).ops]
    assert convir.check((tmp_path / "any name; really").read_bytes()).summary == report.summary
    assert main(["check", str(tmp_path)]) == 1
    assert not report.ok and "positions refer to the text that mlir-opt" in caplog.text


@needs_mlir_opt
def test_every_command_takes_it(tmp_path, capsys):
    path = str(written(CASES / "trials/before.mlir", tmp_path / "a.mlirbc"))
    before, arrays = Path(path).read_bytes(), str(tmp_path / "io.npz")
    assert main(["check", "--strict", str(tmp_path)]) == 0
    assert (
        main(["run", str(CASES / "trials/before.mlir"), "--engine=interpreter", "-o", arrays]) == 0
    )
    assert main(["compare", path, "--actual", arrays]) == 0
    assert opt.main([path]) == 0 and "tosa.conv2d %arg0" in capsys.readouterr().out
    assert main(["fix", "--write", path]) == 2 and Path(path).read_bytes() == before
    assert "convert this bytecode to text first" in capsys.readouterr().err


@needs_mlir_opt
def test_unregistered_ops_are_read_but_not_garbled(tmp_path, capsys):
    source = CASES / "trials/onnxmlir_ceil_mode.mlir"
    path = written(source, tmp_path / "a.mlirbc", "--allow-unregistered-dialect")
    assert convir.check(path).summary == convir.check(source).summary
    assert main(["check", "--opt-tool", MLIR_OPT, str(CASES / "trials/jax_plain.mlirbc")]) == 2
    assert "does not know all of its dialects" in capsys.readouterr().err


def test_a_named_tool(tmp_path, capsys):
    path, script = tmp_path / "a.mlirbc", tmp_path / "my opt.py"
    path.write_bytes(b"ML\xefR")
    script.write_text(f"print(open({str(CASES / 'trials/before.mlir')!r}).read())")
    assert main(["check", str(path), "--opt-tool", f"{sys.executable} '{script}'"]) == 0
    assert "2 ok" in capsys.readouterr().out
    assert main(["check", str(path), "--opt-tool", "no-such-opt"]) == 2
    assert "there is no program 'no-such-opt'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"ML\xefR\rMLIR22\0builtin\0tosa\0", "mlir-opt .*a.mlirbc -o text.mlir"),
        (b"ML\xefR\rMLIR22\0builtin\0ttir\0", "ttmlir-opt .*a.mlirbc -o text.mlir"),
        (b"ML\xefR\rMLIR22\0builtin\0stablehlo\0", "pip install jax .*stablehlo-opt"),
        (b"ML\xefR\rStableHLO_v1.15.0\0", "jaxlib .*pip install -U jax"),
    ],
)
def test_without_a_tool_the_advice_suits_the_producer(tmp_path, monkeypatch, data, advice):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr(bytecode, "find_spec", lambda name: None)
    (tmp_path / "a.mlirbc").write_bytes(data)
    with pytest.raises(convir.ReadError, match=advice):
        convir.check(tmp_path / "a.mlirbc")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["jax_plain.mlirbc", "jax_portable.mlirbc", "jax_exported.bin"])
def test_the_files_of_jax(name):
    pytest.importorskip("jax")
    (op,) = convir.check(CASES / "trials" / name).ops
    assert (op.status, op.inferred) == ("ok", (1, 3, 4, 4))
