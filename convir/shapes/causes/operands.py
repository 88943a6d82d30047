"""Causes in the operands: groups, and the layouts of data, filter and bias."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import permutations

from convir.shapes.causes.variant import Suspect, Variant
from convir.shapes.channels import count_channels
from convir.shapes.conv import Conv
from convir.shapes.findings import show_shape
from convir.shapes.layout import Layout, Shape

# `*` stands for the spatial axes. Any other order is rare.
_FILTER_COSTS = {"OI*": 1, "*IO": 1, "O*I": 1.5, "IO*": 2.5, "*OI": 2.5, "I*O": 3}
_DATA_COSTS = {"NC*": 1, "N*C": 1}
_RARE = 5


def groups(op: Suspect) -> Iterator[Variant]:
    conv, layout = op.conv, op.conv.filter_layout
    if layout is None or conv.filter is None or "c" in conv.result_layout.positions:
        return
    channels = count_channels(conv, [])
    taken, given = layout.size(conv.filter, "I"), layout.size(conv.filter, "O")
    declared = conv.result[-1] if conv.flat_result and conv.result else None
    if not conv.flat_result:
        declared = conv.result_layout.size(conv.result, "C")
    if not (channels.input and taken and given):
        return
    forward = conv.direction == "forward"
    whole, part = (channels.input, taken) if forward else (declared, given)
    count = channels.groups or 1
    if whole and whole % part == 0 and (needed := whole // part) != count:
        story = f"the op has {needed} groups, not {count}"
        if needed == 1:
            story = "{groups} is left out, or the filter's channels were not divided by it"
        regrouped = conv._replace(groups=needed, group_source="given")
        yield Variant("groups", 1.5, story, regrouped, writable=conv.group_source == "given")
    if count > 1 and conv.batch_groups == 1:
        yield from _miscounted_channels(conv, channels.input, taken, given, count)
    if conv.batch_groups > 1:
        story = "{batch_groups} does not divide the batch"
        yield Variant("groups", 1.5, story, conv._replace(batch_groups=1))
        crossed = conv._replace(groups=conv.batch_groups, batch_groups=count)
        yield Variant("groups", 3, "the feature and batch groups change places", crossed)


def batch_groups(op: Suspect) -> Iterator[Variant]:
    """The gradient of a grouped filter needs them, and few dialects have them."""
    conv, layout = op.conv, op.conv.input_layout
    if conv.filter_layout is None or conv.direction != "forward" or conv.result_operand:
        return
    channels = count_channels(conv, [])
    batch, count = layout.size(conv.input, "N"), channels.groups or 1
    declared = None if conv.flat_result else conv.result_layout.size(conv.result, "N")
    # A filter's gradient has the forward op's result as its filter, and the kernel as its result.
    sizes = [(op.declared[axis.axis] or 0, axis.kernel) for axis in op.axes]
    is_gradient = any(size < kernel for size, kernel in sizes) and all(
        size <= kernel for size, kernel in sizes
    )
    is_gradient = is_gradient or layout.positions.get("C", 0) < layout.positions.get("N", 0)
    plain = conv._replace(groups=1, group_source="given")
    if "c" in layout.positions:
        merged = (batch, channels.input, *layout.spatial_sizes(conv.input))
        plain = plain._replace(input=merged, input_layout=Layout.channels_first(len(conv.windows)))

    def variant(cost: float, story: str, groups: int) -> Variant:
        writable = op.has_batch_groups
        return Variant("groups", cost, story, plain._replace(batch_groups=groups), writable)

    if count > 1:
        story = f"the {count} groups divide the batch and not the channels"
        if is_gradient:
            story += ", as in the gradient of a grouped filter"
        yield variant(1 if is_gradient else 3, story, count)
        if is_gradient and "c" in layout.positions:
            yield variant(
                3, f"the {count} groups, which should divide the batch, divide nothing", 1
            )
    if not (batch and declared and batch % declared == 0 and (is_gradient or op.has_batch_groups)):
        return
    if (needed := batch // declared) not in (1, count, conv.batch_groups):
        story = f"the batch of {batch} is divided into {needed} groups"
        if is_gradient:
            story += ", as in the gradient of a grouped filter"
        yield variant((1 if is_gradient else 2.5) + 2 * (count > 1), story, needed)


def _miscounted_channels(
    conv: Conv, channels: int, taken: int, given: int, count: int
) -> Iterator[Variant]:
    def miscount(cost: float, story: str, taken: int, given: int, count: int) -> Variant:
        plain = with_channels(conv, taken, given, count)
        return Variant("groups", cost, story, plain, writable=False)

    story = f"the output channels are multiplied by the {count} groups once too often"
    yield miscount(2.5, story, taken, given * count, count)
    if conv.direction != "forward":
        story = f"the filter holds the input channels of one of the {count} groups, not of all"
        yield miscount(3, story, taken * count, given, count)
        if given % count == 0:
            story += ", and the output channels of all"
            yield miscount(3, story, taken * count, given // count, count)
    elif given % count == 0:
        story = f"the output channels of one of the {count} groups are taken for all"
        yield miscount(2, story, taken * count, given // count, 1)
        if taken == 1:
            yield miscount(2, "the depth multiplier is left out", 1, channels, count)


def with_channels(conv: Conv, taken: int, given: int, groups: int, kernel: Shape = ()) -> Conv:
    """The op with a plain filter that has these sizes on its `I` and `O` axes."""
    return conv._replace(
        filter=(given, taken, *(kernel or conv.kernel_sizes)),
        filter_layout=Layout.channels_first(len(conv.windows), "OI"),
        groups=groups,
        group_source="given",
    )


def data_layout(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    if conv.flat_result:
        return
    alike = conv.input_layout == conv.result_layout
    for cost, layout in _other_orders(conv.input_layout, _DATA_COSTS):
        if alike:
            story = f"input and result are {layout}, not {conv.input_layout}"
            both = conv._replace(input_layout=layout, result_layout=layout)
            yield Variant("data-layout", cost, story, both)
            # A frontend that transposes nothing leaves the filter as it found it too.
            for variant in _other_filters(both) if cost < _RARE - 1 else ():
                whole = f"{story}, and {variant.story}"
                yield Variant("data-layout", cost + 1 + variant.cost, whole, variant.conv)
        story = f"the input, {show_shape(conv.input)}, is {layout}, not {conv.input_layout}"
        yield Variant("data-layout", cost + 1, story, conv._replace(input_layout=layout))
    for cost, layout in _other_orders(conv.result_layout, _DATA_COSTS):
        story = f"the result is {layout}, not {conv.result_layout}"
        yield Variant("data-layout", cost + 0.5, story, conv._replace(result_layout=layout))


def filter_layout(op: Suspect) -> Iterator[Variant]:
    yield from _other_filters(op.conv)
    yield from _otherwise_grouped(op.conv)


def _other_filters(conv: Conv) -> Iterator[Variant]:
    own = conv.filter_layout
    if own is None or conv.filter is None:
        return
    for cost, layout in _other_orders(own, _FILTER_COSTS):
        if layout == swapped_channels(own):
            cost = min(cost, 1.5)
        story = f"the filter, {show_shape(conv.filter)}, is {_named(layout)}, not {_named(own)}"
        yield Variant("filter-layout", cost, story, conv._replace(filter_layout=layout))


def _otherwise_grouped(conv: Conv) -> Iterator[Variant]:
    """Frameworks differ in which of a filter's two channel axes the groups divide."""
    shape, rank = conv.filter, len(conv.windows)
    if shape is None or len(shape) != rank + 2 or conv.flat_result:
        return
    if "c" in conv.result_layout.positions:
        return
    inputs = conv.input_layout.size(conv.input, "C")
    outputs = conv.result_layout.size(conv.result, "C")
    count = conv.groups if conv.group_source == "given" else inputs
    if not (inputs and outputs and count) or count == 1 or inputs % count or outputs % count:
        return
    splits = {"input": (inputs // count, outputs), "output": (inputs, outputs // count)}
    own = splits["input" if conv.direction == "forward" else "output"]
    for start in range(3):
        sizes = (*shape[:start], *shape[start + rank :])
        for divided, split in splits.items():
            if sizes in (split, split[::-1]):
                story = (
                    f"the filter, {show_shape(shape)}, follows another convention, in which "
                    f"the {divided} channels are divided by the {count} groups"
                )
                plain = with_channels(conv, *own, count, shape[start : start + rank])
                yield Variant("filter-layout", 3, story, plain, writable=False)


def _named(layout: Layout) -> str:
    """With the usual letters for a depthwise filter's channels and multiplier, and for groups."""
    if "I" not in layout.axes:
        return str(layout).translate(str.maketrans("Oo", "CM"))
    return str(layout).translate(str.maketrans("Oo", "GO") if "o" in layout.axes else {})


def bias_layout(op: Suspect) -> Iterator[Variant]:
    conv = op.conv
    channels = count_channels(conv, []).result
    if conv.bias is None or channels is None:
        return
    needed = tuple(channels if label == "C" else 1 for label in conv.bias_layout.axes)
    if [size for size in conv.bias if size != 1] != [size for size in needed if size != 1]:
        return
    story = f"the bias, {show_shape(conv.bias)}, is read as {show_shape(needed)}"
    if len(conv.bias) == len(needed) > 2:
        side = {1: "first", len(needed) - 1: "last"}.get(conv.bias.index(channels))
        story += f": it is laid out for channels-{side} data" if side else ""
    yield Variant("bias-layout", 1, story, conv._replace(bias=needed))


def swapped_channels(layout: Layout) -> Layout | None:
    """The filter layout with its two channel axes exchanged."""
    labels = [label for label in layout.axes if not label.isdigit()]
    if len(labels) != 2 or layout.blocks:
        return None
    swap = dict(zip(labels, labels[::-1]))
    return Layout(swap.get(label, label) for label in layout.axes)


def _other_orders(own: Layout, costs: Mapping[str, float]) -> Iterator[tuple[float, Layout]]:
    """Every layout with the same axes in which the spatial ones stay together and in order."""
    labels = [label for label in own.axes if not label.isdigit()]
    if own.blocks or len(labels) > 3:
        return
    spatial = [str(axis) for axis in range(len(own.spatial))]
    for order in permutations([*labels, "*"]):
        layout = Layout(part for label in order for part in (spatial if label == "*" else [label]))
        if layout != own:
            yield _order_cost("".join(order), costs), layout


def _order_cost(order: str, costs: Mapping[str, float]) -> float:
    if len(order) == 2:  # A depthwise filter with no multiplier.
        return 1
    if len(order) == 3:  # A multiplier stands where a dense filter has its inputs.
        return costs.get(order.replace("o", "I"), _RARE)
    # With an axis for the groups, only a split axis that stays together is common.
    joined = order.replace("Oo", "O").replace("Cc", "C")
    return costs.get(joined, _RARE - 1) + 1
