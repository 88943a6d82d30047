"""The pretrained microsoft/resnet-50, exported to ONNX: convir's logits against ONNX Runtime's.

Needs torch and transformers, and downloads 100 MB from Hugging Face. Exits 1 if they differ.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch

import convir

TOLERANCE = 1e-4
"""Of the largest logit."""


class Logits(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        # transformers imports a package `kernels`, which the script beside this one would hide.
        sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
        from transformers import AutoModelForImageClassification

        self.network = AutoModelForImageClassification.from_pretrained(name)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.network(image).logits


def smooth_images(count: int) -> np.ndarray:
    """Seeded, and unlike white noise they have structure for the filters to answer to."""
    coarse = torch.randn(count, 3, 14, 14, generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.interpolate(coarse, 224, mode="bicubic").numpy()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="microsoft/resnet-50", help="a name or a folder")
    parser.add_argument("--engine", default="native", choices=("native", "interpreter"))
    parser.add_argument("--images", type=int, default=8)
    args = parser.parse_args()
    images = smooth_images(args.images)[:, None]

    with tempfile.TemporaryDirectory() as folder:
        path, example = Path(folder) / "model.onnx", (torch.from_numpy(images[0]),)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                Logits(args.model).eval(), example, path, input_names=["image"], dynamo=False
            )
        print(convir.check(path))
        session = onnxruntime.InferenceSession(path)
        kernels = {"direct sums": convir.compile(path, args.engine, winograd=False)}
        if args.engine == "native":
            kernels["Winograd allowed"] = convir.compile(path)

    expected = np.concatenate([session.run(None, {"image": image})[0] for image in images])
    worst = 0.0
    for label, kernel in kernels.items():
        found = np.concatenate([kernel(image) for image in images])
        error = float((np.abs(found - expected).max(1) / np.abs(expected).max(1)).max())
        same = int((found.argsort()[:, -5:] == expected.argsort()[:, -5:]).all(1).sum())
        print(
            f"{label}: largest error {error:.1e} of the largest logit; "
            f"the same five best classes for {same} of {len(images)} images"
        )
        worst = max(worst, error) if np.isfinite(error) else np.inf
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    raise SystemExit(main())
