"""A writer of one MLIR function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from convir.dialect.constants import Array
from convir.dialect.elements import ELEMENTS
from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.writer import Tensor, Writer
from convir.readers.graph import tensor_type

_MINUS_INFINITY = {
    "f16": "0xFC00",
    "bf16": "0xFF80",
    "f32": "0xFF800000",
    "f64": "0xFFF0000000000000",
}


class MlirWriter(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._arguments: list[Tensor] = []
        self._statements: list[str] = []

    def type_of(self, tensor: Tensor) -> str:
        """An element that starts with `!` is a whole type."""
        is_whole = tensor.element.startswith("!")
        return tensor.element if is_whole else tensor_type(tensor.shape, tensor.element).text

    def argument(self, data: Data) -> Tensor:
        self._arguments.append(Tensor(f"%arg{len(self._arguments)}", data.shape, data.element))
        return self._arguments[-1]

    def statement(self, text: str, like: Tensor | Data) -> Tensor:
        """Adds the op that has this text after its `=`. Its result has the type of `like`."""
        result = Tensor(f"%{len(self._statements)}", like.shape, like.element)
        self._statements.append(f"{result.name} = {text}")
        return result

    def generic(
        self,
        name: str,
        operands: Sequence[Tensor],
        like: Tensor | Data,
        attributes: Mapping[str, object] = {},
        region: str = "",
    ) -> Tensor:
        """Adds an op in generic syntax, which every version of MLIR reads."""
        entries = ", ".join(f"{key} = {text}" for key, text in attributes.items())
        return self.statement(
            f'"{name}"({listed(operand.name for operand in operands)})'
            + (f" ({{{region}}})" if region else "")
            + (f" {{{entries}}}" if entries else "")
            + f" : ({listed(map(self.type_of, operands))})"
            + f" -> {self.type_of(Tensor('', like.shape, like.element))}",
            like,
        )

    def function_attributes(self) -> str:
        return ""

    def finish(self, result: Tensor) -> str:
        arguments = listed(f"{own.name}: {self.type_of(own)}" for own in self._arguments)
        head = f"func.func @main({arguments}) -> {self.type_of(result)}{self.function_attributes()}"
        body = [*self._statements, f"return {result.name} : {self.type_of(result)}"]
        return "\n  ".join([f"{head} {{", *body]) + "\n}\n"


class TorchTypes(MlirWriter):
    def type_of(self, tensor: Tensor) -> str:
        if tensor.element.startswith("!"):
            return tensor.element
        sizes = ",".join(str(size or "?") for size in tensor.shape)
        return f"!torch.vtensor<[{sizes}],{signed(tensor.element)}>"


def signed(element: str) -> str:
    return f"s{element}" if element.startswith("i") else element


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def array_text(numbers: Iterable[object], element: str = "i64") -> str:
    return f"array<{element}: {listed(numbers)}>"


def number_text(number: int, element: str) -> str:
    return str(float(number) if "f" in element else number)


def lowest_text(element: str) -> str:
    """What a maximum starts from."""
    return _MINUS_INFINITY.get(element) or str(ELEMENTS[element].least)


def dense_text(values: Array, element: str) -> str:
    """With its type. People read these in bug reports, so the numbers are not in hex."""
    numbers = values.astype(float if "f" in element else int)
    return f"dense<{numbers.tolist()}> : {tensor_type(values.shape, element).text}"
