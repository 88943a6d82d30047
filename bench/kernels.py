"""Times each layer beside oneDNN, ONNX Runtime and IREE, after checking everybody's values.

python bench/kernels.py [--write]     with --write, it updates docs/performance.md and its chart
"""

import sys
import time
import warnings
from dataclasses import dataclass, replace
from importlib.metadata import version
from statistics import geometric_mean

import numpy as np
import peers
from layers import COMMON, IRREGULAR, Layer, make_data, reference
from measuring import PAGE, empty_cache, publish, race, table
from ours import ours

from convir.native.peak import Peak
from convir.native.target import find_target, host_cpu

# A peer counts with the fastest of its ways.
PEERS = {
    "oneDNN": (peers.onednn,),
    "ONNX Runtime": (peers.ort,),
    "IREE": (peers.iree, peers.iree_tiled),
}
ROUNDS = 20
SETTLE_SECONDS = 0.06
"""Longer than any peer's workers spin."""


@dataclass
class Result:
    layer: Layer
    micros: dict
    """For "convir", each peer that has the layer, and any variant of ours."""
    errors: dict
    compile_seconds: float

    def ratio(self, own="convir", rivals=PEERS):
        """The fastest rival's time over ours."""
        return min(self.micros.get(name, np.inf) for name in rivals) / self.micros[own]


def measure(layer, threads=1, variants=None, rivals=PEERS, **options):
    data = make_data(layer)
    with empty_cache():
        start = time.perf_counter()
        calls = {("convir", 0): ours(layer, data, threads, **options)}
        compile_seconds = time.perf_counter() - start
    for name, variant in (variants or {}).items():
        calls[name, 0] = ours(layer, data, threads, **variant)
    own = {name for name, _ in calls}
    for name, ways in rivals.items():
        for at, way in enumerate(ways):
            if call := way(layer, data, threads):
                calls[name, at] = call

    expected, errors = reference(layer, data), {}
    for (name, _), call in calls.items():
        # ONNX Runtime's int8 layer has no residual.
        partial = layer.int8 and name == "ONNX Runtime"
        right = reference(layer, data | {"residual": 0}) if partial else expected
        error = np.abs(call.nhwc() - right).max() / (1 if layer.int8 else np.abs(right).max())
        errors[name] = max(errors.get(name, 0), error)
        # The reference rounds in f64, so an int8 result may be a step away. Peers may saturate.
        allowed = (1 if name in own else np.inf) if layer.int8 else 1e-5
        if not error <= allowed:
            sys.exit(f"{layer.name}: {name} is wrong by {error:.1e}")

    micros = {}
    settle = SETTLE_SECONDS if threads > 1 else 0
    for (name, _), best in race(calls, ROUNDS, 0.02, settle).items():
        micros[name] = min(micros.get(name, best), best)
    print(
        f"{layer.name:12}",
        *(f"{name} {best:.0f}" for name, best in micros.items()),
        file=sys.stderr,
    )
    return Result(layer, micros, errors, compile_seconds)


def shown(result, name):
    return f"{result.micros[name]:,.0f}" if name in result.micros else "none"


def summary_row(title, results, own="convir"):
    ratios = {result.layer.name: result.ratio(own) for result in results}
    worst = min(ratios, key=ratios.get)
    return [title, f"{geometric_mean(ratios.values()):.2f}", f"{ratios[worst]:.2f} ({worst})"]


def one_thread_table(results, peak):
    rows = []
    for result in results:
        layer, direct = result.layer, result.micros["direct"]
        conv_node = max(
            peers.ort_node_times(layer, make_data(layer)).items(), key=lambda op: "Conv" in op[0]
        )
        share = "" if layer.int8 else f"{layer.flops / direct / peak:.0%}"
        times = [shown(result, name) for name in ("convir", *PEERS)]
        rows.append([
            layer.name, *times, f"**{result.ratio():.2f}**", shown(result, "direct"),
            f"{result.ratio('direct'):.2f}", share, f"{conv_node[1]:,}",
            f"{conv_node[1] / result.micros['convir']:.2f}",
        ])  # fmt: skip
    header = ["Layer", "convir", *PEERS, "Ratio", "Direct", "Ratio", "Of peak", "Node", "Ratio"]
    return table(header, rows)


