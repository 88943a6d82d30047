"""Parses text with `convir` ops. Any input ends in a module or a ReadError, in linear time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple, cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyDenseElement,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerType,
    LocationAttr,
    ModuleOp,
    RankedStructure,
    UnknownLoc,
    UnregisteredOp,
)
from xdsl.ir import Attribute, AttributeInvT, Operation, SSAValue, TypeAttribute
from xdsl.irdl import base
from xdsl.parser import AttrParser, Parser, ParserState, UnresolvedOperand
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.mlir_lexer import MLIRToken, MLIRTokenKind

from convir._errors import ConvirError
from convir.dialect.structure import Fault, is_own
from convir.dialect.text.context import with_dialects
from convir.dialect.text.lexer import SafeLexer
from convir.dialect.text.limits import LONGEST_EXPANSION, require_within_limits
from convir.dialect.text.weights import brackets, is_sound_hex, sound_weights
from convir.dialect.xdsl_private import without_implicit_builder
from convir.readers.errors import MalformedError
from convir.readers.live.attributes import element_name
from convir.readers.live.locations import set_place
from convir.readers.mlir.dense import TextDense
from convir.readers.mlir.module import TextModule
from convir.readers.mlir.numbers import element_size, pack
from convir.readers.protocol import Span, Type
from convir.shapes.findings import Finding

_WIDEST_INTEGER = 4096
_ELIDED = "__elided__"
_WHOLLY_KNOWN = ("convir", "arith", "func")
_MISSING_FROM_XDSL = ("func.constant", "func.call_indirect")
_INTEGER_TYPE = re.compile(r"[su]?i0*+([0-9]{1,9})")
_DENSE_END = re.compile(r"(?>(?:[^>/]++|//[^\n]*+)*)>")
_DENSE_TYPE = base(RankedStructure[AnyDenseElement])
_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))
_IN_RESULT_LIST = (
    MLIRTokenKind.PERCENT_IDENT,
    MLIRTokenKind.COLON,
    MLIRTokenKind.INTEGER_LIT,
    MLIRTokenKind.COMMA,
)


class Parsed(NamedTuple):
    module: ModuleOp
    source: TextModule
    wrong_uses: Sequence[Fault]
    """Operands that are used with another type than they have. They keep their own."""


class BeyondXdslError(MalformedError):
    """The text may well be right: it has another dialect's own syntax, or xDSL would have to
    recurse further than the process allows."""


def parse_module(source: TextModule, keeps_weights: bool = True) -> Parsed:
    """Without its weights, the module serves only to be checked."""
    constants = require_within_limits(source)
    weights = None if keeps_weights else list(sound_weights(source, constants))
    with without_implicit_builder():
        return _SafeParser(source, weights).parse_source()


class _OpenOp(NamedTuple):
    """One that is being parsed."""

    position: int
    """Of its name."""
    name: str
    dialect: str
    wrong_uses: list[Finding]


class _SafeParser(Parser):
    def __init__(self, source: TextModule, weights: Sequence[Span] | None) -> None:
        """`weights` are those to step over. Unless they are None, so are sound resources."""
        super().__init__(with_dialects(Context()), "")
        self.source = source
        self.text = source.text
        self._lexer = SafeLexer(source.text, [*source.outline.resource_sections, *(weights or ())])
        self._keeps_weights = weights is None
        self._weight_starts = {start for start, _ in weights or ()}
        self._open_ops: list[_OpenOp] = []
        self._wrong_uses: list[Fault] = []
        self._early_uses: dict[str, int] = {}
        """Where each value that was not yet defined is first used."""

    def parse_source(self) -> Parsed:
        try:
            AttrParser.__init__(self, ParserState(self._lexer), self.ctx)
            return Parsed(self.parse_module(), self.source, self._wrong_uses)
        except ConvirError:
            raise
        except ParseError as error:
            if "used but not defined" not in error.msg:
                raise self._malformed(error.span.start, error.msg) from None
            name = next(iter(self.forward_ssa_references))  # xDSL points at the end of the file.
            reason = f"%{name[:60]} is used but not defined"
            raise self._malformed(self._early_uses[name], reason) from None
        except VerifyException as error:
            position, name, *_ = self._open_ops[-1] if self._open_ops else (self.pos, "")
            subject = f"'{name[:60]}'" if name else "this"
            raise self._malformed(position, f"cannot parse {subject}: {error}") from None
        except RecursionError:
            offset, reason = self._lexer.offset(self.pos), "it passes Python's limit on recursion"
            raise self.text.malformed(offset, reason, BeyondXdslError) from None
        except Exception as error:  # xDSL lets many kinds escape from malformed text.
            reason = f"cannot parse this: {error or type(error).__name__}"
            raise self._malformed(self.pos, reason) from None

    # Ops

    def parse_operation(self) -> Operation:
        self._open(self._peek_name())
        op = super().parse_operation()
        position, _, _, wrong_uses = self._open_ops.pop()
        set_place(op, self.text.name, *self.text.line_and_column(self._lexer.offset(position)))
        self._wrong_uses += [(op, finding) for finding in wrong_uses]
        return op

    def _peek_name(self) -> MLIRToken:
        """Of the op that starts here. If its results are malformed, the first of them."""
        lexer = self._lexer
        before, lexer.pos = lexer.pos, self.pos
        name = token = lexer.lex()
        while token.kind in _IN_RESULT_LIST:
            token = lexer.lex()
        if token.kind == MLIRTokenKind.EQUAL:
            name = lexer.lex()
        lexer.pos = before
        return name

    def _open(self, token: MLIRToken) -> None:
        position, name = token.span.start, token.text.strip('"')
        dialects = ["builtin", *(outer.dialect for outer in self._open_ops)]
        kind = self.ctx.get_op(name, dialect_stack=dialects)
        self._open_ops.append(_OpenOp(position, name, kind.dialect_name(), []))
        if issubclass(kind, UnregisteredOp):
            if name.partition(".")[0] in _WHOLLY_KNOWN and name not in _MISSING_FROM_XDSL:
                self.raise_error(f"there is no op '{name}'", position)
            if token.kind == MLIRTokenKind.BARE_IDENT:
                self.raise_error(f"'{name}' can be parsed only in generic syntax", position)

    def resolve_operand(
        self, operand: UnresolvedOperand, type: AttributeInvT
    ) -> SSAValue[AttributeInvT]:
        """A wrong type is the program's fault, not the syntax's, and should not hide the others."""
        values = self.ssa_values.get(operand.operand_name, ())
        if operand.index < len(values) and (value := values[operand.index]).type != type:
            name = operand.operand_name[:60]
            message = f"uses %{name} as {str(type)[:100]}, but it is {str(value.type)[:100]}"
            self._open_ops[-1].wrong_uses.append(Finding("type-mismatch", message))
            return cast(SSAValue[AttributeInvT], value)
        if not values and operand.operand_name not in self.forward_ssa_references:
            self._early_uses[operand.operand_name] = operand.span.start
        return super().resolve_operand(operand, type)

    def parse_optional_location(self) -> LocationAttr | None:
        """Skips it: xDSL knows only some forms, and the reader tells where an op came from."""
        if not self.parse_optional_characters("loc"):
            return None
        depth = int(self._token() == "(")
        while depth:
            token = self._lexer.lex()
            if token.kind == MLIRTokenKind.EOF:
                self.raise_error("the location is not closed", token.span)
            depth += (token.kind == MLIRTokenKind.L_PAREN) - (token.kind == MLIRTokenKind.R_PAREN)
        self.parse_punctuation("(")  # The parser still rests on it, and the lexer has gone on.
        return UnknownLoc()

    # Types

    def parse_optional_type(self) -> TypeAttribute | None:
        width = _INTEGER_TYPE.match(self._lexer.input.content, self.pos)
        if width and int(width[1]) > _WIDEST_INTEGER:
            raise self._past_limit(f"an integer type passes the limit of {_WIDEST_INTEGER} bits")
        return super().parse_optional_type()

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        size = super().parse_shape_dimension(allow_dynamic)
        if size >= 1 << 63:
            raise self._past_limit("a size passes the limit of 63 bits")
        return size

    # Constants

    def parse_dense_int_or_fp_elements_attr(
        self, type: RankedStructure[AnyDenseElement] | None
    ) -> DenseIntOrFPElementsAttr:
        """The reader decodes the values: it keeps a splat as one, and a hex float as its bits."""
        start, content, own_type = self.pos, self._lexer.input.content, type
        end = content.find(">", start) + 1
        if content.find("/", start, end) >= 0:
            end = match.end() if (match := _DENSE_END.match(content, start)) else 0
        if not end or self._token() != "<":
            self.raise_error("expected the constant's values between '<' and '>'")
        self._move_to(end)
        if type is None:
            type = self._parse_constant_type()
        if self._lexer.offset(start) + 1 in self._weight_starts:
            return cast(DenseIntOrFPElementsAttr, DenseResourceAttr.from_params(_ELIDED, type))
        dense = self._dense(b"dense", start + 1, end - 1, type)
        if dense is not None and (data := self._values(dense, start + 1, end - 1)) is not None:
            return DenseIntOrFPElementsAttr(type, BytesAttr(data))
        if prod(type.get_shape()) > LONGEST_EXPANSION:
            raise self._past_limit(f"the constant passes the limit of {LONGEST_EXPANSION} values")
        self._move_to(start)
        return super().parse_dense_int_or_fp_elements_attr(own_type)

    def parse_optional_attribute(self) -> Attribute | None:
        """The reader finds the data of a `dense_resource`."""
        if self.parse_optional_keyword("dense_resource") is None:
            return super().parse_optional_attribute()
        with self.in_angle_brackets():
            start, key = self.pos, self.parse_characters(self._token())
        type_ = self._parse_constant_type()
        dense = self._dense(b"dense_resource", start, start + len(key), type_)
        if dense and not self._keeps_weights and is_sound_hex(self.text, dense):
            return DenseResourceAttr.from_params(_ELIDED, type_)
        if dense is None or (data := dense.raw()) is None:
            return DenseResourceAttr.from_params(key, type_)
        return DenseIntOrFPElementsAttr(type_, BytesAttr(bytes(data)))

    def _parse_constant_type(self) -> RankedStructure[AnyDenseElement]:
        self.parse_punctuation(":", " in dense attribute")
        type_ = self.parse_type()
        if not _DENSE_TYPE.verifies(type_) or DYNAMIC_INDEX in type_.get_shape():
            self.raise_error("a constant needs a tensor of numbers, whose sizes are all known")
        return type_

    def _dense(
        self, keyword: bytes, start: int, end: int, type_: RankedStructure[AnyDenseElement]
    ) -> TextDense | None:
        """None unless the reader and xDSL store this element alike."""
        element = type_.get_element_type()
        name = element_name(element)
        if isinstance(element, IntegerType) and name.lstrip("ui") not in ("8", "16", "32", "64"):
            return None
        if element_size(name) is None:
            return None
        body = self._lexer.offset(start), self._lexer.offset(end)
        plain = Type("tensor", type_.get_shape(), name)
        return TextDense(keyword, body, plain, self.source.definitions)

    def _values(self, dense: TextDense, start: int, end: int) -> bytes | None:
        content, element = self._lexer.input.content, dense.type.element or ""
        shape = [size or 0 for size in dense.type.shape or ()]
        if content.find('"', start, end) >= 0:
            raw = dense.raw()
            return None if raw is None else bytes(raw)
        numbers = dense.numbers()
        if numbers is None:
            return None
        body = re.sub(rb"//[^\n]*", b"", content[start:end].encode("ascii", "replace"))
        structure = body.translate(None, _ALL_BUT_STRUCTURE)
        if numbers and structure != brackets(() if dense.is_splat else shape):
            self.raise_error("the constant's brackets do not have the shape of its type", start)
        if numbers and element.lstrip("ui").isdigit():
            bits = 8 * (element_size(element) or 0)
            least = 0 if element.startswith("u") else -(1 << bits - 1)
            if min(numbers) < least or max(numbers) >= 1 << bits:
                self.raise_error(f"the constant has a value that {element} cannot hold", start)
        return pack(numbers, element) if prod(shape) else b""

    # Tokens and errors

    def _token(self) -> str:
        """The one that the parser rests on."""
        return self._lexer.input.content[self.pos : self._lexer.pos]

    def _move_to(self, position: int) -> None:
        token, self._lexer.pos = self._token(), position
        self.parse_characters(token)

    def _malformed(self, position: int, message: str) -> MalformedError:
        name = self._open_ops[-1].name if self._open_ops else "builtin.module"
        reason = " ".join(message[:200].split())
        return self.text.malformed(
            self._lexer.offset(position),
            reason[:1].lower() + reason[1:],
            BeyondXdslError if "." in name and not is_own(name) else MalformedError,
        )

    def _past_limit(self, reason: str) -> ConvirError:
        return self.text.past_limit(self._lexer.offset(self.pos), reason)
