"""How `convir compare` judges the output of right and faulty devices on seeded deep networks.

Usage: python bench/verdicts.py [--networks N] [--seed N] [--kind KIND] [--verbose]
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import numpy as np
import torch
from support.deep_networks import KINDS, Network, random_design

import convir
from convir.tools.compare.agreement import agreement_of
from convir.tools.compare.criteria import USUAL
from convir.tools.compare.estimate import Estimate
from convir.tools.compare.subgraph import Subgraph
from convir.tools.run.program import Program
from convir.tools.run.stepwise import Graph, Runner


def golden_output(network, run):
    """As the command computes it, but once for all devices, and with no search for a cause."""
    graph = Graph(Program.of(network.model()), [network.input])
    (output,) = graph.outputs
    known = {value: Estimate(array) for value, array in graph.given.items()}
    return Subgraph(graph, output, known, run).golden


def device_outputs(network):
    design, model, right = network.design, network.model(), network.in_onnxruntime(True)
    yield "Right", network.in_onnxruntime(False)
    yield "Right", right
    yield "Right", network.in_torch()
    yield "Right", convir.compile(model, winograd=True)(network.input)
    if design.channels <= 16:
        yield "Right", convir.compile(model, "interpreter")(network.input)
    yield "Zeros", np.zeros_like(right)
    layer = design.seed % design.depth
    yield "One filter flipped", Network(design, flipped=layer).in_onnxruntime(True)
    if design.kind in ("f32", "f16"):
        noise = np.random.default_rng(1).standard_normal(right.shape)
        yield "Scaled by 2%", (right * 1.02).astype(right.dtype)
        yield "Noise of 2%", (right * (1 + 0.02 * noise)).astype(right.dtype)
        yield "One layer 2% off", Network(design, scaled=layer).in_onnxruntime(True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=50, help="how many of each kind")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--kind", choices=KINDS, action="append")
    parser.add_argument("--verbose", action="store_true", help="list each network's verdicts")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    np.seterr(all="ignore")

    counts, run = defaultdict(Counter), Runner()
    for kind in arguments.kind or KINDS:
        for seed in range(arguments.seed, arguments.seed + arguments.networks):
            network = Network(random_design(kind, seed))
            golden, outcomes = golden_output(network, run), []
            for device, output in device_outputs(network):
                agreement = agreement_of(golden, output, USUAL, 0)
                outcome = "pass" if agreement.matches else "fail" if agreement.is_wrong else "open"
                counts[kind, device][outcome] += 1
                outcomes.append(f"{outcome} {agreement.difference.rms_error / agreement.size:.0e}")
            if arguments.verbose:
                share = f"{agreement.tolerance / agreement.size:.0e}"
                print(*network.design, share, *outcomes, sep=", ", flush=True)
    print("| Network | Device | Match | Cannot be judged | Wrong |\n|---|---|--:|--:|--:|")
    for (kind, device), own in counts.items():
        print(f"| {kind} | {device} | {own['pass']} | {own['open']} | {own['fail']} |")


if __name__ == "__main__":
    main()
