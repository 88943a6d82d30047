"""A row for each op of StableHLO, of MHLO under the same name, and of CHLO."""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float, per_channel
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.table import Row, elementwise, like_input, shape_only, window_rows
from convir.frontends.stablehlo import dynamic
from convir.frontends.stablehlo.body import reduction_of
from convir.frontends.stablehlo.windows import WINDOWS
from convir.readers.attributes import named_integers
from convir.readers.protocol import Opaque
from convir.shapes.ops.arithmetic import Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions, require_length
from convir.shapes.ops.selection import Concat, Pad, Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Term, scalar

_alike = partial(Elementwise, broadcasts=False)


def _clamp(node: Node) -> Term:
    low, value, high = node.inputs()
    return value.then(_alike("max"), low).then(_alike("min"), high)


def _compare(node: Node) -> Term:
    """No function says the total order of floats."""
    direction = node.word("comparison_direction", ("EQ", "NE", "LT", "LE", "GT", "GE"))
    function = "" if node.word("compare_type", default="") == "TOTALORDER" else direction.lower()
    return node.input(0).then(_alike(function), node.input(1), element="i1")


def _not(node: Node) -> Term:
    return node.input().then(_alike("logical_not" if node.input().element == "i1" else ""))


def _sign(node: Node) -> Term:
    """No function says that of a negative zero."""
    return node.input().then(_alike("" if is_float(node.input().element) else "sign"))


def _convert(node: Node) -> Term:
    result = node.result_type()
    if result.quantization or result.element is None:
        return like_input(node)
    return node.input().then(_alike("convert"), element=result.element)


def _reshape(node: Node) -> Term:
    return node.input().then(Reshape(ranked(node.result_type().shape)))


def _broadcast_in_dim(node: Node) -> Term:
    sizes, places = ranked(node.result_type().shape), node.integers("broadcast_dimensions")
    return node.input().then(Broadcast(sizes, places))


def _transpose(node: Node) -> Term:
    return node.input().then(Transpose(node.integers("permutation")))


def _reverse(node: Node) -> Term:
    axes = positions(node.integers("dimensions"), node.rank(), "dimensions")
    return node.input().then(Slice.along(dict.fromkeys(axes, cut(step=-1)), node.rank()))


def _slice(node: Node) -> Term:
    lists = {name: node.integers(name) for name in ("start_indices", "limit_indices", "strides")}
    for name, numbers in lists.items():
        require_length(name, numbers, node.rank())
    return node.input().then(Slice(tuple(map(cut, *lists.values())), clamps=False))


def _concatenate(node: Node) -> Term:
    return node.input().then(Concat(node.integer("dimension")), *node.inputs(1))


def _pad(node: Node) -> Term:
    low, high = (node.integers(f"edge_padding_{side}") for side in ("low", "high"))
    rule = Pad(low, high, interior=node.integers("interior_padding"))
    return node.input(0).then(rule, node.input(1))


def _dimension_size(node: Node) -> Term:
    return scalar(node.shape()[node.axis("dimension")], "i32")


def _batch_norm(node: Node) -> Term:
    return per_channel(node, node.axis("feature_index"))


def _reduce(node: Node) -> list[Term]:
    """All its inputs have one shape."""
    node.require_operands((2 * (len(node.results) or 1),))
    rule = Reduce(reduction_of(node) or "other", node.integers("dimensions"))
    return [node.input().then(rule, element=type_.element) for type_ in node.result_types]


def dot_axes(node: Node, side: int) -> list[tuple[int, ...]]:
    """An operand's batch axes, those that are summed, and the others."""
    numbers = node.attributes.get("dot_dimension_numbers")
    if not isinstance(numbers, Opaque | dict):
        raise UnsupportedError("it needs the axes of both operands in 'dot_dimension_numbers'")
    keys = (f"{'rhs' if side else 'lhs'}_{kind}_dimensions" for kind in ("batching", "contracting"))
    batch, summed = (named_integers(numbers).get(key, ()) for key in keys)
    rank = node.rank(side)
    named = positions(batch + summed, rank, "dot_dimension_numbers")
    free = tuple(axis for axis in range(rank) if axis not in named)
    return [named[: len(batch)], named[len(batch) :], free]


def _dot_general(node: Node) -> Term:
    """Each axis of the first operand is a loop, and so is each free axis of the second."""
    (batch, summed, rows), (other_batch, other_summed, free) = dot_axes(node, 0), dot_axes(node, 1)
    require_length("rhs_batching_dimensions", other_batch, len(batch))
    require_length("rhs_contracting_dimensions", other_summed, len(summed))
    columns = tuple(node.rank(0) + axis for axis in free)
    pairs = sorted(zip(other_batch + other_summed + free, batch + summed + columns))
    inputs = tuple(range(node.rank(0))), tuple(loop for _, loop in pairs)
    rule = Loops(inputs, batch + rows + columns)
    return node.input(0).then(rule, node.input(1), element=node.result_type().element)


