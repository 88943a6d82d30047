"""A row for each op. What TOSA 1.0 moved from an attribute to an operand is read from either."""

from collections.abc import Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import cast, is_float, per_channel, swapped
from convir.frontends.common.node import Node
from convir.frontends.common.table import (
    IDENTITY,
    PLAIN,
    Row,
    elementwise,
    like_input,
    of_one_element,
    shape_only,
    window_rows,
)
from convir.frontends.tosa.windows import WINDOWS
from convir.readers.attributes import integer, named_integers
from convir.shapes.ops.arithmetic import Elementwise, Loops, Matmul, Reduce
from convir.shapes.ops.axes import require_length
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.selection import Concat, Pad, Slice, cut
from convir.shapes.ops.shaping import REST, Reshape, Transpose, tiled
from convir.shapes.ops.terms import Term, scalar


def written_zero_point(node: Node, name: str) -> int:
    """Before 1.0 it is an attribute, or an entry of one."""
    entry = named_integers(node.attributes.get("quantization_info")).get(name)
    return entry[0] if entry else integer(node.attributes.get(name)) or 0


def _fixed(node: Node, at: int, name: str) -> tuple[int, ...]:
    """To MLIR a -1 in these is a number that is not known."""
    if -1 in (numbers := node.integers(at, name)):
        raise UnsupportedError(f"it leaves a number of '{name}' open")
    return numbers


def _mul(node: Node) -> Term:
    """With a shift, it is more than a product. Integers may give wider ones."""
    if node.has(2):
        shift = node.known.numbers_of(node.operands[2])
    else:
        shift = node.integers("shift", default=[0])
    function = "mul" if shift and set(shift) == {0} else ""
    widened = None if is_float(node.input().element) else node.result_type().element
    return node.input(0).then(Elementwise(function), node.input(1), element=widened)


def _rescale(node: Node) -> Term:
    """Its multiplier and shift may have a value for each channel."""
    term = per_channel(node, -1, stop=3) if node.input().shape else like_input(node)
    return term._replace(element=node.result_type().element)


def _cast(node: Node) -> Term:
    """Between integers it is C's, which is all that sizes need."""
    elements = node.input().element, node.result_type().element
    if all(element in ("i32", "i64") for element in elements):
        return node.input().then(Elementwise("convert"), element=elements[1])
    return like_input(node)._replace(element=elements[1])


def _apply_scale(node: Node) -> Term:
    return node.input().then(Elementwise(), *node.inputs(1))._replace(element=None)


def _table(node: Node) -> Term:
    """Between the entries for 16 bits it interpolates."""
    return like_input(node)._replace(
        element={"i8": "i8", "i16": "i32"}.get(node.input().element or "")
    )


def _reshape(node: Node) -> Term:
    sizes = (size and max(size, REST) for size in node.sizes(1, "new_shape"))
    return node.input().then(Reshape(tuple(sizes)))


def _transpose(node: Node) -> Term:
    return node.input().then(Transpose(node.integers(1, "perms")))


def _slice(node: Node) -> Term:
    """A size of -1 reaches to the end."""
    starts, sizes = _fixed(node, 1, "start"), node.integers(2, "size")
    require_length("size", sizes, len(starts))
    cuts = (cut(start, None if size < 0 else start + size) for start, size in zip(starts, sizes))
    return node.input().then(Slice(tuple(cuts), clamps=False))


def _concat(node: Node, axis: int | None = None) -> Term:
    axis = node.integer("axis") if axis is None else axis
    return node.input().then(Concat(axis), *node.inputs(1))


def _has_no_axis(node: Node) -> bool:
    """MLIR lets a scalar have an axis 0."""
    return node.input().shape == () and node.integer("axis") == 0


def _reverse(node: Node) -> Term:
    if _has_no_axis(node):
        return node.input().then(Elementwise("identity"))
    return node.input().then(Slice.along({node.integer("axis"): cut(step=-1)}, node.rank()))


def _pad(node: Node) -> Term:
    """Before 1.0 the value to pad with is optional, and by default the zero point."""
    amounts = node.sizes(1)
    rule = Pad(amounts[::2], amounts[1::2], value=written_zero_point(node, "input_zp"))
    return node.input().then(rule, *node.inputs(2))


def _tile(node: Node) -> Term:
    return tiled(node.input(), _fixed(node, 1, "multiples"))


def _resize(node: Node) -> Term:
    """Integers are interpolated in wider ones."""
    scale, result = node.integers(1, "scale"), node.result_type()
    is_linear = node.word("mode", ("NEAREST_NEIGHBOR", "BILINEAR")) == "BILINEAR"
    rule = Resize(
        "linear" if is_linear else "nearest",
        numerators=(1, *scale[::2], 1),
        denominators=(1, *scale[1::2], 1),
        coordinates="stepped",
        nearest="round_prefer_ceil",
        offsets=(0, *node.integers(2, "offset"), 0),
        borders=(0, *node.integers(3, "border"), 0),
    )
    term = node.input().then(rule)
    sizes = zip(*(shape or () for shape in (node.input().shape, term.shape, result.shape)))
    if any(size == 1 and declared not in (None, own) for size, own, declared in [*sizes][1:3]):
        raise UnsupportedError("MLIR broadcasts an axis of one cell, whatever the scale says")
    return (
        term._replace(element=result.element) if is_linear and not is_float(term.element) else term
    )


def _dim(node: Node) -> Term:
    size = scalar(node.shape()[node.axis("axis")])
    result = node.result_type()
    return cast(size, result.element) if result.kind == "tensor" else size.then(Reshape((1,)))


