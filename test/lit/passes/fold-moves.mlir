// RUN: convir-opt --fold-moves %s | filecheck %s

!x = tensor<1x4x3x3xf32>
!half = tensor<1x2x3x3xf32>
!w = tensor<4x4x2x2xf32>
!y = tensor<1x4x2x2xf32>

// CHECK-LABEL: @flipped_filter
// CHECK-NEXT:  %y = convir.conv %x, %w {{.*}}reversed = array<i1: false, true>
// CHECK-NEXT:  return %y
func.func @flipped_filter(%x: !x, %w: !w) -> !y {
  %flip = convir.slice %w {starts = array<i64: 0, 0, 0, -1>, ends = array<i64: 4, 4, 2, -3>,
          steps = array<i64: 1, 1, 1, -1>} : (!w) -> !w
  %y = convir.conv2d %x, %flip {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w) -> !y
  return %y : !y
}

// CHECK-LABEL: @flipped_channels
// CHECK:       %y = convir.conv2d %x, %flip
func.func @flipped_channels(%x: !x, %w: !w) -> !y {
  %flip = convir.slice %w {starts = array<i64: -1, 0, 0, -1>, ends = array<i64: -5, 4, 2, -3>,
          steps = array<i64: -1, 1, 1, -1>} : (!w) -> !w
  %y = convir.conv2d %x, %flip {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w) -> !y
  return %y : !y
}

// Only the halves that are in their order are joined.
// CHECK-LABEL: @split
// CHECK:       convir.concat %b, %x, %a {
func.func @split(%x: !x) -> tensor<1x8x3x3xf32> {
  %a = convir.slice %x {starts = array<i64: 0, 0, 0, 0>, ends = array<i64: 1, 2, 3, 3>} : (!x) -> !half
  %b = convir.slice %x {starts = array<i64: 0, 2, 0, 0>, ends = array<i64: 1, 4, 3, 3>} : (!x) -> !half
  %y = convir.concat %b, %a, %b, %a {axis = 1} : (!half, !half, !half, !half) -> tensor<1x8x3x3xf32>
  return %y : tensor<1x8x3x3xf32>
}

!large = tensor<1x1x4x4xf32>

// The last op has an operand that is not shuffled, so it stays.
// CHECK-LABEL: @pixel_shuffle
// CHECK-NEXT:  %conv = convir.conv2d
// CHECK-NEXT:  %[[GATE:.*]] = convir.sigmoid %conv
// CHECK-NEXT:  %[[SILU:.*]] = convir.mul %conv, %[[GATE]]
// CHECK-NEXT:  convir.reshape %[[SILU]]
// CHECK-NEXT:  convir.transpose
// CHECK-NEXT:  %silu = convir.reshape
// CHECK-NEXT:  %y = convir.add %silu, %skip
func.func @pixel_shuffle(%x: !x, %w: !w, %skip: !large) -> !large {
  %conv = convir.conv2d %x, %w {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w) -> !y
  %split = convir.reshape %conv {shape = array<i64: 2, 2, 2, 2>} : (!y) -> tensor<2x2x2x2xf32>
  %mixed = convir.transpose %split {permutation = array<i64: 2, 0, 3, 1>} : (tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %large = convir.reshape %mixed {shape = array<i64: 1, 1, 4, 4>} : (tensor<2x2x2x2xf32>) -> !large
  %gate = convir.sigmoid %large : (!large) -> !large
  %silu = convir.mul %large, %gate : (!large, !large) -> !large
  %y = convir.add %silu, %skip : (!large, !large) -> !large
  return %y : !large
}
