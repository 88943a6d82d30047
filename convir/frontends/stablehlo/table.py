"""A row for each op of StableHLO, of MHLO under the same name, and of CHLO."""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float, per_channel
from convir.frontends.common.node import Node, ranked
from convir.frontends.common.table import (
    IDENTITY,
    Row,
    elementwise,
    like_input,
    of_one_element,
    shape_only,
    window_rows,
)
from convir.frontends.stablehlo import dynamic, followed
from convir.frontends.stablehlo.body import reduction_of
from convir.frontends.stablehlo.windows import WINDOWS
from convir.readers.attributes import named_integers
from convir.readers.protocol import Opaque
from convir.shapes.findings import RuleError, show_shape
from convir.shapes.ops.arithmetic import Elementwise, Loops, Reduce
from convir.shapes.ops.axes import positions, require_length
from convir.shapes.ops.selection import Concat, Pad, Slice, cut
from convir.shapes.ops.shaping import Broadcast, Reshape, Transpose
from convir.shapes.ops.terms import Term, scalar

_alike = partial(Elementwise, broadcasts=False)


def _clamp(node: Node) -> Term:
    low, value, high = node.inputs()
    return value.then(_alike("max"), low).then(_alike("min"), high)


def _compare(node: Node, broadcasts: bool = False) -> Term:
    """No function says the total order of floats."""
    direction = node.word("comparison_direction", ("EQ", "NE", "LT", "LE", "GT", "GE"))
    function = "" if node.word("compare_type", default="") == "TOTALORDER" else direction.lower()
    return node.input(0).then(Elementwise(function, (), broadcasts), node.input(1), element="i1")


def _not(node: Node) -> Term:
    return node.input().then(_alike("logical_not" if node.input().element == "i1" else ""))


def _sign(node: Node) -> Term:
    """No function says that of a negative zero."""
    return node.input().then(_alike("" if is_float(node.input().element) else "sign"))


def _abs(node: Node) -> Term:
    return node.input().then(_alike("abs"), element=followed.real_part(node.input().element))


def _requantize(node: Node) -> Term:
    """A quantised result is not held against this element."""
    quantization = node.operand_type().quantization
    return like_input(node)._replace(element=quantization and quantization.expressed)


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
    """All its inputs have one shape. Its body may compute in wider elements than theirs."""
    count = len(node.results) or 1
    node.require_operands((2 * count,))
    first, *others = node.inputs(0, count)
    rule = Reduce(reduction_of(node) or "other", node.integers("dimensions"))
    term = (first.then(_alike(), *others) if others else first).then(rule)
    if "applies" in node.attributes:
        return [term]
    return [term._replace(element=element) for element in followed.body_elements(node)]


def _dot_axes(node: Node, side: int) -> list[tuple[int, ...]]:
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
    (batch, summed, rows), (other_batch, other_summed, free) = (
        _dot_axes(node, 0),
        _dot_axes(node, 1),
    )
    require_length("rhs_batching_dimensions", other_batch, len(batch))
    require_length("rhs_contracting_dimensions", other_summed, len(summed))
    columns = tuple(node.rank(0) + axis for axis in free)
    pairs = sorted(zip(other_batch + other_summed + free, batch + summed + columns))
    inputs = tuple(range(node.rank(0))), tuple(loop for _, loop in pairs)
    rule = Loops(inputs, batch + rows + columns)
    return node.input(0).then(rule, node.input(1), element=node.result_type().element)


def _broadcasting(row: Row) -> Row:
    """CHLO's form of a binary op broadcasts as NumPy does, unless it names other axes."""

    def read(node: Node) -> Term:
        if axes := node.integers("broadcast_dimensions", default=()):
            rank = max(node.rank(0), node.rank(1))
            if list(axes) != list(range(rank - len(axes), rank)):
                raise UnsupportedError("it broadcasts along axes that are not the last")
        name = node.name.removeprefix("chlo.broadcast_")
        if name == "compare":
            return _compare(node, broadcasts=True)
        term = node.input(0).then(Elementwise(_BINARY.get(name, "")), node.input(1))
        return followed.as_complex(term) if name == "complex" else term

    return of_one_element(row._replace(read=read))


def _binary(row: Row, start: int = 0) -> Row:
    """Its two operands from `start` on have one type: not even a scalar is broadcast."""

    def read(node: Node) -> Term | list[Term]:
        left, right = node.input(start).shape, node.input(start + 1).shape
        if left is not None and right is not None and bool(left) != bool(right):
            shapes = f"{show_shape(left)} and {show_shape(right)}"
            raise RuleError("operand-shape", f"has operands of {shapes}, but needs one shape")
        assert row.read is not None
        return row.read(node)

    return of_one_element(row._replace(read=read), start)


def _on_reals(read: Callable[[Node], Term], count: int, values: str = "unquantized") -> Row:
    """For an op whose term says its values, unless its types are quantised."""
    return Row(read, (count,), f"arithmetic.{values}", folds=True)


def _cellwise(function: str, count: int, values: str | None = "arithmetic.unquantized") -> Row:
    row = elementwise(function, count, values=values, broadcasts=False)
    return row if count == 1 else _binary(row, count - 2)


def _by_formula(names: str, element: str | None = None) -> dict[str, Row]:
    row = elementwise("", values=_FORMULA, element=element, broadcasts=False)
    return dict.fromkeys(names.split(), row)


