"""Any text as a string or an attribute's name of MLIR."""

import re


def attribute_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else string_text(name)


def string_text(text: str) -> str:
    plain = range(ord(" "), ord("~") + 1)
    encoded = text.encode(errors="replace")
    return '"{}"'.format(
        "".join(chr(b) if b in plain and b not in b'"\\' else f"\\{b:02X}" for b in encoded)
    )
