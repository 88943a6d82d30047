"""The terms of the ops that make, measure and rearrange tensors and memrefs."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

from convir._errors import UnsupportedError
from convir.frontends.builtin.lists import DYNAMIC
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import size_in
from convir.readers.attributes import integers
from convir.readers.overlay import source_op
from convir.shapes.arithmetic import dilated
from convir.shapes.findings import RuleError
from convir.shapes.layout import Shape, Size, agree
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.axes import require_at_least, require_length
from convir.shapes.ops.selection import Concat, Gather, Pad, Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape, SizeOf, product
from convir.shapes.ops.terms import Term, scalar, vector


def _mixed(node: Node, name: str, places: Iterator[int]) -> Shape:
    """A list in which each dynamic entry is the operand at the next of these places."""
    return tuple(size_in(node, next(places)) if n == DYNAMIC else n for n in node.integers(name))


def _allocated(node: Node, first: int) -> Broadcast:
    """The result's dynamic sizes are the operands from this one on."""
    places, written = count(first), source_op(node).result_types
    shape = ranked(written[0].shape if written else node.result_type().shape)
    sizes = tuple(size_in(node, next(places)) if size is None else size for size in shape)
    require_at_least("shape", sizes, 0)
    return Broadcast(sizes, ())


def empty(node: Node) -> Term:
    if node.has(0) and node.input().shape:  # `bufferization.alloc_tensor` may copy a tensor.
        return node.input().then(Elementwise(broadcasts=False))
    return scalar(0, node.result_type().element).then(_allocated(node, 0))


def splat(node: Node) -> Term:
    return node.input().then(_allocated(node, 1))


def dim(node: Node) -> Term:
    shape, axis = node.input().shape, size_in(node, 1)
    if shape is None or axis is None:
        return scalar(None, "index")
    if not 0 <= axis < len(shape):
        raise UnsupportedError(f"its operand has no axis {axis}")
    return scalar(shape[axis], "index")


def shape_of(node: Node) -> Term:
    return vector(node.shape(), node.result_type().element or "index")


def unrealized_cast(node: Node) -> Term:
    """It may join any types, so no pair of them is a fault."""
    written = source_op(node)
    types = (*written.operand_types, *written.result_types)
    shapes = [type_.shape for type_ in types if type_.shape is not None]
    if len(types) != 2 or (len(shapes) == 2 and not agree(*shapes)):
        raise UnsupportedError("it does more than rename one value's type")
    renamed = node.input().then(Elementwise(broadcasts=False))
    return renamed._replace(element=node.result_type().element or renamed.element)


def copy(node: Node) -> Term:
    return node.input(0).then(Destination(), node.input(1))


def concat(node: Node) -> Term:
    return node.input().then(Concat(node.integer("dim")), *node.inputs(1))


def pad(node: Node) -> Term:
    places = count(1)
    low, high = (_mixed(node, f"static_{side}", places) for side in ("low", "high"))
    return node.input().then(Pad(low, high))


def _groups(node: Node, rank: int) -> list[tuple[int, ...]]:
    """The axes of the side with more of them, for each axis of the other."""
    if not node.has("reassociation"):
        raise UnsupportedError("it needs the attribute 'reassociation'")
    listed = node.attributes["reassociation"]
    groups = [integers(group) or () for group in listed] if isinstance(listed, list) else [()]
    if not all(groups):
        raise UnsupportedError("it needs lists of axes in 'reassociation'")
    if groups and [axis for group in groups for axis in group] != list(range(rank)):
        message = f"needs each of {rank} axes once, and in order, in 'reassociation'"
        raise RuleError("attribute-value", message)
    return groups


def collapse_shape(node: Node) -> Term:
    return node.input().then(Reshape.merging(node.shape(), _groups(node, node.rank())))


