"""The terms of the ops that compute: elementwise, for each channel, along axes and on matrices."""

from collections.abc import Iterable

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float, matmul, on_axis, summed_products, swapped
from convir.frontends.common.node import Node
from convir.frontends.common.table import like_input
from convir.frontends.onnx.opsets import before, moved, named_element, opset, since
from convir.frontends.onnx.shaping import named_axes
from convir.shapes.findings import RuleError, counted, show_shape
from convir.shapes.ops.arithmetic import Elementwise, Reduce
from convir.shapes.ops.axes import position
from convir.shapes.ops.shaping import Broadcast, Reshape
from convir.shapes.ops.terms import Term, scalar


def binary(function: str, node: Node, element: str | None = None) -> Term:
    """Before opset 7, `axis` says where the second operand's axes start.

    onnx-mlir, which names no opset, honours that too.
    """
    second = node.input(1)
    if node.has("axis") and (opset(node) or 0) < 7 and node.flag("broadcast"):
        own = len(second.shape or ())
        second = second.then(Reshape.unsqueezing(own, range(own, node.rank() - node.axis("axis"))))
    return node.input().then(Elementwise(function), second, element=element)


def extreme(function: str, node: Node) -> Term:
    """In pairs, so that many operands make no deep term."""
    terms = [node.input().then(Elementwise("identity")), *node.inputs(1)]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2])
        odd = terms[-1:] if len(terms) % 2 else []
        terms = [first.then(Elementwise(function), second) for first, second in pairs] + odd
    return terms[0]


def total(node: Node) -> Term:
    return node.input().then(Elementwise(), *node.inputs(1))


def modulo(node: Node) -> Term:
    function = "remainder" if node.flag("fmod") else "mod"
    return node.input().then(Elementwise(function), node.input(1))


def activation(function: str, node: Node, **defaults: float) -> Term:
    """The function's parameters are these attributes."""
    parameters = (node.number(name, default=default) for name, default in defaults.items())
    return node.input().then(Elementwise(function, tuple(parameters)))


def gelu(node: Node) -> Term:
    approximation = node.word("approximate", ("none", "tanh"), "none")
    return node.input().then(Elementwise("gelu", (approximation,)))


def clip(node: Node) -> Term:
    """Exported padding is clipped, so this must fold."""
    term = node.input().then(Elementwise("identity"))
    for function, place in (("max", moved(node, "min", 1, 11)), ("min", moved(node, "max", 2, 11))):
        if not node.has(place):
            continue
        bound = node.input(place) if isinstance(place, int) else None
        if bound is None or bound.shape not in ((), (1,)) or bound.element != term.element:
            return like_input(node)
        term = term.then(Elementwise(function), bound.then(Reshape(())))
    return term


def celu(node: Node) -> Term:
    if not (alpha := node.number("alpha", default=1)):
        raise UnsupportedError("it divides by an 'alpha' of 0")
    return node.input().then(Elementwise("elu", (alpha, 1 / alpha)))


def leaky_relu(node: Node) -> Term:
    slope = scalar(node.number("alpha", default=0.01), node.input().element)
    return node.input().then(Elementwise("leaky_relu"), slope)


def parametric_relu(node: Node) -> Term:
    slope = node.input(1)
    if before(node, 7) and node.rank() > 2:
        slope = on_axis(slope, 1, node.input())
    return _with_parameter(node.input(), slope, function="leaky_relu")


def thresholded_relu(node: Node) -> Term:
    data = node.input()
    threshold, zero = (scalar(n, data.element) for n in (node.number("alpha", default=1), 0))
    above = data.then(Elementwise("gt"), threshold, element="i1")
    return above.then(Elementwise("select"), data, zero)._replace(element=data.element)


def cast(node: Node) -> Term:
    element = node.operand_type(1).element if "Like" in node.name else named_element(node, "to")
    if element is None:
        raise UnsupportedError("the type that it casts to is not known")
    return node.input().then(Elementwise("convert"), element=element)


def dropout(node: Node) -> list[Term]:
    data = like_input(node)
    return [data, data if before(node, 10) else data._replace(element="i1")]


