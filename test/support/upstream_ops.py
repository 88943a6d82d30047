"""Random valid TOSA, linalg and StableHLO ops, and faults to plant. Shares no code with convir."""

import copy
import string
from dataclasses import dataclass, field

LINALG_OPS = """
    conv_1d conv_2d conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
    conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw depthwise_conv_1d_nwc_wc
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwcm
    depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwcm pooling_ncw_sum pooling_ncw_max pooling_nchw_sum pooling_nchw_max
    pooling_nwc_sum pooling_nwc_max pooling_nwc_min pooling_nwc_max_unsigned
    pooling_nwc_min_unsigned pooling_nhwc_sum pooling_nhwc_max pooling_nhwc_min
    pooling_nhwc_max_unsigned pooling_nhwc_min_unsigned pooling_ndhwc_sum pooling_ndhwc_max
    pooling_ndhwc_min
"""
TOSA_OPS = "conv2d conv3d depthwise_conv2d transpose_conv2d avg_pool2d max_pool2d"


@dataclass
class Tensor:
    shape: list | None
    """None for a plain scalar."""
    element: str
    constant: object = None
    """One number for every cell. Without it the tensor is an argument."""

    def __str__(self):
        if self.shape is None:
            return self.element
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


@dataclass
class RandomOp:
    name: str
    operands: list
    result: Tensor
    numbers: dict
    """The attributes that hold integers."""
    others: dict = field(default_factory=dict)
    region: str = ""

    @property
    def arguments(self):
        return [tensor for tensor in self.operands if tensor.constant is None]

    def __str__(self):
        names = [f"%a{at}" for at in range(len(self.operands))]
        pairs = list(zip(names, self.operands))
        parameters = ", ".join(f"{name}: {t}" for name, t in pairs if t.constant is None)
        lines = [self._constant(name, t) for name, t in pairs if t.constant is not None]
        entries = {key: self._spell(key, value) for key, value in self.numbers.items()}
        attributes = ", ".join(f"{k} = {v}" for k, v in (entries | self.others).items())
        types = list(map(str, self.operands))
        if self.name.startswith("linalg."):
            lines.append(
                f"%y = {self.name} {{{attributes}}} "
                f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) "
                f"outs({names[-1]} : {types[-1]}) -> {self.result}"
            )
        else:
            lines.append(
                f'%y = "{self.name}"({", ".join(names)}) {self.region} {{{attributes}}} '
                f": ({', '.join(types)}) -> {self.result}"
            )
        body = "\n  ".join([*lines, f"return %y : {self.result}"])
        return f"func.func @main({parameters}) -> {self.result} {{\n  {body}\n}}"

    def _constant(self, name, tensor):
        number = float(tensor.constant) if "f" in tensor.element else tensor.constant
        if tensor.shape is None:
            return f"{name} = arith.constant {number} : {tensor}"
        dialect = self.name.partition(".")[0]
        op, key = (
            ("tosa.const", "values") if dialect == "tosa" else (f"{dialect}.constant", "value")
        )
        return f'{name} = "{op}"() {{{key} = dense<{number}> : {tensor}}} : () -> {tensor}'

    def _spell(self, key, numbers):
        if key.endswith("_count"):
            return f"{numbers[0]} : i64"
        if key == "padding":
            rows = [numbers[at : at + 2] for at in range(0, len(numbers) - 1, 2)]
            return f"dense<{rows or ''}> : tensor<{len(rows)}x2xi64>"
        if self.name.startswith("linalg."):
            return f"dense<{numbers or ''}> : tensor<{len(numbers)}xi64>"
        element = "i64"
        if key == "window_reversal":
            element, numbers = "i1", [str(bool(number)).lower() for number in numbers]
        return f"array<{element}{': ' if numbers else ''}{', '.join(map(str, numbers))}>"


