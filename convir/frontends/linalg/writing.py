"""Writes a recipe with linalg's named ops on tensors, as torch-mlir and TOSA's lowering do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from math import prod

import numpy as np

from convir.dialect.elements import ELEMENTS
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.mlir import (
    MlirWriter,
    dense_text,
    listed,
    lowest_text,
    number_text,
)
from convir.frontends.common.writing.recipe import Recipe, blank
from convir.frontends.common.writing.writer import (
    BOTH,
    FLOATS,
    NEIGHBOURS,
    SUMMED,
    Allows,
    Form,
    Target,
    Tensor,
    in_range,
)
from convir.frontends.linalg.windows import WINDOWS, signature_of
from convir.shapes.arithmetic import dilated
from convir.shapes.conv import Conv
from convir.shapes.layout import Layout

# These take axes in an order that is neither PyTorch's nor TensorFlow's.
_MIXED = ("nhwc_fhwc", "ngchw_fgchw")


def _rules(name: str, recipe: Recipe) -> Conv:
    data, weights, result, _ = signature_of(name)
    is_grouped = weights is not None and _groups(name) != ("none",)
    return blank(data, weights, result)._replace(
        group_source="filter" if is_grouped else "given",
        bias_layout=Layout(label for label in result.axes if label in "Cc"),
    )


class _Linalg(MlirWriter):
    def __init__(self, name: str, draft: Draft) -> None:
        super().__init__(draft)
        self._name = name
        self._sizes: list[str] = []
        """The result's dynamic sizes."""

    def argument(self, data: Data) -> Tensor:
        if data.element == "ui8":  # The op has the sign, and not the type.
            self.inputs[-1] = data.values.view(np.int8)
        return super().argument(data._replace(element=data.element.removeprefix("u")))

    def constant(self, data: Data) -> Tensor:
        return self.statement(f"arith.constant {dense_text(*data[:2])}", data)

    def window(self, input: Tensor) -> Tensor:
        recipe, draft, element = self.recipe, self.draft, input.element
        if recipe.is_pool:
            start = lowest_text(recipe.element) if recipe.op == "max-pool" else "0.0"
            input = self._padded(input, start)
            cells = Tensor("", self.conv.kernel or (), element)
            weights = self.statement(f"tensor.empty() : {self.type_of(cells)}", cells)
        else:
            input = self._padded(input, number_text(recipe.input_zero_point, element))
            weights = self.weights(draft.filter())
            element = ELEMENTS[element].working.name if recipe.is_float else "i32"
            start = number_text(0, element)
        self._sizes = list(self._dynamic_sizes(input))
        operands = [input, weights]
        if self._name.endswith("_q"):
            points = recipe.input_zero_point, recipe.filter_zero_point
            operands += [self._scalar(str(point), "i32") for point in points]
        numbers = self.numbers(signature_of(self._name).fields).items()
        settings = listed(f"{key} = {dense_text(np.array(own), 'i64')}" for key, own in numbers)
        result = self._structured(
            f"{self._name} {{{settings}}}", operands, self._destination(start, element)
        )
        if recipe.op == "avg-pool":
            count = prod(axis.kernel for axis in recipe.axes)
            return self._mapped([result], self._with_number("divf", count, element))
        if recipe.is_float and element != recipe.element:
            return self._mapped([result], [f"arith.truncf {{}} : f32 to {recipe.element}"])
        return result

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        return self._binary("mul", input, scale)

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        return self._binary("add", input, residual)

    def requantize(self, input: Tensor) -> Tensor:
        element = ELEMENTS[self.recipe.element]
        steps = [
            "arith.sitofp {} : i32 to f32",
            *self._with_number("divf", self.draft.divisor, "f32"),
            "math.roundeven {} : f32",
            *self._with_number("maximumf", element.least, "f32"),
            *self._with_number("minimumf", element.most, "f32"),
            f"arith.fptosi {{}} : f32 to {element.name}",
        ]
        return self._mapped([input], steps)

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        ending = "imumf" if self.recipe.is_float else "si"
        steps = self._with_number(f"max{ending}", 0, input.element)
        if limit is not None:
            steps += self._with_number(f"min{ending}", limit, input.element)
        return self._mapped([input], steps)

    def type_of(self, tensor: Tensor) -> str:
        """linalg has no tensor of rank 0 here, so that stands for a scalar."""
        return super().type_of(tensor) if tensor.shape else tensor.element

    def _padded(self, input: Tensor, filler: str) -> Tensor:
        windows = {str(axis): own for axis, own in enumerate(self.conv.windows)}
        sides = [
            (windows[label].low or 0, windows[label].high or 0) if label in windows else (0, 0)
            for label in self.conv.input_layout.axes
        ]
        if not any(map(any, sides)):
            return input
        shape = tuple(size and size + sum(own) for size, own in zip(input.shape, sides))
        value, padded = self._scalar(filler, input.element), input._replace(shape=shape)
        low, high = map(listed, zip(*sides))
        return self.statement(
            f"tensor.pad {input.name} low[{low}] high[{high}] {{"
            f"\n  ^bb0({listed(f'%i{axis}: index' for axis in range(len(shape)))}):"
            f"\n    tensor.yield {value.name} : {value.element}"
            f"\n  }} : {self.type_of(input)} to {self.type_of(padded)}",
            padded,
        )

    def _dynamic_sizes(self, padded: Tensor) -> Iterator[str]:
        for axis, (label, known) in enumerate(zip(self.conv.input_layout.axes, padded.shape)):
            if known is None:
                at = self._scalar(str(axis), "index")
                size = self.statement(
                    f"tensor.dim {padded.name}, {at.name} : {self.type_of(padded)}", at
                )
                if label.isdigit():
                    own = self.recipe.axes[int(label)]
                    extent = dilated(own.kernel, own.dilation)
                    for name, number in ("subi", extent), ("divui", own.stride), ("addi", 1):
                        (step,) = self._with_number(name, number, "index")
                        size = self.statement(step.format(size.name), size)
                yield size.name

    def _destination(self, start: str, element: str) -> Tensor:
        empty = self._empty(element)
        if not self.recipe.bias:
            return self._structured("linalg.fill", [self._scalar(start, element)], empty)
        bias, labels = self.weights(self.draft.bias(element)), self.conv.result_layout.axes
        added = listed(axis for axis, label in enumerate(labels) if label not in "Cc")
        text = f"linalg.broadcast {self._operands([bias], empty)} dimensions = [{added}]"
        return self.statement(text, empty)

    def _empty(self, element: str) -> Tensor:
        like = Tensor("", self.draft.result, element)
        return self.statement(f"tensor.empty({listed(self._sizes)}) : {self.type_of(like)}", like)

    def _scalar(self, text: str, element: str) -> Tensor:
        return self.statement(f"arith.constant {text} : {element}", Tensor("", (), element))

    def _with_number(self, name: str, number: int, element: str) -> list[str]:
        other = self._scalar(number_text(number, element), element)
        return [f"arith.{name} {{}}, {other.name} : {element}"]

    def _binary(self, name: str, input: Tensor, other: Tensor) -> Tensor:
        ending = "f" if self.recipe.is_float else "i"
        return self._mapped([input, other], [f"arith.{name}{ending} {{}}, %in1 : {input.element}"])

    def _mapped(self, inputs: Sequence[Tensor], steps: Sequence[str]) -> Tensor:
        """A `linalg.generic`. Each step ends in its type, and has `{}` for the value so far."""
        empty = self._empty(steps[-1].split()[-1])
        loops = [f"d{axis}" for axis in range(len(empty.shape))]

        def indexing(own: Tensor) -> str:
            places = zip(loops, own.shape, empty.shape)
            indices = listed(loop if size == full else 0 for loop, size, full in places)
            return f"affine_map<({listed(loops)}) -> ({indices})>"

        cells = listed(f"%in{at}: {own.element}" for at, own in enumerate(inputs))
        names = ["%in0", *(f"%v{at}" for at in range(len(steps)))]
        lines = [f"{new} = {step.format(old)}" for old, new, step in zip(names, names[1:], steps)]
        lines += [f"linalg.yield {names[-1]} : {empty.element}"]
        body = "\n    ".join([f"^bb0({cells}, %out: {empty.element}):", *lines])
        maps, kinds = listed(map(indexing, [*inputs, empty])), listed(['"parallel"'] * len(loops))
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        return self._structured(head, inputs, empty, f" {{\n  {body}\n  }}")

    def _structured(
        self, head: str, inputs: Sequence[Tensor], output: Tensor, body: str = ""
    ) -> Tensor:
        text = f"{head} {self._operands(inputs, output)}{body} -> {self.type_of(output)}"
        return self.statement(text, output)

    def _operands(self, inputs: Sequence[Tensor], output: Tensor) -> str:
        return " ".join(
            f"{word}({listed(own.name for own in group)} : {listed(map(self.type_of, group))})"
            for word, group in (("ins", inputs), ("outs", [output]))
        )


