"""A convolution or pool, as a frozen value that no dialect's spelling shows through."""

from typing import Literal, NamedTuple, TypeAlias

from convir.shapes.layout import Layout, Shape, Size

PaddingMode: TypeAlias = Literal["EXPLICIT", "SAME", "SAME_LOWER", "VALID"]

Direction: TypeAlias = Literal["forward", "transposed", "gradient"]
"""How the result's size comes about.

`transposed` has one size, by formula or by request, and its padding crops. `gradient` computes the
same values, but any size is right that the forward op maps back to the input.
"""

Rounding: TypeAlias = Literal["floor", "exact", "ceil", "ceil-inside"]
"""What becomes of a last, incomplete step. `exact` forbids one. `ceil-inside` counts it unless
its window would start in the trailing padding."""

Overhang: TypeAlias = Literal["refused", "truncated", "empty"]
"""What a window longer than the padded input gives: an error, size 0 while the size rounded
toward zero is not negative (TensorFlow), or always size 0 (StableHLO)."""

GroupSource: TypeAlias = Literal["given", "channels", "filter"]
"""Where the group count comes from: `Conv.groups`, the input's channels over the filter's, or the
filter's `O` axis (its major part, if split), as in depthwise filters."""

FLAT = Layout("C")


class Window(NamedTuple):
    """How the window moves along one spatial axis. None is a value that is not constant."""

    stride: Size = 1
    dilation: Size = 1
    low: Size = 0
    high: Size = 0
    input_dilation: Size = 1
    output_padding: Size = 0
    reversed: bool = False


class Conv(NamedTuple):
    """A pool is one with a `kernel` in place of a filter. A shape of None is unranked.

    In a transposed filter `I` counts all the input's channels, and `O` the result's per group.
    """

    input: Shape | None
    filter: Shape | None
    result: Shape | None
    """As declared."""
    input_layout: Layout
    filter_layout: Layout | None
    """None for a pool."""
    result_layout: Layout
    windows: tuple[Window, ...]
    padding: PaddingMode = "EXPLICIT"
    """The windows' `low` and `high` count only where this is EXPLICIT."""
    direction: Direction = "forward"
    groups: Size = 1
    group_source: GroupSource = "given"
    batch_groups: int = 1
    kernel: Shape | None = None
    """A pool's window, or a size that the op repeats for its filter."""
    requested: Shape | None = None
    """The spatial sizes that an attribute or operand of a transposed op asks for, or at which a
    `short_result` has a reason to stop."""
    bias: Shape | None = None
    bias_layout: Layout = FLAT
    """Every axis but the channels' must be 1."""
    bias_broadcasts: bool = False
    """One bias value may serve every channel."""
    rounding: Rounding = "floor"
    overhang: Overhang = "refused"
    negative_padding: bool = False
    short_result: bool = False
    """The dialect accepts a result smaller than the input allows, as linalg does."""
    flat_result: bool = False
    """The result is stored as 1 x 1 x pixels x channels."""
    result_operand: str | None = None
    """If the op is the gradient of this one: what it calls the operand that stands for `result`."""
    passes: int = 1
    """How many convolutions of this cost the op computes. A gradient op may compute two."""

    @property
    def is_pool(self) -> bool:
        return self.filter_layout is None

    @property
    def kernel_sizes(self) -> Shape:
        """The filter's spatial sizes, and where those are unknown, `kernel`'s."""
        if self.filter_layout is None:
            return self.kernel or (None,) * len(self.windows)
        sizes = self.filter_layout.spatial_sizes(self.filter)
        if self.kernel is None:
            return sizes
        return tuple(given if size is None else size for size, given in zip(sizes, self.kernel))
