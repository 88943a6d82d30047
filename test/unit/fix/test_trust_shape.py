"""Edits of attributes and constant operands. `«old|new»` marks what must change in a case."""

import re
from pathlib import Path

import pytest
from support.fixing import RefusedError, fixed
from support.planted_faults import faults, mlir
from support.upstream_tools import MLIR_OPT, needs_mlir, refusals

import convir
from convir.diagnostics.catalog.entry import one_op

ROOT = Path(__file__).parents[3]
CASES = ROOT / "test/cases"

HLO = "batch_group_count = 1 : i64, feature_group_count = 1 : i64"
HLO_NUMBERS = "dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>"
OWN = 'layout = "NHWC", filter_layout = "OIHW"'
TTIR = "dilation = 1 : i32, groups = 1 : i32"
TTIR_LAYOUT = (
    "convolution_layout = #ttir<convolution_layout input_batch = 0, input_feature = 1, "
    "input_spatial_dimensions = 2x3, kernel_output_feature = «0|3», kernel_input_feature = «1|2», "
    "kernel_spatial_dimensions = «2x3|0x1», output_batch = 0, output_feature = 1, "
    "output_spatial_dimensions = 2x3>"
)
TORCH_TYPES = (
    "!torch.vtensor<[1,4,8,8],f32>, !torch.vtensor<[4,4,2,2],f32>, !torch.none, !torch.list<int>, "
    "!torch.list<int>, !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int"
)
LIST = "(!torch.int, !torch.int) -> !torch.list<int>"