def draw_chart(one_thread, irregular):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.hashsalt": "convir", "svg.fonttype": "none", "font.size": 9})
    figure, charts = plt.subplots(2, figsize=(9, 6), layout="constrained", sharey=True)
    for chart, title, results in zip(
        charts, ("Common layers", "Irregular layers"), (one_thread, irregular)
    ):
        for at, name in enumerate(PEERS):
            bars = [
                (x, each.ratio(rivals=[name]))
                for x, each in enumerate(results)
                if name in each.micros
            ]
            places, ratios = np.transpose(bars)
            chart.bar(places + (at - 1) * 0.27, ratios, 0.27, label=name)
        chart.axhline(1, color="black", linewidth=0.8)
        chart.set_xticks(range(len(results)), [result.layer.name for result in results])
        chart.set(title=f"{title}, one thread", ylabel="peer's time over convir's")
        chart.spines[["top", "right"]].set_visible(False)
    charts[0].legend(ncols=3, frameon=False)
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})


def main():
    warnings.simplefilter("ignore")  # torch's, about the operators that torch.compile uses.
    ours(COMMON[0], make_data(COMMON[0]))  # Imports are no part of a layer's compile time.
    variants = {"direct": {"winograd": False}, "unaligned": {"misalignment": 16}}
    common = [measure(layer, variants=variants) for layer in COMMON]
    irregular = [measure(layer, variants=variants) for layer in IRREGULAR]
    peak = Peak(threads=1).measure(1000) / 1e6

    libraries = {name: PEERS[name] for name in ("oneDNN", "ONNX Runtime")}
    planar = libraries | {"oneDNN": (lambda *given: peers.onednn(*given, nchw=True),)}
    others = {
        "NCHW": [measure(layer, rivals=planar, layout="NCHW") for layer in COMMON],
        "Batch 8": [measure(replace(layer, batch=8), rivals=libraries) for layer in COMMON],
        "Two threads": [measure(layer, threads=2) for layer in COMMON],
    }

    every = [*common, *irregular, *(result for results in others.values() for result in results)]
    slowest = max(every, key=lambda result: result.compile_seconds)
    median = np.median([result.compile_seconds for result in every])
    float_error = max(result.errors["convir"] for result in every if not result.layer.int8)
    int8 = next(result for result in common if result.layer.int8)
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("torch", "onnxruntime", "iree-base-compiler")
    )
    summary = [
        summary_row("Common, one thread", common),
        summary_row("Common, two threads", others["Two threads"]),
        summary_row("Irregular, one thread", irregular),
        summary_row("Common, `winograd=False`", common, "direct"),
        summary_row("Irregular, `winograd=False`", irregular, "direct"),
        summary_row("Common, NCHW", others["NCHW"]),
        summary_row("Common, batch 8", others["Batch 8"]),
        summary_row("Common, unaligned", common, "unaligned"),
    ]
    variations = [
        [
            result.layer.name,
            *(f"{shown(each[at], 'convir')} ({each[at].ratio():.2f})" for each in others.values()),
            f"{shown(result, 'unaligned')} ({result.ratio('unaligned'):.2f})",
        ]
        for at, result in enumerate(common)
    ]
    publish({
        "machine": f"- CPU: {host_cpu().name}, target `{find_target(None).name}`, with a measured "
        f"peak of {peak / 1000:.0f} GFLOP/s on one core in f32.\n- Peers: {packages}.",
        "summary": table(["Layers", "Geometric mean", "Worst layer"], summary),
        "common": one_thread_table(common, peak),
        "irregular": one_thread_table(irregular, peak),
        "variations": table(["Layer", *others, "Unaligned"], variations),
        "errors": f"- convir's largest float error is {float_error:.0e} of the largest value.\n"
        "- The int8 layer's largest error, in steps: "
        + ", ".join(f"{name} {int8.errors[name]:.0f}" for name in ("convir", *PEERS)) + ".",
        "compiling": f"A layer compiles cold in {median:.2f} s at the median, and in "
        f"{slowest.compile_seconds:.2f} s at most ({slowest.layer.name}).",
    })  # fmt: skip
    if "--write" in sys.argv:
        draw_chart(common, irregular)


if __name__ == "__main__":
    main()
