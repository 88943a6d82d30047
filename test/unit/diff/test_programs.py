"""Two programs. What each pair computes is known from how it is built."""

from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import convir

CASES = Path(__file__).parents[2] / "cases"
IMAGE = (1, 3, 6, 6)


def model(*steps, shape=IMAGE, inputs=None, element=TensorProto.FLOAT, result=None):
    """A chain of `(op, operands, attributes)`, whose nodes are called n0, n1 and so on."""
    nodes, constants, last = [], [], "x"
    for at, (op, operands, attributes) in enumerate(steps):
        names = [own if isinstance(own, str) else f"c{at}_{n}" for n, own in enumerate(operands)]
        constants += [
            numpy_helper.from_array(np.asarray(own), name)
            for own, name in zip(operands, names)
            if not isinstance(own, str)
        ]
        nodes.append(helper.make_node(op, [last, *names], [f"v{at}"], f"n{at}", **attributes))
        last = f"v{at}"
    shapes = {"x": shape} | (inputs or {})
    taken = [
        helper.make_tensor_value_info(name, TensorProto.INT64 if name == "i" else element, own)
        for name, own in shapes.items()
    ]
    given = [helper.make_tensor_value_info(last, result or element, None)]
    graph = helper.make_graph(nodes, "main", taken, given, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


def step(op, *operands, **attributes):
    return op, operands, attributes


def weights(seed, shape=(3, 3, 3, 3), scale=0.25):
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(np.float32)


def conv(seed=0, pads=(1, 1, 1, 1), filter=None, bias=None, **attributes):
    filter = weights(seed) if filter is None else filter
    bias = weights(seed + 100, (3,)) if bias is None else bias
    return step("Conv", filter, bias, pads=pads, **attributes)


RELU = step("Relu")
TO_NCHW, TO_NHWC = step("Transpose", perm=[0, 3, 1, 2]), step("Transpose", perm=[0, 2, 3, 1])
SHIFTED = (2, 1, 0, 1)


def agree(first, second, **options):
    for pair in ((first, second), (second, first)):
        found = convir.diff(*pair, **options)
        assert found.match, found
    return found


def differ(first, second, **options):
    assert convir.diff(second, first, **options).match is False
    found = convir.diff(first, second, **options)
    assert found.match is False, found
    return found


def nodes(found):
    return [own.node for own in found.divergences]


def test_a_norm_that_cancels_many_digits_may_be_folded():
    filter, mean = weights(0), np.float32([900, -700, 800])
    scale, zero, one = np.float32([2, 3, 0.5]), np.zeros(3, np.float32), np.ones(3, np.float32)
    apart = conv(filter=filter, bias=mean), step("BatchNormalization", scale, zero, mean, one)
    factor = (scale / np.sqrt(1 + 1e-5)).astype(np.float32)
    folded = (conv(filter=filter * factor[:, None, None, None], bias=zero),)
    found = agree(model(*apart, RELU, *folded), model(*folded, RELU, *apart))
    assert "evidence, not proof" in str(found)


def test_a_scale_may_be_folded_into_short_weights():
    scale, filter = np.float32([0.93, 1.07, 1.21]), weights(0)
    folded = step("Conv", np.float16(filter * scale[:, None, None, None]))
    apart = step("Conv", np.float16(filter)), step("Mul", np.float16(scale[:, None, None]))
    agree(model(*apart, element=TensorProto.FLOAT16), model(folded, element=TensorProto.FLOAT16))


def test_a_fault_is_found_where_it_arises_though_it_fades():
    def network(pads):
        faint = [own for at in range(6) for own in (conv(at, filter=weights(at, scale=0.03)), RELU)]
        return model(conv(7), RELU, conv(8, pads), RELU, *faint)

    inputs = weights(9, IMAGE, 1)
    right, wrong = (convir.compile(network(pads))(inputs) for pads in ((1,) * 4, SHIFTED))
    assert 0 < np.abs(right - wrong).max() < 1e-5
    found = differ(network((1,) * 4), network(SHIFTED), inputs=[inputs])
    assert nodes(found) == ["n2"]
    assert found.causes[0].id.startswith("padding-")


@pytest.mark.slow
def test_every_wrong_op_is_listed():
    flipped = weights(2)[:, :, ::-1, ::-1]
    right = model(conv(0), RELU, conv(1), RELU, conv(2))
    found = differ(right, model(conv(0, SHIFTED), RELU, conv(1), RELU, conv(2, filter=flipped)))
    assert nodes(found) == ["n0", "n4"]
    assert found.divergences[1].causes[0].id == "filter-flipped"


@pytest.mark.slow
def test_of_two_wrong_layers_in_a_row_the_first_is_named():
    found = differ(model(conv(0), conv(1)), model(conv(0, SHIFTED), conv(1, SHIFTED)))
    assert nodes(found)[0] == "n0"


@pytest.mark.parametrize(
    ("middle", "node"),
    [
        ((), "n1"),
        ((step("Clip", np.float32(0), np.float32(6)),), "n1"),
        ((step("Add", weights(5, (3, 1, 1))), RELU), "n0"),
    ],
    ids=["missing", "bounded", "extra"],
)
def test_a_fault_between_two_layers(middle, node):
    assert nodes(differ(model(conv(0), RELU, conv(1)), model(conv(0), *middle, conv(1)))) == [node]


def test_a_changed_weight_is_shown():
    changed = weights(0)
    changed[1, 2, 0, 1] += 0.5
    found = differ(model(conv(0), RELU, conv(1)), model(conv(filter=changed), RELU, conv(1)))
    assert "differs in 1 of 81 values" in str(found)
    assert "[1, 2, 0, 1]" in str(found)


@pytest.mark.slow
def test_a_difference_that_leaves_the_outputs_equal_is_no_fault():
    crop = step("Slice", [1, 1], [5, 5], [2, 3])
    padded = step("Pad", [0, 0, 1, 1] * 2, np.float32(0.001)), conv(0, (0,) * 4)
    agree(model(conv(0), RELU, crop, conv(1)), model(*padded, RELU, crop, conv(1)))
    norm = step("InstanceNormalization", np.ones(3, np.float32), np.zeros(3, np.float32))
    tiny, none = (conv(bias=np.full(3, bias, np.float32)) for bias in (0.001, 0))
    agree(model(tiny, norm, conv(1)), model(none, norm, conv(1)))


@pytest.mark.slow
def test_a_scale_may_move_through_a_relu():
    def network(scale):
        first = conv(filter=weights(0) * scale, bias=weights(1, (3,)) * scale)
        return model(first, RELU, conv(2, filter=weights(2) / scale))

    agree(network(np.float32(1)), network(np.float32(1.001)))


@pytest.mark.slow
def test_inputs_and_outputs_may_have_another_layout():
    shape = IMAGE

    def moved(*steps):
        return model(TO_NCHW, *steps, shape=(1, *shape[2:], 3))

    first = model(conv(0), RELU, conv(1), shape=shape)
    assert "change of layout" in str(agree(first, moved(conv(0), RELU, conv(1), TO_NHWC)))
    assert nodes(differ(first, moved(conv(0), RELU, conv(1, SHIFTED), TO_NHWC))) == ["n2"]
    reshaped = step("Reshape", [1, *shape[2:], 3])
    assert differ(first, moved(conv(0), RELU, conv(1), reshaped)).causes[0].id == "data-layout"
    for inputs in (weights(3, shape), weights(3, (1, *shape[2:], 3))):
        assert convir.diff(first, moved(conv(0), RELU, conv(1)), inputs=[inputs])


def test_a_filter_that_is_an_input_keeps_its_meaning():
    first = model(step("Conv", "w"), step("Tanh"), inputs={"w": (3, 3, 3, 3)})
    second = model(TO_NCHW, step("Conv", "u"), step("Tanh"), shape=(1, 6, 6, 3))
    second.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, (3,) * 4))
    second.graph.node.insert(0, helper.make_node("Transpose", ["w"], ["u"], perm=[3, 2, 0, 1]))
    agree(first, second)


