"""What one line is: the start of IR behind any prefix, more of it, or other text."""

from __future__ import annotations

import re

from convir.readers.text import Data

_DOTTED = rb"[A-Za-z_]\w*+\.[\w$.]*\w"
_VALUE = rb"(?:%[\w$.-]++(?::\d++)?|<<[A-Z ]{4,20}>>)"
_QUOTED = rb'\\?"[\w$]++\.[\w$.]++\\?"'

# No prose has these. So an op without results needs a type or an open bracket too.
_STARTS = (
    rb"VALUE(?:, *+VALUE){0,64} *+= *+(?:QUOTED *+\(|DOTTED(?=[\s(<{\[]|$))",
    rb"QUOTED\((?:[%<]|\) *+[:(<{])",
    rb'(?:func|DOTTED) ++(?:(?:public|private|nested) ++)?@"?[\w$.-]++"?(?: *+[({]| [:=] )',
    rb"DOTTED (?:public|private) (?:mutable )?@\w|\w++\.initializer \{",
    rb"DOTTED ++(?:ins ?\(%|\{\w++ = |%[\w$.#-]++[,\[ ][^:]{0,200}+: \(?[\w!.]++<)",
    rb"MODULE *+attributes *+\{",
    rb'MODULE *+\{\{?(?=\s*+(?:$|[/%"\\]|func\b|module\b|\w++\.\w))',
    rb'[#!][A-Za-z_][\w$-]*+ = (?:[#!]\w|\w++[<(]|[\[{"\d])|\{-#',
)
_find_start = re.compile(
    (rb"(?<![\w%.#!@])(?:" + b"|".join(_STARTS) + b")")
    .replace(b"VALUE", _VALUE)
    .replace(b"QUOTED", _QUOTED)
    .replace(b"DOTTED", _DOTTED)
    .replace(b"MODULE", rb"(?:builtin\.)?module(?: @[^\s{]{1,200}+)?")
).search
_has_sign = re.compile(rb'[%@{]|[#!]\w++ =|"\(').search  # Most lines of a log have none.
_is_statement = re.compile(
    rb"%[\w$.-]++(?::\d++)?\s*+(?:[=,]|$)|= |[})\]]|\^\w|#-\}"
    rb"|(?:func\.)?return(?: %|\s*+(?:$|\}|loc\())"
).match
_is_op = re.compile(_DOTTED + rb' (?:[%@^"#]|public |private )').match
_is_operand_list = re.compile(
    rb"[^%<]*+(?:%[\w$]|(?<=\w)<\S)"
    rb"|(?:[{:]|->|attributes\b|loc\(|[a-z_]++ = [\[{])|.*![a-z]\w*+\.\w"
).match
_is_inner = re.compile(
    rb"[\w.\"$-]++(?:\s*+=[^=]|: [\"{]|,?\s*+$(?<!\.))|[-+(\[<\"#!@\d][^ ]*+(?:, .*+|\s*+)$"
    rb"|(?:" + _DOTTED + rb"|call|module|else|do)(?:\s*+$| [@^{\"]| loc\(|\(\d)|.*[,{(\[]\s*+$"
).match
_is_prose = re.compile(
    rb"(?:[#*>-]++ )?(?:[A-Z][\w']*+[,:]?(?: [A-Za-z`']|$)|(?:[A-Za-z']++,? ){3}|[\x80-\xff])"
).match
_is_comment = re.compile(rb"(?:^|\s)//(?:\s|$)|\bCHECK[\w-]*+:").search
_is_other_language = re.compile(rb"[^\"'`]*(?:/\*|\);\s*+$)").match

# Up to a comment, or to what closes a quotation in Markdown, Python or C++.
_code = re.compile(
    rb"""(?>(?:[^"'`\\/ ]++|"(?!"")(?>(?:[^"\\]++|\\.)*)"|/(?!/)| (?!<-++ |\xe2\x86))*)"""
).match
_STRING = re.compile(rb'"(?>(?:[^"\\]++|\\.)*)"')
_OMISSION = re.compile(
    rb"\.\.\.|\xe2\x80\xa6|<<(?:NULL|INVALID)|<snip|\{\{|[\d?]x\{\w|<\[?\{\w++\}[x,]"
)
_LONGEST_PREFIX = 16
_ENTITIES = {b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"\\u003c": b"<", b"\\u003e": b">"}
_ENTITY = re.compile(rb"&(?:lt|gt|quot);|\\u003[ce]")

