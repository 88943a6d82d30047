"""What JAX writes around a network's convolutions, against JAX itself."""

from functools import partial

import numpy as np
import pytest
from support.upstream_tools import ENGINES, assert_engines_give, function

import convir
from convir.cli.main import main

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

DATA = np.random.default_rng(0).normal(size=(2, 5, 4, 3)).astype(np.float32)
STARTS = np.int32([[[1, -2], [9, 1], [1, 1]], [[0, 3], [2, 0], [2, 0]]])
EDGES = np.float32([0, -0.0, 0.5, -0.5, 1.5, -2.5, 1e-20, 7, -89, np.inf, -np.inf, np.nan])


def assert_as_jax(program, *arrays, atol=0.0):
    lowered = jax.jit(program, keep_unused=True).lower(*arrays)
    expected = lowered.compile({"xla_backend_optimization_level": 0})(*arrays)
    actual = convir.compile(lowered.as_text(), "interpreter")(*arrays)
    for at, (own, right) in enumerate(zip(actual, jax.tree.leaves(expected), strict=True)):
        assert own.shape == right.shape, at
        np.testing.assert_allclose(own, right, 1e-5, atol, err_msg=str(at))


@pytest.mark.slow
def test_gather_and_scatter():
    def program(x, starts):
        results = []
        for numbers, sizes, indices in [
            (((0, 3, 4), (2,), (2, 1)), (1, 2, 1, 3), starts),
            (((1, 3), (1,), (1, 2), (0,), (0,)), (1, 1, 2, 2), starts),
            (((2,), (1, 2), (2, 1), (0,), (1,)), (1, 1, 1, 3), starts.transpose(1, 0, 2)),
        ]:
            gather = lax.GatherDimensionNumbers(*numbers)
            parts = lax.gather(x, indices, gather, sizes, mode="clip")
            scatter = lax.ScatterDimensionNumbers(*numbers)
            results += [parts, lax.scatter_add(x, indices, parts, scatter, mode="clip")]
        rows, first = starts[0, :, 0], starts[0, 0]
        return [
            *results,
            x.at[:, rows].multiply(x[:, :3]),
            x.at[:, rows, 1].max(0.5),
            x.at[..., :2].set(x[..., 1:]),
            lax.dynamic_slice(x, (0, first[0], 9, first[1]), (2, 3, 2, 1)),
            lax.dynamic_update_slice(x, x[:, :2, :3] * 2, (0, first[0], 9, 0)),
        ]

    assert_as_jax(program, DATA, STARTS, atol=1e-6)


@pytest.mark.slow
def test_ranks_with_ties_and_nan():
    def program(x, edges):
        ties = jnp.round(x)
        ranks = ties.argmax(1), ties.argmin(-1), edges.argmax(), jnp.argsort(ties, 2)
        return *ranks, jnp.argsort(edges), lax.top_k(ties + 0.5, 2), x.prod(1), (x > 1).any(1)

    assert_as_jax(program, DATA, EDGES)


def test_functions_at_their_edges():
    def program(x, n):
        unary = lax.sinh, lax.cosh, lax.tan, lax.atan, lax.cbrt, lax.round, lax.is_finite, lax.sign
        unary += (
            lax.erf_inv,
            *(
                partial(lax.reduce_precision, exponent_bits=8, mantissa_bits=bits)
                for bits in (7, 23)
            ),
        )
        pairs = [own(*jnp.meshgrid(x, x)) for own in (lax.atan2, partial(_small, lax.rem))]
        bits = ~n, lax.rem(n, 3), lax.shift_right_arithmetic(n.astype("uint32"), jnp.uint32(3))
        return [own(x) for own in unary], pairs, bits, lax.bitcast_convert_type(n, "float32")

    assert_as_jax(program, EDGES, EDGES.view(np.int32) | np.int32(1))


def _small(remainder, x, y):
    return remainder(x, jnp.where(abs(y) < 0.1, 0, y))


