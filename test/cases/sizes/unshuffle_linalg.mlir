#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c3_i64 = arith.constant 3 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c27_i64 = arith.constant 27 : i64
    %cst = arith.constant dense_resource<__elided__> : tensor<27xf32>
    %cst_0 = arith.constant dense_resource<__elided__> : tensor<27x27x1x1xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_1 = tensor.dim %arg0, %c2 : tensor<?x3x?x?xf32>
    %1 = arith.index_cast %dim_1 : index to i64
    %dim_2 = tensor.dim %arg0, %c3 : tensor<?x3x?x?xf32>
    %2 = arith.index_cast %dim_2 : index to i64
    %3 = arith.floordivsi %1, %c3_i64 : i64
    %4 = arith.floordivsi %2, %c3_i64 : i64
    %5 = arith.cmpi slt, %0, %c0_i64 : i64
    %6 = arith.select %5, %c1_i64, %0 : i64
    %7 = arith.extui %5 : i1 to i64
    %8 = arith.muli %6, %c3_i64 : i64
    %9 = arith.muli %8, %3 : i64
    %10 = arith.addi %7, %c1_i64 : i64
    %11 = arith.cmpi slt, %3, %c0_i64 : i64
    %12 = arith.select %11, %8, %9 : i64
    %13 = arith.select %11, %10, %7 : i64
    %14 = arith.muli %12, %c3_i64 : i64
    %15 = arith.muli %14, %4 : i64
    %16 = arith.addi %13, %c1_i64 : i64
    %17 = arith.cmpi slt, %4, %c0_i64 : i64
    %18 = arith.select %17, %14, %15 : i64
    %19 = arith.select %17, %16, %13 : i64
    %20 = arith.muli %18, %c3_i64 : i64
    %21 = arith.cmpi sle, %19, %c1_i64 : i64
    cf.assert %21, "must have at most one inferred (negative) dimension"
    %22 = arith.muli %0, %c3_i64 : i64
    %23 = arith.muli %22, %1 : i64
    %24 = arith.muli %23, %2 : i64
    %25 = arith.divsi %24, %20 : i64
    %26 = arith.select %5, %25, %0 : i64
    %27 = arith.select %11, %25, %3 : i64
    %28 = arith.select %17, %25, %4 : i64
    %from_elements = tensor.from_elements %26, %c3_i64, %27, %c3_i64, %28, %c3_i64 : tensor<6xi64>
    %reshape = tensor.reshape %arg0(%from_elements) : (tensor<?x3x?x?xf32>, tensor<6xi64>) -> tensor<?x3x?x?x?x?xf32>
    %29 = arith.index_cast %26 : i64 to index
    %30 = arith.index_cast %27 : i64 to index
    %31 = arith.index_cast %28 : i64 to index
    %32 = tensor.empty(%29, %30, %31) : tensor<?x3x3x3x?x?xf32>
    %cast = tensor.cast %reshape : tensor<?x3x?x?x?x?xf32> to tensor<?x3x?x3x?x3xf32>
    %transposed = linalg.transpose ins(%cast : tensor<?x3x?x3x?x3xf32>) outs(%32 : tensor<?x3x3x3x?x?xf32>) permutation = [0, 1, 3, 5, 2, 4] 
    %cast_3 = tensor.cast %transposed : tensor<?x3x3x3x?x?xf32> to tensor<?x3x?x?x?x?xf32>
    %33 = arith.muli %6, %c27_i64 : i64
    %34 = arith.muli %33, %3 : i64
    %35 = arith.select %11, %33, %34 : i64
    %36 = arith.muli %35, %4 : i64
    %37 = arith.select %17, %35, %36 : i64
    cf.assert %21, "must have at most one inferred (negative) dimension"
    %38 = arith.muli %26, %c27_i64 : i64
    %39 = arith.muli %38, %27 : i64
    %40 = arith.muli %39, %28 : i64
    %41 = arith.divsi %40, %37 : i64
    %42 = arith.select %5, %41, %0 : i64
    %43 = arith.select %11, %41, %3 : i64
    %44 = arith.select %17, %41, %4 : i64
    %from_elements_4 = tensor.from_elements %42, %c27_i64, %43, %44 : tensor<4xi64>
    %reshape_5 = tensor.reshape %cast_3(%from_elements_4) : (tensor<?x3x?x?x?x?xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
    %45 = arith.index_cast %42 : i64 to index
    %46 = arith.index_cast %43 : i64 to index
    %47 = arith.index_cast %44 : i64 to index
    %48 = tensor.empty(%45, %46, %47) : tensor<?x27x?x?xf32>
    %broadcasted = linalg.broadcast ins(%cst : tensor<27xf32>) outs(%48 : tensor<?x27x?x?xf32>) dimensions = [0, 2, 3] 
    %49 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%reshape_5, %cst_0 : tensor<?x?x?x?xf32>, tensor<27x27x1x1xf32>) outs(%broadcasted : tensor<?x27x?x?xf32>) -> tensor<?x27x?x?xf32>
    %50 = arith.muli %3, %c3_i64 : i64
    %51 = arith.muli %4, %c3_i64 : i64
    cf.assert %21, "must have at most one inferred (negative) dimension"
    %52 = arith.muli %42, %c27_i64 : i64
    %53 = arith.muli %52, %43 : i64
    %54 = arith.muli %53, %44 : i64
    %55 = arith.divsi %54, %37 : i64
    %56 = arith.select %5, %55, %0 : i64
    %57 = arith.select %11, %55, %3 : i64
    %58 = arith.select %17, %55, %4 : i64
    %from_elements_6 = tensor.from_elements %56, %c3_i64, %c3_i64, %c3_i64, %57, %58 : tensor<6xi64>
    %reshape_7 = tensor.reshape %49(%from_elements_6) : (tensor<?x27x?x?xf32>, tensor<6xi64>) -> tensor<?x3x3x3x?x?xf32>
    %59 = arith.index_cast %56 : i64 to index
    %60 = arith.index_cast %57 : i64 to index
    %61 = arith.index_cast %58 : i64 to index
    %62 = tensor.empty(%59, %60, %61) : tensor<?x3x?x3x?x3xf32>
    %transposed_8 = linalg.transpose ins(%reshape_7 : tensor<?x3x3x3x?x?xf32>) outs(%62 : tensor<?x3x?x3x?x3xf32>) permutation = [0, 1, 4, 2, 5, 3] 
    %63 = arith.muli %8, %50 : i64
    %64 = arith.cmpi slt, %50, %c0_i64 : i64
    %65 = arith.select %64, %8, %63 : i64
    %66 = arith.select %64, %10, %7 : i64
    %67 = arith.muli %65, %51 : i64
    %68 = arith.addi %66, %c1_i64 : i64
    %69 = arith.cmpi slt, %51, %c0_i64 : i64
    %70 = arith.select %69, %65, %67 : i64
    %71 = arith.select %69, %68, %66 : i64
    %72 = arith.cmpi sle, %71, %c1_i64 : i64
    cf.assert %72, "must have at most one inferred (negative) dimension"
    %73 = arith.muli %56, %c3_i64 : i64
    %74 = arith.muli %73, %57 : i64
    %75 = arith.muli %74, %c3_i64 : i64
    %76 = arith.muli %75, %58 : i64
    %77 = arith.muli %76, %c3_i64 : i64
    %78 = arith.divsi %77, %70 : i64
    %79 = arith.select %5, %78, %0 : i64
    %80 = arith.select %64, %78, %50 : i64
    %81 = arith.select %69, %78, %51 : i64
    %from_elements_9 = tensor.from_elements %79, %c3_i64, %80, %81 : tensor<4xi64>
    %reshape_10 = tensor.reshape %transposed_8(%from_elements_9) : (tensor<?x3x?x3x?x3xf32>, tensor<4xi64>) -> tensor<?x3x?x?xf32>
    %82 = arith.index_cast %79 : i64 to index
    %83 = arith.index_cast %80 : i64 to index
    %84 = arith.index_cast %81 : i64 to index
    %85 = arith.cmpi eq, %82, %dim : index
    cf.assert %85, "mismatched size for broadcast"
    %86 = arith.cmpi eq, %83, %dim_1 : index
    cf.assert %86, "mismatched size for broadcast"
    %87 = arith.cmpi eq, %84, %dim_2 : index
    cf.assert %87, "mismatched size for broadcast"
    %88 = tensor.empty(%82, %83, %84) : tensor<?x3x?x?xf32>
    %89 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_10, %arg0 : tensor<?x3x?x?xf32>, tensor<?x3x?x?xf32>) outs(%88 : tensor<?x3x?x?xf32>) {
    ^bb0(%in: f32, %in_11: f32, %out: f32):
      %90 = arith.addf %in, %in_11 : f32
      linalg.yield %90 : f32
    } -> tensor<?x3x?x?xf32>
    return %89 : tensor<?x3x?x?xf32>
  }
}
