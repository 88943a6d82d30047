"""The rows of the ops on tensors whose types are checked and followed, but which do not run."""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node
from convir.frontends.common.sizes import size_in, unflattened
from convir.frontends.common.table import Read, Row, like_input
from convir.frontends.torch.dynamic import in_declared_rank
from convir.frontends.torch.promotion import named_element, promoted, summed_element
from convir.shapes.ops.arithmetic import Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions
from convir.shapes.ops.selection import Gather, Slice, cut
from convir.shapes.ops.shaping import REST, Transpose
from convir.shapes.ops.terms import Term, scalar


def _promoting(count: int, node: Node, floats: bool = False, start: int = 0) -> Term:
    """Its first `count` operands broadcast, and those from `start` on are promoted."""
    node.operand_type(start)
    first, *others = promoted(node, *filter(node.has, range(start, count)), floats=floats)
    return first.then(Elementwise(), *others, *node.inputs(0, start))


def _test(node: Node) -> Term:
    first, *others = node.tensors() or [node.input()]
    return first.then(Elementwise(), *others, element="i1")


def _masked(node: Node) -> Term:
    return node.input().then(Elementwise(), node.input(1))


def _like(element: Callable[[Node], str | None], node: Node) -> Term:
    return like_input(node)._replace(element=element(node))


def _named(at: int) -> Callable[[Node], str | None]:
    return lambda node: named_element(node, at, node.input().element)


def _summed(at: int) -> Callable[[Node], str | None]:
    return partial(summed_element, dtype_at=at)


def _own(node: Node) -> str | None:
    return node.input().element


def _own_float(node: Node) -> str | None:
    return _own(node) if is_float(_own(node)) else None


def _of_other(node: Node) -> str | None:
    return node.input(1).element


def _any(node: Node) -> None:
    return None


def _indices(node: Node) -> str | None:
    """torch-mlir lowers them to any integers."""
    return "i64" if any(is_float(type_.element) for type_ in node.result_types[-1:]) else None


def _reduce(
    axes_at: int | None, keep_at: int, element: Callable[[Node], str | None], node: Node
) -> list[Term]:
    """No axes mean all of them."""
    rank, named = node.rank(), () if axes_at is None else node.integers(axes_at, default=())
    axes = positions(named, max(rank, 1))[:rank] or tuple(range(rank))
    term = node.input().then(Reduce("other", axes, axes_at is not None and node.flag(keep_at)))
    return [in_declared_rank(node, term)._replace(element=element(node))] * len(node.results)


def _with_indices(node: Node, values: Term) -> list[Term]:
    return [values, values._replace(element=_indices(node))]


def _extreme(node: Node) -> list[Term]:
    return _with_indices(node, _reduce(1, 2, _own, node)[0])


def _sort(node: Node) -> list[Term]:
    return _with_indices(node, like_input(node))


def _part(node: Node, axis_at: int, length_at: int) -> Term:
    if not node.rank():
        raise UnsupportedError("it takes part of a scalar")
    length = size_in(node, length_at)
    rule = Slice.along(
        {node.axis(axis_at): None if length is None else cut(0, length)}, node.rank()
    )
    return node.input().then(rule._replace(clamps=False))


def _top_k(node: Node) -> list[Term]:
    return _with_indices(node, _part(node, 2, 1))


def _glu(node: Node) -> Term:
    axis = node.axis(1)
    return unflattened(node.input(), axis, (2, REST)).then(Gather(axis), scalar(0))


def _gather(node: Node) -> Term:
    return node.input(2).then(Elementwise())._replace(element=_own(node))


def _embedding(node: Node) -> Term:
    return node.input().then(Gather(0), node.input(1))


def _sample(node: Node) -> Term:
    """The grid has a place in the input for each cell of the result."""
    cells = tuple(range(2, node.rank()))
    rule = Loops(((0, 1, *[None] * len(cells)), (0, *cells, None)), (0, 1, *cells))
    return node.input().then(rule, node.input(1))


def _move_axis(node: Node) -> Term:
    if not node.rank():
        return like_input(node)
    order = list(range(node.rank()))
    order.insert(node.axis(2), order.pop(node.axis(1)))
    return node.input().then(Transpose(tuple(order)))


