"""Writes a `layer_device.Layer` as an ONNX model, or in TOSA, StableHLO or `tfl`."""

import numpy as np
from support.convolutions import tensor
from support.layer_device import STEP
from support.onnx_models import ELEMENTS, Graph


def program(layer):
    """A ModelProto or MLIR text, and its inputs."""
    if layer.dialect == "onnx":
        return _onnx(layer)
    function = _Function(layer)
    write = {"tosa": _tosa, "stablehlo": _stablehlo, "tfl": _tfl}[layer.dialect]
    return function.returning(write(layer, function, function.data(layer.x))), function.inputs


def stored_filter(layer, w):
    """In the dialect's order of axes."""
    if layer.dialect == "onnx" and layer.kind == "transposed":
        return np.concatenate([part.swapaxes(0, 1) for part in np.split(w, layer.groups)])
    if layer.dialect == "onnx":
        return w
    if layer.dialect == "stablehlo":
        return np.moveaxis(w, (0, 1), (-1, -2))
    if not layer.depthwise:
        return np.moveaxis(w, 1, -1)
    w = np.moveaxis(w, 0, -1)
    return w if layer.dialect == "tfl" else w.reshape(*layer.kernel, layer.groups, -1)


def _onnx(layer):
    graph, integers = Graph(opset=21), layer.numbers == "int8"
    inputs = [array for array in (layer.x, layer.residual) if array is not None]
    x, *residual = (graph.input(*array.shape, dtype=array.dtype) for array in inputs)
    lows, highs = zip(*layer.pads)
    window = {"strides": layer.strides, "dilations": layer.dilations, "pads": lows + highs}
    window |= {"kernel_shape": layer.kernel}
    window |= {"ceil_mode": int(layer.ceil)} if layer.w is None else {"group": layer.groups}
    if layer.crop:
        x = graph.Pad(x, np.int64([0, 0, *[-layer.crop] * layer.rank] * 2))
    w = None if layer.w is None else np.ascontiguousarray(stored_filter(layer, layer.w))
    bias, step = [] if layer.bias is None else [layer.bias], np.float32(STEP)
    zero, result_zero = np.array([layer.zero_point, layer.result_zero_point or 0], layer.x.dtype)
    filter_zeros = np.full(layer.shape[1], layer.filter_zero_point, np.int8)

    if integers and layer.result_zero_point is None:
        y = graph.ConvInteger(x, w, zero, filter_zeros[0], **window)
        y = graph.Add(y, layer.by_channel(layer.bias)) if bias else y
    elif integers and layer.kind == "conv" and not layer.activation:
        scaled = x, step, zero, w, layer.scale, filter_zeros, step, result_zero
        y = graph.QLinearConv(*scaled, *bias, **window)
    else:
        x = graph.DequantizeLinear(x, step, zero) if integers else x
        if integers and w is not None:
            axis = int(layer.kind == "transposed")
            scale = layer.scale[: w.shape[axis]]
            w = graph.DequantizeLinear(w, scale, filter_zeros[: len(scale)], axis=axis)
            bias = [graph.DequantizeLinear(b, layer.scale * step, axis=0) for b in bias]
        if layer.kind == "average":
            y = graph.AveragePool(x, count_include_pad=int(layer.divisor == "padded"), **window)
        elif layer.kind == "max":
            y = graph.MaxPool(x, **window)
        else:
            y = (graph.Conv if layer.kind == "conv" else graph.ConvTranspose)(x, w, *bias, **window)
        if layer.scale is not None and not integers:
            y = graph.Mul(y, layer.by_channel(layer.scale))
        y = graph.Add(y, *residual) if residual else y
        if layer.activation == "relu6":
            y = graph.Clip(y, np.float32(0), np.float32(6))
        elif layer.activation:
            y = graph.Relu(y) if layer.activation == "relu" else graph.LeakyRelu(y, alpha=0.125)
        y = graph.QuantizeLinear(y, step, result_zero) if integers else y
    return graph.model(y), inputs


