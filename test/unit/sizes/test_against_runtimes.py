"""`convir sizes` and `--input-shape`, against the runtimes on every size in a range."""

import json
import os
import random
from functools import reduce

import pytest

import convir
from convir.cli.main import main

np = pytest.importorskip("numpy")
onnx = pytest.importorskip("onnx")

from support import skip_networks  # noqa: E402

SEEDS = range(int(os.environ.get("CONVIR_SIZES_NETWORKS", 4)))
SIZES = range(1, 81)


def rules_of(path, capsys):
    status = main(["sizes", str(path), "--format", "json"])
    axes = json.loads(capsys.readouterr().out)["axes"]
    assert status == (0 if axes[0]["remainders"] else 1)
    return axes


def allows(rule, size):
    is_within = rule["least"] <= size <= rule.get("most", size)
    is_regular = is_within and size % rule["period"] in rule["remainders"]
    return is_regular or size in rule.get("also", ())


def fits(pool, data, result):
    given = {own.name: onnx.helper.get_attribute_value(own) for own in pool.attribute}
    padded = min(data.shape[2:]) + 2 * given["pads"][0]
    return result.size > 0 and bool(given["ceil_mode"] or padded >= given["kernel_shape"][0])


def assert_as_the_runtime(source, path, runs, capsys):
    height, width = rules = rules_of(path, capsys)
    if not height["remainders"]:
        assert not any(runs(h, w) for h in range(30, 48) for w in range(30, 48))
        return
    for rule in rules:
        period, remainders = rule["period"], set(rule["remainders"])
        assert "assumes" not in rule
        assert not any(
            {(n + by) % period for n in remainders} == remainders for by in range(1, period)
        )
    rng = random.Random(0)
    pairs = [(size, width["least"]) for size in SIZES] + [(height["least"], n) for n in SIZES]
    for h, w in pairs + [(rng.randint(1, 300), rng.randint(1, 300)) for _ in range(20)]:
        assert (allows(height, h) and allows(width, w)) == runs(h, w), (h, w, rules)
    for h, w in rng.sample(pairs, 12):
        assert convir.check(source, input_shapes={"input0": (1, 1, h, w)}).ok == runs(h, w), (h, w)


@pytest.mark.parametrize("seed", SEEDS)
def test_onnx_runtime_takes_the_same_sizes(seed, tmp_path, capsys):
    runtime = pytest.importorskip("onnxruntime")
    model = skip_networks.as_onnx(skip_networks.network(random.Random(seed)))
    onnx.save(model, path := tmp_path / "model.onnx")
    # It lets a pool be longer than its padded input, unlike the specification and PyTorch.
    whole = onnx.load(path)
    pools = [node for node in model.graph.node if node.op_type == "MaxPool"]
    names = [name for pool in pools for name in (pool.input[0], pool.output[0])]
    whole.graph.output.extend(
        map(onnx.helper.make_empty_tensor_value_info, sorted({*names} - {"x"}))
    )
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = runtime.InferenceSession(whole.SerializeToString(), options)

    def runs(h, w):
        values = {"x": np.zeros((1, 1, h, w), "f")}
        try:
            values |= zip([own.name for own in session.get_outputs()], session.run(None, values))
        except Exception:
            return False
        return all(
            fits(pool, *(values[own[0]] for own in (pool.input, pool.output))) for pool in pools
        )

    assert_as_the_runtime(model, path, runs, capsys)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_pytorch_takes_the_same_sizes(seed, tmp_path, capsys):
    torch = pytest.importorskip("torch")
    steps = skip_networks.network(random.Random(1000 + seed))
    (path := tmp_path / "model.mlir").write_text(skip_networks.as_torch_mlir(steps))

    def call(name, *operands):
        operands = operands[:2] if name == "add.Tensor" else operands  # Its alpha is a keyword.
        return reduce(getattr, name.split("."), torch.ops.aten)(*operands)

    def runs(h, w):
        try:
            return bool(skip_networks.in_aten(steps, torch.zeros(1, 1, h, w), call).numel())
        except RuntimeError:
            return False

    assert_as_the_runtime(path, path, runs, capsys)
