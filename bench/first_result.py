"""Times whole processes, from their start to a saved result: `convir run` with an empty cache and
with a warm one, beside a plain ONNX Runtime script.

python bench/first_result.py [FILE.onnx ...] [--write]

Without files it makes its own models. With --write, it updates docs/performance.md.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import onnx
from measuring import empty_cache, headline, publish, table
from models import MODELS, densenet121, one_layer

ROUNDS = 6

CONVIR = "from convir.cli.main import run_process; run_process()"
PEER = """
import sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
numpy.savez(sys.argv[3], *session.run(None, dict(numpy.load(sys.argv[2]))))
"""


def seconds(script, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    return time.perf_counter() - start


def save_inputs(path, file):
    """An open size is 1."""
    graph = onnx.load(path, load_external_data=False).graph
    weights, random = {tensor.name for tensor in graph.initializer}, np.random.default_rng(0)
    types = {own.name: own.type.tensor_type for own in graph.input if own.name not in weights}
    arrays = {
        name: random.standard_normal([size.dim_value or 1 for size in type_.shape.dim]).astype(
            onnx.helper.tensor_dtype_to_np_dtype(type_.elem_type)
        )
        for name, type_ in types.items()
    }
    np.savez(file, **arrays)


def race(path, folder):
    """The least seconds of the peer, of a cold run and of a warm one."""
    inputs, first, again, expected = (folder / f"{name}.npz" for name in ("in", "1", "2", "peer"))
    save_inputs(path, inputs)
    peer, cold, warm = [], [], []
    for _ in range(ROUNDS):
        with empty_cache():
            cold.append(seconds(CONVIR, "run", path, "--inputs", inputs, "-o", first))
            peer.append(seconds(PEER, path, inputs, expected))
            warm.append(seconds(CONVIR, "run", path, "--inputs", inputs, "-o", again))
    if first.read_bytes() != again.read_bytes():
        sys.exit(f"{path.stem}: the warm run's values differ from the cold one's")
    for own, right in zip(np.load(first).values(), np.load(expected).values(), strict=True):
        if not (error := np.abs(np.float64(own) - right).max()) <= 1e-3 * np.abs(right).max():
            print(f"{path.stem}: the values differ from the peer's by {error:.2g}", file=sys.stderr)
    return min(peer), min(cold), min(warm)


def made_models(folder):
    for name, make in {**MODELS, "DenseNet-121": densenet121, "One layer": one_layer}.items():
        onnx.save(make(), path := folder / f"{name}.onnx")
        yield path


def main():
    # An installed package has its bytecode, which a checkout gets from its first run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    given = [Path(word) for word in sys.argv[1:] if word != "--write"]
    with tempfile.TemporaryDirectory() as name:
        times = {path.stem: race(path, Path(name)) for path in given or made_models(Path(name))}
    rows = [
        [
            name,
            f"{peer:.2f}",
            f"{cold:.2f}",
            f"{cold / peer:.1f}",
            f"{warm:.2f}",
            f"{warm / peer:.2f}",
        ]
        for name, (peer, cold, warm) in times.items()
    ]
    peer, cold, warm = map(geometric_mean, zip(*times.values()))
    rows.append(["Geometric mean", "", "", f"**{cold / peer:.1f}**", "", f"**{warm / peer:.2f}**"])
    header = ["Model", "ONNX Runtime, s", "Cold, s", "Times as long", "Warm, s", "Times as long"]
    publish({"first result": table(header, rows)})
    ratios = f"{cold / peer:.1f} times as long as ONNX Runtime, and {warm / peer:.1f}"
    headline({"- To a first result, `convir run` takes": f" {ratios} with a warm cache."})


if __name__ == "__main__":
    main()
