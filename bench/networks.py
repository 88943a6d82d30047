"""Times whole models beside ONNX Runtime, OpenVINO, ncnn and MNN, after checking their values.

With --write, it updates docs/performance.md and the README's figures for the parts that ran.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from math import prod
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import models
import numpy as np
import onnx
from engines import ENGINES, PACKAGES
from measuring import empty_cache, headline, publish, race, table

import convir
from convir.native.peak import Peak
from convir.native.target import find_target, host_cpu

PARTS = {
    "networks": models.MODELS,
    "stacks": {f"{size}x{size}": partial(models.stack, size) for size in (56, 28, 14, 7)},
    "int8": {name: models.MODELS[name] for name in ("ResNet-18", "MobileNetV2")},
    "costs": {name: models.MODELS[name] for name in ("ResNet-50", "MobileNetV2")},
}
REFERENCE = "ONNX Runtime"
OWN_ERROR, PEERS_ERROR, INT8_ERROR = 1e-4, 1e-2, 0.04
"""Of the largest value. MNN's Winograd errs by 1e-3, and to leave it out would flatter convir.
In int8, a tie that is rounded the other way spreads to later layers."""
TURN_SECONDS = 0.04
SETTLE_SECONDS = 0.06
"""Longer than any engine's workers spin."""


class Result(NamedTuple):
    name: str
    threads: int
    micros: dict
    """For "convir", and each engine that gave the right values."""
    flops: int
    peak: float

    @property
    def ratio(self):
        return min(self.micros.get(name, np.inf) for name in ENGINES) / self.micros["convir"]


def seeded_inputs(model):
    """Fixes the open sizes in the model too: the first is 1, and any other 224."""
    weights, random = {tensor.name for tensor in model.graph.initializer}, np.random.default_rng(0)
    inputs = {}
    for value in (value for value in model.graph.input if value.name not in weights):
        type_ = value.type.tensor_type
        for axis, size in enumerate(type_.shape.dim):
            size.dim_value = size.dim_value or (224 if axis else 1)
        array = random.standard_normal([size.dim_value for size in type_.shape.dim])
        inputs[value.name] = array.astype(onnx.helper.tensor_dtype_to_np_dtype(type_.elem_type))
    return inputs


def flops(model):
    """Two for each multiply-add of the plain algorithm, with padding; 0 if a size is unknown."""
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        shapes[value.name] = [size.dim_value for size in value.type.tensor_type.shape.dim]
    counts = []
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            x, w, y = (shapes.get(name) or [0, 0] for name in (*node.input[:2], node.output[0]))
            each = {"Gemm": y[0] and prod(x) // y[0], "MatMul": x[-1]}.get(
                node.op_type, prod(w[1:])
            )
            counts.append(2 * each * prod(x if node.op_type == "ConvTranspose" else y))
    return sum(counts) * all(counts)


def quantise(path, inputs):
    """To QDQ. With `reduce_range` the weights have 7 bits, so that no engine's sums saturate."""
    from onnxruntime import quantization

    class Calibration(quantization.CalibrationDataReader):
        get_next = partial(next, iter([inputs]), None)

    quantization.quantize_static(
        path,
        result := path.with_stem("int8"),
        Calibration(),
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    return result


def error(results, expected):
    pairs = zip(results, expected, strict=True)
    gaps = ((np.float64(own).reshape(right.shape) - right, right) for own, right in pairs)
    return np.max([np.abs(gap).max() / (np.abs(right).max() or 1) for gap, right in gaps])


def checked_calls(name, path, inputs, threads, is_int8):
    """Quantised models are run only by ONNX Runtime; the others would need their own quantisers."""
    kernel = convir.compile(path, threads=threads)
    calls = {"convir": partial(kernel, *inputs.values())}
    calls[REFERENCE] = ENGINES[REFERENCE](path, inputs, threads)
    results, expected = calls["convir"](), calls[REFERENCE]()
    own = error(results if isinstance(results, tuple) else [results], expected)
    if not own <= (INT8_ERROR if is_int8 else OWN_ERROR):
        sys.exit(f"{name}: convir differs from {REFERENCE} by {own:.1e} of the largest value")
    for engine in () if is_int8 else [engine for engine in ENGINES if engine != REFERENCE]:
        try:
            call = ENGINES[engine](path, inputs, threads)
            if not (own := error(call(), expected)) <= PEERS_ERROR:
                raise ValueError(f"its values differ by {own:.1e} of the largest")
            calls[engine] = call
        except Exception as reason:  # MNN raises no narrower kind.
            print(f"{name}: {engine} is left out: {reason}", file=sys.stderr)
    return calls


def measure(name, make, quantises, thread_counts, rounds):
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The engines print remarks.
    model = make()
    inputs, results = seeded_inputs(model), []
    is_int8 = quantises or any(node.op_type == "QuantizeLinear" for node in model.graph.node)
    work = flops(model)
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "model.onnx"))
        path = quantise(path, inputs) if quantises else path
        for threads in thread_counts:
            calls, peak = checked_calls(name, path, inputs, threads, is_int8), Peak(threads)
            settle = SETTLE_SECONDS * (threads > 1)
            time.sleep(settle)
            before = peak.measure()
            micros = race(calls, rounds, TURN_SECONDS, settle)
            time.sleep(settle)
            results.append(Result(name, threads, micros, work, max(before, peak.measure())))
            print(f"{name}, threads={threads}: {results[-1].ratio:.2f}", file=sys.stderr)
    return results


