"""The rows of the ops that compute with sizes, or make and resize tensors by them."""

from collections.abc import Mapping
from functools import partial
from math import ceil, floor, isfinite

from convir._errors import UnsupportedError
from convir.frontends.common.layers import cast, is_float
from convir.frontends.common.node import Node, known, not_constant, ranked
from convir.frontends.common.sizes import (
    assertion,
    filled,
    in_blocks,
    regrouped,
    size_in,
    stacked,
    unflattened,
)
from convir.frontends.common.table import PLAIN, Read, Row, elementwise, holder, no_tensor
from convir.frontends.torch import pieces
from convir.frontends.torch.promotion import named_element, result_element
from convir.frontends.torch.windows import is_changed, list_maker
from convir.readers.protocol import Op
from convir.shapes.findings import RuleError, counted
from convir.shapes.layout import Size
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.axes import positions
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Gather
from convir.shapes.ops.shaping import KEEP, REST, Broadcast, Reshape, product, tiled
from convir.shapes.ops.terms import Term, scalar


def maker_of(node: Node, at: int) -> Op:
    node.operand_type(at)
    if (maker := list_maker(node.operands[at])) is None:
        raise not_constant(node.operands[at])
    return maker


def _on_numbers(function: str, element: str, node: Node, wide: str | None = None) -> Term:
    """Python's arithmetic. `wide` is what it computes in, if not `element`."""
    first, *others = (cast(term, wide or element) for term in node.inputs() or [node.input()])
    is_test = element == "i1"
    return cast(first.then(Elementwise(function), *others, element="i1" * is_test or None), element)


def _item(element: str | None, node: Node) -> Term:
    if product(node.shape()) != 1:
        return scalar(None, element or node.input().element)
    return cast(node.input().then(Reshape(())), element)


def _as_tensor(node: Node) -> Term:
    term = cast(node.input().then(Elementwise("identity")), node.result_type().element)
    return in_declared_rank(node, term)


def in_declared_rank(node: Node, term: Term) -> Term:
    """torch-mlir's own passes give a lone number any rank, and its back ends take that."""
    declared = node.result_type().shape
    if declared is None or term.shape is None or not {*declared, *term.shape} <= {1}:
        return term
    return term.then(Reshape(declared))


def _list_item(node: Node) -> Term:
    index = node.integer(1)
    if (parts := pieces.listed(node)) is None:
        return _integer_at(node, index)
    if not -len(parts) <= index < len(parts):
        raise UnsupportedError("its list is too short")
    return parts[index]


def _unpack(node: Node) -> list[Term]:
    count = len(node.results)
    if (parts := pieces.listed(node)) is None:
        return [_integer_at(node, index) for index in range(count)]
    if len(parts) != count and all(None not in ranked(part.shape) for part in parts):
        raise RuleError("operand-shape", f"unpacks {counted(len(parts), 'tensor')} into {count}")
    return parts[:count]


def _as_list(node: Node) -> Term:
    if node.rank() != 1 or node.input().element != "i64" or is_changed(node.results[0]):
        raise UnsupportedError("convir follows only lists of integers that stay as they are")
    return node.input().then(Elementwise("identity"))


def _integer_at(node: Node, index: int) -> Term:
    if len(node.input().shape or ()) != 1 or node.result_type().kind == "tensor":
        raise UnsupportedError("convir follows only lists of integers")
    return node.input().then(Gather(0), scalar(index))


def _assert(node: Node) -> list[Term]:
    has_operand = len(node.operands) > 1
    return assertion(
        node, node.operands[1].constant if has_operand else node.attributes.get("message")
    )


def _count(node: Node) -> Term:
    return scalar(product(node.shape()))


def _made(at: int, dtype_at: int, node: Node) -> Term:
    """Its sizes may follow a tensor, whose element is then the default."""
    element = named_element(node, dtype_at, node.input().element if at else None)
    return filled(node.sizes(at), element)


