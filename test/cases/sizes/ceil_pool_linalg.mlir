#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<?x3x?x?xf32>) -> tensor<?x5x?x?xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c3_i64 = arith.constant 3 : i64
    %cst = arith.constant 0xFF800000 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant dense_resource<__elided__> : tensor<2xf32>
    %cst_2 = arith.constant dense_resource<__elided__> : tensor<3x2x3x3xf32>
    %c5 = arith.constant 5 : index
    %padded = tensor.pad %arg0 low[0, 0, 0, 0] high[0, 0, 3, 3] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x?x?xf32>
    %dim_3 = tensor.dim %arg0, %c3 : tensor<?x3x?x?xf32>
    %0 = arith.index_cast %dim_3 : index to i64
    %1 = arith.subi %0, %c3_i64 : i64
    %2 = arith.ceildivsi %1, %c3_i64 : i64
    %3 = arith.addi %2, %c1_i64 : i64
    %4 = arith.muli %2, %c3_i64 : i64
    %5 = arith.cmpi uge, %4, %0 : i64
    %6 = arith.select %5, %2, %3 : i64
    %7 = arith.index_cast %6 : i64 to index
    %dim_4 = tensor.dim %arg0, %c2 : tensor<?x3x?x?xf32>
    %8 = arith.index_cast %dim_4 : index to i64
    %9 = arith.subi %8, %c3_i64 : i64
    %10 = arith.ceildivsi %9, %c3_i64 : i64
    %11 = arith.addi %10, %c1_i64 : i64
    %12 = arith.muli %10, %c3_i64 : i64
    %13 = arith.cmpi uge, %12, %8 : i64
    %14 = arith.select %13, %10, %11 : i64
    %15 = arith.index_cast %14 : i64 to index
    %16 = tensor.empty(%dim, %15, %7) : tensor<?x3x?x?xf32>
    %17 = linalg.fill ins(%cst : f32) outs(%16 : tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32>
    %18 = tensor.empty() : tensor<3x3xf32>
    %19 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<3> : vector<2xi64>} ins(%padded, %18 : tensor<?x3x?x?xf32>, tensor<3x3xf32>) outs(%17 : tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32>
    %20 = tensor.empty() : tensor<2x3x3x3xf32>
    %21 = linalg.fill ins(%cst_0 : f32) outs(%20 : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
    %22 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%21 : tensor<2x3x3x3xf32>) {
    ^bb0(%out: f32):
      %41 = linalg.index 0 : index
      %42 = linalg.index 1 : index
      %43 = linalg.index 2 : index
      %44 = linalg.index 3 : index
      %45 = arith.subi %c2, %43 : index
      %46 = arith.subi %c2, %44 : index
      %extracted = tensor.extract %cst_2[%42, %41, %45, %46] : tensor<3x2x3x3xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x3x3xf32>
    %23 = arith.subi %15, %c1 : index
    %24 = arith.muli %23, %c3 : index
    %25 = arith.addi %24, %c5 : index
    %26 = arith.subi %7, %c1 : index
    %27 = arith.muli %26, %c3 : index
    %28 = arith.addi %27, %c5 : index
    %29 = tensor.empty(%dim, %25, %28) : tensor<?x3x?x?xf32>
    %30 = linalg.fill ins(%cst_0 : f32) outs(%29 : tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32>
    %inserted_slice = tensor.insert_slice %19 into %30[0, 0, 2, 2] [%dim, 3, %15, %7] [1, 1, 3, 3] : tensor<?x3x?x?xf32> into tensor<?x3x?x?xf32>
    %31 = arith.subi %14, %c1_i64 : i64
    %32 = arith.muli %31, %c3_i64 : i64
    %33 = arith.addi %32, %c3_i64 : i64
    %34 = arith.index_cast %33 : i64 to index
    %35 = arith.subi %6, %c1_i64 : i64
    %36 = arith.muli %35, %c3_i64 : i64
    %37 = arith.addi %36, %c3_i64 : i64
    %38 = arith.index_cast %37 : i64 to index
    %39 = tensor.empty(%dim, %34, %38) : tensor<?x2x?x?xf32>
    %broadcasted = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%39 : tensor<?x2x?x?xf32>) dimensions = [0, 2, 3] 
    %40 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %22 : tensor<?x3x?x?xf32>, tensor<2x3x3x3xf32>) outs(%broadcasted : tensor<?x2x?x?xf32>) -> tensor<?x2x?x?xf32>
    %concat = tensor.concat dim(1) %40, %arg0 : (tensor<?x2x?x?xf32>, tensor<?x3x?x?xf32>) -> tensor<?x5x?x?xf32>
    return %concat : tensor<?x5x?x?xf32>
  }
}
