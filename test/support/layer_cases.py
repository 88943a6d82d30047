"""Each network op beside its meaning in NumPy: name -> (builder, oracle, inputs)."""

import itertools
import math
from fractions import Fraction

import numpy as np
from ml_dtypes import bfloat16
from support.graphs import sample

from convir.dialect import builders as build
from convir.shapes.conv import Conv, Window
from convir.shapes.layout import Layout
from convir.shapes.ops.resize import Resize
from convir.shapes.ops.shaping import SizeOf

X, Y = sample((2, 3, 5)), sample((3, 1), seed=1)
BYTES, UNSIGNED = sample((2, 3, 5), np.int8), sample((2, 3, 5), np.uint8)
EDGES = np.array([-128, -127, -7, -1, 0, 1, 2, 7, 8, 127], np.int8)
WORDS = np.array([-(2**31), -7, -1, 0, 1, 2, 31, 32, 2**31 - 1], np.int32)
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.5, 0.5, 1.5, 2.5, -2.7, 100], np.float32)
CHANNELS = [sample((3,), seed=seed) for seed in (1, 2, 3)] + [np.float32([0.5, 1, 2])]


def pairs(values):
    return [values[:, None], values]


def on_integers(function):
    """Computes in Python's integers, and wraps."""

    def apply(left, right):
        exact = np.frompyfunc(function, 2, 1)(left.astype(object), right.astype(object))
        return (exact % 2**64).astype(np.uint64).astype(left.dtype)

    return apply


def pool_case(kind, x, layout, kernel, windows, count_padding=False, rounding="floor"):
    parsed = Layout.parse(layout)
    conv = Conv(None, None, None, parsed, None, parsed, windows, kernel=kernel, rounding=rounding)

    def oracle(x):
        x = np.moveaxis(x, parsed.spatial, range(len(kernel)))
        axes = [windows_of(*axis, rounding) for axis in zip(x.shape, kernel, windows)]
        y = np.empty([*map(len, axes), *x.shape[len(kernel) :]], x.dtype)
        for place in itertools.product(*(range(len(axis)) for axis in axes)):
            cells, counts = zip(*(axis[at] for axis, at in zip(axes, place)))
            values = x[np.ix_(*cells)].reshape(-1, *x.shape[len(kernel) :])
            if kind != "avg":
                y[place] = getattr(values, kind)(0)
                continue
            mean = values.astype(np.float64).sum(0)
            mean /= math.prod(counts) if count_padding else len(values)
            y[place] = np.trunc(mean + np.sign(mean) / 2) if x.dtype.kind in "iu" else mean
        return np.moveaxis(y, range(len(kernel)), parsed.spatial)

    return lambda x: build.pool(kind, x, conv, count_padding), oracle, [x]


def windows_of(size, kernel, window, rounding):
    """For each window, its real cells and how many of its taps lie in the padded input."""
    cells = [None] * ((size - 1) * window.input_dilation + 1)
    cells[:: window.input_dilation] = range(size)
    cells = [None] * window.low + cells + [None] * window.high
    extent, found = (kernel - 1) * window.dilation + 1, []
    slack = 0 if rounding == "floor" else window.stride - 1
    for start in range(0, len(cells) - extent + slack + 1, window.stride):
        if rounding == "floor" or start < len(cells) - window.high:
            taps = cells[start : start + extent : window.dilation]
            found.append(([cell for cell in taps if cell is not None], len(taps)))
    return found


def rescale_case(x, dtype, before, after, double):
    multiplier = np.int32([1 << 30, 1518500250, 2**31 - 1, 1234567891, 1 << 30])
    shift = np.int8([31, 32, 33, 38, 32])

    def one(value, multiplier, shift):
        value, places = int(value) - before, int(shift)
        exact = Fraction(value * int(multiplier), 2**places)
        if double and places > 31:
            # As TFLite has it: to 31 bits with halves up, then with halves away from zero.
            first = math.floor(exact * 2 ** (places - 31) + Fraction(1, 2))
            size = math.floor(Fraction(abs(first), 2 ** (places - 31)) + Fraction(1, 2))
            return -size if first < 0 else size
        return math.floor(exact + Fraction(1, 2))

    def oracle(*operands):
        exact = np.frompyfunc(one, 3, 1)(*operands).astype(np.int64) + after
        return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)

    element = {np.int8: "i8", np.uint8: "ui8", np.int32: "i32"}[dtype]
    return (
        lambda *operands: build.rescale(*operands, element, before, after, double),
        oracle,
        [x, multiplier, shift],
    )


