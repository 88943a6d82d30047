"""A row for each op. All but `index` and `yield` write to a destination, their last operand."""

from collections.abc import Mapping, Sequence
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, known
from convir.frontends.common.table import Row, window_rows
from convir.frontends.linalg.windows import WINDOWS
from convir.readers.affine import AffineMap, affine_maps
from convir.shapes.ops.arithmetic import Destination, Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions, require_length
from convir.shapes.ops.selection import Pad, Slice, cut
from convir.shapes.ops.shaping import KEEP, Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Term, scalar

# The two zero points of a quantised one follow its matrices.
_PRODUCTS = {
    "matmul quantized_matmul": "mk kn mn",
    "batch_matmul quantized_batch_matmul": "bmk bkn bmn",
    "batch_reduce_matmul": "bmk bkn mn",
    "matmul_transpose_a": "km kn mn",
    "matmul_transpose_b": "mk nk mn",
    "batch_matmul_transpose_a": "bkm bkn bmn",
    "batch_matmul_transpose_b": "bmk bnk bmn",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "batch_matvec": "bmk bk bm",
    "batch_vecmat": "bk bkn bn",
    "dot": "k k ",
    "mmt4d": "MKmk NKnk MNmn",
    "batch_mmt4d": "bMKmk bNKnk bMNmn",
}


def _einsum(formula: str) -> Loops:
    left, right, result = formula.split(" ")
    order = list(dict.fromkeys(result + left + right))
    return Loops(
        (tuple(map(order.index, left)), tuple(map(order.index, right))), tuple(range(len(result)))
    )


PRODUCTS = {
    f"linalg.{name}": _einsum(formula)
    for names, formula in _PRODUCTS.items()
    for name in names.split()
}
"""Their loops, unless they have maps of their own."""

_SAME_NAME = """
    abs add ceil div erf exp floor log max min mul reciprocal rsqrt select sqrt square sub tanh
"""
ELEMENTWISE = {name: name for name in _SAME_NAME.split()} | {
    "negf": "neg",
    "powf": "pow",
    "round": "round_away",
}
"""The function that each of these named ops applies."""


def indexing_maps(node: Node) -> list[AffineMap]:
    maps = affine_maps(node.attributes.get("indexing_maps"))
    if not maps or len({own.loop_count for own in maps}) > 1:
        raise UnsupportedError("it needs affine maps over the same loops in 'indexing_maps'")
    require_length("indexing_maps", maps, len(node.operands))
    return maps


def output_count(node: Node) -> int:
    segments = node.integers("operandSegmentSizes", "operand_segment_sizes", default=())
    count = len(node.results) or (max(segments[-1], 0) if segments else 1)
    if count > len(node.operands):
        raise UnsupportedError("it lacks a destination")
    return count


def _into(node: Node, term: Term, at: int = -1) -> Term:
    destination = node.input(at)
    written = term.then(Destination(), destination, element=destination.element)
    # A body that asks where it is was written for the sizes as they are.
    is_placed = any(step.name == "linalg.index" for step in node.body)
    return Term(written.shape, written.element) if is_placed else written


def _loops(inputs: Sequence[AffineMap], result: AffineMap) -> Loops:
    """An axis of the result has a loop to itself, unless every index with its loop is only that."""
    indices = (index for own in (*inputs, result) for index in own.indices)
    mixed = {loop for index in indices if index.loop is None for loop in index.factors}
    return Loops(
        tuple(tuple(index.loop for index in own.indices) for own in inputs),
        tuple(
            result.loop_count + axis if index.loop is None or index.loop in mixed else index.loop
            for axis, index in enumerate(result.indices)
        ),
    )


def _mapped(node: Node) -> list[Term]:
    maps = indexing_maps(node)
    count = len(maps) - output_count(node)
    first, *others = node.inputs(0, count) or [scalar(0)]
    inputs = maps[:count] or [AffineMap(0, ())]
    terms = [
        _into(node, first.then(_loops(inputs, maps[at]), *others), at)
        for at in range(count, len(maps))
    ]
    # Several destinations share their loops, which no one term says.
    return terms if len(terms) == 1 else [Term(term.shape, term.element) for term in terms]


def _product(loops: Loops, node: Node) -> Term | list[Term]:
    if node.has("indexing_maps"):
        return _mapped(node)
    return _into(node, node.input(0).then(loops, node.input(1)))


def _alike(node: Node) -> Term:
    """An elementwise op. `linalg.map` may have no input."""
    first, *others = node.inputs(0, -1) or [scalar(0)]
    term = first.then(Elementwise(broadcasts=False), *others)
    return _into(node, term.then(Broadcast(node.shape(-1))) if term.shape == () else term)


def _elementwise(node: Node) -> Term | list[Term]:
    return _mapped(node) if node.has("indexing_maps") else _alike(node)


def _copy(node: Node) -> Term:
    return _into(node, node.input())


def _fill(node: Node) -> Term:
    return _into(node, node.input().then(Broadcast(node.shape(-1), ())))


def _broadcast(node: Node) -> Term:
    shape = node.shape(-1)
    added = positions(node.integers("dimensions"), len(shape), "dimensions")
    places = tuple(axis for axis in range(len(shape)) if axis not in added)
    sizes = tuple(size if axis in added else KEEP for axis, size in enumerate(shape))
    return _into(node, node.input().then(Broadcast(sizes, places)))


