// RUN: convir-opt %s -p 'fuse-epilogue,schedule{target=avx2 winograd=false}' | filecheck %s
// RUN: convir-opt %s -p 'fuse-epilogue,schedule{target=avx512}' | filecheck %s --check-prefix WINOGRAD
// RUN: %exits 2 convir-opt %s -p 'schedule{target=avx3}' 2>&1 | filecheck %s --check-prefix UNKNOWN

func.func @main(%x: tensor<1x28x28x64xf32>) -> tensor<1x28x28x64xf32> {
  %w = arith.constant dense<0.5> : tensor<64x64x3x3xf32>
  %sum = convir.conv2d %x, %w {layout = "NHWC", filter_layout = "OIHW", padding = "SAME"}
      : (tensor<1x28x28x64xf32>, tensor<64x64x3x3xf32>) -> tensor<1x28x28x64xf32>
  %y = convir.relu %sum : (tensor<1x28x28x64xf32>) -> tensor<1x28x28x64xf32>
  return %y : tensor<1x28x28x64xf32>
}

// CHECK:      func.func private @pack.0(
// CHECK:      func.func private @direct.1(%source: memref<50176xf32>, %weights: memref<36864xf32>, %result: memref<50176xf32>, %begin: index, %end: index)
// CHECK-SAME:   schedule = "direct, tiles of 6 pixels x 2 vectors of 8"
// CHECK:        scf.for %task = %begin to %end
// CHECK:          scf.for %k
// CHECK:            vector.fma {{.*}} : vector<8xf32>
// CHECK:          arith.select
// CHECK:          vector.store {{.*}} %result
// CHECK:      func.func @main(%{{.*}}: memref<1x28x28x64xf32>, %{{.*}}: memref<1x28x28x64xf32>)
// CHECK:        func.call @pack.0({{.*}}) {setup}
// CHECK:        func.call @direct.1({{[^{]*$}}

// WINOGRAD:      func.func private @winograd.2(
// WINOGRAD-SAME:   winograd F(4x4, 3x3)
// WINOGRAD:        vector.fma {{.*}} : vector<16xf32>
// WINOGRAD:      func.call @winograd_weights.1({{.*}}) {setup}

// UNKNOWN: unknown target 'avx3'; choose from host, avx512-vnni,

// Unless it is fused first, an elementwise op gets a kernel that takes its sizes as arguments.
// RUN: xdsl-opt %s -p 'schedule{target=avx2 winograd=false}' | filecheck %s --check-prefix PLAIN
// PLAIN: func.func private @map.2(%values: memref<?xf32>, {{.*}}schedule = "map of convir.relu"
// PLAIN: vector.store

// xdsl-opt verifies the vector ops too.
// RUN: xdsl-opt %s -p 'fuse-epilogue,schedule{target=avx2}' | filecheck %s --check-prefix VECTORS
// VECTORS: arith.select {{.*}} : vector<8xi1>, vector<8xf32>
