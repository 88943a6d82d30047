"""The terms of the ops that make, move, reduce or multiply tensors."""

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float, matmul, number_as, per_channel, swapped
from convir.frontends.common.node import Node, known, ranked
from convir.frontends.common.sizes import filled
from convir.frontends.common.table import like_input
from convir.frontends.tenstorrent.weights import TILE
from convir.readers.overlay import source_op
from convir.readers.protocol import Opaque
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.layout import Shape, agree
from convir.shapes.ops.arithmetic import Destination, Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions, require_at_least, require_length, result_shape
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Concat, Gather, Pad, Slice, cut
from convir.shapes.ops.shaping import KEEP, Broadcast, Reshape, SizeOf, Transpose, tiled
from convir.shapes.ops.terms import Term, scalar

_LONGEST_SIZE = 18


def _sizes(node: Node, *names: str) -> tuple[int, ...]:
    """From a list, or from `#ttnn.shape<1x32>`."""
    given = next((node.attributes[name] for name in names if node.has(name)), None)
    if not isinstance(given, Opaque):
        return node.integers(*names)
    words = given.body.replace("x", " ").split()
    if not all(word.isdecimal() and len(word) <= _LONGEST_SIZE for word in words):
        raise UnsupportedError("convir cannot read its sizes")
    return tuple(map(int, words))


def _made(node: Node) -> Broadcast:
    """The oldest ops have their sizes only in the result's type."""
    is_named = node.has("shape", "size")
    return Broadcast(
        _sizes(node, "shape", "size") if is_named else ranked(node.result_type().shape)
    )


def empty(node: Node) -> Term:
    """It also gives the shape of a filled tensor."""
    return scalar(0, node.result_type().element).then(_made(node))


def full(node: Node, number: int | None = None) -> Term:
    declared = node.result_type()
    if declared.quantization:
        raise UnsupportedError("it needs a type that is not quantised")
    value = node.number("fill_value", "fillValue", default=number)
    return number_as(value, declared.element).then(_made(node))


def constant(node: Node) -> Term:
    """Its value is converted to the result's element."""
    return Term(getattr(node.attributes.get("value"), "type", node.result_type()).shape)


def arange(node: Node) -> Term:
    """tt-mlir rounds the count down, and Python up. ttir repeats the range on other axes."""
    start, end, step = map(node.integer, ("start", "end", "step"))
    if not step or (end - start) % step or (end - start) // step < 0:
        raise UnsupportedError("its range is no whole number of steps")
    sizes = list(ranked(node.result_type().shape) if node.has("arange_dimension") else [None])
    sizes[node.axis("arange_dimension", default=-1, rank=len(sizes))] = (end - start) // step
    return filled(tuple(sizes))


def reshape(node: Node) -> Term:
    sizes = node.integers("shape") if node.has("shape") else known(node.result_type().shape)
    return node.input().then(Reshape(sizes))


def squeeze(node: Node) -> Term:
    return node.input().then(Reshape.squeezing(node.shape(), [node.integer("dim")]))


def unsqueeze(node: Node) -> Term:
    return node.input().then(Reshape.unsqueezing(node.rank(), [node.integer("dim")]))


def permute(node: Node) -> Term:
    return node.input().then(Transpose(positions(node.integers("permutation"), node.rank())))


def transpose(node: Node) -> Term:
    return swapped(node.input(), node.integer("dim0"), node.integer("dim1"))


def broadcast(node: Node) -> Term:
    """Its attribute says how often each axis is repeated."""
    return node.input().then(Broadcast(ranked(repeat(node).shape)))


def repeat(node: Node) -> Term:
    counts = _sizes(node, "repeat_dimensions", "repeat_dims", "broadcast_dimensions")
    return tiled(node.input(), counts)