EDITS = {
    "an attribute is added without a dictionary": one_op(
        "onnx.Conv", "", "1x12x8x8", "8x3x3x3", "1x8x6x6"
    ).replace("%w)\n", "%w)«| {group = 4 : si64}»\n"),
    "an attribute is removed": one_op(
        "onnx.Conv", '«pads = [1, 1, 1, 1], |»auto_pad = "VALID"', "1x3x8x8", "8x3x3x3", "1x8x6x6"
    ),
    "a pool gets its ceil_mode": one_op(
        "onnx.MaxPool",
        "kernel_shape = [4, 4], strides = [2, 2]«|, ceil_mode = 1 : si64»",
        *("1x3x9x11", "1x3x4x5"),
    ),
    "odd spacing and comments stay": one_op(
        "onnx.Conv",
        "pads = [ 1,«1|2» , // top 7\n «2|1»,0x2 ]",
        *("1x3x10x12", "4x3x3x3", "1x4x10x14"),
    ),
    "an alias is not changed for others": "#pads = [1, 1, 2, 2]\n"
    + one_op("onnx.Conv", "pads = «#pads|[1, 2, 1, 2]»", "1x3x10x12", "4x3x3x3", "1x4x10x14"),
    "a scalar becomes a list": one_op(
        "ttir.conv2d",
        f"{TTIR}, padding = 0 : i32, stride = «1 : i32|array<i32: 1, 2>»",
        *("1x8x41x3", "4x3x3x3", "1x6x20x4"),
    ),
    "a splat becomes a table": one_op(
        "stablehlo.convolution",
        f"{HLO}, {HLO_NUMBERS}, padding = dense<«0|[[0, 1], [0, 1]]»> : tensor<2x2xi64>",
        *("1x8x9x3", "3x3x3x4", "1x7x8x4"),
    ),
    "an old spelling gets a dense attribute": one_op(
        "stablehlo.convolution",
        f"{HLO}, {HLO_NUMBERS}, rhs_dilation = dense<1> : tensor<2xi64>"
        "«|, window_strides = dense<[2, 2]> : tensor<2xi64>»",
        *("1x21x31x3", "3x3x3x4", "1x10x15x4"),
    ),
    "mhlo's new attribute is dense": one_op(
        "mhlo.convolution",
        f"{HLO}, {HLO_NUMBERS.replace('stablehlo', 'mhlo')}"
        "«|, window_strides = dense<[2, 2]> : tensor<2xi64>»",
        *("1x21x31x3", "3x3x3x4", "1x10x15x4"),
    ),
    "a window in custom syntax has its own words": f"""\
func.func @main(%x: tensor<1x21x31x3xf32>, %w: tensor<3x3x3x4xf32>) {{
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
    window = {{«|stride = [2, 2]»}} {{{HLO}}}
    : (tensor<1x21x31x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x10x15x4xf32>
  return
}}
""",
    "ONNX in torch-mlir has a prefix, and typed items": """\
func.func @main(%x: !torch.vtensor<[1,3,21,31],f32>, %w: !torch.vtensor<[4,3,3,3],f32>) {
  %y = torch.operator "onnx.Conv"(%x, %w)«| {torch.onnx.strides = [2 : si64, 2 : si64]}»
    : (!torch.vtensor<[1,3,21,31],f32>, !torch.vtensor<[4,3,3,3],f32>)
    -> !torch.vtensor<[1,4,10,15],f32>
  return
}
""",
    "tf's strides follow its data format": one_op(
        "tf.Conv2D",
        'padding = "VALID", strides = [1, 1, 2, 2]«|, data_format = "NCHW"»',
        *("1x3x21x31", "3x3x3x4", "1x4x10x15"),
    ),
    "ttir's axes": one_op(
        "ttir.conv2d",
        f"{TTIR}, padding = 0 : i32, stride = 1 : i32, channel_dim = «3|1» : i64, "
        "height_dim = «1|2» : i64, width_dim = «2|3» : i64«|, batch_dim = 0 : i64»",
        *("1x3x8x9", "4x3x3x3", "1x4x6x7"),
    ),
    "ttir's layout": one_op(
        "ttir.convolution",
        f"{HLO}, {TTIR_LAYOUT}, window_strides = array<i64: 1, 1>",
        *("1x3x8x8", "5x5x3x8", "1x8x4x4"),
    ),
    "our own padding": one_op(
        "convir.conv2d",
        f"{OWN}, padding = #convir.padding<top = 1, bottom = «2|1», left = «1|2», right = 2>",
        *("1x10x12x3", "4x3x3x3", "1x10x14x4"),
    ),
    "our own mode": one_op(
        "convir.conv2d", f'{OWN}«|, padding = "SAME"»', "1x10x12x3", "4x3x4x4", "1x10x12x4"
    ),
    "our own layout": one_op(
        "convir.conv2d", OWN.replace("OIHW", "«OIHW|HWIO»"), "1x8x8x3", "5x5x3x8", "1x4x4x8"
    ),
    "a listed bias is nested anew": """\
func.func @main(%x: tensor<1x4x4x1xf32>, %w: tensor<2x1x1x1xf32>) {
  %b = arith.constant dense<«[[[[1.5]], [[-2.0]]]]|[[[[1.5, -2.0]]]]»> : tensor<1x«2x1x1|1x1x2»xf32>
  %y = "ttir.conv2d"(%x, %w, %b) {dilation = 1 : i32, groups = 1 : i32, padding = 0 : i32,
    stride = 1 : i32} : (tensor<1x4x4x1xf32>, tensor<2x1x1x1xf32>, tensor<1x«2x1x1|1x1x2»xf32>)
    -> tensor<1x4x4x2xf32>
  return
}
""",
    "a shared constant is copied": """\
func.func @main(%x: tensor<1x4x5x3xf32>, %w: tensor<3x3x2x3xf32>) -> tensor<4xi32> {
  «|%input_sizes = "tf.Const"() <{value = dense<[1, 9, 11, 2]> : tensor<4xi32>}>
    : () -> tensor<4xi32>
  »%0 = "tf.Const"() <{value = dense<[1, 10, 12, 2]> : tensor<4xi32>}>
    : () -> tensor<4xi32>
  %1 = "tf.Conv2DBackpropInput"(«%0|%input_sizes», %w, %x)
    <{padding = "VALID", strides = [1, 2, 2, 1]}>
    : (tensor<4xi32>, tensor<3x3x2x3xf32>, tensor<1x4x5x3xf32>) -> tensor<1x9x11x2xf32>
  return %0 : tensor<4xi32>
}
""",
    "torch's shared list stays": f"""\
func.func @main(%x: !torch.vtensor<[1,4,8,8],f32>, %w: !torch.vtensor<[4,4,2,2],f32>) {{
  %none = torch.constant.none
  %false = torch.constant.bool false
  %c0 = torch.constant.int 0
  %c1 = torch.constant.int 1
  %zeros = torch.prim.ListConstruct %c0, %c0 : {LIST}
  %ones = torch.prim.ListConstruct %c1, %c1 : {LIST}
  «|%int2 = torch.constant.int 2
  %stride = torch.prim.ListConstruct %int2, %int2 : {LIST}
  »%a = torch.aten.convolution %x, %w, %none, «%ones|%stride», %zeros, %ones, %false, %zeros, %c1
    : {TORCH_TYPES} -> !torch.vtensor<[1,4,4,4],f32>
  %b = torch.aten.convolution %x, %w, %none, %ones, %zeros, %ones, %false, %zeros, %c1
    : {TORCH_TYPES} -> !torch.vtensor<[1,4,7,7],f32>
  %own = torch.prim.ListConstruct «%c1, %c1|%int2, %int2» : {LIST}
  %c = torch.aten.convolution %x, %w, %none, %own, %zeros, %ones, %false, %zeros, %c1
    : {TORCH_TYPES} -> !torch.vtensor<[1,4,4,4],f32>
  return
}}
""",
    "torch's flag, in generic syntax": f"""\
func.func @main(%x: !torch.vtensor<[1,4,8,8],f32>, %w: !torch.vtensor<[4,4,2,2],f32>) {{
  %0 = "torch.constant.none"() : () -> !torch.none
  %1 = "torch.constant.bool"() <{{value = false}}> : () -> !torch.bool
  %2 = "torch.constant.int"() <{{value = 0 : i64}}> : () -> !torch.int
  %3 = "torch.constant.int"() <{{value = 1 : i64}}> : () -> !torch.int
  %4 = "torch.constant.int"() <{{value = 2 : i64}}> : () -> !torch.int
  %5 = "torch.prim.ListConstruct"(%2, %2) : {LIST}
  %6 = "torch.prim.ListConstruct"(%3, %3) : {LIST}
  %7 = "torch.prim.ListConstruct"(%4, %4) : {LIST}
  «|%true = "torch.constant.bool"() <{{value = true}}> : () -> !torch.bool
  »%8 = "torch.aten.convolution"(%x, %w, %0, %7, %5, %6, «%1|%true», %5, %3)
    : ({TORCH_TYPES}) -> !torch.vtensor<[1,4,16,16],f32>
  return
}}
""",
}