def _index(node: Node) -> Term:
    """The op around it binds its values."""
    return Term((), "index")


def _transpose(node: Node) -> Term:
    return _into(node, node.input().then(Transpose(node.integers("permutation"))))


def _reduce(node: Node) -> list[Term]:
    """It has a destination for each input."""
    rule, count = Reduce("", node.integers("dimensions")), len(node.operands) // 2
    return [_into(node, node.input(at).then(rule), count + at) for at in range(count)]


def _arg_compare(node: Node) -> list[Term]:
    """The best value and its index. A second input may give the indices."""
    first = 1 + (node.rank(1) == node.rank())
    rest = node.input().then(Reduce("", (node.integer("dimension"),)))
    return [_into(node, rest, at) for at in (first, first + 1)]


def _sort(node: Node) -> list[Term]:
    """Without inputs, it sorts its destinations."""
    return [term.then(Elementwise()) for term in node.inputs()[: len(node.results)]]


def _tiling(node: Node, rank: int) -> tuple[dict[int, int], tuple[int, ...]]:
    """Each tiled axis with its tile's size, and the order in which a packed tensor has the axes of
    one in which each tile follows its axis."""
    axes = positions(node.integers("inner_dims_pos"), rank, "inner_dims_pos")
    sizes = node.integers("static_inner_tiles")
    require_length("inner_tiles", sizes, len(axes))
    if min(sizes, default=1) < 1:
        raise UnsupportedError("its tiles have no constant size")
    outer = positions(
        node.integers("outer_dims_perm", default=()) or range(rank), rank, "outer_dims_perm"
    )
    require_length("outer_dims_perm", outer, rank)
    starts = [axis + sum(tiled < axis for tiled in axes) for axis in range(rank)]
    return dict(zip(axes, sizes)), (*(starts[n] for n in outer), *(starts[n] + 1 for n in axes))


def _pack(node: Node) -> Term:
    """The destination may have more tiles than the source fills."""
    shape, packed = known(node.shape()), known(node.shape(1))
    tiles, order = _tiling(node, len(shape))
    require_length("the destination's shape", packed, len(order))
    split, high = list[int](), list[int]()
    for axis, size in enumerate(shape):
        tile = tiles.get(axis, 1)
        count = node.quotient(size + tile - 1, tile) or 0
        if axis in tiles and node.has(2):
            count = max(count, packed[order.index(len(split))])
        split += [count, tile] if axis in tiles else [count]
        high.append(count * tile - size)
    source = node.input()
    if any(high):
        source = source.then(Pad((0,) * len(shape), tuple(high)), node.input(2))
    return _into(node, source.then(Reshape(tuple(split))).then(Transpose(order)), 1)


def _unpack(node: Node) -> Term:
    shape = known(node.shape(1))
    tiles, order = _tiling(node, len(shape))
    require_length("the source's shape", node.shape(), len(order))
    split = node.input().then(Transpose(tuple(map(order.index, range(len(order))))))
    sizes = iter(known(split.shape))
    whole = tuple(next(sizes) * (next(sizes) if axis in tiles else 1) for axis in range(len(shape)))
    cuts = tuple(cut(0, size if axis in tiles else whole[axis]) for axis, size in enumerate(shape))
    return _into(node, split.then(Reshape(whole)).then(Slice(cuts, clamps=False)), 1)


OPS: Mapping[str, Row] = {
    **{
        f"linalg.{name}": Row(_elementwise, values="generic.elementwise")
        for name in (*ELEMENTWISE, "elementwise", "elemwise_binary", "elemwise_unary")
    },
    **{
        name: Row(partial(_product, own), values="generic.contraction")
        for name, own in PRODUCTS.items()
    },
    "iree_linalg_ext.arg_compare": Row(_arg_compare, values="generic.arg_compare"),
    **{
        f"iree_linalg_ext.{name}": Row(_mapped, (3, 4), "generic.quantization")
        for name in ("quantize_affine", "dequantize_affine")
    },
    **dict.fromkeys(("iree_linalg_ext.sort", "tm_tensor.sort"), Row(_sort, values="generic.sort")),
    **dict.fromkeys(("iree_linalg_ext.yield", "tm_tensor.yield"), Row(role="yield")),
    "linalg.contract": Row(_mapped, values="generic.contraction"),
    "linalg.div_unsigned": Row(_alike, values=None),
    "linalg.map": Row(_alike, values="generic.map_"),
    "linalg.pack": Row(_pack, values="named.packed"),
    "linalg.reduce": Row(_reduce, values="generic.reduce"),
    "linalg.softmax": Row(_alike, values="named.softmax"),
    "linalg.unpack": Row(_unpack, values="named.packed"),
    "linalg.broadcast": Row(_broadcast, (2,)),
    "linalg.copy": Row(_copy, (2,), "named.copy"),
    "linalg.fill": Row(_fill, (2,), "named.copy"),
    "linalg.generic": Row(_mapped, values="generic.generic"),
    "linalg.index": Row(_index, values=None),
    "linalg.transpose": Row(_transpose, (2,)),
    "linalg.yield": Row(role="yield"),
    **window_rows(WINDOWS, lambda name: "named.pooling" if "pool" in name else "named.convolution"),
}
