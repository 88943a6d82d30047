module {
  func.func @main(%arg0: tensor<?x3x?x?xf32>) -> tensor<?x2x?x?xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<__elided__> : tensor<2xf32>
    %cst_1 = arith.constant dense_resource<__elided__> : tensor<2x12x3x3xf32>
    %c1 = arith.constant 1 : index
    %c1_i64 = arith.constant 1 : i64
    %dim = tensor.dim %arg0, %c2 : tensor<?x3x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = arith.minsi %0, %c0_i64 : i64
    %2 = arith.index_cast %1 : i64 to index
    %dim_2 = tensor.dim %arg0, %c0 : tensor<?x3x?x?xf32>
    %dim_3 = tensor.dim %arg0, %c3 : tensor<?x3x?x?xf32>
    %3 = arith.subi %dim, %2 : index
    %4 = arith.addi %3, %c1 : index
    %5 = arith.floordivsi %4, %c2 : index
    %6 = arith.maxsi %5, %c0 : index
    %extracted_slice = tensor.extract_slice %arg0[0, 0, %2, 0] [%dim_2, 3, %6, %dim_3] [1, 1, 2, 1] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %7 = arith.index_cast %dim_3 : index to i64
    %8 = arith.minsi %7, %c0_i64 : i64
    %9 = arith.index_cast %8 : i64 to index
    %10 = arith.subi %dim_3, %9 : index
    %11 = arith.addi %10, %c1 : index
    %12 = arith.floordivsi %11, %c2 : index
    %13 = arith.maxsi %12, %c0 : index
    %extracted_slice_4 = tensor.extract_slice %extracted_slice[0, 0, 0, %9] [%dim_2, 3, %6, %13] [1, 1, 1, 2] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %14 = arith.minsi %0, %c1_i64 : i64
    %15 = arith.index_cast %14 : i64 to index
    %16 = arith.subi %dim, %15 : index
    %17 = arith.addi %16, %c1 : index
    %18 = arith.floordivsi %17, %c2 : index
    %19 = arith.maxsi %18, %c0 : index
    %extracted_slice_5 = tensor.extract_slice %arg0[0, 0, %15, 0] [%dim_2, 3, %19, %dim_3] [1, 1, 2, 1] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %extracted_slice_6 = tensor.extract_slice %extracted_slice_5[0, 0, 0, %9] [%dim_2, 3, %19, %13] [1, 1, 1, 2] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %20 = arith.minsi %7, %c1_i64 : i64
    %21 = arith.index_cast %20 : i64 to index
    %22 = arith.subi %dim_3, %21 : index
    %23 = arith.addi %22, %c1 : index
    %24 = arith.floordivsi %23, %c2 : index
    %25 = arith.maxsi %24, %c0 : index
    %extracted_slice_7 = tensor.extract_slice %extracted_slice[0, 0, 0, %21] [%dim_2, 3, %6, %25] [1, 1, 1, 2] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %extracted_slice_8 = tensor.extract_slice %extracted_slice_5[0, 0, 0, %21] [%dim_2, 3, %19, %25] [1, 1, 1, 2] : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %concat = tensor.concat dim(1) %extracted_slice_4, %extracted_slice_6, %extracted_slice_7, %extracted_slice_8 : (tensor<?x3x?x?xf32>, tensor<?x3x?x?xf32>, tensor<?x3x?x?xf32>, tensor<?x3x?x?xf32>) -> tensor<?x12x?x?xf32>
    %padded = tensor.pad %concat low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x12x?x?xf32> to tensor<?x12x?x?xf32>
    %26 = tensor.empty(%dim_2, %6, %13) : tensor<?x2x?x?xf32>
    %broadcasted = linalg.broadcast ins(%cst_0 : tensor<2xf32>) outs(%26 : tensor<?x2x?x?xf32>) dimensions = [0, 2, 3] 
    %27 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_1 : tensor<?x12x?x?xf32>, tensor<2x12x3x3xf32>) outs(%broadcasted : tensor<?x2x?x?xf32>) -> tensor<?x2x?x?xf32>
    return %27 : tensor<?x2x?x?xf32>
  }
}
