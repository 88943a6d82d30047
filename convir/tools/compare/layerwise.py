"""Judges each value that a device gives, in order, from the device's own earlier values."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from convir.dialect.constants import dtype_of
from convir.dialect.elements import element_of, static_shape
from convir.tools.compare.agreement import Agreement
from convir.tools.compare.criteria import Criteria
from convir.tools.compare.difference import correlation, distance
from convir.tools.compare.estimate import Estimate, Estimator
from convir.tools.compare.name_clashes import NameClashes
from convir.tools.compare.names import DeviceArray, DeviceFile, listed
from convir.tools.compare.perturbation import RUNS
from convir.tools.compare.precision import (
    coarser,
    epsilon,
    finite,
    float_element,
    is_short,
    rounded_to,
    spacing,
)
from convir.tools.compare.roundoff import is_product, rounds
from convir.tools.compare.subgraph import Subgraph
from convir.tools.run.stepwise import Graph, Runner, upstream

# A device does not hit so many different values by chance.
_TELLING_VALUES = 4


class Layerwise(NamedTuple):
    agreements: dict[str, Agreement]
    """By the name of each array."""
    wrong: list[tuple[DeviceArray, Subgraph]]
    """One array for each wrong value, with the ops that lead to it."""
    products: set[SSAValue]
    """The values that are a convolution or a matmul away from the device's earlier ones."""


def compare_layerwise(
    graph: Graph,
    device: DeviceFile,
    criteria: Criteria,
    run: Runner,
    progress: Callable[[str], None],
) -> Layerwise:
    seeded, products = graph.seeded(), set[SSAValue]()
    aside = {own.name: Agreement(None, own.doubt) for own in device.arrays if own.doubt}
    while True:
        known = {value: Estimate(array) for value, array in graph.given.items()}
        arrays = [actual for actual in device.arrays if actual.name not in aside]
        agreements: dict[str, Agreement] = {}
        wrong: dict[SSAValue, tuple[DeviceArray, Subgraph]] = {}
        subgraph = None
        for number, actual in enumerate(arrays):
            progress(f"comparing value {number + 1} of {len(arrays)}")
            if subgraph is None or subgraph.target is not actual.value:
                subgraph = Subgraph(graph, actual.value, known, run, criteria)
            if any(map(is_product, subgraph.ops)):
                products.add(actual.value)
            agreement = subgraph.agreement(subgraph.golden, actual.array)
            if agreement.difference and (
                guess := _guess(graph, device, seeded, subgraph, agreement)
            ):
                agreement = agreement._replace(doubt=guess)
            pcc = correlation(subgraph.golden.values, actual.array)
            agreements[actual.name] = agreement._replace(pcc=pcc)
            if agreement.is_wrong:
                wrong.setdefault(actual.value, (actual, subgraph))
            if operand := _as_operand(actual, subgraph.estimate):
                known.setdefault(actual.value, operand)
        clashes = NameClashes(graph, device, agreements, run).find()
        if not clashes:
            return Layerwise(agreements | aside, list(wrong.values()), products)
        aside |= {
            name: Agreement(None, why, pcc=agreements[name].pcc) for name, why in clashes.items()
        }


def layerwise_seconds(graph: Graph, device: DeviceFile, run: Runner, with_errors: bool) -> float:
    """An op that rounds runs again for its bound, and one on rounded values also perturbed."""
    known = {*graph.given, *(actual.value for actual in device.arrays)}
    needed: set[SSAValue] = set()
    for actual in device.arrays:
        needed |= upstream(actual.value, needed)
    inexact: set[SSAValue] = set()
    seconds = 0.0
    for op in (op for op in graph.ops if op.result in needed):
        inherits = not inexact.isdisjoint(op.operands)
        errs = with_errors and rounds(op)
        if (inherits or errs) and op.result not in known:
            inexact.add(op.result)
        seconds += run.seconds(op) * (1 + errs + RUNS * inherits)
    return seconds


def _guess(
    graph: Graph,
    device: DeviceFile,
    seeded: set[SSAValue],
    subgraph: Subgraph,
    agreement: Agreement,
) -> str | None:
    """What the right values rest on that the device may not share."""
    made_up = {
        "elided constants; give the program with its weights": seeded,
        "uninitialised memory, in which a device may have anything": {*graph.uninitialized},
    }
    for what, values in made_up.items():
        if not values.isdisjoint(subgraph.values) and not _proves_itself(subgraph, agreement):
            return f"the right values depend on {what}"
    if not agreement.differs:
        return None
    if others := [name for value, name in device.other_inputs.items() if value in subgraph.known]:
        return f"the device's file has other values in {listed(others)} than the inputs have"
    if notes := [note for op in subgraph.ops for note in graph.assumptions.get(op, ())]:
        return f"the right values rest on an assumption: {notes[0]}"
    if _overflows(subgraph):
        return "an earlier value overflows 16 bits, which a device that fuses ops avoids"
    return None


def _proves_itself(subgraph: Subgraph, agreement: Agreement) -> bool:
    """Whether the device must have had the same made-up constants, as `convir run` has."""
    golden = subgraph.golden.values.astype(np.float64)
    telling = np.unique(golden[np.abs(golden) > 10 * agreement.tolerance])
    return agreement.matches and len(telling) >= _TELLING_VALUES


def _overflows(subgraph: Subgraph) -> bool:
    def is_bounded(value: SSAValue) -> bool:
        return not np.isinf(subgraph.values[value]).any()

    def overflows(value: SSAValue) -> bool:
        if precision := coarser(subgraph.estimate.precision, element_of(value)):
            return bool(np.isinf(rounded_to(subgraph.values[value], precision)).any())
        return is_short(element_of(value)) and not is_bounded(value)

    return any(
        overflows(op.result) and all(map(is_bounded, op.operands)) for op in subgraph.ops[:-1]
    )


def _as_operand(given: DeviceArray, estimate: Estimator) -> Estimate | None:
    """The device's array as its later ops saw it. None if the array does not tell."""
    element, actual = element_of(given.value), given.array
    if actual.shape != static_shape(given.value):
        return None
    values, saved = actual.astype(dtype_of(element), copy=False), float_element(actual)
    if not element.is_float:
        skips_integers = saved and epsilon(saved) * np.abs(actual).max(initial=0) > 1
        return None if skips_integers or distance(values, actual).any() else Estimate(values)
    if saved is None:
        return None
    precision = coarser(estimate.precision, element)
    shortest = max(precision or element, element, saved, key=epsilon)
    if shortest == element and not is_short(element):
        return Estimate(values)
    if np.isinf(values).any() and is_short(shortest):
        return None
    # Whatever it saved, a device may have gone on with more digits.
    return estimate.within(values, finite(spacing(values, shortest)), shortest == precision)
