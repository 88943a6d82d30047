// RUN: convir-opt --fold-gate %s | filecheck %s

!x = tensor<1x2x8x8xf32>
!w = tensor<2x2x1x1xf32>

// CHECK-LABEL: @channels
// CHECK-NEXT:  %[[GATE:.*]] = convir.reshape %gate {{.*}} -> tensor<1x2x1x1xf32>
// CHECK-NEXT:  %[[FILTER:.*]] = convir.mul %w, %[[GATE]]
// CHECK-NEXT:  %y = convir.conv2d %x, %[[FILTER]]
func.func @channels(%x: !x, %gate: tensor<2x1x1xf32>, %w: !w) -> !x {
  %gated = convir.mul %gate, %x : (tensor<2x1x1xf32>, !x) -> !x
  %y = convir.conv2d %gated, %w {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w) -> !x
  return %y : !x
}

// CHECK-LABEL: @pixels
// CHECK-NEXT:  %gated = convir.mul %x, %gate
// CHECK-NEXT:  %y = convir.conv2d %gated, %w
func.func @pixels(%x: !x, %gate: tensor<8x8xf32>, %w: !w) -> !x {
  %gated = convir.mul %x, %gate : (!x, tensor<8x8xf32>) -> !x
  %y = convir.conv2d %gated, %w {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w) -> !x
  return %y : !x
}