def tosa_op(random, name, element="f32"):
    rank = 3 if name == "conv3d" else 2
    batch, channels, outputs = (random.randint(1, 3) for _ in range(3))
    kernel, stride, counts = (_some(random, rank, 1, 3) for _ in range(3))
    pool, transposed = "pool" in name, name.startswith("transpose")
    dilation = [1] * rank if pool or transposed else _some(random, rank, 1, 2)
    sizes, pad = [], []
    for count, k, s, d in zip(counts, kernel, stride, dilation):
        span = (count - 1) * s + (k - 1) * d + 1
        low = random.randint(0, k - 1)
        high = random.randint(0, min(k - 1, span - low - 1))
        if transposed:
            low, high = random.choice([-low, 1]), random.choice([-high, 2])
        sizes.append(span + low + high if transposed else span - low - high)
        pad += [low, high]
    if transposed:
        sizes, counts = counts, sizes

    def zero_point(of):
        return Tensor([1], of, random.randint(-128, 127) if element == of == "i8" else 0)

    input_ = Tensor([batch, *sizes, channels], element)
    if pool:
        result = Tensor([batch, *counts, channels], element)
        op = RandomOp(
            f"tosa.{name}", [input_], result, {"kernel": kernel, "stride": stride, "pad": pad}
        )
        if name == "avg_pool2d":
            op.operands += [zero_point(element), zero_point(element)]
            op.others["acc_type"] = "i32" if element[0] == "i" else "f32"
        return op
    weights = "i8" if element[0] == "i" else element
    total = {"i8": "i32", "i16": "i48"}.get(element, element)
    filter_ = Tensor([outputs, *kernel, channels], weights)
    if name.startswith("depthwise"):
        filter_, outputs = Tensor([*kernel, channels, outputs], weights), channels * outputs
    bias = Tensor([random.choice([1, outputs])], total)
    numbers = {"out_pad": pad} if transposed else {"pad": pad, "dilation": dilation}
    return RandomOp(
        f"tosa.{name}",
        [input_, filter_, bias, zero_point(element), zero_point(weights)],
        Tensor([batch, *counts, outputs], total),
        numbers | {"stride": stride},
        {"acc_type": total if element[0] == "i" else "f32"},
    )


def linalg_op(random, name, elements=("f32", "f32", "f32")):
    words = name.removesuffix("_q").split("_")
    bare = len(words) == 2
    if bare:
        data = filter_ = result = "dhw"[-int(words[1][0]) :]
    elif words[0] == "pooling":
        data = result = words[1]
        filter_ = data.replace("n", "").replace("c", "")
    else:
        data, filter_ = words[-2:]
        result = data.replace("c", "f") if "f" in filter_ else data + "m" * ("m" in filter_)
    spatial = [letter for letter in data if letter in "dhw"]
    shared = {letter: random.randint(1, 3) for letter in "ngcfm"}
    kernel, counts = (_some(random, len(spatial), 1, 3) for _ in range(2))
    strides, dilations = (_some(random, len(spatial), 1, 1 if bare else 3) for _ in range(2))
    sizes = [
        (count - 1) * s + (k - 1) * d + 1 + random.randrange(s)
        for count, k, s, d in zip(counts, kernel, strides, dilations)
    ]
    input_, weights, outs = (
        Tensor([(shared | dict(zip(spatial, own)))[letter] for letter in letters], element)
        for letters, own, element in zip((data, filter_, result), (sizes, kernel, counts), elements)
    )
    zero_points = [Tensor(None, "i32", random.randint(-200, 200)) for _ in range(2)]
    operands = [input_, weights, *zero_points * name.endswith("_q"), outs]
    numbers = {} if bare else {"strides": strides, "dilations": dilations}
    return RandomOp(f"linalg.{name}", operands, outs, numbers)


