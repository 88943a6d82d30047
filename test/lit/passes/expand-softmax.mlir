// RUN: convir-opt --expand-softmax %s | filecheck %s

// CHECK-LABEL: @half
// CHECK-NEXT:  %[[X:.*]] = convir.cast %x {{.*}} -> tensor<2x5xf32>
// CHECK-NEXT:  %[[PEAK:.*]] = convir.reduce %[[X]] {{.*}}"max"{{.*}} -> tensor<2x1xf32>
// CHECK-NEXT:  %[[BELOW:.*]] = convir.sub %[[X]], %[[PEAK]]
// CHECK-NEXT:  %[[POWERS:.*]] = convir.exp %[[BELOW]]
// CHECK-NEXT:  %[[SUM:.*]] = convir.reduce %[[POWERS]] {{.*}}"sum"{{.*}} -> tensor<2x1xf32>
// CHECK-NEXT:  %[[SHARES:.*]] = convir.div %[[POWERS]], %[[SUM]]
// CHECK-NEXT:  %y = convir.cast %[[SHARES]] {{.*}} -> tensor<2x5xf16>
func.func @half(%x: tensor<2x5xf16>) -> tensor<2x5xf16> {
  %y = convir.softmax %x {axis = -1} : (tensor<2x5xf16>) -> tensor<2x5xf16>
  return %y : tensor<2x5xf16>
}

// CHECK-LABEL: @double
// CHECK-NEXT:  convir.softmax
func.func @double(%x: tensor<2x5xf64>) -> tensor<2x5xf64> {
  %y = convir.softmax %x {axis = 1} : (tensor<2x5xf64>) -> tensor<2x5xf64>
  return %y : tensor<2x5xf64>
}
