"""How many wrong types `convir check` catches, planted on the other ops of right exports.

Usage: python bench/wrong_types.py [FILE...] [--count N] [--seed N]
"""

import argparse
import random
import sys
from pathlib import Path

TEST = Path(__file__).parents[1] / "test"
sys.path.insert(0, str(TEST))

from support.wrong_types import plants  # noqa: E402

import convir  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--count", type=int, default=40, help="for each file")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    planted = caught = once = 0
    for path in arguments.files or sorted(TEST.glob("cases/models/*.mlir")):
        for plant in plants(path.read_text(), arguments.count, random.Random(arguments.seed)):
            report = convir.check(plant.text)
            faults = len(report.diagnostics) + sum(len(op.diagnostics) for op in report.ops)
            planted, caught, once = planted + 1, caught + (not report.ok), once + (faults == 1)
            if report.ok:
                where = "and its uses" if plant.in_uses else "alone"
                print(f"missed: {path.name}:{plant.line}: {plant.op} {where} as {plant.type}")
    print(f"{planted} planted, {caught} caught ({caught / planted:.1%}), {once} as one error")


if __name__ == "__main__":
    main()
