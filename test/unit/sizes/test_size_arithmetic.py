"""What the ops on sizes give. The signs tell the ways of rounding apart."""

import pytest

from convir.checking.source import read_source
from convir.checking.walk import Walk

INDICES = "%n = index.constant -7\n%a = index.constant 7\n%b = index.constant 2"
SHAPES = "\n".join(
    f"%{n} = tosa.const_shape {{values = dense<{data}> : tensor<2xindex>}} : () -> !tosa.shape<2>"
    for n, data in (("a", [7, 4]), ("b", [2, 5]))
)
NUMBERS = "%i = torch.constant.int 3\n%f = torch.constant.float -2.5\n%t = torch.constant.bool true"


def numbers(text):
    *_, last = read_source(f"module {{\n{text}\n}}").walk()
    return list(Walk(None).numbers_of(last.results[0]) or [None])


@pytest.mark.parametrize(
    "op, expected",
    {
        "index.divs %n, %b": -3,
        "index.floordivs %n, %b": -4,
        "index.ceildivs %n, %b": -3,
        "index.ceildivs %a, %b": 4,
        "index.rems %n, %b": -1,
        "index.maxs %n, %b": 2,
        "index.mins %n, %b": -7,
        "index.divu %a, %b": 3,
        "index.ceildivu %a, %b": 4,
        "index.remu %a, %b": 1,
        "index.maxu %a, %b": 7,
        "index.minu %a, %b": 2,
        "index.minu %n, %b": None,
        "index.castu %a : index to i64": 7,
        "arith.index_castui %a : index to i64": 7,
        "affine.linearize_index [%a, %b] by (9, 5) : index": 37,
    }.items(),
)
def test_indices(op, expected):
    assert numbers(f"{INDICES}\n%r = {op}") == [expected]


@pytest.mark.parametrize(
    "name, expected",
    {
        "add": [9, 9],
        "sub": [5, -1],
        "mul": [14, 20],
        "max": [7, 5],
        "min": [2, 4],
        "div_floor": [3, 0],
        "div_ceil": [4, 1],
        "mod": [1, 4],
    }.items(),
)
def test_tosas_shapes(name, expected):
    types = "(!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>"
    assert numbers(f"{SHAPES}\n%r = tosa.{name}_shape %a, %b : {types}") == expected


@pytest.mark.parametrize(
    "op, expected",
    {
        "add.float_int %f, %i : !torch.float, !torch.int -> !torch.float": 0.5,
        "mul.float_int %f, %i : !torch.float, !torch.int -> !torch.float": -7.5,
        "mul.int_float %i, %f : !torch.int, !torch.float -> !torch.float": -7.5,
        "Int.float %f : !torch.float -> !torch.int": -2,
        "Int.Scalar %f : !torch.float -> !torch.int": -2,
        "Int.bool %t : !torch.bool -> !torch.int": 1,
        "Float.Scalar %i : !torch.int -> !torch.float": 3,
        "Bool.int %i : !torch.int -> !torch.bool": 1,
        "__not__ %t : !torch.bool -> !torch.bool": 0,
        "__or__.bool %t, %t : !torch.bool, !torch.bool -> !torch.bool": 1,
    }.items(),
)
def test_pythons_numbers(op, expected):
    assert numbers(f"{NUMBERS}\n%r = torch.aten.{op}") == [expected]