def _reduce(function: str, node: Node) -> Term:
    axes = () if _has_no_axis(node) else (node.integer("axis"),)
    return node.input().then(Reduce(function, axes, keep_axes=True))


def _argmax(node: Node) -> Term:
    """Its indices may be any integers."""
    element = node.result_type().element
    rule = Reduce("argmax", (node.integer("axis"),))
    return node.input().then(rule, element="i32" if is_float(element) else element)


def _matmul(node: Node, transposed: bool = False) -> Term:
    """Whatever is narrower than f32 may be summed in a wider element."""
    right = swapped(node.input(1), -2, -1) if transposed else node.input(1)
    widened = None if node.input().element == "f32" else node.result_type().element
    return node.input(0).then(Matmul(), right, element=widened)


def _gather(node: Node) -> Term:
    """Each batch has its own rows."""
    return node.input(0).then(Loops(((0, None, 2), (0, 1)), (0, 1, 2)), node.input(1))


def _scatter(node: Node) -> Term:
    rule = Loops(((0, 1, 2), (0, 3), (0, 3, 2)), (0, 1, 2))
    return node.input().then(rule, *node.inputs(1))


def _window_values(name: str) -> str | None:
    if "block_scaled" in name:
        return None
    kind = "max_pool" if "max_pool" in name else "average_pool" if "pool" in name else "convolution"
    return f"products.{kind}"


def _binary(function: str, values: str = PLAIN, element: str | None = None) -> Row:
    return of_one_element(elementwise(function, 2, values=values, element=element))


def _named(functions: Mapping[str, str], element: str | None = None) -> dict[str, Row]:
    return {name: _binary(own, element=element) for name, own in functions.items()}


_SAME_NAME = ("abs", "ceil", "erf", "exp", "floor", "log", "reciprocal", "rsqrt", "sigmoid", "tanh")
_ON_SHAPES = {"div_floor": "floor_div", "div_ceil": "ceil_div", "mod": "mod"}

_ROWS: Mapping[str, Row] = {
    **{name: elementwise(name) for name in (*_SAME_NAME, "cos", "sin", "logical_not")},
    **{name: _binary(name) for name in ("add", "sub", "pow")},
    **dict.fromkeys(("div", "int_div", "intdiv"), _binary("div")),
    **{
        f"{kind}_{name}": _binary(name)
        for kind in ("bitwise", "logical")
        for name in ("and", "or", "xor")
    },
    **_named({"logical_left_shift": "shift_left", "logical_right_shift": "shift_right_logical"}),
    **_named({"equal": "eq", "greater": "gt", "greater_equal": "ge"}, "i1"),
    **shape_only("clz"),
    "select": of_one_element(elementwise("select", 3), start=1),
    "identity": IDENTITY,
    "arithmetic_right_shift": _binary("", "arithmetic.arithmetic_right_shift"),
    "bitwise_not": elementwise("", values="arithmetic.bitwise_not"),
    "clamp": elementwise("", values="arithmetic.clamp"),
    "maximum": _binary("max", "arithmetic.extreme"),
    "minimum": _binary("min", "arithmetic.extreme"),
    "mul": of_one_element(Row(_mul, (2, 3), "arithmetic.mul", folds=True), stop=2),
    "negate": Row(like_input, (1, 3), "arithmetic.negate"),
    "cast": Row(_cast, (1,), "rescale.cast", folds=True),
    "rescale": Row(_rescale, (1, 3, 5), "rescale.rescale"),
    "table": Row(_table, (1, 2), "lookups.table"),
    "apply_scale": Row(_apply_scale, (3,), "rescale.apply_scale"),
    "concat": of_one_element(Row(_concat)),
    "gather": Row(_gather, (2,), "lookups.gather"),
    "pad": Row(_pad, (2, 3)),
    "reshape": Row(_reshape, (1, 2)),
    "resize": Row(_resize, (1, 4)),
    "reverse": Row(_reverse, (1,)),
    "scatter": Row(_scatter, (3,), "lookups.scatter"),
    "slice": Row(_slice, (1, 3)),
    "tile": Row(_tile, (1, 2)),
    "transpose": Row(_transpose, (1, 2)),
    "argmax": Row(_argmax, (1,), "products.argmax"),
    "fully_connected": Row(partial(_matmul, transposed=True), (3, 5), "products.fully_connected"),
    "matmul": Row(_matmul, (2, 4), "products.matmul"),
    "matmul_t": Row(partial(_matmul, transposed=True), (2, 4), "products.matmul"),
    **{
        f"reduce_{name}": Row(partial(_reduce, function), (1,), values)
        for names, function, values in (
            (("max", "any"), "max", "products.extreme"),
            (("min", "all"), "min", "products.extreme"),
            (("prod", "product"), "product", PLAIN),
            (("sum",), "sum", PLAIN),
        )
        for name in names
    },
    "yield": Row(role="yield"),
    "dim": Row(_dim, (1,)),
    "concat_shape": Row(partial(_concat, axis=0)),
    "slice_shape": Row(_slice, (1, 3)),
    **{f"{name}_shape": elementwise(name, 2) for name in ("add", "sub", "mul", "max", "min")},
    **{f"{name}_shape": elementwise(own, 2, values=None) for name, own in _ON_SHAPES.items()},
}

OPS: Mapping[str, Row] = {
    **{f"tosa.{name}": row for name, row in _ROWS.items()},
    **window_rows(WINDOWS, _window_values),
}