class _Function:
    """Ops in generic syntax. A value is its name and its type."""

    def __init__(self, layer):
        self.layer, self.inputs, self.arguments, self.lines = layer, [], [], []

    def type(self, element="f32", shape=None):
        """By default, of the layer's result."""
        return tensor([(shape or self.layer.shape)[axis] for axis in self.layer.axes], element)

    def argument(self, array):
        value = f"%arg{len(self.inputs)}", tensor(array.shape, ELEMENTS[array.dtype.name])
        self.inputs.append(np.ascontiguousarray(array))
        self.arguments.append(": ".join(value))
        return value

    def data(self, array):
        return self.argument(array.transpose(self.layer.axes))

    def op(self, name, operands, attributes="", type_=None, region=""):
        value = f"%{len(self.lines)}", type_ or self.type()
        names, types = (", ".join(operand[part] for operand in operands) for part in (0, 1))
        self.lines.append(
            f'  {value[0]} = "{name}"({names}) {region}{{{attributes}}} : ({types}) -> {value[1]}\n'
        )
        return value

    def cropped(self, element):
        """Where the crop starts, its sizes, and its type."""
        crop, (batch, channels, *sizes) = self.layer.crop, self.layer.x.shape
        sizes = [size - 2 * crop for size in sizes]
        kept = [batch, *sizes, channels]
        return [0, *[crop] * len(sizes), 0], kept, tensor(kept, element)

    def returning(self, value):
        return (
            f"func.func @main({', '.join(self.arguments)}) -> {value[1]} {{\n"
            f"{''.join(self.lines)}  return {value[0]} : {value[1]}\n}}\n"
        )


def _arrays(**lists):
    return ", ".join(f"{name} = array<i64: {', '.join(map(str, n))}>" for name, n in lists.items())


def _tosa(layer, f, x):
    def constant(values, element):
        type_ = tensor([len(values)], element)
        return f.op("tosa.const", [], f"values = dense<{list(values)}> : {type_}", type_)

    def shape(values):
        text = f"values = dense<{values}> : tensor<4xindex>"
        return f.op("tosa.const_shape", [], text, "!tosa.shape<4>")

    integers, pads = layer.numbers == "int8", sum(layer.pads, ())
    element, wide, number = ("i8", "i32", int) if integers else ("f32", "f32", float)
    if layer.crop:
        start, sizes, type_ = f.cropped(element)
        x = f.op("tosa.slice", [x, shape(start), shape(sizes)], "", type_)
    zero, window = constant([number(layer.zero_point)], element), _arrays(stride=layer.strides)
    if layer.w is None:
        window += f", {_arrays(kernel=layer.kernel, pad=pads)}"
        if layer.kind == "max":
            y = f.op("tosa.max_pool2d", [x], window, f.type(element))
        else:
            window += f", acc_type = {wide}"
            y = f.op("tosa.avg_pool2d", [x, zero, zero], window, f.type(element))
    else:
        name = "depthwise_conv2d" if layer.depthwise else "conv2d"
        sides = _arrays(pad=pads, dilation=layer.dilations)
        if layer.kind == "transposed":
            name, sides = "transpose_conv2d", _arrays(out_pad=[-amount for amount in pads])
        w = f.argument(stored_filter(layer, layer.w))
        no_bias = [number(0)] * layer.shape[1]
        bias = constant(no_bias, wide) if layer.bias is None else f.argument(layer.bias)
        operands = [x, w, bias, zero, constant([number(layer.filter_zero_point)], element)]
        y = f.op(f"tosa.{name}", operands, f"{window}, {sides}, acc_type = {wide}", f.type(wide))
    if layer.scale is not None and integers:
        fractions, exponents = np.frexp(layer.scale.astype(np.float64))
        factors = constant(np.int64(fractions * 2**31).tolist(), "i32")
        operands = [y, factors, constant((31 - exponents).tolist(), "i8"), constant([0], "i32")]
        mode = (
            "scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, "
            "per_channel = true, input_unsigned = false, output_unsigned = false"
        )
        operands.append(constant([layer.result_zero_point], "i8"))
        y = f.op("tosa.rescale", operands, mode, f.type("i8"))
    elif layer.scale is not None:
        y = f.op("tosa.mul", [y, f.argument(layer.scale.reshape(1, 1, 1, -1)), constant([0], "i8")])
    if layer.residual is not None:
        y = f.op("tosa.add", [y, f.data(layer.residual)])
    if layer.activation:
        low, high = 0.0, "6.0" if layer.activation == "relu6" else "3.40282347E+38"
        if integers:
            low = layer.result_zero_point
            high = int(min(low + float(high) / STEP, 127))
        limits = f"min_val = {low} : {element}, max_val = {high} : {element}"
        y = f.op("tosa.clamp", [y], limits, y[1])
    return y


