"""Writes nodes as the importers of onnx-mlir and torch-mlir do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from convir.frontends.common.writing.draft import Data
from convir.frontends.common.writing.mlir import MlirWriter, TorchTypes, dense_text, listed, signed
from convir.frontends.common.writing.writer import Tensor
from convir.frontends.onnx.operands import SIGNATURES
from convir.frontends.onnx.printing import NO_VALUE
from convir.frontends.onnx.writing.nodes import Attribute, NodeWriter

_OPERAND_COUNTS = {"onnx.Pad": 4, "onnx.Clip": 3} | {
    name: max(signature.operand_counts) for name, signature in SIGNATURES.items()
}


def _text(attribute: Attribute, item_type: str = "") -> str:
    if isinstance(attribute, list):
        return f"[{listed(f'{number}{item_type}' for number in attribute)}]"
    return f'"{attribute}"' if isinstance(attribute, str) else f"{attribute} : si64"


class OnnxMlirWriter(NodeWriter, MlirWriter):
    def type_of(self, tensor: Tensor) -> str:
        return "none" if tensor.element == "none" else super().type_of(tensor)

    def constant(self, data: Data) -> Tensor:
        return self.statement(f"onnx.Constant {dense_text(data.values, data.element)}", data)

    def node(
        self, name: str, operands: Sequence[Tensor], like: Tensor, **attributes: Attribute
    ) -> Tensor:
        name = "onnx.MaxPoolSingleOut" if name == "MaxPool" else f"onnx.{name}"
        absent = [self._none for _ in range(len(operands), _OPERAND_COUNTS.get(name, 0))]
        texts = {key: _text(own) for key, own in attributes.items()}
        return self.generic(name, [*operands, *absent], like, texts)

    def finish(self, result: Tensor) -> str:
        return super().finish(result) + '"onnx.EntryPoint"() {func = @main} : () -> ()\n'

    @cached_property
    def _none(self) -> Tensor:
        return self.statement(NO_VALUE, Tensor("", (), "none"))


class TorchOnnxWriter(NodeWriter, TorchTypes):
    def constant(self, data: Data) -> Tensor:
        value = dense_text(data.values, signed(data.element))
        return self._operator("Constant", (), Tensor("", data.shape, data.element), value=value)

    def node(
        self, name: str, operands: Sequence[Tensor], like: Tensor, **attributes: Attribute
    ) -> Tensor:
        texts = {key: _text(own, " : si64") for key, own in attributes.items()}
        return self._operator(name, operands, like, **texts)

    def function_attributes(self) -> str:
        ir_version, opset = self.versions
        entries = {
            "ir_version": ir_version,
            "opset_version": opset,
            "producer_name": "convir",
            "producer_version": "",
        }
        texts = (f"torch.onnx_meta.{key} = {_text(own)}" for key, own in entries.items())
        return f" attributes {{{listed(texts)}}}"

    def _operator(self, op: str, operands: Sequence[Tensor], like: Tensor, **texts: str) -> Tensor:
        entries = listed(f"torch.onnx.{key} = {text}" for key, text in texts.items())
        return self.statement(
            f'torch.operator "onnx.{op}"({listed(own.name for own in operands)})'
            + (f" {{{entries}}}" if entries else "")
            + f" : ({listed(map(self.type_of, operands))}) -> {self.type_of(like)}",
            like,
        )
