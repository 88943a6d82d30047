"""What a dialect says to have programs written in it: its forms, and a writer of ops."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from convir.dialect.constants import Array
from convir.frontends.common.fields import Field, numbers_of
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.recipe import Recipe
from convir.shapes.conv import Conv
from convir.shapes.layout import Shape

Allows: TypeAlias = Mapping[str, Collection[object]]


class Tensor(NamedTuple):
    name: str
    shape: Shape
    element: str


class Writer(ABC):
    """Writes one program. A dialect leaves out the neighbours that none of its forms allows."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.recipe, self.conv = draft, draft.recipe, draft.conv
        self.inputs: list[Array] = []

    def program(self) -> Any:
        """MLIR text, or a model."""
        draft, recipe = self.draft, self.recipe
        value = self.input(draft.input())
        if recipe.has_pad_op:
            value = self.pad(value)
        value = self.window(value)
        if recipe.scale:
            value = self.multiply(value, self.constant(draft.scale(value.element)))
        if recipe.residual:
            value = self.add(value, self.input(draft.residual(value.element)))
        if recipe.requantize:
            value = self.requantize(value)
        if recipe.activation != "none":
            value = self.relu(value, 6 if recipe.activation == "relu6" else None)
        return self.finish(value)

    def input(self, data: Data) -> Tensor:
        self.inputs.append(data.values)
        return self.argument(data)

    def weights(self, data: Data) -> Tensor:
        """A filter or a bias."""
        return self.constant(data) if self.recipe.constant_filter else self.input(data)

    def numbers(self, fields: Iterable[Field]) -> dict[str, list[int]]:
        """By each field's name, the op's numbers in the field's fullest form."""
        return {
            field.name: [number or 0 for number in numbers_of(self.conv, field, field.forms[0])]
            for field in fields
        }

    @abstractmethod
    def argument(self, data: Data) -> Tensor: ...

    @abstractmethod
    def constant(self, data: Data) -> Tensor: ...

    @abstractmethod
    def window(self, input: Tensor) -> Tensor:
        """The convolution or pool, with its bias."""

    @abstractmethod
    def finish(self, result: Tensor) -> Any: ...

    def pad(self, input: Tensor) -> Tensor:
        """By `draft.margins`, with the input's zero point."""
        raise NotImplementedError

    def multiply(self, input: Tensor, scale: Tensor) -> Tensor:
        raise NotImplementedError

    def add(self, input: Tensor, residual: Tensor) -> Tensor:
        raise NotImplementedError

    def requantize(self, input: Tensor) -> Tensor:
        """Divides by `draft.divisor`, into the input's element."""
        raise NotImplementedError

    def relu(self, input: Tensor, limit: int | None) -> Tensor:
        raise NotImplementedError


class Form(NamedTuple):
    """One way in which a dialect has a convolution or pool."""

    allows: Allows
    """The values of each feature, where those are not its usual ones."""
    rules: Callable[[Recipe], Conv]
    """A `blank` op with the dialect's layouts and rules."""
    writer: Callable[[Draft], Writer]
    takes: Callable[[Recipe], bool] = lambda recipe: True
    """The dialect's further limits. A recipe that breaks them is drawn again."""
    disputed: Callable[[Recipe], bool] = lambda recipe: False
    """Whether implementations of this dialect may rightly differ on it."""
    planned: Mapping[str, Collection[object]] = {}
    """The fewer values that a sweep spends cases on. Shrinking and `--only` may leave them."""


class Target(NamedTuple):
    """What `--dialect` names. A recipe is written in the first form that takes it."""

    forms: tuple[Form, ...]
    suffix: str = ".mlir"
    to_bytes: Callable[[Any], bytes] = str.encode
    """A program as its file holds it."""
    folds_output_padding: bool = False
    """It is written as part of the trailing padding."""


BOTH = (False, True)
FLOATS = ("f32", "f16", "bf16", "f64")


def in_range(allows: Allows) -> Iterator[Allows]:
    """The parts of a form that suit plain bytes. A pool of them leaves no room for arithmetic, and
    values that are all positive would be requantised or clamped to the largest."""
    is_pool = any(str(op).endswith("pool") for op in allows.get("op", ()))
    tight = [own for own in allows["element"] if own == "ui8" or (is_pool and own == "i8")]
    yield {**allows, "element": [own for own in allows["element"] if own not in tight]}
    barred = dict.fromkeys(("scale", "residual") if is_pool else ("requantize",), (False,))
    for element in tight:
        unclamped = {"activation": ("none", "relu")} if element == "ui8" else {}
        yield {**allows, "element": (element,), **barred, **unclamped}
        if True in allows.get("filter-zero-point", ()):
            yield {**allows, "element": (element,), "filter-zero-point": (True,)}


# An average that is written as a sum over the kernel's size.
SUMMED: tuple[Allows, ...] = ({"padding": ("none",)}, {"count-padding": (True,)})

NEIGHBOURS: Allows = {
    **dict.fromkeys(("pad-op", "scale", "residual"), BOTH),
    "activation": ("none", "relu", "relu6"),
}
