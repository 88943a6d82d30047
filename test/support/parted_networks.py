"""U-Nets, ResNets and FPNs with one slip, up to the first join that it breaks, in six dialects.

Sizes follow PyTorch's formulas. Every type before the join is right, so only the join is at fault.
"""

import random
from dataclasses import dataclass, field, replace

import numpy as np
from onnx import TensorProto, helper, numpy_helper

DIALECTS = ("onnx", "torch", "linalg", "tosa", "stablehlo", "tf")
SLIPS = (
    "lost padding",
    "floor for ceil",
    "lost stride",
    "extra stride",
    "lost output padding",
    "odd input size",
)


@dataclass
class Layer:
    kind: str
    inputs: tuple = ()
    channels: int = 0
    kernel: int = 1
    stride: int = 1
    pad: int = 0
    extra: int = 0
    """A pool's `ceil_mode`, or a transposed convolution's output padding."""
    sizes: tuple = ()


class Broken(Exception):
    pass


@dataclass
class Net:
    changes: dict = field(default_factory=dict)
    layers: list = field(default_factory=list)

    def add(self, kind, *inputs, **settings):
        layer = replace(Layer(kind, inputs, **settings), **self.changes.get(len(self.layers), {}))
        given = [self.layers[at] for at in inputs]
        if given:
            layer.sizes = tuple(_size(layer, size) for size in given[0].sizes)
            total = sum(one.channels for one in given)
            layer.channels = layer.channels or (total if kind == "concat" else given[0].channels)
        self.layers.append(layer)
        if min(layer.sizes) < 2:
            raise ValueError("too small: a size of 1 would broadcast")
        if len({one.sizes for one in given}) > 1:
            raise Broken
        return len(self.layers) - 1

    def conv(self, x, channels, kernel=3, stride=1):
        settings = {"kernel": kernel, "stride": stride, "pad": kernel // 2}
        return self.add("relu", self.add("conv", x, channels=channels, **settings))

    def join(self, kind, rng, *inputs):
        return self.add(kind, *rng.sample(inputs, 2))


def _size(layer, size):
    if layer.kind in ("conv", "pool"):
        slack = size + 2 * layer.pad - layer.kernel + layer.extra * (layer.stride - 1)
        return slack // layer.stride + 1
    if layer.kind == "up":
        return (size - 1) * layer.stride - 2 * layer.pad + layer.kernel + layer.extra
    return size * 2 if layer.kind == "resize" else size


def unet(net, x, rng):
    down, up = rng.choice(("pool", "pool", "conv")), rng.choice(("resize", 2, 3, 4))
    skips, width = [], 4
    for _ in range(rng.randint(2, 4)):
        skips.append(net.conv(net.conv(x, width), width))
        width *= 2
        if down == "pool":
            x = net.add("pool", skips[-1], kernel=2, stride=2)
        else:
            x = net.conv(skips[-1], width, stride=2)
    x = net.conv(net.conv(x, width), width)
    for skip in reversed(skips):
        width //= 2
        if up == "resize":
            x = net.add("resize", x)
        else:
            x = net.add("up", x, channels=width, kernel=up, stride=2, pad=int(up > 2), extra=up % 2)
        x = net.conv(net.conv(net.join("concat", rng, x, skip), width), width)


def resnet(net, x, rng):
    is_bottleneck, pools_shortcut = rng.random() < 0.5, rng.random() < 0.5
    x, stages = net.add("pool", net.conv(x, 8, 7), kernel=3, stride=2, pad=1), []
    for stage in range(3):
        for block in range(2):
            width, stride = 8 << stage, 2 if stage and not block else 1
            if is_bottleneck:
                y = net.conv(net.conv(net.conv(x, width // 2, 1), width // 2, 3, stride), width, 1)
            else:
                y = net.conv(net.conv(x, width, 3, stride), width)
            if stride > 1 and pools_shortcut:
                x = net.conv(net.add("pool", x, kernel=2, stride=2, extra=1), width, 1)
            elif stride > 1:
                x = net.conv(x, width, 1, 2)
            x = net.add("relu", net.join("add", rng, y, x))
        stages.append(x)
    return stages


def fpn(net, x, rng):
    *stages, top = resnet(net, x, rng)
    top = net.conv(top, 8, 1)
    for stage in reversed(stages):
        top = net.conv(net.join("add", rng, net.conv(stage, 8, 1), net.add("resize", top)), 8)


NETWORKS = {"U-Net": unet, "ResNet": resnet, "FPN": fpn}


def _built(network, seed, sizes, changes):
    """The layers, and whether the last is a join that fails."""
    net = Net(changes)
    try:
        network(net, net.add("input", channels=3, sizes=sizes), random.Random(seed))
    except Broken:
        return net.layers, True
    except ValueError:
        return [], False
    return net.layers, False


def _change(slip, layer):
    is_window = layer.kind in ("conv", "pool")
    return {
        "lost padding": is_window and layer.pad and {"pad": 0},
        "floor for ceil": layer.kind == "pool" and layer.extra and {"extra": 0},
        "lost stride": is_window and layer.stride > 1 and {"stride": 1},
        "extra stride": layer.kind == "conv" and layer.stride == 1 and {"stride": 2},
        "lost output padding": layer.kind == "up" and layer.extra and {"extra": 0},
    }[slip]


def halvings_of_odd_sizes(layers):
    """Those on the way to the last join, since its two branches forked."""

    def history(at):
        found = {at}
        for earlier in range(at, 0, -1):
            found.update(layers[earlier].inputs if earlier in found else ())
        return found

    first, second = map(history, layers[-1].inputs)
    strided = (at for at in first ^ second if layers[at].stride > 1 and layers[at].kind != "up")
    return {at for at in strided if any(size % 2 for size in layers[layers[at].inputs[0]].sizes)}


def planted(slip, rng):
    """A network's name, its layers, and the places of those that are right to blame."""
    while True:
        name, seed = rng.choice(list(NETWORKS)), rng.random()
        is_any_size = slip == "odd input size" or (name == "ResNet" and rng.random() < 0.7)
        sizes = tuple(
            rng.randint(64, 200) if is_any_size else 16 * rng.randint(4, 14) for _ in "hw"
        )
        layers, is_broken = _built(NETWORKS[name], seed, sizes, {})
        if slip == "odd input size":
            if is_broken:
                return name, layers, halvings_of_odd_sizes(layers)
        elif not is_broken and (
            places := [n for n, one in enumerate(layers) if _change(slip, one)]
        ):
            at = rng.choice(places)
            layers, is_broken = _built(NETWORKS[name], seed, sizes, {at: _change(slip, layers[at])})
            if is_broken:
                return name, layers, {at}


def written(layers, dialect):
    """The source, and the layer for each line or node."""
    if dialect == "onnx":
        return _onnx(layers), {f"n{at}": at for at in range(len(layers))}
    writer = _WRITERS[dialect](layers)
    lines, places = [f"func.func @main(%v0: {writer.type(layers[0])}) {{"], {}
    for at, layer in list(enumerate(layers))[1:]:
        writer.lines, writer.at = [], at
        getattr(writer, layer.kind)(layer, *map(writer.value, layer.inputs))
        places |= {len(lines) + n + 1: at for n in range(len(writer.lines))}
        lines += writer.lines
    return "\n".join([*lines, "return", "}"]), places


def _onnx(layers):
    nodes, weights = [], []
    for at, layer in list(enumerate(layers))[1:]:
        inputs, given = [f"v{n}" for n in layer.inputs], layers[layer.inputs[0]].channels
        kernel = [layer.kernel] * 2
        window = {"kernel_shape": kernel, "strides": [layer.stride] * 2, "pads": [layer.pad] * 4}
        op, settings, weight = {
            "conv": ("Conv", window, (layer.channels, given, *kernel)),
            "up": (
                "ConvTranspose",
                window | {"output_padding": [layer.extra] * 2},
                (given, layer.channels, *kernel),
            ),
            "pool": ("MaxPool", window | {"ceil_mode": layer.extra}, None),
            "resize": ("Resize", {}, None),
            "concat": ("Concat", {"axis": 1}, None),
        }.get(layer.kind, (layer.kind.title(), {}, None))
        if weight or op == "Resize":
            values = np.zeros(weight, "f") if weight else np.array([1, 1, 2, 2], "f")
            weights.append(numpy_helper.from_array(values, f"w{at}"))
            inputs += [f"w{at}"] if weight else ["", f"w{at}"]
        nodes.append(helper.make_node(op, inputs, [f"v{at}"], f"n{at}", **settings))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("v0", (1, 3, *layers[0].sizes)), (f"v{len(nodes)}", [None] * 4))
    ]
    graph = helper.make_graph(nodes, "main", *ends, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)


def _tensor(*shape, element="f32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def _array(*numbers):
    return f"array<i64: {', '.join(map(str, numbers))}>"


class _Writer:
    """Writes generic syntax. A value is its name and its type; a free one stands for a weight."""

    def __init__(self, layers):
        self.layers, self.lines, self.at = layers, [], 0

    def type(self, layer):
        return _tensor(1, *layer.sizes, layer.channels)

    def value(self, at):
        return f"%v{at}", self.type(self.layers[at])

    def given(self, layer):
        return self.layers[layer.inputs[0]]

    def high(self, layer):
        """The trailing padding that stands for `ceil_mode`."""
        pairs = zip(self.given(layer).sizes, layer.sizes)
        needs = ((new - 1) * layer.stride + layer.kernel - old - layer.pad for old, new in pairs)
        return [max(need, layer.pad) for need in needs]

    def free(self, type_):
        return f"%w{self.at}_{''.join(filter(str.isalnum, type_))}", type_

    def op(self, name, *operands, to=None, body="", **attributes):
        result = (f"%t{self.at}_{len(self.lines)}", to) if to else self.value(self.at)
        names, types = (", ".join(one[n] for one in operands) for n in (0, 1))
        listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        self.lines.append(
            f'{result[0]} = "{name}"({names}) {body} {{{listed}}} : ({types}) -> {result[1]}'
        )
        return result

    def custom(self, text, type_):
        name = f"%t{self.at}_{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name, type_


class _Torch(_Writer):
    def type(self, layer):
        return self.tensor(1, layer.channels, *layer.sizes)

    def tensor(self, *shape):
        return f"!torch.vtensor<[{','.join(map(str, shape))}],f32>"

    def constant(self, value):
        kind = "none" if value is None else type(value).__name__
        text = "" if value is None else str(value).lower()
        return self.custom(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def pairs(self, *numbers):
        items = ([self.constant(number)] * 2 for number in numbers)
        return [self.op("torch.prim.ListConstruct", *own, to="!torch.list<int>") for own in items]

    def conv(self, layer, x):
        is_up = layer.kind == "up"
        channels = (layer.channels, self.given(layer).channels)[:: -1 if is_up else 1]
        weight = self.free(self.tensor(*channels, layer.kernel, layer.kernel))
        *window, extra = self.pairs(layer.stride, layer.pad, 1, layer.extra)
        bias, transposed, groups = map(self.constant, (None, is_up, 1))
        return self.op(
            "torch.aten.convolution", x, weight, bias, *window, transposed, extra, groups
        )

    up = conv

    def pool(self, layer, x):
        window = self.pairs(layer.kernel, layer.stride, layer.pad, 1)
        return self.op("torch.aten.max_pool2d", x, *window, self.constant(bool(layer.extra)))

    def resize(self, layer, x):
        sizes = map(self.constant, layer.sizes)
        sizes = self.op("torch.prim.ListConstruct", *sizes, to="!torch.list<int>")
        return self.op("torch.aten.upsample_nearest2d", x, sizes, *[self.constant(2.0)] * 2)

    def relu(self, layer, x):
        return self.op("torch.aten.relu", x)

    def add(self, layer, *inputs):
        return self.op("torch.aten.add.Tensor", *inputs, self.constant(1))

    def concat(self, layer, *inputs):
        listed = self.op("torch.prim.ListConstruct", *inputs, to="!torch.list<vtensor>")
        return self.op("torch.aten.cat", listed, self.constant(1))


class _Linalg(_Writer):
    def empty(self, type_):
        return self.op("tensor.empty", to=type_)

    def window(self, name, layer, x, weight):
        given, high = self.given(layer), self.high(layer)
        if any(high):
            sizes = (size + layer.pad + own for size, own in zip(given.sizes, high))
            x = self.op(
                "tensor.pad",
                x,
                to=_tensor(1, *sizes, given.channels),
                body="({ ^bb0(%i: index, %j: index, %k: index, %l: index): "
                "tensor.yield %z : f32 })",
                static_low=_array(0, layer.pad, layer.pad, 0),
                static_high=_array(0, *high, 0),
            )
        strides = f"dense<{layer.stride}> : tensor<2xi64>"
        return self.op(name, x, self.free(weight), self.empty(self.type(layer)), strides=strides)

    def conv(self, layer, x):
        weight = _tensor(layer.kernel, layer.kernel, self.given(layer).channels, layer.channels)
        return self.window("linalg.conv_2d_nhwc_hwcf", layer, x, weight)

    def pool(self, layer, x):
        return self.window("linalg.pooling_nhwc_max", layer, x, _tensor(*[layer.kernel] * 2))

    def up(self, layer, x):
        """Spreads the input over a larger tensor, and convolves that."""
        given, reach = self.given(layer), layer.kernel - 1
        wide = _tensor(1, *(size + reach for size in layer.sizes), given.channels)
        spread = self.op(
            "tensor.insert_slice",
            x,
            self.empty(wide),
            to=wide,
            static_offsets=_array(0, reach - layer.pad, reach - layer.pad, 0),
            static_sizes=_array(1, *given.sizes, given.channels),
            static_strides=_array(1, 2, 2, 1),
        )
        weight = self.free(_tensor(layer.kernel, layer.kernel, given.channels, layer.channels))
        return self.op("linalg.conv_2d_nhwc_hwcf", spread, weight, self.empty(self.type(layer)))

    def generic(self, layer, inputs, body):
        maps = ["affine_map<(a, b, c, d) -> (a, b, c, d)>"] * (len(inputs) + 1)
        arguments = ", ".join(f"%a{n}: f32" for n in range(len(maps)))
        return self.op(
            "linalg.generic",
            *inputs,
            self.empty(self.type(layer)),
            body=f"({{ ^bb0({arguments}): {body} linalg.yield %r : f32 }})",
            indexing_maps=f"[{', '.join(maps)}]",
            iterator_types=f"[{', '.join(['#linalg.iterator_type<parallel>'] * 4)}]",
            operandSegmentSizes=f"array<i32: {len(inputs)}, 1>",
        )

    def resize(self, layer, x):
        body = "".join(f"%i{n} = linalg.index {n} : index " for n in range(4))
        body += "".join(f"%h{n} = arith.divui %i{n}, %two : index " for n in (1, 2))
        body += f"%r = tensor.extract {x[0]}[%i0, %h1, %h2, %i3] : {x[1]}"
        return self.generic(layer, (), body)

    def relu(self, layer, x):
        return self.generic(layer, (x,), "%r = arith.maximumf %a0, %z : f32")

    def add(self, layer, *inputs):
        return self.generic(layer, inputs, "%r = arith.addf %a0, %a1 : f32")

    def concat(self, layer, *inputs):
        return self.op("tensor.concat", *inputs, dim=3)


class _Tosa(_Writer):
    """As torch-mlir writes it: channels first, with transposes around each window."""

    def type(self, layer):
        return _tensor(1, layer.channels, *layer.sizes)

    def shape(self, *numbers):
        values = f"dense<{list(numbers)}> : tensor<{len(numbers)}xindex>"
        return self.op("tosa.const_shape", to=f"!tosa.shape<{len(numbers)}>", values=values)

    def last(self, name, layer, x, *others, **attributes):
        given = self.given(layer)
        before, after = (_Writer.type(self, one) for one in (given, layer))
        x = self.op("tosa.transpose", x, to=before, perms="array<i32: 0, 2, 3, 1>")
        if "pad" in attributes:  # The stride must divide, so the cells that are not read go.
            pairs = zip(given.sizes, layer.sizes)
            ends = [(new - 1) * layer.stride + layer.kernel - old - layer.pad for old, new in pairs]
            attributes["pad"] = _array(layer.pad, max(ends[0], 0), layer.pad, max(ends[1], 0))
            if min(ends) < 0:
                read = 1, *(n + min(end, 0) for n, end in zip(given.sizes, ends)), given.channels
                bounds = self.shape(0, 0, 0, 0), self.shape(*read)
                x = self.op("tosa.slice", x, *bounds, to=_tensor(*read))
        y = self.op(name, x, *others, to=after, **attributes)
        return self.op("tosa.transpose", y, perms="array<i32: 0, 3, 1, 2>")

    def weights(self, layer):
        weight = _tensor(layer.channels, layer.kernel, layer.kernel, self.given(layer).channels)
        return map(self.free, (weight, _tensor(layer.channels), _tensor(1), _tensor(1)))

    def conv(self, layer, x):
        window = {"stride": _array(*[layer.stride] * 2), "dilation": _array(1, 1), "pad": None}
        return self.last("tosa.conv2d", layer, x, *self.weights(layer), acc_type="f32", **window)

    def up(self, layer, x):
        window = {"stride": _array(2, 2), "acc_type": "f32"}
        window["out_pad"] = _array(*[-layer.pad, layer.extra - layer.pad] * 2)
        return self.last("tosa.transpose_conv2d", layer, x, *self.weights(layer), **window)

    def pool(self, layer, x):
        window = {"stride": _array(*[layer.stride] * 2), "kernel": _array(*[layer.kernel] * 2)}
        return self.last("tosa.max_pool2d", layer, x, pad=None, **window)

    def resize(self, layer, x):
        numbers = self.shape(4, 2, 4, 2), self.shape(-1, -1), self.shape(1, 1)
        return self.last("tosa.resize", layer, x, *numbers, mode='"BILINEAR"')

    def relu(self, layer, x):
        return self.op("tosa.sigmoid", x)

    def add(self, layer, *inputs):
        return self.op("tosa.add", *inputs)

    def concat(self, layer, *inputs):
        return self.op("tosa.concat", *inputs, axis="1 : i32")


class _StableHlo(_Writer):
    def conv(self, layer, x):
        weight = _tensor(layer.kernel, layer.kernel, self.given(layer).channels, layer.channels)
        is_up, low = layer.kind == "up", layer.pad
        low = layer.kernel - 1 - low if is_up else low
        return self.op(
            "stablehlo.convolution",
            x,
            self.free(weight),
            dimension_numbers="#stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>",
            padding=f"dense<{[[low, low + layer.extra]] * 2}> : tensor<2x2xi64>",
            feature_group_count=1,
            batch_group_count=1,
            **{"lhs_dilation" if is_up else "window_strides": _array(*[layer.stride] * 2)},
        )

    up = conv

    def pool(self, layer, x):
        sides = [[0, 0], *([layer.pad, high] for high in self.high(layer)), [0, 0]]
        return self.op(
            "stablehlo.reduce_window",
            x,
            self.free(_tensor()),
            body="({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): %m = stablehlo.maximum %a, %b : "
            "tensor<f32> stablehlo.return %m : tensor<f32> })",
            window_dimensions=_array(1, layer.kernel, layer.kernel, 1),
            window_strides=_array(1, layer.stride, layer.stride, 1),
            padding=f"dense<{sides}> : tensor<4x2xi64>",
        )

    def resize(self, layer, x):
        height, width = self.given(layer).sizes
        wide = _tensor(1, height, 2, width, 2, layer.channels)
        x = self.op(
            "stablehlo.broadcast_in_dim", x, to=wide, broadcast_dimensions=_array(0, 1, 3, 5)
        )
        return self.op("stablehlo.reshape", x)

    def relu(self, layer, x):
        return self.op("stablehlo.tanh", x)

    def add(self, layer, *inputs):
        return self.op("stablehlo.add", *inputs)

    def concat(self, layer, *inputs):
        return self.op("stablehlo.concatenate", *inputs, dimension=3)


class _TensorFlow(_Writer):
    """As Keras writes it: a `Pad`, and then a VALID window."""

    def integers(self, numbers):
        type_ = _tensor(*np.shape(numbers), element="i32")
        return self.op("tf.Const", to=type_, value=f"dense<{numbers}> : {type_}")

    def window(self, name, layer, x, *others, **attributes):
        given, mode = self.given(layer), '"SAME"' if layer.extra else '"VALID"'
        if layer.pad:
            amounts = self.integers([[0, 0], *[[layer.pad] * 2] * 2, [0, 0]])
            padded = _tensor(1, *(size + 2 * layer.pad for size in given.sizes), given.channels)
            x = self.op("tf.Pad", x, amounts, to=padded)
        strides = [1, layer.stride, layer.stride, 1]
        return self.op(name, x, *others, strides=strides, padding=mode, **attributes)

    def conv(self, layer, x):
        weight = _tensor(layer.kernel, layer.kernel, self.given(layer).channels, layer.channels)
        return self.window("tf.Conv2D", layer, x, self.free(weight))

    def pool(self, layer, x):
        if layer.extra and layer.stride == 1:
            layer = replace(layer, extra=0)
        return self.window("tf.MaxPool", layer, x, ksize=[1, layer.kernel, layer.kernel, 1])

    def up(self, layer, x):
        weight = _tensor(layer.kernel, layer.kernel, layer.channels, self.given(layer).channels)
        operands = self.integers([1, *layer.sizes, layer.channels]), self.free(weight), x
        return self.op("tf.Conv2DBackpropInput", *operands, strides=[1, 2, 2, 1], padding='"SAME"')

    def resize(self, layer, x):
        return self.op("tf.ResizeNearestNeighbor", x, self.integers(list(layer.sizes)))

    def relu(self, layer, x):
        return self.op("tf.Relu", x)

    def add(self, layer, *inputs):
        return self.op("tf.AddV2", *inputs)

    def concat(self, layer, *inputs):
        return self.op("tf.ConcatV2", *inputs, self.integers(3))


_WRITERS = dict(zip(DIALECTS[1:], (_Torch, _Linalg, _Tosa, _StableHlo, _TensorFlow)))
