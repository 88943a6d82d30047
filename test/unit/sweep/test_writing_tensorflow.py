"""The cases in tf and tfl, against their definitions, and TensorFlow and LiteRT if installed."""

import inspect
import re

import numpy as np
import pytest
from support import channels_last as oracle
from support.generic_ops import Sample
from support.generic_text import assert_same, run_ops
from support.tflite_files import model_of, packed, run_litert
from support.upstream_tools import MLIR_OPT, needs_mlir, reprinted

import convir

SMALL = "valid wide=no input-channels=few,4,8"
BOUNDS = {"NONE": (-np.inf, np.inf), "RELU": (0, np.inf), "RELU6": (0, 6)}


def window(name, x, weights, numbers, mode, sizes=None):
    """On channels-last data. `numbers` has a row for each axis. With `sizes` it is transposed."""
    axes = [oracle.Axis(size, *own) for size, *own in zip((sizes or x.shape)[1:-1], *numbers)]
    for axis in axes if mode != "EXPLICIT" else ():
        axis.pad_as(mode)
    if weights is None:
        return oracle.pool(x, axes, oracle.maximum if "max" in name.lower() else oracle.mean)
    groups = (sizes or x.shape)[-1] // weights.shape[-2]
    return (oracle.convolve_back if sizes else oracle.convolve)(x, weights, axes, groups)


def tf_by_definition(name, operands, attributes, like):
    x, *others = (own.values.astype(float) for own in operands)
    is_first = attributes.get("data_format", "").startswith(("NC", "CHANNELS_FIRST"))
    plain = {
        "tf.Pad": lambda: np.pad(x, others[0].astype(int)),
        "tf.BiasAdd": lambda: x + others[0].reshape(-1, *[1] * (x.ndim - 2) * is_first),
        "tf.Mul": lambda: x * others[0],
        "tf.AddV2": lambda: x + others[0],
        "tf.Relu": lambda: x.clip(0),
        "tf.Relu6": lambda: x.clip(0, 6),
    }
    if name in plain:
        return plain[name]()
    sizes = weights = None
    if "Backprop" in name:
        sizes, x = x.astype(int), others[1]
    if "Conv" in name:
        weights = others[0]
        weights = weights.reshape(*weights.shape[:2], 1, -1) if "Depthwise" in name else weights
    elif others:
        attributes |= dict(zip(("ksize", "strides"), np.int64(others)))
    order = [0, *range(2, x.ndim), 1] if is_first else list(range(x.ndim))
    pads = attributes.get("explicit_paddings", [0, 0] * x.ndim)
    rows = attributes["strides"], attributes.get("dilations", [1] * x.ndim), pads[::2], pads[1::2]
    kernel = weights.shape if "Conv" in name else np.take(attributes["ksize"], order[1:-1])
    numbers = [kernel, *(np.take(own, order[1:-1]) for own in rows)]
    sizes = None if sizes is None else sizes[order].tolist()
    y = window(name, x.transpose(order), weights, numbers, attributes["padding"], sizes)
    return y.transpose(np.argsort(order))


def real(tensor):
    scales = np.reshape(tensor.scales or 1, [-1] + [1] * (tensor.values.ndim - 1))
    return (tensor.values.astype(float) - tensor.zero_point) * np.moveaxis(
        scales, 0, tensor.axis or 0
    )


def tfl_in_reals(name, operands, attributes):
    x, *others = (real(own) for own in operands if own != "none")
    if name == "tfl.pad":
        return np.pad(x, others[0].astype(int))
    if name in ("tfl.add", "tfl.mul"):
        return x + others[0] if name == "tfl.add" else x * others[0]
    sizes = None
    if "transpose" in name:
        sizes, x = x.astype(int).tolist(), others.pop(1)
    weights, *bias = others or [None]
    if bias and operands[-1].values.dtype == np.int64:
        data = operands[2 if sizes else 0]
        bias = [bias[0] * data.scales[0] * np.array(operands[1].scales)]
    if "conv" in name and x.ndim == 4:
        weights = np.moveaxis(weights, 0, 3 if name == "tfl.conv_2d" else 2)
    letters = "dhw"[2 - x.ndim :]
    numbers = (
        weights.shape if others else (attributes["filter_height"], attributes["filter_width"]),
        [attributes[f"stride_{letter}"] for letter in letters],
        [attributes.get(f"dilation_{letter}_factor", 1) for letter in letters],
    )
    return window(name, x, weights, numbers, attributes["padding"], sizes) + sum(bias)


def tfl_by_definition(name, operands, attributes, like):
    """Quantised results are rounded once, where convir rounds twice."""
    bounds = BOUNDS[attributes.get("fused_activation_function", "NONE")]
    y = tfl_in_reals(name, operands, attributes).clip(*bounds)
    if not like.scales:
        return y
    steps, limits = y / like.scales[0], np.iinfo(like.values.dtype)
    assert abs(steps % 1 - 0.5).min() > 1e-3, "a result lies at a tie"
    return (steps.round() + like.zero_point).clip(limits.min, limits.max)


def in_tensorflow(name, operands, attributes, like):
    """Through XLA, since the plain CPU kernels lack channels-first data and more."""
    tf = pytest.importorskip("tensorflow")
    kernel = getattr(tf.raw_ops, name.removeprefix("tf."))
    if name == "tf.MaxPool" and attributes["padding"] == "EXPLICIT":  # XLA lacks this.
        order = [0, 2, 3, 1] if attributes.pop("data_format") == "NCHW" else [0, 1, 2, 3]
        for key in ("ksize", "strides", "explicit_paddings"):
            attributes[key] = np.reshape(attributes[key], (4, -1))[order].ravel().tolist()
        y = kernel(input=operands[0].values.transpose(order), **attributes)
        return np.transpose(y, np.argsort(order))
    arguments = dict(zip(inspect.signature(kernel).parameters, (own.values for own in operands)))
    return tf.function(lambda: kernel(**arguments, **attributes), jit_compile=True)().numpy()


def in_litert(name, operands, attributes, like):
    like.values = np.zeros(tfl_in_reals(name, operands, attributes).shape, like.values.dtype)
    sample = Sample(name, operands, attributes, [like])
    return run_litert(packed(model_of(sample)), sample.inputs)[0]


@pytest.mark.parametrize(
    ("dialect", "call"),
    [
        ("tf", tf_by_definition),
        ("tf", in_tensorflow),
        ("tfl", tfl_by_definition),
        ("tfl", in_litert),
    ],
)
def test_values(dialect, call):
    # In 3-D, TensorFlow 2.22 misreads channels-first dilations, and XLA's SAME may crop.
    only = f"{SMALL} rank=2" if call is in_tensorflow else SMALL
    for case in convir.cases(dialect, 10, only=only):
        assert_same(run_ops(case.source, case.inputs, call), case)


def test_rounding_once_and_twice_agree():
    for case in convir.cases("tfl", 4, only=f"{SMALL} op=conv element=i8,ui8 activation=none"):
        assert_same(run_ops(case.source, case.inputs, tfl_by_definition), case)


def test_an_activation_is_fused_into_the_last_op():
    for case in convir.cases("tfl", 8, only="valid activation=relu6"):
        *others, last = re.findall(r'fused_activation_function = "(\w+)"', case.source)
        assert last == "RELU6" and set(others) <= {"NONE"}, case.name


@needs_mlir
def test_mlir_reads_the_quantised_types():
    texts = [case.source for case in convir.cases("tfl", 6, only=f"{SMALL} element=i8,ui8,i16")]
    assert len(reprinted(MLIR_OPT, texts, "--allow-unregistered-dialect")) == len(texts)
