"""A row for each op. Most of those around a convolution are spelt alike in tf and tfl."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnboundSizes, UnsupportedError
from convir.frontends.common.layers import (
    cast,
    is_float,
    matmul,
    on_axis,
    per_channel,
    swapped,
)
from convir.frontends.common.node import Node, known
from convir.frontends.common.sizes import require_reflectable
from convir.frontends.common.table import (
    IDENTITY,
    Read,
    Row,
    elementwise,
    holder,
    like_input,
    no_tensor,
    of_one_element,
    shape_only,
    window_rows,
)
from convir.frontends.tensorflow import activations, dynamic
from convir.frontends.tensorflow.syntax import SYNTAX
from convir.frontends.tensorflow.windows import WINDOWS
from convir.readers.attributes import dense
from convir.shapes.layout import agree
from convir.shapes.ops.arithmetic import Elementwise, Matmul, Reduce
from convir.shapes.ops.axes import position, positions, require_length
from convir.shapes.ops.selection import Concat, Pad, Slice, cut
from convir.shapes.ops.shaping import REST, Reshape, Transpose, product
from convir.shapes.ops.terms import Term, scalar, vector


def _arithmetic(read: Read, count: int) -> Row:
    """For an op that means more than its term on quantised types."""
    return Row(read, (count,), "layers.arithmetic", folds=True)


def _elementwise(function: str, count: int = 1) -> Row:
    return of_one_element(elementwise(function, count, values="layers.arithmetic"))


def _on_sizes(read: Read) -> Row:
    return Row(read, values=None, folds=True)


def _fused(
    read: Callable[[Node], Term], counts: tuple[int, ...] | None, values: str = "layers.arithmetic"
) -> Row:
    """For an op with a fused activation. What that is applied to is the term's one input."""

    def fused(node: Node) -> Term:
        is_plain = node.attributes.get("fused_activation_function", "NONE") == "NONE"
        return read(node).then(Elementwise("identity" if is_plain else ""))

    return Row(fused, counts, values, folds=True)


def _constant(node: Node) -> Term:
    """A weight's data may lack axes of 1, or be one value for all, which leaves no doubt."""
    data, declared = dense(node.attributes.get("value")), node.result_type().shape
    if data is None or (shape := data.type.shape) is None:
        return Term()
    own, wanted = ([size for size in sizes if size != 1] for sizes in (shape, declared or ()))
    fits = own == wanted or (not own and is_float(data.type.element))
    is_spread = declared is not None and not agree(shape, declared) and fits
    return Term(None if is_spread else shape, None if data.type.quantization else data.type.element)


def _identities(node: Node) -> list[Term]:
    return [term.then(Elementwise("identity")) for term in node.inputs()]


def _binary(function: str, node: Node) -> Term:
    return node.input().then(Elementwise(function), node.input(1))


def _equal(function: str, node: Node) -> Term:
    if not node.flag("incompatible_shape_error", default=True):
        raise UnsupportedError("it gives a scalar for shapes that do not broadcast")
    return node.input().then(Elementwise(function), node.input(1), element="i1")


def _select(node: Node) -> Term:
    """A vector of conditions chooses along the first axis."""
    chosen = node.input(1)
    term = on_axis(node.input(), 0, chosen).then(Elementwise("select"), chosen, node.input(2))
    return term._replace(element=chosen.element)


def channel_axis(node: Node) -> int:
    layout = node.word("data_format", ("NHWC", "NCHW", "NDHWC", "NCDHW"), "NHWC")
    return 1 if layout.startswith("NC") else -1


def _bias_add(node: Node) -> Term:
    data = node.input()
    return data.then(Elementwise("add"), on_axis(node.input(1), channel_axis(node), data))


def _batch_norm(node: Node) -> Term:
    """In training its mean and variance may be empty."""
    is_training = node.flag("is_training", default=True)
    return per_channel(node, channel_axis(node), 3 if is_training else None)


def _per_axis(name: str, node: Node) -> Term:
    return per_channel(node, node.integer(name, default=-1))._replace(element=None)


