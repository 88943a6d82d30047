"""The largest error of each transcendental function of f32 against f64, in ulps.

python bench/functions.py [STEP]     on every STEP-th f32, by default every 257th
"""

import sys
from pathlib import Path

import numpy as np
import torch

import convir

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.functions import FUNCTIONS, ulps
from support.graphs import module_of

PIECE = 1 << 16


def main(step=257):
    torch.set_num_threads(1)
    for name, (body, _, bound) in FUNCTIONS.items():
        module = module_of(body, [np.empty(PIECE, np.float32)])
        kernels = {each: convir.compile(module, target=each) for each in ("host", "sse2")}
        worst = dict.fromkeys(kernels, 0.0)
        for first in range(0, 1 << 32, PIECE * step):
            x = (first + step * np.arange(PIECE)).astype(np.uint32).view(np.float32)
            exact = getattr(torch, name)(torch.from_numpy(x).double()).numpy()
            for target, kernel in kernels.items():
                worst[target] = max(worst[target], ulps(kernel(x), exact).max())
        print(name, *(f"{key} {error:.2f}" for key, error in worst.items()), f"stated {bound}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
