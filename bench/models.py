"""Networks as ONNX graphs with seeded weights, in the form PyTorch exports."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

IMAGE = (1, 3, 224, 224)
CLASSES = 1000


class _Graph:
    def __init__(self, image=IMAGE):
        self.image = image
        self.nodes, self.weights, self.channels = [], [], {"image": image[1]}
        self.random = np.random.default_rng(0)

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(np.float32(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def normal(self, shape, deviation):
        return self.constant(self.random.standard_normal(shape, np.float32) * deviation)

    def node(self, kind, *inputs, channels=None, **attributes):
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        self.channels[name] = channels or self.channels[inputs[0]]
        return name

    def conv(self, x, channels, kernel=1, stride=1, groups=1, gain=1.4):
        """With its batch normalisation folded in. The gain keeps the values' scale."""
        shape = (channels, self.channels[x] // groups, kernel, kernel)
        weights = self.normal(shape, gain / np.sqrt(np.prod(shape[1:])))
        window = {"strides": [stride] * 2, "pads": [kernel // 2 * (kernel % 2)] * 4}
        window |= {"group": groups, "kernel_shape": [kernel] * 2}
        return self.node(
            "Conv", x, weights, self.normal(channels, 0.1), channels=channels, **window
        )

    def classifier(self, x, after_pool=lambda x: x):
        x = self.node("Flatten", after_pool(self.node("GlobalAveragePool", x)))
        weights = self.normal((CLASSES, self.channels[x]), self.channels[x] ** -0.5)
        logits = self.node("Gemm", x, weights, self.normal(CLASSES, 0.1), transB=1)
        return self.model(logits, (IMAGE[0], CLASSES))

    def model(self, result, shape):
        graph = helper.make_graph(
            self.nodes,
            "network",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, self.image)],
            [helper.make_tensor_value_info(result, TensorProto.FLOAT, shape)],
            self.weights,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def resnet18():
    graph = _Graph()
    x = graph.node("Relu", graph.conv("image", 64, 7, 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // graph.channels[x]
        skip = graph.conv(x, width, 1, stride, gain=1) if stride > 1 else x
        x = graph.node("Relu", graph.conv(x, width, 3, stride))
        x = graph.node("Relu", graph.node("Add", graph.conv(x, width, 3, gain=0.5), skip))
    return graph.classifier(x)


def resnet50():
    graph = _Graph()
    x = graph.node("Relu", graph.conv("image", 64, 7, 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width, blocks, first_stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for block in range(blocks):
            stride = first_stride if block == 0 else 1
            skip = graph.conv(x, 4 * width, 1, stride, gain=1) if block == 0 else x
            x = graph.node("Relu", graph.conv(x, width))
            x = graph.node("Relu", graph.conv(x, width, 3, stride))
            x = graph.node("Relu", graph.node("Add", graph.conv(x, 4 * width, gain=0.3), skip))
    return graph.classifier(x)


def mobilenet_v2():
    graph = _Graph()

    def relu6(x):
        return graph.node("Clip", x, graph.constant(0), graph.constant(6))

    x = relu6(graph.conv("image", 32, 3, 2))
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)]
    stages += [(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for expansion, channels, blocks, first_stride in stages:
        for block in range(blocks):
            wide = expansion * graph.channels[x]
            y = relu6(graph.conv(x, wide)) if expansion > 1 else x
            y = relu6(graph.conv(y, wide, 3, first_stride if block == 0 else 1, groups=wide))
            y = graph.conv(y, channels, gain=0.8)
            x = graph.node("Add", x, y) if block else y
    return graph.classifier(relu6(graph.conv(x, 1280)))


def densenet121():
    """No two of its layers have the same sizes, so it has hundreds of kernels."""
    graph = _Graph()

    def normalised(x):
        channels = graph.channels[x]
        scale, variance = (graph.constant(graph.random.uniform(0.8, 1.2, channels)) for _ in "sv")
        shift, mean = (graph.normal(channels, 0.1) for _ in "sm")
        return graph.node("Relu", graph.node("BatchNormalization", x, scale, shift, mean, variance))

    x = graph.node("Relu", graph.conv("image", 64, 7, 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block, layers in enumerate((6, 12, 24, 16)):
        if block:
            x = graph.conv(normalised(x), graph.channels[x] // 2)
            x = graph.node("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
        for _ in range(layers):
            new = graph.conv(graph.node("Relu", graph.conv(normalised(x), 128)), 32, 3)
            x = graph.node("Concat", x, new, channels=graph.channels[x] + 32, axis=1)
    return graph.classifier(normalised(x))


def one_layer():
    graph = _Graph()
    return graph.model(graph.conv("image", 8, 3, 2), (1, 8, 112, 112))


def efficientnet_b0():
    graph = _Graph()

    def swish(x):
        return graph.node("Mul", x, graph.node("Sigmoid", x))

    x = swish(graph.conv("image", 32, 3, 2))
    stages = [(1, 16, 1, 1, 3), (6, 24, 2, 2, 3), (6, 40, 2, 2, 5), (6, 80, 3, 2, 3)]
    stages += [(6, 112, 3, 1, 5), (6, 192, 4, 2, 5), (6, 320, 1, 1, 3)]
    for expansion, channels, blocks, first_stride, kernel in stages:
        for block in range(blocks):
            wide = expansion * graph.channels[x]
            y = swish(graph.conv(x, wide)) if expansion > 1 else x
            y = swish(graph.conv(y, wide, kernel, 1 if block else first_stride, groups=wide))
            squeezed = swish(graph.conv(graph.node("GlobalAveragePool", y), graph.channels[x] // 4))
            y = graph.node("Mul", y, graph.node("Sigmoid", graph.conv(squeezed, wide)))
            y = graph.conv(y, channels, gain=0.5 if block else 1.6)
            x = graph.node("Add", x, y) if block else y
    return graph.classifier(swish(graph.conv(x, 1280)))


def convnext_atto():
    graph = _Graph()

    def norm(x):
        scale = graph.constant(graph.random.uniform(0.5, 1.5, graph.channels[x]))
        x = graph.node("Transpose", x, perm=[0, 2, 3, 1])
        shift = graph.normal(graph.channels[x], 0.1)
        x = graph.node("LayerNormalization", x, scale, shift, axis=-1, epsilon=1e-6)
        return graph.node("Transpose", x, perm=[0, 3, 1, 2])

    def gelu(x):
        erf = graph.node("Erf", graph.node("Div", x, graph.constant(2**0.5)))
        doubled = graph.node("Mul", x, graph.node("Add", erf, graph.constant(1)))
        return graph.node("Mul", doubled, graph.constant(0.5))

    x = norm(graph.conv("image", 40, 4, 4))
    for width, blocks in ((40, 2), (80, 2), (160, 6), (320, 2)):
        if width > graph.channels[x]:
            x = graph.conv(norm(x), width, 2, 2)
        for _ in range(blocks):
            y = gelu(graph.conv(norm(graph.conv(x, width, 7, groups=width)), 4 * width))
            y = graph.node("Mul", graph.conv(y, width), graph.normal((1, width, 1, 1), 0.3))
            x = graph.node("Add", y, x)
    return graph.classifier(x, after_pool=norm)


def unet():
    graph = _Graph()
    halving = {"kernel_shape": [2, 2], "strides": [2, 2]}

    def level(x, width):
        for _ in range(2):
            x = graph.node("Relu", graph.conv(x, width, 3))
        return x

    skips = [level("image", 16)]
    for width in (32, 64, 128):
        skips.append(level(graph.node("MaxPool", skips[-1], **halving), width))
    x = skips.pop()
    for width in (64, 32, 16):
        weights = graph.normal((2 * width, width, 2, 2), width**-0.5)
        x = graph.node("ConvTranspose", x, weights, graph.normal(width, 0.1), **halving)
        x = level(graph.node("Concat", x, skips.pop(), channels=2 * width, axis=1), width)
    return graph.model(graph.conv(x, 2), (1, 2, *IMAGE[2:]))


def stack(size):
    """Four 3x3 layers, as wide as ResNet's are at that size."""
    graph, x = _Graph(shape := (1, 64 * 56 // size, size, size)), "image"
    for _ in range(4):
        x = graph.node("Relu", graph.conv(x, shape[1], 3))
    return graph.model(x, shape)


MODELS = {
    "ResNet-18": resnet18,
    "ResNet-50": resnet50,
    "MobileNetV2": mobilenet_v2,
    "EfficientNet-B0": efficientnet_b0,
    "ConvNeXt-atto": convnext_atto,
    "U-Net": unet,
}
