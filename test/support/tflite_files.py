"""Writes `.tflite` files with the schema's own builders, and runs them in LiteRT."""

import flatbuffers
import numpy as np
import pytest
import tflite
from support.generic_ops import Tensor

_OPTIONS = {
    **dict.fromkeys(("average_pool_2d", "l2_pool_2d", "max_pool_2d"), "Pool2D"),
    **dict.fromkeys(("mean", "sum", "reduce_max", "reduce_min", "reduce_prod"), "Reducer"),
    **{"conv_3d_transpose": "Conv3D", "l2_normalization": "L2Norm", "batch_matmul": "BatchMatMul"},
}
_WORDS = {
    "padding": tflite.Padding,
    "fused_activation_function": tflite.ActivationFunctionType,
    "mode": tflite.MirrorPadMode,
}


def table(kind, /, **fields):
    return {"kind": kind, **fields}


def packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(_offset(builder, model), b"TFL3")
    return bytes(builder.Output())


def _offset(builder, item):
    """A dict is a table, a list a vector of tables, and an array one of numbers."""
    if isinstance(item, str):
        return builder.CreateString(item)
    if isinstance(item, np.ndarray):
        builder.Prep(16, item.nbytes)
        return builder.CreateNumpyVector(item)
    if isinstance(item, list):
        offsets = [_offset(builder, inner) for inner in item]
        builder.StartVector(4, len(item), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    if not isinstance(item, dict):
        return item
    kind = item["kind"]
    fields = {name: _offset(builder, own) for name, own in item.items() if name != "kind"}
    getattr(tflite, f"{kind}Start")(builder)
    for name, own in fields.items():
        getattr(tflite, f"{kind}Add{_camel(name)}")(builder, own)
    return getattr(tflite, f"{kind}End")(builder)


def _camel(name):
    return name.title().replace("_", "")


def model_of(sample):
    """The tables of a sample's one op. Its tensors are named `a0`, `a1` and so on, then `r0`."""
    name = sample.name.removeprefix("tfl.")
    named = {f"a{at}": own for at, own in enumerate(sample.operands) if isinstance(own, Tensor)}
    named |= {f"r{at}": own for at, own in enumerate(sample.results)}
    buffers, tensors, places = [table("Buffer")], [], {key: at for at, key in enumerate(named)}
    for key, tensor in named.items():
        type_ = getattr(tflite.TensorType, tensor.values.dtype.name.upper())
        tensors.append(table("Tensor", name=key, shape=np.int32(tensor.values.shape), type=type_))
        if tensor.constant:
            tensors[-1]["buffer"] = len(buffers)
            buffers.append(table("Buffer", data=np.frombuffer(tensor.values.tobytes(), np.uint8)))
        if tensor.scales:
            tensors[-1]["quantization"] = table(
                "QuantizationParameters",
                scale=np.float32(tensor.scales),
                zero_point=np.int64([tensor.zero_point] * len(tensor.scales)),
                quantized_dimension=tensor.axis or 0,
            )
    outputs = np.int32([at for key, at in places.items() if key[0] == "r"])
    operands = np.int32([places.get(f"a{at}", -1) for at in range(len(sample.operands))])
    operator = table("Operator", inputs=operands, outputs=outputs)
    if sample.attributes:
        kind = f"{_OPTIONS.get(name, _camel(name))}Options"
        operator["builtin_options_type"] = getattr(tflite.BuiltinOptions, kind)
        operator["builtin_options"] = options = table(kind, **sample.attributes)
        options |= {key: getattr(_WORDS[key], options[key]) for key in _WORDS if key in options}
    inputs = np.int32(
        [at for key, at in places.items() if key[0] == "a" and not named[key].constant]
    )
    graph = table("SubGraph", tensors=tensors, inputs=inputs, outputs=outputs, operators=[operator])
    code = getattr(tflite.BuiltinOperator, name.upper())
    codes = [table("OperatorCode", deprecated_builtin_code=min(code, 127), builtin_code=code)]
    return table("Model", version=3, operator_codes=codes, subgraphs=[graph], buffers=buffers)


def run_litert(content, inputs):
    """With the reference kernels."""
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    interpreter = litert.Interpreter(
        model_content=content, experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for details, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(own["index"]) for own in interpreter.get_output_details()]
