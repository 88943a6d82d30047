"""`source FILE`, `wrap` and `compare`: the stages that run lowered loops under mlir-runner."""

import sys
from pathlib import Path

import numpy as np
from support.convolutions import Case, tensor
from support.fused_int8 import fused_int8

PADDED = {"strides": (2, 1), "padding": ((0, 1), (2, 1)), "bias": True}
CASES = [
    Case((6, 5), (3, 2), 4, 6, groups=2, dilations=(1, 2), **PADDED),
    Case((5, 5), (3, 3), 2, 3, batch=2, strides=(2, 2), padding="SAME_LOWER", input_element="bf16"),
    Case(
        (3, 4),
        (3, 3),
        4,
        2,
        groups=2,
        transposed=True,
        extra=(1, 0),
        filter_layout="IOHW",
        **PADDED,
    ),
    Case((3, 3), (4, 4), 2, 2, strides=(2, 2), transposed=True, padding="SAME", extra=(0, 1)),
    Case(
        (4, 4),
        (2, 2),
        2,
        2,
        input_element="ui8",
        input_zero_point=200,
        filter_zero_points=(3, 250),
        **PADDED,
    ),
    Case(
        (4,),
        (2,),
        2,
        2,
        batch=2,
        batch_groups=2,
        input_dilations=(2,),
        reversed=(1,),
        padding=((-1, 2),),
        layout="NCW",
        filter_layout="WIO",
        result_layout="WNC",
        input_element="f16",
        general=True,
    ),
]
ARRAYS = [*(case.arrays() for case in CASES), fused_int8(4)]
DYNAMIC = 1  # This case is lowered without its batch, height and width.


def source(int8_file):
    texts = [case.text() for case in CASES] + [Path(int8_file).read_text()]
    (_, element), weights, _ = CASES[DYNAMIC].types()
    unknown = (None, None, None)
    texts[DYNAMIC] = CASES[DYNAMIC].text(
        [((*unknown, 2), element), weights, ((*unknown, 3), element)]
    )
    for number, text in enumerate(texts):
        print(text.replace("@main", f"@case{number}"))


def wrap():
    """Adds a function that calls each case, and prints the bits of its result."""
    lowered = sys.stdin.read()
    top, body = [], []
    for number, (inputs, expected) in enumerate(ARRAYS):
        signature = lowered.split(f"@case{number}(")[1].split(")")[0]
        types = [argument.split(": ")[1] for argument in signature.split(", ")]
        names = [f"g{number}_{at}" for at in range(len(types))]
        for name, type_, array in zip(names, types, (*inputs, np.full_like(expected, 99))):
            element = type_.rstrip(">").split("x")[-1]
            static = tensor(array.shape, element).replace("tensor", "memref")
            top.append(f'memref.global @{name} : {static} = dense<"0x{array.tobytes().hex()}">')
            body.append(f"%s{name} = memref.get_global @{name} : {static}")
            body.append(f"%{name} = memref.cast %s{name} : {static} to {type_}")
        flat, bits = f"memref<{expected.size}x{element}>", f"i{expected.itemsize * 8}"
        body.append(f"""
            func.call @case{number}(%{", %".join(names)}) : ({", ".join(types)}) -> ()
            %flat{number} = memref.reinterpret_cast %s{name} to offset: [0],
                sizes: [{expected.size}], strides: [1] : {static} to {flat}
            affine.for %i = 0 to {expected.size} {{
              %value = memref.load %flat{number}[%i] : {flat}
              %bits = arith.bitcast %value : {element} to {bits}
              vector.print %bits : {bits}
            }}""")
    print(
        lowered.rstrip().removesuffix("}"),
        *top,
        "func.func @entry() {",
        *body,
        "return }}",
        sep="\n",
    )


def compare():
    printed = [int(line) for line in sys.stdin]
    for _, expected in ARRAYS:
        bits, printed = printed[: expected.size], printed[expected.size :]
        actual = np.array(bits, f"i{expected.itemsize}").view(expected.dtype)
        np.testing.assert_array_equal(actual.astype(float), expected.ravel().astype(float))
    assert not printed


{"source": source, "wrap": wrap, "compare": compare}[sys.argv[1]](*sys.argv[2:])
