"""A row for each op of IREE's dialects up to `flow`. Dynamic sizes are operands."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.builtin import tensors
from convir.frontends.builtin.iree_syntax import CONVERTING, DISPATCH_DIALECTS
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import size_in
from convir.frontends.common.table import Row
from convir.readers.overlay import source_op
from convir.shapes.layout import Shape, agree
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.axes import require_length
from convir.shapes.ops.selection import Slice
from convir.shapes.ops.shaping import Broadcast, Reshape
from convir.shapes.ops.terms import Term, scalar


def segments(node: Node, count: int) -> list[range]:
    """The places of each group of its operands."""
    sizes = node.integers("operandSegmentSizes", "operand_segment_sizes")
    if len(sizes) != count or min(sizes) < 0 or sum(sizes) != len(node.operands):
        raise UnsupportedError(f"it needs {count} groups of operands")
    return [range(sum(sizes[:at]), sum(sizes[: at + 1])) for at in range(count)]


def _result_shapes(node: Node, first: int | None = None) -> list[Shape | None]:
    """Their dynamic sizes are the operands from this one on, or else the last ones."""
    shapes = [own.shape for own in source_op(node).result_types]
    count = sum(shape.count(None) for shape in shapes if shape)
    first = len(node.operands) - count if first is None else first
    if not 0 <= first <= len(node.operands) - count:
        raise UnsupportedError("it lacks a dynamic size of its result")
    places = iter(range(first, first + count))
    return [
        shape and tuple(size_in(node, next(places)) if size is None else size for size in shape)
        for shape in shapes
    ]


def _made(node: Node, first: int | None = None) -> list[Term]:
    shapes = _result_shapes(node, first)
    return [Term(shape, own.element) for shape, own in zip(shapes, node.result_types)]


def _shape(node: Node) -> Shape:
    node.result_type()
    return ranked(_result_shapes(node)[0])


def _empty(node: Node) -> Term:
    return scalar(0, node.result_type().element).then(Broadcast(_shape(node), ()))


def _reshape(node: Node) -> Term:
    return node.input().then(Reshape(_shape(node)))


def _view_size(node: Node) -> Term:
    return Term((), "index")


def _same(node: Node, at: int = 0) -> Term:
    return node.input(at).then(Elementwise("identity", broadcasts=False))


def _each_same(node: Node) -> list[Term]:
    return [_same(node, at) for at in range(len(node.results))]


def _cuts(node: Node, starts: range, sizes: Shape) -> Slice:
    require_length("start indices", starts, len(sizes))
    cuts = (tensors.cut_of(size_in(node, at), size, 1) for at, size in zip(starts, sizes))
    return Slice(tuple(cuts), clamps=False)


def _slice(node: Node) -> Term:
    """The starts follow the source's sizes, and the lengths follow those."""
    rank, first = node.rank(), 1 + ranked(source_op(node).operand_types[0].shape).count(None)
    lengths = tuple(size_in(node, first + rank + axis) for axis in range(rank))
    return node.input().then(_cuts(node, range(first, first + rank), lengths))


def updated_part(node: Node) -> tuple[int, Slice]:
    """The operand that is written into the first, and where."""
    starts = segments(node, 5)[2]
    require_length("the update's shape", node.shape(starts.stop), node.rank())
    return starts.stop, _cuts(node, starts, node.shape(starts.stop))


def _update(node: Node) -> Term:
    update, cuts = updated_part(node)
    node.input(update).then(Destination(), node.input().then(cuts))
    return Term(node.shape(), node.input().element)


def is_whole(node: Node) -> bool:
    """A load or a store may name no slice."""
    return not node.integers("static_sizes", default=())


def _load(node: Node) -> Term:
    return _same(node) if is_whole(node) else tensors.extract_slice(node)


def _store(node: Node) -> Term:
    if is_whole(node):
        return tensors.copy(node)
    return tensors.insert_slice(node)


def _workgroups(node: Node) -> list[Term]:
    """The body must see each operand, and each result that is not tied to one, as it is."""
    results, arguments = _made(node), list(segments(node, 4)[1])
    ties = node.integers("tied_operands", default=()) or (-1,) * len(results)
    given = [node.input(at) for at in arguments]
    for result, tie in zip(results, ties):
        if tie < 0:
            given.append(result)
        elif tie < len(arguments) and not agree(result.shape or (), given[tie].shape or ()):
            raise UnsupportedError("it gives an operand's memory another shape")
    for term, argument in zip(given, node.arguments):
        if argument.type and argument.type.kind == "memref":
            term.then(Destination(), Term(argument.type.shape))
    return results


OPS: Mapping[str, Row] = {
    **dict.fromkeys(CONVERTING, Row(_same)),
    **{f"{own}.dispatch.tensor.load": Row(_load, values="iree.load") for own in DISPATCH_DIALECTS},
    **{
        f"{own}.dispatch.tensor.store": Row(_store, values="iree.store")
        for own in DISPATCH_DIALECTS
    },
    **{f"{own}.dispatch.workload.ordinal": Row(_same) for own in DISPATCH_DIALECTS},
    "flow.dispatch": Row(_workgroups, values="iree.dispatch"),
    "flow.dispatch.region": Row(partial(_made, first=0), values="iree.region"),
    "flow.dispatch.tie_shape": Row(_same, values="buffers.view"),
    "flow.dispatch.workgroups": Row(_workgroups, values="iree.dispatch"),
    "flow.return": Row(role="yield"),
    "flow.tensor.empty": Row(_empty, values="tensors.empty"),
    "flow.tensor.reshape": Row(_reshape),
    "flow.tensor.slice": Row(_slice),
    "flow.tensor.splat": Row(tensors.splat, values="tensors.splat"),
    "flow.tensor.update": Row(_update, values="iree.update"),
    "hal.buffer_view.dim": Row(_view_size, (1,), "iree.view_size"),
    "hal.tensor.barrier": Row(_each_same),
    "hal.tensor.export": Row(_made, values="iree.export"),
    "hal.tensor.import": Row(partial(_made, first=1), values="iree.import_"),
    "util.optimization_barrier": Row(_each_same),
}
