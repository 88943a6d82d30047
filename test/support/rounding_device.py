"""A device of less precision: ONNX Runtime, node by node, with its values rounded in between."""

import numpy as np
import onnx
from ml_dtypes import bfloat16
from onnx import helper, numpy_helper
from support.onnx_models import info, run_onnxruntime


def rounded(array, precision):
    if array.dtype != np.float32:
        return array
    if precision == "tf32":
        return ((array.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)
    return array.astype({"bf16": bfloat16, "f16": np.float16, "f32": np.float32}[precision]).astype(
        np.float32
    )


def every_value(model, x, precision, style="stepwise"):
    """By name. A "stepwise" device rounds all that each node reads and gives. A "fused" one rounds
    only the operands of products and what it dumps, and an "operands" one only the former."""
    values = {own.name: numpy_helper.to_array(own) for own in model.graph.initializer}
    values["input0"], dumped = x, {}
    for node in model.graph.node:
        rounds = style == "stepwise" or node.op_type in ("Conv", "MatMul")
        feeds = {name: values[name] for name in node.input}
        feeds = {name: rounded(own, precision if rounds else "f32") for name, own in feeds.items()}
        inputs = [info(name, own.shape, own.dtype) for name, own in feeds.items()]
        (name,) = node.output
        graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=name)])
        single = helper.make_model(graph, opset_imports=model.opset_import, ir_version=10)
        (values[name],) = run_onnxruntime(single, feeds)
        dumped[name] = rounded(values[name], "f32" if style == "operands" else precision)
    return dumped