def _broadcasting(node: Node) -> Term:
    """CHLO broadcasts as NumPy does, unless it names other axes."""
    if axes := node.integers("broadcast_dimensions", default=()):
        rank = max(node.rank(0), node.rank(1))
        if list(axes) != list(range(rank - len(axes), rank)):
            raise UnsupportedError("it broadcasts along axes that are not the last")
    return node.input(0).then(Elementwise(), node.input(1))


def _on_reals(read: Callable[[Node], Term], count: int, values: str = "unquantized") -> Row:
    """For an op whose term says its values, unless its types are quantised."""
    return Row(read, (count,), f"arithmetic.{values}", folds=True)


def _named(functions: Mapping[str, str], count: int) -> dict[str, Row]:
    values = "arithmetic.unquantized"
    return {
        name: elementwise(own, count, values=values, broadcasts=False)
        for name, own in functions.items()
    }


_UNARY = {
    **{name: name for name in ("abs", "ceil", "floor", "log", "rsqrt", "sqrt", "tanh")},
    **{"exponential": "exp", "exponential_minus_one": "expm1", "log_plus_one": "log1p"},
    **{"logistic": "sigmoid", "negate": "neg", "round_nearest_even": "round_even"},
}
_BINARY = {
    **{"subtract": "sub", "multiply": "mul", "divide": "div"},
    **{"maximum": "max", "minimum": "min", "and": "and", "or": "or", "xor": "xor"},
}
_SHAPE_ONLY = """
    atan2 cbrt cosine count_leading_zeros popcnt reduce_precision round_nearest_afz
    shift_left shift_right_arithmetic shift_right_logical sine tan
"""
_FUNCTIONS = "acos acosh asin asinh atanh cosh erf sinh"
_BROADCASTING = "add and atan2 divide maximum minimum multiply or power remainder subtract xor"

_ROWS: Mapping[str, Row] = {
    **_named(_UNARY, 1),
    **_named(_BINARY, 2),
    **_named({"select": "select"}, 3),
    **shape_only(_SHAPE_ONLY, broadcasts=False),
    **shape_only("is_finite", broadcasts=False, element="i1"),
    "add": elementwise("add", 2, values="arithmetic.add", broadcasts=False),
    "power": elementwise("pow", 2, values="arithmetic.power", broadcasts=False),
    "clamp": _on_reals(_clamp, 3),
    "compare": _on_reals(_compare, 2, "compare"),
    "convert": _on_reals(_convert, 1),
    "uniform_dequantize": Row(like_input, (1,), "arithmetic.requantize"),
    "uniform_quantize": Row(like_input, (1,), "arithmetic.requantize"),
    "batch_norm_inference": Row(_batch_norm, (5,), None),
    "broadcast_in_dim": Row(_broadcast_in_dim, (1,)),
    "concatenate": Row(_concatenate),
    "get_dimension_size": Row(_dimension_size, (1,)),
    "pad": Row(_pad, (2,)),
    "reshape": Row(_reshape, (1,)),
    "reverse": Row(_reverse, (1,)),
    "slice": Row(_slice, (1,)),
    "transpose": Row(_transpose, (1,)),
    "dot_general": Row(_dot_general, (2,), "products.dot_general"),
    "reduce": Row(_reduce, values="products.reduce"),
    "return": Row(role="yield"),
    "not": Row(_not, (1,), None, folds=True),
    "remainder": elementwise("remainder", 2, values=None, broadcasts=False),
    "sign": Row(_sign, (1,), None, folds=True),
    "custom_call": Row(dynamic.custom_call, values=None),
    "dynamic_broadcast_in_dim": Row(dynamic.broadcast_in_dim, (2,)),
    "dynamic_iota": Row(dynamic.iota, (1,), None),
    "dynamic_pad": Row(dynamic.pad, (5,)),
    "dynamic_reshape": Row(dynamic.reshape, (2,)),
    "dynamic_slice": Row(dynamic.slice_, values=None),
    "dynamic_update_slice": Row(dynamic.update_slice, values=None),
    "real_dynamic_slice": Row(dynamic.real_slice, (4,)),
    **dict.fromkeys(("dynamic_gather", "gather"), Row(dynamic.gather, (2, 3), None)),
}

_DIALECTS: Mapping[str, Mapping[str, Row]] = {
    "stablehlo": _ROWS,
    "mhlo": {**_ROWS, **shape_only(f"{_FUNCTIONS} copy", broadcasts=False)},
    "chlo": {
        **shape_only(f"{_FUNCTIONS} atan erfc square tan", broadcasts=False),
        **{f"broadcast_{name}": Row(_broadcasting, (2,), None) for name in _BROADCASTING.split()},
    },
}

OPS: Mapping[str, Row] = {
    **{f"{own}.{name}": row for own, rows in _DIALECTS.items() for name, row in rows.items()},
    **window_rows(
        WINDOWS, lambda name: f"products.{'reduce_window' if 'window' in name else 'convolution'}"
    ),
}
