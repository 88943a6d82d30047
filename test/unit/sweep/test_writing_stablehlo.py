"""StableHLO's cases, against its verifier in iree-opt, and XLA."""

import pytest
from support.swept import assert_outputs
from support.upstream_tools import IREE_OPT, needs_iree, refusals

import convir


@needs_iree
def test_iree_refuses_just_the_invalid_cases():
    cases = convir.cases("stablehlo", 12, seed=3) + convir.cases("stablehlo", 7, only="invalid")
    for case, error in zip(cases, refusals(IREE_OPT, [case.source for case in cases])):
        assert (error is None) == (case.recipe.flaw is None), (case.name, error)


@pytest.mark.slow
def test_values_are_those_of_xla():
    jax = pytest.importorskip("jax")
    from jax.extend.backend import get_backend, get_compile_options

    backend = get_backend("cpu")
    options = get_compile_options(1, 1, env_options_overrides={"xla_backend_optimization_level": 0})
    # XLA takes neither dynamic sizes nor quantised types.
    for case in convir.cases("stablehlo", 10, seed=3, only="valid static input-zero-point=no"):
        with jax.enable_x64():
            program = backend.compile_and_load(case.source, backend.devices()[:1], options)
            (actual,) = program.execute([jax.device_put(array) for array in case.inputs])
        assert_outputs(case, actual)