_FORMULA = "formulas.formula"
_UNARY = {
    **{name: name for name in ("ceil", "floor", "log", "rsqrt", "sqrt", "tanh")},
    **{"exponential": "exp", "exponential_minus_one": "expm1", "log_plus_one": "log1p"},
    **{"logistic": "sigmoid", "negate": "neg", "sine": "sin", "cosine": "cos"},
    **{"round_nearest_even": "round_even", "round_nearest_afz": "round_away"},
}
_BINARY = {
    **{name: name for name in ("add", "and", "or", "xor", "remainder")},
    **{name: name for name in ("shift_left", "shift_right_logical")},
    **{"subtract": "sub", "multiply": "mul", "divide": "div", "power": "pow"},
    **{"maximum": "max", "minimum": "min", "atan2": "", "shift_right_arithmetic": ""},
}
_BINARY_VALUES = {
    **{name: f"arithmetic.{name}" for name in ("add", "power")},
    **dict.fromkeys(("atan2", "remainder", "shift_right_arithmetic"), _FORMULA),
}
_SHAPE_ONLY = "cholesky collective_permute count_leading_zeros popcnt"
_FUNCTIONS: Mapping[str, Row] = {
    **shape_only("acos acosh asin asinh atanh", broadcasts=False),
    **_by_formula("cosh sinh tan"),
    "erf": _cellwise("erf", 1),
}
_CHLO_SHAPE_ONLY = "bessel_i1e conj digamma lgamma next_after polygamma zeta"

_ROWS: Mapping[str, Row] = {
    **followed.ROWS,
    **{name: _cellwise(own, 1) for name, own in _UNARY.items()},
    **{
        name: _cellwise(own, 2, _BINARY_VALUES.get(name, "arithmetic.unquantized"))
        for name, own in _BINARY.items()
    },
    **shape_only(_SHAPE_ONLY, broadcasts=False),
    **_by_formula("cbrt tan"),
    **_by_formula("is_finite", "i1"),
    "abs": _on_reals(_abs, 1),
    "select": _cellwise("select", 3),
    "clamp": of_one_element(_on_reals(_clamp, 3)),
    "compare": _binary(_on_reals(_compare, 2, "compare")),
    "reduce_precision": elementwise("", values="arithmetic.reduce_precision"),
    "convert": _on_reals(_convert, 1),
    "uniform_dequantize": Row(_requantize, (1,), "arithmetic.requantize"),
    "uniform_quantize": Row(_requantize, (1,), "arithmetic.requantize"),
    "batch_norm_inference": of_one_element(Row(_batch_norm, (5,), "norms.inference")),
    "broadcast_in_dim": Row(_broadcast_in_dim, (1,), "arithmetic.broadcast", folds=True),
    "concatenate": of_one_element(Row(_concatenate)),
    "get_dimension_size": Row(_dimension_size, (1,)),
    "pad": of_one_element(Row(_pad, (2,))),
    "reshape": Row(_reshape, (1,)),
    "reverse": Row(_reverse, (1,)),
    "slice": Row(_slice, (1,)),
    "transpose": Row(_transpose, (1,)),
    "dot_general": Row(_dot_general, (2,), "products.dot_general"),
    "reduce": Row(_reduce, values="products.reduce"),
    "composite": Row(role="call"),
    "return": Row(role="yield"),
    "not": Row(_not, (1,), _FORMULA, folds=True),
    "sign": Row(_sign, (1,), _FORMULA, folds=True),
    "custom_call": Row(dynamic.custom_call),
    "dynamic_broadcast_in_dim": Row(dynamic.broadcast_in_dim, (2,)),
    "dynamic_iota": Row(dynamic.iota, (1,), "lookups.iota"),
    "dynamic_pad": Row(dynamic.pad, (5,)),
    "dynamic_reshape": Row(dynamic.reshape, (2,)),
    "dynamic_slice": Row(dynamic.slice_, values="lookups.dynamic_slice"),
    "dynamic_update_slice": of_one_element(
        Row(dynamic.update_slice, values="lookups.dynamic_update_slice"), stop=2
    ),
    "set_dimension_size": Row(dynamic.set_size, (2,), None),
    "real_dynamic_slice": Row(dynamic.real_slice, (4,)),
    **dict.fromkeys(("dynamic_gather", "gather"), Row(dynamic.gather, (2, 3), "lookups.gather")),
}

_DIALECTS: Mapping[str, Mapping[str, Row]] = {
    "stablehlo": _ROWS,
    "mhlo": {
        **_ROWS,
        **_FUNCTIONS,
        "copy": IDENTITY,
        "topk": Row(followed.top_k, (1,), "lookups.top_k"),
    },
    "chlo": {
        **_FUNCTIONS,
        **shape_only(_CHLO_SHAPE_ONLY, broadcasts=False),
        **_by_formula("atan erf_inv"),
        **_by_formula("is_inf is_neg_inf is_pos_inf", "i1"),
        **{name: _cellwise(name, 1) for name in ("erfc", "square")},
        **{
            f"broadcast_{name}": _broadcasting(_ROWS.get(name, Row(None, (2,), None)))
            for name in (*_BINARY, "compare", "complex", "next_after", "polygamma", "zeta")
        },
        "broadcast_select": elementwise("select", 3, values="arithmetic.unquantized"),
        "constant_like": Row(followed.constant_like, (1,), "arithmetic.constant_like"),
        "top_k": Row(followed.top_k, (1,), "lookups.top_k"),
    },
}

OPS: Mapping[str, Row] = {
    **{f"{own}.{name}": row for own, rows in _DIALECTS.items() for name, row in rows.items()},
    **window_rows(
        WINDOWS, lambda name: f"products.{'reduce_window' if 'window' in name else 'convolution'}"
    ),
}
