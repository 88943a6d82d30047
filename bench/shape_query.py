"""Times the shape functions over distinct shapes, beside ONNX's inference of the same node."""

import time
from collections.abc import Callable
from itertools import product

import onnx
from onnx import TensorProto, helper, shape_inference

import convir

SHAPES = [
    ((1, channels, height, width), (outputs, channels, kernel, kernel))
    for height, width, channels, outputs, kernel in product(
        range(8, 24), range(9, 25), (3, 16), (8, 32), (1, 3)
    )
]
Sizes = tuple[int, ...]


def forward(data: Sizes, weights: Sizes) -> object:
    padding = convir.Padding(bottom=1, right=1)
    return convir.conv2d_shape(
        data, weights, layout="NCHW", filter_layout="OIHW", strides=2, padding=padding
    )


def transposed(data: Sizes, weights: Sizes) -> object:
    return convir.conv2d_transpose_shape(
        data, weights, layout="NCHW", filter_layout="OIHW", strides=2, padding="SAME"
    )


SCHEMA = onnx.defs.get_schema("Conv")


def onnx_forward(data: Sizes, weights: Sizes) -> object:
    node = helper.make_node("Conv", ["x", "w"], ["y"], strides=[2, 2], pads=[0, 0, 1, 1])
    types = {
        "x": helper.make_tensor_type_proto(TensorProto.FLOAT, data),
        "w": helper.make_tensor_type_proto(TensorProto.FLOAT, weights),
    }
    return shape_inference.infer_node_outputs(SCHEMA, node, types)


def microseconds(query: Callable[[Sizes, Sizes], object]) -> float:
    start = time.process_time()
    for data, weights in SHAPES:
        query(data, weights)
    return (time.process_time() - start) / len(SHAPES) * 1e6


def main() -> None:
    queries = (forward, transposed, onnx_forward)
    rounds = [[microseconds(query) for query in queries] for _ in range(7)]
    best = [min(times) for times in zip(*rounds)]
    for query, micros in zip(queries, best):
        print(
            f"{query.__name__:14} {micros:6.1f} us   ONNX's time over it: {best[-1] / micros:.1f}"
        )


if __name__ == "__main__":
    main()
