"""The diagnostic codes. A code, once released, keeps its name and meaning."""

from __future__ import annotations

from collections.abc import Mapping

from convir.diagnostics.catalog.entry import (
    OWN,
    OWN_TYPES,
    TTIR,
    CatalogEntry,
    linalg_conv,
    one_op,
    tosa_conv,
)

_OWN_PLAIN = one_op("convir.conv2d", OWN, *OWN_TYPES)
_PLAIN = one_op("onnx.Conv", "", "1x3x8x8", "8x3x3x3", "1x8x6x6")

CODES: Mapping[str, CatalogEntry] = {
    "result-shape": CatalogEntry(
        "The declared result is not the computed one",
        "On each spatial axis a forward op gives (input + padding - window) / stride + 1, where "
        "the window is (kernel - 1) * dilation + 1, and a transposed op gives (input - 1) * stride "
        "+ window - padding + output padding. The batch is the input's and the channels are the "
        "filter's. Where the size is asked for, the forward op must map it back to the input. "
        "A gradient op takes a gradient with the shape of its forward op's result, and gives "
        "gradients with the shapes of that op's operands.",
        "Later passes allocate by the type and loop by the attributes, so they read or write out "
        "of bounds, or leave values unset. As often as not the type is right and an attribute is "
        "wrong, so read the likely causes before you retype.",
        one_op("onnx.Conv", "strides = [2, 2]", "1x3x9x9", "8x3x3x3", "1x8x3x4"),
    ),
    "result-too-small": CatalogEntry(
        "A linalg result leaves the end of the input unread",
        "A linalg op takes its result size from `outs`. That size must be the largest that the "
        "input allows, so that no more than a stride's remainder stays unread. A pool may leave "
        "out windows that would hold only padding, and the stride of padding that torch-mlir "
        "adds for `ceil_mode`.",
        "MLIR accepts any smaller result, so a lost row or a misspelt stride compiles, runs and "
        "gives wrong values. Where the crop is meant, allow this code.",
        linalg_conv("strides = dense<1> : tensor<2xi64>", "1x8x8x3", "3x3x3x4", "1x5x6x4"),
    ),
    "stride-remainder": CatalogEntry(
        "The stride does not divide the padded input exactly",
        "In TOSA the stride must divide input + padding - window with no remainder. For the "
        "spelling of TOSA before 1.0 this is a warning.",
        "Other frameworks round down and ignore the rest. A converter must trim the trailing "
        "padding, or slice the input, to what the last window reads.",
        tosa_conv("1, 1, 1, 1", 2, "1x8x8x3", "4x3x3x3", "4", "1x4x4x4"),
    ),
    "window-size": CatalogEntry(
        "The window does not fit",
        "The dilated window must be no longer than the padded input, and a transposed op must not "
        "crop its whole result away. StableHLO, and TensorFlow up to a point, give an empty "
        "result instead.",
        "No output position exists. Mostly the padding was lost, or the input has another layout.",
        one_op("onnx.Conv", "", "1x3x4x4", "8x3x7x7", "1x8x4x4"),
    ),
    "empty-window": CatalogEntry(
        "A pool has a window that holds no input",
        "Before opset 22, and in onnx-mlir, ONNX's `ceil_mode` counts a last window that starts "
        "past the input. This is a warning, and convir does not run an op that has such a window.",
        "The window has no value. PyTorch, ONNX Runtime and later opsets drop it, so they give a "
        "smaller result than the type says.",
        one_op(
            "onnx.MaxPool",
            "ceil_mode = 1 : si64, kernel_shape = [2, 2], pads = [1, 1, 1, 1], strides = [2, 2]",
            *("1x3x7x7", "1x3x5x5"),
        ),
    ),
    "channels": CatalogEntry(
        "The input's channels do not fit the filter's",
        "The input has as many channels as the filter takes in all its groups together. Where the "
        "groups are implicit, as in TensorFlow, it has a multiple of the filter's.",
        "Each output sums over the channels of both. TOSA's and TensorFlow Lite's verifiers do not "
        "compare them, and the kernel then reads past the shorter.",
        one_op("onnx.Conv", "", "1x3x8x8", "8x5x3x3", "1x8x6x6"),
    ),
    "groups": CatalogEntry(
        "The groups do not divide the channels",
        "A group count is at least 1, and divides the input and the output channels. Of feature "
        "groups and batch groups only one may exceed 1.",
        "Every group must get an equal share of the channels.",
        one_op("onnx.Conv", "group = 2", "1x4x8x8", "5x2x3x3", "1x5x6x6"),
    ),
    "batch": CatalogEntry(
        "The batch does not fit",
        "The batch groups divide the batch, and a transposed op asks for the batch that it has.",
        "A convolution neither makes nor drops images.",
        one_op(
            "convir.conv",
            'layout = "NWC", filter_layout = "OIW", batch_groups = 2',
            *("3x8x3", "4x3x3", "1x6x4"),
        ),
    ),
    "bias-shape": CatalogEntry(
        "The bias does not hold one value for each output channel",
        "The bias is flat, or in Tenstorrent's dialects 1 on every axis but the channels'. TOSA "
        "also takes a single value. Where an early spelling of an op tolerated the channels on "
        "another axis, this is a warning.",
        "A bias on the wrong axis is broadcast along the height or the width, or read too far.",
        one_op("onnx.Conv", "", "1x3x8x8", "8x3x3x3", "3", "1x8x6x6"),
    ),
    "kernel-shape": CatalogEntry(
        "An attribute names another kernel size than the filter has",
        "An attribute that repeats the kernel's size, as ONNX's `kernel_shape`, agrees with the "
        "filter.",
        "One pass reads the attribute and the next the filter.",
        one_op("onnx.Conv", "kernel_shape = [5, 3]", "1x3x8x8", "8x3x3x5", "1x8x6x4"),
    ),
    "rank": CatalogEntry(
        "A tensor has the wrong number of axes",
        "Each operand and the result have one axis for each letter of their layout.",
        "Without that no axis has a meaning, so the sizes of that tensor are not checked further.",
        one_op("ttir.conv2d", TTIR, "1x8x8x3", "4x3x3", "1x6x6x4"),
    ),
    "vector-width": CatalogEntry(
        "The channels do not fill whole vectors",
        "In a blocked layout such as NCHW4c the last axis has the layout's width, and that width "
        "divides the channels.",
        "Vectorised kernels have no way to handle a part of a vector.",
        one_op(
            "convir.conv2d",
            'layout = "NCHW4c", filter_layout = "OIHW4i"',
            *("1x1x8x8x4", "6x1x3x3x4", "1x2x6x6x4"),
        ),
    ),
    "layout": CatalogEntry(
        "A layout does not name each axis once",
        "A layout string, or a set of dimension numbers, gives each axis of its tensor exactly one "
        "role, and all tensors of an op have the same number of spatial axes.",
        "An axis with two roles, or none, has no meaning.",
        one_op("convir.conv2d", OWN.replace("NHWC", "NHHC"), *OWN_TYPES),
    ),
    "input-shape": CatalogEntry(
        "An input is not what the op's attributes say",
        "Where attributes repeat an input's sizes, as on a flattened Tenstorrent tensor, the two "
        "agree. A side input that is added to the result has the result's shape. An array that is "
        "given to a program has the shape of its input.",
        "The kernel takes its loop bounds from the attributes and its memory from the tensor.",
        one_op(
            "ttir.conv2d",
            f"{TTIR}, flattened_compat_info = "
            "#ttir<flattened_compat batch_size = 1, input_height = 8, input_width = 8>",
            *("1x1x60x3", "4x3x3x3", "1x1x36x4"),
        ),
    ),
    "destination": CatalogEntry(
        "The destination does not have the result's type, or is a guess",
        "An op in destination-passing style returns the type of the operand that it writes into. "
        "Where a Tenstorrent op's third operand is only guessed to be one, this is a warning.",
        "The destination becomes the result's buffer.",
        one_op("ttir.conv2d", TTIR, "1x8x8x3", "4x3x3x3", "1x1x1x4", "1x5x6x4", "1x6x6x4"),
    ),
    "broadcast": CatalogEntry(
        "The operands of an elementwise op do not broadcast",
        "Aligned at their last axis, the operands have the same size on each axis, or size 1.",
        "Such a fault often shows where a convolution's wrong size first meets a right one.",
        one_op("convir.add", "", "1x6x6x4", "1x5x6x4", "1x6x6x4"),
    ),
    "operand-shape": CatalogEntry(
        "An op's tensors do not fit one another",
        "The tensors of an op around the convolutions fit together: those of a concatenation agree "
        "on the other axes, and those of a matrix product on the axis that is summed.",
        "Such a fault often shows where a convolution's wrong size first meets a right one.",
        one_op("convir.matmul", "", "1x144", "128x10", "1x10"),
    ),
    "assertion": CatalogEntry(
        "The program's own assertion fails",
        "The condition of a `cf.assert`, a `torch.runtime.assert`, a `tf.Assert` or JAX's "
        "`shape_assertion` must not be false where it follows from sizes and constants alone. One "
        "that stands in a branch, or whose condition is a literal, is left alone.",
        "The program stops there whatever its inputs hold. Exporters write these where sizes must "
        "meet, so `convir sizes` tells which would.",
        "func.func @main(%x: tensor<7xf32>) {\n"
        "  %c0 = arith.constant 0 : index\n"
        "  %c8 = arith.constant 8 : index\n"
        "  %size = tensor.dim %x, %c0 : tensor<7xf32>\n"
        "  %fits = arith.cmpi eq, %size, %c8 : index\n"
        '  cf.assert %fits, "needs 8 values"\n'
        "  return\n"
        "}\n",
    ),
    "empty-tensor": CatalogEntry(
        "A tensor has a size of 0",
        "TOSA allows no tensor with an axis of size 0.",
        "Its backends need not handle one.",
        tosa_conv("0, 0, 0, 0", 1, "0x8x8x3", "4x3x3x3", "4", "0x6x6x4"),
    ),
    "operand-count": CatalogEntry(
        "The op has too many or too few operands or results",
        "An op has the operands and results of one of its dialect's versions.",
        "Otherwise no operand has a known role.",
        one_op("tf.Conv2D", 'padding = "VALID", strides = [1, 1, 1, 1]', "1x8x8x3", "1x6x6x4"),
    ),
    "attribute-missing": CatalogEntry(
        "A required attribute is missing",
        "An op has every attribute for which its dialect has no default.",
        "Whatever depends on it is unknown, and is not checked further.",
        one_op("tf.Conv2D", 'padding = "VALID"', "1x8x8x3", "3x3x3x4", "1x6x6x4"),
    ),
    "attribute-unknown": CatalogEntry(
        "The op does not have such an attribute",
        "A `convir` op has no attribute but its own and those with a dot in their name, and an "
        "ONNX node none that its opset lacks. On a linalg op, an attribute that looks like a "
        "window's but is ignored gets a warning.",
        "A misspelt attribute is ignored in silence, and the default takes its place.",
        one_op("convir.conv2d", f"{OWN}, stride = array<i64: 2, 2>", *OWN_TYPES),
    ),
    "attribute-length": CatalogEntry(
        "An attribute has the wrong number of values",
        "Strides, dilations and padding have one value, or one pair, for each axis that the "
        "dialect lists.",
        "Dialects differ in whether they list the batch and the channels, and in whether one value "
        "serves all axes. A short list is read past its end.",
        one_op("onnx.Conv", "strides = [1, 1, 1, 1]", "1x3x8x8", "8x3x3x3", "1x8x6x6"),
    ),
    "attribute-range": CatalogEntry(
        "A number is out of its range",
        "Strides, dilations and kernel sizes are at least 1, and padding is not negative unless "
        "the dialect allows it. Dialects add their own limits, such as an output padding below "
        "the stride, or a pool's padding below its kernel.",
        "A stride of 0 divides by zero, and a window that lies wholly in the padding has no value.",
        one_op("onnx.Conv", "strides = [0, 1]", "1x3x8x8", "8x3x3x3", "1x8x6x6"),
    ),
    "attribute-value": CatalogEntry(
        "An attribute holds something that it cannot",
        "An attribute has the kind of value, or one of the words, that its dialect defines, and "
        "goes with the op's other attributes.",
        "The words differ from one dialect to the next, and few verifiers check them.",
        one_op("onnx.Conv", 'auto_pad = "SAME"', "1x3x8x8", "8x3x3x3", "1x8x8x8"),
    ),
    "padding-conflict": CatalogEntry(
        "The op has both a padding mode and amounts",
        "ONNX's `pads` and TensorFlow's `explicit_paddings` are given only where the mode is "
        "explicit.",
        "Implementations differ in which of the two wins. This mostly follows from folding a pad "
        "into the op.",
        one_op(
            "onnx.Conv", 'auto_pad = "VALID", pads = [1, 1, 1, 1]', "1x3x8x8", "8x3x3x3", "1x8x8x8"
        ),
    ),
    "depth-multiplier": CatalogEntry(
        "`depth_multiplier` is not what the filter gives",
        "The `depth_multiplier` of a TensorFlow Lite depthwise op is the filter's channels divided "
        "by the input's. This is a warning.",
        "The interpreter goes by the filter, but a delegate may trust the attribute.",
        one_op(
            "tfl.depthwise_conv_2d",
            'depth_multiplier = 1 : i32, padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, '
            "dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32",
            *("1x8x8x4", "1x3x3x8", "8", "1x8x8x8"),
        ),
    ),
    "element-type": CatalogEntry(
        "The element types do not go together",
        "Input, filter, bias and result have one of the combinations of element types that the "
        "dialect defines.",
        "No kernel exists for the others, and a backend may read the bytes as another type.",
        one_op("convir.conv2d", OWN, "1x8x8x3xi8", "4x3x3x3xi8", "1x6x6x4"),
    ),
    "accumulator-type": CatalogEntry(
        "The accumulator does not suit the input",
        "TOSA's `acc_type` is the one that the specification gives for the input: i32 for i8, i48 "
        "for i16, and so on. A result narrower than the sum gets a warning.",
        "A narrow sum overflows on real data, long after the tests with small values have passed.",
        tosa_conv(
            *("0, 0, 0, 0", 1, "1x8x8x3xi16", "4x3x3x3xi8", "4xi32", "1x6x6x4xi32"),
            accumulator="i32",
        ),
    ),
    "quantization": CatalogEntry(
        "Scales or zero points do not fit their tensor",
        "There is one scale and zero point, or one for each output channel, on the axis that holds "
        "those channels. A zero point lies in the range of its element type.",
        "A kernel indexes them by channel, and takes no notice of their number.",
        one_op(
            "convir.conv2d",
            f"{OWN}, filter_zero_point = array<i64: 1, 2, 3>",
            *("1x8x8x3xi8", "4x3x3x3xi8", "1x6x6x4xi32"),
        ),
    ),
    "malformed-op": CatalogEntry(
        "A convolution, a pool or a `convir` op cannot be parsed",
        "The op's text follows MLIR's generic syntax, or its dialect's own.",
        "The other ops of the file are still checked, but nothing can be said of this one.",
        _PLAIN.replace("(%x, %w)", "(%x)"),
    ),
    "invalid-ir": CatalogEntry(
        "A file with `convir` ops is not well formed",
        "Each value is defined before its use, each op has the operands and regions of its kind, "
        "and each function ends in a return.",
        "Such a file is verified whole, since passes will run on it.",
        _OWN_PLAIN.replace("  return %y : tensor<1x6x6x4xf32>\n", ""),
    ),
    "type-mismatch": CatalogEntry(
        "A use, a return or a call names another type than the definition does",
        "A value has one type, which every use repeats. A function returns, and a call passes and "
        "declares, the types of the signature. Shapes and elements are compared; encodings and "
        "layouts in memory are not.",
        "The op that defines a value and the op that uses it may each be right on their own. "
        "One of them was retyped without the other.",
        _OWN_PLAIN.replace("return %y : tensor<1x6x6x4xf32>", "return %x : tensor<1x8x8x3xf32>"),
    ),
    "unreadable": CatalogEntry(
        "A file cannot be read",
        "A file is MLIR text, a pass log or a model file; it is whole, its brackets and strings "
        "close, and it holds an operation, or comments alone. The exit status is 2, and `--allow` "
        "does not change it.",
        "A file that was cut off may have lost the very op that is wrong.",
        _PLAIN.removesuffix("}\n"),
    ),
    "partly-read": CatalogEntry(
        "IR inside other text is cut off or damaged",
        "A snippet in an issue or a log closes its brackets and strings, or shows with dots that "
        "it is abridged. If not, what can be read of it is checked, with this warning.",
        "The part that is lost may hold the very op that is wrong.",
        "".join(f"> {line}\n" for line in _PLAIN.splitlines()[:-1]),
    ),
    "unchecked": CatalogEntry(
        "Nothing could be checked",
        "An op that looks like a convolution or a pool is reported as unchecked if convir does not "
        "know it, or if too few of its sizes are known. Only `--strict` fails on it, and with "
        "`--allow unchecked` not even that.",
        "Silence would pass for approval. An op of your own is checked once it is described in a "
        "TOML file.",
        _PLAIN.replace("onnx.Conv", "npu.conv2d"),
    ),
    "values-differ": CatalogEntry(
        "A device's output is not the right one",
        "Each array that `convir compare` is given has the right shape, and lies within the "
        "tolerance of the right values.",
        "Many faults keep the shape, and only values show them.",
        _OWN_PLAIN,
        one_op("convir.conv", f"{OWN}, reversed = array<i1: true, false>", *OWN_TYPES),
    ),
}