def expand_shape(node: Node) -> Term:
    """Without `output_shape`, as before LLVM 19, one size of each group may remain open."""
    if node.has("static_output_shape"):
        wanted = _mixed(node, "static_output_shape", count(1))
        require_at_least("output_shape", wanted, 0)
    else:
        wanted = ranked(node.result_type().shape)
    groups, sizes = _groups(node, len(wanted)), list[Size | SizeOf](wanted)
    require_length("reassociation", groups, node.rank())
    for axis, (group, whole) in enumerate(zip(groups, node.shape())):
        unknown = [at for at in group if wanted[at] is None]
        if len(group) == 1:
            sizes[group[0]] = SizeOf(axis)
        elif len(unknown) == 1 and whole is not None:
            others = product(wanted[at] for at in group if at not in unknown)
            sizes[unknown[0]] = node.quotient(whole, others) if others else None
    return node.input().then(Reshape(tuple(sizes)))


def reshape(node: Node) -> Term:
    return node.input().then(Reshape(node.sizes(1)))


def slice_of(node: Node, whole: int) -> Slice:
    """What a slice op names of this operand. The dynamic numbers are the last operands."""
    names = ("offsets", "sizes", "strides")
    dynamic = sum(node.integers(f"static_{name}").count(DYNAMIC) for name in names)
    places = count(max(whole + 1, len(node.operands) - dynamic))
    lists = {name: _mixed(node, f"static_{name}", places) for name in names}
    for name, numbers in lists.items():
        require_length(f"static_{name}", numbers, node.rank(whole))
    cuts = map(partial(cut_of, least=0 if node.known.has_given_sizes else 1), *lists.values())
    return Slice(tuple(cuts), clamps=False)


def cut_of(start: Size, size: Size, step: Size, least: int = 1) -> range | None:
    if start is None or size is None or step is None:
        return None
    if size < least or step < 1:
        raise UnsupportedError("its slice is empty or reversed")
    return cut(start, start + dilated(size, step), step)


def _sliced(node: Node, whole: int, written: Sequence[Size]) -> Term:
    """The slice leaves out those sizes of 1 that its written shape lacks."""
    part, kept = node.input(whole).then(slice_of(node, whole)), list[int]()
    sizes = node.integers("static_sizes")
    for axis, size in enumerate(sizes):
        spare = len(kept) + len(sizes) - axis - len(written)
        has_room = len(kept) + sum(own != 1 for own in sizes[axis:]) < len(written)
        if size != 1 or spare <= 0 or (has_room and written[len(kept)] == 1):
            kept.append(axis)
    return part if len(kept) == len(sizes) else part.then(Reshape(tuple(map(SizeOf, kept))))


def extract_slice(node: Node) -> Term:
    return _sliced(node, 0, ranked(node.result_type().shape))


def insert_slice(node: Node) -> Term:
    """The source must fit the slice. No other size would, so none follows."""
    node.input(0).then(Destination(), _sliced(node, 1, node.shape(0)))
    return Term(node.shape(1), node.input(1).element)


def extract(node: Node) -> Term:
    """Its indices were computed for the sizes as they are, so it follows only a list of sizes."""
    node.require_operands((node.rank() + 1,))
    if any(index.shape for index in node.inputs(1)):
        raise UnsupportedError("it needs scalars as its indices")
    if node.rank() > 1 or node.known.numbers_of(node.operands[0]) is None:
        return Term((), node.input().element)
    if not node.rank():
        return node.input().then(Reshape(()))
    if (index := size_in(node, 1)) is None:
        return Term((), node.input().element)
    return node.input().then(Gather(0), scalar(index))


def load(node: Node) -> Term:
    node.require_operands((node.rank() + 1,))
    return Term((), node.input().element)


def store(node: Node) -> list[Term]:
    node.require_operands((node.rank(1) + 2,))
    return []


def insert(node: Node) -> Term:
    node.require_operands((node.rank(1) + 2,))
    return Term(node.shape(1), node.input(1).element)
