"""One `torch.aten` op as torch-mlir prints it, and random calls of such ops."""

from typing import NamedTuple


class Tensor(NamedTuple):
    shape: tuple
    element: str = "f32"

    def __str__(self):
        return f"!torch.vtensor<[{','.join(map(str, self.shape))}],{self.element}>"


class Argument(NamedTuple):
    """A parameter that is not constant."""

    type: str = "!torch.int"

    def __str__(self):
        return self.type


def aten_function(name, operands, *results):
    arguments, lines = [], []

    def define(operand):
        if isinstance(operand, Tensor | Argument):
            arguments.append(f"%arg{len(arguments)}: {operand}")
            return f"%arg{len(arguments) - 1}", str(operand)
        if isinstance(operand, list):
            items, item_types = zip(*map(define, operand)) if operand else ((), ())
            kind = type(operand[0]).__name__ if operand else "int"
            kind = (
                kind
                if kind in ("bool", "int", "float")
                else "int"
                if kind == "Argument"
                else "optional<vtensor>"
            )
            type_, types = f"!torch.list<{kind}>", ", ".join(item_types)
            text = f"torch.prim.ListConstruct {', '.join(items)} : ({types}) -> {type_}"
        elif operand is None:
            type_, text = "!torch.none", "torch.constant.none"
        else:
            kind = type(operand).__name__
            literal = f'"{operand}"' if kind == "str" else str(operand).lower()
            literal = {"inf": "0x7FF0000000000000", "-inf": "0xFFF0000000000000"}.get(
                literal, literal
            )
            type_, text = f"!torch.{kind}", f"torch.constant.{kind} {literal}"
        lines.append(f"%{len(lines)} = {text}")
        return f"%{len(lines) - 1}", type_

    names, types = (", ".join(part) for part in zip(*map(define, operands)))
    returned = ", ".join(f"%result{at}" for at in range(len(results)))
    declared = ", ".join(map(str, results))
    lines.append(f"{returned} = torch.aten.{name} {names} : {types} -> {declared}")
    body = "\n  ".join([*lines, f"return {returned} : {declared}"])
    return f"func.func @main({', '.join(arguments)}) -> ({declared}) {{\n  {body}\n}}\n"


def call_torch(torch, name, operands, arrays=None):
    """The op's results as a tuple, on `arrays` or on zeros."""
    arrays = arrays and iter(arrays)

    def value(operand):
        if isinstance(operand, Tensor):
            return torch.from_numpy(next(arrays)) if arrays else torch.zeros(operand.shape)
        return list(map(value, operand)) if isinstance(operand, list) else operand

    values = list(map(value, operands))
    packet, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, packet), overload or "default")
    results = op(**{named.name: value for named, value in zip(op._schema.arguments, values)})
    return results if isinstance(results, tuple) else (results,)


def random_call(random):
    """A name and operands, which PyTorch mostly accepts."""

    def several(least, most, shared=True):
        count = 1 if shared and random.random() < 0.2 else rank
        return [random.randint(least, most) for _ in range(count)]

    rank = random.choice((1, 2, 2, 3))
    kind = random.choice(("general", "conv", "padding", "transposed", "max", "avg", "adaptive"))
    groups, taken, given = (random.randint(1, 3) for _ in range(3))
    batch = [random.randint(1, 2)] if kind == "general" or random.random() < 0.8 else []
    data = Tensor((*batch, groups * taken, *several(3, 8, False)))
    kernel, stride, dilation = several(1, 3, False), several(1, 3), several(1, 2)
    if kind == "adaptive":
        name = random.choice(("adaptive_avg", "adaptive_max"))
        return f"{name}_pool{rank}d", [data, several(1, 9, False)]
    if kind in ("max", "avg"):
        padding = [random.randint(0, size // 2) for size in kernel]
        window = [data, kernel, random.choice(([], stride, stride)), padding]
        ceil_mode = random.random() < 0.5
        if kind == "max":
            suffix = random.choice(("", "_with_indices"))
            return f"max_pool{rank}d{suffix}", [*window, dilation, ceil_mode]
        divisor = [random.choice((None, None, 5))] * (rank > 1)
        return f"avg_pool{rank}d", [*window, ceil_mode, random.random() < 0.5, *divisor]
    transposed = kind == "transposed" or (kind == "general" and random.random() < 0.5)
    channels = (groups * taken, given) if transposed else (groups * given, taken)
    bias = random.choice((None, Tensor((groups * given,))))
    tensors, padding = [data, Tensor((*channels, *kernel)), bias], several(0, 2)
    extra = several(0, 1) if transposed else [0]
    if kind == "general":
        return "convolution", [*tensors, stride, padding, dilation, transposed, extra, groups]
    if kind == "padding":
        mode, stride = random.choice(("same", "valid")), random.choice(([1], [1], stride))
        return f"conv{rank}d.padding", [*tensors, stride, mode, dilation, groups]
    if kind == "conv":
        return f"conv{rank}d", [*tensors, stride, padding, dilation, groups]
    name = f"conv_transpose{rank}d{'.input' * (rank > 1)}"
    return name, [*tensors, stride, padding, extra, groups, dilation]