def _quantize(node: Node) -> Term:
    """It also narrows weights to f16."""
    return like_input(node)._replace(element=None)


def _dequantize(node: Node) -> Term:
    """It gives f32, also of f16. A narrower type that its operand stands for is let pass."""
    quantization, declared = node.operand_type().quantization, node.result_type().element
    is_expressed = quantization and quantization.expressed == declared
    return like_input(node)._replace(element=declared if is_expressed else "f32")


def _matmul(node: Node) -> Term:
    left, right = (
        node.input(at).then(Transpose((1, 0) if node.flag(name) else (0, 1)))
        for at, name in enumerate(("transpose_a", "transpose_b"))
    )
    return matmul(left, right)


def _batch_matmul(node: Node) -> Term:
    """Integers, and any element of tf's third version, may be summed in a wider one."""
    left, right = (
        swapped(node.input(at), -2, -1) if node.flag(name) else node.input(at)
        for at, name in enumerate(("adj_x", "adj_y"))
    )
    keeps = node.name != "tf.BatchMatMulV3" and is_float(left.element)
    return left.then(Matmul(), right)._replace(element=left.element if keeps else None)


def _widened(node: Node, at: int) -> Term:
    """An operand of an op that may sum narrow elements in its result's."""
    term, wide = node.input(at), node.result_type().element
    is_narrow = term.element in {"f32": ("bf16", "f16"), "i32": ("i8", "i16")}.get(wide or "", ())
    return cast(term, wide) if is_narrow else term


def _fully_connected(node: Node) -> Term:
    """Unless it keeps its axes, the input is cut into rows as long as those of the weights."""
    rows, weights = _widened(node, 0), _widened(node, 1).then(Transpose((1, 0)))
    depth = node.shape(1)[1]
    is_matrix = node.rank() == 2 and node.shape()[1] == depth
    if not (is_matrix or node.flag("keep_num_dims")):
        rows = rows.then(Reshape((REST, depth)))
    total = matmul(rows, weights)
    if node.has(2):
        bias = _widened(node, 2)
        bias = bias if node.rank(2) == 1 else bias.then(Reshape((REST,)))
        total = total.then(Elementwise("add"), bias)
    # The dialect only counts the result's values, and lets it have any rank.
    declared = node.result_type().shape
    is_regrouped = declared is not None and len(declared) != len(total.shape or ())
    return total.then(Reshape(declared or ())) if is_regrouped else total


def _distinct_axes(node: Node, axes: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(position(axis, node.rank()) for axis in axes))


def _reduce(function: str, node: Node) -> Term:
    axes = _distinct_axes(node, node.integers(1)) if node.rank() else ()
    return node.input().then(Reduce(function, axes, node.flag("keep_dims")))


def _index_of(function: str, node: Node) -> Term:
    found = node.input().then(Reduce(function, (node.integer(1),)))
    return found._replace(element=node.result_type().element)


def _mean(node: Node) -> Term:
    """That of integers rounds toward zero."""
    return _reduce("mean" if is_float(node.input().element) else "truncated_mean", node)


def _pad(node: Node, mode: str = "constant") -> Term:
    """A third operand holds what to pad with."""
    amounts = node.sizes(1)
    rule = Pad(amounts[::2], amounts[1::2], mode, dynamic.stored_zero(node))
    return node.input().then(rule, *node.inputs(2))


def _mirror_pad(node: Node) -> Term:
    amounts, is_reflected = node.sizes(1), node.word("mode", default="") == "REFLECT"
    require_reflectable(node.input().shape or (), amounts[::2], amounts[1::2], not is_reflected)
    return _pad(node, "reflect" if is_reflected else "symmetric")


def _concat(node: Node, axis: int | str, start: int = 0, stop: int | None = None) -> Term:
    first, *others = node.inputs(start, stop) or [node.input(1)]
    return first.then(Concat(node.integer(axis)), *others)


def _pack(node: Node) -> Term:
    axis = node.integer("axis", default=0)
    first, *others = (
        node.input(at).then(Reshape.unsqueezing(node.rank(at), [axis]))
        for at in range(len(node.operands) or 1)
    )
    return first.then(Concat(axis), *others)


