"""The rows of the ops that compute along axes, by their names with spaces between."""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float, summed_products
from convir.frontends.common.node import Node
from convir.frontends.common.table import Row, like_input
from convir.frontends.torch.dynamic import in_declared_rank, maker_of
from convir.frontends.torch.indexing import part
from convir.frontends.torch.promotion import promoted, summed_element
from convir.shapes.layout import agree
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.axes import positions
from convir.shapes.ops.terms import Term


def _summed(at: int) -> Callable[[Node], str | None]:
    return partial(summed_element, dtype_at=at)


def _own(node: Node) -> str | None:
    return node.input().element


def _own_float(node: Node) -> str | None:
    return _own(node) if is_float(_own(node)) else None


def _any(node: Node) -> None:
    return None


def _indices(node: Node) -> str | None:
    """torch-mlir lowers them to any integers."""
    return "i64" if any(is_float(type_.element) for type_ in node.result_types[-1:]) else None


def _reduce(
    axes_at: int | None, keep_at: int, element: Callable[[Node], str | None], node: Node
) -> list[Term]:
    """No axes mean all of them, except to `any.dims`."""
    rank, named = node.rank(), () if axes_at is None else node.integers(axes_at, default=())
    axes = positions(named, max(rank, 1))[:rank] or tuple(range(rank))
    if node.name.endswith("any.dims") and node.has(1) and not named:
        axes = ()
    term = node.input().then(Reduce("other", axes, axes_at is not None and node.flag(keep_at)))
    return [in_declared_rank(node, term)._replace(element=element(node))] * len(node.results)


def _with_indices(node: Node, values: Term) -> list[Term]:
    return [values, values._replace(element=_indices(node))]


def _extreme(node: Node) -> list[Term]:
    return _with_indices(node, _reduce(1, 2, _own, node)[0])


def _sort(node: Node) -> list[Term]:
    return _with_indices(node, like_input(node))


def _top_k(node: Node) -> list[Term]:
    return _with_indices(node, part(node, 2, 1))


def _cumulative(node: Node) -> Term:
    return like_input(node)._replace(element=summed_element(node, 2))


def _weight_norm(node: Node) -> Term:
    """With a gain that is larger than the weights, PyTorch broadcasts on some of its paths."""
    gains = zip(node.shape(1)[::-1], node.shape()[::-1])
    fits = node.rank(1) <= node.rank() and all(gain in (1, size) for gain, size in gains)
    return like_input(node) if fits else Term()


def _loss(at: int, node: Node) -> Term:
    """Its `reduction` is the operand `at`, and 1 or 2 gives one number."""
    losses = node.input().then(Elementwise(), node.input(1))._replace(element=None)
    if losses.shape is None:
        raise UnsupportedError("its rank is not known")
    axes = tuple(range(len(losses.shape))) if node.integer(at) in (1, 2) else ()
    return in_declared_rank(node, losses.then(Reduce("other", axes)))


def _loss_gradient(node: Node) -> Term:
    return node.input().then(Elementwise(), *node.inputs(1, 3))._replace(element=None)


def _entropy(node: Node) -> Term:
    """PyTorch squeezes its operands, and does not broadcast them as other losses do."""
    at = int("backward" in node.name)
    shape = node.shape(at)
    if not agree(shape, node.shape(at + 1)) or (node.rank() and not agree(shape, node.shape())):
        raise UnsupportedError("it needs tensors of one shape")
    return _loss_gradient(node) if at else _loss(3, node)


def _cosine(node: Node) -> Term:
    first, second = promoted(node, 0, 1)
    both = first.then(Elementwise(), second)
    if not both.shape:
        raise UnsupportedError("it needs an axis")
    return both.then(Reduce("other", (node.axis(2, rank=len(both.shape)),)))


def _einsum(node: Node) -> Term:
    maker = maker_of(node, 1)
    terms = list(map(node.known.term_of, maker.operands, maker.operand_types))
    if len({term.element for term in terms}) != 1:
        raise UnsupportedError("it needs tensors of one element type")
    return summed_products(node.word(0), terms)


