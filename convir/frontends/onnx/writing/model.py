"""Writes a `ModelProto`."""

from __future__ import annotations

from collections.abc import Sequence

from onnx import ModelProto, ValueInfoProto, helper

from convir.frontends.common.writing.draft import Data, Draft
from convir.frontends.common.writing.writer import Tensor
from convir.frontends.onnx.writing.nodes import Attribute, NodeWriter
from convir.readers.onnx.tensors import DATA_TYPES


class ModelWriter(NodeWriter):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._graph = helper.make_graph([], "main", [], [])

    def argument(self, data: Data) -> Tensor:
        tensor = Tensor(f"input{len(self._graph.input)}", data.shape, data.element)
        self._graph.input.append(self._declared(tensor))
        return tensor

    def constant(self, data: Data) -> Tensor:
        name, values = f"constant{len(self._graph.initializer)}", data.values
        self._graph.initializer.add(
            name=name,
            data_type=DATA_TYPES[data.element],
            dims=values.shape,
            raw_data=values.tobytes(),
        )
        return Tensor(name, data.shape, data.element)

    def node(
        self, name: str, operands: Sequence[Tensor], like: Tensor, **attributes: Attribute
    ) -> Tensor:
        result = like._replace(name=f"{name.lower()}{len(self._graph.node)}")
        node = helper.make_node(name, [own.name for own in operands], [result.name], result.name)
        node.attribute.extend(helper.make_attribute(*own) for own in attributes.items())
        self._graph.node.append(node)
        self._graph.value_info.append(self._declared(result))
        return result

    def finish(self, result: Tensor) -> ModelProto:
        ir_version, opset = self.versions
        self._graph.output.append(self._graph.value_info.pop())
        self._graph.output[0].name = self._graph.node[-1].output[0] = "output0"
        return helper.make_model(
            self._graph,
            ir_version=ir_version,
            opset_imports=[helper.make_opsetid("", opset)],
            producer_name="convir",
        )

    def _declared(self, tensor: Tensor) -> ValueInfoProto:
        """Sizes that share a name must be equal, and only the batch always is."""
        sizes = [
            size or (f"{tensor.name}_size{at}" if at else "batch")
            for at, size in enumerate(tensor.shape)
        ]
        return helper.make_tensor_value_info(tensor.name, DATA_TYPES[tensor.element], sizes)
