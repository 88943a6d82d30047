#dram = #ttnn.buffer_type<dram>
module {
  ttcore.device_module {
    builtin.module {
      ttcore.device @default_device = <workerGrid = #ttcore.grid<8x8, (d0, d1) -> (0, d0, d1)>, meshShape = 1x1, chipIds = [0]>
      func.func @forward_const_eval_0(%w: tensor<8x3x3x3xf32, #dram>, %b: tensor<1x1x1x8xf32, #dram>) -> (tensor<1x1x96x8xf32, #dram>, tensor<1x1x1x8xf32, #dram>) attributes {const_eval} {
        %d = "ttnn.get_device"() <{mesh_shape = #ttnn<mesh_shape 1x1>}> : () -> !ttnn.device
        %0 = "ttnn.from_device"(%w) : (tensor<8x3x3x3xf32, #dram>) -> tensor<8x3x3x3xf32, #dram>
        %1 = "ttnn.prepare_conv2d_weights"(%0, %d) <{batch_size = 1 : i32, dilation = array<i32: 1, 1>, groups = 1 : i32, in_channels = 3 : i32, input_height = 8 : i32, input_width = 8 : i32, kernel_size = array<i32: 3, 3>, out_channels = 8 : i32, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 2, 2>, has_bias = true, weights_format = "OIHW"}> : (tensor<8x3x3x3xf32, #dram>, !ttnn.device) -> tensor<1x1x96x8xf32, #dram>
        %2 = "ttnn.prepare_conv2d_bias"(%b, %d) <{batch_size = 1 : i32, dilation = array<i32: 1, 1>, groups = 1 : i32, in_channels = 3 : i32, input_height = 8 : i32, input_width = 8 : i32, kernel_size = array<i32: 3, 3>, out_channels = 8 : i32, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 2, 2>}> : (tensor<1x1x1x8xf32, #dram>, !ttnn.device) -> tensor<1x1x1x8xf32, #dram>
        "ttnn.deallocate"(%0) <{force = false}> : (tensor<8x3x3x3xf32, #dram>) -> ()
        return %1, %2 : tensor<1x1x96x8xf32, #dram>, tensor<1x1x1x8xf32, #dram>
      }
      func.func @forward(%x: tensor<1x3x8x8xf32, #dram>, %w: tensor<8x3x3x3xf32, #dram>, %b: tensor<1x1x1x8xf32, #dram>, %mean: tensor<8xf32, #dram>, %variance: tensor<8xf32, #dram>, %up: tensor<8x4x2x2xf32, #dram>, %fc: tensor<12x5xf32, #dram>, %bias: tensor<5xf32, #dram>) -> (tensor<1x5xf32, #dram>, tensor<1x4x4x12xf32, #dram>) {
        %0:2 = ttcore.load_cached(@forward_const_eval_0, [%w, %b]) : (tensor<8x3x3x3xf32, #dram>, tensor<1x1x1x8xf32, #dram>) -> (tensor<1x1x96x8xf32, #dram>, tensor<1x1x1x8xf32, #dram>)
        %d = "ttnn.get_device"() <{mesh_shape = #ttnn<mesh_shape 1x1>}> : () -> !ttnn.device
        %1 = "ttnn.to_device"(%x, %d) : (tensor<1x3x8x8xf32, #dram>, !ttnn.device) -> tensor<1x3x8x8xf32, #dram>
        %2 = "ttnn.permute"(%1) <{permutation = array<i64: 0, 2, 3, 1>}> : (tensor<1x3x8x8xf32, #dram>) -> tensor<1x8x8x3xf32, #dram>
        %3 = "ttnn.reshape"(%2) <{shape = [1 : i32, 1 : i32, 64 : i32, 3 : i32]}> : (tensor<1x8x8x3xf32, #dram>) -> tensor<1x1x64x3xf32, #dram>
        %4 = "ttnn.to_memory_config"(%0#0) : (tensor<1x1x96x8xf32, #dram>) -> tensor<1x1x96x8xf32, #dram>
        %5 = "ttnn.conv2d"(%3, %4, %0#1, %d) <{batch_size = 1 : i32, dilation = array<i32: 1, 1>, groups = 1 : i32, in_channels = 3 : i32, input_height = 8 : i32, input_width = 8 : i32, kernel_size = array<i32: 3, 3>, out_channels = 8 : i32, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 2, 2>, conv2d_config = #ttnn.conv2d_config<weights_dtype = f32, activation = <op_type = relu>, deallocate_activation = true>}> : (tensor<1x1x64x3xf32, #dram>, tensor<1x1x96x8xf32, #dram>, tensor<1x1x1x8xf32, #dram>, !ttnn.device) -> tensor<1x1x16x8xf32, #dram>
        "ttnn.deallocate"(%3) <{force = false}> : (tensor<1x1x64x3xf32, #dram>) -> ()
        %6 = "ttnn.max_pool2d"(%5) <{batch_size = 1 : si32, ceil_mode = false, channels = 8 : si32, dilation = array<i32: 1, 1>, input_height = 4 : si32, input_width = 4 : si32, kernel_size = array<i32: 2, 2>, padding = array<i32: 0, 0>, stride = array<i32: 2, 2>}> : (tensor<1x1x16x8xf32, #dram>) -> tensor<1x1x4x8xf32, #dram>
        %7 = "ttnn.permute"(%6) <{permutation = array<i64: 0, 3, 1, 2>}> : (tensor<1x1x4x8xf32, #dram>) -> tensor<1x8x1x4xf32, #dram>
        %8 = "ttnn.reshape"(%mean) <{shape = [1 : i32, 8 : i32, 1 : i32, 1 : i32]}> : (tensor<8xf32, #dram>) -> tensor<1x8x1x1xf32, #dram>
        %9 = "ttnn.reshape"(%variance) <{shape = [1 : i32, 8 : i32, 1 : i32, 1 : i32]}> : (tensor<8xf32, #dram>) -> tensor<1x8x1x1xf32, #dram>
        %10 = "ttnn.batch_norm_inference"(%7, %8, %9) <{epsilon = 9.99999974E-6 : f32, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}> : (tensor<1x8x1x4xf32, #dram>, tensor<1x8x1x1xf32, #dram>, tensor<1x8x1x1xf32, #dram>) -> tensor<1x8x1x4xf32, #dram>
        %11 = "ttnn.permute"(%10) <{permutation = array<i64: 0, 2, 3, 1>}> : (tensor<1x8x1x4xf32, #dram>) -> tensor<1x1x4x8xf32, #dram>
        %12 = "ttnn.reshape"(%11) <{shape = [1 : i32, 2 : i32, 2 : i32, 8 : i32]}> : (tensor<1x1x4x8xf32, #dram>) -> tensor<1x2x2x8xf32, #dram>
        %13 = "ttnn.to_layout"(%12) <{layout = #ttnn.layout<row_major>}> : (tensor<1x2x2x8xf32, #dram>) -> tensor<1x2x2x8xf32, #dram>
        %14 = "ttnn.upsample"(%13) <{mode = "bilinear", scale_factor = 2 : si32}> : (tensor<1x2x2x8xf32, #dram>) -> tensor<1x4x4x8xf32, #dram>
        %15 = "ttnn.prepare_conv_transpose2d_weights"(%up, %d) <{batch_size = 1 : i32, dilation = array<i32: 1, 1>, groups = 1 : i32, in_channels = 8 : i32, input_height = 2 : i32, input_width = 2 : i32, kernel_size = array<i32: 2, 2>, out_channels = 4 : i32, output_padding = array<i32: 0, 0>, padding = array<i32: 0, 0>, stride = array<i32: 2, 2>, has_bias = false, mirror_kernel = true, weights_format = "IOHW"}> : (tensor<8x4x2x2xf32, #dram>, !ttnn.device) -> tensor<1x1x32x4xf32, #dram>
        %16 = "ttnn.conv_transpose2d"(%11, %15, %d) <{batch_size = 1 : i32, dilation = array<i32: 1, 1>, groups = 1 : i32, in_channels = 8 : i32, input_height = 2 : i32, input_width = 2 : i32, kernel_size = array<i32: 2, 2>, out_channels = 4 : i32, output_padding = array<i32: 0, 0>, padding = array<i32: 0, 0>, stride = array<i32: 2, 2>}> : (tensor<1x1x4x8xf32, #dram>, tensor<1x1x32x4xf32, #dram>, !ttnn.device) -> tensor<1x1x16x4xf32, #dram>
        %17 = "ttnn.reshape"(%16) <{shape = [1 : i32, 4 : i32, 4 : i32, 4 : i32]}> : (tensor<1x1x16x4xf32, #dram>) -> tensor<1x4x4x4xf32, #dram>
        %18 = "ttnn.concat"(%14, %17) <{dim = 3 : si32}> : (tensor<1x4x4x8xf32, #dram>, tensor<1x4x4x4xf32, #dram>) -> tensor<1x4x4x12xf32, #dram>
        %19 = "ttnn.mean"(%18) <{dim_arg = [1 : i32, 2 : i32], keep_dim = false}> : (tensor<1x4x4x12xf32, #dram>) -> tensor<1x12xf32, #dram>
        %20 = "ttnn.linear"(%19, %fc, %bias) <{activation = "gelu", transpose_a = false, transpose_b = false}> : (tensor<1x12xf32, #dram>, tensor<12x5xf32, #dram>, tensor<5xf32, #dram>) -> tensor<1x5xf32, #dram>
        %21 = "ttnn.softmax"(%20) <{dimension = 1 : si32, numericStable = true}> : (tensor<1x5xf32, #dram>) -> tensor<1x5xf32, #dram>
        return %21, %18 : tensor<1x5xf32, #dram>, tensor<1x4x4x12xf32, #dram>
      }
    }
  }
}
