"""How often `compare` names the mistakes that were planted in a device, and how often another.

Usage: python bench/value_causes.py [--faults N] [--seed N] [--causes ID...] [--misses] [--resnet]

"Right first" counts the faults for which causes are named, and each was planted or gives the same
values as one that was. "All named" also needs both of a pair. One false name makes a "wrong cause".
"""

import argparse
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from support.layer_device import resnet_layer
from support.planted_values import CAUSES, Fault, faults, plant

import convir


class Outcome(NamedTuple):
    fault: Fault
    grade: str
    said: str
    seconds: float


def outcome_of(fault):
    start = time.process_time()
    found = convir.compare(fault.source, fault.inputs, [fault.actual], precision=fault.precision)
    seconds = time.process_time() - start
    said = "; ".join(f"[{cause.id}] {cause.message}" for cause in found.causes)
    verdict = {True: "a match", False: "no cause", None: "cannot be judged"}[found.match]
    grade = fault.grade([cause.id for cause in found.causes])
    return Outcome(fault, grade, said or verdict, seconds)


def print_table(heading, rows):
    print(f"| {heading} | Faults | Right first | All named | No cause | Wrong cause | Slowest |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, outcomes in rows.items():
        if outcomes:
            columns = ("right", "part"), ("right",), ("none",), ("wrong",)
            counts = (sum(outcome.grade in grades for outcome in outcomes) for grades in columns)
            shares = " | ".join(f"{count / len(outcomes):.1%}" for count in counts)
            slowest = max(outcome.seconds for outcome in outcomes)
            print(f"| {name} | {len(outcomes)} | {shares} | {slowest:.1f} s |")
    print()


def score_small_layers(arguments):
    outcomes = []
    for at, fault in enumerate(faults(arguments.faults, arguments.seed, arguments.causes)):
        try:
            outcomes.append(outcome := outcome_of(fault))
        except convir.UnsupportedError as refusal:
            print(f"{at} is left out: {refusal}")
            continue
        if arguments.misses and outcome.grade != ("right" if fault.causes else "none"):
            print(f"{at} {outcome.grade}: {fault}\n    {outcome.said}", flush=True)
    noise, singles, pairs = ([o for o in outcomes if len(o.fault.causes) == n] for n in range(3))
    rows = {f"`{cause}`": [o for o in singles if o.fault.causes == [cause]] for cause in CAUSES}
    rows |= {"Singles": singles, "Pairs": pairs, "Singles and pairs": singles + pairs}
    for numbers in ("f32", "bf16", "int8"):
        rows[f"… in {numbers}"] = [o for o in singles + pairs if o.fault.layer.numbers == numbers]
    print_table("Planted", {**rows, "Noise": noise})


def time_resnet_layers(arguments):
    print("| Planted | Layer | Outcome | Time |\n|---|---|---|--:|")
    for cause in (*arguments.causes, "noise"):
        random = np.random.default_rng([arguments.seed, *cause.encode()])
        fault, grade, said, seconds = outcome_of(plant([cause], random, resnet_layer))
        layer = fault.layer
        data, kernel = ("x".join(map(str, sizes)) for sizes in (layer.x.shape[1:], layer.kernel))
        words = f"{layer.numbers} {kernel} {layer.kind}, {data} to {layer.shape[1]}"
        print(f"| `{cause}` | {words} | {grade} | {seconds:.1f} s |", flush=True)
        if arguments.misses and grade != ("right" if fault.causes else "none"):
            print(f"    {fault}\n    {said}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=300, help="how many to plant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--causes", nargs="+", choices=CAUSES, default=CAUSES, metavar="ID")
    parser.add_argument("--misses", action="store_true", help="list each, with what was said")
    parser.add_argument(
        "--resnet", action="store_true", help="instead time a layer of ResNet-50 for each cause"
    )
    arguments = parser.parse_args()
    (time_resnet_layers if arguments.resnet else score_small_layers)(arguments)


if __name__ == "__main__":
    main()