def _groups(name: str) -> tuple[str, ...]:
    if "depthwise" in name:
        return ("multiplier",) if name.removesuffix("_q").endswith("m") else ("depthwise",)
    return ("grouped", "multiplier") if "c" in signature_of(name).input.axes else ("none",)


def _features(name: str) -> list[Allows]:
    """The op's name says what it computes. A recipe has no minimum, and always has channels."""
    data = signature_of(name).input
    if "min" in name or "N" not in data.axes:
        return []
    layout = "channels-first" if data.axes[1] == "C" else "channels-last"
    allows: dict[str, Collection[object]] = {
        "rank": (len(data.spatial),),
        "layout": ("mixed",) if any(part in name for part in _MIXED) else (layout,),
        "groups": _groups(name),
        "element": (*FLOATS, "i8", "i16", "i32"),
        "dynamic": ("none", "batch", "spatial", "all"),
        # linalg says nothing against a stride or a dilation of 0.
        "flaw": ("none", "result-size", "window-size", "channels", "groups", "bias-size"),
        **NEIGHBOURS,
        "pad-op": (False,),  # All its padding is one.
    }
    if name.endswith("sum"):
        return [{**allows, "op": ("avg-pool",), "element": FLOATS, **own} for own in SUMMED]
    if name.endswith("unsigned"):
        alone = {key: values for key, values in allows.items() if key not in NEIGHBOURS}
        return [alone | {"op": ("max-pool",), "element": ("ui8",)}]
    if name.endswith("max"):
        return list(in_range(allows | {"op": ("max-pool",)}))
    if name.endswith("_q"):
        allows |= {"element": ("i8",), "input-zero-point": BOTH, "filter-zero-point": BOTH}
    return [allows | {"requantize": BOTH}]


_FORMS = (
    Form(allows, partial(_rules, name), partial(_Linalg, name))
    # A depthwise op comes before the grouped one that could say the same.
    for name in sorted(WINDOWS, key=lambda name: ("depthwise" not in name, name))
    for allows in _features(name)
)
TARGETS = {"linalg": Target(tuple(_FORMS))}
