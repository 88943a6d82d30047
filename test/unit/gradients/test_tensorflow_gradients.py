"""TensorFlow's gradient ops, against their definition and, where it is installed, TensorFlow."""

import inspect
import os
from dataclasses import replace

import numpy as np
import pytest
from support.fixing import RefusedError, fixed
from support.generic_ops import Sample, Tensor, declared, small_integers
from support.samples import assert_right, codes
from support.tensorflow_ops import random_tf

import convir
from convir.cli.main import main

SEEDS = range(int(os.environ.get("CONVIR_TEST_SEEDS", "5")))

# The forward op, and the operands: input, filter, their sizes, result, gradients and indices.
GRADIENTS = {
    "Conv2DBackpropFilter": ("Conv2D", "x W dy"),
    "Conv2DBackpropFilterV2": ("Conv2D", "x w dy"),
    "Conv2DBackpropInputV2": ("Conv2D", "x w dy"),
    "Conv3DBackpropFilter": ("Conv3D", "x w dy"),
    "Conv3DBackpropFilterV2": ("Conv3D", "x W dy"),
    "DepthwiseConv2dNativeBackpropFilter": ("DepthwiseConv2dNative", "x W dy"),
    "AvgPoolGrad": ("AvgPool", "X dy"),
    "AvgPool3DGrad": ("AvgPool3D", "X dy"),
    "MaxPoolGrad": ("MaxPool", "x y dy"),
    "MaxPoolGradV2": ("MaxPoolV2", "x y dy"),
    "MaxPool3DGrad": ("MaxPool3D", "x y dy"),
    "MaxPoolGradWithArgmax": ("MaxPoolWithArgmax", "x dy at"),
    "MaxPoolGradGradV2": ("MaxPoolV2", "x y dx"),
    "MaxPool3DGradGrad": ("MaxPool3D", "x y dx"),
    "MaxPoolGradGradWithArgmax": ("MaxPoolWithArgmax", "x dx at"),
}
RUNNING = list(GRADIENTS)[:10]
WITHOUT_CPU_KERNEL = ["Conv2DBackpropFilterV2", "Conv2DBackpropInputV2", "Conv3DBackpropFilter"]
WITHOUT_CPU_KERNEL += ["MaxPoolGradGradWithArgmax"]


def gradient_of(name, seed, plain):
    """The op with a result of the right shape, and its forward op."""
    forward = random_tf(GRADIENTS[name][0], seed, plain)
    (x, *others), (y, *indices) = forward.operands, forward.results
    random, w = np.random.default_rng(seed), others[0] if "Conv" in name else x
    tensors = {"x": x, "w": w, "y": y, "at": next(iter(indices), None)}
    for key, tensor in (("x", x), ("w", w), ("y", y)):
        tensors[key.upper()] = Tensor(np.int32(tensor.values.shape), constant=True)
        tensors[f"d{key}"] = Tensor(small_integers(random, tensor.values.shape))
    operands = [tensors[key] for key in GRADIENTS[name][1].split()]
    operands += others if "Pool" in name else []
    result = tensors["dw" if "Filter" in name else "dy" if "GradGrad" in name else "dx"]
    return Sample(f"tf.{name}", operands, dict(forward.attributes), [result]), forward


def assert_checked(sample):
    assert [op.status for op in convir.check(str(sample)).ops] == ["ok"], sample
    for axis in range(sample.results[0].values.ndim):
        assert codes(str(sample.grown(axis))) == ["result-shape"], sample
    assert fixed(str(sample.grown(1)), "attributes") == str(sample)


@pytest.mark.parametrize("name", GRADIENTS)
def test_shapes(name):
    assert_checked(gradient_of(name, 0, plain=False)[0])


@pytest.mark.parametrize("name", RUNNING)
def test_the_gradient_is_the_adjoint(name):
    """These ops are linear in their tensor t, or at least homogeneous, so t . dt = y . dy."""
    for seed in SEEDS[:2]:
        sample, forward = gradient_of(name, seed, plain=False)
        own = forward.operands["Filter" in name].values
        found = convir.compile(str(sample), "interpreter")(*sample.inputs)
        dy = sample.operands[GRADIENTS[name][1].split().index("dy")].values
        assert (found * own).sum() == pytest.approx(
            (forward.results[0].values * dy).sum(), abs=1e-3
        )