@pytest.mark.slow
def test_counted_loops_and_dropout(tmp_path):
    def program(x, seed):
        kept = jax.random.bernoulli(jax.random.key(seed), 0.5, (70, 60))
        return kept, lax.scan(lambda total, row: (jnp.tanh(total + row), total), x[0], x)

    assert_as_jax(program, DATA, np.int32(7), atol=1e-6)
    (model := tmp_path / "model.mlir").write_text(jax.jit(program).lower(DATA, 7).as_text())
    assert main(["run", str(model), "--all", "-o", str(tmp_path / "all.npz")]) == 0


def test_a_loop_on_data_is_refused():
    text = jax.jit(partial(lax.while_loop, lambda x: x < 9, lambda x: x * 2)).lower(1.0).as_text()
    with pytest.raises(convir.UnsupportedError, match="turns depends on data"):
        convir.compile(text, "interpreter")


def test_the_three_batch_norms():
    def normalized(x, scale, offset):
        return (x - x.mean((0, 1, 2))) / jnp.sqrt(x.var((0, 1, 2)) + 0.25) * scale + offset

    def both(x, scale, offset):
        result, backward = jax.vjp(normalized, x, scale, offset)
        return result, backward(x * x)

    scale, offset = np.float32([1, -2, 3]), np.float32([4, 5, 6])
    result, gradients = jax.jit(both)(DATA, scale, offset)
    whole, vector = "tensor<2x5x4x3xf32>", "tensor<3xf32>"
    settings = "{epsilon = 0.25 : f32, feature_index = 3 : i64}"
    three = f"{whole}, {vector}, {vector}"
    text = f"""func.func @main(%x: {whole}, %s: {vector}, %o: {vector})
        -> ({whole}, {whole}, {three}) {{
      %t:3 = "stablehlo.batch_norm_training"(%x, %s, %o) {settings} : ({three}) -> ({three})
      %i = "stablehlo.batch_norm_inference"(%x, %s, %o, %t#1, %t#2) {settings}
        : ({three}, {vector}, {vector}) -> {whole}
      %d = stablehlo.multiply %x, %x : {whole}
      %g:3 = "stablehlo.batch_norm_grad"(%x, %s, %t#1, %t#2, %d) {settings}
        : ({three}, {vector}, {whole}) -> ({three})
      return %t#0, %i, %g#0, %g#1, %g#2 : {whole}, {whole}, {three}
    }}"""
    actual = convir.compile(text, "interpreter")(DATA, scale, offset)
    for own, right in zip(actual, (result, result, *gradients), strict=True):
        np.testing.assert_allclose(own, right, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("stablehlo.dot(%x0; %x1) -> 2xf32", np.dot),
        ("stablehlo.dot(%x1; %x1) -> f32", lambda x, y: y @ y),
        ("chlo.broadcast_subtract(%x0; %x1) -> 2x3xf32", np.subtract),
        ("chlo.broadcast_atan2(%x0; %x1) -> 2x3xf32", np.arctan2),
        ('chlo.broadcast_compare(%x0; %x1) {comparison_direction = "LT"} -> 2x3xi1', np.less),
        ('stablehlo.custom_call(%x1) {call_target_name = "Sharding"} -> 3xf32', lambda x, y: y),
        ("chlo.constant_like(%x1) {value = 2.0 : f32} -> 3xf32", lambda x, y: [2] * 3),
        ("mhlo.broadcast(%x1) {broadcast_sizes = array<i64: 2>} -> 2x3xf32", lambda x, y: [y, y]),
    ],
    ids=range(8),
)
def test_ops_of_other_producers(step, expected):
    arrays = DATA[0, 0, :2], DATA[1, 0, 0]
    text = function("2x3xf32 3xf32", step)
    assert_engines_give(expected(*arrays), text, arrays, 1e-6, ENGINES[:1])


def test_a_composite_runs_its_decomposition():
    halved = lax.composite(lambda x: x / 2, "acme.halved")
    assert_as_jax(lambda x: (halved(x), x), DATA)
