"""The files of `convir run`."""

import zipfile

import numpy as np
import pytest
from support.convolutions import Case
from support.oracle import DTYPES
from support.programs import assert_same

from convir.cli.main import main

CASE = Case((4, 4), (2, 2), 2, 2, input_element="bf16")
INPUTS, EXPECTED = CASE.arrays()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, text=None):
        (tmp_path / "op.mlir").write_text(text or CASE.text())
        status = main(["run", "op.mlir", "--engine", "interpreter", "-o", "out.npz", *arguments])
        return status, capsys.readouterr().err

    return command


def test_bf16_travels_as_numpy_saves_it(run):
    np.savez("in.npz", input0=INPUTS[0], input1=INPUTS[1], output0=np.zeros(1))
    assert run("--inputs", "in.npz") == (0, "")
    assert_same(np.load("out.npz")["output0"].view(DTYPES["bf16"]), EXPECTED)


def test_seeded_inputs_are_saved_and_repeat(run, tmp_path):
    types = CASE.types()
    types[0] = types[-1] = (None, None, None, 2), "bf16"
    assert run(text=CASE.text(types)) == (0, "")
    first = (tmp_path / "out.npz").read_bytes()
    assert np.load("out.npz").files == ["input0", "input1", "output0"]
    assert np.load("out.npz")["output0"].shape == (1, 31, 31, 2)
    run(text=CASE.text(types))
    assert (tmp_path / "out.npz").read_bytes() == first


def test_seeded_inputs_suit_an_op_that_no_usual_size_fits(run):
    case = Case((9, 9), (3, 3), 6, 4, groups=2)
    types = case.types()
    types[0] = (None,) * 4, "f32"
    assert run(text=case.text(types)) == (0, "")
    assert np.load("out.npz")["input0"].shape == (1, 9, 9, 6)


def pickled(path):
    np.savez(path, input0=np.array([{}], object), input1=INPUTS[1])


def cut_off(path):
    np.savez(path, input0=INPUTS[0], input1=INPUTS[1])
    path.write_bytes(path.read_bytes()[:-40])


def boastful(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("input0.npy", "w") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize(
    ("write", "status", "message"),
    [
        (pickled, 2, "holds pickled objects"),
        (cut_off, 2, "damaged"),
        (boastful, 2, "fewer bytes than its shape needs"),
        (lambda path: None, 2, "no such file"),
        (
            lambda path: np.savez(path, *INPUTS),
            1,
            "no array named input0, but the program needs input0, input1; name them by position",
        ),
        (
            lambda path: np.savez(path, input0=INPUTS[1], input1=INPUTS[1]),
            1,
            "input0 has the shape",
        ),
    ],
)
def test_bad_inputs_leave_the_output_alone(run, tmp_path, write, status, message):
    write(tmp_path / "in.npz")
    (tmp_path / "out.npz").write_text("old")
    ended, error = run("--inputs", "in.npz")
    assert ended == status and message in error and error.count("\n") == 1
    assert (tmp_path / "out.npz").read_text() == "old"
