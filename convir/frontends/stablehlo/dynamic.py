"""The terms of the ops that take their sizes as operands, and of those that stand among them."""

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.sizes import assertion, filled
from convir.frontends.stablehlo.indexing import indexing_of
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Shape
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.axes import require_length
from convir.shapes.ops.selection import Pad, Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape
from convir.shapes.ops.terms import Term


def reshape(node: Node) -> Term:
    return node.input().then(Reshape(node.sizes(1)))


def broadcast_in_dim(node: Node) -> Term:
    return node.input().then(Broadcast(node.sizes(1), node.integers("broadcast_dimensions")))


def iota(node: Node) -> Term:
    return filled(node.sizes(0))


def pad(node: Node) -> Term:
    gaps = node.sizes(4)
    low = node.sizes(2) if None not in gaps else (None,) * len(gaps)
    rule = Pad(low, node.sizes(3), interior=tuple(gap or 0 for gap in gaps))
    return node.input().then(rule, node.input(1))


def set_size(node: Node) -> Term:
    """The axis keeps only a bound."""
    axis = node.axis("dimension")
    sizes = (None if at == axis else size for at, size in enumerate(node.shape()))
    return Term(tuple(sizes), node.input().element)


def real_slice(node: Node) -> Term:
    lists = {name: node.sizes(at) for at, name in enumerate(("start", "limit", "strides"), 1)}
    for name, numbers in lists.items():
        require_length(name, numbers, node.rank())
    cuts = (
        None if None in own else cut(own[0], own[1], own[2] or 0) for own in zip(*lists.values())
    )
    return node.input().then(Slice(tuple(cuts), clamps=False))


def slice_(node: Node) -> Term:
    """It moves its start until the slice fits."""
    return _part(node.input(), node.integers("slice_sizes"))


def update_slice(node: Node) -> Term:
    _part(node.input(), node.shape(1))
    return Term(node.shape(), node.input().element)


def gather(node: Node) -> Term:
    """The axes of the slices stand at `offset_dims`, and those of the indices between them."""
    numbers, sizes = indexing_of(node), node.sizes("slice_sizes", 2)
    kept, offsets = [sizes[axis] for axis in numbers.kept(len(sizes))], numbers.offsets
    shape = [size for axis, size in enumerate(node.shape(1)) if axis != numbers.vector_axis]
    if len(kept) != len(offsets):
        raise UnsupportedError("it needs an axis of its slices for each of 'offset_dims'")
    for place, size in zip(offsets, kept):
        shape.insert(place, size)
    return Term(tuple(shape), node.input().element)


def custom_call(node: Node) -> list[Term]:
    """Those that JAX writes for symbolic shapes, for sharding, and for the erf that it exports."""
    target = node.attributes.get("call_target_name")
    if target == "shape_assertion":
        return assertion(node, _filled_in(node))
    if function := {"Sharding": "identity", "mhlo.erf": "erf"}.get(str(target)):
        return [node.input().then(Elementwise(function))]
    raise UnsupportedError("convir has no rule for its target")


def _filled_in(node: Node) -> str | None:
    """JAX's message has a `{0}` for each further operand, and then repeats the specification."""
    if not isinstance(message := node.attributes.get("error_message"), str):
        return None
    for at, value in enumerate(node.operands[1:]):
        number, *_ = node.known.numbers_of(value) or [None]
        message = message.replace(f"{{{at}}}", "?" if number is None else str(number))
    return message.partition("Using the following")[0].strip()


def _part(whole: Term, sizes: Shape) -> Term:
    shape = ranked(whole.shape)
    require_length("slice_sizes", sizes, len(shape))
    if any(None not in (size, own) and (size or 0) > (own or 0) for size, own in zip(sizes, shape)):
        raise RuleError("operand-shape", f"cannot fit {show_shape(sizes)} in {show_shape(shape)}")
    return Term(sizes, whole.element)
