"""From a `ModelProto` to nodes and edges, with each call of a local function expanded in place."""

from __future__ import annotations

import heapq
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from convir._errors import Place, ReadError
from convir.readers.graph import ABSENT, Edge, GraphOp, Model
from convir.readers.onnx import OPSET, PRODUCER
from convir.readers.onnx.messages import protos
from convir.readers.onnx.tensors import UNKNOWN, Tensor, read_type, text
from convir.readers.protocol import Attribute, Opaque, Type

# ONNX Runtime's ops go by their plain names, as in torch-mlir.
_PLAIN_DOMAINS = ("", "com.microsoft")
_DEEPEST = 100
_MOST_EXPANDED_NODES = 200_000

_FunctionKey = tuple[str, str, str]


class _Scope(NamedTuple):
    """What the names mean in one graph, or in one call of a function."""

    edges: ChainMap[str, Edge]
    declared: Mapping[str, Type]
    prefix: str = ""
    """Makes the names of a function's nodes and values unique."""
    outputs: Mapping[str, Edge] = {}
    """The caller's edge for each output of the function."""
    attributes: Mapping[str, protos.AttributeProto] | None = None
    """The caller's; None if there is no caller."""
    depth: int = 0


class Decoder:
    def __init__(
        self,
        proto: protos.ModelProto,
        file: str,
        folder: Path | None,
        weights: dict[int, memoryview],
    ) -> None:
        self._proto, self._file, self._folder, self._weights = proto, file, folder, weights
        self._functions = {_key(f.domain, f.name, f.overload): f for f in proto.functions}
        self._called: set[_FunctionKey] = set()
        self._expanded = 0
        self._tensors: list[Tensor] = []

    def decode(self) -> Model:
        main = self._function_op("main", self._proto.opset_import)
        self._add_graph(self._proto.graph, main, _Scope(ChainMap(), {}), self._weights)
        functions = [main]
        for key, function in self._functions.items():
            if key not in self._called:
                functions.append(self._uncalled(function))
        return Model(self._file, functions, self._tensors)

    def _function_op(self, name: str, opsets: Iterable[protos.OperatorSetIdProto]) -> GraphOp:
        function = GraphOp("func.func", name, None)
        function.attributes = {"sym_name": name, PRODUCER: text(self._proto.producer_name)}
        for opset in opsets:
            if not _domain(opset.domain):
                function.attributes[OPSET] = opset.version
        return function

    def _uncalled(self, function: protos.FunctionProto) -> GraphOp:
        name = f"{text(function.domain)}.{text(function.name)}"
        holder = self._function_op(name, function.opset_import)
        holder.attributes["sym_visibility"] = "private"
        declared = _declared(function.value_info)
        holder.arguments = [Edge(n, declared.get(n, UNKNOWN)) for n in map(text, function.input)]
        edges = ChainMap({edge.name: edge for edge in holder.arguments})
        self._add_nodes(function.node, holder, _Scope(edges, declared, f"{text(function.name)}/"))
        return holder

    def _add_graph(
        self,
        graph: protos.GraphProto,
        owner: GraphOp,
        outer: _Scope,
        weights: dict[int, memoryview],
    ) -> None:
        declared = _declared((*graph.value_info, *graph.output))
        scope = outer._replace(
            edges=outer.edges.new_child(), declared=declared, outputs={}, depth=outer.depth + 1
        )
        for index, proto in enumerate((*graph.initializer, *graph.sparse_initializer)):
            tensor = self._tensor(proto, weights.get(index))
            scope.edges[tensor.name] = Edge(scope.prefix + tensor.name, tensor.type, tensor)
        for info in graph.input:
            if (name := text(info.name)) not in scope.edges.maps[0]:
                scope.edges[name] = Edge(scope.prefix + name, read_type(info.type))
                owner.arguments.append(scope.edges[name])
        self._add_nodes(graph.node, owner, scope)
        terminator = GraphOp("onnx.Yield" if outer.depth else "func.return", None, owner)
        self._connect(terminator, [info.name for info in graph.output], scope)
        owner.body.append(terminator)

    def _add_nodes(self, protos: Sequence[protos.NodeProto], owner: GraphOp, scope: _Scope) -> None:
        if scope.depth > _DEEPEST:
            raise self._error(f"subgraphs and function calls nest deeper than {_DEEPEST}")
        for proto in _sorted(protos):
            key = _key(proto.domain, proto.op_type, proto.overload)
            label = scope.prefix + text(proto.name or next(iter(proto.output), proto.op_type))
            results = [self._result(text(name), scope) for name in proto.output]
            if key in self._functions:
                self._called.add(key)
                self._expand(self._functions[key], proto, label, results, owner, scope)
            else:
                owner.body.append(self._node(proto, label, results, owner, scope))
            for name, edge in zip(map(text, proto.output), results):
                if name in scope.edges.maps[0]:
                    raise self._error(f"the value {name[:80]!a} is defined twice")
                if name:
                    scope.edges[name] = edge

    def _result(self, name: str, scope: _Scope) -> Edge:
        if name and name in scope.outputs:
            return scope.outputs[name]
        return Edge(scope.prefix + name, scope.declared.get(name, UNKNOWN))

    def _node(
        self,
        proto: protos.NodeProto,
        label: str,
        results: list[Edge],
        owner: GraphOp,
        scope: _Scope,
    ) -> GraphOp:
        domain, op_type = _domain(proto.domain), text(proto.op_type)
        name = f"onnx.{op_type}" if domain in _PLAIN_DOMAINS else f"onnx.{domain}.{op_type}"
        node = GraphOp(name, label, owner)
        node.domain, node.op_type = domain, op_type
        self._connect(node, proto.input, scope)
        node.give(results)
        # As in MLIR, an If's body has the branch for true first.
        for attribute in sorted(_bound(proto.attribute, scope), key=_is_else_branch):
            key = text(attribute.name)
            if attribute.ref_attr_name:
                node.attributes[key] = Opaque("onnx.ref", text(attribute.ref_attr_name))
            elif graphs := _subgraphs(attribute):
                for graph in graphs:
                    self._add_graph(graph, node, scope, {})
            else:
                node.attributes[key] = self._attribute(attribute)
        if name == "onnx.Constant" and len(results) == 1:
            results[0].constant = self._constant(node.attributes)
        return node

    def _expand(
        self,
        function: protos.FunctionProto,
        call: protos.NodeProto,
        label: str,
        results: list[Edge],
        owner: GraphOp,
        outer: _Scope,
    ) -> None:
        self._expanded += len(function.node) + 1
        if self._expanded > _MOST_EXPANDED_NODES:
            raise self._error(f"its functions expand to more than {_MOST_EXPANDED_NODES:,} nodes")
        given = [*call.input, *[""] * len(function.input)]
        edges = {text(own): self._edge(name, outer) for own, name in zip(function.input, given)}
        attributes = (*function.attribute_proto, *_bound(call.attribute, outer))
        scope = _Scope(
            ChainMap(edges),
            _declared(function.value_info),
            f"{label}/",
            dict(zip(map(text, function.output), results)),
            {text(attribute.name): attribute for attribute in attributes},
            outer.depth + 1,
        )
        self._add_nodes(function.node, owner, scope)
        for name, result in zip(function.output, results):
            if self._edge(name, scope) is not result:
                copy = protos.NodeProto(op_type="Identity", input=[text(name)])
                owner.body.append(self._node(copy, label, [result], owner, scope))

    def _connect(self, node: GraphOp, names: Iterable[str], scope: _Scope) -> None:
        node.use([self._edge(name, scope) for name in names])

    def _edge(self, name: str, scope: _Scope) -> Edge:
        if not name:
            return Edge("", ABSENT)
        try:
            return scope.edges[text(name)]
        except KeyError:
            fault = f"the value {text(name)[:80]!a} is used, but not defined before"
            raise self._error(fault) from None

    def _attribute(self, proto: protos.AttributeProto) -> Attribute:
        match proto.type:
            case protos.AttributeProto.INT:
                return proto.i
            case protos.AttributeProto.FLOAT:
                return proto.f
            case protos.AttributeProto.STRING:
                return text(proto.s)
            case protos.AttributeProto.INTS:
                return [*proto.ints]
            case protos.AttributeProto.FLOATS:
                return [*proto.floats]
            case protos.AttributeProto.STRINGS:
                return [*map(text, proto.strings)]
            case protos.AttributeProto.TENSOR:
                return self._tensor(proto.t)
            case protos.AttributeProto.SPARSE_TENSOR:
                return self._tensor(proto.sparse_tensor)
            case _:
                return Opaque("onnx.attribute", str(proto.type))

    def _tensor(
        self, proto: protos.TensorProto | protos.SparseTensorProto, data: memoryview | None = None
    ) -> Tensor:
        self._tensors.append(Tensor(proto, self._file, self._folder, data))
        return self._tensors[-1]

    def _constant(self, attributes: Mapping[str, Attribute]) -> Tensor | None:
        for name, value in attributes.items():
            if isinstance(value, Tensor):
                return value
            items = value if isinstance(value, list) else [value]
            is_whole = name.startswith("value_int")
            if all(isinstance(item, int if is_whole else float) for item in items):
                proto = protos.TensorProto(dims=[len(items)] if items is value else [])
                proto.data_type = proto.INT64 if is_whole else proto.FLOAT
                cast("list[object]", proto.int64_data if is_whole else proto.float_data).extend(
                    items
                )
                return Tensor(proto, self._file, None)
        return None

    def _error(self, fault: str) -> ReadError:
        return ReadError(fault, place=Place(self._file))


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else text(name)


