"""Which earlier op is named where two sizes do not meet. The arithmetic is worked in each case."""

import random

import pytest
from onnx import parser
from support.parted_networks import DIALECTS, SLIPS, planted, written

import convir

CONSTANTS = """
    float[4] twice = {1, 1, 2, 2}, float[4] thrice = {1, 1, 3, 3},
    float[4] fourfold = {1, 1, 4, 4}, int64[4] to32 = {1, 4, 32, 32},
    int64[4] factors = {1, 1, 2, 2}, int64[1] two = {2}, int64[1] four = {4}, int64[1] back = {-2},
    int64[2] rows = {-1, 900}, int64[3] tokens = {1, 4, -1}, int64[4] zeros = {0, 0, 0, 0},
    int64[8] around = {0, 0, 1, 1, 0, 0, 1, 1}
"""
POOL = "MaxPool<kernel_shape = [2, 2], strides = [2, 2]>"
SAME = "Conv<pads = [1, 1, 1, 1]>"
HALVE = "Conv<pads = [1, 1, 1, 1], strides = [2, 2]>"
ROUNDS_49 = "the heights part at 'p': (49 - kernel 2) / stride 2 + 1 rounds 24.5 down to 24"


def blamed(size, body, other=(1,)):
    """The messages for the one fault of a graph on `x`, whose nodes go by their results."""
    height, width = (size, size) if isinstance(size, int) else size
    model = parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21, "acme" : 1]>
        main (float[1, 4, {height}, {width}] x, float[4, 4, 3, 3] w, float{list(other)} other)
            => (float[] y) <{CONSTANTS}> {{ {body.replace(";", " ")} }}""")
    (fault,) = convir.check(model).diagnostics
    assert all(f"'{blame.node}'" in blame.message for blame in fault.blame)
    return [blame.message for blame in fault.blame]


@pytest.mark.parametrize(
    "upwards",
    [
        'u = Resize(p, "", twice)',
        's = Shape(p); m = Mul(s, factors); u = Resize(p, "", "", m)',
        "t = Transpose<perm = [0, 3, 2, 1]>(p); b = Transpose<perm = [0, 3, 2, 1]>(t); "
        'u = Resize(b, "", twice)',
        's = Shape(p); t = Reshape(p, tokens); b = Reshape(t, s); u = Resize(b, "", twice)',
        "c = Concat<axis = 1>(p, p, p, p); u = DepthToSpace<blocksize = 2>(c)",
        "u = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1], output_padding = [1, 1]>(p, w)",
        'e = Pad(p, around); c = Conv(e, w); r = Add(c, p); u = Resize(r, "", twice)',
    ],
)
def test_the_pool_that_rounded_is_found_however_the_size_comes_back(upwards):
    assert blamed(49, f"p = {POOL}(x); {upwards}; y = Concat<axis = 1>(u, x)") == [ROUNDS_49]


@pytest.mark.parametrize(
    ("size", "body", "message"),
    [
        (
            8,
            f"a = {SAME}(x, w); b = Conv(a, w); c = {SAME}(b, w); y = Add(c, x)",
            "the heights part at 'b': (8 - kernel 3) / stride 1 + 1 = 6, with no padding to keep 8",
        ),
        (
            8,
            f"a = {HALVE}(x, w); b = {SAME}(a, w); y = Add(x, b)",
            "the heights part at 'a': (8 + top 1 + bottom 1 - kernel 3) / stride 2 + 1 = 4, and "
            "nothing makes up for this stride",
        ),
        (
            8,
            f"a = {HALVE}(x, w); u = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1]>(a, w);"
            "y = Add(u, x)",
            "the heights part at 'u': (4 - 1) * stride 2 + kernel 3 - top 1 - bottom 1 = 7, and "
            "lacks the output padding of 1 that gives 4 * 2",
        ),
        (
            (8, 9),
            f'a = {HALVE}(x, w); u = Resize(a, "", twice); y = Mul(u, x)',
            "the widths part at 'a': (9 + left 1 + right 1 - kernel 3) / stride 2 + 1 = 5, which "
            "rounds 9 / 2 = 4.5 up to 5",
        ),
        (49, f"p = {POOL}(x); a = {HALVE}(x, w); y = Add(a, p)", ROUNDS_49),
        (
            40,
            f'p = {POOL}(x); u = Resize(p, "", "", to32); y = Add(u, x)',
            "the heights part at 'u': it asks for 32 from 20, whatever size it is given",
        ),
        (
            8,
            f'p = {POOL}(x); u = Resize(p, "", thrice); y = Add(u, x)',
            "the heights part at 'u': 4 * scale 3 = 12, where a scale of 2 would give 8",
        ),
        (
            9,
            "s = Slice(x, two, back, two); y = Add(s, x)",
            "the sizes on axis 2 part at 's': it takes 5 of 9, from 2",
        ),
        (
            8,
            f"e = Pad(x, around); a = {SAME}(e, w); y = Add(a, x)",
            "the heights part at 'e': 8 + 1 before + 1 after = 10",
        ),
        (
            (6, 8),
            "t = Transpose<perm = [0, 1, 3, 2]>(x); r = Relu(t); y = Add(r, x)",
            "the axes part at 't': it turns 1x4x6x8 into 1x4x8x6",
        ),
        (
            (9, 8),
            's = Shape(x); d = Div(s, factors); h = Resize(x, "", "", d);'
            'u = Resize(h, "", twice); y = Add(u, x)',
            "the sizes on axis 2 part at 'd': 9 / 2 rounds 4.5 down to 4",
        ),
        (
            30,
            f"a = Conv(x, w); p = {POOL}(a); y = Reshape(p, rows)",
            "the heights may part at 'a': (30 - kernel 3) / stride 1 + 1 = 28, with no padding to "
            "keep 30",
        ),
    ],
)
def test_the_first_blame_has_its_arithmetic(size, body, message):
    assert blamed(size, body)[0] == message


def test_each_of_several_roundings_is_named():
    body = f'p = {POOL}(x); q = {POOL}(p); u = Resize(q, "", fourfold); y = Add(u, x)'
    assert [message.partition(":")[0] for message in blamed(51, body)] == [
        "the heights part at 'p'",
        "the heights also part at 'q'",
    ]


def test_a_product_is_traced_through_the_flattened_axes():
    (message,) = blamed(31, f"p = {POOL}(x); f = Flatten(p); y = MatMul(f, other)", (1024, 3))
    assert message.startswith("the heights may part at 'p': (31 - kernel 2)")


def test_an_op_before_the_fork_that_changes_both_branches_alike_is_spared():
    body = f'a = Conv(x, w); p = {POOL}(a); u = Resize(p, "", twice); y = Add(u, a)'
    assert blamed(51, body) == [ROUNDS_49]


def test_a_pad_that_makes_up_for_a_rounding_ends_it():
    body = f"""
        q = {POOL}(x); v = Resize(q, "", twice); s = Shape(x); t = Shape(v); d = Sub(s, t);
        amounts = Concat<axis = 0>(zeros, d); e = Pad(v, amounts);
        p = {POOL}(e); u = Resize(p, "", twice); y = Add(u, x)"""
    assert blamed(49, body) == [ROUNDS_49]


@pytest.mark.parametrize(
    ("size", "body", "other"),
    [
        (16, f"a = {SAME}(x, w); y = Add(a, other)", (1, 4, 8, 8)),
        (21, f"p = {POOL}(x); y = Add(p, other)", (1, 4, 14, 14)),
        (16, "a = Conv(x, w); y = Add(a, other)", (1, 4, 15, 15)),
        (21, f"p = {POOL}(x); y = Add(p, other)", (1, 3, 10, 10)),
        (64, f"p = {POOL}(x); f = Flatten(p); y = MatMul(f, other)", (1024, 3)),
        # With its padding the convolution would no longer fit the first sum.
        (16, "a = Conv(x, w); s = Add(a, other); y = Add(s, x)", (1, 4, 14, 14)),
    ],
)
def test_nothing_is_blamed_where_no_slip_explains_the_sizes(size, body, other):
    assert blamed(size, body, other) == []


def tensor(size):
    return f"tensor<1x4x{size}x{size}xf32>"


def unary(name, result, operand, before, after, attributes=""):
    types = f"({tensor(before)}) -> {tensor(after)}"
    return f'%{result} = "{name}"(%{operand}) {{{attributes}}} : {types}\n'


def pool(result):
    window = "kernel_shape = [2, 2], strides = [2, 2]"
    return unary("onnx.MaxPoolSingleOut", result, "x", 49, 24, window)


def checked(*ops):
    return convir.check(f"func.func @main(%x: {tensor(49)}) {{\n{''.join(ops)}return\n}}")


def add(result, operand, size):
    types = f"({tensor(size)}, {tensor(49)}) -> {tensor(49)}"
    return f'%{result} = "onnx.Add"(%{operand}, %x) : {types}\n'


def test_what_passes_through_an_unknown_resize_is_a_guess():
    report = checked(pool("p"), unary("acme.grow", "u", "p", 24, 48), add("y", "u", 48))
    (blame,) = report.diagnostics[0].blame
    assert blame[:4] == ("onnx.MaxPoolSingleOut", 2, 6, None)
    assert blame.message.startswith("the heights may part at 'onnx.MaxPoolSingleOut' on line 2: ")


def test_pixels_that_are_stored_flat_are_traced_to_their_axes():
    (fault,) = convir.check("""
        func.func @main(%x: tensor<1x1x42x3xf32>) {
          %c = "ttnn.conv2d"(%x, %w, %device) <{
            batch_size = 1 : i32, groups = 1 : i32, in_channels = 3 : i32, out_channels = 3 : i32,
            input_height = 6 : i32, input_width = 7 : i32, kernel_size = array<i32: 3, 3>,
            stride = array<i32: 1, 1>, dilation = array<i32: 1, 1>, padding = array<i32: 0, 0>
          }> : (tensor<1x1x42x3xf32>, tensor<3x3x3x3xf32>, !ttnn.device) -> tensor<1x1x20x3xf32>
          %y = "ttnn.add"(%c, %x)
            : (tensor<1x1x20x3xf32>, tensor<1x1x42x3xf32>) -> tensor<1x1x42x3xf32>
          return
        }""").diagnostics
    assert fault.blame[0].message.endswith("+ 1 = 4, with no padding to keep 6")


def test_a_dynamic_batch_does_not_end_the_trace_at_a_reshape():
    (fault,) = convir.check(
        parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 21]>
        main (float[N, 4, 49, 49] x) => (float[] y) {{
            p = {POOL}(x)  u = DepthToSpace<blocksize = 2>(p)  y = Add(u, x)
        }}""")
    ).diagnostics
    assert [blame.message for blame in fault.blame] == [ROUNDS_49]


