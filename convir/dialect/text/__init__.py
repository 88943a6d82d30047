"""The parser and printer of xDSL, made safe for any input."""
