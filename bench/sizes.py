"""Seconds of CPU that `convir sizes` takes, start-up included: the least of some runs.

Usage: python bench/sizes.py [--runs N] [FILE ...]
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from measuring import BUILD, table
from models import resnet50
from support.skip_networks import as_onnx, as_torch_mlir


def unet(pools):
    steps, skips = [("input", (), ())], []

    def add(kind, settings=(), *others):
        steps.append((kind, (len(steps) - 1, *others), settings))

    def block():
        for _ in range(2):
            add("conv", ((1, 1), 3, 1))

    for _ in range(pools):
        block()
        skips.append(len(steps) - 1)
        add("pool", ((2, 2), 2, 0))
    for skip in reversed(skips):
        block()
        add("up", ((2, 2), 2, 0))
        add("concat", (), skip)
    block()
    return steps


def written():
    resnet = resnet50()
    for value, axes in ((resnet.graph.input[0], (0, 2, 3)), (resnet.graph.output[0], (0,))):
        for axis in axes:
            value.type.tensor_type.shape.dim[axis].dim_param = "nchw"[axis]
    BUILD.mkdir(parents=True, exist_ok=True)
    for name, data in (
        ("resnet50_dynamic.onnx", resnet.SerializeToString()),
        ("unet_dynamic.onnx", as_onnx(unet(5)).SerializeToString()),
        ("unet_dynamic_torch.mlir", as_torch_mlir(unet(5)).encode()),
    ):
        (BUILD / name).write_bytes(data)
        yield BUILD / name


def seconds(path):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "convir", "sizes", path], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: a ResNet-50 and two U-Nets")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    rows = [
        (path.name, f"{min(seconds(path) for _ in range(arguments.runs)):.2f}")
        for path in arguments.files or written()
    ]
    print(table(("File", "Seconds"), rows))


if __name__ == "__main__":
    main()