def stablehlo_convolution(random, elements=("f32", "f32")):
    rank = random.randint(0, 3)
    groups, batch_groups = random.choice([(1, 1), (1, 1), (2, 1), (3, 1), (1, 2)])
    batch, taken, given = (random.randint(1, 2) for _ in range(3))
    window = _random_window(random, rank)
    outputs = given * groups * batch_groups
    tensors, spellings = [], []
    for named, own in (
        ({"b": batch * batch_groups, "f": taken * groups}, "sizes"),
        ({"i": taken, "o": outputs}, "kernel"),
        ({"b": batch, "f": outputs}, "counts"),
    ):
        axes = list((named | dict(zip(string.digits, window[own]))).items())
        random.shuffle(axes)
        tensors.append(Tensor([size for _, size in axes], elements[own == "counts"]))
        spellings.append(f"[{', '.join(letter for letter, _ in axes)}]")
    numbers = {
        "window_strides": window["strides"],
        "padding": window["padding"],
        "lhs_dilation": window["spacings"],
        "rhs_dilation": window["dilations"],
        "window_reversal": _some(random, rank, 0, 1),
        "feature_group_count": [groups],
        "batch_group_count": [batch_groups],
    }
    dimensions = {"dimension_numbers": "#stablehlo.conv<{}x{}->{}>".format(*spellings)}
    return RandomOp("stablehlo.convolution", tensors[:2], tensors[2], numbers, dimensions)


def stablehlo_reduce_window(random, body="maximum", element="f32", initial=0):
    rank = random.randint(1, 4)
    window = _random_window(random, rank, still=random.choice([(), (0, rank - 1), (0, 1)]))
    scalar = Tensor([], element, initial)
    region = (
        f"({{\n  ^bb0(%p: {scalar}, %q: {scalar}):\n"
        f"    %r = stablehlo.{body} %p, %q : {scalar}\n    stablehlo.return %r : {scalar}\n  }})"
    )
    numbers = {
        "window_dimensions": window["kernel"],
        "window_strides": window["strides"],
        "base_dilations": window["spacings"],
        "window_dilations": window["dilations"],
        "padding": window["padding"],
    }
    operands = [Tensor(window["sizes"], element), scalar]
    result = Tensor(window["counts"], element)
    return RandomOp("stablehlo.reduce_window", operands, result, numbers, region=region)


def with_unknown_sizes(random, op):
    op = copy.deepcopy(op)
    for tensor in [*op.arguments, op.result]:
        tensor.shape = [random.choice([size, size, size, "?"]) for size in tensor.shape]
    return op


def mutated(random, op):
    """The op with one size or number changed, added or dropped. It may still be valid."""
    op = copy.deepcopy(op)
    lists = [tensor.shape for tensor in [*op.arguments, op.result]] + list(op.numbers.values())
    numbers = random.choice([numbers for numbers in lists if numbers])
    at, action = random.randrange(len(numbers)), random.random()
    if action < 0.08:
        numbers.append(1)
    elif action < 0.16 and len(numbers) > 1:
        del numbers[at]
    elif numbers[at] != "?":
        is_shape = not any(numbers is other for other in op.numbers.values())
        numbers[at] += random.choice([-1, 1, 2] if numbers[at] > 1 or not is_shape else [1, 2])
    return op


def _some(random, count, least, most):
    return [random.randint(least, most) for _ in range(count)]


def _random_window(random, rank, still=()):
    keys = ("sizes", "kernel", "strides", "spacings", "dilations", "padding", "counts")
    window = {key: [] for key in keys}
    for axis in range(rank):
        size, kernel, stride = random.randint(3, 6), random.randint(1, 3), random.randint(1, 3)
        spacing, dilation = random.choice([1, 1, 2]), random.choice([1, 1, 2])
        low, high = _some(random, 2, -1, 3)
        if axis in still:
            kernel, stride, spacing, dilation, low, high = 1, 1, 1, 1, 0, 0
        cells = low + (size - 1) * spacing + 1 + high
        count = len(range((kernel - 1) * dilation, cells, stride))
        values = [size], [kernel], [stride], [spacing], [dilation], [low, high], [count]
        for key, value in zip(keys, values):
            window[key] += value
    return window