def stepped_case(x, mode, up, down, offset, border):
    """TOSA's resize of the middle axis."""

    def oracle(x):
        rows = []
        for out in range(((x.shape[1] - 1) * up - offset + border) // down + 1):
            cell, part = divmod(out * down + offset, up)
            first, second = x[:, max(cell, 0)], x[:, min(cell + 1, x.shape[1] - 1)]
            if mode == "nearest":
                rows.append(second if 2 * part >= up else first)
            else:
                rows.append(first.astype(np.int32) * (up - part) + second.astype(np.int32) * part)
        return np.stack(rows, 1)

    scales, ends = ((1, up, 1), (1, down, 1)), ((0, offset, 0), (0, border, 0))
    rule = Resize(mode, None, *scales, "stepped", "round_prefer_ceil", *ends)
    return lambda x: build.resize(x, rule), oracle, [x]


def interpolated_table(x, table):
    index, part = np.divmod(x.astype(np.int32) + 32768, 128)
    table = table.astype(np.int32)
    return table[index] * (128 - part) + table[index + 1] * part


def softmax(x, axis):
    powers = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True).astype(np.float64))
    return (powers / powers.sum(axis, keepdims=True)).astype(x.dtype)


def dilate(x):
    y = np.full((2, 3, 9), -3, x.dtype)
    y[..., ::2] = x
    return np.pad(y, [(0, 0), (1, 0), (0, 2)], constant_values=-3)[:, :-1, 1:]


def pad_case(mode):
    return (
        lambda x: build.pad(x, [0, 7, 1], [1, 2, 4], mode),
        lambda x: np.pad(x, [(0, 1), (7, 2), (1, 4)], mode),
        [X],
    )


def slice_case(*cuts):
    return lambda x: build.slice(x, cuts), lambda x: x[cuts], [X]


def reduce_case(kind, function, x, axes, keep):
    return (
        lambda x: build.reduce(kind, x, axes, keep),
        lambda x: np.asarray(function(x, axis=axes, keepdims=keep)).astype(x.dtype),
        [x],
    )


def compare_case(predicate, function, values):
    return (
        lambda a, b: build.compare(predicate, a, b),
        lambda a, b: function(a, b).astype(np.uint8),
        pairs(values),
    )


def quotient(a, b):
    return int(Fraction(a, b)) if b else 0


IMAGE, SKEWED = sample((2, 7, 6, 3)), (Window(2, 1, 1, 0), Window(3, 2, 1, 2))
LEVELS = np.arange(-300, 300, dtype=np.int32)[:, None] * np.int32([1, 1, 1, 37, 2])

