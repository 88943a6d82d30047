// RUN: convir-opt --fold-quantization %s | filecheck %s

!bytes = tensor<1x1x4x4xui8>
!reals = tensor<1x1x4x4xf32>
!f = tensor<f32>
!z = tensor<ui8>

// The sum is scaled by 0.5 * 0.5 / 2, and the ReLU starts at the zero point.
// CHECK-LABEL: @layer
// CHECK-NOT:   quantize
// CHECK:       convir.conv2d %x, %w {{.*}}input_zero_point = 3{{.*}} -> tensor<1x1x4x4xi32>
// CHECK:       dense<1.250000e-01>
// CHECK:       convir.cast {{.*}} -> tensor<1x1x4x4xui8>
// CHECK-NEXT:  convir.clamp {{.*}}min = 3
// CHECK-NEXT:  func.return
func.func @layer(%x: !bytes, %w: tensor<1x1x1x1xui8>) -> !bytes {
  %half = arith.constant dense<0.5> : !f
  %two = arith.constant dense<2.0> : !f
  %zero = arith.constant dense<3> : !z
  %a = convir.dequantize %x, %half, %zero : (!bytes, !f, !z) -> !reals
  %b = convir.dequantize %w, %half, %zero : (tensor<1x1x1x1xui8>, !f, !z) -> tensor<1x1x1x1xf32>
  %sum = convir.conv2d %a, %b {layout = "NCHW", filter_layout = "OIHW"} : (!reals, tensor<1x1x1x1xf32>) -> !reals
  %relu = convir.relu %sum : (!reals) -> !reals
  %y = convir.quantize %relu, %two, %zero : (!reals, !f, !z) -> !bytes
  return %y : !bytes
}

// A window that holds only padding gives minus infinity, which is no byte's value.
// CHECK-LABEL: @pools
// CHECK:       convir.max_pool %x
// CHECK:       convir.max_pool %a
func.func @pools(%x: !bytes) -> (!reals, tensor<1x1x5x4xf32>) {
  %half = arith.constant dense<0.5> : !f
  %zero = arith.constant dense<3> : !z
  %a = convir.dequantize %x, %half, %zero : (!bytes, !f, !z) -> !reals
  %near = convir.max_pool %a {layout = "NCHW", kernel = array<i64: 2, 2>, padding = "SAME"} : (!reals) -> !reals
  %far = convir.max_pool %a {layout = "NCHW", kernel = array<i64: 1, 1>, padding = #convir.padding<top = 1, bottom = 0, left = 0, right = 0>} : (!reals) -> tensor<1x1x5x4xf32>
  return %near, %far : !reals, tensor<1x1x5x4xf32>
}
