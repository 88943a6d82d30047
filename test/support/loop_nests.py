"""Random convolutions and pools as `linalg.generic`, with loops, axes and operands in any order."""

from dataclasses import dataclass

# The element types of the input, the filter and the result, and a body that computes %t.
BODIES = {
    "conv": [
        ("f32 f32 f32", "%t = arith.mulf %w, %x : f32"),
        (
            "f16 f16 f32",
            "%a = arith.extf %x : f16 to f32; %b = arith.extf %w : f16 to f32; "
            "%t = arith.mulf %a, %b : f32",
        ),
        (
            "i8 i8 i32",
            "%p = arith.constant -7 : i32; %a = arith.extsi %x : i8 to i32; "
            "%b = arith.extui %w : i8 to i32; %c = arith.subi %a, %p : i32; "
            "%d = arith.subi %b, %p : i32; %t = arith.muli %c, %d : i32",
        ),
        (
            "i8 i16 i32",
            "%p = arith.constant 100 : i8; %a = arith.subi %x, %p : i8; "
            "%b = arith.extsi %a : i8 to i32; %c = arith.extsi %w : i16 to i32; "
            "%t = arith.muli %b, %c : i32",
        ),
        (
            "f32 f32 f32",
            "%a = arith.maximumf %x, %x2 : f32; %b = arith.mulf %a, %w : f32; "
            "%t = arith.mulf %b, %w2 : f32",
        ),
        (
            "i8 i8 i32",
            "%a = arith.extui %x : i8 to i32; %b = arith.extsi %w : i8 to i32; "
            "%p = arith.extsi %w2 : i8 to i32; %c = arith.subi %b, %p : i32; "
            "%t = arith.muli %a, %c : i32",
        ),
    ],
    "pool": [
        ("f32 f32 f32", "%t = arith.negf %x : f32"),
        ("f32 f32 f32", "%t = arith.mulf %x, %x2 : f32"),
        ("i8 f32 i32", "%t = arith.extsi %x : i8 to i32"),
        ("i8 f32 i8", "%t = arith.addi %x, %x : i8"),
    ],
}
REDUCTIONS = {"f": ["addf", "maximumf", "minimumf"], "i": ["addi", "maxsi", "minui", "maxui"]}


@dataclass
class Operand:
    name: str
    element: str
    indices: list
    shape: list

    @property
    def type(self):
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


@dataclass
class LoopNest:
    kind: str
    loops: list
    """A name that starts with k or c is that of a reduction."""
    operands: list
    body: str

    def __str__(self):
        *inputs, result = self.operands
        head = f"affine_map<({', '.join(self.loops)}) -> "
        maps = ", ".join(f"{head}({', '.join(one.indices)})>" for one in self.operands)
        kinds = ", ".join('"reduction"' if n[0] in "kc" else '"parallel"' for n in self.loops)
        return f"""func.func @main({self._list("%t{0.name}: {0.type}")}) -> {result.type} {{
  %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
    ins({self._list("%t{0.name}", inputs)} : {self._list("{0.type}", inputs)})
    outs(%ty : {result.type}) {{
  ^bb0({self._list("%{0.name}: {0.element}")}):
    {self.body}
    linalg.yield %s : {result.element}
  }} -> {result.type}
  return %r : {result.type}
}}"""

    def _list(self, form, operands=None):
        return ", ".join(map(form.format, operands or self.operands))


def loop_nest(random, kind):
    """The first spatial axis has both its loops. Any other may have lost one."""
    sizes, input_, filter_, result = {}, {}, [], []
    for axis in range(random.randint(1, 3)):
        lost = random.choice(["", "", "", "k", "p"]) if axis else ""
        steps = {f"{loop}{axis}": random.randint(1, 3) for loop in "pk" if loop != lost}
        sizes |= {loop: random.randint(1, 3) for loop in steps}
        index = " + ".join(f"{loop} * {step}" for loop, step in steps.items())
        unread = 0 if lost == "p" else random.randrange(steps[f"p{axis}"])
        input_[index] = 1 + unread + sum(step * (sizes[n] - 1) for n, step in steps.items())
        filter_ += [loop for loop in steps if loop[0] == "k"]
        result += [loop for loop in steps if loop[0] == "p"]
    plain = ["", "f", "c0", "f c0", "g", "g f", "g c0", "g f c0", "f f2 c0 c1", "g g2", "g f c0 c1"]
    others = random.choice(plain if kind == "conv" else ["", "n2", "n2 n3"]).split()
    for loop in others + ["n"] * random.randint(0, 1):
        sizes[loop] = random.randint(1, 3)
        input_ |= {} if loop[0] == "f" else {loop: sizes[loop]}
        filter_ += [loop] * (loop[0] != "n")
        result += [loop] * (loop[0] != "c")
    sizes |= input_ | {"0": 1}
    elements, body = random.choice(BODIES[kind])
    x, w, y = elements.split()

    def operand(name, element, indices):
        indices = [*indices, *["0"] * (random.random() < 0.1)]
        random.shuffle(indices)
        return Operand(name, element, indices, [sizes[index] for index in indices])

    operands = [operand("x", x, input_), operand("w", w, filter_)]
    operands += [operand("x2", x, input_)] * ("%x2" in body)
    operands += [operand("w2", w, [n for n in filter_ if n in result])] * ("%w2" in body)
    random.shuffle(operands)
    reduction = REDUCTIONS[y[0]][0] if kind == "conv" else random.choice(REDUCTIONS[y[0]])
    body += f"; %s = arith.{reduction} {', '.join(random.sample(['%y', '%t'], 2))} : {y}"
    loops = list(dict.fromkeys([*filter_, *result]))
    random.shuffle(loops)
    return LoopNest(kind, loops, [*operands, operand("y", y, result)], body.replace("; ", "\n    "))