def quantize(node: Node) -> Term:
    named = named_element(node, since(node, "output_dtype", 21))
    element = node.operand_type(2).element if node.has(2) else named or "ui8"
    return _on_quantized_axis(node)._replace(element=element)


def dequantize(node: Node) -> Term:
    named = named_element(node, since(node, "output_dtype", 23))
    return _on_quantized_axis(node)._replace(element=named or node.input(1).element)


def _on_quantized_axis(node: Node) -> Term:
    if node.integer(since(node, "block_size", 21), default=0):
        raise UnsupportedError("convir has no blocked quantisation")
    shapes = {at: node.input(at).shape or () for at in (1, 2) if node.has(at)}
    several = [at for at, shape in shapes.items() if set(shape) - {1, None}]
    if any(len(shapes[at]) > 1 for at in several):
        raise UnsupportedError("it needs one scale, or a list of them")
    return _per_channel(node, node.integer("axis", default=1), several)


def quantize_dynamically(node: Node) -> list[Term]:
    return [like_input(node)._replace(element="ui8"), Term((), "f32"), Term((), "ui8")]


def batch_norm(node: Node) -> list[Term]:
    """In training it also gives the new running mean and variance."""
    if before(node, 9) and not node.flag("spatial", default=True):
        raise UnsupportedError("it is not spatial")
    term = _per_channel(node, 1, range(1, 5) if len(node.input().shape or ()) > 1 else ())
    is_training = node.flag(since(node, "training_mode", 14))
    if not is_training and len(node.results) > 1 and (opset(node) or 0) >= 14:
        message = f"has {len(node.results)} results, but needs 1 unless 'training_mode' is set"
        raise RuleError("operand-count", message)
    if not is_training and any(one.users for one in node.results[1:]):
        raise UnsupportedError("it is in training mode")
    statistics = node.inputs(3, 5) if is_training else ()
    return [term, *(own.then(Elementwise()) for own in statistics)][: len(node.results)]


def instance_norm(node: Node) -> Term:
    return _per_channel(node, 1, (1, 2))


def layer_norm(node: Node) -> list[Term]:
    axes = range(node.axis("axis", default=-1), node.rank())
    statistic = node.input().then(Reduce("mean", tuple(axes), keep_axes=True))
    statistic = statistic._replace(element=named_element(node, "stash_type") or "f32")
    return [with_parameters(node), statistic, statistic]


def with_parameters(node: Node) -> Term:
    """For an op whose other operands broadcast to its input."""
    data = like_input(node)
    for parameter in node.tensors()[1:]:
        if data.shape is not None and parameter.shape is not None:
            parameter.then(Broadcast(data.shape))  # It may not add to the input's shape.
            data = data.then(Elementwise(), parameter)
    return data


def group_norm(node: Node) -> Term:
    """Before opset 21 it has a scale and a bias for each group, and since then for each channel."""
    shape, groups = node.input().shape, node.integer("num_groups")
    channels = shape[1] if shape and len(shape) > 1 else None
    if groups < 1 or (channels or 0) % groups:
        message = f"has {groups} in 'num_groups', but needs a divisor of its input's channels"
        raise RuleError("operand-shape", message)
    return like_input(node) if is_by_group(node) else _per_channel(node, 1, (1, 2))


def is_by_group(node: Node) -> bool:
    """onnx-mlir, which names no opset, has had both forms under one name."""
    shapes = (node.integers("num_groups"), (None,), None)
    return (opset(node) or 0) < 21 and node.input(1).shape in shapes


def _per_channel(node: Node, axis: int, places: Iterable[int]) -> Term:
    """These operands have a value for each index of the input's axis."""
    data, parameters = node.input(), list[Term]()
    for at in places if data.shape is not None else ():
        axis, own = position(axis, node.rank(), "axis"), node.input(at).shape
        if own is None:
            continue
        size = node.shape()[axis]
        if len(own) != 1 or (None not in (size, own[0]) and size != own[0]):
            needed = "a list" if size is None else counted(size, "value")
            message = f"has {show_shape(own)} in operand {at}, but needs {needed}"
            detail = f"one for each index of axis {axis} of {show_shape(data.shape)}"
            raise RuleError("operand-shape", message, detail)
        parameters.append(on_axis(node.input(at), axis, data))
    return data.then(Elementwise(), *parameters)