CASES = {
    "sub": (build.sub, np.subtract, [X, Y]),
    "sub-f16": (build.sub, np.subtract, [X.astype(np.float16), Y.astype(np.float16)]),
    "div": (build.div, np.divide, pairs(SPECIAL)),
    "div-i8": (build.div, on_integers(quotient), pairs(EDGES)),
    "div-ui8": (build.div, on_integers(quotient), pairs(EDGES.view(np.uint8))),
    "div-i32": (build.div, on_integers(quotient), pairs(WORDS)),
    "div-ui32": (build.div, on_integers(quotient), pairs(WORDS.view(np.uint32))),
    "min": (build.minimum, np.minimum, pairs(SPECIAL)),
    "max-ui8": (build.maximum, np.maximum, pairs(EDGES.view(np.uint8))),
    "pow": (build.power, np.power, [np.abs(X), Y]),
    "leaky": (build.leaky_relu, lambda x, slope: np.where(x < 0, x * slope, x), [X, Y]),
    "and": (build.bit_and, np.bitwise_and, pairs(EDGES)),
    "or": (build.bit_or, np.bitwise_or, pairs(EDGES)),
    "xor": (build.bit_xor, np.bitwise_xor, pairs(EDGES)),
    "shift-left": (build.shift_left, on_integers(lambda a, b: a << b % 256), pairs(EDGES)),
    "shift-right": (build.shift_right, on_integers(lambda a, b: a >> b % 256), pairs(EDGES)),
    "shift-logical": (
        build.shift_right_logical,
        on_integers(lambda a, b: a % 256 >> b % 256),
        pairs(EDGES),
    ),
    "less": compare_case("lt", np.less, EDGES.view(np.uint8)),
    "unequal": compare_case("ne", np.not_equal, SPECIAL),
    "select": (build.select, np.where, [BYTES // 100, X, Y]),
    "negate": (build.negate, np.negative, [EDGES]),
    "abs": (build.absolute, np.abs, [EDGES]),
    "abs-f32": (build.absolute, np.abs, [SPECIAL]),
    "wrap": (lambda x: build.wrap(x, "ui8"), lambda x: x.astype(np.uint8), [WORDS]),
    "sigmoid": (build.sigmoid, lambda x: 1 / (1 + np.exp(-x)), [SPECIAL]),
    "tanh": (build.tanh, np.tanh, [SPECIAL]),
    "exp": (build.exp, np.exp, [SPECIAL]),
    "exp-f64": (build.exp, np.exp, [X.astype(np.float64)]),
    "log": (build.log, np.log, [SPECIAL]),
    "erf": (build.erf, lambda x: np.float32([math.erf(value) for value in x]), [SPECIAL]),
    "erfc": (build.erfc, lambda x: np.float32([math.erfc(value) for value in x]), [SPECIAL]),
    "expm1": (build.expm1, np.expm1, [SPECIAL]),
    "sin": (build.sin, np.sin, [SPECIAL]),
    "cos": (build.cos, np.cos, [SPECIAL]),
    "log1p": (build.log1p, np.log1p, [SPECIAL]),
    "sqrt": (build.sqrt, np.sqrt, [SPECIAL]),
    "round": (build.round_even, np.rint, [SPECIAL]),
    "truncate": (build.truncate, np.trunc, [SPECIAL]),
    "hard-swish": (build.hard_swish, lambda x: x * (x + 3).clip(0, 6) / 6, [X * 3]),
    "batch-norm": (
        lambda *operands: build.batch_norm(*operands, 0.01, 1),
        lambda x, g, b, m, v: ((x.mT - m) / np.sqrt(v + np.float32(0.01)) * g + b).mT,
        [X, *CHANNELS],
    ),
    "quantize": (
        lambda x, scale, zero: build.quantize(x, scale, zero, 1),
        lambda x, scale, zero: (np.rint(x.mT / scale) + zero).clip(0, 255).astype(np.uint8).mT,
        [np.rint(X * 100) / 2, CHANNELS[3] / 2, np.uint8([3, 128, 255])],
    ),
    "dequantize": (
        lambda x, scale, zero: build.dequantize(x, scale, zero, 1),
        lambda x, scale, zero: ((x.mT.astype(np.float32) - zero) * scale).mT,
        [BYTES, CHANNELS[0], np.int8([-128, 0, 127])],
    ),
    "rescale-single": rescale_case(LEVELS, np.int8, 0, -5, False),
    "rescale-double": rescale_case(LEVELS, np.uint8, 0, 128, True),
    "rescale-widen": rescale_case(BYTES, np.int32, -128, 0, True),
    "table-i8": (
        build.table,
        lambda x, t: t[x.astype(int) + 128],
        [EDGES, sample((256,), np.int8)],
    ),
    "table-i16": (
        build.table,
        interpolated_table,
        [np.int16([-32768, -129, -1, 0, 77, 32767]), sample((513,), np.int16)],
    ),
    "max-pool": pool_case("max", IMAGE - 9, "NHWC", (3, 2), SKEWED),
    "max-pool-ceil": pool_case("max", IMAGE, "NHWC", (3, 2), SKEWED, rounding="ceil-inside"),
    "max-pool-ui8": pool_case("max", UNSIGNED, "NCW", (2,), (Window(1, 1, 1, 1),)),
    "min-pool": pool_case("min", BYTES, "DHW", (2, 2, 3), (Window(1, 1, 1, 0),) * 3),
    "sum-pool": pool_case("sum", IMAGE, "0,1,2,3", (1, 3, 2, 2), (Window(input_dilation=1),) * 4),
    "sum-pool-spread": pool_case("sum", X, "NWC", (3,), (Window(1, 1, 1, 0, 2),)),
    "avg-pool": pool_case("avg", IMAGE, "NHWC", (3, 2), SKEWED),
    "avg-pool-padding": pool_case("avg", IMAGE, "CHWN", (3, 2), SKEWED, True),
    "avg-pool-ceil": pool_case("avg", IMAGE, "NHWC", (3, 2), SKEWED, True, "ceil-inside"),
    "avg-pool-i8": pool_case("avg", sample((2, 7, 6, 3), np.int8), "NHWC", (3, 2), SKEWED),
    **{f"pad-{mode}": pad_case(mode) for mode in ("edge", "reflect", "symmetric", "wrap")},
    "pad-interior": (
        lambda x: build.pad(x, [0, 1, -1], [0, -1, 2], value=-3, interior=[0, 0, 1]),
        dilate,
        [BYTES],
    ),
    "slice": slice_case(slice(1, None), slice(None, None, -1), slice(-4, 99, 2)),
    "slice-back": slice_case(slice(-99, 1), slice(1, -99, -1), slice(99, 0, -3)),
    "slice-empty": slice_case(slice(None), slice(2, 1), slice(None)),
    "concat": (
        lambda x, y: build.concat([x, y, x], -2),
        lambda x, y: np.concatenate([x, y, x], 1),
        [X, sample((2, 1, 5))],
    ),
    "gather": (
        lambda x, picks: build.gather(x, picks, 1),
        lambda x, picks: x[:, [[0, 2], [2, 0]]],
        [X, np.int64([[0, -1], [99, -99]])],
    ),
    "reshape": (lambda x: build.reshape(x, [3, None, 2]), lambda x: x.reshape(3, 5, 2), [X]),
    "reshape-kept": (
        lambda x: build.reshape(x, [1, None, SizeOf(-1)]),
        lambda x: x.reshape(1, 6, 5),
        [X],
    ),
    "reshape-scalar": (lambda x: build.reshape(x, []), lambda x: x.reshape(()), [X[:1, :1, :1]]),
    "transpose": (lambda x: build.transpose(x, [2, 0, 1]), lambda x: x.transpose(2, 0, 1), [X]),
    "broadcast": (
        lambda y: build.broadcast(y, [2, None, 4]),
        lambda y: np.broadcast_to(y, (2, 3, 4)),
        [Y],
    ),
    "resize-nearest": stepped_case(BYTES, "nearest", 4, 2, -1, 1),
    "resize-integers": stepped_case(BYTES, "linear", 6, 2, -2, 2),
    "mean": reduce_case("mean", np.mean, X, (0, -1), True),
    "long-sum": reduce_case("sum", np.sum, np.tile(X, 50), (0, -1), False),
    "sum-wraps": reduce_case("sum", np.sum, BYTES, (0, 1, 2), False),
    "product": reduce_case("product", np.prod, X, (1,), False),
    "reduce-max": reduce_case("max", np.max, BYTES, (2,), False),
    "argmax": (
        lambda x: build.argmax(x, 1),
        lambda x: x.argmax(1).astype(np.int32),
        [np.float32([[1, 3, 3], [2, np.nan, 9], [np.nan, 1, np.nan], [-1, -2, 0]])],
    ),
    "softmax": (lambda x: build.softmax(x, 1), lambda x: softmax(x, 1), [X + 200]),
    "softmax-bf16": (lambda x: build.softmax(x, -1), lambda x: softmax(x, 2), [X.astype(bfloat16)]),
    "matmul": (build.matmul, np.matmul, [X, sample((4, 1, 5, 2))]),
    "matmul-i64": (build.matmul, np.matmul, [sample((3, 5), np.int64), sample((5, 2), np.int64)]),
    "reduce-max-ui32": reduce_case("max", np.max, sample((3, 5), np.uint32), (1,), False),
    "matmul-i8": (
        build.matmul,
        lambda a, b: a.astype(np.int32) @ b.astype(np.int32),
        [BYTES, UNSIGNED.mT],
    ),
}
