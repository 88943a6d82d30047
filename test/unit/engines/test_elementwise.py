import numpy as np
import pytest
from support import oracle
from support.convolutions import filled, tensor
from support.fused_int8 import fused_int8
from support.graphs import interpreted
from support.oracle import DTYPES
from support.programs import ENGINES, FOUNDING, assert_same, function

import convir
from convir.checking.source import read_source
from convir.dialect.text.parser import parse_module

EDGES = [0.0, -0.0, 0.5, 1.5, 2.5, -0.5, -2.5, 126.5, 127.5, -128.5, 254.5, 255.5, 32767.5, 65519.0]
EDGES += [65520.0, 2.0**31 - 128, 2.0**31, -(2.0**31), 3e9, 2.0**63, -(2.0**63), 1e300, 1e-40]
EDGES += [1 + 2.0**-11 + 2.0**-40, 16777217.0, np.inf, -np.inf, np.nan]


def edge_values(element):
    values = oracle.cast(np.array(EDGES), DTYPES[element])
    return np.concatenate([values, filled(np.random.default_rng(0), 9, element)])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("source", DTYPES)
def test_cast_to_every_type(engine, source):
    x = edge_values(source)
    own = tensor(x.shape, source)
    ops = [("convir.cast %0", [own], tensor(x.shape, target)) for target in DTYPES]
    for actual, dtype in zip(convir.compile(function([own], ops), engine)(x), DTYPES.values()):
        assert_same(actual, oracle.cast(x, dtype))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("element", DTYPES)
def test_arithmetic_rounds_and_wraps_as_numpy_does(engine, element):
    row = edge_values(element)
    column = row[::-3].reshape(-1, 1)
    a, b, both = (tensor(s, element) for s in (column.shape, row.shape, (column.size, row.size)))
    ops = [
        ("convir.add %0, %1", [a, b], both),
        ("convir.mul %0, %1", [a, b], both),
        ("convir.relu %1", [b], b),
        ("convir.clamp %1 {min = 2 : i32, max = 100.0 : f32}", [b], b),
        ("convir.clamp %1 {max = 100000}", [b], b),
    ]
    with np.errstate(all="ignore"):
        wide = oracle.widened(row)
        limited = np.maximum(wide, 0), np.clip(wide, 2, 100), np.minimum(wide, 100000)
        expected = [column + row, column * row, *(array.astype(row.dtype) for array in limited)]
    for actual, right in zip(convir.compile(function([a, b], ops), engine)(column, row), expected):
        assert_same(actual, right)


@pytest.mark.parametrize("shapes", [((1, 3), (2, 1)), ((2, 3), (2, 3)), ((2, 1), (1, 1))])
def test_an_unknown_size_may_be_broadcast(shapes):
    unknown = tensor((None, None), "f32")
    text = f"""func.func @main(%a: {unknown}, %b: {unknown}) -> {unknown} {{
      %sum = convir.add %a, %b : ({unknown}, {unknown}) -> {unknown}
      %y = convir.mul %sum, %a : ({unknown}, {unknown}) -> {unknown}
      return %y : {unknown}
    }}"""
    a, b = (filled(np.random.default_rng(1), shape, "f32") for shape in shapes)
    actual = np.empty(np.broadcast_shapes(*shapes), np.float32)
    interpreted(parse_module(read_source(text)).module)([a, b], [actual])
    assert_same(actual, (a + b) * a)
    assert_same(convir.compile(text, "interpreter")(a, b), (a + b) * a)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("width", [1, 4, 32])
def test_the_fused_int8_graph_has_numpys_bits(engine, width):
    inputs, expected = fused_int8(width)
    assert len(np.unique(expected)) == 128
    assert_same(convir.compile(FOUNDING / f"fused_int8x{width}.mlir", engine)(*inputs), expected)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("source", ["f64", "i32", "i64"])
def test_a_cast_to_bf16_rounds_once(engine, source):
    """By way of f32, these would become ties and go to the even neighbour."""
    x = np.array([2**24 + 2**16 + 1, -(2**30) - 3 * 2**22 + 1], DTYPES[source])
    own = tensor(x.shape, source)
    kernel = convir.compile(function([own], [("convir.cast %0", [own], "tensor<2xbf16>")]), engine)
    assert kernel(x).astype(float).tolist() == [2**24 + 2**17, -(2**30) - 2**23]


@pytest.mark.parametrize("engine", ENGINES)
def test_doubles_at_the_edges_of_bf16(engine):
    own = tensor((5,), "f64")
    kernel = convir.compile(function([own], [("convir.cast %0", [own], "tensor<5xbf16>")]), engine)
    edges = [1e39, -np.inf, 1e-60, 1 + 2**-8 + 2**-50, 1 + 3 * 2**-8 - 2**-50]
    rounded = kernel(np.array(edges)).astype(float).tolist()
    assert rounded == [np.inf, -np.inf, 0, 1 + 2**-7, 1 + 2**-7]
