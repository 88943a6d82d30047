"""A benchmark layer through convir's public API, in the form of the functions in `peers`."""

import numpy as np
from layers import RESIDUAL_SCALE

import convir


def placed(array, misalignment=0):
    """A copy that starts this many bytes after a cache line."""
    memory = np.empty(array.nbytes + 128, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % 64 + misalignment)
    copy[...] = array
    return copy


def source(layer, data, layout="NHWC"):
    def tensor(sizes, element):
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{element}>"

    def image(size, channels, element):
        sizes = {"N": layer.batch, "H": size, "W": size, "C": channels}
        return tensor([sizes[axis] for axis in layout], element)

    element = "i8" if layer.int8 else "f32"
    x, w = image(layer.size, layer.cin, element), tensor(data["w"].shape, element)
    y, real, sums = (image(layer.out_size, layer.cout, each) for each in (element, "f32", "i32"))
    op = "convir.conv2d_transpose" if layer.transposed else "convir.conv2d"
    low, high = layer.pad
    attributes = f"""{{
        layout = "{layout}", filter_layout = "{"IOHW" if layer.transposed else "OIHW"}",
        strides = array<i64: {layer.stride}, {layer.stride}>, groups = {layer.groups} : i64,
        dilations = array<i64: {layer.dilation}, {layer.dilation}>,
        padding = #convir.padding<top = {low}, bottom = {high}, left = {low}, right = {high}>}}"""
    if not layer.int8:
        bias = tensor([layer.cout], "f32")
        return f"""func.func @main(%x: {x}, %w: {w}, %bias: {bias}) -> {y} {{
          %sum = {op} %x, %w, %bias {attributes} : ({x}, {w}, {bias}) -> {y}
          %y = convir.relu %sum : ({y}) -> {y}
          return %y : {y}
        }}"""
    each = tensor([layer.cout] if layout == "NHWC" else [layer.cout, 1, 1], "f32")
    return f"""func.func @main(%x: {x}, %w: {w}, %bias: {each}, %scale: {each}, %skip: {y})
        -> {y} {{
      %sum = {op} %x, %w {attributes} : ({x}, {w}) -> {sums}
      %real = convir.cast %sum : ({sums}) -> {real}
      %scaled = convir.mul %real, %scale : ({real}, {each}) -> {real}
      %residual = convir.cast %skip : ({y}) -> {real}
      %factor = arith.constant dense<{RESIDUAL_SCALE}> : tensor<f32>
      %weighted = convir.mul %residual, %factor : ({real}, tensor<f32>) -> {real}
      %joined = convir.add %scaled, %weighted : ({real}, {real}) -> {real}
      %biased = convir.add %joined, %bias : ({real}, {each}) -> {real}
      %active = convir.relu %biased : ({real}) -> {real}
      %y = convir.cast %active : ({real}) -> {y}
      return %y : {y}
    }}"""


def constants(layer, data, layout="NHWC"):
    shape = (-1, 1, 1) if layer.int8 and layout == "NCHW" else (-1,)
    channelwise = [data[name].reshape(shape) for name in ("bias", "scale") if name in data]
    return dict(enumerate([data["w"], *channelwise], 1))


def ours(layer, data, threads=1, winograd=True, layout="NHWC", misalignment=0):
    kernel = convir.compile(
        source(layer, data, layout),
        threads=threads,
        constants=constants(layer, data, layout),
        winograd=winograd,
    )
    order = ["NHWC".index(axis) for axis in layout]
    inputs = [
        placed(data[name].transpose(order), misalignment)
        for name in ("x", "residual")
        if name in data
    ]
    out = placed(kernel(*inputs), misalignment)

    def call():
        return kernel(*inputs, out=out)

    call.nhwc = lambda: call().transpose(np.argsort(order))
    return call
