"""Small sizes with which a program's first convolution or pool is right."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from convir._errors import UnsupportedError
from convir.checking.module import Rules, windowed
from convir.frontends.common.reading import Reading
from convir.frontends.registry import spelling_of
from convir.importer.module import entry_inputs
from convir.readers.protocol import Op, Value
from convir.shapes.conv import Conv
from convir.shapes.geometry import with_usual_sizes
from convir.shapes.layout import Layout, Shape
from convir.shapes.rules import judge
from convir.tools.run.parameter import Parameter
from convir.tools.run.program import Program

# For a size that is open, by the axis's label. Height and width differ, to show a mix-up.
_FIRST_SIZES = {"N": 1, "C": 4, "O": 4, "I": 4, "0": 12, "1": 10, "2": 8}
_FIRST_KERNEL = 3
_LARGEST = 4096


def fitted_parameters(program: Program) -> tuple[Parameter, ...]:
    """Those that the op takes have no unknown size left."""
    first = next(windowed(program.module, Rules(program.described)), None)
    shapes = _fitting_shapes(first[0], first[1].read(first[0])) if first else {}
    return tuple(
        parameter
        if parameter.shape is not None and None not in parameter.shape
        else parameter._replace(shape=shapes.get(argument, parameter.shape))
        for parameter, argument in zip(
            program.parameters, entry_inputs(program.module, program.part.function)
        )
    )


def _fitting_shapes(op: Op, reading: Reading) -> dict[Value, Shape]:
    """For the op's tensors, small sizes in place of the unknown ones."""
    conv = reading.conv
    if conv is None or conv.flat_result:
        return {}
    if conv.filter_layout:
        conv = _filled(conv, "filter", conv.filter_layout)
    conv = _filled(conv, "input", conv.input_layout)
    judgement = judge(with_usual_sizes(conv))
    bias = tuple(judgement.channels.result if a == "C" else 1 for a in conv.bias_layout.axes)
    shapes = {"input": conv.input, "filter": conv.filter, "bias": bias}
    shapes["destination"] = judgement.inferred
    values = {role: op.operands[at] for role, at in reading.operands.items()}
    pad = values["input"].producer if "input" in values else None
    if pad and pad.name in spelling_of(pad).pads:
        values["input"] = pad.operands[0]
    fitting = {
        value: shape for role, value in values.items() if (shape := shapes[role]) is not None
    }
    if reading.gradient and judgement.inferred is not None:
        fitting |= {op.operands[at]: judgement.inferred for at in reading.gradient.like_result}
    return fitting


def _filled(conv: Conv, tensor: str, layout: Layout) -> Conv:
    """Gives each unknown size in turn the first value with which the op stays right."""
    shape: Shape = getattr(conv, tensor) or (None,) * layout.rank
    conv = conv._replace(**{tensor: shape})
    for at, label in enumerate(layout.axes):
        if shape[at] is not None:
            continue
        for size in _candidates(label, tensor):
            shape = (*shape[:at], size, *shape[at + 1 :])
            judgement = judge(trial := conv._replace(**{tensor: shape}))
            if not judgement.findings and 0 not in judgement.sizes:
                conv = trial
                break
        else:
            raise UnsupportedError(f"no size up to {_LARGEST} fits axis {at} of its {tensor}")
    return conv


def _candidates(label: str, tensor: str) -> Iterator[int]:
    is_kernel = tensor == "filter" and label.isdigit()
    first = _FIRST_KERNEL if is_kernel else _FIRST_SIZES.get(label, 2)
    return chain(range(first, 4 * first), range(first - 1, 0, -1), range(4 * first, _LARGEST + 1))
