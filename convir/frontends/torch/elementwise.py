"""The rows of the ops that work on each cell alone, by their names with spaces between."""

from collections.abc import Callable, Mapping
from functools import partial

from convir.frontends.common.layers import cast, is_float, number_as, scaled
from convir.frontends.common.node import Node
from convir.frontends.common.table import PLAIN, Read, Row, like_input
from convir.frontends.torch.promotion import compared, named_element, promoted
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term


def _promoting(count: int, node: Node, function: str = "", floats: bool = False) -> Term:
    """Its first `count` operands broadcast, and are promoted."""
    node.operand_type()
    first, *others = promoted(node, *filter(node.has, range(count)), floats=floats)
    return first.then(Elementwise(function), *others)


def _subtracted_from(node: Node) -> Term:
    first, second = promoted(node, 0, 1)
    return second.then(Elementwise("sub"), scaled(first, node.number(2, default=1)))


def _comparison(predicate: str, node: Node) -> Term:
    left, right = compared(node)
    return left.then(Elementwise(predicate), right, element="i1")


def _test(node: Node, function: str = "") -> Term:
    first, *others = (cast(term, "i1" if function else None) for term in node.inputs() or [Term()])
    return first.then(Elementwise(function), *others, element="i1")


def _where(node: Node) -> Term:
    chosen, other = promoted(node, 1, 2)
    return _selected(node.input(), chosen, other)


def _masked(node: Node) -> Term:
    data = node.input()
    return _selected(node.input(1), cast(node.input(2)._replace(shape=()), data.element), data)


def _selected(condition: Term, chosen: Term, other: Term) -> Term:
    term = cast(condition, "i1").then(Elementwise("select"), chosen, other)
    return term._replace(element=other.element)


def _whole(function: str, node: Node) -> Term:
    """Integers are already."""
    data = node.input()
    return data.then(Elementwise(function if is_float(data.element) else "identity"))


def _inverted(node: Node) -> Term:
    data = node.input()
    return data.then(Elementwise("xor"), number_as(1 if data.element == "i1" else -1, data.element))


def _applied(function: str, *parameters: float) -> Row:
    def read(node: Node) -> Term:
        return node.input().then(Elementwise(function, parameters))

    return Row(read, (1,))


def _like(element: Callable[[Node], str | None], node: Node) -> Term:
    return like_input(node)._replace(element=element(node))


def _named(at: int) -> Read:
    return partial(_like, lambda node: named_element(node, at, node.input().element))


def _square(node: Node) -> Term:
    term = like_input(node)
    return term if is_float(term.element) else term._replace(element=None)


def _elu_gradient(node: Node) -> Term:
    incoming, data = promoted(node, 0, 5)
    return incoming.then(Elementwise(), data)


def _prelu_gradients(node: Node) -> list[Term]:
    """That of the slopes is not yet summed."""
    return [_promoting(3, node)] * 2


def _promoted(count: int, function: str = "", floats: bool = False) -> Row:
    read = partial(_promoting, count, function=function, floats=floats)
    return Row(read, (count,), PLAIN) if function else Row(read, values=_FORMULA)


def _overloads(*names: str) -> str:
    return " ".join(f"{name}.Scalar {name}.Tensor" for name in names)


_FORMULA, _CONVERTED, _FILLED = "formulas.applied", "making.converted", "making.filled"
_KEEP_TYPE = """
    celu elu frac hardshrink log_sigmoid nan_to_num softplus softshrink threshold trunc
"""
_TO_FLOATS = "atan cos cosh exp2 log10 log2 sin sinh tan"
_BINARY = """
    div.Scalar_mode div.Tensor_mode floor_divide floor_divide.Scalar gelu_backward
    hardsigmoid_backward hardswish_backward hardtanh_backward leaky_relu_backward mish_backward
    pow.Scalar pow.Tensor_Scalar pow.Tensor_Tensor sigmoid_backward silu_backward softplus_backward
    tanh_backward threshold_backward
"""
_QUANTIZED = """
    _make_per_tensor_quantized_tensor dequantize.self dequantize.tensor int_repr quantize_per_tensor
"""
_FAKE_QUANTIZED = """
    fake_quantize_per_channel_affine fake_quantize_per_tensor_affine
    fake_quantize_per_tensor_affine.tensor_qparams
"""

