// The producer wrote the padding as top, bottom, left, right.
// convir check --ops ops.toml faulty.mlir
func.func @main(%image: tensor<1x32x32x3xf32>, %filter: tensor<5x3x3x8xf32>) -> tensor<1x32x32x8xf32> {
  %features = "acme.conv2d"(%image, %filter) {step = 1, border = array<i64: 2, 2, 1, 1>}
    : (tensor<1x32x32x3xf32>, tensor<5x3x3x8xf32>) -> tensor<1x32x32x8xf32>
  return %features : tensor<1x32x32x8xf32>
}