def _class_loss(node: Node) -> list[Term]:
    """And the sum of the weights."""
    losses = node.input(1)._replace(element=None, operand=None)
    total = in_declared_rank(node, Term(()))
    return [total if node.integer(3) else losses, Term()]


def _like_second(node: Node) -> Term:
    """The gradient of an input, unless a mask leaves it out."""
    is_asked = "norm" not in node.name or node.integers(-1)[:1] == (1,)
    return node.input(1).then(Elementwise()) if is_asked else Term()


def _row(
    axes_at: int | None, keep_at: int, element: Callable[[Node], str | None], values: str
) -> Row:
    return Row(partial(_reduce, axes_at, keep_at, element), values=f"reductions.{values}")


ATEN: Mapping[str, Row] = {
    "max min": _row(None, 0, _own, "simple"),
    "prod sum": _row(None, 0, _summed(1), "simple"),
    "all any": _row(None, 0, _any, "simple"),
    "amax amin": _row(1, 2, _own, "simple"),
    "all.dim any.dim any.dims": _row(1, 2, _any, "simple"),
    "prod.dim_int": _row(1, 2, _summed(3), "simple"),
    "argmax argmin": _row(1, 2, _indices, "extreme"),
    "max.dim min.dim": Row(_extreme, (3,), "reductions.extreme"),
    "logsumexp": _row(1, 2, _own_float, "log_sum_exp"),
    "std var": _row(None, 0, _own_float, "variance"),
    "std.correction std.dim var.correction var.dim": _row(1, 3, _own_float, "variance"),
    "var_mean.correction var_mean.dim": _row(1, 3, _own_float, "variance"),
    "linalg_vector_norm": _row(2, 3, _summed(4), "norm"),
    "norm.ScalarOpt_dim": _row(2, 3, _own_float, "norm"),
    "sort": Row(_sort, (3,), "reductions.in_order"),
    "topk": Row(_top_k, (5,), "reductions.in_order"),
    "cumsum": Row(_cumulative, (3,), "reductions.cumulative"),
    "cumprod": Row(_cumulative, values=None),
    "layer_norm native_layer_norm": Row(like_input, values="norms.layer_norm"),
    "rms_norm": Row(like_input, (4,), "norms.rms_norm"),
    "_weight_norm _weight_norm_interface": Row(_weight_norm, (3,), "norms.weight_norm"),
    "nll_loss_backward nll_loss2d_backward": Row(_like_second, (7,), "losses.class_loss_gradient"),
    "native_batch_norm_backward": Row(_like_second, (10,), "norms.batch_norm_gradient"),
    "native_group_norm_backward": Row(_like_second, (10,), "norms.group_norm_gradient"),
    "native_layer_norm_backward": Row(_like_second, (8,), "norms.layer_norm_gradient"),
    "_log_softmax_backward_data _softmax_backward_data": Row(
        like_input, (4,), "layers.softmax_gradient"
    ),
    "l1_loss mse_loss": Row(partial(_loss, 2), (3,), "losses.of_cells"),
    "huber_loss smooth_l1_loss": Row(partial(_loss, 2), (4,), "losses.of_cells"),
    "binary_cross_entropy": Row(_entropy, (4,), "losses.of_cells"),
    "binary_cross_entropy_backward": Row(_entropy, (5,), "losses.cell_gradient"),
    "binary_cross_entropy_with_logits": Row(partial(_loss, 4), (5,), "losses.of_cells"),
    "huber_loss_backward smooth_l1_loss_backward": Row(
        _loss_gradient, (5,), "losses.cell_gradient"
    ),
    "cosine_similarity": Row(_cosine, (4,), "reductions.cosine"),
    "einsum": Row(_einsum, (3,), "layers.einsum"),
    "nll_loss_forward nll_loss2d_forward": Row(_class_loss, (5,), "losses.class_loss"),
}
