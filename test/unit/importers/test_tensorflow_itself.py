"""tf and tfl ops against TensorFlow's and LiteRT's own kernels, where those are installed."""

import inspect
import os

import numpy as np
import pytest
from support.generic_ops import Sample, Tensor
from support.samples import assert_right, assert_values
from support.tensorflow_ops import TF_OPS, TFL_OPS, random_tf, random_tfl
from support.tflite_files import model_of, packed, run_litert
from support.tflite_layers import LAYERS, random_layer

import convir

SEEDS = range(int(os.environ.get("CONVIR_TEST_SEEDS", "5")))


@pytest.mark.parametrize("name", TF_OPS)
def test_tensorflow(name):
    kernel = getattr(pytest.importorskip("tensorflow").raw_ops, name)
    for seed in SEEDS:
        sample = random_tf(name, seed, plain=True)
        operands = zip(inspect.signature(kernel).parameters, sample.operands)
        outputs = kernel(**{key: tensor.values for key, tensor in operands}, **sample.attributes)
        assert_values(map(np.array, outputs if isinstance(outputs, tuple) else [outputs]), sample)
        assert_right(sample)


@pytest.mark.parametrize(("name", "dtype"), TFL_OPS)
def test_litert(name, dtype):
    for seed in SEEDS:
        sample = random_tfl(name, dtype, seed)
        if "none" in sample.operands and name in ("conv_2d", "depthwise_conv_2d"):
            continue  # These kernels need a bias, though the dialect does not.
        assert_values(litert_results(sample), sample)
        assert_right(sample)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_means_of_integers(dtype):
    rows = np.random.default_rng(0).integers(-(2**31), 2**31, (20, 4), dtype)
    axes = Tensor(np.int32([1]), constant=True)
    means = np.array(pytest.importorskip("tensorflow").raw_ops.Mean(input=rows, axis=axes.values))
    for name in ("tf.Mean", "tfl.mean"):
        sample = Sample(name, [Tensor(rows), axes], {}, [Tensor(means)])
        assert_values([convir.compile(str(sample), engine="interpreter")(rows)], sample)
    assert_values(litert_results(sample), sample)


@pytest.mark.parametrize(("name", "kind"), LAYERS)
def test_litert_layers(name, kind, tmp_path):
    for seed in SEEDS:
        sample = random_layer(name, kind, seed)
        (path := tmp_path / "op.tflite").write_bytes(packed(model_of(sample)))
        (expected,) = litert_results(sample)
        output = convir.compile(path, engine="interpreter" if seed else "native")(*sample.inputs)
        assert (output.shape, output.dtype) == (expected.shape, expected.dtype)
        tolerance = 1e-5 * abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(output, expected, 0, tolerance, err_msg=f"seed {seed}")


def litert_results(sample):
    return run_litert(packed(model_of(sample)), sample.inputs)
