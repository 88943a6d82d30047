"""A folder from `--mlir-print-ir-tree-dir` is one pass log."""

import shutil
import subprocess

import pytest
from support.mlir_text import CASES, conv, function

import convir
from convir.cli.main import main
from convir.frontends.registry import find_syntax
from convir.readers.source import dumps_of


def write(folder, name, pass_name, text):
    path = folder / "builtin_module_no-symbol-name" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"// -----// IR Dump After {pass_name} (a) //----- //\n{text}")


@pytest.fixture
def folder(tmp_path):
    right, wrong = function(conv()), function(conv(size=5))
    write(tmp_path / "run", "2_a.mlir", "First", f"module {{\n{right}}}\n")
    write(tmp_path / "run", "func_func_main/2_9_a.mlir", "Second", right)
    write(tmp_path / "run", "func_func_main/2_10_a.mlir", "Culprit", wrong)
    write(tmp_path / "run", "10_a.mlir", "Last", f"module {{\n{wrong}}}\n")
    return tmp_path / "run"


def test_the_pass_is_found_in_the_order_of_the_numbers(folder):
    report = convir.check(folder)
    assert (report.dumps, report.first_bad_pass) == (4, "Culprit")
    assert [(op.file.endswith("2_10_a.mlir"), op.line) for op in report.ops] == [(True, 3)]


def test_each_compilation_is_a_log_and_other_files_stay_files(folder, capsys):
    shutil.copytree(folder, folder.parent / "again")
    (folder / "0_input.mlir").write_text(function(conv()))
    assert main(["check", str(folder.parent)]) == 1
    assert "3 convolutions in 8 dumps: 2 wrong, 1 ok" in capsys.readouterr().out


def test_extract(folder, tmp_path):
    assert main(["extract", str(folder), "--op", "0", "-o", str(tmp_path)]) == 0
    assert [op.declared for op in convir.check(tmp_path / "op.mlir").ops] == [(1, 4, 5, 6)]


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
@pytest.mark.parametrize("flags", [["after"], ["before"], ["before", "after"]])
def test_the_order_is_that_of_mlirs_own_log(flags, tmp_path):
    pipeline = "func.func(cse,sccp),symbol-dce,func.func(canonicalize),cse," * 4
    command = ["mlir-opt-22", CASES / "trials/before.mlir", "--mlir-disable-threading"]
    command += [f"--pass-pipeline=builtin.module({pipeline}cse)"]
    command += [f"--mlir-print-ir-{when}-all" for when in flags]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    subprocess.run([*command, f"--mlir-print-ir-tree-dir={tmp_path}"], capture_output=True)
    from_log, from_folder = (
        [(dump.pass_name, dump.is_after) for dump in dumps_of(source, find_syntax)]
        for source in (log, tmp_path)
    )
    assert from_folder == from_log
    assert len(from_log) == 21 * len(flags)