def test_a_transposed_result_of_the_same_shape_is_a_fault():
    found = differ(model(conv()), model(conv(), step("Transpose", perm=[0, 1, 3, 2])))
    assert found.causes[0].id == "data-layout"


def test_another_shape_is_traced_to_its_layer():
    found = differ(model(conv(0), RELU, conv(1)), model(conv(0, strides=[2, 2]), RELU, conv(1)))
    assert nodes(found)[0] == "n0"
    assert "1x3x3x3 in the second program, but should be 1x3x6x6" in str(found)


def test_other_inputs_are_refused_with_both_signatures():
    with pytest.raises(convir.UnsupportedError, match=r"(?=.*1x3x6x6)(?=.*1x3x7x7)"):
        convir.diff(model(conv()), model(conv(), shape=(1, 3, 7, 7)))
    with pytest.raises(convir.UnsupportedError, match="cannot be given the same inputs"):
        convir.diff(model(RELU), model(RELU, shape=(1, 3, 4, 9)))


@pytest.mark.parametrize("before", [(), (conv(),)], ids=["input", "layer"])
def test_a_maximum_that_starts_from_zero_shows(before):
    pool = step("GlobalMaxPool")
    assert convir.diff(model(*before, pool), model(*before, pool, RELU)).match is False


def test_swapped_outputs_are_said_to_be():
    def network(place):
        built = model(step("Tanh"), RELU)
        built.graph.output.insert(place, helper.make_tensor_value_info("v0", 1, None))
        return built

    found = differ(network(0), network(1))
    assert "as its output0, the second program gives what the first has as output1" in found.notes