def _transpose(node: Node) -> Term:
    return node.input().then(Transpose(positions(node.integers(1), node.rank())))


def _reverse(node: Node) -> Term:
    axes = node.sizes(1)
    if None in axes or node.input().shape is None:
        return like_input(node)
    cuts = dict.fromkeys(_distinct_axes(node, known(axes)), cut(step=-1))
    return node.input().then(Slice.along(cuts, node.rank()))


def _shape(node: Node) -> Term:
    return vector(node.shape(), node.result_type().element)


def _size(node: Node) -> Term:
    return scalar(product(node.shape()), node.result_type().element)


def _rank(node: Node) -> Term:
    return scalar(node.rank(), node.result_type().element)


def _reshape(node: Node) -> Term:
    sizes, data = node.sizes(1), node.input()
    if data.shape is None:
        return Term(
            tuple(None if size is None or size < 0 else size for size in sizes), data.element
        )
    return data.then(Reshape(sizes))


def _read_variable(node: Node) -> Term:
    """A handle may name the type that it holds."""
    held = re.search(r"resource<tensor<((?:[0-9]{1,18}x|\?x)*)(\w+)>>$", node.input().element or "")
    if held is None:
        return Term()
    return Term(tuple(None if n == "?" else int(n) for n in held[1].split("x")[:-1]), held[2])


def _squeeze(node: Node) -> Term:
    """No axes mean all those of size 1."""
    shape, axes = node.shape(), _distinct_axes(node, node.integers("squeeze_dims", default=()))
    if not axes and None in shape:
        raise UnboundSizes
    ones = [axis for axis, size in enumerate(shape) if size == 1]
    return node.input().then(Reshape.squeezing(shape, axes or ones))


def _expand_dims(node: Node) -> Term:
    return node.input().then(Reshape.unsqueezing(node.rank(), [node.integer(1)]))


def _strided_slice(node: Node, has_offset: bool = False) -> Term:
    names = ("begin", "end", "shrink_axis", "ellipsis", "new_axis")
    masks = (node.integer(f"{name}_mask", default=0) for name in names)
    open_begins, open_ends, shrinks, ellipsis, news = masks
    if ellipsis & (ellipsis - 1) or (has_offset and node.flag("offset")):
        raise UnsupportedError("it has two ellipses, or ends that are offsets")
    begins, ends, steps = map(node.sizes, (1, 2, 3))
    require_length("end", ends, len(begins))
    require_length("strides", steps, len(begins))
    taking = sum(not (ellipsis | news) >> at & 1 for at in range(len(begins)))
    cuts: dict[int, range | None] = {}
    shrunk, added = list[int](), list[int]()
    for at, (begin, end, step) in enumerate(zip(begins, ends, steps)):
        no_begin, no_end, axis = open_begins >> at & 1, open_ends >> at & 1, len(cuts)
        if ellipsis >> at & 1:
            cuts |= dict.fromkeys(range(axis, axis + node.rank() - taking), cut())
        elif news >> at & 1:
            added.append(axis - len(shrunk) + len(added))
        elif shrinks >> at & 1:
            shrunk.append(axis)
            cuts[axis] = None if begin is None else cut(begin, begin + 1 or None)
        elif step is not None and (no_begin or begin is not None) and (no_end or end is not None):
            cuts[axis] = cut(None if no_begin else begin, None if no_end else end, step)
        else:
            cuts[axis] = None
    part = node.input().then(Slice.along(cuts, node.rank()))
    part = part.then(Reshape.squeezing(part.shape or (), shrunk)) if shrunk else part
    return part.then(Reshape.unsqueezing(len(part.shape or ()), added)) if added else part


# The first of these words in a window's name gives the function for its values.
_WINDOW_VALUES = {
    **{"BiasActivation": "bias_activation", "Fused": "fused", "Argmax": "pool_with_argmax"},
    **{"l2_pool": "l2_pool", "Pool": "pooling", "pool": "pooling"},
}


