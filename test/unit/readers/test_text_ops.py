import pytest
from support.mlir_text import CASES

from convir.checking.source import read_source
from convir.frontends.builtin.lists import DYNAMIC
from convir.readers.protocol import Opaque

SYNTAX = CASES.parent / "lit/check/Inputs/syntax.mlir"


def named(module, name):
    return [op for op in module.walk() if op.name == name]


def only(text):
    (op,) = read_source(text).walk()
    return op


def spelt(op, span):
    return op.module.text.string(*span)


def test_ops_are_found_wherever_the_lines_break():
    module = read_source(SYNTAX)
    one_line = named(module, "func.func")[1]
    names = ["linalg.conv_2d", "cf.br", "linalg.conv_2d", "func.return"]
    assert [op.name for op in one_line.body] == names
    (conv,) = named(module, "linalg.conv_2d_nhwc_hwcf")
    assert [type_.shape for type_ in conv.operand_types] == [
        (1, 8, 8, 3),
        (3, 3, 3, 4),
        (1, 3, 3, 4),
    ]
    assert list(conv.attributes["strides"].numbers()) == [2]
    assert conv.position[:4] == (15, 7, None, "features.0 at model.py:12:7")


def test_names_resolve_within_their_regions():
    module = read_source(SYNTAX)
    (call,) = named(module, "func.call")
    total, inner = named(module, "arith.addi")
    assert list(total.operands) == list(call.results)
    assert [user.name for user in total.results[0].users] == ["arith.addi", "arith.muli", "scf.for"]
    assert inner.results[0].users == []
    assert call.operands[0] is call.parent.arguments[2]
    assert call.attributes["callee"] == "a.conv2d"
    assert list(named(module, "memref.get_global")[0].results[0].constant.numbers()) == [1, 2]


def test_each_part_of_a_split_file_has_its_own_names():
    part = '!t = tensor<{0}xi8>\n%c = arith.constant {0} : i8\n"a.use"(%c) : (!t) -> () loc(#l)\n'
    part += '#l = loc("part{0}")\n'
    uses = named(read_source("// -----\n".join(map(part.format, (1, 2, 3)))), "a.use")
    assert [
        (op.operand_types[0].shape, op.operands[0].constant, op.position.origin) for op in uses
    ] == [((n,), n, f"part{n}") for n in (1, 2, 3)]


def test_braces_that_hold_neither_ops_nor_attributes():
    text = """module {
      stream.cmd.dispatch @a::@b {
        ro %x[%c0 for %n] : !stream.resource<external>{%n}
      }
      %t = stream.timepoint.await %a => (%b => %c) : i8
      llvm.invoke @f() to ^next unwind ^other : () -> ()
      pdl.operation "tosa.conv2d"(%x : !pdl.value)
      "vm.import"() {vm.yield} : () -> ()
    }"""
    module = read_source(text)
    assert [name.split(".")[0] for name in module.outline.names] == [
        *("builtin", "stream", "stream", "llvm", "pdl", "vm")
    ]
    assert not module.outline.faults


def test_empty_attributes_are_no_body():
    text = "module attributes {} { func.func @f(%x: i8) attributes {} { return %x : i8 }"
    text += " module {} }"
    outer, function, end, inner = read_source(text).walk()
    assert (outer.body, list(end.operands)) == ([function, inner], function.arguments)


def test_modules_in_a_row_keep_their_own_locations():
    part = 'module {{ "a.use"() : () -> () loc(#loc1) }}\n#loc1 = loc("part{0}")\n'
    uses = named(read_source(part.format(1) + part.format(2)), "a.use")
    assert [op.position.origin for op in uses] == ["part1", "part2"]


def test_a_function_does_not_see_the_values_outside_it():
    text = '%c = arith.constant 1 : i8\nfunc.func @f() {\n "a.use"(%c) : (i8) -> ()\n}'
    (use,) = named(read_source(text), "a.use")
    assert use.operands[0].producer is None


