"""Writes the files of a device that runs layer.mlir, rightly and wrongly, under a given prefix."""

import sys

import numpy as np

x = np.arange(1, 17, dtype=np.float32).reshape(1, 4, 4, 1)
w = np.float32([[1, 2], [3, 5]]).reshape(1, 2, 2, 1)


def convolved(top):
    padded = np.pad(x[0, ..., 0], [(top, 1 - top), (0, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 2))
    return (windows * w[0, ..., 0]).sum((2, 3)).reshape(x.shape)


border = convolved(0)
border[:, -1] += 0.5
files = {
    "right": {"output0": convolved(0)},
    "swapped": {"sum": convolved(1), "output0": convolved(1), "typo": x},
    "border": {"output0": border},
    "short": {"output0": convolved(0)[:, 1:]},
    "unnamed": {"arr_0": border},
}
for name, arrays in files.items():
    np.savez(f"{sys.argv[1]}.{name}.npz", input0=x, input1=w, **arrays)