def _window_values(name: str) -> str:
    function = next((own for word, own in _WINDOW_VALUES.items() if word in name), "convolution")
    return f"{name.partition('.')[0]}.{function}"


_ORDERS = {
    **{"gt": ("Greater", "greater"), "ge": ("GreaterEqual", "greater_equal")},
    **{"lt": ("Less", "less"), "le": ("LessEqual", "less_equal")},
}

_NEAREST = Row(dynamic.resize, (2,), "resize.nearest")

_IN_BOTH: Mapping[tuple[str, str], Row] = {
    **{(name.title(), name): _elementwise(name) for name in ("abs", "exp", "log", "sqrt")},
    ("AddN", "add_n"): Row(activations.add_all, None, "layers.arithmetic"),
    ("Elu", "elu"): _arithmetic(partial(activations.applied, "elu", (1,)), 1),
    ("FakeQuantWithMinMaxArgs", "fake_quant"): Row(like_input, (1,), "layers.fake_quant"),
    ("LRN", "local_response_normalization"): Row(like_input, (1,), "layers.local_response_norm"),
    ("LogSoftmax", "log_softmax"): _arithmetic(
        partial(activations.applied, "log_softmax", (-1,)), 1
    ),
    ("Pow", "pow"): _elementwise("pow", 2),
    ("Round", "round"): _elementwise("round_even"),
    ("Square", "square"): _arithmetic(activations.square, 1),
    ("SquaredDifference", "squared_difference"): _arithmetic(activations.squared_difference, 2),
    ("ExpandDims", "expand_dims"): Row(_expand_dims, (2,)),
    ("LeakyRelu", "leaky_relu"): _arithmetic(activations.leaky_relu, 1),
    ("Maximum", "maximum"): _elementwise("max", 2),
    ("Mean", "mean"): _arithmetic(_mean, 2),
    ("Minimum", "minimum"): _elementwise("min", 2),
    ("Pack", "pack"): Row(_pack, None, "layers.of_one_scale", folds=True),
    ("Pad", "pad"): Row(_pad, (2,)),
    ("Relu", "relu"): _elementwise("relu"),
    ("Relu6", "relu6"): _elementwise("relu6"),
    ("Reshape", "reshape"): Row(_reshape, (2,)),
    ("Rsqrt", "rsqrt"): _elementwise("rsqrt"),
    ("Shape", "shape"): Row(_shape, (1,)),
    ("Sigmoid", "logistic"): _elementwise("sigmoid"),
    ("Squeeze", "squeeze"): Row(_squeeze, (1,)),
    ("Tanh", "tanh"): _elementwise("tanh"),
    ("Transpose", "transpose"): Row(_transpose, (2,)),
    ("MirrorPad", "mirror_pad"): Row(_mirror_pad, (2,)),
    ("PadV2", "padv2"): Row(_pad, (3,)),
    ("Select", "select"): _arithmetic(_select, 3),
    ("All", "reduce_all"): Row(partial(_reduce, "all"), (2,), None),
    ("Any", "reduce_any"): Row(partial(_reduce, "any"), (2,), None),
    ("ArgMax", "arg_max"): Row(partial(_index_of, "argmax"), (2,)),
    ("ArgMin", "arg_min"): Row(partial(_index_of, "argmin"), (2,), None),
    ("BatchMatMulV2", "batch_matmul"): Row(_batch_matmul, (2,), "layers.product"),
    ("Const", "pseudo_const"): Row(_constant, values=None),
    ("Cumsum", "cumsum"): Row(like_input, (2,), None),
    ("GatherNd", "gather_nd"): Row(dynamic.gather_nd, (2,), None),
    ("OneHot", "one_hot"): Row(dynamic.one_hot, (4,), None),
    ("Rank", "rank"): _on_sizes(_rank),
    ("ReverseV2", "reverse_v2"): Row(_reverse, (2,)),
    ("TopKV2", "topk_v2"): Row(dynamic.top_k, (2,), None),
    ("BatchToSpaceND", "batch_to_space_nd"): Row(dynamic.batch_to_space, (3,)),
    ("BroadcastTo", "broadcast_to"): Row(dynamic.broadcast_to),
    ("Cast", "cast"): _arithmetic(dynamic.cast, 1),
    ("Ceil", "ceil"): _elementwise("ceil"),
    ("DepthToSpace", "depth_to_space"): Row(dynamic.depth_to_space, (1,)),
    ("Fill", "fill"): Row(dynamic.fill),
    ("Floor", "floor"): _elementwise("floor"),
    ("FloorDiv", "floor_div"): elementwise("floor_div", 2, values=None),
    ("FloorMod", "floor_mod"): elementwise("mod", 2, values=None),
    ("GatherV2", "gather"): Row(dynamic.gather),
    ("LogicalAnd", "logical_and"): elementwise("and", 2, values="layers.arithmetic"),
    ("LogicalNot", "logical_not"): _elementwise("logical_not"),
    ("LogicalOr", "logical_or"): elementwise("or", 2, values="layers.arithmetic"),
    ("Max", "reduce_max"): Row(partial(_reduce, "max"), (2,)),
    ("Min", "reduce_min"): Row(partial(_reduce, "min"), (2,)),
    ("Neg", "neg"): _elementwise("neg"),
    ("Prod", "reduce_prod"): _arithmetic(partial(_reduce, "product"), 2),
    ("Range", "range"): Row(dynamic.range_, (3,), None),
    ("ResizeBilinear", "resize_bilinear"): Row(dynamic.resize, (2,), "resize.bilinear"),
    ("ResizeNearestNeighbor", "resize_nearest_neighbor"): _NEAREST,
    ("SelectV2", "select_v2"): elementwise("select", 3, values="layers.arithmetic"),
    ("Slice", "slice"): Row(dynamic.slice_),
    ("SpaceToBatchND", "space_to_batch_nd"): Row(dynamic.space_to_batch, (3,)),
    ("SpaceToDepth", "space_to_depth"): Row(dynamic.space_to_depth, (1,)),
    ("Split", "split"): Row(dynamic.split),
    ("SplitV", "split_v"): Row(dynamic.split_by_sizes),
    ("Sum", "sum"): _arithmetic(partial(_reduce, "sum"), 2),
    ("Tile", "tile"): Row(dynamic.tile),
    ("Unpack", "unpack"): Row(dynamic.unpack),
    ("ZerosLike", "zeros_like"): Row(like_input, (1,), None),
    **{
        names: elementwise(function, 2, values="layers.arithmetic", element="i1")
        for function, names in _ORDERS.items()
    },
}

