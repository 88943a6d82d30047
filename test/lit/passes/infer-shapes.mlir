// RUN: convir-opt --infer-shapes --verify-shapes --split-input-file --verify-diagnostics %s | filecheck %s

// A repair reaches the users, the signature and the caller.
// CHECK:      @main({{.*}}) -> tensor<1x4x4x2xi8>
// CHECK-NEXT:   func.call @layer{{.*}} -> tensor<1x4x4x2xf32>
// CHECK:      @layer({{.*}}) -> tensor<1x4x4x2xf32>
// CHECK-NEXT:   convir.conv2d {{.*}} -> tensor<1x4x4x2xf32>
// CHECK-NEXT:   convir.relu %y : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
func.func @main(%x: tensor<1x8x8x1xf32>, %w: tensor<2x1x3x3xf32>) -> tensor<1x3x4x2xi8> {
  %y = func.call @layer(%x, %w) : (tensor<1x8x8x1xf32>, tensor<2x1x3x3xf32>) -> tensor<1x3x4x2xf32>
  %z = convir.cast %y : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xi8>
  return %z : tensor<1x3x4x2xi8>
}
func.func private @layer(%x: tensor<1x8x8x1xf32>, %w: tensor<2x1x3x3xf32>) -> tensor<1x3x4x2xf32> {
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", strides = array<i64: 2, 2>,
       padding = "SAME"} : (tensor<1x8x8x1xf32>, tensor<2x1x3x3xf32>) -> tensor<1x3x4x2xf32>
  %z = convir.relu %y : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %z : tensor<1x3x4x2xf32>
}

// -----

// A size that fits stays; a wrong or unknown one becomes the usual one; the batch stays unknown.
// CHECK: @transposed({{.*}}) -> (tensor<?x7x10x1xf32>, tensor<?x9x11x1xf32>)
func.func @transposed(%x: tensor<?x4x5x1xf32>, %w: tensor<1x1x3x3xf32>) -> (tensor<?x7x6x1xf32>, tensor<?x?x?x?xf32>) {
  %same = convir.conv2d_transpose %x, %w {layout = "NHWC", filter_layout = "IOHW", padding = "SAME",
          strides = array<i64: 2, 2>} : (tensor<?x4x5x1xf32>, tensor<1x1x3x3xf32>) -> tensor<?x7x6x1xf32>
  %valid = convir.conv2d_transpose %x, %w {layout = "NHWC", filter_layout = "IOHW", padding = "VALID",
           strides = array<i64: 2, 2>} : (tensor<?x4x5x1xf32>, tensor<1x1x3x3xf32>) -> tensor<?x?x?x?xf32>
  return %same, %valid : tensor<?x7x6x1xf32>, tensor<?x?x?x?xf32>
}

// -----

// Only some of the spellings of a type were edited.
// CHECK: @half_edited({{.*}}) -> tensor<4xf32>
func.func @half_edited(%x: tensor<4xf32>) -> tensor<5xf32> {
  %y = convir.relu %x : (tensor<4xf32>) -> tensor<3xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @beyond_repair(%x: tensor<1x8x8x3xf32>, %w: tensor<2x1x3x3xf32>) {
  // expected-error @+1 {{has 3 input channels, but its filter takes 1}}
  %y = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW"}
     : (tensor<1x8x8x3xf32>, tensor<2x1x3x3xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @stranger(%x: tensor<4xf32>) {
  %y = convir.relu %x : (tensor<4xf32>) -> tensor<3xf32>
  // expected-error @+1 {{cannot retype an operand of 'acme.sink' to 4}}
  "acme.sink"(%y) : (tensor<3xf32>) -> ()
  return
}
