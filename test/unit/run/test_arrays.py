"""Arrays as devices dump them."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

from convir.cli.main import main

A = np.float32([[1, 2, 3], [4, 5, 6.5]])
B = np.float32([[0.5, 1, 0], [-2, 8, 1]])


def program(type_="tensor<2x3xf32>", names=("/a/x:0", "y", "diff", "sum")):
    x, y, first, second = (f'{type_} {{onnx.name = "{name}"}}' for name in names)
    Path("p.mlir").write_text(f"""func.func @main(%left: {x}, %right: {y}) -> ({first}, {second})
      attributes {{tf.entry_function = {{inputs = "tf_x:0,tf_y:0", outputs = "Id,Id_1"}}}} {{
      %0 = stablehlo.subtract %left, %right : {type_}
      %1 = stablehlo.add %0, %left : {type_}
      return %0, %1 : {type_}, {type_}
    }}""")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program()
    np.savez("in.npz", input0=A, input1=B)


@pytest.fixture
def convir(capsys):
    def command(line):
        name, *words = line.split()
        flags = ["--engine", "interpreter", "-o", "out.npz"] if name == "run" else []
        return main([name, "p.mlir", *flags, *words]), "".join(capsys.readouterr())

    return command


def save(files):
    for name, array in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        np.save(name, array) if name.endswith(".npy") else array.tofile(name)


def flags(flag, files):
    tops = dict.fromkeys(name.partition("/")[0] for name in files)
    return " ".join(f"{flag} {top}" for top in tops)


@pytest.mark.parametrize(
    "files",
    [
        {"one.npy": A, "two.bin": B},
        {"input1.bin": B, "other.npy": np.asfortranarray(A)},
        {"right.npy": B.astype(">f4"), "%left.raw": A},
        {"tf_y.npy": B, "tf_x:0.bin": A},
        {"d/y.bin": B, "d/_a_x_0.npy": A, "d/output0.npy": B, "d/notes.txt": B},
        {"d/y.npy": B, "d/a/x:0.npy": A},
        {"d/y.npy": B, "d/%2Fa%2Fx%3A0.npy": A},
    ],
    ids=lambda files: "+".join(files),
)
def test_inputs_by_name_and_in_order(convir, files):
    save(files)
    assert convir(f"run {flags('--inputs', files)}") == (0, "")
    assert np.array_equal(np.load("out.npz")["output0"], A - B)


@pytest.mark.parametrize(
    "names",
    [
        ("one.npy", "two.bin"),
        ("d/diff.bin", "d/sum.npy"),
        ("Id.npy", "any.npy"),
        ("0.bin", "z.bin"),
    ],
)
def test_outputs_by_name_and_in_order(convir, names):
    command = f"compare --inputs in.npz {flags('--actual', names)}"
    save(dict(zip(names, (A - B, 2 * A - B))))
    status, text = convir(command)
    assert status == 0 and "2 arrays compared" in text
    save({names[1]: A})
    assert convir(command)[0] == 1


def test_names_that_count_from_one_are_the_models(convir):
    program(names=("input1", "input2", "output1", "output2"))
    np.savez("io.npz", input1=A, input2=B, output1=A - B, output2=2 * A - B)
    assert convir("compare --actual io.npz")[0] == 0
    np.savez("io.npz", input0=A, input1=B, output0=A - B, output1=2 * A - B)
    assert convir("compare --actual io.npz")[0] == 0


@pytest.mark.parametrize("stored", ["u2", "i2", "V2"])
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_bf16_as_bits(convir, element, stored):
    program(f"tensor<2x3x{element}>")
    arrays = {"left": A, "right": B, "diff": A - B, "sum": 2 * A - B}
    bits = {name: array.astype(bfloat16).view(stored) for name, array in arrays.items()}
    np.savez("io.npz", **bits)
    assert convir("compare --actual io.npz" + " --inputs in.npz" * (element == "f32"))[0] == 0


def test_small_integers_stay_numbers(convir):
    np.savez(
        "io.npz",
        input0=2 * A,
        input1=2 * B,
        output0=(2 * A - 2 * B).astype("i2"),
        output1=4 * A - 2 * B,
    )
    assert convir("compare --actual io.npz")[0] == 0


def test_safetensors(convir, monkeypatch):
    library = pytest.importorskip("safetensors.numpy")
    arrays = {"/a/x:0": A, "y": B, "diff": (A - B).astype(bfloat16), "sum": 2 * A - B}
    library.save_file(arrays, "io.safetensors")
    assert convir("compare --actual io.safetensors")[0] == 0
    Path("cut.safetensors").write_bytes(Path("io.safetensors").read_bytes()[:-3])
    assert "damaged" in convir("run --inputs cut.safetensors")[1]
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert "convir[safetensors]" in convir("run --inputs io.safetensors")[1]


def test_raw_bytes_give_one_unknown_size(convir):
    save({"a.bin": A, "b.bin": B, "odd.bin": A[0, :2]})
    program("tensor<?x3xf32>")
    assert convir("run --inputs a.bin --inputs b.bin")[0] == 0
    assert np.array_equal(np.load("out.npz")["output0"], A - B)
    assert "a multiple of 12" in convir("run --inputs a.bin --inputs odd.bin")[1]
    program("tensor<?x?xf32>")
    assert "give an .npy file" in convir("run --inputs a.bin --inputs b.bin")[1]


def test_until_needs_only_its_own_inputs(convir):
    save({"left.npy": A})
    assert convir("run --until left --inputs left.npy")[0] == 0
    assert convir("run --until 0 --inputs left.npy")[0] == 1


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("run --inputs a.npy", 1, "it holds a, but the program needs input0, input1"),
        ("run --inputs in.npz --inputs a.npy", 1, "the files hold input0, input1, a, but"),
        ("run --inputs input2.npy --inputs a.npy", 1, "a, input2, but"),
        ("run --inputs in.npz --inputs y.npy", 2, "twice: by 'input1' in in.npz and by y.npy"),
        ("run --inputs twice", 2, "given twice"),
        ("run --inputs a.npy --inputs half.bin", 1, "12 bytes, but 2x3 float32 takes 24; if its"),
        ("run --inputs a.npy --inputs y.npy -o y.npy", 2, "which would be lost"),
        ("run --inputs empty", 2, "holds no .npy"),
        ("run --inputs bad.npy", 2, "this is no .npy file"),
        ("run --inputs x.pt", 2, "torch.load('x.pt'"),
        ("run --inputs model.bin", 2, "is a pickle"),
        ("compare --inputs in.npz --actual half.bin", 2, "12 bytes"),
        ("compare --actual a.npy", 1, "give them by --inputs"),
        (
            "compare --inputs in.npz --actual a.npy --actual b.npy --actual c.npy",
            2,
            "c.npy: no val",
        ),
    ],
)
def test_clear_errors(convir, line, status, words):
    save(dict.fromkeys(("a.npy", "b.npy", "c.npy", "y.npy", "input2.npy"), A))
    save({"half.bin": A[0], "twice/y.npy": A, "twice/y.bin": A, "x.pt": A})
    Path("empty").mkdir()
    Path("bad.npy").write_text("text")
    with zipfile.ZipFile("model.bin", "w") as archive:
        archive.writestr("model/data.pkl", "")
    found, text = convir(line)
    assert found == status and words in text


def test_an_ambiguous_name_is_refused(convir):
    program(names=("x", "x", "a/b", "a:b"))
    save({"x.npy": A, "a_b.npy": A})
    assert "may mean 'input0' or 'input1'" in convir("run --inputs x.npy")[1]
    assert (
        "may mean 'output0' or 'output1'" in convir("compare --inputs in.npz --actual a_b.npy")[1]
    )


def test_a_doubtful_order_is_told(convir):
    save({"x_1.npy": A, "x_2.npy": B, "output_1.npy": 2 * A - B})
    assert convir("run --inputs x_1.npy --inputs x_2.npy") == (0, "")
    assert "counts in order, as input1" in convir("run --inputs x_2.npy --inputs x_1.npy")[1]
    assert "in order, as output0" in convir("compare --inputs in.npz --actual output_1.npy")[1]


def test_until_takes_the_name_of_a_result(convir):
    assert convir("run --inputs in.npz --until sum")[0] == 0
    assert np.array_equal(np.load("out.npz")["output0"], 2 * A - B)


@pytest.mark.parametrize("more", ["", "--inputs in.npz", "--inputs in.npz --engine native --all"])
def test_until_passes_an_input_of_an_unsupported_type(convir, more):
    odd, type_ = "tensor<2xcomplex<f32>>", "tensor<?x3xf32>"
    Path("p.mlir").write_text(f"""func.func @main(%z: {odd}, %x: {type_}) -> {odd} {{
      %0 = stablehlo.add %z, %z : {odd}
      %1 = stablehlo.add %x, %x : {type_}
      return %0 : {odd}
    }}""")
    np.savez("in.npz", input0=np.ones(2, np.complex64), input1=B)
    assert convir(f"run --until %1 {more}")[0] == 0
    out = np.load("out.npz")
    assert "input0" not in out and np.array_equal(out["output0"], 2 * out.get("input1", B))
    status, text = convir(f"run --until %0 {more}")
    assert status == 2 and "cannot take input 0" in text
