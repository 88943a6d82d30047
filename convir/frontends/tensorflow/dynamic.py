"""The terms of the ops that make, cut or resize a tensor by sizes that may be computed."""

from itertools import accumulate, pairwise
from math import prod

from convir._errors import UnsupportedError
from convir.frontends.common import lookups
from convir.frontends.common.node import Node, known, ranked
from convir.frontends.common.sizes import (
    assertion,
    filled,
    in_blocks,
    regrouped,
    size_in,
    unflattened,
)
from convir.shapes.findings import RuleError
from convir.shapes.ops.arithmetic import Elementwise, Loops
from convir.shapes.ops.axes import position, require_length
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Gather, Pad, Slice, cut
from convir.shapes.ops.shaping import KEEP, REST, Broadcast, Reshape, tiled
from convir.shapes.ops.terms import Term


def assert_(node: Node) -> list[Term]:
    return assertion(node, None)


def cast(node: Node) -> Term:
    element = node.result_type().element
    is_plain = element and not node.result_type().quantization and not node.flag("Truncate")
    return node.input().then(Elementwise("convert" if is_plain else ""), element=element)


def fill(node: Node) -> Term:
    if node.input(1).shape != ():
        return filled(node.sizes(0))
    return node.input(1).then(Broadcast(node.sizes(0)))


def broadcast_to(node: Node) -> Term:
    return node.input().then(Broadcast(node.sizes(1)))


def range_(node: Node) -> Term:
    start, limit, step = map(node.integer, range(3))
    if not step:
        raise UnsupportedError("its range has no end")
    return filled((max(-(node.quotient(start - limit, step) or 0), 0),))


def tile(node: Node) -> Term:
    return tiled(node.input(), node.integers(1))


def gather(node: Node) -> Term:
    """The data and the indices share their first `batch_dims` axes."""
    axis, indices = node.integer(2, "axis", default=0), node.input(1)
    if not (shared := node.integer("batch_dims", default=0)):
        return node.input().then(Gather(axis), indices)
    shared, axis = shared + node.rank(1) * (shared < 0), position(axis, node.rank())
    if not 0 <= shared <= min(axis, node.rank(1)):
        raise UnsupportedError("its batch axes reach past its axis")
    own = range(node.rank(), node.rank() + node.rank(1) - shared)
    before, after = range(axis), range(axis + 1, node.rank())
    loops = (*before, None, *after), (*range(shared), *own)
    return node.input().then(Loops(loops, (*before, *own, *after)), indices)


def gather_nd(node: Node) -> Term:
    return lookups.gathered_slices(node.input(), node.input(1))


def embedding_lookup(node: Node) -> Term:
    """It may dequantise its table."""
    return node.input(1).then(Gather(0), node.input())._replace(element=None)


def one_hot(node: Node) -> Term:
    axis = node.integer("axis", default=-1)
    return lookups.one_hot(node.input(), axis, size_in(node, 1), node.input(2).element)


def top_k(node: Node) -> list[Term]:
    return lookups.largest(node.input(), -1, size_in(node, 1), None)


def slice_(node: Node) -> Term:
    """A size of -1 reaches to the end."""
    starts, sizes = node.sizes(1), node.sizes(2)
    require_length("size", sizes, len(starts))
    cuts = (
        None if start is None or size is None else cut(start, None if size < 0 else start + size)
        for start, size in zip(starts, sizes)
    )
    return node.input().then(Slice(tuple(cuts), clamps=False))


def split(node: Node) -> list[Term]:
    """Into equal parts."""
    count, axis = len(node.results), node.axis(0, rank=node.rank(1))
    return _unstacked(unflattened(node.input(1), axis, (count, REST)), axis, count)


def split_by_sizes(node: Node) -> list[Term]:
    axis, sizes = node.axis(2), node.integers(1)
    (whole,) = known(node.shape()[axis : axis + 1])
    rest = whole - sum(size for size in sizes if size != REST)
    if rest < 0 or (rest and REST not in sizes):
        raise RuleError("operand-shape", f"cannot split {whole} into {list(sizes[:16])}")
    ends = accumulate((rest if size == REST else size for size in sizes), initial=0)
    return [node.input().then(Slice.along({axis: cut(*at)}, node.rank())) for at in pairwise(ends)]


def unpack(node: Node) -> list[Term]:
    axis, count = node.axis("axis", default=0), len(node.results)
    if (size := node.shape()[axis]) not in (None, count):
        raise RuleError("operand-shape", f"cannot unpack {size} into {count} results")
    return _unstacked(node.input(), axis, count)


def resize(node: Node) -> Term:
    """Only its sizes: the rule does not say where the cells lie. tf interpolates in f32."""
    is_f32 = node.name.startswith("tf.") and "Nearest" not in node.name
    rule = Resize("nearest", (KEEP, *node.sizes(1), KEEP))
    return node.input().then(rule, element="f32" if is_f32 else None)


def space_to_depth(node: Node) -> Term:
    blocks = in_blocks(node.input(), (_block(node),) * 2, 1)
    return regrouped(blocks, [[0], [1], [3], [2, 4, 5]])


def depth_to_space(node: Node) -> Term:
    blocks = unflattened(node.input(), 3, (_block(node), _block(node), REST))
    return regrouped(blocks, [[0], [1, 3], [2, 4], [5]])


def space_to_batch(node: Node) -> Term:
    sizes = node.integers(1)
    blocks = in_blocks(node.input().then(_spatial_pad(node, 1)), sizes, 1)
    cells = range(2, 2 * len(sizes) + 1, 2)
    others = ([axis] for axis in range(1, len(ranked(blocks.shape))) if axis not in cells)
    return regrouped(blocks, [[*cells, 0], *others])


def batch_to_space(node: Node) -> Term:
    sizes = node.integers(1)
    count = len(sizes)
    if prod(sizes) < 1 or count >= node.rank():
        raise UnsupportedError("it needs positive block sizes, and an axis for each")
    blocks = unflattened(node.input(), 0, (*sizes, REST))
    spatial = ([count + 1 + at, at] for at in range(count))
    others = ([axis] for axis in range(2 * count + 1, node.rank() + count))
    return regrouped(blocks, [[count], *spatial, *others]).then(_spatial_pad(node, -1))


def _spatial_pad(node: Node, sign: int) -> Pad:
    amounts = [0, 0, *(amount and sign * amount for amount in node.sizes(2))]
    amounts += [0] * (2 * node.rank() - len(amounts))
    return Pad(tuple(amounts[::2]), tuple(amounts[1::2]), value=stored_zero(node))


def stored_zero(node: Node) -> int:
    """What the first operand holds for the number 0."""
    quantization = node.operand_type().quantization
    return next(iter(quantization.zero_points), 0) if quantization else 0


def _block(node: Node) -> int:
    node.word("data_format", ("NHWC",), "NHWC")
    if (block := node.integer("block_size")) < 1 or node.rank() != 4:
        raise UnsupportedError("it needs a positive block size, and an input of rank 4")
    return block


def _unstacked(term: Term, axis: int, count: int) -> list[Term]:
    rank = len(ranked(term.shape))
    parts = (term.then(Slice.along({axis: cut(at, at + 1)}, rank)) for at in range(count))
    return [part.then(Reshape.squeezing(ranked(part.shape), [axis])) for part in parts]
