#map = affine_map<()[s0, s1, s2] -> (s0 + s1 + s2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main_graph(%arg0: tensor<?x3x?x?xf32>) -> tensor<?x5x?x?xf32> {
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense<[[[[8.211430e-02, 0.109280027, 0.0955882743], [-7.05920393E-5, 0.0549376048, -0.15097928], [-0.151026309, -0.0119620357, -0.0241203606]], [[0.142899141, 0.139743164, 0.130490333], [-0.0881484896, -0.151080444, -0.180517972], [0.0696497709, -0.173413366, -0.192114934]], [[-0.0972604602, -0.162486359, -0.0758422315], [-0.121156283, -0.0987335741, 0.182966992], [-0.0362665951, 0.159644783, 0.00426998083]]], [[[-0.0247478653, -0.0563459583, -0.137568563], [-0.154623628, 0.133256644, -0.0593053401], [-0.187634915, 0.176617146, 0.0035698649]], [[-0.12877807, -0.151276082, -0.161616713], [-0.168750852, 0.174152181, 0.132693097], [0.0157405101, -0.16402027, -0.0503356569]], [[-0.180786595, 0.0663221702, -0.0510992743], [-0.0411832631, -0.0600470267, 9.023050e-02], [0.104171202, 0.0421580374, -0.024099553]]]]> : tensor<2x3x3x3xf32>
    %cst_1 = arith.constant dense<[-0.0190186929, -0.00336281466]> : tensor<2xf32>
    %cst_2 = arith.constant dense<[[[[-0.263278514, 0.344986737], [-0.152481392, 0.205699757]], [[-0.198201284, 0.00237345765], [0.121030994, -0.32462582]]], [[[0.162174881, -0.270625591], [0.0493370593, -0.0701093823]], [[0.202665016, 0.3436189], [0.079678826, -0.0100953924]]]]> : tensor<2x2x2x2xf32>
    %cst_3 = arith.constant dense<[-0.175166175, 0.131817475]> : tensor<2xf32>
    %c3_i64 = arith.constant 3 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c2 : tensor<?x3x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_4 = tensor.dim %arg0, %c3 : tensor<?x3x?x?xf32>
    %1 = arith.index_cast %dim_4 : index to i64
    %2 = arith.subi %c0_i64, %0 : i64
    %3 = arith.remsi %2, %c2_i64 : i64
    %4 = arith.addi %3, %c1_i64 : i64
    %5 = arith.subi %c0_i64, %1 : i64
    %6 = arith.remsi %5, %c2_i64 : i64
    %7 = arith.addi %6, %c1_i64 : i64
    %8 = arith.floordivsi %7, %c2_i64 : i64
    %9 = arith.subi %7, %8 : i64
    %10 = arith.floordivsi %4, %c2_i64 : i64
    %11 = arith.subi %4, %10 : i64
    %12 = arith.index_cast %10 : i64 to index
    %13 = arith.index_cast %11 : i64 to index
    %14 = arith.index_cast %8 : i64 to index
    %15 = arith.index_cast %9 : i64 to index
    %padded = tensor.pad %arg0 low[0, 0, %12, %14] high[0, 0, %13, %15] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x3x?x?xf32> to tensor<?x3x?x?xf32>
    %dim_5 = tensor.dim %arg0, %c0 : tensor<?x3x?x?xf32>
    %16 = affine.apply #map()[%dim, %12, %13]
    %17 = affine.apply #map()[%dim_4, %14, %15]
    %18 = arith.index_cast %16 : index to i64
    %19 = arith.subi %18, %c3_i64 : i64
    %20 = arith.floordivsi %19, %c2_i64 : i64
    %21 = arith.addi %20, %c1_i64 : i64
    %22 = arith.index_cast %21 : i64 to index
    %23 = arith.index_cast %17 : index to i64
    %24 = arith.subi %23, %c3_i64 : i64
    %25 = arith.floordivsi %24, %c2_i64 : i64
    %26 = arith.addi %25, %c1_i64 : i64
    %27 = arith.index_cast %26 : i64 to index
    %28 = tensor.empty(%dim_5, %22, %27) : tensor<?x2x?x?xf32>
    %broadcasted = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%28 : tensor<?x2x?x?xf32>) dimensions = [0, 2, 3] 
    %29 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %cst_0 : tensor<?x3x?x?xf32>, tensor<2x3x3x3xf32>) outs(%broadcasted : tensor<?x2x?x?xf32>) -> tensor<?x2x?x?xf32>
    %30 = tensor.empty() : tensor<2x2x2x2xf32>
    %31 = linalg.fill ins(%cst : f32) outs(%30 : tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
    %32 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%31 : tensor<2x2x2x2xf32>) {
    ^bb0(%out: f32):
      %49 = linalg.index 0 : index
      %50 = linalg.index 1 : index
      %51 = linalg.index 2 : index
      %52 = linalg.index 3 : index
      %53 = arith.subi %c1, %51 : index
      %54 = arith.subi %c1, %52 : index
      %extracted = tensor.extract %cst_2[%50, %49, %53, %54] : tensor<2x2x2x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x2x2x2xf32>
    %33 = arith.subi %22, %c1 : index
    %34 = arith.muli %33, %c2 : index
    %35 = arith.addi %34, %c3 : index
    %36 = arith.subi %27, %c1 : index
    %37 = arith.muli %36, %c2 : index
    %38 = arith.addi %37, %c3 : index
    %39 = tensor.empty(%dim_5, %35, %38) : tensor<?x2x?x?xf32>
    %40 = linalg.fill ins(%cst : f32) outs(%39 : tensor<?x2x?x?xf32>) -> tensor<?x2x?x?xf32>
    %inserted_slice = tensor.insert_slice %29 into %40[0, 0, 1, 1] [%dim_5, 2, %22, %27] [1, 1, 2, 2] : tensor<?x2x?x?xf32> into tensor<?x2x?x?xf32>
    %41 = arith.muli %20, %c2_i64 : i64
    %42 = arith.addi %41, %c2_i64 : i64
    %43 = arith.index_cast %42 : i64 to index
    %44 = arith.muli %25, %c2_i64 : i64
    %45 = arith.addi %44, %c2_i64 : i64
    %46 = arith.index_cast %45 : i64 to index
    %47 = tensor.empty(%dim_5, %43, %46) : tensor<?x2x?x?xf32>
    %broadcasted_6 = linalg.broadcast ins(%cst_3 : tensor<2xf32>) outs(%47 : tensor<?x2x?x?xf32>) dimensions = [0, 2, 3] 
    %48 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %32 : tensor<?x2x?x?xf32>, tensor<2x2x2x2xf32>) outs(%broadcasted_6 : tensor<?x2x?x?xf32>) -> tensor<?x2x?x?xf32>
    %concat = tensor.concat dim(1) %48, %arg0 : (tensor<?x2x?x?xf32>, tensor<?x3x?x?xf32>) -> tensor<?x5x?x?xf32>
    return %concat : tensor<?x5x?x?xf32>
  }
}