@pytest.mark.parametrize("name", EDITS)
def test_only_the_edit_changes(name):
    old, new = (re.sub("«(.*?)\\|(.*?)»", side, EDITS[name], flags=re.S) for side in (r"\1", r"\2"))
    assert old != new
    assert fixed(old, "shape") == new


REPORTS = """
    onnx_pads_with_auto_pad stablehlo_transposed_pad tf_nchw_data_as_nhwc tosa_avgpool_end_pad
    tosa_pad_order tosa_stride_not_exact ttir_bias_layout ttir_depthwise_transpose_weight
"""


@pytest.mark.parametrize("name", REPORTS.split())
def test_a_reported_fault_gets_its_real_repair(name):
    wrong, right = ((CASES / f"reports/{name}.{end}.mlir").read_text() for end in ("bad", "ok"))
    # The first line is a comment on the case.
    assert fixed(wrong, "shape").splitlines()[1:] == right.splitlines()[1:]


@pytest.mark.parametrize(
    "name", ["dwnet_stablehlo__layout", "encdec_linalg__padorder", "encdec_torch__padorder"]
)
def test_a_model_is_restored_byte_for_byte(name):
    original = CASES / "models" / f"{name.partition('__')[0]}.mlir"
    assert fixed((CASES / f"faults/{name}.mlir").read_bytes(), "shape") == original.read_bytes()


@pytest.fixture(scope="module")
def repairs():
    """For planted faults, the text before and after, where an edit was offered."""
    pairs = []
    for _, layer, declared in faults(180, seed=4):
        text = mlir(layer, declared)
        try:
            pairs.append((layer, text, fixed(text, "shape")))
        except RefusedError as refusal:
            assert re.search("rank alike|no known cause|no attribute that", str(refusal)), text
    return pairs


