"""Valid convolutions of every kind: their text, inputs and right values, and a strategy for them.

case = Case(sizes=(8, 8), kernel=(3, 3), channels=4, outputs=6)
inputs, expected = case.arrays()
convir.compile(case.text())(*inputs) == expected
"""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from support import oracle
from support.oracle import DTYPES

SIDES = {
    1: ("left", "right"),
    2: ("top", "bottom", "left", "right"),
    3: ("front", "back", "top", "bottom", "left", "right"),
    4: tuple(f"{side}{axis}" for axis in range(4) for side in ("low", "high")),
}


@dataclass(frozen=True)
class Case:
    sizes: tuple
    kernel: tuple
    channels: int = 1
    outputs: int = 1
    batch: int = 1
    groups: int = 1
    batch_groups: int = 1
    strides: tuple = ()
    dilations: tuple = ()
    input_dilations: tuple = ()
    reversed: tuple = ()
    padding: tuple | str = ()
    """A low and a high amount for each axis, or a mode."""
    transposed: bool = False
    extra: tuple = ()
    """The output padding; under a mode, how much the result exceeds the least that fits."""
    layout: str = "NHWC"
    filter_layout: str = "OIHW"
    result_layout: str | None = None
    input_element: str = "f32"
    filter_element: str | None = None
    result_element: str | None = None
    bias: bool = False
    input_zero_point: int = 0
    filter_zero_points: tuple = ()
    general: bool = False
    """It is written as `convir.conv`."""

    def __post_init__(self):
        rank, real = len(self.sizes), self.input_element.startswith(("f", "bf"))
        defaults = {
            **dict.fromkeys(("strides", "dilations", "input_dilations"), (1,) * rank),
            **dict.fromkeys(("reversed", "extra"), (0,) * rank),
            "padding": ((0, 0),) * rank,
            "result_layout": self.layout,
            "filter_element": self.input_element,
            "result_element": self.input_element if real else "i32",
        }
        for name, default in defaults.items():
            object.__setattr__(self, name, getattr(self, name) or default)

    @property
    def extents(self):
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.kernel, self.dilations)]

    @property
    def pads(self):
        """Explicit for every mode. Those of a transposed op crop, less its output padding."""
        if self.padding not in ("SAME", "SAME_LOWER"):
            pairs = ((0, 0),) * len(self.sizes) if self.padding == "VALID" else self.padding
            return [(low, high - extra) for (low, high), extra in zip(pairs, self.extra)]
        pads = []
        for axis, size in enumerate(self.sizes):
            window = self.kernel[axis], self.strides[axis], self.dilations[axis]
            lower = self.padding == "SAME_LOWER"
            if self.transposed:
                result = (size - 1) * self.strides[axis] + 1 + self.extra[axis]
                low, _ = oracle.same_pads(result, *window, lower)
                pads.append((low, self.extents[axis] - 1 - self.extra[axis] - low))
            else:
                spread = (size - 1) * self.input_dilations[axis] + 1
                pads.append(oracle.same_pads(spread, *window, lower))
        return pads

    @property
    def result_sizes(self):
        axes = zip(self.sizes, self.extents, self.strides, self.input_dilations, self.pads)
        return [
            (size - 1) * stride + extent - sum(pads)
            if self.transposed
            else ((size - 1) * spread + 1 + sum(pads) - extent) // stride + 1
            for size, extent, stride, spread, pads in axes
        ]

    def types(self):
        """The shape and element of each operand, and then of the result."""
        x, w, y = (
            oracle.laid_out(np.zeros(shape, bool), layout, letters).shape
            for shape, layout, letters in zip(self._shapes(), self._layouts(), ("NC", "OI", "NC"))
        )
        bias = [((self.outputs,), self.result_element)] * self.bias
        return [(x, self.input_element), (w, self.filter_element), *bias, (y, self.result_element)]

    def attributes(self):
        """Their text by name."""
        padding = f'"{self.padding}"'
        if not isinstance(self.padding, str):
            sides = zip(SIDES.get(len(self.sizes), ()), sum(self.padding, ()))
            padding = f"#convir.padding<{', '.join(f'{side} = {n}' for side, n in sides)}>"
        texts = {
            "layout": f'"{self.layout}"',
            "filter_layout": f'"{self.filter_layout}"',
            "strides": _array(self.strides),
            "dilations": _array(self.dilations),
            "padding": padding,
            "groups": f"{self.groups} : i64",
        }
        if self.transposed and not isinstance(self.padding, str):
            texts["output_padding"] = _array(self.extra)
        if self.input_zero_point:
            texts["input_zero_point"] = f"{self.input_zero_point} : i64"
        if self.filter_zero_points:
            texts["filter_zero_point"] = _array(self.filter_zero_points)
        if self.general:
            texts["result_layout"] = f'"{self.result_layout}"'
            texts["input_dilations"] = _array(self.input_dilations)
            texts["reversed"] = _array(self.reversed)
            texts["batch_groups"] = f"{self.batch_groups} : i64"
            if self.transposed:
                texts["transposed"] = "unit"
        return texts

    def text(self, types=None, attributes=None):
        """A function of the operands. The arguments replace `types()` and `attributes()`."""
        *operands, result = (tensor(*type_) for type_ in types or self.types())
        names = ["%x", "%w", "%bias"][: len(operands)]
        op = "conv" if self.general else "conv2d_transpose" if self.transposed else "conv2d"
        entries = (f"{name} = {text}" for name, text in (attributes or self.attributes()).items())
        arguments = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, operands))
        return (
            f"func.func @main({arguments}) -> {result} {{\n"
            f"  %y = convir.{op} {', '.join(names)} {{{', '.join(entries)}}}\n"
            f"    : ({', '.join(operands)}) -> {result}\n"
            f"  return %y : {result}\n}}\n"
        )

    def arrays(self, seed=0):
        """Inputs and the right result. Floats hold small integers, so every sum is exact."""
        random = np.random.default_rng(seed)
        x_shape, w_shape, _ = self._shapes()
        x, w = (
            filled(random, x_shape, self.input_element),
            filled(random, w_shape, self.filter_element),
        )
        return self.computed(x, w, filled(random, (self.outputs,), self.result_element))

    def computed(self, x, w, bias=None):
        """The same for these operands, which are in the oracle's order."""
        inputs = [
            oracle.laid_out(x, self.layout, "NC"),
            oracle.laid_out(w, self.filter_layout, "OI"),
        ]
        ones = (1,) * len(self.sizes)
        x, w = oracle.widened(x) - self.input_zero_point, oracle.widened(w)
        w = np.flip(w, [2 + axis for axis, flipped in enumerate(self.reversed) if flipped])
        zeros = np.resize(self.filter_zero_points or 0, self.outputs).reshape(-1, 1, *ones)
        window = self.strides, self.dilations, self.pads
        if self.transposed:
            parts = zip(
                *(np.split(a, self.groups, axis) for a, axis in ((x, 1), (w, 1), (zeros, 0)))
            )
            y = np.concatenate(
                [oracle.convolve_transposed(a, b - z, *window) for a, b, z in parts], 1
            )
        else:
            y = oracle.convolve(
                x, w - zeros, *window, self.groups, self.input_dilations, self.batch_groups
            )
        if self.bias:
            inputs.append(bias)
            y = y + oracle.widened(bias).reshape(-1, *ones)
        return inputs, oracle.laid_out(
            y.astype(DTYPES[self.result_element]), self.result_layout, "NC"
        )

    def _layouts(self):
        return self.layout, self.filter_layout, self.result_layout

    def _shapes(self):
        given, taken = self.outputs, self.channels // self.groups
        if self.transposed:
            given, taken = self.outputs // self.groups, self.channels
        return (
            (self.batch, self.channels, *self.sizes),
            (given, taken, *self.kernel),
            (self.batch // self.batch_groups, self.outputs, *self.result_sizes),
        )


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape).replace('None', '?')}{element}>"


