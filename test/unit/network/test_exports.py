"""Whole networks. `NAME.npz` has the inputs and the framework's outputs for each `NAME.*`."""

from pathlib import Path

import numpy as np
import pytest

import convir

FOLDER = Path(__file__).parents[2] / "cases" / "networks"
NETWORKS = sorted(path for path in FOLDER.iterdir() if path.suffix != ".npz")


def numbered(arrays, stem):
    return [arrays[f"{stem}{at}"] for at in range(sum(name.startswith(stem) for name in arrays))]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize("path", NETWORKS, ids=lambda path: path.name)
def test_a_network_gives_the_values_of_its_framework(path, engine):
    if path.suffix in (".onnx", ".tflite"):
        pytest.importorskip(path.suffix[1:])
    arrays = np.load(FOLDER / f"{path.name.partition('.')[0]}.npz")
    outputs = convir.compile(path, engine)(*numbered(arrays, "input"))
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    for output, expected in zip(outputs, numbered(arrays, "output"), strict=True):
        assert output.shape == expected.shape
        np.testing.assert_allclose(output, expected, rtol=0, atol=1e-4 * np.abs(expected).max())
