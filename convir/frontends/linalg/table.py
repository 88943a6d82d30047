"""A row for each op. All but `index` and `yield` write to a destination, their last operand."""

from collections.abc import Mapping, Sequence
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.table import Row, window_rows
from convir.frontends.linalg.windows import WINDOWS
from convir.readers.affine import AffineMap, affine_maps
from convir.shapes.ops.arithmetic import Destination, Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions, require_length
from convir.shapes.ops.shaping import KEEP, Broadcast, Transpose
from convir.shapes.ops.terms import Term, scalar

PRODUCTS = {
    "linalg.matmul": Loops(((0, 2), (2, 1)), (0, 1)),
    "linalg.batch_matmul": Loops(((0, 1, 3), (0, 3, 2)), (0, 1, 2)),
}
"""Their loops, unless they have maps of their own."""


def indexing_maps(node: Node) -> list[AffineMap]:
    maps = affine_maps(node.attributes.get("indexing_maps"))
    if not maps or len({own.loop_count for own in maps}) > 1:
        raise UnsupportedError("it needs affine maps over the same loops in 'indexing_maps'")
    require_length("indexing_maps", maps, len(node.operands))
    return maps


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
    segments = node.integers("operandSegmentSizes", "operand_segment_sizes", default=())
    count = len(maps) - (len(node.results) or max((1, *segments[-1:])))
    if count < 0:
        raise UnsupportedError("it lacks a destination")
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


# They cannot run. The two zero points of a quantised one follow its matrices.
_OTHER_PRODUCTS = {
    "matvec": Loops(((0, 1), (1,)), (0,)),
    "vecmat": Loops(((1,), (1, 0)), (0,)),
    "dot": Loops(((0,), (0,)), ()),
    "batch_matvec": Loops(((0, 1, 2), (0, 2)), (0, 1)),
    "matmul_transpose_a": Loops(((2, 0), (2, 1)), (0, 1)),
    "matmul_transpose_b": Loops(((0, 2), (1, 2)), (0, 1)),
    "quantized_matmul": PRODUCTS["linalg.matmul"],
    "quantized_batch_matmul": PRODUCTS["linalg.batch_matmul"],
}

_ALIKE = """
    abs add ceil div div_unsigned elemwise_binary elemwise_unary erf exp floor log map max min mul
    negf powf reciprocal round rsqrt select softmax sqrt square sub tanh
"""

OPS: Mapping[str, Row] = {
    **{f"linalg.{name}": Row(_alike, values=None) for name in _ALIKE.split()},
    **{name: Row(partial(_product, own), (3,), "named.matmul") for name, own in PRODUCTS.items()},
    **{
        f"linalg.{n}": Row(partial(_product, own), values=None)
        for n, own in _OTHER_PRODUCTS.items()
    },
    "linalg.contract": Row(_mapped, values=None),
    "linalg.reduce": Row(_reduce, values=None),
    "linalg.broadcast": Row(_broadcast, (2,)),
    "linalg.copy": Row(_copy, (2,), "named.copy"),
    "linalg.elementwise": Row(_elementwise, values=None),
    "linalg.fill": Row(_fill, (2,), "named.copy"),
    "linalg.generic": Row(_mapped, values="generic.generic"),
    "linalg.index": Row(_index, values=None),
    "linalg.transpose": Row(_transpose, (2,)),
    "linalg.yield": Row(role="yield"),
    **window_rows(WINDOWS, lambda name: "named.pooling" if "pool" in name else "named.convolution"),
}
