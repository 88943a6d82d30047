"""A small frontend: from a list of layers to `convir` IR, which it verifies and runs.

python frontend.py
"""

from collections.abc import Sequence

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType, f32
from xdsl.ir import Block, Region, SSAValue

import convir
from convir import builders

Layer = tuple[str, dict[str, np.ndarray | int]]


def emit(kind: str, options: dict, x: SSAValue) -> SSAValue:
    """No shape is computed here: the builders infer them all."""
    match kind:
        case "conv":
            op = builders.conv2d(
                x,
                builders.constant(options["weights"]),
                builders.constant(options["bias"]),
                layout="NHWC",
                filter_layout="HWIO",
                strides=options["stride"],
                padding="SAME",
            )
            op = builders.relu(op)
        case "pool":
            op = builders.max_pool2d(x, layout="NHWC", kernel=2, strides=2)
        case "classify":
            features = builders.mean(x, axes=(1, 2))
            logits = builders.matmul(features, builders.constant(options["weights"]))
            op = builders.softmax(logits, axis=-1)
        case _:
            raise ValueError(f"unknown layer {kind}")
    return op.results[0]


def translate(layers: Sequence[Layer], image_shape: Sequence[int]) -> ModuleOp:
    body = Block(arg_types=[TensorType(f32, image_shape)])
    with ImplicitBuilder(body) as (image,):
        x = image
        for kind, options in layers:
            x = emit(kind, options, x)
        func.ReturnOp(x)
    return ModuleOp([func.FuncOp("main", ([image.type], [x.type]), Region(body))])


def small_cnn(rng: np.random.Generator) -> list[Layer]:
    def random(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, dtype=np.float32) / 4

    return [
        ("conv", {"weights": random(3, 3, 3, 8), "bias": random(8), "stride": 2}),
        ("pool", {}),
        ("conv", {"weights": random(3, 3, 8, 16), "bias": random(16), "stride": 1}),
        ("classify", {"weights": random(16, 10)}),
    ]


def main() -> None:
    rng = np.random.default_rng(0)
    image = rng.standard_normal((1, 32, 32, 3), dtype=np.float32)
    module = translate(small_cnn(rng), image.shape)

    report = convir.check(module)
    print(report)
    report.raise_for_errors()

    native = convir.compile(module)(image)
    interpreted = convir.compile(module, engine="interpreter")(image)
    np.testing.assert_allclose(native, interpreted, atol=1e-5)
    print(f"class {native.argmax()} of {native.size}, probability {native.max():.2f}")


if __name__ == "__main__":
    main()
