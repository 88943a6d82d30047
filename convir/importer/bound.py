"""The walk, with the shapes and constants that importing has found."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import cast

from xdsl.ir import SSAValue

from convir.checking.walk import Walk
from convir.dialect.constants import Array, constant_array
from convir.dialect.elements import element_of
from convir.frontends.common.values.arrays import ArrayDense, element_name_of
from convir.frontends.common.values.context import Context, Failure
from convir.readers.live.attributes import shape_of
from convir.readers.overlay import retyped
from convir.readers.protocol import Attribute, Type, Value
from convir.shapes.layout import agree, refined
from convir.shapes.ops.folding import MOST_NUMBERS, Numbers
from convir.shapes.ops.terms import Term


class BoundWalk(Walk):
    def __init__(self, context: Context, inferred: Mapping[Value, Type], overrules: bool) -> None:
        super().__init__(context.described)
        self._context, self.inferred = context, dict(inferred)
        self._overrules = overrules
        """A value has the shape that was computed for it, even where a use declares another."""
        self.is_cellwise = False
        """Scalars stand for whole tensors. They keep their types, and are no constants."""

    def type_of(self, value: Value, written: Type) -> Type:
        binding, written = self._context.peek(value), self.inferred.get(value, written)
        if binding is None or isinstance(binding, Failure):
            return written
        if self.is_cellwise and not written.shape:
            return written
        if isinstance(binding, SSAValue):
            shape, element = shape_of(binding), element_of(binding).name
        else:
            shape, element = binding.shape, element_name_of(binding)
        is_overruled = self._overrules and not agree(written.shape or shape, shape)
        if written.shape is not None and len(written.shape) == len(shape) and not is_overruled:
            shape = refined(written.shape, shape)
        return retyped(written, Type("tensor", shape, element))

    def constant_of(self, value: Value) -> Attribute | None:
        if (own := value.constant) is not None or (array := self._array(value)) is None:
            return own
        is_tensor = value.type is None or value.type.kind in ("tensor", "memref")
        return ArrayDense(array) if is_tensor else array.tolist()

    def term_of(self, value: Value, type_: Type) -> Term:
        term = super().term_of(value, type_)
        if term.shape is None and (array := self._array(value)) is not None:
            return term._replace(shape=array.shape, element=element_name_of(array))
        return term

    def numbers_of(self, value: Hashable) -> Numbers | None:
        if (array := self._array(cast(Value, value))) is None:
            is_bound = isinstance(self._context.peek(cast(Value, value)), SSAValue)
            return None if is_bound and self.is_cellwise else super().numbers_of(value)
        most = 1 if self.is_cellwise else MOST_NUMBERS
        return array.ravel().tolist() if array.size <= most else None

    def _array(self, value: Value) -> Array | None:
        binding = self._context.peek(value)
        array = constant_array(binding) if isinstance(binding, SSAValue) else binding
        return None if isinstance(array, Failure) else array
