"""The result types of one node: by convir's rules if it has a window, and otherwise by onnx's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from convir.readers.onnx import ops
from convir.readers.onnx.graph import Node
from convir.readers.onnx.tensors import DATA_TYPES, UNKNOWN, read_type, tensor_type
from convir.readers.onnx.values import Contents
from convir.readers.protocol import Type
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Shape
from convir.shapes.rules import judge

_RESIZES = ("Resize", "Upsample")
# Of other ops, onnx's inference refuses some that ONNX Runtime runs.
_UNDISPUTED = frozenset(
    {"Add", "Sub", "Mul", "Div", "Sum", "Concat", "MatMul", "Gemm", "Reshape", "BatchNormalization"}
)


class Outcome(NamedTuple):
    types: Sequence[Type] = ()
    """Of as many results as could be inferred."""
    refusal: str | None = None
    """Why the operands and attributes allow no result."""


class _StandIn(NamedTuple):
    """A standard op that gives the same shape as one of ONNX Runtime's."""

    op_type: str
    operands: slice
    attributes: tuple[str, ...] = ()


_FIRST = _StandIn("Identity", slice(1))
_STAND_INS = {
    "QLinearAdd": _StandIn("Add", slice(0, 4, 3)),
    "QLinearMul": _StandIn("Mul", slice(0, 4, 3)),
    "QLinearConcat": _StandIn("Concat", slice(2, None, 3), ("axis",)),
    "FusedGemm": _StandIn("Gemm", slice(2), ("transA", "transB")),
    "QuantizeLinear": _StandIn("QuantizeLinear", slice(3), ("axis",)),
    "DequantizeLinear": _StandIn("DequantizeLinear", slice(3), ("axis",)),
    **dict.fromkeys(("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax"), _FIRST),
    **dict.fromkeys(("Gelu", "FastGelu", "BiasGelu", "QuickGelu"), _FIRST),
}


def infer_node(node: Node, version: int | None, contents: Sequence[Contents | None]) -> Outcome:
    """From `node.operand_types`, and what is known of the operands' values."""
    if node.name in ops.BUILDS:
        return _windowed(node, ops.BUILDS[node.name])
    if node.name == "onnx.Constant":
        constant = node.results[0].constant if node.results else None
        return Outcome([getattr(constant, "type", UNKNOWN)])
    if node.name == "onnx.If":
        return _branches(node)
    if node.body:
        return Outcome()
    if not node.domain:
        shape = _from_partial_sizes(node, contents)
        if shape is not None:
            return Outcome([tensor_type(shape, node.operand_types[0].element)])
        own = _StandIn(node.op_type, slice(None), tuple(node.attributes))
        outcome = _by_onnx(node, own, version, contents)
        return _rescaled(node, outcome, contents) if node.op_type in _RESIZES else outcome
    if node.domain == "com.microsoft" and node.op_type in _STAND_INS:
        return _by_onnx(node, _STAND_INS[node.op_type], None, contents)
    return Outcome()


def _by_onnx(
    node: Node, op: _StandIn, version: int | None, contents: Sequence[Contents | None]
) -> Outcome:
    """One node at a time, so that onnx sees neither weights nor the declared result."""
    names: list[str] = []
    types: dict[str, onnx.TypeProto] = {}
    data: dict[str, onnx.TensorProto] = {}
    for type_, held in list(zip(node.operand_types, contents))[op.operands]:
        names.append("" if type_.kind == "none" else f"x{len(names)}")
        if not names[-1]:
            continue
        if type_.element is None or any((size or 0) >= 2**63 for size in type_.shape or ()):
            return Outcome()
        types[names[-1]] = helper.make_tensor_type_proto(DATA_TYPES[type_.element], type_.shape)
        if held is not None and held.is_known and held.values.size <= 2 * ops.HIGHEST_RANK:
            data[names[-1]] = numpy_helper.from_array(held.values)
    results = [f"y{at}" for at in range(len(node.results))]
    attributes = [given for given in node.proto_attributes if given.name in op.attributes]
    proto = onnx.NodeProto(op_type=op.op_type, input=names, output=results, attribute=attributes)
    newest = onnx.defs.onnx_opset_version()
    if version is not None and not 0 < version <= newest:
        version = None
    try:
        schema = onnx.defs.get_schema(op.op_type, version or newest)
        opsets = [helper.make_opsetid("", version or newest)]
        found = onnx.shape_inference.infer_node_outputs(schema, proto, types, data, None, opsets)
    except onnx.shape_inference.InferenceError as error:
        _, is_about_shapes, reason = str(error).rpartition("[ShapeInferenceError]")
        # A branch that is not taken may well not fit the shapes.
        always_runs = node.parent is None or node.parent.parent is None
        counts = is_about_shapes and always_runs and op.op_type in _UNDISPUTED
        return Outcome(refusal=reason.strip() if counts else None)
    except (onnx.defs.SchemaError, onnx.checker.ValidationError, ValueError, RuntimeError):
        return Outcome()
    inferred = [read_type(found[name]) if name in found else UNKNOWN for name in results]
    return Outcome([t if len(t.shape or ()) <= ops.HIGHEST_RANK else UNKNOWN for t in inferred])


