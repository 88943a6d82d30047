"""The rows of the ops that pick, place and move cells, by their names with spaces between."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import regrouped, size_in, unflattened
from convir.frontends.common.table import Row, like_input
from convir.shapes.ops.arithmetic import Elementwise, Loops
from convir.shapes.ops.selection import Gather, Slice, cut
from convir.shapes.ops.shaping import REST, Reshape, Transpose, tiled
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


def _windows(node: Node) -> Term:
    """Their cells become a last axis."""
    axis, length, step = node.axis(1, rank=node.rank() or 1), node.integer(2), node.integer(3)
    shape = list(node.shape())
    if not shape or min(length, step) < 1 or length > (shape[axis] or length) or shape[axis] == 0:
        raise UnsupportedError("it has no window")
    shape[axis] = node.quotient((size := shape[axis]) and size - length + step, step)
    return Term((*shape, length), node.input().element)


def _interleaved(node: Node) -> Term:
    """Without an axis, it repeats the cells of the flattened tensor."""
    data = node.input() if node.has(2) else node.input().then(Reshape((REST,)))
    rank = len(ranked(data.shape))
    axis, alone = node.axis(2, rank=rank) if node.has(2) else 0, [[at] for at in range(rank + 1)]
    counts = tuple(node.integer(1) if at == axis + 1 else 1 for at in range(rank + 1))
    copies = tiled(data.then(Reshape.unsqueezing(rank, [axis + 1])), counts)
    return regrouped(copies, [*alone[:axis], [axis, axis + 1], *alone[axis + 2 :]])


def _one_hot(node: Node) -> Term:
    """With -1, the values say how many classes there are."""
    count = size_in(node, 1)
    return Term((*node.shape(), count if count and count > 0 else None))


def _folded(node: Node) -> Term:
    """The term leaves out the channels."""
    return Term((*node.shape()[:-2], None, *node.sizes(1)), node.input().element)


def _affine_grid(node: Node) -> Term:
    sizes = node.sizes(1)
    return Term((*sizes[:1], *sizes[2:], len(sizes[2:])), node.input().element)


def _unpadded(node: Node) -> Term:
    return node.input(1).then(Elementwise())


def _in_place_of_input(values: str) -> Row:
    return Row(like_input, values=f"indexing.{values}")


ATEN: Mapping[str, Row] = {
    "glu": Row(_glu, (2,)),
    "embedding": Row(_embedding),
    "movedim.int": Row(_move_axis, (3,)),
    "narrow": Row(partial(part, axis_at=1, length_at=3), (4,), "indexing.narrow"),
    "gather": Row(_gather, (4,), "indexing.gather"),
    "as_strided": Row(_of_sizes, (4,), "indexing.strided"),
    "grid_sampler grid_sampler_2d grid_sampler_3d": Row(_sample, (5,), "resizing.sampled"),
    "im2col": Row(_patches, (5,), "indexing.patches"),
    "col2im": Row(_folded, (6,), "indexing.summed_patches"),
    "unfold": Row(_windows, (4,), "indexing.windows"),
    "one_hot": Row(_one_hot, (2,), "indexing.one_hot"),
    "repeat_interleave.self_int": Row(_interleaved, (3, 4)),
    "affine_grid_generator": Row(_affine_grid, (3,), "resizing.affine_grid"),
    **{
        f"{kind}_pad{rank}d_backward": Row(_unpadded, (3,), "indexing.pad_gradient")
        for kind in ("reflection", "replication")
        for rank in (1, 2, 3)
    },
    "flip": _in_place_of_input("flip"),
    "roll": _in_place_of_input("roll"),
    "channel_shuffle": _in_place_of_input("channel_shuffle"),
    "select_scatter slice_scatter": _in_place_of_input("overwrite"),
    "select_backward slice_backward": Row(_of_sizes, values="indexing.overwrite"),
    "scatter.src scatter.value scatter_add": _in_place_of_input("scatter"),
    "index_put index_put.hacked_twin _unsafe_index_put": _in_place_of_input("index_put"),
    "_unsafe_index_put.hacked_twin": _in_place_of_input("index_put"),
    "tril triu": _in_place_of_input("triangle"),
}