def test_a_chain_longer_than_the_stack_is_followed():
    chain = (unary("onnx.Relu", f"v{at + 1}", f"v{at}", 24, 24) for at in range(2000))
    report = checked(
        pool("v0"), *chain, unary("acme.grow", "u", "v2000", 24, 48), add("y", "u", 48)
    )
    assert [blame.line for blame in report.diagnostics[0].blame] == [2]


def test_equal_faults_each_blame_their_own_op_up_to_the_limit():
    report = checked(
        *(
            pool(f"p{n}") + unary("acme.grow", f"u{n}", f"p{n}", 24, 48) + add(f"y{n}", f"u{n}", 48)
            for n in range(102)
        )
    )
    lines = [[blame.line for blame in fault.blame] for fault in report.diagnostics]
    assert lines == [*([2 + 3 * n] for n in range(100)), [], []]


def test_a_value_that_depends_on_itself_is_no_trap():
    report = checked(unary("onnx.Relu", "a", "a", 48, 48), add("y", "a", 48))
    assert [fault.blame for fault in report.diagnostics] == [()]


def test_a_pass_log_blames_in_the_dump_that_has_the_fault():
    def dump(name, *ops):
        function = f"func.func @main(%x: {tensor(49)}) {{\n{''.join(ops)}return\n}}\n"
        return f"// -----// IR Dump After {name} //----- //\n{function}"

    ops = pool("p"), unary("acme.grow", "u", "p", 24, 48), add("y", "u", 48)
    (fault,) = convir.check(dump("A", ops[0]) + dump("B", *ops) + dump("C", *ops)).diagnostics
    assert (fault.first_bad_pass, [blame.line for blame in fault.blame]) == ("B", [8])


@pytest.mark.parametrize("slip", SLIPS)
def test_the_planted_slip_is_blamed_first(slip):
    rng = random.Random(slip)
    for dialect in DIALECTS:
        _, layers, right = planted(slip, rng)
        source, places = written(layers, dialect)
        (fault,) = convir.check(source).diagnostics
        first = fault.blame[0]
        assert places[first.node or first.line] in right, (dialect, first.message)