def speed_table(results):
    names = [name for name in ("convir", *ENGINES) if any(name in own.micros for own in results)]
    rows = []
    for threads in dict.fromkeys(result.threads for result in results):
        some = [result for result in results if result.threads == threads]
        for own in some:
            times = [f"{own.micros[n] / 1e3:.2f}" if n in own.micros else "none" for n in names]
            share = f"{own.flops / own.micros['convir'] * 1e6 / own.peak:.0%}" if own.flops else ""
            rows.append([own.name, threads, *times, f"{own.ratio:.2f}", share])
        mean = geometric_mean(own.ratio for own in some)
        rows.append(["Geometric mean", threads, *("" for _ in names), f"**{mean:.2f}**", ""])
    return table(["Model", "Threads", *names, "Ratio", "Of peak"], rows)


def summary(results):
    ratios = {result.name: result.ratio for result in results if result.threads == 1}
    (worst, *_, best), mean = sorted(ratios, key=ratios.get), geometric_mean(ratios.values())
    return f" {mean:.2f} | {ratios[worst]:.2f} ({worst}) | {ratios[best]:.2f} ({best}) |"


def save(make, path):
    onnx.save(model := make(), path)
    return sum(len(tensor.raw_data) for tensor in model.graph.initializer)


def compile_and_run(path):
    """The seconds to compile, and the process's peak memory in bytes."""
    start = time.perf_counter()
    kernel = convir.compile(path)
    seconds = time.perf_counter() - start
    kernel(np.ones(models.IMAGE, np.float32))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def cost_table(makers):
    rows = []
    for name, make in makers.items():
        with tempfile.TemporaryDirectory() as folder, empty_cache():
            weights = in_new_process(save, make, path := Path(folder, "model.onnx"))
            (cold, peak), (cached, _) = (in_new_process(compile_and_run, path) for _ in range(2))
        sizes = (f"{size / 1e6:.0f} MB" for size in (weights, peak))
        rows.append([name, f"{cold:.1f} s", f"{cached:.1f} s", *sizes])
    return table(["Network", "Cold compile", "Cached compile", "Weights", "Peak memory"], rows)


def in_new_process(function, *arguments):
    """A child inherits its parent's peak memory, so the parent does nothing large itself."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("files", nargs="*", metavar="FILE.onnx", help="in place of the parts")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", default="", help="the models with this text in their names")
    parser.add_argument("--threads", nargs="+", type=int, choices=(1, 2), default=[1, 2])
    parser.add_argument("--rounds", type=int, default=6, help="the turns of each engine")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    if arguments.write and (arguments.files or arguments.only or arguments.threads != [1, 2]):
        parser.error("--write takes whole parts, on one thread and on two")
    return arguments


def main():
    arguments = read_arguments()
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    files = {Path(file).name: partial(onnx.load, file) for file in arguments.files}
    parts = {"files": files} if files else {part: PARTS[part] for part in arguments.parts}
    machine = f"{host_cpu().name} with the target `{find_target(None).name}`"
    rows = {"networks": "| Six networks |", "stacks": "| Four 3x3 layers in a row, at four sizes |"}
    rows["int8"] = "| Two int8 networks, over ONNX Runtime alone |"
    for part, every in parts.items():
        makers = {
            name: own for name, own in every.items() if arguments.only.lower() in name.lower()
        }
        if not makers:
            continue
        if part == "costs":
            publish({"network costs": cost_table(makers)})
            continue
        settings = part == "int8", arguments.threads, arguments.rounds
        results = [r for own in makers.items() for r in in_new_process(measure, *own, *settings)]
        peak = max(result.peak / result.threads for result in results) / 1e9
        engines = f"- CPU: {machine}, and a measured peak of {peak:.0f} GFLOP/s on one core in f32."
        publish({part: speed_table(results), "engines": f"{engines}\n- Engines: {packages}."})
        if arguments.write:
            headline({rows[part]: summary(results), "The CPU is": f" {machine}."})


if __name__ == "__main__":
    main()
