"""Folds the faults of several ops into one, where a single mistake explains them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from convir._errors import ReadError
from convir.checking.inference import Step
from convir.checking.walk import Walk
from convir.readers.protocol import Op
from convir.shapes.findings import Finding

_Visited = tuple[Op, Step, Walk]
_OF_OPERANDS = ("operand-shape", "element-type")
# To find an op's sources takes several times as long as to report a repeated fault.
_MOST_COMPARED = 100


def without_echoes(visited: Iterable[_Visited]) -> Iterator[_Visited]:
    return _past_assertions(_once_for_each_source(visited))


def _past_assertions(visited: Iterable[_Visited]) -> Iterator[_Visited]:
    """A lowering asserts what its next op needs. That op says more, so it reports the fault."""
    failed: list[_Visited] = []
    for op, step, walk in visited:
        if [finding.code for finding in step.findings] == ["assertion"]:
            failed.append((op, step, walk))
            continue
        if failed and (step.verdict or step.findings):
            findings = step.verdict.findings if step.verdict else step.findings
            guards = [one for one in failed if _misfits(findings) and _are_siblings(one[0], op)]
            yield from (one for one in failed if one not in guards)
            step, failed = _mentioning(step, [guard for guard, _, _ in guards]), []
        yield op, step, walk
    yield from failed


def _are_siblings(first: Op, second: Op) -> bool:
    """By position, since the ops of a long text are forgotten and read again."""
    return len({op.parent and op.parent.position for op in (first, second)}) == 1


def _misfits(findings: Sequence[Finding]) -> bool:
    codes = ("operand-shape", "window-size", "channels", "groups", "empty-tensor")
    return bool(findings) and findings[0].severity == "error" and findings[0].code in codes


def _mentioning(step: Step, guards: Sequence[Op]) -> Step:
    if not guards:
        return step
    first, *rest = step.verdict.findings if step.verdict else step.findings
    line = guards[0].position.line
    place = "" if line is None else f" on line {line}"
    said = f"the program stops before it, at '{guards[0].name}'{place}"
    findings = (first._replace(details=(*first.details, said)), *rest)
    if step.verdict:
        return step._replace(verdict=step.verdict._replace(findings=findings))
    return step._replace(findings=findings)


def _once_for_each_source(visited: Iterable[_Visited]) -> Iterator[_Visited]:
    """No rule faults a constant or a conversion for its type, so each of its users would."""
    told: set[Hashable] = set()
    left = _MOST_COMPARED
    for op, step, walk in visited:
        if left and len(step.findings) == 1 and step.findings[0].code in _OF_OPERANDS:
            suspects, left = _suspects(op), left - 1
            if not told.isdisjoint(suspects):
                step = step._replace(findings=())
            told.update(suspects)
        yield op, step, walk


def _suspects(op: Op) -> list[Hashable]:
    """Each operand that chose its own type, with the one type of all the others."""
    try:
        typed = list(zip(op.operands, (own[:3] for own in op.operand_types)))
        types = {own for _, own in typed}
        return [
            (value.producer.position, value.name, *types - {own})
            for value, own in (typed if len(types) == 2 else ())
            if value.producer and (value.constant is not None or _converts(value.producer))
        ]
    except ReadError:
        return []


def _converts(op: Op) -> bool:
    return op.name.lower().endswith((".convert", ".cast", ".broadcast_in_dim"))
