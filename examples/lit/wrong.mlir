// RUN: convir-opt --verify-shapes --verify-diagnostics %s

func.func @main(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>, %no: none) -> tensor<1x4x9x6xf32> {
  // expected-error @+1 {{declares 1x4x9x6 but computes 1x4x7x8}}
  %y = "onnx.Conv"(%x, %w, %no) {pads = [1, 2, 0, 0]}
    : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>, none) -> tensor<1x4x9x6xf32>
  return %y : tensor<1x4x9x6xf32>
}
