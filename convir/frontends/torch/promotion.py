"""PyTorch's type promotion, which brings an op's tensors and numbers to one element type."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from convir._errors import UnsupportedError
from convir.frontends.common.layers import cast, is_float, number_as
from convir.frontends.common.node import Node
from convir.shapes.ops.terms import Term

DTYPES = {
    **{11: "i1", 0: "ui8", 1: "i8", 2: "i16", 3: "i32", 4: "i64"},
    **{5: "f16", 15: "bf16", 6: "f32", 7: "f64"},
}
"""By the number of their `ScalarType`, from the narrowest to the widest."""

_WIDTHS = {element: at for at, element in enumerate(DTYPES.values())}
_NUMBERS = {"!torch.bool": "i1", "!torch.int": "i64", "!torch.float": "f64"}
_UNORDERED: Mapping[tuple[str, ...], str] = {("ui8", "i8"): "i16", ("f16", "bf16"): "f32"}


def promoted(node: Node, *places: int, floats: bool = False) -> list[Term]:
    """These operands in the result's element. With `floats`, integers give a float."""
    return _in_one_element(node, places, partial(result_element, node, floats=floats))


def compared(node: Node) -> list[Term]:
    """Its first two operands, on which the result's element has no say."""
    return _in_one_element(node, (0, 1), _common_element)


def _in_one_element(
    node: Node, places: Sequence[int], choose: Callable[[list[Term], list[Term]], str | None]
) -> list[Term]:
    tensors = {at: node.input(at) for at in places if not _is_number(node, at)}
    numbers = {at: _number(node, at) for at in places if at not in tensors}
    element = choose([*tensors.values()], [*numbers.values()])
    for at, term in numbers.items():
        constant = node.known.numbers_of(node.operands[at])
        tensors[at] = number_as(constant[0], element) if constant else term
    return [cast(tensors[at], element) for at in places]


def result_element(
    node: Node, tensors: Sequence[Term], numbers: Sequence[Term] = (), floats: bool = False
) -> str | None:
    """The declared one stands unless a tensor's surely wins. The default float can be changed,
    and a tensor without axes may be a number that an exporter has wrapped. Also, torch-mlir
    computes in another operand's element, or widens integers and halves, if the result says so."""
    element = _common_element(tensors, numbers)
    element = "f32" if floats and element and not is_float(element) else element
    rivals = [term for term in tensors if term.element != element]
    is_sure = any(term.element == element and (term.shape or not rivals) for term in tensors)
    declared, elements = node.result_type().element, {term.element for term in tensors}
    is_wider = _WIDTHS.get(declared or "", -1) > _WIDTHS.get(element or "", 0)
    if declared in elements or (is_wider and elements != {"f32"}):
        is_sure = False
    is_sure = is_sure and all(term.shape is not None for term in rivals)
    return element if is_sure else declared or element


def named_element(node: Node, at: int, default: str | None = None) -> str | None:
    """By a `dtype` operand. None if convir cannot tell."""
    if not node.has(at):
        return default
    number, *_ = node.known.numbers_of(node.operands[at]) or [None]
    return DTYPES.get(number) if isinstance(number, int) else None


def summed_element(node: Node, dtype_at: int) -> str | None:
    """PyTorch sums integers in 64 bits, but what came from ONNX keeps its own."""
    element = node.input().element
    return named_element(node, dtype_at, element if is_float(element) else None)


def _common_element(tensors: Sequence[Term], numbers: Sequence[Term] = ()) -> str | None:
    """A float beats an integer, and that a truth value. Within a kind a tensor with axes beats one
    without, and that a number; only then does the width count."""
    weighed = [(1 if term.shape == () else 2, term.element or "") for term in tensors]
    weighed += [(0, "f32" if is_float(term.element) else term.element or "") for term in numbers]
    if not weighed or any(element not in _WIDTHS for _, element in weighed):
        return None
    ranks = {(is_float(element), element != "i1", weight, element) for weight, element in weighed}
    best = [rank[3] for rank in ranks if rank[:3] == max(ranks)[:3]]
    best.sort(key=_WIDTHS.__getitem__)
    return _UNORDERED.get(tuple(best[-2:]), best[-1])


def _is_number(node: Node, at: int) -> bool:
    type_ = node.operand_type(at)
    return type_.kind != "tensor" and "tensor" not in type_.text


def _number(node: Node, at: int) -> Term:
    """One that is not constant still has no axes."""
    if node.input(at).shape:
        raise UnsupportedError(f"it needs a tensor or a number in operand {at}")
    term = node.input(at)._replace(shape=())
    return term._replace(element=_NUMBERS.get(node.operand_type(at).text, term.element))
