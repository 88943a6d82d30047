// RUN: %exits 1 convir check --format table %s | filecheck %s
// RUN: convir check --format table %cases/founding/transposed_same_odd.ok.mlir %cases/founding/fused_int8x4.mlir | filecheck %s --check-prefix TWO

func.func @main(%x: tensor<1x4x8x8xf32>, %w: tensor<6x2x3x3xf32>, %any: tensor<1x4x?x?xf32>) {
  %0 = "onnx.Conv"(%x, %w) {auto_pad = "SAME_UPPER", group = 2 : si64, strides = [2, 2]} : (tensor<1x4x8x8xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x4x4xf32>
  %1 = "onnx.MaxPoolSingleOut"(%0) {ceil_mode = 1 : si64, kernel_shape = [3, 3], strides = [2, 1]} : (tensor<1x6x4x4xf32>) -> tensor<1x6x2x2xf32>
  %2 = "onnx.Conv"(%x, %w) {group = 2 : si64} : (tensor<1x4x8x8xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x8x8xf32>
  %3 = "onnx.Conv"(%any, %w) {auto_pad = "SAME_UPPER", group = 2 : si64, strides = [2, 2]} : (tensor<1x4x?x?xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x?x?xf32>
  %4 = "acme.conv2d"(%x, %w) : (tensor<1x4x8x8xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x6x6xf32>
  return
}

// CHECK:      at op layout input filter window result multiply-adds status
// CHECK-NEXT: line 5 onnx.Conv NCHW OIHW 1x4x8x8 6x2x3x3 3x3, stride 2, pad 0+1 0+1, 2 groups 1x6x4x4 1728 ok
// CHECK-NEXT: line 6 onnx.MaxPoolSingleOut NCHW 1x6x4x4 - 3x3, stride 2x1, ceil 1x6x2x2 0 ok
// CHECK-NEXT: line 7 onnx.Conv NCHW OIHW 1x4x8x8 6x2x3x3 3x3, 2 groups 1x6x8x8 (computes 1x6x6x6) 3888 error
// CHECK-NEXT: line 8 onnx.Conv NCHW OIHW 1x4x?x? 6x2x3x3 3x3, stride 2, pad SAME, 2 groups 1x6x?x? ? partial
// CHECK-NEXT: line 9 acme.conv2d ? ? ? ? 1x6x6x6 ? unchecked
// CHECK-NEXT: total: at least 5616 multiply-adds, leaving out 2 convolutions of unknown cost
// CHECK:      table.mlir:7:8: error: 'onnx.Conv' declares 1x6x8x8 but computes 1x6x6x6 [result-shape]
// CHECK:      4 convolutions and 1 pool: 1 wrong, 1 unchecked, 1 partial, 2 ok

// TWO:      4x4 transposed, stride 2, pad 1+2 1+2 1x7x9x4 5120 ok
// TWO-NEXT: total: 5120 multiply-adds
// TWO:      total of 2 files: 10843136 multiply-adds (10.84 million)
