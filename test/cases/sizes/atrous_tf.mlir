module {
  func.func @__inference_dil_1129(%arg0: tensor<?x?x?x3xf32> {tf._user_specified_name = "x"}) -> tensor<?x?x?x3xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<1> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
    %cst_0 = "tf.Const"() <{value = dense<[0, -1, -1]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
    %cst_1 = "tf.Const"() <{value = dense<[0, 1, 1]> : tensor<3xi32>}> {device = ""} : () -> tensor<3xi32>
    %cst_2 = "tf.Const"() <{value = dense<[[[[0.644211471, 0.833324194, 0.387525648], [0.415964305, 0.466870666, 0.796149075], [0.467098176, 0.672527432, 0.668644964]], [[0.675391972, 0.413091391, 0.456815809], [0.0493433662, 0.633032381, 0.864646971], [0.785378932, 0.4144997, 0.0341995955]], [[0.387648582, 0.608745098, 0.354161382], [0.480186939, 0.140128106, 0.238737047], [0.0994977802, 0.359238923, 0.936362862]]], [[[0.335672379, 0.0547918715, 0.406826824], [0.143442437, 0.561725259, 0.194454551], [0.205237329, 0.588229597, 0.732740402]], [[0.654045939, 0.868110716, 0.809324383], [0.960137903, 0.670553327, 0.931186735], [0.64577508, 0.580230415, 6.497090e-01]], [[0.531819165, 0.790033579, 0.153280467], [0.420667708, 0.569665849, 0.86438018], [0.816689372, 0.133198872, 0.161851168]]], [[[0.503722548, 0.175124601, 0.362243116], [0.34147504, 0.390811503, 0.415127695], [0.967669129, 0.314234406, 0.0884899944]], [[0.276734382, 0.0229510479, 3.164820e-01], [0.763953745, 0.478245407, 0.246384665], [0.874504148, 0.0815893635, 0.478721023]], [[0.277154267, 0.338521421, 0.861339808], [0.633891463, 0.708022177, 0.454635948], [0.705896854, 0.382282168, 0.148615256]]]]> : tensor<3x3x3x3xf32>}> {device = ""} : () -> tensor<3x3x3x3xf32>
    %cst_3 = "tf.Const"() <{value = dense<3> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_4 = "tf.Const"() <{value = dense<[[[[0.517113209, 0.613164603, 0.202666759], [0.679861247, 0.207241893, 0.486309797], [0.123529948, 0.491244793, 0.39034915]], [[8.956140e-01, 0.293606967, 0.787723422], [0.226250187, 0.870813608, 0.0197162591], [0.973912358, 0.474311173, 0.856538414]], [[0.341875285, 0.927060366, 0.229675397], [0.42486462, 0.826418995, 0.872063457], [0.770312905, 0.997867286, 0.0986762046]]], [[[6.652600e-01, 0.579342544, 0.392112762], [0.453484386, 0.824265539, 0.303094089], [0.240022644, 0.401261419, 0.563580632]], [[0.547959805, 0.0913683101, 0.71736896], [0.660652577, 0.450759768, 0.397291392], [0.762322723, 0.180592075, 0.873885691]], [[6.535090e-01, 0.596404195, 0.999567031], [0.191289231, 0.447170645, 0.791610479], [0.888569117, 0.695881545, 0.42610532]]], [[[0.0837021842, 0.871502041, 0.22231482], [0.838620901, 0.801922738, 0.104243815], [0.407168597, 0.821821033, 0.261039048]], [[0.299191535, 0.657908797, 0.170601666], [0.782750487, 0.360473365, 0.99421668], [0.300848693, 0.606695711, 0.901755154]], [[0.111118093, 0.554105818, 0.176127791], [0.438249856, 0.632016718, 0.0236770716], [0.448006094, 0.806382596, 0.632882893]]]]> : tensor<3x3x3x3xf32>}> {device = ""} : () -> tensor<3x3x3x3xf32>
    %cst_5 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %cst_6 = "tf.Const"() <{value = dense<0> : tensor<i32>}> {device = ""} : () -> tensor<i32>
    %cst_7 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_8 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_9 = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> {device = ""} : () -> tensor<1xi32>
    %cst_10 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
    %0 = "tf.Shape"(%arg0) {device = ""} : (tensor<?x?x?x3xf32>) -> tensor<4xi32>
    %1 = "tf.StridedSlice"(%0, %cst_8, %cst_9, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %2 = "tf.StridedSlice"(%0, %cst_9, %cst_3, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %3 = "tf.Pack"(%1, %2) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %4 = "tf.AddV2"(%3, %cst_5) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %5 = "tf.AddV2"(%4, %cst_5) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %6 = "tf.FloorMod"(%5, %cst_5) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %7 = "tf.Sub"(%cst_5, %6) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %8 = "tf.FloorMod"(%7, %cst_5) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %9 = "tf.AddV2"(%8, %cst_5) {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %10 = "tf.StridedSlice"(%9, %cst_7, %cst_8, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %11 = "tf.Pack"(%cst_10, %10) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %12 = "tf.StridedSlice"(%9, %cst_8, %cst_9, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %13 = "tf.Pack"(%cst_10, %12) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %14 = "tf.Pack"(%11, %13) <{axis = 0 : i64}> {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
    %15 = "tf.StridedSlice"(%14, %cst_7, %cst_9, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<2x2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2x2xi32>
    %16 = "tf.Identity"(%15) {device = ""} : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %17 = "tf.SpaceToBatchND"(%arg0, %cst_5, %16) {device = ""} : (tensor<?x?x?x3xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<?x?x?x3xf32>
    %18 = "tf.Conv2D"(%17, %cst_2) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<?x?x?x3xf32>, tensor<3x3x3x3xf32>) -> tensor<?x?x?x3xf32>
    %19 = "tf.StridedSlice"(%8, %cst_7, %cst_8, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %20 = "tf.Pack"(%cst_6, %19) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %21 = "tf.StridedSlice"(%8, %cst_8, %cst_9, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64}> {device = ""} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
    %22 = "tf.Pack"(%cst_6, %21) <{axis = 0 : i64}> {device = ""} : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %23 = "tf.Pack"(%20, %22) <{axis = 0 : i64}> {device = ""} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
    %24 = "tf.StridedSlice"(%23, %cst_7, %cst_9, %cst_8) <{begin_mask = 0 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<2x2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2x2xi32>
    %25 = "tf.Identity"(%24) {device = ""} : (tensor<2x2xi32>) -> tensor<2x2xi32>
    %26 = "tf.BatchToSpaceND"(%18, %cst_5, %25) {device = ""} : (tensor<?x?x?x3xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<?x?x?x3xf32>
    %27 = "tf.Conv2D"(%26, %cst_4) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "VALID", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<?x?x?x3xf32>, tensor<3x3x3x3xf32>) -> tensor<?x?x?x3xf32>
    %28 = "tf.StridedSlice"(%arg0, %cst_1, %cst_0, %cst) <{begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 1 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 0 : i64}> {device = ""} : (tensor<?x?x?x3xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<?x?x?x3xf32>
    %29 = "tf.AddV2"(%27, %28) {device = ""} : (tensor<?x?x?x3xf32>, tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    %30 = "tf.Identity"(%29) {device = ""} : (tensor<?x?x?x3xf32>) -> tensor<?x?x?x3xf32>
    return %30 : tensor<?x?x?x3xf32>
  }
}
