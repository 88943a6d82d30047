"""Writes a recipe in tfl as the converter does, with each activation fused into the op before it.

A rescale may round once or twice. The two agree only if no quotient lies near a tie, so a quantised
filter and its bias are stored as multiples of 4 or 8, which their scale takes out again.
"""

from __future__ import annotations

from math import prod

import numpy as np

from convir.dialect.constants import Array
from convir.frontends.common.fields import Field
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.mlir import dense_text
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import BOTH, Form, Tensor
from convir.frontends.tensorflow.tfl import FILTER_LAYOUTS, window_fields
from convir.frontends.tensorflow.writing.common import (
    EVERY_OP,
    TRANSPOSED,
    UNDILATED,
    TensorFlowWriter,
    as_gradient,
    flaws_but,
)
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

# Of inputs and results. ReLU6 then ends at a whole step, well inside a byte. A power of
# two would send a 16-bit `add` to another kernel.
_STEP = 0.1


def _name(recipe: Recipe) -> str:
    is_transposed = recipe.op == "transposed"
    if recipe.is_pool:
        return "tfl.max_pool_2d" if recipe.op == "max-pool" else "tfl.average_pool_2d"
    if len(recipe.axes) == 3:
        return "tfl.conv_3d_transpose" if is_transposed else "tfl.conv_3d"
    if recipe.groups > 1 and recipe.inputs == 1:
        return "tfl.depthwise_conv_2d"
    return "tfl.transpose_conv" if is_transposed else "tfl.conv_2d"


def _rules(recipe: Recipe) -> Conv:
    filter_ = None if recipe.is_pool else Layout.parse(FILTER_LAYOUTS[_name(recipe)])
    return as_gradient(blank(Layout.channels_last(len(recipe.axes)), filter_), recipe)


def _disputed(recipe: Recipe) -> bool:
    """An average of an even count of integers has ties. The verifier and the kernel of
    `conv_3d_transpose` want biases of different lengths."""
    if recipe.op == "avg-pool" and not recipe.is_float:
        return recipe.padding == "SAME" or prod(axis.kernel for axis in recipe.axes) % 2 == 0
    return _name(recipe) == "tfl.conv_3d_transpose" and recipe.bias


def _uniform(element: str, scales: Array | float, zero_point: int, axis: int = 0) -> str:
    point = f":{zero_point}" if zero_point else ""
    pairs = ",".join(f"{np.float32(scale):.9e}{point}" for scale in np.ravel(scales))
    storage = element.replace("ui", "u")
    parameters = f":{axis}, {{{pairs}}}" if np.ndim(scales) else f", {pairs}"
    return f"!quant.uniform<{storage}:f32{parameters}>"


