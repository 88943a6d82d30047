module {
  func.func @main(%arg0: tensor<?x?x?x3xf32>) -> tensor<?x?x?x6xf32> attributes {tf.entry_function = {inputs = "x", outputs = "Identity"}} {
    %0 = "tfl.max_pool_2d"(%arg0) <{filter_height = 2 : i32, filter_width = 2 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    %1 = "tfl.pseudo_const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
    %2 = "tfl.expand_dims"(%0, %1) : (tensor<?x?x?x3xf32>, tensor<i32>) -> tensor<?x?x1x?x3xf32>
    %3 = "tfl.pseudo_const"() <{value = dense<[1, 1, 2, 1, 1]> : tensor<5xi32>}> : () -> tensor<5xi32>
    %4 = "tfl.tile"(%2, %3) : (tensor<?x?x1x?x3xf32>, tensor<5xi32>) -> tensor<?x?x2x?x3xf32>
    %5 = "tfl.shape"(%0) : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %6 = "tfl.pseudo_const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %7 = "tfl.pseudo_const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
    %8 = "tfl.strided_slice"(%5, %6, %7, %7) <{begin_mask = 1 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %9 = "tfl.pseudo_const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
    %10 = "tfl.strided_slice"(%5, %7, %9, %7) <{begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 1 : i32}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %11 = tfl.mul %10, %1 {fused_activation_function = "NONE"} : tensor<i32>
    %12 = "tfl.reshape"(%11, %7) : (tensor<i32>, tensor<1xi32>) -> tensor<1xi32>
    %13 = "tfl.strided_slice"(%5, %9, %6, %7) <{begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 1 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %14 = "tfl.concatenation"(%8, %12, %13) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<1xi32>, tensor<1xi32>, tensor<2xi32>) -> tensor<4xi32>
    %15 = "tfl.reshape"(%4, %14) : (tensor<?x?x2x?x3xf32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    %16 = "tfl.pseudo_const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
    %17 = "tfl.expand_dims"(%15, %16) : (tensor<?x?x?x3xf32>, tensor<i32>) -> tensor<?x?x?x1x3xf32>
    %18 = "tfl.pseudo_const"() <{value = dense<[1, 1, 1, 2, 1]> : tensor<5xi32>}> : () -> tensor<5xi32>
    %19 = "tfl.tile"(%17, %18) : (tensor<?x?x?x1x3xf32>, tensor<5xi32>) -> tensor<?x?x?x2x3xf32>
    %20 = "tfl.shape"(%15) : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %21 = "tfl.strided_slice"(%20, %6, %9, %7) <{begin_mask = 1 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 0 : i32}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %22 = "tfl.pseudo_const"() <{value = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
    %23 = "tfl.strided_slice"(%20, %9, %22, %7) <{begin_mask = 0 : i32, ellipsis_mask = 0 : i32, end_mask = 0 : i32, new_axis_mask = 0 : i32, offset = false, shrink_axis_mask = 1 : i32}> : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %24 = tfl.mul %23, %1 {fused_activation_function = "NONE"} : tensor<i32>
    %25 = "tfl.reshape"(%24, %7) : (tensor<i32>, tensor<1xi32>) -> tensor<1xi32>
    %26 = "tfl.concatenation"(%21, %25, %22) <{axis = 0 : i32, fused_activation_function = "NONE"}> : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %27 = "tfl.reshape"(%19, %26) : (tensor<?x?x?x2x3xf32>, tensor<4xi32>) -> tensor<?x?x?x3xf32>
    %28 = "tfl.concatenation"(%27, %arg0) <{axis = 3 : i32, fused_activation_function = "NONE"}> : (tensor<?x?x?x3xf32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x6xf32>
    return %28 : tensor<?x?x?x6xf32>
  }
}
