"""The dimension numbers of `gather` and `scatter`, which mirror each other."""

from typing import NamedTuple

from convir._errors import UnsupportedError
from convir.frontends.common.node import Node
from convir.readers.attributes import named_integers

_GATHER = """
    dimension_numbers offset_dims collapsed_slice_dims start_index_map
    operand_batching_dims start_indices_batching_dims
"""
_SCATTER = """
    scatter_dimension_numbers update_window_dims inserted_window_dims scatter_dims_to_operand_dims
    input_batching_dims scatter_indices_batching_dims
"""


class Indexing(NamedTuple):
    """Each vector of indices is the start of a slice of the data."""

    offsets: tuple[int, ...]
    """Where the slices' axes stand in the tensor of all slices."""
    collapsed: tuple[int, ...]
    """The data's axes that a slice leaves out, besides `batch`."""
    started: tuple[int, ...]
    """The data's axis for each number of a vector."""
    batch: tuple[int, ...]
    """The data's axes that follow those of the indices in `index_batch`."""
    index_batch: tuple[int, ...]
    vector_axis: int

    def kept(self, rank: int) -> list[int]:
        return [axis for axis in range(rank) if axis not in self.collapsed + self.batch]


def indexing_of(node: Node) -> Indexing:
    attribute, *keys = (_SCATTER if node.name.endswith("scatter") else _GATHER).split()
    numbers = named_integers(node.attributes.get(attribute))
    if not numbers:
        raise UnsupportedError(f"it needs the attribute '{attribute}'")
    offsets, collapsed, started, batch, index_batch = (numbers.get(key, ()) for key in keys)
    vector_axis, *_ = numbers.get("index_vector_dim") or (0,)
    return Indexing(offsets, collapsed, started, batch, index_batch, vector_axis)
