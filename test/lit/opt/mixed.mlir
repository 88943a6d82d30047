// RUN: convir-opt --fuse-epilogue %s | filecheck %s
// RUN: sed 's/-> !t \/\/ last/-> tensor<1x4x3x2xf32>/' %s | %exits 1 convir check - | filecheck %s --check-prefix=FAULT

// xDSL cannot parse tosa's syntax, so each convir op is parsed on its own.
!t = tensor<1x4x4x2xf32>
func.func @main(%x: !t, %w: tensor<2x2x1x1xf32>) -> !t {
  // CHECK: convir.fused
  // CHECK: convir.conv2d
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW"} : (!t, tensor<2x2x1x1xf32>) -> !t
  // CHECK-NEXT: convir.add
  %z = tosa.add %y, %x : (!t, !t) -> !t
  // CHECK-NEXT: convir.relu
  // FAULT: <stdin>:14:8: error: 'convir.relu' declares 1x4x3x2 but computes 1x4x4x2
  %r = convir.relu %z : (!t) -> !t // last
  return %r : !t
}
// FAULT: 1 convolution: 1 ok; 1 fault in other ops