def filled(random, shape, element):
    """Integers of the type's whole range, with many at its ends; floats from -4 to 4."""
    dtype = DTYPES[element]
    if dtype.kind not in "iu":
        return random.integers(-4, 5, shape).astype(dtype)
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    values = random.integers(*ends, shape, dtype, endpoint=True)
    return np.where(random.random(shape) < 0.25, random.choice(ends, shape), values)


def _array(numbers):
    return f"array<i64: {', '.join(map(str, numbers))}>" if numbers else "array<i64>"


INTEGERS = ("i8", "ui8", "i16", "ui16", "i32", "ui32", "i64")
ELEMENTS = ("f32", "f64", "f16", "bf16", *INTEGERS)


@st.composite
def convolutions(
    draw, general=None, transposed=None, elements=ELEMENTS, most_size=7, most_channels=4
):
    """Valid cases. `most_channels` counts those of one group."""
    general = draw(st.booleans()) if general is None else general
    transposed = draw(st.booleans()) if transposed is None else transposed
    rank = draw(st.sampled_from((1, 2, 3, 0, 4))) if general else 2

    def each(least, most):
        return tuple(draw(st.integers(least, most)) for _ in range(rank))

    groups = draw(st.sampled_from((1, 1, 2, 3, 4)))
    batch_groups = draw(st.integers(1, 3)) if general and not transposed and groups == 1 else 1
    strides, least_pad = each(1, 3), -2 if general else 0
    padding = tuple(zip(each(least_pad, 3), each(least_pad, 3)))
    case = Case(
        sizes=each(1, most_size if rank < 3 else 3),
        kernel=each(1, 4 if rank < 3 else 2),
        channels=groups * draw(st.integers(1, most_channels)),
        outputs=groups * batch_groups * draw(st.integers(1, most_channels)),
        batch=batch_groups * draw(st.integers(1, 2)),
        groups=groups,
        batch_groups=batch_groups,
        strides=strides,
        dilations=each(1, 3),
        input_dilations=each(1, 3) if general and not transposed else (),
        reversed=each(0, 1) if general else (),
        padding=draw(st.sampled_from((padding, padding, padding, "SAME", "SAME_LOWER", "VALID"))),
        transposed=transposed,
        extra=tuple(draw(st.integers(0, stride - 1)) for stride in strides) if transposed else (),
        bias=draw(st.booleans()),
        general=general,
    )
    assume(all(size > 0 for size in case.result_sizes))
    return replace(case, **draw(_layouts(case)), **draw(_elements(case, elements)))