def _from_partial_sizes(node: Node, contents: Sequence[Contents | None]) -> Shape | None:
    """A dynamic export measures its batch, and still names its channels."""
    at = {"onnx.Reshape": 1, "onnx.Resize": 3}.get(node.name, len(contents))
    held = contents[at] if at < len(contents) else None
    if held is None or held.is_known or held.values.ndim != 1:
        return None
    if "axes" in node.attributes or "keep_aspect_ratio_policy" in node.attributes:
        return None
    sizes = zip(held.values.tolist(), held.unknown.tolist())
    return tuple(None if unknown or not size > 0 else int(size) for size, unknown in sizes)


def _rescaled(node: Node, outcome: Outcome, contents: Sequence[Contents | None]) -> Outcome:
    """10 times an f32 of 0.7 is 6 to onnx's inference, but 7 to ONNX Runtime and PyTorch."""
    held = contents[min(2, len(contents) - 1)] if outcome.types else None
    if held is None or not held.is_known or held.values.dtype != np.float32:
        return outcome
    given, found = node.operand_types[0].shape or (), outcome.types[0]
    scales = held.values.ravel().tolist()
    if found.shape is None or found.shape == node.results[0].declared.shape:
        return outcome
    if not len(given) == len(scales) == len(found.shape) or "axes" in node.attributes:
        return outcome
    shape = tuple(
        own + 1 if size and own and float(np.float32(size * scale)) == own + 1 else own
        for size, scale, own in zip(given, scales, found.shape)
    )
    return Outcome([tensor_type(shape, found.element)])


def _branches(node: Node) -> Outcome:
    yields = [inner.operand_types for inner in node.body if inner.name == "onnx.Yield"]
    types: list[Type] = []
    for first, second in zip(*yields) if len(yields) == 2 else ():
        shape = None
        if first.shape and second.shape and len(first.shape) == len(second.shape):
            shape = tuple(a if a == b else None for a, b in zip(first.shape, second.shape))
        types.append(tensor_type(shape, first.element) if first.kind == "tensor" else UNKNOWN)
    return Outcome(types)


def _windowed(node: Node, build: ops.Build) -> Outcome:
    """The frontend reports what is wrong here; a faulty op only must not mislead its users."""
    if len(node.operands) not in build.operand_counts:
        return Outcome()
    element = _result_element(node)
    rank = ops.spatial_rank(node, build)
    shape: Shape | None = None
    faulty = False
    if rank is not None and 0 < rank <= ops.HIGHEST_RANK:
        conv = _with_attributes(node, ops.bare_conv(node, build, rank))
        faulty, shape = True, (None,) * (rank + 2)
        if conv is not None:
            judgement = judge(ops.with_declared_rounding(node, conv)._replace(result=None))
            if not judgement.findings:
                faulty, shape = False, judgement.inferred
    types = [tensor_type(shape, element), tensor_type(shape, "i64")]
    return Outcome(types, "it is faulty" if faulty else None)


def _result_element(node: Node) -> str | None:
    if node.name == "onnx.ConvInteger":
        return "i32"
    return node.operand_types[7 if node.name == "onnx.QLinearConv" else 0].element


def _with_attributes(node: Node, conv: Conv) -> Conv | None:
    """None if an attribute is malformed."""
    rank = len(conv.windows)
    defaults = {"strides": 1, "dilations": 1, "pads": 0, "output_padding": 0}
    lists = {name: (default,) * rank for name, default in defaults.items()}
    lists["pads"] *= 2
    for name in (*defaults, "kernel_shape", "output_shape"):
        if (given := node.attributes.get(name)) is not None:
            numbers = [n for n in given if isinstance(n, int)] if isinstance(given, list) else []
            if len(numbers) != (2 * rank if name == "pads" else rank):
                return None
            lists[name] = tuple(numbers)
    mode, groups = node.attributes.get("auto_pad") or "NOTSET", node.attributes.get("group", 1)
    if not isinstance(mode, str) or mode not in ops.AUTO_PAD or not isinstance(groups, int):
        return None
    strides, dilations, pads, extras = (lists[name] for name in defaults)
    if mode != "NOTSET" and any(pads):
        return None
    return conv._replace(
        windows=tuple(
            Window(strides[at], dilations[at], pads[at], pads[rank + at], output_padding=extras[at])
            for at in range(rank)
        ),
        padding=ops.AUTO_PAD[mode],
        groups=groups,
        kernel=lists.get("kernel_shape", conv.kernel),
        requested=lists.get("output_shape") if conv.direction == "transposed" else conv.requested,
    )
