"""The NEON kernels as Arm code under qemu-user, between guard pages. `make test-neon` runs these,
and the other tests of this folder that name an Arm target."""

import numpy as np
import pytest
from support import schedule_cases as cases
from support.emulated import Library
from support.graphs import module_of
from support.guarded import kernel_names, plan_of, run_guarded
from support.layer_cases import CASES
from support.schedule_cases import FAMILIES, Layer, build_case, random_layer

ELEMENTS = {
    "floats": cases.FLOATS,
    "bytes": cases.BYTES,
    "others": cases.OTHER_FLOATS + cases.OTHER_INTEGERS,
}
BYTES = (np.int8, np.int8, np.int32)


def check(layer, target, draw=cases.whole_numbers, **planning):
    module, inputs, expected = build_case(layer, draw)
    plan = plan_of(module, target, **planning)
    result = run_guarded(plan, inputs, target)
    if "winograd" in kernel_names(plan) and expected.dtype == np.float32:
        assert np.abs(result - expected).max() < 1e-5 * np.abs(expected).max()
    else:
        np.testing.assert_array_equal(result, expected, strict=True)
    return plan


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("elements", ELEMENTS)
@pytest.mark.parametrize("family", FAMILIES)
def test_random_layers(family, elements, seed, arm):
    layer = random_layer(family, ELEMENTS[elements], f"{arm} {elements} {seed}")
    check(layer, arm, winograd=family == "winograd")


@pytest.mark.parametrize(
    ("kernel", "layer"),
    [
        ("direct", Layer((9, 14), 20, 37, (1, 1))),
        ("direct", Layer((9, 14), 20, 37, (1, 1), dtypes=BYTES)),
        ("direct", Layer((3, 5), 4101, 20, (1, 1))),
        ("depthwise", Layer((9, 14), 1, 1, (3, 3), groups=37)),
        ("depthwise", Layer((9, 14), 1, 1, (3, 3), groups=37, dtypes=BYTES)),
        ("winograd", Layer((16, 16), 48, 40, (3, 3))),
    ],
)
def test_each_schedule(kernel, layer, arm):
    assert kernel in kernel_names(check(layer, arm, winograd=kernel == "winograd"))


@pytest.mark.parametrize("elements", ELEMENTS)
@pytest.mark.parametrize("family", FAMILIES[:-1])
def test_the_kernels_of_a_single_run(family, elements, arm):
    check(random_layer(family, ELEMENTS[elements], f"{arm} once"), arm, once=True)


@pytest.mark.parametrize("winograd", [False, True])
@pytest.mark.parametrize(("x", "dtype"), [(-128, np.int8), (127, np.int8), (255, np.uint8)])
def test_bytes_at_their_extremes(x, dtype, winograd, arm):
    values, dtypes = iter((x, -128)), (dtype, np.int8, np.int32)
    layer = Layer((12, 12), 112, 32, (3, 3), dtypes=dtypes, bias=False, epilogue=False)
    check(
        layer, arm, lambda _, *spec: np.full(spec[0], next(values, 0), spec[1]), winograd=winograd
    )


@pytest.mark.parametrize("arm", ["neon"], indirect=True)
@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize("name", CASES)
@np.errstate(all="ignore")
def test_every_other_op(name, once, arm):
    body, oracle, inputs = CASES[name]
    result = run_guarded(plan_of(module_of(body, inputs), arm, once=once), inputs, arm)
    expected = oracle(*inputs)
    if expected.dtype.kind in "iu":
        np.testing.assert_array_equal(result, expected, strict=True)
    else:
        np.testing.assert_allclose(result.astype(float), expected.astype(float), 1e-5, 1e-6)


def test_the_runner_stops_at_a_guard_page(arm, emulators):
    def store_at(index):
        path = emulators[arm].library(f"""define void @kernel(ptr %addresses) {{
            %buffer = load ptr, ptr %addresses
            %place = getelementptr i8, ptr %buffer, i64 {index}
            store i8 1, ptr %place
            ret void
        }}""")
        array = np.zeros(3, np.uint8)
        emulators[arm].call(Library(path, 0), [array], b"", (0, 1), b"", index > 0, [0])
        return array.tolist()

    assert store_at(2) == [0, 0, 1]
    for index in (3, -1):
        with pytest.raises(AssertionError, match="the runner ended with the status -11"):
            store_at(index)
