"""A row for each op. Older versions of most have their destination as a last operand.

An op that computes may give its result any element, as mixed precision needs, and so may any op
of ttnn, whose layouts choose it. Only ttir's ops that move values must keep it.
"""

from collections.abc import Callable, Mapping
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import is_float
from convir.frontends.common.node import Node
from convir.frontends.common.table import PLAIN, Row, like_input, no_tensor, window_rows
from convir.frontends.tenstorrent import terms
from convir.frontends.tenstorrent.windows import WINDOWS
from convir.shapes.ops.arithmetic import Destination, Elementwise
from convir.shapes.ops.terms import Term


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
                term = term.then(Elementwise("convert" if is_float(element) else ""))
            term = term._replace(element=term.element and element)
        return term.then(Destination(), *spare) if spare else term

    return Row(written, None if count is None else range(count, count + 3), values)


def _move(read: Callable[[Node], Term], values: str | None = None) -> Row:
    return _row(read, 1, values, moves=True)


def _elementwise(function: str, count: int = 1, values: str | None = "ops.by_types") -> Row:
    def read(node: Node) -> Term:
        return node.input().then(Elementwise(function), *node.inputs(1, count))

    return _row(read, count, values)


def _each(names: str, row: Row) -> dict[str, Row]:
    return dict.fromkeys(names.split(), row)


def _shape_only(names: str, count: int) -> dict[str, Row]:
    return _each(names, _elementwise("", count, None))


def _reductions(names: str) -> dict[str, Row]:
    return {name: _row(partial(terms.reduce, name)) for name in names.split()}


def _window_values(name: str) -> str:
    if "conv" in name:
        return "ops.convolution"
    if name.endswith("_with_indices"):
        return "ops.pool_with_indices"
    return "ops.pooling" if name == "ttir.pooling" else "ops.pool2d"


_BINARY = {"add": "add", "subtract": "sub", "multiply": "mul", "maximum": "max", "minimum": "min"}
_QUANTIZING = "quantize dequantize requantize"
_RELAYOUT = _row(like_input, 1, "ops.relayout")
_FILLED = Row(terms.empty, values=None)

_IN_BOTH: Mapping[str, Row] = {
    **{name: _elementwise(function, 2) for name, function in _BINARY.items()},
    **{name: _elementwise(name) for name in ("relu", "relu6", "sigmoid", "tanh")},
    "silu": _elementwise("swish"),
    "empty": Row(terms.empty, values="ops.empty"),
    "permute": _move(terms.permute, PLAIN),
    "reshape": _move(terms.reshape, PLAIN),
    "transpose": _move(terms.transpose, PLAIN),
    "typecast": _RELAYOUT,
    # These do not run.
    **_shape_only(
        """abs acos all_reduce asin asinh atan bitcast_convert bitwise_not cbrt ceil clamp
        clamp_scalar cos dropout erf erfc exp expm1 floor gelu hardsigmoid isfinite leaky_relu log
        log1p logical_not mish neg reciprocal rsqrt sign sin sqrt tan""",
        1,
    ),
    **_shape_only(
        """atan2 bitwise_and bitwise_or bitwise_xor div eq ge gelu_bw gt le logical_and
        logical_left_shift logical_or logical_right_shift logical_xor lt ne pow remainder""",
        2,
    ),
    **_shape_only("clamp_tensor where", 3),
    **_reductions("argmax max mean min prod sum"),
    **_each("alloc ones rand zeros", _FILLED),
    **_each("batch_norm batch_norm_inference", _row(terms.batch_norm, 5)),
    **_each("cumprod cumsum softmax", _row(terms.along_axis)),
    **_each("group_norm scatter", _row(like_input, None)),
    **_each("layer_norm rms_norm", _row(terms.layer_norm, None)),
    **_each("slice slice_static", _move(terms.slice_)),
    **_each("sort topk", Row(terms.top, values=None)),
    "arange": Row(terms.arange, values=None),
    "batch_norm_training": Row(terms.batch_norm_training, values=None),
    "concat": _row(terms.concat, None, moves=True),
    "constant": Row(terms.constant, values=None),
    "dealloc": Row(no_tensor, values=None),
    "embedding": _row(terms.embedding, 2),
    "gather": _row(terms.gather, 2),
    "linear": _row(terms.linear, None),
    "matmul": _row(terms.product, 2),
    "pad": _move(terms.pad),
    "repeat": _move(terms.repeat),
    "repeat_interleave": _move(terms.repeat_interleave),
}

_TTIR: Mapping[str, Row] = {
    **_each(_QUANTIZING, _elementwise("")),
    "to_layout": _row(terms.to_layout, 1, "ops.relayout"),
    # These do not run.
    **_shape_only("exp2 frac selu signbit softsign square trunc", 1),
    **_shape_only("power right_shift", 2),
    **_reductions("reduce_and reduce_or"),
    **_each("full get_dimension_size", _FILLED),
    **_each("dequantize_unrolled quantize_unrolled requantize_unrolled", _row(like_input, None)),
    "broadcast": _move(terms.broadcast),
    "dot_general": _row(terms.dot_general, 2),
    "index": _move(terms.index),
    "reverse": _move(terms.along_axis),
    "squeeze": _move(terms.squeeze),
    "unsqueeze": _move(terms.unsqueeze),
    "upsample2d": _row(terms.upsample),
}

_TTNN: Mapping[str, Row] = {
    **_each(_QUANTIZING, _row(like_input, None, "ops.device_quantization")),
    **_each("from_device to_device to_memory_config", _elementwise("identity", values=PLAIN)),
    "full": Row(terms.full),
    **_each("to_dtype to_layout to_tensor_spec", _RELAYOUT),
    # These do not run.
    **_shape_only("assign copy pow_scalar", 1),
    **_shape_only("divide pow_tensor", 2),
    **_each("batch_norm batch_norm_inference", _row(terms.batch_norm, None)),
    **_each("deallocate get_device", _IN_BOTH["dealloc"]),
    "upsample": _row(terms.upsample),
}

OPS: Mapping[str, Row] = {
    **{f"ttir.{name}": row for name, row in {**_IN_BOTH, **_TTIR}.items()},
    **{f"ttnn.{name}": row for name, row in {**_IN_BOTH, **_TTNN}.items()},
    **window_rows(WINDOWS, _window_values),
}
