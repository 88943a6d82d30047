// REQUIRES: mlir
// RUN: convir-opt %s -p 'schedule{target=neon}' | %mlir-opt | filecheck %s

// Without a dot product or a prefetch, a schedule is in upstream dialects alone. An op with no
// kernel of its own keeps its loop nest, and takes a range of its first long axis.
func.func @main(%x: tensor<1x6x9x9xf32>, %w: tensor<6x1x3x3xf32>) -> tensor<1x6x7x7xf32> {
  %sum = convir.conv2d %x, %w {layout = "NCHW", filter_layout = "OIHW", groups = 6 : i64}
      : (tensor<1x6x9x9xf32>, tensor<6x1x3x3xf32>) -> tensor<1x6x7x7xf32>
  %moved = convir.pad %sum {low = array<i64: 0, 0, 0, 1>, high = array<i64: 0, 0, 0, -1>} : (tensor<1x6x7x7xf32>) -> tensor<1x6x7x7xf32>
  %y = convir.mul %moved, %moved : (tensor<1x6x7x7xf32>, tensor<1x6x7x7xf32>) -> tensor<1x6x7x7xf32>
  return %y : tensor<1x6x7x7xf32>
}

// CHECK: func.func private @stage.0
// CHECK:   vector.shuffle
// CHECK: func.func private @depthwise.2
// CHECK: func.func private @loops.3({{.*}}, %[[BEGIN:arg[0-9]+]]: index, %[[END:arg[0-9]+]]: index)
// CHECK:   scf.parallel {{.*}} = (%{{.*}}, %[[BEGIN]], {{.*}}) to (%{{.*}}, %[[END]],
// CHECK: func.func private @map.4
