"""`.tflite` files: what is decoded, and what is said of a damaged one."""

import random
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("tflite")

from support.generic_ops import Sample, Tensor
from support.tensorflow_ops import random_tfl
from support.tflite_files import model_of, packed, table

import convir
from convir.cli.main import main
from convir.readers.tflite import tensors

NETWORKS = Path(__file__).parents[2] / "cases" / "networks"
X = np.arange(32, dtype=np.float32).reshape(1, 4, 4, 2) - 9
W = np.float32([[1, -2], [3, 0], [0, 5]]).reshape(3, 1, 1, 2)
Y = X[:, ::2, ::2] @ W.reshape(3, 2).T
WINDOW = {"padding": "VALID", "stride_h": 2, "stride_w": 2}


def convolution(weights=None, x=X):
    operands = [Tensor(x), weights or Tensor(W, constant=True), "none"]
    return model_of(Sample("tfl.conv_2d", operands, WINDOW, [Tensor(Y)]))


def tensor(model, at):
    return model["subgraphs"][0]["tensors"][at]


def operator(model):
    return model["subgraphs"][0]["operators"][0]


@pytest.fixture
def saved(tmp_path):
    def save(model):
        path = tmp_path / "model.tflite"
        path.write_bytes(model if isinstance(model, bytes) else packed(model))
        return path

    return save


def run(path, *inputs):
    return convir.compile(path, "interpreter")(*inputs)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("conv_2d", "int8"),
        ("depthwise_conv_2d", "uint8"),
        ("transpose_conv", "int16"),
        ("max_pool_2d", "float32"),
    ],
)
def test_an_op_checks_runs_and_extracts(name, dtype, saved, tmp_path):
    sample = random_tfl(name, dtype, 1)
    path, expected = saved(model_of(sample)), sample.results[0].values
    (op,) = convir.check(path).ops
    assert (op.status, op.inferred, op.position.node) == ("ok", expected.shape, "r0")
    assert main(["extract", str(path), "--op", "0", "-o", str(tmp_path)]) == 0
    for source in (path, tmp_path / "op.mlir"):
        np.testing.assert_allclose(run(source, *sample.inputs), expected, rtol=1e-6, atol=1e-6)
    (wrong,) = convir.check(saved(model_of(sample.grown(1)))).ops
    assert wrong.status == "error"


def test_a_check_decodes_no_weights(monkeypatch):
    decoded, decode = [], tensors.Tensor._array
    monkeypatch.setattr(tensors.Tensor, "_array", lambda own: decoded.append(own) or decode(own))
    assert convir.check(NETWORKS / "keras_detector_int8.tflite").ok
    assert {own.type.element for own in decoded} == {"i32"}


@pytest.mark.parametrize("signed", [[0], [0, 2]])
def test_sizes_come_from_the_signature(signed, saved):
    model = convolution()
    for at in signed:
        tensor(model, at)["shape_signature"] = np.int32([-1, -1, -1, 2 + (at == 2)])
    (op,) = convir.check(saved(model), input_shapes={"a0": (2, 9, 6, 2)}).ops
    assert op.inferred == (2, 5, 3, 3)
    assert run(saved(model), X[:, :2]).tolist() == Y[:, :1].tolist()


def test_weights_after_the_flatbuffer(saved):
    model = convolution()
    model["buffers"][1] = table("Buffer", offset=1024, size=W.nbytes)
    content = packed(model).ljust(1024) + W.tobytes()
    assert run(saved(content), X).tolist() == Y.tolist()
    with pytest.raises(convir.ReadError, match="cut off"):
        convir.compile(saved(content[:-1]))


@pytest.mark.parametrize("bits", [8, 4])
def test_a_hybrid_op_rounds_its_input(bits, saved, tmp_path):
    """The largest input is 127, so symmetric steps are whole numbers."""
    x = X + np.float32(0.25)
    x[0, 1, 1, 0] = 127
    model = convolution(Tensor(np.int8(W), True, (0.5,)), x)
    if bits == 4:
        tensor(model, 1)["type"] = 17
        model["buffers"][1]["data"] = np.uint8([0xE1, 0x03, 0x50])
    assert main(["extract", str(saved(model)), "--op", "0", "-o", str(tmp_path)]) == 0
    for source in (saved(model), tmp_path / "op.mlir"):
        np.testing.assert_allclose(run(source, x), Y / 2, rtol=1e-6)