@pytest.mark.slow
def test_planted_faults_end_right_with_their_result_type(repairs):
    assert len(repairs) > 90
    for _, before, after in repairs:
        (old,), (new,) = convir.check(before).ops, convir.check(after).ops
        assert (new.status, new.declared) == ("ok", old.declared), after


@pytest.mark.slow
@needs_mlir
def test_mlir_accepts_the_results(repairs):
    texts = [after for layer, _, after in repairs if layer.dialect in ("tosa", "linalg")]
    assert refusals(MLIR_OPT, texts) == [None] * len(texts) != []


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("faults/unet_tosa__hm1", "no known cause explains that"),
        ("faults/dwnet_stablehlo__padorder", r"alike: padding = \[0, 1, 1, 1\].*\[1, 0, 1, 1\]"),
        ("faults/unet_tosa__layout", r"no attribute that could cure .*\[filter-layout\]"),
        ("reports/tosa_grouped_conv.bad", r"no attribute that could cure .*\[groups\]"),
    ],
)
def test_refusals(name, complaint):
    with pytest.raises(RefusedError, match=complaint):
        fixed((CASES / f"{name}.mlir").read_text(), "shape")


def test_same_and_the_amounts_that_it_stands_for_are_no_rivals():
    text = one_op("onnx.Conv", "strides = [1, 1]", "?x3x8x9", "4x3x3x3", "?x4x8x9")
    assert 'auto_pad = "SAME_UPPER"' in fixed(text, "shape")
    # At stride 2, SAME pads (0, 1) where half the window is (1, 1), and the values differ.
    strided = one_op("onnx.Conv", "strides = [2, 2]", "1x3x8x8", "4x3x5x5", "1x4x4x4")
    with pytest.raises(RefusedError, match="rank alike"):
        fixed(strided, "shape")


def test_one_fault_without_an_edit_stops_them_all():
    curable, other = (
        CASES / f"reports/{n}.bad.mlir" for n in ("tosa_pad_order", "torch_stride_zero")
    )
    with pytest.raises(RefusedError, match="has stride 0"):
        fixed(curable.read_text() + other.read_text().replace("@main", "@other"), "shape")


def test_a_described_op_is_edited_in_its_own_order():
    def text(border):
        attributes = f"step = [1, 1], border = {border}"
        return one_op("acme.conv2d", attributes, "1x10x12x3", "3x3x3x4", "1x10x14x4")

    options = "--ops", str(ROOT / "examples/custom_op/ops.toml")
    assert fixed(text([1, 1, 2, 2]), "shape", *options) == text([2, 2, 1, 1])


def test_a_described_group_count_is_a_number_whatever_its_name():
    shapes = "1x8x8x12", "3x3x3x8", "1x6x6x8"
    text = one_op("acme.conv2d", "step = [1, 1], border = [0, 0, 0, 0]", *shapes)
    after = fixed(text, "shape", "--ops", str(ROOT / "examples/custom_op/ops.toml"))
    assert after == text.replace("0, 0]", "0, 0], split = 4 : i64")


def test_a_bias_is_reshaped_in_a_constant_but_not_behind_a_global():
    def text(source, bias):
        types = f"(tensor<1x8x8x1xf32>, tensor<4x1x1x1xf32>, tensor<{bias}xf32>)"
        return f"""util.global private @b = dense<[[1.0, 2.0, 3.0, 4.0]]> : tensor<1x4xf32>
        func.func @main(%x: tensor<1x8x8x1xf32>, %w: tensor<4x1x1x1xf32>) {{
          %b = {source} : tensor<{bias}xf32>
          %y = convir.conv2d %x, %w, %b {{{OWN}}} : {types} -> tensor<1x8x8x4xf32>
          return
        }}"""

    after = fixed(text("arith.constant dense<[[1.0, 2.0, 3.0, 4.0]]>", "1x4"), "shape")
    assert after == text("arith.constant dense<[1.0, 2.0, 3.0, 4.0]>", "4")
    with pytest.raises(RefusedError, match="would need %b as 4"):
        fixed(text("util.global.load @b", "1x4"), "shape")