_TF: Mapping[str, Row] = {
    **dict.fromkeys(("Add", "AddV2"), _elementwise("add", 2)),
    "Sub": _elementwise("sub", 2),
    "Mul": _elementwise("mul", 2),
    **dict.fromkeys(("Div", "RealDiv"), _elementwise("div", 2)),
    **{name.title(): _elementwise(name) for name in ("erf", "erfc", "expm1", "softplus")},
    **dict.fromkeys(("Inv", "Reciprocal"), _elementwise("reciprocal")),
    "Log1p": _elementwise("log1p"),
    "Rint": _elementwise("round_even"),
    "ClipByValue": _arithmetic(activations.clip, 3),
    "Selu": _arithmetic(activations.selu, 1),
    "Softsign": _arithmetic(activations.softsign, 1),
    "FakeQuantWithMinMaxVars": Row(like_input, (3,), "layers.fake_quant"),
    "FakeQuantWithMinMaxVarsPerChannel": Row(
        partial(per_channel, axis=-1), (3,), "layers.fake_quant"
    ),
    "BiasAdd": _arithmetic(_bias_add, 2),
    "ConcatV2": of_one_element(Row(partial(_concat, axis=-1, stop=-1)), stop=-1),
    **{
        f"FusedBatchNorm{version}": Row(_batch_norm, (5,), "layers.batch_norm")
        for version in ("", "V2", "V3")
    },
    **dict.fromkeys(("Identity", "PreventGradient", "Snapshot", "StopGradient"), IDENTITY),
    "IdentityN": Row(_identities),
    "MatMul": _arithmetic(_matmul, 2),
    "Softmax": _arithmetic(activations.softmax, 1),
    "StridedSlice": Row(_strided_slice, (4,)),
    # These do not run.
    **shape_only(
        """Acos Acosh Asin Asinh Atan Atan2 Atanh BitwiseAnd BitwiseOr BitwiseXor CheckNumerics
        Cos Cosh DivNoNan EluGrad LeakyReluGrad Mod MulNoNan OnesLike Relu6Grad ReluGrad
        SigmoidGrad Sign Sin Sinh Tan TanhGrad TruncateDiv"""
    ),
    **shape_only("IsFinite IsInf IsNan", element="i1"),
    **dict.fromkeys(("BatchMatMul", "BatchMatMulV3"), Row(_batch_matmul, (2,), "layers.product")),
    **dict.fromkeys(("ResizeArea", "ResizeBicubic"), Row(dynamic.resize, (2,), None)),
    **dict.fromkeys(
        (f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)), Row(like_input, values=None)
    ),
    "Gather": Row(dynamic.gather),
    "ReadVariableOp": Row(_read_variable, (1,), None),
    "NoOp": Row(no_tensor, values=None),
    "Assert": Row(dynamic.assert_, values=None),
    "Equal": _arithmetic(partial(_equal, "eq"), 2),
    "NotEqual": _arithmetic(partial(_equal, "ne"), 2),
    **dict.fromkeys(
        ("UniformQuantize", "UniformDequantize"),
        Row(partial(_per_axis, "quantization_axis"), values=None),
    ),
    "Dequantize": Row(partial(_per_axis, "axis"), values=None),
    "Concat": Row(partial(_concat, axis=0, start=1)),
    "Size": _on_sizes(_size),
}