def make_sparse(model, indices):
    """Only the filter's input channels are compressed."""
    levels = [table("DimensionMetadata", dense_size=size) for size in (3, 1, 1)]
    last = table("DimensionMetadata", format=1, array_segments_type=3, array_indices_type=3)
    last["array_segments"] = table("Uint8Vector", values=np.uint8([0, 2, 3, 4]))
    last["array_indices"] = table("Uint8Vector", values=np.uint8(indices))
    tensor(model, 1)["sparsity"] = table(
        "SparsityParameters", traversal_order=np.int32(range(4)), dim_metadata=[*levels, last]
    )
    model["buffers"][1]["data"] = W[W != 0].view(np.uint8)


def test_sparse_weights():
    make_sparse(model := convolution(), [0, 1, 0, 1])
    assert run(packed(model), X).tolist() == Y.tolist()


def test_an_old_reshape_has_its_sizes_as_an_option(saved):
    sample = Sample(
        "tfl.reshape", [Tensor(X)], {"new_shape": np.int32([8, -1])}, [Tensor(X.reshape(8, 4))]
    )
    assert run(saved(model_of(sample)), X).tolist() == X.reshape(8, 4).tolist()


def test_a_custom_convolution_is_unchecked(saved):
    model = convolution()
    custom = table(
        "OperatorCode", deprecated_builtin_code=32, custom_code="Convolution2DTransposeBias"
    )
    model["operator_codes"] = [custom]
    assert [op.status for op in convir.check(saved(model)).ops] == ["unchecked"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=4), "schema has version 4"),
        (lambda m: m.update(subgraphs=[]), "no subgraph"),
        (lambda m: tensor(m, 1).update(buffer=7), "uses buffer 7, but has 2"),
        (lambda m: tensor(m, 1).update(buffer=0), "'a1' is used, but has no data"),
        (lambda m: tensor(m, 1).update(shape=np.int32([3, 2, 1, 2])), "24 bytes, too few"),
        (lambda m: tensor(m, 1).update(shape=np.int32([-3, 1, 1, 2])), "negative size"),
        (lambda m: make_sparse(m, [0, 1, 2]), "'a1' has sparse data that does not fit"),
        (lambda m: operator(m).update(inputs=np.int32([0, -2])), "uses tensor -2"),
        (lambda m: operator(m).update(outputs=np.int32([0])), "'a0' is defined twice"),
        (lambda m: operator(m).update(opcode_index=1), "uses operator code 1"),
    ],
)
def test_damage_is_named(damage, message, saved):
    damage(model := convolution())
    with pytest.raises(convir.ReadError, match=message):
        run(saved(model), X)


def test_a_file_that_is_cut_off_is_refused(saved):
    content = (NETWORKS / "keras_detector_int8.tflite").read_bytes()
    for length in (*range(0, len(content), 397), len(content) - 4):
        with pytest.raises(convir.ReadError, match=r"cut off|no TensorFlow Lite"):
            convir.compile(saved(content[:length]))


def test_changed_bytes_raise_only_errors_that_name_a_cause(saved):
    content, generator, refused = packed(convolution()), random.Random(0), 0
    for _ in range(80):
        changed = bytearray(content)
        changed[generator.randrange(len(content))] = generator.choice([1, 127, 128, 255])
        try:
            convir.compile(saved(bytes(changed)), "interpreter")
        except (convir.ReadError, convir.ShapeError, convir.UnsupportedError):
            refused += 1
    assert refused > 25


def test_without_the_schema_the_message_says_what_to_install(saved, monkeypatch):
    path = saved(convolution())
    monkeypatch.delitem(sys.modules, "convir.readers.tflite.decoding", raising=False)
    monkeypatch.setitem(sys.modules, "tflite", None)
    with pytest.raises(convir.ReadError, match=r"convir\[tflite\].*pip install tflite"):
        convir.compile(path)


def test_arrays_may_have_the_names_of_the_signature(saved, tmp_path):
    model = convolution()
    inputs, outputs = (
        [table("TensorMap", name=n, tensor_index=at)] for n, at in (("x", 0), ("y", 2))
    )
    model["signature_defs"] = [table("SignatureDef", inputs=inputs, outputs=outputs)]
    np.savez(tmp_path / "io.npz", x=X, y=Y)
    assert main(["compare", str(saved(model)), "--actual", str(tmp_path / "io.npz")]) == 0