@pytest.mark.slow
def test_a_dead_relu_is_woken_or_named():
    def network(bias, *rest):
        return model(conv(bias=np.full(3, bias, np.float32)), RELU, *rest)

    assert nodes(differ(network(-40, conv(1)), network(-40, conv(1, SHIFTED)))) == ["n2"]
    assert "is dead or saturated" in str(agree(network(-1e9), network(-1e9)))


def test_indices_are_valid_and_variances_positive():
    def network(*last):
        steps = step("Gather", "i", axis=2), step("Mul", "root"), *last
        built = model(*steps, inputs={"i": (5,), "v": (6,)})
        built.graph.node.insert(0, helper.make_node("Sqrt", ["v"], ["root"]))
        return built

    agree(network(), network(step("Identity")))
    differ(network(), network(step("Slice", [-1], [-9], [2], [-1])))


def test_open_sizes_are_tried_odd_too():
    def network(**attributes):
        pool = step("MaxPool", kernel_shape=[2, 2], strides=[2, 2], **attributes)
        return model(pool, step("GlobalAveragePool"), shape=("n", 3, "h", "w"))

    assert nodes(differ(network(), network(ceil_mode=1)))[0] == "n0"
    found = agree(network(), network(ceil_mode=1), input_shapes={"x": (1, 3, 4, 6)})
    assert "1x3x4x6" in str(found)


@pytest.mark.slow
def test_shorter_floats_inside_need_the_precision():
    rounded = step("Cast", to=TensorProto.BFLOAT16), step("Cast", to=TensorProto.FLOAT)
    fine, short = model(conv(0), RELU, conv(1)), model(conv(0), *rounded, RELU, conv(1))
    assert "--precision bf16" in differ(fine, short).causes[0].message
    agree(fine, short, precision="bf16")
    wrong = model(conv(0), *rounded, RELU, conv(1, SHIFTED))
    assert nodes(differ(fine, wrong, precision="bf16")) == ["n2"]


@pytest.mark.slow
def test_rounded_weights_need_the_precision():
    fine, short = model(conv(0)), model(conv(filter=np.float32(np.float16(weights(0)))))
    assert "--precision f16" in str(differ(fine, short))
    agree(fine, short, precision="f16")


def test_shorter_floats_in_the_signature_are_meant():
    half = conv(filter=np.float16(weights(0)), bias=np.float16(weights(100, (3,))))
    found = agree(model(conv(0)), model(half, element=TensorProto.FLOAT16))
    assert "holds float16 in the first program and float32 in the second" in str(found)


