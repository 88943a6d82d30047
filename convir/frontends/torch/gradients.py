"""The gradients of `torch.aten` convolutions and pools, and `max_unpool`, which is one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from convir.frontends.common.fields import Field
from convir.frontends.common.gradients import Backward, gradient_row, read_gradient, wrong_counts
from convir.frontends.common.reading import Reading, WindowReader
from convir.frontends.common.table import Row
from convir.frontends.torch import windows
from convir.frontends.torch.windows import SIGNATURES, Signature, constant_list
from convir.readers.protocol import Op
from convir.shapes.findings import Finding, counted, show_shape
from convir.shapes.gradients import Tensor
from convir.shapes.layout import Shape

_TENSORS: tuple[Tensor, ...] = ("input", "filter", "bias")
# Autograd writes 0 where there is no bias, and torch-mlir's tests write 1 for any.
_NO_BIAS_SIZES = ((0,), (1,))


def _operands(forward: str) -> list[str]:
    names = SIGNATURES[f"torch.aten.{forward}"].operands
    return ["filter" if name == "weight" else name for name in names]


def _of(forward: str, operands: Sequence[str], gives: Sequence[Tensor] = ("input",)) -> Backward:
    name = f"torch.aten.{forward}"
    own = _operands(forward) if name in SIGNATURES else operands[1:]
    return Backward(name, windows.WINDOWS[name], own, operands, gives)


def _read_convolution(backward: Backward, op: Op) -> Reading:
    if wrong := wrong_counts(op, backward):
        return wrong
    findings: list[Finding] = []
    mask = constant_list(op.operands[-1])
    if mask is not None and len(mask) != len(_TENSORS):
        message = f"has {counted(len(mask), 'value')} in 'output_mask', but needs 3"
        findings.append(Finding("attribute-length", message))
        mask = None
    gives: list[Tensor | None] = []
    for of, is_asked, type_ in zip(_TENSORS, mask or (None,) * 3, op.result_types):
        if is_asked and type_.kind == "none":
            message = f"declares no gradient of its {of}, but 'output_mask' asks for it"
            findings.append(Finding("attribute-value", message))
        # What is not asked for may be declared as none, as an empty tensor, or as if it were.
        is_given = type_.kind == "tensor" and type_.shape not in (None, (), (0,))
        gives.append(
            of if is_asked or is_given or (is_asked is None and type_.kind != "none") else None
        )
    reading = read_gradient(backward._replace(gives=gives), op)
    if reading.gradient and "bias_sizes" in backward.operands and mask and mask[2]:
        findings += _check_bias_sizes(op, reading.gradient.results[2].computed)
    return reading._replace(findings=(*reading.findings, *findings))


def _check_bias_sizes(op: Op, needed: Shape | None) -> list[Finding]:
    sizes = constant_list(op.operands[3])
    if not sizes or not needed or None in (*sizes, *needed) or sizes in (needed, *_NO_BIAS_SIZES):
        return []
    message = f"has {show_shape(sizes)} in 'bias_sizes', but needs {show_shape(needed)}"
    detail = "PyTorch's kernels ignore it, but its shape inference gives the result this shape"
    return [Finding("attribute-value", message, (detail,), "warning")]


def _read_pool(backward: Backward, op: Op) -> Reading:
    """No list is longer than PyTorch's, since no gradient comes from ONNX."""
    reading = read_gradient(backward, op)
    fields = (
        field._replace(forms=tuple(f for f in field.forms if len(f) <= len(field.forms[0])))
        for field in reading.fields
        if isinstance(field, Field)
    )
    return reading._replace(fields=tuple(fields))


def _read_any_windows(rank: int, op: Op) -> Reading:
    """A forward pool that takes its sizes from its result."""
    conv = windows.bare_conv(op, Signature((), rank), rank)
    is_ranked = conv.result is not None and len(conv.result) == conv.result_layout.rank
    sizes = conv.result_layout.spatial_sizes(conv.result if is_ranked else None)
    conv = windows.with_adaptive_windows(conv._replace(requested=sizes), [])
    return Reading(conv, operands={"input": 0})


def _adaptive(rank: int, *operands: str) -> Backward:
    return Backward(
        "", WindowReader("pool", partial(_read_any_windows, rank)), ("input",), operands
    )


def _read_unpool(rank: int, backward: Backward, op: Op) -> Reading:
    """torch-mlir lowers ONNX's with the batch and the channels in `output_size` too."""
    if wrong := wrong_counts(op, backward):
        return wrong
    pooled, sizes = op.operand_types[0].shape, constant_list(op.operands[2])
    if pooled is not None and len(pooled) - rank not in (1, 2):
        message = f"has rank {len(pooled)} in its input, but needs {rank + 1} or {rank + 2}"
        return Reading(None, (Finding("rank", message),))
    if sizes is not None and len(sizes) not in (rank, rank + 2, len(pooled or ())):
        message = f"has {counted(len(sizes), 'value')} in 'output_size', but needs {rank}"
        return Reading(None, (Finding("attribute-length", message),))
    spatial = (None,) * rank if sizes is None else sizes[-rank:]
    if any(size is not None and size < 0 for size in spatial):
        if len(sizes or ()) == rank:
            message = f"has output_size {show_shape(spatial)}, but no size can be negative"
            return Reading(None, (Finding("attribute-range", message),))
        spatial = tuple(None if size is None or size < 0 else size for size in spatial)
    declared = op.result_types[0].shape
    leading = pooled[:-rank] if pooled else declared and (None,) * (len(declared) - rank)
    shape = (*leading, *spatial) if leading and len(spatial) == rank else None
    return read_gradient(backward, op, {"input": shape})


def _rows() -> dict[str, Row]:
    tensors = ("gradient", "input", "filter")
    settings = (*_operands("convolution")[3:], "output_mask")
    rows = {
        name: gradient_row(_of("convolution", operands, _TENSORS), "convolution", _read_convolution)
        for name, operands in (
            ("convolution_backward", (*tensors, "bias_sizes", *settings)),
            ("convolution_backward_overrideable", (*tensors, *settings)),
        )
    }
    time_major = _of("conv_tbc", (*tensors, "bias", "pad"), _TENSORS)
    rows["conv_tbc_backward"] = gradient_row(time_major, "convolution")

    def pool(forward: str, values: str, *further: str) -> dict[str, Row]:
        backward = _of(forward, ("gradient", *_operands(forward), *further))
        return {f"{forward}_backward": gradient_row(backward, values, _read_pool)}

    rows |= pool("max_pool2d", "maximum")
    for rank in (2, 3):
        rows |= pool(f"avg_pool{rank}d", "average")
        rows |= pool(f"max_pool{rank}d_with_indices", "maximum", "indices")
        average = _adaptive(rank, "gradient", "input")
        rows[f"_adaptive_avg_pool{rank}d_backward"] = gradient_row(average, "average")
        maximum = _adaptive(rank, "gradient", "input", "indices")
        rows[f"adaptive_max_pool{rank}d_backward"] = gradient_row(maximum, "maximum")
        operands = ("gradient", "input", "kernel_size", "output_size", "indices")
        fractional = _of(f"adaptive_max_pool{rank}d", operands)
        rows[f"fractional_max_pool{rank}d_backward"] = gradient_row(fractional, None)
        unused = ("stride", "padding") if rank == 3 else ()
        unpool = _adaptive(rank, "pooled input", "indices", "output_size", *unused)
        rows[f"max_unpool{rank}d"] = gradient_row(unpool, "unpool", partial(_read_unpool, rank))
    return rows


OPS = {f"torch.aten.{name}": row for name, row in _rows().items()}
