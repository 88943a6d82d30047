"""Plants a wrong result type on an op of a right export, by editing its text."""

import re
from typing import NamedTuple

TENSOR = re.compile(
    r"(?:!torch\.v)?tensor<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>|memref<(?:[^<>]|<[^<>]*>)*>"
)
DEFINITION = re.compile(r'( *)(%[\w.-]+) = (?:torch\.operator )?"?([\w.]+)')
WINDOW = re.compile(r"conv(?!ert)|pool|reduce_window", re.IGNORECASE)
OTHER_ELEMENT = {"f32": "f16", "i8": "i16", "i32": "i16", "i64": "i32", "si64": "si32"}
KINDS = ("size", "rank", "element")


class Plant(NamedTuple):
    text: str
    line: int
    op: str
    kind: str
    in_uses: bool
    """The uses repeat the wrong type, so only an op's rule can tell."""
    type: str


class Site(NamedTuple):
    first: int
    last: int
    name: str
    op: str
    type: str


def plants(text, count, random):
    lines = text.split("\n")
    defined = list(sites(lines))
    others = [site for site in defined if not WINDOW.search(site.op)]
    for _ in range(50 * count if others else 0):
        site, kind = random.choice(others), random.choice(KINDS)
        if count and (wrong := changed(site.type, kind, random)):
            in_uses = random.random() < 0.5
            edited = retyped(lines, defined, site, wrong, in_uses)
            yield Plant("\n".join(edited), site.first + 1, site.op, kind, in_uses, wrong)
            count -= 1


def sites(lines):
    """The ops with one result whose type is the last on their last line."""
    for first, line in enumerate(lines):
        if found := DEFINITION.match(line):
            last = first
            while lines[last].endswith("{") or (last > first and not closes(lines[last], found[1])):
                last += 1
            tail = lines[last].split(" loc(")[0]
            types = list(TENSOR.finditer(tail))
            if types and not re.search(r"->|\bto\b", tail[types[-1].end() :]):
                is_measure = re.search(r"\.(dim|extract|assert|cmp[fi])$", found[3])
                if not is_measure:
                    yield Site(first, last, found[2], found[3], types[-1][0])


def closes(line, indent):
    return line.startswith(indent + "}")


def changed(type_, kind, random):
    if type_.startswith("!torch"):
        found, separator = re.fullmatch(r"(.*?<\[)([\d,?]*)(\],)(\w+)(>)", type_), ","
    else:
        found, separator = re.fullmatch(r"(\w+<)((?:[\d?]+x)*)()(\w*)(.*)", type_), "x"
    if not found or "*" in type_:
        return None
    head, listed, middle, element, tail = found.groups()
    sizes = [size for size in listed.split(separator) if size]
    known = [at for at, size in enumerate(sizes) if size != "?"]
    if kind == "size" and known:
        at = random.choice(known)
        sizes[at] = str(int(sizes[at]) + (random.choice((-1, 1)) if int(sizes[at]) > 2 else 1))
    elif kind == "rank":
        sizes.append("2")
    elif kind == "element" and element in OTHER_ELEMENT:
        element = OTHER_ELEMENT[element]
    else:
        return None
    listed = ",".join(sizes) if separator == "," else "".join(f"{size}x" for size in sizes)
    return f"{head}{listed}{middle}{element}{tail}"


def retyped(lines, defined, site, wrong, in_uses):
    lines = list(lines)
    lines[site.last] = wrong.join(lines[site.last].rsplit(site.type, 1))
    alike = {other.name for other in defined if other.type == site.type}
    ends = {other.first: other.last for other in defined}
    for at in range(site.last + 1, len(lines) if in_uses else 0):
        if "func.func" in lines[at] or f"{site.name} = " in lines[at]:
            break
        used = re.findall(
            r"%[\w.-]+", lines[at].split(" = ", bool(DEFINITION.match(lines[at])))[-1]
        )
        used = [name for name in used if name in alike]
        if site.name in used:
            typed = at if site.type in lines[at] else ends.get(at, at)
            pieces = lines[typed].split(site.type)
            types = [wrong if name == site.name else site.type for name in used]
            types += [site.type] * len(pieces)
            lines[typed] = "".join(p + t for p, t in zip(pieces[:-1], types)) + pieces[-1]
    return lines
