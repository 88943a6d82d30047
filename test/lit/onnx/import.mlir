// RUN: convir-opt --import-convs %s | filecheck %s

// onnx-mlir's own ops and old versions, with unranked results and shape arithmetic that folds away.
func.func @main_graph(%x: tensor<1x2x8x8xf32>) -> tensor<*xf32> {
  %none = "onnx.NoValue"() {value} : () -> none
  %w = onnx.Constant dense<0.5> : tensor<4x2x3x3xf32>
  %ones = onnx.Constant dense<1.0> : tensor<4xf32>
  %rest = onnx.Constant {value_ints = [-1]} : tensor<1xi64>
  %0 = "onnx.Conv"(%x, %w, %none) {pads = [1, 0, 1, 2]} : (tensor<1x2x8x8xf32>, tensor<4x2x3x3xf32>, none) -> tensor<*xf32>
  %1 = "onnx.BatchNormalizationInferenceMode"(%0, %ones, %ones, %ones, %ones) : (tensor<*xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<*xf32>
  %2 = "onnx.MaxPoolSingleOut"(%1) {kernel_shape = [2, 2], strides = [2, 2]} : (tensor<*xf32>) -> tensor<*xf32>
  %3 = "onnx.ReduceMeanV13"(%2) {axes = [2, 3]} : (tensor<*xf32>) -> tensor<*xf32>
  %4 = "onnx.Dim"(%3) {axis = 0 : si64} : (tensor<*xf32>) -> tensor<1xi64>
  %5 = "onnx.Concat"(%4, %rest) {axis = 0 : si64} : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  %6 = "onnx.Reshape"(%3, %5) : (tensor<*xf32>, tensor<2xi64>) -> tensor<*xf32>
  %7 = "onnx.Cast"(%6) {to = f16} : (tensor<*xf32>) -> tensor<*xf16>
  %8 = "onnx.SoftmaxV11"(%7) : (tensor<*xf16>) -> tensor<*xf16>
  %9 = "onnx.Cast"(%8) {to = f32} : (tensor<*xf16>) -> tensor<*xf32>
  onnx.Return %9 : tensor<*xf32>
}
"onnx.EntryPoint"() {func = @main_graph} : () -> ()

// CHECK:      convir.conv2d {{.*}}top = 1, bottom = 1, left = 0, right = 2{{.*}} -> tensor<1x4x8x8xf32>
// CHECK:      convir.batch_norm
// CHECK-NEXT: convir.max_pool {{.*}} -> tensor<1x4x4x4xf32>
// CHECK-NEXT: convir.reduce {{.*}} -> tensor<1x4x1x1xf32>
// CHECK-NEXT: convir.reshape {{.*}} -> tensor<1x4xf32>
// CHECK-NEXT: convir.cast {{.*}} -> tensor<1x4xf16>
// CHECK-NEXT: convir.softmax
