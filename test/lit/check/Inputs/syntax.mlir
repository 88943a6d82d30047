// Valid MLIR, laid out in ways that defeat a reader of lines. "linalg.conv_2d"(%in, %a, %comment) {
#identity = affine_map<(d0) -> (d0)>
#nonempty = affine_set<(d0) : (d0 - 1 >= 0, 4 - d0 >= 0, d0 <= 9)>
#strides = dense<2> : tensor<2xi64>
!image = tensor<1x8x8x3xf32>
module @outer attributes {module.note = "} %0 = tosa.conv2d \" {", func.count = 1, a.unit} {
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
  func.func private @"a.conv2d"(tensor<?xf32> {a.b = [1, {c}]}) -> (i32, i32)
  func.func @one_line(%a: memref<4x4xf32>, %b: memref<2x2xf32>, %c: memref<3x3xf32>) { linalg.conv_2d ins(%a, %b : memref<4x4xf32>, memref<2x2xf32>) outs(%c : memref<3x3xf32>) cf.br ^next(%a : memref<4x4xf32>) ^next(%d: memref<4x4xf32>): linalg.conv_2d ins(%d, %b : memref<4x4xf32>, memref<2x2xf32>) outs(%c : memref<3x3xf32>) return }
  func.func @broken_lines(%x: !image, %w: tensor<3x3x3x4xf32>, %v: tensor<?xf32>, %n: index)
      -> tensor<1x3x3x4xf32> {
    %init = tensor.empty() : tensor<1x3x3x4xf32>
    %y
      = // a comment with a ( and a "
      linalg.conv_2d_nhwc_hwcf
      {
        strides = #strides  // and another }
      }
      ins(%x,
          %w : !image,
          tensor<3x3x3x4xf32>)
      outs(%init : tensor<1x3x3x4xf32>)
      -> tensor<1x3x3x4xf32> loc(#layer)
    %pair:2 = call @"a.conv2d"(%v) : (tensor<?xf32>) -> (i32, i32)
    %sum = arith.addi %pair#0, %pair#1 : i32
    %table = memref.get_global @table : memref<2xi32>
    affine.for %i = max #identity(%n) to 8 {
      affine.if #nonempty(%i) { %inner = arith.addi %sum, %sum : i32 } else { %inner = arith.muli %sum, %sum : i32 }
    }
    %inner = scf.for %i = %n to %n step %n iter_args(%total = %sum) -> i32 {
      scf.yield %total : i32
    }
    return %y : tensor<1x3x3x4xf32>
  }
}
#layer = loc("features.0"("model.py":12:7))