def _with_parameter(data: Term, parameter: Term, function: str = "") -> Term:
    """For an operand that broadcasts to the data, whose shape therefore stays known."""
    if parameter.shape is None:
        return Term(data.shape, data.element)
    return data.then(Elementwise(function), parameter)


def reduction(function: str, version: int, node: Node) -> Term:
    """`version` made its axes an operand."""
    axes = named_axes(node, moved(node, "axes", 1, version))
    if not axes and not _switch(node, since(node, "noop_with_empty_axes", version)):
        axes = range(node.rank())
    return node.input().then(Reduce(function, tuple(axes), _switch(node, "keepdims", True)))


def mean(node: Node) -> Term:
    """That of integers rounds toward zero."""
    return reduction("mean" if is_float(node.input().element) else "truncated_mean", 18, node)


def argmax(node: Node) -> Term:
    if node.flag(since(node, "select_last_index", 12)):
        raise UnsupportedError("convir finds only the first of equal maxima")
    return index_of("argmax", node)


def index_of(function: str, node: Node) -> Term:
    rule = Reduce(function, (node.axis("axis", default=0),), _switch(node, "keepdims", True))
    return node.input().then(rule, element="i64")


def along_axis(node: Node) -> Term:
    """For an op that keeps its input's type. Before opset 11 the axis may equal the rank."""
    if node.has("axis") and node.input().shape and not before(node, 11):
        node.axis("axis")
    return like_input(node)


def product(node: Node, second: int = 1) -> Term:
    return matmul(node.input(), node.input(second))


def einsum(node: Node) -> Term:
    return summed_products(node.word("equation"), node.inputs())


def short_time_transform(node: Node) -> Term:
    """A spectrum of real and imaginary parts for each frame."""
    step, length = node.integer(1), node.integer(3) if node.has(3) else (node.shape(2) or (0,))[0]
    if node.rank() not in (2, 3) or step < 1 or length is None or length < 1:
        raise UnsupportedError("it needs signals, a step and the length of a frame")
    batch, samples = node.shape()[:2]
    if samples is not None and samples < length:
        raise UnsupportedError("its signal is shorter than a frame")
    frames = node.quotient(samples and samples - length + step, step)
    bins = length // 2 + 1 if node.flag("onesided", default=True) else length
    return Term((batch, frames, bins, 2), node.input().element)


def integer_product(node: Node) -> Term:
    return product(node)._replace(element="i32")


def quantized_product(node: Node) -> Term:
    return product(node, 3)._replace(element=node.operand_type(7).element)


def gemm(node: Node, second: int = 1, bias: int = 2) -> Term:
    term = matmul(gemm_operand(node, 0, "transA"), gemm_operand(node, second, "transB"))
    if not (node.has(bias) and node.number("beta", default=1)):
        return term
    node.input(bias).then(Broadcast(term.shape or ()))  # It may not add to the product's shape.
    return _with_parameter(term, node.input(bias))


def gemm_operand(node: Node, at: int, flag: str) -> Term:
    """Transposed if this flag is set. Before opset 29 it must be a matrix."""
    term = node.input(at)
    if term.shape is None and before(node, 29):
        return Term((None, None), term.element)
    rank = node.rank(at)
    if rank != 2 and before(node, 7):
        raise UnsupportedError("it needs matrices")
    if rank != 2 and before(node, 29):
        raise RuleError("rank", f"has {show_shape(term.shape)} in operand {at}, but needs a matrix")
    return swapped(term, -2, -1) if rank > 1 and node.flag(flag) else term


def quantized_gemm(node: Node) -> Term:
    element = node.operand_type(8).element if node.has(7) else "f32"
    return gemm(node, second=3, bias=6)._replace(element=element)


def quantized_binary(node: Node) -> Term:
    return node.input(0).then(Elementwise(), node.input(3))


def _switch(node: Node, name: str, default: bool = False) -> bool:
    """For an attribute on whose other values than 0 and 1 implementations differ."""
    if (number := node.integer(name, default=default)) not in (0, 1):
        raise UnsupportedError(f"it needs 0 or 1 in '{name}'")
    return bool(number)
