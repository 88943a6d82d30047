"""A file of MLIR text, or one dump in a log, with its ops and values.

Beyond the readers' protocol, they know their byte spans.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from convir._errors import Place
from convir.readers.errors import EmptyError, MalformedError, TruncatedError
from convir.readers.mlir.cursor import Cursor
from convir.readers.mlir.definitions import Definition, Definitions
from convir.readers.mlir.dialects import Dialects, constant_of
from convir.readers.mlir.forms import read_custom
from convir.readers.mlir.outline import TOP
from convir.readers.mlir.parts import (
    Argument,
    LazyAttributes,
    Parts,
    argument_list,
    read_generic,
    type_list,
)
from convir.readers.mlir.scanner import OPERATOR, scan
from convir.readers.mlir.scopes import Scopes
from convir.readers.mlir.types import UNKNOWN, read_type
from convir.readers.protocol import Attribute, Op, Position, Span, Type, Value, is_function
from convir.readers.text import Text

if TYPE_CHECKING:
    # pyright does not let a cached property stand for a protocol's property.
    from builtins import property as cached_property

    from convir.readers.mlir.symbols import Symbols
else:

    class cached_property:
        """That of `functools` takes a lock before Python 3.12, which is a tenth of a check."""

        def __init__(self, compute):
            self._compute, self._name = compute, compute.__name__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self._name] = self._compute(instance)
            return value


_OPERATOR_TOKEN = OPERATOR.encode()


class Trail:
    """What has been looked at beyond an op's own text, for whoever would reuse an outcome."""

    def __init__(self) -> None:
        self.producers: set[int] = set()
        """The ops that were reached through one of their results."""
        self.children: set[int] = set()
        """The ops whose parent was asked for."""
        self.is_wide = False
        """A value's users, or a symbol, were looked up."""
        self.absent: set[tuple[str, ...]] = set()
        """Prefixes of which it mattered that no op's name has one."""


