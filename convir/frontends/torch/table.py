"""A row for each op. Every setting is an operand, at its place in PyTorch's schema."""

import re
from collections.abc import Mapping
from functools import partial
from math import isfinite

from convir._errors import UnboundSizes, UnsupportedError
from convir.frontends.common.layers import (
    cast,
    is_float,
    matmul,
    number_as,
    on_axis,
    per_channel,
    scaled,
    swapped,
)
from convir.frontends.common.node import Node, not_constant
from convir.frontends.common.sizes import require_reflectable
from convir.frontends.common.table import IDENTITY, Read, Row, elementwise, like_input, window_rows
from convir.frontends.torch import dynamic, indexing, reductions
from convir.frontends.torch import elementwise as cellwise
from convir.frontends.torch.promotion import named_element, promoted, result_element
from convir.frontends.torch.windows import WINDOWS, list_maker
from convir.shapes.findings import RuleError
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.axes import positions
from convir.shapes.ops.selection import Concat, Pad, Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Term, scalar, vector


def _list(node: Node) -> Term:
    """Only a list of integers has numbers. An op that takes one of tensors reads its items."""
    if node.tensors() or not node.results:
        return Term()
    if list_maker(node.results[0]) is None:
        raise UnsupportedError("a later op changes the list")
    items = (node.known.numbers_of(item) or [None] for item in node.operands)
    return vector([item[0] if isinstance(item[0], int) else None for item in items])


def _axis(node: Node, at: int) -> int:
    """PyTorch lets a scalar pass for a tensor of one axis."""
    return node.axis(at, rank=max(node.rank(), 1))


def _typed(node: Node, at: int) -> Term:
    """The input, in the element that this `dtype` operand names, or else the result declares."""
    own = node.input().element
    element = named_element(node, at, own if is_float(own) else None) or node.result_type().element
    if element is None and node.has(at):
        raise UnsupportedError("convir does not know its dtype")
    return cast(node.input(), element)


def _elementwise(function: str, count: int = 1, floats: bool = False) -> Row:
    def read(node: Node) -> Term:
        first, *others = promoted(node, *range(count), floats=floats)
        return first.then(Elementwise(function), *others)

    return Row(read, (count,))


def _sum(function: str, node: Node) -> Term:
    """The third operand scales the second."""
    left, right = promoted(node, 0, 1)
    rule = Elementwise("or" if left.element == "i1" else function)
    return left.then(rule, scaled(right, node.number(2, default=1)))


def _by_number(function: str, node: Node) -> Term:
    """The number, such as the count of a mean, need not fit into 16 bits."""
    data, number = promoted(node, 0, 1, floats=function == "div")
    if data.element not in ("f16", "bf16"):
        return data.then(Elementwise(function), number)
    wide = cast(data, "f32").then(Elementwise(function), number_as(node.number(1), "f32"))
    return cast(wide, data.element)


def _held(number: float, element: str | None) -> float:
    """As a tensor of this element holds a number that takes no part in promotion."""
    if element is None or is_float(element) or not isfinite(number):
        return number
    return int(number != 0 if element == "i1" else number)


def _clamp(node: Node, promotes: bool = True) -> Term:
    data = promoted(node, 0, *filter(node.has, (1, 2)))[0] if promotes else node.input()
    low, high = (_held(node.number(at), data.element) if node.has(at) else None for at in (1, 2))
    if low is not None and high is not None:
        low = min(low, high)
    return data.then(Elementwise("clamp", (low, high)))


def _gelu(node: Node) -> Term:
    return node.input().then(Elementwise("gelu", (node.word(1, ("none", "tanh"), "none"),)))


def _softmax(function: str, node: Node) -> Term:
    data = _typed(node, 2)
    if data.shape == ():
        return data.then(Reshape((1,))).then(Elementwise(function, (0,))).then(Reshape(()))
    return data.then(Elementwise(function, (node.integer(1),)))


def _widening_softmax(function: str, node: Node) -> Term:
    data = cast(node.input(), (node.result_type().element or "f32") if node.flag(2) else None)
    return data.then(Elementwise(function, (node.integer(1),)))


def _convert(node: Node) -> Term:
    return node.input().then(Elementwise("convert"), element=_typed(node, 1).element)


def _copy(node: Node) -> Term:
    return node.input().then(Elementwise("identity"))


