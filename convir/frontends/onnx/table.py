"""A row for each op: in `.onnx` files, and as onnx-mlir and torch-mlir print them."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.table import (
    IDENTITY,
    PLAIN,
    Row,
    elementwise,
    like_input,
    no_tensor,
    of_one_element,
    shape_only,
)
from convir.frontends.onnx import arithmetic, lookups, shaping
from convir.frontends.onnx.opsets import metadata
from convir.frontends.onnx.windows import WINDOWS
from convir.readers.attributes import dense
from convir.readers.graph import GraphOp
from convir.readers.onnx import PRODUCER
from convir.readers.overlay import source_op, source_value
from convir.readers.protocol import Attribute, Op
from convir.shapes.ops.terms import Term
from convir.shapes.rules import judge

YIELDS = ("onnx.Yield", "torch.operator_terminator")


def other_row(name: str) -> Row:
    return Row(_inferred_by_onnx, values=None)


fallback_row = other_row


def _inferred_by_onnx(node: Node) -> list[Term]:
    source = source_op(node)
    if not isinstance(source, GraphOp) or source.domain or source.body:
        raise UnsupportedError("convir has no rule for this op")
    from convir.frontends.onnx.schemas import inferred

    return inferred(node)


def as_declared(op: Op) -> Mapping[str, Attribute]:
    """The attributes by which its producer may have declared the op's types, if not its own.

    PyTorch's old exporter declares its outputs by the opset's `ceil_mode`, and means its own.
    """
    is_doubtful = op.attributes.get("ceil_mode") and metadata(op, PRODUCER) == "pytorch"
    return {PRODUCER: ""} if is_doubtful else {}


def _window(node: Node) -> list[Term]:
    """A faulty op must not mislead its users, so it gives them only its rank."""
    assert node.verdict is not None
    shape, conv = node.verdict.inferred, node.verdict.reading.conv
    if conv is None:
        return []
    codes = {finding.code for finding in node.findings if finding.severity == "error"}
    if codes and ("padding-conflict" in codes or judge(conv._replace(result=None)).findings):
        shape = (None,) * conv.result_layout.rank
    element = node.operand_types[7 if node.name == "onnx.QLinearConv" else 0].element
    return [Term(shape, "i32" if node.name == "onnx.ConvInteger" else element), Term(shape, "i64")]


def _constant(node: Node) -> Term:
    given = source_value(node.results[0]).constant if node.results else None
    if data := dense(given):
        return Term(data.type.shape, data.type.element)
    for name, element in (("value_int", "i64"), ("value_float", "f32")):
        if node.has(name, f"{name}s"):
            return Term((len(given),) if isinstance(given, list) else (), element)
    return Term()


def _if(node: Node) -> list[Term]:
    """What both branches agree on."""
    ends = [op.operand_types for op in node.body if op.name in YIELDS]
    if len(ends) != 2 or set(map(len, ends)) != {len(node.results)}:
        raise UnsupportedError("it needs two branches that each give its results")
    terms: list[Term] = []
    for first, second in zip(*ends):
        shape = None
        if first.shape and second.shape and len(first.shape) == len(second.shape):
            shape = tuple(a if a == b else None for a, b in zip(first.shape, second.shape))
        terms.append(Term(shape, first.element))
    return terms


def _binary(function: str, element: str | None = None, values: str = PLAIN) -> Row:
    return Row(partial(arithmetic.binary, function, element=element), (2,), values)


def _activation(function: str, **defaults: float) -> Row:
    return Row(partial(arithmetic.activation, function, **defaults), (1,))


def _reduction(function: str, values: str | None = PLAIN, version: int = 18) -> Row:
    return Row(partial(arithmetic.reduction, function, version), (1, 2), values)


_SAME_NAME = """Abs Atan Ceil Cos Cosh Erf Exp Floor Log Mish Neg Reciprocal Relu Sigmoid Sign Sin
Sinh Softplus Softsign Sqrt Tan Tanh"""
_COMPARISONS = {
    **{"Equal": "eq", "Less": "lt", "Greater": "gt"},
    **{"LessOrEqual": "le", "GreaterOrEqual": "ge"},
}

_STANDARD: Mapping[str, Row] = {
    **{name: elementwise(name.lower()) for name in _SAME_NAME.split()},
    **{name: _binary(name.lower()) for name in ("Add", "Sub", "Mul", "Div", "And", "Or", "Xor")},
    **{name: _binary(function, "i1") for name, function in _COMPARISONS.items()},
    **shape_only(
        """Acos Acosh Asin Asinh Atanh BitShift BitwiseNot Expm1 Log1p
        MeanVarianceNormalization Shrink"""
    ),
    **dict.fromkeys(
        ("IsInf", "IsNaN"), elementwise("", values="elementwise.is_special", element="i1")
    ),
    **{f"Bitwise{name}": _binary(name.lower()) for name in ("And", "Or", "Xor")},
    "Identity": IDENTITY,
    "Not": elementwise("logical_not"),
    "Round": elementwise("round_even"),
    "Mod": Row(arithmetic.modulo, (2,), "constants.modulo", folds=True),
    "Pow": _binary("", values="elementwise.power"),
    "Max": Row(partial(arithmetic.extreme, "max")),
    "Min": Row(partial(arithmetic.extreme, "min")),
    **dict.fromkeys(("Sum", "Mean"), Row(arithmetic.total, values="elementwise.total")),
    "Where": elementwise("select", 3),
    "Cast": Row(arithmetic.cast, (1,)),
    "CastLike": Row(arithmetic.cast, (2,)),
    "Dropout": Row(arithmetic.dropout, (1, 2, 3), "elementwise.dropout"),
    # Activations.
    "Celu": Row(arithmetic.celu, (1,)),
    "Clip": Row(arithmetic.clip, (1, 2, 3), "elementwise.clip", folds=True),
    "Elu": _activation("elu", alpha=1),
    "Gelu": Row(arithmetic.gelu, (1,)),
    "HardSigmoid": _activation("hard_sigmoid", alpha=0.2, beta=0.5),
    "HardSwish": elementwise("hard_swish"),
    "LeakyRelu": Row(arithmetic.leaky_relu, (1,)),
    "PRelu": Row(arithmetic.parametric_relu, (2,)),
    "Selu": _activation("selu", alpha=1.6732631921768188, gamma=1.0507010221481323),
    "Swish": _activation("swish", alpha=1),
    "ThresholdedRelu": Row(arithmetic.thresholded_relu, (1,)),
    # Layers.
    "MatMul": Row(arithmetic.product, (2,)),
    "Gemm": Row(arithmetic.gemm, (2, 3), "layers.gemm"),
    "BatchNormalization": Row(arithmetic.batch_norm, (5,), "layers.batch_norm"),
    "GroupNormalization": Row(arithmetic.group_norm, (3,), "layers.group_norm"),
    "InstanceNormalization": Row(arithmetic.instance_norm, (3,), "layers.instance_norm"),
    "LayerNormalization": Row(arithmetic.layer_norm, (2, 3), "layers.layer_norm"),
    "LRN": Row(like_input, (1,), "layers.local_response_norm"),
    "LogSoftmax": Row(arithmetic.along_axis, (1,), "layers.softmax"),
    "Softmax": Row(arithmetic.along_axis, (1,), "layers.softmax"),
    "ArgMax": Row(arithmetic.argmax, (1,)),
    "ArgMin": Row(partial(arithmetic.index_of, "argmin"), (1,), "lookups.argmin"),
    "ReduceL1": _reduction("l1", "layers.composed_sum"),
    "ReduceLogSum": _reduction("log_sum", "layers.composed_sum"),
    "ReduceL2": _reduction("l2", "layers.composed_sum"),
    "ReduceLogSumExp": _reduction("log_sum_exp", "layers.log_sum_exp"),
    "ReduceMax": _reduction("max"),
    "ReduceMean": Row(arithmetic.mean, (1, 2)),
    "ReduceMin": _reduction("min"),
    "ReduceProd": _reduction("product"),
    "ReduceSum": _reduction("sum", version=13),
    "ReduceSumSquare": _reduction("sum_of_squares", "layers.composed_sum"),
    **dict.fromkeys(("Hardmax", "ReverseSequence"), Row(arithmetic.along_axis, values=None)),
    "CumSum": Row(like_input, (2,), "lookups.cumulative_sum"),
    "Einsum": Row(arithmetic.einsum, values="layers.einsum"),
    "LpNormalization": Row(arithmetic.along_axis, (1,), "layers.unit_norm"),
    "STFT": Row(arithmetic.short_time_transform, (3, 4), "layers.short_time_transform"),
    # Lookups.
    "AffineGrid": Row(lookups.affine_grid, (2,), "lookups.affine_grid"),
    **dict.fromkeys(
        ("Scatter", "ScatterElements"), Row(arithmetic.along_axis, (3,), "lookups.scatter_elements")
    ),
    "ScatterND": Row(like_input, (3,), "lookups.scatter_nd"),
    "Trilu": Row(like_input, (1, 2), "lookups.triangle"),
    "GatherElements": Row(lookups.gather_elements, (2,), "lookups.gather_elements"),
    "GatherND": Row(lookups.gather_nd, (2,), "lookups.gather_nd"),
    "GridSample": Row(lookups.grid_sample, (2,), "lookups.grid_sample"),
    "NonMaxSuppression": Row(lookups.non_max_suppression, values=None),
    "NonZero": Row(lookups.non_zero, (1,), None),
    "OneHot": Row(lookups.one_hot, (3,), "lookups.one_hot"),
    "RoiAlign": Row(lookups.roi_align, (3,), None),
    "TopK": Row(lookups.top_k, (1, 2), "lookups.top_k"),
    # Shapes.
    "Constant": Row(_constant, values=None),
    "ConstantOfShape": Row(shaping.constant_of_shape, (1,), "constants.filled", folds=True),
    "Range": Row(shaping.range_, (3,), "constants.range_", folds=True),
    "Shape": Row(shaping.shape, (1,)),
    "Size": Row(shaping.size, (1,)),
    "If": Row(_if, (1,), "constants.branch", body="chosen"),
    "Concat": Row(shaping.concat),
    "DepthToSpace": Row(shaping.depth_to_space, (1,)),
    "Expand": Row(shaping.expand, (2,)),
    "Flatten": Row(shaping.flatten, (1,)),
    "Gather": Row(shaping.gather, (2,)),
    "Pad": Row(shaping.pad, (1, 2, 3, 4)),
    "Reshape": Row(shaping.reshape, (1, 2)),
    "Resize": Row(shaping.resize, (2, 3, 4), "resize.resize"),
    "Slice": Row(shaping.slice_, (1, 3, 4, 5)),
    "SpaceToDepth": Row(shaping.space_to_depth, (1,)),
    "Split": Row(shaping.split, (1, 2)),
    "Squeeze": Row(shaping.squeeze, (1, 2)),
    "Tile": Row(shaping.tile, (2,)),
    "Transpose": Row(shaping.transpose, (1,)),
    "Unsqueeze": Row(shaping.unsqueeze, (1, 2)),
    "Upsample": Row(shaping.upsample, (1, 2), "resize.resize"),
    # Quantisation.
    "DequantizeLinear": Row(arithmetic.dequantize, (2, 3), "quantized.dequantize"),
    "DynamicQuantizeLinear": Row(arithmetic.quantize_dynamically, (1,), "quantized.dynamically"),
    "QuantizeLinear": Row(arithmetic.quantize, (2, 3), "quantized.quantize"),
    "MatMulInteger": Row(arithmetic.integer_product, (2, 3, 4), "quantized.matmul"),
    "QLinearMatMul": Row(arithmetic.quantized_product, (8,), "quantized.scaled_matmul"),
}

_ONNX_RUNTIME: Mapping[str, Row] = {
    **dict.fromkeys(
        ("BiasGelu", "FastGelu"), Row(arithmetic.with_parameters, (1, 2), "elementwise.biased_gelu")
    ),
    "QuickGelu": _activation("swish", alpha=1.702),
    "FusedGemm": Row(arithmetic.gemm, (2, 3), "layers.gemm"),
    "QGemm": Row(arithmetic.quantized_gemm, (6, 7, 8, 9), "quantized.gemm"),
    "QLinearAdd": Row(arithmetic.quantized_binary, (7, 8), "quantized.binary"),
    "QLinearMul": Row(arithmetic.quantized_binary, (7, 8), "quantized.binary"),
    "QLinearConcat": Row(
        partial(shaping.concat, places=slice(2, None, 3)), None, "quantized.concat"
    ),
    "QLinearLeakyRelu": Row(like_input, (4, 5), "quantized.leaky_relu"),
    "QLinearSigmoid": Row(like_input, (4, 5), "quantized.sigmoid"),
    "QLinearSoftmax": Row(like_input, (4, 5), "quantized.softmax"),
}

# onnx-mlir has an op of its own for each old version that differs.
_OLD_VERSIONS = {
    "Clip": (6, 11, 12),
    "GridSample": (16,),
    "GroupNormalization": (18,),
    "Pad": (2, 11, 13, 18),
    "Resize": (10, 11, 13, 18),
    "Softmax": (11,),
    "Split": (11, 13),
    "Squeeze": (11,),
    "Unsqueeze": (11,),
    "Upsample": (7,),
    **{name: (11, 13, 18) for name in _STANDARD if name.startswith("Reduce")},
}

_ONNX_MLIR: Mapping[str, Row] = {
    **{f"{name}V{old}": _STANDARD[name] for name, olds in _OLD_VERSIONS.items() for old in olds},
    "BatchNormalizationInferenceMode": _STANDARD["BatchNormalization"],
    "Dim": Row(shaping.dim, (1,)),
    "EntryPoint": Row(no_tensor, values=None),
    "NoValue": Row(no_tensor, values=None),
    "Return": Row(role="return", refines=True),
    "Yield": Row(role="yield"),
}

_WINDOW_VALUES = {
    "conv": "Conv ConvTranspose",
    "fused_conv": "FusedConv",
    "integer_conv": "ConvInteger",
    "quantized_conv": "QLinearConv",
    "max_pool": "GlobalMaxPool MaxPool MaxPoolSingleOut NhwcMaxPool",
    "average_pool": "AveragePool GlobalAveragePool",
    "norm_pool": "GlobalLpPool LpPool",
    "quantized_average_pool": "QLinearAveragePool QLinearGlobalAveragePool",
}
_WINDOWS: Mapping[str, Row] = {
    name: Row(_window, values=f"windows.{function}", window=WINDOWS[f"onnx.{name}"])
    for function, names in _WINDOW_VALUES.items()
    for name in names.split()
}

_OF_ONE_ELEMENT = "Add Concat Div Gemm MatMul Max Mean Min Mod Mul PRelu Sub Sum Where"
_ALIKE = frozenset((*_OF_ONE_ELEMENT.split(), *_COMPARISONS))


def _with_element_rules(name: str, row: Row) -> Row:
    """For IBM's accelerator, onnx-mlir fuses conversions to and from its f16 into other ops."""
    if name in _ALIKE:
        row = of_one_element(row, 1 if name == "Where" else 0)
    if (own := row.read) is None:
        return row

    def read(node: Node) -> Term | list[Term]:
        types = (*node.operand_types, *node.result_types)
        if any("#zhigh." in t.text for t in types) and any(t.element == "f32" for t in types):
            raise UnsupportedError("it converts to or from an accelerator's format")
        return own(node)

    return row._replace(read=read)


OPS: Mapping[str, Row] = {
    **{
        f"onnx.{name}": _with_element_rules(name, row)
        for name, row in {**_STANDARD, **_ONNX_RUNTIME, **_ONNX_MLIR}.items()
    },
    **{f"onnx.{name}": row for name, row in _WINDOWS.items()},
}
