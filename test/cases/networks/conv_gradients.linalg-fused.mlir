#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 * 2 + d4, d2 * 2 + d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d4, d5)>
#map3 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 + d4, d2 + d5)>
#map6 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d2 + d4 * 2, d3 + d5 * 2)>
#map7 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d1, d4, d5)>
#map8 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d1, d0, d2, d3)>
#map10 = affine_map<(d0) -> (d0)>
#map11 = affine_map<(d0, d1, d2) -> (d0)>
module {
  func.func @main(%arg0: tensor<1x3x8x8xf32>, %arg1: tensor<4x3x3x3xf32>) -> (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %c2 = arith.constant 2 : index
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2], [3]] : tensor<1x3x8x8xf32> into tensor<3x8x8xf32>
    %padded = tensor.pad %collapsed low[0, 1, 1] high[0, 1, 1] {
    ^bb0(%arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<3x8x8xf32> to tensor<3x10x10xf32>
    %0 = tensor.empty() : tensor<4x4x4xf32>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%0 : tensor<4x4x4xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<4x4x4xf32>
    %2 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%padded, %arg1 : tensor<3x10x10xf32>, tensor<4x3x3x3xf32>) outs(%1 : tensor<4x4x4xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %20 = arith.mulf %in, %in_5 : f32
      %21 = arith.addf %out, %20 : f32
      linalg.yield %21 : f32
    } -> tensor<4x4x4xf32>
    %3 = tensor.empty() : tensor<3x4x3x3xf32>
    %4 = linalg.generic {indexing_maps = [#map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%3 : tensor<3x4x3x3xf32>) {
    ^bb0(%out: f32):
      %20 = linalg.index 0 : index
      %21 = linalg.index 1 : index
      %22 = linalg.index 2 : index
      %23 = linalg.index 3 : index
      %24 = arith.subi %c2, %22 : index
      %25 = arith.subi %c2, %23 : index
      %extracted = tensor.extract %arg1[%21, %20, %24, %25] : tensor<4x3x3x3xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4x3x3xf32>
    %5 = tensor.empty() : tensor<4x10x10xf32>
    %6 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%5 : tensor<4x10x10xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<4x10x10xf32>
    %expanded = tensor.expand_shape %6 [[0, 1], [2], [3]] output_shape [1, 4, 10, 10] : tensor<4x10x10xf32> into tensor<1x4x10x10xf32>
    %inserted_slice = tensor.insert_slice %2 into %expanded[0, 0, 1, 1] [1, 4, 4, 4] [1, 1, 2, 2] : tensor<4x4x4xf32> into tensor<1x4x10x10xf32>
    %7 = tensor.empty() : tensor<3x8x8xf32>
    %8 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%7 : tensor<3x8x8xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<3x8x8xf32>
    %collapsed_0 = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<1x4x10x10xf32> into tensor<4x10x10xf32>
    %9 = linalg.generic {indexing_maps = [#map5, #map2, #map3], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%collapsed_0, %4 : tensor<4x10x10xf32>, tensor<3x4x3x3xf32>) outs(%8 : tensor<3x8x8xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %20 = arith.mulf %in, %in_5 : f32
      %21 = arith.addf %out, %20 : f32
      linalg.yield %21 : f32
    } -> tensor<3x8x8xf32>
    %expanded_1 = tensor.expand_shape %9 [[0, 1], [2], [3]] output_shape [1, 3, 8, 8] : tensor<3x8x8xf32> into tensor<1x3x8x8xf32>
    %collapsed_2 = tensor.collapse_shape %arg0 [[0, 1], [2], [3]] : tensor<1x3x8x8xf32> into tensor<3x8x8xf32>
    %padded_3 = tensor.pad %collapsed_2 low[0, 1, 1] high[0, 1, 1] {
    ^bb0(%arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<3x8x8xf32> to tensor<3x10x10xf32>
    %10 = tensor.empty() : tensor<3x4x4x4xf32>
    %11 = linalg.generic {indexing_maps = [#map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%10 : tensor<3x4x4x4xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<3x4x4x4xf32>
    %12 = linalg.generic {indexing_maps = [#map6, #map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%padded_3, %2 : tensor<3x10x10xf32>, tensor<4x4x4xf32>) outs(%11 : tensor<3x4x4x4xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %20 = arith.mulf %in, %in_5 : f32
      %21 = arith.addf %out, %20 : f32
      linalg.yield %21 : f32
    } -> tensor<3x4x4x4xf32>
    %extracted_slice = tensor.extract_slice %12[0, 0, 0, 0] [3, 4, 3, 4] [1, 1, 1, 1] : tensor<3x4x4x4xf32> to tensor<3x4x3x4xf32>
    %extracted_slice_4 = tensor.extract_slice %extracted_slice[0, 0, 0, 0] [3, 4, 3, 3] [1, 1, 1, 1] : tensor<3x4x3x4xf32> to tensor<3x4x3x3xf32>
    %13 = tensor.empty() : tensor<4x3x3x3xf32>
    %14 = linalg.generic {indexing_maps = [#map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%13 : tensor<4x3x3x3xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<4x3x3x3xf32>
    %15 = tensor.empty() : tensor<4x3x3x3xf32>
    %16 = linalg.generic {indexing_maps = [#map9, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_4, %14 : tensor<3x4x3x3xf32>, tensor<4x3x3x3xf32>) outs(%15 : tensor<4x3x3x3xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %20 = arith.addf %in, %in_5 : f32
      linalg.yield %20 : f32
    } -> tensor<4x3x3x3xf32>
    %17 = tensor.empty() : tensor<4xf32>
    %18 = linalg.generic {indexing_maps = [#map10], iterator_types = ["parallel"]} outs(%17 : tensor<4xf32>) {
    ^bb0(%out: f32):
      linalg.yield %cst : f32
    } -> tensor<4xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map11], iterator_types = ["parallel", "reduction", "reduction"]} ins(%2 : tensor<4x4x4xf32>) outs(%18 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %20 = arith.addf %in, %out : f32
      linalg.yield %20 : f32
    } -> tensor<4xf32>
    return %expanded_1, %16, %19 : tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>
  }
}