def _prelu(node: Node) -> Term:
    """PyTorch has a slope for each channel, but torch-mlir broadcasts the slopes."""
    data, slopes = node.input(), node.input(1)
    if data.shape == ():
        return data.then(Elementwise("leaky_relu"), slopes.then(Reshape(())))
    channels, count = (data.shape or ())[1:2], slopes.shape or ()
    fits = channels and (channels == count or None in (*channels, *count))
    return data.then(Elementwise("leaky_relu"), on_axis(slopes, 1, data) if fits else slopes)


def _quantize_per_channel(node: Node) -> Term:
    return per_channel(node, node.integer(3))._replace(element=None)


def _matmul(node: Node) -> Term:
    return matmul(*promoted(node, 0, 1))


def _linear(node: Node) -> Term:
    data, weights, *bias = promoted(node, 0, 1, *filter(node.has, [2]))
    product = matmul(data, swapped(weights, 0, -1))
    return product.then(Elementwise("add"), *bias) if bias else product


def _attention(node: Node) -> Term:
    """Its batch broadcasts, and its keys may have fewer heads."""
    rank = max(map(node.rank, range(3)))
    return Term((*[None] * (rank - 2), *node.shape()[-2:-1], *node.shape(2)[-1:]))


def _addmm(node: Node) -> Term:
    addend, left, right = promoted(node, 0, 1, 2)
    product, beta = scaled(matmul(left, right), node.number(4)), node.number(3)
    return product.then(Elementwise("add"), scaled(addend, beta)) if beta else product


def _mean(node: Node) -> Term:
    """No axes mean all of them."""
    rank = node.rank()
    axes = positions(node.integers(1, default=()), max(rank, 1))[:rank] or tuple(range(rank))
    return _typed(node, 3).then(Reduce("mean", axes, node.flag(2)))


def _total(node: Node) -> Term:
    """Integers are summed as i64, unless the op names a type."""
    mean = _mean(node)
    (data,), rule = mean.inputs, mean.rule
    assert isinstance(rule, Reduce)
    if data.element and not (is_float(data.element) or node.result_type().element or node.has(3)):
        data = cast(data, "i64")
    return data.then(rule._replace(function="sum"))


def _mean_of_all(node: Node) -> Term:
    return _typed(node, 1).then(Reduce("mean", tuple(range(node.rank()))))


def _size(node: Node) -> Term:
    return scalar(node.shape()[node.axis(1)])


def _shape(node: Node) -> Term:
    """torch-mlir also declares narrower integers."""
    return cast(vector(node.shape()), node.result_type().element)


def _rank(node: Node) -> Term:
    return scalar(node.rank())


def _reshape(node: Node) -> Term:
    return node.input().then(Reshape(node.sizes(1)))


def _shaped_as(node: Node) -> Term:
    rule = Broadcast if node.name.endswith("expand_as") else Reshape
    return node.input().then(rule(node.shape(1)))


def _unsqueeze(node: Node) -> Term:
    return node.input().then(Reshape.unsqueezing(node.rank(), [node.integer(1)]))


def _squeeze(node: Node) -> Term:
    """An axis of another size stays."""
    shape, axis = node.shape(), _axis(node, 1)
    if shape and shape[axis] is None:
        raise UnboundSizes
    return node.input().then(Reshape.squeezing(shape, [axis] if shape and shape[axis] == 1 else []))


def _flatten(node: Node) -> Term:
    rank, first, last = node.rank(), _axis(node, 1), _axis(node, 2)
    if first > last:
        raise RuleError("attribute-range", f"flattens from axis {first} back to axis {last}")
    alone = [[axis] for axis in range(rank)]
    groups = [*alone[:first], range(rank)[first : last + 1], *alone[last + 1 :]]
    return node.input().then(Reshape.merging(node.shape(), groups))


def _permute(node: Node) -> Term:
    return node.input().then(Transpose(positions(node.integers(1), node.rank())))


def _transpose(node: Node) -> Term:
    first, second = _axis(node, 1), _axis(node, 2)
    return swapped(node.input(), first, second) if node.rank() else _copy(node)


def _reverse_axes(node: Node) -> Term:
    return node.input().then(Transpose(tuple(range(node.rank()))[::-1]))


