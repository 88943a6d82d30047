"""What every op of the dialect offers to the checker and the passes."""

from __future__ import annotations

from abc import ABC, ABCMeta, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar, Self, cast

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    OptPropertyDef,
    VarIRConstruct,
    prop_def,
    result_def,
    traits_def,
    verify_variadic_size,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.rewriter import Rewriter
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from convir._errors import ShapeError
from convir.dialect.elements import ELEMENTS, Element, element_of, tensor_type
from convir.dialect.inserting import inserted
from convir.dialect.properties import INTEGER, PropertyType
from convir.readers import protocol
from convir.readers.live.attributes import element_name, plain_attribute, shape_of
from convir.shapes.findings import Finding, RuleError, describe, show_choices
from convir.shapes.layout import Shape, agree, refined
from convir.shapes.ops.axes import ShapeRule, position, result_shape


class InvalidOpError(ShapeError):
    """A builder was asked for an op with faults. The op is in no block."""

    def __init__(self, op: TensorOp, faults: Sequence[Finding]) -> None:
        text = "\n".join(describe(op.name, fault) for fault in faults)
        super().__init__(text, code=faults[0].code)
        self.op, self.faults = op, faults

    def __reduce__(self) -> tuple[object, ...]:
        """The op stays in its process."""
        return ShapeError, self.args, {"code": self.code}


@lru_cache(maxsize=256)
def _result_shape(spelling: str, rule: ShapeRule, *shapes: Shape) -> Shape:
    """Every op is asked several times. Rules that differ can be equal, as two empty ranges are."""
    return result_shape(rule, *shapes)


_VALID: dict[Hashable, Attribute] = {}
"""The result types of the ops that were built lately."""
_MOST_VALID = 2048


class _Unregistering(ABCMeta):
    """No class is registered as an op, so `isinstance` can skip the slow search for one."""

    __instancecheck__ = type.__instancecheck__


class TensorOp(IRDLOperation, ABC, metaclass=_Unregistering):
    """An op from tensors to one tensor.

    xDSL's `verify` checks its structure and the types of its properties. Its other rules only give
    findings, so that a pass can report them all, and another can repair a shape.

    Declare all of an op's operands in one class: xDSL would number a subclass's first.
    """

    result = result_def(TensorType)

    traits = traits_def(Pure())

    IS_ANCHOR: ClassVar[bool] = False
    """Elementwise ops may be fused onto it."""
    IS_VIEW: ClassVar[bool] = False
    """The result holds the first operand's bytes, so an engine may share their buffer."""

    def __post_init__(self) -> None:
        """Gives a property that is written another way, as in `strides = [2, 2]`, its own type."""
        for name, definition in self.get_irdl_definition().properties.items():
            given = self.properties.get(name)
            if given is not None and not definition.constr.verifies(given):
                self.properties[name] = self.typed(name, plain_attribute(given), given)
        super().__post_init__()

    @classmethod
    def typed(cls, name: str, plain: protocol.Attribute, otherwise: Attribute) -> Attribute:
        """A property from the value that a reader gives, if that is of the right kind."""
        type_ = cls.get_irdl_definition().properties[name].constr
        assert isinstance(type_, PropertyType)
        with suppress(ShapeError):
            if (attribute := type_.from_plain(plain)) is not None:
                return attribute
        return otherwise

    @classmethod
    def inferred(
        cls,
        operands: Sequence[SSAValue | Operation],
        properties: Mapping[str, Attribute | None] | None = None,
        element: Element | None = None,
        shape: Shape | None = None,
    ) -> Self:
        """The op with the result type that follows. Raises ShapeError with every fault.

        `element` and `shape` are for ops that leave a choice; the default element is the first
        operand's. A property of None is left out.
        """
        values = [SSAValue.get(operand) for operand in operands]
        given = {name: value for name, value in (properties or {}).items() if value is not None}
        shapes, shape = tuple(map(shape_of, values)), None if shape is None else tuple(shape)
        element = element or element_of(values[0])
        # The rules look at nothing else, and a network asks for most ops several times.
        elements = tuple([element_name(cast(TensorType, own.type).element_type) for own in values])
        kinds = tuple([type(value.type) for value in values])
        asked = cls, shapes, elements, kinds, tuple(given.items()), element.name, shape
        if (known := _VALID.get(asked)) is not None:
            return inserted(cls.create(operands=values, result_types=[known], properties=given))
        declared = tensor_type(shape or (), element)
        op = cls.create(operands=values, result_types=[declared], properties=given)
        faults = list(op.malformations())
        if not faults:
            with suppress(RuleError):  # It is among the faults below.
                found = op.infer_shape()
                if shape is not None:  # A shape that does not fit stays, to be explained.
                    found = refined(shape, found) if agree(shape, found) else shape
                Rewriter.replace_value_with_new_type(op.result, tensor_type(found, element))
            faults = [*op.faults(), *op.shape_faults()]
        if errors := [fault for fault in faults if fault.severity == "error"]:
            if op.parent is not None:  # A caller's implicit builder has inserted it.
                op.detach()
            op.erase()
            raise InvalidOpError(op, errors)
        if len(_VALID) > _MOST_VALID:
            _VALID.clear()
        _VALID[asked] = op.result.type
        return inserted(op)

    def malformations(self) -> Iterator[Finding]:
        """The faults after which nothing else may be asked of the op."""
        try:
            for construct in (VarIRConstruct.OPERAND, VarIRConstruct.RESULT):
                verify_variadic_size(self, self.get_irdl_definition(), construct)
        except VerifyException as error:
            yield Finding("invalid-ir", f"is not well formed: {str(error).lower()}")
            return
        for name, definition in self.get_irdl_definition().properties.items():
            given, type_ = self.properties.get(name), definition.constr
            assert isinstance(type_, PropertyType)
            if given is None and not isinstance(definition, OptPropertyDef):
                yield Finding("attribute-missing", f"needs the attribute '{name}'")
            elif given is not None and not type_.verifies(given):
                yield type_.fault(name, given)
        types = (*self.operand_types, self.result.type)
        names = {element_name(type_.element_type) for type_ in types if type(type_) is TensorType}
        yield from map(unknown_element, sorted(names - ELEMENTS.keys()))

    def faults(self) -> Iterator[Finding]:
        """Of the op's own rules, on its elements and the values of its properties."""
        yield from ()

    @abstractmethod
    def infer_shape(self) -> Shape:
        """Raises RuleError if no shape follows."""

    @abstractmethod
    def shape_faults(self) -> Sequence[Finding]:
        """Of its rule in `convir.shapes`."""


