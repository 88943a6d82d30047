"""How early the cases of a sweep cover a dialect's features.

    python bench/covering.py [DIALECT ...]

A feature is a value of one in docs/cases.md, other than its absence. What a dialect allows is taken
to be what occurs in four times as many further cases.
"""

import sys
from itertools import combinations

import convir
from convir.frontends.registry import every
from convir.tools.sweep.plans.features import FEATURES, features_of

COUNT = 300


def combinations_in(cases, size):
    found = set()
    for case in (case for case in cases if not case.recipe.flaw):
        pairs = features_of(case.recipe).items()
        found.update(
            combinations([own for own in pairs if not FEATURES[own[0]].is_plain(own[1])], size)
        )
    return found


def row(dialect):
    cases = convir.cases(dialect, COUNT)
    more = cases + convir.cases(dialect, 4 * COUNT, seed=1)
    shares = (
        len(combinations_in(cases[:count], size)) / len(combinations_in(more, size))
        for size, count in ((1, 30), (2, COUNT), (3, COUNT))
    )
    return f"| `{dialect}` | {' | '.join(f'{share:.1%}' for share in shares)} |"


if __name__ == "__main__":
    print(f"| Dialect | Features in 30 cases | Pairs in {COUNT} | Triples in {COUNT} |")
    print("|---|--:|--:|--:|")
    for name in sys.argv[1:] or [name for module in every("writing") for name in module.TARGETS]:
        print(row(name), flush=True)
