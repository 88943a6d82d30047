"""Small ONNX models, their MLIR spellings, and ONNX Runtime as the oracle for both."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ELEMENTS = {
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "int8": "i8",
    "uint8": "ui8",
    "int32": "i32",
    "int64": "i64",
    "bool": "i1",
}


class Graph:
    """`graph.Relu(x)` adds a node and gives its result's name. An array becomes an initialiser."""

    def __init__(self, opset=22, seed=0):
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes, self.inputs, self.initializers, self.declared = [], [], [], []
        self.feeds = {}

    def values(self, *shape, dtype=np.float32):
        if np.issubdtype(dtype, np.integer):
            limits = np.iinfo(dtype)
            return self.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        return self.random.standard_normal(shape).astype(dtype)

    def input(self, *shape, dtype=np.float32, declared=None):
        name = f"input{len(self.inputs)}"
        self.feeds[name] = self.values(*shape, dtype=dtype)
        self.inputs.append(info(name, shape if declared is None else declared, dtype))
        return name

    def declare(self, name, shape, dtype=np.float32):
        self.declared.append(info(name, shape, dtype))
        return name

    def __getattr__(self, op_type):
        def add(*operands, results=1, **attributes):
            names = [self._name(operand) for operand in operands]
            outputs = [f"{op_type}{len(self.nodes)}_{at}" for at in range(results)]
            label = f"node{len(self.nodes)}"
            self.nodes.append(helper.make_node(op_type, names, outputs, label, **attributes))
            return outputs[0] if results == 1 else outputs

        return add

    def _name(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        name = f"constant{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def model(self, *outputs, **keywords):
        known = {declared.name: declared for declared in self.declared}
        results = [known.pop(name, onnx.ValueInfoProto(name=name)) for name in outputs]
        graph = helper.make_graph(
            self.nodes, "g", self.inputs, results, self.initializers, value_info=known.values()
        )
        versions = {"": self.opset, "com.microsoft": 1, "local": 1}
        opsets = [helper.make_opsetid(*entry) for entry in versions.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10, **keywords)


def info(name, shape, dtype=np.float32):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def run_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def as_mlir(model, spelling):
    """As "onnx-mlir" or "torch-mlir" would print it, unranked where nothing is declared."""
    torch = spelling == "torch-mlir"
    graph = onnx.shape_inference.infer_shapes(model).graph
    own = {declared.name for declared in (*model.graph.input, *model.graph.value_info)}
    own |= {output.name for output in model.graph.output if output.HasField("type")}
    types = {"": "!torch.none" if torch else "none"}
    for declared in (*graph.input, *graph.value_info, *graph.output):
        tensor = declared.type.tensor_type
        shape = [size.dim_value or "?" for size in tensor.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        types[declared.name] = _type(shape if declared.name in own else None, dtype, torch)
    lines = ["%_ = torch.constant.none" if torch else '%_ = "onnx.NoValue"() {value} : () -> none']
    for tensor in graph.initializer:
        array = numpy_helper.to_array(tensor)
        types[tensor.name] = _type(array.shape, array.dtype, torch)
        lines.append(
            f'%{tensor.name} = torch.operator "onnx.Constant"() '
            f"{{torch.onnx.value = {_dense(array)}}} : () -> {types[tensor.name]}"
            if torch
            else f"%{tensor.name} = onnx.Constant {_dense(array)}"
        )
    for node in graph.node:
        attributes = ", ".join(
            f"{'torch.onnx.' * torch}{a.name} = {_attribute(helper.get_attribute_value(a))}"
            for a in node.attribute
        )
        lines.append(
            f'{_names(node.output)} = {"torch.operator " * torch}"onnx.{node.op_type}"'
            f"({_names(node.input)}) {{{attributes}}} : ({', '.join(map(types.get, node.input))}) "
            f"-> ({', '.join(map(types.get, node.output))})"
        )
    outputs = [output.name for output in graph.output]
    results = ", ".join(map(types.get, outputs))
    arguments = ", ".join(f"%{given.name}: {types[given.name]}" for given in graph.input)
    version = model.opset_import[0].version
    metadata = f"attributes {{torch.onnx_meta.opset_version = {version} : si64}} " * torch
    lines.append(f"{'return' if torch else 'onnx.Return'} {_names(outputs)} : {results}")
    body = "\n  ".join(lines)
    return f"func.func @main_graph({arguments}) -> ({results}) {metadata}{{\n  {body}\n}}\n"


def _names(names):
    return ", ".join(f"%{name or '_'}" for name in names)


def _type(shape, dtype, torch):
    element = ELEMENTS[np.dtype(dtype).name]
    if not torch:
        return f"tensor<{'x'.join([*map(str, ['*'] if shape is None else shape), element])}>"
    sizes = "*" if shape is None else f"[{','.join(map(str, shape))}]"
    return f"!torch.vtensor<{sizes},{'s' * (np.dtype(dtype).kind == 'i')}{element}>"


def _dense(array):
    data = f'"0x{array.tobytes().hex()}"' if array.size else ""
    return f"dense<{data}> : {_type(array.shape, array.dtype, False)}"


def _attribute(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, bytes):
        return f'"{value.decode()}"'
    if isinstance(value, onnx.TensorProto):
        return _dense(numpy_helper.to_array(value))
    return f"{value:.9e} : f32" if isinstance(value, float) else f"{value} : si64"


def random_window_op(random, op_type):
    """Shapes and attributes that are mostly valid, and that ONNX Runtime computes by the spec."""

    def several(least, most):
        return [random.randint(least, most) for _ in range(rank)]

    rank = random.choice((1, 2, 2, 3))
    kernel, strides = several(1, 3), several(1, 3)
    pool, transposed = op_type.endswith("Pool"), op_type == "ConvTranspose"
    groups = 1 if pool else random.choice((1, 1, 2, 3))
    taken, given = random.randint(1, 3), random.randint(1, 3)
    attributes = {"strides": strides}
    mode = random.choice(("NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"))
    if mode.startswith("SAME"):
        attributes["strides"] = strides = list(map(min, strides, kernel))
    else:
        attributes["dilations"] = several(1, 2)
    if mode == "NOTSET":
        attributes["pads"] = [random.randint(0, size - pool) for size in kernel * 2]
    else:
        attributes["auto_pad"] = mode
    data = [random.randint(1, 2), groups * taken, *several(5, 8 if rank < 3 else 6)]
    if pool:
        attributes |= {"kernel_shape": kernel, "ceil_mode": random.randint(0, 1)}
        if op_type == "AveragePool":
            attributes["count_include_pad"] = random.randint(0, 1)
        return [data], attributes
    attributes["group"] = groups
    if not transposed:
        return [data, [groups * given, taken, *kernel], [groups * given]], attributes
    if not mode.startswith("SAME"):
        attributes["output_padding"] = [random.randrange(stride) for stride in strides]
    if mode == "NOTSET" and random.random() < 0.3:
        del attributes["pads"], attributes["dilations"]
        attributes["output_shape"] = [
            (size - 1) * stride + extent + extra - random.randint(0, extent - 1)
            for size, stride, extent, extra in zip(
                data[2:], strides, kernel, attributes["output_padding"]
            )
        ]
    return [data, [groups * taken, given, *kernel], [groups * given]], attributes


def assert_close(found, expected, tolerance=1e-5):
    """Integers exactly, and floats within a share of the largest value."""
    found = found if isinstance(found, tuple) else (found,)
    assert len(found) == len(expected)
    for own, right in zip(found, expected):
        right = right.view(np.uint8) if right.dtype == bool else right
        assert (own.shape, own.dtype) == (right.shape, right.dtype)
        limit = tolerance * np.abs(right).max(initial=0) if right.dtype.kind == "f" else 0
        np.testing.assert_allclose(own, right, rtol=0, atol=limit)
