// RUN: convir-opt --split-pools %s | filecheck %s
// RUN: convir-opt --split-pools=least_saving=-1000000 %s | filecheck %s
// RUN: convir-opt --split-pools=least_saving=1000000 %s | filecheck %s --check-prefix=COSTLY

// COSTLY-LABEL: @square
// COSTLY-NEXT:  kernel = array<i64: 9, 9>
// CHECK-LABEL: @square
// CHECK-NEXT:  convir.max_pool %x {{.*}}kernel = array<i64: 9, 1>
// CHECK-NEXT:  convir.max_pool {{.*}}kernel = array<i64: 1, 9>
// CHECK-NEXT:  return
func.func @square(%x: tensor<1x2x20x20xf32>) -> tensor<1x2x20x20xf32> {
  %y = convir.max_pool %x {layout = "NCHW", kernel = [9, 9], padding = "SAME"} : (tensor<1x2x20x20xf32>) -> tensor<1x2x20x20xf32>
  return %y : tensor<1x2x20x20xf32>
}

// CHECK-LABEL: @long
// CHECK-NEXT:  convir.min_pool %x {{.*}}kernel = array<i64: 6>
// CHECK-NEXT:  convir.min_pool {{.*}}dilations = array<i64: 5>
// CHECK-NEXT:  return
func.func @long(%x: tensor<1x2x100xi8>) -> tensor<1x2x70xi8> {
  %y = convir.min_pool %x {layout = "NCW", kernel = [31]} : (tensor<1x2x100xi8>) -> tensor<1x2x70xi8>
  return %y : tensor<1x2x70xi8>
}

// Its windows hardly overlap.
// CHECK-LABEL: @strided
// CHECK-NEXT:  kernel = array<i64: 3, 3>
func.func @strided(%x: tensor<1x2x21x21xf32>) -> tensor<1x2x10x10xf32> {
  %y = convir.max_pool %x {layout = "NCHW", kernel = [3, 3], strides = [2, 2]} : (tensor<1x2x21x21xf32>) -> tensor<1x2x10x10xf32>
  return %y : tensor<1x2x10x10xf32>
}

// A mean of means would be rounded twice.
// CHECK-LABEL: @average
// CHECK-NEXT:  kernel = array<i64: 9, 9>
func.func @average(%x: tensor<1x2x20x20xf32>) -> tensor<1x2x12x12xf32> {
  %y = convir.avg_pool %x {layout = "NCHW", kernel = [9, 9]} : (tensor<1x2x20x20xf32>) -> tensor<1x2x12x12xf32>
  return %y : tensor<1x2x12x12xf32>
}
