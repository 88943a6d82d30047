"""The convolutions."""

from __future__ import annotations

from abc import ABC
from collections.abc import Collection, Iterator
from typing import ClassVar

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def, opt_prop_def, prop_def

from convir.dialect.elements import ELEMENTS, F32, I32, I64, Element, element_of
from convir.dialect.ops.window import WindowOp
from convir.dialect.properties import (
    COUNT,
    FLAG,
    FLAGS,
    INTEGERS,
    ONE_OR_MORE_INTEGERS,
    STRING,
    is_set,
    numbers_in,
)
from convir.readers.live.attributes import shape_of
from convir.shapes.channels import count_channels
from convir.shapes.conv import Conv, Direction
from convir.shapes.findings import Finding, show_choices
from convir.shapes.layout import Layout
from convir.shapes.output_padding import check_output_padding
from convir.shapes.structure import without_wrong_ranks

_INTEGER_FACTORS = tuple(element for element in ELEMENTS.values() if not element.is_float)


class ConvolutionOp(WindowOp, ABC):
    input = operand_def(TensorType)
    filter = operand_def(TensorType)
    bias = opt_operand_def(TensorType)

    filter_layout = prop_def(STRING)
    groups = opt_prop_def(COUNT)
    input_zero_point = opt_prop_def(ONE_OR_MORE_INTEGERS)
    filter_zero_point = opt_prop_def(ONE_OR_MORE_INTEGERS)

    @property
    def conv(self) -> Conv:
        layout = Layout.parse(self.layout.data)
        return Conv(
            input=shape_of(self.input),
            filter=shape_of(self.filter),
            result=shape_of(self.result),
            input_layout=layout,
            filter_layout=Layout.parse(self.filter_layout.data),
            result_layout=layout,
            windows=self.windows(),
            padding=self.padding_mode,
            groups=numbers_in(self.groups, [1])[0],
            bias=None if self.bias is None else shape_of(self.bias),
        )

    @property
    def transposed_direction(self) -> Direction:
        return "transposed" if self.padding_mode == "EXPLICIT" else "gradient"

    @property
    def zero_points(self) -> tuple[int, tuple[int, ...]]:
        """The input's, and the filter's: one, or one for each output channel."""
        filter_ = numbers_in(self.filter_zero_point, [0])
        first = numbers_in(self.input_zero_point, [0])[0]
        return first, filter_ if len(set(filter_)) > 1 else filter_[:1]

    @property
    def accumulator(self) -> Element:
        """What the products are formed in, and unless their sum is long, added up in."""
        return element_of(self.result).working

    def layout_faults(self) -> Iterator[Finding]:
        yield from super().layout_faults()
        yield from self._unreadable("filter_layout", self.filter_layout, "OI")

    def faults(self) -> Iterator[Finding]:
        conv = self.conv
        yield from self._element_faults()
        if conv.direction != "transposed" and any(w.output_padding for w in conv.windows):
            reason = "a forward op" if conv.direction == "forward" else f"{conv.padding} padding"
            message = f"has an 'output_padding', which {reason} does not take"
            yield Finding("attribute-value", message)
        if conv.direction != "forward" and any(w.input_dilation != 1 for w in conv.windows):
            message = "has 'input_dilations', which a transposed op does not take"
            yield Finding("attribute-value", message)
        if self.input_zero_point is not None:
            points = numbers_in(self.input_zero_point)
            yield from _zero_point_faults("input", element_of(self.input), points, 1)
        if self.filter_zero_point is not None:
            points = numbers_in(self.filter_zero_point)
            channels = count_channels(without_wrong_ranks(conv, []), []).result
            yield from _zero_point_faults("filter", element_of(self.filter), points, channels)

    def _element_faults(self) -> Iterator[Finding]:
        input_, result = element_of(self.input), element_of(self.result)
        if input_.is_float:
            filters: Collection[Element] = (input_,)
            results = biases = (input_, F32) if input_.working == F32 != input_ else (input_,)
        else:
            is_wide = I64 in (input_, element_of(self.filter))
            filters, results = _INTEGER_FACTORS, (I64,) if is_wide else (I32, I64)
            biases = (I32,) if result == I32 else (I32, I64)
        roles = {"filter": (self.filter, filters), "bias": (self.bias, biases)}
        for role, (value, allowed) in {**roles, "result": (self.result, results)}.items():
            if value is not None and (element := element_of(value)) not in allowed:
                needed = show_choices(choice.name for choice in allowed)
                message = f"has {element.name} in its {role}, but needs {needed}"
                yield Finding("element-type", f"{message} with an input of {input_.name}")


