// RUN: convir-opt --channels-last %s | filecheck %s
// RUN: convir check %s | filecheck %s --check-prefix=REPORT
// REPORT: 7 convolutions and 1 pool: 2 partial, 6 ok

!large = tensor<1x2x6x6xf32>
!small = tensor<1x2x3x3xf32>
!w = tensor<2x2x1x1xf32>

// So few channels are read in place. The bias is transposed at once, and the mean needs no transpose.
// CHECK-LABEL: @network
// CHECK-NEXT:  convir.conv %x, %w {{.*}}"NCHW"{{.*}}"NHWC"
// CHECK-NEXT:  arith.constant {{.*}} : tensor<1x1x1x2xf32>
// CHECK-NEXT:  convir.add
// CHECK-NEXT:  convir.max_pool {{.*}}layout = "NHWC"
// CHECK-NEXT:  convir.conv2d {{.*}}layout = "NHWC"
// CHECK-NEXT:  convir.reduce {{.*}}axes = array<i64: 1, 2>
// CHECK-NOT:   convir.transpose
func.func @network(%x: !large, %w: !w) -> tensor<1x2xf32> {
  %bias = arith.constant dense<[[[1.0]], [[4.0]]]> : tensor<2x1x1xf32>
  %stem = convir.conv2d %x, %w {layout = "NCHW", filter_layout = "OIHW"} : (!large, !w) -> !large
  %biased = convir.add %stem, %bias : (!large, tensor<2x1x1xf32>) -> !large
  %small = convir.max_pool %biased {layout = "NCHW", kernel = array<i64: 3, 3>, strides = array<i64: 2, 2>,
           rounding = "ceil"} : (!large) -> !small
  %mixed = convir.conv2d %small, %w {layout = "NCHW", filter_layout = "OIHW"} : (!small, !w) -> !small
  %mean = convir.reduce %mixed {kind = "mean", axes = array<i64: 2, 3>} : (!small) -> tensor<1x2xf32>
  return %mean : tensor<1x2xf32>
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT:  func.return %x
func.func @there_and_back(%x: !small) -> !small {
  %last = convir.transpose %x {permutation = array<i64: 0, 2, 3, 1>} : (!small) -> tensor<1x3x3x2xf32>
  %first = convir.transpose %last {permutation = array<i64: 0, 3, 1, 2>} : (tensor<1x3x3x2xf32>) -> !small
  return %first : !small
}

// Left alone: a lone convolution, and two with an unknown size.
// CHECK-LABEL: @left_alone
// CHECK-NEXT:  %lone = convir.conv2d %x, %w {layout = "NCHW"
// CHECK-NEXT:  %one = convir.conv2d %batch, %w {layout = "NCHW"
// CHECK-NEXT:  %two = convir.conv2d %one, %w {layout = "NCHW"
!batch = tensor<?x2x3x3xf32>
func.func @left_alone(%x: !small, %batch: !batch, %w: !w) -> (!small, !batch) {
  %lone = convir.conv2d %x, %w {layout = "NCHW", filter_layout = "OIHW"} : (!small, !w) -> !small
  %one = convir.conv2d %batch, %w {layout = "NCHW", filter_layout = "OIHW"} : (!batch, !w) -> !batch
  %two = convir.conv2d %one, %w {layout = "NCHW", filter_layout = "OIHW"} : (!batch, !w) -> !batch
  return %lone, %two : !small, !batch
}

// CHECK-LABEL: @channel_shuffle
// CHECK:       %[[FIRST:.*]] = convir.conv2d {{.*}} -> tensor<1x3x3x6xf32>
// CHECK-NEXT:  convir.reshape %[[FIRST]] {{.*}} -> tensor<3x3x2x3xf32>
// CHECK-NEXT:  convir.transpose {{.*}} -> tensor<3x3x3x2xf32>
// CHECK-NEXT:  %[[MIXED:.*]] = convir.reshape {{.*}} -> tensor<1x3x3x6xf32>
// CHECK-NEXT:  convir.conv2d %[[MIXED]], %w {{.*}}"NHWC"
!six = tensor<1x6x3x3xf32>
func.func @channel_shuffle(%x: !six, %w: tensor<6x6x1x1xf32>) -> !six {
  %one = convir.conv2d %x, %w {layout = "NCHW", filter_layout = "OIHW"} : (!six, tensor<6x6x1x1xf32>) -> !six
  %split = convir.reshape %one {shape = array<i64: 2, 3, 9>} : (!six) -> tensor<2x3x9xf32>
  %swapped = convir.transpose %split {permutation = array<i64: 1, 0, 2>} : (tensor<2x3x9xf32>) -> tensor<3x2x9xf32>
  %mixed = convir.reshape %swapped {shape = array<i64: 1, 6, 3, 3>} : (tensor<3x2x9xf32>) -> !six
  %two = convir.conv2d %mixed, %w {layout = "NCHW", filter_layout = "OIHW"} : (!six, tensor<6x6x1x1xf32>) -> !six
  return %two : !six
}
