import numpy as np
import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

import convir
from convir import builders

IMAGE = np.arange(9, dtype=np.float32).reshape(1, 3, 3, 1)


def evaluate(make):
    body = Block()
    with ImplicitBuilder(body):
        result = make(builders.constant(IMAGE)).results[0]
        func.ReturnOp(result)
    module = ModuleOp([func.FuncOp("main", ([], [result.type]), Region(body))])
    return convir.compile(module, engine="interpreter")().squeeze().tolist()


def test_ceil_mode_keeps_the_incomplete_windows():
    def pool(x):
        return builders.max_pool2d(x, layout="NHWC", kernel=2, strides=2, ceil_mode=True)

    assert evaluate(pool) == [[4, 5], [7, 8]]


@pytest.mark.parametrize(("count_padding", "expected"), [(False, [1, 5.5]), (True, [0.5, 5.5])])
def test_average_with_padding(count_padding, expected):
    def pool(x):
        return builders.avg_pool2d(
            x,
            layout="NHWC",
            kernel=(2, 3),
            strides=2,
            padding=convir.Padding(top=1),
            count_padding=count_padding,
        )

    assert evaluate(pool) == expected


def test_mean():
    assert evaluate(lambda x: builders.mean(x, axes=[2])) == [1, 4, 7]


def test_a_window_that_does_not_fit_is_refused():
    with pytest.raises(convir.ShapeError, match="window of 4"):
        evaluate(lambda x: builders.max_pool2d(x, layout="NHWC", kernel=4))


@pytest.mark.parametrize("element", ["int8", np.int8, np.dtype("int8")])
def test_an_element_in_numpys_spelling_is_told_the_names(element):
    with pytest.raises(convir.UnsupportedError, match=r"xDSL type or one of .*\bi8\b"):
        evaluate(lambda x: builders.cast(x, element))
