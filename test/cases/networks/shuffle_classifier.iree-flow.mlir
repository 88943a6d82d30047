module attributes {stream.affinity.default = #hal.device.affinity<@__device_0>} {
  util.global private @__device_0 = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "generic", cpu_features = "", data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", iree.encoding.resolver = #iree_cpu.cpu_encoding_resolver<>, max_stack_allocation_size = 32768 : i64, native_vector_size = 16 : i64, target_triple = "x86_64-unknown-unknown-eabi-elf"}>]> : !hal.device
  flow.executable private @main_graph$async_dispatch_0 {
    flow.executable.export public @main_graph$async_dispatch_0_slow_memcpy workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_0_slow_memcpy(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x16x16xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x3x18x18xf32>>, %arg2: index) {
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x16x16xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x3x18x18xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 3, 16, 16], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x16x16xf32>>{%0} -> tensor<?x3x16x16xf32>
        iree_tensor_ext.dispatch.tensor.store %3, %2, offsets = [0, 0, 1, 1], sizes = [%0, 3, 16, 16], strides = [1, 1, 1, 1] : tensor<?x3x16x16xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x3x18x18xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_1 {
    flow.executable.export public @main_graph$async_dispatch_1_conv_Dx8x8x8x3x3x3_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_1_conv_Dx8x8x8x3x3x3_f32(%arg0: index, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x18x18xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x3x3x3xf32>>, %arg3: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x10x10xf32>>) {
        %cst = arith.constant dense<[0.731842875, 0.1022828, 0.0657455623, -0.382901967, -0.78332436, 0.847299993, -0.198905751, 1.31103683]> : tensor<8xf32>
        %cst_0 = arith.constant 6.000000e+00 : f32
        %cst_1 = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg0, 0 : index
        %1 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x18x18xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x10x10xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 3, 18, 18], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x3x18x18xf32>>{%0} -> tensor<?x3x18x18xf32>
        %4 = iree_tensor_ext.dispatch.tensor.load %arg2, offsets = [0, 0, 0, 0], sizes = [8, 3, 3, 3], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x3x3x3xf32>> -> tensor<8x3x3x3xf32>
        %5 = tensor.empty(%0) : tensor<?x8x8x8xf32>
        %6 = linalg.fill ins(%cst_1 : f32) outs(%5 : tensor<?x8x8x8xf32>) -> tensor<?x8x8x8xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 * 2 + d5, d3 * 2 + d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%3, %4 : tensor<?x3x18x18xf32>, tensor<8x3x3x3xf32>) outs(%6 : tensor<?x8x8x8xf32>) attrs =  {linalg.memoized_indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 * 2 + d5, d3 * 2 + d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>]} {
        ^bb0(%in: f32, %in_2: f32, %out: f32):
          %9 = arith.mulf %in, %in_2 : f32
          %10 = arith.addf %out, %9 : f32
          linalg.yield %10 : f32
        } -> tensor<?x8x8x8xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d1)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %cst : tensor<?x8x8x8xf32>, tensor<8xf32>) outs(%5 : tensor<?x8x8x8xf32>) {
        ^bb0(%in: f32, %in_2: f32, %out: f32):
          %9 = arith.addf %in, %in_2 : f32
          %10 = arith.cmpf ult, %9, %cst_1 : f32
          %11 = arith.select %10, %cst_1, %9 : f32
          %12 = arith.cmpf ugt, %11, %cst_0 : f32
          %13 = arith.select %12, %cst_0, %11 : f32
          linalg.yield %13 : f32
        } -> tensor<?x8x8x8xf32>
        iree_tensor_ext.dispatch.tensor.store %8, %2, offsets = [0, 0, 1, 1], sizes = [%0, 8, 8, 8], strides = [1, 1, 1, 1] : tensor<?x8x8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x10x10xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_2 {
    flow.executable.export public @main_graph$async_dispatch_2_conv_Dx8x4x4x3x3_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_2_conv_Dx8x4x4x3x3_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x10x10xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x4x4xf32>>) {
        %cst = arith.constant 0xFF800000 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x10x10xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x4x4xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 8, 10, 10], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x10x10xf32>>{%0} -> tensor<?x8x10x10xf32>
        %4 = tensor.empty(%0) : tensor<?x8x4x4xf32>
        %5 = tensor.empty() : tensor<3x3xf32>
        %6 = linalg.fill ins(%cst : f32) outs(%4 : tensor<?x8x4x4xf32>) -> tensor<?x8x4x4xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 * 2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%3, %5 : tensor<?x8x10x10xf32>, tensor<3x3xf32>) outs(%6 : tensor<?x8x4x4xf32>) attrs =  {linalg.memoized_indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 * 2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>]} {
        ^bb0(%in: f32, %in_0: f32, %out: f32):
          %8 = arith.maximumf %out, %in : f32
          linalg.yield %8 : f32
        } -> tensor<?x8x4x4xf32>
        iree_tensor_ext.dispatch.tensor.store %7, %2, offsets = [0, 0, 0, 0], sizes = [%0, 8, 4, 4], strides = [1, 1, 1, 1] : tensor<?x8x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x4x4xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_3 {
    flow.executable.export public @main_graph$async_dispatch_3_slow_memcpy workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_3_slow_memcpy(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>, %arg2: index) {
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 8, 4, 4], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>{%0} -> tensor<?x8x4x4xf32>
        iree_tensor_ext.dispatch.tensor.store %3, %2, offsets = [0, 0, 1, 1], sizes = [%0, 8, 4, 4], strides = [1, 1, 1, 1] : tensor<?x8x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_4 {
    flow.executable.export public @main_graph$async_dispatch_4_conv_Dx2x4x4x4x4x3x3_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_4_conv_Dx2x4x4x4x4x3x3_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x2x4x6x6xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x4x4x3x3xf32>>, %arg2: index, %arg3: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x2x4x4xf32>>) {
        %cst = arith.constant 6.000000e+00 : f32
        %cst_0 = arith.constant 0.000000e+00 : f32
        %cst_1 = arith.constant 3.000000e+00 : f32
        %cst_2 = arith.constant dense<[[-0.162269101, -0.0983933657, -0.0568167195, 0.0838693976], [-0.107855618, 0.157153279, -0.0371215567, -0.0299269967]]> : tensor<2x4xf32>
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x2x4x6x6xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x2x4x4xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0, 0], sizes = [%0, 2, 4, 6, 6], strides = [1, 1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x2x4x6x6xf32>>{%0} -> tensor<?x2x4x6x6xf32>
        %4 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0, 0, 0, 0], sizes = [2, 4, 4, 3, 3], strides = [1, 1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x4x4x3x3xf32>> -> tensor<2x4x4x3x3xf32>
        %5 = tensor.empty(%0) : tensor<?x4x2x4x4xf32>
        %6 = tensor.empty(%0) : tensor<?x2x4x4x4xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%cst_2 : tensor<2x4xf32>) outs(%6 : tensor<?x2x4x4x4xf32>) {
        ^bb0(%in: f32, %out: f32):
          linalg.yield %in : f32
        } -> tensor<?x2x4x4x4xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 + d6, d4 + d7)>, affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d1, d2, d5, d6, d7)>, affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%3, %4 : tensor<?x2x4x6x6xf32>, tensor<2x4x4x3x3xf32>) outs(%7 : tensor<?x2x4x4x4xf32>) attrs =  {linalg.memoized_indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 + d6, d4 + d7)>, affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d1, d2, d5, d6, d7)>, affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>]} {
        ^bb0(%in: f32, %in_3: f32, %out: f32):
          %10 = arith.mulf %in, %in_3 : f32
          %11 = arith.addf %out, %10 : f32
          linalg.yield %11 : f32
        } -> tensor<?x2x4x4x4xf32>
        %9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d2, d1, d3, d4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<?x2x4x4x4xf32>) outs(%5 : tensor<?x4x2x4x4xf32>) {
        ^bb0(%in: f32, %out: f32):
          %10 = arith.addf %in, %cst_1 : f32
          %11 = arith.cmpf ugt, %10, %cst_0 : f32
          %12 = arith.select %11, %10, %cst_0 : f32
          %13 = arith.cmpf olt, %12, %cst : f32
          %14 = arith.select %13, %12, %cst : f32
          %15 = arith.divf %14, %cst : f32
          %16 = arith.mulf %15, %in : f32
          linalg.yield %16 : f32
        } -> tensor<?x4x2x4x4xf32>
        iree_tensor_ext.dispatch.tensor.store %9, %2, offsets = [0, 0, 0, 0, 0], sizes = [%0, 4, 2, 4, 4], strides = [1, 1, 1, 1, 1] : tensor<?x4x2x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x2x4x4xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_6 {
    flow.executable.export public @main_graph$async_dispatch_6_conv_Dx4x4x8x3x3_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_6_conv_Dx4x4x8x3x3_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x3x3xf32>>, %arg2: index, %arg3: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x4x8xf32>>) {
        %cst = arith.constant dense<[-0.197371125, 0.0478221588, 0.106397152, 0.0236012936, -0.216116592, 0.318776131, -0.193833157, 0.274166882]> : tensor<8xf32>
        %cst_0 = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x4x8xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 8, 6, 6], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>{%0} -> tensor<?x8x6x6xf32>
        %4 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0, 0], sizes = [8, 3, 3], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x3x3xf32>> -> tensor<8x3x3xf32>
        %5 = tensor.empty(%0) : tensor<?x4x4x8xf32>
        %6 = tensor.empty(%0) : tensor<?x8x4x4xf32>
        %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<?x8x4x4xf32>) -> tensor<?x8x4x4xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%3, %4 : tensor<?x8x6x6xf32>, tensor<8x3x3xf32>) outs(%7 : tensor<?x8x4x4xf32>) attrs =  {linalg.memoized_indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>]} {
        ^bb0(%in: f32, %in_1: f32, %out: f32):
          %10 = arith.mulf %in, %in_1 : f32
          %11 = arith.addf %out, %10 : f32
          linalg.yield %11 : f32
        } -> tensor<?x8x4x4xf32>
        %9 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d1)>, affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %cst : tensor<?x8x4x4xf32>, tensor<8xf32>) outs(%5 : tensor<?x4x4x8xf32>) {
        ^bb0(%in: f32, %in_1: f32, %out: f32):
          %10 = arith.addf %in, %in_1 : f32
          linalg.yield %10 : f32
        } -> tensor<?x4x4x8xf32>
        iree_tensor_ext.dispatch.tensor.store %9, %2, offsets = [0, 0, 0, 0], sizes = [%0, 4, 4, 8], strides = [1, 1, 1, 1] : tensor<?x4x4x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x4x4x8xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_7 {
    flow.executable.export public @main_graph$async_dispatch_7_reduction_Dx8_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_7_reduction_Dx8_f32(%arg0: index, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>) {
        %cst = arith.constant 8.000000e+00 : f32
        %cst_0 = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg0, 0 : index
        %1 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0} -> tensor<?x8xf32>
        %4 = tensor.empty(%0) : tensor<?xf32>
        %5 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<?xf32>) -> tensor<?xf32>
        %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%3 : tensor<?x8xf32>) outs(%5 : tensor<?xf32>) {
        ^bb0(%in: f32, %out: f32):
          %9 = arith.addf %in, %out : f32
          linalg.yield %9 : f32
        } -> tensor<?xf32>
        %7 = tensor.empty(%0) : tensor<?x8xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%3, %6 : tensor<?x8xf32>, tensor<?xf32>) outs(%7 : tensor<?x8xf32>) {
        ^bb0(%in: f32, %in_1: f32, %out: f32):
          %9 = arith.divf %in_1, %cst : f32
          %10 = arith.subf %in, %9 : f32
          linalg.yield %10 : f32
        } -> tensor<?x8xf32>
        iree_tensor_ext.dispatch.tensor.store %8, %2, offsets = [0, 0], sizes = [%0, 8], strides = [1, 1] : tensor<?x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_8 {
    flow.executable.export public @main_graph$async_dispatch_8_reduction_Dx16x8_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_8_reduction_Dx16x8_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16x8xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x16xf32>>, %arg2: index, %arg3: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x16xf32>>) {
        %cst = arith.constant 5.000000e-01 : f32
        %cst_0 = arith.constant 1.000000e+00 : f32
        %cst_1 = arith.constant 1.41421354 : f32
        %cst_2 = arith.constant 0.000000e+00 : f32
        %cst_3 = arith.constant 9.99999974E-6 : f32
        %cst_4 = arith.constant 8.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16x8xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x16xf32>>{%0}
        %3 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x16xf32>>{%0}
        %4 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0], sizes = [%0, 16, 8], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16x8xf32>>{%0} -> tensor<?x16x8xf32>
        %5 = iree_tensor_ext.dispatch.tensor.load %2, offsets = [0, 0, 0], sizes = [%0, 8, 16], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x16xf32>>{%0} -> tensor<?x8x16xf32>
        %6 = tensor.empty(%0) : tensor<?x16xf32>
        %7 = linalg.fill ins(%cst_2 : f32) outs(%6 : tensor<?x16xf32>) -> tensor<?x16xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%4 : tensor<?x16x8xf32>) outs(%7 : tensor<?x16xf32>) {
        ^bb0(%in: f32, %out: f32):
          %11 = arith.mulf %in, %in : f32
          %12 = arith.addf %11, %out : f32
          linalg.yield %12 : f32
        } -> tensor<?x16xf32>
        %9 = tensor.empty(%0) : tensor<?x8x16xf32>
        %10 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4, %8, %5 : tensor<?x16x8xf32>, tensor<?x16xf32>, tensor<?x8x16xf32>) outs(%9 : tensor<?x8x16xf32>) {
        ^bb0(%in: f32, %in_5: f32, %in_6: f32, %out: f32):
          %11 = arith.divf %in_5, %cst_4 : f32
          %12 = arith.addf %11, %cst_3 : f32
          %13 = math.rsqrt %12 : f32
          %14 = arith.mulf %in, %13 : f32
          %15 = arith.addf %14, %cst_2 : f32
          %16 = arith.divf %15, %cst_1 : f32
          %17 = math.erf %16 : f32
          %18 = arith.addf %17, %cst_0 : f32
          %19 = arith.mulf %15, %18 : f32
          %20 = arith.mulf %19, %cst : f32
          %21 = arith.addf %20, %in_6 : f32
          linalg.yield %21 : f32
        } -> tensor<?x8x16xf32>
        iree_tensor_ext.dispatch.tensor.store %10, %3, offsets = [0, 0, 0], sizes = [%0, 8, 16], strides = [1, 1, 1] : tensor<?x8x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x16xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_9 {
    flow.executable.export public @main_graph$async_dispatch_9_reduction_Dx16_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_9_reduction_Dx16_f32(%arg0: index, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>) {
        %cst = arith.constant 1.600000e+01 : f32
        %cst_0 = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg0, 0 : index
        %1 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x16xf32>>{%0} -> tensor<?x16xf32>
        %4 = tensor.empty(%0) : tensor<?xf32>
        %5 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<?xf32>) -> tensor<?xf32>
        %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%3 : tensor<?x16xf32>) outs(%5 : tensor<?xf32>) {
        ^bb0(%in: f32, %out: f32):
          %8 = arith.addf %in, %out : f32
          linalg.yield %8 : f32
        } -> tensor<?xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%6 : tensor<?xf32>) outs(%4 : tensor<?xf32>) {
        ^bb0(%in: f32, %out: f32):
          %8 = arith.divf %in, %cst : f32
          linalg.yield %8 : f32
        } -> tensor<?xf32>
        iree_tensor_ext.dispatch.tensor.store %7, %2, offsets = [0], sizes = [%0], strides = [1] : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_10 {
    flow.executable.export public @main_graph$async_dispatch_10_matmul_like_Dx8x8_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_10_matmul_like_Dx8x8_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>) {
        %cst = arith.constant 0.000000e+00 : f32
        %cst_0 = arith.constant dense<[[-0.281254649, -0.0850467309, 0.192322016, -0.144455075, 0.297000021, -0.24330005, -0.296904057, -0.159423992], [0.0571520515, 0.32553634, -0.168786705, 0.126440674, -0.0886383206, -0.076672405, 2.599690e-01, -0.273998886], [0.037552081, 0.332484841, -0.0485825464, 0.274512321, -0.108879171, 0.284597099, -0.342002928, -0.050955411], [-0.0621003881, 0.114581347, 0.138708696, 0.271464258, -5.267450e-02, -0.0140201915, 0.24211733, -0.0956620499], [0.309936792, -0.23540014, -0.0382579565, -0.0189896841, 0.157759026, 0.241716012, -0.0560395457, -0.292912126], [0.175182953, 0.10575904, 0.142022148, -0.218095645, 0.227545395, 0.334869862, 0.0306783114, -3.302360e-01], [0.248190895, -0.262142599, 0.0812720581, 5.137760e-02, -0.165475905, 0.12310572, -0.316229701, 0.0805251374], [-0.224135503, -0.0382310264, 0.0454771668, 0.30120784, -0.168687493, 0.226499051, -0.0449132398, -0.167912319]]> : tensor<8x8xf32>
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0} -> tensor<?x8xf32>
        %4 = tensor.empty(%0) : tensor<?x8xf32>
        %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<?x8xf32>) -> tensor<?x8xf32>
        %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3, %cst_0 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%5 : tensor<?x8xf32>) {
        ^bb0(%in: f32, %in_1: f32, %out: f32):
          %7 = arith.mulf %in, %in_1 : f32
          %8 = arith.addf %out, %7 : f32
          linalg.yield %8 : f32
        } -> tensor<?x8xf32>
        iree_tensor_ext.dispatch.tensor.store %6, %2, offsets = [0, 0], sizes = [%0, 8], strides = [1, 1] : tensor<?x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_11 {
    flow.executable.export public @main_graph$async_dispatch_11_elementwise_Dx8x4x4_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_11_elementwise_Dx8x4x4_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>, %arg2: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>, %arg3: index) {
        %cst = arith.constant dense<[-0.307874173, -0.324391723, 0.345284015, -0.0881760492, 0.017659571, 0.0958526805, 0.240321621, 0.301748663]> : tensor<8xf32>
        %cst_0 = arith.constant 1.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg3, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg1 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0}
        %3 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>{%0}
        %4 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 8, 4, 4], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x4x4xf32>>{%0} -> tensor<?x8x4x4xf32>
        %5 = iree_tensor_ext.dispatch.tensor.load %2, offsets = [0, 0], sizes = [%0, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8xf32>>{%0} -> tensor<?x8xf32>
        %6 = tensor.empty(%0) : tensor<?x8x4x4xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1)>, affine_map<(d0, d1, d2, d3) -> (d1)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4, %5, %cst : tensor<?x8x4x4xf32>, tensor<?x8xf32>, tensor<8xf32>) outs(%6 : tensor<?x8x4x4xf32>) {
        ^bb0(%in: f32, %in_1: f32, %in_2: f32, %out: f32):
          %8 = arith.addf %in_1, %in_2 : f32
          %9 = arith.negf %8 : f32
          %10 = math.exp %9 : f32
          %11 = arith.addf %10, %cst_0 : f32
          %12 = arith.divf %cst_0, %11 : f32
          %13 = arith.mulf %in, %12 : f32
          linalg.yield %13 : f32
        } -> tensor<?x8x4x4xf32>
        iree_tensor_ext.dispatch.tensor.store %7, %3, offsets = [0, 0, 1, 1], sizes = [%0, 8, 4, 4], strides = [1, 1, 1, 1] : tensor<?x8x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x8x6x6xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_12 {
    flow.executable.export public @main_graph$async_dispatch_12_conv_Dx8x2x2x3x3_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_12_conv_Dx8x2x2x3x3_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x2x2xf32>>) {
        %c0_i64 = arith.constant 0 : i64
        %c4_i64 = arith.constant 4 : i64
        %c5_i64 = arith.constant 5 : i64
        %c1_i64 = arith.constant 1 : i64
        %c2_i64 = arith.constant 2 : i64
        %cst = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x2x2xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0, 0, 0], sizes = [%0, 8, 6, 6], strides = [1, 1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x8x6x6xf32>>{%0} -> tensor<?x8x6x6xf32>
        %4 = tensor.empty(%0) : tensor<?x8x2x2xf32>
        %5 = tensor.empty() : tensor<3x3xf32>
        %6 = linalg.fill ins(%cst : f32) outs(%4 : tensor<?x8x2x2xf32>) -> tensor<?x8x2x2xf32>
        %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 * 2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%3, %5 : tensor<?x8x6x6xf32>, tensor<3x3xf32>) outs(%6 : tensor<?x8x2x2xf32>) attrs =  {linalg.memoized_indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 * 2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>]} {
        ^bb0(%in: f32, %in_0: f32, %out: f32):
          %9 = arith.addf %out, %in : f32
          linalg.yield %9 : f32
        } -> tensor<?x8x2x2xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7 : tensor<?x8x2x2xf32>) outs(%4 : tensor<?x8x2x2xf32>) {
        ^bb0(%in: f32, %out: f32):
          %9 = linalg.index 2 : index
          %10 = arith.index_cast %9 : index to i64
          %11 = arith.muli %10, %c2_i64 : i64
          %12 = arith.subi %11, %c1_i64 : i64
          %13 = arith.addi %11, %c2_i64 : i64
          %14 = arith.minsi %13, %c5_i64 : i64
          %15 = arith.minsi %14, %c4_i64 : i64
          %16 = arith.subi %c1_i64, %11 : i64
          %17 = arith.maxsi %16, %c0_i64 : i64
          %18 = arith.subi %15, %12 : i64
          %19 = arith.subi %18, %17 : i64
          %20 = arith.maxsi %19, %c0_i64 : i64
          %21 = linalg.index 3 : index
          %22 = arith.index_cast %21 : index to i64
          %23 = arith.muli %22, %c2_i64 : i64
          %24 = arith.subi %23, %c1_i64 : i64
          %25 = arith.addi %23, %c2_i64 : i64
          %26 = arith.minsi %25, %c5_i64 : i64
          %27 = arith.minsi %26, %c4_i64 : i64
          %28 = arith.subi %c1_i64, %23 : i64
          %29 = arith.maxsi %28, %c0_i64 : i64
          %30 = arith.subi %27, %24 : i64
          %31 = arith.subi %30, %29 : i64
          %32 = arith.maxsi %31, %c0_i64 : i64
          %33 = arith.muli %20, %32 : i64
          %34 = arith.sitofp %33 : i64 to f32
          %35 = arith.divf %in, %34 : f32
          linalg.yield %35 : f32
        } -> tensor<?x8x2x2xf32>
        iree_tensor_ext.dispatch.tensor.store %8, %2, offsets = [0, 0, 0, 0], sizes = [%0, 8, 2, 2], strides = [1, 1, 1, 1] : tensor<?x8x2x2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x8x2x2xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_13 {
    flow.executable.export public @main_graph$async_dispatch_13_matmul_Dx5x32_f32 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_13_matmul_Dx5x32_f32(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x32xf32>>, %arg1: !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x32xf32>>, %arg2: index, %arg3: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>) {
        %cst = arith.constant dense<[-0.0708297566, -0.162925467, -0.128633171, 0.165915728, 0.103071615]> : tensor<5xf32>
        %cst_0 = arith.constant 0.000000e+00 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg2, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x32xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg3 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 32], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x32xf32>>{%0} -> tensor<?x32xf32>
        %4 = iree_tensor_ext.dispatch.tensor.load %arg1, offsets = [0, 0], sizes = [5, 32], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<5x32xf32>> -> tensor<5x32xf32>
        %5 = tensor.empty(%0) : tensor<?x5xf32>
        %6 = linalg.fill ins(%cst_0 : f32) outs(%5 : tensor<?x5xf32>) -> tensor<?x5xf32>
        %7 = linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%3, %4 : tensor<?x32xf32>, tensor<5x32xf32>) outs(%6 : tensor<?x5xf32>) -> tensor<?x5xf32>
        %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%7, %cst : tensor<?x5xf32>, tensor<5xf32>) outs(%5 : tensor<?x5xf32>) {
        ^bb0(%in: f32, %in_1: f32, %out: f32):
          %9 = arith.addf %in, %in_1 : f32
          linalg.yield %9 : f32
        } -> tensor<?x5xf32>
        iree_tensor_ext.dispatch.tensor.store %8, %2, offsets = [0, 0], sizes = [%0, 5], strides = [1, 1] : tensor<?x5xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_14 {
    flow.executable.export public @main_graph$async_dispatch_14_softmax_Dx5xf32_dispatch_tensor_store workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_14_softmax_Dx5xf32_dispatch_tensor_store(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>) {
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 5], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>{%0} -> tensor<?x5xf32>
        %4 = tensor.empty(%0) : tensor<?x5xf32>
        %5 = linalg.softmax dimension(1) ins(%3 : tensor<?x5xf32>) outs(%4 : tensor<?x5xf32>) -> tensor<?x5xf32>
        iree_tensor_ext.dispatch.tensor.store %5, %2, offsets = [0, 0], sizes = [%0, 5], strides = [1, 1] : tensor<?x5xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?x5xf32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_15 {
    flow.executable.export public @main_graph$async_dispatch_15_arg_compare_Dx5xf32_dispatch_tensor_store workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_15_arg_compare_Dx5xf32_dispatch_tensor_store(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi32>>) {
        %c0_i32 = arith.constant 0 : i32
        %cst = arith.constant 0xFF800000 : f32
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi32>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0, 0], sizes = [%0, 5], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x5xf32>>{%0} -> tensor<?x5xf32>
        %4 = tensor.empty(%0) : tensor<?xi32>
        %5 = tensor.empty(%0) : tensor<?xf32>
        %6 = linalg.fill ins(%c0_i32 : i32) outs(%4 : tensor<?xi32>) -> tensor<?xi32>
        %7 = linalg.fill ins(%cst : f32) outs(%5 : tensor<?xf32>) -> tensor<?xf32>
        %8:2 = iree_linalg_ext.arg_compare dimension(1) ins(%3 : tensor<?x5xf32>) outs(%7, %6 : tensor<?xf32>, tensor<?xi32>) {
        ^bb0(%arg3: f32, %arg4: f32):
          %9 = arith.cmpf ogt, %arg3, %arg4 : f32
          iree_linalg_ext.yield %9 : i1
        } -> tensor<?xf32>, tensor<?xi32>
        iree_tensor_ext.dispatch.tensor.store %8#1, %2, offsets = [0], sizes = [%0], strides = [1] : tensor<?xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi32>>{%0}
        return
      }
    }
  }
  flow.executable private @main_graph$async_dispatch_16 {
    flow.executable.export public @main_graph$async_dispatch_16_elementwise_D_i32xi64 workgroups(%arg0: index) -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%arg0)
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @main_graph$async_dispatch_16_elementwise_D_i32xi64(%arg0: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi64>>) {
        %0 = iree_tensor_ext.dispatch.workload.ordinal %arg1, 0 : index
        %1 = flow.dispatch.tie_shape %arg0 : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>{%0}
        %2 = flow.dispatch.tie_shape %arg2 : !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi64>>{%0}
        %3 = iree_tensor_ext.dispatch.tensor.load %1, offsets = [0], sizes = [%0], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xi32>>{%0} -> tensor<?xi32>
        %4 = tensor.empty(%0) : tensor<?xi64>
        %5 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%3 : tensor<?xi32>) outs(%4 : tensor<?xi64>) {
        ^bb0(%in: i32, %out: i64):
          %6 = arith.extsi %in : i32 to i64
          linalg.yield %6 : i64
        } -> tensor<?xi64>
        iree_tensor_ext.dispatch.tensor.store %5, %2, offsets = [0], sizes = [%0], strides = [1] : tensor<?xi64> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi64>>{%0}
        return
      }
    }
  }
  util.global private @__constant_tensor_5x32xf32 <inlining_policy = #util.inline.never> {stream.affinity.default = #hal.device.affinity<@__device_0>} = dense<"0x4ECF123E3A1D06BECB04E8BC5E3BD6BDF7D9CEBD9AC12B3DD7E9293EEB0311BE801BDB3D7BB4BBBD19080DBD19B00F3EC9C323BDE1DC833CAA13FDBD4F171A3EE533BBBC546504BE6F04543D38B500BEE2A30FBED570303C20850F3EFEE64CBD4D66AA3DC38D1B3E4820F03D50E9BDBD1BBF9EBC2FDB63BDD28F11BE502D99388E34083EF982183E251D873C6374243D00BC9CBD1DA4083EBAA596BDBD7DFBBDA301DF3C2D00D93D9C3423BEB6A2233E8F3C823D1FA6FDBDC0F81BBD7A0C1D3E62E20ABE9DA153BDAC7B6D3D9D961EBE0D78C63D5875BC3DD389E03D14D1E6BDA24B343E439AD6BD0CB8343EF7B82DBE654821BEE15CDE3DD459973C0A16273C617BC8BDC8DD97BD0EB653BD4A5730BE7584163C3D0F003DFAEE1CB998D3693DA8C22B3E4785403D498884BDEEFE94BD65A2E7BDD6F8FABD9F39E9BC7A1000BDB30EA13DA8BF9ABD2D4F103E0D09FEBDAEB5033ACEB8223EC000343E20B7D1BDA9FA003D580FAB3C10BEA9BD3D2A7ABD861E443DC4BFFBBD73F0EE3CBFA99C3D2BAB8EBDB35C163E7E9B3EBCF442A43DBD43333ED9535DBD19BCC43D761B4FBD4989D3BCA16BF5BCDFF28FBA4BC488BDD9B6293DA344DA3B1C7EE53D9F8E12BDA038913CC5AC86BD679817BE5481923D8A4DB93C98FD90BD6BD074BD975C3D3DE8EC02BD6395EC3D570E243C5AC1883D28BD9D3D09AA31BD34A49C3D8794053E8E48053C61B20D3D6B7AD23BEEA9FA3DDDD998BDE772C0BD78C29D3D2F8B1DBE65BD393B947FA6BD2AF5EE3D3C8928BE0D84DB3DBB17333E8982123DB0F840BCB52F323ED3B79ABD711768BCDD899EBDB4E7C7BCC45E1D3DE36AC13C94C208BD90FD34BE894D143CB696ABBB0FDBD93CC4B40A3ED7F32F3E8BCAD6BD079934BC"> : tensor<5x32xf32>
  util.global private @__constant_tensor_8x3x3x3xf32 <inlining_policy = #util.inline.never> {stream.affinity.default = #hal.device.affinity<@__device_0>} = dense<"0xEF619BBAB6F5AD3D327305BE23A7EEBD65CC79BD03EB2D3D519A4DBB7C8F003ED13966BC759E2B3D640144BDBEF8FEBCE1E61ABE64C4D6BD5AAD85BDB033C03B6033803DD693C23D5AD8DBBDA2368DBD16926B3DFBA3063EA77905BD47AAF23D8F13D1BC4C41893CC4D0123EDE7BF8BD71A0A8BDE89F07BD6FD250BDF16DE73DBC9EADBD8D9B76BDE922BBBD82DDFABD095C9CBD0A40E63DD70B6F3DC9D2813D9F64E13B8B5389BD1345B53CF718FABD8B8BC1BDBB168ABD7100A93D000D9D3D5B966DBDA6A39ABBB84FAB3DAA24053EB79D543D26BE903C32D8C13D943AAABDF47ED73C1926E0BDDC60C8BD825995BD8BD0823D9589683D5641ABBD3FAF2E3DA6B69E3D85F691BC6D9EB03BF8F9053D765BB33D0FCD0A3E94CBDEBD7EE653BD163F633DCC8AEF3DFF95FB3D3319FF3D0D26E63CC267FBBD92C4543C74DEB4BD02B806BEBAE0263ED1CF0E3E665B3BBE9F9E0C3D811FFDBCC843F7BCF8F3ABBDA974903D967EDEBD15B5893D2DF7BD3DB974063EFC748C3DB5E439BEA1ADF3BD6490BB3DBA3E1D3D348412BE684DD8BD5AB1303E5F1DFD3D26CAA3BD4B163DBD11EB32BE2E0F58BBC6700DBE92E010BE7AFB3FBC69C9023D5A5DB2BDE037013E1B8504BE7998453E663C153EB6A337BEA8CB58BD41381D3C112EFE3C62984E3D88EAAA3D75B5503C8982D4BD1A17CE3DA2E450BE791201BEFF0D5ABD9F27D4BD555D98BDA27C32BE284A39BD5B323A3D34DE0DBE98CF32BC92E31B3E8F0ABFBCDF97CE3BE051A0BCD10C3C3D11B4133EC90A5C3E7885133EAB8B5C3E8F6686BC55AD50BECC40DCBD092C1E3EFBBFC0BAA7ECE6BDFC0232BE326559BE6E0F44BE23793CBD27C9FE3DA12DFB3DC80860BE09E7103E3AC635BE8B7044BD4061BCBDBCF932BD637036BD85C3B9BD55BEB2BDD79281BC3E56AB3A10153CBDBCF61B3D0D53BABD5588DFBB480DB63DE3E028BD1DEFBA3D0CF1153D61D2BABD1FFA823D1D1B3FBC1ED338BD098AA53D6B49A7BD70B5313C685EADBCC3D4933DA125E73C41F1463DAD37123D5220C7BCFB24AEBC9E98AABDBA56DB3D8CB3203EBE7C0A3ECCC40EBEB66E103CC9AD0EBE15D6DEBD25E1EBBDAB568A3DD839F1BD4D4E8DBBCC3B083CCC78023E97FF18BE43F30ABE550DEBBDADAA0D3EF98291BDEAB82A3E0061923D7808CD3CA3DAC0BA0D0B20BDC527CB3C3ADE38BD1409B6BA5199CE3C"> : tensor<8x3x3x3xf32>
  util.global private @__constant_tensor_2x4x4x3x3xf32 <inlining_policy = #util.inline.never> {stream.affinity.default = #hal.device.affinity<@__device_0>} = dense<"0x2C5C21BE207D133DE08CBFBD8B2918BE52A7153E6BAADDBD8B529BBC6094433D2BFDAD3B4EADE5BD1EF409BE1009083E4054DE3CDA960D3E8BDB64BD4B15493D101C1CBD2BDFF2BB18E3CFBDE6E0663D00D6573DAB5161BB808819BD7668D2BD1B0CEC3DC618FEBD1ED58B3D908C65BDB3AEA4BD8046F53CD84EB1BD2B4A1D3D0B10063DB86FFDBD7653E33C4362913D3E1C873DCBDDABBC12E90BBEC078D2BC6B186D3DE61679BD4E90813DB350E33D4E3AB2BD566FD73A18248D3D1606563CC018643CA07BAA3C522B06BE2B99563CF05CEC3D43CA193E769EC83D76F5B63C53689F3D3E0DA6BDF36D0DBE87C212BE3C422A3EBEACD83DEEF0EBBD4E8B853DC7E1003ED7992A3EE63A153E8339043EF6811CBD80936FBD2C200C3EB846BF3D4068CDBDAA6E193E0BEBA43DAB12BA3D8EF0D5BD60DB433D3B516FBDFE59053ECBADF5BCA6E2843D5683F23CFB39913D2BFD67BDA36CA63D5369EEBD062F1A3D80F1E6BD7C5E28BE0B0E09BE7ABC063E6BACB83D461F203E86B9083EC06918BEBEEFE8BD369DDCBC43ACDDBD4B05ED3D7C0601BE7B89A6BD2EE124BE5ECAC1BD975E0C3E2CBC0B3EDB56F43DC2C6033E27C1173E40CE2EBDF82F963D580D183EC6D6613D879C2A3E7609B13D7630D43D90ED6EBDF8C7A33DC0E29C3C5B0823BDB869C0BD1E87BFBD225303BEBE25E53D1EAAF23D6B649BBC5B86C5BDC2E8033E6647DA3D40FB4A3CD027A1BDD0D91C3EC8958B3D928F01BE9757233E8C99013E66D378BDD0E1BF3D1EF1C1BDA0F7D5BCCCE9103E56A8E13BAB65F1BD702B64BD7B4E39BDC0B403BDCBA9823C6CD61D3E6B33123CBBC0D2BD56F50B3C3BAAA33DA850A93D96FA1BBEEB50F4BCF6A8FDBD5BA491BDD6F5753D2064F2BDFBC37D3DAFDB103E9619333C967EE3BDD69674BDE611153D2F1A02BEF393A93D6EF11ABE8C0F24BE80D425BEF07C0ABD1686E53D4C8821BE1FDB0D3E888A88BD36F1473D800DF93BB6E419BEF0890D3EE8C9B73D56A4293E1E72AC3DB64DE1BD866F0E3E16C2123CABDDA13D73D808BE605A44BDE39227BE60F284BDC045133D3E0006BE169C593DE63AB73D2034BE3C6661E4BD3C5204BE309D52BDC0D4953D5258283ECE46C43DCBBF99BCAB5A6F3D4B6F27BE42C411BED3449F3D1E56C1BDC836A43D4BF5F0BDEE10A9BD86930CBE231FB23DEB1E8BBC6358033EE03DD33DD0DFBC3D809DAF3BC61053BDF06E14BD2074B53CC333A93D7B22EFBD9C3C0F3EEB7394BC67020FBE5BAEB8BD4702173E4E141C3EC7151EBEE8BDF03DF60FAB3DA00ACA3D6E79103E33F6B7BDD091573D58AF8B3D36B949BDE074643D906944BD8008D33DB6683DBDC67E7EBD56DC2B3D3623723D0BC4A6BDEB62713C9BD0C53DA0D887BC36C24F3D7BA624BD40466F3D8842F7BDBEB6C8BDF041ADBD33D81C3EDBB137BD5695EEB9DE5FA5BDF65F2A3E5FAF263EEBB600BEB65A0ABE385D01BE56B552BAB0032EBD136BDFBD80DA74BD10FA003DF057B2BD5B44173DDB8B1CBDCB65A5BDB693BB3C03550C3EB6C4E6BD0098FD3BD6BE7BBDEE79273E1AEC21BE8C9C23BE202C283E4BF5D7BD16E2023D56AC6BBCFBCE0FBDDB7818BDA6E5D83D8084023C"> : tensor<2x4x4x3x3xf32>
  util.global private @__constant_tensor_8x3x3xf32 <inlining_policy = #util.inline.never> {stream.affinity.default = #hal.device.affinity<@__device_0>} = dense<[[[2.611860e-01, 0.167535901, 0.282706797], [0.192814797, -0.101117969, -0.221157476], [-0.0248010159, 0.275879204, -0.111873269]], [[-0.309123337, 0.136642814, 0.324490488], [-0.0948944091, -0.276007861, -0.302353233], [0.0835331305, -0.0252399053, -0.16832909]], [[0.0673772916, 0.126586288, 0.26510632], [0.258794069, -0.0498945713, -0.293922395], [-0.301207721, 0.311229885, 0.147351742]], [[0.14530246, -0.288407028, 0.308671921], [0.315781057, 0.300953448, -2.811950e-01], [-0.125774473, -0.229254603, 0.315655202]], [[-0.143226668, -0.152184844, 0.174637645], [-0.154197454, -0.16417405, -0.0291571617], [-0.0320398435, -0.259659499, 0.277889371]], [[-0.147040576, 0.118238293, 0.2899279], [0.168105483, 0.0471932888, 0.283619016], [0.0448087454, -0.154218882, 0.315333188]], [[0.078893505, -0.325226963, -0.0948971957], [-0.227055833, 2.922510e-01, -0.0550486259], [-0.30384165, -0.0209544506, 0.209337637]], [[0.0866001471, 0.105401479, 0.0309577398], [0.124272905, -0.0812173337, -0.132600069], [-0.311569512, -0.251112312, 0.144467518]]]> : tensor<8x3x3xf32>
  util.func public @main_graph$async(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: !hal.fence) -> (!hal.buffer_view, !hal.buffer_view) attributes {inlining_policy = #util.inline.never, iree.abi.model = "coarse-fences", iree.abi.stub} {
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %c16 = arith.constant 16 : index
    %c8 = arith.constant 8 : index
    %__constant_tensor_5x32xf32 = util.global.load immutable @__constant_tensor_5x32xf32 : tensor<5x32xf32>
    %__constant_tensor_8x3x3x3xf32 = util.global.load immutable @__constant_tensor_8x3x3x3xf32 : tensor<8x3x3x3xf32>
    %__constant_tensor_2x4x4x3x3xf32 = util.global.load immutable @__constant_tensor_2x4x4x3x3xf32 : tensor<2x4x4x3x3xf32>
    %__constant_tensor_8x3x3xf32 = util.global.load immutable @__constant_tensor_8x3x3xf32 : tensor<8x3x3xf32>
    %0 = hal.buffer_view.dim<%arg0 : !hal.buffer_view>[0] : index
    %1 = hal.tensor.import wait(%arg1) => %arg0 : !hal.buffer_view -> tensor<?x3x16x16xf32>{%0}
    %2 = flow.tensor.splat %cst : tensor<?x3x18x18xf32>{%0}
    %3 = flow.dispatch @main_graph$async_dispatch_0::@main_graph$async_dispatch_0_slow_memcpy[%0](%1, %2, %0) : (tensor<?x3x16x16xf32>{%0}, tensor<?x3x18x18xf32>{%0}, index) -> %2{%0}
    %4 = flow.tensor.splat %cst_0 : tensor<?x8x10x10xf32>{%0}
    %5 = flow.dispatch @main_graph$async_dispatch_1::@main_graph$async_dispatch_1_conv_Dx8x8x8x3x3x3_f32[%0](%0, %3, %__constant_tensor_8x3x3x3xf32, %4) : (index, tensor<?x3x18x18xf32>{%0}, tensor<8x3x3x3xf32>, tensor<?x8x10x10xf32>{%0}) -> %4{%0}
    %6 = flow.dispatch @main_graph$async_dispatch_2::@main_graph$async_dispatch_2_conv_Dx8x4x4x3x3_f32[%0](%5, %0) : (tensor<?x8x10x10xf32>{%0}, index) -> tensor<?x8x4x4xf32>{%0}
    %7 = flow.tensor.splat %cst : tensor<?x8x6x6xf32>{%0}
    %8 = flow.dispatch @main_graph$async_dispatch_3::@main_graph$async_dispatch_3_slow_memcpy[%0](%6, %7, %0) : (tensor<?x8x4x4xf32>{%0}, tensor<?x8x6x6xf32>{%0}, index) -> %7{%0}
    %9 = flow.tensor.reshape %8 : tensor<?x8x6x6xf32>{%0} -> tensor<?x2x4x6x6xf32>{%0}
    %10 = flow.dispatch @main_graph$async_dispatch_4::@main_graph$async_dispatch_4_conv_Dx2x4x4x4x4x3x3_f32[%0](%9, %__constant_tensor_2x4x4x3x3xf32, %0) : (tensor<?x2x4x6x6xf32>{%0}, tensor<2x4x4x3x3xf32>, index) -> tensor<?x4x2x4x4xf32>{%0}
    %11 = arith.index_cast %0 : index to i64
    %12 = arith.cmpi sgt, %11, %c0_i64 : i64
    cf.assert %12, "Expected dim size > 0."
    cf.assert %12, "Expected dim size > 0."
    %13 = flow.tensor.reshape %10 : tensor<?x4x2x4x4xf32>{%0} -> tensor<?x8x4x4xf32>{%0}
    %14 = flow.dispatch @main_graph$async_dispatch_3::@main_graph$async_dispatch_3_slow_memcpy[%0](%13, %7, %0) : (tensor<?x8x4x4xf32>{%0}, tensor<?x8x6x6xf32>{%0}, index) -> %7{%0}
    %15 = flow.dispatch @main_graph$async_dispatch_6::@main_graph$async_dispatch_6_conv_Dx4x4x8x3x3_f32[%0](%14, %__constant_tensor_8x3x3xf32, %0) : (tensor<?x8x6x6xf32>{%0}, tensor<8x3x3xf32>, index) -> tensor<?x4x4x8xf32>{%0}
    %16 = arith.muli %0, %c16 overflow<nsw> : index
    %17 = flow.tensor.reshape %15 : tensor<?x4x4x8xf32>{%0} -> tensor<?x8xf32>{%16}
    %18 = flow.dispatch @main_graph$async_dispatch_7::@main_graph$async_dispatch_7_reduction_Dx8_f32[%16](%16, %17) : (index, tensor<?x8xf32>{%16}) -> tensor<?x8xf32>{%16}
    %19 = flow.tensor.reshape %18 : tensor<?x8xf32>{%16} -> tensor<?x16x8xf32>{%0}
    %20 = flow.tensor.reshape %6 : tensor<?x8x4x4xf32>{%0} -> tensor<?x8x16xf32>{%0}
    %21 = flow.dispatch @main_graph$async_dispatch_8::@main_graph$async_dispatch_8_reduction_Dx16x8_f32[%0](%19, %20, %0) : (tensor<?x16x8xf32>{%0}, tensor<?x8x16xf32>{%0}, index) -> tensor<?x8x16xf32>{%0}
    %22 = flow.tensor.reshape %21 : tensor<?x8x16xf32>{%0} -> tensor<?x8x4x4xf32>{%0}
    %23 = arith.muli %0, %c8 overflow<nsw> : index
    %24 = flow.tensor.reshape %21 : tensor<?x8x16xf32>{%0} -> tensor<?x16xf32>{%23}
    %25 = flow.dispatch @main_graph$async_dispatch_9::@main_graph$async_dispatch_9_reduction_Dx16_f32[%23](%23, %24) : (index, tensor<?x16xf32>{%23}) -> tensor<?xf32>{%23}
    %26 = flow.tensor.reshape %25 : tensor<?xf32>{%23} -> tensor<?x8xf32>{%0}
    %27 = flow.dispatch @main_graph$async_dispatch_10::@main_graph$async_dispatch_10_matmul_like_Dx8x8_f32[%0](%26, %0) : (tensor<?x8xf32>{%0}, index) -> tensor<?x8xf32>{%0}
    %28 = flow.dispatch @main_graph$async_dispatch_11::@main_graph$async_dispatch_11_elementwise_Dx8x4x4_f32[%0](%22, %27, %7, %0) : (tensor<?x8x4x4xf32>{%0}, tensor<?x8xf32>{%0}, tensor<?x8x6x6xf32>{%0}, index) -> %7{%0}
    %29 = flow.dispatch @main_graph$async_dispatch_12::@main_graph$async_dispatch_12_conv_Dx8x2x2x3x3_f32[%0](%28, %0) : (tensor<?x8x6x6xf32>{%0}, index) -> tensor<?x8x2x2xf32>{%0}
    %30 = flow.tensor.reshape %29 : tensor<?x8x2x2xf32>{%0} -> tensor<?x32xf32>{%0}
    %31 = flow.dispatch @main_graph$async_dispatch_13::@main_graph$async_dispatch_13_matmul_Dx5x32_f32[%0](%30, %__constant_tensor_5x32xf32, %0) : (tensor<?x32xf32>{%0}, tensor<5x32xf32>, index) -> tensor<?x5xf32>{%0}
    %32 = flow.dispatch @main_graph$async_dispatch_14::@main_graph$async_dispatch_14_softmax_Dx5xf32_dispatch_tensor_store[%0](%31, %0) : (tensor<?x5xf32>{%0}, index) -> tensor<?x5xf32>{%0}
    %33 = flow.dispatch @main_graph$async_dispatch_15::@main_graph$async_dispatch_15_arg_compare_Dx5xf32_dispatch_tensor_store[%0](%31, %0) : (tensor<?x5xf32>{%0}, index) -> tensor<?xi32>{%0}
    %34 = flow.dispatch @main_graph$async_dispatch_16::@main_graph$async_dispatch_16_elementwise_D_i32xi64[%0](%33, %0) : (tensor<?xi32>{%0}, index) -> tensor<?xi64>{%0}
    %35:2 = hal.tensor.barrier join(%32, %34 : tensor<?x5xf32>, tensor<?xi64>) => %arg2 : !hal.fence
    %36 = hal.tensor.export %35#0 : tensor<?x5xf32>{%0} -> !hal.buffer_view
    %37 = hal.tensor.export %35#1 : tensor<?xi64>{%0} -> !hal.buffer_view
    util.return %36, %37 : !hal.buffer_view, !hal.buffer_view
  }
  util.func public @main_graph(%arg0: !hal.buffer_view) -> (!hal.buffer_view, !hal.buffer_view) attributes {iree.abi.stub} {
    %0 = util.null : !hal.fence
    %c-1_i32 = arith.constant -1 : i32
    %c0 = arith.constant 0 : index
    %device_0 = hal.devices.get %c0 : !hal.device
    %fence = hal.fence.create device(%device_0 : !hal.device) flags("None") : !hal.fence
    %1:2 = util.call @main_graph$async(%arg0, %0, %fence) : (!hal.buffer_view, !hal.fence, !hal.fence) -> (!hal.buffer_view, !hal.buffer_view)
    %status = hal.fence.await until([%fence]) timeout_millis(%c-1_i32) flags("None") : i32
    util.return %1#0, %1#1 : !hal.buffer_view, !hal.buffer_view
  }
}