class _Tfl(TensorFlowWriter):
    pad_op = "tfl.pad"

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._own_elements: dict[str, str] = {}
        """The quantised elements that are not the input's, by the tensor's name."""

    def type_of(self, tensor: Tensor) -> str:
        recipe, element = self.recipe, tensor.element
        if element == "none":
            return element
        if element == recipe.element and not recipe.is_float:
            element = _uniform(element, _STEP, recipe.input_zero_point)
        sizes = "".join(f"{'?' if size is None else size}x" for size in tensor.shape)
        return f"tensor<{sizes}{self._own_elements.get(tensor.name, element)}>"

    def constant(self, data: Data) -> Tensor:
        if data.element in ("f32", "i32", "i64"):
            return self.generic("tfl.pseudo_const", (), data, {"value": dense_text(*data[:2])})
        return self._quantized(data, _uniform(data.element, 1.0, 0), is_constant=True)

    def window(self, input: Tensor) -> Tensor:
        recipe, name = self.recipe, _name(self.recipe)
        operands = [input]
        if not recipe.is_pool:
            operands = [*self.with_filter(input, self._filter()), self._bias()]
        numbers = self.numbers(own for own in window_fields(name) if isinstance(own, Field))
        if "depthwise" in name:
            numbers["depth_multiplier"] = [recipe.outputs]
        attributes = {key: f"{number} : i32" for key, (number,) in numbers.items()}
        attributes["padding"] = '"SAME"' if recipe.padding == "SAME" else '"VALID"'
        attributes |= self._fused(is_last=not (recipe.scale or recipe.residual))
        return self.generic(name, operands, input._replace(shape=self.draft.result), attributes)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self.generic("tfl.mul", (input, scale), input, self._fused(not self.recipe.residual))

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        if not self.recipe.is_float:
            self._own_elements[residual.name] = _uniform(residual.element, 2 * _STEP, 0)
        return self.generic("tfl.add", (input, residual), input, self._fused(is_last=True))

    def requantize(self, input: Tensor) -> Tensor:
        return input

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        return input

    def _fused(self, is_last: bool) -> dict[str, str]:
        word = self.recipe.activation.upper() if is_last else "NONE"
        return {"fused_activation_function": f'"{word}"'}

    def _filter(self) -> Tensor:
        recipe = self.recipe
        if recipe.is_float:
            return self.weights(self.draft.filter())
        data = self.draft.filter("i8" if recipe.element == "i16" else None)
        axis = Layout.parse(FILTER_LAYOUTS[_name(recipe)]).positions["O"]
        return self._spread(data, 1.0, recipe.filter_zero_point, axis)

    def _bias(self) -> Tensor:
        recipe = self.recipe
        element = {"f32": "f32", "i16": "i64"}.get(recipe.element, "i32")
        if recipe.bias:
            data = self.draft.bias(element)
        elif _name(recipe).endswith("conv_2d"):  # These kernels need one.
            channels = self.conv.result[-1:] if self.conv.result else ()
            data = Data(np.zeros([size or 0 for size in channels], int), element, channels)
        else:
            return self.statement('"tfl.no_value"() {value} : () -> none', Tensor("", (), "none"))
        if recipe.is_float:
            return self.weights(data) if recipe.bias else self.constant(data)
        return self._spread(data, _STEP, is_constant=not recipe.bias)

    def _spread(
        self, data: Data, step: float, point: int = 0, axis: int = 0, is_constant: bool = False
    ) -> Tensor:
        """Weights, as multiples. Signed constants have a scale for each channel."""
        recipe, values = self.recipe, data.values
        factors = np.array(4)
        if recipe.constant_filter and recipe.element != "ui8":
            factors = np.resize((4, 8, 8, 4, 8), values.shape[axis])
        along_axis = factors.reshape(-1, *[1] * (values.ndim - 1 - axis))
        stored = ((values.astype(int) - point) * along_axis + point).astype(values.dtype)
        data, is_constant = data._replace(values=stored), is_constant or recipe.constant_filter
        if data.element == "i64":  # Too wide for a quantised type, so its scale is implied.
            return self.constant(data) if is_constant else self.input(data)
        element = _uniform(data.element, step / (factors * self.draft.divisor), point, axis)
        return self._quantized(data, element, is_constant)

    def _quantized(self, data: Data, element: str, is_constant: bool) -> Tensor:
        if is_constant:
            like = data._replace(element=element)
            qtype = self.type_of(Tensor("", data.shape, element))
            # The data of a quantised constant have no sign.
            storage = data.element.removeprefix("u")
            values = data.values.astype(np.int8) if storage == "i8" else data.values
            attributes = {"qtype": qtype, "value": dense_text(values, storage)}
            return self.generic("tfl.pseudo_qconst", (), like, attributes)
        tensor = self.input(data)
        self._own_elements[tensor.name] = element
        return tensor


_ALL = EVERY_OP | {"layout": ("channels-last",)}
_GROUPS = {"groups": ("none", "grouped", "depthwise", "multiplier")}
# LiteRT's `transpose_conv` gives any size that it is asked for.
_TRANSPOSED_2D = TRANSPOSED | UNDILATED | {"flaw": flaws_but("zero-dilation", "result-size")}
_POOLS = UNDILATED | {"op": ("max-pool", "avg-pool")}
_ELEMENTS = (
    {"element": ("i8",), "input-zero-point": BOTH},
    {"element": ("i16",)},
    {"element": ("ui8",), "input-zero-point": (True,), "scale": (False,)},
)
_FORMS = (
    *(_ALL | op for op in (_GROUPS, _TRANSPOSED_2D, _POOLS)),
    _ALL | {"rank": (3,)},
    _ALL | TRANSPOSED | {"rank": (3,)},
    *(_ALL | _POOLS | own for own in _ELEMENTS),
    # Only the older, unsigned scheme has a zero point in its filters.
    *(
        _ALL | op | own | {"requantize": (True,), "filter-zero-point": ("ui8" in own["element"],)}
        for op in (_GROUPS, _TRANSPOSED_2D)
        for own in _ELEMENTS
    ),
)

FORMS = tuple(Form(own, _rules, _Tfl, disputed=_disputed) for own in _FORMS)
