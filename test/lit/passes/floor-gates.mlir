// RUN: convir-opt --floor-gates %s | filecheck %s

!x = tensor<1x2x8x8xf32>
!w = tensor<2x2x1x1xf32>
!gate = tensor<2x1x1xf32>

// CHECK-LABEL: @silu
// CHECK-NEXT:  %[[X:.*]] = convir.clamp %x {min = -4{{.*}}
// CHECK-NEXT:  %[[S:.*]] = convir.sigmoid %[[X]]
// CHECK-NEXT:  %silu = convir.mul %[[X]], %[[S]]
func.func @silu(%x: !x) -> !x {
  %s = convir.sigmoid %x : (!x) -> !x
  %silu = convir.mul %s, %x : (!x, !x) -> !x
  %w = arith.constant dense<2.0> : !w
  %bias = arith.constant dense<0.5> : tensor<2xf32>
  %y = convir.conv2d %silu, %w, %bias {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w, tensor<2xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @gate
// CHECK:       convir.sigmoid
// CHECK-NEXT:  %[[S:.*]] = convir.select
// CHECK-NEXT:  %gated = convir.mul %data, %[[S]]
func.func @gate(%x: !x) -> !x {
  %data = convir.relu %x : (!x) -> !x
  %mean = convir.reduce %data {kind = "mean", axes = [2, 3], keep_axes} : (!x) -> tensor<1x2x1x1xf32>
  %z = convir.neg %mean : (tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  %s = convir.sigmoid %z : (tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  %gated = convir.mul %data, %s : (!x, tensor<1x2x1x1xf32>) -> !x
  %w = arith.constant dense<2.0> : !w
  %bias = arith.constant dense<0.5> : tensor<2xf32>
  %y = convir.conv2d %gated, %w, %bias {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w, tensor<2xf32>) -> !x
  return %y : !x
}

// Nothing says how large its data can be.
// CHECK-LABEL: @unbounded_gate
// CHECK-NEXT:  %s = convir.sigmoid %z
// CHECK-NEXT:  %gated = convir.mul %x, %s
func.func @unbounded_gate(%x: !x, %z: !gate) -> !x {
  %s = convir.sigmoid %z : (!gate) -> !gate
  %gated = convir.mul %x, %s : (!x, !gate) -> !x
  %w = arith.constant dense<2.0> : !w
  %bias = arith.constant dense<0.5> : tensor<2xf32>
  %y = convir.conv2d %gated, %w, %bias {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w, tensor<2xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @reaches_the_result
// CHECK-NOT:   convir.clamp
func.func @reaches_the_result(%x: !x) -> !x {
  %s = convir.sigmoid %x : (!x) -> !x
  %silu = convir.mul %x, %s : (!x, !x) -> !x
  %w = arith.constant dense<2.0> : !w
  %bias = arith.constant dense<0.5> : tensor<2xf32>
  %y = convir.conv2d %silu, %w, %bias {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w, tensor<2xf32>) -> !x
  %sum = convir.add %y, %silu : (!x, !x) -> !x
  return %sum : !x
}

// A quotient of two tiny values is not tiny.
// CHECK-LABEL: @divided
// CHECK-NOT:   convir.clamp
func.func @divided(%x: !x, %z: !x) -> !x {
  %s = convir.sigmoid %x : (!x) -> !x
  %silu = convir.mul %x, %s : (!x, !x) -> !x
  %share = convir.div %silu, %z : (!x, !x) -> !x
  %w = arith.constant dense<2.0> : !w
  %bias = arith.constant dense<0.5> : tensor<2xf32>
  %y = convir.conv2d %share, %w, %bias {layout = "NCHW", filter_layout = "OIHW"} : (!x, !w, tensor<2xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @filter_without_outputs
// CHECK:       convir.clamp
func.func @filter_without_outputs(%x: tensor<1x2x3xf32>) -> tensor<1x1x3xf32> {
  %s = convir.sigmoid %x : (tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  %silu = convir.mul %x, %s : (tensor<1x2x3xf32>, tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  %w = arith.constant dense<2.0> : tensor<1x2xf32>
  %bias = arith.constant dense<0.5> : tensor<1xf32>
  %y = convir.conv %silu, %w, %bias {layout = "NCW", filter_layout = "WI"} : (tensor<1x2x3xf32>, tensor<1x2xf32>, tensor<1xf32>) -> tensor<1x1x3xf32>
  return %y : tensor<1x1x3xf32>
}

// CHECK-LABEL: @sum_of_unknown_length
// CHECK-NOT:   convir.clamp
func.func @sum_of_unknown_length(%x: tensor<4xf32>, %z: tensor<?xf32>) -> tensor<f32> {
  %s = convir.sigmoid %x : (tensor<4xf32>) -> tensor<4xf32>
  %silu = convir.mul %x, %s : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %all = convir.concat %silu, %z {axis = 0} : (tensor<4xf32>, tensor<?xf32>) -> tensor<?xf32>
  %sum = convir.reduce %all {kind = "sum", axes = [0]} : (tensor<?xf32>) -> tensor<f32>
  %y = convir.sigmoid %sum : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @logit_of_unknown_size
// CHECK-NOT:   convir.select
func.func @logit_of_unknown_size(%x: tensor<2x8xf32>, %z: tensor<?x1xf32>) -> (tensor<2x8xf32>, tensor<2x1xf32>) {
  %data = convir.relu %x : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %mean = convir.reduce %data {kind = "mean", axes = [1], keep_axes} : (tensor<2x8xf32>) -> tensor<2x1xf32>
  %s = convir.sigmoid %z : (tensor<?x1xf32>) -> tensor<2x1xf32>
  %gated = convir.mul %data, %s : (tensor<2x8xf32>, tensor<2x1xf32>) -> tensor<2x8xf32>
  %y = convir.sigmoid %gated : (tensor<2x8xf32>) -> tensor<2x8xf32>
  return %y, %mean : tensor<2x8xf32>, tensor<2x1xf32>
}