def _concat(node: Node) -> Term:
    """An empty vector may stand among tensors of any rank."""
    if (maker := list_maker(node.operands[0])) is None:
        raise not_constant(node.operands[0])
    parts = list(map(node.known.term_of, maker.operands, maker.operand_types))
    if not parts:
        raise RuleError("operand-count", "has no tensors to join")
    element = result_element(node, parts)
    filled = [cast(part, element) for part in parts if part.shape != (0,)]
    if not filled:
        return cast(parts[0], element)
    return filled[0].then(Concat(node.integer(1)), *filled[1:])


def _slice(node: Node) -> Term:
    try:
        start, stop = (node.integer(at) if node.has(at) else None for at in (2, 3))
        bounds = cut(start, stop, node.integer(4, default=1))
    except UnsupportedError:
        bounds = None
    return node.input().then(Slice.along({node.integer(1): bounds}, node.rank()))


def _pad(mode: str, value_at: int | None, node: Node) -> Term:
    """The pairs of amounts start at the last axis."""
    amounts, rank = node.sizes(1), node.rank()
    if len(amounts) % 2 or len(amounts) > 2 * rank:
        message = f"has {len(amounts)} amounts of padding, but needs a pair for up to {rank} axes"
        raise RuleError("attribute-length", message)
    amounts += (0,) * (2 * rank - len(amounts))
    if mode == "reflect":
        require_reflectable(node.shape(), amounts[-2::-2], amounts[::-2])
    value = 0 if value_at is None else _held(node.number(value_at, default=0), node.input().element)
    return node.input().then(Pad(amounts[-2::-2], amounts[::-2], mode, value))


def _pad_by_mode(node: Node) -> Term:
    return _pad(_PAD_MODES[node.word(2, _PAD_MODES)], 3, node)


def _retyped(node: Node) -> Term:
    """A builtin tensor's integers have no sign, and are never quantised."""
    term = _copy(node)
    return term if is_float(term.element) else term._replace(element=node.result_type().element)


_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
_KEEP_INTEGERS = ("abs", "neg", "relu", "relu6")
_GIVE_FLOATS = {
    **{name: name for name in ("erf", "exp", "expm1", "log", "log1p", "reciprocal", "rsqrt")},
    **{name: name for name in ("sigmoid", "sqrt", "tanh")},
    **{"hardsigmoid": "hard_sigmoid", "hardswish": "hard_swish", "silu": "swish"},
}
_PER_CHANNEL = ("quantize_per_channel", "_make_per_channel_quantized_tensor")
_ON_SIZES = {"add": "add", "sub": "sub", "mul": "mul", "floordiv": "floor_div", "remainder": "mod"}
_SOFTMAXES = ("softmax", "log_softmax")
_NORMS = {
    "batch_norm": (9, "batch_norm"),
    "native_batch_norm": (8, "batch_norm"),
    "_native_batch_norm_legit": (8, "batch_norm"),
    "_native_batch_norm_legit_functional": (8, "batch_norm"),
    "_native_batch_norm_legit.no_stats": (6, "measuring_batch_norm"),
    "_native_batch_norm_legit_no_training": (7, "frozen_batch_norm"),
    "instance_norm": (9, "instance_norm"),
    "group_norm": (6, "group_norm"),
    "native_group_norm": (8, "group_norm"),
}
"""Each with its number of operands and its values."""

