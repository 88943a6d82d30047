module {
  func.func @__inference_pad_2380(%arg0: tensor<?x?x?x3xf32> {tf._user_specified_name = "x"}) -> tensor<?x?x?x1xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<[1, 2]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_0 = "tf.Const"() <{value = dense<0> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_1 = "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_2 = "tf.Const"() <{value = dense<0> : tensor<4xi32>}> {device = ""} : () -> tensor<4xi32>
    %cst_3 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_4 = "tf.Const"() <{value = dense<3> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_5 = "tf.Const"() <{value = dense<[[[[0.558082759, 0.899453402, 0.423579961], [0.717459679, 0.286378741, 0.899894118], [0.26264298, 0.683193624, 0.3743729]], [[0.606846452, 0.333206862, 0.877353907], [0.106808305, 0.366185933, 0.114455968], [0.50804615, 0.167457834, 0.481031418]]], [[[0.0934971868, 0.502680242, 0.487177163], [0.371611863, 0.951169729, 0.929273962], [0.684110462, 0.701114654, 0.62061727]], [[0.171070367, 0.0429783426, 0.668506205], [0.420673251, 0.245853871, 0.0949758514], [0.721814453, 0.712498486, 0.959172964]]]]> : tensor<2x2x3x3xf32>}> {device = ""} : () -> tensor<2x2x3x3xf32>
    %cst_6 = "tf.Const"() <{value = dense<[[[[0.516283512, 0.687459409, 0.50094533], [0.445157379, 0.443950832, 0.29803431], [0.392581165, 0.113343261, 0.361358464]], [[0.835342466, 0.589645624, 0.391484678], [0.654532671, 0.47226721, 0.413641095], [0.471528769, 0.614298641, 0.601150035]]], [[[0.250295848, 0.459501535, 0.435206413], [0.125567064, 0.329948127, 0.212661743], [0.906200468, 0.432984054, 0.851770579]], [[3.576670e-01, 0.38060376, 0.730430245], [0.523397923, 5.613730e-01, 0.261983871], [0.188737258, 0.814970493, 0.684968769]]]]> : tensor<2x2x3x3xf32>}> {device = ""} : () -> tensor<2x2x3x3xf32>
    %cst_7 = "tf.Const"() <{value = dense<4> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_8 = "tf.Const"() <{value = dense<2> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_9 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_10 = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_11 = "tf.Const"() <{value = dense<3> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_12 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %0 = "tf.Shape"(%arg0) {device = ""} : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %1 = "tf.StridedSlice"(%0, %cst_9, %cst_10, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %2 = "tf.Neg"(%1) {device = ""} : (tensor<i32>) -> tensor<i32>
    %3 = "tf.FloorMod"(%2, %cst_7) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %4 = "tf.Pack"(%cst_1, %3) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %5 = "tf.StridedSlice"(%0, %cst_10, %cst_11, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %6 = "tf.AddV2"(%5, %cst_4) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %7 = "tf.FloorDiv"(%6, %cst_7) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %8 = "tf.Mul"(%7, %cst_7) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %9 = "tf.Sub"(%8, %5) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %10 = "tf.Pack"(%cst_1, %9) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %11 = "tf.Pack"(%cst_0, %4, %10, %cst_0) <{axis = 0 : i64}> {device = ""} : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<4x2xi32>
    %12 = "tf.Pad"(%arg0, %11) {device = ""} : (tensor<?x?x?x3xf32>, tensor<4x2xi32>) -> tensor<?x?x?x?xf32>
    %13 = "tf.MaxPool"(%12) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
    %14 = "tf.MaxPool"(%13) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
    %15 = "tf.Shape"(%14) {device = ""} : (tensor<?x?x?x?xf32>) -> tensor<4xi32>
    %16 = "tf.StridedSlice"(%15, %cst_12, %cst_9, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %17 = "tf.StridedSlice"(%15, %cst_9, %cst_10, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %18 = "tf.Mul"(%17, %cst_8) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %19 = "tf.StridedSlice"(%15, %cst_10, %cst_11, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %20 = "tf.Mul"(%19, %cst_8) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %21 = "tf.Pack"(%16, %18, %20, %cst_4) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4xi32>
    %22 = "tf.Conv2DBackpropInput"(%21, %cst_5, %14) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 2, 2, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<4xi32>, tensor<2x2x3x3xf32>, tensor<?x?x?x?xf32>) -> tensor<?x?x?x3xf32>
    %23 = "tf.Shape"(%22) {device = ""} : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %24 = "tf.StridedSlice"(%23, %cst_12, %cst_9, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %25 = "tf.StridedSlice"(%23, %cst_9, %cst_10, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %26 = "tf.Mul"(%25, %cst_8) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %27 = "tf.StridedSlice"(%23, %cst_10, %cst_11, %cst_9) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %28 = "tf.Mul"(%27, %cst_8) {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %29 = "tf.Pack"(%24, %26, %28, %cst_4) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4xi32>
    %30 = "tf.Conv2DBackpropInput"(%29, %cst_6, %22) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 2, 2, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<4xi32>, tensor<2x2x3x3xf32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    %31 = "tf.Pack"(%cst_3, %1, %5, %cst_3) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4xi32>
    %32 = "tf.Slice"(%30, %cst_2, %31) {device = ""} : (tensor<?x?x?x3xf32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x?x?x?xf32>
    %33 = "tf.AddV2"(%32, %arg0) {device = ""} : (tensor<?x?x?x?xf32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    %34:3 = "tf.Split"(%cst_4, %33) {device = ""} : (tensor<i32>, tensor<?x?x?x3xf32>) -> (tensor<?x?x?x1xf32>, tensor<?x?x?x1xf32>, tensor<?x?x?x1xf32>)
    %35 = "tf.Mul"(%34#0, %34#1) {device = ""} : (tensor<?x?x?x1xf32>, tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    %36 = "tf.Max"(%35, %cst) <{keep_dims = true}> {device = ""} : (tensor<?x?x?x1xf32>, tensor<2xi32>) -> tensor<?x1x1x1xf32>
    %37 = "tf.Mul"(%36, %34#2) {device = ""} : (tensor<?x1x1x1xf32>, tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    %38 = "tf.Identity"(%37) {device = ""} : (tensor<?x?x?x1xf32>) -> tensor<?x?x?x1xf32>
    return %38 : tensor<?x?x?x1xf32>
  }
}
