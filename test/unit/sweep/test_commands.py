"""A compiler as a command: its processes, and the files of its failures."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import convir

SMALL = "conv 2d f32 valid wide=no input-channels=4 output-channels=4"


def shell(script, *arguments):
    return shlex.join(["sh", "-c", script, "{program}", *map(str, arguments)])


def has_ended(pid):
    for _ in range(500):
        try:
            os.kill(pid, 0)
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except (ProcessLookupError, FileNotFoundError):
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize(
    ("end", "kind", "timeout"), [("wait", "hang", 0.1), ("kill -SEGV $$", "crash", 60)]
)
def test_a_failure_ends_the_whole_group(tmp_path, end, kind, timeout):
    pids = tmp_path / "pids"
    command = shell(f'sleep 100 & echo $! >> "$1"; {end}', pids)
    result = convir.sweep(command, "tosa", 1, only=SMALL, timeout=timeout)
    assert [(own.kind, own.trigger) for own in result.failures] == [(kind, "every case")]
    assert all(has_ended(int(pid)) for pid in pids.read_text().split())


def test_results_do_not_depend_on_the_jobs():
    command = shell('grep -q tosa.pad "$0" && kill -ABRT $$; cat "$0"')
    options = {"dialect": "tosa", "count": 6, "only": "conv 2d f32 valid static wide=no"}
    one, many = (str(convir.sweep(transform=command, jobs=jobs, **options)) for jobs in (1, 4))
    assert one == many
    assert "SIGABRT" in one and " 0 passed" not in one


def test_a_folder_repeats_its_failure_and_loses_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = Path("it's $HOME")
    (output / "1").mkdir(parents=True)
    (output / "1" / "program.mlir").write_text("mine")
    command = shell('echo noted >&2; sed s/tosa.add/tosa.sub/ "$0"')
    only = f"{SMALL} residual activation=none static pad-op=no scale=no groups=none batch=no"
    result = convir.sweep(transform=command, dialect="tosa", count=1, only=only, output=output)
    (failure,) = result.failures
    folder = Path(failure.folder)
    assert folder == output / "2"
    assert (output / "1" / "program.mlir").read_text() == "mine"
    assert (folder / "program.mlir").read_text() == failure.case.source
    assert (folder / "stderr.txt").read_text() == "noted\n"
    assert "wrong-values: residual" in (folder / "report.txt").read_text()
    inputs = np.load(folder / "inputs.npz")
    expected, actual = (np.load(folder / f"{own}.npz")["output0"] for own in ("expected", "actual"))
    assert np.array_equal(expected - actual, 2 * inputs[inputs.files[-1]])
    for repeat in (["sh", "-c", failure.command], [folder / "repeat.sh"]):
        assert subprocess.check_output(repeat) == (folder / "result.mlir").read_bytes()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("cat", "wrote no file"),
        ('echo garbage > "$1"', "no .npz file"),
        ('mkdir "$1"', "wrote no file"),
        ("head -c 3000000 /dev/zero; head -c 3000000 /dev/zero >&2", "wrote no file"),
    ],
)
def test_status_0_without_arrays_is_unjudged(script, reason):
    result = convir.sweep(shell(script, "{outputs}"), "tosa", 1, only=SMALL)
    assert result.unjudged == 1
    assert reason in result.unusable


def test_a_status_is_a_refusal_even_if_a_shell_means_a_signal():
    result = convir.sweep(shell("exit 139"), "tosa", 1)
    assert (result.refused, result.failures) == (1, ())
    assert "from a shell it means a crash" in result.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_the_commands_and_reports(tmp_path, ending):
    pid = tmp_path / "pid"
    first = tmp_path / "first.mlir"
    first.write_text(convir.cases("tosa", 1)[0].source)
    # The first case hangs, and the second crashes behind it.
    script = 'cmp -s "$0" "$2" && { echo $$ > "$1"; sleep 100; }; touch "$1.done"; kill -SEGV $$'
    flags = ["--dialect=tosa", "--count=2", "-j2", "--format=json", "-o", tmp_path / "out"]
    process = subprocess.Popen(
        [sys.executable, "-m", "convir", "sweep", *flags, "--run", shell(script, pid, first)],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len([*tmp_path.glob("pid*")]) < 2 and process.poll() is None:
        time.sleep(0.05)
    time.sleep(1)
    process.send_signal(ending)
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["interrupted"], report["cases"]) == (130, True, 1)
    assert Path(report["failures"][0]["folder"], "program.mlir").exists()
    assert has_ended(int(pid.read_text()))