def _range(count: int, node: Node) -> Term:
    """Its first operands are the end; or the start, the end and perhaps the step."""
    given = [node.number(at) for at in range(count)]
    start, end, step = (*[0] * (count == 1), *given, 1)[:3]
    if not step or not isfinite((end - start) / step):
        raise UnsupportedError("its range has no end")
    element = named_element(node, count)
    if element and not is_float(element) and any(number % 1 for number in given):
        raise UnsupportedError("PyTorch's versions differ on a range of fractions as integers")
    node.divisions.append((end - start, step))
    return filled((max(ceil((end - start) / step), 0),), element)


def _of_counts(places: tuple[int, ...], node: Node) -> Term:
    """The operands in these places are its sizes, and the next is its `dtype`."""
    return filled(tuple(size_in(node, at) for at in places), named_element(node, places[-1] + 1))


def _expand(node: Node) -> Term:
    return node.input().then(Broadcast(node.sizes(1)))


def _repeat(node: Node) -> Term:
    counts = node.integers(1)
    if node.name.endswith("tile"):
        counts = (1,) * (node.rank() - len(counts)) + counts
    added = range(len(counts) - node.rank())
    return tiled(node.input().then(Reshape.unsqueezing(node.rank(), added)), counts)


def _select(node: Node) -> Term:
    term = node.input().then(Gather(node.integer(1)), scalar(size_in(node, 2)))
    return in_declared_rank(node, term)


def _index_select(node: Node) -> Term:
    if not node.rank():
        raise UnsupportedError("it selects from a scalar")
    term = node.input().then(Gather(node.integer(1)), node.input(2).then(Reshape((REST,))))
    return in_declared_rank(node, term)


def indices(node: Node) -> dict[int, Term]:
    """The tensors in its second operand, by the axes that they index."""
    maker = maker_of(node, 1)
    items = enumerate(zip(maker.operands, maker.operand_types))
    picks = {at: node.known.term_of(*item) for at, item in items if item[1].kind != "none"}
    if not picks or any(pick.element not in ("i32", "i64") for pick in picks.values()):
        raise UnsupportedError("it needs tensors of integers as its indices")
    if max(picks) >= node.rank():
        raise UnsupportedError("it has more indices than axes")
    return picks


def _index(node: Node) -> Term:
    """The indices broadcast, and stand in place of their axes if those are neighbours."""
    picks, shape = indices(node), node.shape()
    first, *others = picks.values()
    kept = [size for axis, size in enumerate(shape) if axis not in picks]
    at = min(picks) if max(picks) - min(picks) < len(picks) else 0
    picked = ranked(first.then(Elementwise(), *others).shape)
    return Term((*kept[:at], *picked, *kept[at:]), node.input().element)


def _stack(node: Node) -> Term:
    maker = maker_of(node, 0)
    parts = list(map(node.known.term_of, maker.operands, maker.operand_types))
    element = result_element(node, parts)
    return stacked([cast(part, element) for part in parts], node.integer(1))


def _unflatten(node: Node) -> Term:
    return unflattened(node.input(), node.axis(1), node.sizes(2))


def _split_axis(node: Node) -> Term:
    return unflattened(node.input(), node.axis(1), (size_in(node, 2), REST))


def _collapse(node: Node) -> Term:
    axes = range(node.rank())
    merged = axes[node.integer(1) : node.integer(2) + 1]
    before, after = ([[at] for at in own] for own in (axes[: merged.start], axes[merged.stop :]))
    return node.input().then(Reshape.merging(node.shape(), [*before, merged, *after]))


def _squeeze(node: Node) -> Term:
    """An axis of another size stays."""
    axes = positions(node.integers(1), node.rank() or 1) if node.has(1) else range(node.rank())
    named = list(axes)[: node.rank()]
    sizes = known(tuple(node.shape()[axis] for axis in named))
    ones = [axis for axis, size in zip(named, sizes) if size == 1]
    return node.input().then(Reshape.squeezing(node.shape(), ones))


