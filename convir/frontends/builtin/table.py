"""A row for each op of the dialects that stand between those of any other."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.builtin import iree, sizes, tensors
from convir.frontends.common.node import Node
from convir.frontends.common.table import Read, Row, elementwise, holder, like_input, shape_only
from convir.readers.overlay import source_op
from convir.shapes.ops.arithmetic import Elementwise
from convir.shapes.ops.terms import Term

_DIVISIONS = ("div", "floor_div", "ceil_div", "remainder")


def rounds_to_even(node: Node) -> bool:
    return node.attributes.get("roundingmode", 0) in (0, "to_nearest_even")


def _applied(function: str, node: Node, element: str | None = None) -> Term:
    """No function says another rounding, or that to a signed op a true `i1` is -1."""
    first, *others = node.inputs()
    if not rounds_to_even(node) or "i1" in (first.element, node.result_type().element):
        function = ""
    elif function in _DIVISIONS and node.known.has_given_sizes:
        sizes.require_divisor(node)
    return first.then(Elementwise(function, broadcasts=False), *others, element=element)


def _binary(function: str, values: str | None = "scalars.signed") -> Row:
    return Row(partial(_applied, function), (2,), values, folds=True)


def _cast(values: str | None, function: str = "convert") -> Row:
    def read(node: Node) -> Term:
        element = node.result_type().element
        return _applied(function if element else "", node, element)

    return Row(read, (1,), values, folds=bool(function))


def _on_sizes(read: Read, operands: tuple[int, ...] | None = None) -> Row:
    return Row(read, operands, None, folds=True)


def _on_indices(read: Read) -> Row:
    return Row(read, values="scalars.affine", folds=True)


def _computed(names: str, values: str, count: int) -> dict[str, Row]:
    """For elementwise ops that are no one function."""
    return _rows(names, Row(partial(_applied, ""), (count,), f"scalars.{values}"))


def _alike(functions: Mapping[str, str], count: int) -> dict[str, Row]:
    return {name: elementwise(own, count, broadcasts=False) for name, own in functions.items()}


def _select(node: Node) -> Term:
    if node.result_type().is_mutable:
        raise UnsupportedError("it chooses between buffers, which later ops may write")
    condition, chosen, other = node.inputs()
    rule = Elementwise("select", broadcasts=False)
    return condition.then(rule, chosen, other)._replace(element=chosen.element)


def _halves(node: Node) -> list[Term]:
    return [_applied("", node)] * 2


def _as_declared(node: Node) -> list[Term]:
    """A size that a loop leaves open may change with each turn."""
    types = source_op(node).result_types
    return [Term(() if own.kind == "scalar" else own.shape, own.element) for own in types]


def _no_result(node: Node) -> list[Term]:
    return []


def _rows(names: str, row: Row) -> dict[str, Row]:
    return dict.fromkeys(names.split(), row)


_SAME_NAME = "ceil cos erf erfc exp exp2 expm1 floor log log10 log1p log2 rsqrt sin sqrt tanh trunc"

_UNSIGNED = {"ceildiv": "ceil_div", "div": "div", "max": "max", "min": "min", "rem": "remainder"}

_ARITH = {
    **_alike({"andi": "and", "ori": "or", "xori": "xor", "maximumf": "max", "minimumf": "min"}, 2),
    **_alike({"negf": "neg"}, 1),
    "select": Row(_select, (3,)),
    **{f"{name}f": _binary(name, "scalars.rounded") for name in ("add", "sub", "mul", "div")},
    **{f"{name}i": _binary(name) for name in ("add", "sub", "mul")},
    **{f"{name}si": _binary(name) for name in ("div", "max", "min")},
    "floordivsi": _binary("floor_div", "scalars.divided"),
    "ceildivsi": _binary("ceil_div", "scalars.divided"),
    "remsi": _binary("remainder", "scalars.divided"),
    **_alike({"maxf": "max", "minf": "min"}, 2),
    **_alike(dict.fromkeys(("maxnumf", "maximumnumf"), "max_number"), 2),
    **_alike(dict.fromkeys(("minnumf", "minimumnumf"), "min_number"), 2),
    **_computed("shli shrsi shrui", "shifted", 2),
    "cmpf": Row(partial(_applied, "", element="i1"), (2,), "scalars.compare_floats"),
    "cmpi": Row(sizes.compare_integers, (2,), "scalars.compare_integers", folds=True),
    **{
        f"{name}ui": Row(partial(sizes.unsigned, own), (2,), "scalars.unsigned", folds=True)
        for name, own in _UNSIGNED.items()
    },
    **_rows("extf extsi fptosi index_cast sitofp trunci", _cast("scalars.signed")),
    "truncf": _cast("scalars.rounded"),
    **_rows(
        "extui uitofp fptoui index_castui",
        Row(sizes.widened, (1,), "scalars.unsigned_cast", folds=True),
    ),
    **_rows("bitcast convertf", _cast(None, "")),
    **_rows("scaling_extf scaling_truncf", _cast(None, "")._replace(operands=(2,))),
    "mulsi_extended": Row(_halves, (2,), "scalars.long_product"),
    **shape_only(
        "addui_extended flush_denormals mului_extended remf subui_extended", broadcasts=False
    ),
}

_MATH = {
    **_alike({name: name for name in _SAME_NAME.split()}, 1),
    **_alike({"absf": "abs", "absi": "abs", "round": "round_away", "roundeven": "round_even"}, 1),
    **_alike({"powf": "pow", "atan2": "atan2"}, 2),
    **_alike({name: name for name in ("atan", "cbrt", "cosh", "sinh", "tan")}, 1),
    **_computed("fpowi", "integer_power", 2),
    **_computed("ctlz", "leading_zeros", 1),
    **_computed("fma", "multiply_add", 3),
    **_computed("clampf", "clamped", 3),
    **{
        name: elementwise(name, element="i1", broadcasts=False)
        for name in ("isfinite", "isinf", "isnan")
    },
    **shape_only(
        "abs acos acosh asin asinh atanh copysign ctpop cttz ipowi sincos",
        broadcasts=False,
    ),
    **shape_only("isnormal", broadcasts=False, element="i1"),
}

_INDEX = {
    **{name: _ARITH[f"{name}i"] for name in ("add", "sub", "mul")},
    **{f"{name}s": _ARITH[f"{name}si"] for name in (*_UNSIGNED, "floordiv")},
    **{f"{name}u": _ARITH[f"{name}ui"] for name in _UNSIGNED},
    "casts": _ARITH["index_cast"],
    "castu": _ARITH["index_castui"],
}

_TENSOR = {
    "cast": elementwise("identity", broadcasts=False),
    "collapse_shape": Row(tensors.collapse_shape, (1,)),
    "concat": Row(tensors.concat),
    "dim": Row(tensors.dim, (2,)),
    "empty": Row(tensors.empty, values="tensors.empty"),
    "expand_shape": Row(tensors.expand_shape),
    "extract": Row(tensors.extract, values="tensors.extract", folds=True),
    "extract_slice": Row(tensors.extract_slice),
    "from_elements": _on_sizes(sizes.from_elements),
    "bitcast": _cast(None, ""),
    "generate": Row(tensors.empty, values="tensors.generate"),
    "insert": Row(tensors.insert, values="tensors.insert"),
    "insert_slice": Row(tensors.insert_slice, values="tensors.insert_slice"),
    "pad": Row(tensors.pad, values="tensors.pad"),
    "parallel_insert_slice": Row(tensors.insert_slice, values="loops.insert_tile"),
    "rank": _on_sizes(sizes.rank, (1,)),
    "reshape": Row(tensors.reshape, (2,)),
    "splat": Row(tensors.splat, values="tensors.splat"),
    "yield": Row(role="yield"),
}

_MEMREF = {
    **_rows("alloc alloca", _TENSOR["empty"]),
    "copy": Row(tensors.copy, (2,)),
    "dealloc": Row(_no_result),
    "dim": _TENSOR["dim"],
    **{
        name: _TENSOR[name]._replace(values="buffers.view", folds=False)
        for name in ("cast", "collapse_shape", "expand_shape", "reshape")
    },
    "subview": Row(tensors.extract_slice, values="buffers.view"),
    "load": Row(tensors.load, values="tensors.extract"),
    "store": Row(tensors.store, values="tensors.insert"),
}

_FUNC = {"call": Row(role="call"), "return": Row(role="return")}

_DIALECTS: Mapping[str, Mapping[str, Row]] = {
    "affine": {
        **{name: _on_indices(partial(sizes.affine, name)) for name in ("apply", "max", "min")},
        "delinearize_index": _on_indices(sizes.delinearized),
        "linearize_index": _on_indices(sizes.linearized),
    },
    "arith": _ARITH,
    "bufferization": {
        **_rows("clone to_buffer to_memref to_tensor", Row(like_input, (1,), "tensors.copied")),
        "alloc_tensor": Row(tensors.empty, values="tensors.copied"),
        **_rows("dealloc dealloc_tensor", Row(_no_result)),
    },
    "builtin": {
        "unrealized_conversion_cast": Row(tensors.unrealized_cast, values="tensors.unrealized_cast")
    },
    "cf": {"assert": Row(sizes.assert_, values="scalars.skip_assertion")},
    "func": _FUNC,
    "index": _INDEX,
    "math": _MATH,
    "memref": _MEMREF,
    "quant": shape_only("dcast qcast scast", broadcasts=False),
    "scf": {
        "for": Row(_as_declared, values="loops.unrolled"),
        "forall": Row(_as_declared, values="loops.parallel"),
        "if": Row(_as_declared, values="loops.branch", body="chosen"),
        "yield": Row(role="yield"),
    },
    "shape": {
        "assuming": holder("runs"),
        "assuming_yield": Row(role="yield"),
        "add": _INDEX["add"],
        "mul": _INDEX["mul"],
        "div": _binary("floor_div", None),
        "dim": _TENSOR["dim"],
        "shape_of": Row(tensors.shape_of, (1,)),
        "broadcast": _on_sizes(sizes.broadcast_shapes),
        "const_shape": _on_sizes(sizes.constant_shape),
        "cstr_broadcastable": Row(sizes.require_broadcastable, values=None),
        "from_extents": _on_sizes(sizes.from_extents),
        "get_extent": _on_sizes(sizes.extent, (2,)),
        "num_elements": _on_sizes(sizes.element_count, (1,)),
        **_rows("index_to_size size_to_index to_extent_tensor", elementwise("identity")),
    },
    "tensor": _TENSOR,
    "util": _FUNC,
}

OPS: Mapping[str, Row] = {
    f"{dialect}.{name}": row for dialect, rows in _DIALECTS.items() for name, row in rows.items()
} | dict(iree.OPS)