_find_message = re.compile(
    rb"(?:(?<![\w.<>-])([\w.<>-]++:\d++(?::\d++)?|loc\(.{0,200}\)): |(?<!\S))"
    rb"(error|warning|remark|note): "
).search
_has_level = re.compile(rb"(?:error|warning|remark|note): ").search
stands_for_lines = re.compile(
    rb"//\s*+[(\[<]?(?:\.\.\.|\xe2\x80\xa6|snip\b|(?:\w++ ){0,8}(?:omitted|elided|truncated)\b)"
).match
is_hunk_header = re.compile(rb"@@ -\d[\d,]*+ \+\d[\d,]*+ @@|```diff").search
is_change = re.compile(rb"[+-](?![\d.>-])").match
is_caret = re.compile(rb"\^(?<!\S.)~*+\s*+$").search
is_fence = re.compile(rb"```|^[\s>]*+~~~|\"\"\"|'''").search
mentions_values = re.compile(
    rb"%\w.{0,400}(?:tensor|memref)(?:<|&lt;|\\u003c)|\btfl?\.\w++\(tensor<"
).search


def start_of_ir(line: bytes, at: int = 0) -> int | None:
    """Where the first thing starts that only MLIR writes, unless it is commented out."""
    found = _find_start(line, at) if _has_sign(line, at) else None
    if found is None or _is_comment(line, at, found.start() + 1):
        return None
    return None if _is_other_language(line, found.start()) else found.start()


def find_message(line: bytes) -> re.Match[bytes] | None:
    """The place that one of MLIR's messages names, if any, and its level."""
    return _find_message(line) if _has_level(line) else None


def may_hold_ir(data: Data) -> bool:
    """Whether any line starts IR, or looks like it."""
    for found in re.finditer(rb"(?m)^[^\n%@{]*+[%@{].*+", data):
        line = found[0]
        if start_of_ir(line) is not None or (mentions_values(line) and b"CHECK" not in line):
            return True
    return False


def starts_statement(text: bytes, is_nested: bool) -> bool:
    return bool(_is_statement(text) or (is_nested and _is_op(text)))


def continues(text: bytes, is_nested: bool) -> bool:
    """Whether a line that follows IR is more of it. Within brackets, more may be."""
    if _is_prose(text) or find_message(text[:400]):
        return False
    return bool(_is_operand_list(text) or (is_nested and _is_inner(text)))


def code_end(line: bytes, at: int) -> int:
    found = _code(line, at)
    return found.end() if found else at


def without_strings(code: bytes) -> bytes:
    """Of the same length."""
    return _STRING.sub(lambda found: b'"' * len(found[0]), code) if b'"' in code else code


def has_omission(code: bytes) -> bool:
    """In code without strings, but for data and locations. In `llvm` and `vm`, dots are syntax."""
    if not _OMISSION.search(code) or b"vm." in code:
        return False
    return bool(_OMISSION.search(re.sub(rb"dense(?:_resource)?<[^>]*+|\bloc\([^)]*+", b"", code)))


def unescaped(line: bytes, at: int) -> bytes:
    """IR in a string of one line, as JSON and `repr` write it. Nothing moves."""
    rest = re.sub(rb'\\"([^"\\]*+)\\"', rb' "\1" ', line[at:])
    return line[:at] + re.sub(rb"\\[nrt](?=[\s\w%#}^)\\`/!{])", b"  ", rest)


def without_entities(line: bytes) -> bytes:
    """HTML, and Go's JSON, spell out angle brackets. Each word keeps its start."""

    def decoded(word: re.Match[bytes]) -> bytes:
        return _ENTITY.sub(lambda found: _ENTITIES[found[0]], word[0]).ljust(len(word[0]))

    return re.sub(rb"\S++", decoded, line) if _ENTITY.search(line) else line


def prefix_like(prefix: bytes) -> re.Pattern[bytes]:
    """Matches as many of the prefix's words as another line repeats, whatever their numbers."""
    pattern = b""
    for word in re.findall(rb"\S++\s?", prefix[:400])[:_LONGEST_PREFIX][::-1]:
        own = word.rstrip()
        if own == b"return" or own[:1] in b"%})]":
            pattern = b""
            continue
        shape = re.escape(own)
        if kind := re.search(rb"\d|[A-Z]{3}", own):  # A time or a count, or a level such as INFO.
            shape = rb"(?=\S*?\d)" if kind[0].isdigit() else rb"(?=\S*?[A-Z]{3})"
            for at, piece in enumerate(re.split(rb"([\w+-]+)", own)):
                run = rb"\d[\w+-]*+" if piece[:1].isdigit() else rb"[\w+-]++"
                shape += run if at % 2 else re.escape(piece)
        ending = rb"(?!\S)" if own != word else b""
        pattern = rb"(?:\s*+" + shape + ending + pattern + rb")?"
    return re.compile(pattern + rb"\s*+")