def _shuffle(node: Node) -> Term:
    at, factor = _image_axes(node)
    blocks = unflattened(node.input(), at, (REST, factor, factor))
    return regrouped(blocks, [*([n] for n in range(at + 1)), [at + 3, at + 1], [at + 4, at + 2]])


def _unshuffle(node: Node) -> Term:
    at, factor = _image_axes(node)
    blocks = in_blocks(node.input(), (factor, factor), at + 1)
    return regrouped(blocks, [*([n] for n in range(at)), [at, at + 2, at + 4], [at + 1], [at + 3]])


def _image_axes(node: Node) -> tuple[int, int]:
    if node.rank() < 3 or node.integer(1) < 1:
        raise UnsupportedError("it needs three axes and a positive factor")
    return node.rank() - 3, node.integer(1)


def _resize(scales_at: int | None, node: Node) -> Term:
    """To the sizes in its second operand, or else by scales. The rule says only the sizes."""
    spatial = node.shape()[2:]
    if node.has(1) or scales_at is None:
        sizes = node.sizes(1)
    else:
        scales = [item.constant for item in maker_of(node, scales_at).operands]
        sizes = tuple(map(partial(_scaled, node), spatial, scales * len(spatial)))
    if len(sizes) != len(spatial):
        raise UnsupportedError("it needs a size for each spatial axis")
    return node.input().then(Resize("nearest", (KEEP, KEEP, *sizes)))


def _unresized(node: Node) -> Term:
    return filled(node.sizes(2), node.input().element)


def _scaled(node: Node, size: Size, scale: object) -> Size:
    if size is None or not isinstance(scale, float) or not isfinite(size * scale):
        return None
    node.divisions.append((size * scale, 1))
    return floor(size * scale)


def _rows(names: str, read: Read, values: str | None = None, folds: bool = False) -> dict[str, Row]:
    return dict.fromkeys(names.split(), Row(read, values=values, folds=folds))


def _numbers(names: str, function: str, element: str, wide: str | None = None) -> dict[str, Row]:
    return _rows(names, partial(_on_numbers, function, element, wide=wide), folds=True)