@pytest.mark.parametrize(
    "attributes", ["{stride = array<i64: 1, 2>, acc_type = f32}", "stride([1, 2]) acc_type(f32)"]
)
def test_both_syntaxes_of_tosa(attributes):
    op = only(
        f"%y = tosa.conv2d %x, %w {attributes} : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>"
    )
    assert (op.attributes["stride"], op.attributes["acc_type"].element) == ([1, 2], "f32")
    assert "1, 2" in spelt(op, op.attribute_span("stride"))
    assert [spelt(op, span) for span in op.operand_type_spans] == ["tensor<1xf32>", "tensor<2xf32>"]


def test_stablehlo_takes_its_generic_names():
    op = only("""%y = mhlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
        window = {stride = [2], pad = [[1, -1]], reverse = [true]} {feature_group_count = 1 : i64}
        : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>""")
    assert dict(op.attributes) == {
        "dimension_numbers": Opaque("mhlo.conv", "[b, 0, f]x[0, i, o]->[b, 0, f]"),
        "window_strides": [2],
        "padding": [[1, -1]],
        "window_reversal": [True],
        "feature_group_count": 1,
    }


def test_a_pad_may_mix_numbers_and_operands():
    pad = next(
        read_source("""%p = tensor.pad %x low[0, %n] high[1, 2] {
        ^bb0(%i: index, %j: index): tensor.yield %zero : f32
        } : tensor<2x2xf32> to tensor<3x?xf32>""").walk()
    )
    assert (pad.attributes["static_low"], pad.attributes["static_high"]) == ([0, DYNAMIC], [1, 2])
    assert [value.name for value in pad.operands] == ["%x", "%n"]
    assert pad.result_types[0].shape == (3, None)


@pytest.mark.parametrize(
    "text",
    [
        '%y = torch.operator "onnx.Conv"(%x) {torch.onnx.group = 2 : si64} : (none) -> none',
        '%y = "torch.operator"(%x) <{name = "onnx.Conv"}> {torch.onnx.group = 2} : (none) -> none',
        '%y, %control = tf_executor.island wraps "onnx.Conv"(%x) {group = 2} : (none) -> none',
    ],
)
def test_a_wrapped_op_is_that_op(text):
    op = only(text)
    assert (op.name, op.attributes["group"], len(op.results)) == ("onnx.Conv", 2, 1)


def test_torch_constants():
    module = read_source(
        """
        %int-1 = torch.constant.int -1
        %inf = torch.constant.float 0x7FF0000000000000
        %same = torch.constant.str "same"
        %false = torch.constant.bool false
        %list = torch.prim.ListConstruct %int-1, %inf, %same, %false : (a.b) -> !torch.list<any>
    """.replace("a.b", "!torch.int, !torch.float, !torch.str, !torch.bool")
    )
    (items,) = named(module, "torch.prim.ListConstruct")
    assert [value.constant for value in items.operands] == [-1, float("inf"), "same", False]


def test_the_result_of_an_unknown_syntax_is_not_guessed():
    assert only("%size = acme.dim %x, %axis : tensor<?xf32>").results[0].type is None


def test_an_op_knows_the_aliases_and_resources_that_it_needs():
    op = only("""!e = f32
        !unused = i8
        !t = tensor<1x!e>
        %c = arith.constant dense_resource<w> : !t  // !unused
        {-# dialect_resources: { builtin: { v: "0x00", w: "0x0400000000000000" } } #-}""")
    aliases, resources = op.dependencies()
    assert [spelt(op, alias.span) for alias in aliases] == ["!e = f32", "!t = tensor<1x!e>"]
    assert [resource.name for resource in resources] == ["w"]
    assert spelt(op, op.span) == "%c = arith.constant dense_resource<w> : !t"


def test_the_origin_is_the_users_own_line():
    op = only(""""a.b"() : () -> () loc(callsite("Conv2D:"("/site-packages/nn.py":5:1) at #caller))
        #caller = loc(fused<"meta">["block1/conv", "train.py":20:0 to :9])""")
    assert op.position.origin == "block1/conv at train.py:20"
