"""One op in generic syntax, with the values that it must give. Shares no code with convir."""

from dataclasses import dataclass, field, replace

import numpy as np

ELEMENTS = {"float32": "f32", "float64": "f64", "float16": "f16", "bfloat16": "bf16"}
ELEMENTS |= {"int8": "i8", "uint8": "ui8", "int16": "i16", "int32": "i32", "int64": "i64"}
ELEMENTS |= {"uint16": "ui16", "uint32": "ui32", "bool": "i1"}


class Raw(str):
    """An attribute that is written as it stands."""


@dataclass
class Tensor:
    values: np.ndarray
    constant: bool = False
    scales: tuple = ()
    zero_point: int = 0
    axis: int | None = None

    @property
    def plain_type(self):
        return f"tensor<{self.sizes}{ELEMENTS[self.values.dtype.name]}>"

    @property
    def sizes(self):
        return "".join(f"{size}x" for size in self.values.shape)

    def __str__(self):
        if not self.scales:
            return self.plain_type
        storage = ELEMENTS[self.values.dtype.name].replace("ui", "u")
        pairs = ",".join(f"{float(scale):.17e}:{self.zero_point}" for scale in self.scales)
        parameters = f", {pairs}" if self.axis is None else f":{self.axis}, {{{pairs}}}"
        return f"tensor<{self.sizes}!quant.uniform<{storage}:f32{parameters}>>"


@dataclass
class Sample:
    name: str
    operands: list
    """Tensors, and the types of operands that hold no data."""
    attributes: dict
    results: list = field(default_factory=list)

    @property
    def inputs(self):
        return [t.values for t in self.operands if isinstance(t, Tensor) and not t.constant]

    def grown(self, axis):
        """With a result that is too long on one axis."""
        first = self.results[0]
        shape = [size + 7 * (at == axis) for at, size in enumerate(first.values.shape)]
        return replace(self, results=[replace(first, values=np.zeros(shape, first.values.dtype))])

    def __str__(self):
        arguments, lines = [], []
        for at, operand in enumerate(self.operands):
            if isinstance(operand, Tensor) and operand.constant:
                data = f'dense<"0x{operand.values.tobytes().hex()}"> : {operand.plain_type}'
                maker = "tfl.pseudo_qconst" if operand.scales else "arith.constant"
                lines.append(f'%a{at} = "{maker}"() {{value = {data}}} : () -> {operand}')
            elif operand == "none":
                lines.append(f'%a{at} = "tfl.no_value"() {{value}} : () -> none')
            else:
                arguments.append(f"%a{at}: {operand}")
        names = ", ".join(f"%a{at}" for at in range(len(self.operands)))
        results = ", ".join(f"%r{at}" for at in range(len(self.results)))
        types = ", ".join(map(str, self.results))
        attributes = ", ".join(f"{key} = {spell(value)}" for key, value in self.attributes.items())
        lines.append(
            f'{results} = "{self.name}"({names}) {{{attributes}}} '
            f": ({', '.join(map(str, self.operands))}) -> ({types})"
        )
        body = "\n  ".join((*lines, f"return {results} : {types}"))
        return f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n  {body}\n}}\n"


def spell(value):
    """A tuple is an `array`, and a list a list."""
    if isinstance(value, Raw):
        return value
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"array<i32: {', '.join(str(int(item)) for item in value)}>"
    if isinstance(value, list):
        return f"[{', '.join(spell(item).removesuffix(' : i32') for item in value)}]"
    return f"{value:e} : f32" if isinstance(value, float) else f"{value} : i32"


def declared(name, operands, attributes, *results):
    """An op with types alone. A shape such as "1x8x8x3" is of f32."""

    def type_(text):
        return f"tensor<{text}xf32>" if set(text) <= set("0123456789x?*") else text

    operands, results = [type_(text) for text in operands], [type_(text) for text in results]
    arguments = ", ".join(f"%a{at}: {text}" for at, text in enumerate(operands))
    names = ", ".join(f"%a{at}" for at in range(len(operands)))
    entries = ", ".join(f"{k} = {spell(v)}" for k, v in attributes.items() if v is not None)
    returned, types = ", ".join(f"%r{at}" for at in range(len(results))), ", ".join(results)
    return (
        f"func.func @main({arguments}) -> ({types}) {{\n"
        f'  {returned} = "{name}"({names}) {{{entries}}} : ({", ".join(operands)}) -> ({types})\n'
        f"  return {returned} : {types}\n}}\n"
    )


def small_integers(random, shape, dtype=np.float32):
    """Sums of these are exact in any order."""
    return random.integers(-3, 4, shape).astype(dtype)
