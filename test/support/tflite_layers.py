"""Random `tfl` ops other than convolutions and pools. Their results hold only zeros."""

import numpy as np
from support.generic_ops import Sample, Tensor

_SHAPE = (2, 5, 6, 8)
_FUSED = ("add", "sub", "mul", "div", "fully_connected")
_BYTES = """abs add batch_matmul div elu exp fully_connected gelu hard_swish l2_normalization
    leaky_relu log log_softmax logistic maximum mean mirror_pad mul padv2 prelu reduce_max relu
    relu6 relu_0_to_1 relu_n1_to_1 resize_bilinear resize_nearest_neighbor rsqrt softmax
    space_to_batch_nd sqrt squared_difference sub sum tanh"""
_NAMES = {
    "int8": f"{_BYTES} quantize",
    "uint8": """add concatenation fully_connected hard_swish l2_normalization logistic mean mul
        prelu quantize relu6 resize_bilinear softmax sub tanh""",
    "int16": "add fully_connected leaky_relu mean mul quantize relu resize_bilinear sub",
    "float32": f"{_BYTES} fake_quant pow reverse_v2 round square",
    "hybrid": "conv_2d depthwise_conv_2d fully_connected transpose_conv",
}
LAYERS = [(name, kind) for kind, names in _NAMES.items() for name in names.split()]


def random_layer(name, kind, seed):
    random = np.random.default_rng([seed, *name.encode()])
    dtype = np.dtype("float32" if kind == "hybrid" else kind)

    def flag():
        return bool(random.integers(2))

    def tensor(shape=_SHAPE, reach=4.0, dtype=dtype, constant=False, positive=False):
        if dtype == np.float32:
            values = np.float32(random.normal(0, reach / 2, shape))
            return Tensor(abs(values) + 0.1 if positive else values, constant)
        limits = np.iinfo(dtype)
        middle = (limits.min + limits.max + 1) // 2
        point = 0 if dtype == np.int16 else middle + int(random.integers(-60, 60))
        values = random.integers(
            point + 1 if positive else limits.min, limits.max, shape, dtype, True
        )
        scale = np.float32(reach * random.uniform(0.7, 3) / (limits.max - middle))
        return Tensor(values, constant, (scale,), point)

    def like(other, shape, constant=False):
        return Tensor(tensor(shape).values, constant, other.scales, other.zero_point)

    def integers(values):
        return Tensor(np.int32(values), True)

    def weights_and_bias(shape, axis):
        bias = tensor(shape[axis : axis + 1], dtype=np.float32, constant=True)
        if kind == "float32":
            return tensor(shape, constant=True), bias
        weights = tensor(shape, 0.3, np.uint8 if kind == "uint8" else np.int8, True)
        if kind != "uint8":
            weights.values, weights.zero_point = weights.values.clip(-127), 0
            if flag() or name in ("depthwise_conv_2d", "transpose_conv"):
                weights.scales = tuple(np.float32(random.uniform(1e-3, 4e-3, shape[axis])))
                weights.axis = axis
        if kind != "hybrid":
            values = random.integers(-999, 999, shape[axis], "i8" if kind == "int16" else "i4")
            scales = tuple(x.scales[0] * scale for scale in weights.scales)
            bias = Tensor(values, True, scales, 0, weights.axis)
        return weights, bias

    x, y = tensor(positive=name in ("log", "pow", "rsqrt", "sqrt")), tensor()
    operands, attributes = [x], {}
    if name in _FUSED:
        attributes["fused_activation_function"] = "RELU6" if flag() else "NONE"
    match name:
        case "add" | "sub" | "mul" | "div" | "pow" | "prelu" | "squared_difference":
            operands.append(tensor((6, 8) if flag() else _SHAPE, 1, positive=name == "div"))
        case "maximum":
            operands, y = [x, like(x, _SHAPE)], like(x, _SHAPE)
        case "concatenation":
            operands, attributes, y = [x, tensor()], {"axis": 3}, tensor((2, 5, 6, 16))
        case "batch_matmul":
            operands, y = [x, tensor((2, 5, 7, 8), 0.5)], tensor((2, 5, 6, 7))
            attributes["adj_y"] = True
        case "fully_connected":
            operands, y = [x, *weights_and_bias((40, 8), 0)], tensor((60, 40))
            attributes["asymmetric_quantize_inputs"] = kind == "hybrid" and flag()
        case "conv_2d" | "depthwise_conv_2d" | "transpose_conv":
            is_depthwise = "depthwise" in name
            filter_, bias = weights_and_bias((1 if is_depthwise else 8, 3, 3, 8), 3 * is_depthwise)
            operands = [x, filter_, bias]
            attributes = {"padding": "SAME", "stride_h": 1, "stride_w": 1}
            if name == "transpose_conv":
                operands = [integers(_SHAPE), filter_, x, bias]
            elif is_depthwise:
                attributes["depth_multiplier"] = 1
        case "mean" | "sum" | "reduce_max":
            axes, attributes["keep_dims"] = (1, 2) if flag() else (-1,), flag()
            shape = x.values.sum(axes, keepdims=attributes["keep_dims"]).shape
            operands.append(integers(axes))
            y = (
                like(x, shape)
                if name == "reduce_max"
                else tensor(shape, 30 if name == "sum" else 2)
            )
        case "resize_bilinear" | "resize_nearest_neighbor":
            sizes, choice = random.integers(1, 24, 2), seed % 3
            operands, y = [x, integers(sizes)], like(x, (2, *sizes, 8))
            attributes = {"align_corners": choice == 1, "half_pixel_centers": choice == 2}
        case "mirror_pad" | "padv2":
            operands, y = [x, integers([[0, 0], [2, 1], [0, 3], [0, 0]])], like(x, (2, 8, 9, 8))
            if name == "padv2":
                operands.append(like(x, (1,), True))
            else:
                attributes["mode"] = "REFLECT" if flag() else "SYMMETRIC"
        case "space_to_batch_nd":
            operands, y = [x, integers([2, 3]), integers([[1, 0], [1, 2]])], like(x, (12, 3, 3, 8))
        case "reverse_v2":
            operands.append(integers([-1]))
        case "quantize":
            y = tensor(dtype=np.int8)
        case "gelu":
            attributes["approximate"] = flag()
        case "leaky_relu":
            attributes["alpha"] = float(np.float32(random.uniform(-0.5, 1.5)))
        case "softmax":
            attributes["beta"] = float(np.float32(random.uniform(0.5, 2)))
        case "fake_quant":
            attributes = {"min": -2.5, "max": 3.0, "num_bits": int(random.integers(4, 9))}
    # These kernels prescribe their result's scale, and its zero point above the least value.
    fixed = {"softmax": (256, 0), "logistic": (256, 0), "tanh": (128, 128)}
    fixed |= {"l2_normalization": (128, 128), "log_softmax": (16, 255)}
    if name in fixed and y.scales:
        y.scales, y.zero_point = (1 / fixed[name][0],), np.iinfo(dtype).min + fixed[name][1]
    y.values = np.zeros_like(y.values)
    return Sample(f"tfl.{name}", operands, attributes, [y])