def _zero_point_faults(
    role: str, element: Element, points: tuple[int, ...], count: int | None
) -> Iterator[Finding]:
    name = f"'{role}_zero_point'"
    if element not in _INTEGER_FACTORS:
        message = f"has {name}, but its {role} of {element.name} cannot have one"
    elif len(points) != 1 and (not points or count not in (None, len(points))):
        each = "" if count in (None, 1) else f", or one for each of {count} output channels"
        message = f"has {len(points)} values in {name}, but needs 1{each}"
    elif strays := [point for point in points if not element.holds(point)]:
        message = f"has {strays[0]} in {name}, which {element.name} cannot hold"
    else:
        return
    yield Finding("quantization", message, subject=name)


@irdl_op_definition
class Conv2DOp(ConvolutionOp):
    name = "convir.conv2d"

    SPATIAL_RANK: ClassVar[int | None] = 2


@irdl_op_definition
class Conv2DTransposeOp(ConvolutionOp):
    """Its padding crops. `I` counts all the input's channels, and `O` the result's per group."""

    name = "convir.conv2d_transpose"

    output_padding = opt_prop_def(INTEGERS)

    SPATIAL_RANK: ClassVar[int | None] = 2

    @property
    def conv(self) -> Conv:
        windows = self.windows(output_padding=self.output_padding)
        return super().conv._replace(windows=windows, direction=self.transposed_direction)

    def faults(self) -> Iterator[Finding]:
        findings = list(super().faults())
        if self.transposed_direction == "transposed":
            check_output_padding(self.conv, findings)
        return iter(findings)


@irdl_op_definition
class ConvOp(ConvolutionOp):
    """The general convolution, for what the two 2-D ops cannot say."""

    name = "convir.conv"

    result_layout = opt_prop_def(STRING)
    input_dilations = opt_prop_def(INTEGERS)
    reversed = opt_prop_def(FLAGS)
    batch_groups = opt_prop_def(COUNT)
    transposed = opt_prop_def(FLAG)
    output_padding = opt_prop_def(INTEGERS)

    @property
    def conv(self) -> Conv:
        return super().conv._replace(
            result_layout=Layout.parse((self.result_layout or self.layout).data),
            windows=self.windows(self.input_dilations, self.output_padding, self.reversed),
            direction=self.transposed_direction if is_set(self.transposed) else "forward",
            batch_groups=numbers_in(self.batch_groups, [1])[0],
            negative_padding=True,
            # Only an op that declares an empty result means one.
            overhang="empty" if 0 in shape_of(self.result) else "refused",
        )

    def layout_faults(self) -> Iterator[Finding]:
        unreadable = list(super().layout_faults())
        if self.result_layout is not None:
            unreadable += self._unreadable("result_layout", self.result_layout, "NC")
        return iter(unreadable) if unreadable else self._disagreeing_layouts()

    def _disagreeing_layouts(self) -> Iterator[Finding]:
        texts = self.layout, self.filter_layout, self.result_layout or self.layout
        data, weights, result = (Layout.parse(text.data) for text in texts)
        is_grouped = is_set(self.transposed) and numbers_in(self.groups, [1]) != (1,)
        if not len(data.spatial) == len(weights.spatial) == len(result.spatial):
            message = f"has different spatial axes in its layouts {data}, {weights} and {result}"
        elif "N" in data.axes and "N" not in result.axes:
            message = f"has a batch in its input {data}, but none in its result {result}"
        elif ("O" in weights.axes or is_grouped) and "C" not in result.axes:
            message = f"has no axis for the output channels in its result {result}"
        else:
            return
        yield Finding("layout", message)


OPS = (Conv2DOp, Conv2DTransposeOp, ConvOp)
