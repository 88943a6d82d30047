"""The rows of the ops that pick, place and move cells, by their names with spaces between."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.sizes import size_in, unflattened
from convir.frontends.common.table import Row, like_input
from convir.shapes.ops.arithmetic import Elementwise, Loops
from convir.shapes.ops.selection import Gather, Slice, cut
from convir.shapes.ops.shaping import REST, Transpose
from convir.shapes.ops.terms import Term, scalar


def part(node: Node, axis_at: int, length_at: int) -> Term:
    """The term says its length, and not where it starts."""
    if not node.rank():
        raise UnsupportedError("it takes part of a scalar")
    length = size_in(node, length_at)
    rule = Slice.along(
        {node.axis(axis_at): None if length is None else cut(0, length)}, node.rank()
    )
    return node.input().then(rule._replace(clamps=False))


def _glu(node: Node) -> Term:
    axis = node.axis(1)
    halves = unflattened(node.input(), axis, (2, REST))
    data, gate = (halves.then(Gather(axis), scalar(at)) for at in (0, 1))
    return data.then(Elementwise("mul"), gate.then(Elementwise("sigmoid")))


def _gather(node: Node) -> Term:
    return node.input(2).then(Elementwise())._replace(element=node.input().element)


def _embedding(node: Node) -> Term:
    return node.input().then(Gather(0), node.input(1))


def _sample(node: Node) -> Term:
    """The grid has a place in the input for each cell of the result."""
    cells = tuple(range(2, node.rank()))
    rule = Loops(((0, 1, *[None] * len(cells)), (0, *cells, None)), (0, 1, *cells))
    return node.input().then(rule, node.input(1))


def _move_axis(node: Node) -> Term:
    order = list(range(node.rank()))
    if order:
        order.insert(node.axis(2), order.pop(node.axis(1)))
    return node.input().then(Transpose(tuple(order)))


def _of_sizes(node: Node) -> Term:
    sizes = tuple(size if size is None or size >= 0 else None for size in node.sizes(1))
    return Term(sizes, node.input().element)


def _patches(node: Node) -> Term:
    """The term says only its rank."""
    return Term((None,) * max(node.rank() - 1, 0), node.input().element)


def _in_place_of_input(values: str | None) -> Row:
    return Row(like_input, values=values and f"indexing.{values}")


ATEN: Mapping[str, Row] = {
    "glu": Row(_glu, (2,)),
    "embedding": Row(_embedding),
    "movedim.int": Row(_move_axis, (3,)),
    "narrow": Row(partial(part, axis_at=1, length_at=3), (4,), "indexing.narrow"),
    "gather": Row(_gather, (4,), "indexing.gather"),
    "as_strided": Row(_of_sizes, (4,), "indexing.strided"),
    "grid_sampler grid_sampler_2d grid_sampler_3d": Row(_sample, (5,), "resizing.sampled"),
    "im2col": Row(_patches, (5,), "indexing.patches"),
    "flip": _in_place_of_input("flip"),
    "roll": _in_place_of_input("roll"),
    "channel_shuffle": _in_place_of_input("channel_shuffle"),
    "select_scatter slice_scatter": _in_place_of_input("overwrite"),
    "select_backward slice_backward": Row(_of_sizes, values="indexing.overwrite"),
    "scatter.src scatter.value scatter_add": _in_place_of_input("scatter"),
    "index_put index_put.hacked_twin _unsafe_index_put": _in_place_of_input("index_put"),
    "_unsafe_index_put.hacked_twin": _in_place_of_input("index_put"),
    "tril triu": _in_place_of_input(None),
}
