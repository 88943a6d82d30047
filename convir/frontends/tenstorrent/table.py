"""A row for each op. Older versions of most have their destination as a last operand.

An op that computes may give its result any element, as mixed precision needs, and so may any op
of ttnn, whose layouts choose it. Only ttir's ops that move values must keep it.
"""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.frontends.common.table import PLAIN, Row, like_input, no_tensor, window_rows
from convir.frontends.tenstorrent import terms
from convir.frontends.tenstorrent.windows import WINDOWS
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.terms import Term

_BY_TERM = "computing.by_term"


def _row(
    read: Callable[[Node], Term],
    count: int | None = 1,
    values: str | None = None,
    moves: bool = False,
) -> Row:
    """For an op on `count` tensors. One more is its destination, and a device may come too."""

    def written(node: Node) -> Term:
        term, spare = read(node), [] if count is None else node.tensors()[count:]
        if len(spare) > 1:
            raise UnsupportedError("it has more tensors than its inputs and a destination")
        if node.results and not (moves and node.name.startswith("ttir.")):
            element = spare[0].element if spare else node.result_type().element
            if values == PLAIN and term.element not in (None, element):
                term = term.then(Elementwise("" if node.result_type().quantization else "convert"))
            term = term._replace(element=term.element and element)
        return term.then(Destination(), *spare) if spare else term

    return Row(written, None if count is None else range(count, count + 3), values)


def _move(read: Callable[[Node], Term]) -> Row:
    return _row(read, 1, PLAIN, moves=True)


def _elementwise(
    function: str,
    count: int = 1,
    values: str | None = "computing.by_types",
    **defaults: float | None,
) -> Row:
    """The function's parameters are the attributes that `defaults` name."""

    def read(node: Node) -> Term:
        parameters = tuple(node.number(name, default=own) for name, own in defaults.items())
        return node.input().then(Elementwise(function, parameters), *node.inputs(1, count))

    return _row(read, count, values)


def _functions(names: str, count: int = 1) -> dict[str, Row]:
    """Each is `op`, or `op:function`."""
    pairs = (name.partition(":") for name in names.split())
    return {name: _elementwise(function or name, count) for name, _, function in pairs}


def _each(names: str, row: Row) -> dict[str, Row]:
    return dict.fromkeys(names.split(), row)


def _shape_only(names: str, count: int) -> dict[str, Row]:
    return _each(names, _elementwise("", count, None))


def _reduction(function: str, values: str = _BY_TERM) -> Row:
    return _row(partial(terms.reduce, function), 1, values)


def _prepared(node: Node) -> Term:
    """The device decides its shape."""
    return Term()


def _window_values(name: str) -> str:
    if "conv" in name:
        return "ops.convolution"
    if name.endswith("_with_indices"):
        return "ops.pool_with_indices"
    return "ops.pooling" if name == "ttir.pooling" else "ops.pool2d"


_QUANTIZING = "quantize dequantize requantize"
_RELAYOUT = _row(like_input, 1, "ops.relayout")
_FILLED = Row(terms.empty, values=None)
_NO_TENSOR = Row(no_tensor, values=None)

