// A foreign file passes through unchanged, so convir-opt fits into an existing RUN line:
// my-frontend %s | convir-opt --verify-shapes | filecheck %s

// RUN: convir-opt --verify-shapes %s | filecheck %s

func.func @main(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>, %no: none) -> tensor<1x4x9x6xf32> {
  // CHECK: {{^ *}}%y = "onnx.Conv"
  %y = "onnx.Conv"(%x, %w, %no) {pads = [1, 0, 2, 0]}
    : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>, none) -> tensor<1x4x9x6xf32>
  return %y : tensor<1x4x9x6xf32>
}
