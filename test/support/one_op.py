"""Writes one op in generic syntax, from a line such as `acme.add {k = 1} 2x3xf32 [4, 5] -> 6xf32`.

An operand is a type, `none`, or an integer constant: a list, or one number after `=`.
"""

import re

import convir

LINE = re.compile(r"(\S+) (\{.*\} )?(.*?) ?-> (.*)")


def tensor(word):
    return word if word == "none" or word.startswith("tensor<") else f"tensor<{word}>"


def text_of(line):
    name, attributes, operands, results = LINE.fullmatch(line).groups()
    arguments, constants, types = [], [], []
    for at, word in enumerate(re.findall(r"\[.*?\]|tensor<.*?>>+|\S+", operands)):
        if word[0] in "[=":
            types.append(tensor(f"{word.count(',') + 1}xi64" if word[0] == "[" else "i64"))
            constants.append(f"%v{at} = arith.constant dense<{word.lstrip('=')}> : {types[-1]}\n")
        else:
            types.append(tensor(word))
            arguments.append(f"%v{at}: {types[-1]}")
    given = [tensor(word) for word in re.findall(r"tensor<.*?>>+|\S+", results)]
    names = ", ".join(f"%v{at}" for at in range(len(types)))
    return (
        f"func.func @f({', '.join(arguments)}) {{\n{''.join(constants)}"
        f'%r:{len(given)} = "{name}"({names}) {attributes or ""}'
        f": ({', '.join(types)}) -> ({', '.join(given)})\nreturn\n}}"
    )


def codes(line):
    return [found.code for found in convir.check(text_of(line)).diagnostics]


def assert_right_only_as_written(line):
    """It is checked and passes, and fails with one more axis in its first result."""
    report = convir.check(text_of(line))
    assert report.ok, str(report)
    assert not report.other_ops["unknown"]
    assert codes(re.sub(r"-> (tensor<)?", r"\g<0>7x", line)) in (
        ["result-shape"],
        ["operand-shape"],
    )