_IN_BOTH: Mapping[str, Row] = {
    **_functions(
        """abs atan cbrt ceil cos erf erfc exp expm1 floor gelu hardsigmoid:hard_sigmoid isfinite
        log log1p logical_not mish neg reciprocal relu relu6 rsqrt sigmoid sign silu:swish sin sqrt
        tan tanh"""
    ),
    **_functions(
        """add atan2 bitwise_and:and bitwise_or:or bitwise_xor:xor div eq ge gt le logical_and
        logical_or logical_xor lt maximum:max minimum:min multiply:mul ne pow remainder:mod
        subtract:sub""",
        2,
    ),
    **_functions("clamp_tensor where:select", 3),
    **_each("clamp clamp_scalar", _elementwise("clamp", min=None, max=None)),
    "leaky_relu": _elementwise("leaky_relu", parameter=None),
    **{name: _reduction(name) for name in ("max", "mean", "min", "sum")},
    "prod": _reduction("product"),
    "argmax": _reduction("argmax", "computing.argmax"),
    **_each("batch_norm batch_norm_inference", _row(terms.batch_norm, 5, "computing.batch_norm")),
    "group_norm": _row(like_input, None, "computing.norm"),
    **_each("layer_norm rms_norm", _row(terms.layer_norm, None, "computing.norm")),
    "linear": _row(terms.linear, None, _BY_TERM),
    "matmul": _row(terms.product, 2, _BY_TERM),
    "softmax": _row(terms.along_axis, 1, "computing.softmax"),
    "arange": Row(terms.arange, values="computing.arange"),
    "constant": Row(terms.constant, values=None),
    "empty": Row(terms.empty, values="ops.empty"),
    "full": Row(terms.full),
    "ones": Row(partial(terms.full, number=1)),
    "zeros": Row(partial(terms.full, number=0)),
    "concat": _row(terms.concat, None, _BY_TERM, moves=True),
    "embedding": _row(terms.embedding, 2, "computing.embedding"),
    "gather": _row(terms.gather, 2, "computing.gather"),
    "scatter": _row(like_input, None, "computing.scatter"),
    "cumsum": _row(terms.along_axis, 1, "computing.cumsum"),
    **_each("sort topk", Row(terms.top, values="computing.top")),
    "pad": _move(terms.pad),
    "permute": _move(terms.permute),
    "repeat": _move(terms.repeat),
    "repeat_interleave": _move(terms.repeat_interleave),
    "reshape": _move(terms.reshape),
    **_each("slice slice_static", _move(terms.slice_)),
    "transpose": _move(terms.transpose),
    "typecast": _RELAYOUT,
    "dealloc": _NO_TENSOR,
    # These do not run.
    **_shape_only("acos all_reduce asin asinh bitcast_convert bitwise_not dropout", 1),
    **_shape_only("gelu_bw logical_left_shift logical_right_shift", 2),
    **_each("alloc rand", _FILLED),
    "cumprod": _row(terms.along_axis),
    "batch_norm_training": Row(terms.batch_norm_training, values=None),
}

_TTIR: Mapping[str, Row] = {
    **_each(_QUANTIZING, _elementwise("")),
    **_functions("exp2 frac softsign square trunc"),
    **_functions("power:pow", 2),
    "selu": _elementwise("selu", alpha=1.6732632423543772, scale=1.0507009873554805),
    **{name: _reduction(name, "computing.reduce_truths") for name in ("reduce_and", "reduce_or")},
    "broadcast": _move(terms.broadcast),
    "dot_general": _row(terms.dot_general, 2, "computing.dot_general"),
    "index": _move(terms.index),
    "reverse": _move(terms.reverse),
    "squeeze": _move(terms.squeeze),
    "to_layout": _row(terms.to_layout, 1, "ops.relayout"),
    "unsqueeze": _move(terms.unsqueeze),
    "upsample2d": _row(terms.upsample, 1, _BY_TERM),
    # These do not run.
    **_shape_only("signbit", 1),
    **_shape_only("right_shift", 2),
    **_each("dequantize_unrolled quantize_unrolled requantize_unrolled", _row(like_input, None)),
    "get_dimension_size": _FILLED,
}

_TTNN: Mapping[str, Row] = {
    **_each(_QUANTIZING, _row(like_input, None, "ops.device_quantization")),
    **_each("assign from_device to_device to_dtype to_layout", _RELAYOUT),
    **_each("to_memory_config to_tensor_spec", _RELAYOUT),
    **_each("deallocate get_device", _NO_TENSOR),
    **_each(
        """prepare_conv2d_bias prepare_conv2d_weights prepare_conv3d_weights
        prepare_conv_transpose2d_bias prepare_conv_transpose2d_weights""",
        Row(_prepared, (1, 2), "ops.prepare"),
    ),
    **_functions("divide:div pow_tensor:pow", 2),
    **_each(
        "batch_norm batch_norm_inference", _row(terms.batch_norm, None, "computing.batch_norm")
    ),
    "copy": _elementwise("", 1, "ops.copy"),
    "pow_scalar": _elementwise("pow_scalar", rhs=None),
    "upsample": _TTIR["upsample2d"],
}

OPS: Mapping[str, Row] = {
    **{f"ttir.{name}": row for name, row in {**_IN_BOTH, **_TTIR}.items()},
    **{f"ttnn.{name}": row for name, row in {**_IN_BOTH, **_TTNN}.items()},
    **_each("tt.load_cached ttcore.load_cached", Row(role="call")),
    "ttcore.optimization_barrier": Row(Node.inputs),
    **window_rows(WINDOWS, _window_values),
}
