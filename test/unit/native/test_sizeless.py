"""The kernels that layers of any size share in a single run, between guard pages."""

import numpy as np
import pytest
from hypothesis import given, settings
from support import schedule_cases as cases
from support.convolutions import convolutions
from support.graphs import module_of, sample
from support.guarded import kernel_names, plan_of, run_guarded
from support.layer_cases import CASES
from support.schedule_cases import FAMILIES, Layer, build_case, random_layer
from xdsl.context import Context
from xdsl.parser import Parser

from convir.dialect import builders as build
from convir.dialect.text.context import with_dialects
from convir.native.objects import little_used
from convir.native.target import TARGETS
from convir.tools.run import compile as driver
from convir.tools.run.options import Options

TYPES = [cases.FLOATS, cases.BYTES, cases.FLOATS, cases.OTHER_FLOATS + cases.OTHER_INTEGERS]


@pytest.fixture(autouse=True)
def one_cache(cache_folder, tmp_path_factory, monkeypatch):
    """So a kernel that one test compiled serves the sizes of the next."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "sizeless"))


def run_once(module, inputs, target="avx2", hasty=True):
    plan = plan_of(module, target, once=True)
    return run_guarded(plan, inputs, target, once=hasty), kernel_names(plan)


def real_numbers(generator, shape, dtype):
    return generator.standard_normal(shape).astype(dtype)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["dense", "pointwise", "grouped", "depthwise", "transposed"])
def test_random_layers(family, seed):
    target = list(TARGETS)[(seed + len(family)) % len(TARGETS)]
    module, inputs, expected = build_case(random_layer(family, TYPES[seed % 4], f"once {seed}"))
    result, _ = run_once(module, inputs, target, hasty=(seed + len(family)) % 3 == 0)
    np.testing.assert_array_equal(result, expected, strict=True)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(convolutions(most_size=12, most_channels=10))
def test_any_convolution(case):
    inputs, expected = case.arrays()
    module = Parser(with_dialects(Context()), case.text()).parse_module()
    np.testing.assert_array_equal(run_once(module, inputs)[0], expected, strict=True)


@pytest.mark.parametrize("family", FAMILIES[:-1])
def test_the_bits_are_those_of_the_layers_own_kernel(family):
    layer = random_layer(family, cases.FLOATS, "bits 1")
    module, inputs, _ = build_case(layer, real_numbers)
    own = run_guarded(plan_of(module, "avx2"), inputs, "avx2")
    for hasty in (False, True):
        assert run_once(module, inputs, hasty=hasty)[0].tobytes() == own.tobytes()


def test_a_sum_that_llvm_may_reorder_has_the_same_bits_in_haste():
    rows, ones = sample((2, 1, 5000)), np.ones((2, 5000, 1), np.float32)
    rows[..., :2] = 1e30, -1e30
    inputs = [rows, ones]
    (own, names), (hasty, _) = (
        run_once(module_of(build.matmul, inputs), inputs, hasty=each) for each in (False, True)
    )
    assert names == {"loops"} and hasty.tobytes() == own.tobytes()


def test_only_kernels_that_have_much_to_do_are_optimised():
    small, large = (np.empty(size, np.float32) for size in (1000, 10**8))
    plans = [plan_of(module_of(build.relu, [x]), "avx2", once=True) for x in (small, large)]
    (brief,), (long,) = (plan.launches for plan in plans)
    assert little_used([brief]) == {brief.kernel}
    assert not little_used([long]) and not little_used([brief] * 10**5)


def test_layers_of_any_size_share_their_kernels():
    layers = [
        Layer((9, 9), 32, 64, (3, 3)),
        Layer((14, 5), 48, 40, (1, 1)),
        Layer((30,), 7, 33, (5,), groups=2, layout="NWC", filter_layout="OIW"),
    ]
    plans = [plan_of(build_case(each)[0], "avx512", once=True) for each in layers]
    kernels = [{launch.kernel for launch in plan.launches} for plan in plans]
    assert kernels[0] == kernels[1] == kernels[2]
    assert kernel_names(plans[0]) == {"indirect", "map"}


def test_they_give_the_same_values_while_they_watch_for_ctrl_c(monkeypatch):
    monkeypatch.setattr("convir.native.engine.are_brief", lambda _: False)
    module, inputs, expected = build_case(Layer((7, 9), 5, 20, (3, 3)))
    np.testing.assert_array_equal(run_once(module, inputs)[0], expected, strict=True)


def test_a_heavy_layer_is_worth_its_own_kernel():
    x, w = np.empty((1, 256, 256, 512), np.float32), np.empty((6, 512, 3, 3), np.float32)
    module = module_of(lambda x, w: build.conv2d(x, w, layout="NHWC", filter_layout="OIHW"), [x, w])
    assert "direct" in kernel_names(plan_of(module, "avx512", once=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize(
    ("shapes", "body", "oracle"),
    [
        ([(3, 5, 37), (37,)], build.add, np.add),
        ([(2, 1, 4, 1, 3, 17), (1, 3, 1, 2, 1, 1)], build.mul, np.multiply),
        ([(8197,), ()], build.sub, np.subtract),
        ([(), ()], build.add, np.add),
        ([(1500, 3), (1500, 1)], build.mul, np.multiply),
        ([(2, 19, 7)], lambda x: build.transpose(x, (2, 0, 1)), lambda x: x.transpose(2, 0, 1)),
        (
            [(3, 2, 20), (3, 1, 20), (3, 4, 20)],
            lambda *parts: build.concat(parts, 1),
            lambda *parts: np.concatenate(parts, 1),
        ),
        (
            [(5, 1, 40)],
            lambda x: build.slice(x, np.s_[::-2, :: 2**62, 3:]),
            lambda x: x[::-2, :, 3:],
        ),
    ],
)
def test_maps(shapes, body, oracle, dtype):
    inputs = [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    result, names = run_once(module_of(body, inputs), inputs)
    np.testing.assert_array_equal(result, oracle(*inputs), strict=True)
    assert names == {"map"}


def test_a_concat_with_a_constant_part_is_filled_in_every_call():
    x, part = sample((2, 9)), sample((1, 9), seed=1)
    module = module_of(lambda x: build.relu(build.concat([build.constant(part), x], 0)), [x])
    assert not plan_of(module, "avx2", once=True).setup


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_every_op_gives_the_bits_of_its_loop_nest(name):
    body, _, arrays = CASES[name]
    arrays, results = [np.array(array, order="C") for array in arrays], []
    for once in (False, True):
        built = driver.build(module_of(body, arrays), Options(target="sse2", once=once))
        results.append([np.zeros(*spec) for spec in built.outputs])
        built.run(arrays, results[-1])
    np.testing.assert_equal(*results)