def elided(name, pads="[1, 1], [1, 1]", layout="o, i, 0, 1", shape="4x2x3x3", flip="false"):
    return f"""
    func.func @main(%x: tensor<1x2x5x5xf32>) -> tensor<1x4x5x5xf32> {{
      %{name} = stablehlo.constant dense_resource<__elided__> : tensor<{shape}xf32>
      %y = stablehlo.convolution(%x, %{name})
        dim_numbers = [b, f, 0, 1]x[{layout}]->[b, f, 0, 1],
        window = {{pad = [{pads}], reverse = [{flip}, {flip}]}}
        {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
        : (tensor<1x2x5x5xf32>, tensor<{shape}xf32>) -> tensor<1x4x5x5xf32>
      return %y : tensor<1x4x5x5xf32>
    }}"""


def test_elided_weights_are_the_same_on_both_sides():
    agree(elided("a"), elided("b", layout="0, 1, i, o", shape="3x3x2x4"))
    assert differ(elided("a"), elided("b", "[2, 0], [1, 1]")).causes[0].id.startswith("padding-")


def test_the_elided_vectors_of_a_norm_are_told_apart():
    def norm(body):
        elided = "stablehlo.constant dense_resource<__elided__> : tensor<4xf32>"
        constants = "\n".join(f"%{name} = {elided}" for name in "mvgb")
        ops = "\n".join(f"{op} : tensor<4xf32>" for op in body)
        return f"""func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {{
            {constants}
            %eps = stablehlo.constant dense<0.001> : tensor<4xf32>
            {ops}
            return %y : tensor<4xf32>
        }}"""

    root = "%e = stablehlo.add %v, %eps", "%r = stablehlo.sqrt %e"
    centred = "%c = stablehlo.subtract %x, %m", "%s = stablehlo.multiply %c, %g"
    rest = "%d = stablehlo.divide %s, %r", "%y = stablehlo.add %d, %b"
    agree(norm((*root, *centred, *rest)), norm((*centred, *root, *rest)))


def test_only_one_program_need_have_the_function():
    named = elided("a").replace("@main", "@forward") + elided("a", "[2, 0], [1, 1]")
    agree(named, elided("b"), function="forward")
    with pytest.raises(convir.UnsupportedError, match="no function is named 'g'"):
        convir.diff(named, elided("b"), function="g")


def test_weights_that_one_program_elides_are_the_others():
    values = f"dense<{weights(0, (4, 2, 3, 3)).tolist()}>"
    written = elided("a").replace("dense_resource<__elided__>", values)
    relaid = {"layout": "0, 1, i, o", "shape": "3x3x2x4"}
    assert "only one program elides" in str(agree(written, elided("b", **relaid)))
    assert differ(written, elided("b", "[2, 0], [1, 1]", **relaid)).causes[0].id == "padding-side"
    assert convir.diff(written, elided("b", flip="true")).match is None


def test_a_wide_max_pool_that_pads_with_zeros_is_found():
    pool = step("MaxPool", kernel_shape=[9, 9], pads=[4] * 4)
    zeros = step("Pad", [0, 0, 4, 4] * 2), step("MaxPool", kernel_shape=[9, 9])
    found = differ(model(pool, shape=(1, 3, 12, 12)), model(*zeros, shape=(1, 3, 12, 12)))
    assert found.causes[0].id == "padding-value"


def test_a_small_fault_before_a_resize_by_floor_is_found():
    def resized(factor):
        return f"""func.func @main(%x: tensor<8xf32>) -> tensor<4xf32> {{
          %f = arith.constant dense<{factor}> : tensor<8xf32>
          %scaled = arith.mulf %x, %f : tensor<8xf32>
          %two = arith.constant 2.0 : f32
          %empty = tensor.empty() : tensor<4xf32>
          %y = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>],
              iterator_types = ["parallel"]}} outs(%empty : tensor<4xf32>) {{
            ^bb0(%out: f32):
              %i = linalg.index 0 : index
              %n = arith.index_cast %i : index to i64
              %place = arith.sitofp %n : i64 to f32
              %next = arith.addf %place, %two : f32
              %floor = math.floor %next : f32
              %m = arith.fptosi %floor : f32 to i64
              %at = arith.index_cast %m : i64 to index
              %cell = tensor.extract %scaled[%at] : tensor<8xf32>
              %far = arith.constant 100.0 : f32
              %sum = arith.addf %cell, %far : f32
              linalg.yield %sum : f32
          }} -> tensor<4xf32>
          return %y : tensor<4xf32>
        }}"""

    differ(resized(2.0), resized(2.02))
    x = np.arange(8, dtype=np.float32)
    for factor, is_right in ((2.0, True), (2.02, False)):
        actual = x[2:6] * np.float32(factor) + 100
        assert convir.compare(resized(2.0), [x], [actual]).match is is_right


