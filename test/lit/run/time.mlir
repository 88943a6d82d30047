// RUN: convir run %s --time --threads 1 -o %t.npz | filecheck %s
// RUN: convir run %s -o %t.plain.npz && cmp %t.npz %t.plain.npz
// CHECK:      time, us of all of peak schedule result ops
// CHECK-NEXT: {{[0-9]+% +}}direct, tiles of {{.*}} 1x24x24x48 f32 convir.pad (line 30), convir.conv2d (line 31), convir.batch_norm (line 32), convir.relu (line 33){{$}}
// CHECK-NEXT: {{\.[0-9]% +}}pool{{.*}} 1x1x1x48 f32 convir.max_pool (line 34){{$}}
// CHECK:      time, us of all of peak kind
// CHECK-DAG:  direct 1 kernel
// CHECK-DAG:  pool 1 kernel
// CHECK:      100.0% {{[0-9]+%}} total 2 kernels
// CHECK:      warm runs on 1 thread
// CHECK-NEXT: These are each layer's own kernels

// RUN: convir run %s --time-compiled | filecheck %s --check-prefix=COMPILED
// COMPILED-NOT: output0
// COMPILED:     winograd F({{.*}} convir.pad (line 30), convir.conv2d (line 31)

// RUN: %exits 2 convir run %s --time-compiled -o %t.npz 2>&1 | filecheck %s --check-prefix=GOLDEN
// GOLDEN: --time-compiled writes no --output
// RUN: %exits 2 convir run %s --time --all 2>&1 | filecheck %s --check-prefix=ALL
// ALL: --time times the fused native kernels, which --all does not run

!x = tensor<1x24x24x48xf32>
!padded = tensor<1x26x26x48xf32>
!w = tensor<3x3x48x48xf32>
!c = tensor<48xf32>
func.func @main(%x: !x) -> tensor<1x1x1x48xf32> {
  %half = arith.constant dense<0.5> : !w
  %p = arith.constant dense<4.0> : !c
  %w = convir.add %half, %half : (!w, !w) -> !w
  %padded = convir.pad %x {low = array<i64: 0, 1, 1, 0>, high = array<i64: 0, 1, 1, 0>} : (!x) -> !padded
  %y = convir.conv2d %padded, %w {layout = "NHWC", filter_layout = "HWIO"} : (!padded, !w) -> !x
  %z = convir.batch_norm %y, %p, %p, %p, %p {epsilon = 0.0} : (!x, !c, !c, !c, !c) -> !x
  %r = convir.relu %z : (!x) -> !x
  %top = convir.max_pool %r {layout = "NHWC", kernel = array<i64: 24, 24>} : (!x) -> tensor<1x1x1x48xf32>
  return %top : tensor<1x1x1x48xf32>
}
