"""The causes: what a producer probably did."""

from __future__ import annotations

from collections.abc import Mapping

from convir.diagnostics.catalog.entry import TTIR, CatalogEntry, one_op, tosa_conv
from convir.diagnostics.catalog.value_causes import VALUE_CAUSES

CAUSES: Mapping[str, CatalogEntry] = {
    "padding-order": CatalogEntry(
        "The padding was read in another convention's order",
        "The op's padding values give the declared shape when they are dealt out to the sides in "
        "another order that is in use.",
        "ONNX and ttir list top, left, bottom, right; TOSA, StableHLO, TensorFlow and ttnn list "
        "top, bottom, left, right; PyTorch's pad lists left, right, top, bottom. Equal padding on "
        "all sides hides the slip.",
        tosa_conv("1, 2, 1, 2", 1, "1x10x12x3", "4x3x3x3", "4", "1x10x14x4"),
    ),
    "padding-amount": CatalogEntry(
        "Some of the padding was dropped, mirrored or doubled",
        "The declared shape follows without the padding, with one side standing for both, with "
        "twice or half of it, or with a padding that the op has lost.",
        "A framework with one number for each axis cannot say uneven padding, and counts that "
        "number twice.",
        one_op("onnx.Conv", "pads = [0, 0, 1, 1]", "1x3x8x8", "8x3x3x3", "1x8x8x8"),
    ),
    "padding-mode": CatalogEntry(
        "SAME, VALID and explicit padding were taken for one another",
        "The declared shape follows under another padding mode.",
        "A converter that copies the amounts but not the mode, or the reverse, is right as long as "
        "the stride is 1 and the kernel odd.",
        one_op(
            "tf.Conv2D",
            'padding = "VALID", strides = [1, 2, 2, 1]',
            *("1x8x8x3", "3x3x3x4", "1x4x4x4"),
        ),
    ),
    "stride": CatalogEntry(
        "The stride was left out",
        "The declared shape follows with a stride of 1, or with a stride that the op has lost.",
        "SAME keeps the size only at stride 1, and a pool's default stride is 1 in ONNX but the "
        "window's size in PyTorch.",
        one_op(
            "onnx.Conv",
            'auto_pad = "SAME_UPPER", strides = [2, 2]',
            *("1x3x8x8", "8x3x3x3", "1x8x8x8"),
        ),
    ),
    "dilation": CatalogEntry(
        "The dilation was left out",
        "The declared shape follows without the dilation, with one that the op has lost, or with "
        "SAME padding that was computed for the undilated kernel.",
        "Few models dilate, so a formula without the dilation passes most tests.",
        one_op("onnx.Conv", "dilations = [2, 2]", "1x3x12x12", "8x3x3x3", "1x8x10x10"),
    ),
    "axis-order": CatalogEntry(
        "One axis's stride, dilation or kernel size was used for another",
        "The declared shape follows when an attribute's axes are exchanged, or when one axis's "
        "value serves them all.",
        "Square kernels and equal strides hide the slip.",
        one_op("onnx.Conv", "strides = [2, 3]", "1x3x13x21", "8x3x3x3", "1x8x4x10"),
    ),
    "rounding": CatalogEntry(
        "The division by the stride was rounded the wrong way",
        "The declared shape follows when the size rounds the other way, or when a last window that "
        "starts in the trailing padding is counted.",
        "Convolutions round down, pools with `ceil_mode` up, and TOSA not at all. Frameworks, and "
        "ONNX's opsets, differ on the last window.",
        one_op("onnx.MaxPool", "kernel_shape = [2, 2], strides = [2, 2]", "1x3x7x9", "1x3x4x5"),
    ),
    "transposed-as-forward": CatalogEntry(
        "A transposed convolution was taken for a forward one, or the reverse",
        "The declared shape follows from the other direction's formula, or with an input dilation "
        "that the op has lost or ignored.",
        "PyTorch tells the two apart by a flag, and StableHLO by `lhs_dilation`. A lowering that "
        "looks at neither emits a plain convolution.",
        one_op("onnx.Conv", "strides = [2, 2]", "1x4x8x8", "4x4x2x2", "1x4x16x16"),
    ),
    "transposed-padding": CatalogEntry(
        "A transposed op's padding follows another convention",
        "The declared shape follows when the padding crops where it should pad, or the reverse, "
        "or when kernel - 1 - p stands for p.",
        "PyTorch's and ONNX's padding crops the result, TOSA's `out_pad` adds to it, and "
        "StableHLO's pads the dilated input.",
        one_op(
            "onnx.ConvTranspose",
            "pads = [2, 2, 2, 2], strides = [2, 2]",
            *("1x4x8x8", "4x2x4x4", "1x2x16x16"),
        ),
    ),
    "output-padding": CatalogEntry(
        "The output padding was ignored",
        "The declared shape follows without the output padding, or with one that the op has lost.",
        "A stride maps several sizes to one, and only this attribute tells which of them a "
        "transposed op gives back.",
        one_op(
            "onnx.ConvTranspose",
            "output_padding = [1, 1], pads = [1, 1, 1, 1], strides = [2, 2]",
            *("1x4x8x8", "4x2x3x3", "1x2x15x15"),
        ),
    ),
    "output-shape": CatalogEntry(
        "The requested size was ignored",
        "The declared shape follows if the attribute or operand that asks for a size is left out.",
        "ONNX's `output_shape` and TensorFlow's `input_sizes` decide the padding, not the reverse.",
        one_op(
            "onnx.ConvTranspose",
            "output_shape = [16, 16], strides = [2, 2]",
            *("1x4x8x8", "4x2x4x4", "1x2x18x18"),
        ),
    ),
    "groups": CatalogEntry(
        "The groups were lost, or the channels not divided or multiplied by them",
        "The channels fit under another group count, or when those of one group are taken for all.",
        "A filter holds one group's input channels but all output channels, and a transposed "
        "op's the reverse. TOSA has no groups at all. The gradient of a grouped filter needs "
        "groups that divide the batch, which few dialects have.",
        one_op("onnx.Conv", "", "1x12x8x8", "8x3x3x3", "1x8x6x6"),
    ),
    "data-layout": CatalogEntry(
        "The data is laid out another way",
        "The op is right when its input, its result or both are read in another order of axes.",
        "PyTorch and ONNX put the channels first; TensorFlow, TOSA and ttir put them last.",
        one_op(
            "tf.Conv2D",
            'padding = "VALID", strides = [1, 1, 1, 1]',
            *("1x3x14x17", "5x5x3x4", "1x4x10x13"),
        ),
    ),
    "filter-layout": CatalogEntry(
        "The filter is laid out another way",
        "The op is right when its filter is read in another order of axes.",
        "Filters are OIHW in PyTorch and ONNX, HWIO in TensorFlow and OHWI in TOSA, and a "
        "transposed op exchanges O and I. A converter must transpose the weights.",
        one_op("onnx.Conv", "", "1x3x8x8", "5x5x3x8", "1x8x4x4"),
    ),
    "bias-layout": CatalogEntry(
        "The bias is laid out another way",
        "The bias holds one value for each output channel, but on another axis or in another rank.",
        "A bias shaped to broadcast over channels-first data stays so when the data moves.",
        one_op("ttir.conv2d", TTIR, "1x8x8x3", "4x3x3x3", "1x4x1x1", "1x6x6x4"),
    ),
    "type-copied": CatalogEntry(
        "The result was given an operand's type",
        "The declared shape is exactly that of the input, the filter or the bias, and the op is "
        "otherwise right.",
        "A builder or a rewrite takes the result's type from an operand, as is right for an "
        "elementwise op. A convolution that keeps its size and its channels hides the slip.",
        one_op("onnx.Conv", "", "2x5x12", "7x5x4", "2x5x12"),
    ),
    "unknown-size": CatalogEntry(
        "A -1 for an unknown size was taken for a number",
        "A group count, a kernel size or a requested size is -1 or follows from one, or a stride, "
        "dilation or padding is negative on an axis whose size is unknown.",
        "Most APIs give -1 for a dynamic size, and MLIR the lowest integer. A pass that derives an "
        "attribute from a shape without asking whether it is static passes every static test.",
        one_op("onnx.Conv", "group = -6 : si64", "1x6x8x8", "6x?x3x3", "1x6x6x6"),
    ),
    **VALUE_CAUSES,
}
