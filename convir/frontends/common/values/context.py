"""What the function for an op's values works with.

It takes the context and the op, builds convir ops with the dialect's builders, and returns what
each result became: an SSA value, or a NumPy array if it is constant. It raises UnsupportedError
with a reason, to which the importer adds the op and its position.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from convir._errors import ConvirError, UnsupportedError
from convir.dialect import constants
from convir.dialect.constants import Array, constant_array
from convir.dialect.converting import as_dtype
from convir.dialect.elements import ELEMENTS, Element
from convir.frontends.common.node import Node, known, not_constant
from convir.frontends.common.reading import Described
from convir.frontends.common.values.arrays import element_named, seeded_array, to_array
from convir.readers.attributes import dense
from convir.readers.live.attributes import shape_of
from convir.readers.overlay import source_value
from convir.readers.protocol import Op, Type, Value
from convir.shapes.findings import show_shape
from convir.shapes.layout import agree

Binding: TypeAlias = SSAValue | Array
Result: TypeAlias = Binding | Operation | Exception | None
"""What one result became. An op stands for its result; an exception is raised if that is used."""
Results: TypeAlias = Result | tuple[Result, ...] | list[Result]


class Failure(Exception):
    """Stands for the results of an op that could not be imported, until one is needed."""

    def __init__(self, error: ConvirError, order: int, op: Op | None = None) -> None:
        super().__init__(error)
        self.error, self.order, self.op = error, order, op
        self.content: SSAValue | None = None
        """Of a result that was `Packed`."""


class Packed(UnsupportedError):
    """A result in a device's own format. Only an op that knows that can use its content."""

    def __init__(self, content: SSAValue) -> None:
        super().__init__("its result is packed for a device, and only a convolution can read it")
        self.content = content


class Unwritten(NamedTuple):
    """Memory of which some cells are uninitialised."""

    name: str
    content: SSAValue
    """With zeros in those cells."""
    cells: Array
    """A mask of them, which broadcasts."""


class View(NamedTuple):
    """A memref that shows cells of another."""

    source: Value
    read: Callable[[SSAValue], SSAValue]
    """Gives its content from the source's."""
    write: Callable[[SSAValue, SSAValue], SSAValue]
    """Gives the source's new content, from its old one and the view's new one."""
    pick: Callable[[Array], Array]
    """As `read`, for an array."""


