// RUN: convir check %s | filecheck %s --check-prefix=REPORT
// RUN: convir-opt --fold-constants --fold-batch-norm --fold-pad --matmul-as-conv --channels-last %s | filecheck %s

// REPORT: 2 convolutions and 1 pool: 3 ok

// CHECK:      convir.transpose %x {permutation = array<i64: 0, 2, 3, 1>}
// CHECK-NOT:  convir.pad %
// CHECK:      convir.conv2d {{.*}}layout = "NHWC"{{.*}}top = 0, bottom = 1, left = 0, right = 1
// CHECK-NEXT: convir.max_pool {{.*}}layout = "NHWC"
// CHECK-NEXT: convir.conv2d {{.*}}layout = "NHWC"
// CHECK-NEXT: convir.reduce {{.*}}axes = array<i64: 1, 2>
// CHECK-NOT:  convir.transpose
// CHECK:      convir.conv2d {{.*}}filter_layout = "HWIO"
// CHECK-NOT:  convir.matmul

!channels = tensor<2x1x1xf32>
!filter = tensor<2x2x1x1xf32>
func.func @main(%x: tensor<1x2x5x5xf32>) -> tensor<1x3xf32> {
  %stored = arith.constant dense<[[[[1]], [[2]]], [[[3]], [[4]]]]> : tensor<2x2x1x1xi8>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %zero = arith.constant dense<1> : tensor<i8>
  %moment = arith.constant dense<[[[1.0]], [[4.0]]]> : !channels
  %classes = arith.constant dense<0.25> : tensor<2x3xf32>
  %w = convir.dequantize %stored, %scale, %zero : (tensor<2x2x1x1xi8>, tensor<f32>, tensor<i8>) -> !filter
  %padded = convir.pad %x {high = array<i64: 0, 0, 1, 1>} : (tensor<1x2x5x5xf32>) -> tensor<1x2x6x6xf32>
  %stem = convir.conv2d %padded, %w {layout = "NCHW", filter_layout = "OIHW"}
        : (tensor<1x2x6x6xf32>, !filter) -> tensor<1x2x6x6xf32>
  %normal = convir.batch_norm %stem, %moment, %moment, %moment, %moment {epsilon = 0.0}
          : (tensor<1x2x6x6xf32>, !channels, !channels, !channels, !channels) -> tensor<1x2x6x6xf32>
  %small = "convir.max_pool"(%normal) {layout = "NCHW", kernel = array<i64: 3, 3>, strides = array<i64: 2, 2>, rounding = "ceil"}
         : (tensor<1x2x6x6xf32>) -> tensor<1x2x3x3xf32>
  %mixed = convir.conv2d %small, %w {layout = "NCHW", filter_layout = "OIHW"}
         : (tensor<1x2x3x3xf32>, !filter) -> tensor<1x2x3x3xf32>
  %mean = convir.reduce %mixed {kind = "mean", axes = array<i64: 2, 3>} : (tensor<1x2x3x3xf32>) -> tensor<1x2xf32>
  %y = convir.matmul %mean, %classes : (tensor<1x2xf32>, tensor<2x3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}
