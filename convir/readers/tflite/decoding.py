"""From a flatbuffer's tables to ops and edges, named as the `tfl` dialect names them."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import tflite

from convir._errors import Place, ReadError
from convir.readers.graph import ABSENT, Edge, GraphOp, Model, tensor_type
from convir.readers.protocol import Attribute, Quantization
from convir.readers.tflite import FROM_FILE
from convir.readers.tflite.sparsity import Level
from convir.readers.tflite.tensors import ELEMENTS, Tensor
from convir.shapes.layout import Shape

_SCHEMA: Any = tflite
_VERSION = 3
_COMPRESSED = ("ArraySegments", "ArrayIndices")
_ENUMERATIONS = {
    "padding": "Padding",
    "fused_activation_function": "ActivationFunctionType",
    "mode": "MirrorPadMode",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
}
# Without its table of options an op has zeros, which are not the dialect's defaults.
_ZEROED = {"SOFTMAX": "beta", "LEAKY_RELU": "alpha"}

_Item = TypeVar("_Item")


class Decoder:
    def __init__(self, data: memoryview, file: str) -> None:
        self._data, self._file = data, file
        # Offsets can lead to one long vector again and again.
        self._items_left = 2 * len(data)
        self._model = _SCHEMA.Model.GetRootAs(data)
        if (version := self._model.Version()) != _VERSION:
            raise self._error(f"its schema has version {version}, and convir reads {_VERSION}")
        self._buffers = list(map(self._buffer, self._vector(self._model, "Buffers")))
        self._codes = [
            (max(code.BuiltinCode(), code.DeprecatedBuiltinCode()), self._text(code.CustomCode()))
            for code in self._vector(self._model, "OperatorCodes")
        ]

    def decode(self) -> Model:
        """The first subgraph is `main`. Another is public if a signature offers it."""
        offered = {own.SubgraphIndex(): own for own in self._vector(self._model, "SignatureDefs")}
        keys = {at: self._text(signature.SignatureKey()) for at, signature in offered.items()}
        functions: list[GraphOp] = []
        for at, graph in enumerate(self._vector(self._model, "Subgraphs")):
            name = keys.get(at) or self._text(graph.Name()) if at else "main"
            if not name or any(name == function.label for function in functions):
                name = f"subgraph{at}"
            functions.append(function := GraphOp("func.func", name, None))
            visibility = "private" if at and at not in keys else "public"
            function.attributes = {"sym_name": name, "sym_visibility": visibility, FROM_FILE: 1}
            for side in ("Inputs", "Outputs") if at in offered else ():
                entries = self._vector(offered[at], side)
                names = {entry.TensorIndex(): self._text(entry.Name()) for entry in entries}
                listed: list[Attribute] = [names.get(n, "") for n in self._numbers(graph, side)]
                function.attributes[f"{side[:-1].lower()}_names"] = listed
            self._fill(function, graph)
        if not functions:
            raise self._error("this TensorFlow Lite model has no subgraph")
        return Model(self._file, functions)

    def _fill(self, function: GraphOp, graph: Any) -> None:
        tensors, inputs = self._vector(graph, "Tensors"), self._numbers(graph, "Inputs")
        # Where only inputs have a signature, the other shapes are those for the inputs' default.
        dynamic = {at for at, t in enumerate(tensors) if -1 in self._numbers(t, "ShapeSignature")}
        are_examples = bool(dynamic) and dynamic <= set(inputs)
        edges: list[Edge] = []
        names: set[str] = set()
        for at, tensor in enumerate(tensors):
            name = self._text(tensor.Name())
            names.add(name := name if name and name not in names else f"{name or 'tensor'}#{at}")
            edges.append(self._edge(tensor, name, at in inputs, are_examples))
        function.arguments = [self._item(edges, at, "tensor") for at in inputs]
        defined = {
            edge for edge, t in zip(edges, tensors) if edge.constant is not None or t.IsVariable()
        }
        defined.update(function.arguments)
        for operator in self._vector(graph, "Operators"):
            function.body.append(op := self._op(operator, edges, function))
            self._require(op.operands, defined)
            for edge in op.results:
                if edge in defined:
                    raise self._error(f"the tensor {edge.name[:80]!a} is defined twice")
                defined.add(edge)
        function.body.append(end := GraphOp("func.return", None, function))
        end.use([self._item(edges, at, "tensor") for at in self._numbers(graph, "Outputs")])
        self._require(end.operands, defined)

    def _require(self, edges: Sequence[Edge], defined: set[Edge]) -> None:
        for edge in edges:
            if 0 in (edge.type.shape or ()) and edge not in defined:
                edge.constant = Tensor(edge.name, edge.type, memoryview(b""), self._file)
            elif edge.name and edge not in defined and edge.constant is None:
                fault = "is used, but has no data and is not defined before"
                raise self._error(f"the tensor {edge.name[:80]!a} {fault}")

    def _edge(self, tensor: Any, name: str, is_input: bool, is_example: bool) -> Edge:
        data = self._item(self._buffers, index, "buffer") if (index := tensor.Buffer()) else b""
        sizes, element = self._numbers(tensor, "Shape"), ELEMENTS.get(tensor.Type())
        quantization = None
        if (table := tensor.Quantization()) and table.DetailsType():
            element = "!tfl.custom_quantization"
        elif table and (element or "").startswith(("i", "ui")):
            quantization = self._quantization(table, name, len(sizes))
        if len(data) and not is_input:
            if any(size < 0 for size in sizes):
                raise self._error(f"the tensor {name[:80]!a} has a negative size")
            stored, levels = tensor_type(tuple(sizes), element), self._levels(tensor.Sparsity())
            constant = Tensor(name, stored, memoryview(data), self._file, levels)
            return Edge(name, tensor_type(tuple(sizes), element, quantization), constant)
        sizes = self._numbers(tensor, "ShapeSignature") or sizes
        shape: Shape | None = tuple(None if size < 0 else size for size in sizes)
        if not is_input and (is_example or not (sizes or tensor.HasRank())) and 0 not in sizes:
            shape = None
        return Edge(name, tensor_type(shape, element, quantization))

    def _levels(self, sparsity: Any) -> list[Level]:
        if sparsity is None:
            return []
        order, blocks = (self._numbers(sparsity, own) for own in ("TraversalOrder", "BlockMap"))
        axes, levels = [*range(len(order) - len(blocks)), *blocks], list[Level]()
        for at, level in zip(order, self._vector(sparsity, "DimMetadata"), strict=True):
            vectors = (self._member(level, own, "SparseIndexVector") for own in _COMPRESSED)
            numbers = [self._numbers(vector, "Values") for vector in vectors if vector]
            levels.append(Level(self._item(axes, at, "axis"), level.DenseSize(), *numbers))
        return levels

    def _quantization(self, table: Any, name: str, rank: int) -> Quantization | None:
        scales, points = self._numbers(table, "Scale"), self._numbers(table, "ZeroPoint") or [0]
        if not any(scales):
            return None
        if len(points) not in (1, len(scales)):
            counts = f"{len(scales)} scales and {len(points)} zero points"
            raise self._error(f"the tensor {name[:80]!a} has {counts}")
        # Old converters gave a bias the axis of its filter.
        axis = None if len(scales) == 1 else 0 if rank == 1 else table.QuantizedDimension()
        return Quantization(tuple(scales), tuple(points) * (len(scales) // len(points)), axis)

    def _op(self, operator: Any, edges: Sequence[Edge], function: GraphOp) -> GraphOp:
        code, custom = self._item(self._codes, operator.OpcodeIndex(), "operator code")
        kind = _cases("BuiltinOperator").get(code, f"BUILTIN_{code}")
        results = [self._item(edges, at, "tensor") for at in self._numbers(operator, "Outputs")]
        op = GraphOp(f"tfl.{kind.lower()}", results[0].name if results else None, function)
        op.op_type, op.attributes = kind, self._options(operator)
        if kind == "CUSTOM":
            op.op_type = op.attributes["custom_code"] = custom
        if kind in _ZEROED:
            op.attributes.setdefault(_ZEROED[kind], 0.0)
        operands = [
            Edge("", ABSENT) if at == -1 else self._item(edges, at, "tensor")
            for at in self._numbers(operator, "Inputs")
        ]
        op.use(self._reshape_operands(op, operands) if kind == "RESHAPE" else operands)
        op.give(results)
        return op

    def _reshape_operands(self, op: GraphOp, operands: list[Edge]) -> list[Edge]:
        """The dialect has the sizes as an operand. Old files have an option, with [0] for none."""
        sizes: Any = op.attributes.pop("new_shape", [])
        given = operands[1].type if len(operands) > 1 else ABSENT
        if not operands or (given.element == "i32" and len(given.shape or (0,)) == 1):
            return operands
        sizes = [] if sizes == [0] else sizes
        type_, data = tensor_type((len(sizes),), "i32"), struct.pack(f"<{len(sizes)}i", *sizes)
        name = f"{op.label}/new_shape"
        return [operands[0], Edge(name, type_, Tensor(name, type_, memoryview(data), self._file))]

    def _options(self, operator: Any) -> dict[str, Attribute]:
        if (options := self._member(operator, "BuiltinOptions", "BuiltinOptions")) is None:
            return {}
        attributes: dict[str, Attribute] = {}
        for field, name in _fields(type(options).__name__).items():
            if hasattr(options, f"{field}Length"):
                attributes[name] = self._numbers(options, field)
            elif isinstance(value := getattr(options, field)(), int | float):
                cases = _cases(_ENUMERATIONS[name]) if name in _ENUMERATIONS else {}
                attributes[name] = cases.get(int(value), value) if cases else value
        return attributes

    def _member(self, holder: Any, field: str, union: str) -> Any:
        """The table in a field of this union, if any."""
        kind = _cases(union).get(getattr(holder, f"{field}Type")(), "NONE")
        if kind == "NONE" or (table := getattr(holder, field)()) is None:
            return None
        member = getattr(_SCHEMA, kind)()
        member.Init(table.Bytes, table.Pos)
        return member

    def _buffer(self, buffer: Any) -> memoryview | bytes:
        """In a file of over 2 GB the data follows the flatbuffer."""
        if (start := buffer.Offset()) <= 1:
            return buffer.DataAsNumpy().data if buffer.DataLength() else b""
        if start + buffer.Size() > len(self._data):
            raise ValueError("a buffer reaches past the end")
        return self._data[start : start + buffer.Size()]

    def _vector(self, table: Any, field: str) -> list[Any]:
        return list(map(getattr(table, field), range(self._length(table, field))))

    def _numbers(self, table: Any, field: str) -> list[Any]:
        return getattr(table, f"{field}AsNumpy")().tolist() if self._length(table, field) else []

    def _length(self, table: Any, field: str) -> int:
        return self._counted(getattr(table, f"{field}Length")())

    def _text(self, string: bytes | None) -> str:
        self._counted(len(string or b""))
        return (string or b"").decode(errors="backslashreplace")

    def _counted(self, items: int) -> int:
        self._items_left -= items
        if self._items_left < 0:
            raise ValueError("its vectors hold more than the file")
        return items

    def _item(self, items: Sequence[_Item], at: int, kind: str) -> _Item:
        if not 0 <= at < len(items):
            raise self._error(f"this model is damaged: it uses {kind} {at}, but has {len(items)}")
        return items[at]

    def _error(self, fault: str) -> ReadError:
        return ReadError(fault, place=Place(self._file))


def _members(name: str) -> Mapping[str, Any]:
    return getattr(_SCHEMA, name).__dict__


@cache
def _cases(enumeration: str) -> dict[int, str]:
    return {number: name for name, number in _members(enumeration).items() if name[0] != "_"}


@cache
def _fields(table: str) -> dict[str, str]:
    """Each accessor with its attribute. An option that names a type only repeats a tensor's."""
    others = r"_|Init$|GetRootAs|.*(AsNumpy|Length|IsNone|HasIdentifier|Type)$"
    fields = (name for name in _members(table) if not re.match(others, name))
    return {field: re.sub(r"(?<!^)(?=[A-Z])", "_", field).lower() for field in fields}