_KEEP_TYPE = """
    alias bitwise_not ceil celu channel_shuffle copy cpu cuda elu exponential
    fake_quantize_per_channel_affine fake_quantize_per_tensor_affine
    fake_quantize_per_tensor_affine.tensor_qparams fill.Scalar fill.Tensor flip floor frac
    hardshrink index_put index_put.hacked_twin layer_norm lift_fresh_copy log_sigmoid mish
    nan_to_num native_dropout native_layer_norm rms_norm roll round round.decimals scatter.src
    scatter.value scatter_add select_scatter selu sign slice_scatter softplus softshrink threshold
    tril triu trunc
"""
_GIVE_FLOATS = "acos acosh asin asinh atan atanh cos cosh erfinv exp2 log10 log2 logit sin sinh tan"
_BINARY = """
    clamp_max clamp_max.Tensor clamp_min clamp_min.Tensor div.Scalar_mode div.Tensor_mode
    floor_divide floor_divide.Scalar fmax fmin hardsigmoid_backward hardswish_backward
    hardtanh_backward leaky_relu_backward max.other min.other pow.Scalar pow.Tensor_Scalar
    pow.Tensor_Tensor rsub.Scalar rsub.Tensor sigmoid_backward silu_backward tanh_backward
    threshold_backward
"""
_BITWISE = "and or xor left_shift right_shift"
_TESTS = "isfinite isinf isnan logical_and logical_not logical_or logical_xor"
_QUANTIZED = """
    _make_per_tensor_quantized_tensor dequantize.self dequantize.tensor int_repr quantize_per_tensor
"""


def _overloads(names: str, prefix: str = "") -> str:
    return " ".join(f"{prefix}{name}.Scalar {prefix}{name}.Tensor" for name in names.split())


_ATEN: Mapping[str, Read] = {
    _KEEP_TYPE: like_input,
    _GIVE_FLOATS: partial(_promoting, 1, floats=True),
    _BINARY: partial(_promoting, 2),
    _overloads("__and__ __or__ fmod remainder"): partial(_promoting, 2),
    _overloads(_BITWISE, "bitwise_"): partial(_promoting, 2),
    "absolute": partial(_promoting, 1),
    "atan2": partial(_promoting, 2, floats=True),
    "addcdiv addcmul clamp.Tensor lerp.Scalar lerp.Tensor": partial(_promoting, 3),
    "where.Scalar where.ScalarOther where.ScalarSelf where.self": partial(_promoting, 3, start=1),
    _TESTS: _test,
    _overloads("eq ge gt le lt ne"): _test,
    _overloads("masked_fill"): _masked,
    _QUANTIZED: partial(_like, _any),
    "square": partial(_like, _own_float),
    "_to_copy empty_like ones_like rand_like randn_like zeros_like": partial(_like, _named(1)),
    "to.dtype_layout": partial(_like, _named(1)),
    "full_like to.device to.prim_Device": partial(_like, _named(2)),
    "to.other type_as": partial(_like, _of_other),
    "cumprod cumsum": partial(_like, _summed(2)),
    "max min": partial(_reduce, None, 0, _own),
    "prod sum": partial(_reduce, None, 0, _summed(1)),
    "all any": partial(_reduce, None, 0, _any),
    "std var": partial(_reduce, None, 0, _own_float),
    "amax amin": partial(_reduce, 1, 2, _own),
    "all.dim any.dim": partial(_reduce, 1, 2, _any),
    "argmax argmin": partial(_reduce, 1, 2, _indices),
    "logsumexp": partial(_reduce, 1, 2, _own_float),
    "prod.dim_int": partial(_reduce, 1, 2, _summed(3)),
    "std.correction std.dim var.correction var.dim": partial(_reduce, 1, 3, _own_float),
    "var_mean.correction var_mean.dim": partial(_reduce, 1, 3, _own_float),
    "linalg_vector_norm": partial(_reduce, 2, 3, _summed(4)),
    "norm.ScalarOpt_dim": partial(_reduce, 2, 3, _own_float),
    "max.dim min.dim": _extreme,
    "sort": _sort,
    "topk": _top_k,
    "narrow": partial(_part, axis_at=1, length_at=3),
    "glu": _glu,
    "gather": _gather,
    "embedding": _embedding,
    "grid_sampler grid_sampler_2d grid_sampler_3d": _sample,
    "movedim.int": _move_axis,
}

ROWS: Mapping[str, Row] = {
    **{
        f"torch.aten.{name}": row
        for names, read in _ATEN.items()
        for name, row in dict.fromkeys(names.split(), Row(read, values=None)).items()
    },
    **dict.fromkeys(("torch.copy.to_tensor", "torch.copy.to_vtensor"), Row(like_input, (1,), None)),
}