class FlatOp(TensorOp, ABC):
    """An op without a region. All such have one syntax."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        """`%x, %w {properties} : (types) -> type`

        A declarative format would stop the whole parse at a required property of the wrong type.
        """
        start, operands = parser.pos, list[UnresolvedOperand]()
        if (first := parser.parse_optional_unresolved_operand()) is not None:
            operands.append(first)
            while parser.parse_optional_punctuation(","):
                operands.append(parser.parse_unresolved_operand())
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type_ = parser.parse_function_type()
        if not all(isinstance(part, TensorType) for part in (*type_.inputs, *type_.outputs)):
            raise VerifyException("it takes and gives ranked tensors")
        names = cls.get_irdl_definition().properties
        return cls.create(
            operands=parser.resolve_operands(operands, type_.inputs.data, start),
            result_types=type_.outputs.data,
            properties={name: own for name, own in attributes.items() if name in names},
            attributes={name: own for name, own in attributes.items() if name not in names},
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" " * bool(self.operands))
        printer.print_list(self.operands, printer.print_ssa_value)
        printer.print_op_attributes({**self.attributes, **self.properties})
        printer.print_string(" : ")
        printer.print_operation_type(self)


class LayerOp(FlatOp, ABC):
    """Any op but a convolution or pool."""

    @property
    @abstractmethod
    def rule(self) -> ShapeRule: ...

    @property
    def rank(self) -> int:
        """The first operand's."""
        return len(shape_of(self.operands[0]))

    @property
    def element(self) -> Element:
        """What the result must hold."""
        return element_of(self.operands[0])

    def faults(self) -> Iterator[Finding]:
        yield from self.operand_faults()
        if (declared := element_of(self.result)) != self.element:
            message = f"declares a result of {declared.name} but computes {self.element.name}"
            yield Finding("element-type", message)

    def operand_faults(self) -> Iterator[Finding]:
        """By default, all operands have one element."""
        names = list(dict.fromkeys(element_of(operand).name for operand in self.operands))
        if len(names) > 1:
            message = f"has operands of {names[0]} and {names[1]}, but needs one element type"
            yield Finding("element-type", message, ("convir.cast converts",))

    def infer_shape(self) -> Shape:
        return _result_shape(repr(rule := self.rule), rule, *map(shape_of, self.operands))

    def shape_faults(self) -> Sequence[Finding]:
        try:
            self.infer_shape()
        except RuleError as error:
            return [error.finding]
        return []


class AxisOp(LayerOp, ABC):
    axis = prop_def(INTEGER)

    @property
    def along(self) -> int:
        return position(self.axis.value.data, self.rank, "axis")


def needs_floats(role: str, *values: SSAValue) -> Iterator[Finding]:
    return _needs("floats", role, [e for e in map(element_of, values) if not e.is_float])


def needs_integers(role: str, *values: SSAValue) -> Iterator[Finding]:
    return _needs("integers", role, [e for e in map(element_of, values) if e.is_float])


def _needs(kind: str, role: str, strangers: Sequence[Element]) -> Iterator[Finding]:
    for element in strangers[:1]:
        yield Finding("element-type", f"has {element.name} in its {role}, but needs {kind}")


def unknown_element(name: str) -> Finding:
    return Finding("element-type", f"has elements of {name[:60]}, not {show_choices(ELEMENTS)}")
