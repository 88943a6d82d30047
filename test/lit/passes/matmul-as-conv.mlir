// RUN: convir-opt --matmul-as-conv %s | filecheck %s

// CHECK-LABEL: @one_matrix
// CHECK-NEXT:  %[[ROWS:.*]] = convir.reshape %x {{.*}} -> tensor<1x1x20x2xf32>
// CHECK-NEXT:  %[[FILTER:.*]] = arith.constant dense<2.500000e-01> : tensor<1x1x2x3xf32>
// CHECK-NEXT:  %[[SUMS:.*]] = convir.conv2d %[[ROWS]], %[[FILTER]] {layout = "NHWC", filter_layout = "HWIO"
// CHECK-NEXT:  %y = convir.reshape %[[SUMS]] {{.*}} -> tensor<4x5x3xf32>
// CHECK-NEXT:  func.return %y
func.func @one_matrix(%x: tensor<4x5x2xf32>) -> tensor<4x5x3xf32> {
  %w = arith.constant dense<0.25> : tensor<2x3xf32>
  %y = convir.matmul %x, %w : (tensor<4x5x2xf32>, tensor<2x3xf32>) -> tensor<4x5x3xf32>
  return %y : tensor<4x5x3xf32>
}

// CHECK-LABEL: @batch
// CHECK:       convir.conv2d {{.*}}groups = 3{{.*}} -> tensor<1x1x8x27xf32>
// CHECK-NOT:   convir.matmul
func.func @batch(%x: tensor<3x8x2xf32>, %w: tensor<3x2x9xf32>) -> tensor<3x8x9xf32> {
  %y = convir.matmul %x, %w : (tensor<3x8x2xf32>, tensor<3x2x9xf32>) -> tensor<3x8x9xf32>
  return %y : tensor<3x8x9xf32>
}

// Of the three batch axes, one joins the rows, one the columns, and one is the groups.
// CHECK-LABEL: @broadcast
// CHECK:       convir.conv2d {{.*}}groups = 3{{.*}} -> tensor<1x1x10x84xf32>
// CHECK-NOT:   convir.matmul
func.func @broadcast(%x: tensor<3x2x5x6xf32>, %w: tensor<4x3x1x6x7xf32>) -> tensor<4x3x2x5x7xf32> {
  %y = convir.matmul %x, %w : (tensor<3x2x5x6xf32>, tensor<4x3x1x6x7xf32>) -> tensor<4x3x2x5x7xf32>
  return %y : tensor<4x3x2x5x7xf32>
}

// Left alone: a batch of small matrices, and an unknown size.
// CHECK-LABEL: @left_alone
// CHECK-NEXT:  %batched = convir.matmul
// CHECK-NEXT:  %unknown = convir.matmul
func.func @left_alone(%x: tensor<4x2x2xf32>, %rows: tensor<?x2xf32>, %w: tensor<2x2xf32>)
    -> (tensor<4x2x2xf32>, tensor<?x2xf32>) {
  %batched = convir.matmul %x, %x : (tensor<4x2x2xf32>, tensor<4x2x2xf32>) -> tensor<4x2x2xf32>
  %unknown = convir.matmul %rows, %w : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %batched, %unknown : tensor<4x2x2xf32>, tensor<?x2xf32>
}

// CHECK-LABEL: @outer_products
// CHECK-NEXT:  convir.matmul
func.func @outer_products(%x: tensor<3x8x1xf32>, %w: tensor<3x1x9xf32>) -> tensor<3x8x9xf32> {
  %y = convir.matmul %x, %w : (tensor<3x8x1xf32>, tensor<3x1x9xf32>) -> tensor<3x8x9xf32>
  return %y : tensor<3x8x9xf32>
}
