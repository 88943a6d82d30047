"""The cases in ttir, against PyTorch."""

import pytest
from support.generic_text import assert_same, run_ops

import convir

SMALL = "wide=no input-channels=few,4,8"
AXES = ("batch", "channel", "depth", "height", "length", "width")


def in_pytorch(name, operands, attributes, like):
    torch = pytest.importorskip("torch")
    functional, name = torch.nn.functional, name.removeprefix("ttir.")
    x, *others = (torch.tensor(own.values.astype(float)) for own in operands)
    if name == "pad":
        sides = torch.tensor(attributes["padding"]).reshape(-1, 2).flip(0)
        return functional.pad(x, sides.flatten().tolist(), value=attributes["value"]).numpy()
    if "stride" not in attributes:
        return getattr(torch if others else functional, name)(x, *others).numpy()
    order = [attributes[f"{axis}_dim"] for axis in AXES if f"{axis}_dim" in attributes]
    order = order or [0, x.ndim - 1, *range(1, x.ndim - 1)]
    y = window(torch, name, x.permute(order), others, attributes)
    return y.permute([order.index(at) for at in range(x.ndim)]).numpy()


def window(torch, name, x, weights, attributes):
    functional, rank = torch.nn.functional, x.ndim - 2
    lows, highs = attributes["padding"][:rank], attributes["padding"][-rank:]
    sides = [amount for pair in reversed(list(zip(lows, highs))) for amount in pair]
    keys = ("stride", "dilation", "groups", "output_padding")
    options = {key: attributes[key] for key in keys if key in attributes}
    if weights:
        is_transposed = "transpose" in name
        x = x if is_transposed else functional.pad(x, sides)
        y = getattr(functional, name)(x, weights[0], *map(torch.flatten, weights[1:]), **options)
        return functional.pad(y, [-amount * is_transposed for amount in sides])
    options |= {"kernel_size": attributes["kernel"], "ceil_mode": attributes["ceil_mode"]}
    if name == "max_pool2d":
        y = functional.max_pool2d(functional.pad(x, sides, value=-torch.inf), **options)
    else:
        assert options.pop("dilation") == [1, 1]
        counted = functional.pad(torch.ones_like(x), sides, value=attributes["count_include_pad"])
        y = functional.avg_pool2d(functional.pad(x, sides), **options)
        y /= functional.avg_pool2d(counted, **options)
    # No window starts in the trailing padding.
    height, width = (-(-(n + low) // s) for n, low, s in zip(x.shape[2:], lows, options["stride"]))
    return y[..., :height, :width]


def test_pytorch_gives_the_values():
    for case in convir.cases("ttir", 8, only=f"valid {SMALL}"):
        assert_same(run_ops(case.source, case.inputs, in_pytorch), case)


def test_pytorch_refuses_the_invalid():
    for case in convir.cases("ttir", 7, only=f"invalid {SMALL}"):
        with pytest.raises((RuntimeError, AssertionError)):
            run_ops(case.source, case.inputs, in_pytorch)
