func.func @forward(%x: tensor<1x3x8x8xf32>, %w: tensor<8x3x3x3xf32>, %b: tensor<1x1x1x8xf32>, %mean: tensor<8xf32>, %variance: tensor<8xf32>, %up: tensor<8x4x2x2xf32>, %fc: tensor<12x5xf32>, %bias: tensor<5xf32>) -> (tensor<1x5xf32>, tensor<1x4x4x12xf32>) {
  %0 = "ttir.permute"(%x) <{permutation = array<i64: 0, 2, 3, 1>}> : (tensor<1x3x8x8xf32>) -> tensor<1x8x8x3xf32>
  %1 = "ttir.conv2d"(%0, %w, %b) <{dilation = 1 : i32, groups = 1 : i32, padding = 1 : i32, stride = 2 : i32}> : (tensor<1x8x8x3xf32>, tensor<8x3x3x3xf32>, tensor<1x1x1x8xf32>) -> tensor<1x4x4x8xf32>
  %2 = "ttir.zeros"() <{shape = array<i32: 1, 1, 1, 1>}> : () -> tensor<1x1x1x1xf32>
  %3 = "ttir.broadcast"(%2) <{broadcast_dimensions = array<i64: 1, 4, 4, 8>}> : (tensor<1x1x1x1xf32>) -> tensor<1x4x4x8xf32>
  %4 = "ttir.maximum"(%1, %3) : (tensor<1x4x4x8xf32>, tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  %5 = "ttir.max_pool2d"(%4) <{ceil_mode = false, dilation = 1 : i32, kernel = 2 : i32, padding = 0 : i32, stride = 2 : i32}> : (tensor<1x4x4x8xf32>) -> tensor<1x2x2x8xf32>
  %6 = "ttir.ones"() <{shape = array<i32: 8>}> : () -> tensor<8xf32>
  %7 = "ttir.constant"() <{value = dense<0.0> : tensor<8xf32>}> : () -> tensor<8xf32>
  %8 = "ttir.batch_norm_inference"(%5, %6, %7, %mean, %variance) <{dimension = 3 : i32, epsilon = 9.99999974E-6 : f32}> : (tensor<1x2x2x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<1x2x2x8xf32>
  %9 = "ttir.upsample2d"(%8) <{mode = "bilinear", scale_factor = 2 : si32}> : (tensor<1x2x2x8xf32>) -> tensor<1x4x4x8xf32>
  %10 = "ttir.conv_transpose2d"(%8, %up) <{dilation = 1 : i32, groups = 1 : i32, output_padding = 0 : i32, padding = 0 : i32, stride = 2 : i32}> : (tensor<1x2x2x8xf32>, tensor<8x4x2x2xf32>) -> tensor<1x4x4x4xf32>
  %11 = "ttir.concat"(%9, %10) <{dim = -1 : si32}> : (tensor<1x4x4x8xf32>, tensor<1x4x4x4xf32>) -> tensor<1x4x4x12xf32>
  %12 = "ttir.mean"(%11) <{dim_arg = [1 : i32, 2 : i32], keep_dim = false}> : (tensor<1x4x4x12xf32>) -> tensor<1x12xf32>
  %13 = "ttir.dot_general"(%12, %fc) <{batch_dims_lhs = array<i64>, batch_dims_rhs = array<i64>, contract_dims_lhs = array<i64: 1>, contract_dims_rhs = array<i64: 0>}> : (tensor<1x12xf32>, tensor<12x5xf32>) -> tensor<1x5xf32>
  %14 = "ttir.unsqueeze"(%bias) <{dim = 0 : si32}> : (tensor<5xf32>) -> tensor<1x5xf32>
  %15 = "ttir.add"(%13, %14) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
  %16 = "ttir.gelu"(%15) : (tensor<1x5xf32>) -> tensor<1x5xf32>
  %17 = "ttir.softmax"(%16) <{dimension = 1 : si32}> : (tensor<1x5xf32>) -> tensor<1x5xf32>
  return %17, %11 : tensor<1x5xf32>, tensor<1x4x4x12xf32>
}
