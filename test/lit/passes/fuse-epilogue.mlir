// RUN: convir-opt --fuse-epilogue %s | convir-opt --verify-shapes --fuse-epilogue | filecheck %s

!t = tensor<1x4x4x2xf32>
!w = tensor<2x2x1x1xf32>

// The cast of the residual joins, and so does a value that is used twice inside.
// CHECK-LABEL: @graph
// CHECK-NEXT:  convir.fused %x, %w, %r {
// CHECK-NEXT:  ^bb
// CHECK-NEXT:    convir.conv2d
// CHECK-NEXT:    convir.cast
// CHECK-NEXT:    convir.add
// CHECK-NEXT:    convir.relu
// CHECK-NEXT:    convir.mul
// CHECK-NEXT:    convir.yield
func.func @graph(%x: !t, %w: !w, %r: tensor<1x4x4x2xi8>) -> !t {
  %skip = convir.cast %r : (tensor<1x4x4x2xi8>) -> !t
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW"} : (!t, !w) -> !t
  %sum = convir.add %y, %skip : (!t, !t) -> !t
  %gate = convir.relu %sum : (!t) -> !t
  %z = convir.mul %sum, %gate : (!t, !t) -> !t
  return %z : !t
}

// Fusion ends at a value that is needed elsewhere.
// CHECK-LABEL: @shared
// CHECK:         convir.relu
// CHECK-NEXT:    convir.yield
// CHECK-NEXT:  }
// CHECK-NEXT:  convir.add
func.func @shared(%x: !t, %w: !w) -> (!t, !t) {
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW"} : (!t, !w) -> !t
  %a = convir.relu %y : (!t) -> !t
  %b = convir.add %a, %x : (!t, !t) -> !t
  return %a, %b : !t, !t
}

// An op that broadcasts the convolution, or may once sizes are known, stays outside.
// CHECK-LABEL: @widening
// CHECK-NOT:   convir.fused
func.func @widening(%x: !t, %w: !w, %big: tensor<3x4x4x2xf32>, %d: tensor<?x4x4x2xf32>,
                    %e: tensor<?x4x4x2xf32>) -> (tensor<3x4x4x2xf32>, tensor<?x4x4x2xf32>) {
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW"} : (!t, !w) -> !t
  %a = convir.add %y, %big : (!t, tensor<3x4x4x2xf32>) -> tensor<3x4x4x2xf32>
  %z = convir.conv2d %d, %w {layout = "NHWC", filter_layout = "OIHW"}
     : (tensor<?x4x4x2xf32>, !w) -> tensor<?x4x4x2xf32>
  %b = convir.add %z, %e : (tensor<?x4x4x2xf32>, tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32>
  return %a, %b : tensor<3x4x4x2xf32>, tensor<?x4x4x2xf32>
}
