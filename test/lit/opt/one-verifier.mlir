// A fault fails alike in convir-opt, in xdsl-opt and in convir.check on a live module.
// RUN: %exits 1 convir-opt --verify-shapes --split-input-file %s 2>&1 | filecheck %s --check-prefixes=CHECK,REPORT
// RUN: %python %S/Inputs/check_live.py %s | filecheck %s

// Without its flag, xdsl-opt refuses the last two itself, before any pass.
// RUN: xdsl-opt -p verify-shapes --disable-verify --allow-unregistered-dialect --split-input-file \
// RUN:   --verify-diagnostics %s | filecheck %s
// RUN: %exits 1 xdsl-opt -p verify-shapes --allow-unregistered-dialect --split-input-file %s 2>&1 \
// RUN:   | filecheck %s --check-prefix=FIRST

// A pass that rewrites verifies first, and what the user allows does not let it go on.
// RUN: sed -n '/^func.func @early/,/^}/p' %s | %exits 1 convir-opt --fold-pad --allow invalid-ir 2>&1 \
// RUN:   | filecheck %s --check-prefix=FIRST
// RUN: sed -n '/^func.func @shape/,/^}/p' %s | %exits 1 convir-opt --lower-to-loops --allow result-shape

// FIRST: error: 'convir.conv' uses %y before it is defined [invalid-ir]
// CHECK: error: 'convir.conv' uses %y before it is defined [invalid-ir]
func.func @early(%x: tensor<1x4x2xf32>, %w: tensor<1x2x2xf32>) {
  %z = convir.conv %y, %w {layout = "NWC", filter_layout = "WIO"} : (tensor<1x4x2xf32>, tensor<1x2x2xf32>) -> tensor<1x4x2xf32>
  %y = convir.relu %x : (tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

// CHECK: error: 'convir.relu' declares 3 but computes 2 [result-shape]
func.func @shape(%x: tensor<2xf32>) {
  %y = convir.relu %x : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: error: 'convir.relu' has the unknown attribute 'slope' [attribute-unknown]
// CHECK: error: 'convir.add' has operands of f32 and f16, but needs one element type [element-type]
func.func @rules(%x: tensor<2xf32>, %half: tensor<2xf16>) {
  %y = convir.relu %x {slope = 1} : (tensor<2xf32>) -> tensor<2xf32>
  %z = convir.add %x, %half : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

// CHECK: error: 'onnx.Conv' declares 1x4x8x8 but computes 1x4x6x6 [result-shape]
func.func @foreign(%x: tensor<1x2x8x8xf32>, %w: tensor<4x2x3x3xf32>) {
  %y = "onnx.Conv"(%x, %w) : (tensor<1x2x8x8xf32>, tensor<4x2x3x3xf32>) -> tensor<1x4x8x8xf32>
  return
}

// -----

// CHECK: error: 'convir.softmax' needs an integer in 'axis' [attribute-value]
func.func @property(%x: tensor<2xf32>) {
  %y = convir.softmax %x {axis = "last"} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: error: 'func.return' returns tensor<2xf32>, but {{.*}} [type-mismatch]
func.func @signature(%x: tensor<2xf32>) -> tensor<3xf32> {
  %y = convir.relu %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// REPORT: 2 convolutions: 2 wrong; 5 faults in other ops
