"""How often the op with the planted slip is blamed first.

Usage: python bench/blame.py [--networks N] [--seed N] [--misses]
"""

import argparse
import random
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from support.parted_networks import DIALECTS, SLIPS, halvings_of_odd_sizes, planted, written

import convir


def print_table(heading, rows):
    print(f"| {heading} | Faults | First | Named | Wrong, and not as a guess |")
    print("|---|--:|--:|--:|--:|")
    for name, outcomes in rows.items():
        shares = " | ".join(f"{sum(column) / len(outcomes):.0%}" for column in zip(*outcomes))
        print(f"| {name} | {len(outcomes)} | {shares} |")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=100, help="how many for each slip")
    parser.add_argument("--seed", type=int, default=23)
    parser.add_argument("--misses", action="store_true", help="show what came first instead")
    arguments = parser.parse_args()

    rng = random.Random(arguments.seed)
    tables = {heading: defaultdict(list) for heading in ("Slip", "Network", "Dialect")}
    for slip in SLIPS:
        for _ in range(arguments.networks):
            network, layers, right = planted(slip, rng)
            for dialect in DIALECTS:
                source, places = written(layers, dialect)
                (fault,) = convir.check(source).diagnostics
                hits = [places[blame.node or blame.line] in right for blame in fault.blame]
                # A slip may only make a size odd, and the branches then part at its halving.
                true = right | halvings_of_odd_sizes(layers)
                is_wrong = any(
                    places[blame.node or blame.line] not in true
                    for blame in fault.blame
                    if " may " not in blame.message.partition(":")[0]
                )
                for rows, name in zip(tables.values(), (slip, network, dialect)):
                    rows[name].append((hits[:1] == [True], any(hits), is_wrong))
                if arguments.misses and (is_wrong or hits[:1] != [True]):
                    print(slip, network, dialect, hits, layers[min(right)])
                    print(*(f"    {blame.message}\n" for blame in fault.blame), sep="", end="")
    tables["Slip"]["all"] = [one for outcomes in tables["Slip"].values() for one in outcomes]
    for heading, rows in tables.items():
        print_table(heading, rows)


if __name__ == "__main__":
    main()
