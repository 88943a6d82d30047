"""The keys that describe a layer: its padding as numbers, and its multiply-adds."""

from itertools import product
from pathlib import Path

import pytest

import convir
from convir.diagnostics.catalog.entry import TTIR, one_op

FOUNDING = Path(__file__).parents[2] / "cases/founding"
D1 = 'layout = "NCW", filter_layout = "OIW"'


def layer(name, attributes, *types):
    (op,) = convir.check(one_op(name, attributes, *types)).ops
    return op


@pytest.mark.parametrize("transposed", [False, True])
def test_multiply_adds_are_half_of_pytorchs_flops(transposed):
    torch = pytest.importorskip("torch")
    from torch.utils.flop_counter import FlopCounterMode

    for rank, groups, stride in product((1, 2, 3), (1, 2, 4), (1, 2)):
        x = torch.zeros(2, 4, *range(6, 6 + rank))
        w = torch.zeros(*((4, 3) if transposed else (8, 4 // groups)), *range(2, 2 + rank))
        window = [stride] * rank, [1] * rank, [2] * rank
        with FlopCounterMode(display=False) as counter:
            y = torch.convolution(x, w, None, *window, transposed, [0] * rank, groups)
        op = layer(
            "onnx.ConvTranspose" if transposed else "onnx.Conv",
            f"strides = {window[0]}, pads = {window[1] * 2}, dilations = {window[2]}, "
            f"group = {groups} : si64",
            *("x".join(map(str, tensor.shape)) for tensor in (x, w, y)),
        )
        assert (op.status, op.groups, op.transposed) == ("ok", groups, transposed)
        assert 2 * op.multiply_adds == counter.get_total_flops()


@pytest.mark.parametrize("mode", ["SAME", "SAME_LOWER", "VALID"])
def test_a_mode_resolves_to_jaxs_padding(mode):
    jax = pytest.importorskip("jax")
    for size, kernel, stride in product((7, 8), (1, 3, 4), (1, 2, 3)):
        theirs = tuple(jax.lax.padtype_to_pads([size], [kernel], [stride], mode))
        attributes = f'{D1}, padding = "{mode}", strides = [{stride}]'
        op = layer("convir.conv", attributes, f"1x1x{size}", f"1x1x{kernel}", "1x1x?")
        types = f"1x1x{op.inferred[2]}", f"1x1x{kernel}", f"1x1x{size}"
        assert (
            op.padding
            == theirs
            == layer("convir.conv", f"{attributes}, transposed", *types).padding
        )


def test_a_requested_size_resolves_to_a_crop():
    attributes = "strides = [2], output_shape = [8], output_padding = [1]"
    op = layer("onnx.ConvTranspose", attributes, "1x1x4", "1x1x4", "1x1x8")
    assert op.padding == (
        (2, 1),
    )  # ONNX gives the odd cell of (4 - 1) * 2 + 4 + 1 - 8 to the start.


def test_the_zeros_of_a_dilated_input_do_not_count():
    padding = "padding = #convir.padding<left = 2, right = 2>"
    types = "2x3x5", "4x3x3", "2x4x11"
    dilated = layer("convir.conv", f"{D1}, input_dilations = [2], {padding}", *types)
    transposed = layer("convir.conv", f"{D1}, strides = [2], transposed", *types)
    assert dilated.multiply_adds == transposed.multiply_adds == (2 * 3 * 5) * (4 * 3)


def test_each_batch_group_meets_its_own_filters():
    op = layer("convir.conv", f"{D1}, batch_groups = 2", "6x3x5", "4x3x2", "3x4x4")
    assert op.multiply_adds == 2 * (3 * 2 * 4) * (3 * 2)


@pytest.mark.parametrize("width", [1, 4, 32])
def test_blocks_change_nothing(width):
    (op,) = convir.check(FOUNDING / f"fused_int8x{width}.mlir").ops
    assert op.multiply_adds == (96 * 14 * 14) * (64 * 3 * 3)


def test_a_flattened_input_is_shown_as_the_image_it_holds():
    flat = "#ttir<flattened_compat batch_size = 2, input_height = 8, input_width = 8>"
    op = layer(
        "ttir.conv2d", f"{TTIR}, flattened_compat_info = {flat}", "1x1x128x3", "4x3x3x3", "1x1x72x4"
    )
    assert (op.status, op.input, op.multiply_adds) == ("ok", (2, 8, 8, 3), 72 * 4 * 27)


@pytest.mark.parametrize(("stride", "sides"), [(1, (1, 2)), (2, (None, None))])
def test_an_unknown_size(stride, sides):
    attributes = f'{D1}, padding = "SAME", strides = [{stride}]'
    op = layer("convir.conv", attributes, "1x3x?", "4x3x4", "1x4x?")
    assert (op.input, op.padding, op.multiply_adds) == ((1, 3, None), (sides,), None)


@pytest.mark.parametrize(
    ("attributes", "input_"),
    [("strides = [0]", "1x3x8"), ("strides = [1]", "1x5x8"), ("strides = [1]", "3x8")],
)
def test_an_op_that_computes_nothing_has_no_count(attributes, input_):
    op = layer("onnx.Conv", f'{attributes}, auto_pad = "SAME_UPPER"', input_, "4x3x3", "1x4x8")
    assert (op.status, op.multiply_adds, len(op.padding)) == ("error", None, 1)