_RESIZED = "resizing.resized"
_TESTS = ("eq", "ne", "lt", "le", "gt", "ge")
_MODES = {
    "nearest": (1, 2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
}
_UPSAMPLES = [
    *(f"upsample_{mode}{rank}d" for mode, ranks in _MODES.items() for rank in ranks),
    *(f"_upsample_nearest_exact{rank}d" for rank in _MODES["nearest"]),
    *(f"_upsample_{mode}2d_aa" for mode in ("bilinear", "bicubic")),
]

_ATEN: Mapping[str, Row] = {
    **{
        name: row
        for test in _TESTS
        for name, row in _numbers(f"{test}.int {test}.float", test, "i1", "f64").items()
    },
    **_numbers("neg.int", "neg", "i64"),
    **_numbers("add.float add.float_int", "add", "f64"),
    **_numbers("sub.float", "sub", "f64"),
    **_numbers("mul.float mul.float_int mul.int_float", "mul", "f64"),
    **_numbers("div.int div.float", "div", "f64"),
    **_numbers("ceil.float", "ceil", "i64", "f64"),
    **_numbers("Int.float Int.Scalar Int.bool", "identity", "i64"),
    **_numbers("Float.Scalar", "identity", "f64"),
    **_numbers("Bool.int", "identity", "i1"),
    **_numbers("__and__.bool", "and", "i1"),
    **_numbers("__or__.bool", "or", "i1"),
    **_numbers("__not__", "logical_not", "i1"),
    **_rows("item", partial(_item, None), folds=True),
    **_rows("Int.Tensor IntImplicit", partial(_item, "i64"), folds=True),
    **_rows("Float.Tensor FloatImplicit", partial(_item, "f64"), folds=True),
    **_rows("tensor.int tensor.float scalar_tensor", _as_tensor, PLAIN),
    **_rows("__getitem__.t", _list_item, PLAIN),
    **_rows(" ".join(pieces.SPLITS), pieces.split),
    **_rows(" ".join(pieces.GRIDS), no_tensor),
    **_rows("numel", _count, folds=True),
    **_rows("select.int", _select, PLAIN),
    **_rows("index_select", _index_select, PLAIN),
    **_rows("squeeze squeeze.dims", _squeeze, PLAIN),
    **_rows("_assert_scalar", _assert),
    **_rows("_assert_tensor_metadata sym_constrain_range_for_size", no_tensor),
    **_rows("rand randn", partial(_made, 0, 1)),
    **_rows("empty.memory_format", partial(_made, 0, 1), "making.empty"),
    **_rows("empty_strided empty_permuted", partial(_made, 0, 2), "making.empty"),
    **_rows("new_empty", partial(_made, 1, 2), "making.empty"),
    **_rows("ones zeros", partial(_made, 0, 1), "making.filled"),
    **_rows("full", partial(_made, 0, 2), "making.filled"),
    **_rows("new_ones new_zeros", partial(_made, 1, 2), "making.filled"),
    **_rows("new_full", partial(_made, 1, 3), "making.filled"),
    **_rows("arange", partial(_range, 1), "making.counted"),
    **_rows("arange.start", partial(_range, 2), "making.counted"),
    **_rows("arange.start_step", partial(_range, 3), "making.counted"),
    **_rows("linspace", partial(_of_counts, (2,)), "making.spaced"),
    **_rows("eye", partial(_of_counts, (0, 0)), "making.identity"),
    **_rows("eye.m", partial(_of_counts, (0, 1)), "making.identity"),
    **_rows("broadcast_to expand", _expand, PLAIN),
    **_rows("repeat tile", _repeat, PLAIN),
    **_rows("index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor", _index, "indexing.index"),
    **_rows("stack", _stack, PLAIN),
    **_rows("unflatten.int", _unflatten, PLAIN),
    **_rows("pixel_shuffle", _shuffle, PLAIN),
    **_rows("pixel_unshuffle", _unshuffle, PLAIN),
    **_rows(" ".join(_UPSAMPLES), partial(_resize, None), _RESIZED),
    **_rows(" ".join(f"{name}.vec" for name in _UPSAMPLES), partial(_resize, -1), _RESIZED),
    **_rows(" ".join(f"{name}_backward" for name in _UPSAMPLES), _unresized, "resizing.gradient"),
    **_rows("__interpolate.size_list_scale_list", partial(_resize, 2), _RESIZED),
}

ROWS: Mapping[str, Row] = {
    **{f"torch.aten.{name}": row for name, row in _ATEN.items()},
    **{f"torch.prim.{name}.int": elementwise(name, 2, values=None) for name in ("max", "min")},
    **_rows("torch.prim.NumToTensor.Scalar", _as_tensor, PLAIN),
    "torch.prim.If": holder("chosen"),
    **dict.fromkeys(("torch.prim.If.yield", "torch.operator_terminator"), Row(role="yield")),
    **_rows("torch.prims.collapse", _collapse, PLAIN),
    **_rows("torch.prims.split_dim", _split_axis, PLAIN),
    **_rows("torch.prims.squeeze", _squeeze, PLAIN),
    **_rows("torch.runtime.assert", _assert, "layers.assertion"),
    **_rows("torch.bind_symbolic_shape torch.constant.device torch.constant.none", no_tensor),
    **_rows("torch.symbolic_int", no_tensor),
    **_rows("torch.prim.tolist", _as_list, folds=True),
    **_rows("torch.prim.ListUnpack", _unpack, PLAIN),
    **_numbers("torch_c.from_i64 torch_c.to_i64", "identity", "i64"),
    **_numbers("torch_c.from_f64 torch_c.to_f64", "identity", "f64"),
    **_numbers("torch_c.from_i1 torch_c.to_i1", "identity", "i1"),
}