@pytest.mark.parametrize("name", [name for name in GRADIENTS if name not in WITHOUT_CPU_KERNEL])
def test_tensorflow_itself(name):
    kernel = getattr(pytest.importorskip("tensorflow").raw_ops, name)
    for seed in range(3 * len(SEEDS)):
        sample, _ = gradient_of(name, seed, plain=True)
        keys = inspect.signature(kernel).parameters
        sample.attributes = {key: own for key, own in sample.attributes.items() if key in keys}
        channels = sample.operands[0].values.shape[-1]
        is_grouped = name == "Conv2DBackpropFilter" and channels > 2
        if is_grouped or max(sample.attributes.get("dilations", [1])) > 1:
            continue  # No CPU kernel takes these.
        given = kernel(**{k: t.values for k, t in zip(keys, sample.operands)}, **sample.attributes)
        sample = replace(sample, results=[Tensor(np.array(given))])
        assert_checked(sample)
        if name in RUNNING:
            assert_right(sample, "native" if seed % 2 else "interpreter")


WINDOW = {"strides": [1, 2, 2, 1], "padding": "VALID"}


def filter_gradient(gradient, result, name="Conv2DBackpropFilter"):
    return declared(f"tf.{name}", ["2x9x9x4", "tensor<4xi32>", gradient], WINDOW, result)


def test_the_result_stands_in_for_sizes_that_are_not_constant():
    assert codes(filter_gradient("2x4x4x6", "3x3x2x6")) == []
    assert codes(filter_gradient("2x4x4x6", "3x3x3x6")) == ["channels"]
    text = filter_gradient("2x5x5x6", "3x3x4x6")
    assert convir.check(text).ops[0].diagnostics[0].causes[0].id == "padding-mode"
    assert fixed(text, "shape") == text.replace("VALID", "SAME")
    with pytest.raises(RefusedError, match="as its gradient"):
        fixed(text, "attributes")
    (op,) = convir.check(filter_gradient("?x?x?x?", "*")).ops
    assert not op.diagnostics


def test_extract_writes_the_sizes_that_a_device_would_read(tmp_path):
    (tmp_path / "in.mlir").write_text(filter_gradient("2x4x4x6", "3x3x2x6"))
    assert main(["extract", str(tmp_path / "in.mlir"), "--op", "0", "-o", str(tmp_path)]) == 0
    assert np.load(tmp_path / "io.npz")["input1"].tolist() == [3, 3, 2, 6]


def test_sizes_that_were_measured():
    text = """func.func @main(%x: tensor<2x9x9x4xf32>, %dy: tensor<2x4x4x4xf32>) {
      %s = "tf.Shape"(%x) : (tensor<2x9x9x4xf32>) -> tensor<4xi32>
      %dx = "tf.AvgPoolGrad"(%s, %dy) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1],
        padding = "VALID"} : (tensor<4xi32>, tensor<2x4x4x4xf32>) -> tensor<2x8x8x4xf32>
      return
    }"""
    (op,) = convir.check(text).ops
    assert (op.inferred, op.diagnostics[0].causes[0].id) == ((2, 9, 9, 4), "output-padding")


def test_a_gradient_has_its_inputs_sizes_and_gets_no_blame():
    x, y = "tensor<2x9x9x4xf32>", "tensor<2x4x4x4xf32>"
    window = '{ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID"}'
    text = f"""func.func @main(%x: {x}) {{
      %y = "tf.MaxPool"(%x) {window} : ({x}) -> {y}
      %dx = "tf.MaxPoolGrad"(%x, %y, %y) {window} : ({x}, {y}, {y}) -> {x}
      %sum = "tf.AddV2"(%dx, %y) : ({x}, {y}) -> {x}
      return
    }}"""
    (fault,) = convir.check(text).diagnostics
    assert [blame.op for blame in fault.blame] == ["tf.MaxPool"]


def test_no_attribute_is_written_that_the_gradient_lacks():
    attributes = {"ksize": [1, 3, 3, 1], "strides": [1, 1, 1, 1], "padding": "EXPLICIT"}
    attributes["explicit_paddings"] = [0, 0, 1, 1, 1, 1, 0, 0]
    operands = ["1x8x8x2"] * 3
    assert codes(declared("tf.MaxPoolGrad", operands, attributes, "1x8x8x2")) == []
    assert codes(declared("tf.MaxPoolGradGrad", operands, attributes, "1x8x8x2")) != []
