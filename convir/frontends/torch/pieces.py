"""The ops that give a list of tensors. Only the ops that take its items declare their types."""

from convir._errors import UnboundSizes, UnsupportedError
from convir.frontends.common.node import Node, not_constant, ranked
from convir.frontends.torch.windows import is_changed, list_maker
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Shape
from convir.shapes.ops.axes import require_at_least
from convir.shapes.ops.folding import MOST_NUMBERS
from convir.shapes.ops.selection import Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape
from convir.shapes.ops.terms import Term

SPLITS = ("chunk", "split.Tensor", "split.sizes", "split_with_sizes", "unbind.int")
GRIDS = ("meshgrid", "meshgrid.indexing")


def split(node: Node) -> list[Term]:
    """Its one result is no tensor."""
    _lengths(node)
    return []


def listed(node: Node) -> list[Term] | None:
    """The tensors in its first operand, if one of these ops made that."""
    maker = node.producer()
    if maker and maker.name == "torch.prim.ListConstruct" and not is_changed(node.operands[0]):
        kinds = {own.kind for own in maker.operand_types}
        return list(maker.inputs()) if kinds == {"tensor"} else None
    if maker is None or _kind(maker) not in SPLITS + GRIDS or is_changed(node.operands[0]):
        return None
    if _kind(maker) in GRIDS:
        return _grids(maker)
    try:
        axis, lengths = _lengths(maker)
    except RuleError:
        raise UnsupportedError("the split that makes its list is at fault") from None
    parts: list[Term] = []
    start: int | None = 0
    for length in lengths:
        stop = None if start is None or length is None else start + length
        bounds = None if stop is None else cut(start, stop)
        rule = Slice.along({axis: bounds}, maker.rank())._replace(clamps=False)
        parts.append(maker.input().then(rule))
        start = stop
    if _kind(maker) == "unbind.int":
        return [part.then(Reshape.squeezing(part.shape or (), [axis])) for part in parts]
    return parts


def _grids(node: Node) -> list[Term]:
    """Each vector runs along an axis of its own, but "xy" exchanges the first two."""
    node.operand_type()
    if (maker := list_maker(node.operands[0])) is None:
        raise not_constant(node.operands[0])
    vectors = list(map(node.known.term_of, maker.operands, maker.operand_types))
    if any(len(vector.shape or ()) != 1 for vector in vectors):
        raise UnsupportedError("convir makes a grid only of vectors")
    axes = list(range(len(vectors)))
    if node.word(1, ("ij", "xy"), "ij") == "xy":
        axes[:2] = axes[:2][::-1]
    sizes = tuple(ranked(vectors[at].shape)[0] for at in axes)
    return [vector.then(Broadcast(sizes, (axis,))) for vector, axis in zip(vectors, axes)]


def _kind(node: Node) -> str:
    return node.name.removeprefix("torch.aten.").replace("_copy", "")


def _lengths(node: Node) -> tuple[int, Shape]:
    """The axis, and how much of it each piece has."""
    kind = _kind(node)
    axis = node.axis(1 if kind == "unbind.int" else 2)
    size = node.shape()[axis]
    if kind in ("split.sizes", "split_with_sizes"):
        lengths = node.sizes(1)
        require_at_least("split_sizes", lengths, 0)
        total = sum(filter(None, lengths))
        if None not in lengths and size not in (None, total):
            message = f"cuts {total} from axis {axis} of {show_shape(node.shape())}"
            raise RuleError("operand-shape", message)
        return axis, lengths
    number = 1 if kind == "unbind.int" else node.integer(1)
    if size is None and kind == "chunk" and number <= MOST_NUMBERS:
        return axis, (None,) * number
    if size is None:
        raise UnboundSizes
    if min(size, number) < 1:
        raise UnsupportedError("it has nothing to cut")
    node.divisions.append((size, number))
    length = -(-size // number) if kind == "chunk" else number
    if size > length * MOST_NUMBERS:
        raise UnsupportedError(f"it makes more than {MOST_NUMBERS} pieces")
    return axis, tuple(min(length, size - start) for start in range(0, size, length))