def repeat_interleave(node: Node) -> Term:
    axis, rank, count = node.axis("dim"), node.rank(), node.integer("repeats")
    require_at_least("repeats", [count], 0)
    sizes = tuple(count if at == axis + 1 else KEEP for at in range(rank + 1))
    spread = node.input().then(Reshape.unsqueezing(rank, [axis + 1])).then(Broadcast(sizes))
    groups = [range(at + (at > axis), at + 1 + (at >= axis)) for at in range(rank)]
    return spread.then(Reshape.merging(ranked(spread.shape), groups))


def upsample(node: Node) -> Term:
    scales = node.integers("scale_factor")
    scales *= 2 if len(scales) == 1 else 1
    require_length("scale_factor", scales, 2)
    if node.rank() != 4:
        raise RuleError("rank", f"has an input of {show_shape(node.shape())}, but needs rank 4")
    is_linear = node.word("mode", ("nearest", "bilinear"), "nearest") == "bilinear"
    rule = (
        Resize("linear")
        if is_linear
        else Resize("nearest", coordinates="asymmetric", nearest="floor")
    )
    return node.input().then(rule._replace(numerators=(1, *scales, 1), denominators=(1,) * 4))


def _written(node: Node) -> list[Shape | None]:
    """The shapes of the operands and then the result, before anything has changed them."""
    op = source_op(node)
    return [type_.shape for type_ in (*op.operand_types, *op.result_types)]


def to_layout(node: Node) -> Term:
    if len(set(_written(node))) > 1:
        raise UnsupportedError("its tensors are shaped for a grid of cores")
    return like_input(node)


def concat(node: Node) -> Term:
    """A last operand with the result's shape is a destination, unless the others are empty."""
    parts, written = node.tensors() or [node.input()], _written(node)
    is_filled = any(0 not in (shape or ()) for shape in written[:-2])
    has_destination = is_filled and len(parts) > 1 and written[-2] == written[-1]
    term = parts[0].then(Concat(node.integer("dim")), *parts[1 : len(parts) - has_destination])
    return term.then(Destination(), parts[-1]) if has_destination else term


def pad(node: Node) -> Term:
    amounts = node.integers("padding")
    value = node.number("value", default=0)
    if node.operand_type().quantization:
        return node.input().then(Pad(amounts[::2], amounts[1::2])).then(Elementwise())
    if value % 1 == 0 and not is_float(node.input().element):
        value = int(value)
    return node.input().then(Pad(amounts[::2], amounts[1::2], "constant", value))


def slice_(node: Node) -> Term:
    begins, ends, steps = map(node.integers, ("begins", "ends", "step"))
    for name, numbers in (("begins", begins), ("ends", ends), ("step", steps)):
        require_length(name, numbers, node.rank())
    return node.input().then(Slice(tuple(map(cut, begins, ends, steps))))


def index(node: Node) -> Term:
    bounds = cut(*map(node.integer, ("begin", "end", "step")))
    return node.input().then(Slice.along({node.integer("dim"): bounds}, node.rank()))


def embedding(node: Node) -> Term:
    """The table may have leading axes of 1."""
    table = node.input(1).then(Reshape((SizeOf(-2), SizeOf(-1))))
    return table.then(Gather(0), node.input())


def gather(node: Node) -> Term:
    node.axis("dim")  # An older op of this name was StableHLO's.
    return node.input(1).then(Elementwise())


def reverse(node: Node) -> Term:
    cuts = dict.fromkeys(positions(node.integers("dimensions"), node.rank()), cut(step=-1))
    return node.input().then(Slice.along(cuts, node.rank()))


def along_axis(node: Node) -> Term:
    """For an op that keeps its input's shape."""
    positions(node.integers("dimension", "dim", default=()), node.rank())
    return like_input(node)


def top(node: Node) -> list[Term]:
    """The values and their indices, of which a sort gives all."""
    bounds = cut(0, node.integer("k")) if node.has("k") else cut()
    values = node.input().then(Slice.along({node.integer("dim", default=-1): bounds}, node.rank()))
    return [values._replace(element=None)] * 2