def _key(domain: str, name: str, overload: str) -> _FunctionKey:
    return _domain(domain), text(name), text(overload)


def _declared(infos: Iterable[protos.ValueInfoProto]) -> dict[str, Type]:
    declared: dict[str, Type] = {}
    for info in infos:
        name, type_ = text(info.name), read_type(info.type)
        if type_.shape is not None or name not in declared:
            declared[name] = type_
    return declared


def _bound(
    attributes: Iterable[protos.AttributeProto], scope: _Scope
) -> Iterator[protos.AttributeProto]:
    """With the caller's value for each reference, and without those that it leaves out."""
    for attribute in attributes:
        if not attribute.ref_attr_name or scope.attributes is None:
            yield attribute
        elif (given := scope.attributes.get(text(attribute.ref_attr_name))) is not None:
            bound = protos.AttributeProto()
            bound.CopyFrom(given)
            bound.name = text(attribute.name)
            yield bound


def _is_else_branch(attribute: protos.AttributeProto) -> bool:
    return attribute.name == "else_branch"


def _subgraphs(attribute: protos.AttributeProto) -> Sequence[protos.GraphProto]:
    return [attribute.g] if attribute.HasField("g") else attribute.graphs


def _used_names(node: protos.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for graph in _subgraphs(attribute):
            local = {info.name for info in (*graph.input, *graph.initializer)}
            local.update(name for inner in graph.node for name in inner.output)
            used = [name for inner in graph.node for name in _used_names(inner)]
            used += [info.name for info in graph.output]
            yield from (name for name in used if name not in local)


def _sorted(nodes: Sequence[protos.NodeProto]) -> list[protos.NodeProto]:
    """Each node after its producers, in the file's order where that allows; cycles come last."""
    producers = {name: at for at, node in enumerate(nodes) for name in node.output if name}
    waiting = [{producers[name] for name in _used_names(n) if name in producers} for n in nodes]
    users: list[list[int]] = [[] for _ in waiting]
    for at, sources in enumerate(waiting):
        for source in sources:
            users[source].append(at)
    ready = [at for at, sources in enumerate(waiting) if not sources]
    order: list[int] = []
    while ready:
        order.append(done := heapq.heappop(ready))
        for user in users[done]:
            waiting[user].discard(done)
            if not waiting[user]:
                heapq.heappush(ready, user)
    order += [at for at, sources in enumerate(waiting) if sources]
    return [nodes[at] for at in order]
