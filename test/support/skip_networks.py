"""Random networks with unknown heights and widths, whose branches meet only for some sizes.

A network is a list of steps, each `(kind, the earlier steps that it takes, its settings)`. It is
written as ONNX and as torch-mlir's text, and run by PyTorch.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def network(rng):
    steps = [("input", (), ())]

    def add(kind, *inputs, settings=()):
        steps.append((kind, inputs, settings))
        return len(steps) - 1

    def level(x, depth):
        strides = rng.choice([(2, 2), (2, 2), (3, 2), (1, 2), (2, 3)])
        kernel = rng.randint(2, 4)
        pad = rng.randint(0, kernel // 2)
        if rng.random() < 0.2:
            x = add("round up", x, settings=strides)
        down = rng.choice(["conv", "pool", "ceil pool", "slice"])
        y = add(down, x, settings=(strides, kernel, pad))
        if depth and rng.random() < 0.7:
            y = level(y, depth - 1)
        if rng.random() < 0.6:
            y = add("up", y, settings=(strides, rng.choice([kernel, kernel, 2, 3]), pad))
        else:
            y = add("resize", y, settings=strides)
        if rng.random() < 0.2:
            y = add("crop", y, x)
        return add(rng.choice(["add", "concat"]), y, x)

    level(0, 2)
    return steps


def as_onnx(steps):
    nodes, constants = [], []

    def constant(values, dtype=np.int64):
        constants.append(numpy_helper.from_array(np.array(values, dtype), f"c{len(constants)}"))
        return constants[-1].name

    def node(name, *inputs, **attributes):
        nodes.append(helper.make_node(name, inputs, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    values = ["x"]
    for kind, inputs, settings in steps[1:]:
        x, *others = (values[at] for at in inputs)
        if len(settings) == 3:
            strides, kernel, pad = settings
            window = {"kernel_shape": [kernel] * 2, "strides": strides, "pads": [pad] * 4}
        if kind in ("conv", "up"):
            weights = constant(np.zeros((1, 1, kernel, kernel)), "f")
            y = node("Conv" if kind == "conv" else "ConvTranspose", x, weights, **window)
        elif "pool" in kind:
            y = node("MaxPool", x, ceil_mode=int(kind != "pool"), **window)
        elif kind == "slice":
            y = node("Slice", x, *map(constant, ([0, 0], [1 << 62] * 2, [2, 3], strides)))
        elif kind == "resize":
            y = node("Resize", x, "", constant([1, 1, *settings], "f"))
        elif kind == "round up":
            amounts = node("Mod", node("Neg", node("Shape", x)), constant([1, 1, *settings]))
            y = node("Pad", x, node("Concat", constant([0] * 4), amounts, axis=0))
        elif kind == "crop":
            y = node("Slice", x, constant([0] * 4), node("Shape", *others))
        elif kind == "add":
            y = node("Add", x, *others)
        else:
            y = node("ReduceMax", node("Concat", x, *others, axis=1), constant([1]))
        values.append(y)
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("x", [1, 1, "h", "w"]), (values[-1], None))
    )
    graph = helper.make_graph(nodes, "main", *ends, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)


class _Aten:
    """Writes each call of a PyTorch op as a line of the torch dialect."""

    IMAGE = "!torch.vtensor<[1,?,?,?],f32>"

    def __init__(self):
        self.lines = []

    def line(self, text, type_):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}", type_

    def value(self, given):
        if isinstance(given, list):
            return self.op("prim.ListConstruct", *given, to="!torch.list<any>")
        if isinstance(given, tuple):
            return given
        kind = "none" if given is None else type(given).__name__
        text = "" if given is None else str(given).lower()
        return self.line(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def op(self, name, *operands, to=IMAGE):
        names, types = (", ".join(own) for own in zip(*map(self.value, operands)))
        return self.line(f'"torch.{name}"({names}) : ({types}) -> {to}', to)

    def __call__(self, name, *operands):
        if name == "zeros":
            return f"%w{operands[0][-1]}", f"!torch.vtensor<{operands[0]},f32>"
        to = "!torch.int" if name.endswith(".int") else self.IMAGE
        return self.op(f"aten.{name}", *operands, to=to)


def in_aten(steps, x, call):
    """`call` takes an op's name and its operands."""
    values = [x]
    for kind, inputs, settings in steps[1:]:
        x, *others = (values[at] for at in inputs)
        if len(settings) == 3:
            strides, kernel, pad = list(settings[0]), *settings[1:]
        if kind in ("conv", "up"):
            weights, window = call("zeros", [1, 1, kernel, kernel]), (strides, [pad] * 2, [1, 1])
            x = call("convolution", x, weights, None, *window, kind == "up", [0, 0], 1)
        elif "pool" in kind:
            x = call("max_pool2d", x, [kernel] * 2, strides, [pad] * 2, [1, 1], kind != "pool")
        elif kind == "slice":
            for axis, stride in enumerate(strides, 2):
                x = call("slice.Tensor", x, axis, 0, None, stride)
        elif kind == "resize":
            x = call("upsample_nearest2d.vec", x, None, list(map(float, settings)))
        elif kind == "round up":
            bottom, right = (
                call("remainder.int", call("neg.int", call("size.int", x, axis)), block)
                for axis, block in enumerate(settings, 2)
            )
            x = call("constant_pad_nd", x, [0, right, 0, bottom], 0.0)
        elif kind == "crop":
            for axis in (2, 3):
                x = call("slice.Tensor", x, axis, 0, call("size.int", *others, axis), 1)
        elif kind == "add":
            x = call("add.Tensor", x, *others, 1)
        else:
            x = call("amax", call("cat", [x, *others], 1), [1], True)
        values.append(x)
    return x


def as_torch_mlir(steps):
    writer, image = _Aten(), "!torch.vtensor<[1,1,?,?],f32>"
    in_aten(steps, ("%x", image), writer)
    return "\n".join([f"func.func @main(%x: {image}) {{", *writer.lines, "return", "}"])
