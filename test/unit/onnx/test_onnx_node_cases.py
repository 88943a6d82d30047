"""The node tests that the onnx package generates: each passes, is refused, or is listed here."""

import re
import warnings
from collections import Counter

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from support.onnx_models import run_onnxruntime

import convir

pytestmark = pytest.mark.slow


def run_reference(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


# Here convir must give another implementation's values instead.
DISAGREEMENTS = {
    # The case also counts what a last window reaches beyond the padding.
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": run_onnxruntime,
    # The expansion spells out log(1 + tiny), but the case expects the value of the op itself.
    "logsoftmax_small_log_probability_.*_expanded.*": run_reference,
    # The case and its expansion round to f16 in different places, and differ by one step.
    "attention_4d_causal_fp16_expanded": run_onnxruntime,
    # Older versions wrap the result, where it must saturate.
    "qlinearmatmul_.D_int8_.*": run_onnxruntime,
    # Older versions place the corners by a size that is not yet rounded.
    "resize_downsample_scales_.*_align_corners": run_onnxruntime,
    # Older versions count the indices in the inferred shape, and not in `output_shape`.
    "maxunpool_export_with_output_shape": run_onnxruntime,
}

# Each must pass some case, and be refused for none but these reasons.
RUNNING = """
    Abs Add And ArgMax AveragePool BatchNormalization Cast CastLike Ceil Celu Clip Concat
    ConstantOfShape Conv ConvInteger ConvTranspose DepthToSpace DequantizeLinear Div Dropout
    DynamicQuantizeLinear Elu Equal Erf Exp Expand Flatten Floor Gather Gelu Gemm GlobalAveragePool
    GlobalMaxPool Greater GroupNormalization HardSigmoid HardSwish Identity InstanceNormalization
    LRN LayerNormalization LeakyRelu Less Log LogSoftmax LpPool MatMul MatMulInteger Max MaxPool
    Mean Min Mish Mul Neg Not Or PRelu Pad Pow QLinearConv QLinearMatMul QuantizeLinear Reciprocal
    ReduceL2 ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare
    Relu Reshape Resize Round Selu Shape Sigmoid Size Slice Softmax Softplus Softsign SpaceToDepth
    Split Sqrt Squeeze Sub Sum Tanh ThresholdedRelu Tile Transpose Unsqueeze Upsample Where Xor
    AffineGrid ArgMin Cos CumSum Einsum GatherElements GatherND GridSample IsInf IsNaN
    LpNormalization MaxUnpool OneHot ReduceL1 ReduceLogSum STFT ScatterElements ScatterND Sign Sin
    TopK Trilu Atan Cosh Sinh Tan
"""
LIMITS = re.compile(
    "elements of (ui(16|32|64)|u?i[24]|f[468]E|!onnx.String)|is no tensor|training mode|blocked"
    "|diagonals|cubic' in 'mode'|of equal minima|'mean' in 'reduction'"
    "|first of equal maxima|only floats to a power|tf_crop_and_resize|antialiases"
)


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def is_sound(case):
    """Old versions of onnx write bf16 as ui16 in their cases, and so cast to another type."""
    inputs, outputs = case.data_sets[0]
    dtypes = [getattr(as_array(value), "dtype", None) for value in (*inputs, *outputs)]
    return "BFLOAT16" not in case.name or np.dtype(bfloat16) in dtypes


def with_constants(case, first):
    """The model with its inputs from this one on as initialisers, and the other inputs."""
    model, feeds = onnx.ModelProto(), {}
    model.CopyFrom(case.model)
    for at, (given, value) in enumerate(zip(model.graph.input, case.data_sets[0][0])):
        if not given.type.HasField("tensor_type"):
            continue
        if at < first:
            feeds[given.name] = as_array(value)
            continue
        if not isinstance(value, onnx.TensorProto):
            element = given.type.tensor_type.elem_type
            items = [x.encode() if isinstance(x, str) else x for x in np.ravel(value).tolist()]
            value = helper.make_tensor("", element, np.shape(value), items)
        model.graph.initializer.append(value)
        model.graph.initializer[-1].name = given.name
    return model, feeds


def run(case, engine):
    """Shapes, axes and narrow integers must be constants, so it may take several tries."""
    for first in (len(case.model.graph.input), 1, 0):
        model, feeds = with_constants(case, first)
        if model.graph.node[0].op_type in ("LayerNormalization", "Dropout"):
            del model.graph.output[1:]  # What only training needs.
        try:
            arrays = [np.asarray(array) for array in feeds.values()]
            kernel = convir.compile(model, engine)
            results = kernel(*(a.view(np.uint8) if a.dtype == bool else a for a in arrays))
        except convir.UnsupportedError as error:
            if first == 0 or not re.search("constant|input .* of u?i[24]", str(error)):
                raise
            continue
        return results if isinstance(results, tuple) else (results,)


def difference(case, results, expected):
    """None if they agree, by the tolerances of onnx's own runner."""
    for found, right in zip(results, (np.asarray(as_array(value)) for value in expected)):
        narrow = re.search("int[24]$", case.name, re.IGNORECASE) and found.dtype.itemsize == 1
        if found.dtype != (np.uint8 if right.dtype == bool else right.dtype) and not narrow:
            return f"{found.dtype} for {right.dtype}"
        if found.shape != right.shape:
            return f"{found.shape} for {right.shape}"
        rtol = max(case.rtol, 2**-6) if right.dtype == bfloat16 else case.rtol
        if found.dtype.kind in "iu":
            same = np.array_equal(found, right.astype(found.dtype))
        else:
            same = np.allclose(found.astype(float), right.astype(float), rtol, case.atol, True)
        if not same:
            return f"{found.ravel()[:8]} for {right.ravel()[:8]}"
    return None


def fault(case, engine):
    results = run(case, engine)
    found = difference(case, results, case.data_sets[0][1])
    for pattern, other in DISAGREEMENTS.items():
        if found and re.fullmatch(f"test_{pattern}", case.name):
            model, feeds = with_constants(case, len(case.model.graph.input))
            return difference(case, results, other(model, feeds))
    return found


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"):
        return list(filter(is_sound, collect_testcases(None)))


def test_no_node_case_is_accused(cases):
    """With constant operands, since the rules then know the most."""
    reports = {case.name: convir.check(with_constants(case, 1)[0]) for case in cases}
    assert len(reports) > 500
    assert {name: str(report) for name, report in reports.items() if not report.ok} == {}


def test_every_node_case(cases):
    faults, passed, running = {}, Counter(), set(RUNNING.split())
    for case in cases:
        nodes = case.model.graph.node
        op = nodes[0].op_type if len(nodes) == 1 else "several"
        try:
            # Compiling takes longer than all else, so only each op's first case is native too.
            engines = ["interpreter"] + ["native"] * (op not in passed)
            faults[case.name] = next(filter(None, (fault(case, one) for one in engines)), None)
            passed[op] += 1
        except convir.ConvirError as error:
            if op in running and not LIMITS.search(str(error)):
                faults[case.name] = f"refused: {error}"
    faults = [f"{name}: {found}" for name, found in faults.items() if found]
    assert not faults, "\n".join(faults)
    # Older versions of onnx have no case of it.
    has_case = any(case.model.graph.node[0].op_type == "LpNormalization" for case in cases)
    assert running - set(passed) == (set() if has_case else {"LpNormalization"})
    assert passed["several"] >= 100