class Context(ABC):
    def __init__(self, described: Described | None, on_seeded: Callable[[Array], Array]) -> None:
        """`on_seeded` gets the seeded values of each elided constant, and gives those to use."""
        self.described, self._on_seeded = described, on_seeded
        self.notes: list[str] = []
        self.assumptions: list[str] = []
        """The notes about values, once for each time that they were made."""
        self.seeded: list[str] = []
        """The names of the elided constants that got seeded values."""
        self.unwritten: dict[SSAValue, Unwritten] = {}
        self.inexact: dict[SSAValue, Array] = {}
        """The constants that a right device computes itself, with how far off it may be."""
        self.turns = 0
        """Of the loops that were unrolled."""
        self._bindings: dict[Value, Binding | Failure] = {}
        self._views: dict[Value, View] = {}
        self._viewers: dict[Value, list[Value]] = {}

    @abstractmethod
    def run(self, ops: Iterable[Op], cellwise: bool = False) -> None:
        """Imports the ops of a body, once its arguments are bound.

        A `cellwise` body is written for scalars, which are bound to whole tensors that broadcast.
        """

    def input(self, op: Node, at: int = 0) -> SSAValue:
        op.operand_type(at)
        return self.value(op.operands[at])

    def value(self, value: Value) -> SSAValue:
        """The value in the new module. A constant is built on first use."""
        binding = self.binding(value)
        if isinstance(binding, SSAValue):
            return binding
        built = self._bindings[source_value(value)] = self.constant(binding)
        return built

    def operand(self, op: Op, index: int) -> SSAValue | None:
        """None if the op leaves this optional operand out."""
        absent = index >= len(op.operand_types) or op.operand_types[index].kind == "none"
        return None if absent else self.value(op.operands[index])

    def binding(self, value: Value) -> Binding:
        """What a value has become, without building a constant."""
        value = source_value(value)
        binding = self._bindings.get(value)
        if binding is None:
            binding = self._bindings[value] = _as_declared(self._own_constant(value), value)
        if isinstance(binding, Failure):
            raise binding
        return binding

    def array(self, value: Value) -> Array | None:
        """The value's content, read-only; None if it is only known when the program runs."""
        binding = self.binding(value)
        return constant_array(binding) if isinstance(binding, SSAValue) else binding

    def integers(self, value: Value) -> tuple[int, ...]:
        """The integers that a shape or an axis operand holds, flattened."""
        array = self.array(value)
        if array is None or array.dtype.kind not in "iub":
            raise not_constant(value)
        return tuple(map(int, array.ravel().tolist()))

    def shape(self, value: Value | SSAValue) -> tuple[int, ...]:
        """Raises UnboundSizes if a size is not known yet."""
        binding = value if isinstance(value, SSAValue) else self.binding(value)
        return known(shape_of(binding)) if isinstance(binding, SSAValue) else binding.shape

    def element(self, type_: Type) -> Element:
        """The storage type, if it is quantised."""
        return element_named(type_.element)

    def constant(self, values: object, element: Element | None = None) -> SSAValue:
        """From an array or from numbers, which are converted to `element` if there is one."""
        array = as_dtype(values, constants.dtype_of(element)) if element else np.asarray(values)
        return constants.constant(array.view(np.uint8) if array.dtype == bool else array).result

    def bind(self, value: Value, binding: Binding | Failure) -> None:
        """A memref is bound again each time that it is written, and so is all that it shows in."""
        value = source_value(value)
        if binding is self._bindings.get(value):
            return
        self._bindings[value] = binding
        if not isinstance(binding, Failure):
            self._show(value)
            while view := self._views.get(value):
                source = source_value(view.source)
                self._bindings[source] = view.write(self.value(source), self.value(value))
                self._show(source, but=value)
                value = source

    def _show(self, memref: Value, but: Value | None = None) -> None:
        pending = [own for own in self._viewers.get(memref, ()) if own != but]
        for value in pending:  # The list grows as it is walked.
            view = self._views[value]
            self._bindings[value] = view.read(self.value(view.source))
            pending += self._viewers.get(value, ())

    def add_view(self, value: Value, view: View) -> SSAValue:
        """Gives its content. From now on, what is written to either memref shows in the other."""
        value, content = source_value(value), view.read(self.value(view.source))
        self._views[value], self._bindings[value] = view, content
        self._viewers.setdefault(source_value(view.source), []).append(value)
        return content

    def pass_on(self, value: Value, source: Value) -> SSAValue:
        """Makes it a second name of a memref."""

        def write(_: SSAValue, content: SSAValue) -> SSAValue:
            return content

        self.unbind(value)
        return self.add_view(value, View(source, SSAValue.get, write, np.asarray))

    def refuse_overlap(self, target: Value, source: Value, in_place: bool) -> None:
        """For an op that writes one memref and reads another. `in_place`, they may be the same."""
        if self.is_alias(target, source):
            written, read = self.places(target), self.places(source)
            if not (in_place and np.array_equal(read, written)) and np.isin(read, written).any():
                raise UnsupportedError("it writes to a buffer that it has yet to read")

    def is_alias(self, memref: Value, other: Value) -> bool:
        """Whether they lie in one buffer. They may still have no cell in common."""
        return self._path(memref)[0] == self._path(other)[0]

    def places(self, memref: Value) -> Array:
        """Where in its buffer each of its cells lies."""
        buffer, *views = self._path(memref)
        places = np.arange(prod(shape := self.shape(buffer))).reshape(shape)
        for value in views:
            places = self._views[value].pick(places)
        return places

    def _path(self, memref: Value) -> list[Value]:
        """From its buffer, through the views, to itself."""
        path = [source_value(memref)]
        while view := self._views.get(path[-1]):
            path.append(source_value(view.source))
        return path[::-1]

    def unbind(self, value: Value) -> None:
        value = source_value(value)
        self._bindings.pop(value, None)
        if view := self._views.pop(value, None):
            self._viewers[source_value(view.source)].remove(value)
        for viewer in self._viewers.pop(value, ()):
            del self._views[viewer]

    def peek(self, value: Value) -> Binding | Failure | None:
        """None for a constant that nothing has asked for."""
        return self._bindings.get(source_value(value))

    def note(self, text: str, *, about_values: bool = True) -> None:
        """Tells the user of an assumption, once. If it is about the present op's values, `compare`
        blames no device for differing from them."""
        if text not in self.notes:
            self.notes.append(text)
        if about_values:
            self.assumptions.append(text)

    def _own_constant(self, value: Value) -> Array:
        attribute = value.constant
        if attribute is None:
            raise UnsupportedError(f"{_printable(value.name)} is not defined in its function")
        array = to_array(attribute, value.type)
        if array is not None:
            return array
        data = dense(attribute)
        if data is None:
            raise UnsupportedError(f"the constant {_printable(value.name)} holds no numbers")
        self.seeded.append(_printable(value.name))
        quantized = value.type if value.type and value.type.quantization else None
        return self._on_seeded(seeded_array(quantized or data.type, value.name))


def _as_declared(array: Array, value: Value) -> Array:
    """A constant's data has a type of its own. Axes of size 1 and a single value leave no doubt."""
    declared = value.type.shape if value.type and value.type.kind == "tensor" else None
    if value.type and value.type.element in ELEMENTS and not value.type.quantization:
        array = as_dtype(array, constants.dtype_of(element_named(value.type.element)))
    if declared is None or agree(array.shape, declared):
        return array
    if None not in declared and array.size == 1:
        return np.broadcast_to(array.reshape(()), known(declared))
    if array.squeeze().shape == tuple(size for size in declared if size != 1):
        return array.reshape(known(declared))
    shapes = f"{show_shape(array.shape)} values, but declares {show_shape(declared)}"
    raise UnsupportedError(f"the constant {_printable(value.name)} holds {shapes}")


def _printable(name: str) -> str:
    return ascii(name[:60])[1:-1]
