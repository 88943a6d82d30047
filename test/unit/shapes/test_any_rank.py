"""The shape functions of any rank, against PyTorch and JAX."""

import random

import numpy as np
import pytest

import convir


def drawn(count):
    """A rank, its letters, and a function that draws a value for each axis."""
    rng = random.Random(0)
    for _ in range(count):
        rank = rng.randint(1, 3)
        yield (
            rank,
            "DHW"[-rank:],
            lambda low, high, n=rank: [rng.randint(low, high) for _ in range(n)],
        )


def outcome(call, error, *arguments, **options):
    try:
        result = call(*arguments, **options)
    except error:
        return None
    return tuple(getattr(result, "shape", result))


@pytest.mark.parametrize("transposed", [False, True])
def test_convolutions_are_pytorchs(transposed):
    torch = pytest.importorskip("torch")
    refused = 0
    for rank, axes, draw in drawn(200):
        (groups,), sides = draw(1, 2, 1), draw(0, 2)
        input_ = (2, 4, *draw(1, 7))
        filter_ = (4, 3, *draw(1, 3)) if transposed else (6, 4 // groups, *draw(1, 3))
        strides, dilations = draw(1, 3), draw(1, 2)
        extra = {"output_padding": draw(0, 1)} if transposed else {}
        theirs = outcome(
            getattr(torch.nn.functional, f"conv{'_transpose' * transposed}{rank}d"),
            RuntimeError,
            *(torch.zeros(input_), torch.zeros(filter_)),
            **{"stride": strides, "dilation": dilations, "padding": sides, "groups": groups},
            **extra,
        )
        ours = outcome(
            convir.conv_transpose_shape if transposed else convir.conv_shape,
            convir.ShapeError,
            *(input_, filter_),
            layout=f"NC{axes}",
            filter_layout=("IO" if transposed else "OI") + axes,
            padding=[[side, side] for side in sides],
            **{"strides": strides, "dilations": dilations, "groups": groups},
            **extra,
        )
        assert ours == (None if theirs is None or 0 in theirs else theirs)
        refused += ours is None
    assert 0 < refused < 100


@pytest.mark.parametrize("ceil_mode", [False, True])
def test_pools_are_pytorchs(ceil_mode):
    torch = pytest.importorskip("torch")
    for rank, axes, draw in drawn(200):
        batch = draw(2, 2, draw(0, 1, 1)[0])
        input_, kernel = (*batch, 3, *draw(1, 9)), draw(1, 4)
        strides, dilations = draw(1, 3), draw(1, 2)
        sides = [min(side, size // 2) for side, size in zip(draw(0, 2), kernel)]
        pool = getattr(torch.nn.functional, f"max_pool{rank}d")
        arguments = torch.zeros(input_), kernel, strides, sides, dilations, ceil_mode
        assert outcome(pool, RuntimeError, *arguments) == outcome(
            convir.pool_shape,
            convir.ShapeError,
            input_,
            kernel=kernel,
            layout="N" * len(batch) + "C" + axes,
            padding=[[side, side] for side in sides],
            **{"strides": strides, "dilations": dilations, "ceil_mode": ceil_mode},
        )


@pytest.mark.parametrize("rank", [1, 3, 4])
@pytest.mark.parametrize("padding", ["SAME", "SAME_LOWER", "VALID", "uneven"])
def test_padding_is_jaxs(rank, padding):
    jax = pytest.importorskip("jax")
    input_, filter_ = (2, 3, *range(7, 7 + rank)), (4, 3, *range(2, 2 + rank))
    strides, axes = (2, 3, 1, 2)[:rank], ",".join(map(str, range(rank)))
    padding = [(at, 2) for at in range(rank)] if padding == "uneven" else padding
    theirs = jax.eval_shape(
        lambda x, w: jax.lax.conv_general_dilated(x, w, strides, padding),
        *(np.zeros(shape, np.float32) for shape in (input_, filter_)),
    )
    layouts = {"layout": f"N,C,{axes}", "filter_layout": f"O,I,{axes}"}
    ours = convir.conv_shape(input_, filter_, strides=strides, padding=padding, **layouts)
    assert ours == theirs.shape


def test_unknown_sizes_blocks_and_arrays():
    padding = np.array([[0, 1], [2, 0]])
    shape = convir.pool_shape((None, 2, 7, None, 4), 2, layout="NCHW4c", strides=2, padding=padding)
    assert shape == (None, 2, 4, None, 4)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"padding": (1, 2)}, "attribute-value"),
        ({"padding": [[1, 2, 3]]}, "attribute-value"),
        ({"padding": [[1, 1], [1, 1]]}, "attribute-length"),
        ({"padding": convir.Padding(1)}, "attribute-length"),
        ({"strides": (1, 1)}, "attribute-length"),
        ({"filter_layout": "OIHW"}, "layout"),
        ({"layout": "NW"}, "layout"),
        ({"layout": None}, "layout"),
        ({"layout": "CW"}, "rank"),
        ({"groups": 3}, "channels"),
    ],
)
def test_a_refusal_has_a_code(options, code):
    with pytest.raises(convir.ShapeError) as raised:
        convir.conv_shape(
            (1, 3, 8), (6, 3, 3), **{"layout": "NCW", "filter_layout": "OIW"} | options
        )
    assert raised.value.code == code
