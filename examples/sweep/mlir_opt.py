"""Sweeps one of MLIR's own lowerings: `python mlir_opt.py NAME [FOLDER]`.

The passes only rewrite the IR, and convir runs what they print.
"""

import shlex
import shutil
import sys
from pathlib import Path

import convir

MLIR_OPT = shutil.which("mlir-opt-22") or "mlir-opt"
LIBRARY = Path(__file__).with_name("rewrites.mlir")


def rewrite(name):
    load = f"transform-preload-library{{transform-library-paths='{LIBRARY}'}}"
    return f"{load},transform-interpreter{{entry-point={name}}}"


# The dialect of the cases, and the passes.
PIPELINES = {
    "tosa-to-linalg": (
        "tosa",
        "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)",
    ),
    "tosa-decompositions": ("tosa", "func.func(tosa-optional-decompositions)"),
    "generalize": ("linalg", "linalg-generalize-named-ops"),
    "specialize": ("linalg", "linalg-generalize-named-ops,linalg-specialize-generic-ops"),
    **{name: ("linalg", rewrite(name)) for name in ("im2col", "winograd", "decompose")},
}
# Few other cases have an op that the rewrite takes.
ONLY = {
    "tosa-decompositions": "op=conv,transposed rank=2 kernel=1 static",
    "im2col": "op=conv rank=2 groups=none,depthwise dilation=1 static",
    "winograd": "op=conv rank=2 groups=none stride=1 dilation=1 layout=channels-last static",
    "decompose": "rank=2",
}


def sweep(name, **options):
    dialect, passes = PIPELINES[name]
    command = shlex.join([MLIR_OPT, f"--pass-pipeline=builtin.module({passes})", "{program}"])
    options.setdefault("only", ONLY.get(name, ()))
    return convir.sweep(transform=command, dialect=dialect, **options)


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[1] not in PIPELINES:
        sys.exit(f"name one of {', '.join(PIPELINES)}")
    result = sweep(sys.argv[1], output=sys.argv[2] if sys.argv[2:] else None)
    print(result)
    sys.exit(not result)