_ATEN: Mapping[str, Row] = {
    **{name: _elementwise(name) for name in _KEEP_INTEGERS},
    **{name: _elementwise(own, floats=True) for name, own in _GIVE_FLOATS.items()},
    **dict.fromkeys(("add.Tensor", "add.Scalar"), Row(partial(_sum, "add"), (2, 3))),
    **dict.fromkeys(("sub.Tensor", "sub.Scalar"), Row(partial(_sum, "sub"), (2, 3))),
    "mul.Tensor": _elementwise("mul", 2),
    "div.Tensor": _elementwise("div", 2, floats=True),
    "mul.Scalar": Row(partial(_by_number, "mul"), (2,)),
    "div.Scalar": Row(partial(_by_number, "div"), (2,)),
    "maximum": _elementwise("max", 2),
    "minimum": _elementwise("min", 2),
    "leaky_relu": _elementwise("leaky_relu", 2),
    "clamp": Row(_clamp, (2, 3)),
    "hardtanh": Row(partial(_clamp, promotes=False), (3,)),
    "gelu": Row(_gelu, (1, 2)),
    **{f"{name}.int": Row(partial(_softmax, name), (2, 3)) for name in _SOFTMAXES},
    **{f"_{name}": Row(partial(_widening_softmax, name), (3,)) for name in _SOFTMAXES},
    "_safe_softmax": Row(partial(_softmax, "softmax"), (2, 3), "layers.safe_softmax"),
    "scaled_dot_product_attention": Row(_attention, (7, 8), "layers.attention"),
    "prelu": Row(_prelu, (2,)),
    "_prelu_kernel": _elementwise("leaky_relu", 2),
    "to.dtype": Row(_convert),
    **dict.fromkeys(("clone", "contiguous", "detach"), Row(_copy, (1, 2))),
    **dict.fromkeys(
        ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"),
        Row(like_input, (3,), "layers.dropout"),
    ),
    **{
        name: Row(partial(per_channel, axis=1), (count,), f"norms.{values}")
        for name, (count, values) in _NORMS.items()
    },
    **dict.fromkeys(("mm", "bmm", "matmul"), Row(_matmul, (2,))),
    "linear": Row(_linear, (2, 3)),
    **dict.fromkeys(("addmm", "baddbmm"), Row(_addmm, (5,))),
    "mean": Row(_mean_of_all, (1, 2)),
    "mean.dim": Row(_mean, (3, 4)),
    "sum.dim_IntList": Row(_total, (3, 4)),
    **dict.fromkeys(("view", "_unsafe_view", "reshape"), Row(_reshape, (2,))),
    "unsqueeze": Row(_unsqueeze, (2,)),
    "squeeze.dim": Row(_squeeze, (2,)),
    "flatten.using_ints": Row(_flatten, (3,)),
    "permute": Row(_permute, (2,)),
    "transpose.int": Row(_transpose, (3,)),
    "t": Row(_reverse_axes, (1,)),
    "cat": Row(_concat, (2,)),
    "slice.Tensor": Row(_slice, (5,)),
    **dict.fromkeys(("expand_as", "reshape_as", "view_as"), Row(_shaped_as, (2,))),
    "constant_pad_nd": Row(partial(_pad, "constant", 2), (3,)),
    "pad": Row(_pad_by_mode, (4,)),
    **{
        f"{name}_pad{rank}d": Row(partial(_pad, mode, None), (2,))
        for name, mode in (("reflection", "reflect"), ("replication", "edge"))
        for rank in (1, 2, 3)
    },
    **dict.fromkeys(("size.int", "sym_size.int"), Row(_size, (2,))),
    **{f"{name}.int": elementwise(own, 2, values=None) for name, own in _ON_SIZES.items()},
    # These do not run.
    **dict.fromkeys(_PER_CHANNEL, Row(_quantize_per_channel, values=None)),
    "dim": Row(_rank, values=None, folds=True),
    **dict.fromkeys(("size", "_shape_as_tensor"), Row(_shape, values=None, folds=True)),
}

OPS: Mapping[str, Row] = {
    **dynamic.ROWS,
    **{
        f"torch.aten.{name}": row
        for part in (cellwise, indexing, reductions)
        for names, row in part.ATEN.items()
        for name in names.split()
    },
    **dict.fromkeys(("torch.copy.to_tensor", "torch.copy.to_vtensor"), Row(like_input, (1,), None)),
    **{f"torch.aten.{name}": row for name, row in _ATEN.items()},
    **window_rows(
        WINDOWS, lambda name: f"windows.{'pooling' if 'pool' in name else 'convolution'}"
    ),
    "torch.prim.ListConstruct": Row(_list, values=None, folds=True),
    "torch.prims.convert_element_type": Row(_convert, (2,)),
    **dict.fromkeys(("torch.tensor_static_info_cast", "torch.derefine"), IDENTITY),
    **dict.fromkeys(
        ("torch_c.from_builtin_tensor", "torch_c.to_builtin_tensor"),
        Row(_retyped, (1,), folds=True),
    ),
}


def _in_place(read: Read, node: Node) -> Term | list[Term]:
    term = read(node)
    return term._replace(element=node.input().element) if isinstance(term, Term) else term


def namesake(name: str) -> Row | None:
    return OPS.get(re.sub(r"_(copy)?(?=\.|$)", "", name))


def other_row(name: str) -> Row | None:
    """`view_copy` and an in-place op, such as `add_.Tensor`, have the shapes of their namesakes."""
    row = namesake(name)
    if row and (read := row.read) and "_copy" not in name:
        row = row._replace(read=partial(_in_place, read))
    if row is None or "_copy" in name:
        return row
    return row._replace(values=row.values and "in_place.applied", folds=False)