class TextModule:
    """Raises ReadError for a text that is cut off, or that is neither operations nor comments.

    A `fragment` may be either.
    """

    is_partly_typed = False

    def __init__(
        self, text: Text, dialects: Dialects, span: Span | None = None, fragment: bool = False
    ) -> None:
        self.text = text
        self.dialects = dialects
        self.span = span or (0, len(text.data))
        self.outline = scan(text, self.span, fragment)
        self.definitions = Definitions(text, self.outline, self.span, dialects)
        self.scopes = Scopes(text, self.outline, self.span[1])
        self.trail = Trail()
        self._ops: dict[int, TextOp] = {}
        self._arguments: dict[int, dict[str, TextValue]] = {}
        self._undefined: dict[tuple[int, str], TextValue] = {}
        """The values that the text uses and does not define, as a fragment may."""
        self._symbols: Symbols | None = None
        self._name_generic_operators()
        if fragment:
            return
        if self.outline.names:
            self._require_whole_ending()
        elif not self._is_comments_alone():
            raise EmptyError("it holds no operation", place=Place(text.name))

    @property
    def file(self) -> str:
        return self.text.name

    def walk(self) -> Iterator[TextOp]:
        return map(self.op, range(len(self.outline.names)))

    def op(self, index: int) -> TextOp:
        """By its place in `walk`. `outline.names` has the names, without making an op of each."""
        if index not in self._ops:
            self._ops[index] = TextOp(self, index)
        return self._ops[index]

    def forget_ops(self, reached: int) -> None:
        """Frees what has been decoded on the way to this op. Ops and values are made anew."""
        held = cast("Iterator[TextOp]", self._symbols.held() if self._symbols else ())
        self._ops = {op.index: op for op in held}
        self._arguments.clear()
        self._undefined.clear()
        self.scopes.forget(self.outline.starts[reached])
        self.definitions.attributes.clear()
        self.definitions.types.clear()
        self.text.release_pages()

    @cached_property
    def op_names(self) -> frozenset[str]:
        return frozenset(self.outline.names)

    def has_op(self, prefixes: str | tuple[str, ...]) -> bool:
        return any(name.startswith(prefixes) for name in self.op_names)

    def is_collage(self) -> bool:
        """Loose ops define a name twice, so they come from several functions, as after `grep`."""
        names = [
            (name, self.definitions.part_at(self.outline.starts[index]))
            for index in self.outline.indices_in(TOP)
            for name, _ in self.scopes.result_groups(index)
        ]
        return len(set(names)) < len(names)

    def text_of(self, index: int) -> bytes:
        """With its regions. To search it is far cheaper than to decode the op."""
        return self.text.data[self.outline.starts[index] : self.outline.limits[index]]

    def resolve(self, spelling: bytes, user: int) -> TextValue:
        """The value that an op means by `%name` or `%name#number`."""
        name, _, number = spelling.partition(b"#")
        definer, region = self.scopes.definer(name, user, self.arguments_of)
        if definer is not None and self.outline.regions[definer] == TOP:
            parts = {self.definitions.part_at(self.outline.starts[at]) for at in (definer, user)}
            definer, region = (definer, region) if len(parts) == 1 else (None, TOP)
        if definer is None:
            found = None if region == TOP else self.arguments_of(region).get(name.decode())
        else:
            op = self.op(definer)
            region = op.region
            found = op.result_named(f"{name.decode()}#{number.decode() or 0}")
            if found is None and number in (b"", b"0"):
                found = op.result_named(name.decode())
        key = (region, spelling.decode())
        return found or self._undefined.setdefault(key, TextValue(self, key[1], region))

    @property
    def symbols(self) -> Symbols:
        self.trail.is_wide = True
        if self._symbols is None:
            from convir.readers.mlir.symbols import Symbols

            self._symbols = Symbols(
                map(self.op, self.outline.indices_in(TOP)),
                self.dialects,
                lambda op: self.definitions.part_at(cast(TextOp, op).start),
            )
        return self._symbols

    def arguments_of(self, region: int) -> dict[str, TextValue]:
        if region not in self._arguments:
            try:
                blocks = self.op(self.outline.region_owners[region]).blocks_of(region)
            except MalformedError:
                blocks = []
            self._arguments[region] = {value.name: value for block in blocks for value in block}
        return self._arguments[region]

    def _name_generic_operators(self) -> None:
        """Generic syntax has the real name of an operator in an attribute."""
        names = self.outline.names
        if OPERATOR not in names:
            return
        attribute = self.dialects(OPERATOR).operators.get(OPERATOR, "")
        for index, name in enumerate(names):
            if name == OPERATOR:
                with suppress(MalformedError):
                    real = TextOp(self, index).attributes.get(attribute)
                    names[index] = real if isinstance(real, str) else name

    def _is_comments_alone(self) -> bool:
        """A blank text, or one that ends after its aliases, is what a failed export leaves."""
        defines = self.outline.aliases or self.outline.resource_sections
        return not defines and self.text.data.find(b"//", *self.span) >= 0

    def _require_whole_ending(self) -> None:
        """Balanced brackets do not prove that the last op is all there."""
        outline = self.outline
        last = len(outline.names) - 1
        while outline.regions[last] != TOP:
            last = outline.region_owners[outline.regions[last]]
        if outline.limits[last] < self.span[1] or last in outline.faults:
            return
        op = self.op(last)
        try:
            if outline.regions_of(last) or _is_whole_without_a_region(op):
                return
            reason = "it has no body or type"
        except MalformedError as error:
            reason = error.message
        reason = f"the last op, '{op.name[:60]}', is cut off or malformed: {reason}"
        raise self.text.malformed(op.name_start, reason, TruncatedError)


def _is_whole_without_a_region(op: TextOp) -> bool:
    parts = op.parts
    is_generic = op.module.text.data[op.name_start] == ord('"')
    if not is_generic and (op.name == "builtin.module" or is_function(op.name)):
        has_parameters = any(start < end for (start, end), _ in parts.arguments)
        # Named parameters suggest that a body was cut off, unless the line ends there.
        is_ended = op.module.text.data.find(b"\n", op.span[1], op.module.span[1]) >= 0
        is_declaration = "sym_visibility" in parts.attributes and (is_ended or not has_parameters)
        return is_declaration or parts.location is not None
    is_closed = op.module.text.data[op.span[1] - 1] in b")}"
    return bool(op.result_types and parts.result_types) or bool(parts.types) or is_closed


class TextValue:
    """Made once for each value, so identity is equality."""

    __slots__ = ("_module", "_written", "definer", "name", "number", "region")

    def __init__(
        self,
        module: TextModule,
        name: str,
        region: int,
        producer: TextOp | None = None,
        number: int = 0,
        written: Span | None = None,
    ) -> None:
        self._module = module
        self.name = name
        self.region = region
        self.definer = producer
        """The producer, without a mark on the trail."""
        self.number = number
        self._written = written

    def __repr__(self) -> str:
        return self.name

    @property
    def producer(self) -> TextOp | None:
        if self.definer is not None:
            self._module.trail.producers.add(self.definer.index)
        return self.definer

    @property
    def type_span(self) -> Span | None:
        """Where the definition spells the type, if it does."""
        if self.definer is None:
            return self._written
        return self.definer.result_type_spans[self.number]

    @property
    def type(self) -> Type | None:
        if self.definer is None:
            return read_type(self._written, self._module.definitions) if self._written else None
        declared = self.definer.result_types[self.number]
        return None if declared is UNKNOWN else declared

    @property
    def users(self) -> Sequence[TextOp]:
        self._module.trail.is_wide = True
        name = self.name.partition("#")[0].encode()
        possible = self._module.scopes.possible_users(name, self.region)
        return list(filter(self._is_operand_of, map(self._module.op, possible)))

    @property
    def constant(self) -> Attribute | None:
        return self.producer and constant_of(self.producer, self._module.dialects, self._named_by)

    def _named_by(self, op: Op) -> Sequence[Op]:
        return self._module.symbols.named_by(op)

    def _is_operand_of(self, op: TextOp) -> bool:
        try:
            return self in op.operands
        except MalformedError:
            return op is not self.producer  # Better one user too many than one too few.


