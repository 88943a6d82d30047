module {
  func.func @main(%arg0: tensor<?x?x?x3xf32>) -> tensor<?x?x?x6xf32> attributes {tf.entry_function = {inputs = "x", outputs = "Identity"}} {
    %0 = "tfl.pseudo_const"() <{value = dense<[[[[0.0955354794, 0.673547804, 0.628342509], [0.872490406, 0.575218618, 0.45108667], [0.93581742, 0.0533946753, 0.595719397]], [[0.683271348, 0.676823318, 0.735624849], [0.0603335313, 0.0258986428, 0.181856945], [0.0238472614, 0.831230879, 0.129200816]], [[0.0877954513, 0.881293416, 0.343311578], [0.764898777, 0.256530046, 0.445571333], [0.771219134, 0.791975617, 0.228561223]]], [[[0.498848259, 0.454309911, 0.91242218], [0.210023671, 0.446079165, 0.822950661], [0.0815335437, 0.609046041, 0.949957609]], [[0.137885481, 0.608616233, 0.405930638], [0.93144834, 0.262617439, 0.326284796], [0.240179271, 0.450241774, 0.486887813]], [[0.261155874, 0.242559224, 0.300150931], [0.829905927, 0.940874993, 0.735373259], [0.452406913, 0.518282235, 0.177106023]]], [[[0.00512103224, 0.554972351, 0.346485525], [0.607494056, 0.154107049, 0.367006749], [0.21717608, 0.250546783, 0.231606632]], [[0.347152293, 0.684200763, 0.790320694], [0.790491819, 0.830649077, 0.885605931], [0.61728686, 0.11419601, 0.0390413143]], [[0.133706659, 0.252554595, 0.362403423], [0.180766225, 0.8476336, 0.911120712], [0.766642153, 0.752469301, 0.121992677]]]]> : tensor<3x3x3x3xf32>}> : () -> tensor<3x3x3x3xf32>
    %1 = "tfl.pseudo_const"() <{value = dense<0.000000e+00> : tensor<3xf32>}> : () -> tensor<3xf32>
    %2 = "tfl.conv_2d"(%arg0, %0, %1) <{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 2 : i32, stride_w = 2 : i32}> : (tensor<?x?x?x3xf32>, tensor<3x3x3x3xf32>, tensor<3xf32>) -> tensor<?x?x?x3xf32>
    %3 = "tfl.shape"(%2) : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %4 = "tfl.pseudo_const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
    %5 = "tfl.pseudo_const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
    %6 = "tfl.slice"(%3, %4, %5) : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %7 = "tfl.pseudo_const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
    %8 = tfl.mul(%6, %7) <{fused_activation_function = "NONE"}> : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
    %9 = "tfl.resize_nearest_neighbor"(%2, %8) <{align_corners = false, half_pixel_centers = true}> : (tensor<?x?x?x3xf32>, tensor<2xi32>) -> tensor<?x?x?x3xf32>
    %10 = "tfl.concatenation"(%9, %arg0) <{axis = 3 : i32, fused_activation_function = "NONE"}> : (tensor<?x?x?x3xf32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x6xf32>
    return %10 : tensor<?x?x?x6xf32>
  }
}
