"""Writes a recipe in tf, with the ops that `tf.nn` and Keras make."""

from __future__ import annotations

from convir.frontends.common.fields import Field
from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import dense_text
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import FLOATS, Form, Tensor, in_range
from convir.frontends.tensorflow.tf import DATA_FORMATS, conv_fields, pool_fields
from convir.frontends.tensorflow.writing.common import (
    EVERY_OP,
    TRANSPOSED,
    UNDILATED,
    TensorFlowWriter,
    as_gradient,
)
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

_ANY_RANK = ("CHANNELS_LAST", "CHANNELS_FIRST")


def _name(recipe: Recipe) -> str:
    rank, is_transposed = len(recipe.axes), recipe.op == "transposed"
    if recipe.is_pool:
        has_operands = not recipe.is_float and recipe.padding != "EXPLICIT"
        return f"tf.{recipe.op[:3].title()}Pool" + "3D" * (rank == 3) + "V2" * has_operands
    if rank == 1 or (rank == 3 and not recipe.is_float):
        return "tf.Conv"
    share = recipe.outputs if is_transposed else recipe.inputs
    is_depthwise = rank == 2 and recipe.groups > 1 and share == 1 and recipe.is_float
    name = "tf.DepthwiseConv2dNative" if is_depthwise else f"tf.Conv{rank}D"
    return name + ("BackpropInput" + "V2" * (rank == 3)) * is_transposed


def _rules(recipe: Recipe) -> Conv:
    rank, is_last = len(recipe.axes), recipe.layout == "channels-last"
    data = Layout.channels_last(rank) if is_last else Layout.channels_first(rank)
    if recipe.is_pool:
        return blank(data)
    forward, transposed = ("Oo", "Ii") if "Depthwise" in _name(recipe) else ("IO", "OI")
    labels = transposed if recipe.op == "transposed" else forward
    conv = blank(data, Layout((*map(str, range(rank)), *labels)))
    return as_gradient(conv._replace(group_source="filter" if labels == "Oo" else "given"), recipe)


def _disputed(recipe: Recipe) -> bool:
    """`tf.Conv` is documented for one spatial axis, but TensorFlow refuses it."""
    return len(recipe.axes) == 1


class _Tf(TensorFlowWriter):
    pad_op = "tf.Pad"

    def constant(self, data: Data) -> Tensor:
        return self.generic("tf.Const", (), data, {"value": dense_text(*data[:2])})

    def window(self, input: Tensor) -> Tensor:
        recipe, draft, name = self.recipe, self.draft, _name(self.recipe)
        is_first, operands = recipe.layout == "channels-first", [input]
        if not recipe.is_pool:
            operands = self.with_filter(input, self.weights(draft.filter()))
        fields = (pool_fields if recipe.is_pool else conv_fields)(name, self.conv.input_layout)
        fields = [field for field in fields if isinstance(field, Field)]
        numbers = self.numbers(fields)
        is_explicit = recipe.padding == "EXPLICIT" and "explicit_paddings" in numbers
        if not is_explicit:
            numbers.pop("explicit_paddings", None)
        formats = _ANY_RANK if name == "tf.Conv" else DATA_FORMATS[len(recipe.axes)]
        mode = "EXPLICIT" if is_explicit else "SAME" if recipe.padding == "SAME" else "VALID"
        attributes = {"data_format": f'"{formats[is_first]}"', "padding": f'"{mode}"'}
        for field in fields:
            if field.operand:
                operands.append(self.indices(numbers[field.name]))
            elif own := numbers.get(field.name):
                attributes[field.name] = f"{own[0]} : i64" if field.is_count else str(own)
        result = self.generic(name, operands, input._replace(shape=draft.result), attributes)
        if not recipe.bias:
            return result
        operands = result, self.weights(draft.bias(recipe.element))
        any_rank = {"data_format": f'"{DATA_FORMATS[2][is_first]}"'}
        return self.generic("tf.BiasAdd", operands, result, any_rank)

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self.generic("tf.Mul", (input, scale), input)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self.generic("tf.AddV2", (input, residual), input)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        return self.generic(f"tf.Relu{limit or ''}", (input,), input)


_EXPLICIT = {"padding": ("same", "valid", "none", "even", "uneven")}
_ALL = EVERY_OP | {"layout": ("channels-first", "channels-last"), "element": FLOATS}
_CONV = _ALL | {"groups": ("none", "grouped", "depthwise", "multiplier")}
_POOL = _ALL | UNDILATED | {"op": ("max-pool", "avg-pool")}
_FORMS = (
    _CONV | _EXPLICIT | {"element": (*FLOATS, "i32")},
    _CONV | {"rank": (1, 3), "element": (*FLOATS, "i32")},
    _CONV | TRANSPOSED | _EXPLICIT | {"element": (*FLOATS, "i32")},
    _CONV | TRANSPOSED | {"rank": (3,)},
    _POOL,
    _POOL | {"rank": (3,), "element": ("f32", "f16", "bf16")},
    _POOL | _EXPLICIT | {"op": ("max-pool",), "element": (*FLOATS, "i8", "ui8", "i16", "i32")},
)

FORMS = tuple(
    Form(part, _rules, _Tf, disputed=_disputed) for own in _FORMS for part in in_range(own)
)