def is_used_by(value: Value, prefixes: tuple[str, ...]) -> bool:
    """Whether a user's name starts with one of these, for a value of any reader.

    All the ops of a model may share one value, so its users are listed only if one may fit.
    """
    producer = value.producer
    if isinstance(producer, TextOp) and not producer.module.has_op(prefixes):
        producer.module.trail.absent.add(prefixes)
        return False
    return any(user.name.startswith(prefixes) for user in value.users)


class TextOp:
    def __init__(self, module: TextModule, index: int) -> None:
        self.module = module
        self.index = index
        self.name = module.outline.names[index]
        self.region = module.outline.regions[index]

    def __repr__(self) -> str:
        return f"<{self.name} at byte {self.name_start}>"

    @cached_property
    def parts(self) -> Parts:
        """The op's pieces as spans: operands, attribute entries, dictionary, location."""
        module, outline = self.module, self.module.outline
        if fault := outline.faults.get(self.index):
            raise module.text.malformed(*fault)
        regions = {outline.region_opens[r]: outline.region_closes[r] for r in self._regions}
        cursor = Cursor(module.text, self.name_start, outline.limits[self.index], regions)
        if cursor.peek_token() == _OPERATOR_TOKEN:
            cursor.token()
        is_generic = cursor.peek() == b'"'
        cursor.item()
        parts = Parts(cursor, module.definitions, len(self.results))
        if is_generic and cursor.peek() == b"(":
            read_generic(parts)
        else:
            read_custom(self.name, parts)
        return parts

    @cached_property
    def operands(self) -> Sequence[TextValue]:
        data, resolve = self.module.text.data, self.module.resolve
        return [resolve(data[start:end], self.index) for start, end in self.parts.operands]

    @cached_property
    def operand_types(self) -> Sequence[Type]:
        written = _padded(self.parts.operand_types, len(self.parts.operands))
        return [
            self._decoded(type) if type else self.operands[index].type or UNKNOWN
            for index, type in enumerate(written)
        ]

    @cached_property
    def results(self) -> Sequence[TextValue]:
        names: list[str] = []
        for name, count in self.module.scopes.result_groups(self.index):
            spelt = name.decode()
            names += [spelt] if count is None else [f"{spelt}#{n}" for n in range(count)]
        if (wraps := self.module.text.data.find(b" wraps", self.start, self.name_start)) >= 0:
            head = self.module.text.string(self.start, wraps).partition("(")[0]
            wrapper = head.replace("=", " ").split()[-1]
            if count := self.module.dialects(wrapper).control_results.get(wrapper):
                del names[-count:]
        return [TextValue(self.module, name, self.region, self, n) for n, name in enumerate(names)]

    @cached_property
    def result_types(self) -> Sequence[Type]:
        return [self._decoded(type) if type else UNKNOWN for type in self._written_results]

    @cached_property
    def attributes(self) -> Mapping[str, Attribute]:
        return LazyAttributes(self.parts.attributes, self.parts.decoded)

    @property
    def arguments(self) -> Sequence[TextValue]:
        return self.blocks_of(self._regions[0])[0] if self._regions else ()

    @property
    def signature(self) -> tuple[Sequence[Type], Sequence[Type]] | None:
        is_generic = self.module.text.data[self.name_start] == ord('"')
        if self.parts.is_guessed or (is_generic and not self._function_type):
            return None
        parameters, results = self.signature_spans
        decoded = self._decoded
        return [decoded(t) if t else UNKNOWN for t in parameters], [*map(decoded, results)]

    @property
    def has_sure_types(self) -> bool:
        return not self.parts.is_guessed

    @property
    def body(self) -> Sequence[TextOp]:
        module = self.module
        return [
            module.op(index)
            for region in self._regions
            for index in module.outline.indices_in(region)
        ]

    @property
    def has_branches(self) -> bool:
        return any(len(self.blocks_of(region)) > 1 for region in self._regions)

    @property
    def parent(self) -> TextOp | None:
        self.module.trail.children.add(self.index)
        owners = self.module.outline.region_owners
        return None if self.region == TOP else self.module.op(owners[self.region])

    @property
    def position(self) -> Position:
        from convir.readers.mlir.locations import position_of

        module, start, location = self.module, self.name_start, None
        if module.text.data.find(b"loc", start, module.outline.limits[self.index]) >= 0:
            with suppress(MalformedError):
                location = self.parts.location
        try:
            return position_of(start, location, module.definitions)
        except MalformedError:
            return position_of(start, None, module.definitions)

    @property
    def start(self) -> int:
        return self.module.outline.starts[self.index]

    @property
    def name_start(self) -> int:
        return self.module.outline.name_starts[self.index]

    @property
    def span(self) -> Span:
        """From the first result's name to the end of the location."""
        return self.start, self.parts.cursor.last

    @property
    def operand_spans(self) -> Sequence[Span]:
        return self.parts.operands

    @property
    def operand_type_spans(self) -> Sequence[Span | None]:
        """None where the syntax leaves a type out. One span may serve several types."""
        return _spans(_padded(self.parts.operand_types, len(self.parts.operands)))

    @property
    def result_type_spans(self) -> Sequence[Span | None]:
        return _spans(self._written_results)

    def attribute_span(self, name: str) -> Span | None:
        """The value as written, by the attribute's generic name."""
        entry = self.parts.attributes.get(name)
        return entry.value if entry else None

    @property
    def signature_spans(self) -> tuple[Sequence[Span | None], Sequence[Span]]:
        """A function's parameter and result types. Generic syntax repeats the parameters' types
        in the entry block, where `arguments[i].type_span` finds them."""
        if (written := self._function_type) is None:
            return [type for _, type in self.parts.arguments], self.parts.returns
        cursor = Cursor(self.module.text, *written)
        parameters = type_list(cursor)
        cursor.expect(b"->")
        return parameters, type_list(cursor)

    def dependencies(self) -> tuple[list[Definition], list[Definition]]:
        """The aliases and the resources that the op needs."""
        return self.module.definitions.needed_by(self.span)

    def result_named(self, name: str) -> TextValue | None:
        return self._results_by_name.get(name)

    def blocks_of(self, region: int) -> list[list[TextValue]]:
        """The arguments of each block in one of this op's regions."""
        if region not in self._blocks:
            text = self.module.text
            labels = self.module.outline.labels.get(region, [])
            lists = [argument_list(Cursor(text, start + 1, end - 1)) for start, end in labels]
            first = next(self.module.outline.indices_in(region), None)
            is_labelled = labels and (first is None or labels[0][0] < self.module.op(first).start)
            if not is_labelled:
                has_header = (
                    is_function(self.name) or self.module.dialects(self.name).has_region_headers
                )
                stated = self.parts.arguments
                lists.insert(0, stated if stated or has_header else self._header_of(region))
            self._blocks[region] = [
                [
                    TextValue(self.module, text.string(*name), region, written=type)
                    for name, type in arguments
                ]
                for arguments in lists
            ]
        return self._blocks[region]

    def _header_of(self, region: int) -> list[Argument]:
        """In an unknown syntax, `(%a: T, %b: T)` before a region may hide names from outside."""
        text, opening = self.module.text, self.module.outline.region_opens[region]
        before = [clause.group for clause in self.parts.clauses if clause.group[1] <= opening]
        if not before or text.data[before[-1][0]] != ord("("):
            return []
        try:
            found = argument_list(Cursor(text, before[-1][0] + 1, before[-1][1] - 1))
        except MalformedError:
            return []
        return found if all(type and text.data[end] == ord(":") for (_, end), type in found) else []

    @property
    def _function_type(self) -> Span | None:
        written = self.attribute_span("function_type") or self.attribute_span("type")
        return written if written and self.module.text.data[written[0]] == ord("(") else None

    @cached_property
    def _results_by_name(self) -> dict[str, TextValue]:
        return {value.name: value for value in self.results}

    @cached_property
    def _blocks(self) -> dict[int, list[list[TextValue]]]:
        return {}

    @cached_property
    def _regions(self) -> list[int]:
        return self.module.outline.regions_of(self.index)

    @property
    def _written_results(self) -> list[Span | Type | None]:
        written = self.parts.result_types
        return _padded(written, len(self.results) or len(written))

    def _decoded(self, type: Span | Type) -> Type:
        return type if isinstance(type, Type) else read_type(type, self.module.definitions)


def _padded(types: list[Span | Type | None], count: int) -> list[Span | Type | None]:
    return [*types[:count], *[None] * (count - len(types))]


def _spans(types: list[Span | Type | None]) -> list[Span | None]:
    return [None if isinstance(type, Type) else type for type in types]
