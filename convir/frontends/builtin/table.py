"""A row for each op of the dialects that stand between those of any other."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.builtin import sizes, tensors
from convir.frontends.common.node import Node
from convir.frontends.common.table import Read, Row, elementwise, holder, shape_only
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


def _alike(functions: Mapping[str, str], count: int) -> dict[str, Row]:
    return {name: elementwise(own, count, broadcasts=False) for name, own in functions.items()}


def _select(node: Node) -> Term:
    if node.result_type().is_mutable:
        raise UnsupportedError("it chooses between buffers, which later ops may write")
    condition, chosen, other = node.inputs()
    rule = Elementwise("select", broadcasts=False)
    return condition.then(rule, chosen, other)._replace(element=chosen.element)


def _no_result(node: Node) -> list[Term]:
    return []


def _rows(names: str, row: Row) -> dict[str, Row]:
    return dict.fromkeys(names.split(), row)


_SAME_NAME = "ceil erf erfc exp expm1 floor log log1p rsqrt sqrt tanh"

_UNSIGNED = {"ceildiv": "ceil_div", "div": "div", "max": "max", "min": "min", "rem": "remainder"}

_ARITH = {
    **_alike({"andi": "and", "ori": "or", "xori": "xor", "maximumf": "max", "minimumf": "min"}, 2),
    **_alike({"negf": "neg"}, 1),
    "select": Row(_select, (3,)),
    **{f"{name}f": _binary(name, "scalars.rounded") for name in ("add", "sub", "mul", "div")},
    **{f"{name}i": _binary(name) for name in ("add", "sub", "mul")},
    **{f"{name}si": _binary(name) for name in ("div", "max", "min")},
    "floordivsi": _binary("floor_div", "scalars.floor_divide"),
    "ceildivsi": _binary("ceil_div", None),
    "remsi": _binary("remainder", None),
    "cmpf": Row(partial(_applied, "", element="i1"), (2,), "scalars.compare_floats"),
    "cmpi": Row(sizes.compare_integers, (2,), "scalars.compare_integers", folds=True),
    **{
        f"{name}ui": _on_sizes(partial(sizes.unsigned, own), (2,))
        for name, own in _UNSIGNED.items()
    },
    **_rows("extf extsi fptosi index_cast sitofp trunci", _cast("scalars.signed")),
    "truncf": _cast("scalars.rounded"),
    **_rows("extui uitofp", Row(sizes.widened, (1,), "scalars.unsigned_cast", folds=True)),
    **_rows("fptoui index_castui", _on_sizes(sizes.widened, (1,))),
    **_rows("bitcast convertf", _cast(None, "")),
    **_rows("scaling_extf scaling_truncf", _cast(None, "")._replace(operands=(2,))),
    **shape_only(
        """addui_extended flush_denormals maxf maximumnumf maxnumf minf minimumnumf minnumf
        mulsi_extended mului_extended remf shli shrsi shrui subui_extended""",
        broadcasts=False,
    ),
}

_MATH = {
    **_alike({name: name for name in _SAME_NAME.split()}, 1),
    **_alike({"absf": "abs", "roundeven": "round_even"}, 1),
    **_alike({"powf": "pow"}, 2),
    **shape_only(
        """abs absi acos acosh asin asinh atan atan2 atanh cbrt clampf copysign cos cosh ctlz ctpop
        cttz exp2 fma fpowi ipowi log10 log2 round sin sincos sinh tan trunc""",
        broadcasts=False,
    ),
    **shape_only("isfinite isinf isnan isnormal", broadcasts=False, element="i1"),
}

_INDEX = {
    **{name: _binary(name, None) for name in ("add", "sub", "mul")},
    **{f"{name}s": _binary(name, None) for name in ("div", "max", "min")},
    "floordivs": _binary("floor_div", None),
    "ceildivs": _binary("ceil_div", None),
    "rems": _binary("remainder", None),
    **{f"{name}u": _ARITH[f"{name}ui"] for name in _UNSIGNED},
    "casts": _cast(None),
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
    "generate": Row(tensors.empty, values=None),
    "insert": Row(tensors.insert, values=None),
    "insert_slice": Row(tensors.insert_slice, values="tensors.insert_slice"),
    "pad": Row(tensors.pad, values="tensors.pad"),
    "rank": _on_sizes(sizes.rank, (1,)),
    "reshape": Row(tensors.reshape, (2,)),
    "splat": Row(tensors.splat, values=None),
    "yield": Row(role="yield"),
}

_MEMREF = {
    **_rows("alloc alloca", _TENSOR["empty"]),
    "copy": Row(tensors.copy, (2,)),
    "dealloc": Row(_no_result),
    "dim": _TENSOR["dim"],
    # A view cannot run, since a write to it would have to show in its source.
    **shape_only("cast", broadcasts=False),
    **{name: _TENSOR[name]._replace(values=None) for name in ("collapse_shape", "expand_shape")},
    "subview": Row(tensors.extract_slice, values=None),
    "load": Row(tensors.load, values=None),
}

_FUNC = {"call": Row(role="call"), "return": Row(role="return")}

_DIALECTS: Mapping[str, Mapping[str, Row]] = {
    "affine": {name: _on_sizes(partial(sizes.affine, name)) for name in ("apply", "max", "min")},
    "arith": _ARITH,
    "bufferization": {
        **shape_only("clone to_buffer to_memref to_tensor", broadcasts=False),
        "alloc_tensor": Row(tensors.empty, values=None),
        **_rows("dealloc dealloc_tensor", Row(_no_result, values=None)),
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
    "scf": {"if": holder("chosen"), "yield": Row(role="yield")},
    "shape": {
        "assuming": holder("runs"),
        "assuming_yield": Row(role="yield"),
        "add": _INDEX["add"],
        "mul": _INDEX["mul"],
        "div": _INDEX["floordivs"],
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
}