def _stablehlo(layer, f, x):
    def constant(value, type_):
        return f.op("stablehlo.constant", [], f"value = dense<{value}> : {type_}", type_)

    def by_channel(array):
        axis = _arrays(broadcast_dimensions=[layer.rank + 1])
        return f.op("stablehlo.broadcast_in_dim", [f.argument(array)], axis)

    def padding(pads):
        return f"padding = dense<{[list(pair) for pair in pads]}> : tensor<{len(pads)}x2xi64>"

    if layer.crop:
        start, sizes, type_ = f.cropped("f32")
        ends = _arrays(start_indices=start, limit_indices=np.add(start, sizes))
        x = f.op("stablehlo.slice", [x], f"{ends}, {_arrays(strides=[1] * len(start))}", type_)
    if layer.kind == "max":
        window = _arrays(window_dimensions=(1, *layer.kernel, 1))
        window += f", {_arrays(window_strides=(1, *layer.strides, 1))}"
        window += f", {padding([(0, 0), *layer.pads, (0, 0)])}"
        body = (
            "({\n  ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
            "    %c = stablehlo.maximum %a, %b : tensor<f32>\n"
            "    stablehlo.return %c : tensor<f32>\n  }) "
        )
        lowest = constant("0xFF800000", "tensor<f32>")
        y = f.op("stablehlo.reduce_window", [x, lowest], window, region=body)
    else:
        window = _arrays(window_strides=layer.strides, rhs_dilation=layer.dilations)
        pads, spatial = layer.pads, ", ".join(map(str, range(layer.rank)))
        if layer.kind == "transposed":
            pads = [(k - 1 - low, k - 1 - high) for k, (low, high) in zip(layer.kernel, pads)]
            window = f"window_reversal = array<i1: {', '.join(['true'] * layer.rank)}>, "
            window += _arrays(lhs_dilation=layer.strides)
        window += (
            f", {padding(pads)}, dimension_numbers = #stablehlo.conv<[b, {spatial}, f]x"
            f"[{spatial}, i, o]->[b, {spatial}, f]>, batch_group_count = 1 : i64, "
            f"feature_group_count = {layer.groups} : i64"
        )
        y = f.op("stablehlo.convolution", [x, f.argument(stored_filter(layer, layer.w))], window)
    for name, array in (("add", layer.bias), ("multiply", layer.scale), ("add", layer.residual)):
        if array is not None:
            y = f.op(f"stablehlo.{name}", [y, (by_channel if array.ndim == 1 else f.data)(array)])
    if layer.activation == "relu6":
        return f.op("stablehlo.clamp", [constant(0.0, y[1]), y, constant(6.0, y[1])])
    return f.op("stablehlo.maximum", [y, constant(0.0, y[1])]) if layer.activation else y


def _tfl(layer, f, x):
    numbers = dict(zip(("stride_h", "stride_w"), layer.strides))
    name, operands = f"{layer.kind}_pool_2d", [x]
    if layer.w is None:
        numbers |= zip(("filter_height", "filter_width"), layer.kernel)
    else:
        name = "depthwise_conv_2d" if layer.depthwise else "conv_2d"
        numbers |= zip(("dilation_h_factor", "dilation_w_factor"), layer.dilations)
        numbers |= {"depth_multiplier": len(layer.w) // layer.groups} if layer.depthwise else {}
        operands.append(f.argument(stored_filter(layer, layer.w)))
        no_bias = layer.bias is None
        operands.append(
            f.op("tfl.no_value", [], "value", "none") if no_bias else f.argument(layer.bias)
        )
    window = "".join(f"{key} = {number} : i32, " for key, number in numbers.items())
    ops = [(name, operands, f'{window}padding = "{"SAME" if np.any(layer.pads) else "VALID"}", ')]
    ops += [("mul", [f.argument(layer.scale)], "")] if layer.scale is not None else []
    ops += [("add", [f.data(layer.residual)], "")] if layer.residual is not None else []
    y = []
    for at, (name, operands, attributes) in enumerate(ops, 1):
        fused = (at == len(ops) and layer.activation) or "none"
        attributes += f'fused_activation_function = "{fused.upper()}"'
        y = [f.op(f"tfl.{name}", y + operands, attributes)]
    return y[0]