def test_a_pool_does_not_bear_out_swapped_rows_and_columns():
    forms = "pooled.tosa.mlir", "pooled_swap_pad.linalg.mlir"
    found = convir.diff(*(CASES / "trials" / own for own in forms))
    assert [[cause.id for cause in own.causes] for own in found.divergences] == [["padding-side"]]


@pytest.mark.slow
def test_a_norms_result_is_not_taken_for_its_input():
    text = (CASES / "networks/unet.tosa.mlir").read_text().replace("9.99999974E-6", "1.0e-03")
    found = convir.diff(text, CASES / "networks/unet.onnx")
    assert {own.op for own in found.divergences} == {"tosa.add"}


def test_elided_weights_raise_no_false_alarm():
    found = convir.diff(elided("a"), elided("a", flip="true"))
    assert found.match is None
    assert "cannot match elided weights" in str(found)
    with pytest.raises(convir.UnsupportedError, match="cannot match the elided weights"):
        convir.diff(elided("a"), elided("a").replace("dense_resource<__elided__>", "dense<1.0>"))


@pytest.mark.slow
def test_forms_of_a_network_agree():
    assert convir.diff(CASES / "networks/yolo.onnx", CASES / "networks/yolo.torch.mlir")


@pytest.mark.slow
def test_a_fault_is_found_across_dialects():
    text = (CASES / "networks/mnv3.tosa.mlir").read_text()
    wrong = text.replace("max_val = 6.0", "max_val = 5.0", 1)
    line = text[: text.index("max_val = 6.0")].count("\n") + 1
    found = convir.diff(CASES / "networks/mnv3.onnx", wrong)
    assert [own.op for own in found.divergences] == ["onnx.HardSwish"]
    assert f":{line}:" in str(found)


def summed(start):
    """The rows' sums, onto zeros or onto memory that nothing has written."""
    return f"""func.func @main(%x: tensor<4x3xf32>) -> tensor<4xf32> {{
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : tensor<4xf32>
      %filled = linalg.fill ins(%zero : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
      %y = linalg.reduce {{arith.addf}} ins(%x : tensor<4x3xf32>) outs(%{start} : tensor<4xf32>)
        dimensions = [1]
      return %y : tensor<4xf32>
    }}"""


def test_a_lost_fill_is_a_fault():
    found = differ(summed("filled"), summed("empty"))
    assert [own.op for own in found.divergences] == ["linalg.reduce"]
    assert [own.id for own in found.causes] == ["unwritten"]
    assert found.first_bad_pass is None
    agree(summed("empty"), summed("empty"))


def test_a_pass_may_add_a_fill_but_not_lose_one():
    def log(**starts):
        return "\n".join(
            f"// -----// IR Dump After {name} (pass) //----- //\n{summed(start)}"
            for name, start in starts.items()
        )

    assert convir.diff(log(First="filled", Second="empty")).first_bad_pass == "Second"
    assert convir.diff(log(First="empty", Second="filled")).match


def test_a_later_difference_in_elided_weights_is_not_blamed():
    def network(pads, flip):
        first = elided("a", pads).replace("@main", "private @first")
        second = elided("b", shape="4x4x3x3", flip=flip).replace("1x2x5x5", "1x4x5x5")
        y = "tensor<1x4x5x5xf32>"
        return f"""{first}
        {second.replace("@main", "private @second")}
        func.func @main(%x: tensor<1x2x5x5xf32>) -> ({y}, {y}) {{
          %0 = func.call @first(%x) : (tensor<1x2x5x5xf32>) -> {y}
          %1 = func.call @second(%0) : ({y}) -> {y}
          return %0, %1 : {y}, {y}
        }}"""

    found = convir.diff(network("[1, 1], [1, 1]", "false"), network("[2, 0], [1, 1]", "true"))
    assert [own.causes[0].id for own in found.divergences] == ["padding-side"]
    assert "cannot match elided weights" in str(found)