@st.composite
def _layouts(draw, case):
    rank = len(case.sizes)
    spatial = [str(axis) for axis in range(rank)] if rank > 3 else list("DHW"[3 - rank :])

    def layout(first, second, *blocked_sizes):
        usual = ([first, *spatial, second], [first, second, *spatial], [*spatial, second, first])
        parts = list(draw(st.sampled_from(usual) | st.permutations(usual[0])))
        widths = [n for n in (2, 3, 4) if all(size % n == 0 for size in blocked_sizes)]
        if widths and draw(st.integers(0, 3)) == 3:
            parts.append(f"{draw(st.sampled_from(widths))}{second.lower()}")
        return ("," if rank > 3 else "").join(parts)

    data = layout("N", "C", case.channels, *([] if case.general else [case.outputs]))
    taken = case.channels if case.transposed else case.channels // case.groups
    return {
        "layout": data,
        "filter_layout": layout("O", "I", taken),
        "result_layout": layout("N", "C", case.outputs) if case.general else data,
    }


@st.composite
def _elements(draw, case, elements):
    element = draw(st.sampled_from(elements))
    if element not in INTEGERS:
        result = draw(st.sampled_from((element, "f32"))) if "16" in element else element
        return {"input_element": element, "filter_element": element, "result_element": result}
    weights = draw(st.sampled_from([name for name in elements if name in INTEGERS]))

    def zero_points(name):
        return st.integers(np.iinfo(DTYPES[name]).min, np.iinfo(DTYPES[name]).max)

    count = draw(st.sampled_from((0, 1, case.outputs)))
    results = ("i64",) if "i64" in (element, weights) else ("i32", "i32", "i64")
    return {
        "input_element": element,
        "filter_element": weights,
        "result_element": draw(st.sampled_from(results)),
        "input_zero_point": draw(st.just(0) | zero_points(element)),
        "filter_zero_points": tuple(draw(zero_points(weights)) for _ in range(count)),
    }
