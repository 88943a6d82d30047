"""The body of a `linalg.generic` and its like, run on whole tensors.

What does not depend on the results so far runs once, for all turns of the loops. That serves a
reduction only if the rest is one of a few patterns, which `reductions` then does in one go.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from convir._errors import UnsupportedError
from convir.dialect import builders as build
from convir.frontends.common.values.context import Context
from convir.frontends.common.values.elementwise import in_signed_order
from convir.frontends.linalg.values.cells import counted
from convir.frontends.linalg.values.named import added
from convir.frontends.linalg.values.reductions import contest, contracted, reduced
from convir.readers.attributes import integer
from convir.readers.overlay import source_op
from convir.readers.protocol import Op, Value

COMBINERS: Mapping[str, str] = {
    f"arith.{name}": kind
    for kind, names in {
        "sum": "addf addi subf subi",
        "product": "mulf muli",
        "max": "maximumf maxf maxsi maxui",
        "min": "minimumf minf minsi minui",
        "max_number": "maxnumf maximumnumf",
        "min_number": "minnumf minimumnumf",
    }.items()
    for name in names.split()
}
_ON_TRUTHS = {"arith.ori": "max", "arith.andi": "min"}

# By their words, and by their numbers in generic syntax.
_RELATIONS: Mapping[str, Mapping[object, str]] = {
    "arith.cmpf": {
        2: "gt",
        3: "ge",
        4: "lt",
        5: "le",
        "ogt": "gt",
        "oge": "ge",
        "olt": "lt",
        "ole": "le",
    },
    "arith.cmpi": {
        2: "lt",
        3: "le",
        4: "gt",
        5: "ge",
        "sgt": "gt",
        "sge": "ge",
        "slt": "lt",
        "sle": "le",
    },
}
_MIRRORED = str.maketrans("gl", "lg")


class _Combined(NamedTuple):
    """`step` joins the result so far with a term, or for an `fma` with the product of two."""

    kind: str
    step: Op
    terms: Sequence[Value]


class _Chosen(NamedTuple):
    """The result takes `value` whenever `term RELATION leader` holds. `leader` is a result too."""

    relation: str
    term: Value
    leader: Value
    value: Value


def comparison(step: Op | None, right: Value) -> tuple[str, Value] | None:
    """If it orders another value and this one: the relation and that value, as the left side."""
    if step is None or step.name not in _RELATIONS or len(step.operands) != 2:
        return None
    predicate = step.attributes.get("predicate")
    relation = _RELATIONS[step.name].get(predicate) if isinstance(predicate, int | str) else None
    if relation is None or right not in step.operands or step.operand_types[0].element == "i1":
        return None
    first, second = step.operands
    return (relation, first) if second == right else (relation.translate(_MIRRORED), second)


class Body:
    def __init__(self, context: Context, op: Op, inputs: int, outputs: int) -> None:
        """`linalg.map` may have no argument for its result."""
        source = source_op(op)
        steps, self.arguments = source.body, source.arguments
        is_whole = len(self.arguments) == inputs + outputs * (op.name != "linalg.map")
        is_whole = is_whole or len(self.arguments) == inputs + outputs
        if not steps or len(steps[-1].operands) != outputs or not is_whole or source.has_branches:
            raise UnsupportedError("it needs a body from a value of each operand to each result")
        self._context, self._steps, self.yielded = context, steps[:-1], steps[-1].operands
        self._so_far = self.arguments[inputs:]
        self._makers = {value: step for step in self._steps for value in step.results}
        self.used = {value for step in steps for value in _uses(step)}
        self._carried = set(self._so_far)
        """The values that depend on a result so far."""
        for step in self._steps:
            if not self._carried.isdisjoint(_uses(step)):
                self._carried.update(step.results)
        self._patterns = [self._pattern(*pair) for pair in zip(self._so_far, self.yielded)]

    @property
    def reduces_at_once(self) -> bool:
        return all(
            isinstance(own, _Combined) or (own is not None and self._ends_at_nan(own) is not None)
            for own in self._patterns
        )

    def results(self, loops: Sequence[range], summed: Sequence[int]) -> list[SSAValue]:
        """Once the arguments are bound."""
        if not summed:
            self._run(self._steps, loops)
            return list(map(self._context.value, self.yielded))
        self._run([step for step in self._steps if self._carried.isdisjoint(step.results)], loops)
        sizes, value = list(map(len, loops)), self._context.value
        results: list[SSAValue] = []
        for own, so_far in zip(self._patterns, self._so_far):
            if isinstance(own, _Chosen):
                ends = bool(self._ends_at_nan(own))
                choose = contest(
                    own.relation, value(own.term), value(own.leader), summed, sizes, ends
                )
                results.append(choose(value(own.value), value(so_far)))
            elif own is not None:
                results.append(self._combined(own, so_far, summed, sizes))
        return results

    def _run(self, steps: Sequence[Op], loops: Sequence[range]) -> None:
        context = self._context
        for step in steps:
            if step.name == "linalg.index" and step.results:
                loop = integer(step.attributes.get("dim"))
                if loop is None or not 0 <= loop < len(loops):
                    raise UnsupportedError(
                        "its body takes the index of a loop that it does not have"
                    )
                if step.results[0] in self.used:
                    context.bind(step.results[0], context.constant(counted(loop, loops)))
            elif step.name == "scf.if" and step.results and len(step.operands) == 1:
                self._run_both_branches(step, loops)
            else:
                context.run([step], cellwise=True)

    def _run_both_branches(self, step: Op, loops: Sequence[range]) -> None:
        """No op has an effect or can trap, and a gather keeps its indices within bounds."""
        self._run([inner for inner in step.body if inner.name != "scf.yield"], loops)
        branches = [inner.operands for inner in step.body if inner.name == "scf.yield"]
        if list(map(len, branches)) != [len(step.results)] * 2:
            raise UnsupportedError("an 'scf.if' in its body lacks a branch or a value")
        for result, *choices in zip(step.results, *branches):
            operands = map(self._context.value, (step.operands[0], *choices))
            self._context.bind(result, build.select(*operands).result)

    def _pattern(self, so_far: Value, yielded: Value) -> _Combined | _Chosen | None:
        if (step := self._makers.get(yielded)) is None:
            return None
        operands, name = list(step.operands), step.name
        terms = [value for value in operands if value not in self._carried]
        if operands.count(so_far) != 1:
            return None
        if name == "arith.select" and len(operands) == 3 and operands[0] != so_far:
            return self._choice(self._makers.get(operands[0]), operands[1:], so_far)
        if name == "math.fma" and len(terms) == 2 and operands[2:] == [so_far]:
            return _Combined("sum", step, terms)
        is_truth = yielded.type is not None and yielded.type.element == "i1"
        kind = (_ON_TRUTHS if is_truth else COMBINERS).get(name)
        is_reversed = name.startswith("arith.sub") and operands[0] != so_far
        if kind is None or is_reversed or (len(terms), len(operands)) != (1, 2):
            return None
        return _Combined(kind, step, terms)

    def _choice(self, test: Op | None, choices: Sequence[Value], so_far: Value) -> _Chosen | None:
        is_kept = choices[0] == so_far
        value = choices[is_kept]
        for leader in self._so_far:
            if (found := comparison(test, leader)) and self._carried.isdisjoint((found[1], value)):
                relation, term = found
                if not is_kept:
                    return _Chosen(relation, term, leader, value)
                if test and test.name == "arith.cmpi":  # For floats, a NaN would take the lead.
                    opposite = {"gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}[relation]
                    return _Chosen(opposite, term, leader, value)
        return None

    def _ends_at_nan(self, choice: _Chosen) -> bool | None:
        """Whether a NaN takes the lead for good. None if the leader is not the best term so far."""
        leading = self._patterns[list(self._so_far).index(choice.leader)]
        if isinstance(leading, _Chosen):
            is_own = (
                leading.leader == choice.leader and leading.value == leading.term == choice.term
            )
            return False if is_own and leading.relation[0] == choice.relation[0] else None
        wanted = "max" if choice.relation[0] == "g" else "min"
        if leading is None or leading.kind != wanted or leading.step.name.endswith("ui"):
            return None
        return True if list(leading.terms) == [choice.term] else None

    def _combined(
        self, pattern: _Combined, so_far: Value, summed: Sequence[int], sizes: Sequence[int]
    ) -> SSAValue:
        context, (kind, step, terms) = self._context, pattern
        term, maker = context.value(terms[0]), self._makers.get(terms[0])
        if kind == "sum" and len(terms) == 1 and maker and COMBINERS.get(maker.name) == "product":
            terms = maker.operands
        if len(terms) == 2:
            total = contracted(context.value(terms[0]), context.value(terms[1]), summed, sizes)
        else:
            is_unsigned = step.name.endswith("ui")
            total = reduced(kind, in_signed_order(term, is_unsigned), summed, sizes)
            total = in_signed_order(total, is_unsigned)
        if step.name in ("arith.addf", "math.fma"):
            return added(context.value(so_far), total)
        context.bind(pattern.terms[0], total)
        context.run([step], cellwise=True)
        context.bind(pattern.terms[0], term)  # Another result, or an op outside, may use it.
        return context.value(step.results[0])


def _uses(step: Op) -> Iterator[Value]:
    yield from step.operands
    for inner in step.body:
        yield from _uses(inner)
