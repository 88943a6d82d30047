"""A gradient op is held against its forward op: a gradient has the shape of its tensor."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from convir._errors import ShapeError
from convir.shapes.arithmetic import covered
from convir.shapes.conv import Conv
from convir.shapes.findings import Cause, Finding, show_shape
from convir.shapes.geometry import resolve
from convir.shapes.layout import Layout, Shape, agree, axis_names, refined
from convir.shapes.rules import judge

Tensor: TypeAlias = Literal["input", "filter", "bias", "result"]
"""Of the forward op."""

_AXIS_NAMES = {"N": "batch", "C": "channels", "O": "output channels", "I": "input channels"}


class Result(NamedTuple):
    """One result of a gradient op."""

    of: Tensor | None
    """None if the op does not compute it."""
    declared: Shape | None = None
    computed: Shape | None = None

    @property
    def is_wrong(self) -> bool:
        _, declared, computed = self
        return declared is not None and computed is not None and not agree(declared, computed)


class Gradient(NamedTuple):
    """What a gradient op has beside its forward op."""

    results: tuple[Result, ...]
    operands: Mapping[str, int]
    """By name."""
    like_result: tuple[int, ...]
    """The operands that have the shape of the forward op's result."""
    sizes: int | None = None
    """The operand that holds the shape of the op's own result, if one does."""

    @property
    def shown(self) -> Result:
        """A report has room for one result: the first that is wrong, or else that is computed."""
        return min(self.results, key=lambda result: (not result.is_wrong, result.of is None))


def hold(
    conv: Conv,
    declared: tuple[Result, ...],
    others: Mapping[str, Shape | None],
    findings: list[Finding],
) -> tuple[Conv, tuple[Result, ...]]:
    """The forward op with the sizes that the results add, and those with their computed shapes.

    `others` are the shapes of the op's tensor operands, by name.
    """
    forward, results = conv, list[Result]()
    for result in declared:
        if result.of in ("input", "filter") and result.declared is not None:
            own: Shape | None = getattr(forward, result.of)
            if own is None or agree(own, result.declared):
                shape = refined(result.declared, own or result.declared)
                forward = forward._replace(**{result.of: shape})
    for result in declared:
        results.append(result := result._replace(computed=_shape_of(forward, result.of)))
        if not result.is_wrong:
            continue
        finding = _mismatch(forward, result, others)
        if result.of in ("input", "filter") and judge(forward).findings:
            as_declared = forward._replace(**{result.of: result.declared})
            if not judge(as_declared).findings:
                doubt = f"the other operands fit the declared shape, so the {result.of} is in doubt"
                forward, finding = as_declared, finding._replace(details=(*finding.details, doubt))
        findings.append(finding)
    return forward, tuple(results)


def _shape_of(conv: Conv, tensor: Tensor | None) -> Shape | None:
    if tensor in ("input", "filter"):
        return getattr(conv, tensor)
    if tensor is None:
        return None
    judgement = judge(conv._replace(result=None))
    if judgement.findings:
        return None
    result = judgement.inferred
    if result is not None and conv.result is not None and agree(result, conv.result):
        result = refined(conv.result, result)
    return result if tensor == "result" else (conv.result_layout.size(result, "C"),)


def _mismatch(conv: Conv, result: Result, others: Mapping[str, Shape | None]) -> Finding:
    of, declared, computed = result
    assert declared is not None and computed is not None
    layouts = {"input": conv.input_layout, "filter": conv.filter_layout, "bias": conv.bias_layout}
    layout = layouts.get(of or "") or conv.result_layout
    details = [f"the gradient of the {of} has the {of}'s shape"]
    if of == "bias":
        details = [f"bias: one value for each of {show_shape(computed)} output channels"]
    elif len(declared) == len(computed) == layout.rank:
        details += (
            f"{_axis_name(label, layout)}: the {of}'s = {need}, declared {have}"
            for label, have, need in zip(layout.axes, declared, computed)
            if None not in (have, need) and have != need
        )
    copied = [name for name, shape in others.items() if shape == declared]
    causes = [*_causes(conv, of, layout, declared, computed)]
    causes += (Cause("type-copied", f"the result was given the {n}'s type") for n in copied[:1])
    return Finding(
        "result-shape",
        f"declares {show_shape(declared)} but computes {show_shape(computed)} "
        f"for the gradient of its {of}",
        tuple(details),
        causes=tuple(causes),
        subject=f"gradient of the {of}",
    )


def _axis_name(label: str, layout: Layout) -> str:
    if label.isdigit():
        return axis_names(int(label), len(layout.spatial))[0]
    if label in "Oo" and "I" not in layout.axes:
        return "channels" if label == "O" else "multiplier"
    return _AXIS_NAMES[label.upper()]


def _causes(
    conv: Conv, of: Tensor | None, layout: Layout, declared: Shape, computed: Shape
) -> Iterator[Cause]:
    """A gradient is computed as another convolution, whose result must be put back in shape."""
    if not len(declared) == len(computed) == layout.rank or None in computed:
        return
    sizes = dict(zip(layout.axes, computed))
    wrong = [(have, need) for have, need in zip(declared, computed) if have not in (None, need)]
    fits_spatially = agree(layout.spatial_sizes(declared), layout.spatial_sizes(computed))
    groups = judge(conv).channels.groups or 1
    if of in ("input", "filter") and fits_spatially and groups > 1 and len(wrong) == 1:
        (have, need), batch = wrong[0], layout.size(declared, "N")
        if have and need and batch in (None, sizes.get("N", 1)):
            if have == need * groups:
                story = f"are not divided by the {groups} groups, as when batch groups are lost"
                yield Cause("groups", f"the channels {story}")
            elif have * groups == need:
                story = f"of one of the {groups} groups are taken for all"
                yield Cause("groups", f"the channels {story}")
    for other in _usual_orders(layout):
        if declared == tuple(sizes[label] for label in other.axes):
            cause = "filter-layout" if of == "filter" else "data-layout"
            yield Cause(cause, f"the declared shape follows if the result is {other}, not {layout}")
            return
    if not fits_spatially and all(have and need for have, need in wrong):
        yield from _remainder(conv, of, layout, declared, computed)


def _usual_orders(layout: Layout) -> Iterator[Layout]:
    channels = [label for label in layout.axes if not label.isdigit()]
    spatial = [label for label in layout.axes if label.isdigit()]
    if len(channels) != 2 or layout.blocks:
        return
    for first, second in (channels, channels[::-1]):
        yield Layout((first, second, *spatial))
        yield Layout((*spatial, first, second))
        yield Layout((first, *spatial, second))


def _remainder(
    conv: Conv, of: Tensor | None, layout: Layout, declared: Shape, computed: Shape
) -> Iterator[Cause]:
    """The cells after the last window, which a formula from the gradient's size gets wrong."""
    if conv.direction != "forward" or of not in ("input", "filter") or judge(conv).findings:
        return
    try:
        axes = resolve(conv).axes
    except ShapeError:
        return
    sizes = list(computed)
    for at, axis in zip(layout.spatial, axes):
        left = axis.input + axis.low + axis.high - covered(axis.output, axis.extent, axis.stride)
        sizes[at] = axis.input - left if of == "input" else axis.kernel + left // axis.dilation
    if tuple(sizes) != declared:
        return
    if of == "input":
        story = "is a transposed op's without output padding, which loses the cells"
        yield Cause("output-padding", f"the declared size {story} after the last window")
    else:
        story = "the cells after the last window are not cropped, and count as further taps"
        yield Cause("padding-amount", f"the declared shape follows if {story}")