ATEN: Mapping[str, Row] = {
    _KEEP_TYPE: Row(like_input, values=_FORMULA),
    _BINARY: _promoted(2),
    _overloads("fmod", "remainder"): _promoted(2),
    **{name: _promoted(1, name, floats=True) for name in _TO_FLOATS.split()},
    "atan2": _promoted(2, "atan2", floats=True),
    "erfinv": _promoted(1, "erf_inv", floats=True),
    "addcdiv addcmul clamp.Tensor lerp.Scalar lerp.Tensor mse_loss_backward": _promoted(3),
    "elu_backward": Row(_elu_gradient, (6,), _FORMULA),
    "_prelu_kernel_backward": Row(_prelu_gradients, (3,), "formulas.prelu_gradients"),
    "square": Row(_square, (1,), _FORMULA),
    "isfinite isinf isnan": Row(_test, (1,), _FORMULA),
    "absolute": _promoted(1, "abs"),
    "clamp_min clamp_min.Tensor max.other": _promoted(2, "max"),
    "clamp_max clamp_max.Tensor min.other": _promoted(2, "min"),
    _overloads("rsub"): Row(_subtracted_from, (2, 3)),
    "mish": _applied("mish"),
    "sgn sign": _applied("sign"),
    "selu": _applied("selu", 1.6732632423543772, 1.0507009873554805),
    "alias cpu cuda lift_fresh_copy": _applied("identity"),
    "floor": Row(partial(_whole, "floor"), (1,)),
    "ceil": Row(partial(_whole, "ceil"), (1,)),
    "round": Row(partial(_whole, "round_even"), (1,)),
    **{
        _overloads(predicate): Row(partial(_comparison, predicate), (2,))
        for predicate in ("eq", "ge", "gt", "le", "lt", "ne")
    },
    _overloads("bitwise_and", "__and__"): _promoted(2, "and"),
    _overloads("bitwise_or", "__or__"): _promoted(2, "or"),
    _overloads("bitwise_xor"): _promoted(2, "xor"),
    "bitwise_not": Row(_inverted, (1,)),
    **{f"logical_{own}": Row(partial(_test, function=own), (2,)) for own in ("and", "or", "xor")},
    "logical_not": Row(partial(_test, function="logical_not"), (1,)),
    "where.Scalar where.ScalarOther where.ScalarSelf where.self": Row(_where, (3,)),
    _overloads("masked_fill"): Row(_masked, (3,)),
    "_to_copy to.dtype_layout": Row(_named(1), values=_CONVERTED),
    "to.device to.prim_Device": Row(_named(2), values=_CONVERTED),
    "to.other type_as": Row(partial(_like, lambda node: node.input(1).element), values=_CONVERTED),
    "ones_like zeros_like": Row(_named(1), values=_FILLED),
    "full_like": Row(_named(2), values=_FILLED),
    "empty_like": Row(_named(1), values="making.empty"),
    "copy fill.Scalar fill.Tensor": Row(like_input, values="making.copied"),
    _FAKE_QUANTIZED: Row(like_input, values="layers.fake_quantized"),
    "native_dropout": Row(like_input, (3,), "layers.dropout"),
    # These do not run.
    "exponential round.decimals": Row(like_input, values=None),
    "acos acosh asin asinh atanh logit": Row(partial(_promoting, 1, floats=True), values=None),
    "fmax fmin " + _overloads("bitwise_left_shift", "bitwise_right_shift"): Row(
        partial(_promoting, 2), values=None
    ),
    "rand_like randn_like": Row(_named(1), values=None),
    _QUANTIZED: Row(partial(_like, lambda node: None), values=None),
}
