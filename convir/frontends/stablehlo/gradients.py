"""`select_and_scatter` of StableHLO and MHLO, which is the gradient of a `reduce_window`."""

from __future__ import annotations

from collections.abc import Iterator

from convir.frontends.common.gradients import Backward, gradient_row, read_gradient
from convir.frontends.common.layers import is_float
from convir.frontends.common.reading import Reading
from convir.frontends.common.table import Row
from convir.frontends.stablehlo import windows
from convir.readers.protocol import Op
from convir.shapes.findings import Finding, counted, show_shape


def _read(backward: Backward, op: Op) -> Reading:
    reading = read_gradient(backward, op)
    if reading.conv is None:
        return reading
    return reading._replace(findings=(*reading.findings, *_check_values(op)))


def _check_values(op: Op) -> Iterator[Finding]:
    """Floats of any widths go together, but the result has the type that is scattered."""
    input_, source, initial = op.operand_types
    if initial.shape:
        message = f"has an initial value of {show_shape(initial.shape)}, but needs a scalar"
        yield Finding("rank", message)
    own, other = input_.element, source.element
    if own and other and own != other and not (is_float(own) and is_float(other)):
        message = f"has {other} in its source and {own} in its input, but needs one type"
        yield Finding("element-type", message)
    returns = [inner.operand_types for inner in op.body if inner.name.endswith(".return")]
    needs = (("select", "i1"), ("scatter", op.result_types[0].element))
    for (body, needed), types in zip(needs, returns if len(returns) == len(needs) else ()):
        if len(types) != 1:
            message = f"returns {counted(len(types), 'value')} from its {body} body, but needs 1"
            yield Finding("operand-count", message)
        elif needed and types[0].element not in (None, needed):
            message = f"returns {types[0].element} from its {body} body, but needs {needed}"
            yield Finding("element-type", message)


def _row(forward: str) -> Row:
    backward = Backward(
        forward,
        windows.WINDOWS[forward],
        ("input", "initial value"),
        ("input", "source", "initial value"),
        lacks=("base_dilations", "window_dilations"),
        has_one_element=False,  # Its bodies may widen them.
    )
    return gradient_row(backward, "select_and_scatter", _read)


OPS = {f"{own}.select_and_scatter": _row(f"{own}.reduce_window") for own in ("stablehlo", "mhlo")}
