"""Convolutions and pools by their definitions, on N, spatial..., C. Shares no code with convir."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Axis:
    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    low: int = 0
    high: int = 0
    ceil: bool = False

    @property
    def reach(self):
        return (self.kernel - 1) * self.dilation

    @property
    def starts(self):
        """Where each window starts."""
        end = self.size + self.high - self.reach
        starts = list(range(-self.low, end, self.stride))
        if self.ceil and starts[-1] != end - 1 and starts[-1] + self.stride < self.size:
            starts.append(starts[-1] + self.stride)
        return starts

    def pad_as(self, mode):
        self.low = self.high = 0
        while mode == "SAME" and len(self.starts) * self.stride < self.size:
            self.high += 1
        self.low, self.high = self.high // 2, self.high - self.high // 2


def random_axes(random, rank, dilated=True, padded=True):
    axes = []
    for _ in range(rank):
        kernel, stride = (int(n) for n in random.integers(1, 4, 2))
        axis = Axis(0, kernel, stride, int(random.integers(1, 3)) if dilated else 1)
        axis.size = axis.reach + int(random.integers(1, 6))
        if padded:
            axis.low, axis.high = (int(n) for n in random.integers(0, kernel, 2))
        axes.append(axis)
    return axes


def taps(axes):
    """Each output position, filter position and input cell that meet."""
    starts = [axis.starts for axis in axes]
    for output in np.ndindex(*map(len, starts)):
        for tap in np.ndindex(*(axis.kernel for axis in axes)):
            cell = tuple(s[o] + k * a.dilation for s, o, k, a in zip(starts, output, tap, axes))
            if all(0 <= at < axis.size for at, axis in zip(cell, axes)):
                yield output, tap, cell


def ungrouped(weights, groups):
    """From kernel..., C/G, O to kernel..., C, O, with zeros between the groups."""
    *kernel, depth, outputs = weights.shape
    full = np.zeros((*kernel, depth * groups, outputs), weights.dtype)
    for output in range(outputs):
        first = output // (outputs // groups) * depth
        full[..., first : first + depth, output] = weights[..., output]
    return full


def convolve(x, weights, axes, groups=1):
    full = ungrouped(weights, groups)
    y = np.zeros((len(x), *(len(axis.starts) for axis in axes), full.shape[-1]), x.dtype)
    for output, tap, cell in taps(axes):
        y[:, *output] += x[:, *cell] @ full[tap]
    return y


def convolve_back(y, weights, axes, groups=1):
    """The transpose of `convolve`, from its result's shape to its input's."""
    full = ungrouped(weights, groups)
    x = np.zeros((len(y), *(axis.size for axis in axes), full.shape[-2]), y.dtype)
    for output, tap, cell in taps(axes):
        x[:, *cell] += y[:, *output] @ full[tap].T
    return x


def pool(x, axes, reduce):
    """`reduce` takes a window's real cells, stacked on a new first axis, and their positions."""
    windows = {}
    for output, _, cell in taps(axes):
        windows.setdefault(output, []).append(cell)
    pooled = [reduce(np.stack([x[:, *at] for at in cells]), cells) for cells in windows.values()]
    return np.stack(pooled, 1).reshape(len(x), *(len(axis.starts) for axis in axes), -1)


def maximum(values, _):
    return values.max(0)


def mean(values, _):
    return values.mean(0)


def argmax(x, axes):
    """The first maximum's position, counted through the spatial axes."""

    def first(values, cells):
        return np.ravel_multi_index(np.transpose(cells), x.shape[1:-1])[values.argmax(0)]

    return pool(x, axes, first)
