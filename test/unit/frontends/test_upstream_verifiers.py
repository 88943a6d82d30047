"""The shape rules of TOSA, linalg and StableHLO, on generated ops, against their own verifiers."""

from random import Random

import pytest
from support import upstream_ops as ops
from support.upstream_tools import IREE_OPT, MLIR_OPT, needs_iree, needs_mlir, refusals

import convir


def tosa(random):
    name, element = random.choice(ops.TOSA_OPS.split()), random.choice(["f32", "f16", "i8", "i16"])
    return ops.tosa_op(random, name, element)


def linalg(random):
    return ops.linalg_op(random, random.choice(ops.LINALG_OPS.split()), ("i8", "i8", "i32"))


def stablehlo(random):
    return random.choice([ops.stablehlo_convolution, ops.stablehlo_reduce_window])(random)


def reports(generated):
    found = convir.check("\n".join(f"module {{\n{op}\n}}" for op in generated)).ops
    assert len(found) == len(generated)
    return found


@pytest.mark.parametrize("generate", [tosa, linalg, stablehlo])
def test_valid_ops_pass_with_their_shape(generate):
    random = Random(1)
    generated = [generate(random) for _ in range(150)]
    for op, report in zip(generated, reports(generated)):
        assert (report.status, list(report.inferred)) == ("ok", op.result.shape), str(op)


@pytest.mark.parametrize("generate", [tosa, linalg, stablehlo])
def test_unknown_sizes_raise_no_alarm(generate):
    random = Random(2)
    generated = [ops.with_unknown_sizes(random, generate(random)) for _ in range(100)]
    for op, report in zip(generated, reports(generated)):
        assert not report.diagnostics, str(op)
        assert (report.status == "ok") == ("?" not in str(op)), str(op)


def tosa_overlooks(op, diagnostic):
    blind_axes = any(line.startswith(("batch", "channels")) for line in diagnostic.details)
    follows_the_result = (
        diagnostic.code == "bias-shape" and op.operands[2].shape == op.result.shape[-1:]
    )
    return diagnostic.code == "channels" or blind_axes or follows_the_result


def linalg_overlooks(op, diagnostic):
    negative = any(number < 0 for numbers in op.numbers.values() for number in numbers)
    return diagnostic.code == "result-too-small" or negative


def nothing(op, diagnostic):
    return False


@pytest.mark.parametrize(
    ("generate", "tool", "overlooked"),
    [
        pytest.param(tosa, MLIR_OPT, tosa_overlooks, marks=needs_mlir, id="tosa"),
        pytest.param(linalg, MLIR_OPT, linalg_overlooks, marks=needs_mlir, id="linalg"),
        pytest.param(stablehlo, IREE_OPT, nothing, marks=needs_iree, id="stablehlo"),
    ],
)
def test_we_refuse_what_the_verifier_refuses_and_only_its_known_gaps_besides(
    generate, tool, overlooked
):
    random = Random(3)
    generated = [generate(random) for _ in range(300)]
    generated[50:] = [ops.mutated(random, op) for op in generated[50:]]
    theirs = refusals(tool, list(map(str, generated)))
    assert not any(theirs[:50]) and sum(map(bool, theirs)) > 100
    for op, refusal, report in zip(generated, theirs, reports(generated)):
        if refusal:
            assert report.status == "error", f"{op}\n{refusal}"
        else:
            assert all(overlooked(op, found) for found in report.diagnostics), str(op)
