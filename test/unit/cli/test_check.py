"""What lit cannot set up: terminals, signals, closed pipes and memory caps."""

import argparse
import json
import os
import pty
import resource
import signal
import subprocess
import sys

import pytest
from support.mlir_text import CASES, conv, function

from convir.cli import check
from convir.cli.main import main

COMMAND = [sys.executable, "-m", "convir", "check"]
FAULTY = str(CASES / "founding/mobilenet_stem.bad.mlir")


@pytest.mark.parametrize(
    "argv", [["a"], ["a", "--strict", "b"], ["--format", "json", "a", "--format", "github"]]
)
def test_the_short_cut_agrees_with_argparse(argv):
    parser = argparse.ArgumentParser()
    check.add_arguments(parser)
    assert vars(check.plain_options(argv)) == vars(parser.parse_intermixed_args(argv))


@pytest.mark.parametrize("argv", [[], ["a", "-h"], ["a", "--format"], ["a", "--format", "xml"]])
def test_the_short_cut_leaves_wrong_usage_to_argparse(argv):
    assert check.plain_options(argv) is None


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*COMMAND, FAULTY], stdout=theirs, env=environment)
    assert (b"\x1b[1;31merror:" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_slow_work_shows_progress_and_ctrl_c_ends_it_quietly(tmp_path):
    os.mkfifo(tmp_path / "slow.mlir")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "slow.mlir"],
        stderr=theirs,
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    assert b"checking 1/1: slow.mlir" in os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert os.read(ours, 4096).endswith(b"\r\x1b[K")
    os.close(ours)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, FAULTY], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_workers_keep_the_order_of_the_files(tmp_path):
    for number in range(4):
        padding = "// padding\n" * 60_000
        (tmp_path / f"{number}.mlir").write_text(function(conv(size=4 + number)) + padding)
    (tmp_path / "2a.mlir").write_text("module {")
    done = subprocess.run([*COMMAND, "--format", "json", tmp_path], capture_output=True)
    report = json.loads(done.stdout)
    assert [op["declared"][2] for op in report["ops"]] == [4, 5, 6, 7]
    assert (done.returncode, [found["code"] for found in report["diagnostics"]]) == (
        2,
        ["unreadable"],
    )


def test_a_folder_gives_its_models_and_pass_logs_only(tmp_path, capsys):
    (tmp_path / ".hidden").mkdir()
    (tmp_path / ".hidden/a.mlir").write_text("not MLIR")
    (tmp_path / "build.log").write_text("not a pass log")
    assert main(["check", str(tmp_path)]) == 2
    assert "holds no .mlir, .mlirbc, .onnx or .tflite file" in capsys.readouterr().err
    (tmp_path / "passes.log").write_text("// -----// IR Dump After A //----- //\n" + conv(size=5))
    assert main(["check", str(tmp_path)]) == 1


def test_an_unreadable_part_of_a_split_file_hides_no_other(tmp_path, capsys):
    parts = ["// RUN: a\n", function(conv()), "module {\n", function(conv(size=5))]
    (tmp_path / "a.mlir").write_text("// -----\n".join(parts))
    assert main(["check", str(tmp_path)]) == 2
    out, err = capsys.readouterr()
    assert "the '{' of line 8 is never closed" in err
    assert out.endswith("2 convolutions: 1 wrong, 1 ok; 1 unreadable file\n")


HOSTILE = {
    "splat": (
        "%w = arith.constant dense<1> : tensor<9999999999x9999999999xi64>\n"
        + conv().replace('auto_pad = "NOTSET"', "pads = dense<1> : tensor<9999999999xi64>"),
        1,
    ),
    "brackets": ("a.b " + "[" * 3_000_000, 2),
    "regions": ("module {" * 300_000, 2),
    "operands": ("module { a.b " + "%a, " * 300_000 + "%a : i8 }", 0),
    "quotes": ('a.b "' + '\\"' * 300_000, 2),
    "comments": ("module {\n" + "//\n" * 500_000 + "}", 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_under_a_memory_cap(name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    text, status = HOSTILE[name]
    done = subprocess.run([*COMMAND, "-"], input=text.encode(), capture_output=True, preexec_fn=cap)
    assert done.returncode == status
    assert len(done.stdout + done.stderr) < 600
    assert b"internal error" not in done.stderr and b"out of memory" not in done.stderr


def test_any_unexpected_exception_is_told_as_a_bug(monkeypatch, capsys):
    monkeypatch.setattr(check, "merged", lambda *_: 1 // 0)
    assert main(["check", FAULTY]) == 2
    headline, detail = capsys.readouterr().err.splitlines()
    assert headline == "convir: error: internal error: this is a bug in convir; please report it"
    assert "ZeroDivisionError" in detail and "cli/check.py:" in detail


@pytest.mark.parametrize(
    ("text", "status"), [("// a", 0), ("\ufeff// a\n// -----\n\n// b\n", 0), ("", 2), (" \n", 2)]
)
def test_comments_alone_are_readable_and_a_blank_file_is_not(text, status, tmp_path):
    path = tmp_path / "a.mlir"
    path.write_text(text, encoding="utf-8")
    assert main(["check", str(path)]) == main(["fix", str(path)]) == status
    assert main(["check", "--strict", str(path)]) == (status or 1)
    assert main(["run", str(path)]) == 2


def sarif(*paths, text=""):
    command = [*COMMAND, "--format", "sarif", *paths]
    (run,) = json.loads(subprocess.run(command, input=text, capture_output=True).stdout)["runs"]
    regions = [result["locations"][0]["physicalLocation"]["region"] for result in run["results"]]
    return run, regions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sarif_counts_characters(encoding):
    other = '"a.b"() {s = "é畳🙂"} : () -> ()'
    line = other + conv(size=5).rstrip() + other + conv("%z", op="acme.conv2d").rstrip() + other
    run, regions = sarif("-", text=f"{line} )\n".encode(encoding))
    columns = [line.index('"onnx'), line.index('"acme'), len(line) + 1]
    assert run["columnKind"] == "unicodeCodePoints"
    assert regions == [{"startLine": 1, "startColumn": column + 1} for column in columns]


def test_sarif_has_a_region_for_whatever_has_no_line():
    for path in ("missing.mlir", CASES / "faults/encdec__hm1.onnx"):
        _, regions = sarif(path)
        assert regions and all(region == {"startLine": 1} for region in regions)


def test_sarif_escapes_braces():
    run, _ = sarif("-", text=b"module {")
    assert "the '{{' of line 1" in run["results"][0]["message"]["text"]
