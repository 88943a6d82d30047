"""The CPU time that convir itself spends on a passing case of a sweep.

    python bench/sweep.py [DIALECT ...]

The compiler is a table of right answers, so it costs nothing. As a transform it adds a comment, so
that its result must be checked and run.
"""

import gc
import sys
import time

import convir

COUNT = 60
DIALECTS = ("onnx", "torch", "tosa", "linalg", "stablehlo")


def milliseconds(**compiler):
    start = time.process_time()
    result = convir.sweep(count=COUNT, only="valid", **compiler)
    assert result.passed == COUNT, result
    return (time.process_time() - start) / COUNT * 1000


def commented(case):
    return f"{case.source}// Rewritten.\n" if isinstance(case.source, str) else case.source


def row(dialect):
    answers = {case.name: case.outputs for case in convir.cases(dialect, COUNT, only="valid")}
    convir.sweep(lambda case: case.outputs, dialect, 5)  # Imports are not counted.
    run = milliseconds(run=lambda case: answers[case.name], dialect=dialect)
    transform = milliseconds(transform=commented, dialect=dialect)
    return f"| `{dialect}` | {run:.0f} ms | {transform:.0f} ms |"


if __name__ == "__main__":
    gc.set_threshold(50_000)  # As the command does.
    print("| Dialect | `--run` | `--transform` |\n|---|---|---|")
    for name in sys.argv[1:] or DIALECTS:
        print(row(name), flush=True)
