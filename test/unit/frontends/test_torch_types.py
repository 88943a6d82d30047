"""The types that the rows of `torch.aten` give, against PyTorch on calls drawn from its schemas."""

import random
import re

import pytest
from support.torch_ops import Tensor, aten_function

import convir
from convir.frontends.torch.table import OPS

DTYPES = {"i1": "bool", "ui8": "uint8", "si8": "int8", "si16": "int16", "si32": "int32"}
DTYPES |= {"si64": "int64", "f16": "float16", "bf16": "bfloat16", "f32": "float32"}
DTYPES |= {"f64": "float64", "complex<f32>": "complex64", "complex<f64>": "complex128"}
ELEMENTS = {f"torch.{dtype}": element for element, dtype in DTYPES.items()}
SHAPES = [(), (0,), (1,), (2,), (2, 2), (3, 1), (3, 2), (2, 2, 2), (1, 2, 3), (1, 2, 3, 2)]
X = Tensor((1, 6, 4))


def drawn(argument, generator, like):
    kind = str(argument.real_type)
    if kind.startswith("Optional["):
        kind = kind[len("Optional[") : -1]
        if generator.random() < 0.5 or kind in ("Device", "Generator", "Layout", "MemoryFormat"):
            return None
    shape = generator.choice([like.shape, generator.choice(SHAPES), like.shape[1:2]])
    element = generator.choice([like.element, like.element, generator.choice(list(DTYPES))])
    named = {"index": "si64", "indices": "si64", "mask": "i1", "condition": "i1"}
    choices = {
        "Tensor": [Tensor(shape, named.get(argument.name, element))],
        "int": [1, 2] if re.search("group|factor", argument.name) else [-1, 0, 1, 1, 2],
        "List[int]": [[], [0], [-1], [1], [2, 2], [1, 0], [2, -1], [1, 1, 0, 2]],
        "number": [1, 2, 0.5],
        "float": [0.5],
        "bool": [False, True],
        "ScalarType": [3, 4, 5, 6, 11],
        "str": ["floor", "tanh", "constant"],
    }
    if argument.name in ("repeats", "dims") and kind == "List[int]":
        return generator.choice([[], [0], [1], [1, 0], [2, 1, 0], [1, 1, 2, 2]])
    return generator.choice(choices.get(kind, [None]))


def pytorch_results(torch, op, operands):
    values = [
        torch.zeros(own.shape, dtype=getattr(torch, DTYPES[own.element]))
        if isinstance(own, Tensor)
        else own
        for own in operands
    ]
    try:
        results = op(**{named.name: value for named, value in zip(op._schema.arguments, values)})
    except (RuntimeError, IndexError, ValueError, TypeError):
        return None
    results = results if isinstance(results, tuple) else (results,)
    if all(isinstance(own, torch.Tensor) and str(own.dtype) in ELEMENTS for own in results):
        return [Tensor(tuple(own.shape), ELEMENTS[str(own.dtype)]) for own in results]
    return None


def right_calls(torch, seed, count):
    for name, row in OPS.items():
        packet, _, overload = name.removeprefix("torch.aten.").partition(".")
        op = getattr(getattr(torch.ops.aten, packet, None), overload or "default", None)
        # PyTorch checks the operands of these too little, and may crash.
        if (
            op is None
            or row.window
            or re.search("(batch|group|instance)_norm|quantize|interpolate|Device|pad.d_back", name)
        ):
            continue
        if any(str(result.type) != "Tensor" for result in op._schema.returns):
            continue
        generator = random.Random(f"{seed} {name}")
        for _ in range(count):
            element = generator.choice(["f32", generator.choice(list(DTYPES))])
            like = Tensor(generator.choice(SHAPES), element)
            operands = [drawn(argument, generator, like) for argument in op._schema.arguments]
            if operands and (results := pytorch_results(torch, op, operands)):
                yield name.removeprefix("torch.aten."), operands, results


@pytest.mark.filterwarnings("ignore")
def test_what_pytorch_computes_is_no_fault():
    calls = list(right_calls(pytest.importorskip("torch"), 0, 4))
    assert len(calls) > 500
    for name, operands, results in calls:
        text = aten_function(name, operands, *results)
        assert convir.check(text).ok, text


def codes(text):
    return [found.code for found in convir.check(text).diagnostics]


@pytest.mark.parametrize(
    ("name", "operands", "right", "wrong"),
    [
        ("relu", [X], "f32", "f16"),
        ("add.Tensor", [X, X, 1], "f32", "f64"),
        ("add.Tensor", [X, Tensor((4,), "f64"), 1], "f64", "f16"),
        ("add.Tensor", [X, Tensor((4,), "bf16"), 1], "bf16", "f16"),
        ("add.Scalar", [Tensor(X.shape, "si16"), 1, 1], "si32", "si8"),
        ("add_.Tensor", [X, Tensor((4,), "f64"), 1], "f32", "f64"),
        ("gt.Scalar", [X, 0], "i1", "f32"),
        ("where.self", [Tensor((4,), "i1"), X, X], "f32", "i1"),
        ("to.dtype", [X, 5, False, False, None], "f16", "f32"),
        ("zeros_like", [X, 4, None, None, None, None], "si64", "f32"),
        ("softmax.int", [X, 1, None], "f32", "f16"),
        ("view_copy", [X, [1, 6, 4]], "f32", "f16"),
    ],
)
def test_elements(name, operands, right, wrong):
    assert codes(aten_function(name, operands, Tensor(X.shape, right))) == []
    assert codes(aten_function(name, operands, Tensor(X.shape, wrong))) == ["element-type"]


@pytest.mark.parametrize(
    ("name", "operands", "shape"),
    [
        ("select.int", [Tensor((4,)), 0, 2], (1,)),
        ("index_select", [Tensor((4,)), 0, Tensor((), "si64")], ()),
        ("sum", [X, None], (1,)),
    ],
)
def test_a_lone_number_may_have_any_rank(name, operands, shape):
    assert codes(aten_function(name, operands, Tensor(shape))) == []
    assert codes(aten_function(name, operands, Tensor((2,)))) == ["result-shape"]


def unpacked(name, operands, shapes):
    *lines, _, _ = aten_function(name, operands, "!torch.list<vtensor>").splitlines()
    types = ", ".join(str(Tensor(shape)) for shape in shapes)
    unpack = f"%p:{len(shapes)} = torch.prim.ListUnpack %result0 : !torch.list<vtensor> -> {types}"
    return "\n".join([*lines, unpack, "}"])


@pytest.mark.parametrize(
    ("name", "operands", "shapes"),
    [
        ("chunk", [X, 4, 1], [(1, 2, 4)] * 3),
        ("split.Tensor", [X, 3, -1], [(1, 6, 3), (1, 6, 1)]),
        ("split_with_sizes", [X, [1, 5], 1], [(1, 1, 4), (1, 5, 4)]),
        ("unbind.int", [X, 2], [(1, 6)] * 4),
    ],
)
def test_the_pieces_of_a_split(name, operands, shapes):
    assert codes(unpacked(name, operands, shapes)) == []
    assert codes(unpacked(name, operands, [*shapes[:-1], (1, 7, 4)])) == ["result-shape"]
    assert codes(unpacked(name, operands, [*shapes, shapes[-1]])) == ["operand-shape"]


def test_a_split_that_does_not_add_up_is_reported_once():
    report = convir.check(unpacked("split_with_sizes", [X, [1, 4], 1], [(1, 1, 4), (1, 4, 4)]))
    assert [found.message for found in report.diagnostics] == [
        "'torch.aten.split_with_sizes' cuts 5 from axis 1 of 1x6x4"
    ]