def reduce(function: str, node: Node) -> Term:
    every = range(node.rank())
    axes = every if node.flag("all_dimensions") else node.integers("dim_arg", "dim", default=every)
    rule = Reduce(function, tuple(axes), node.flag("keep_dim"))
    term = _never_scalar(node, node.input().then(rule))
    if term.shape != _written(node)[-1] and _is_in_early_form(node, rule):
        raise UnsupportedError("the first versions of tt-mlir give it another shape")
    return term


def _is_in_early_form(node: Node, rule: Reduce) -> bool:
    """A reduced axis was once padded to a tile, and kept or dropped whatever `keep_dim` said."""
    if len(node.operands) == 1 and node.has("keep_dim"):
        return False
    written = _written(node)
    shapes = result_shape(rule, ranked(written[0])), ranked(written[-1])
    computed, declared = ([size for size in shape if size not in (1, TILE)] for shape in shapes)
    return shapes[0] != shapes[1] and (computed == declared or node.has("operand_constraints"))


def _never_scalar(node: Node, term: Term) -> Term:
    """Products have no scalars, and nor had reductions at first."""
    is_list = term.shape == () and _written(node)[-1] in ((1,), (None,))
    return term.then(Reshape((1,))) if is_list else term


def product(node: Node) -> Term:
    left, right = (
        swapped(node.input(at), -2, -1) if node.flag(name) and node.rank(at) > 1 else node.input(at)
        for at, name in enumerate(("transpose_a", "transpose_b"))
    )
    return _never_scalar(node, matmul(left, right))


def linear(node: Node) -> Term:
    """A bias broadcasts with the product. ttnn's may add no axis."""
    plain = product(node)
    others, producer = node.tensors()[2:], node.producer(-1)
    has_destination = len(others) > 1 or (producer and producer.name.endswith(".empty"))
    biased = plain
    for bias in others[: len(others) - bool(has_destination)]:
        biased = biased.then(Elementwise("add"), bias)
    is_kept = node.name == "ttnn.linear" and agree(ranked(plain.shape), ranked(_written(node)[-1]))
    if is_kept and biased.shape != plain.shape:
        return biased.then(Reshape(known(plain.shape)))
    return biased.then(Destination(), others[-1]) if others and has_destination else biased


def dot_general(node: Node) -> Term:
    batches, sums = (
        [node.integers(f"{kind}_dims_{side}") for side in ("lhs", "rhs")]
        for kind in ("batch", "contract")
    )
    require_length("batch_dims_rhs", batches[1], len(batches[0]))
    require_length("contract_dims_rhs", sums[1], len(sums[0]))
    result, inputs = list(range(len(batches[0]))), list[tuple[int, ...]]()
    for at, first_free in enumerate((node.rank(0), 2 * node.rank(0))):
        shared = positions((*batches[at], *sums[at]), node.rank(at))
        axes = range(node.rank(at))
        inputs.append(tuple(shared.index(n) if n in shared else first_free + n for n in axes))
        result += [first_free + n for n in axes if n not in shared]
    return node.input().then(Loops(tuple(inputs), tuple(result)), node.input(1))


def batch_norm(node: Node) -> Term:
    axis = 1 if node.name.startswith("ttnn.") else node.integer("dimension")
    return per_channel(node, axis, stop=5)


def batch_norm_training(node: Node) -> list[Term]:
    """ttir's also gives the batch's mean and variance."""
    return [term._replace(element=None) for term in (batch_norm(node), *node.inputs(3, 5))]


def layer_norm(node: Node) -> Term:
    shape, last = node.shape(), node.integers("normalized_shape", default=())
    if last and not agree(shape[-len(last) :], last):
        message = f"normalises the last {show_shape(last)} of an input of {show_shape(shape)}"
        raise RuleError("operand-shape", message)
    for parameter in node.tensors()[1:] if last else ():
        parameter.then(Broadcast(shape))
    return like_input(node)