_TFL: Mapping[str, Row] = {
    **{
        name: of_one_element(_fused(partial(_binary, name), (2,)))
        for name in ("add", "sub", "mul", "div")
    },
    "concatenation": _fused(partial(_concat, axis="axis"), None, "tfl.concatenation"),
    "densify": IDENTITY,
    "dequantize": Row(_dequantize, (1,), "tfl.dequantize"),
    "fully_connected": _fused(_fully_connected, (2, 3), "tfl.fully_connected"),
    "gelu": _arithmetic(activations.gelu, 1),
    "l2_normalization": Row(like_input, (1,), "layers.l2_normalization"),
    "prelu": elementwise("leaky_relu", 2, values="layers.arithmetic"),
    "relu_0_to_1": _arithmetic(partial(activations.applied, "clamp", (0, 1)), 1),
    "relu_n1_to_1": _elementwise("relu_n1_to_1"),
    "hard_swish": _elementwise("hard_swish"),
    "quantize": Row(_quantize, (1,), "tfl.quantize"),
    "softmax": _arithmetic(partial(activations.softmax, has_beta=True), 1),
    "strided_slice": Row(partial(_strided_slice, has_offset=True), (4,)),
    # These do not run.
    **shape_only("atan2 bitwise_xor cos sign sin"),
    "embedding_lookup": Row(dynamic.embedding_lookup, (2,), None),
    "no_value": Row(no_tensor, values=None),
    "equal": _arithmetic(partial(_equal, "eq"), 2),
    "not_equal": _arithmetic(partial(_equal, "ne"), 2),
}

OPS: Mapping[str, Row] = {
    **{f"tf.{name}": row for (name, _), row in _IN_BOTH.items()},
    **{f"tfl.{name}": row for (_, name), row in _IN_BOTH.items()},
    **{f"tf.{name}": row for name, row in _TF.items()},
    **{f"tfl.{name}": row for name, row in _TFL.items()},
    **dict.fromkeys(SYNTAX.callees, Row(role="call", refines=True)),
    **dict.fromkeys(("tf_executor.graph", "tf_executor.island"), holder("runs")),
    **dict.fromkeys(("tf_executor.yield", "tf_executor.fetch"), Row(role="yield")),
    **window_rows(WINDOWS, _window_values),
}
