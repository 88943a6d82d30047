!image = tensor<1x4x4x1xf32>
func.func @main(%x: !image, %w: tensor<1x2x2x1xf32>) -> !image {
  %sum = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OHWI", padding = "SAME"}
       : (!image, tensor<1x2x2x1xf32>) -> !image
  %0 = convir.relu %sum : (!image) -> !image
  return %0 : !image
}

// RUN: %python %S/Inputs/device.py %t

// RUN: convir run --all %s --inputs %t.right.npz --engine interpreter | filecheck %s --check-prefix=ALL
// ALL:      %sum: 1x4x4x1 float32, from 16 to 160
// ALL-NEXT: %0: 1x4x4x1 float32
// ALL-NEXT: output0: 1x4x4x1 float32

// RUN: convir compare %s --inputs %t.right.npz --actual %t.right.npz | filecheck %s --check-prefix=RIGHT
// RIGHT: 1 array compared: all match, equal

// RUN: %exits 1 convir compare %s --actual %t.swapped.npz | filecheck %s --check-prefix=SWAPPED
// SWAPPED:      layer.mlir:3:10: error: the device first diverges at 'convir.conv2d' [values-differ]
// SWAPPED:      'sum' differs in {{[0-9]+}} of 16 values, everywhere
// SWAPPED-NEXT: worst at [0, 3, 2, 0]: the device has 160, but 47 is right
// SWAPPED-NEXT: likely cause [padding-side]: the device pads (top 1, bottom 0) where the op has (top 0, bottom 1)
// SWAPPED-NEXT: note: no computed value has the name of 'typo'
// SWAPPED-NEXT: 2 arrays compared: 1 wrong

// RUN: %exits 1 convir compare %s --actual %t.swapped.npz --strict --pcc 0.999 --precision bf16 --layout nhwc | filecheck %s --check-prefix=FLAGS
// FLAGS:      the correlation is {{.*}}, and must be 0.999
// FLAGS-NEXT: likely cause [padding-side]
// FLAGS-NEXT: error: 'typo' belongs to no value

// RUN: %exits 1 convir compare %s --actual %t.border.npz | filecheck %s --check-prefix=BORDER
// BORDER: 'convir.relu', or up to 1 op before it
// BORDER: 'output0' differs in 4 of 16 values, on the bottom border
// BORDER: none of {{[0-9]+}} variants gives these values

// RUN: %exits 1 convir compare %s --actual %t.short.npz | filecheck %s --check-prefix=SHORT
// SHORT: 'output0' is 1x3x4x1 on the device, but should be 1x4x4x1

// RUN: %exits 2 convir compare %s --actual %t.unnamed.npz 2>&1 | filecheck %s --check-prefix=UNNAMED
// UNNAMED: error: the device's file needs 'output0' or a value's name, but has only 'arr_0'

// RUN: %exits 2 convir compare %s --actual %t.right.npz --plot %t.gif 2>&1 | filecheck %s --check-prefix=PLOT
// PLOT: a plot's name ends in .png or .svg
