"""Times ResNet-50 and MobileNetV2 beside ONNX Runtime, with convir's compile time and memory.

python bench/networks.py [--write]     with --write, it updates docs/performance.md
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from measuring import BUILD, empty_cache, publish, race, table

import convir


def save_model(name, path):
    import onnx
    from models import IMAGE, MODELS

    model = MODELS[name]()
    onnx.save(model, path)
    return IMAGE, sum(len(tensor.raw_data) for tensor in model.graph.initializer)


def compile_and_run(path, shape):
    """The seconds to compile, imports included, and the process's peak memory in bytes."""
    start = time.perf_counter()
    kernel = convir.compile(path)
    seconds = time.perf_counter() - start
    kernel(np.ones(shape, np.float32))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def race_onnx_runtime(path, shape, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    kernel = convir.compile(path, threads=threads)
    image = np.random.default_rng(0).standard_normal(shape, np.float32)
    calls = {
        "convir": lambda: kernel(image),
        "peer": lambda: session.run(None, {"image": image})[0],
    }
    result, expected = (call() for call in calls.values())
    if not np.abs(result - expected).max() <= 1e-4 * np.abs(expected).max():
        sys.exit(f"{path.stem}: the values differ from ONNX Runtime's")
    return [*race(calls, 15, 0.1, settle=0.06 * (threads > 1)).values()]


def in_new_process(function, *arguments):
    """A child inherits its parent's peak memory, so the parent does nothing large itself."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    BUILD.mkdir(parents=True, exist_ok=True)
    speed, cost = [], []
    for name in ("ResNet-50", "MobileNetV2"):
        path = BUILD / f"{name}.onnx"
        shape, weights = in_new_process(save_model, name, path)
        with empty_cache():
            (cold, peak), (cached, _) = (
                in_new_process(compile_and_run, path, shape) for _ in range(2)
            )
            for threads in (1, 2):
                own, peer = in_new_process(race_onnx_runtime, path, shape, threads)
                speed.append(
                    [
                        name,
                        threads,
                        f"{own / 1e3:.1f}",
                        f"{peer / 1e3:.1f}",
                        f"**{peer / own:.2f}**",
                    ]
                )
        cost.append(
            [
                name,
                f"{cold:.1f} s",
                f"{cached:.1f} s",
                f"{weights / 1e6:.0f} MB",
                f"{peak / 1e6:.0f} MB",
            ]
        )
    header = ["Network", "Cold compile", "Cached compile", "Weights", "Peak memory"]
    publish(
        {
            "networks": table(
                ["Network", "Threads", "convir, ms", "ONNX Runtime, ms", "Ratio"], speed
            ),
            "network costs": table(header, cost),
        }
    )


if __name__ == "__main__":
    main()
